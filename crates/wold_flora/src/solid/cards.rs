//! Foliage as cards: sprays are bent strips, flowers are shallow cups, and a grammar's polygons are fans.

use glam::Vec3A;
use wold_core::noise::mix;
use wold_mesh::Geometry;

use super::card_plan::{CardPlan, FLOWER_TRIANGLES};
use super::crown::Crown;
use crate::math::{normalize_or, orthonormalize};
use crate::random::{child_key, random_vector};
use crate::skeleton::{Flower, LeafPolygon, Skeleton, Spray};
use crate::spray::SprayLayout;
use crate::textures::{AtlasCell, BLOSSOM_HALF_WIDTH, SOLID_LEAF_UV};

/// Where the vertices of each row lie across a card, from −1 to 1.
const FLAT_COLUMNS: [f32; 2] = [-1.0, 1.0];
/// Where the vertices of each row lie across a card that is creased along its stalk.
const FOLDED_COLUMNS: [f32; 3] = [-1.0, 0.0, 1.0];
/// How far the edges of a creased card are folded back, as a share of its half width.
const FOLD_DEPTH: f32 = 0.38;
/// What multiplies the colour of blossom in full shade. It lets light through, and so stays pale.
const SHADED_BLOSSOM: Vec3A = Vec3A::new(0.55, 0.35, 0.42);

/// What the sprays on one main branch share.
struct Bough {
    /// The mean of their feet.
    centre: Vec3A,
    /// Three random numbers from −1 to 1, for their tint.
    tone: Vec3A,
}

/// The state of one plant's foliage mesh while it is filled in.
struct CardBuilder<'a> {
    skeleton: &'a Skeleton,
    crown: &'a Crown,
    /// The quads along each spray.
    segments: usize,
    /// Half the width of a spray of leaves, as a share of its length.
    spray_half_width: f32,
    /// By how much the sprays that are kept are lengthened, to make up for the others.
    length_scale: f32,
    /// By how much the sprays that are kept are widened.
    width_scale: f32,
    mesh: Geometry,
    /// How many of the mesh's vertices are filled in.
    vertex_count: usize,
    /// How many of the mesh's triangles are filled in.
    triangle_count: usize,
}

/// Builds the foliage mesh that `plan` describes.
pub(super) fn mesh(plan: &CardPlan, skeleton: &Skeleton, crown: &Crown) -> Geometry {
    // What is kept grows, to cover as much as all did. Cards that were all but hidden need no making up for.
    let enlargement = mix(1.0, 1.0 / plan.kept_share.sqrt(), 0.75);
    // Long fronds mostly widen.
    let spray_share = skeleton.dna.spray_share();
    let length_scale =
        mix(enlargement, 1.0, (spray_share * 3.0).min(1.0) * 0.9).min(1.0 + 0.3 / spray_share);
    let spray_half_width = SprayLayout::new(&skeleton.dna).half_width();
    let max_width_scale = (0.45 / (spray_half_width * spray_share)).clamp(1.0, length_scale * 3.0);

    let selection = plan.select(skeleton);
    let mut builder = CardBuilder {
        skeleton,
        crown,
        segments: plan.segments,
        spray_half_width,
        length_scale,
        width_scale: (enlargement * enlargement / length_scale).min(max_width_scale),
        mesh: super::zeroed_geometry(selection.vertex_count, selection.triangle_count),
        vertex_count: 0,
        triangle_count: 0,
    };
    builder.add_sprays(selection.sprays, plan.is_folded);
    for index in selection.flowers {
        builder.add_flower(&skeleton.flowers[index], enlargement.min(1.8));
    }
    for index in selection.polygons {
        let key = child_key(skeleton.seed, index as u32);
        builder.add_polygon(&skeleton.polygons[index], enlargement.min(3.0), key);
    }
    builder.mesh
}

