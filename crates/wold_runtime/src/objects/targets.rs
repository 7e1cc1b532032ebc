//! Says what each zone should be doing, from the viewers' distances and the game's orders.

use std::collections::BTreeMap;
use std::time::Duration;

use glam::{DVec2, Vec3Swizzles};
use wold_core::Reach;
use wold_format::{Catalogue, ZoneInfo};

use super::zone::{TargetState, Zone, ZoneKey};
use super::zone_grid::ZoneGrid;
use super::{ObjectStream, Order, REPLAN_DISTANCE, TeleportPolicy};

/// A viewer within this share of the load distance has outrun the loading.
const URGENT_SHARE: f64 = 0.5;
/// A spawned zone's distance counts at this share, so that two zones do not keep taking each other's memory.
const SPAWNED_DISTANCE_SHARE: f64 = 0.8;
/// From a quick disk the real textures come within this, and fallbacks would only double the work.
const FALLBACK_DELAY: Duration = Duration::from_millis(500);

/// The distance at which a state that began at `metres` ends, so that pacing along an edge changes nothing.
fn with_hysteresis(metres: f32) -> f64 {
    1.15 * f64::from(metres) + 10.0
}

/// A zone's distances, without that of its stand-in if it has none or nothing is drawn.
fn effective_reach(zone: &ZoneInfo, draws: bool) -> Reach {
    if draws && !zone.stand_ins.is_empty() {
        zone.reach
    } else {
        Reach { stand_in: None, ..zone.reach }
    }
}

/// Indexes each current zone by the area from which it matters.
pub(super) fn index_zones(catalogue: &Catalogue, draws: bool) -> ZoneGrid {
    let mut grid = ZoneGrid::default();
    for (index, zone) in catalogue.zones.iter().enumerate() {
        if catalogue.is_retired(index) {
            continue;
        }
        let reach = effective_reach(zone, draws);
        let margin = with_hysteresis(reach.precache.max(reach.stand_in.unwrap_or(0.0)));
        let [low, high] = zone.outline.bounds();
        grid.insert(index, low - margin, high + margin);
    }
    grid
}

/// The state that a zone should be in at `distance` from a viewer, given its `current` target.
fn target_at(distance: f64, reach: Reach, current: TargetState) -> TargetState {
    let is_within = |state: TargetState, metres: f32| {
        let limit = if current >= state { with_hysteresis(metres) } else { f64::from(metres) };
        distance <= limit
    };
    if is_within(TargetState::Spawn, reach.load) {
        TargetState::Spawn
    } else if is_within(TargetState::Precache, reach.precache) {
        TargetState::Precache
    } else if reach.stand_in.is_some_and(|metres| is_within(TargetState::StandIn, metres)) {
        TargetState::StandIn
    } else {
        TargetState::Unloaded
    }
}

/// What decides between two zones before distance does. The greater is more urgent, and earlier fields count most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_pinned: bool,
    target: TargetState,
    priority: i32,
    is_ordered: bool,
}

impl ObjectStream {
    /// Sets the target state of every zone in play, and sorts them by urgency.
    pub(super) fn update_targets(&mut self) {
        // Zones that no viewer reaches any more need a new target too.
        let mut distances = self.distances();
        let ordered = self.orders.keys().map(|&index| ZoneKey::Baked(index));
        for key in self.zones.keys().copied().chain(ordered) {
            distances.entry(key).or_insert(f64::INFINITY);
        }

        // A baked zone that spawns brings what the game has put within it.
        let mut within_spawned: BTreeMap<[i32; 2], f64> = BTreeMap::new();
        for (&key, &distance) in &distances {
            if let ZoneKey::Baked(index) = key
                && self.update_baked_target(index, distance) == TargetState::Spawn
            {
                let cells = self.loose_cells(self.catalogue.zones[index].outline.bounds());
                within_spawned.extend(cells.map(|cell| (cell, distance)));
            }
        }

        let mut loose_distances = within_spawned.clone();
        for (key, distance) in distances {
            if let ZoneKey::Loose(cell) = key {
                loose_distances.insert(cell, distance);
            }
        }
        for (cell, distance) in loose_distances {
            self.update_loose_target(cell, distance, within_spawned.contains_key(&cell));
        }
        self.sort_by_urgency();
    }

    fn sort_by_urgency(&mut self) {
        let mut ranked = Vec::with_capacity(self.zones.len());
        for (&key, zone) in &self.zones {
            let share = if zone.spawn_queue.is_some() { SPAWNED_DISTANCE_SHARE } else { 1.0 };
            ranked.push((self.rank(key, zone), zone.distance * share, key));
        }
        ranked.sort_by(|(a_rank, a_distance, _), (b_rank, b_distance, _)| {
            b_rank.cmp(a_rank).then(a_distance.total_cmp(b_distance))
        });
        self.by_urgency = ranked.into_iter().map(|(_, _, key)| key).collect();
    }

    fn rank(&self, key: ZoneKey, zone: &Zone) -> Rank {
        let ZoneKey::Baked(index) = key else {
            return Rank { is_pinned: false, target: zone.target, priority: 0, is_ordered: false };
        };
        let order = self.orders.get(&index).copied();
        Rank {
            is_pinned: order == Some(Order::Pin),
            target: zone.target,
            priority: self.catalogue.zones[index].priority,
            is_ordered: order.is_some(),
        }
    }

