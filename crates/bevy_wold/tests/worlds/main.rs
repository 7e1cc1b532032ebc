//! Worlds as entities, with all plugins together and a renderer.

mod cameras;
mod culling;
mod cycling;
mod motion_vectors;
mod picking;
mod plugin_order;
mod quality;
mod visibility;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::{Backend, HeadlessApp, Pose, ScratchWorld, plain_camera};

const SIZE: [u32; 2] = [64, 48];

/// A small level world with a hut and a few rocks.
fn homestead(height: f32) -> ScratchWorld {
    let hut = r#"object = [{ id = "hut", model = "assets/hut.glb", at = [40, 40] }]"#;
    ScratchWorld::flat(128.0, height, hut)
        .with_tables("[[vegetation]]\nname = \"rocks\"\nspecies = \"rock\"\ndensity = 0.02\n")
}

/// An app with `plugins` and no world yet, which looks at the hut's place against black.
fn app_with<M>(
    folder: &std::path::Path,
    backend: Backend,
    plugins: impl bevy::app::Plugins<M>,
) -> HeadlessApp {
    let mut app = HeadlessApp::new(folder, SIZE, backend, |app| {
        app.add_plugins(plugins).insert_resource(ClearColor(Color::BLACK));
        app.insert_resource(TerrainSettings { morph: false, ..default() });
    })
    .unwrap();
    app.app.world_mut().entity_mut(app.camera).insert(plain_camera());
    app.look(Pose { from: [40.0, 6.0, 62.0].into(), to: [40.0, 2.0, 40.0].into() });
    app
}
