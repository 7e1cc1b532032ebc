//! Tapering ribbons, four-cornered leaves and layered petals.

use glam::{Vec2, Vec3A};
use wold_core::noise::{mix, smoothstep};

use super::FlatMesh;
use crate::Dna;
use crate::color::{Hsv, POLLEN};
use crate::math::{descend, lot, signed_lot, sin_cos};
use crate::skeleton::{Joint, Skeleton, Spray};
use crate::spray::SprayPlan;
use crate::textures::petal_breadth;

type Colors = [[u8; 4]; 2];

struct Painter<'a> {
    skeleton: &'a Skeleton,
    dna: &'a Dna,
    plan: SprayPlan,
    /// By how much sprays are enlarged, since there are fewer than in 3D.
    boldness: f32,
    sway: [f32; 3],
    /// Scales distances, so that the farthest is 1.
    per_distance: f32,
    mesh: FlatMesh,
}

pub(super) fn mesh(skeleton: &Skeleton) -> FlatMesh {
    let (dna, share) = (&skeleton.dna, skeleton.dna.spray_share());
    let tips =
        skeleton.sprays.iter().map(|spray| spray.foot.distance + spray.length / skeleton.size);
    let farthest =
        skeleton.joints.iter().map(|joint| joint.distance).chain(tips).fold(1e-6, f32::max);
    let sway = dna.sway().map(|metres| metres * skeleton.size / dna.height);
    let boldness = mix(1.45, 1.0, smoothstep(0.05, 0.3, share));
    let mut painter = Painter {
        skeleton,
        dna,
        plan: bold_plan(dna, skeleton.grown_sprays),
        boldness,
        sway,
        per_distance: 1.0 / farthest,
        mesh: FlatMesh::default(),
    };
    // A shaded layer behind the wood gives the crown its mass, and a lit one in front its detail.
    let is_dense = dna.iterations > 0.0;
    let is_in_front = |spray: &&Spray| lot(spray.key, 7) < if is_dense { 0.72 } else { 0.5 };
    for spray in &skeleton.sprays {
        if is_dense && lot(spray.key, 9) < 0.7 && (dna.spray_forks > 0.0 || spray.is_blossom) {
            painter.backdrop(spray);
        }
    }
    for spray in skeleton.sprays.iter().filter(|spray| !is_in_front(spray)) {
        painter.spray(spray, painter.light(spray) * 0.5 - 0.6);
    }
    for limb in skeleton.limbs.iter().rev() {
        painter.ribbon(&skeleton.joints[limb.joints.clone()]);
    }
    painter.mark_bark();
    let mut front: Vec<(f32, &Spray)> = skeleton
        .sprays
        .iter()
        .filter(is_in_front)
        .map(|spray| (painter.light(spray), spray))
        .collect();
    front.sort_by(|a, b| a.0.total_cmp(&b.0));
    front.into_iter().for_each(|(light, spray)| painter.spray(spray, light));
    for (index, (foot, corners)) in skeleton.patches.iter().enumerate() {
        painter.fan(
            foot,
            corners.iter().map(|corner| corner.truncate()),
            painter.leaf_colors(0.5 * signed_lot(skeleton.seed, index as u32), 0.0),
        );
    }
    for flower in &skeleton.flowers {
        painter.flower(
            &flower.foot,
            flower.foot.position.truncate(),
            flower.radius * boldness,
            1.0,
            flower.key,
        );
    }
    painter.mesh
}

/// From 0 for broad leaves to 1 for needles.
fn needle(dna: &Dna) -> f32 {
    smoothstep(3.0, 6.0, dna.leaf_aspect_ratio)
}

