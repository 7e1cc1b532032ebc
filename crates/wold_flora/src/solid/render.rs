//! Renders a 3D plant on the CPU: from the front and a little above, in sun and sky light.
//!
//! The plant is rasterised into a visibility buffer for the eye, and another for the sun, which
//! serves as a shadow map. Each of the eye's samples is then shaded once.

use std::ops::{Add, Mul};

use glam::{Vec2, Vec3};
use wold_core::noise::mix;
use wold_mesh::{Bitmap, Geometry, rasterise};

use super::PlantMesh;
use crate::color::srgb_to_linear;
use crate::sprite::{Viewport, bounds_of};
use crate::{Sprite, Textures};

const TO_EYE: Vec3 = Vec3::new(0.0, 0.173_648, 0.984_808);
const TO_SUN: Vec3 = Vec3::new(-0.55, 0.66, 0.511_76);
const SUN_COLOR: Vec3 = Vec3::new(1.5, 1.38, 1.12);
const SKY_COLOR: Vec3 = Vec3::new(0.62, 0.72, 0.86);
const GROUND_COLOR: Vec3 = Vec3::new(0.36, 0.36, 0.26);
const MAX_SHADOW_PIXELS: usize = 512;
/// The shadow map's depth and normal bias, as a share of its width.
const SHADOW_BIAS: f32 = 0.012;
/// The taps of percentage-closer filtering, in samples of the shadow map.
const SHADOW_TAPS: [[f32; 2]; 5] = [[0.0, 0.0], [3.0, 1.0], [-1.0, 3.0], [-3.0, -1.0], [1.0, -3.0]];
const MAX_MIP_LEVEL: usize = 4;
/// Foliage is drawn where its alpha is at least this.
const ALPHA_CUTOFF: u8 = 128;

/// The wood or the foliage of a mesh, with its texture.
struct TexturedPart<'a> {
    geometry: &'a Geometry,
    mipmaps: Vec<Bitmap>,
    is_foliage: bool,
}

/// The nearest surface at one sample.
#[derive(Clone, Copy)]
struct Hit {
    /// Metres towards the viewer, so a greater one is nearer. It is `f32::MIN` where there is no surface.
    depth: f32,
    /// The index of the part.
    part: u8,
    /// The index of the triangle in that part.
    triangle: u32,
    /// The barycentric weights of the triangle's first two corners.
    weights: Vec2,
}

/// The nearest surface at each sample, in an orthographic view.
struct VisibilityBuffer {
    viewport: Viewport,
    /// The unit vector towards the viewer.
    to_viewer: Vec3,
    hits: Vec<Hit>,
}

impl PlantMesh {
    /// Renders the plant, with `pixels` along the picture's longer side. What is underground is left out.
    pub fn sprite(&self, textures: &Textures, pixels: usize) -> Sprite {
        self.render(textures, Viewport::fit(self.sprite_bounds(), pixels))
    }

    /// The bounds of the plant in its picture, in metres.
    pub(crate) fn sprite_bounds(&self) -> [Vec2; 2] {
        self.projected_bounds(TO_EYE)
    }

    /// The bounds of what is above the ground, as a distant viewer sees it.
    fn projected_bounds(&self, to_viewer: Vec3) -> [Vec2; 2] {
        let positions = self.wood.positions.iter().chain(&self.foliage.positions);
        let above_ground = positions.map(|&[x, y, z]| Vec3::new(x, y.max(0.0), z));
        bounds_of(above_ground.map(|point| to_view_space(point, to_viewer).truncate()))
    }

