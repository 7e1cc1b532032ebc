//! Fits a plant's wood to a budget of triangles. One tolerance decides which limbs, sides and rings stay.

use std::f32::consts::PI;

use wold_core::noise::mix;

use crate::skeleton::{Joint, Limb, Skeleton};

pub(super) const MAX_SIDES: usize = 16;
/// How far the finest tubes stray from their limbs, as a share of the plant's size.
const FINEST_TOLERANCE: f32 = 0.0009;
/// At this many times the finest tolerance, only a three-sided trunk is left.
const MAX_COARSENESS: f32 = 1e5;
const SEARCH_STEPS: u32 = 9;

/// The limbs and joints that are worth drawing at some tolerance.
pub(super) struct TubePlan {
    pub(super) tubes: Vec<Tube>,
    /// The indices of the joints that are kept, tube by tube.
    pub(super) joints: Vec<u32>,
    pub(super) vertex_count: usize,
    pub(super) triangle_count: usize,
}

/// One limb's tube. Each of its joints gets a ring of vertices, but the last, which gets one.
pub(super) struct Tube {
    pub(super) sides: usize,
    /// How many of the plan's joints it takes.
    pub(super) joint_count: usize,
}

impl TubePlan {
    pub(super) fn finest(skeleton: &Skeleton) -> Self {
        Self::with_coarseness(skeleton, 1.0)
    }

    /// The finest plan that has at most `budget` triangles, which must be three or more.
    pub(super) fn within(skeleton: &Skeleton, budget: usize) -> Self {
        // Bisect the coarseness, on a logarithmic scale.
        let mut too_fine = 1.0_f32;
        let mut coarse_enough = MAX_COARSENESS;
        let mut best = Self::with_coarseness(skeleton, coarse_enough);
        for _ in 0..SEARCH_STEPS {
            let between = (too_fine * coarse_enough).sqrt();
            let plan = Self::with_coarseness(skeleton, between);
            if plan.triangle_count <= budget {
                coarse_enough = between;
                best = plan;
            } else {
                too_fine = between;
            }
        }
        best
    }

    /// The plan whose tubes stray at most `coarseness` times as far from their limbs as the finest do.
    fn with_coarseness(skeleton: &Skeleton, coarseness: f32) -> Self {
        let tolerance = skeleton.size * FINEST_TOLERANCE * coarseness;
        let min_radius = skeleton.size * FINEST_TOLERANCE * (coarseness - 1.0) * 0.3;
        let mut plan = Self {
            tubes: Vec::with_capacity(skeleton.limbs.len()),
            joints: Vec::with_capacity(skeleton.joints.len()),
            vertex_count: 0,
            triangle_count: 0,
        };
        for (index, limb) in skeleton.limbs.iter().enumerate() {
            // The first is a trunk, and always stays.
            if index == 0 || limb.radius > min_radius {
                plan.add_tube(&skeleton.joints, limb, tolerance);
            }
        }
        plan
    }

    /// Adds a limb, with as few sides and joints as keep it within `tolerance` metres.
    #[inline]
    fn add_tube(&mut self, joints: &[Joint], limb: &Limb, tolerance: f32) {
        // A polygon of n sides strays from its circle by about r·π²/2n².
        let sides = if limb.radius < 1.9 * tolerance {
            3
        } else {
            ((PI * (limb.radius / (2.0 * tolerance)).sqrt() + 0.9) as usize).min(MAX_SIDES)
        };

        // Keep both ends, and each joint that is too far off the line from the last kept one to the next.
        let count_before = self.joints.len();
        let foot = limb.joints.start;
        let tip = limb.joints.end - 1;
        let mut last_kept = &joints[foot];
        self.joints.push(foot as u32);
        for index in foot + 1..tip {
            if is_needed(last_kept, &joints[index], &joints[index + 1], tolerance) {
                self.joints.push(index as u32);
                last_kept = &joints[index];
            }
        }
        self.joints.push(tip as u32);

        let joint_count = self.joints.len() - count_before;
        self.tubes.push(Tube { sides, joint_count });
        self.vertex_count += (joint_count - 1) * (sides + 1) + 1;
        self.triangle_count += sides * (2 * joint_count - 3);
    }
}

/// Whether leaving out `joint`, between `from` and `to`, would move the surface by more than `tolerance`.
#[inline]
fn is_needed(from: &Joint, joint: &Joint, to: &Joint, tolerance: f32) -> bool {
    let chord = to.position - from.position;
    let offset = joint.position - from.position;
    let t = offset.dot(chord) / chord.length_squared().max(1e-20);
    // Thin wood must keep its thickness, however little that is.
    let swelling = (joint.radius - mix(from.radius, to.radius, t)) * 1.5;
    offset.distance_squared(chord * t) + swelling * swelling > tolerance * tolerance
}
