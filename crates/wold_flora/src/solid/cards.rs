//! Sprays as bent cards, flowers as shallow cups, and a grammar's polygons.

use glam::Vec3;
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
        let stretch = [longer, (growth * growth / longer).min(longer * 3.0)];
        let mesh = super::with_room(self.triangles * 3 / 2 + skeleton.sprays.len(), self.triangles);
        let mut cutter = Cutter {
            cards: self,
            skeleton,
            crown,
            half_width: SprayPlan::of(dna).half_width(),
            stretch,
            mesh,
        };
        let keeps = |cutter: &Cutter, index: usize, triangles: usize| {
            evenly(index) < self.kept && cutter.mesh.indices.len() / 3 + triangles <= self.triangles
        };
        let mut index = 0;
        for bough in skeleton.sprays.chunk_by(|a, b| a.bough == b.bough) {
            let middle =
                bough.iter().map(|spray| spray.foot.position).sum::<Vec3>() / bough.len() as f32;
            for spray in bough {
                if keeps(&cutter, index, self.segments * if self.is_folded { 4 } else { 2 }) {
                    cutter.spray(spray, middle);
                }
                index += 1;
            }
        }
        for (index, flower) in skeleton.flowers.iter().enumerate() {
            if keeps(&cutter, index, FLOWER_TRIANGLES) {
                cutter.flower(flower, growth.min(1.8));
            }
        }
        for (index, (foot, corners)) in skeleton.patches.iter().enumerate() {
            if keeps(&cutter, index, corners.len()) {
                cutter.patch(foot, corners, growth.min(3.0), descend(skeleton.seed, index as u32));
            }
        }
        cutter.mesh
    }
}

