//! Bodies on streamed ground, objects and trunks.

mod agreement;
mod bodies;
mod far_out;
mod floating;
mod trunks;

use avian3d::PhysicsPlugins;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;

/// An app with Avian that draws nothing. Each frame is one step of physics.
fn physics_app(world: &ScratchWorld, size: [u32; 2]) -> HeadlessApp {
    world.app_with(Backend::NoOp, size, DebugView::Lit, |app| {
        app.add_plugins(PhysicsPlugins::default());
    })
}
