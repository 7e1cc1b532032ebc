//! Does a world's imports again, beneath all that has been sculpted, painted and placed.

use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;
use wold_core::{Error, Grid, Progress, Raster, Rect, Result};
use wold_elevation::{Canvas, Mosaic};
use wold_source::editing::Gate;
use wold_source::imports::{self as record, HeightImport};
use wold_source::layers::Layers;
use wold_source::{Fingerprints, Save, SourceWorld, sector};

use crate::heights::{ground_of, paint_old_ground};
use crate::maps::Laying;

/// Ground that moves less than this many metres leaves what stands on it looking the same.
const NOTICEABLE: f32 = 0.1;

/// How much a reimport changes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Forecast {
    /// All that the world then has.
    pub sectors: usize,
    /// Those whose base changes.
    pub sectors_changed: usize,
    /// Those of them that have sculpting, which stays on top.
    pub sculpted_sectors_changed: usize,
    /// Those whose imported maps change.
    pub map_sectors_changed: usize,
    /// The ground whose height changes.
    pub square_metres: f64,
    /// The greatest fall and the greatest rise, in metres.
    pub height_change_m: [f32; 2],
    /// The world's new size, if it grows.
    pub grows_to_m: Option<[f64; 2]>,
    /// Objects that rest on ground that moves, and follow it.
    pub objects_reseated: usize,
    /// The ids of objects with a height of their own over ground that moves. They stay.
    pub objects_fixed: Vec<String>,
    /// What was assumed on the way.
    pub notes: Vec<String>,
}

/// Reads all of a world's imports again. `decide` hears how much would change, and says whether it shall.
pub fn reimport(
    gate: Gate,
    folder: &Path,
    decide: &dyn Fn(&Forecast) -> bool,
    progress: Progress,
) -> Result<()> {
    let (mut world, save) = SourceWorld::open_to_save(folder)?;
    let record = world.imports()?;
    if record.heights.is_empty() && record.maps.is_empty() {
        return Err(Error::new(
            folder,
            "this world remembers no import",
            "run `wold import` or `wold import-map` first",
        ));
    }
    let files = record
        .heights
        .iter()
        .flat_map(|import| &import.files)
        .chain(record.maps.iter().flat_map(|import| &import.files));
    if let Some(file) = files.into_iter().find(|file| !file.exists()) {
        return Err(Error::new(
            file,
            "this imported file has gone",
            format!(
                "put it back, or correct or delete its table in {}",
                folder.join(record::FILE).display()
            ),
        ));
    }
    let mut forecast = Forecast::default();
    let (grid, ground) =
        replay(&world, &record.heights, &save.scratch(), &mut forecast.notes, progress)?;
    forecast.sectors = grid.tiles(0).area();
    stage_ground(&world, (&grid, &ground), &save, &mut forecast)?;
    count_objects(&world, &ground, &mut forecast)?;
    if grid != *world.grid() {
        forecast.grows_to_m = Some(grid.size());
        // The maps reach the new ground too.
        world.set_extent(&save, grid.samples)?;
    }
    let layings = record
        .maps
        .iter()
        .map(|import| Laying::read(&world, import, &save.scratch(), progress))
        .collect::<Result<Vec<_>>>()?;
    Laying::write_all(&world, &layings, &|path, bytes| save.put(path, bytes), progress)?;
    let paths = save.paths()?;
    forecast.map_sectors_changed = paths
        .iter()
        .filter_map(|path| sector::MAPS.sector(path).or(sector::HOLES.sector(path)))
        .collect::<std::collections::BTreeSet<_>>()
        .len();
    if decide(&forecast) && !paths.is_empty() {
        gate(&paths)?;
        save.commit()?;
    }
    Ok(())
}

/// An export at another resolution covers what the first one did.
fn open(import: &HeightImport, notes: &mut Vec<String>) -> Result<Mosaic> {
    let mut options = import.options.clone();
    options.spacing = options.spacing.or(import.seen.map(|seen| seen.spacing));
    let mosaic = Mosaic::open(&import.files, &options)?;
    let Some((seen, now)) =
        import.seen.zip(mosaic.unscaled_size()).filter(|(seen, now)| seen.samples != *now)
    else {
        return Ok(mosaic);
    };
    let [across, down] =
        [0, 1].map(|axis| (seen.samples[axis] as f64 - 1.0) / (now[axis] as f64 - 1.0));
    if (across / down - 1.0).abs() < 0.01 && options.spacing == Some(seen.spacing) {
        notes.push(format!("{}: it now has {} by {} samples, and was fitted to the ground that it covered; `wold import` would extend the world instead", import.files[0].display(), now[0], now[1]));
        options.spacing = Some(seen.spacing * across);
    }
    Mosaic::open(&import.files, &options)
}

