//! Applies the game's changes to the zones.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3Swizzles;
use wold_core::{ObjectId, Placement, Properties};
use wold_save::fields::changed_properties;
use wold_save::{Change, Origin, Save};

use super::zone::{Contents, Member, Zone, ZoneKey};
use super::{Key, ObjectStream};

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
        let mut live: Vec<_> = self.live.drain().collect();
        live.sort_by_key(|(id, _)| *id);
        self.to_despawn.extend(live);
        for zone in self.zones.values_mut() {
            *zone = Zone { shown_stand_in: zone.shown_stand_in, ..Zone::default() };
        }
        self.gone().iter().for_each(|&id| self.renew_stand_ins_with(id));
        self.contents.retain(|key, _| matches!(key, ZoneKey::Baked(_)));
        self.changed.extend(self.save.ids());
        (self.save, self.loose, self.gone) = Default::default();
        save.changes().for_each(|change| self.apply(&change));
        self.zones.values_mut().for_each(|zone| zone.is_new = false);
        self.planned = None;
    }

    /// The change that moves an object, unless it is neither spawned nor in the save.
    pub fn moving(&self, id: ObjectId, placement: Placement) -> Option<Change> {
        if self.cell_of(id).is_some() {
            return Some(Change::Move { id, placement });
        }
        let live = self.live.get(&id)?;
        let blueprint = self.blueprint(live.blueprint);
        Some(Change::Adopt {
            id,
            prefab: blueprint.name.clone(),
            zone: Some(self.zone_name(live.zone)),
            properties: changed_properties(&blueprint.properties, &live.properties),
            placement,
        })
    }

    /// The components that a spawned object has from the bake, before the game's changes.
    pub fn baked_properties(&self, id: ObjectId) -> Option<&Properties> {
        Some(&self.live.get(&id)?.properties)
    }

    /// Where the save has an object, if it has moved.
    pub fn saved_placement(&self, id: ObjectId) -> Option<Placement> {
        self.save.record(id)?.placement
    }

    /// What the save says of one of an object's components, if anything.
    pub fn saved_component(&self, id: ObjectId, name: &str) -> Option<&Option<String>> {
        self.save.record(id)?.components.get(name)
    }

    /// The name of what an object is a copy of, if it is spawned or was placed or moved.
    pub fn prefab(&self, id: ObjectId) -> Option<&str> {
        let saved =
            self.save.record(id).and_then(|record| record.loose()).map(|(prefab, _)| prefab);
        saved.or_else(|| Some(&self.blueprint(self.live.get(&id)?.blueprint).name))
    }

    /// Whether an object has an entity that is to stay.
    pub fn is_spawned(&self, id: ObjectId) -> bool {
        self.live.contains_key(&id)
    }

    /// Applies a change. The host itself moves a spawned object, or changes its components.
    pub fn apply(&mut self, change: &Change) {
        let id = change.id();
        let state = |stream: &Self| {
            (
                stream.cell_of(id),
                stream.save.record(id).map(|record| record.origin.clone()).unwrap_or_default(),
            )
        };
        let (old_cell, old_origin) = state(self);
        self.save.apply(change);
        self.changed.insert(id);
        let (cell, origin) = state(self);
        let is_reset = matches!(change, Change::Reset { .. });
        if (old_cell, &old_origin) == (cell, &origin) && !is_reset {
            return;
        }
        self.planned = None;
        if is_reset {
            self.welcome_back(id);
        }
        if is_reset || matches!(change, Change::Place { .. } | Change::Destroy { .. }) {
            self.to_despawn.extend(self.live.remove_entry(&id));
        }
        if matches!(origin, Origin::Adopted(..) | Origin::Destroyed)
            && Arc::make_mut(&mut self.gone).insert(id)
        {
            self.renew_stand_ins_with(id);
        }
        if let Some(cell) = old_cell {
            if self.loose.get_mut(&cell).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
                self.loose.remove(&cell);
            }
            self.changed_zone(cell).spawned.retain(|&other| other != id);
        }
        if let Some(cell) = cell {
            self.loose.entry(cell).or_default().insert(id);
            let is_live =
                self.live.get_mut(&id).map(|live| live.zone = ZoneKey::Loose(cell)).is_some();
            let zone = self.changed_zone(cell);
            zone.spawned.extend(is_live.then_some(id));
            zone.owes_warning |= is_live;
        }
    }

    /// Has the zone and stand-ins of a baked object take it again.
    fn welcome_back(&mut self, id: ObjectId) {
        for (key, zone) in &mut self.zones {
            let is_home = self
                .contents
                .get(key)
                .is_some_and(|contents| contents.members.iter().any(|member| member.id == id));
            if is_home && matches!(key, ZoneKey::Baked(_)) {
                zone.spawned.retain(|&other| other != id);
                zone.must_queue_again = true;
            }
        }
        if self.gone.contains(&id) {
            Arc::make_mut(&mut self.gone).remove(&id);
            self.renew_stand_ins_with(id);
        }
    }

    fn cell_of(&self, id: ObjectId) -> Option<[i32; 2]> {
        let (_, placement) = self.save.record(id)?.loose()?;
        Some(self.cell_at(placement.position.xz()))
    }

    fn changed_zone(&mut self, cell: [i32; 2]) -> &mut Zone {
        self.contents.remove(&ZoneKey::Loose(cell));
        let zone = self
            .zones
            .entry(ZoneKey::Loose(cell))
            .or_insert_with(|| Zone { is_new: true, ..Zone::default() });
        zone.must_queue_again = true;
        zone
    }

    /// Makes anew each stand-in that holds an object, or may once it has loaded.
    fn renew_stand_ins_with(&mut self, id: ObjectId) {
        let loaded = self
            .in_stand_ins
            .iter()
            .filter(|(_, ids)| ids.binary_search(&id).is_ok())
            .map(|(&key, _)| key);
        let loading = self
            .streamer
            .usage()
            .filter(|usage| usage.state == wold_stream::State::Loading)
            .map(|usage| usage.key);
        for key in loaded.chain(loading) {
            if let Key::StandIn(zone, _, revision) = key {
                let newest = self.stand_in_revisions.entry(zone).or_default();
                *newest = (*newest).max(revision + 1);
            }
        }
    }

    /// Gives contents to each loose zone that lacks them, once its objects' home zones have loaded.
    pub(super) fn list_loose_contents(&mut self) {
        for key in self.by_urgency.clone() {
            let ZoneKey::Loose(cell) = key else { continue };
            let Some(ids) = self.loose.get(&cell).filter(|_| !self.contents.contains_key(&key))
            else {
                continue;
            };
            if self.awaits_homes(cell) {
                continue;
            }
            let mut members: Vec<Member> =
                ids.clone().into_iter().filter_map(|id| self.loose_member(id)).collect();
            let size = |member: &Member| {
                self.blueprint(member.blueprint).radius * member.placement.scale.max_element()
            };
            members.sort_by(|a, b| size(b).total_cmp(&size(a)));
            let blueprints: BTreeSet<usize> =
                members.iter().map(|member| member.blueprint).collect();
            let roots = blueprints.iter().flat_map(|&index| self.blueprint(index).resources());
            let resources = self.catalogue.closure(roots);
            let mut contents = Contents::new(resources, blueprints.into_iter().collect(), members);
            contents.homes = self.homes_of(cell);
            self.contents.insert(key, contents);
        }
    }

    fn loose_member(&mut self, id: ObjectId) -> Option<Member> {
        let record = self.save.record(id)?.clone();
        let (prefab, placement) = record.loose()?;
        let blueprint = self.blueprint_named(prefab);
        let properties = match &record.origin {
            Origin::Adopted(adoption) => self.adopted_properties(id, blueprint, adoption),
            _ => Arc::new(self.blueprint(blueprint).properties.clone()),
        };
        Some(Member { id, blueprint, placement, lift: None, properties })
    }
}
