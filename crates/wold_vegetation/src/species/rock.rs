//! Boulders and crags: cube spheres that are cut by random planes, and weathered.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use wold_core::Rect;
use wold_core::noise::{self, mix, smoothstep};
use wold_mesh::{Bitmap, to_srgb};

use super::{PartMaterial, SpeciesMesh, SpeciesMeshes, SpeciesTexture, SpeciesVertex};

/// A level of detail of a rock.
struct RockLevel {
    /// The quads along an edge of the cube that is blown up into the rock.
    quads: i32,
    /// The size on screen below which the next level takes over.
    min_pixels: f32,
}

const LEVELS: [RockLevel; 3] = [
    RockLevel { quads: 14, min_pixels: 130.0 },
    RockLevel { quads: 6, min_pixels: 45.0 },
    RockLevel { quads: 3, min_pixels: 22.0 },
];
/// Texels along a side of the textures.
const TEXELS: usize = 512;
const STONE_COLOR: Vec3 = Vec3::new(0.115, 0.108, 0.095);
const LICHEN_COLOR: Vec3 = Vec3::new(0.2, 0.21, 0.14);
/// What multiplies the colour of stone that moss covers.
const MOSS_TINT: Vec3 = Vec3::new(0.5, 0.72, 0.3);

/// What kind of rock is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RockKind {
    /// A stone that has been worn round.
    Boulder,
    /// Bedrock that juts out, with flat faces and ledges.
    Crag,
}

/// One rock.
#[derive(Clone, Copy)]
struct Rock {
    kind: RockKind,
    seed: u32,
}

/// The meshes and textures of rocks of about two metres across, half sunk into the ground.
pub fn rocks(
    kind: RockKind,
    variants: usize,
    is_detail: bool,
) -> (SpeciesMeshes, Vec<SpeciesTexture>) {
    let levels_of = |variant: u32| {
        let rock = Rock { kind, seed: variant + 3 };
        LEVELS.iter().map(|level| mesh(rock, level.quads)).collect()
    };
    let meshes = SpeciesMeshes {
        variants: (0..variants as u32).map(levels_of).collect(),
        min_pixels: LEVELS.iter().map(|level| level.min_pixels).collect(),
        lies_flat: true,
        impostor_texels: if is_detail { 0 } else { 32 },
        ..SpeciesMeshes::default()
    };
    (meshes, textures())
}

/// The point on a rock's surface that lies in a unit direction from its middle.
fn surface(Rock { kind, seed }: Rock, direction: Vec3) -> Vec3 {
    let planes = if kind == RockKind::Crag { 13 } else { 22 };
    let random_vector =
        |index: i32| Vec3::from([0, 1, 2].map(|axis| noise::unit(seed, index, axis)));
    // The radius is a smooth minimum of the distances to the planes, by a norm of power 24, which rounds the edges.
    let mut sum = 0.0;
    for plane in 0..planes {
        let normal = (random_vector(plane) - 0.5).normalize();
        let plane_distance = mix(0.62, 0.95, random_vector(planes + plane).x);
        let inverse_distance = normal.dot(direction).max(0.0) / plane_distance;
        sum += inverse_distance.powi(4).powi(6);
    }
    let radius = libm::powf(sum + 0.1, -1.0 / 24.0);

    let Vec3 { x, y, z } = direction;
    let bumps = noise::fractal(seed, 3.0 * x + 2.1 * y, 3.0 * z - 1.7 * y, 3);
    let proportions = Vec3::new(1.1, 0.7, 0.9) + 0.4 * random_vector(-1);
    let mut position = direction * radius * (1.0 + 0.035 * bumps) * proportions;
    if kind == RockKind::Crag {
        // Each bed stands out or is worn back, and the whole is longer than it is deep.
        let beds = 3.2 * position.y + 0.5 * position.x;
        let inset = |bed: f32| 0.72 + 0.42 * noise::unit(seed, bed as i32, 9);
        let girth = mix(
            inset(beds.floor()),
            inset(beds.floor() + 1.0),
            smoothstep(0.7, 1.0, beds - beds.floor()),
        );
        position *= Vec3::new(1.25 * girth, 1.15, 0.9 * girth);
    }
    position + Vec3::Y * 0.22
}

/// A rock with so many quads along each edge of its cube. Each face has vertices of its own.
fn mesh(rock: Rock, quads: i32) -> SpeciesMesh {
    let mut mesh = SpeciesMesh::default();
    for sign in [1.0, -1.0] {
        for axis in 0..3 {
            add_face(&mut mesh, rock, quads, axis, sign);
        }
    }
    mesh
}

