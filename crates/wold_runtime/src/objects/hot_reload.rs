//! Hot reloads a new bake of the same world. Objects that it left alone keep their entities.
//!
//! A zone that has changed gets a new index, and loads as any zone does while the old one lingers. Each of
//! its objects takes over from its namesake as it spawns, and what is left of the old zone goes at the end.

use std::sync::Arc;

use wold_format::Catalogue;
use wold_stream::Residency;

use super::ObjectStream;
use super::targets::index_zones;
use super::zone::{TargetState, Zone, ZoneKey};

impl ObjectStream {
    /// Whether the latest hot reload is still taking over. The next must wait for that.
    pub fn is_reloading(&self) -> bool {
        self.reloading_zones.is_some()
    }

    /// Turns to the catalogue of a new bake, whose automatic zones are the same size.
    pub fn reload(&mut self, new: Catalogue) {
        let old = Arc::clone(&self.catalogue);
        let merged = old.reloaded(new, |zone, merged| self.has_stale_blueprint(zone, merged));
        let added_blueprints = merged.blueprints.len() - old.blueprints.len();
        self.shift_missing_blueprints(old.blueprints.len(), added_blueprints);

        // Orders follow the zones' names.
        for (old_index, order) in std::mem::take(&mut self.orders) {
            if let Some(index) = merged.zone(&old.zones[old_index].name) {
                self.orders.insert(index, order);
            }
        }

        // Each new zone carries on from the one that it replaces.
        let new_zones = old.zones.len()..merged.zones.len();
        for index in new_zones.clone() {
            let mut zone = Zone { is_new: true, ..Zone::default() };
            if let Some(old_index) = old.zone(&merged.zones[index].name)
                && let Some(replaced) = self.zones.get_mut(&ZoneKey::Baked(old_index))
            {
                zone.target = replaced.target;
                zone.must_announce_unload = std::mem::take(&mut replaced.must_announce_unload);
            }
            self.zones.insert(ZoneKey::Baked(index), zone);
        }
        for (key, zone) in &mut self.zones {
            zone.is_retired = matches!(*key, ZoneKey::Baked(index) if merged.is_retired(index));
            if zone.is_retired {
                zone.is_urgent = false;
            }
        }

        self.zone_grid = index_zones(&merged, self.draws);
        self.reloading_zones = Some(new_zones);
        self.catalogue = Arc::new(merged);
        self.planned_revision = None;
    }

    /// Whether a loaded zone uses a blueprint that the `merged` catalogue has changed, added or removed.
    fn has_stale_blueprint(&self, zone: usize, merged: &Catalogue) -> bool {
        let Some(contents) = self.contents.get(&ZoneKey::Baked(zone)) else { return false };
        contents.blueprints.iter().any(|&index| {
            let old_index = if self.is_missing_blueprint(index) { None } else { Some(index) };
            merged.blueprint(&self.blueprint(index).name) != old_index
        })
    }

    /// Raises by `added` every blueprint index from `first_missing` on, since those follow the catalogue's own.
    fn shift_missing_blueprints(&mut self, first_missing: usize, added: usize) {
        let shift = |index: &mut usize| {
            if *index >= first_missing {
                *index += added;
            }
        };
        for contents in self.contents.values_mut() {
            for index in &mut contents.blueprints {
                shift(index);
            }
            for object in &mut contents.objects {
                shift(&mut object.blueprint);
            }
        }
        for zone in self.zones.values_mut() {
            for object in zone.spawn_queue.iter_mut().flatten() {
                shift(&mut object.blueprint);
            }
        }
        for object in self.spawned.values_mut().chain(&mut self.to_despawn) {
            shift(&mut object.source.blueprint);
        }
    }

    /// Ends a hot reload once all its new zones are ready, and has the retired ones unload.
    pub(super) fn finish_reload_if_ready(&mut self) {
        let Some(indices) = &self.reloading_zones else { return };
        let new_zones = ZoneKey::Baked(indices.start)..ZoneKey::Baked(indices.end);
        if !self.zones.range(new_zones.clone()).all(|(&key, zone)| self.can_take_over(key, zone)) {
            return;
        }
        for (key, zone) in &mut self.zones {
            if new_zones.contains(key) {
                zone.is_new = false;
            }
            if zone.is_retired {
                zone.target = TargetState::Unloaded;
            }
        }
        self.reloading_zones = None;
        self.planned_revision = None;
    }

