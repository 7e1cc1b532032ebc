//! The wood of a 2D plant: tapering ribbons, and marks on the trunk's bark.

use glam::Vec2;
use wold_core::noise::mix;

use super::painter::{Kite, Painter};
use crate::color::Hsv;
use crate::random::{child_key, random_signed, random_unit};
use crate::skeleton::Joint;

/// How many marks there are along a length of trunk as long as the plant is high.
const MARK_DENSITY: f32 = 45.0;
/// The segments of a trunk's flared foot, which have no marks.
const FOOT_SEGMENTS: usize = 2;

impl Painter<'_> {
    /// Adds a limb as a strip with two vertices at each joint. Its upper left edge is lit.
    pub(super) fn add_ribbon(&mut self, joints: &[Joint]) {
        let mut bark = self.dna.bark_hsv();
        bark.saturation *= 1.35;
        let colors_in =
            |light: f32| [light - 0.2, light + 0.5].map(|light| bark.lit(light, 7.0).srgb());
        let lit_colors = colors_in(0.35);
        let shaded_colors = colors_in(-0.55 - 0.45 * self.dna.bark_furrows);

        let first = self.next_vertex();
        let last_joint = joints.len() - 1;
        for (index, joint) in joints.iter().enumerate() {
            let towards =
                |other: &Joint| (other.position - joint.position).truncate().normalize_or_zero();
            let backward = towards(&joints[index.saturating_sub(1)]);
            let forward = towards(&joints[(index + 1).min(last_joint)]);
            let side = (forward - backward).normalize_or(Vec2::Y).perp();
            // Twigs are thickened a little, so that they show.
            let half_width = if joint.radius > 0.0 {
                joint.radius * 0.85 + self.skeleton.size * 0.001
            } else {
                0.0
            };
            for outward in [side, -side] {
                let is_shaded = outward.x - outward.y * 0.5 > 0.0;
                let colors = if is_shaded { shaded_colors } else { lit_colors };
                self.add_vertex(
                    joint.position.truncate() + outward * half_width,
                    joint,
                    0.0,
                    colors,
                );
            }
        }
        for segment in 0..last_joint as u32 {
            let low = first + 2 * segment;
            self.mesh.indices.extend([low, low + 1, low + 2, low + 1, low + 3, low + 2]);
        }
    }

    /// Adds dashes across the trunk, as on a birch or a palm. They start from its left and right edge in turn.
    pub(super) fn add_bark_marks(&mut self) {
        let skeleton = self.skeleton;
        let Some(trunk) = skeleton.limbs.first() else { return };
        if self.dna.bark_rings <= 0.1 {
            return;
        }
        // Marks are dark on pale bark, and pale on dark.
        let bark = self.dna.bark_hsv();
        let contrasting_value = if bark.value > 0.45 { 0.15 } else { 0.6 };
        let color = Hsv {
            hue: bark.hue,
            saturation: bark.saturation * 1.3,
            value: mix(bark.value, contrasting_value, self.dna.bark_rings),
        };
        let colors = [color.srgb(); 2];

        let segments = skeleton.joints_of(trunk).array_windows().enumerate();
        for (index, [from, to]) in segments.skip(FOOT_SEGMENTS) {
            let step = (to.position - from.position).truncate();
            let left = step.normalize_or(Vec2::Y).perp();
            let count = (step.length() / skeleton.size * MARK_DENSITY + 0.5) as u32;
            for mark in 0..count {
                let key = child_key(skeleton.seed, index as u32 * 64 + mark);
                let along = (mark as f32 + 0.5) / count as f32;
                let jittered = along + 0.3 * random_signed(key, 1) / count as f32;
                let side = if mark % 2 == 0 { 0.88 } else { -0.88 };
                let to_edge = left * mix(from.radius, to.radius, along) * side;
                let dash = Kite {
                    foot: from.position.truncate() + step * jittered + to_edge,
                    span: -to_edge * mix(0.8, 1.7, random_unit(key, 0)),
                    width: to_edge.length() * 0.4,
                    widest_at: 0.15,
                    from_wood: None,
                    colors,
                };
                self.add_kite(from, dash);
            }
        }
    }
}
