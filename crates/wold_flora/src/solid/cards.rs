//! Sprays as bent cards, flowers as shallow cups, and a grammar's polygons.

use glam::Vec3A;
use wold_core::noise::mix;
use wold_mesh::Geometry;

use super::crown::Crown;
use crate::math::{descend, evenly, scatter, square_to, unit_or};
use crate::skeleton::{Flower, Joint, Skeleton, Spray};
use crate::spray::SprayPlan;
use crate::textures::{BLOSSOM_HALF_WIDTH, Cell, SOLID_LEAF};

const MAX_SEGMENTS: usize = 7;
const FLOWER_TRIANGLES: usize = 4;

/// How finely foliage is cut, and how much of it is kept.
pub(super) struct Cards {
    segments: usize,
    /// Whether a card is creased along its stalk, so that it shows from the side too.
    is_folded: bool,
    /// What is kept grows, to cover as much as all did.
    kept: f32,
    /// At most.
    pub(super) triangles: usize,
}

/// What all of one plant's cards share.
struct Cutter<'a> {
    cards: &'a Cards,
    skeleton: &'a Skeleton,
    crown: &'a Crown,
    half_width: f32,
    /// By how much kept sprays are longer, and wider.
    stretch: [f32; 2],
    mesh: Geometry,
    /// How many of the mesh's are filled in.
    vertices: usize,
    triangles: usize,
}

impl Cards {
    pub(super) fn within(skeleton: &Skeleton, budget: usize) -> Self {
        let dna = &skeleton.dna;
        let most = ((1.0 + 20.0 * dna.spray_share() * (0.15 + dna.droop)) as usize)
            .min(if skeleton.sprays.len() > 300 { 4 } else { MAX_SEGMENTS });
        let others = skeleton.flowers.len() * FLOWER_TRIANGLES
            + skeleton.patches.iter().map(|(_, corners)| corners.len()).sum::<usize>();
        let cut = |segments: usize, is_folded: bool| Self {
            segments,
            is_folded,
            kept: 1.0,
            triangles: others + skeleton.sprays.len() * segments * if is_folded { 4 } else { 2 },
        };
        let fewest = most.div_ceil(3).min(2);
        let folded = (most.div_ceil(2)..=most).rev().map(|segments| cut(segments, true));
        let fitting = folded
            .chain((fewest..=most).rev().map(|segments| cut(segments, false)))
            .find(|cards| cards.triangles <= budget);
        fitting.unwrap_or_else(|| {
            let all = cut(fewest, false);
            Self { kept: budget as f32 / all.triangles as f32, triangles: budget, ..all }
        })
    }

    pub(super) fn mesh(&self, skeleton: &Skeleton, crown: &Crown) -> Geometry {
        let (dna, growth) = (&skeleton.dna, 1.0 / self.kept.sqrt());
        // Cards that were all but hidden need no making up for, and long fronds only widen.
        let growth = mix(1.0, growth, 0.75);
        let longer = mix(growth, 1.0, (dna.spray_share() * 3.0).min(1.0) * 0.9)
            .min(1.0 + 0.3 / dna.spray_share());
        let half_width = SprayPlan::of(dna).half_width();
        let widest = (0.45 / (half_width * dna.spray_share())).clamp(1.0, longer * 3.0);
        let stretch = [longer, (growth * growth / longer).min(widest)];
        let columns = if self.is_folded { 3 } else { 2 };
        let (mut vertices, mut triangles) = (0, 0);
        let mut keep = |count: usize, size: &dyn Fn(usize) -> [usize; 2]| {
            let mut kept = Vec::with_capacity(count);
            for index in (0..count).filter(|&index| evenly(index) < self.kept) {
                let [more_vertices, more_triangles] = size(index);
                if triangles + more_triangles <= self.triangles {
                    (vertices, triangles) = (vertices + more_vertices, triangles + more_triangles);
                    kept.push(index);
                }
            }
            kept
        };
        let sprays = keep(skeleton.sprays.len(), &|_| {
            [(self.segments + 1) * columns, self.segments * (columns - 1) * 2]
        });
        let flowers = keep(skeleton.flowers.len(), &|_| [FLOWER_TRIANGLES + 1, FLOWER_TRIANGLES]);
        let patches = keep(skeleton.patches.len(), &|index| {
            [1, 0].map(|middle| skeleton.patches[index].1.len() + middle)
        });

        let mesh = super::blank(vertices, triangles);
        let mut cutter = Cutter {
            cards: self,
            skeleton,
            crown,
            half_width,
            stretch,
            mesh,
            vertices: 0,
            triangles: 0,
        };
        let (mut sprays, mut end) = (sprays.into_iter().peekable(), 0);
        for bough in skeleton.sprays.chunk_by(|a, b| a.bough == b.bough) {
            let middle =
                bough.iter().map(|spray| spray.foot.position).sum::<Vec3A>() / bough.len() as f32;
            let tone = scatter(descend(skeleton.seed, bough[0].bough));
            end += bough.len();
            while let Some(index) = sprays.next_if(|&index| index < end) {
                match self.is_folded {
                    true => cutter.spray(&skeleton.sprays[index], [-1.0, 0.0, 1.0], middle, tone),
                    false => cutter.spray(&skeleton.sprays[index], [-1.0, 1.0], middle, tone),
                }
            }
        }
        flowers
            .into_iter()
            .for_each(|index| cutter.flower(&skeleton.flowers[index], growth.min(1.8)));
        for index in patches {
            let (foot, corners) = &skeleton.patches[index];
            cutter.patch(foot, corners, growth.min(3.0), descend(skeleton.seed, index as u32));
        }
        cutter.mesh
    }
}

