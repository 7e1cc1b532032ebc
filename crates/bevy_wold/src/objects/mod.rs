//! Zones of objects that stream in and out, and the game's own changes to them.
//!
//! Each object is an entity with a [`WorldObject`] and no parent. A game may move or despawn it as
//! it would any other, and the change is remembered. [`Objects`] does the rest.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold::prelude::*;
//!
//! // `Door = { locked = true }` under an object's properties becomes this.
//! #[derive(Component, Reflect, Default)]
//! #[reflect(Component, Default)]
//! struct Door {
//!     locked: bool,
//! }
//!
//! App::new().add_plugins((DefaultPlugins, WoldPlugins)).save_component::<Door>().add_systems(Startup, build).run();
//!
//! fn build(mut objects: Objects) {
//!     let house = objects.place("cottage", Transform::from_xyz(40.0, 12.0, 9.0));
//!     objects.insert(house, &Door { locked: false });
//! }
//! ```
//!
//! Objects stream for one [`WoldWorld`](crate::WoldWorld) at a time.

mod access;
mod convert;
mod dressing;
mod host;
mod loading;
mod lod;
mod preload;
mod properties;
pub(crate) mod runtime;
mod settings;
mod store;
pub(crate) mod tracking;

pub use access::{NoSuchZone, Objects};
pub use dressing::{MaterialSlot, ModelAnimations, Placeholder, StandIn};
pub use preload::{Preload, Preloaded};
pub use settings::{ObjectSettings, ObjectStatus};
pub use tracking::SaveComponentExt;
pub use wold_core::{ObjectId, Placement};
pub use wold_runtime::objects::{Order, TeleportPolicy, ZoneState};
pub use wold_save::{Change, Save};

use bevy::prelude::*;

use crate::WoldSystems;

/// Streams the objects of the [`WoldWorld`](crate::WoldWorld). With no renderer it spawns them without models.
#[derive(Clone, Copy, Debug, Default)]
pub struct ObjectPlugin;

impl Plugin for ObjectPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<ObjectSettings>()
            .init_resource::<ObjectStatus>()
            .init_resource::<runtime::Runtime>()
            .init_resource::<lod::Eyes>()
            .add_message::<ZoneLoaded>()
            .add_message::<ZoneUnloading>()
            .add_message::<ObjectSpawned>()
            .add_message::<ObjectChanged>()
            .add_systems(
                SpawnScene,
                (
                    (
                        runtime::restart,
                        tracking::follow_origin,
                        lod::find_eyes,
                        lod::choose_levels,
                        preload::request,
                    )
                        .chain(),
                    (tracking::track_despawns, tracking::track_moves)
                        .chain()
                        .in_set(tracking::Tracking),
                    (runtime::stream, tracking::mark_own_changes, runtime::report).chain(),
                )
                    .chain()
                    .in_set(WoldSystems::Objects),
            )
            .configure_sets(
                SpawnScene,
                tracking::Tracking.after(preload::request).before(runtime::stream),
            )
            .add_plugins(crate::morphs::WakeMorphs)
            .add_systems(
                PostUpdate,
                tracking::follow_origin
                    .after(crate::origin::shift)
                    .in_set(WoldSystems::ShiftOrigin),
            );
        #[cfg(feature = "terrain")]
        app.save_component::<crate::stamps::Stamp>()
            .save_component::<crate::stamps::RestOnGround>();
    }
}

/// Marks an object's entity.
///
/// Despawning the entity destroys the object for good. Removing only this does the same, and
/// leaves the entity to the game: do that before giving it a parent.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct WorldObject(ObjectId);

impl WorldObject {
    /// Its identity, which lasts through unloading, saves and patches.
    pub fn id(&self) -> ObjectId {
        self.0
    }
}

/// All of a zone's objects have spawned.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ZoneLoaded {
    /// An automatic zone is `grid_X_Z`, and what the game has put in that cell is `placed_X_Z`.
    pub name: String,
}

/// A zone's objects are all still there, and start to go after this frame's `Update`.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ZoneUnloading {
    /// As in [`ZoneLoaded`].
    pub name: String,
}

/// An object has an entity, with its components.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectSpawned {
    /// Which object.
    pub id: ObjectId,
    /// Its entity, until it unloads.
    pub entity: Entity,
}

/// This game changed an object. An online game sends it on, and its peers [apply](Objects::apply) it.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct ObjectChanged(pub Change);
