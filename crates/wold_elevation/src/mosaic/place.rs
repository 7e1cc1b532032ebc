//! Where a mosaic lands in a world, and at what spacing.

use wold_core::{Grid, Rect, Result};

use super::Mosaic;
use crate::Georeference;
use crate::georeference::Lattice;

/// The most samples in an imported world: a square of 92,681.
const MAX_SAMPLES: usize = 1 << 33;
/// A world that is this many times the size of its data is taken for a mistake.
const MAX_SAMPLES_PER_DATUM: usize = 50;
/// A world of up to this many samples is accepted however little of it has data.
const SMALL_WORLD_SAMPLES: usize = 1 << 24;

/// Where a mosaic lands in a world.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MosaicPlacement {
    /// The world's grid, grown to hold the mosaic.
    pub grid: Grid,
    /// The samples that the mosaic spans.
    pub covered: Rect,
    /// Where the world lies on a map.
    pub georeference: Option<Georeference>,
    /// What was assumed on the way, for the user to read.
    pub notes: Vec<String>,
    /// Where the world's samples lie, in the files' units.
    pub(super) lattice: Lattice,
}

/// A mosaic at the resolution of its finest file.
struct NativeGrid {
    lattice: Lattice,
    /// The indices on `lattice` that the mosaic spans.
    extent: Rect,
    /// Metres across one cell, eastwards and southwards.
    cell_size: [f64; 2],
}

impl Mosaic {
    /// Works out where the mosaic lands: in a new world, or in the `world` with this grid and
    /// georeference.
    pub fn place(&self, world: Option<(&Grid, Option<&Georeference>)>) -> Result<MosaicPlacement> {
        let old_grid = world.map(|(grid, _)| grid);
        let old_georeference = world.and_then(|(_, georeference)| georeference);
        let mut notes = Vec::new();

        let native = self.native_grid(old_grid, &mut notes)?;
        let mut grid = old_grid.copied().unwrap_or_else(|| self.new_grid(&native));
        self.check_spacing(&grid, &native, &mut notes)?;
        let lattice = match self.lattice_by_georeference(old_georeference)? {
            Some(lattice) => lattice,
            None => self.lattice_by_origin(&grid, &native, &mut notes),
        };

        let covered = self.extent_on(lattice);
        grid.samples = old_grid.map_or(covered, |old| old.samples.union(&covered));
        self.check_size(&grid, lattice, old_grid.map_or(0, |old| old.samples.area()))?;

        // Only a new world takes its georeference from the files.
        let georeference = if world.is_some() {
            old_georeference.cloned()
        } else {
            self.system.map(|system| Georeference::new(system, lattice))
        };
        Ok(MosaicPlacement { grid, covered, georeference, notes, lattice })
    }

    /// Measures the mosaic on the lattice of its finest file. Where nothing else says how large
    /// its cells are, they are those of the world's `old_grid`, or one metre.
    fn native_grid(&self, old_grid: Option<&Grid>, notes: &mut Vec<String>) -> Result<NativeGrid> {
        let lattices = self.placements.iter().map(|placement| placement.lattice);
        let lattice =
            lattices.min_by(|a, b| a.step[0].total_cmp(&b.step[0])).unwrap_or(Lattice::UNIT);
        let extent = self.extent_on(lattice);
        if let Some(spacing) = self.options.spacing {
            return Ok(NativeGrid { lattice, extent, cell_size: [spacing; 2] });
        }

        let first = &self.files[0];
        let cell_size = if let Some(cell_size) = self.cell_size_on_map(lattice, extent) {
            cell_size
        } else if let Some(spacing) = first.spacing.or(old_grid.map(|grid| grid.spacing)) {
            [spacing; 2]
        } else {
            notes.push(format!(
                "{}: it does not say how far apart its samples are, so --spacing 1 was assumed",
                first.path.display()
            ));
            [1.0; 2]
        };
        if cell_size.iter().any(|&metres| metres <= 0.0) {
            return Err(self.error(
                "its cells have no width on the ground, as at a pole or beyond one",
                "check its name and its header, or give --spacing",
            ));
        }
        Ok(NativeGrid { lattice, extent, cell_size })
    }

    /// The metres across one cell of `lattice` at the middle of `extent`, if the files lie on a map.
    fn cell_size_on_map(&self, lattice: Lattice, extent: Rect) -> Option<[f64; 2]> {
        let (system, step) = match (self.system, self.files[0].location) {
            (Some(system), _) => (system, lattice.step),
            // Tiles that were placed by their names may still say how large their cells are.
            (None, Some(location)) => (location.system, location.lattice.step),
            (None, None) => return None,
        };
        let middle = (lattice.place_of(extent.first)[1] + lattice.place_of(extent.last)[1]) / 2.0;
        let metres_per_unit = system.metres_per_unit(-middle);
        // Headers round their cell sizes, and 30 m is kinder to live with than 29.9999999997.
        Some([0, 1].map(|axis| (step[axis].abs() * metres_per_unit[axis] * 1e8).round() / 1e8))
    }

