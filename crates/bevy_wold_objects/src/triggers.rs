//! Trigger volumes, which tell a game of what enters and leaves them.

use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::math::{Affine3A, DVec3};
use bevy::prelude::*;
use bevy_wold_world::{InWorld, WorldOrigin};
use serde::{Deserialize, Serialize};
use wold_core::Volume;
use wold_save::Origin;

use crate::{ObjectId, WorldObject, WorldObjects};

/// A space that sends [`TriggerEntered`] and [`TriggerLeft`] for each entity that has [`ActivatesTriggers`].
///
/// An object gets one from its `volume`, and a game may put one on any entity that has a transform.
#[derive(Component, Clone, Debug, PartialEq, Deref, Reflect, Serialize, Deserialize)]
#[require(Transform)]
#[reflect(opaque)]
#[reflect(Component, Clone, Serialize, Deserialize)]
#[serde(transparent)]
#[type_path = "bevy_wold"]
pub struct TriggerVolume(pub Volume);

/// Marks an entity, such as the player, whose origin [`TriggerVolume`]s watch for. No physics is needed.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[require(Transform)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold"]
pub struct ActivatesTriggers;

/// An entity has come into a [`TriggerVolume`], or a volume has appeared around it.
///
/// It is sent once for each stay, even if the volume's object respawns meanwhile.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TriggerEntered {
    /// The entity that has the volume.
    pub trigger: Entity,
    /// The object that the volume is on, or on a part of.
    pub object: Option<ObjectId>,
    /// The entity that has [`ActivatesTriggers`].
    pub visitor: Entity,
}

/// A stay in a [`TriggerVolume`] has ended: the visitor has gone out, or it or the volume is no more.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TriggerLeft {
    /// The entity that had the volume last. It may have been despawned.
    pub trigger: Entity,
    /// The object that the volume is on, or on a part of.
    pub object: Option<ObjectId>,
    /// The entity that was inside. It may have been despawned.
    pub visitor: Entity,
}

/// What tells one volume from the others, for as long as a stay may last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TriggerKey {
    /// One of an object, whose entities come and go. `part` is its index among the object's children, if it is one.
    OfObject { world: Entity, id: ObjectId, part: Option<usize> },
    /// One of the game's own.
    OfEntity(Entity),
}

impl TriggerKey {
    fn object(self) -> Option<ObjectId> {
        match self {
            Self::OfObject { id, .. } => Some(id),
            Self::OfEntity(_) => None,
        }
    }
}

/// A volume in its place in the world, which does not depend on the origin.
struct PlacedVolume {
    entity: Entity,
    volume: Volume,
    position: DVec3,
    /// Takes an offset from `position` into the volume's own space.
    local_from_offset: Affine3A,
}

impl PlacedVolume {
    fn new(
        entity: Entity,
        volume: &Volume,
        transform: &GlobalTransform,
        origin: WorldOrigin,
    ) -> Self {
        let local_from_offset = Affine3A::from_mat3(transform.affine().matrix3.inverse().into());
        Self {
            entity,
            volume: volume.clone(),
            position: origin.to_world(transform.translation()),
            local_from_offset,
        }
    }

    fn contains(&self, position: DVec3) -> bool {
        self.volume.contains(
            self.local_from_offset.transform_vector3((position - self.position).as_vec3()),
        )
    }
}

/// Each visitor that is in a volume, with that volume as it was last seen.
#[derive(Default)]
pub(crate) struct Stays(BTreeMap<(Entity, TriggerKey), PlacedVolume>);

/// Tells objects' volumes apart, and knows which are only unloaded.
#[derive(SystemParam)]
pub(crate) struct TriggerOwners<'w, 's> {
    objects: Query<'w, 's, (&'static WorldObject, &'static InWorld, Option<&'static Children>)>,
    parents: Query<'w, 's, &'static ChildOf>,
    worlds: Query<'w, 's, &'static WorldObjects>,
}

impl TriggerOwners<'_, '_> {
    fn key_of(&self, entity: Entity) -> TriggerKey {
        let root = self.parents.get(entity).map_or(entity, ChildOf::parent);
        let Ok((object, &InWorld(world), children)) = self.objects.get(root) else {
            return TriggerKey::OfEntity(entity);
        };
        let part = children.and_then(|children| children.iter().position(|child| child == entity));
        TriggerKey::OfObject { world, id: object.id(), part }
    }

    /// Whether a volume's object is still part of its world, though it has no entity just now.
    fn is_unloaded(&self, key: TriggerKey) -> bool {
        let TriggerKey::OfObject { world, id, .. } = key else { return false };
        self.worlds.get(world).is_ok_and(|objects| {
            let is_destroyed =
                objects.save().record(id).is_some_and(|record| record.origin == Origin::Destroyed);
            objects.entity(id).is_none() && !is_destroyed
        })
    }
}

/// Finds which visitors are in which volumes, and sends a message for each stay that has begun or ended.
pub(crate) fn watch_volumes(
    visitors: Query<(Entity, &GlobalTransform), With<ActivatesTriggers>>,
    volumes: Query<(Entity, &TriggerVolume, &GlobalTransform)>,
    owners: TriggerOwners,
    origin: Res<WorldOrigin>,
    mut stays: Local<Stays>,
    mut entries: MessageWriter<TriggerEntered>,
    mut exits: MessageWriter<TriggerLeft>,
) {
    let mut now = BTreeMap::new();
    for (entity, volume, transform) in volumes.iter().filter(|_| !visitors.is_empty()) {
        let reach = volume.radius() * transform.scale().abs().max_element();
        for (visitor, place) in &visitors {
            if visitor == entity || place.translation().distance(transform.translation()) > reach {
                continue;
            }
            let placed = PlacedVolume::new(entity, volume, transform, *origin);
            if placed.contains(origin.to_world(place.translation())) {
                now.insert((visitor, owners.key_of(entity)), placed);
            }
        }
    }

    let before = std::mem::take(&mut stays.0);
    let begun: Vec<TriggerEntered> = now
        .iter()
        .filter(|(stay, _)| !before.contains_key(stay))
        .map(|(&(visitor, key), placed)| TriggerEntered {
            trigger: placed.entity,
            object: key.object(),
            visitor,
        })
        .collect();
    for ((visitor, key), placed) in before {
        if now.contains_key(&(visitor, key)) {
            continue;
        }
        let is_inside = visitors
            .get(visitor)
            .is_ok_and(|(_, place)| placed.contains(origin.to_world(place.translation())));
        if is_inside && owners.is_unloaded(key) {
            now.insert((visitor, key), placed);
        } else {
            exits.write(TriggerLeft { trigger: placed.entity, object: key.object(), visitor });
        }
    }
    entries.write_batch(begun);
    stays.0 = now;
}
