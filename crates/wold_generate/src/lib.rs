//! Procedural ground: an eroded island.
//!
//! A coarse plan of bounded size is eroded as a whole, since rivers need to know their basins.
//! Any rectangle is then refined from the plan alone, one doubling at a time.
//!
//! Worlds store no procedural heights, so a released version's output must never change.

mod erosion;
mod land;
mod refine;

use wold_core::{Raster, Rect};

/// The version that new worlds pin.
pub const VERSION: u32 = 1;

/// The plan has at most this many cells a side.
const PLAN_CELLS: i32 = 768;
/// Erosion is worked out on cells no smaller than this many metres.
const FINEST_PLAN_CELL: f64 = 12.0;

/// The height in metres that an island of this size rises to.
pub fn peak(size: f64) -> f32 {
    (size * 0.13).min(900.0 * (size / 8000.0).sqrt()).min(3200.0) as f32
}

/// A generated island, whose heights can be read a rectangle at a time.
#[derive(Debug)]
pub struct Island {
    seed: u32,
    spacing: f32,
    /// The plan keeps every 2-to-this-power'th sample.
    plan_level: u32,
    plan: Raster<f32>,
}

impl Island {
    /// The island that fills a square from sample 0,0, `size` metres wide.
    pub fn new(seed: u32, size: f64, spacing: f64) -> Self {
        let cells = (size / spacing).round() as i32;
        let is_coarse_enough = |level: &u32| {
            let is_broad =
                spacing * f64::from(1 << level) >= FINEST_PLAN_CELL || cells >> level <= 96;
            cells >> level <= PLAN_CELLS && is_broad
        };
        let plan_level = (0..).find(is_coarse_enough).unwrap_or_default();
        let plan_cells = (cells as u32).div_ceil(1 << plan_level) as i32;
        let land = land::Land::new(seed, size as f32, peak(size));
        let plan = erosion::erode(&land, plan_cells, spacing as f32 * (1 << plan_level) as f32);
        Self { seed, spacing: spacing as f32, plan_level, plan }
    }

    /// The heights over any rectangle of samples, in metres.
    pub fn heights(&self, rect: Rect) -> Raster<f32> {
        self.at_level(rect, 0)
    }

    fn at_level(&self, rect: Rect, level: u32) -> Raster<f32> {
        if level == self.plan_level {
            return self.plan.reframed(rect);
        }
        let padded = rect.grown(refine::APRON);
        let smooth =
            refine::doubled(&self.at_level(refine::coarse_rect(padded), level + 1), padded);
        let seed = wold_core::noise::hash(self.seed, level as i32, 77);
        refine::roughened(seed, &smooth, rect, self.spacing * (1 << level) as f32)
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
            let share = |low: f32, high: f32| {
                heights.values().iter().filter(|h| (low..high).contains(h)).count() / 102
            };
            assert!(share(0.0, 40.0) >= 5 && share(250.0, 600.0) >= 1, "seed {seed}");
            assert!(
                (0..101).all(|i| [[i, 0], [0, i], [i, 100], [100, i]]
                    .iter()
                    .all(|&at| heights[at] < 0.0))
            );
        }
    }

    #[test]
    fn version_1_never_changes() {
        let heights = Island::new(1, 3000.0, 1.0).heights(Rect::sized([1400, 1400], 200, 200));
        let why = "stored worlds depend on these heights: add a new generator version instead";
        assert_eq!(
            ContentId::of_value(&heights.values()).to_string(),
            "b865a87edcf325768649a36061184b28",
            "{why}"
        );
    }
}
