//! Searches the polygons of the navigation mesh, building tiles as it comes to them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_baked::BakedWorld;
use wold_core::{AgentKind, ObjectId, Result};
use wold_terrain::Area;

use crate::cache::RecencyCache;
use crate::search::Frontier;
use crate::tile::{Edge, SIDES, Tile, tiles_in};

/// The end of a link is joined to a floor within this many metres, seen from above.
const LINK_SNAP_DISTANCE: f64 = 2.0;
/// Edges of two tiles that overlap by less than this many metres only touch.
const MIN_OVERLAP: f64 = 0.01;

/// The tiles that have been built, by the index of their agent and their place.
pub(crate) type TileCache = RecencyCache<(usize, [i32; 2]), Tile>;

/// Names one polygon of one agent's mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PolygonId {
    pub(crate) tile: [i32; 2],
    pub(crate) index: u16,
}

/// A point on the floor of a polygon.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MeshPoint {
    pub(crate) polygon: PolygonId,
    pub(crate) position: DVec3,
}

/// How a polygon is entered.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Entrance {
    /// The search starts in it.
    Start,
    /// Over the edge between these two points. Facing it, the first has the second on its positive side.
    Portal([DVec3; 2]),
    /// By a link of an object's, which is `from` a point of the polygon before and `to` one of this.
    Link { object: ObjectId, from: DVec3, to: DVec3, cost: f64, is_open: bool },
}

/// One polygon of a corridor, with where and how it is entered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) at: MeshPoint,
    pub(crate) entrance: Entrance,
}

/// What a search is after.
pub(crate) struct Target<'a> {
    /// The search heads for this.
    pub(crate) position: DVec3,
    /// What it expects each metre to that to cost.
    pub(crate) cost_per_metre: f64,
    /// The search ends here, if it gets here.
    pub(crate) goal: MeshPoint,
    /// It also ends at any point that this accepts.
    pub(crate) is_far_enough: &'a dyn Fn(DVec3) -> bool,
}

/// How a search ended.
pub(crate) enum Outcome {
    /// It found this corridor, at this cost.
    Found(Vec<Step>, f64),
    /// It has been everywhere that it can get to.
    Exhausted,
    /// It needed more tiles than it was allowed.
    OutOfTiles,
}

/// One agent's navigation mesh over a whole world.
pub(crate) struct Mesh<'a> {
    pub(crate) world: &'a BakedWorld,
    pub(crate) agent: &'a AgentKind,
    pub(crate) agent_index: usize,
    pub(crate) cache: &'a mut TileCache,
    /// Counts the tiles that are built.
    pub(crate) tiles_built: &'a mut u64,
    /// No tile is built once `tiles_built` is this.
    pub(crate) max_tiles_built: u64,
}

