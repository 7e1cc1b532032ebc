//! Finds routes, and keeps the mesh and the graph in step with the game's changes.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_baked::BakedWorld;
use wold_core::{AgentKind, ObjectId, Result};
use wold_save::{Change, Origin, Record};
use wold_stream::Pool;
use wold_terrain::Area;

use crate::graph::{ChunkCache, Graph, GraphChunk, GraphIndex, Waypoint};
use crate::legs::Legs;
use crate::marks::{has_mark, reach_of_marks};
use crate::mesh_search::{Mesh, MeshPoint, Outcome, Target, TileCache};
use crate::tile::{MeshPolygon, PLANT_REACH, Tile, area_of_tile, border_width};
use crate::{Route, RouteError};

/// A route starts and ends on the nearest floor within this many metres of where it is asked to, seen from above.
pub(crate) const MAX_SNAP_DISTANCE: f64 = 4.0;
/// Where the coarse graph has no way between places this many metres apart, the mesh is searched for a narrow one.
const SHORT_DISTANCE: f64 = 128.0;
/// That search gives up at this many tiles.
const SHORT_SEARCH_TILES: usize = 36;
/// A stamp moves the objects that rest on it, and they are taken to reach this many metres.
const RESTING_REACH: f64 = 16.0;
/// The share of the budget that is for tiles. The rest is for the graph.
const TILE_SHARE: f64 = 0.75;

/// Finds routes through a world for each of its agents, as the game has left it.
///
/// Its methods read files and build tiles, and wait for that. So a game calls them off its main thread.
#[derive(Debug)]
pub struct Navigator {
    world: BakedWorld,
    index: GraphIndex,
    tiles: TileCache,
    chunks: ChunkCache,
    /// The chunks in which the game has built or dug, whose baked files are out of date.
    changed_chunks: BTreeSet<[i32; 2]>,
    /// The areas of each baked object's stamps. They are read when the game first changes a baked object.
    baked_stamp_areas: Option<BTreeMap<ObjectId, Vec<Area>>>,
    budget: u64,
    tiles_built: u64,
    max_tiles_built: u64,
}

/// What a change has made out of date.
#[derive(Clone, Debug, Default)]
pub struct Disturbance {
    /// The object that has changed, or all that a switch has brought or taken, in order.
    objects: Vec<ObjectId>,
    /// Where stamps, trees and the game's own objects have come or gone.
    areas: Vec<Area>,
    /// The most metres beyond itself from which the world affects any agent's tile.
    border: f64,
}

impl Disturbance {
    /// Whether the exact part of a route crosses a tile that has changed, so that it should be found again.
    pub fn affects(&self, route: &Route) -> bool {
        route.tiles().any(|(at, tile)| self.outdates(at, tile))
    }

    /// Whether the change can have made any difference to any route.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.areas.is_empty()
    }

    fn outdates(&self, at: [i32; 2], tile: &Tile) -> bool {
        let reach = area_of_tile(at).grown(self.border);
        self.areas.iter().any(|area| area.overlaps(&reach))
            || self.objects.iter().any(|&id| tile.depends_on(id))
    }
}

/// The parts of an object's record that routes depend on. A door's lock or a chest's contents are not among them.
fn footprint(record: Option<&Record>) -> Record {
    let mut record = record.cloned().unwrap_or_default();
    record.components.retain(|name, _| {
        let short_name = name.trim_start_matches("bevy_wold::");
        ["NavigationMarker", "TriggerVolume", "Planted"].contains(&short_name)
    });
    record
}

impl Navigator {
    /// A navigator for a world, with whatever changes have been applied to that.
    pub fn new(world: BakedWorld) -> Result<Self> {
        let mut navigator = Self {
            index: GraphIndex::of(&world)?,
            world,
            tiles: TileCache::default(),
            chunks: ChunkCache::default(),
            changed_chunks: BTreeSet::new(),
            baked_stamp_areas: None,
            budget: Pool::NAVIGATION.default_limits().soft,
            tiles_built: 0,
            max_tiles_built: u64::MAX,
        };
        // Only applying a change tells where its stamps are.
        let save = navigator.world.save().clone();
        for change in save.changes() {
            navigator.apply(&Change::Reset { id: change.id() })?;
        }
        for change in save.changes() {
            navigator.apply(&change)?;
        }
        Ok(navigator)
    }

    /// Keeps up to this many bytes of tiles and chunks between searches. It changes no route.
    pub fn set_budget(&mut self, bytes: u64) {
        self.budget = bytes;
        self.trim();
    }

    /// The bytes of the tiles and chunks that are kept.
    pub fn held_bytes(&self) -> u64 {
        self.tiles.bytes() + self.chunks.bytes()
    }

