//! Plans a route on the coarse graph.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DVec3, FloatExt, Vec3Swizzles};
use wold_baked::BakedWorld;
use wold_core::{Rect, Result};
use wold_format::CustomFile;

use super::chunk::{BLOCK_SAMPLES, CHUNK_BLOCKS, Node};
use super::sampling::{centre_of, sample_at};
use super::{GraphChunk, GraphIndex};
use crate::RouteError;
use crate::cache::RecencyCache;
use crate::search::Frontier;
use crate::tile::SIDES;

/// A place belongs to the nearest node that has a sample within this many samples of it.
const SNAP_SAMPLES: i32 = 4;
/// A search that has reached this many nodes gives up. They cover about 2,000 km².
const MAX_NODES: usize = 2_000_000;
/// A search that has reached this many nodes checks whether the goal is on an island.
const NODES_BEFORE_ISLAND_CHECK: usize = 2048;
/// That check gives up at this many nodes.
const MAX_ISLAND_NODES: usize = 4096;
/// A search over up to the first of these distances finds every road that pays. From the second on it
/// takes those that lead its way, since looking farther aside would cost the square of the distance.
const THOROUGH_TO_HASTY: [f64; 2] = [2000.0, 6000.0];
/// What each metre aside from the straight line adds to a step's cost. It picks the straightest of equal routes.
const STRAYING_COST: f64 = 1e-4;

/// The chunks that have been read or built, by the index of their agent and their place.
pub(crate) type ChunkCache = RecencyCache<(usize, [i32; 2]), GraphChunk>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct NodeId {
    block: [i32; 2],
    index: usize,
}

/// A node of the graph, with its name.
type Located = (NodeId, Node);

/// One point of a coarse route.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waypoint {
    pub(crate) position: DVec3,
    /// What the route costs up to here.
    pub(crate) cost: f64,
}

/// One agent's coarse graph over a whole world.
pub(crate) struct Graph<'a> {
    pub(crate) world: &'a BakedWorld,
    pub(crate) index: &'a GraphIndex,
    pub(crate) agent_index: usize,
    pub(crate) cache: &'a mut ChunkCache,
    /// The chunks in which the game has built or dug, whose baked files are out of date.
    pub(crate) changed: &'a BTreeSet<[i32; 2]>,
}