    /// Renders what `viewport` frames of the plant.
    pub(crate) fn render(&self, textures: &Textures, viewport: Viewport) -> Sprite {
        let parts = [
            TexturedPart {
                geometry: &self.wood,
                mipmaps: textures.bark.mipmaps(true),
                is_foliage: false,
            },
            TexturedPart {
                geometry: &self.foliage,
                mipmaps: textures.foliage.masked_mipmaps(),
                is_foliage: true,
            },
        ];
        let eye = VisibilityBuffer::render(&parts, viewport, TO_EYE);

        let [width, height] = viewport.canvas_size();
        let [low, high] = self.projected_bounds(TO_SUN);
        let shadow_viewport =
            Viewport::fit([low, high], MAX_SHADOW_PIXELS.min(width.max(height) / 2));
        let shadow_map = VisibilityBuffer::render(&parts, shadow_viewport, TO_SUN);
        let bias = (high - low).max_element() * SHADOW_BIAS;

        let mut canvas = viewport.canvas();
        for (index, hit) in eye.hits.iter().enumerate() {
            if hit.depth != f32::MIN {
                let color = parts[usize::from(hit.part)].shade(hit, &eye, &shadow_map, bias);
                canvas.paint(index, tone_map(color), 1.0);
            }
        }
        viewport.resolve(&canvas)
    }
}

impl TexturedPart<'_> {
    /// The indices of a triangle's vertices.
    fn corners(&self, triangle: usize) -> [usize; 3] {
        [0, 1, 2].map(|corner| self.geometry.indices[triangle * 3 + corner] as usize)
    }

    fn uvs(&self, corners: [usize; 3]) -> [Vec2; 3] {
        let [uvs, _] = &self.geometry.uvs;
        corners.map(|corner| Vec2::from(uvs[corner]))
    }

    /// The mip level whose texels are a little finer than the samples of a triangle that covers `on_screen`.
    fn mipmap(&self, uvs: [Vec2; 3], on_screen: [Vec2; 3]) -> &Bitmap {
        let area = |[a, b, c]: [Vec2; 3]| (b - a).perp_dot(c - a).abs();
        let texel_count = self.mipmaps[0].pixels.len() as f32;
        let texels_per_sample = area(uvs) * texel_count / area(on_screen).max(1e-6);
        let level = (texels_per_sample as u32 / 2).max(1).ilog2() as usize / 2;
        &self.mipmaps[level.min(MAX_MIP_LEVEL)]
    }

    /// The linear light that one of the eye's hits on this part gives off.
    fn shade(
        &self,
        hit: &Hit,
        eye: &VisibilityBuffer,
        shadow_map: &VisibilityBuffer,
        bias: f32,
    ) -> Vec3 {
        let Geometry { positions, normals, colors, .. } = self.geometry;
        let weights = hit.weights.extend(1.0 - hit.weights.x - hit.weights.y);
        let corners = self.corners(hit.triangle as usize);
        let corner_positions = corners.map(|corner| Vec3::from(positions[corner]));
        let position = interpolate(corner_positions, weights);
        let normal = interpolate(corners.map(|corner| Vec3::from(normals[corner])), weights);
        let normal = normal.normalize_or(Vec3::Y);
        let tint = interpolate(corners.map(|corner| Vec3::from_slice(&colors[corner])), weights);

        let uvs = self.uvs(corners);
        let on_screen = corner_positions.map(|corner| eye.project(corner).truncate());
        let albedo = srgb_to_linear(texel(self.mipmap(uvs, on_screen), interpolate(uvs, weights)));

        let facing_sun = normal.dot(TO_SUN);
        let unshadowed = shadow_map.visibility(position + normal * bias, bias);
        let sunlight = if self.is_foliage {
            // Leaves pass light on, to their own backs and to those behind them.
            (facing_sun * 0.7 + 0.3).max(0.18) * mix(0.16, 1.0, unshadowed)
        } else {
            facing_sun.max(0.0) * unshadowed
        };
        let ambient = GROUND_COLOR.lerp(SKY_COLOR, normal.y * 0.5 + 0.5);
        albedo * tint * (SUN_COLOR * sunlight + ambient)
    }
}