/// Fewer and larger leaves than in 3D, on one stalk.
fn bold_plan(dna: &Dna, sprays: usize) -> SprayPlan {
    let (share, forked) = (dna.spray_share(), dna.spray_forks > 0.0);
    let is_needle = needle(dna);
    // A flat spray of needles is drawn as a close comb, and a tuft of them as a brush.
    let comb = is_needle * smoothstep(4.0, 9.0, dna.spray_forks);
    let leaves = if forked {
        mix(5.5, 9.0, is_needle) + 12.0 * share + dna.spray_forks * 0.15
    } else {
        (8.0 + 70.0 * share).min(2600.0 / sprays as f32 + 6.0)
    };
    let leaves = (leaves * libm::powf(dna.spray_leaves / 60.0, 0.08)).min(dna.spray_leaves);
    let bold = Dna {
        spray_forks: 0.0,
        spray_leaves: leaves,
        max_leaf_size: if forked {
            0.3 + 0.45 * dna.max_leaf_size + 0.12 * is_needle
        } else {
            dna.max_leaf_size.max(2.6 / (leaves + 3.0))
        },
        leaf_aspect_ratio: dna.leaf_aspect_ratio
            / (1.0 + dna.leaf_aspect_ratio * if forked { 0.14 } else { 0.015 })
            + if forked { 0.85 } else { 0.3 },
        leaf_angle: dna.leaf_angle * mix(1.0 + 0.015 * dna.spray_forks, 0.62, comb),
        ..dna.clone()
    };
    SprayPlan::of(&bold)
}

