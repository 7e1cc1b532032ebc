//! Follows a new bake of the same world. Objects that it left alone keep their entities.
//!
//! A zone that has changed gets a new index, and loads as any zone does while the old one lingers. Each of
//! its objects takes over from its namesake as it spawns, and what is left of the old zone goes at the end.

use std::sync::Arc;

use wold_stream::Outlook;

use super::zone::{Wish, Zone, ZoneKey};
use super::{Key, ObjectStream, wishes};
use crate::objects::Catalogue;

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
