//! Where the leaves lie in a spray. Its stalk runs up y, from 0 to about 1.

use glam::Vec2;
use wold_core::noise::mix;

use crate::Dna;
use crate::math::{descend, lot, signed_lot, sin_cos};

const FORK_ANGLE: f32 = 42.0;

/// A spray's genes, reconciled so that it is neither bare nor a solid blot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SprayPlan {
    pub(crate) leaves: u32,
    pub(crate) forks: u32,
    pub(crate) leaf_length: f32,
    pub(crate) leaf_width: f32,
    angle: f32,
    scatter: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub(crate) foot: Vec2,
    /// From foot to tip.
    pub(crate) span: Vec2,
    pub(crate) width: f32,
    pub(crate) key: u32,
}

impl SprayPlan {
    pub(crate) fn of(dna: &Dna) -> Self {
        let leaf_length = dna.max_leaf_size;
        let leaf_width = (leaf_length / dna.leaf_aspect_ratio).max(0.008);
        let (area, forks) = (leaf_length * leaf_width * 0.6, dna.spray_forks as u32);
        let least = if forks == 0 { (leaf_length * 0.5).min(0.06) } else { 0.2 };
        let leaves = dna.spray_leaves.clamp(least / area, (1.6 / area).max(3.0)).min(900.0) as u32;
        Self {
            leaves,
            forks,
            leaf_length,
            leaf_width,
            angle: dna.leaf_angle,
            scatter: dna.leaf_scatter,
        }
    }

    /// About how far it reaches to each side.
    pub(crate) fn half_width(&self) -> f32 {
        let forks = if self.forks == 0 { 0.0 } else { 0.33 * (1.0 - self.leaf_length) };
        forks
            + self.leaf_length * sin_cos((self.angle + 10.0 * self.scatter).min(90.0)).0
            + self.leaf_width * 0.3
    }

    /// The ends of the stalk, and then of each side shoot.
    pub(crate) fn shoots(&self, key: u32) -> impl Iterator<Item = [Vec2; 2]> {
        let (plan, stalk) = (*self, 1.0 - 0.9 * self.leaf_length);
        let forks = (0..self.forks).map(move |index| {
            let (key, side) = (descend(key, index), if index % 2 == 0 { 1.0 } else { -1.0 });
            let t = 0.08 + 0.72 * index as f32 / plan.forks as f32;
            let (sin, cos) = sin_cos(side * (FORK_ANGLE + 9.0 * plan.scatter * signed_lot(key, 0)));
            let foot = Vec2::Y * t * stalk;
            [foot, foot + Vec2::new(sin, cos) * stalk * 0.56 * (1.0 - t * t * 1.1)]
        });
        std::iter::once([Vec2::ZERO, Vec2::Y * stalk]).chain(forks)
    }

    /// From the foot of each shoot to its tip.
    pub(crate) fn leaves(&self, key: u32) -> impl Iterator<Item = Leaf> {
        let (plan, total) =
            (*self, self.shoots(key).map(|[from, to]| from.distance(to)).sum::<f32>());
        self.shoots(key).enumerate().flat_map(move |(shoot, [from, to])| {
            let count = ((plan.leaves as f32 * from.distance(to) / total + 0.5) as u32).max(1);
            let heading = (to - from).normalize();
            (0..count).map(move |index| {
                let key = descend(descend(key, 1000 + shoot as u32), index);
                let t = (index + 1) as f32 / count as f32;
                let side = if index + 1 == count {
                    0.0
                } else if index % 2 == 0 {
                    1.0
                } else {
                    -1.0
                };
                let stray = plan.scatter * signed_lot(key, 0) * (8.0 + plan.angle * 0.5);
                let (sin, cos) = sin_cos(side * plan.angle * (1.0 - 0.45 * t * t * t * t) + stray);
                // A frond is widest a little below its middle.
                let outline = (0.55 + 1.6 * t).min(1.0).min(0.28 + 1.45 * (1.0 - t));
                let size = mix(outline, mix(0.68, 1.0, lot(key, 1)), plan.scatter);
                let span = heading.rotate(Vec2::new(cos, sin)) * plan.leaf_length * size;
                Leaf {
                    foot: from.lerp(
                        to,
                        mix(0.12, 1.0, t) * if plan.leaf_length > 0.8 { 0.1 } else { 1.0 },
                    ),
                    span,
                    width: plan.leaf_width * mix(size, 1.0, 0.3),
                    key,
                }
            })
        })
    }
}
