//! Makes or extends a world from elevation files.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use wold_core::{Error, Grid, Progress, Raster, Rect, Result};
use wold_elevation::{Canvas, Mosaic, ReadOptions};
use wold_source::editing::SaveGuard;
use wold_source::imports::{self, HeightImport, ImportRecord, UnscaledExtent};
use wold_source::{MANIFEST_FILE, NewImportedWorld, Save, SourceWorld, stage_imported_world};

use crate::ground::{extended_base, paint_base, sectors_of};

/// What the world is like, if an import makes one.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorldOptions {
    /// Whether it starts with no vegetation.
    pub is_bare: bool,
    /// The metres between samples to which coarse ground is refined. The files' own samples are all that is stored.
    pub detail: Option<f64>,
}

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
    import_through(&|_| Ok(()), WorldOptions::default(), folder, files, options, progress)
}

/// Imports elevation files as [`import`] does, but a new world starts with no vegetation.
pub fn import_bare(
    folder: &Path,
    files: &[PathBuf],
    options: &ReadOptions,
    progress: Progress,
) -> Result<Vec<String>> {
    let bare = WorldOptions { is_bare: true, ..WorldOptions::default() };
    import_through(&|_| Ok(()), bare, folder, files, options, progress)
}

/// Imports elevation files as [`import`] does, unless `gate` refuses the files that would change.
pub fn import_through(
    gate: SaveGuard,
    new: WorldOptions,
    folder: &Path,
    files: &[PathBuf],
    options: &ReadOptions,
    progress: Progress,
) -> Result<Vec<String>> {
    let mosaic = Mosaic::open(files, options)?;
    let save = Save::begin(folder)?;
    let has_world = folder.join(MANIFEST_FILE).exists();
    let world = if has_world { Some(SourceWorld::open(folder)?) } else { None };
    if let Some(world) = &world
        && let Some(detail) = new.detail
    {
        check_has_detail(world, detail)?;
    }
    let old = world.as_ref().map(SourceWorld::without_detail);
    let record = ImportRecord::open(folder)?;
    let frame = mosaic.place(old.as_ref().map(|old| (old.grid(), old.georeference())))?;

    // A flat or procedural world shows around the files. Any other is filled from edge to edge.
    let beneath = old.as_ref().filter(|old| !old.has_imported_base());
    let canvas_rect = if beneath.is_some() { frame.covered } else { frame.grid.samples };
    let canvas = Canvas::new(canvas_rect, &save.scratch())?;
    if let Some(old) = &old
        && old.has_imported_base()
    {
        paint_base(old, frame.covered, &canvas)?;
    }
    let mut notes = frame.notes.clone();
    notes.extend(mosaic.paint(&frame, &canvas, progress)?);
    progress("filling", 0, 1);
    canvas.fill_holes()?;
    let range = stage_sectors(&save, &frame.grid, &canvas, beneath, progress)?;
    drop(canvas);

    // Stage the record of this import, and the manifest.
    let old_spacing = old.as_ref().map(|old| old.grid().spacing);
    let spacing = options.spacing.or(old_spacing).unwrap_or(1.0);
    let import = HeightImport {
        files: files.to_vec(),
        options: options.clone(),
        seen: mosaic.unscaled_size().map(|samples| UnscaledExtent { samples, spacing }),
    };
    save.write(Path::new(imports::FILE), &record.with_heights(&import)?)?;
    match world {
        Some(world) if world.base_grid() == frame.grid => {}
        Some(mut world) => world.set_extent(&save, frame.grid.samples)?,
        None => {
            let world = NewImportedWorld {
                grid: &frame.grid,
                georeference: frame.georeference.as_ref(),
                height_range: [range.low, range.high].map(|steps| steps as f32 * frame.grid.step()),
                detail: new.detail,
                is_bare: new.is_bare,
            };
            stage_imported_world(&save, folder, world)?;
        }
    }

    gate(&save.paths()?)?;
    save.commit()?;
    Ok(notes)
}

/// Fails unless a world that is there already refines its ground to `detail` metres between samples.
fn check_has_detail(world: &SourceWorld, detail: f64) -> Result<()> {
    let spacing = world.grid().spacing;
    let cause = if world.base_grid() == *world.grid() {
        "this world was made without --detail, so it cannot get any".to_owned()
    } else if spacing != detail {
        format!("this world's detail is {spacing} m, so this cannot have another")
    } else {
        return Ok(());
    };
    Err(Error::new(world.folder(), cause, "leave out --detail, or import into a new world"))
}

/// The lowest and the highest of some heights, in steps.
#[derive(Clone, Copy)]
struct HeightRange {
    low: i32,
    high: i32,
}

impl HeightRange {
    const EMPTY: Self = Self { low: i32::MAX, high: i32::MIN };

    fn of(heights: &Raster<i32>) -> Self {
        let each = heights.values().iter().map(|&steps| Self { low: steps, high: steps });
        each.fold(Self::EMPTY, Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// Stages each sector that the canvas touches. Samples outside it come from the world `beneath`.
fn stage_sectors(
    save: &Save,
    grid: &Grid,
    canvas: &Canvas,
    beneath: Option<&SourceWorld>,
    progress: Progress,
) -> Result<HeightRange> {
    let sectors = sectors_of(canvas.rect());
    let done = AtomicU64::new(0);
    let ranges = sectors.par_iter().map(|&sector| {
        let rect = Rect::of_sector(sector).intersection(&grid.samples).unwrap_or(canvas.rect());
        let mut heights = match beneath {
            Some(world) => extended_base(world, sector, rect)?,
            None => Raster::filled(rect, 0),
        };
        let new = canvas.read(rect.intersection(&canvas.rect()).unwrap_or(rect))?;
        heights.merge(&new, |steps, metres| *steps = grid.to_steps(metres));
        save.write_base(grid, sector, &heights)?;
        progress("saving", done.fetch_add(1, Ordering::Relaxed) + 1, sectors.len() as u64);
        Ok(HeightRange::of(&heights))
    });
    ranges.try_reduce(|| HeightRange::EMPTY, |one, other| Ok(one.union(other)))
}