/// Adds the face of the cube that is at `sign` along an axis.
fn add_face(mesh: &mut SpeciesMesh, rock: Rock, quads: i32, axis: usize, sign: f32) {
    let [outward, right, down] = [0, 1, 2].map(|next| Vec3::AXES[(axis + next) % 3]);
    let mut vertex_indices = BTreeMap::new();
    for [u, v] in Rect::sized([0; 2], quads as usize, quads as usize).points() {
        let [a, b, c, d] = [[u, v], [u + 1, v], [u + 1, v + 1], [u, v + 1]].map(|corner| {
            *vertex_indices.entry(corner).or_insert_with(|| {
                let [x, y] = corner.map(|at| 2.0 * at as f32 / quads as f32 - 1.0);
                let direction = (outward * sign + right * x + down * y).normalize();
                mesh.vertices.push(vertex(rock, direction, axis, 0.7 / quads as f32));
                mesh.vertices.len() as u32 - 1
            })
        });
        mesh.indices.extend([a, b, c, a, c, d]);
    }
}

/// The vertex in a unit direction, textured by projection along `axis`. Its normal is averaged over `step` radians.
fn vertex(rock: Rock, direction: Vec3, axis: usize, step: f32) -> SpeciesVertex {
    let Rock { kind, seed } = rock;
    // A crag keeps its edges, and is scaled up so far that it needs more copies of the texture.
    let step = if kind == RockKind::Crag { 0.3 * step } else { step };
    let copies_per_metre = if kind == RockKind::Crag { 1.0 } else { 0.42 };
    let position = surface(rock, direction);
    let central_difference = |along: Vec3| {
        surface(rock, (direction + along * step).normalize())
            - surface(rock, (direction - along * step).normalize())
    };
    let (right, up) = direction.any_orthonormal_pair();
    let normal = central_difference(right).cross(central_difference(up)).normalize_or(direction);
    let normal = normal * normal.dot(direction).signum();

    // Moss grows in patches on what faces up, and the stone darkens towards the ground.
    let patchiness = noise::fractal(seed, 1.9 * position.x + 9.0, 1.9 * position.z, 2);
    let moss = smoothstep(0.65, 1.15, normal.y + 0.6 * patchiness);
    let light = mix(0.5, 1.0, smoothstep(-0.1, 0.35, position.y));
    let color = Vec3::ONE.lerp(MOSS_TINT, 0.7 * moss) * light;
    let uv: Vec2 =
        [position.zy(), position.xz(), position.xy()][axis] * copies_per_metre + seed as f32 * 0.37;
    SpeciesVertex::new(
        position,
        normal,
        uv,
        [0.0; 2],
        PartMaterial { normal_map: 1, color, ..PartMaterial::PLAIN },
    )
}

/// The stone's colour map and its normal map, both of which repeat.
fn textures() -> Vec<SpeciesTexture> {
    // The height is fine grain, less a web of cracks.
    let heights: Vec<f32> = (0..TEXELS * TEXELS)
        .map(|texel| 0.5 * octaves(1, texel, 16) + 1.1 * octaves(5, texel, 4).abs().min(0.25))
        .collect();

    let colors = heights.iter().enumerate().map(|(texel, height)| {
        let brightness = 0.72
            + 0.9 * height
            + 0.22 * tiling_noise(9, texel, 256)
            + 0.2 * tiling_noise(10, texel, 4);
        let lichen = 0.6 * smoothstep(0.3, 0.42, octaves(12, texel, 8));
        let color = (STONE_COLOR * brightness).lerp(LICHEN_COLOR, lichen);
        let [red, green, blue] = color.to_array().map(to_srgb);
        [red, green, blue, 255]
    });
    let normals = (0..heights.len()).map(|texel| {
        let slope_to = |next: usize| 7.0 * (heights[next] - heights[texel]);
        let east = slope_to(texel / TEXELS * TEXELS + (texel + 1) % TEXELS);
        let south = slope_to((texel + TEXELS) % heights.len());
        let normal = Vec3::new(-east, south, 1.0).normalize();
        (normal.extend(1.0) * 127.0 + 128.0).to_array().map(|value| value as u8)
    });
    vec![
        SpeciesTexture::Color(Bitmap { size: [TEXELS; 2], pixels: colors.collect() }),
        SpeciesTexture::Normals(Bitmap { size: [TEXELS; 2], pixels: normals.collect() }),
    ]
}

/// Gradient noise at a texel's index, with `frequency` features across the texture. That is a power of two.
fn tiling_noise(seed: u32, texel: usize, frequency: i32) -> f32 {
    let [x, y] =
        [texel % TEXELS, texel / TEXELS].map(|at| at as f32 * frequency as f32 / TEXELS as f32);
    noise::gradient_repeating(seed, x, y, frequency - 1)
}

/// Four octaves of [`tiling_noise`], from `frequency` up.
fn octaves(seed: u32, texel: usize, frequency: i32) -> f32 {
    let octave = |octave: u32| {
        tiling_noise(seed + octave, texel, frequency << octave) / (1.5 + octave as f32 * 1.5)
    };
    (0..4).map(octave).sum()
}