impl Graph<'_> {
    /// The cheapest route between two places, from the first to the second.
    pub(crate) fn plan(&mut self, from: DVec3, to: DVec3) -> Result<Vec<Waypoint>, RouteError> {
        let start = self.node_at(from)?.ok_or(RouteError::NoWay)?;
        let goal = self.node_at(to)?.ok_or(RouteError::NoWay)?;
        let [thorough, hasty] = THOROUGH_TO_HASTY;
        let haste = f64::inverse_lerp(thorough, hasty, from.distance(to)).clamp(0.0, 1.0);
        let cheapest = f64::from(self.index.agents[self.agent_index].road_cost.min(1.0));
        let cost_per_metre = cheapest.lerp(1.05, haste);
        let heading = (to - from).xz().normalize_or_zero();

        let mut frontier = Frontier::new(start.0, start);
        let mut has_checked_island = false;
        while let Some((index, visit)) = frontier.pop() {
            if visit.step.0 == goal.0 {
                let path = frontier.path_to(index).into_iter();
                let mut waypoints: Vec<Waypoint> = path
                    .map(|visit| Waypoint { position: position_of(visit.step), cost: visit.cost })
                    .collect();
                // The first and last nodes stand for the ends themselves.
                waypoints[0].position = from;
                waypoints.truncate(waypoints.len().max(2) - 1);
                waypoints.push(Waypoint { position: to, cost: visit.cost });
                return Ok(waypoints);
            }
            if frontier.visit_count() > NODES_BEFORE_ISLAND_CHECK && !has_checked_island {
                has_checked_island = true;
                if self.is_cut_off(goal, start.0)? {
                    return Err(RouteError::NoWay);
                }
            }
            if frontier.visit_count() > MAX_NODES {
                return Err(RouteError::JourneyTooLong);
            }
            for (next, cost) in self.neighbours(visit.step)? {
                let position = position_of(next);
                let straying = (position - from).xz().perp_dot(heading).abs() * STRAYING_COST;
                let left = position.distance(position_of(goal)) * cost_per_metre;
                if cost.is_finite() {
                    frontier.reach(next.0, next, index, visit.cost + cost + straying, left);
                }
            }
        }
        Err(RouteError::NoWay)
    }

    /// Whether all that is connected with `inside` is a small island, and `outside` is not on it.
    fn is_cut_off(&mut self, inside: Located, outside: NodeId) -> Result<bool> {
        let mut reached = BTreeSet::from([inside.0]);
        let mut open = std::collections::VecDeque::from([inside]);
        while let Some(node) = open.pop_front() {
            if node.0 == outside || reached.len() > MAX_ISLAND_NODES {
                return Ok(false);
            }
            let neighbours = self.neighbours(node)?.into_iter().map(|(next, _)| next);
            open.extend(neighbours.filter(|next| reached.insert(next.0)));
        }
        Ok(true)
    }

    /// The nodes that one step or one link leads to, with its cost. That is infinite against a one-way link.
    fn neighbours(&mut self, here: Located) -> Result<Vec<(Located, f64)>> {
        let position = position_of(here);
        let cost_to = |next: Located, per_metre: f32| {
            position.distance(position_of(next)) * f64::from(per_metre)
        };
        let mut neighbours = Vec::new();
        for side in 0..SIDES.len() {
            for (next, per_metre) in self.beyond_side(here, side)? {
                neighbours.push((next, cost_to(next, per_metre)));
                // A step and a turn make a diagonal.
                for turn in [1, 3] {
                    for (diagonal, onwards) in
                        self.beyond_side(next, (side + turn) % SIDES.len())?
                    {
                        neighbours.push((diagonal, cost_to(diagonal, per_metre.max(onwards))));
                    }
                }
            }
        }

        let (id, _) = here;
        for link in &self.chunk_of(id.block)?.links {
            let is_near = link.from.xz().distance(position.xz()) < 64.0;
            if is_near
                && self.node_at(link.from)?.is_some_and(|(start, _)| start == id)
                && let Some(end) = self.node_at(link.to)?
            {
                let cost = position.distance(link.from)
                    + link.total_cost()
                    + link.to.distance(position_of(end));
                neighbours.push((end, if link.is_open { cost } else { f64::INFINITY }));
            }
        }
        Ok(neighbours)
    }

    /// The nodes that one meets on a side of its block, each with what a metre of the way to it costs.
    fn beyond_side(&mut self, (id, node): Located, side: usize) -> Result<Vec<(Located, f32)>> {
        let mut met = Vec::new();
        if node.sides[side] == 0 {
            return Ok(met);
        }
        let block = [0, 1].map(|axis| id.block[axis] + SIDES[side][axis]);
        let facing = (side + 2) % SIDES.len();
        for (index, &next) in self.chunk_of(block)?.nodes(block).iter().enumerate() {
            if node.sides[side] & next.sides[facing] == 0 {
                continue;
            }
            let per_metre = if node.cheapest_sides[side] & next.cheapest_sides[facing] != 0 {
                node.lowest_cost.midpoint(next.lowest_cost)
            } else {
                node.mean_cost.midpoint(next.mean_cost)
            };
            met.push(((NodeId { block, index }, next), per_metre));
        }
        Ok(met)
    }

    /// The node that a place belongs to.
    fn node_at(&mut self, place: DVec3) -> Result<Option<Located>> {
        let sample = sample_at(place.xz());
        let mut around: Vec<[i32; 2]> =
            Rect::sized(sample, 1, 1).grown(SNAP_SAMPLES).points().collect();
        let distance = |at: &[i32; 2]| centre_of(*at).distance_squared(place.xz());
        around.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        for at in around {
            let block = at.map(|index| index.div_euclid(BLOCK_SAMPLES));
            let chunk = self.chunk_of(block)?;
            if let Some(index) = chunk.nodes(block).iter().position(|node| node.has(at)) {
                return Ok(Some((NodeId { block, index }, chunk.nodes(block)[index])));
            }
        }
        Ok(None)
    }

    /// The chunk that a block is in: from the cache, or from the bake, or else built now.
    fn chunk_of(&mut self, block: [i32; 2]) -> Result<Arc<GraphChunk>> {
        let at = block.map(|index| index.div_euclid(CHUNK_BLOCKS));
        let key = (self.agent_index, at);
        if let Some(chunk) = self.cache.get(key) {
            return Ok(chunk);
        }
        let chunk = match self.baked_chunk(at)? {
            Some(chunk) => chunk,
            None if GraphChunk::covering(self.world.terrain().area()).contains(at) => {
                let agent = std::slice::from_ref(&self.index.agents[self.agent_index]);
                GraphChunk::build(self.world, agent, at)?.swap_remove(0)
            }
            None => GraphChunk::default(),
        };
        let bytes = chunk.bytes();
        Ok(self.cache.insert(key, chunk, bytes))
    }

    /// A chunk from the bake, unless that has none or the game has outdated it.
    fn baked_chunk(&self, at: [i32; 2]) -> Result<Option<GraphChunk>> {
        let Some(&id) = self.index.chunks.get(&at).filter(|_| !self.changed.contains(&at)) else {
            return Ok(None);
        };
        let (file, bytes) = self.world.bytes(&CustomFile::path(id))?;
        let chunks: Vec<GraphChunk> = CustomFile::decode(&bytes, &file, id)?;
        let chunk = chunks.into_iter().nth(self.agent_index);
        Ok(chunk.filter(|chunk| !chunk.has_changed_marks(self.world.save())))
    }
}

fn position_of((id, node): Located) -> DVec3 {
    node.position(id.block)
}
