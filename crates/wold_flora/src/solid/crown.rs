//! The crown as a whole: which way is out of it, and how much light gets in.
//!
//! It is modelled as a solid of revolution, fitted to the foliage in horizontal bands.

use glam::{Vec3A, Vec3Swizzles};
use wold_core::noise::{mix, smoothstep};

use crate::math::normalize_or;
use crate::skeleton::Skeleton;

/// The crown's height is divided into this many bands, with a radius at each end of each.
const BANDS: usize = 8;
/// The share of the light that reaches the crown's heart.
const MIN_LIGHT: f32 = 0.38;

/// The shape of a plant's foliage, for bent normals and ambient occlusion.
#[derive(Clone, Debug)]
pub(super) struct Crown {
    centre: Vec3A,
    /// The y of its lowest foliage.
    bottom: f32,
    inverse_height: f32,
    /// One over its radius, from the bottom to the top.
    inverse_radii: [f32; BANDS + 1],
}

/// How one point lies in the crown.
pub(super) struct CrownSample {
    /// The way out of the crown, as a unit vector.
    pub(super) outward: Vec3A,
    /// The share of the light that reaches the point.
    pub(super) light: f32,
}

/// The foliage at about one height.
#[derive(Clone, Copy, Default)]
struct Band {
    /// The sum of its points' squared distances from the crown's axis.
    squared_radii: f32,
    count: f32,
}

/// One point for each spray and polygon.
fn foliage_points(skeleton: &Skeleton) -> impl Iterator<Item = Vec3A> {
    let sprays = skeleton.sprays.iter().map(|spray| spray.tip.midpoint(spray.control));
    sprays.chain(skeleton.polygons.iter().map(|polygon| polygon.corners[1]))
}

impl Crown {
    /// Fits a crown to a skeleton's foliage.
    pub(super) fn new(skeleton: &Skeleton) -> Self {
        let mut count = 0.0_f32;
        let mut sum = Vec3A::ZERO;
        let mut bottom = skeleton.size;
        let mut top = 0.0_f32;
        for point in foliage_points(skeleton) {
            count += 1.0;
            sum += point;
            bottom = bottom.min(point.y);
            top = top.max(point.y);
        }
        let mut crown = Self {
            centre: sum / count.max(1.0),
            bottom,
            inverse_height: 1.0 / (top - bottom).max(skeleton.size * 0.1),
            inverse_radii: [0.0; BANDS + 1],
        };

        let mut bands = [Band::default(); BANDS + 1];
        for point in foliage_points(skeleton) {
            let nearest = (crown.relative_height(point) * BANDS as f32 + 0.5) as u8;
            let band = &mut bands[usize::from(nearest)];
            band.squared_radii += (point - crown.centre).xz().length_squared();
            band.count += 1.0;
        }

        // Each band is smoothed with its neighbours, by weights of 1, 3 and 1, since some hold few sprays or none.
        for (index, inverse_radius) in crown.inverse_radii.iter_mut().enumerate() {
            let mut smoothed = Band::default();
            for near in [index.saturating_sub(1), index, index, index, (index + 1).min(BANDS)] {
                smoothed.squared_radii += bands[near].squared_radii;
                smoothed.count += bands[near].count;
            }
            let root_mean_square = (smoothed.squared_radii / smoothed.count.max(1.0)).sqrt();
            *inverse_radius = 1.0 / (1.3 * root_mean_square).max(skeleton.size * 0.05);
        }
        crown
    }

    /// A point's height, from 0 at the crown's bottom to 1 at its top.
    #[inline]
    pub(super) fn relative_height(&self, point: Vec3A) -> f32 {
        ((point.y - self.bottom) * self.inverse_height).clamp(0.0, 1.0)
    }

    /// The way out of the crown from a point, and the light there.
    #[inline]
    pub(super) fn sample(&self, point: Vec3A) -> CrownSample {
        let height = self.relative_height(point);
        let band = ((height * BANDS as f32) as i32).min(BANDS as i32 - 1);
        let inverse_radius = mix(
            self.inverse_radii[band as usize],
            self.inverse_radii[band as usize + 1],
            height * BANDS as f32 - band as f32,
        );
        // This offset from the crown's heart is about 1 long on its surface.
        let sideways = (point - self.centre) * Vec3A::new(inverse_radius, 0.0, inverse_radius);
        let offset = sideways + Vec3A::Y * (height * height * 1.25 - 0.12);
        let exposure = smoothstep(0.0, 1.0, offset.length_squared() - 0.04);
        CrownSample {
            outward: normalize_or(offset, Vec3A::Y),
            light: mix(MIN_LIGHT, 1.0, exposure) * mix(0.8, 1.0, height),
        }
    }
}
