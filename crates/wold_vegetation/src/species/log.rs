//! Fallen trunks: bent, tapering tubes with broken ends.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use wold_core::Rect;
use wold_core::noise::{self, mix, smoothstep};
use wold_flora::Dna;

use super::{PartMaterial, SpeciesMesh, SpeciesMeshes, SpeciesTexture, SpeciesVertex, resized};

/// A level of detail of a log.
struct LogLevel {
    /// The quads round the trunk.
    sides: usize,
    /// The quads along the trunk.
    segments: usize,
    /// The size on screen below which the next level takes over.
    min_pixels: f32,
}

const LEVELS: [LogLevel; 2] = [
    LogLevel { sides: 14, segments: 16, min_pixels: 120.0 },
    LogLevel { sides: 6, segments: 4, min_pixels: 24.0 },
];
/// Texels along a side of the textures.
const TEXELS: usize = 256;
/// What multiplies the colour of bark that moss covers.
const MOSS_TINT: Vec3 = Vec3::new(0.6, 1.15, 0.35);

/// The meshes and textures of fallen trunks of about five metres, which lie along x.
pub fn logs(variants: usize) -> (SpeciesMeshes, Vec<SpeciesTexture>) {
    let levels_of = |variant: u32| LEVELS.iter().map(|level| mesh(variant + 1, level)).collect();
    let meshes = SpeciesMeshes {
        variants: (0..variants as u32).map(levels_of).collect(),
        min_pixels: LEVELS.iter().map(|level| level.min_pixels).collect(),
        lies_flat: true,
        ..SpeciesMeshes::default()
    };
    let painted = Dna::default().textures();
    let textures = vec![
        SpeciesTexture::Color(resized(&painted.bark, TEXELS)),
        SpeciesTexture::Normals(resized(&painted.bark_normals, TEXELS)),
    ];
    (meshes, textures)
}

/// A tube with one more ring at each end, which is drawn in to the axis and so closes it.
fn mesh(seed: u32, level: &LogLevel) -> SpeciesMesh {
    let mut mesh = SpeciesMesh::default();
    let ring_vertices = level.sides + 1;
    for [side, ring] in Rect::sized([0, -1], ring_vertices, level.segments + 3).points() {
        let around = side as f32 / level.sides as f32;
        mesh.vertices.push(vertex(seed, around, ring as f32 / level.segments as f32));
    }
    for [side, ring] in Rect::sized([0; 2], level.sides, level.segments + 2).points() {
        let first = ring as u32 * ring_vertices as u32 + side as u32;
        let next = first + ring_vertices as u32;
        mesh.indices.extend([first, first + 1, next, next, first + 1, next + 1]);
    }
    mesh
}

/// The vertex at a share of the way `around` the trunk and `along` it. Past either end it lies on the axis.
fn vertex(seed: u32, around: f32, along: f32) -> SpeciesVertex {
    let is_cap = !(0.0..=1.0).contains(&along);
    let along = along.clamp(0.0, 1.0);
    let length = mix(4.0, 6.5, noise::unit(seed, 0, 0));
    let (sin, cos) = libm::sincosf(TAU * around.fract());
    let outward = Vec3::new(0.0, sin, cos);

    // The butt flares, and the wood is splintered at both ends.
    let lumps = noise::fractal(seed, 5.0 * along + cos, 1.3 * sin, 2);
    let radius = mix(0.3, 0.19, along) + 0.1 * smoothstep(0.12, 0.0, along) + 0.04 * lumps;
    let bend = 0.4 * noise::gradient(seed, 1.5 * along, 0.5);
    let mut position = Vec3::new((along - 0.5) * length, 0.55 * radius, bend);
    let mut normal = Vec3::X * (along - 0.5).signum();
    if !is_cap {
        let splinter = noise::gradient(seed + 7, 3.0 * cos, 3.0 * sin);
        position +=
            outward * radius + normal * splinter * smoothstep(0.45, 0.5, (along - 0.5).abs()) * 0.5;
        normal = outward;
    }

    let moss = smoothstep(0.3, 1.0, normal.y + 1.2 * lumps);
    let color = Vec3::ONE.lerp(MOSS_TINT, moss) * mix(0.55, 0.95, smoothstep(-0.6, 0.4, normal.y));
    let uv = Vec2::new(2.0 * around, 0.8 * along * length + 0.3 * f32::from(is_cap));
    let material = PartMaterial { normal_map: 1, color, ..PartMaterial::PLAIN };
    SpeciesVertex::new(position, normal, uv, [0.0; 2], material)
}