impl Painter<'_> {
    /// From about −0.5 to 1: the sun is high on the left, and each bough has its own tone.
    fn light(&self, spray: &Spray) -> f32 {
        let at = spray.curve[1] / self.skeleton.size;
        0.5 * (at.y - 0.55) - 0.4 * at.x
            + 0.3 * signed_lot(self.skeleton.seed, spray.bough)
            + 0.38 * signed_lot(spray.key, 8)
            + 0.2
    }

    fn leaf_colors(&self, light: f32, stray: f32) -> Colors {
        let Hsv(hue, saturation, value) = self.dna.leaf_hsv();
        // Unlit colour must be bright by itself.
        let color = Hsv(
            hue + stray * 20.0 * self.dna.color_variation,
            saturation * 1.06,
            mix(value, 1.0, 0.16),
        );
        [light - 0.9, light + 0.4]
            .map(|light| color.lit(light, 13.0 + 28.0 * self.dna.color_variation).srgb())
    }

    fn vertex(&mut self, at: Vec2, foot: &Joint, beyond: f32, colors: Colors) {
        let (size, [trunk, branch, leaf]) = (self.skeleton.size, self.sway);
        // Nothing of a built-in plant shows beneath the ground.
        let at = if self.dna.grammar.is_none() { at.with_y(at.y.max(0.0)) } else { at };
        let rise = (at.y / size).max(0.0);
        self.mesh.positions.push(at.into());
        self.mesh.colors.push(colors);
        let phase = at.dot(Vec2::new(0.9, 0.6)) / size;
        self.mesh
            .phases
            .push([phase + lot(self.skeleton.seed, 3), phase * 0.5 / self.dna.spray_share()]);
        self.mesh.distances.push(((foot.distance + beyond / size) * self.per_distance).min(1.0));
        self.mesh.sways.push([
            trunk * rise * rise,
            branch * foot.sway,
            leaf * (beyond / (size * self.dna.spray_share())).min(1.0),
        ]);
    }

    fn ribbon(&mut self, joints: &[Joint]) {
        let (first, bark) = (self.mesh.positions.len() as u32, self.dna.bark_hsv());
        let bark = Hsv(bark.0, bark.1 * 1.35, bark.2);
        let sides = [0.35, -0.55 - 0.45 * self.dna.bark_furrows]
            .map(|light| [light - 0.2, light + 0.5].map(|light| bark.lit(light, 7.0).srgb()));
        for (index, joint) in joints.iter().enumerate() {
            let [before, after] =
                [index.saturating_sub(1), (index + 1).min(joints.len() - 1)].map(|other| {
                    (joints[other].position - joint.position).truncate().normalize_or_zero()
                });
            let side = (after - before).normalize_or(Vec2::Y).perp();
            let radius = if joint.radius > 0.0 {
                joint.radius * 0.85 + self.skeleton.size * 0.001
            } else {
                0.0
            };
            for offset in [side, -side] {
                let at = joint.position.truncate() + offset * radius;
                self.vertex(at, joint, 0.0, sides[usize::from(offset.x - offset.y * 0.5 > 0.0)]);
            }
        }
        for low in (0..joints.len() as u32 - 1).map(|segment| first + 2 * segment) {
            self.mesh.indices.extend([low, low + 1, low + 2, low + 1, low + 3, low + 2]);
        }
    }

    /// Dashes across thick wood, as on a birch or a palm.
    fn mark_bark(&mut self) {
        let (skeleton, bark) = (self.skeleton, self.dna.bark_hsv());
        let colors = [Hsv(
            bark.0,
            bark.1 * 1.3,
            mix(bark.2, if bark.2 > 0.45 { 0.15 } else { 0.6 }, self.dna.bark_rings),
        )
        .srgb(); 2];
        let Some(trunk) = skeleton.limbs.first().filter(|_| self.dna.bark_rings > 0.1) else {
            return;
        };
        for (index, pair) in skeleton.joints[trunk.joints.clone()].windows(2).enumerate().skip(2) {
            let step = (pair[1].position - pair[0].position).truncate();
            let count = (step.length() / skeleton.size * 45.0 + 0.5) as u32;
            for mark in 0..count {
                let (key, t) = (
                    descend(skeleton.seed, index as u32 * 64 + mark),
                    (mark as f32 + 0.5) / count as f32,
                );
                let side = step.normalize_or(Vec2::Y).perp()
                    * mix(pair[0].radius, pair[1].radius, t)
                    * if mark % 2 == 0 { 0.88 } else { -0.88 };
                let edge = pair[0].position.truncate()
                    + step * (t + 0.3 * signed_lot(key, 1) / count as f32)
                    + side;
                self.leaf(
                    &pair[0],
                    (edge, -side * mix(0.8, 1.7, lot(key, 0))),
                    side.length() * 0.4,
                    0.15,
                    None,
                    colors,
                );
            }
        }
    }

    /// A kite. `beyond` is how far its foot is from the wood, if it flutters.
    fn leaf(
        &mut self,
        joint: &Joint,
        (foot, span): (Vec2, Vec2),
        width: f32,
        widest: f32,
        beyond: Option<f32>,
        colors: Colors,
    ) {
        let (first, length) = (self.mesh.positions.len() as u32, span.length().max(1e-9));
        let side = span.perp() * (0.5 * width / length);
        for (along, side) in [(0.0, Vec2::ZERO), (widest, -side), (1.0, Vec2::ZERO), (widest, side)]
        {
            self.vertex(
                foot + span * along + side,
                joint,
                beyond.map_or(0.0, |beyond| beyond + length * along),
                colors,
            );
        }
        self.mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }

    fn fan(&mut self, joint: &Joint, corners: impl Iterator<Item = Vec2> + Clone, colors: Colors) {
        let (first, count) = (self.mesh.positions.len() as u32, corners.clone().count() as u32);
        for at in std::iter::once(corners.clone().sum::<Vec2>() / count as f32).chain(corners) {
            self.vertex(at, joint, 0.0, colors);
        }
        self.mesh.indices.extend(
            (0..count)
                .flat_map(|corner| [first, first + 1 + corner, first + 1 + (corner + 1) % count]),
        );
    }

    /// A few broad, dark shapes that stand for all the leaves in a spray's shade.
    fn backdrop(&mut self, spray: &Spray) {
        let (foot, light) =
            (spray.foot.position.truncate(), -1.0 + 0.12 * signed_lot(spray.key, 10));
        // At the crown's rim it shrinks, or it would show as a shape of its own.
        let rim = smoothstep(0.5, 0.85, spray.foot.distance * self.per_distance)
            * (1.0 - needle(self.dna));
        let span = (spray.curve[1].truncate() - foot) * self.boldness * mix(0.62, 0.3, rim);
        let colors = if spray.is_blossom {
            self.petal_colors(0, light)
        } else {
            self.leaf_colors(light, 0.0)
        };
        for degrees in [-62.0, 0.0, 62.0] {
            let (sin, cos) = sin_cos(degrees * (1.0 - 0.4 * needle(self.dna)));
            let span = span.rotate(Vec2::new(cos, sin));
            self.leaf(
                &spray.foot,
                (foot - span * 0.3, span * 1.2),
                span.length() * mix(0.66, 0.4, needle(self.dna)),
                0.5,
                Some(0.0),
                colors,
            );
        }
    }

    fn spray(&mut self, spray: &Spray, light: f32) {
        let (foot, key) = (&spray.foot, spray.key);
        let (scale, origin) = (self.boldness, foot.position.truncate());
        let length = spray.length * scale;
        let place = |t: f32| {
            let (at, along): (Vec3A, Vec3A) = spray.at(t);
            (origin + (at.truncate() - origin) * scale, along.truncate().normalize_or(Vec2::Y))
        };
        let plan = self.plan;
        if spray.is_blossom {
            for (index, t) in [0.05, 0.3, 0.55].into_iter().enumerate() {
                let ((at, along), key) = (place(t), descend(key, index as u32));
                let radius = (length * (0.1 + 0.55 * self.dna.petal_size))
                    .min(self.skeleton.size * 0.08)
                    * mix(0.7, 1.1, lot(key, 0));
                self.flower(
                    foot,
                    at + along.perp() * length * 0.2 * signed_lot(key, 1),
                    radius,
                    light,
                    key,
                );
            }
            return;
        }
        if plan.leaves > 12 && self.dna.spray_forks == 0.0 && self.skeleton.grown_sprays < 100 {
            let colors = self.leaf_colors(light - 0.5, 0.0);
            for [from, to] in (0..6).map(|piece| {
                [piece, piece + 1].map(|end| end as f32 / 6.0 * (1.0 - 0.9 * plan.leaf_length))
            }) {
                let (start, span) = (place(from).0, place(to).0 - place(from).0);
                self.leaf(
                    foot,
                    (start - span * 0.3, span * 1.6),
                    length * 0.012,
                    0.5,
                    Some(from * length),
                    colors,
                );
            }
        }
        for leaf in plan.leaves(key) {
            let (at, along) = place(leaf.foot.y);
            // A long blade follows the curve that it lies along.
            let along = (along + place((leaf.foot.y + leaf.span.y).min(1.0)).1).normalize_or(along);
            let span = (along * leaf.span.y - along.perp() * leaf.span.x) * length;
            let light =
                light + 0.24 * signed_lot(leaf.key, 2) + 0.2 * span.y / (length * plan.leaf_length);
            let colors = self.leaf_colors(light, signed_lot(leaf.key, 3));
            let width = leaf.width * length * (1.0 - 0.25 * self.dna.leaf_lobes * lot(leaf.key, 4));
            self.leaf(
                foot,
                (at, span),
                width,
                mix(0.3, 0.64, self.dna.leaf_shape),
                Some(leaf.foot.y * length),
                colors,
            );
        }
    }

    fn petal_colors(&self, layer: u32, light: f32) -> Colors {
        let Hsv(hue, saturation, value) = self.dna.petal_hsv(layer);
        [light - 0.7, light].map(|light| {
            Hsv(hue + 6.0 * light, saturation + 0.08 - 0.15 * light, value * (0.98 + 0.1 * light))
                .srgb()
        })
    }

    fn flower(&mut self, joint: &Joint, middle: Vec2, radius: f32, light: f32, key: u32) {
        // Small flowers show one layer of few petals as well as they would show all.
        let is_small = radius < self.skeleton.size * 0.04
            && self.skeleton.sprays.len() > 100
            && self.dna.blossom > 0.0;
        let (count, layers) = if is_small {
            (self.dna.petal_count.min(6.0), 1.0)
        } else {
            (self.dna.petal_count, self.dna.petal_layers)
        };
        let breadth = (petal_breadth(self.dna) * self.dna.petal_count / count).min(0.95) * 0.95;
        let spoke = |turns: f32| {
            let (sin, cos) = sin_cos((turns + lot(key, 2)) * 360.0);
            Vec2::new(cos, sin)
        };
        for layer in 0..layers as u32 {
            let (length, light) = (
                radius * (1.0 - 0.24 * layer as f32),
                light.min(0.7) - 0.3 * (layers - 1.0 - layer as f32),
            );
            for petal in 0..count as u32 {
                let colors = self
                    .petal_colors(layer, light + 0.3 * signed_lot(key, 16 + layer * 32 + petal));
                let span = spoke((petal as f32 + 0.5 * layer as f32) / count) * length;
                self.leaf(
                    joint,
                    (middle, span),
                    length * breadth,
                    mix(0.4, 0.78, self.dna.petal_shape),
                    None,
                    colors,
                );
            }
        }
        let (sides, eye) = if is_small { (4, 0.15) } else { (8, 0.22) };
        self.fan(
            joint,
            (0..sides).map(|side| middle + spoke(side as f32 / sides as f32) * radius * eye),
            [POLLEN.srgb(); 2],
        );
    }
}