impl Cutter<'_> {
    fn spray(&mut self, spray: &Spray, bough_middle: Vec3) {
        let (dna, stray) = (&self.skeleton.dna, scatter(spray.key));
        let (middle, heading) = spray.at(0.5);
        let heading = unit_or(heading, Vec3::Y);
        let ((out, tip_light), (_, foot_light)) =
            (self.crown.at(spray.curve[1]), self.crown.at(spray.foot.position));
        // Cards face out of the crown and up to the sky, like tiles on a roof.
        let facing = square_to(
            out * (1.0 - 0.8 * dna.flatness)
                + Vec3::Y * (0.3 + dna.flatness)
                + stray * mix(0.9, 0.3, dna.flatness),
            heading,
        );
        let side = heading.cross(facing);
        // Lit as part of its bough and of the crown, foliage has form instead of glitter.
        let rounded = out * 0.6 + unit_or(middle - bough_middle, out) * 0.5 + Vec3::Y * 0.25;
        let (cell, half_width) = match (spray.is_blossom, spray.key >> 31) {
            (true, _) => (Cell::Blossom, BLOSSOM_HALF_WIDTH),
            (false, 0) => (Cell::Leaves, self.half_width),
            (false, _) => (Cell::OtherLeaves, self.half_width),
        };
        let half_width = half_width * spray.length * self.stretch[1];
        let tint = self.tint(
            scatter(descend(self.skeleton.seed, spray.bough)) * 0.6 + stray * 0.4,
            spray.is_blossom,
        );
        // What grows to stand for others sinks into the crown, to keep its outline.
        let shift = middle - out * ((self.stretch[0] - 1.0) * spray.length * 0.3);
        let mirror = if spray.key >> 30 & 1 == 0 { 1.0 } else { -1.0 };
        let (columns, first): (&[f32], _) = (
            if self.cards.is_folded { &[-1.0, 0.0, 1.0] } else { &[-1.0, 1.0] },
            self.mesh.positions.len() as u32,
        );
        let segments = self.cards.segments;
        for row in 0..=segments {
            let t = row as f32 / segments as f32;
            let (at, along) = spray.at(t);
            let (at, face) = (
                shift + (at - middle) * self.stretch[0],
                if segments == 1 { facing } else { unit_or(side.cross(along), facing) },
            );
            // Blossom lets light through, and stays pale within.
            let light = mix(foot_light * 0.9, tip_light, t);
            let color = (tint
                * if spray.is_blossom {
                    Vec3::new(0.55, 0.35, 0.42).lerp(Vec3::ONE, light)
                } else {
                    Vec3::splat(light)
                })
            .extend(1.0)
            .to_array();
            let fold = if self.cards.is_folded { face * (half_width * -0.38) } else { Vec3::ZERO };
            let normal = rounded + face * 0.45;
            for &across in columns {
                let edge = side * across;
                self.vertex(
                    at + edge * half_width + fold * across.abs(),
                    normal + edge * 0.3,
                    cell.uv(across * mirror, t),
                    [spray.foot.sway, t],
                    color,
                );
            }
        }
        let stride = columns.len() as u32;
        for low in (0..segments as u32)
            .flat_map(|row| (0..stride - 1).map(move |column| first + row * stride + column))
        {
            self.mesh.indices.extend([
                low,
                low + 1,
                low + stride,
                low + 1,
                low + stride + 1,
                low + stride,
            ]);
        }
    }

    fn flower(&mut self, flower: &Flower, growth: f32) {
        let (stray, (out, light)) = (scatter(flower.key), self.crown.at(flower.foot.position));
        // It nods outwards, so that its face shows from the side.
        let facing = unit_or(
            flower.heading * 0.8 + unit_or(out.with_y(0.0), Vec3::Z) * 0.7 + stray * 0.45,
            Vec3::Y,
        );
        let (side, radius, first) =
            (square_to(stray, facing), flower.radius * growth, self.mesh.positions.len() as u32);
        let color = Vec3::splat(mix(0.7, 1.0, light)).extend(1.0).to_array();
        for [x, y] in [[0.0, 0.0], [-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]] {
            let offset = side * x + facing.cross(side) * y + facing * (0.05 + 0.4 * x * x);
            self.vertex(
                flower.foot.position + offset * radius,
                facing + Vec3::Y * 0.7,
                Cell::Flower.uv(x, y * 0.5 + 0.5),
                [flower.foot.sway, 0.0],
                color,
            );
        }
        self.mesh.indices.extend(
            (0..4).flat_map(|corner| [first, first + 1 + corner, first + 1 + (corner + 1) % 4]),
        );
    }

    /// A fan from the middle, which also fills the star-shaped outlines that leaves have.
    fn patch(&mut self, foot: &Joint, corners: &[Vec3], growth: f32, key: u32) {
        let (count, first) = (corners.len() as u32, self.mesh.positions.len() as u32);
        let middle = corners.iter().sum::<Vec3>() / count as f32;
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
        self.mesh.indices.extend(
            (0..count)
                .flat_map(|corner| [first, first + 1 + corner, first + 1 + (corner + 1) % count]),
        );
    }

    /// A colour that multiplies the texture, from numbers between −1 and 1.
    #[inline]
    fn tint(&self, stray: Vec3, is_blossom: bool) -> Vec3 {
        let amount =
            (0.25 + self.skeleton.dna.color_variation) * if is_blossom { 0.1 } else { 0.4 };
        (Vec3::ONE + (Vec3::new(1.0, 0.25, -0.3) * stray.x + stray.y * 0.5 - 0.25) * amount)
            .clamp(Vec3::splat(0.1), Vec3::ONE)
    }

    #[inline]
    fn vertex(
        &mut self,
        position: Vec3,
        normal: Vec3,
        uv: [f32; 2],
        wind: [f32; 2],
        color: [f32; 4],
    ) {
        self.mesh.positions.push(position.into());
        self.mesh.normals.push(unit_or(normal, Vec3::Y).into());
        self.mesh.uvs[0].push(uv);
        self.mesh.uvs[1].push(wind);
        self.mesh.colors.push(color);
    }
}