/// The grid and the base that the imports give in turn, with no data wherever none reaches.
fn replay(
    world: &SourceWorld,
    imports: &[HeightImport],
    scratch: &Path,
    notes: &mut Vec<String>,
    progress: Progress,
) -> Result<(Grid, Canvas)> {
    let (mut grid, mut steps) = (*world.grid(), Vec::new());
    for import in imports {
        let mosaic = open(import, notes)?;
        let frame = mosaic.frame(Some((&grid, world.georeference())))?;
        grid = frame.grid;
        steps.push((mosaic, frame));
    }
    let (ground, mut reached) = (Canvas::new(grid.samples, scratch)?, None::<Rect>);
    let is_imported = world.has_imported_base();
    for (mosaic, frame) in &steps {
        let rect = reached
            .filter(|_| is_imported)
            .map_or(frame.covered, |reached| reached.union(&frame.covered));
        let canvas = Canvas::new(rect, scratch)?;
        if is_imported {
            copy(&grid, &ground, &canvas)?;
        }
        notes.extend(mosaic.paint(frame, &canvas, progress)?);
        canvas.fill_holes()?;
        copy(&grid, &canvas, &ground)?;
        reached = Some(rect);
    }
    match reached.filter(|&reached| is_imported && reached != grid.samples && grid != *world.grid())
    {
        // The world has grown, and may have a corner that neither old nor new ground covers.
        Some(reached) => {
            let whole = Canvas::new(grid.samples, scratch)?;
            paint_old_ground(world, reached, &whole)?;
            copy(&grid, &ground, &whole)?;
            whole.fill_holes().map(|()| (grid, whole))
        }
        None => Ok((grid, ground)),
    }
}

/// In whole steps, as they would be after a save.
fn copy(grid: &Grid, from: &Canvas, to: &Canvas) -> Result<()> {
    let rounded = |metres: f32| {
        if metres.is_nan() {
            metres
        } else {
            grid.to_steps(metres) as f32 / grid.steps_per_metre as f32
        }
    };
    let sectors =
        from.rect().intersection(&to.rect()).into_iter().flat_map(|both| both.sectors().points());
    sectors
        .collect::<Vec<_>>()
        .into_par_iter()
        .try_for_each(|sector| to.paint(&from.read(Rect::of_sector(sector))?.map(rounded)))
}

fn stage_ground(
    world: &SourceWorld,
    (grid, ground): (&Grid, &Canvas),
    save: &Save,
    forecast: &mut Forecast,
) -> Result<()> {
    let stage = |sector: [i32; 2]| -> Result<Option<(usize, [i32; 2], bool)>> {
        let rect = Rect::of_sector(sector).intersection(&grid.samples).unwrap_or(grid.samples);
        let new = ground.read(rect)?;
        if new.values().iter().all(|metres| metres.is_nan()) {
            return Ok(None);
        }
        // Importing again is how a damaged sector is mended.
        let (old, is_sound) = match ground_of(world, sector, rect) {
            Err(_) if new.values().iter().all(|metres| !metres.is_nan()) => {
                (Raster::filled(rect, 0), false)
            }
            old => (old?, true),
        };
        let mut heights = old.clone();
        heights.merge(&new, |steps, metres| {
            if !metres.is_nan() {
                *steps = grid.to_steps(metres)
            }
        });
        let known = rect.intersection(&world.grid().samples);
        if is_sound && heights == old && known == Some(rect) {
            return Ok(None);
        }
        save.write_base(grid, sector, &heights)?;
        let rises = known
            .filter(|_| is_sound)
            .into_iter()
            .flat_map(Rect::points)
            .map(|at| heights[at] - old[at])
            .filter(|&rise| rise != 0);
        let (count, extremes) = rises.fold((0, [0, 0]), |(count, [low, high]), rise| {
            (count + 1, [rise.min(low), rise.max(high)])
        });
        Ok(Some((count, extremes, world.has_sector_file(&sector::SCULPTED, sector))))
    };
    let changes = grid
        .samples
        .sectors()
        .points()
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(|sector| Ok(stage(sector)?.map(|change| (sector, change))))
        .collect::<Result<Vec<_>>>()?;
    for (sector, (samples, [fall, rise], is_sculpted)) in changes.into_iter().flatten() {
        // The last row and column of samples have a file, but no cells.
        forecast.sectors_changed += usize::from(grid.tiles(0).contains(sector));
        forecast.sculpted_sectors_changed += usize::from(is_sculpted);
        forecast.square_metres += samples as f64 * grid.spacing.powi(2);
        let [low, high] = forecast.height_change_m;
        forecast.height_change_m =
            [low.min(fall as f32 * grid.step()), high.max(rise as f32 * grid.step())];
    }
    Ok(())
}

fn count_objects(world: &SourceWorld, ground: &Canvas, forecast: &mut Forecast) -> Result<()> {
    let layers = Layers::open(world, &Fingerprints::recall(world.folder()))
        .map_err(|mut faults| faults.swap_remove(0))?;
    let (grid, mut by_sector) = (world.grid(), std::collections::BTreeMap::<_, Vec<_>>::new());
    for file in layers.files() {
        for object in file.objects()? {
            let at = grid.samples.clamp(
                grid.to_samples([object.placement.position.x, object.placement.position.z])
                    .map(|index| index.round() as i32),
            );
            by_sector
                .entry(Rect { first: at, last: at }.sectors().first)
                .or_default()
                .push((at, object));
        }
    }
    for (sector, objects) in by_sector {
        let (Ok(old), new) = (world.base_sector(sector), ground.read(Rect::of_sector(sector))?)
        else {
            continue;
        };
        for (_, object) in objects
            .into_iter()
            .filter(|&(at, _)| (new[at] - old[at] as f32 * grid.step()).abs() > NOTICEABLE)
        {
            if object.rests {
                forecast.objects_reseated += 1;
            } else {
                forecast.objects_fixed.push(object.id.to_string());
            }
        }
    }
    Ok(())
}
