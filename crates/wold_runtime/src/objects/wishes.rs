//! Says what each zone should be doing, from the viewers' distances and the game's orders.

use std::collections::BTreeMap;
use std::time::Duration;

use glam::{DVec2, Vec3Swizzles};
use wold_core::Reach;
use wold_format::{Catalogue, ZoneInfo};

use super::nearby::Nearby;
use super::zone::{Wish, ZoneKey};
use super::{ObjectStream, Order, TeleportPolicy};

/// A viewer within this share of the load distance has outrun the loading.
const CLOSE: f64 = 0.5;
/// A spawned zone counts as this much nearer, so that two do not keep taking each other's memory.
const INCUMBENCY: f64 = 0.8;
/// From a quick disk the real textures come within this, and drafts would only double the work.
const PATIENCE: Duration = Duration::from_millis(500);

/// Metres at which what began at `metres` ends, so that pacing along an edge changes nothing.
fn with_margin(metres: f32) -> f64 {
    1.15 * f64::from(metres) + 10.0
}

pub(super) fn index(catalogue: &Catalogue, draws: bool) -> Nearby {
    let mut nearby = Nearby::default();
    for (index, zone) in
        catalogue.zones.iter().enumerate().filter(|(index, _)| !catalogue.is_retired(*index))
    {
        let stand_in =
            zone.reach.stand_in.filter(|_| draws && !zone.stand_ins.is_empty()).unwrap_or(0.0);
        let ([low, high], reach) =
            (zone.outline.bounds(), with_margin(zone.reach.precache.max(stand_in)));
        nearby.insert(index, low - reach, high + reach);
    }
    nearby
}

fn wish_at(distance: f64, reach: Reach, old: Wish) -> Wish {
    let limits = [
        (Wish::Spawn, Some(reach.load)),
        (Wish::Precache, Some(reach.precache)),
        (Wish::StandIn, reach.stand_in),
    ];
    let holds = |&(wish, metres): &(Wish, Option<f32>)| {
        metres.is_some_and(|metres| {
            distance <= if old >= wish { with_margin(metres) } else { metres.into() }
        })
    };
    limits.into_iter().find(holds).map_or(Wish::Nothing, |(wish, _)| wish)
}

impl ObjectStream {
    pub(super) fn make_wishes(&mut self) {
        let mut distances = self.distances();
        for key in
            self.zones.keys().copied().chain(self.orders.keys().map(|&index| ZoneKey::Baked(index)))
        {
            distances.entry(key).or_insert(f64::INFINITY);
        }
        // Baked zones sort first, and each that spawns brings what the game has put within it.
        let mut within_spawned: BTreeMap<ZoneKey, f64> = BTreeMap::new();
        for (&key, &distance) in &distances {
            let ZoneKey::Baked(index) = key else { break };
            if self.wish_for_baked(index, distance) == Wish::Spawn {
                let cells = self.loose_cells(self.catalogue.zones[index].outline.bounds());
                within_spawned.extend(cells.map(|cell| (ZoneKey::Loose(cell), distance)));
            }
        }
        let mut loose = within_spawned.clone();
        loose.extend(distances.into_iter().filter(|(key, _)| matches!(key, ZoneKey::Loose(_))));
        for (key, distance) in loose {
            let (reach, old) = (
                Reach { stand_in: None, ..self.catalogue.reach },
                self.zones.get(&key).map(|zone| zone.wish),
            );
            let wish = match key {
                ZoneKey::Loose(cell) if !self.loose.contains_key(&cell) => Wish::Nothing,
                _ if within_spawned.contains_key(&key) => Wish::Spawn,
                _ => wish_at(distance, reach, old.unwrap_or_default()),
            };
            self.set_wish(key, wish, distance, reach, false);
        }

        let mut ranked: Vec<_> = (self.zones.iter())
            .map(|(&key, zone)| {
                let (order, priority) = match key {
                    ZoneKey::Baked(index) => {
                        (self.orders.get(&index), self.catalogue.zones[index].priority)
                    }
                    ZoneKey::Loose(_) => (None, 0),
                };
                let nearness = -zone.distance * if zone.queue.is_some() { INCUMBENCY } else { 1.0 };
                ((order == Some(&Order::Pin), zone.wish, priority, order.is_some()), nearness, key)
            })
            .collect();
        ranked.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        self.by_urgency = ranked.into_iter().map(|(.., key)| key).collect();
    }

