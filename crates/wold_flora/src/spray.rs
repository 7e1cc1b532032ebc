//! Where the leaves lie in a spray, which is a shoot of many leaves or a frond.
//!
//! A spray is laid out in the plane. Its stalk runs up y, from 0 to about 1.

use glam::Vec2;
use wold_core::noise::mix;

use crate::Dna;
use crate::math::{direction, sin_cos};
use crate::random::{child_key, random_signed, random_unit};

/// Degrees between the stalk and a side shoot.
const FORK_ANGLE: f32 = 42.0;
const MAX_LEAVES: f32 = 900.0;
/// The share of its bounding rectangle that a leaf fills.
const LEAF_FILL: f32 = 0.6;
/// The most area that a spray's leaves may add up to.
const MAX_LEAF_AREA: f32 = 1.6;

/// A spray's genes, reconciled so that it is neither bare nor a solid blot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SprayLayout {
    pub(crate) leaf_count: u32,
    /// How many side shoots leave the stalk.
    pub(crate) fork_count: u32,
    /// The length of the largest leaf, as a share of the spray's.
    pub(crate) leaf_length: f32,
    leaf_width: f32,
    /// Degrees between a leaf and its shoot.
    leaf_angle: f32,
    /// From 0 for even ranks to 1 for a tangle.
    disorder: f32,
}

/// The stalk of a spray, or one of its side shoots.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shoot {
    pub(crate) foot: Vec2,
    pub(crate) tip: Vec2,
}

/// One leaf of a spray.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub(crate) foot: Vec2,
    /// The vector from its foot to its tip.
    pub(crate) span: Vec2,
    pub(crate) width: f32,
    /// The key of its random numbers.
    pub(crate) key: u32,
}

impl Shoot {
    fn length(self) -> f32 {
        self.foot.distance(self.tip)
    }
}

impl SprayLayout {
    pub(crate) fn new(dna: &Dna) -> Self {
        let leaf_length = dna.max_leaf_size;
        let leaf_width = (leaf_length / dna.leaf_aspect_ratio).max(0.008);
        let fork_count = dna.spray_forks as u32;

        // Limit the number of leaves by the area that they add up to.
        let leaf_area = leaf_length * leaf_width * LEAF_FILL;
        let min_area = if fork_count == 0 { (leaf_length * 0.5).min(0.06) } else { 0.2 };
        let fewest = min_area / leaf_area;
        let most = (MAX_LEAF_AREA / leaf_area).max(3.0);
        Self {
            leaf_count: dna.spray_leaves.clamp(fewest, most).min(MAX_LEAVES) as u32,
            fork_count,
            leaf_length,
            leaf_width,
            leaf_angle: dna.leaf_angle,
            disorder: dna.leaf_scatter,
        }
    }

    /// About how far the spray reaches to each side of its stalk.
    pub(crate) fn half_width(&self) -> f32 {
        let fork_reach = if self.fork_count == 0 { 0.0 } else { 0.33 * (1.0 - self.leaf_length) };
        let (sin, _) = sin_cos((self.leaf_angle + 10.0 * self.disorder).min(90.0));
        fork_reach + self.leaf_length * sin + self.leaf_width * 0.3
    }

    /// The length of the stalk, which leaves room for the leaf at its tip.
    pub(crate) fn stalk_length(&self) -> f32 {
        1.0 - 0.9 * self.leaf_length
    }

    /// The stalk of the spray that has `key`, and then each side shoot.
    pub(crate) fn shoots(self, key: u32) -> impl Iterator<Item = Shoot> {
        let stalk = Shoot { foot: Vec2::ZERO, tip: Vec2::Y * self.stalk_length() };
        let forks = (0..self.fork_count).map(move |index| self.fork(index, child_key(key, index)));
        std::iter::once(stalk).chain(forks)
    }

    /// The `index`th side shoot from the foot. They alternate sides, and shorten towards the tip.
    fn fork(&self, index: u32, key: u32) -> Shoot {
        let stalk = self.stalk_length();
        let side = if index.is_multiple_of(2) { 1.0 } else { -1.0 };
        let along = 0.08 + 0.72 * index as f32 / self.fork_count as f32;
        let (sin, cos) = sin_cos(side * (FORK_ANGLE + 9.0 * self.disorder * random_signed(key, 0)));
        let foot = Vec2::Y * along * stalk;
        Shoot { foot, tip: foot + Vec2::new(sin, cos) * stalk * 0.56 * (1.0 - along * along * 1.1) }
    }

    /// The leaves of the spray that has `key`, from the foot of each shoot to its tip.
    pub(crate) fn leaves(self, key: u32) -> impl Iterator<Item = Leaf> {
        let total_length: f32 = self.shoots(key).map(Shoot::length).sum();
        self.shoots(key).enumerate().flat_map(move |(shoot_index, shoot)| {
            // The shoots share the leaves out by length.
            let share = self.leaf_count as f32 * shoot.length() / total_length;
            let count = ((share + 0.5) as u32).max(1);
            let heading = (shoot.tip - shoot.foot).normalize();
            let shoot_key = child_key(key, 1000 + shoot_index as u32);
            (0..count).map(move |index| {
                self.leaf(shoot, heading, index, count, child_key(shoot_key, index))
            })
        })
    }

    /// The `index`th of `count` leaves on a shoot whose direction is `heading`.
    #[inline]
    fn leaf(&self, shoot: Shoot, heading: Vec2, index: u32, count: u32, key: u32) -> Leaf {
        let t = (index + 1) as f32 / count as f32;
        // Leaves alternate sides, close up towards the tip, and the last points straight on.
        let side = if index + 1 == count {
            0.0
        } else if index.is_multiple_of(2) {
            1.0
        } else {
            -1.0
        };
        let jitter = self.disorder * random_signed(key, 0) * (8.0 + self.leaf_angle * 0.5);
        let degrees = side * self.leaf_angle * (1.0 - 0.45 * t * t * t * t) + jitter;

        // A frond is widest a little below its middle.
        let frond_outline = (0.55 + 1.6 * t).min(1.0).min(0.28 + 1.45 * (1.0 - t));
        let size = mix(frond_outline, mix(0.68, 1.0, random_unit(key, 1)), self.disorder);
        // Leaves that are nearly as long as the spray all start near its foot, as blades of grass do.
        let spread = if self.leaf_length > 0.8 { 0.1 } else { 1.0 };
        Leaf {
            foot: shoot.foot.lerp(shoot.tip, mix(0.12, 1.0, t) * spread),
            span: heading.rotate(direction(degrees)) * self.leaf_length * size,
            width: self.leaf_width * mix(size, 1.0, 0.3),
            key,
        }
    }
}
