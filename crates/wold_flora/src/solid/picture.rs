//! Draws a 3D plant with no GPU: from the front and a little above, in sun and sky light.

use std::ops::{Add, Mul};

use glam::{Vec2, Vec3};
use wold_core::noise::mix;
use wold_mesh::{Bitmap, Geometry, rasterise};

use super::PlantMesh;
use crate::color::linear;
use crate::sprite::{Frame, bounds_of};
use crate::{Sprite, Textures};

const TO_EYE: Vec3 = Vec3::new(0.0, 0.173_648, 0.984_808);
const TO_SUN: Vec3 = Vec3::new(-0.55, 0.66, 0.511_76);
const SUN: Vec3 = Vec3::new(1.5, 1.38, 1.12);
const SKY: Vec3 = Vec3::new(0.62, 0.72, 0.86);
const GROUND: Vec3 = Vec3::new(0.36, 0.36, 0.26);
const SHADOW_PIXELS: usize = 512;

/// A mesh's part, and the mipmaps of what it wears.
type Part<'a> = (&'a Geometry, Vec<Bitmap>);

/// The nearest surface at each sample, seen along one direction.
struct View {
    frame: Frame,
    toward: Vec3,
    size: [usize; 2],
    /// How near it is, and which part and triangle, and where in that.
    hits: Vec<(f32, u8, u32, Vec2)>,
}

impl PlantMesh {
    /// Its picture, with `pixels` along the longer side. What is underground is left out.
    pub fn sprite(&self, textures: &Textures, pixels: usize) -> Sprite {
        self.sprite_in(textures, Frame::round(self.outline(), pixels))
    }

    /// The bounds of its picture.
    pub(crate) fn outline(&self) -> [Vec2; 2] {
        self.outline_from(TO_EYE)
    }

    fn outline_from(&self, toward: Vec3) -> [Vec2; 2] {
        let places = self
            .wood
            .positions
            .iter()
            .chain(&self.foliage.positions)
            .map(|&[x, y, z]| Vec3::new(x, y.max(0.0), z));
        bounds_of(places.map(|at| project(at, toward).truncate()))
    }

    pub(crate) fn sprite_in(&self, textures: &Textures, frame: Frame) -> Sprite {
        let parts = [
            (&self.wood, textures.bark.mipmaps(true)),
            (&self.foliage, textures.foliage.masked_mipmaps()),
        ];
        let mut canvas = frame.canvas();
        let lit = self.outline_from(TO_SUN);
        let shadow_pixels = SHADOW_PIXELS.min(canvas.size()[0].max(canvas.size()[1]) / 2);
        let (eye, sun) = (
            View::of(&parts, frame, TO_EYE),
            View::of(&parts, Frame::round(lit, shadow_pixels), TO_SUN),
        );
        let bias = (lit[1] - lit[0]).max_element() * 0.012;
        for (index, &(depth, part, triangle, weights)) in eye.hits.iter().enumerate() {
            if depth == f32::MIN {
                continue;
            }
            let ((geometry, mipmaps), weights) =
                (&parts[usize::from(part)], weights.extend(1.0 - weights.x - weights.y));
            let corners = corners(geometry, triangle as usize);
            let at = blend(corners.map(|corner| Vec3::from(geometry.positions[corner])), weights);
            let normal = blend(corners.map(|corner| Vec3::from(geometry.normals[corner])), weights)
                .normalize_or(Vec3::Y);
            let tint =
                blend(corners.map(|corner| Vec3::from_slice(&geometry.colors[corner])), weights);
            let uvs = corners.map(|corner| Vec2::from(geometry.uvs[0][corner]));
            let color = linear(texel(
                mipmap(
                    mipmaps,
                    uvs,
                    corners.map(|corner| eye.place(geometry.positions[corner].into()).truncate()),
                ),
                blend(uvs, weights),
            ));
            let (facing, sunlit) = (normal.dot(TO_SUN), sun.sees(at + normal * bias, bias));
            // Leaves pass light on, to their own backs and to those behind them.
            let direct = if part == 0 {
                facing.max(0.0) * sunlit
            } else {
                (facing * 0.7 + 0.3).max(0.18) * mix(0.16, 1.0, sunlit)
            };
            let light = color * tint * (SUN * direct + GROUND.lerp(SKY, normal.y * 0.5 + 0.5));
            // Highlights roll off, and keep their hue.
            let peak = light.max_element();
            canvas.paint(
                index,
                if peak > 0.7 { light * ((1.0 - 0.09 / (peak - 0.4)) / peak) } else { light },
                1.0,
            );
        }
        frame.finish(&canvas)
    }
}

