//! Grass as plain blades, which take a fraction of the triangles of a whole plant and need no cut-outs.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use wold_core::noise::{self, mix};
use wold_flora::Dna;
use wold_mesh::{Bitmap, from_srgb};

use super::{Form, Mesh, Texture, Vertex, Wear};

/// For each level: the share of the blades that it keeps, their segments, and its least pixels.
const LEVELS: [(f32, usize, f32); 3] = [(1.0, 4, 70.0), (0.7, 2, 26.0), (0.4, 1, 1.0)];
/// What multiplies the colour of a blade that has dried.
const STRAW: Vec3 = Vec3::new(2.1, 1.35, 1.7);

/// Tufts of `blades`, with the height, lean, droop, leaf shape and colours of a DNA.
pub fn sward(dna: &Dna, blades: usize, variants: usize) -> (Form, Vec<Texture>) {
    let tuft = |variant: usize| {
        let level = |(share, segments, _): (f32, usize, f32)| {
            let (mut mesh, count) = (Mesh::default(), (blades as f32 * share).ceil());
            // Fewer are wider, so that they cover as much.
            let widening = blades as f32 / count * if segments == 1 { 1.3 } else { 1.0 };
            (0..count as i32).for_each(|blade| {
                add_blade(
                    &mut mesh,
                    dna,
                    noise::hash(11, variant as i32, blade),
                    segments,
                    widening,
                )
            });
            mesh
        };
        LEVELS.map(level).into()
    };
    let form = Form {
        variants: (0..variants).map(tuft).collect(),
        least_pixels: LEVELS.map(|level| level.2).into(),
        sway: Vec3::from(dna.sway()) * Vec3::new(1.6, 1.0, 0.5),
        is_sward: true,
        lies_flat: true,
        impostor_texels: 0,
    };
    let foliage = dna.textures().foliage.pixels;
    let leaves = foliage[..foliage.len() / 2].iter().filter(|pixel| pixel[3] >= 128);
    let sum: glam::Vec4 = leaves
        .map(|pixel| Vec3::from([0, 1, 2].map(|channel| from_srgb(pixel[channel]))).extend(1.0))
        .sum();
    let [red, green, blue] = (sum.truncate() / sum.w.max(1.0)).to_array().map(wold_mesh::to_srgb);
    (form, vec![Texture::Color(Bitmap { size: [8; 2], pixels: vec![[red, green, blue, 255]; 64] })])
}

fn add_blade(mesh: &mut Mesh, dna: &Dna, seed: u32, segments: usize, widening: f32) {
    let lot = |which: i32| noise::unit(seed, which, 0);
    let way = |turns: f32| {
        let (sin, cos) = libm::sincosf(turns * TAU);
        Vec3::new(cos, 0.0, sin)
    };
    let root = way(lot(0)) * lot(1).sqrt() * 0.62 * dna.height;
    let (outward, length) =
        (way(lot(0) + 0.7 * (lot(2) - 0.5)), dna.height * mix(0.35, 1.0, lot(3) * lot(3).sqrt()));
    let across = outward.cross(Vec3::Y)
        * (0.72 * widening * dna.height / dna.leaf_aspect_ratio * mix(0.7, 1.25, lot(4)));
    let (lean, bend) = (dna.stem_lean / 57.0 * lot(5), dna.droop * mix(0.2, 2.0, lot(6)));
    let dryness = noise::smoothstep(1.0 - 0.35 * dna.color_variation, 1.0, lot(7));
    let own =
        Vec3::ONE.lerp(STRAW, 0.75 * dryness) * (1.0 + 1.4 * dna.color_variation * (lot(8) - 0.5));
    let start = mesh.vertices.len() as u32;
    for ring in 0..=segments {
        let t = ring as f32 / segments as f32;
        let middle = root
            + length
                * (outward * (lean * t + 0.6 * bend * t * t)
                    + Vec3::Y * (t - 0.36 * bend * t * t * t))
            - Vec3::Y * 0.03 * dna.height;
        // Little light gets down to the roots, and the tips are bleached.
        let color =
            own * mix(
                [0.5, 0.34, 0.26, 0.26][segments - 1],
                1.35,
                (middle.y / dna.height * 1.5).clamp(0.0, 1.0),
            ) * Vec3::ONE.lerp(STRAW, 0.13 * t * t);
        for side in [-1.0, 1.0].into_iter().take(if ring == segments { 1 } else { 2 }) {
            let normal = Vec3::Y + 0.5 * (way(lot(9)) + across.normalize_or_zero() * side * 0.4);
            let wear = Wear { is_leaf: true, color, ..Wear::PLAIN };
            mesh.vertices.push(Vertex::new(
                middle + across * side * (1.0 - t * t),
                normal,
                Vec2::ZERO,
                [t * t * lot(10), t * t],
                wear,
            ));
        }
    }
    mesh.indices.extend(
        (start..mesh.vertices.len() as u32 - 2).flat_map(|index| [index, index + 1, index + 2]),
    );
}
