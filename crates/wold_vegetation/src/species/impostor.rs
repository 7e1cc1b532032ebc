//! Draws a variant from every side with no GPU. `impostor.wgsl` reads what this makes.
//!
//! No light is drawn in. With its colour, normal and depth, an impostor is lit as its mesh is.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4};
use wold_mesh::{Bitmap, from_srgb, rasterise, to_srgb};

use super::{Mesh, Shape, Texture, Vertex};

/// Views across the atlas, which go round the plant.
pub const AZIMUTHS: usize = 8;
/// Views down the atlas, which rise from level.
pub const ELEVATIONS: usize = 4;
/// Past this many mipmaps, views would run together.
pub const IMPOSTOR_MIPS: usize = 5;
const ELEVATION_STEP: f32 = 0.42;
/// Samples along a side of a texel.
const SAMPLES: usize = 2;
/// The alpha of a texel that is all plant. Filtering closes small gaps, so a half-covered one is left out.
const FULL_COVER: f32 = 222.0;
/// Texels along the side of the squares whose mean colours their empty texels.
const FILL: usize = 4;

/// The sum of what was seen: of solid parts, and of leaves. Each is a colour, and then a count.
#[derive(Default)]
pub(super) struct Tally([Vec4; 2]);

impl Tally {
    pub(super) fn color_and_leafiness(&self) -> (Vec3, f32) {
        let [solid, leaves] = self.0;
        let main = if leaves.w > 0.0 { leaves } else { solid };
        (
            (main.truncate() / main.w.max(1.0)).max(Vec3::splat(0.002)),
            leaves.w / (solid.w + leaves.w).max(1.0),
        )
    }
}

/// A colour and a count; and then a normal and a depth.
type Sums = [Vec4; 2];

fn add(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1]]
}

/// Its colour and cover, and then its normal and depth, with `texels` along a side of each view.
pub(super) fn draw(
    mesh: &Mesh,
    shape: &Shape,
    mipmaps: &[Vec<Bitmap>],
    texels: usize,
    tally: &mut Tally,
) -> [Texture; 2] {
    let [mut colors, mut normals] =
        [(); 2].map(|()| Bitmap::new([AZIMUTHS * texels, ELEVATIONS * texels]));
    for view in 0..AZIMUTHS * ELEVATIONS {
        let (column, row) = (view % AZIMUTHS, view / AZIMUTHS);
        let sums = draw_view(
            mesh,
            shape,
            mipmaps,
            texels,
            [column as f32 * TAU / AZIMUTHS as f32, row as f32 * ELEVATION_STEP],
            tally,
        );
        let square = |index: usize| index / texels / FILL * (texels / FILL) + index % texels / FILL;
        let mut near = vec![Sums::default(); (texels / FILL).pow(2)];
        sums.iter()
            .enumerate()
            .for_each(|(index, &own)| near[square(index)] = add(near[square(index)], own));
        let whole = near.iter().copied().fold([Vec4::W * 1e-6, Vec4::ZERO], add);
        for (index, own) in sums.iter().enumerate() {
            // An empty texel takes after what is near, so that filtering leaves no dark fringe.
            let [color, normal] = [*own, near[square(index)]]
                .into_iter()
                .find(|sums| sums[0].w > 0.0)
                .unwrap_or(whole);
            let [red, green, blue] = (color.truncate() / color.w).to_array().map(to_srgb);
            let at = (row * texels + index / texels) * AZIMUTHS * texels
                + column * texels
                + index % texels;
            colors.pixels[at] =
                [red, green, blue, (own[0].w / SAMPLES.pow(2) as f32 * FULL_COVER + 0.5) as u8];
            // Coarse steps show nowhere, and make the file much smaller.
            normals.pixels[at] = (normal / color.w * 15.5 + 16.0)
                .to_array()
                .map(|value| (value as u8).min(31) * 8 + 4);
        }
    }
    [Texture::Color(colors), Texture::Normals(normals)]
}

