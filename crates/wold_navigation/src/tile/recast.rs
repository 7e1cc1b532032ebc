//! Runs Recast on one tile's triangles.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use glam::{DVec3, Vec3, Vec3A};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, ContourSet, HeightfieldBuilder,
    PolygonNavmesh, RegionId, RegionVertexId,
};
use wold_baked::BakedWorld;
use wold_core::{AgentKind, Error, Result};

use super::costs::Costs;
use super::floors::Floors;
use super::geometry::Geometry;
use super::{Edge, Polygon, TILE_SIZE, Tile, regions};
use crate::marks::Marks;

/// Metres from a voxel's bottom to its top. Recast has 65,535 of them in a column.
const VOXEL_HEIGHT: f32 = 0.0625;
/// A tile has the floors within this many metres above and below its ground.
const MAX_RELIEF: f32 = 2000.0;
/// The most voxels by which a polygon's wall strays from the voxels' outline. It is just enough to straighten a diagonal.
const MAX_WALL_ERROR: f32 = 0.75;
/// Longer walls are split, which keeps polygons from being slivers.
const MAX_WALL_LENGTH: f32 = 8.0;
const MAX_CORNERS: u16 = 6;

/// An agent's measures in voxels.
pub(super) struct Voxels {
    /// Metres along a voxel's side. A tile is a whole number of them wide.
    size: f32,
    radius: u16,
    height: u16,
    step: u16,
    /// The voxels around a tile that are built too, so that its edges match those of the next tile.
    border: u16,
}

impl Voxels {
    pub(super) fn of(agent: &AgentKind) -> Self {
        let size = match agent.radius {
            ..0.375 => 0.125,
            ..1.5 => 0.25,
            _ => 0.5,
        };
        let radius = (agent.radius / size).ceil() as u16;
        // On the steepest slope, the next voxel is a step up.
        let rise = size * libm::tanf(agent.max_slope.to_radians()) * std::f32::consts::SQRT_2;
        let step = (agent.step / VOXEL_HEIGHT).round().max((rise / VOXEL_HEIGHT).ceil()) as u16;
        let height = (agent.height / VOXEL_HEIGHT).ceil() as u16;
        Self { size, radius, height, step, border: radius + 3 }
    }

    pub(super) fn border_width(&self) -> f64 {
        f64::from(self.border) * f64::from(self.size)
    }
}

/// Does what [`build`] does, and turns a panic of Recast's into an error, since content must never stop a game.
pub(super) fn build_guarded(
    world: &BakedWorld,
    agent: &AgentKind,
    geometry: &Geometry,
    marks: &Marks,
) -> Result<Tile> {
    catch_unwind(AssertUnwindSafe(|| build(world, agent, geometry, marks)))
        .unwrap_or_else(|_| Err(failure(world, geometry, &"Recast gave up")))
}

fn failure(world: &BakedWorld, geometry: &Geometry, cause: &dyn Display) -> Error {
    let [x, z] = geometry.area.centre().to_array();
    let cause = format!("no navigation mesh can be built near {x:.0},{z:.0}: {cause}");
    Error::new(world.folder(), cause, "give the objects there simpler colliders")
}

/// Builds a tile's polygons and floors. `geometry` covers the tile and its border.
fn build(
    world: &BakedWorld,
    agent: &AgentKind,
    geometry: &Geometry,
    marks: &Marks,
) -> Result<Tile> {
    if geometry.triangles.is_empty() {
        return Ok(Tile::default());
    }
    let failed = |cause: &dyn Display| failure(world, geometry, cause);
    let voxels = Voxels::of(agent);
    let mut field = voxelise(agent, &voxels, geometry).map_err(|cause| failed(&cause))?;
    let costs = Costs::assign(&mut field, world, agent, geometry, marks);
    field.erode_walkable_area(voxels.radius);

    regions::assign(&mut field, voxels.border)
        .ok_or_else(|| failed(&"its floors are in too many pieces"))?;
    let max_wall = (MAX_WALL_LENGTH / voxels.size) as u16;
    let triangulate = |max_error: f32| {
        let mut contours = field.build_contours(max_error, max_wall, BuildContoursFlags::DEFAULT);
        keep_border_vertices(&mut contours);
        contours.into_polygon_mesh(MAX_CORNERS)
    };
    // Straightening the walls of a thin region can make them cross. Those that follow the voxels never do.
    let mesh = triangulate(MAX_WALL_ERROR)
        .or_else(|_| triangulate(0.0))
        .map_err(|cause| failed(&cause))?;

    let border = voxels.border_width();
    Ok(Tile {
        origin: geometry.origin + DVec3::new(border, field.aabb.min.y.into(), border),
        polygons: polygons_of(&mesh, &costs),
        floors: Floors::of(&field),
        ..Tile::default()
    })
}

