//! Makes or extends a world from elevation files.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use wold_core::{Grid, Progress, Raster, Rect, Result};
use wold_elevation::{Canvas, Mosaic, ReadOptions};
use wold_source::editing::Gate;
use wold_source::imports::{self as record, HeightImport, Record, Seen};
use wold_source::{MANIFEST_FILE, Save, SourceWorld, stage_imported_world};

/// Imports `files` into the world in `folder`, making it if need be. Returns notes for the user.
///
/// New ground replaces old where it has data. Gaps in an imported world are filled smoothly; a
/// flat or procedural world keeps its own ground around the files.
pub fn import(
    folder: &Path,
    files: &[PathBuf],
    options: &ReadOptions,
    progress: Progress,
) -> Result<Vec<String>> {
    import_through(&|_| Ok(()), false, folder, files, options, progress)
}

/// The same as [`import`], but a new world starts with no vegetation.
pub fn import_bare(
    folder: &Path,
    files: &[PathBuf],
    options: &ReadOptions,
    progress: Progress,
) -> Result<Vec<String>> {
    import_through(&|_| Ok(()), true, folder, files, options, progress)
}

/// [`import`] or [`import_bare`], if a gate lets it.
pub fn import_through(
    gate: Gate,
    is_bare: bool,
    folder: &Path,
    files: &[PathBuf],
    options: &ReadOptions,
    progress: Progress,
) -> Result<Vec<String>> {
    let mosaic = Mosaic::open(files, options)?;
    let save = Save::begin(folder)?;
    let old = folder.join(MANIFEST_FILE).exists().then(|| SourceWorld::open(folder)).transpose()?;
    let record = Record::open(folder)?;
    let frame = mosaic.frame(old.as_ref().map(|old| (old.grid(), old.georeference())))?;
    let has_base = old.as_ref().is_some_and(|old| !old.has_imported_base());

    let canvas =
        Canvas::new(if has_base { frame.covered } else { frame.grid.samples }, &save.scratch())?;
    if let Some(old) = old.as_ref().filter(|_| !has_base) {
        paint_old_ground(old, frame.covered, &canvas)?;
    }
    let mut notes = frame.notes.clone();
    notes.extend(mosaic.paint(&frame, &canvas, progress)?);
    progress("filling", 0, 1);
    canvas.fill_holes()?;
    let range =
        stage_sectors(&save, &frame.grid, &canvas, old.as_ref().filter(|_| has_base), progress)?;
    drop(canvas);

    match &old {
        Some(old) if old.grid() == &frame.grid => {}
        Some(old) => old.clone().set_extent(&save, frame.grid.samples)?,
        None => {
            let metres = range.map(|steps| steps as f32 * frame.grid.step());
            let georeference = frame.georeference.as_ref();
            stage_imported_world(&save, folder, &frame.grid, georeference, metres, is_bare)?;
        }
    }
    let seen = mosaic.unscaled_size().map(|samples| Seen {
        samples,
        spacing: options.spacing.or(old.as_ref().map(|old| old.grid().spacing)).unwrap_or(1.0),
    });
    save.write(
        Path::new(record::FILE),
        &record.with_heights(&HeightImport {
            files: files.to_vec(),
            options: options.clone(),
            seen,
        })?,
    )?;
    gate(&save.paths()?)?;
    save.commit()?;
    Ok(notes)
}

pub(super) fn paint_old_ground(old: &SourceWorld, covered: Rect, canvas: &Canvas) -> Result<()> {
    let sectors: Vec<[i32; 2]> = old.grid().samples.sectors().points().collect();
    sectors.into_par_iter().try_for_each(|sector| match old.base_sector(sector) {
        Ok(heights) => {
            canvas.paint(&heights.map(|steps| steps as f32 / old.grid().steps_per_metre as f32))
        }
        // Importing again is how a damaged sector is mended.
        Err(_)
            if Rect::of_sector(sector).intersection(&covered)
                == Rect::of_sector(sector).intersection(&old.grid().samples) =>
        {
            Ok(())
        }
        Err(error) => Err(error),
    })
}

/// Stages each sector that the canvas touches, and returns the lowest and highest of their steps.
fn stage_sectors(
    save: &Save,
    grid: &Grid,
    canvas: &Canvas,
    beneath: Option<&SourceWorld>,
    progress: Progress,
) -> Result<[i32; 2]> {
    const NONE: [i32; 2] = [i32::MAX, i32::MIN];
    let sectors: Vec<[i32; 2]> = canvas.rect().sectors().points().collect();
    let done = AtomicU64::new(0);
    let ranges = sectors.par_iter().map(|&sector| {
        let rect = Rect::of_sector(sector).intersection(&grid.samples).unwrap_or(canvas.rect());
        let mut heights = match beneath {
            Some(old) => ground_of(old, sector, rect)?,
            None => Raster::filled(rect, 0),
        };
        let new = canvas.read(rect.intersection(&canvas.rect()).unwrap_or(rect))?;
        heights.merge(&new, |steps, metres| *steps = grid.to_steps(metres));
        save.write_base(grid, sector, &heights)?;
        progress("saving", done.fetch_add(1, Ordering::Relaxed) + 1, sectors.len() as u64);
        Ok(heights
            .values()
            .iter()
            .fold(NONE, |[low, high], &steps| [low.min(steps), high.max(steps)]))
    });
    ranges.try_reduce(|| NONE, |a, b| Ok([a[0].min(b[0]), a[1].max(b[1])]))
}

/// What a flat or procedural world has over `rect`, which may reach past it.
pub(super) fn ground_of(world: &SourceWorld, sector: [i32; 2], rect: Rect) -> Result<Raster<i32>> {
    let mut heights = world.base_heights(rect);
    if world.grid().samples.sectors().contains(sector) {
        heights.paste(&world.base_sector(sector)?);
    }
    Ok(heights)
}
