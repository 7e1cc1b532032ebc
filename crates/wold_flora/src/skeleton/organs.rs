//! Adds the sprays, flowers and leaf polygons that a plant bears at some age.

use glam::Vec3A;
use wold_core::noise::{mix, smoothstep};

use super::growth::Growth;
use super::{Flower, LeafPolygon, Skeleton, Spray};
use crate::lsystem::Organ;
use crate::math::{approx_pow, normalize_or};
use crate::random::{child_key, random_unit};

/// The share of a life over which a spray or flower opens.
const OPENING_TIME: f32 = 0.14;
/// The age at which the first flowers start to open.
const FLOWERING_AGE: f32 = 0.6;
/// An organ that is smaller than this share of its plant is left out.
const MIN_ORGAN_SIZE: f32 = 1e-4;

/// How far leaves and flowers have opened at one age.
struct Opening {
    age: f32,
    /// The exponent that skews leaves towards opening late. It is lower on a plant with many.
    leaf_skew: f32,
    /// Scales the age at which the last leaf opens. A plant with large sprays has them all early.
    leafing_period: f32,
}

impl Opening {
    /// How far the spray or polygon with `key` has opened, from 0 to 1.
    fn leaf(&self, key: u32) -> f32 {
        if self.age == 1.0 {
            return 1.0;
        }
        let lateness = approx_pow(random_unit(key, 0), self.leaf_skew);
        self.since(lateness * (0.95 - OPENING_TIME) * self.leafing_period)
    }

    /// How far the flower or blossom with `key` has opened, from 0 to 1.
    fn flower(&self, key: u32) -> f32 {
        self.since(mix(FLOWERING_AGE, 0.98 - OPENING_TIME, random_unit(key, 1)))
    }

    /// How far an organ has opened that started to at `start_age`.
    fn since(&self, start_age: f32) -> f32 {
        smoothstep(start_age, start_age + OPENING_TIME, self.age)
    }
}

impl Growth<'_> {
    /// Adds the sprays, flowers and polygons that have begun to open, and loads their nodes with them.
    pub(super) fn add_organs(&mut self, skeleton: &mut Skeleton) {
        let spray_share = self.dna.spray_share();
        let leaf_count = (self.drawing.sprays.len() + self.drawing.polygons.len()) as f32;
        let opening = Opening {
            age: self.age,
            leaf_skew: 1.0 / libm::log10f(leaf_count / 60.0).max(1.0),
            leafing_period: mix(1.0, 0.3, (spray_share * 2.5).min(1.0)),
        };
        // A sapling's leaves are large for it, and few.
        let leaf_scale = libm::powf(self.scale, mix(0.62, 1.0, spray_share));
        self.add_sprays(skeleton, &opening, leaf_scale);
        self.add_flowers(skeleton, &opening, leaf_scale);
        self.add_polygons(skeleton, &opening);
    }

    /// An organ's size in metres on the grown plant: what the grammar gave it, or else a share of the height.
    fn grown_size(&self, organ: &Organ, default_share: f32) -> f32 {
        if organ.size > 0.0 {
            (organ.size * self.metres_per_unit).min(2.0 * self.dna.height)
        } else {
            default_share * self.dna.height
        }
    }

    fn add_sprays(&mut self, skeleton: &mut Skeleton, opening: &Opening, leaf_scale: f32) {
        let dna = self.dna;
        let spray_share = dna.spray_share();
        for organ in &self.drawing.sprays {
            let node = organ.node as usize;
            let length = self.grown_size(organ, spray_share) * leaf_scale * opening.leaf(organ.key);
            self.loads[node] += length * 0.6;

            // A spray that turns to blossom shrinks, while the blossom grows in its place.
            let will_bloom = dna.blossom > 0.0 && random_unit(organ.key, 2) < dna.blossom;
            let bloom = if will_bloom { opening.flower(organ.key) } else { 0.0 };
            let leaves_length = length * (1.0 - bloom * bloom);
            let blossom_length = length * bloom;
            for (length, is_blossom) in [(leaves_length, false), (blossom_length, true)] {
                if length > skeleton.size * MIN_ORGAN_SIZE {
                    let foot = self.joints[node];
                    let [control, tip] =
                        droop_curve(foot.position, organ.heading, length, dna.droop);
                    let bough = self.boughs[node];
                    let key = organ.key;
                    skeleton.sprays.push(Spray {
                        foot,
                        control,
                        tip,
                        length,
                        is_blossom,
                        bough,
                        key,
                    });
                }
            }
        }
    }

    fn add_flowers(&mut self, skeleton: &mut Skeleton, opening: &Opening, leaf_scale: f32) {
        let flower_share = self.dna.spray_share() * self.dna.petal_size;
        for organ in &self.drawing.flowers {
            let node = organ.node as usize;
            let radius =
                self.grown_size(organ, flower_share) * leaf_scale * opening.flower(organ.key);
            self.loads[node] += radius;
            if radius > skeleton.size * MIN_ORGAN_SIZE {
                skeleton.flowers.push(Flower {
                    foot: self.joints[node],
                    heading: normalize_or(organ.heading, Vec3A::Y),
                    radius,
                    key: organ.key,
                });
            }
        }
    }

    fn add_polygons(&self, skeleton: &mut Skeleton, opening: &Opening) {
        for (index, polygon) in self.drawing.polygons.iter().enumerate() {
            let key = child_key(skeleton.seed, index as u32);
            let scale = self.metres_per_unit * self.scale * opening.leaf(key);
            if scale > 0.0 {
                let foot = self.joints[polygon.node as usize];
                let drawn_foot = self.drawing.nodes[polygon.node as usize].position;
                let place = |corner: Vec3A| foot.position + (corner - drawn_foot) * scale;
                let corners = polygon.corners.iter().map(|&corner| place(corner.into())).collect();
                skeleton.polygons.push(LeafPolygon { foot, corners });
            }
        }
    }
}

/// The middle control point and the tip of a spray that sets out along `heading`, and droops.
fn droop_curve(foot: Vec3A, heading: Vec3A, length: f32, droop: f32) -> [Vec3A; 2] {
    let straight_share = 0.5 - 0.38 * droop * droop;
    let control = foot + heading * (length * straight_share);

    // Even an upright frond arches, to the side that it leans to.
    let arching = 1.3 * droop * (1.0 - droop) * heading.y.max(0.0);
    let outward = normalize_or(heading.with_y(0.0), Vec3A::ZERO) * arching;
    let levelness = (heading.x * heading.x + heading.z * heading.z).sqrt();
    let fall = droop * (0.7 + 0.55 * levelness);
    let end_heading = normalize_or(heading * (1.02 - droop) + outward - Vec3A::Y * fall, heading);
    let tip = control + end_heading * (length * (1.0 - straight_share));

    // Keep it just above the ground.
    let floor = Vec3A::MIN.with_y(foot.y.min(length * 0.04));
    [control.max(floor), tip.max(floor)]
}
