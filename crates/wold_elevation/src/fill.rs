//! Fills no-data smoothly from its surroundings.
//!
//! This is a multigrid solution of Laplace's equation. The canvas is halved until it has no holes.
//! On the way back, each hole starts from the coarser level and relaxes towards the mean of its
//! neighbours, so it never leaves the range around it.

use rayon::prelude::*;
use wold_core::noise::mix;
use wold_core::{Raster, Rect, Result};

use crate::Canvas;

/// Relaxation passes at each level. Each reaches one sample farther, so an apron that is this wide
/// keeps sectors seamless.
const PASSES: i32 = 12;
/// A canvas of at most this many samples is not halved, and its holes take the mean of its data.
const COARSEST_SAMPLES: usize = 4;

impl Canvas {
    /// Gives every sample a height. A canvas with no data at all becomes zero.
    pub fn fill_holes(&self) -> Result<()> {
        let parts = self.parts();
        let with_holes: Vec<Rect> = parts
            .iter()
            .filter(|part| part.known < part.rect.area())
            .map(|part| part.rect)
            .collect();
        if with_holes.is_empty() {
            return Ok(());
        }
        if self.rect().area() <= COARSEST_SAMPLES {
            return self.fill_with_mean();
        }

        let coarse = self.sibling(self.rect().in_blocks_of(2))?;
        let with_data = parts.par_iter().filter(|part| part.known > 0);
        with_data.try_for_each(|part| coarse.paint(&self.halved(part.rect.in_blocks_of(2))?))?;
        coarse.fill_holes()?;

        // Kept apart until all are done, or a sector would take its neighbour's fill for data.
        let filled = self.sibling(self.rect())?;
        with_holes.par_iter().try_for_each(|&part| filled.paint(&self.relaxed(part, &coarse)?))?;
        for part in with_holes {
            self.paint(&filled.read(part)?)?;
        }
        Ok(())
    }

    /// Fills every hole with the mean of the data, or with zero if there is none.
    fn fill_with_mean(&self) -> Result<()> {
        let values = self.read(self.rect())?;
        let mean = mean_of_known(values.values().iter().copied());
        let mean = if mean.is_nan() { 0.0 } else { mean };
        self.paint(&values.map(|value| if value.is_nan() { mean } else { value }))
    }

    /// The canvas at half its resolution, over the half-resolution samples `coarse`.
    fn halved(&self, coarse: Rect) -> Result<Raster<f32>> {
        let fine =
            Rect { first: coarse.first.map(|v| 2 * v), last: coarse.last.map(|v| 2 * v + 1) };
        let fine = self.read(fine)?;
        Ok(Raster::from_fn(coarse, |[x, z]| {
            let north = fine.run([2 * x, 2 * z], 2);
            let south = fine.run([2 * x, 2 * z + 1], 2);
            mean_of_known(north.iter().chain(south).copied())
        }))
    }

    /// The values over `part` with their holes filled, starting from the half-resolution `coarse`.
    fn relaxed(&self, part: Rect, coarse: &Canvas) -> Result<Raster<f32>> {
        let rect = part.grown(PASSES).intersection(&self.rect()).unwrap_or(part);
        let mut values = self.read(rect)?;
        let holes: Vec<[i32; 2]> = rect.points().filter(|&at| values[at].is_nan()).collect();

        // Start each hole from the coarser level, interpolated bilinearly.
        let around = rect.in_blocks_of(2).grown(1);
        let guide =
            coarse.read(around.intersection(&coarse.rect()).unwrap_or(around))?.reframed(around);
        for &[x, z] in &holes {
            let [near_x, near_z] = [x >> 1, z >> 1];
            let [far_x, far_z] = [near_x + (x & 1) * 2 - 1, near_z + (z & 1) * 2 - 1];
            let row = |z: i32| mix(guide[[near_x, z]], guide[[far_x, z]], 0.25);
            values[[x, z]] = mix(row(near_z), row(far_z), 0.25);
        }

        // Red-black Gauss-Seidel: each half reads only the other, so the order within it cannot matter.
        let halves: [Vec<[i32; 2]>; 2] = [0, 1]
            .map(|color| holes.iter().copied().filter(|[x, z]| (x + z) & 1 == color).collect());
        for half in halves.iter().cycle().take(PASSES as usize) {
            for &[x, z] in half {
                let at = |dx: i32, dz: i32| values[rect.clamp([x + dx, z + dz])];
                values[[x, z]] = ((at(-1, 0) + at(1, 0)) + (at(0, -1) + at(0, 1))) / 4.0;
            }
        }
        Ok(values.reframed(part))
    }
}

/// The mean of the values that are not NaN, or NaN if there are none.
fn mean_of_known(values: impl Iterator<Item = f32>) -> f32 {
    let mut sum = 0.0;
    let mut count = 0.0;
    for value in values.filter(|value| !value.is_nan()) {
        sum += value;
        count += 1.0;
    }
    sum / count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_across_four_sectors_is_filled_without_a_step() {
        let rect = Rect { first: [-200, -200], last: [200, 200] };
        let plane = |[x, z]: [i32; 2]| 100.0 + 0.5 * x as f32 - 0.25 * z as f32;
        let canvas = Canvas::new(rect, &std::env::temp_dir()).unwrap();
        let holed = |[x, z]: [i32; 2]| if x * x + z * z < 6400 { f32::NAN } else { plane([x, z]) };
        canvas.paint(&Raster::from_fn(rect, holed)).unwrap();
        canvas.fill_holes().unwrap();
        let filled = canvas.read(rect).unwrap();
        for [x, z] in rect.grown(-1).points() {
            assert!((filled[[x, z]] - plane([x, z])).abs() < 3.0, "at {x},{z}");
            assert!((filled[[x + 1, z]] - filled[[x, z]] - 0.5).abs() < 0.3, "a step at {x},{z}");
        }
        assert_eq!(filled[[80, 0]], plane([80, 0]));
    }
}
