//! Rocks: balls that are cut by planes, and weathered.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use wold_core::noise::{self, mix, smoothstep};
use wold_mesh::{Bitmap, to_srgb};

use super::{Form, Mesh, Texture, Vertex, Wear};

/// For each level: the quads along an edge of the cube that is blown up into the rock, and its least pixels.
const LEVELS: [(i32, f32); 3] = [(14, 130.0), (6, 45.0), (3, 22.0)];
const CUTS: i32 = 22;
const TEXELS: usize = 512;
const STONE: Vec3 = Vec3::new(0.115, 0.108, 0.095);
const LICHEN: Vec3 = Vec3::new(0.2, 0.21, 0.14);
const MOSS: Vec3 = Vec3::new(0.5, 0.72, 0.3);

/// Rocks of about two metres across, half sunk into the ground.
pub fn rocks(variants: usize, is_detail: bool) -> (Form, Vec<Texture>) {
    let form = Form {
        variants: (0..variants as u32)
            .map(|seed| LEVELS.map(|(quads, _)| mesh(seed + 3, quads)).into())
            .collect(),
        least_pixels: LEVELS.map(|level| level.1).into(),
        lies_flat: true,
        impostor_texels: if is_detail { 0 } else { 32 },
        ..Form::default()
    };
    (form, textures())
}

fn surface(seed: u32, direction: Vec3) -> Vec3 {
    let lots = |which: i32| Vec3::from([0, 1, 2].map(|axis| noise::unit(seed, which, axis)));
    // A smooth least of the distances to the planes, which rounds the edges between them.
    let nearness = (0..CUTS).map(|cut| {
        let fourth = ((lots(cut) - 0.5).normalize().dot(direction).max(0.0)
            / mix(0.62, 0.95, lots(CUTS + cut).x))
        .powi(4);
        fourth.powi(6)
    });
    let radius = libm::powf(nearness.sum::<f32>() + 0.1, -1.0 / 24.0);
    let bumps = noise::fractal(
        seed,
        3.0 * direction.x + 2.1 * direction.y,
        3.0 * direction.z - 1.7 * direction.y,
        3,
    );
    direction * radius * (1.0 + 0.035 * bumps) * (Vec3::new(1.1, 0.7, 0.9) + 0.4 * lots(-1))
        + Vec3::Y * 0.22
}

fn mesh(seed: u32, quads: i32) -> Mesh {
    let (mut mesh, mut numbers) = (Mesh::default(), BTreeMap::new());
    for face in 0..6 {
        let (axis, sign) = (face % 3, if face < 3 { 1.0 } else { -1.0 });
        for [u, v] in wold_core::Rect::sized([0; 2], quads as usize, quads as usize).points() {
            let [a, b, c, d] = [[u, v], [u + 1, v], [u + 1, v + 1], [u, v + 1]].map(|corner| {
                *numbers.entry((face, corner)).or_insert_with(|| {
                    let [right, down] = corner.map(|at| 2.0 * at as f32 / quads as f32 - 1.0);
                    let direction = (Vec3::AXES[axis] * sign
                        + Vec3::AXES[(axis + 1) % 3] * right
                        + Vec3::AXES[(axis + 2) % 3] * down)
                        .normalize();
                    mesh.vertices.push(vertex(seed, direction, axis, 0.7 / quads as f32));
                    mesh.vertices.len() as u32 - 1
                })
            });
            mesh.indices.extend([a, b, c, a, c, d]);
        }
    }
    mesh
}

fn vertex(seed: u32, direction: Vec3, axis: usize, step: f32) -> Vertex {
    let (position, (right, up)) = (surface(seed, direction), direction.any_orthonormal_pair());
    let along = |way: Vec3| {
        surface(seed, (direction + way * step).normalize())
            - surface(seed, (direction - way * step).normalize())
    };
    let normal = along(right).cross(along(up)).normalize_or(direction);
    let normal = normal * normal.dot(direction).signum();
    let moss = smoothstep(
        0.65,
        1.15,
        normal.y + 0.6 * noise::fractal(seed, 1.9 * position.x + 9.0, 1.9 * position.z, 2),
    );
    let color =
        Vec3::ONE.lerp(MOSS, 0.7 * moss) * mix(0.5, 1.0, smoothstep(-0.1, 0.35, position.y));
    let uv: Vec2 = [position.zy(), position.xz(), position.xy()][axis] * 0.42 + seed as f32 * 0.37;
    Vertex::new(position, normal, uv, [0.0; 2], Wear { normals: 1, color, ..Wear::PLAIN })
}

fn textures() -> Vec<Texture> {
    let wave = |seed: u32, index: usize, period: i32| {
        let [x, y] =
            [index % TEXELS, index / TEXELS].map(|at| at as f32 * period as f32 / TEXELS as f32);
        noise::gradient_repeating(seed, x, y, period - 1)
    };
    let octaves = |seed: u32, index: usize, first: i32| {
        (0..4)
            .map(|octave| wave(seed + octave, index, first << octave) / (1.5 + octave as f32 * 1.5))
            .sum::<f32>()
    };
    let heights: Vec<f32> = (0..TEXELS * TEXELS)
        .map(|index| 0.5 * octaves(1, index, 16) + 1.1 * octaves(5, index, 4).abs().min(0.25))
        .collect();
    let colors = heights.iter().enumerate().map(|(index, height)| {
        let stone =
            STONE * (0.72 + 0.9 * height + 0.22 * wave(9, index, 256) + 0.2 * wave(10, index, 4));
        let [red, green, blue] = stone
            .lerp(LICHEN, 0.6 * smoothstep(0.3, 0.42, octaves(12, index, 8)))
            .to_array()
            .map(to_srgb);
        [red, green, blue, 255]
    });
    let normals = (0..heights.len()).map(|index| {
        let [east, south] =
            [index / TEXELS * TEXELS + (index + 1) % TEXELS, (index + TEXELS) % heights.len()]
                .map(|next| 7.0 * (heights[next] - heights[index]));
        (Vec3::new(-east, south, 1.0).normalize().extend(1.0) * 127.0 + 128.0)
            .to_array()
            .map(|value| value as u8)
    });
    vec![
        Texture::Color(Bitmap { size: [TEXELS; 2], pixels: colors.collect() }),
        Texture::Normals(Bitmap { size: [TEXELS; 2], pixels: normals.collect() }),
    ]
}
