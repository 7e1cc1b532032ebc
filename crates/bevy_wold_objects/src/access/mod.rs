//! What a game's systems can do with objects and zones.

mod param;

use std::ops::Deref;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold_terrain::stamps::Stamp;
use bevy_wold_world::{WoldWorld, WorldOrder, WorldOrigin};

use crate::lifecycle::UnclaimedObjects;
use crate::messages::ChangeQueues;
use crate::properties::{self, AssetNames};
use crate::{Change, ObjectId, Order, Planted, Save, WorldObjects};

/// Reads objects, zones and the save. Unlike [`Objects`], any number of systems can use it at once.
///
/// It has the methods of [`WorldObjects`], for the oldest world.
#[derive(SystemParam)]
pub struct ObjectReader<'w, 's> {
    worlds: Query<'w, 's, (&'static WorldOrder, &'static WorldObjects), With<WoldWorld>>,
    unclaimed: Res<'w, UnclaimedObjects>,
}

impl ObjectReader<'_, '_> {
    /// The objects of one world, given its entity.
    pub fn of(&self, world: Entity) -> Option<&WorldObjects> {
        self.worlds.get(world).ok().map(|(_, objects)| objects)
    }
}

impl Deref for ObjectReader<'_, '_> {
    type Target = WorldObjects;

    fn deref(&self) -> &WorldObjects {
        let oldest = self.worlds.iter().min_by_key(|(order, _)| **order);
        oldest.map_or(&self.unclaimed.0, |(_, objects)| objects)
    }
}

/// Places and changes objects, gives orders to zones, and loads saves. It reads as [`WorldObjects`] does.
///
/// - Transforms are relative to the [`WorldOrigin`]. Entities follow in `WoldSystems::Objects`.
/// - It acts on the oldest world, or on the one given to [`Self::of`].
/// - All of it may be used before the world has loaded. While there is no world at all, what is done
///   waits for the next one.
pub struct Objects<'w> {
    /// The worlds that it can act on, with their entities, the oldest first.
    worlds: Vec<(Entity, &'w mut WorldObjects)>,
    /// What it acts on while there is no world.
    unclaimed: &'w mut WorldObjects,
    origin: WorldOrigin,
    registry: &'w AppTypeRegistry,
    changes: ChangeQueues<'w>,
}

/// The error for a name that none of the loaded world's zones has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the world has no zone `{0}`")]
pub struct NoSuchZone(pub(crate) String);

impl Objects<'_> {
    /// Acts on one of several worlds, given its entity. It is `None` if that is no world.
    ///
    /// ```no_run
    /// # use bevy::prelude::*;
    /// # use bevy_wold_objects::Objects;
    /// # #[derive(Component)] struct Interior;
    /// fn add_table(mut objects: Objects, interior: Single<Entity, With<Interior>>) {
    ///     if let Some(mut interior) = objects.of(*interior) {
    ///         interior.place("table", Transform::from_xyz(2.0, 0.0, 3.0));
    ///     }
    /// }
    /// ```
    pub fn of(&mut self, world: Entity) -> Option<Objects<'_>> {
        let (_, objects) = self.worlds.iter_mut().find(|(entity, _)| *entity == world)?;
        Some(Objects {
            worlds: vec![(world, objects)],
            unclaimed: self.unclaimed,
            origin: self.origin,
            registry: self.registry,
            changes: self.changes.reborrow(),
        })
    }

    /// Adds a copy of a prefab, or of a model that the world uses. It streams like a baked object.
    pub fn place(&mut self, prefab: &str, transform: Transform) -> ObjectId {
        let id = ObjectId::random();
        let placement = self.origin.to_placement(transform);
        self.change(Change::Place { id, prefab: prefab.to_owned(), placement });
        id
    }

    /// Adds a stamp or road as an object with no model, so that it is saved and sent.
    pub fn place_stamp(&mut self, stamp: &Stamp, transform: Transform) -> ObjectId {
        let id = self.place("", transform);
        self.insert(id, stamp);
        id
    }

    /// Plants an individual of a DNA on the ground beneath `transform`.
    ///
    /// It is drawn, found and felled as the world's own trees are, and is saved and sent like any object.
    pub fn plant(&mut self, plant: &Planted, transform: Transform) -> ObjectId {
        let id = self.place("", transform);
        self.insert(id, plant);
        id
    }

    /// Moves an object, whether it is spawned or not.
    ///
    /// A baked object that is not spawned still comes and goes with its zone.
    pub fn move_to(&mut self, id: ObjectId, transform: Transform) {
        let placement = self.origin.to_placement(transform);
        let change =
            self.stream.change_to_move(id, placement).unwrap_or(Change::Move { id, placement });
        self.change(change);
    }

    /// Removes an object for good, whether it is spawned or not. Given a tree's id, it fells that.
    pub fn destroy(&mut self, id: ObjectId) {
        self.change(Change::Destroy { id });
    }

    /// Turns a switch on or off, which brings in or takes away each layer that has it in its `when`.
    ///
    /// It holds for what is not loaded too, and is saved and sent like any change.
    pub fn set_switch(&mut self, switch: &str, is_on: bool) {
        let content = self.save().switched_content();
        if self.has_catalogue && !content.iter().any(|content| content.condition.switch == switch) {
            warn!("no layer of this world depends on the switch `{switch}`");
        }
        if self.is_on(switch) != is_on {
            self.change(Change::Switch { name: switch.to_owned(), is_on });
        }
    }

    /// Gives an object a component that lasts, whether it is spawned or not. `T` needs `#[reflect(Component)]`.
    pub fn insert<T: Component + Reflect + TypePath>(&mut self, id: ObjectId, component: &T) {
        let names = AssetNames::of(self);
        let written = properties::write(component, &self.registry.read(), names.as_ref());
        if let Some((name, json)) = written {
            self.change(Change::Component { id, name, value: Some(json) });
        }
    }

    /// Applies a change of this game's own, and sends an [`ObjectChanged`](crate::ObjectChanged).
    ///
    /// To undo something, keep what [`Save::restoring`] gives beforehand, and pass each of those here.
    pub fn change(&mut self, change: Change) {
        self.apply(change.clone());
        let world = self.worlds.first().map(|(world, _)| *world);
        self.changes.write(world, change);
    }

    /// Applies a change from elsewhere, such as a server. It sends no `ObjectChanged`.
    pub fn apply(&mut self, change: Change) {
        self.objects_mut().apply_change(change);
    }

    /// Replaces all changes with those of a save. Every object spawns afresh.
    ///
    /// If the world is despawned or replaced in this same frame, the save goes to its successor.
    pub fn load(&mut self, save: &Save) {
        self.objects_mut().load_save(save);
    }

    /// Overrules the viewers for a zone. Before the world has loaded, a wrong name is only logged.
    pub fn order(&mut self, zone: &str, order: Order) -> Result<(), NoSuchZone> {
        self.objects_mut().set_order(zone, Some(order))
    }

    /// Takes back an [order](Self::order), which leaves the zone to the viewers again.
    pub fn release(&mut self, zone: &str) -> Result<(), NoSuchZone> {
        self.objects_mut().set_order(zone, None)
    }

    fn objects_mut(&mut self) -> &mut WorldObjects {
        match self.worlds.first_mut() {
            Some((_, objects)) => objects,
            None => self.unclaimed,
        }
    }
}

impl Deref for Objects<'_> {
    type Target = WorldObjects;

    fn deref(&self) -> &WorldObjects {
        match self.worlds.first() {
            Some((_, objects)) => objects,
            None => self.unclaimed,
        }
    }
}