/// Stops Recast from removing the vertices where two regions meet on a tile's border.
///
/// Tiles are joined wherever their edges overlap, so such vertices do no harm, and rerecast 0.4 can
/// loop forever while it removes one.
fn keep_border_vertices(contours: &mut ContourSet) {
    for contour in &mut contours.contours {
        for (_, flags) in &mut contour.vertices {
            *flags &= !RegionVertexId::BORDER_VERTEX.bits();
        }
    }
}

/// The spans of open space above all that is level enough, and has room enough, for an agent.
fn voxelise(
    agent: &AgentKind,
    voxels: &Voxels,
    geometry: &Geometry,
) -> Result<CompactHeightfield, Box<dyn std::error::Error>> {
    let heights = || geometry.triangles.iter().flatten().map(|corner| corner.y);
    // With its bottom at a whole metre, a tile rounds heights as its neighbours do.
    let bottom = heights().fold(0.0, f32::min).max(-MAX_RELIEF).floor() - 1.0;
    let top = heights().fold(0.0, f32::max).min(MAX_RELIEF) + 1.0;
    let width = (TILE_SIZE + 2.0 * voxels.border_width()) as f32;
    let aabb = Aabb3d { min: Vec3::new(0.0, bottom, 0.0), max: Vec3::new(width, top, width) };
    let mut field =
        HeightfieldBuilder { aabb, cell_size: voxels.size, cell_height: VOXEL_HEIGHT }.build()?;

    let min_upness = libm::cosf(agent.max_slope.to_radians());
    for &triangle in &geometry.triangles {
        let [a, b, c]: [Vec3A; 3] = triangle;
        let is_level = (b - a).cross(c - a).normalize_or_zero().y >= min_upness;
        let area_type = if is_level { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
        field.rasterize_triangle(triangle, area_type, voxels.step)?;
    }
    // Recast's ledge filter is left out, since it takes a steep hillside for a ledge. Erosion keeps agents from edges.
    field.filter_low_hanging_walkable_obstacles(voxels.step);
    field.filter_walkable_low_height_spans(voxels.height);
    Ok(field.into_compact(voxels.height, voxels.step)?)
}

fn polygons_of(mesh: &PolygonNavmesh, costs: &Costs) -> Vec<Polygon> {
    let voxel = Vec3::new(mesh.cell_size, mesh.cell_height, mesh.cell_size);
    let neighbours = mesh.polygon_neighbors.chunks_exact(MAX_CORNERS.into());
    let mut polygons = Vec::new();
    for (index, (vertices, neighbours)) in mesh.polygons().zip(neighbours).enumerate() {
        let corners: Vec<Vec3> =
            vertices.map(|vertex| mesh.vertices[usize::from(vertex)].as_vec3() * voxel).collect();
        polygons.push(Polygon {
            edges: neighbours[..corners.len()].iter().copied().map(edge_of).collect(),
            corners,
            cost: costs.cost_of(mesh.areas[index]),
            region: mesh.regions[index].bits(),
        });
    }
    polygons
}

/// What one of Recast's codes for a polygon's neighbour means.
fn edge_of(neighbour: u16) -> Edge {
    if neighbour == PolygonNavmesh::NO_CONNECTION {
        Edge::Wall
    } else if neighbour & RegionId::BORDER_REGION.bits() != 0 {
        Edge::Border((neighbour & 3) as u8)
    } else {
        Edge::Polygon(neighbour)
    }
}
