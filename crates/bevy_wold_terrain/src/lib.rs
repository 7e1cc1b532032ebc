//! Streams, stamps and draws the ground of each world, and answers questions about it.
//!
//! Games use this through `bevy_wold`. [`Ground`] gives heights, normals and rays, and
//! [`stamps`] change the ground.

mod drawing;
mod ground;
mod loading;
mod masks;
mod settings;
pub mod stamps;
mod status;
mod streaming;
mod views;
mod world_ground;

use bevy::prelude::*;
pub use bevy_wold_render::terrain::{DebugView, TerrainExtension, TerrainExtensionPlugin};
use bevy_wold_world::{ContentStreamAppExt, WoldSystems, WoldWorld};
pub use wold_terrain::{Footprint, RayHit, Triangles};

pub use crate::ground::Ground;
pub use crate::settings::TerrainSettings;
use crate::stamps::{GroundChanged, resting, tracking};
pub use crate::status::TerrainStatus;
pub use crate::streaming::{StreamedTerrain, TerrainKey, TerrainLoaded, TerrainParam};
pub use crate::views::Views;
pub use crate::world_ground::{GroundHit, WorldGround};

/// The steps of [`WoldSystems::Stream`], in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TerrainSystems {
    /// Finds what else needs ground besides the viewers, and which stamps belong to the save.
    Prepare,
    /// Finds the viewers, and the stamps that have changed.
    Gather,
    /// Loads tiles and stamps, and chooses the patches to draw.
    Stream,
    /// Brings all that stands on the ground into line with it.
    Follow,
}

/// Streams and stamps the ground of each [`WoldWorld`] and, where the app has a renderer, draws it.
#[derive(Clone, Copy, Debug, Default)]
pub struct TerrainPlugin;

impl Plugin for TerrainPlugin {
    fn build(&self, app: &mut App) {
        use TerrainSystems::{Follow, Gather, Prepare, Stream};

        app.add_content_stream::<StreamedTerrain>(PostUpdate, Stream)
            .init_resource::<TerrainSettings>()
            .init_resource::<Views>()
            .register_required_components::<WoldWorld, TerrainStatus>()
            .add_message::<GroundChanged>()
            .configure_sets(
                PostUpdate,
                (Prepare, Gather, Stream, Follow).chain().in_set(WoldSystems::Stream),
            )
            .add_systems(
                PostUpdate,
                (
                    (views::gather, tracking::track_entities).in_set(Gather),
                    (tracking::announce_changes, resting::follow_ground).in_set(Follow),
                ),
            );
        drawing::build(app);
    }
}
