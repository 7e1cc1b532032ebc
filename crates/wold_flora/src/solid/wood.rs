//! Limbs as tubes.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::Vec3A;
use wold_core::noise::mix;
use wold_mesh::Geometry;

use super::crown::Crown;
use crate::math::{sin_cos, square_to, unit_or};
use crate::skeleton::{Joint, Skeleton};

const MAX_SIDES: usize = 16;
/// How far the finest tubes stray from their limbs, over the plant's size.
const FINEST: f32 = 0.0009;
/// The metres of girth that bark's texture spans, on a limb thick enough to repeat it.
const BARK_WIDTH: f32 = 1.1;

/// For each number of sides, each corner's sine and cosine. The first comes again at the end.
static CIRCLES: LazyLock<Vec<Vec<(f32, f32)>>> = LazyLock::new(|| {
    (0..=MAX_SIDES)
        .map(|sides| {
            (0..=sides)
                .map(|corner| sin_cos((corner % sides.max(1)) as f32 * 360.0 / sides.max(1) as f32))
                .collect()
        })
        .collect()
});

/// The limbs and joints that are worth drawing at some tolerance.
#[derive(Default)]
pub(super) struct Tubes {
    /// Each one's sides, and how many of `rings` it takes.
    tubes: Vec<(usize, usize)>,
    /// Indices of joints.
    rings: Vec<u32>,
    vertices: usize,
    pub(super) triangles: usize,
}

impl Tubes {
    pub(super) fn finest(skeleton: &Skeleton) -> Self {
        Self::at(skeleton, 1.0)
    }

    /// The finest that have at most so many triangles, which must be three or more.
    pub(super) fn within(skeleton: &Skeleton, triangles: usize) -> Self {
        let [mut fine, mut coarse] = [1.0_f32, 1e5];
        let mut best = Self::at(skeleton, coarse);
        for _ in 0..9 {
            let between = (fine * coarse).sqrt();
            let tubes = Self::at(skeleton, between);
            if tubes.triangles <= triangles {
                (coarse, best) = (between, tubes);
            } else {
                fine = between;
            }
        }
        best
    }

    /// Those that stray at most `coarseness` times as far as the finest.
    fn at(skeleton: &Skeleton, coarseness: f32) -> Self {
        let tolerance = skeleton.size * FINEST * coarseness;
        let thinnest = skeleton.size * FINEST * (coarseness - 1.0) * 0.3;
        let mut plan = Self {
            tubes: Vec::with_capacity(skeleton.limbs.len()),
            rings: Vec::with_capacity(skeleton.joints.len()),
            ..Self::default()
        };
        // The first is a trunk, and always stays.
        for limb in skeleton
            .limbs
            .iter()
            .enumerate()
            .filter_map(|(index, limb)| (index == 0 || limb.radius > thinnest).then_some(limb))
        {
            let sides = if limb.radius < 1.9 * tolerance {
                3
            } else {
                ((PI * (limb.radius / (2.0 * tolerance)).sqrt() + 0.9) as usize).min(MAX_SIDES)
            };
            let (first, mut kept) = (plan.rings.len(), &skeleton.joints[limb.joints.start]);
            plan.rings.push(limb.joints.start as u32);
            for index in limb.joints.start + 1..limb.joints.end - 1 {
                if strays(kept, &skeleton.joints[index], &skeleton.joints[index + 1], tolerance) {
                    plan.rings.push(index as u32);
                    kept = &skeleton.joints[index];
                }
            }
            plan.rings.push(limb.joints.end as u32 - 1);
            let rings = plan.rings.len() - first;
            plan.tubes.push((sides, rings));
            plan.vertices += (rings - 1) * (sides + 1) + 1;
            plan.triangles += sides * (2 * rings - 3);
        }
        plan
    }

