//! Land that runs on from a world's edge to the horizon.
//!
//! It is the world's own outer band, mirrored to and fro, and bent more and more with distance. So it
//! meets the edge at the same height and in the same colours, and has the same kind of hills.

use glam::{DVec2, Vec2, Vec3};
use wold_core::noise::{self, mix, smoothstep};
use wold_terrain::Area;

/// The metres between vertices along the world's edge, as far as the least and the most on a side allow.
const EDGE_SPACING: f64 = 16.0;
const MIN_SIDE_VERTICES: usize = 16;
const MAX_SIDE_VERTICES: usize = 112;
/// Vertices round each of the world's corners.
const CORNER_VERTICES: usize = 16;
/// Rings of vertices, from the edge outwards.
const RINGS: usize = 64;
/// The share of the world's width that is mirrored.
const BAND: f64 = 0.22;
/// The land runs this many metres from the edge, or twice the world's width if that is more.
const MIN_REACH: f64 = 40_000.0;
/// Hills that are added to the mirrored land rise by up to this share of their distance from the edge.
const HILL_GRADE: f32 = 0.05;
/// Those hills are up to this many metres high.
const MAX_HILL_HEIGHT: f32 = 420.0;

/// What distant land is made from.
pub struct WorldOverview<'a> {
    /// The world's ground.
    pub area: Area,
    /// The height at a position within it.
    pub height: &'a dyn Fn(DVec2) -> f32,
    /// The height of the sea, if there is one.
    pub sea_level: Option<f32>,
}

/// A mesh round a world.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DistantLand {
    /// Each vertex, with its x and z counted from the world's middle.
    pub positions: Vec<Vec3>,
    /// The place in the world whose colour each vertex has, from 0 to 1 along x and z.
    pub uvs: Vec<Vec2>,
    /// Three vertices for each triangle, anticlockwise from above.
    pub indices: Vec<u32>,
}

/// A point on the world's edge, and the unit vector that leads away from it.
struct EdgePoint {
    position: DVec2,
    outward: DVec2,
}

impl DistantLand {
    /// The land round a world. It has no triangles if the sea covers all of the world's edge.
    pub fn new(world: &WorldOverview) -> Self {
        let edge = edge_points(world.area);
        let width = world.area.size().min_element();
        let reach = MIN_REACH.max(2.0 * world.area.size().max_element());
        let first_step = width / side_vertices(world.area) as f64 / 2.0;
        // Rings are spaced geometrically, so that triangles are of one size on screen.
        let distance_of = |ring: usize| {
            4.0 * first_step
                * (libm::pow(reach / (4.0 * first_step), ring as f64 / RINGS as f64) - 1.0)
        };

        // The first ring lies under the world's ground, and so closes any crack at the edge.
        let mut land = Self::default();
        for point in &edge {
            let height = (world.height)(point.position) - first_step as f32;
            land.add_vertex(
                world,
                point.position - point.outward * first_step,
                height,
                point.position,
            );
        }
        for ring in 0..=RINGS {
            for point in &edge {
                land.add_outer_vertex(world, point, distance_of(ring), reach);
            }
        }

        let count = edge.len() as u32;
        let is_dry = |vertex: u32| {
            world.sea_level.is_none_or(|level| land.positions[vertex as usize].y > level)
        };
        let mut indices = Vec::new();
        for inner in 0..(RINGS as u32 + 1) * count {
            let next = inner - inner % count + (inner + 1) % count;
            let quad = [inner, next, inner + count, next, next + count, inner + count];
            // The sea's bed fades out at the world's edge, so only what stands out of the sea is needed.
            if quad.into_iter().any(is_dry) {
                indices.extend(quad);
            }
        }
        Self { indices, ..land }
    }

