//! A route, and how a corridor of polygons becomes one.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_core::{ObjectId, Result};
use wold_terrain::Area;

use crate::funnel;
use crate::legs::Corridor;
use crate::mesh_search::{Entrance, Mesh, PolygonId, Step, best_crossing};
use crate::shortcuts::{Crossing, Line, cut_corners};
use crate::tile::{Tile, tile_at};

/// The floor beneath a route is looked at every this many metres.
const HEIGHT_SPACING: f64 = 1.0;
/// A point is left out if the route passes within this many metres of it anyway.
const TOLERANCE: f64 = 0.03;
/// A floor within this many metres of the ground is the ground, whose exact height is known.
const GROUND_SNAP: f64 = 0.45;
/// The most points that one straight line replaces, which keeps the cost of thinning linear.
const MAX_THINNED_RUN: usize = 64;
/// A place this many metres off the mesh still counts as on it.
const EDGE_TOLERANCE: f64 = 0.02;

/// A way from one place to another, in world metres.
#[derive(Clone, Debug, Default)]
pub struct Route {
    points: Vec<DVec3>,
    exact_points: usize,
    links: Vec<RouteLink>,
    /// The tiles that the exact part crosses.
    tiles: BTreeMap<[i32; 2], Arc<Tile>>,
}

/// A stretch of a [`Route`] that follows a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RouteLink {
    /// The index of the point at which the link starts. It ends at the next.
    pub point: usize,
    /// The object that has the link.
    pub object: ObjectId,
}

impl Route {
    /// The points to pass through in straight lines, from the start to the goal.
    pub fn points(&self) -> &[DVec3] {
        &self.points
    }

    /// The first of the [points](Self::points), which follow the navigation mesh. The rest are coarse, and ignore objects and trees.
    pub fn exact_points(&self) -> &[DVec3] {
        &self.points[..self.exact_points]
    }

    /// Whether it is exact all the way to the goal.
    pub fn is_exact(&self) -> bool {
        self.exact_points == self.points.len()
    }

    /// The links in its exact part, in order.
    pub fn links(&self) -> &[RouteLink] {
        &self.links
    }

    /// Its length in metres.
    pub fn length(&self) -> f64 {
        self.points.array_windows().map(|[a, b]| a.distance(*b)).sum()
    }

    /// The height of the floor near `position`, if the agent can stand at its x and z in a tile that the route crosses.
    pub fn floor_height(&self, position: DVec3) -> Option<f64> {
        let floors =
            self.tiles.get(&tile_at(position.xz()))?.floors_near(position.xz(), EDGE_TOLERANCE);
        let heights = floors.map(|(_, floor)| floor.y);
        heights.min_by(|a, b| (a - position.y).abs().total_cmp(&(b - position.y).abs()))
    }

    /// The tiles that its exact part crosses.
    pub(crate) fn tiles(&self) -> impl Iterator<Item = ([i32; 2], &Tile)> {
        self.tiles.iter().map(|(&at, tile)| (at, &**tile))
    }

    /// Pulls a corridor taut, and lays it on the floor.
    pub(crate) fn along(corridor: Corridor, mesh: &mut Mesh) -> Result<Self> {
        let mut route = Self::default();
        let steps = without_loops(corridor.steps);
        let mut stretches =
            steps.chunk_by(|_, next| !matches!(next.entrance, Entrance::Link { .. })).peekable();
        while let Some(stretch) = stretches.next() {
            let (end, link) = match stretches.peek().map(|next| next[0].entrance) {
                Some(Entrance::Link { object, from, .. }) => (from, Some(object)),
                _ => (corridor.end, None),
            };
            let end = Crossing { place: end.xz(), polygon: stretch[stretch.len() - 1].at.polygon };
            let crossings = cut_corners(mesh, &taut_lines(stretch, end.place), end)?;
            for crossing in &crossings {
                // A place on a seam lies in both tiles.
                route.tiles.extend(mesh.tiles_in(Area::around(crossing.place, 0.0))?);
                route.tiles.insert(crossing.polygon.tile, mesh.tile(crossing.polygon.tile)?);
            }
            let points = route.on_floor(&crossings, mesh);
            route.points.extend(thinned(&points));
            route
                .links
                .extend(link.map(|object| RouteLink { point: route.points.len() - 1, object }));
        }
        route.exact_points = route.points.len();
        route.points.extend(corridor.rest);
        Ok(route)
    }

    /// Points on the floor along some `crossings`.
    fn on_floor(&self, crossings: &[Crossing], mesh: &Mesh) -> Vec<DVec3> {
        let terrain = mesh.world.terrain();
        let floor = |place: DVec2, polygon: PolygonId| {
            let floor = self.tiles[&polygon.tile].floor(polygon.index, place);
            let ground =
                terrain.height(place).filter(|ground| (floor.y - ground).abs() < GROUND_SNAP);
            floor.with_y(ground.unwrap_or(floor.y))
        };
        let mut points = Vec::new();
        for &[Crossing { place: start, polygon }, Crossing { place: end, .. }] in
            crossings.array_windows()
        {
            let count = (start.distance(end) / HEIGHT_SPACING).ceil() as u32;
            let shares = (0..count).map(|index| f64::from(index) / f64::from(count));
            points.extend(shares.map(|share| floor(start.lerp(end, share), polygon)));
        }
        points.extend(crossings.last().map(|end| floor(end.place, end.polygon)));
        points
    }
}

/// A corridor that enters each polygon once. Where two legs meet, it may have turned back.
fn without_loops(steps: Vec<Step>) -> Vec<Step> {
    let last_visits: BTreeMap<PolygonId, usize> =
        steps.iter().enumerate().map(|(index, step)| (step.at.polygon, index)).collect();
    let mut kept = Vec::new();
    let mut index = 0;
    while let Some(step) = steps.get(index) {
        kept.push(*step);
        index = last_visits[&step.at.polygon] + 1;
    }
    kept
}

/// The straight lines of the shortest way to `end` through a stretch with no links.
fn taut_lines(stretch: &[Step], end: DVec2) -> Vec<Line> {
    let portal_of = |step: &Step| match step.entrance {
        Entrance::Portal(portal) => portal,
        Entrance::Start | Entrance::Link { .. } => [step.at.position; 2],
    };
    let mut portals: Vec<[DVec2; 2]> =
        stretch.iter().map(|step| portal_of(step).map(DVec3::xz)).collect();
    portals.push([end; 2]);

    let mut lines = Vec::new();
    for &[(first, from), (last, to)] in funnel::corners(&portals).array_windows() {
        let mut line = vec![Crossing { place: from, polygon: stretch[first].at.polygon }];
        for step in &stretch[first + 1..last] {
            let place = best_crossing(portal_of(step), from, to);
            line.push(Crossing { place, polygon: step.at.polygon });
        }
        lines.push(line);
    }
    lines
}

/// Those of some points that a line through all of them cannot do without.
fn thinned(points: &[DVec3]) -> Vec<DVec3> {
    let is_straight = |run: &[DVec3]| {
        let direction = (run[run.len() - 1] - run[0]).normalize_or_zero();
        run.iter().all(|point| (point - run[0]).cross(direction).length() < TOLERANCE)
    };
    let mut kept = vec![points[0]];
    let mut first = 0;
    while first + 1 < points.len() {
        let mut last = first + 1;
        while last + 1 < points.len()
            && last - first < MAX_THINNED_RUN
            && is_straight(&points[first..=last + 1])
        {
            last += 1;
        }
        kept.push(points[last]);
        first = last;
    }
    kept
}