impl Mesh<'_> {
    pub(crate) fn tile(&mut self, at: [i32; 2]) -> Result<Arc<Tile>> {
        let key = (self.agent_index, at);
        if let Some(tile) = self.cache.get(key) {
            return Ok(tile);
        }
        if *self.tiles_built >= self.max_tiles_built {
            let cause = "the search has built as many tiles as it may";
            return Err(wold_core::Error::new(
                self.world.folder(),
                cause,
                "raise the limit, and ask again",
            ));
        }
        let tile = Tile::build(self.world, self.agent, at)?;
        let bytes = tile.bytes();
        *self.tiles_built += 1;
        Ok(self.cache.insert(key, tile, bytes))
    }

    /// The tiles that an area reaches into.
    pub(crate) fn tiles_in(&mut self, area: Area) -> Result<BTreeMap<[i32; 2], Arc<Tile>>> {
        tiles_in(area).points().map(|at| Ok((at, self.tile(at)?))).collect()
    }

    /// The nearest point on any floor that is within `reach` metres of `position`, seen from above.
    pub(crate) fn snap(&mut self, position: DVec3, reach: f64) -> Result<Option<MeshPoint>> {
        let mut points = Vec::new();
        for (at, tile) in self.tiles_in(Area::around(position.xz(), reach))? {
            for (index, floor) in tile.floors_near(position.xz(), reach) {
                points.push(MeshPoint { polygon: PolygonId { tile: at, index }, position: floor });
            }
        }
        // Sideways counts for more than up or down, so that a position far below a slope snaps to
        // the floor above it, and not to one further down the slope.
        let distance = |point: &MeshPoint| {
            let offset = point.position - position;
            1.5 * offset.xz().length() + offset.y.abs()
        };
        Ok(points.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))))
    }

    /// Each polygon that is next to one, or linked with it.
    pub(crate) fn neighbours(&mut self, polygon: PolygonId) -> Result<Vec<(PolygonId, Entrance)>> {
        let tile = self.tile(polygon.tile)?;
        let mut neighbours = Vec::new();
        for (edge, &beyond) in tile.polygons[usize::from(polygon.index)].edges.iter().enumerate() {
            let portal = tile.edge(polygon.index, edge);
            match beyond {
                Edge::Wall => {}
                Edge::Polygon(index) => {
                    neighbours.push((PolygonId { index, ..polygon }, Entrance::Portal(portal)));
                }
                Edge::Border(side) => {
                    self.add_across_border(polygon, portal, side, &mut neighbours)?
                }
            }
        }
        for link in &tile.links {
            if let Some(from) = self.snap(link.from, LINK_SNAP_DISTANCE)?
                && from.polygon == polygon
                && let Some(to) = self.snap(link.to, LINK_SNAP_DISTANCE)?
            {
                let entrance = Entrance::Link {
                    object: link.object,
                    from: from.position,
                    to: to.position,
                    cost: link.total_cost(),
                    is_open: link.is_open,
                };
                neighbours.push((to.polygon, entrance));
            }
        }
        Ok(neighbours)
    }

    /// Adds each polygon of the next tile that shares a stretch of the `edge` on one `side` of a polygon's tile.
    ///
    /// The tiles' corners need not meet. Each tile was eroded with the other in view, so two edges that
    /// overlap from above are joined unless they are on different storeys.
    fn add_across_border(
        &mut self,
        polygon: PolygonId,
        edge: [DVec3; 2],
        side: u8,
        neighbours: &mut Vec<(PolygonId, Entrance)>,
    ) -> Result<()> {
        let [x, z] = polygon.tile;
        let [step_x, step_z] = SIDES[usize::from(side)];
        let next_at = [x + step_x, z + step_z];
        let tile = self.tile(polygon.tile)?;
        let next = self.tile(next_at)?;
        let [start, end] = edge.map(DVec3::xz);
        let (direction, length) = (end - start).normalize_and_length();

        for (index, other_edge) in next.border_edges((side + 2) % 4) {
            let [a, b] = other_edge.map(|corner| (corner.xz() - start).dot(direction));
            let overlap = [a.min(b).max(0.0), a.max(b).min(length)];
            if overlap[1] - overlap[0] < MIN_OVERLAP {
                continue;
            }
            let middle = start + direction * overlap[0].midpoint(overlap[1]);
            let rise = next.floor(index, middle).y - tile.floor(polygon.index, middle).y;
            if rise.abs() < f64::from(self.agent.height.max(1.5)) {
                let portal =
                    overlap.map(|along| tile.floor(polygon.index, start + direction * along));
                neighbours.push((PolygonId { tile: next_at, index }, Entrance::Portal(portal)));
            }
        }
        Ok(())
    }

    /// Finds the cheapest corridor from `start` to a target, by A* over the edges between polygons.
    pub(crate) fn search(
        &mut self,
        start: MeshPoint,
        target: &Target,
        max_tiles: usize,
    ) -> Result<Outcome> {
        // A node is a polygon with the one that it was entered from. The goal itself has neither.
        let first = Step { at: start, entrance: Entrance::Start };
        let mut frontier = Frontier::new(Some((start.polygon, start.polygon)), Some(first));
        let mut tiles = BTreeSet::new();

        while let Some((index, visit)) = frontier.pop() {
            let here = visit.step.map(|step| step.at);
            let Some(here) =
                here.filter(|here| index == 0 || !(target.is_far_enough)(here.position))
            else {
                let steps = frontier.path_to(index).into_iter().filter_map(|visit| visit.step);
                return Ok(Outcome::Found(steps.collect(), visit.cost));
            };
            tiles.insert(here.polygon.tile);
            if tiles.len() > max_tiles {
                return Ok(Outcome::OutOfTiles);
            }
            let tile = self.tile(here.polygon.tile)?;
            let cost_per_metre = f64::from(tile.polygons[usize::from(here.polygon.index)].cost);
            let cost_to =
                |point: DVec3| visit.cost + here.position.distance(point) * cost_per_metre;
            if here.polygon == target.goal.polygon {
                frontier.reach(None, None, index, cost_to(target.goal.position), 0.0);
            }

            for (polygon, entrance) in self.neighbours(here.polygon)? {
                let (position, cost) = match entrance {
                    Entrance::Portal(portal) => {
                        let crossing =
                            best_crossing(portal, here.position.xz(), target.position.xz());
                        let position = tile.floor(here.polygon.index, crossing);
                        (position, cost_to(position))
                    }
                    Entrance::Link { from, to, cost, is_open: true, .. } => {
                        (to, cost_to(from) + cost)
                    }
                    Entrance::Link { .. } | Entrance::Start => continue,
                };
                let step = Step { at: MeshPoint { polygon, position }, entrance };
                let left = position.distance(target.position) * target.cost_per_metre;
                frontier.reach(Some((polygon, here.polygon)), Some(step), index, cost, left);
            }
        }
        Ok(Outcome::Exhausted)
    }

    /// Whether all that is connected with `inside` lies within `max_tiles` tiles, and `outside` is not among it.
    pub(crate) fn is_cut_off(
        &mut self,
        inside: PolygonId,
        outside: PolygonId,
        max_tiles: usize,
    ) -> Result<bool> {
        let mut reached = BTreeSet::from([inside]);
        let mut tiles = BTreeSet::new();
        let mut open = vec![inside];
        while let Some(polygon) = open.pop() {
            tiles.insert(polygon.tile);
            if polygon == outside || tiles.len() > max_tiles {
                return Ok(false);
            }
            for (neighbour, _) in self.neighbours(polygon)? {
                if reached.insert(neighbour) {
                    open.push(neighbour);
                }
            }
        }
        Ok(true)
    }
}

/// The place on a portal through which the way `from` one place `to` another is shortest.
pub(crate) fn best_crossing(portal: [DVec3; 2], from: DVec2, to: DVec2) -> DVec2 {
    let [start, end] = portal.map(DVec3::xz);
    let (direction, length) = (end - start).normalize_and_length();
    let along = |place: DVec2| (place - start).dot(direction);
    // With both on one side, the shortest way is that to the mirror image of the second.
    let beside = |place: DVec2| (place - start).perp_dot(direction).abs();
    let share = beside(from) / (beside(from) + beside(to)).max(f64::MIN_POSITIVE);
    let crossing = along(from) + (along(to) - along(from)) * share;
    start + direction * crossing.clamp(0.0, length)
}
