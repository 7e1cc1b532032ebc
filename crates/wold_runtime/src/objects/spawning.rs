//! Spawns and despawns objects, to match the zones' target states and whatever has loaded.

use wold_core::Error;
use wold_format::MANIFEST_FILE;
use wold_save::Origin;
use wold_stream::Residency;

use super::appearance::{AppearanceCache, is_unavailable};
use super::zone::{SpawnedObject, TargetState, Zone, ZoneContents, ZoneKey, ZoneObject};
use super::{Appearance, ObjectHost, ObjectKey, ObjectStream, SpawnRequest, TeleportPolicy};

/// What became of an object in a zone's spawn queue.
enum SpawnOutcome {
    /// The game has destroyed or moved it, or it has an entity already.
    Skipped,
    /// It has taken over the entity that it had before a hot reload.
    Inherited,
    Spawned,
    /// Its meshes are still loading.
    Waiting,
    /// The frame has no time left for it.
    OutOfTime,
}

impl ObjectStream {
    /// Moves every zone towards its target state, the most urgent first. Returns whether work remains.
    pub(super) fn update_zones(&mut self, host: &mut impl ObjectHost) -> bool {
        let mut zones = std::mem::take(&mut self.zones);
        let mut cache = AppearanceCache::default();
        let mut is_busy = false;
        for key in self.by_urgency.clone() {
            let Some(zone) = zones.get_mut(&key) else { continue };
            if zone.is_retired && self.is_reloading() {
                continue;
            }
            is_busy |= self.update_zone(key, zone, &mut cache, host);
        }
        // A retired zone is left alone during a hot reload, and may have yet to hide its stand-in.
        zones.retain(|_, zone| {
            zone.target > TargetState::Unloaded
                || !zone.spawned.is_empty()
                || zone.shown_stand_in.is_some()
        });
        self.contents.retain(|key, _| key.is_baked() || zones.contains_key(key));
        self.zones = zones;
        is_busy
    }

    /// Does one frame's work on a zone. Returns whether work remains.
    fn update_zone(
        &mut self,
        key: ZoneKey,
        zone: &mut Zone,
        cache: &mut AppearanceCache,
        host: &mut impl ObjectHost,
    ) -> bool {
        if zone.target == TargetState::Spawn {
            self.queue_if_ready(key, zone, cache, host);
        }
        let is_busy = if zone.target == TargetState::Spawn && !zone.is_stuck {
            self.update_meshes(key, zone, cache, host);
            self.spawn_queued(key, zone, cache, host);
            zone.must_update_meshes
                || zone.spawn_queue.as_ref().is_none_or(|queue| !queue.is_empty())
        } else {
            self.despawn_zone(key, zone, host);
            !zone.spawned.is_empty()
        };
        self.update_stand_in(key, zone, host);
        is_busy
    }

    /// Fills a zone's spawn queue once enough of it has loaded, and notes whether it is stuck.
    fn queue_if_ready(
        &mut self,
        key: ZoneKey,
        zone: &mut Zone,
        cache: &mut AppearanceCache,
        host: &mut impl ObjectHost,
    ) {
        let file_residency = match key {
            ZoneKey::Baked(index) => self.streamer.residency(ObjectKey::Zone(index)),
            ZoneKey::Loose(_) => Residency::Ready,
        };
        zone.is_stuck = is_unavailable(file_residency);
        if file_residency == Residency::NoRoom && zone.is_close {
            self.report_zone_without_room(key, host);
        }
        if file_residency != Residency::Ready {
            return;
        }
        let Some(contents) = self.contents.get(&key) else { return };

        let appearances: Vec<Option<Appearance>> =
            contents.blueprints.iter().map(|&index| self.appearance(index, cache)).collect();
        // From afar, a stand-in looks better than placeholders.
        zone.is_stuck = !zone.is_close && self.is_crowded_out(contents, &appearances);

        let needs_queue = zone.spawn_queue.is_none() || zone.must_requeue;
        let spawns_as_ready =
            !key.is_baked() || (zone.is_urgent && self.policy != TeleportPolicy::Pause);
        if !zone.is_stuck
            && needs_queue
            && (spawns_as_ready || self.has_all_resources(contents, &appearances))
        {
            zone.spawn_queue = Some(contents.objects.clone());
            zone.must_requeue = false;
            zone.must_update_meshes = true;
        }
        if appearances != zone.appearances && zone.spawn_queue.is_some() {
            zone.must_update_meshes = true;
        }
        zone.appearances = appearances;
    }

    /// Reports, once, that even a zone's own file does not fit in memory.
    fn report_zone_without_room(&mut self, key: ZoneKey, host: &mut impl ObjectHost) {
        let name = self.zone_name(key);
        if self.reported.insert(name.clone()) {
            let cause =
                format!("zone `{name}` does not fit under the hard limit of the meshes pool");
            host.report_error(Error::new(
                MANIFEST_FILE,
                cause,
                "raise the limit, or split the zone",
            ));
        }
    }