    /// How many tiles have been built so far, counting each time that one was built again.
    pub fn tiles_built(&self) -> u64 {
        self.tiles_built
    }

    /// Has a search fail where it would take [`Self::tiles_built`] above `count`.
    ///
    /// The tiles stay, within the budget. So a program with no thread to spare can find a route in short
    /// steps, by raising the count and asking again.
    pub fn stop_at_tile(&mut self, count: u64) {
        self.max_tiles_built = count;
    }

    /// The world, with the changes that have been [applied](Self::apply).
    pub fn world(&self) -> &BakedWorld {
        &self.world
    }

    /// The agents that `world.toml` names, or one [person](AgentKind::person). Other methods take an index into these.
    pub fn agents(&self) -> &[AgentKind] {
        &self.index.agents
    }

    /// The index of the agent with a name.
    pub fn agent(&self, name: &str) -> Result<usize, RouteError> {
        let index = self.agents().iter().position(|agent| agent.name == name);
        index.ok_or_else(|| RouteError::NoSuchAgent(name.to_owned()))
    }

    /// The point on the ground at an x and z. Over a hole, it is where the ground would be.
    pub fn on_ground(&self, place: DVec2) -> DVec3 {
        let terrain = self.world.terrain();
        let height = terrain.height(place).or_else(|| terrain.untouched_height(place));
        DVec3::new(place.x, height.unwrap_or(0.0), place.y)
    }

    /// Finds the cheapest route, exact all the way. That builds every tile along it.
    ///
    /// It starts and ends on the floors that are nearest to `from` and `to`.
    pub fn route(&mut self, agent: usize, from: DVec3, to: DVec3) -> Result<Route, RouteError> {
        self.start_route(agent, from, to, f64::INFINITY)
    }

    /// Finds a route that is exact for at least its first `metres` and coarse after that, which is much quicker.
    ///
    /// An agent asks again before it comes to the end of the exact part.
    pub fn start_route(
        &mut self,
        agent: usize,
        from: DVec3,
        to: DVec3,
        metres: f64,
    ) -> Result<Route, RouteError> {
        let route = self.find_route(agent, from, to, metres);
        self.trim();
        route
    }

    /// The polygons of an agent's mesh in the tiles that an area reaches into.
    pub fn polygons(&mut self, agent: usize, area: Area) -> Result<Vec<MeshPolygon>, RouteError> {
        let tiles = self.mesh(agent)?.tiles_in(area)?;
        self.trim();
        Ok(tiles.values().flat_map(|tile| tile.polygons_to_draw()).collect())
    }

    /// Applies one of the game's changes, and forgets the tiles that it affects. They are built again when they are needed.
    ///
    /// An error leaves the change applied. It is that of a damaged file, or of a stamp that is refused.
    pub fn apply(&mut self, change: &Change) -> Result<Disturbance> {
        let id = change.id();
        let before = self.world.save().record(id).cloned();
        let mut stamped = self.world.apply_and_list_stamped_areas(change);
        let mut objects: Vec<ObjectId> = self.world.save().switched_by(id).collect();
        let is_switch = !objects.is_empty();
        let after = self.world.save().record(id);
        if !is_switch && stamped.is_empty() && footprint(before.as_ref()) == footprint(after) {
            return Ok(Disturbance::default());
        }
        let is_placed = |record: &Record| matches!(record.origin, Origin::Placed(_));
        let is_games_own = before.iter().chain(after).any(is_placed);
        objects.push(id);
        if !is_games_own {
            stamped.extend(self.areas_of_baked_stamps(&objects)?);
        }

        // Tiles know which objects they hold, so only where something has arrived must be worked out.
        let mut built_on: Vec<Area> =
            stamped.iter().map(|area| area.grown(RESTING_REACH)).collect();
        let mut grown_on = Vec::new();
        for &id in &objects {
            built_on.extend(self.reach_of_moved_object(id)?);
            let planted = self.world.save().record(id).and_then(|record| record.planted());
            let foot = planted.map(|(_, placement)| placement.position.xz());
            grown_on.extend(
                foot.or(self.world.instance_place(id)?).map(|foot| Area::around(foot, PLANT_REACH)),
            );
        }
        let world_area = self.world.terrain().area();
        let chunks = built_on.iter().filter(|area| area.overlaps(&world_area)).flat_map(|area| {
            let within =
                Area { low: area.low.max(world_area.low), high: area.high.min(world_area.high) };
            GraphChunk::covering(within).points()
        });
        let chunks: BTreeSet<[i32; 2]> = chunks.collect();
        self.chunks.remove_if(|(_, at), chunk| {
            chunks.contains(&at) || chunk.has_mark_of(id) || is_switch && chunk.has_marks()
        });
        self.changed_chunks.extend(chunks);

        let border = self.agents().iter().map(border_width).fold(0.0, f64::max);
        let disturbance = Disturbance { objects, areas: [built_on, grown_on].concat(), border };
        self.tiles.remove_if(|(_, at), tile| disturbance.outdates(at, tile));
        self.world.take_faults().pop().map_or(Ok(disturbance), Err)
    }

