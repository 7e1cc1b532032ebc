//! What makes wood look alive: a flared foot and roots, and knots, stubs and thorns.

use glam::Vec3A;
use wold_core::noise::{mix, smoothstep};

use super::{Joint, Skeleton};
use crate::Space;
use crate::math::{descend, lot, scatter, signed_lot, sin_cos, square_to, unit_or};

impl Skeleton {
    /// Starts a trunk below the ground, so that it stands in a slope, and widens it there.
    pub(super) fn flare(&mut self, foot: Joint, next: Joint) {
        let (step, flare) = (next.position - foot.position, 0.08 + 0.45 * self.dna.roots);
        let heading = unit_or(step, Vec3A::Y);
        let rise = (foot.radius * 1.2).min(step.length() * 0.55);
        for (offset, widening) in
            [(-Vec3A::Y * foot.radius, 1.5), (Vec3A::ZERO, 1.0), (heading * rise, 0.3)]
        {
            self.joints.push(Joint {
                position: foot.position + offset,
                radius: foot.radius * (1.0 + flare * widening),
                ..foot
            });
        }
    }

    /// Buttresses that leave the trunk, run over the ground and dive into it.
    pub(super) fn spread_roots(&mut self, foot: Joint, key: u32, space: Space) {
        let roots = self.dna.roots;
        let count = if roots < 0.05 {
            0
        } else if space == Space::Flat {
            2
        } else {
            4 + (roots * 3.0) as u32
        };
        for index in 0..count {
            let key = descend(key, 100 + index);
            let degrees = (index as f32 + 0.3 * signed_lot(key, 0)) * 360.0 / count as f32;
            let (length, girth) = (
                mix(1.4, 4.2, roots) * mix(0.75, 1.1, lot(key, 1)),
                mix(0.35, 0.62, roots) * mix(0.8, 1.1, lot(key, 2)),
            );
            let path = [
                [0.4, 3.4, 0.8],
                [0.66, 1.6, 0.95],
                [0.95, 0.65, 1.0],
                [0.3 * length + 0.85, 0.1, 0.78],
                [0.68 * length + 0.5, -0.08, 0.46],
                [length + 0.5, -0.4, 0.0],
            ];
            self.add_limb(path.map(|[out, up, radius]| {
                let (sin, cos) = sin_cos(if space == Space::Flat {
                    index as f32 * 180.0
                } else {
                    degrees + signed_lot(key, 3) * out * 6.0
                });
                let offset =
                    Vec3A::new(cos * out, up * mix(0.6, 1.0, roots), sin * out) * foot.radius;
                Joint {
                    position: foot.position + offset,
                    radius: foot.radius * girth * radius,
                    ..foot
                }
            }));
        }
    }

    /// Scatters knots, stubs and thorns along one step of an axis. `grown` is that step's share of
    /// the grown plant's height, so their number does not change with age.
    pub(super) fn roughen(
        &mut self,
        [from, to]: [Joint; 2],
        (order, grown, key): (u32, f32, u32),
        age: f32,
        space: Space,
    ) {
        let (heading, dna) = (unit_or(to.position - from.position, Vec3A::Y), &self.dna);
        let (radius, mature) = (to.radius, smoothstep(0.4, 0.9, age));
        let thorn =
            (self.size * 0.012 + radius * 0.7) * smoothstep(0.0, 0.0008, radius / self.size);
        // How many there are in the plant's height, and the reach and radius of each joint.
        let kinds: [(f32, f32, &[[f32; 2]]); 3] = [
            (
                dna.knots * [14.0, 2.0, 0.0][order as usize],
                mature,
                &[[0.5, 0.5], [1.08, 0.36], [1.17, 0.22], [1.08, 0.0]]
                    .map(|joint| joint.map(|v| v * radius)),
            ),
            (
                if order == 0 { dna.stubs * 22.0 } else { 0.0 },
                mature,
                &[[0.4, 0.34], [1.3, 0.2], [2.9, 0.13], [3.0, 0.0]]
                    .map(|joint| joint.map(|v| v * radius)),
            ),
            (
                dna.thorns * [55.0, 40.0, 20.0][order as usize],
                1.0,
                &[[radius * 0.7, (thorn * 0.26).min(radius)], [radius + thorn, 0.0]],
            ),
        ];
        for (kind, (density, size, shape)) in
            kinds.into_iter().enumerate().filter(|(_, (density, size, _))| density * size > 0.0)
        {
            let key = descend(key, 200 + kind as u32);
            for index in 0..((density * grown + lot(key, 0)) as u32).min(12) {
                let (key, side) = (descend(key, index + 1), Vec3A::Z.cross(heading));
                let out = square_to(
                    if space == Space::Flat { side * signed_lot(key, 0) } else { scatter(key) },
                    heading,
                );
                let (out, t) = (unit_or(out + heading * [0.0, 0.45, 0.3][kind], out), lot(key, 1));
                let foot = Joint {
                    position: from.position.lerp(to.position, t),
                    sway: mix(from.sway, to.sway, t),
                    ..to
                };
                // Stubs break off at different lengths.
                let stretch = |reach: f32| {
                    if kind == 1 && reach > 2.0 * radius { mix(0.6, 1.5, lot(key, 2)) } else { 1.0 }
                };
                self.add_limb(shape.iter().map(|&[reach, radius]| Joint {
                    position: foot.position + out * (reach * stretch(reach) * size),
                    radius: radius * size,
                    ..foot
                }));
            }
        }
    }
}
