//! The crown as a whole: which way is out of it, and how much light gets in.

use glam::{Vec3A, Vec3Swizzles};
use wold_core::noise::{mix, smoothstep};

use crate::math::unit_or;
use crate::skeleton::Skeleton;

const BANDS: usize = 8;
/// The share of the light that reaches its heart.
const DARKEST: f32 = 0.38;

#[derive(Clone, Debug)]
pub(super) struct Crown {
    middle: Vec3A,
    bottom: f32,
    per_height: f32,
    /// One over its radius, from the bottom to the top.
    per_radius: [f32; BANDS + 1],
}

impl Crown {
    pub(super) fn of(skeleton: &Skeleton) -> Self {
        let places = || {
            skeleton
                .sprays
                .iter()
                .map(|spray| spray.curve[1].midpoint(spray.curve[0]))
                .chain(skeleton.patches.iter().map(|(_, corners)| corners[1]))
        };
        let (count, sum, bottom, top) = places().fold(
            (0.0_f32, Vec3A::ZERO, skeleton.size, 0.0_f32),
            |(count, sum, bottom, top), at| {
                (count + 1.0, sum + at, bottom.min(at.y), top.max(at.y))
            },
        );
        let mut crown = Self {
            middle: sum / count.max(1.0),
            bottom,
            per_height: 1.0 / (top - bottom).max(skeleton.size * 0.1),
            per_radius: [0.0; BANDS + 1],
        };
        let mut bands = [(0.0, 0.0); BANDS + 1];
        for at in places() {
            let (squares, count) = &mut bands[(crown.rise(at) * BANDS as f32 + 0.5) as u8 as usize];
            (*squares, *count) =
                (*squares + (at - crown.middle).xz().length_squared(), *count + 1.0_f32);
        }
        // Each band is smoothed with its neighbours, since some hold few sprays or none.
        crown.per_radius = std::array::from_fn(|band| {
            let near = [band.saturating_sub(1), band, band, band, (band + 1).min(BANDS)]
                .map(|band| bands[band]);
            let (squares, count) =
                near.iter().fold((0.0, 0.0), |sum, band| (sum.0 + band.0, sum.1 + band.1));
            1.0 / (1.3 * (squares / count.max(1.0)).sqrt()).max(skeleton.size * 0.05)
        });
        crown
    }

    /// From 0 at its bottom to 1 at its top.
    #[inline]
    pub(super) fn rise(&self, at: Vec3A) -> f32 {
        ((at.y - self.bottom) * self.per_height).clamp(0.0, 1.0)
    }

    /// The way out from a place, as a unit vector, and the share of the light that reaches it.
    #[inline]
    pub(super) fn at(&self, at: Vec3A) -> (Vec3A, f32) {
        let rise = self.rise(at);
        let band = ((rise * BANDS as f32) as i32).min(BANDS as i32 - 1);
        let per_radius = mix(
            self.per_radius[band as usize],
            self.per_radius[band as usize + 1],
            rise * BANDS as f32 - band as f32,
        );
        let out = (at - self.middle) * Vec3A::new(per_radius, 0.0, per_radius)
            + Vec3A::Y * (rise * rise * 1.25 - 0.12);
        let light = mix(DARKEST, 1.0, smoothstep(0.0, 1.0, out.length_squared() - 0.04))
            * mix(0.8, 1.0, rise);
        (unit_or(out, Vec3A::Y), light)
    }
}