    /// Whether any of a zone's blueprints would be a placeholder for lack of memory.
    fn is_crowded_out(&self, contents: &ZoneContents, appearances: &[Option<Appearance>]) -> bool {
        let has_no_room =
            |mesh| self.streamer.residency(ObjectKey::Fallback(mesh)) == Residency::NoRoom;
        contents.blueprints.iter().zip(appearances).any(|(&index, &appearance)| {
            appearance == Some(Appearance::Placeholder)
                && self.blueprint(index).meshes().any(has_no_room)
        })
    }

    /// Whether every resource of a zone has loaded, or never will.
    fn has_all_resources(
        &self,
        contents: &ZoneContents,
        appearances: &[Option<Appearance>],
    ) -> bool {
        if !self.draws {
            return true;
        }
        !appearances.contains(&None)
            && !contents.resources.iter().any(|&id| self.is_awaited(ObjectKey::Full(id)))
    }

    /// Spawns the objects in a zone's queue that are ready, as far as the frame has time.
    fn spawn_queued(
        &mut self,
        key: ZoneKey,
        zone: &mut Zone,
        cache: &mut AppearanceCache,
        host: &mut impl ObjectHost,
    ) {
        // While a loose zone waits for its contents, its old queue may hold objects that have gone.
        if zone.must_requeue && !key.is_baked() {
            return;
        }
        let Some(queue) = &mut zone.spawn_queue else { return };
        let mut has_time = true;
        queue.retain(|object| {
            if !has_time {
                return true;
            }
            match self.try_spawn(key, object, cache, host) {
                SpawnOutcome::Skipped => {}
                SpawnOutcome::Inherited => zone.spawned.push(object.id),
                SpawnOutcome::Spawned => {
                    zone.spawned.push(object.id);
                    zone.must_announce_unload = true;
                }
                SpawnOutcome::Waiting => return true,
                SpawnOutcome::OutOfTime => {
                    has_time = false;
                    return true;
                }
            }
            false
        });

        if queue.is_empty() && !zone.is_loaded {
            zone.is_loaded = true;
            zone.must_announce_unload = true;
            zone.is_urgent = false;
            zone.is_new = false;
            self.planned_revision = None;
            host.zone_loaded(&self.zone_name(key));
        }
    }

    /// Gives one of a zone's objects an entity, if it should have one and can.
    fn try_spawn(
        &mut self,
        zone: ZoneKey,
        object: &ZoneObject,
        cache: &mut AppearanceCache,
        host: &mut impl ObjectHost,
    ) -> SpawnOutcome {
        if zone.is_baked()
            && self.save.record(object.id).is_some_and(|record| record.origin != Origin::Baked)
        {
            return SpawnOutcome::Skipped;
        }
        if let Some(existing) = self.spawned.get_mut(&object.id) {
            // Only a zone that a hot reload has retired hands its entities on.
            let is_handed_on = zone.is_baked()
                && matches!(existing.zone, ZoneKey::Baked(old) if self.catalogue.is_retired(old));
            if !is_handed_on {
                return SpawnOutcome::Skipped;
            }
            if existing.source == *object {
                existing.zone = zone;
                return SpawnOutcome::Inherited;
            }
        }

        let Some(appearance) = self.appearance(object.blueprint, cache) else {
            return SpawnOutcome::Waiting;
        };
        if !host.has_time() {
            return SpawnOutcome::OutOfTime;
        }
        if let Some(outdated) = self.spawned.remove(&object.id) {
            self.despawn(&outdated, host);
        }
        self.spawn(zone, object, appearance, host);
        SpawnOutcome::Spawned
    }

    /// Has the host make an object's entity, with the game's changes to it.
    fn spawn(
        &mut self,
        zone: ZoneKey,
        object: &ZoneObject,
        appearance: Appearance,
        host: &mut impl ObjectHost,
    ) {
        let record = self.save.record(object.id);
        let moved_to = record.and_then(|record| record.placement);
        host.spawn(SpawnRequest {
            id: object.id,
            blueprint: self.blueprint(object.blueprint),
            placement: moved_to.unwrap_or(object.placement),
            lift: if moved_to.is_some() { None } else { object.lift },
            properties: &object.properties,
            saved: record.map(|record| &record.components),
            appearance,
        });
        self.spawned.insert(object.id, SpawnedObject { zone, source: object.clone(), appearance });
        self.acquire_meshes(object.id, object.blueprint, appearance, host);
    }

    /// Despawns a zone's objects, as far as the frame has time. The game hears of it one update before.
    fn despawn_zone(&mut self, key: ZoneKey, zone: &mut Zone, host: &mut impl ObjectHost) {
        zone.spawn_queue = None;
        zone.is_loaded = false;
        if std::mem::take(&mut zone.must_announce_unload) {
            host.zone_unloading(&self.zone_name(key));
            return;
        }
        while let Some(&id) = zone.spawned.last()
            && host.has_time()
        {
            zone.spawned.pop();
            // An object that has moved into another zone is that zone's to despawn.
            if self.spawned.get(&id).is_some_and(|object| object.zone == key)
                && let Some(object) = self.spawned.remove(&id)
            {
                self.despawn(&object, host);
            }
        }
    }

    /// Has the host remove an object's entity, and lets go of its meshes.
    pub(super) fn despawn(&mut self, object: &SpawnedObject, host: &mut impl ObjectHost) {
        host.despawn(object.source.id);
        self.release_meshes(object.source.blueprint, object.appearance);
    }
}