impl CardBuilder<'_> {
    /// Adds the sprays with these indices, which are in rising order, bough by bough.
    fn add_sprays(&mut self, indices: Vec<usize>, is_folded: bool) {
        let skeleton = self.skeleton;
        let mut indices = indices.into_iter().peekable();
        let mut bough_end = 0;
        for sprays in skeleton.sprays.chunk_by(|a, b| a.bough == b.bough) {
            let feet = sprays.iter().map(|spray| spray.foot.position);
            let bough = Bough {
                centre: feet.sum::<Vec3A>() / sprays.len() as f32,
                tone: random_vector(child_key(skeleton.seed, sprays[0].bough)),
            };
            bough_end += sprays.len();
            while let Some(index) = indices.next_if(|&index| index < bough_end) {
                if is_folded {
                    self.add_spray(&skeleton.sprays[index], FOLDED_COLUMNS, &bough);
                } else {
                    self.add_spray(&skeleton.sprays[index], FLAT_COLUMNS, &bough);
                }
            }
        }
    }

    /// Adds a spray as a grid, with a row of `N` vertices at each step along its curve.
    fn add_spray<const N: usize>(&mut self, spray: &Spray, columns: [f32; N], bough: &Bough) {
        let flatness = self.skeleton.dna.flatness;
        let jitter = random_vector(spray.key);
        let (middle, tangent) = spray.position_and_tangent(0.5);
        let heading = normalize_or(tangent, Vec3A::Y);
        let at_tip = self.crown.sample(spray.tip);
        let foot_light = self.crown.sample(spray.foot.position).light;
        let outward = at_tip.outward;

        // Cards face out of the crown and up to the sky, like tiles on a roof.
        let wanted_facing = outward * (1.0 - 0.8 * flatness)
            + Vec3A::Y * (0.3 + flatness)
            + jitter * mix(0.9, 0.3, flatness);
        let facing = orthonormalize(wanted_facing, heading);
        let side = heading.cross(facing);
        // Lit as part of its bough and of the crown, foliage has form instead of glitter.
        let out_of_bough = normalize_or(middle - bough.centre, outward);
        let crown_normal = outward * 0.6 + out_of_bough * 0.5 + Vec3A::Y * 0.25;

        // The key's top two bits choose between the two pictures of leaves, and whether to mirror it.
        let cell = if spray.is_blossom {
            AtlasCell::Blossom
        } else if spray.key >> 31 == 0 {
            AtlasCell::Leaves
        } else {
            AtlasCell::OtherLeaves
        };
        let mirror = if spray.key >> 30 & 1 == 0 { 1.0 } else { -1.0 };
        let half_width = if spray.is_blossom { BLOSSOM_HALF_WIDTH } else { self.spray_half_width };
        let half_width = half_width * spray.length * self.width_scale;
        let tint = self.tint(bough.tone * 0.6 + jitter * 0.4, spray.is_blossom);
        // What grows to stand for others sinks into the crown, to keep its outline.
        let sunken_middle = middle - outward * ((self.length_scale - 1.0) * spray.length * 0.3);

        let first_vertex = self.vertex_count as u32;
        let t_per_row = 1.0 / self.segments as i32 as f32;
        for row in 0..=self.segments {
            let t = (row as i32 as f32 * t_per_row).min(1.0);
            let (on_curve, tangent) = spray.position_and_tangent(t);
            let centre = sunken_middle + (on_curve - middle) * self.length_scale;
            let face =
                if self.segments == 1 { facing } else { normalize_or(side.cross(tangent), facing) };
            let fold = if N == 3 { face * (half_width * -FOLD_DEPTH) } else { Vec3A::ZERO };
            let normal = crown_normal + face * 0.45;
            let light = mix(foot_light * 0.9, at_tip.light, t);
            let shade = if spray.is_blossom {
                SHADED_BLOSSOM.lerp(Vec3A::ONE, light)
            } else {
                Vec3A::splat(light)
            };

            let vertices = self.vertex_count..self.vertex_count + N;
            let Geometry { positions, normals, uvs: [uvs, wind_weights], colors, .. } =
                &mut self.mesh;
            let positions = &mut positions[vertices.clone()];
            let normals = &mut normals[vertices.clone()];
            let uvs = &mut uvs[vertices.clone()];
            for (column, across) in columns.into_iter().enumerate() {
                positions[column] =
                    (centre + side * (across * half_width) + fold * across.abs()).into();
                normals[column] = normalize_or(normal + side * (across * 0.3), Vec3A::Y).into();
                uvs[column] = cell.uv(across * mirror, t);
            }
            wind_weights[vertices.clone()].fill([spray.foot.sway, t]);
            colors[vertices].fill((tint * shade).extend(1.0).to_array());
            self.vertex_count += N;
        }
        self.add_grid_triangles(first_vertex, N as u32);
    }

    /// Adds a flower as a square cup: four corners round a middle.
    fn add_flower(&mut self, flower: &Flower, enlargement: f32) {
        let jitter = random_vector(flower.key);
        let in_crown = self.crown.sample(flower.foot.position);
        // It nods outwards, so that its face shows from the side.
        let nod = normalize_or(in_crown.outward.with_y(0.0), Vec3A::Z);
        let facing = normalize_or(flower.heading * 0.8 + nod * 0.7 + jitter * 0.45, Vec3A::Y);
        let side = orthonormalize(jitter, facing);
        let radius = flower.radius * enlargement;
        let color = Vec3A::splat(mix(0.7, 1.0, in_crown.light));

        let hub = self.vertex_count as u32;
        for [x, y] in [[0.0, 0.0], [-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]] {
            let offset = side * x + facing.cross(side) * y + facing * (0.05 + 0.4 * x * x);
            let position = flower.foot.position + offset * radius;
            let uv = AtlasCell::Flower.uv(x, y * 0.5 + 0.5);
            self.add_vertex(position, facing + Vec3A::Y * 0.7, uv, [flower.foot.sway, 0.0], color);
        }
        self.add_fan_triangles(hub, FLOWER_TRIANGLES as u32);
    }

    /// Adds a polygon as a fan from its middle, which also fills the star-shaped outlines that leaves have.
    fn add_polygon(&mut self, polygon: &LeafPolygon, enlargement: f32, key: u32) {
        let LeafPolygon { foot, corners } = polygon;
        let middle = corners.iter().sum::<Vec3A>() / corners.len() as f32;
        let in_crown = self.crown.sample(middle);
        let outward = in_crown.outward;
        let area_vectors = corners.array_windows().map(|&[a, b]| (a - middle).cross(b - middle));
        let face = normalize_or(area_vectors.sum(), outward);
        let normal = outward + face * 0.7_f32.copysign(face.dot(outward));
        let color = self.tint(random_vector(key), false) * in_crown.light;
        let spray_length = self.skeleton.size * self.skeleton.dna.spray_share();

        let hub = self.vertex_count as u32;
        for &point in std::iter::once(&middle).chain(corners) {
            let position = middle + (point - middle) * enlargement;
            let flutter = (point.distance(foot.position) / spray_length).min(1.0);
            self.add_vertex(position, normal, SOLID_LEAF_UV, [foot.sway, flutter], color);
        }
        self.add_fan_triangles(hub, corners.len() as u32);
    }

    /// A colour that multiplies the texture. The x of `tone` warms it and the y brightens it, each from −1 to 1.
    #[inline]
    fn tint(&self, tone: Vec3A, is_blossom: bool) -> Vec3A {
        const WARMER: Vec3A = Vec3A::new(1.0, 0.25, -0.3);
        let strength = if is_blossom { 0.1 } else { 0.4 };
        let amount = (0.25 + self.skeleton.dna.color_variation) * strength;
        let shift = WARMER * tone.x + tone.y * 0.5 - 0.25;
        (Vec3A::ONE + shift * amount).clamp(Vec3A::splat(0.1), Vec3A::ONE)
    }

    #[inline]
    fn add_vertex(
        &mut self,
        position: Vec3A,
        normal: Vec3A,
        uv: [f32; 2],
        wind: [f32; 2],
        color: Vec3A,
    ) {
        let index = self.vertex_count;
        let Geometry { positions, normals, uvs: [uvs, wind_weights], colors, .. } = &mut self.mesh;
        positions[index] = position.into();
        normals[index] = normalize_or(normal, Vec3A::Y).into();
        uvs[index] = uv;
        wind_weights[index] = wind;
        colors[index] = color.extend(1.0).to_array();
        self.vertex_count += 1;
    }

    #[inline]
    fn add_triangle(&mut self, corners: [u32; 3]) {
        let (triangles, _) = self.mesh.indices.as_chunks_mut();
        triangles[self.triangle_count] = corners;
        self.triangle_count += 1;
    }

    /// Joins a spray's rows of `columns` vertices, which start at `first_vertex`.
    #[inline]
    fn add_grid_triangles(&mut self, first_vertex: u32, columns: u32) {
        for row in 0..self.segments as u32 {
            for column in 0..columns - 1 {
                let low = first_vertex + row * columns + column;
                let high = low + columns;
                self.add_triangle([low, low + 1, high]);
                self.add_triangle([low + 1, high + 1, high]);
            }
        }
    }

    /// Joins the vertex `hub` to the ring of `count` vertices after it.
    fn add_fan_triangles(&mut self, hub: u32, count: u32) {
        for corner in 0..count {
            self.add_triangle([hub, hub + 1 + corner, hub + 1 + (corner + 1) % count]);
        }
    }
}