    /// The grid of a new world. Cells that are not square become squares of their shorter side, to
    /// the millimetre.
    fn new_grid(&self, native: &NativeGrid) -> Grid {
        let [width, height] = native.cell_size;
        let is_square = (width / height - 1.0).abs() < 1e-6;
        let own_spacing = if is_square { width } else { (width.min(height) * 1e3).round() / 1e3 };
        Grid {
            spacing: self.options.resample.unwrap_or(own_spacing),
            origin: self.options.origin.unwrap_or_default(),
            samples: native.extent,
            steps_per_metre: Grid::DEFAULT_STEPS_PER_METRE,
        }
    }

    /// Refuses a `--resample` that `grid` cannot have, and notes it if the files will be resampled.
    fn check_spacing(
        &self,
        grid: &Grid,
        native: &NativeGrid,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let spacing = grid.spacing;
        if self.options.resample.is_some_and(|asked| asked != spacing) {
            let cause = format!("the world's spacing is {spacing} m, so this cannot have another");
            return Err(self.error(cause, "leave out --resample, or import into a new world"));
        }
        if native.cell_size.iter().any(|metres| (metres / spacing - 1.0).abs() > 1e-6) {
            let [width, height] = native.cell_size;
            notes.push(format!(
                "cells of {width:.3} by {height:.3} m were resampled to {spacing} m"
            ));
        }
        Ok(())
    }

    /// Where the world's samples lie in the files' units, if both the world and the files lie on a
    /// map, and `--origin` does not override that.
    fn lattice_by_georeference(&self, world: Option<&Georeference>) -> Result<Option<Lattice>> {
        let (Some(world), Some(system), None) = (world, self.system, self.options.origin) else {
            return Ok(None);
        };
        if !system.agrees_with(&world.system) {
            let cause = format!("it is in {}, but the world is in {}", system.name(), world.system);
            let help = "place it with --origin X,Z, or reproject it with `gdalwarp`";
            return Err(self.error(cause, help));
        }
        Ok(Some(world.lattice()))
    }

    /// Where the world's samples lie in the files' units, when the mosaic's north-west sample lands
    /// on the sample of `grid` that is nearest to `--origin`.
    fn lattice_by_origin(
        &self,
        grid: &Grid,
        native: &NativeGrid,
        notes: &mut Vec<String>,
    ) -> Lattice {
        let asked = grid.to_samples(self.options.origin.unwrap_or_default());
        let corner = asked.map(|index| index.round().clamp(-1e9, 1e9) as i32);
        if (0..2).any(|axis| (asked[axis] - f64::from(corner[axis])).abs() > 1e-3) {
            let [x, z] = grid.position(corner);
            notes
                .push(format!("the north-west sample was moved onto the world's grid, at {x},{z}"));
        }
        let step =
            [0, 1].map(|axis| native.lattice.step[axis] * (grid.spacing / native.cell_size[axis]));
        let from_corner = Lattice { first: native.lattice.place_of(native.extent.first), step };
        Lattice { first: from_corner.place_of(corner.map(|v| -v)), step }
    }

    /// Refuses a `grid` that is invalid, too large or nearly all gap. `old_samples` is how many
    /// samples the world had before.
    fn check_size(&self, grid: &Grid, lattice: Lattice, old_samples: usize) -> Result<()> {
        const COARSER: &str = "give a larger --resample, or import a smaller area";

        let samples = grid.samples.area();
        let width = grid.samples.width();
        let height = grid.samples.height();
        let file_samples = self.file_extents_on(lattice).map(|extent| extent.area());
        let samples_with_data = file_samples.fold(old_samples, usize::saturating_add);
        if samples > SMALL_WORLD_SAMPLES && samples / MAX_SAMPLES_PER_DATUM > samples_with_data {
            let cause = format!(
                "the pieces are not neighbours: the world would be {width} by {height} samples, nearly all gap"
            );
            let help = "import them into separate worlds, or one at a time with --origin X,Z";
            return Err(self.error(cause, help));
        }
        if samples > MAX_SAMPLES && samples > old_samples {
            let cause = format!(
                "{width} by {height} samples is too large: the limit is {MAX_SAMPLES} in all"
            );
            return Err(self.error(cause, COARSER));
        }
        grid.validate().map_err(|(field, cause)| {
            let is_too_large = field == "last" && width.min(height) > 1;
            if is_too_large {
                self.error(cause, COARSER)
            } else {
                self.error(cause, "check the file, and --spacing, --resample and --origin")
            }
        })
    }
}
