//! What a game's systems can do with objects and zones.

use bevy::asset::AssetPath;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use wold_stream::Pool;

use super::properties::{self, AssetNames};
use super::runtime::Runtime;
use super::{Change, ObjectChanged, ObjectId, Order, Save, ZoneState};
use crate::WorldOrigin;

/// Finds, places and changes objects, gives orders to zones, and saves.
///
/// Transforms are relative to the [`WorldOrigin`]. Entities follow in [`WoldSystems::Objects`](crate::WoldSystems).
/// All of it may be used before the world has loaded.
#[derive(SystemParam)]
pub struct Objects<'w> {
    runtime: ResMut<'w, Runtime>,
    origin: Res<'w, WorldOrigin>,
    registry: Res<'w, AppTypeRegistry>,
    changes: MessageWriter<'w, ObjectChanged>,
}

/// A name that none of the loaded world's zones has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the world has no zone `{0}`")]
pub struct NoSuchZone(String);

impl Objects<'_> {
    /// An object's entity, while it is spawned.
    pub fn entity(&self, id: ObjectId) -> Option<Entity> {
        self.runtime.scene.objects.get(&id).map(|spawned| spawned.root)
    }

    /// The name of the prefab, or the path of the model, that an object is a copy of. It is known
    /// while the object is spawned, and always for one that the game has placed or moved.
    pub fn prefab(&self, id: ObjectId) -> Option<&str> {
        self.runtime.stream.prefab(id)
    }

    /// Adds a copy of a prefab, or of a model that the world uses. It streams like a baked object.
    pub fn place(&mut self, prefab: &str, transform: Transform) -> ObjectId {
        let id = ObjectId::random();
        self.change(Change::Place {
            id,
            prefab: prefab.to_owned(),
            placement: self.origin.placement(transform),
        });
        id
    }

    /// Adds a stamp or road as an object with no model, so that it is saved and sent.
    #[cfg(feature = "terrain")]
    pub fn place_stamp(&mut self, stamp: &crate::stamps::Stamp, transform: Transform) -> ObjectId {
        let id = self.place("", transform);
        self.insert(id, stamp);
        id
    }

    /// Plants an individual of a DNA on the ground beneath `transform`. It is drawn, found and felled
    /// as the world's own trees are, and is saved and sent like any object.
    #[cfg(feature = "vegetation")]
    pub fn plant(&mut self, plant: &crate::vegetation::Planted, transform: Transform) -> ObjectId {
        let id = self.place("", transform);
        self.insert(id, plant);
        id
    }

    /// Moves an object, whether it is spawned or not. A baked one that is not spawned still comes
    /// and goes with its zone.
    pub fn move_to(&mut self, id: ObjectId, transform: Transform) {
        let placement = self.origin.placement(transform);
        self.change(
            self.runtime.stream.moving(id, placement).unwrap_or(Change::Move { id, placement }),
        );
    }

    /// Removes an object for good, whether it is spawned or not. Given a tree's id, it fells that.
    pub fn destroy(&mut self, id: ObjectId) {
        self.change(Change::Destroy { id });
    }

    /// Gives an object a component that lasts, whether it is spawned or not. `T` needs `#[reflect(Component)]`.
    pub fn insert<T: Component + Reflect + TypePath>(&mut self, id: ObjectId, component: &T) {
        let written = properties::write(
            component,
            &self.registry.read(),
            AssetNames::of(&self.runtime).as_ref(),
        );
        if let Some((name, json)) = written {
            self.change(Change::Component { id, name, value: Some(json) });
        }
    }

    /// Applies a change of this game's own, and sends an [`ObjectChanged`]. To undo something, keep
    /// what [`Save::restoring`] gives beforehand, and pass each of those here.
    pub fn change(&mut self, change: Change) {
        self.apply(change.clone());
        self.changes.write(ObjectChanged(change));
    }

    /// Applies a change from elsewhere, such as a server. It sends no [`ObjectChanged`].
    pub fn apply(&mut self, change: Change) {
        self.runtime.stream.apply(&change);
        self.runtime.to_show.push(change);
    }

    /// The sum of all changes. What was done to entities directly is in it from the next frame.
    pub fn save(&self) -> &Save {
        self.runtime.stream.save()
    }

    /// Replaces all changes with those of a save. Every object spawns afresh.
    pub fn load(&mut self, save: &Save) {
        self.runtime.stream.replace_save(save);
        self.runtime.to_show.clear();
    }

    /// Overrules the viewers for a zone. Before the world has loaded, a wrong name is only logged.
    pub fn order(&mut self, zone: &str, order: Order) -> Result<(), NoSuchZone> {
        self.set_order(zone, Some(order))
    }

    /// Leaves a zone to the viewers again.
    pub fn release(&mut self, zone: &str) -> Result<(), NoSuchZone> {
        self.set_order(zone, None)
    }

    fn set_order(&mut self, name: &str, order: Option<Order>) -> Result<(), NoSuchZone> {
        let zone = self
            .runtime
            .catalogue()
            .map(|catalogue| catalogue.zone(name).ok_or_else(|| NoSuchZone(name.to_owned())))
            .transpose()?;
        zone.into_iter().for_each(|zone| self.runtime.stream.order(zone, order));
        match order.filter(|order| zone.is_none() || matches!(order, Order::Pin | Order::Destroy)) {
            Some(order) => self.runtime.orders.insert(name.to_owned(), order),
            None => self.runtime.orders.remove(name),
        };
        Ok(())
    }

    /// How far a baked zone has come, if the world has loaded and has it.
    pub fn zone_state(&self, zone: &str) -> Option<ZoneState> {
        Some(self.runtime.stream.zone_state(self.runtime.catalogue()?.zone(zone)?))
    }

    /// Where to load a file that a property names as a string, such as `assets/bell.ogg`.
    pub fn asset_path(&self, name: &str) -> Option<AssetPath<'static>> {
        AssetNames::of(&self.runtime)?.baked(name)
    }

    /// The bytes resident and loading in any pool but the terrain's.
    pub fn held_bytes(&self, pool: Pool) -> u64 {
        self.runtime.stream.streamer.held_bytes(pool)
    }
}
