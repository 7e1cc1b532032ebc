//! Follows a new bake of the same world. Objects that it left alone keep their entities.
//!
//! A zone that has changed gets a new index, and loads as any zone does while the old one lingers. Each of
//! its objects takes over from its namesake as it spawns, and what is left of the old zone goes at the end.

use std::sync::Arc;

use wold_format::Catalogue;
use wold_stream::Outlook;

use super::zone::{Wish, Zone, ZoneKey};
use super::{Key, ObjectStream, wishes};

impl ObjectStream {
    /// Whether the latest patch is still taking over. The next must wait for that.
    pub fn is_patching(&self) -> bool {
        self.successors.is_some()
    }

    /// Turns to the catalogue of a new bake, whose automatic zones are the same size.
    pub fn patch(&mut self, new: Catalogue) {
        let old = Arc::clone(&self.catalogue);
        let has_stale_blueprint = |zone: usize, all: &Catalogue| {
            let mut used = self
                .contents
                .get(&ZoneKey::Baked(zone))
                .into_iter()
                .flat_map(|contents| &contents.blueprints);
            used.any(|&index| {
                all.blueprint(&self.blueprint(index).name)
                    != (index < old.blueprints.len()).then_some(index)
            })
        };
        let all = Arc::new(old.patched(new, has_stale_blueprint));
        self.shift_missing(old.blueprints.len(), all.blueprints.len() - old.blueprints.len());
        let renumbered = std::mem::take(&mut self.orders).into_iter();
        self.orders = renumbered
            .filter_map(|(index, order)| Some((all.zone(&old.zones[index].name)?, order)))
            .collect();
        for index in old.zones.len()..all.zones.len() {
            let earlier = old
                .zone(&all.zones[index].name)
                .and_then(|index| self.zones.get_mut(&ZoneKey::Baked(index)));
            let inherit = |earlier: &mut Zone| Zone {
                wish: earlier.wish,
                owes_warning: std::mem::take(&mut earlier.owes_warning),
                ..Zone::default()
            };
            let zone = Zone { is_new: true, ..earlier.map(inherit).unwrap_or_default() };
            self.zones.insert(ZoneKey::Baked(index), zone);
        }
        for (key, zone) in &mut self.zones {
            zone.is_retired = matches!(*key, ZoneKey::Baked(index) if all.is_retired(index));
            zone.is_hurried &= !zone.is_retired;
        }
        (self.nearby, self.successors) =
            (wishes::index(&all, self.draws), Some(old.zones.len()..all.zones.len()));
        (self.catalogue, self.planned) = (all, None);
    }

    /// The indices of missing blueprints follow the catalogue's own, which have become more.
    fn shift_missing(&mut self, first: usize, by: usize) {
        let listed = self.contents.values_mut().flat_map(|contents| {
            contents
                .blueprints
                .iter_mut()
                .chain(contents.members.iter_mut().map(|member| &mut member.blueprint))
        });
        let queued = self
            .zones
            .values_mut()
            .flat_map(|zone| zone.queue.iter_mut().flatten())
            .map(|member| &mut member.blueprint);
        let live = self
            .live
            .values_mut()
            .chain(self.to_despawn.iter_mut().map(|(_, live)| live))
            .map(|live| &mut live.blueprint);
        listed
            .chain(queued)
            .chain(live)
            .filter(|index| **index >= first)
            .for_each(|index| *index += by);
    }

    pub(super) fn finish_patch(&mut self) {
        let Some(indices) = self.successors.clone() else { return };
        let keys = ZoneKey::Baked(indices.start)..ZoneKey::Baked(indices.end);
        let is_coming = |key: Key| self.streamer.outlook(key) == Outlook::Coming;
        let is_ready = |(&key, zone): (&ZoneKey, &Zone)| match zone.wish {
            Wish::Spawn => zone.is_loaded || zone.is_stuck,
            _ => !self.stand_in(key, zone).is_some_and(is_coming),
        };
        if self.zones.range(keys.clone()).all(is_ready) {
            self.zones.range_mut(keys).for_each(|(_, zone)| zone.is_new = false);
            self.zones
                .values_mut()
                .filter(|zone| zone.is_retired)
                .for_each(|zone| zone.wish = Wish::Nothing);
            (self.successors, self.planned) = (None, None);
        }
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
    use crate::objects::{Host, Look, Spawn};

    /// An engine that sees nothing but stand-ins.
    #[derive(Default)]
    struct Horizon {
        started: Vec<Key>,
        shown: BTreeSet<Key>,
    }

    impl Backend<Key> for Horizon {
        fn start(&mut self, key: Key) {
            self.started.push(key);
        }
        fn cancel(&mut self, _: Key) {}
        fn create(&mut self, _: Key, _: u64) -> bool {
            true
        }
        fn unload(&mut self, _: Key) {}
    }

    impl Host for Horizon {
        fn has_time(&mut self) -> bool {
            true
        }
        fn spawn(&mut self, _: Spawn) {}
        fn dress(&mut self, _: ObjectId, _: &Blueprint, _: Look) {}
        fn despawn(&mut self, _: ObjectId) {}
        fn show_stand_in(&mut self, key: Key, is_shown: bool) {
            assert!(if is_shown { self.shown.insert(key) } else { self.shown.remove(&key) });
        }
        fn zone_loaded(&mut self, _: &str) {}
        fn zone_unloading(&mut self, _: &str) {}
        fn fault(&mut self, fault: Error) {
            panic!("{fault}");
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

    fn frame(stream: &mut ObjectStream, host: &mut Horizon) {
        stream.update(Duration::ZERO, &[DVec3::X * 500.0], host);
        host.started.drain(..).for_each(|key| stream.stand_in_loaded(key, Vec::new()));
    }

    #[test]
    fn a_patch_straight_after_another_leaves_no_old_stand_in_showing() {
        let (mut stream, mut host) =
            (ObjectStream::new(Arc::new(bake(0)), true), Horizon::default());
        stream.streamer.set_limits(Pool::MESHES, Limits { soft: 1 << 20, hard: 1 << 20 });
        (0..4).for_each(|_| frame(&mut stream, &mut host));
        assert_eq!(host.shown, BTreeSet::from([Key::StandIn(0, 0, 0)]));
        for version in [1, 2] {
            stream.patch(bake(version));
            let has_ended = (0..8).any(|_| {
                frame(&mut stream, &mut host);
                !stream.is_patching()
            });
            assert!(has_ended);
        }
        frame(&mut stream, &mut host);
        assert_eq!(host.shown, BTreeSet::from([Key::StandIn(2, 0, 0)]));
        assert_eq!(stream.zones().count(), 1);
    }
}