    pub(super) fn mesh(&self, skeleton: &Skeleton, crown: &Crown) -> Geometry {
        let mut mesh = super::blank(self.vertices, self.triangles);
        mesh.tangents = vec![[0.0; 4]; self.vertices];
        let (mut vertices, mut triangles) = (0, mesh.indices.as_chunks_mut::<3>().0.iter_mut());
        let (mut rest, circles, per_size) = (&self.rings[..], &*CIRCLES, 1.0 / skeleton.size);
        for &(sides, count) in &self.tubes {
            let rings;
            (rings, rest) = rest.split_at(count);
            let joint = |ring: usize| &skeleton.joints[rings[ring] as usize];
            let repeats = ((joint(0).radius * (TAU / BARK_WIDTH) + 0.5) as i32).max(1) as f32;
            let (stride, across_side) = (sides as u32 + 1, repeats / sides as f32);
            let (mut before, mut across, mut v) = (Vec3A::ZERO, Vec3A::X, joint(0).distance * 7.0);
            let mut light = 1.0;
            for ring in 0..count - 1 {
                let (here, next) = (joint(ring), joint(ring + 1));
                let step = next.position - here.position;
                let length = step.length();
                let after = if length > 1e-10 { step * (1.0 / length) } else { Vec3A::Y };
                let heading = if ring == 0 { after } else { unit_or(before + after, after) };
                // Carrying the frame along keeps the tube from twisting.
                across = square_to(across, heading);
                let beside = heading.cross(across);
                light = mix(1.0, 0.55, (crown.rise(here.position) * 3.3).min(1.0))
                    * mix(0.72, 1.0, (here.position.y * per_size * 20.0).clamp(0.0, 1.0));
                let span = vertices..vertices + sides + 1;
                let shape = mesh.positions[span.clone()]
                    .iter_mut()
                    .zip(&mut mesh.normals[span.clone()])
                    .zip(&mut mesh.tangents[span.clone()])
                    .zip(&mut mesh.uvs[0][span.clone()]);
                for (corner, ((((position, normal), tangent), uv), &(sin, cos))) in
                    shape.zip(&circles[sides]).enumerate()
                {
                    let out = across * cos + beside * sin;
                    (*position, *normal) = ((here.position + out * here.radius).into(), out.into());
                    (*tangent, *uv) = (
                        (beside * cos - across * sin).extend(1.0).into(),
                        [corner as i32 as f32 * across_side, -v],
                    );
                }
                mesh.uvs[1][span.clone()].fill([here.sway, 0.0]);
                mesh.colors[span.clone()].fill([light, light, light, 1.0]);
                let lows = vertices as u32..(vertices + sides) as u32;
                if ring + 2 < count {
                    lows.clone()
                        .zip(&mut triangles)
                        .for_each(|(low, triangle)| *triangle = [low, low + 1, low + stride]);
                    lows.zip(&mut triangles).for_each(|(low, triangle)| {
                        *triangle = [low + 1, low + stride + 1, low + stride]
                    });
                } else {
                    lows.zip(&mut triangles)
                        .for_each(|(low, triangle)| *triangle = [low, low + 1, span.end as u32]);
                }
                // The texture is twice as tall as wide, and keeps that shape as the girth shrinks.
                v += length * repeats
                    / (TAU * (here.radius + next.radius).max(skeleton.size * 1e-3));
                (before, vertices) = (after, span.end);
            }
            let tip = joint(count - 1);
            (mesh.positions[vertices], mesh.normals[vertices]) =
                (tip.position.into(), before.into());
            (mesh.tangents[vertices], mesh.colors[vertices]) =
                (square_to(across, before).extend(1.0).into(), [light, light, light, 1.0]);
            (mesh.uvs[0][vertices], mesh.uvs[1][vertices]) = ([repeats * 0.5, -v], [tip.sway, 0.0]);
            vertices += 1;
        }
        mesh
    }
}

/// Whether leaving out `joint` would move the surface by more than `tolerance`.
#[inline]
fn strays(from: &Joint, joint: &Joint, to: &Joint, tolerance: f32) -> bool {
    let (chord, offset) = (to.position - from.position, joint.position - from.position);
    let t = offset.dot(chord) / chord.length_squared().max(1e-20);
    // Thin wood must keep its thickness, however little that is.
    let swelling = (joint.radius - mix(from.radius, to.radius, t)) * 1.5;
    offset.distance_squared(chord * t) + swelling * swelling > tolerance * tolerance
}
