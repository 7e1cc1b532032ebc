//! Refines coarse heights to walkable ground.
//!
//! A smooth surface is first laid through the coarse samples, so that each coarse cell keeps its
//! mean. Octaves of gullies and outcrops are then added, from about a coarse cell's size down to a
//! few samples. They are too short to move a cell's mean, and they fade out on level ground.

mod relief;
mod subdivide;
mod surface;

use wold_core::noise::hash;
use wold_core::{Raster, Rect};

use self::relief::Octave;
use self::subdivide::{coarse_rect, subdivide};
use self::surface::Surface;

/// The wavelength of the broadest octave, in coarse cells.
const FIRST_WAVELENGTH: f64 = 0.95;
/// An octave is added at the coarsest level that has this many samples in each of its waves.
const SAMPLES_PER_WAVE: f64 = 3.5;
/// Keeps the noise of detail apart from the other uses of the seed.
const SALT: i32 = 78;

/// Gives ground of coarse heights the relief that those cannot hold, a rectangle at a time.
///
/// Two rectangles agree where they overlap. Fine sample 0,0 lies on coarse sample 0,0.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// The seed of the relief's noise.
    pub seed: u32,
    /// Metres between the coarse samples.
    pub coarse_spacing: f64,
    /// Metres between the fine samples.
    pub spacing: f64,
}

impl Detail {
    /// The version of the detail that new worlds pin. The output of a released one must never change.
    pub const VERSION: u32 = 1;

    /// The coarse samples that [`Self::heights_at_level`] reads.
    pub fn coarse_samples(&self, rect: Rect, level: u32) -> Rect {
        if level < self.first_level() {
            return self.coarse_samples(coarse_rect(rect.grown(relief::APRON)), level + 1);
        }
        Surface::samples_read(rect.grown(relief::APRON), self.coarse_cells_per_sample(level))
    }

    /// The heights in metres on the grid whose cells are `2^level` fine cells wide, without the octaves of finer levels.
    ///
    /// `coarse` has the heights in metres of the [coarse samples](Self::coarse_samples).
    pub fn heights_at_level(&self, coarse: &Raster<f32>, rect: Rect, level: u32) -> Raster<f32> {
        let padded = rect.grown(relief::APRON);
        let smooth = if level < self.first_level() {
            let coarser = self.heights_at_level(coarse, coarse_rect(padded), level + 1);
            subdivide(&coarser, padded)
        } else {
            Surface::through(coarse).sample(padded, self.coarse_cells_per_sample(level))
        };
        match self.octave(level) {
            Some(octave) => octave.add_to(&smooth, rect),
            None => smooth.reframed(rect),
        }
    }

    fn spacing_at(&self, level: u32) -> f64 {
        self.spacing * f64::from(1_u32 << level)
    }

    fn coarse_cells_per_sample(&self, level: u32) -> f64 {
        self.spacing_at(level) / self.coarse_spacing
    }

    fn can_hold_first_octave(&self, level: u32) -> bool {
        self.coarse_cells_per_sample(level) * SAMPLES_PER_WAVE <= FIRST_WAVELENGTH
    }

    /// The level at which the smooth surface is sampled, and the broadest octave added.
    fn first_level(&self) -> u32 {
        (1..).take_while(|&level| self.can_hold_first_octave(level)).last().unwrap_or(0)
    }

    /// The octave that a level adds, unless its samples are too far apart for any.
    fn octave(&self, level: u32) -> Option<Octave> {
        let index =
            self.first_level().checked_sub(level).filter(|_| self.can_hold_first_octave(level))?;
        Some(Octave {
            seed: hash(self.seed, index as i32, SALT),
            wavelength: FIRST_WAVELENGTH * self.coarse_spacing / f64::from(1_u32 << index),
            spacing: self.spacing_at(level),
            coarse_spacing: self.coarse_spacing as f32,
        })
    }
}

#[cfg(test)]
mod tests {
    use wold_core::ContentId;
    use wold_core::noise::fractal;

    use super::*;

    const DETAIL: Detail = Detail { seed: 1, coarse_spacing: 62.0, spacing: 2.0 };