fn draw_view(
    mesh: &Mesh,
    shape: &Shape,
    mipmaps: &[Vec<Bitmap>],
    texels: usize,
    angles: [f32; 2],
    tally: &mut Tally,
) -> Vec<Sums> {
    let [(sin_round, cos_round), (sin_up, cos_up)] = angles.map(libm::sincosf);
    let toward = Vec3::new(sin_round * cos_up, sin_up, cos_round * cos_up);
    let right = Vec3::new(cos_round, 0.0, -sin_round);
    let (centre, half_height) = (Vec3::Y * shape.heights[1] / 2.0, shape.heights[1] / 2.0);
    let half = Vec3::new(
        shape.radius,
        (half_height * cos_up + shape.radius * sin_up).min(shape.radius.hypot(half_height)),
        shape.radius.max(half_height),
    ) * 1.04;
    let side = texels * SAMPLES;
    let places: Vec<Vec3> = mesh
        .vertices
        .iter()
        .map(|vertex| {
            let offset = Vec3::from(vertex.position) - centre;
            let seen =
                Vec3::new(offset.dot(right), offset.dot(right.cross(toward)), offset.dot(toward))
                    / half;
            ((seen.truncate() * 0.5 + 0.5) * side as f32).extend(seen.z)
        })
        .collect();
    // For each sample: how near its surface is, which triangle that is, where in it, and its texel.
    let mut hits = vec![(f32::MIN, 0, Vec3::ZERO, [0; 4]); side * side];
    let triangles = mesh.indices.as_chunks::<3>().0;
    for (number, corners) in triangles.iter().enumerate() {
        let (seen, vertices) = (
            corners.map(|index| places[index as usize]),
            corners.map(|index| &mesh.vertices[index as usize]),
        );
        let (flat, uvs) = (seen.map(Vec3::truncate), vertices.map(|vertex| Vec2::from(vertex.uv)));
        let levels = &mipmaps[usize::from(vertices[0].wind_and_textures[2])];
        let area = |[a, b, c]: [Vec2; 3]| (b - a).perp_dot(c - a).abs();
        let crowding = area(uvs) * levels[0].pixels.len() as f32 / area(flat).max(1e-6);
        let bitmap = &levels
            [((crowding as u32).max(1).ilog2() as usize / 2).min(levels.len().saturating_sub(6))];
        let (depths, heights) = (
            Vec3::from(seen.map(|at| at.z)),
            Vec3::from(vertices.map(|vertex| vertex.position[1])),
        );
        rasterise([side; 2], flat, |index, weights| {
            let depth = depths.dot(weights);
            if depth > hits[index].0 && heights.dot(weights) >= 0.0 {
                let uv = (uvs[0] * weights.x + uvs[1] * weights.y + uvs[2] * weights.z + 64.0)
                    * bitmap.size[0] as f32;
                let [x, y] = uv.to_array().map(|at| at as usize & (bitmap.size[0] - 1));
                let texel = bitmap.pixels[y * bitmap.size[0] + x];
                if texel[3] >= 128 {
                    hits[index] = (depth, number, weights, texel);
                }
            }
        });
    }
    let mut sums = vec![Sums::default(); texels * texels];
    for (index, &(depth, number, weights, texel)) in
        hits.iter().enumerate().filter(|(_, hit)| hit.0 > f32::MIN)
    {
        let vertices = triangles[number].map(|index| &mesh.vertices[index as usize]);
        let blend = |of: fn(&Vertex) -> Vec3| {
            of(vertices[0]) * weights.x + of(vertices[1]) * weights.y + of(vertices[2]) * weights.z
        };
        let color = (Vec3::from([0, 1, 2].map(|channel| from_srgb(texel[channel])))
            * blend(Vertex::tint))
        .extend(1.0);
        tally.0[usize::from(vertices[0].is_leaf())] += color;
        let sum = &mut sums[index / side / SAMPLES * texels + index % side / SAMPLES];
        *sum = add(*sum, [color, blend(Vertex::unit_normal).normalize_or_zero().extend(depth)]);
    }
    sums
}

/// Seen from all round: the area of its outline, that area's spread from side to side, and the height of its middle.
fn outline(mesh: &Mesh, shape: &Shape, mipmaps: &[Vec<Bitmap>]) -> Vec3 {
    const TEXELS: usize = 48;
    let views = (0..4).map(|view| {
        draw_view(
            mesh,
            shape,
            mipmaps,
            TEXELS,
            [view as f32 * TAU / 8.0, 0.0],
            &mut Tally::default(),
        )
    });
    let each = views.flat_map(|sums| sums.into_iter().enumerate()).map(|(index, [color, _])| {
        let at =
            (Vec2::new((index % TEXELS) as f32, (index / TEXELS) as f32) + 0.5) / TEXELS as f32;
        Vec3::new(1.0, (at.x - 0.5).powi(2), 1.0 - at.y) * color.w
    });
    let sum = each.sum::<Vec3>().max(Vec3::splat(1e-6));
    Vec3::new(sum.x, (sum.y / sum.x).sqrt(), sum.z / sum.x)
}

/// Stretches each coarser level, within the variant's bounds, to the outline of the finest.
pub(super) fn match_outlines(levels: &mut [Mesh], shape: &Shape, mipmaps: &[Vec<Bitmap>]) {
    let wanted = outline(&levels[0], shape, mipmaps);
    for mesh in &mut levels[1..] {
        let lack =
            (wanted / outline(mesh, shape, mipmaps)).clamp(Vec3::splat(0.7), Vec3::splat(1.4));
        let widening = lack.y.midpoint(lack.x / lack.z);
        for vertex in &mut mesh.vertices {
            let [x, y, z] = vertex.position;
            let level = (Vec2::new(x, z) * widening).clamp_length_max(shape.radius);
            vertex.position =
                [level.x, (y * lack.z).clamp(shape.heights[0], shape.heights[1]), level.y];
        }
    }
}
