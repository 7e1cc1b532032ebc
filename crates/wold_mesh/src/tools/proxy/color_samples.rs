//! Samples the colours of a model's surface, and finds the sample nearest to a point.

use glam::{Affine2, Vec2, Vec3, Vec4};
use wold_core::noise;

use super::SourceTriangle;
use crate::tools::Scene;
use crate::{Alpha, TextureSlot};

/// About this many samples are taken, whatever the size of the model.
const SAMPLE_COUNT: usize = 4096;
/// Unless a material is opaque, a sample needs more alpha than this to count as visible.
const MIN_ALPHA: f32 = 0.3;
/// The cost of a normal at right angles, as a squared distance over the model's squared radius.
const NORMAL_WEIGHT: f32 = 0.05;

/// A point on the model's surface.
struct Sample {
    position: Vec3,
    normal: Vec3,
    /// The linear base colour.
    color: Vec3,
}

/// Points spread evenly over the visible surface of a model, with their colours.
pub(super) struct ColorSamples {
    /// Sorted by x.
    samples: Vec<Sample>,
    /// What a normal at right angles adds to a sample's squared distance.
    normal_cost: f32,
}

impl ColorSamples {
    /// Samples `triangles`, of a model whose radius is `radius`. `texel` reads the scene's images.
    pub(super) fn new(
        scene: &Scene,
        triangles: &[SourceTriangle],
        radius: f32,
        texel: impl Fn(usize, Vec2) -> Vec4,
    ) -> Self {
        let mut samples = scatter(scene, triangles, texel);
        samples.sort_by(|a, b| a.position.x.total_cmp(&b.position.x));
        Self { samples, normal_cost: NORMAL_WEIGHT * radius * radius }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// The colour of the sample that best matches a position and a normal.
    pub(super) fn nearest_color(&self, position: Vec3, normal: Vec3) -> Vec3 {
        let split = self.samples.partition_point(|sample| sample.position.x < position.x);
        let (west, east) = self.samples.split_at(split);
        let mut west = west.iter().rev();
        let mut east = east.iter();

        // Search outwards along x, both ways in turn, until x alone costs more than the best match.
        let mut best_cost = f32::INFINITY;
        let mut best_color = Vec3::ZERO;
        loop {
            let mut is_any_in_range = false;
            for sample in [west.next(), east.next()].into_iter().flatten() {
                if (sample.position.x - position.x).powi(2) < best_cost {
                    is_any_in_range = true;
                    let cost = sample.position.distance_squared(position)
                        + self.normal_cost * (1.0 - sample.normal.dot(normal));
                    if cost < best_cost {
                        best_cost = cost;
                        best_color = sample.color;
                    }
                }
            }
            if !is_any_in_range {
                return best_color;
            }
        }
    }
}

/// Gives each triangle samples in proportion to its area, and drops those where it is see-through.
fn scatter(
    scene: &Scene,
    triangles: &[SourceTriangle],
    texel: impl Fn(usize, Vec2) -> Vec4,
) -> Vec<Sample> {
    let area = |triangle: &SourceTriangle| f64::from(area_normal(triangle).length());
    let area_per_sample = triangles.iter().map(area).sum::<f64>() / SAMPLE_COUNT as f64;
    if !area_per_sample.is_normal() {
        return Vec::new();
    }

    let mut samples = Vec::new();
    // What rounding leaves over is carried to the next triangle, so small ones get their share.
    let mut samples_owed = 0.0;
    let mut sample_number = 0;
    for triangle in triangles {
        let (_, material) = &scene.materials[triangle.primitive.material];
        samples_owed += area(triangle) / area_per_sample;
        while samples_owed >= 0.5 {
            samples_owed -= 1.0;
            sample_number += 1;
            let weights = random_barycentric(sample_number);
            let color = base_color(scene, triangle, weights, &texel);
            if color.w > MIN_ALPHA || material.alpha == Alpha::Opaque {
                samples.push(Sample {
                    position: (0..3).map(|i| triangle.corners[i] * weights[i]).sum(),
                    normal: area_normal(triangle).normalize_or_zero(),
                    color: color.truncate(),
                });
            }
        }
    }
    samples
}

/// A triangle's normal, with twice its area for a length.
fn area_normal(triangle: &SourceTriangle) -> Vec3 {
    let [a, b, c] = triangle.corners;
    (b - a).cross(c - a)
}

/// The barycentric coordinates of a uniformly distributed point, by the square-root method.
fn random_barycentric(sample_number: i32) -> [f32; 3] {
    let across = noise::unit(1, sample_number, 0).sqrt();
    let along = noise::unit(2, sample_number, 0);
    [1.0 - across, across * (1.0 - along), across * along]
}

/// The product of the material's factor, the vertex colour and the texture, at a point on a triangle.
fn base_color(
    scene: &Scene,
    triangle: &SourceTriangle,
    weights: [f32; 3],
    texel: impl Fn(usize, Vec2) -> Vec4,
) -> Vec4 {
    let geometry = &scene.geometries[triangle.primitive.geometry];
    let (_, material) = &scene.materials[triangle.primitive.material];

    let mut color = Vec4::from(material.base_color);
    if !geometry.colors.is_empty() {
        let weighted = |i: usize| Vec4::from(geometry.colors[triangle.vertices[i]]) * weights[i];
        color *= (0..3).map(weighted).sum::<Vec4>();
    }
    if let Some(map) = material.map(TextureSlot::BaseColor) {
        let uvs = &geometry.uvs[usize::from(map.uses_second_uv)];
        let weighted = |i: usize| Vec2::from(uvs[triangle.vertices[i]]) * weights[i];
        let uv = if uvs.is_empty() { Vec2::ZERO } else { (0..3).map(weighted).sum() };
        let uv_transform = Affine2::from_cols_array(&material.uv_transform);
        color *= texel(map.image, uv_transform.transform_point2(uv));
    }
    color
}
