//! Sums the effects of stamp primitives in fixed point, so that their order cannot matter.
//!
//! `draw_masks.wgsl` does the same sums on the GPU, so change both together.

use glam::DVec2;

use super::primitive::Influence;
use super::{LEVEL_STEPS_PER_METRE, StampPrimitive};

/// The number 1 in the fixed point that weights, depths and holes are summed in.
pub(crate) const FIXED_ONE: u32 = 65_535;

/// Rounds a share to fixed point, stopping at 1.
pub(super) fn to_fixed(share: f32) -> u32 {
    (share.min(1.0) * FIXED_ONE as f32 + 0.5) as u32
}

/// Whether a cell is a hole, given the sum of [`StampPrimitive::hole_at`] over the primitives there.
#[inline]
pub(crate) fn is_hole(sum: u32) -> bool {
    sum > FIXED_ONE / 2
}

/// What stamp primitives do to the height of one place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HeightSum {
    /// The sum of the weights of the primitives that level.
    pull: i64,
    /// The sum of their levels, each times its weight.
    weighted_levels: i64,
    /// The sum of the depths, as shares of the world's `max_depth`.
    depth: i64,
}

impl HeightSum {
    /// Adds a primitive's effect at `position`. With a `max_depth` of infinity, it only levels.
    #[inline]
    pub(crate) fn add(&mut self, primitive: &StampPrimitive, position: DVec2, max_depth: f32) {
        let Influence { weight, along } = primitive.influence(position);
        self.depth += i64::from(to_fixed(weight.max(0.0) * (primitive.depth / max_depth)));
        if let Some([start, end]) = primitive.level {
            let pull = i64::from(to_fixed(weight.abs())) * if weight < 0.0 { -1 } else { 1 };
            let level = i64::from(start) + (along * (end - start) as f32) as i64;
            self.pull += pull;
            self.weighted_levels += pull * level;
        }
    }

    /// How far the ground is pulled towards the primitives' mean level, from 0 to 1.
    pub(crate) fn pull(&self) -> f64 {
        (self.pull as f64 / f64::from(FIXED_ONE)).clamp(0.0, 1.0)
    }

    /// The metres that the primitives add to untouched ground at `height`.
    #[inline]
    pub(crate) fn rise(&self, height: f64, max_depth: f32) -> f64 {
        let level = self.weighted_levels as f64 / self.pull.max(1) as f64 / LEVEL_STEPS_PER_METRE;
        let depth = (self.depth as f64 / f64::from(FIXED_ONE)).min(1.0) * f64::from(max_depth);
        self.pull() * (level - height) - depth
    }
}