    /// Metres to the nearest viewer, for each zone that may be within reach of one.
    fn distances(&self) -> BTreeMap<ZoneKey, f64> {
        let cell_size = f64::from(self.catalogue.cell);
        let loose_reach = with_hysteresis(self.catalogue.reach.precache);
        let mut distances = BTreeMap::new();
        let mut keep_least = |key: ZoneKey, distance: f64| {
            let least: &mut f64 = distances.entry(key).or_insert(distance);
            *least = least.min(distance);
        };
        for &viewer in &self.viewers {
            let position = viewer.xz();
            for index in self.zone_grid.around(position) {
                keep_least(ZoneKey::Baked(index), self.catalogue.zones[index].distance(viewer));
            }
            for cell in self.loose_cells([position - loose_reach, position + loose_reach]) {
                let corner = DVec2::from(cell.map(f64::from)) * cell_size;
                let nearest = position.clamp(corner, corner + cell_size);
                keep_least(ZoneKey::Loose(cell), position.distance(nearest));
            }
        }
        distances
    }

    /// The cell of the automatic grid that holds a position.
    pub(super) fn cell_at(&self, position: DVec2) -> [i32; 2] {
        (position / f64::from(self.catalogue.cell)).floor().as_ivec2().to_array()
    }

    /// The cells within a rectangle that hold placed or moved objects.
    fn loose_cells(&self, bounds: [DVec2; 2]) -> impl Iterator<Item = [i32; 2]> {
        let [first, last] = bounds.map(|corner| self.cell_at(corner));
        // Cells sort by x first, so the range covers whole columns.
        let columns = self.loose.range(first..=last).map(|(&cell, _)| cell);
        columns.filter(move |[_, z]| (first[1]..=last[1]).contains(z))
    }

    fn current_target(&self, key: ZoneKey) -> TargetState {
        self.zones.get(&key).map(|zone| zone.target).unwrap_or_default()
    }

    /// Sets and returns the target state of the baked zone with an index.
    fn update_baked_target(&mut self, index: usize, distance: f64) -> TargetState {
        let key = ZoneKey::Baked(index);
        if let Some(zone) = self.zones.get(&key)
            && zone.is_retired
        {
            return zone.target;
        }
        let reach = effective_reach(&self.catalogue.zones[index], self.draws);
        let by_distance = target_at(distance, reach, self.current_target(key));
        let order = self.orders.get(&index).copied();
        let target = match order {
            None => by_distance,
            Some(Order::Precache) => by_distance.max(TargetState::Precache),
            Some(Order::Spawn | Order::Pin) => TargetState::Spawn,
            Some(Order::Destroy) => TargetState::Unloaded,
        };
        // These orders end once a viewer is near enough to want the same.
        if matches!(order, Some(Order::Precache | Order::Spawn))
            && target_at(distance, reach, TargetState::Unloaded) == target
        {
            self.orders.remove(&index);
        }
        self.set_target(key, target, distance, reach, order.is_some());
        target
    }

    /// Sets the target state of the game's objects in a cell. `is_forced` says that a spawned zone covers it.
    fn update_loose_target(&mut self, cell: [i32; 2], distance: f64, is_forced: bool) {
        let key = ZoneKey::Loose(cell);
        let reach = Reach { stand_in: None, ..self.catalogue.reach };
        let target = if !self.loose.contains_key(&cell) {
            TargetState::Unloaded
        } else if is_forced {
            TargetState::Spawn
        } else {
            target_at(distance, reach, self.current_target(key))
        };
        self.set_target(key, target, distance, reach, false);
    }

    /// Records a zone's target state, and all else that follows from its distance.
    fn set_target(
        &mut self,
        key: ZoneKey,
        target: TargetState,
        distance: f64,
        reach: Reach,
        is_ordered: bool,
    ) {
        let is_first_sight = !self.zones.contains_key(&key);
        if is_first_sight && target == TargetState::Unloaded {
            return;
        }
        let zone = self.zones.entry(key).or_default();
        zone.target = target;
        zone.distance = distance;

        let near_limit = URGENT_SHARE * f64::from(reach.load) + REPLAN_DISTANCE;
        let is_near = target == TargetState::Spawn && distance <= near_limit;
        zone.is_close = is_near || is_ordered;
        zone.is_urgent = is_near && !zone.is_loaded && !zone.is_new;

        let far = ZoneInfo::FAR * reach.load;
        let far_limit =
            if zone.is_far || is_first_sight { f64::from(far) } else { with_hysteresis(far) };
        zone.is_far = distance > far_limit;

        if target != TargetState::Spawn {
            zone.uses_fallbacks = false;
        }
    }

    /// Turns to low-resolution fallbacks in each urgent zone that is slow to load.
    pub(super) fn enable_fallbacks_where_slow(&mut self, now: Duration) {
        for zone in self.zones.values_mut() {
            if !zone.is_urgent {
                zone.urgent_since = None;
                continue;
            }
            let is_slow = now >= *zone.urgent_since.get_or_insert(now) + FALLBACK_DELAY;
            if is_slow && self.policy == TeleportPolicy::Replacements && !zone.uses_fallbacks {
                zone.uses_fallbacks = true;
                self.planned_revision = None;
            }
        }
    }
}
