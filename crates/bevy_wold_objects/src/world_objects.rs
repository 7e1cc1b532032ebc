//! One world's objects, and the game's changes to them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::asset::AssetPath;
use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;
use bevy_wold_world::WorldFiles;
use wold_format::Catalogue;
use wold_runtime::Landmarks;
use wold_runtime::objects::{ObjectStream, ZoneView};
use wold_stream::{Pool, QuickMap};

use crate::models::Spawned;
use crate::properties::{self, AssetNames};
use crate::tracking::RecentMove;
use crate::{Change, Landmark, NoSuchZone, ObjectId, ObjectStatus, Order, Save, ZoneState};

/// A world's objects and the sum of the game's changes to them. It is on the world's entity, and goes with it.
///
/// [`Objects`](crate::Objects) and [`ObjectReader`](crate::ObjectReader) have all of its methods.
/// To start a world from a save, spawn it with one:
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_wold_objects::{Save, WorldObjects};
/// # use bevy_wold_world::WoldWorld;
/// fn resume(mut commands: Commands, assets: Res<AssetServer>) -> Result {
///     let save = Save::read("slot1.woldsave")?;
///     commands.spawn((WoldWorld(assets.load("island/world.wold")), WorldObjects::from_save(&save)));
///     Ok(())
/// }
/// ```
#[derive(Component)]
pub struct WorldObjects {
    /// It holds the save. Until the catalogue has loaded, it knows nothing else of the world.
    pub(crate) stream: ObjectStream,
    /// Where the world's files come from, once it is open.
    pub(crate) source: Option<ObjectSource>,
    pub(crate) has_catalogue: bool,
    /// What can be found by name or by tag, once that has loaded.
    pub(crate) landmarks: Option<Landmarks>,
    pub(crate) entities: ObjectEntities,
    /// Orders by the zone's name. They wait for the catalogue, and lasting ones outlive it.
    pub(crate) orders: BTreeMap<String, Order>,
    /// Changes that spawned entities have yet to show.
    pub(crate) unshown_changes: Vec<Change>,
    pub(crate) recently_changed: Vec<ObjectId>,
    /// The objects that have changed in this frame, and whose stamps the ground has already.
    pub(crate) already_stamped: BTreeSet<ObjectId>,
    pub(crate) recent_moves: BTreeMap<ObjectId, RecentMove>,
    saves_loaded: u64,
    /// The warnings about properties that have been logged.
    pub(crate) warnings: BTreeSet<String>,
    pub(crate) status: ObjectStatus,
    /// Whether the game has loaded a save in this frame.
    pub(crate) has_fresh_save: bool,
}

/// What an open world's objects are read from.
pub(crate) struct ObjectSource {
    pub(crate) files: WorldFiles,
    /// Whether models are loaded, which they are not on a server.
    pub(crate) draws: bool,
    /// The world's count of sweeps when its objects began to spawn.
    pub(crate) sweeps: u32,
}

/// The entities of a world's spawned objects.
#[derive(Default)]
pub(crate) struct ObjectEntities {
    pub(crate) by_id: QuickMap<ObjectId, Spawned>,
    /// The object of each root entity.
    pub(crate) ids: EntityHashMap<ObjectId>,
    /// The entities whose components the stream set in its latest update.
    pub(crate) set_by_stream: EntityHashSet,
    /// When the commands of that update had run.
    pub(crate) set_at: Tick,
}

impl Default for WorldObjects {
    fn default() -> Self {
        Self {
            stream: ObjectStream::new(Arc::default(), false),
            source: None,
            has_catalogue: false,
            landmarks: None,
            entities: ObjectEntities::default(),
            orders: BTreeMap::new(),
            unshown_changes: Vec::new(),
            recently_changed: Vec::new(),
            already_stamped: BTreeSet::new(),
            recent_moves: BTreeMap::new(),
            saves_loaded: 0,
            warnings: BTreeSet::new(),
            status: ObjectStatus::default(),
            has_fresh_save: false,
        }
    }
}

impl WorldObjects {
    /// The objects of a world that starts with the changes in `save`.
    pub fn from_save(save: &Save) -> Self {
        let mut objects = Self::default();
        objects.load_save(save);
        objects
    }

    /// An object's entity, while it is spawned.
    pub fn entity(&self, id: ObjectId) -> Option<Entity> {
        self.entities.by_id.get(&id).map(|spawned| spawned.root)
    }

    /// The name of the prefab, or the path of the model, that an object is a copy of.
    ///
    /// It is known while the object is spawned, and always for one that the game has placed or moved.
    pub fn prefab(&self, id: ObjectId) -> Option<&str> {
        self.stream.prefab(id)
    }

    /// The object, path or road with a name or an `id`, whether it is spawned or not. Its place is in world metres.
    ///
    /// It finds nothing until [`Self::has_landmarks`], and nothing that is destroyed or switched off.
    ///
    /// ```no_run
    /// # use bevy::prelude::*;
    /// # use bevy_wold_objects::ObjectReader;
    /// # use bevy_wold_world::WorldOrigin;
    /// fn start(objects: &ObjectReader, origin: &WorldOrigin) -> Option<Transform> {
    ///     Some(origin.to_transform(objects.named("start")?.placement))
    /// }
    /// ```
    pub fn named(&self, name: &str) -> Option<Landmark> {
        self.landmarks.as_ref()?.named(name, self.save())
    }

