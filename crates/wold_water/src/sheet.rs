//! The triangles of the rivers and lakes in one square. The same ones are drawn and queried.

use std::sync::OnceLock;

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_core::Rect;
use wold_terrain::Area;

use crate::{Surface, floor_to_index};

/// A sheet's triangles are sorted into this many buckets along each side.
const BUCKETS: i32 = 64;
const BUCKET_SIZE: f64 = WaterSheet::SIZE / BUCKETS as f64;
/// A place counts as in a triangle if no barycentric weight is below this, so that no seam opens.
const MIN_WEIGHT: f64 = -1e-5;

/// A vertex of a [`WaterSheet`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaterVertex {
    /// Its x and z from the sheet's north-west corner, and its height.
    pub position: Vec3,
    /// The x and z of the surface's unit normal.
    pub tilt: Vec2,
    /// The x and z of the water's velocity, in metres a second.
    pub flow: Vec2,
    /// About the metres of water in a river's channel, for where the ground is too coarse to show that.
    /// It is below 0 beneath a bank, and 0 in a lake or the sea.
    pub channel_depth: f32,
    /// How much of the surface is white water, from 0 to 1.
    pub foam: f32,
}

/// The surfaces of the rivers and lakes in one square of a world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WaterSheet {
    square: [i32; 2],
    vertices: Vec<WaterVertex>,
    triangles: Vec<[u32; 3]>,
    /// It is made by the first query.
    #[serde(skip)]
    buckets: OnceLock<Buckets>,
}

/// Which triangles touch each bucket.
#[derive(Clone, Debug)]
struct Buckets {
    /// For each bucket, and one past the last, where its triangles start in `triangles`.
    starts: Vec<u32>,
    triangles: Vec<u32>,
}

impl PartialEq for WaterSheet {
    fn eq(&self, other: &Self) -> bool {
        self.square == other.square
            && self.vertices == other.vertices
            && self.triangles == other.triangles
    }
}

impl WaterSheet {
    /// The metres along the side of a sheet's square.
    pub const SIZE: f64 = 1024.0;

    pub(crate) fn new(
        square: [i32; 2],
        vertices: Vec<WaterVertex>,
        triangles: Vec<[u32; 3]>,
    ) -> Self {
        Self { square, vertices, triangles, buckets: OnceLock::new() }
    }

    /// The square that holds an x and z.
    #[inline]
    pub fn square_at(position: DVec2) -> [i32; 2] {
        floor_to_index(position / Self::SIZE)
    }

    /// The ground that a square covers.
    #[inline]
    pub fn area_of(square: [i32; 2]) -> Area {
        let low = DVec2::from(square.map(f64::from)) * Self::SIZE;
        Area { low, high: low + Self::SIZE }
    }

    /// Its square, counted in squares from 0,0.
    pub fn square(&self) -> [i32; 2] {
        self.square
    }

    /// Its vertices.
    pub fn vertices(&self) -> &[WaterVertex] {
        &self.vertices
    }

    /// Its triangles, as indices into its vertices. They may face up or down.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// Its triangles that reach into an area, in world metres. They face up.
    pub fn triangles_in(&self, area: Area) -> impl Iterator<Item = [DVec3; 3]> {
        let origin = Self::area_of(self.square).low;
        let to_world = move |vertex: &WaterVertex| {
            vertex.position.as_dvec3() + DVec3::new(origin.x, 0.0, origin.y)
        };
        let triangles = (0..self.triangles.len())
            .filter_map(move |index| Some(self.corners(index)?.map(to_world)));
        let inside = triangles.filter(move |&[a, b, c]| {
            area.overlaps(&Area::new(a.min(b).min(c).xz(), a.max(b).max(c).xz()))
        });
        inside.map(|[a, b, c]| if (b - a).cross(c - a).y >= 0.0 { [a, b, c] } else { [a, c, b] })
    }

    /// About the bytes that it takes, in main and graphics memory together.
    pub fn bytes(&self) -> u64 {
        let mesh = size_of_val(&self.vertices[..]) + size_of_val(&self.triangles[..]);
        (3 * mesh + 4 * (BUCKETS * BUCKETS) as usize) as u64
    }

