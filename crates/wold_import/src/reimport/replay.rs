//! Repeats a world's imports of heights in their order, and stages the sectors that come out differently.

use std::path::Path;

use rayon::prelude::*;
use wold_core::{Grid, Progress, Raster, Rect, Result};
use wold_elevation::{Canvas, Mosaic};
use wold_source::imports::HeightImport;
use wold_source::{Save, SourceWorld};

use crate::ground::{extended_base, paint_base, samples_of, sectors_of, to_metres};

/// An export counts as the same ground at another resolution if its aspect ratio is this close.
const ASPECT_TOLERANCE: f64 = 0.01;

/// The base that a world's imports give now.
pub(super) struct NewBase {
    /// The world's grid, grown to hold all of the imports.
    pub(super) grid: Grid,
    /// In metres, and NaN wherever no import reaches.
    pub(super) heights: Canvas,
}

/// How one sector's base changes.
pub(super) struct SectorChange {
    pub(super) sector: [i32; 2],
    /// How many of the samples that it had get another height.
    pub(super) changed_samples: usize,
    /// The box around those samples.
    pub(super) changed_area: Option<Rect>,
    /// The greatest fall, in steps. It is 0 or less.
    pub(super) greatest_fall: i32,
    /// The greatest rise, in steps. It is 0 or more.
    pub(super) greatest_rise: i32,
}

impl NewBase {
    /// Reads `imports` in turn, as `wold import` did. What it assumes on the way goes into `notes`.
    pub(super) fn replay(
        world: &SourceWorld,
        imports: &[HeightImport],
        scratch: &Path,
        notes: &mut Vec<String>,
        progress: Progress,
    ) -> Result<Self> {
        // Place every import first, since any of them may make the world larger.
        let mut grid = *world.grid();
        let mut placed = Vec::new();
        for import in imports {
            let mosaic = open_at_old_extent(import, notes)?;
            let frame = mosaic.place(Some((&grid, world.georeference())))?;
            grid = frame.grid;
            notes.extend_from_slice(&frame.notes);
            placed.push((mosaic, frame));
        }

        // In an imported world, each import fills the gaps between itself and those before it.
        let is_imported = world.has_imported_base();
        let heights = Canvas::new(grid.samples, scratch)?;
        let mut reached: Option<Rect> = None;
        for (mosaic, frame) in &placed {
            let rect = match reached {
                Some(reached) if is_imported => reached.union(&frame.covered),
                _ => frame.covered,
            };
            let canvas = Canvas::new(rect, scratch)?;
            if is_imported {
                copy_rounded(&grid, &heights, &canvas)?;
            }
            notes.extend(mosaic.paint(frame, &canvas, progress)?);
            canvas.fill_holes()?;
            copy_rounded(&grid, &canvas, &heights)?;
            reached = Some(rect);
        }

        // A world that has grown may have a corner that neither old nor new ground covers.
        let has_grown = grid != *world.grid();
        if is_imported
            && has_grown
            && let Some(reached) = reached
            && reached != grid.samples
        {
            let whole = Canvas::new(grid.samples, scratch)?;
            paint_base(world, reached, &whole)?;
            copy_rounded(&grid, &heights, &whole)?;
            whole.fill_holes()?;
            return Ok(Self { grid, heights: whole });
        }
        Ok(Self { grid, heights })
    }

    /// Stages each sector whose base differs from the world's, and says how it does.
    pub(super) fn stage(&self, world: &SourceWorld, save: &Save) -> Result<Vec<SectorChange>> {
        sectors_of(self.grid.samples)
            .into_par_iter()
            .filter_map(|sector| self.stage_sector(world, save, sector).transpose())
            .collect()
    }

    fn stage_sector(
        &self,
        world: &SourceWorld,
        save: &Save,
        sector: [i32; 2],
    ) -> Result<Option<SectorChange>> {
        let rect = samples_of(&self.grid, sector);
        let new = self.heights.read(rect)?;
        if new.values().iter().all(|metres| metres.is_nan()) {
            return Ok(None);
        }
        // Importing again is how a damaged sector is repaired, if all of it is replaced.
        let old = match extended_base(world, sector, rect) {
            Ok(old) => Some(old),
            Err(_) if new.values().iter().all(|metres| !metres.is_nan()) => None,
            Err(error) => return Err(error),
        };
        let mut heights = old.clone().unwrap_or_else(|| Raster::filled(rect, 0));
        heights.merge(&new, |steps, metres| {
            if !metres.is_nan() {
                *steps = self.grid.to_steps(metres);
            }
        });

        let old_rect = rect.intersection(&world.grid().samples);
        if old_rect == Some(rect) && old.as_ref() == Some(&heights) {
            return Ok(None);
        }
        save.write_base(&self.grid, sector, &heights)?;

        let mut change = SectorChange {
            sector,
            changed_samples: 0,
            changed_area: None,
            greatest_fall: 0,
            greatest_rise: 0,
        };
        if let Some(old) = &old
            && let Some(old_rect) = old_rect
        {
            for at in old_rect.points().filter(|&at| heights[at] != old[at]) {
                let rise = heights[at] - old[at];
                let sample = Rect { first: at, last: at };
                change.changed_area =
                    Some(change.changed_area.map_or(sample, |area| area.union(&sample)));
                change.changed_samples += 1;
                change.greatest_fall = change.greatest_fall.min(rise);
                change.greatest_rise = change.greatest_rise.max(rise);
            }
        }
        Ok(Some(change))
    }
}

/// Opens an import's files. An export at another resolution is fitted to the ground that the first covered.
fn open_at_old_extent(import: &HeightImport, notes: &mut Vec<String>) -> Result<Mosaic> {
    let mut options = import.options.clone();
    options.spacing = options.spacing.or(import.seen.map(|seen| seen.spacing));
    let mosaic = Mosaic::open(&import.files, &options)?;
    let Some(seen) = import.seen else { return Ok(mosaic) };
    let Some([width, height]) = mosaic.unscaled_size().filter(|&size| size != seen.samples) else {
        return Ok(mosaic);
    };

    let [old_width, old_height] = seen.samples;
    let scale_x = (old_width as f64 - 1.0) / (width as f64 - 1.0);
    let scale_z = (old_height as f64 - 1.0) / (height as f64 - 1.0);
    let has_same_shape = (scale_x / scale_z - 1.0).abs() < ASPECT_TOLERANCE;
    if has_same_shape && options.spacing == Some(seen.spacing) {
        notes.push(format!(
            "{}: it now has {width} by {height} samples, and was fitted to the ground that it \
             covered; `wold import` would extend the world instead",
            import.files[0].display()
        ));
        options.spacing = Some(seen.spacing * scale_x);
    }
    Mosaic::open(&import.files, &options)
}

/// Copies the heights that two canvases share, rounded to whole steps as a save would leave them.
fn copy_rounded(grid: &Grid, from: &Canvas, to: &Canvas) -> Result<()> {
    let Some(shared) = from.rect().intersection(&to.rect()) else { return Ok(()) };
    let round =
        |metres: f32| if metres.is_nan() { metres } else { to_metres(grid, grid.to_steps(metres)) };
    sectors_of(shared)
        .into_par_iter()
        .try_for_each(|sector| to.paint(&from.read(Rect::of_sector(sector))?.map(round)))
}
