//! Follows a coarse route across the navigation mesh, one leg at a time.
//!
//! Each leg heads for a waypoint some way ahead, and only its first half is kept. So the route cuts
//! the corners of the coarse one, and never doubles back to touch a waypoint.

use glam::{DVec3, Vec3Swizzles};
use wold_stream::QuickMap;

use crate::RouteError;
use crate::graph::Waypoint;
use crate::mesh_search::{Entrance, Mesh, MeshPoint, Outcome, Step, Target};
use crate::tile::tile_at;

/// A leg heads for the first waypoint that is this many metres along the coarse route.
const LEG_LENGTH: f64 = 160.0;
/// A leg ends within this many metres of its waypoint, or of a later one.
const ARRIVAL_DISTANCE: f64 = 16.0;
/// A search that needs more tiles than this first checks that the goal is not walled in.
const USUAL_TILES: usize = 48;
/// That check gives up at this many tiles.
const MAX_ENCLOSURE_TILES: usize = 96;
/// The most tiles that one search may need, which is a square kilometre.
pub(crate) const MAX_TILES_IN_SEARCH: usize = 1024;
/// A leg that costs this many times what the coarse route promised has met a wall.
const SURPRISE: f64 = 1.5;
/// It is then searched again from this many legs back, so that the route does not walk up to the wall first.
const LEGS_TO_REDO: usize = 4;

/// The polygons that a route passes through, as far as it has been worked out.
pub(crate) struct Corridor {
    pub(crate) steps: Vec<Step>,
    /// Where it ends.
    pub(crate) end: DVec3,
    /// The waypoints that are left, which is none if it ends at the goal.
    pub(crate) rest: Vec<DVec3>,
}

/// Where a leg starts.
#[derive(Clone, Copy)]
struct LegStart {
    /// The index of its step in the corridor.
    step: usize,
    /// The index of the waypoint that it is beside.
    waypoint: usize,
}

/// The search for one route.
pub(crate) struct Legs<'a, 'm> {
    mesh: &'a mut Mesh<'m>,
    waypoints: &'a [Waypoint],
    /// The indices of the waypoints in each tile.
    by_tile: QuickMap<[i32; 2], Vec<usize>>,
    goal: MeshPoint,
}

impl<'a, 'm> Legs<'a, 'm> {
    /// A search along `waypoints`, of which the last is the goal.
    pub(crate) fn new(mesh: &'a mut Mesh<'m>, waypoints: &'a [Waypoint], goal: MeshPoint) -> Self {
        let mut by_tile: QuickMap<[i32; 2], Vec<usize>> = QuickMap::default();
        // Only reaching the goal's own polygon counts as arriving there.
        for (index, waypoint) in waypoints[..waypoints.len() - 1].iter().enumerate() {
            by_tile.entry(tile_at(waypoint.position.xz())).or_default().push(index);
        }
        Self { mesh, waypoints, by_tile, goal }
    }

    /// Finds the corridor from `start` to the goal, or only for about its first `metres`.
    pub(crate) fn follow(&mut self, start: MeshPoint, metres: f64) -> Result<Corridor, RouteError> {
        let mut steps = vec![Step { at: start, entrance: Entrance::Start }];
        let mut starts = Vec::new();
        let mut leg = LegStart { step: 0, waypoint: 0 };
        loop {
            let halfway = self.waypoint_after(leg.waypoint, LEG_LENGTH / 2.0);
            let target = self.waypoint_after(halfway, LEG_LENGTH / 2.0);
            let (mut found, cost) = self.search(steps[leg.step].at, leg.waypoint, target)?;
            let promised = self.waypoints[target].cost - self.waypoints[leg.waypoint].cost;
            let mut from = leg;
            if cost > SURPRISE * promised + ARRIVAL_DISTANCE
                && let Some(&earlier) = starts.get(starts.len().saturating_sub(LEGS_TO_REDO))
                && let LegStart { step, waypoint } = earlier
                && let Ok((better, _)) = self.search(steps[step].at, waypoint, target)
            {
                found = better;
                from = earlier;
                starts.retain(|start: &LegStart| start.step < step);
            }
            starts.push(from);
            steps.truncate(from.step + 1);
            steps.extend(&found[1..]);

            let end = steps[steps.len() - 1].at;
            if end.polygon == self.goal.polygon {
                return Ok(Corridor { steps, end: self.goal.position, rest: Vec::new() });
            }
            let reached = self.waypoint_near(end.position, target).unwrap_or(target);
            if length_of(&steps) >= metres {
                let rest = self.waypoints[reached + 1..].iter().map(|waypoint| waypoint.position);
                return Ok(Corridor { steps, end: end.position, rest: rest.collect() });
            }
            let step =
                index_before_end(&steps, LEG_LENGTH / 2.0).max(from.step + 1).min(steps.len() - 1);
            leg = LegStart { step, waypoint: halfway.max(reached - (target - halfway)) };
        }
    }