    /// Whether a new zone shows all that it is going to.
    fn can_take_over(&self, key: ZoneKey, zone: &Zone) -> bool {
        if zone.target == TargetState::Spawn {
            return zone.is_loaded || zone.is_stuck;
        }
        let stand_in = self.wanted_stand_in(key, zone);
        stand_in.is_none_or(|stand_in| self.streamer.residency(stand_in) != Residency::Pending)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::time::Duration;

    use glam::{DVec2, DVec3};
    use wold_core::{ContentId, Error, ObjectId, Outline, Reach};
    use wold_format::{Blueprint, ZoneInfo};
    use wold_stream::{Backend, Limits, Pool};

    use super::*;
    use crate::objects::{Appearance, ObjectHost, ObjectKey, SpawnRequest};

    /// An engine that sees nothing but stand-ins.
    #[derive(Default)]
    struct StandInHost {
        started: Vec<ObjectKey>,
        shown: BTreeSet<ObjectKey>,
    }

    impl Backend<ObjectKey> for StandInHost {
        fn start(&mut self, key: ObjectKey) {
            self.started.push(key);
        }
        fn cancel(&mut self, _: ObjectKey) {}
        fn create(&mut self, _: ObjectKey, _: u64) -> bool {
            true
        }
        fn unload(&mut self, _: ObjectKey) {}
    }

    impl ObjectHost for StandInHost {
        fn has_time(&mut self) -> bool {
            true
        }
        fn spawn(&mut self, _: SpawnRequest) {}
        fn attach_meshes(&mut self, _: ObjectId, _: &Blueprint, _: Appearance) {}
        fn despawn(&mut self, _: ObjectId) {}
        fn show_stand_in(&mut self, key: ObjectKey, is_shown: bool) {
            assert!(if is_shown { self.shown.insert(key) } else { self.shown.remove(&key) });
        }
        fn zone_loaded(&mut self, _: &str) {}
        fn zone_unloading(&mut self, _: &str) {}
        fn report_error(&mut self, error: Error) {
            panic!("{error}");
        }
    }

    fn bake(version: u8) -> Catalogue {
        let file = (ContentId::of(&[version]), 64);
        let zone = ZoneInfo {
            name: "village".into(),
            outline: Outline::rectangle(DVec2::ZERO, DVec2::splat(10.0)),
            heights: [0.0, 1.0],
            reach: Reach { load: 10.0, precache: 20.0, stand_in: Some(1000.0) },
            priority: 0,
            objects: 1,
            file,
            stand_ins: vec![file],
        };
        Catalogue { zones: vec![zone], ..Catalogue::default() }
    }

    fn frame(stream: &mut ObjectStream, host: &mut StandInHost) {
        stream.update(Duration::ZERO, &[DVec3::X * 500.0], host);
        for key in host.started.drain(..) {
            stream.stand_in_loaded(key, Vec::new());
        }
    }

    #[test]
    fn a_reload_straight_after_another_leaves_no_old_stand_in_showing() {
        let mut stream = ObjectStream::new(Arc::new(bake(0)), true);
        let mut host = StandInHost::default();
        stream.streamer.set_limits(Pool::MESHES, Limits { soft: 1 << 20, hard: 1 << 20 });
        for _ in 0..4 {
            frame(&mut stream, &mut host);
        }
        assert_eq!(host.shown, BTreeSet::from([ObjectKey::StandIn(0, 0, 0)]));
        for version in [1, 2] {
            stream.reload(bake(version));
            let has_ended = (0..8).any(|_| {
                frame(&mut stream, &mut host);
                !stream.is_reloading()
            });
            assert!(has_ended);
        }
        frame(&mut stream, &mut host);
        assert_eq!(host.shown, BTreeSet::from([ObjectKey::StandIn(2, 0, 0)]));
        assert_eq!(stream.zones().count(), 1);
    }
}
