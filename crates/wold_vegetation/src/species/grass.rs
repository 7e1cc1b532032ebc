//! Grass as tufts of plain blades, which take a fraction of the triangles of a whole plant and need no alpha test.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4};
use wold_core::noise::{self, mix, smoothstep};
use wold_flora::Dna;
use wold_mesh::{Bitmap, from_srgb, to_srgb};

use super::{
    ALPHA_CUTOFF, PartMaterial, SpeciesMesh, SpeciesMeshes, SpeciesTexture, SpeciesVertex,
};

/// A level of detail of a tuft.
struct TuftLevel {
    /// The share of the blades that it keeps.
    blade_share: f32,
    /// The straight pieces of each blade.
    segments: usize,
    /// What multiplies a blade's width. A single triangle covers less than a curved blade does.
    widening: f32,
    /// The share of the light that reaches the roots.
    root_light: f32,
    /// The size on screen below which the next level takes over.
    min_pixels: f32,
}

const LEVELS: [TuftLevel; 3] = [
    TuftLevel { blade_share: 1.0, segments: 4, widening: 1.0, root_light: 0.26, min_pixels: 70.0 },
    TuftLevel { blade_share: 0.7, segments: 2, widening: 1.0, root_light: 0.34, min_pixels: 26.0 },
    TuftLevel { blade_share: 0.4, segments: 1, widening: 1.3, root_light: 0.5, min_pixels: 1.0 },
];
/// What multiplies the colour of a blade that has dried.
const STRAW: Vec3 = Vec3::new(2.1, 1.35, 1.7);
/// About the degrees in a radian.
const DEGREES_PER_SLOPE: f32 = 57.0;

/// The meshes and texture of tufts of `blades`, with the height, lean, droop, leaf shape and colours of a DNA.
pub fn grass_tufts(
    dna: &Dna,
    blades: usize,
    variants: usize,
) -> (SpeciesMeshes, Vec<SpeciesTexture>) {
    let levels_of =
        |variant| LEVELS.iter().map(|level| tuft(dna, blades, variant, level)).collect();
    let meshes = SpeciesMeshes {
        variants: (0..variants).map(levels_of).collect(),
        min_pixels: LEVELS.iter().map(|level| level.min_pixels).collect(),
        sway: Vec3::from(dna.sway()) * Vec3::new(1.6, 1.0, 0.5),
        is_grass_tuft: true,
        lies_flat: true,
        impostor_texels: 0,
        ..SpeciesMeshes::default()
    };
    let plain = Bitmap { size: [8; 2], pixels: vec![mean_leaf_color(dna); 64] };
    (meshes, vec![SpeciesTexture::Color(plain)])
}

/// The mean sRGB colour of a species' leaves, which fill the top half of its foliage texture.
fn mean_leaf_color(dna: &Dna) -> [u8; 4] {
    let pixels = dna.textures().foliage.pixels;
    let mut sum = Vec4::ZERO;
    for &[red, green, blue, alpha] in &pixels[..pixels.len() / 2] {
        if alpha >= ALPHA_CUTOFF {
            sum += Vec3::from([red, green, blue].map(from_srgb)).extend(1.0);
        }
    }
    let [red, green, blue] = (sum.truncate() / sum.w.max(1.0)).to_array().map(to_srgb);
    [red, green, blue, 255]
}

/// One level of one variant of a tuft, whose finest level has `blades`.
fn tuft(dna: &Dna, blades: usize, variant: usize, level: &TuftLevel) -> SpeciesMesh {
    let count = (blades as f32 * level.blade_share).ceil();
    // Fewer are wider, so that they cover as much.
    let widening = blades as f32 / count * level.widening;
    let mut mesh = SpeciesMesh::default();
    for blade in 0..count as i32 {
        add_blade(&mut mesh, dna, noise::hash(11, variant as i32, blade), level, widening);
    }
    mesh
}

/// The horizontal unit vector at so many whole turns from x.
fn direction(turns: f32) -> Vec3 {
    let (sin, cos) = libm::sincosf(turns * TAU);
    Vec3::new(cos, 0.0, sin)
}

/// Adds one blade, as a triangle strip that leans, bends and narrows to a point.
fn add_blade(mesh: &mut SpeciesMesh, dna: &Dna, seed: u32, level: &TuftLevel, widening: f32) {
    let random = |index: i32| noise::unit(seed, index, 0);
    // Roots are spread evenly over a disc, and blades lean roughly away from its middle.
    let root = direction(random(0)) * random(1).sqrt() * 0.62 * dna.height;
    let outward = direction(random(0) + 0.7 * (random(2) - 0.5));
    let length = dna.height * mix(0.35, 1.0, random(3) * random(3).sqrt());
    let half_width =
        0.72 * widening * dna.height / dna.leaf_aspect_ratio * mix(0.7, 1.25, random(4));
    let to_edge = outward.cross(Vec3::Y) * half_width;
    let lean = dna.stem_lean / DEGREES_PER_SLOPE * random(5);
    let bend = dna.droop * mix(0.2, 2.0, random(6));
    let dryness = smoothstep(1.0 - 0.35 * dna.color_variation, 1.0, random(7));
    let brightness = 1.0 + 1.4 * dna.color_variation * (random(8) - 0.5);
    let tint = Vec3::ONE.lerp(STRAW, 0.75 * dryness) * brightness;
    let normal_tilt = direction(random(9));
    let sway = random(10);

    let first_vertex = mesh.vertices.len() as u32;
    for row in 0..=level.segments {
        let t = row as f32 / level.segments as f32;
        let curve =
            outward * (lean * t + 0.6 * bend * t * t) + Vec3::Y * (t - 0.36 * bend * t * t * t);
        let middle = root + length * curve - Vec3::Y * 0.03 * dna.height;
        // Little light gets down to the roots, and the tips are bleached.
        let light = mix(level.root_light, 1.35, (middle.y / dna.height * 1.5).clamp(0.0, 1.0));
        let color = tint * light * Vec3::ONE.lerp(STRAW, 0.13 * t * t);
        let material = PartMaterial { is_leaf: true, color, ..PartMaterial::PLAIN };

        let is_tip = row == level.segments;
        let sides: &[f32] = if is_tip { &[-1.0] } else { &[-1.0, 1.0] };
        for &side in sides {
            let position = middle + to_edge * side * (1.0 - t * t);
            let normal = Vec3::Y + 0.5 * (normal_tilt + to_edge.normalize_or_zero() * side * 0.4);
            let wind = [t * t * sway, t * t];
            mesh.vertices.push(SpeciesVertex::new(position, normal, Vec2::ZERO, wind, material));
        }
    }
    for index in first_vertex..mesh.vertices.len() as u32 - 2 {
        mesh.indices.extend([index, index + 1, index + 2]);
    }
}
