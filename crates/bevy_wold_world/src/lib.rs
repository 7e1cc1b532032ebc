//! The world entity, its viewers, the floating origin, and the driver that streams every kind of content.
//!
//! Games use this through `bevy_wold`. A world is an entity with a [`WoldWorld`]. All that is loaded
//! for it lives on that entity or is tied to it by [`InWorld`], and so goes when it is despawned.
//!
//! 1. Once the manifest has loaded, the entity gets an [`OpenWorld`].
//! 2. Each [`ContentStream`] (ground, objects, vegetation, colliders, or a game's own) then becomes a
//!    component beside it, and loads what the [`Viewer`]s need.
//! 3. [`WorldStatus`] sums up their progress, and [`WorldReady`] is triggered when all have first caught up.

mod anchor;
mod budgets;
mod chunks;
mod files;
mod hot_reload;
mod job;
mod listing;
mod members;
mod open;
mod origin;
mod quality;
mod read;
mod season;
mod status;
mod stream;
mod tasks;
mod visibility;
mod web_manifests;
mod wind;
mod world;

use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;
pub use wold_core::{Error, ErrorKind, ObjectId, Placement};
pub use wold_format::{LonLat, LonLatConverter, Manifest, MapProjection};
pub use wold_stream::{Limits, Pool};

pub use crate::anchor::WorldAnchor;
pub use crate::budgets::{BudgetTooSmall, Budgets};
pub use crate::chunks::{ChunkedContent, ChunkedContentPlugin, ContentItem};
pub use crate::files::WorldFiles;
pub use crate::hot_reload::LiveReload;
pub use crate::job::{Job, LoadOutcome};
pub use crate::listing::{ResourceListing, ResourceRow};
pub use crate::members::{InWorld, WorldMembers};
pub use crate::open::OpenWorld;
pub use crate::origin::{FloatingOrigin, IgnoreOrigin, OriginShifted, WorldOrigin};
pub use crate::quality::Quality;
pub use crate::read::WebSettings;
pub use crate::season::{LitAtNight, Season, SnowCover};
pub use crate::status::{StreamProgress, WorldReady, WorldStatus};
pub use crate::stream::{ContentStream, ContentStreamAppExt, StreamContext, StreamSystems};
pub use crate::tasks::{IS_IN_BROWSER, spawn_task};
pub use crate::wind::Wind;
pub use crate::world::{BakedWorldAsset, Viewer, WoldWorld, WorldOrder};

/// Loads `.wold` files, opens worlds, and keeps the floating origin.
///
/// The plugins that need it add it themselves, so it may be added any number of times.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorldPlugin;

impl Plugin for WorldPlugin {
    fn build(&self, app: &mut App) {
        assert!(
            app.world().contains_resource::<AssetServer>(),
            "Wold's plugins were added before Bevy's `AssetPlugin`\n  help: add `DefaultPlugins` first"
        );
        if app.world().contains_resource::<Assets<BakedWorldAsset>>() {
            return;
        }
        app.init_asset::<BakedWorldAsset>()
            .register_asset_loader(world::ManifestLoader)
            .init_resource::<Budgets>()
            .init_resource::<Quality>()
            .init_resource::<ResourceListing>()
            .init_resource::<Season>()
            .init_resource::<SnowCover>()
            .register_type::<LitAtNight>()
            .init_resource::<WebSettings>()
            .init_resource::<WorldOrigin>()
            .init_resource::<origin::SettledOrigin>()
            .init_resource::<anchor::AnchoredOrigin>()
            .add_message::<OriginShifted>()
            .add_observer(origin::reset_after_last_world)
            .configure_sets(
                PostUpdate,
                (
                    WoldSystems::ShiftOrigin.before(TransformSystems::Propagate),
                    WoldSystems::Stream.after(TransformSystems::Propagate),
                ),
            )
            .add_systems(
                First,
                (
                    hot_reload::poll_manifests.run_if(resource_exists::<LiveReload>),
                    web_manifests::fetch_manifests,
                ),
            )
            .add_systems(
                PreUpdate,
                (open::close_replaced_worlds, open::open_worlds, members::spawn_sweep_detectors)
                    .chain()
                    .in_set(WoldSystems::OpenWorlds),
            )
            .add_systems(SpawnScene, anchor::follow_origin.before(WoldSystems::Objects))
            .add_systems(
                PostUpdate,
                (open::close_replaced_worlds, origin::shift, anchor::follow_origin)
                    .chain()
                    .in_set(WoldSystems::ShiftOrigin),
            )
            .add_systems(
                PostUpdate,
                (visibility::propagate_visibility, visibility::propagate_render_layers)
                    .after(VisibilitySystems::VisibilityPropagate)
                    .before(VisibilitySystems::CheckVisibility)
                    .run_if(any_with_component::<Camera>),
            )
            .add_systems(Last, status::update_readiness);
    }

    fn is_unique(&self) -> bool {
        false
    }
}

/// The stages of Wold's work in each frame, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WoldSystems {
    /// Opens the worlds whose manifests have loaded or changed, in `PreUpdate`.
    OpenWorlds,
    /// Records the game's changes to objects, and spawns and despawns them, in `SpawnScene`.
    Objects,
    /// Moves the floating origin, in `PostUpdate` before transforms propagate.
    ShiftOrigin,
    /// Loads ground and vegetation, applies this frame's stamps and chooses what to draw, in
    /// `PostUpdate` after transforms propagate.
    Stream,
}