    /// The objects, paths and roads with a tag, in the order of their ids. See [`Self::named`].
    pub fn tagged(&self, tag: &str) -> Vec<Landmark> {
        self.landmarks
            .as_ref()
            .map(|landmarks| landmarks.tagged(tag, self.save()))
            .unwrap_or_default()
    }

    /// The path with an id, or the object or road with that id if it has a name or a tag. See [`Self::named`].
    pub fn landmark(&self, id: ObjectId) -> Option<Landmark> {
        self.landmarks.as_ref()?.get(id, self.save())
    }

    /// Whether the list of named and tagged things has loaded. It needs no viewer, and comes soon after the manifest.
    pub fn has_landmarks(&self) -> bool {
        self.landmarks.is_some()
    }

    /// Whether the switch with a name is on. Every switch starts off.
    pub fn is_on(&self, switch: &str) -> bool {
        self.save().is_on(switch)
    }

    /// The sum of all changes. What was done to entities directly is in it from the next frame.
    pub fn save(&self) -> &Save {
        self.stream.save()
    }

    /// The objects whose part of the save changed since the frame before, as of `WoldSystems::Stream`.
    pub fn recently_changed(&self) -> &[ObjectId] {
        &self.recently_changed
    }

    /// How many times all changes have been replaced by those of a save.
    pub fn saves_loaded(&self) -> u64 {
        self.saves_loaded
    }

    /// Checks that the `json` of a [`Change::Component`] fits the type with its `name`, and says why if it does not.
    pub fn check_component(
        &self,
        name: &str,
        json: &str,
        registry: &TypeRegistry,
    ) -> Result<(), String> {
        let names = AssetNames::of(self).ok_or("the world has not loaded")?;
        properties::check(name, json, registry, names)
    }

    /// How far a baked zone has come, if the world has loaded and has a zone of this name.
    pub fn zone_state(&self, zone: &str) -> Option<ZoneState> {
        Some(self.stream.zone_state(self.catalogue()?.zone(zone)?))
    }

    /// Every zone that is near a viewer or has an order, with its outline and state.
    pub fn zones(&self) -> impl Iterator<Item = ZoneView> {
        self.stream.zones()
    }

    /// Where to load a file that a property names as a string, such as `assets/bell.ogg`.
    pub fn asset_path(&self, name: &str) -> Option<AssetPath<'static>> {
        AssetNames::of(self)?.baked(name)
    }

    /// The bytes that objects and preloaded assets hold or are loading in a pool.
    pub fn held_bytes(&self, pool: Pool) -> u64 {
        self.stream.streamer.held_bytes(pool)
    }

    /// How this world's objects are doing. The [`ObjectStatus`] resource sums up all worlds.
    pub fn status(&self) -> ObjectStatus {
        self.status
    }

    /// The catalogue, once it has loaded.
    pub(crate) fn catalogue(&self) -> Option<&Catalogue> {
        self.has_catalogue.then(|| &**self.stream.catalogue())
    }

    /// Adds a change to the save, and has the object's entity show it.
    pub(crate) fn apply_change(&mut self, change: Change) {
        // A move that has been held back is superseded.
        if !matches!(change, Change::Component { .. }) {
            self.recent_moves.remove(&change.id());
        }
        self.stream.apply(&change);
        self.unshown_changes.push(change);
    }

    /// Replaces all changes with those of a save.
    pub(crate) fn load_save(&mut self, save: &Save) {
        self.stream.replace_save(save);
        self.unshown_changes.clear();
        self.recent_moves.clear();
        self.has_fresh_save = true;
        self.saves_loaded += 1;
    }

    /// Gives an order to a zone, or with `None` takes it back.
    pub(crate) fn set_order(&mut self, name: &str, order: Option<Order>) -> Result<(), NoSuchZone> {
        if let Some(catalogue) = self.catalogue() {
            let zone = catalogue.zone(name).ok_or_else(|| NoSuchZone(name.to_owned()))?;
            self.stream.order(zone, order);
        }
        match order {
            Some(order) if is_lasting(order) || !self.has_catalogue => {
                self.orders.insert(name.to_owned(), order);
            }
            _ => {
                self.orders.remove(name);
            }
        }
        Ok(())
    }

    /// Swaps in the stream of a catalogue that has loaded. The game's changes and orders carry over.
    pub(crate) fn start_stream(&mut self, stream: ObjectStream) {
        self.replace_stream(stream);
        self.has_catalogue = true;
        for (name, &order) in &self.orders {
            match self.stream.catalogue().zone(name) {
                Some(zone) => self.stream.order(zone, Some(order)),
                None => {
                    error!(
                        "the game has an order for zone `{name}`, which this world does not have"
                    );
                }
            }
        }
        self.orders.retain(|_, &mut order| is_lasting(order));
    }

    /// Forgets the catalogue and every object's entity. The game's changes and lasting orders stay.
    pub(crate) fn stop_stream(&mut self) {
        self.entities = ObjectEntities::default();
        self.replace_stream(ObjectStream::new(Arc::default(), false));
        self.source = None;
        self.has_catalogue = false;
        self.warnings.clear();
        self.status = ObjectStatus::default();
    }

    fn replace_stream(&mut self, mut stream: ObjectStream) {
        stream.set_switched_content(Arc::clone(self.save().switched_content()));
        stream.replace_save(self.stream.save());
        self.stream = stream;
    }
}

/// Whether an order holds until it is released, and not only until a viewer takes over.
fn is_lasting(order: Order) -> bool {
    matches!(order, Order::Pin | Order::Destroy)
}