    /// Makes what has been done to an object the same as in `record`, by [applying](Self::apply) what differs.
    pub fn set_record(&mut self, id: ObjectId, record: &Record) -> Vec<Result<Disturbance>> {
        let changes = self.world.save().stored_record(id).changes_to(record, id);
        changes.iter().map(|change| self.apply(change)).collect()
    }

    /// Where the bake has stamps of any of some objects.
    fn areas_of_baked_stamps(&mut self, objects: &[ObjectId]) -> Result<Vec<Area>> {
        let areas = match &mut self.baked_stamp_areas {
            Some(areas) => areas,
            unread => unread.insert(self.world.baked_stamp_areas()?),
        };
        Ok(objects.iter().filter_map(|id| areas.get(id)).flatten().copied().collect())
    }

    /// The area that an object affects, if the game has placed it, moved it, or given it a mark.
    fn reach_of_moved_object(&self, id: ObjectId) -> Result<Option<Area>> {
        let mut reach = None;
        self.world.visit_changed_object(id, |object| {
            let radius = object.blueprint.radius * object.placement.max_scale();
            if has_mark(&self.world, object) {
                reach = Some(reach_of_marks(&self.world, object));
            } else if object.blueprint.colliders().next().is_some() {
                reach = Some(Area::around(object.placement.position.xz(), radius.into()));
            }
        })?;
        Ok(reach)
    }

    fn find_route(
        &mut self,
        agent: usize,
        from: DVec3,
        to: DVec3,
        metres: f64,
    ) -> Result<Route, RouteError> {
        let start = self.snap(agent, from)?;
        let goal = self.snap(agent, to)?;
        let mut graph = Graph {
            world: &self.world,
            index: &self.index,
            agent_index: agent,
            cache: &mut self.chunks,
            changed: &self.changed_chunks,
        };
        let waypoints = match graph.plan(start.position, goal.position) {
            Err(RouteError::NoWay) if self.has_narrow_way(agent, start, goal)? => {
                let cost = start.position.distance(goal.position);
                vec![
                    Waypoint { position: start.position, cost: 0.0 },
                    Waypoint { position: goal.position, cost },
                ]
            }
            planned => planned?,
        };
        let mut mesh = self.mesh(agent)?;
        let corridor = Legs::new(&mut mesh, &waypoints, goal).follow(start, metres)?;
        Ok(Route::along(corridor, &mut mesh)?)
    }

    /// Whether two places that are close together are joined by a ledge or a ramp that is too narrow for the graph.
    fn has_narrow_way(
        &mut self,
        agent: usize,
        start: MeshPoint,
        goal: MeshPoint,
    ) -> Result<bool, RouteError> {
        if start.position.distance(goal.position) > SHORT_DISTANCE {
            return Ok(false);
        }
        let target = Target {
            position: goal.position,
            cost_per_metre: 1.0,
            goal,
            is_far_enough: &|_| false,
        };
        let outcome = self.mesh(agent)?.search(start, &target, SHORT_SEARCH_TILES)?;
        Ok(matches!(outcome, Outcome::Found(..)))
    }

    fn snap(&mut self, agent: usize, position: DVec3) -> Result<MeshPoint, RouteError> {
        let is_in_world = self.world.terrain().area().distance(position.xz()) <= MAX_SNAP_DISTANCE;
        if !position.is_finite() || !is_in_world {
            return Err(RouteError::NoFloor(position));
        }
        self.mesh(agent)?.snap(position, MAX_SNAP_DISTANCE)?.ok_or(RouteError::NoFloor(position))
    }

    fn mesh(&mut self, agent_index: usize) -> Result<Mesh<'_>, RouteError> {
        let agent = self.index.agents.get(agent_index);
        Ok(Mesh {
            world: &self.world,
            agent: agent.ok_or_else(|| RouteError::NoSuchAgent(agent_index.to_string()))?,
            agent_index,
            cache: &mut self.tiles,
            tiles_built: &mut self.tiles_built,
            max_tiles_built: self.max_tiles_built,
        })
    }

    fn trim(&mut self) {
        let for_tiles = (self.budget as f64 * TILE_SHARE) as u64;
        self.tiles.shrink_to(for_tiles);
        self.chunks.shrink_to(self.budget - for_tiles);
    }
}
