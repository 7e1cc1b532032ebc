//! Chooses what shows of each object and zone, and holds the resources for that in memory.

use wold_core::{ContentId, Error, ObjectId};
use wold_format::REBAKE;
use wold_stream::{QuickMap, Residency};

use super::zone::{TargetState, Zone, ZoneKey};
use super::{Appearance, ObjectHost, ObjectKey, ObjectStream, TeleportPolicy};

/// The appearance of each blueprint by its index, worked out at most once an update.
pub(super) type AppearanceCache = QuickMap<usize, Option<Appearance>>;

/// Whether a resource will not load until memory is freed or a retry succeeds.
pub(super) fn is_unavailable(residency: Residency) -> bool {
    matches!(residency, Residency::NoRoom | Residency::Failed)
}

impl ObjectStream {
    /// The best that can be shown of a blueprint, or `None` while that is on its way.
    pub(super) fn appearance(
        &self,
        blueprint: usize,
        cache: &mut AppearanceCache,
    ) -> Option<Appearance> {
        *cache.entry(blueprint).or_insert_with(|| self.best_appearance(blueprint))
    }

    fn best_appearance(&self, index: usize) -> Option<Appearance> {
        let blueprint = self.blueprint(index);
        let residencies = |key: fn(ContentId) -> ObjectKey| {
            blueprint.meshes().map(move |mesh| self.streamer.residency(key(mesh)))
        };
        if !self.draws || blueprint.name.is_empty() {
            Some(Appearance::Hidden)
        } else if self.is_missing_blueprint(index) {
            Some(Appearance::Placeholder)
        } else if residencies(ObjectKey::Full).all(|residency| residency == Residency::Ready) {
            Some(Appearance::Full)
        } else if residencies(ObjectKey::Fallback).all(|residency| residency == Residency::Ready) {
            Some(Appearance::Fallback)
        } else if residencies(ObjectKey::Full).any(is_unavailable)
            && residencies(ObjectKey::Fallback).any(is_unavailable)
        {
            Some(Appearance::Placeholder)
        } else {
            None
        }
    }

    /// Gives each of a zone's spawned objects the best meshes that have loaded, as far as the frame has time.
    pub(super) fn update_meshes(
        &mut self,
        key: ZoneKey,
        zone: &mut Zone,
        cache: &mut AppearanceCache,
        host: &mut impl ObjectHost,
    ) {
        if !zone.must_update_meshes {
            return;
        }
        for &id in &zone.spawned {
            let Some(object) = self.spawned.get(&id).filter(|object| object.zone == key) else {
                continue;
            };
            let blueprint = object.source.blueprint;
            let old = object.appearance;
            let new = self.appearance(blueprint, cache).unwrap_or(Appearance::Hidden);
            if new == old {
                continue;
            }
            if !host.has_time() {
                return;
            }
            host.attach_meshes(id, self.blueprint(blueprint), new);
            self.spawned.entry(id).and_modify(|object| object.appearance = new);
            self.release_meshes(blueprint, old);
            self.acquire_meshes(id, blueprint, new, host);
        }
        zone.must_update_meshes = false;
    }

    /// The resources that a copy of a blueprint draws in an appearance.
    fn mesh_keys(&self, blueprint: usize, appearance: Appearance) -> Vec<ObjectKey> {
        self.blueprint(blueprint).meshes().filter_map(|mesh| appearance.key(mesh)).collect()
    }

    /// Lets go of the meshes that one object was showing.
    pub(super) fn release_meshes(&mut self, blueprint: usize, appearance: Appearance) {
        for key in self.mesh_keys(blueprint, appearance) {
            self.streamer.release(key);
        }
    }

    /// Holds the meshes that an object shows in memory, and reports once for each blueprint if they are not its own.
    pub(super) fn acquire_meshes(
        &mut self,
        id: ObjectId,
        blueprint: usize,
        appearance: Appearance,
        host: &mut impl ObjectHost,
    ) {
        for key in self.mesh_keys(blueprint, appearance) {
            self.streamer.acquire(key);
        }
        let name = &self.blueprint(blueprint).name;
        if matches!(appearance, Appearance::Fallback | Appearance::Placeholder)
            && !self.reported.contains(name)
            && let Some(error) = self.explain_appearance(id, blueprint, appearance)
        {
            self.reported.insert(name.clone());
            host.report_error(error);
        }
    }

    /// Why an object does not look as it should, unless it only has to wait.
    fn explain_appearance(
        &self,
        id: ObjectId,
        index: usize,
        appearance: Appearance,
    ) -> Option<Error> {
        let blueprint = self.blueprint(index);
        let shown =
            if appearance == Appearance::Fallback { "blurred textures" } else { "a placeholder" };
        let error = |cause: &str, help: &str| {
            let cause = format!("object `{id}` and its like get {shown}: {cause}");
            Error::new(&blueprint.name, cause, help)
        };
        if self.is_missing_blueprint(index) {
            let cause = "the baked world has no such model or prefab";
            return Some(error(cause, "add it to the world, or run `wold check`"));
        }
        for need in self.catalogue.closure(blueprint.meshes()) {
            let resource = &self.catalogue.resources[&need];
            let what = format!("the {} {}", resource.label(), resource.name);
            match self.streamer.residency(ObjectKey::Full(need)) {
                Residency::Failed => return Some(error(&format!("{what} cannot be read"), REBAKE)),
                Residency::NoRoom => {
                    let pool = resource.pool().name();
                    let cause =
                        format!("{what} does not fit under the hard limit of the {pool} pool");
                    return Some(error(&cause, "raise the limit, or split the zone"));
                }
                _ => {}
            }
        }
        None
    }

    /// Shows, hides or swaps a zone's stand-in.
    pub(super) fn update_stand_in(
        &mut self,
        key: ZoneKey,
        zone: &mut Zone,
        host: &mut impl ObjectHost,
    ) {
        let new = self.stand_in_to_show(key, zone);
        if new == zone.shown_stand_in {
            return;
        }
        if let Some(old) = zone.shown_stand_in {
            host.show_stand_in(old, false);
            self.streamer.release(old);
            self.planned_revision = None;
        }
        if let Some(new) = new {
            host.show_stand_in(new, true);
            self.streamer.acquire(new);
        }
        zone.shown_stand_in = new;
    }

    /// The wanted stand-in if it has loaded, or else the one that shows already. A loaded zone has none.
    fn stand_in_to_show(&self, key: ZoneKey, zone: &Zone) -> Option<ObjectKey> {
        // A new zone's objects take over from entities that are there already.
        let is_taking_over = zone.is_new && zone.target == TargetState::Spawn;
        let is_refused_by_policy = zone.is_urgent && self.policy != TeleportPolicy::Replacements;
        if zone.is_loaded || is_taking_over || is_refused_by_policy {
            return None;
        }
        let wanted = self.wanted_stand_in(key, zone)?;
        let is_ready = |key: &ObjectKey| self.streamer.residency(*key) == Residency::Ready;
        if is_ready(&wanted) { Some(wanted) } else { zone.shown_stand_in.filter(is_ready) }
    }
}