    /// Metres to the nearest viewer, for each zone that may be within reach of one.
    fn distances(&self) -> BTreeMap<ZoneKey, f64> {
        let (mut distances, side) = (BTreeMap::new(), f64::from(self.catalogue.cell));
        let reach = with_margin(self.catalogue.reach.precache);
        for &viewer in &self.viewers {
            let at = viewer.xz();
            let baked = self
                .nearby
                .around(at)
                .map(|index| (ZoneKey::Baked(index), self.catalogue.zones[index].distance(viewer)));
            let loose = self.loose_cells([at - reach, at + reach]).map(|cell| {
                let corner = DVec2::from(cell.map(f64::from)) * side;
                (ZoneKey::Loose(cell), at.distance(at.clamp(corner, corner + side)))
            });
            for (key, distance) in baked.chain(loose) {
                distances
                    .entry(key)
                    .and_modify(|least: &mut f64| *least = least.min(distance))
                    .or_insert(distance);
            }
        }
        distances
    }

    pub(super) fn cell_at(&self, at: DVec2) -> [i32; 2] {
        (at / f64::from(self.catalogue.cell)).floor().as_ivec2().to_array()
    }

    fn loose_cells(&self, bounds: [DVec2; 2]) -> impl Iterator<Item = [i32; 2]> {
        let [first, last] = bounds.map(|corner| self.cell_at(corner));
        self.loose
            .range(first..=last)
            .map(|(&cell, _)| cell)
            .filter(move |[_, z]| (first[1]..=last[1]).contains(z))
    }

    fn wish_for_baked(&mut self, index: usize, distance: f64) -> Wish {
        let (key, info) = (ZoneKey::Baked(index), &self.catalogue.zones[index]);
        if let Some(zone) = self.zones.get(&key).filter(|zone| zone.is_retired) {
            return zone.wish;
        }
        let reach = Reach {
            stand_in: info.reach.stand_in.filter(|_| self.draws && !info.stand_ins.is_empty()),
            ..info.reach
        };
        let own = wish_at(
            distance,
            reach,
            self.zones.get(&key).map(|zone| zone.wish).unwrap_or_default(),
        );
        let order = self.orders.get(&index).copied();
        let wish = match order {
            None => own,
            Some(Order::Precache) => own.max(Wish::Precache),
            Some(Order::Spawn | Order::Pin) => Wish::Spawn,
            Some(Order::Destroy) => Wish::Nothing,
        };
        if matches!(order, Some(Order::Precache | Order::Spawn))
            && wish_at(distance, reach, Wish::Nothing) == wish
        {
            self.orders.remove(&index);
        }
        self.set_wish(key, wish, distance, reach, order.is_some());
        wish
    }

    fn set_wish(
        &mut self,
        key: ZoneKey,
        wish: Wish,
        distance: f64,
        reach: Reach,
        is_ordered: bool,
    ) {
        if wish == Wish::Nothing && !self.zones.contains_key(&key) {
            return;
        }
        let is_first = !self.zones.contains_key(&key);
        let zone = self.zones.entry(key).or_default();
        let is_near =
            wish == Wish::Spawn && distance <= CLOSE * f64::from(reach.load) + super::STRIDE;
        (zone.wish, zone.distance, zone.is_close) = (wish, distance, is_near || is_ordered);
        let far = ZoneInfo::FAR * reach.load;
        zone.is_far =
            distance > if zone.is_far || is_first { far.into() } else { with_margin(far) };
        zone.is_hurried = is_near && !zone.is_loaded && !zone.is_new;
        zone.uses_drafts &= wish == Wish::Spawn;
    }

    /// Turns to drafts in each hurried zone that is slow to load.
    pub(super) fn lose_patience(&mut self, now: Duration) {
        for zone in self.zones.values_mut() {
            zone.hurried_since = zone.is_hurried.then(|| zone.hurried_since.unwrap_or(now));
            let is_late = zone.hurried_since.is_some_and(|since| now >= since + PATIENCE);
            if is_late && self.policy == TeleportPolicy::Replacements && !zone.uses_drafts {
                (zone.uses_drafts, self.planned) = (true, None);
            }
        }
    }
}