impl View {
    fn of(parts: &[Part; 2], frame: Frame, toward: Vec3) -> Self {
        let size = frame.canvas_size();
        let mut view = Self {
            frame,
            toward,
            size,
            hits: vec![(f32::MIN, 0, 0, Vec2::ZERO); size[0] * size[1]],
        };
        for (part, (geometry, mipmaps)) in parts.iter().enumerate() {
            let places: Vec<Vec3> =
                geometry.positions.iter().map(|&at| view.place(at.into())).collect();
            for triangle in 0..geometry.indices.len() / 3 {
                let corners = corners(geometry, triangle);
                let (seen, uvs) = (
                    corners.map(|corner| places[corner].truncate()),
                    corners.map(|corner| Vec2::from(geometry.uvs[0][corner])),
                );
                let [depths, heights] = [
                    corners.map(|corner| places[corner].z),
                    corners.map(|corner| geometry.positions[corner][1]),
                ]
                .map(Vec3::from);
                let bitmap = mipmap(mipmaps, uvs, seen);
                rasterise(size, seen, |index, weights| {
                    let depth = depths.dot(weights);
                    let is_there = || {
                        if part == 0 {
                            heights.dot(weights) >= 0.0
                        } else {
                            texel(bitmap, blend(uvs, weights))[3] >= 128
                        }
                    };
                    if depth > view.hits[index].0 && is_there() {
                        view.hits[index] = (depth, part as u8, triangle as u32, weights.truncate());
                    }
                });
            }
        }
        view
    }

    /// Where a point lies among the samples, and how near it is.
    fn place(&self, at: Vec3) -> Vec3 {
        let seen = project(at, self.toward);
        self.frame.on_canvas(seen.truncate()).extend(seen.z)
    }

    /// The share of the samples round a point in which nothing hides it.
    fn sees(&self, at: Vec3, bias: f32) -> f32 {
        let place = self.place(at);
        let taps = [[0.0, 0.0], [3.0, 1.0], [-1.0, 3.0], [-3.0, -1.0], [1.0, -3.0]].map(|offset| {
            let at = place.truncate() + Vec2::from(offset);
            self.hits[(at.y as usize).min(self.size[1] - 1) * self.size[0]
                + (at.x as usize).min(self.size[0] - 1)]
            .0
        });
        taps.iter().filter(|&&nearest| nearest <= place.z + bias).count() as f32 / taps.len() as f32
    }
}

/// Right, up and towards a distant viewer.
fn project(at: Vec3, toward: Vec3) -> Vec3 {
    let right = Vec3::Y.cross(toward).normalize();
    Vec3::new(at.dot(right), at.dot(toward.cross(right)), at.dot(toward))
}

fn corners(geometry: &Geometry, triangle: usize) -> [usize; 3] {
    [0, 1, 2].map(|corner| geometry.indices[triangle * 3 + corner] as usize)
}

fn blend<T: Mul<f32, Output = T> + Add<Output = T>>([a, b, c]: [T; 3], weights: Vec3) -> T {
    a * weights.x + b * weights.y + c * weights.z
}

/// The level whose texels are a little finer than the triangle's samples.
fn mipmap(mipmaps: &[Bitmap], uvs: [Vec2; 3], seen: [Vec2; 3]) -> &Bitmap {
    let area = |[a, b, c]: [Vec2; 3]| (b - a).perp_dot(c - a).abs();
    let texels = area(uvs) * mipmaps[0].pixels.len() as f32 / area(seen).max(1e-6);
    &mipmaps[((texels as u32 / 2).max(1).ilog2() as usize / 2).min(4)]
}

/// Both sides of the bitmap are powers of two.
fn texel(bitmap: &Bitmap, uv: Vec2) -> [u8; 4] {
    let [width, height] = bitmap.size;
    let [x, y] = [(uv.x, width), (uv.y, height)]
        .map(|(at, side)| (at * side as f32) as i64 as usize & (side - 1));
    bitmap.pixels[y * width + x]
}