    /// Adds the vertex that lies `distance` metres out from a point of the edge.
    fn add_outer_vertex(
        &mut self,
        world: &WorldOverview,
        edge: &EdgePoint,
        distance: f64,
        reach: f64,
    ) {
        let position = edge.position + edge.outward * distance;
        let band = BAND * world.area.size().min_element();
        let noise_at = |seed: u32, metres: f64, octaves: u32| {
            let at = ((position - world.area.centre()) / metres).as_vec2();
            noise::fractal(seed, at.x, at.y, octaves)
        };

        // Find the place in the world's outer band that this one mirrors.
        let bend = distance.min(band) * 0.9;
        let sideways = edge.outward.perp() * bend * f64::from(noise_at(1, 2.0 * band, 2));
        let bent_distance = distance + 0.6 * bend * f64::from(noise_at(2, 2.0 * band, 2));
        let inward = band - (bent_distance.rem_euclid(2.0 * band) - band).abs();
        let source = (edge.position + sideways - edge.outward * inward)
            .clamp(world.area.low, world.area.high);
        let mut height = (world.height)(source);

        // Ridges rise from it with distance. Where the edge is under the sea, so is all that lies beyond.
        let ridges = (1.0 - 1.7 * noise_at(3, 5200.0, 5).abs()).max(0.0).powi(2);
        height += ridges * (HILL_GRADE * distance as f32).min(MAX_HILL_HEIGHT);
        let edge_height = (world.height)(edge.position);
        if let Some(level) = world.sea_level {
            height =
                mix(height.min(edge_height), height, smoothstep(level, level + 5.0, edge_height));
        }
        // The last rings sink, as behind the curve of the Earth.
        height -= smoothstep(0.6, 1.0, (distance / reach) as f32) * 2.0 * MAX_HILL_HEIGHT;
        self.add_vertex(world, position, height, source);
    }

    fn add_vertex(&mut self, world: &WorldOverview, position: DVec2, height: f32, source: DVec2) {
        let from_middle = (position - world.area.centre()).as_vec2();
        self.positions.push(Vec3::new(from_middle.x, height, from_middle.y));
        self.uvs.push(((source - world.area.low) / world.area.size()).as_vec2());
    }
}

/// The vertices along each side of an area.
fn side_vertices(area: Area) -> usize {
    ((area.size().max_element() / EDGE_SPACING) as usize)
        .clamp(MIN_SIDE_VERTICES, MAX_SIDE_VERTICES)
}

/// Points all round the edge of an area, clockwise from its north-west corner. They fan out at each corner.
fn edge_points(area: Area) -> Vec<EdgePoint> {
    let Area { low, high } = area;
    let corners = [low, DVec2::new(high.x, low.y), high, DVec2::new(low.x, high.y)];
    let mut points = Vec::new();
    for (side, &from) in corners.iter().enumerate() {
        let to = corners[(side + 1) % 4];
        let along = (to - from).normalize();
        let outward = -along.perp();
        for step in 0..side_vertices(area) {
            let position = from.lerp(to, step as f64 / side_vertices(area) as f64);
            points.push(EdgePoint { position, outward });
        }
        for step in 0..CORNER_VERTICES {
            let turned = outward.lerp(along, step as f64 / CORNER_VERTICES as f64);
            points.push(EdgePoint { position: to, outward: turned.normalize() });
        }
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around(sea_level: Option<f32>) -> DistantLand {
        let area = Area::new(DVec2::splat(100.0), DVec2::splat(1100.0));
        DistantLand::new(&WorldOverview { area, height: &|at| 0.1 * at.x as f32, sea_level })
    }

    #[test]
    fn it_meets_the_edge_faces_up_and_reaches_the_horizon() {
        let land = around(None);
        let count = land.positions.len() / (RINGS + 2);
        for on_edge in &land.positions[count..2 * count] {
            assert!((on_edge.y - 0.1 * (on_edge.x + 600.0)).abs() < 1e-3);
        }
        for &[a, b, c] in land.indices[6 * count..].as_chunks::<3>().0 {
            let [a, b, c] = [a, b, c].map(|index| land.positions[index as usize]);
            assert!((b - a).cross(c - a).y >= 0.0);
        }
        assert!(land.positions.last().unwrap().length() > 39_000.0);
    }

    #[test]
    fn an_island_has_none_and_a_coast_has_it_on_the_side_of_the_land() {
        assert!(around(Some(200.0)).indices.is_empty());
        let coast = around(Some(60.0));
        let xs = || coast.indices.iter().map(|&index| coast.positions[index as usize].x);
        assert!(xs().all(|x| x > -20.0) && xs().any(|x| x > 10_000.0));
    }
}
