//! What makes wood look alive: a flared foot and roots, and knots, stubs and thorns.

use glam::Vec3A;
use wold_core::noise::{mix, smoothstep};

use super::{Joint, Skeleton};
use crate::Space;
use crate::math::{normalize_or, orthonormalize, sin_cos};
use crate::random::{child_key, random_signed, random_unit, random_vector};

/// The most outgrowths of one kind on one segment.
const MAX_OUTGROWTHS: u32 = 12;

/// The wood between two joints of an axis.
pub(super) struct WoodSegment {
    pub(super) from: Joint,
    pub(super) to: Joint,
    /// 0 on a trunk, 1 on its branches, and at most 2.
    pub(super) order: u32,
    /// Its length when grown, as a share of the plant's height. Counts go by this, and so do not change with age.
    pub(super) grown_length: f32,
    /// The key of its random numbers.
    pub(super) key: u32,
}

/// One kind of short limb that sticks out of wood: knots, stubs or thorns.
struct Outgrowth<'a> {
    /// Tells this kind's random numbers from the other kinds'.
    salt: u32,
    /// How many there are along a length of wood as long as the plant is high.
    density: f32,
    /// How far it has grown, from 0 to 1.
    scale: f32,
    /// How far it leans towards the tip of the wood, as a slope.
    lean: f32,
    /// Whether each is broken off at a random length.
    is_broken: bool,
    /// For each of its joints, the metres from the wood's centre line, and the radius.
    profile: &'a [[f32; 2]],
}

impl Skeleton {
    /// Starts a trunk below the ground, so that it stands in a slope, and widens it there.
    pub(super) fn add_flared_foot(&mut self, foot: Joint, next: Joint) {
        let step = next.position - foot.position;
        let flare = 0.08 + 0.45 * self.dna.roots;
        let below = -Vec3A::Y * foot.radius;
        let above = normalize_or(step, Vec3A::Y) * (foot.radius * 1.2).min(step.length() * 0.55);
        for (offset, widening) in [(below, 1.5), (Vec3A::ZERO, 1.0), (above, 0.3)] {
            self.joints.push(Joint {
                position: foot.position + offset,
                radius: foot.radius * (1.0 + flare * widening),
                ..foot
            });
        }
    }

    /// Adds buttress roots that leave the trunk, run over the ground and dive into it.
    pub(super) fn add_roots(&mut self, foot: Joint, key: u32, space: Space) {
        let roots = self.dna.roots;
        if roots < 0.05 {
            return;
        }
        let count = match space {
            Space::Flat => 2,
            Space::Solid => 4 + (roots * 3.0) as u32,
        };
        for index in 0..count {
            let key = child_key(key, 100 + index);
            let azimuth = (index as f32 + 0.3 * random_signed(key, 0)) * 360.0 / count as f32;
            let length = mix(1.4, 4.2, roots) * mix(0.75, 1.1, random_unit(key, 1));
            let thickness = mix(0.35, 0.62, roots) * mix(0.8, 1.1, random_unit(key, 2));
            // For each joint: how far out and up it is, in trunk radii, and its share of the root's thickness.
            let path = [
                [0.4, 3.4, 0.8],
                [0.66, 1.6, 0.95],
                [0.95, 0.65, 1.0],
                [0.3 * length + 0.85, 0.1, 0.78],
                [0.68 * length + 0.5, -0.08, 0.46],
                [length + 0.5, -0.4, 0.0],
            ];
            self.add_limb(path.map(|[out, up, taper]| {
                let degrees = match space {
                    Space::Flat => index as f32 * 180.0,
                    // A root curls to one side as it goes.
                    Space::Solid => azimuth + random_signed(key, 3) * out * 6.0,
                };
                let (sin, cos) = sin_cos(degrees);
                let offset = Vec3A::new(cos * out, up * mix(0.6, 1.0, roots), sin * out);
                Joint {
                    position: foot.position + offset * foot.radius,
                    radius: foot.radius * thickness * taper,
                    ..foot
                }
            }));
        }
    }

    /// Scatters knots, stubs and thorns along one segment of wood.
    pub(super) fn add_outgrowths(&mut self, segment: &WoodSegment, age: f32, space: Space) {
        let order = segment.order as usize;
        let radius = segment.to.radius;
        let maturity = smoothstep(0.4, 0.9, age);
        let times_radius = |joint: [f32; 2]| joint.map(|value| value * radius);
        let thorn_length =
            (self.size * 0.012 + radius * 0.7) * smoothstep(0.0, 0.0008, radius / self.size);

        // Each table of densities is by order: trunk, branch, twig.
        let knots = Outgrowth {
            salt: 200,
            density: self.dna.knots * [14.0, 2.0, 0.0][order],
            scale: maturity,
            lean: 0.0,
            is_broken: false,
            profile: &[[0.5, 0.5], [1.08, 0.36], [1.17, 0.22], [1.08, 0.0]].map(times_radius),
        };
        let stubs = Outgrowth {
            salt: 201,
            density: self.dna.stubs * [22.0, 0.0, 0.0][order],
            scale: maturity,
            lean: 0.45,
            is_broken: true,
            profile: &[[0.4, 0.34], [1.3, 0.2], [2.9, 0.13], [3.0, 0.0]].map(times_radius),
        };
        let thorns = Outgrowth {
            salt: 202,
            density: self.dna.thorns * [55.0, 40.0, 20.0][order],
            scale: 1.0,
            lean: 0.3,
            is_broken: false,
            profile: &[
                [radius * 0.7, (thorn_length * 0.26).min(radius)],
                [radius + thorn_length, 0.0],
            ],
        };
        for kind in [knots, stubs, thorns] {
            if kind.density * kind.scale > 0.0 {
                self.scatter_outgrowth(&kind, segment, space);
            }
        }
    }

    /// Adds a random number of one kind of outgrowth, at random places on a segment.
    fn scatter_outgrowth(&mut self, kind: &Outgrowth, segment: &WoodSegment, space: Space) {
        let WoodSegment { from, to, .. } = *segment;
        let kind_key = child_key(segment.key, kind.salt);
        // Adding a random fraction rounds the expected count up or down without bias.
        let count = (kind.density * segment.grown_length + random_unit(kind_key, 0)) as u32;
        for index in 0..count.min(MAX_OUTGROWTHS) {
            let key = child_key(kind_key, index + 1);
            let heading = normalize_or(to.position - from.position, Vec3A::Y);
            let sideways = match space {
                Space::Flat => Vec3A::Z.cross(heading) * random_signed(key, 0),
                Space::Solid => random_vector(key),
            };
            let sideways = orthonormalize(sideways, heading);
            let direction = normalize_or(sideways + heading * kind.lean, sideways);

            let along = random_unit(key, 1);
            let foot = Joint {
                position: from.position.lerp(to.position, along),
                sway: mix(from.sway, to.sway, along),
                ..to
            };
            self.add_limb(kind.profile.iter().map(|&[reach, radius]| {
                let is_broken_end = kind.is_broken && reach > 2.0 * to.radius;
                let stretch = if is_broken_end { mix(0.6, 1.5, random_unit(key, 2)) } else { 1.0 };
                Joint {
                    position: foot.position + direction * (reach * stretch * kind.scale),
                    radius: radius * kind.scale,
                    ..foot
                }
            }));
        }
    }
}
