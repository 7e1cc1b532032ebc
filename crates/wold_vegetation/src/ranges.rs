//! The distances at which each of a layer's levels of detail shows. `placement.wgsl` does the same sums.

use glam::DVec3;
use wold_core::noise::smoothstep;

use crate::VegetationLayer;
use crate::species::MAX_LEVELS;

/// A level of detail cross-fades into the next over this last share of its distance.
pub const LOD_FADE: f32 = 0.12;
/// Below this many pixels, a plant is left to the colour of the ground.
const MIN_PIXELS: f32 = 4.0;
/// Past a 4K screen's focal length, a lens is a telescope, and gets no more than that screen.
const MAX_FOCAL_PIXELS: f32 = 2700.0;
/// Even with no camera, plants are known within this many metres.
const MIN_LOADING_DISTANCE: f32 = 96.0;
/// The end of a level that never gives way to another.
const NEVER: f32 = 1e9;
/// A detail layer starts to thin at this share of its draw distance.
const THINNING_START: f32 = 0.18;
/// A detail layer starts to fade out at this share of its draw distance.
const FADE_OUT_START: f32 = 0.55;

/// A camera or body round which vegetation is loaded and drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VegetationViewer {
    /// The viewer's position, in world metres.
    pub position: DVec3,
    /// The pixels that one metre covers at a distance of one metre. It is 0 for a body or a server.
    pub focal_pixels: f32,
}

/// The distances at which a layer's levels of detail show, for one viewer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LodRanges {
    /// The metres at which each level has faded out. Except in a detail layer, they are multiplied by an instance's scale.
    ///
    /// The impostor is the last level, and a level that is skipped ends where the one before does.
    pub ends: [f32; MAX_LEVELS + 1],
    /// The metres at which every instance has faded out.
    pub draw_distance: f32,
}

impl LodRanges {
    /// The index of the impostor among the levels.
    pub const IMPOSTOR: usize = MAX_LEVELS;

    /// A layer's distances for a lens, with only the levels from `finest` to `coarsest`, and `share` of the usual draw distance.
    pub fn new(
        layer: &VegetationLayer,
        focal_pixels: f32,
        [finest, coarsest]: [usize; 2],
        share: f32,
    ) -> Self {
        let summary = &layer.summary;
        // An instance is one pixel large at this distance.
        let one_pixel_distance = summary.size() * focal_pixels.min(MAX_FOCAL_PIXELS);
        let last_mesh = summary.min_pixels.len() - 1;
        let uses_impostor = summary.has_impostor && coarsest >= Self::IMPOSTOR;
        let last_level = if uses_impostor { Self::IMPOSTOR } else { coarsest.min(last_mesh) };

        let end_of = |level: usize| {
            let is_too_fine = finest == Self::IMPOSTOR || level < finest.min(last_mesh);
            if level >= last_level {
                NEVER
            } else if is_too_fine {
                0.0
            } else {
                one_pixel_distance / summary.min_pixels[level.min(last_mesh)]
            }
        };
        let draw_distance =
            (one_pixel_distance / MIN_PIXELS).min(layer.distance.unwrap_or(f32::MAX));
        Self { ends: std::array::from_fn(end_of), draw_distance: draw_distance * share }
    }

    /// The metres within which a layer's cells must be loaded.
    pub fn loading_distance(layer: &VegetationLayer, focal_pixels: f32) -> f32 {
        let drawn = Self::new(layer, focal_pixels, [0, Self::IMPOSTOR], 1.0).draw_distance;
        if layer.is_detail { drawn } else { drawn.max(MIN_LOADING_DISTANCE) }
    }

    /// The distance at which the level before `level` has faded out, or 0 for the first.
    #[inline]
    pub fn start(&self, level: usize) -> f32 {
        level.checked_sub(1).map_or(0.0, |before| self.ends[before])
    }

    /// Whether a level shows anywhere from `near` to `far`.
    #[inline]
    pub fn shows(&self, level: usize, near: f32, far: f32) -> bool {
        let start = self.start(level);
        let end = self.ends[level];
        start < end && near < end && far >= start * (1.0 - LOD_FADE)
    }

    /// The share of a detail layer's instances that shows at a distance.
    #[inline]
    pub fn kept_share(&self, metres: f32) -> f32 {
        let thinning = (THINNING_START * self.draw_distance / metres.max(1e-3)).min(1.0);
        thinning
            * thinning.sqrt()
            * smoothstep(self.draw_distance, FADE_OUT_START * self.draw_distance, metres)
    }
}
