//! How large the ground looks from a camera.

use glam::DVec3;
use wold_core::{Grid, Rect};

use crate::PatchBounds;

/// How fine the ground should be, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LodTolerance {
    /// The most that a triangle may stray from the true ground. Halving it costs up to four
    /// times the triangles.
    pub error_pixels: f32,
    /// The most that a texel of the normal and colour maps may cover. Halving it costs up to
    /// four times the memory.
    pub texel_pixels: f32,
}

/// How a camera projects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Things shrink with distance.
    Perspective {
        /// The pixels that one metre covers at a distance of one metre.
        focal_pixels: f32,
    },
    /// Things keep their size. Detail falls off only beside the picture.
    Orthographic {
        /// The pixels that one metre covers.
        pixels_per_metre: f32,
        /// The unit direction of view.
        forward: DVec3,
        /// Metres from the picture's centre to its corner.
        radius: f32,
    },
}

/// A place from which the ground is seen, in every direction: turning needs no loading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LodView {
    /// Where the camera is, in world metres.
    pub position: DVec3,
    /// How the camera projects.
    pub lens: Lens,
}

/// The most pixels that any view gives to one metre of the ground over `samples`.
pub(super) fn pixels_per_metre(
    grid: &Grid,
    views: &[LodView],
    samples: Rect,
    bounds: PatchBounds,
) -> f32 {
    let corner = |sample: [i32; 2], height: i32| {
        let [x, z] = grid.position(grid.samples.clamp(sample));
        DVec3::new(x, f64::from(height as f32 * grid.step()), z)
    };
    let low = corner(samples.first, bounds.low);
    let high = corner(samples.last, bounds.high);
    let in_view = |view: &LodView| match view.lens {
        Lens::Perspective { focal_pixels } => {
            let nearest = view.position.max(low).min(high);
            focal_pixels / view.position.distance(nearest).max(grid.spacing) as f32
        }
        Lens::Orthographic { pixels_per_metre, forward, radius } => {
            // The distance from the line of sight to the ground's bounding sphere.
            let aside = (low.midpoint(high) - view.position).reject_from_normalized(forward);
            let gap = (aside.length() - low.distance(high) / 2.0) as f32;
            pixels_per_metre * radius / gap.max(radius)
        }
    };
    views.iter().map(in_view).fold(0.0, f32::max)
}

impl LodTolerance {
    /// An `error` in height steps as a multiple of what is allowed on screen. Above 1, the
    /// triangles need to be finer.
    pub(super) fn error_urgency(&self, grid: &Grid, error: u32, pixels_per_metre: f32) -> f32 {
        error as f32 * grid.step() * pixels_per_metre / self.error_pixels
    }

    /// The size on screen of the texels one level above `level`, as a multiple of what is allowed.
    /// Above 1, the maps of `level` are needed.
    pub(super) fn texel_urgency(&self, grid: &Grid, level: u8, pixels_per_metre: f32) -> f32 {
        grid.spacing as f32 * (2 << level) as f32 * pixels_per_metre / self.texel_pixels
    }
}
