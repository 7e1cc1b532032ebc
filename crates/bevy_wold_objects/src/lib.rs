//! Zones of objects that stream in and out, and the game's own changes to them.
//!
//! Games use this through `bevy_wold`. Each object is an entity with a [`WorldObject`] and no
//! parent. A game may move or despawn it as it would any other, and the change is remembered in its
//! world's [`WorldObjects`]. [`Objects`] does the rest, and [`ObjectReader`] only reads.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold_objects::{ObjectPlugin, Objects, SaveComponentExt};
//!
//! // `Door = { locked = true }` under an object's properties becomes this.
//! #[derive(Component, Reflect, Default)]
//! #[reflect(Component, Default)]
//! struct Door {
//!     locked: bool,
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, ObjectPlugin))
//!     .save_component::<Door>()
//!     .add_systems(Startup, build)
//!     .run();
//!
//! fn build(mut objects: Objects) {
//!     let house = objects.place("cottage", Transform::from_xyz(40.0, 12.0, 9.0));
//!     objects.insert(house, &Door { locked: false });
//! }
//! ```

mod access;
mod authored_lods;
mod convert;
mod host;
mod labels;
mod lifecycle;
mod loading;
mod lod;
mod messages;
mod model_assets;
mod models;
#[cfg(feature = "picking")]
mod picking;
mod planted;
mod preload;
mod properties;
mod saved_stamps;
mod settings;
mod standalone;
mod status;
mod store;
mod streaming;
mod tracking;
mod triggers;
mod world_objects;

use bevy::prelude::*;
use bevy_wold_terrain::TerrainSystems;
use bevy_wold_terrain::stamps::{RestOnGround, Stamp};
use bevy_wold_world::{ContentStreamAppExt, WoldSystems, WoldWorld};
pub use wold_core::{Label, NavigationMark, ObjectId, Placement, Volume};
pub use wold_format::Landmark;
pub use wold_runtime::objects::{Order, TeleportPolicy, ZoneState, ZoneView};
pub use wold_save::{Change, Save};

pub use crate::access::{NoSuchZone, ObjectReader, Objects};
pub use crate::labels::{NavigationMarker, ObjectLabel, ObjectRef};
pub use crate::messages::{
    ObjectChanged, ObjectSpawned, WorldObjectChanged, ZoneLoaded, ZoneUnloading,
};
pub use crate::models::{BakedCollider, MaterialSlot, ModelAnimations, Placeholder, StandIn};
pub use crate::planted::Planted;
pub use crate::preload::{Preload, Preloaded};
pub use crate::saved_stamps::update_stamps;
pub use crate::settings::ObjectSettings;
pub use crate::standalone::StandaloneModel;
pub use crate::status::ObjectStatus;
pub use crate::tracking::{SaveComponentExt, UntrackedMotion};
pub use crate::triggers::{ActivatesTriggers, TriggerEntered, TriggerLeft, TriggerVolume};
pub use crate::world_objects::WorldObjects;

/// Streams the objects of each [`WoldWorld`]. With no renderer it spawns them without models.
#[derive(Clone, Copy, Debug, Default)]
pub struct ObjectPlugin;

/// The steps of [`WoldSystems::Objects`], in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum ObjectSystems {
    /// Finds the viewers, and what the game wants preloaded.
    Gather,
    /// Records what the game has done to objects' entities, before any despawns.
    Track,
    /// Loads, spawns and despawns.
    Stream,
    /// Publishes the status.
    Report,
}

impl Plugin for ObjectPlugin {
    fn build(&self, app: &mut App) {
        use ObjectSystems::{Gather, Report, Stream, Track};

        app.add_content_stream::<streaming::StreamedObjects>(SpawnScene, Stream)
            .add_plugins(bevy_wold_render::morphs::WakeMorphs)
            .register_required_components::<WoldWorld, WorldObjects>()
            .init_resource::<ObjectSettings>()
            .init_resource::<ObjectStatus>()
            .init_resource::<lifecycle::UnclaimedObjects>()
            .init_resource::<lod::LodViewers>()
            .init_resource::<status::TeleportPause>()
            .add_message::<ZoneLoaded>()
            .add_message::<ZoneUnloading>()
            .add_message::<ObjectSpawned>()
            .add_message::<ObjectChanged>()
            .add_message::<WorldObjectChanged>()
            .add_message::<TriggerEntered>()
            .add_message::<TriggerLeft>()
            .register_type::<NavigationMarker>()
            .register_type::<ObjectLabel>()
            .register_type::<ObjectRef>()
            .register_type::<TriggerVolume>()
            .register_type::<ActivatesTriggers>()
            .register_type::<UntrackedMotion>()
            .add_observer(lifecycle::adopt_unclaimed_changes)
            .add_observer(lifecycle::forget_closed_world)
            .configure_sets(
                SpawnScene,
                (Gather, Track, Stream, Report).chain().in_set(WoldSystems::Objects),
            )
            .add_systems(
                SpawnScene,
                (
                    (
                        lod::gather_viewers,
                        lod::choose_levels,
                        authored_lods::choose_levels,
                        preload::request,
                    )
                        .chain()
                        .in_set(Gather),
                    (tracking::track_despawns, tracking::track_moves, tracking::send_held_moves)
                        .chain()
                        .in_set(Track),
                    (tracking::mark_own_changes, status::report).in_set(Report),
                ),
            )
            .add_systems(
                PostUpdate,
                (
                    saved_stamps::mark_saved_stamps.in_set(TerrainSystems::Prepare),
                    (saved_stamps::update_stamps, saved_stamps::publish_changes)
                        .chain()
                        .in_set(TerrainSystems::Gather),
                    triggers::watch_volumes.after(TransformSystems::Propagate),
                ),
            )
            .add_systems(Last, lifecycle::end_frame)
            .save_component::<Stamp>()
            .save_component::<RestOnGround>()
            .save_component::<Planted>();
    }

    #[cfg(feature = "picking")]
    fn finish(&self, app: &mut App) {
        picking::finish(app);
    }
}

/// Marks an object's entity. Its `InWorld` names the world that it belongs to.
///
/// Despawning the entity destroys the object for good, unless the game despawns all root entities
/// at once, as it may to leave a level. Removing only this component destroys it too, and leaves
/// the entity to the game: do that before giving it a parent.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct WorldObject(ObjectId);

impl WorldObject {
    /// The object's identity, which lasts through unloading, saves and patches.
    pub fn id(&self) -> ObjectId {
        self.0
    }
}
