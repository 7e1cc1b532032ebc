//! Generates procedural ground: an eroded [`Island`], and [`Detail`] for coarse imported heights.
//!
//! Rivers need to know their basins, so a coarse *plan* of bounded size is eroded as a whole. Any
//! rectangle is then refined from the plan alone, one doubling of resolution at a time. So the cost
//! of a rectangle does not grow with the island, and two rectangles agree where they overlap.
//!
//! ```
//! use wold_core::Rect;
//! use wold_generate::Island;
//!
//! let island = Island::new(7, 2000.0, 40.0);
//! let heights = island.heights(Rect::sized([0, 0], 51, 51));
//! assert!(heights[[0, 0]] < 0.0, "the sea lies all around");
//! ```
//!
//! Worlds store no procedural heights, so the output of a released [`VERSION`] must never change.
//! That includes the order of its floating-point operations.

mod detail;
mod drainage;
mod erosion;
mod land;
mod refine;

use wold_core::noise::hash;
use wold_core::{Raster, Rect};

pub use crate::detail::Detail;
use crate::land::Land;

/// The version of the generator that new worlds pin.
pub const VERSION: u32 = 1;

/// The plan has at most this many cells a side.
const MAX_PLAN_CELLS: i32 = 768;
/// Erosion is worked out on cells of at least this many metres, except on a small island.
const MIN_PLAN_CELL_SIZE: f64 = 12.0;
/// A plan of at most this many cells a side is coarse enough, however small its cells are.
const SMALL_PLAN_CELLS: i32 = 96;
/// Keeps the noise of refinement apart from the other uses of the seed.
const DETAIL_SALT: i32 = 77;

/// The height in metres that an island of `size` metres a side rises to.
pub fn peak(size: f64) -> f32 {
    (size * 0.13).min(900.0 * (size / 8000.0).sqrt()).min(3200.0) as f32
}

/// A generated island, whose heights can be read a rectangle at a time.
#[derive(Debug)]
pub struct Island {
    seed: u32,
    /// Metres between samples, at full resolution.
    spacing: f32,
    /// How many times the plan's resolution must be doubled to reach full resolution.
    plan_level: u32,
    /// The eroded heights of the whole island, in metres.
    plan: Raster<f32>,
}

impl Island {
    /// Erodes an island that fills a square from sample 0,0.
    ///
    /// The square is `size` metres wide, and has a sample every `spacing` metres.
    pub fn new(seed: u32, size: f64, spacing: f64) -> Self {
        let cells = (size / spacing).round() as i32;
        let is_coarse_enough = |level: &u32| {
            let plan_cells = cells >> level;
            let cell_size = spacing * f64::from(1 << level);
            plan_cells <= MAX_PLAN_CELLS
                && (cell_size >= MIN_PLAN_CELL_SIZE || plan_cells <= SMALL_PLAN_CELLS)
        };
        let plan_level = (0..).find(is_coarse_enough).unwrap_or_default();
        let plan_cells = (cells as u32).div_ceil(1 << plan_level) as i32;
        let plan_cell_size = spacing as f32 * (1 << plan_level) as f32;
        let land = Land::new(seed, size as f32, peak(size));
        let plan = erosion::erode(&land, plan_cells, plan_cell_size);
        Self { seed, spacing: spacing as f32, plan_level, plan }
    }

    /// The heights over any rectangle of samples, in metres.
    pub fn heights(&self, rect: Rect) -> Raster<f32> {
        self.heights_at_level(rect, 0)
    }

    /// The level of the plan. [`Self::heights_at_level`] gives some of its samples at any coarser one.
    pub fn coarsest_level(&self) -> u32 {
        self.plan_level
    }

    /// The heights on the grid whose cells are `2^level` samples wide, without the detail that finer levels add.
    pub fn heights_at_level(&self, rect: Rect, level: u32) -> Raster<f32> {
        if level == self.plan_level {
            return self.plan.reframed(rect);
        }
        if level > self.plan_level {
            let in_plan = |point: [i32; 2]| point.map(|index| index << (level - self.plan_level));
            return Raster::from_fn(rect, |point| {
                self.plan[self.plan.rect().clamp(in_plan(point))]
            });
        }
        let padded = rect.grown(refine::APRON);
        let coarse = self.heights_at_level(refine::coarse_rect(padded), level + 1);
        let smooth = refine::upsample(&coarse, padded);
        let seed = hash(self.seed, level as i32, DETAIL_SALT);
        refine::add_detail(seed, &smooth, rect, self.spacing * (1 << level) as f32)
    }
}

#[cfg(test)]
mod tests {
    use wold_core::ContentId;

    use super::*;

    #[test]
    fn any_rectangle_is_made_without_the_others() {
        let island = Island::new(3, 2000.0, 1.0);
        let part = Rect { first: [1001, 777], last: [1030, 801] };
        assert_eq!(island.heights(part), island.heights(part.grown(90)).reframed(part));
    }

    #[test]
    fn every_seed_has_mountains_plains_and_sea_all_round() {
        for seed in 0..6 {
            let heights = Island::new(seed, 4000.0, 40.0).heights(Rect::sized([0, 0], 101, 101));
            let percent_between = |low: f32, high: f32| {
                heights.values().iter().filter(|height| (low..high).contains(height)).count() / 102
            };
            assert!(percent_between(0.0, 40.0) >= 5, "seed {seed}");
            assert!(percent_between(250.0, 600.0) >= 1, "seed {seed}");
            for along in 0..=100 {
                for edge in [[along, 0], [0, along], [along, 100], [100, along]] {
                    assert!(heights[edge] < 0.0, "seed {seed} at {edge:?}");
                }
            }
        }
    }

    #[test]
    fn version_1_never_changes() {
        let heights = Island::new(1, 3000.0, 1.0).heights(Rect::sized([1400, 1400], 200, 200));
        assert_eq!(
            ContentId::of_value(&heights.values()).to_string(),
            "b865a87edcf325768649a36061184b28",
            "stored worlds depend on these heights: add a new generator version instead"
        );
    }
}
