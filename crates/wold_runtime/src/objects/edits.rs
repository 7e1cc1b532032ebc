//! Applies the game's changes to the zones.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3Swizzles;
use wold_core::{ObjectId, Placement, Properties, SwitchedContent};
use wold_save::fields::changed_properties;
use wold_save::{Change, Origin, Record, Save};
use wold_stream::LoadState;

use super::zone::{Zone, ZoneContents, ZoneKey, ZoneObject};
use super::{ObjectKey, ObjectStream};

impl ObjectStream {
    /// The sum of all changes so far.
    pub fn save(&self) -> &Save {
        &self.save
    }

    /// The objects whose part of the save has changed since the last call.
    pub fn take_changed(&mut self) -> BTreeSet<ObjectId> {
        std::mem::take(&mut self.changed)
    }

    /// Replaces all changes. Objects spawn afresh, from resources that stay loaded.
    pub fn replace_save(&mut self, save: &Save) {
        // Despawn everything, in an order that does not depend on hashing.
        let mut spawned: Vec<_> = self.spawned.drain().map(|(_, object)| object).collect();
        spawned.sort_by_key(|object| object.source.id);
        self.to_despawn.extend(spawned);
        for zone in self.zones.values_mut() {
            *zone = Zone { shown_stand_in: zone.shown_stand_in, ..Zone::default() };
        }

        // Forget the old save.
        for &id in std::mem::take(&mut self.gone).iter() {
            self.invalidate_stand_ins_with(id);
        }
        self.contents.retain(|key, _| key.is_baked());
        self.changed.extend(self.save.ids());
        let switched_content = Arc::clone(self.save.switched_content());
        self.save = Save::default();
        self.loose.clear();
        self.set_switched_content(switched_content);

        for change in save.changes() {
            self.apply(&change);
        }
        // Loading a save is like a teleport, even into the zones that it has just made.
        for zone in self.zones.values_mut() {
            zone.is_new = false;
        }
        self.planned_revision = None;
    }

    /// The change that moves an object, unless it is neither spawned nor in the save.
    pub fn change_to_move(&self, id: ObjectId, placement: Placement) -> Option<Change> {
        if self.loose_cell_of(id).is_some() {
            return Some(Change::Move { id, placement });
        }
        let object = self.spawned.get(&id)?;
        let blueprint = self.blueprint(object.source.blueprint);
        Some(Change::Adopt {
            id,
            prefab: blueprint.name.clone(),
            zone: Some(self.zone_name(object.zone)),
            properties: changed_properties(&blueprint.properties, &object.source.properties),
            placement,
        })
    }

    /// The components that a spawned object has from the bake, before the game's changes.
    pub fn baked_properties(&self, id: ObjectId) -> Option<&Properties> {
        Some(&self.spawned.get(&id)?.source.properties)
    }

    /// Where the save has an object, if it has moved.
    pub fn saved_placement(&self, id: ObjectId) -> Option<Placement> {
        self.save.record(id)?.placement
    }

    /// What the save says of one of an object's components, if anything: its JSON, or `None` if it was removed.
    pub fn saved_component(&self, id: ObjectId, name: &str) -> Option<&Option<String>> {
        self.save.record(id)?.components.get(name)
    }

    /// The name of what an object is a copy of, if it is spawned or was placed or moved.
    pub fn prefab(&self, id: ObjectId) -> Option<&str> {
        if let Some((prefab, _)) = self.save.record(id).and_then(Record::loose) {
            return Some(prefab);
        }
        let object = self.spawned.get(&id)?;
        Some(&self.blueprint(object.source.blueprint).name)
    }

    /// Whether an object has an entity that is to stay.
    pub fn is_spawned(&self, id: ObjectId) -> bool {
        self.spawned.contains_key(&id)
    }

