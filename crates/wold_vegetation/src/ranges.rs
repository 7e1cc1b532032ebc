//! From how far each level of a layer shows. `placing.wgsl` does the same sums.

use glam::DVec3;
use wold_core::noise::smoothstep;

use crate::Layer;
use crate::species::MAX_LEVELS;

/// A level gives way to the next over this last share of its distance.
pub const FADE: f32 = 0.12;
/// Below this many pixels, a plant is left to the colour of the ground.
const LEAST_PIXELS: f32 = 4.0;
/// Past a 4K screen's focal length, a lens is a telescope, and gets no more than that screen.
const MOST_FOCAL_PIXELS: f32 = 2700.0;
/// Even with no camera, plants are known within this many metres.
const LEAST_REACH: f32 = 96.0;

/// A place that vegetation is seen from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eye {
    /// In world metres.
    pub position: DVec3,
    /// The pixels that one metre covers at a distance of one metre. It is 0 for a body or a server.
    pub focal_pixels: f32,
}

/// A layer's distances for one eye.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ranges {
    /// Where each level has gone: in metres, times an instance's scale unless it is a detail.
    /// An impostor is the last, and a level that is skipped ends where the one before does.
    pub ends: [f32; MAX_LEVELS + 1],
    /// Metres at which all have faded out.
    pub reach: f32,
}

impl Ranges {
    /// The index of the impostor among the levels.
    pub const IMPOSTOR: usize = MAX_LEVELS;

    /// With only the levels from `finest` to `coarsest`, and `share` of the usual reach.
    pub fn new(
        layer: &Layer,
        focal_pixels: f32,
        [finest, coarsest]: [usize; 2],
        share: f32,
    ) -> Self {
        let summary = &layer.summary;
        let pixel_metres = summary.size() * focal_pixels.min(MOST_FOCAL_PIXELS);
        let last = if summary.has_impostor && coarsest >= Self::IMPOSTOR {
            Self::IMPOSTOR
        } else {
            coarsest.min(summary.least_pixels.len() - 1)
        };
        let ends = std::array::from_fn(|level| match level {
            _ if level >= last => 1e9,
            _ if finest == Self::IMPOSTOR || level < finest.min(summary.least_pixels.len() - 1) => {
                0.0
            }
            _ => pixel_metres / summary.least_pixels[level.min(summary.least_pixels.len() - 1)],
        });
        Self {
            ends,
            reach: (pixel_metres / LEAST_PIXELS).min(layer.distance.unwrap_or(f32::MAX)) * share,
        }
    }

    /// Metres within which a layer's plots must be at hand.
    pub fn loading_reach(layer: &Layer, focal_pixels: f32) -> f32 {
        let drawn = Self::new(layer, focal_pixels, [0, Self::IMPOSTOR], 1.0).reach;
        if layer.is_detail { drawn } else { drawn.max(LEAST_REACH) }
    }

    /// Where the level before has gone.
    #[inline]
    pub fn start(&self, level: usize) -> f32 {
        level.checked_sub(1).map_or(0.0, |before| self.ends[before])
    }

    /// Whether a level shows anywhere from `near` to `far`.
    #[inline]
    pub fn shows(&self, level: usize, near: f32, far: f32) -> bool {
        let (start, end) = (self.start(level), self.ends[level]);
        start < end && near < end && far >= start * (1.0 - FADE)
    }

    /// The share of a detail's instances that shows at a distance.
    #[inline]
    pub fn kept(&self, metres: f32) -> f32 {
        let thinning = (0.18 * self.reach / metres.max(1e-3)).min(1.0);
        thinning * thinning.sqrt() * smoothstep(self.reach, 0.55 * self.reach, metres)
    }
}