impl Cutter<'_> {
    fn spray<const N: usize>(
        &mut self,
        spray: &Spray,
        columns: [f32; N],
        bough_middle: Vec3A,
        bough_tone: Vec3A,
    ) {
        let (dna, stray) = (&self.skeleton.dna, scatter(spray.key));
        let (middle, heading) = spray.at(0.5);
        let heading = unit_or(heading, Vec3A::Y);
        let ((out, tip_light), (_, foot_light)) =
            (self.crown.at(spray.curve[1]), self.crown.at(spray.foot.position));
        // Cards face out of the crown and up to the sky, like tiles on a roof.
        let facing = square_to(
            out * (1.0 - 0.8 * dna.flatness)
                + Vec3A::Y * (0.3 + dna.flatness)
                + stray * mix(0.9, 0.3, dna.flatness),
            heading,
        );
        let side = heading.cross(facing);
        // Lit as part of its bough and of the crown, foliage has form instead of glitter.
        let rounded = out * 0.6 + unit_or(middle - bough_middle, out) * 0.5 + Vec3A::Y * 0.25;
        let (cell, half_width) = match (spray.is_blossom, spray.key >> 31) {
            (true, _) => (Cell::Blossom, BLOSSOM_HALF_WIDTH),
            (false, 0) => (Cell::Leaves, self.half_width),
            (false, _) => (Cell::OtherLeaves, self.half_width),
        };
        let half_width = half_width * spray.length * self.stretch[1];
        let tint = self.tint(bough_tone * 0.6 + stray * 0.4, spray.is_blossom);
        // What grows to stand for others sinks into the crown, to keep its outline.
        let shift = middle - out * ((self.stretch[0] - 1.0) * spray.length * 0.3);
        let mirror = if spray.key >> 30 & 1 == 0 { 1.0 } else { -1.0 };
        let (first, segments) = (self.vertices as u32, self.cards.segments);
        let per_segment = 1.0 / segments as i32 as f32;
        for row in 0..=segments {
            let t = (row as i32 as f32 * per_segment).min(1.0);
            let (at, along) = spray.at(t);
            let (at, face) = (
                shift + (at - middle) * self.stretch[0],
                if segments == 1 { facing } else { unit_or(side.cross(along), facing) },
            );
            // Blossom lets light through, and stays pale within.
            let light = mix(foot_light * 0.9, tip_light, t);
            let color = (tint
                * if spray.is_blossom {
                    Vec3A::new(0.55, 0.35, 0.42).lerp(Vec3A::ONE, light)
                } else {
                    Vec3A::splat(light)
                })
            .extend(1.0)
            .to_array();
            let fold = if N == 3 { face * (half_width * -0.38) } else { Vec3A::ZERO };
            let (normal, span) = (rounded + face * 0.45, self.vertices..self.vertices + N);
            let Geometry { positions, normals, uvs: [uvs, weights], colors, .. } = &mut self.mesh;
            let (positions, normals, uvs) =
                (&mut positions[span.clone()], &mut normals[span.clone()], &mut uvs[span.clone()]);
            for (column, across) in columns.into_iter().enumerate() {
                positions[column] =
                    (at + side * (across * half_width) + fold * across.abs()).into();
                normals[column] = unit_or(normal + side * (across * 0.3), Vec3A::Y).into();
                uvs[column] = cell.uv(across * mirror, t);
            }
            weights[span.clone()].fill([spray.foot.sway, t]);
            colors[span].fill(color);
            self.vertices += N;
        }
        let stride = N as u32;
        for row in 0..segments as u32 {
            for low in (0..stride - 1).map(|column| first + row * stride + column) {
                self.triangle([low, low + 1, low + stride]);
                self.triangle([low + 1, low + stride + 1, low + stride]);
            }
        }
    }

    fn flower(&mut self, flower: &Flower, growth: f32) {
        let (stray, (out, light)) = (scatter(flower.key), self.crown.at(flower.foot.position));
        // It nods outwards, so that its face shows from the side.
        let facing = unit_or(
            flower.heading * 0.8 + unit_or(out.with_y(0.0), Vec3A::Z) * 0.7 + stray * 0.45,
            Vec3A::Y,
        );
        let (side, radius, first) =
            (square_to(stray, facing), flower.radius * growth, self.vertices as u32);
        let color = Vec3A::splat(mix(0.7, 1.0, light)).extend(1.0).to_array();
        for [x, y] in [[0.0, 0.0], [-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]] {
            let offset = side * x + facing.cross(side) * y + facing * (0.05 + 0.4 * x * x);
            self.vertex(
                flower.foot.position + offset * radius,
                facing + Vec3A::Y * 0.7,
                Cell::Flower.uv(x, y * 0.5 + 0.5),
                [flower.foot.sway, 0.0],
                color,
            );
        }
        self.fan(first, FLOWER_TRIANGLES as u32);
    }

    /// A fan from the middle, which also fills the star-shaped outlines that leaves have.
    fn patch(&mut self, foot: &Joint, corners: &[Vec3A], growth: f32, key: u32) {
        let (count, first) = (corners.len() as u32, self.vertices as u32);
        let middle = corners.iter().sum::<Vec3A>() / count as f32;
        let (out, light) = self.crown.at(middle);
        let face = unit_or(
            corners.windows(2).map(|pair| (pair[0] - middle).cross(pair[1] - middle)).sum(),
            out,
        );
        let (normal, color) = (
            out + face * 0.7_f32.copysign(face.dot(out)),
            (self.tint(scatter(key), false) * light).extend(1.0).to_array(),
        );
        for &corner in std::iter::once(&middle).chain(corners) {
            let flutter = (corner.distance(foot.position)
                / (self.skeleton.size * self.skeleton.dna.spray_share()))
            .min(1.0);
            self.vertex(
                middle + (corner - middle) * growth,
                normal,
                SOLID_LEAF,
                [foot.sway, flutter],
                color,
            );
        }
        self.fan(first, count);
    }

    /// A colour that multiplies the texture, from numbers between −1 and 1.
    #[inline]
    fn tint(&self, stray: Vec3A, is_blossom: bool) -> Vec3A {
        let amount =
            (0.25 + self.skeleton.dna.color_variation) * if is_blossom { 0.1 } else { 0.4 };
        (Vec3A::ONE + (Vec3A::new(1.0, 0.25, -0.3) * stray.x + stray.y * 0.5 - 0.25) * amount)
            .clamp(Vec3A::splat(0.1), Vec3A::ONE)
    }

    #[inline]
    fn vertex(
        &mut self,
        position: Vec3A,
        normal: Vec3A,
        uv: [f32; 2],
        wind: [f32; 2],
        color: [f32; 4],
    ) {
        let (mesh, index) = (&mut self.mesh, self.vertices);
        (mesh.positions[index], mesh.normals[index]) =
            (position.into(), unit_or(normal, Vec3A::Y).into());
        (mesh.uvs[0][index], mesh.uvs[1][index], mesh.colors[index]) = (uv, wind, color);
        self.vertices += 1;
    }

    #[inline]
    fn triangle(&mut self, corners: [u32; 3]) {
        self.mesh.indices.as_chunks_mut().0[self.triangles] = corners;
        self.triangles += 1;
    }

    /// Joins the vertex `middle` to the ring of those after it.
    fn fan(&mut self, middle: u32, ring: u32) {
        (0..ring).for_each(|corner| {
            self.triangle([middle, middle + 1 + corner, middle + 1 + (corner + 1) % ring])
        });
    }
}
