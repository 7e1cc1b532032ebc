//! Streamed ground: its settings, its state, and questions about it.

mod ground;
mod loading;
pub(crate) mod render;
mod settings;
mod stamping;
pub(crate) mod streaming;
pub(crate) mod views;

pub use ground::{Ground, GroundHit};
pub use render::{TerrainExtension, TerrainExtensionPlugin};
pub use settings::{DebugView, TerrainSettings};
pub(crate) use streaming::Streaming;
pub use streaming::TerrainStatus;
pub use wold_terrain::{Footprint, Triangles};

use bevy::prelude::*;

use crate::stamps::{GroundChanged, resting, tracking};
use crate::{WoldSystems, WoldWorld};

/// The steps of [`WoldSystems::Stream`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// Finds the viewers, and the stamps that have changed.
    Gather,
    Stream,
    /// Brings all else into line with the ground.
    Follow,
}

/// Streams and stamps the ground of each [`WoldWorld`] and, where the app has a renderer, draws it.
#[derive(Clone, Copy, Debug, Default)]
pub struct TerrainPlugin;

impl Plugin for TerrainPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<TerrainSettings>()
            .init_resource::<views::Views>()
            .register_required_components::<WoldWorld, TerrainStatus>()
            .add_systems(PreUpdate, streaming::restart)
            .add_message::<GroundChanged>()
            .configure_sets(
                PostUpdate,
                (Step::Gather, Step::Stream, Step::Follow).chain().in_set(WoldSystems::Stream),
            )
            .add_systems(
                PostUpdate,
                (
                    (views::gather, tracking::track_entities).in_set(Step::Gather),
                    streaming::stream.in_set(Step::Stream),
                    (tracking::announce, resting::follow_ground).in_set(Step::Follow),
                ),
            );
        #[cfg(feature = "objects")]
        app.add_systems(PostUpdate, tracking::track_save.in_set(Step::Gather));
        render::build(app);
    }
}