impl VisibilityBuffer {
    fn render(parts: &[TexturedPart], viewport: Viewport, to_viewer: Vec3) -> Self {
        let [width, height] = viewport.canvas_size();
        let miss = Hit { depth: f32::MIN, part: 0, triangle: 0, weights: Vec2::ZERO };
        let mut buffer = Self { viewport, to_viewer, hits: vec![miss; width * height] };
        for (index, part) in parts.iter().enumerate() {
            buffer.draw(part, index as u8);
        }
        buffer
    }

    /// Rasterises a part with a depth test. Foliage is alpha-tested, and wood is clipped at the ground.
    fn draw(&mut self, part: &TexturedPart, part_index: u8) {
        let positions = &part.geometry.positions;
        let projected: Vec<Vec3> = positions.iter().map(|&at| self.project(at.into())).collect();
        for triangle in 0..part.geometry.indices.len() / 3 {
            let corners = part.corners(triangle);
            let on_screen = corners.map(|corner| projected[corner].truncate());
            let depths = Vec3::from(corners.map(|corner| projected[corner].z));
            let heights = Vec3::from(corners.map(|corner| Vec3::from(positions[corner]).y));
            let uvs = part.uvs(corners);
            let bitmap = part.mipmap(uvs, on_screen);
            let is_opaque = |weights: Vec3| {
                if part.is_foliage {
                    let [.., alpha] = texel(bitmap, interpolate(uvs, weights));
                    alpha >= ALPHA_CUTOFF
                } else {
                    heights.dot(weights) >= 0.0
                }
            };
            rasterise(self.viewport.canvas_size(), on_screen, |index, weights| {
                let depth = depths.dot(weights);
                if depth > self.hits[index].depth && is_opaque(weights) {
                    let weights = weights.truncate();
                    self.hits[index] =
                        Hit { depth, part: part_index, triangle: triangle as u32, weights };
                }
            });
        }
    }

    /// Where a point lies among the samples, with its depth as z.
    fn project(&self, point: Vec3) -> Vec3 {
        let in_view = to_view_space(point, self.to_viewer);
        self.viewport.project(in_view.truncate()).extend(in_view.z)
    }

    /// The share of the samples round a point in which nothing hides it by more than `bias` metres.
    fn visibility(&self, point: Vec3, bias: f32) -> f32 {
        let [width, height] = self.viewport.canvas_size();
        let projected = self.project(point);
        let is_clear = |offset: &[f32; 2]| {
            let tap = projected.truncate() + Vec2::from(*offset);
            let column = (tap.x as usize).min(width - 1);
            let row = (tap.y as usize).min(height - 1);
            self.hits[row * width + column].depth <= projected.z + bias
        };
        SHADOW_TAPS.into_iter().filter(is_clear).count() as f32 / SHADOW_TAPS.len() as f32
    }
}

/// A point's metres to the right, up and towards a distant viewer.
fn to_view_space(point: Vec3, to_viewer: Vec3) -> Vec3 {
    let right = Vec3::Y.cross(to_viewer).normalize();
    let up = to_viewer.cross(right);
    Vec3::new(point.dot(right), point.dot(up), point.dot(to_viewer))
}

/// Rolls highlights off towards 1, and keeps their hue.
fn tone_map(color: Vec3) -> Vec3 {
    let peak = color.max_element();
    if peak > 0.7 { color * ((1.0 - 0.09 / (peak - 0.4)) / peak) } else { color }
}

/// Blends the values at a triangle's corners by barycentric weights.
fn interpolate<T: Mul<f32, Output = T> + Add<Output = T>>([a, b, c]: [T; 3], weights: Vec3) -> T {
    a * weights.x + b * weights.y + c * weights.z
}

/// The nearest texel of a repeating bitmap, whose sides are powers of two.
fn texel(bitmap: &Bitmap, uv: Vec2) -> [u8; 4] {
    let [width, height] = bitmap.size;
    let wrap = |at: f32, side: usize| (at * side as f32) as i64 as usize & (side - 1);
    bitmap.pixels[wrap(uv.y, height) * width + wrap(uv.x, width)]
}