    fn mountains([x, z]: [i32; 2]) -> f32 {
        (1500.0 + 420.0 * fractal(5, x as f32 / 14.0, z as f32 / 14.0, 4)).round()
    }

    fn refined(coarse: impl Fn([i32; 2]) -> f32, rect: Rect) -> Raster<f32> {
        DETAIL.heights_at_level(&Raster::from_fn(DETAIL.coarse_samples(rect, 0), coarse), rect, 0)
    }

    #[test]
    fn any_rectangle_is_made_without_the_others() {
        let part = Rect { first: [-21, 777], last: [30, 801] };
        assert_eq!(refined(mountains, part), refined(mountains, part.grown(333)).reframed(part));
    }

    #[test]
    fn each_coarse_cell_keeps_its_mean_and_its_slopes_gain_relief() {
        let fine = refined(mountains, Rect::sized([-15; 2], 31 * 30, 31 * 30));
        for cell in Rect::sized([0; 2], 30, 30).points() {
            let samples = Rect::sized(cell.map(|index| 31 * index - 15), 31, 31);
            let mean = samples.points().map(|at| f64::from(fine[at])).sum::<f64>() / 961.0;
            assert!((mean - f64::from(mountains(cell))).abs() < 0.03 * 62.0, "{mean} at {cell:?}");
        }

        // Gullies come in patches, so a wide slope is measured.
        let slope = refined(|[x, _]| 40.0 * x as f32, Rect::sized([0; 2], 600, 600));
        let relief = |at: [i32; 2]| slope[at] - 40.0 * at[0] as f32 / 31.0;
        let squares: f32 = slope.rect().points().map(|at| relief(at).powi(2)).sum();
        assert!(squares.sqrt() / 600.0 > 1.0, "{}", squares.sqrt() / 600.0);
    }

    #[test]
    fn gullies_run_down_the_slope() {
        let fine = refined(|[x, z]| 24.0 * (x + z) as f32, Rect::sized([0; 2], 500, 500));
        let bend_along = |[dx, dz]: [i32; 2]| -> f32 {
            let bend = |[x, z]: [i32; 2]| {
                fine[[x - dx, z - dz]] + fine[[x + dx, z + dz]] - 2.0 * fine[[x, z]]
            };
            fine.rect().grown(-8).points().map(|at| bend(at).abs()).sum()
        };
        assert!(bend_along([5, -5]) > 1.8 * bend_along([5, 5]));
    }

    #[test]
    fn neither_grid_shows_in_the_curvature() {
        let fine = refined(mountains, Rect::sized([-1; 2], 1986, 500));
        for period in [31, 16, 4, 2] {
            let mut bends = vec![0.0; period as usize];
            for [x, z] in fine.rect().grown(-1).points() {
                let bend = fine[[x - 1, z]] + fine[[x + 1, z]] - 2.0 * fine[[x, z]];
                bends[(x % period) as usize] += f64::from(bend.abs());
            }
            let most = bends.iter().copied().fold(0.0, f64::max);
            let least = bends.iter().copied().fold(f64::MAX, f64::min);
            assert!(most < 1.25 * least, "every {period} samples: {bends:?}");
        }
    }

    #[test]
    fn water_stays_level_up_to_a_steep_shore_and_a_plain_stays_smooth() {
        let coast = |[x, _]: [i32; 2]| 45.0 * x.max(0) as f32;
        let sea = refined(coast, Rect { first: [-400, 0], last: [-62, 200] });
        assert!(sea.values().iter().all(|height| height.abs() < 0.01));

        let plain = refined(|[x, _]| 100.0 + x as f32, Rect::sized([0; 2], 200, 200));
        let strays = |at: [i32; 2]| (plain[at] - 100.0 - at[0] as f32 / 31.0).abs();
        assert!(plain.rect().points().all(|at| strays(at) < 0.03));
    }

    #[test]
    fn version_1_never_changes() {
        let heights = refined(mountains, Rect::sized([400, 400], 200, 200));
        assert_eq!(
            ContentId::of_value(&heights.values()).to_string(),
            "4176d1d13350ea961e6d0f861746bf2e",
            "stored worlds depend on these heights: add a new version instead"
        );
    }
}
