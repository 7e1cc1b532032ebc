//! The crown as a whole: which way is out of it, and how much light gets in.

use glam::{Vec3, Vec3Swizzles};
use wold_core::noise::{mix, smoothstep};

use crate::math::unit_or;
use crate::skeleton::Skeleton;

const BANDS: usize = 8;
/// The share of the light that reaches its heart.
const DARKEST: f32 = 0.38;

#[derive(Clone, Debug)]
pub(super) struct Crown {
    middle: Vec3,
    bottom: f32,
    height: f32,
    /// From the bottom to the top.
    radii: [f32; BANDS + 1],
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
            (0.0_f32, Vec3::ZERO, skeleton.size, 0.0_f32),
            |(count, sum, bottom, top), at| {
                (count + 1.0, sum + at, bottom.min(at.y), top.max(at.y))
            },
        );
        let mut crown = Self {
            middle: sum / count.max(1.0),
            bottom,
            height: (top - bottom).max(skeleton.size * 0.1),
            radii: [0.0; BANDS + 1],
        };
        let mut bands = [(0.0, 0.0); BANDS + 1];
        for at in places() {
            let (squares, count) = &mut bands[(crown.rise(at) * BANDS as f32 + 0.5) as usize];
            (*squares, *count) =
                (*squares + (at - crown.middle).xz().length_squared(), *count + 1.0_f32);
        }
        // Each band is smoothed with its neighbours, since some hold few sprays or none.
        crown.radii = std::array::from_fn(|band| {
            let near = [band.saturating_sub(1), band, band, band, (band + 1).min(BANDS)]
                .map(|band| bands[band]);
            let (squares, count) =
                near.iter().fold((0.0, 0.0), |sum, band| (sum.0 + band.0, sum.1 + band.1));
            (1.3 * (squares / count.max(1.0)).sqrt()).max(skeleton.size * 0.05)
        });
        crown
    }

    /// From 0 at its bottom to 1 at its top.
    #[inline]
    pub(super) fn rise(&self, at: Vec3) -> f32 {
        ((at.y - self.bottom) / self.height).clamp(0.0, 1.0)
    }

    /// The way out from a place, as a unit vector, and the share of the light that reaches it.
    #[inline]
    pub(super) fn at(&self, at: Vec3) -> (Vec3, f32) {
        let rise = self.rise(at);
        let band = ((rise * BANDS as f32) as usize).min(BANDS - 1);
        let radius = mix(self.radii[band], self.radii[band + 1], rise * BANDS as f32 - band as f32);
        let out = ((at - self.middle) * (1.0 / radius)).with_y(rise * rise * 1.25 - 0.12);
        let light =
            mix(DARKEST, 1.0, smoothstep(0.08, 1.0, out.length_squared())) * mix(0.8, 1.0, rise);
        (unit_or(out, Vec3::Y), light)
    }
}