    /// Applies a change. The host itself moves a spawned object, or changes its components.
    pub fn apply(&mut self, change: &Change) {
        let id = change.id();
        let switched: BTreeSet<ObjectId> = self.save.switched_by(id).collect();
        if !switched.is_empty() {
            return self.switch(switched, |save| save.apply(change));
        }
        let old_cell = self.loose_cell_of(id);
        let old_origin = self.origin_of(id);
        self.save.apply(change);
        self.changed.insert(id);
        let new_cell = self.loose_cell_of(id);
        let new_origin = self.origin_of(id);

        // Most changes leave an object in its zone.
        let is_reset = matches!(change, Change::Reset { .. });
        if !is_reset && old_cell == new_cell && old_origin == new_origin {
            return;
        }
        self.planned_revision = None;
        if is_reset && new_origin != Origin::Destroyed {
            self.return_to_baked_zone(id);
        }
        if is_reset || matches!(change, Change::Place { .. } | Change::Destroy { .. }) {
            self.to_despawn.extend(self.spawned.remove(&id));
        }
        if matches!(new_origin, Origin::Adopted(..) | Origin::Destroyed)
            && Arc::make_mut(&mut self.gone).insert(id)
        {
            self.invalidate_stand_ins_with(id);
        }
        if let Some(cell) = old_cell {
            self.remove_from_loose_zone(id, cell);
        }
        if let Some(cell) = new_cell {
            self.add_to_loose_zone(id, cell);
        }
    }

    /// Takes what depends on switches from a world's manifest.
    pub fn set_switched_content(&mut self, content: Arc<[SwitchedContent]>) {
        let both = self.save.switched_content().iter().chain(&*content);
        let ids = both.flat_map(|content| content.objects.iter().chain(&content.plants)).copied();
        self.switch(ids.collect(), |save| save.set_switched_content(content));
    }

    /// Makes a `change` to the save that takes some of `ids` away and brings others back, and has the zones follow.
    ///
    /// It looks through each zone once, however many objects there are.
    fn switch(&mut self, ids: BTreeSet<ObjectId>, change: impl FnOnce(&mut Save)) {
        let state_of = |stream: &Self, id| (stream.origin_of(id), stream.loose_cell_of(id));
        let before: Vec<_> = ids.iter().map(|&id| state_of(self, id)).collect();
        change(&mut self.save);

        let mut toggled = BTreeSet::new();
        for (&id, (old_origin, old_cell)) in ids.iter().zip(before) {
            let (origin, cell) = state_of(self, id);
            if origin == old_origin {
                continue;
            }
            toggled.insert(id);
            self.to_despawn.extend(self.spawned.remove(&id));
            if origin == Origin::Baked {
                Arc::make_mut(&mut self.gone).remove(&id);
            } else {
                Arc::make_mut(&mut self.gone).insert(id);
            }
            if let Some(cell) = old_cell {
                self.remove_from_loose_zone(id, cell);
            }
            if let Some(cell) = cell {
                self.add_to_loose_zone(id, cell);
            }
        }
        self.changed.extend(ids);
        if !toggled.is_empty() {
            self.requeue_baked_zones(|id| toggled.contains(&id));
            self.invalidate_stand_ins(|ids| ids.iter().any(|id| toggled.contains(id)));
            self.planned_revision = None;
        }
    }

    fn origin_of(&self, id: ObjectId) -> Origin {
        self.save.record(id).map(|record| record.origin.clone()).unwrap_or_default()
    }

    /// The cell of the automatic grid that holds an object, if the game has placed it or moved it out of its zone.
    fn loose_cell_of(&self, id: ObjectId) -> Option<[i32; 2]> {
        let (_, placement) = self.save.record(id)?.loose()?;
        Some(self.cell_at(placement.position.xz()))
    }

    fn remove_from_loose_zone(&mut self, id: ObjectId, cell: [i32; 2]) {
        if let Some(ids) = self.loose.get_mut(&cell) {
            ids.remove(&id);
            if ids.is_empty() {
                self.loose.remove(&cell);
            }
        }
        self.invalidate_loose_zone(cell).spawned.retain(|&other| other != id);
    }

    /// Adds an object to a cell's zone, which takes over its entity if it has one.
    fn add_to_loose_zone(&mut self, id: ObjectId, cell: [i32; 2]) {
        self.loose.entry(cell).or_default().insert(id);
        self.spawned.entry(id).and_modify(|object| object.zone = ZoneKey::Loose(cell));
        let is_spawned = self.is_spawned(id);
        let zone = self.invalidate_loose_zone(cell);
        if is_spawned {
            zone.spawned.push(id);
            zone.must_announce_unload = true;
        }
    }

