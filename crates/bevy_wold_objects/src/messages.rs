//! The messages that tell a game of its objects and zones.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::{Change, ObjectId};

/// All of a zone's objects have spawned.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ZoneLoaded {
    /// The entity of the zone's world.
    pub world: Entity,
    /// The zone's name. An automatic zone is `grid_X_Z`, and what the game has put in that cell is `placed_X_Z`.
    pub name: String,
}

/// A zone's objects are all still there, and start to go after the next `Update`.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ZoneUnloading {
    /// The entity of the zone's world.
    pub world: Entity,
    /// The zone's name. An automatic zone is `grid_X_Z`, and what the game has put in that cell is `placed_X_Z`.
    pub name: String,
}

/// An object has an entity, with its components.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectSpawned {
    /// The entity of the object's world.
    pub world: Entity,
    /// The object's identity.
    pub id: ObjectId,
    /// The object's entity, until it unloads.
    pub entity: Entity,
}

/// This game changed an object. An online game sends it on, and its peers [apply](crate::Objects::apply) it.
///
/// A game with several worlds reads [`WorldObjectChanged`] instead.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct ObjectChanged(pub Change);

/// Sent with each [`ObjectChanged`], to say which world the object is in.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldObjectChanged {
    /// The entity of the world, or `None` if there is none yet and the next one will get the change.
    pub world: Option<Entity>,
    /// What the game did.
    pub change: Change,
}

/// The queues of both messages about a change.
pub(crate) struct ChangeQueues<'a> {
    plain: &'a mut Messages<ObjectChanged>,
    with_world: &'a mut Messages<WorldObjectChanged>,
}

impl ChangeQueues<'_> {
    /// Sends both messages about a change.
    pub(crate) fn write(&mut self, world: Option<Entity>, change: Change) {
        self.plain.write(ObjectChanged(change.clone()));
        self.with_world.write(WorldObjectChanged { world, change });
    }

    pub(crate) fn reborrow(&mut self) -> ChangeQueues<'_> {
        ChangeQueues { plain: self.plain, with_world: self.with_world }
    }
}

/// A system's access to the [`ChangeQueues`].
#[derive(SystemParam)]
pub(crate) struct ChangeWriter<'w> {
    plain: ResMut<'w, Messages<ObjectChanged>>,
    with_world: ResMut<'w, Messages<WorldObjectChanged>>,
}

impl<'w> ChangeWriter<'w> {
    pub(crate) fn into_queues(self) -> ChangeQueues<'w> {
        ChangeQueues { plain: self.plain.into_inner(), with_world: self.with_world.into_inner() }
    }
}
