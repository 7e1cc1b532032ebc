//! Streamed ground: its settings, its state, and questions about it.

mod ground;
mod loading;
mod render;
mod settings;
mod streaming;
mod views;

pub use ground::{Ground, GroundHit};
pub use settings::{DebugView, TerrainSettings};
#[cfg(feature = "panels")]
pub(crate) use streaming::Streaming;
pub use streaming::TerrainStatus;

use bevy::prelude::*;

use crate::{WoldSystems, WoldWorld};

/// Streams the ground of each [`WoldWorld`] and, where the app has a renderer, draws it.
#[derive(Clone, Copy, Debug, Default)]
pub struct TerrainPlugin;

impl Plugin for TerrainPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<TerrainSettings>()
            .init_resource::<views::Views>()
            .register_required_components::<WoldWorld, TerrainStatus>()
            .add_systems(PreUpdate, streaming::restart)
            .add_systems(
                PostUpdate,
                (views::gather, streaming::stream).chain().in_set(WoldSystems::Stream),
            );
        render::build(app);
    }
}