    /// Has a baked object's zone and stand-ins take it again.
    fn return_to_baked_zone(&mut self, id: ObjectId) {
        self.requeue_baked_zones(|other| other == id);
        if self.gone.contains(&id) {
            Arc::make_mut(&mut self.gone).remove(&id);
            self.invalidate_stand_ins_with(id);
        }
    }

    /// Has each loaded zone of the bake look again at those of its objects that `are_affected`.
    fn requeue_baked_zones(&mut self, are_affected: impl Fn(ObjectId) -> bool) {
        for (key, zone) in &mut self.zones {
            if key.is_baked()
                && let Some(contents) = self.contents.get(key)
                && contents.objects.iter().any(|object| are_affected(object.id))
            {
                zone.spawned.retain(|&id| !are_affected(id));
                zone.must_requeue = true;
            }
        }
    }

    /// Drops the list of a cell's objects, so that it is made again. Returns the cell's zone.
    fn invalidate_loose_zone(&mut self, cell: [i32; 2]) -> &mut Zone {
        let key = ZoneKey::Loose(cell);
        self.contents.remove(&key);
        let zone =
            self.zones.entry(key).or_insert_with(|| Zone { is_new: true, ..Zone::default() });
        zone.must_requeue = true;
        zone
    }

    /// Has each stand-in that holds an object loaded again.
    fn invalidate_stand_ins_with(&mut self, id: ObjectId) {
        self.invalidate_stand_ins(|ids| ids.binary_search(&id).is_ok());
    }

    /// Has each stand-in loaded again that `is_stale` by the sorted ids of its objects, or is still loading.
    fn invalidate_stand_ins(&mut self, is_stale: impl Fn(&[ObjectId]) -> bool) {
        let loaded =
            self.stand_in_objects.iter().filter(|(_, ids)| is_stale(ids)).map(|(&key, _)| key);
        let loading = self
            .streamer
            .usage()
            .filter(|usage| usage.state == LoadState::Loading)
            .map(|usage| usage.key);
        for key in loaded.chain(loading) {
            if let ObjectKey::StandIn(zone, _, revision) = key {
                let newest = self.stand_in_revisions.entry(zone).or_default();
                *newest = (*newest).max(revision + 1);
            }
        }
    }

    /// Gives contents to each loose zone that lacks them, once its objects' home zones have loaded.
    pub(super) fn list_loose_contents(&mut self) {
        for key in self.by_urgency.clone() {
            if let ZoneKey::Loose(cell) = key
                && self.loose.contains_key(&cell)
                && !self.contents.contains_key(&key)
                && !self.awaits_homes(cell)
            {
                let contents = self.loose_contents(cell);
                self.contents.insert(key, contents);
            }
        }
    }

    /// The game's objects in a cell, the largest first, and what they need.
    fn loose_contents(&mut self, cell: [i32; 2]) -> ZoneContents {
        let ids = self.loose[&cell].clone();
        let mut objects: Vec<ZoneObject> =
            ids.into_iter().filter_map(|id| self.loose_object(id)).collect();
        let radius = |object: &ZoneObject| {
            self.blueprint(object.blueprint).radius * object.placement.max_scale()
        };
        objects.sort_by(|a, b| radius(b).total_cmp(&radius(a)));

        let blueprints: BTreeSet<usize> = objects.iter().map(|object| object.blueprint).collect();
        let roots = blueprints.iter().flat_map(|&index| self.blueprint(index).resources());
        let resources = self.catalogue.closure(roots);
        let mut contents = ZoneContents::new(resources, blueprints.into_iter().collect(), objects);
        contents.homes = self.homes_of(cell);
        contents
    }

    /// What to spawn for an object that the game has placed or moved.
    fn loose_object(&mut self, id: ObjectId) -> Option<ZoneObject> {
        let record = self.save.record(id)?.clone();
        let (prefab, placement) = record.loose()?;
        let blueprint = self.blueprint_index(prefab);
        let properties = match &record.origin {
            Origin::Adopted(adoption) => self.adopted_properties(id, blueprint, adoption),
            _ => Arc::new(self.blueprint(blueprint).properties.clone()),
        };
        Some(ZoneObject { id, blueprint, placement, lift: None, properties })
    }
}