    /// Searches from `start`, which is beside the waypoint `from`, for the waypoint `to` or a later one.
    fn search(
        &mut self,
        start: MeshPoint,
        from: usize,
        to: usize,
    ) -> Result<(Vec<Step>, f64), RouteError> {
        let Self { mesh, waypoints, by_tile, goal } = self;
        let leg = &waypoints[from..=to];
        // A road that the coarse route follows makes every metre cheaper, and the search must expect that.
        let cheapest =
            leg.array_windows().map(|[a, b]| (b.cost - a.cost) / a.position.distance(b.position));
        let target = Target {
            position: waypoints[to].position,
            cost_per_metre: cheapest
                .fold(1.0, f64::min)
                .max(f64::from(mesh.agent.road_cost.min(0.5))),
            goal: *goal,
            is_far_enough: &|position| waypoint_near(waypoints, by_tile, position, to).is_some(),
        };
        let mut outcome = mesh.search(start, &target, USUAL_TILES)?;
        if matches!(outcome, Outcome::OutOfTiles) {
            if mesh.is_cut_off(goal.polygon, start.polygon, MAX_ENCLOSURE_TILES)? {
                return Err(RouteError::NoWay);
            }
            outcome = mesh.search(start, &target, MAX_TILES_IN_SEARCH)?;
        }
        match outcome {
            Outcome::Found(steps, cost) => Ok((steps, cost)),
            Outcome::Exhausted => Err(RouteError::NoWay),
            Outcome::OutOfTiles => Err(RouteError::DetourTooLong),
        }
    }

    /// The index of the first waypoint that is at least `metres` beyond the one at `first`, or else of the last.
    fn waypoint_after(&self, first: usize, metres: f64) -> usize {
        let mut index = first;
        let mut left = metres;
        while left > 0.0 && index + 1 < self.waypoints.len() {
            left -= self.waypoints[index].position.distance(self.waypoints[index + 1].position);
            index += 1;
        }
        index
    }

    fn waypoint_near(&self, position: DVec3, first: usize) -> Option<usize> {
        waypoint_near(self.waypoints, &self.by_tile, position, first)
    }
}

/// The index of the last waypoint that a position counts as arriving at, among those from `first` on.
fn waypoint_near(
    waypoints: &[Waypoint],
    by_tile: &QuickMap<[i32; 2], Vec<usize>>,
    position: DVec3,
    first: usize,
) -> Option<usize> {
    let tiles = crate::tile::tiles_in(wold_terrain::Area::around(position.xz(), ARRIVAL_DISTANCE));
    let nearby = tiles.points().filter_map(|tile| by_tile.get(&tile)).flatten().copied();
    // A tile that is one polygon is entered only at its edges, which are half a tile from its middle.
    let is_near = |index: usize| {
        (waypoints[index].position - position).xz().abs().max_element() <= ARRIVAL_DISTANCE + 1.0
    };
    nearby.filter(|&index| index >= first && is_near(index)).max()
}

fn length_of(steps: &[Step]) -> f64 {
    steps.array_windows().map(|[a, b]| a.at.position.distance(b.at.position)).sum()
}

/// The index of the last step that is at least `metres` before the end, or else 0.
fn index_before_end(steps: &[Step], metres: f64) -> usize {
    let mut index = steps.len() - 1;
    let mut left = metres;
    while left > 0.0 && index > 0 {
        left -= steps[index].at.position.distance(steps[index - 1].at.position);
        index -= 1;
    }
    index
}