    /// The highest of its surfaces at an x and z in world metres, whether or not the ground lies above that.
    #[inline]
    pub fn surface(&self, position: DVec2) -> Option<Surface> {
        let place = position - Self::area_of(self.square).low;
        let buckets = self.buckets.get_or_init(|| self.sort_into_buckets());
        let bucket = bucket_index(bucket_at(place));
        let triangles = &buckets.triangles
            [buckets.starts[bucket] as usize..buckets.starts[bucket + 1] as usize];
        triangles
            .iter()
            .map(|&triangle| self.surface_on(triangle as usize, place))
            .fold(None, Surface::higher)
    }

    /// The surface of the triangle with an index at a place in the sheet, unless that is outside it.
    fn surface_on(&self, triangle: usize, place: DVec2) -> Option<Surface> {
        let corners @ [a, b, c] = self.corners(triangle)?;
        let weights = barycentric(corners.map(place_of), place);
        weights.iter().all(|&weight| weight >= MIN_WEIGHT).then(|| {
            let weights = DVec3::from(weights);
            let flow_weights = weights.as_vec3();
            Surface {
                height: Vec3::new(a.position.y, b.position.y, c.position.y).as_dvec3().dot(weights),
                flow: a.flow * flow_weights.x + b.flow * flow_weights.y + c.flow * flow_weights.z,
            }
        })
    }

    /// The vertices of the triangle with an index, unless it names one that is not there.
    fn corners(&self, triangle: usize) -> Option<[&WaterVertex; 3]> {
        let [a, b, c] = self.triangles[triangle].map(|index| self.vertices.get(index as usize));
        Some([a?, b?, c?])
    }

    fn sort_into_buckets(&self) -> Buckets {
        // Each is a bucket's index and a triangle's.
        let mut pairs: Vec<[u32; 2]> = Vec::new();
        for triangle in 0..self.triangles.len() {
            let Some(places @ [a, b, c]) =
                self.corners(triangle).map(|corners| corners.map(place_of))
            else {
                continue;
            };
            let near = Rect { first: bucket_at(a.min(b).min(c)), last: bucket_at(a.max(b).max(c)) };
            for bucket in near.points().filter(|&bucket| may_touch(places, bucket)) {
                pairs.push([bucket_index(bucket) as u32, triangle as u32]);
            }
        }
        pairs.sort_unstable();
        let start_of = |bucket: u32| pairs.partition_point(|&[other, _]| other < bucket) as u32;
        Buckets {
            starts: (0..=(BUCKETS * BUCKETS) as u32).map(start_of).collect(),
            triangles: pairs.iter().map(|&[_, triangle]| triangle).collect(),
        }
    }
}

fn place_of(vertex: &WaterVertex) -> DVec2 {
    vertex.position.xz().as_dvec2()
}

/// The bucket that holds a place in a sheet, or is nearest to it.
#[inline]
fn bucket_at(place: DVec2) -> [i32; 2] {
    (place / BUCKET_SIZE).to_array().map(|index| (index as i32).clamp(0, BUCKETS - 1))
}

#[inline]
fn bucket_index([x, z]: [i32; 2]) -> usize {
    (z * BUCKETS + x) as usize
}

/// Whether no edge of a triangle has all of a bucket outside it.
fn may_touch(triangle: [DVec2; 3], bucket: [i32; 2]) -> bool {
    let corners = Rect::sized(bucket, 2, 2).points();
    let weights: Vec<[f64; 3]> = corners
        .map(|corner| barycentric(triangle, DVec2::from(corner.map(f64::from)) * BUCKET_SIZE))
        .collect();
    (0..3).all(|edge| weights.iter().any(|weights| weights[edge] >= MIN_WEIGHT))
}

/// The weights with which a triangle's corners add up to a place. For a triangle with no area, some are not numbers.
fn barycentric([a, b, c]: [DVec2; 3], place: DVec2) -> [f64; 3] {
    let scale = 1.0 / (b - a).perp_dot(c - a);
    let second = (place - a).perp_dot(c - a) * scale;
    let third = (b - a).perp_dot(place - a) * scale;
    [1.0 - second - third, second, third]
}
