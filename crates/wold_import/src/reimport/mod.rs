//! Does a world's imports again, beneath all that has been sculpted, painted and placed.

mod forecast;
mod replay;

use std::path::Path;

use wold_core::{Error, ErrorKind, Progress, Result};
use wold_source::SourceWorld;
use wold_source::editing::SaveGuard;
use wold_source::imports::{self, ImportRecord};

pub use self::forecast::Forecast;
use self::replay::NewBase;
use crate::maps::{ResampledMaps, write_sectors};

/// Reads all of the imports of the world in `folder` again.
///
/// `decide` hears how much would change, and says whether it shall. Then `gate` may still refuse
/// the files that would change.
pub fn reimport(
    gate: SaveGuard,
    folder: &Path,
    decide: &dyn Fn(&Forecast) -> bool,
    progress: Progress,
) -> Result<()> {
    let (mut world, save) = SourceWorld::open_to_save(folder)?;
    let record = world.imports()?;
    check_files_exist(folder, &record)?;

    // Stage the heights.
    let mut forecast = Forecast::default();
    let stored = world.without_detail();
    let base =
        NewBase::replay(&stored, &record.heights, &save.scratch(), &mut forecast.notes, progress)?;
    forecast.add_sectors(&world, &base.grid, &base.stage(&stored, &save)?)?;
    forecast.add_objects(&stored, &base.heights)?;
    if base.grid != *stored.grid() {
        forecast.grows_to_m = Some(base.grid.size());
        world.set_extent(&save, base.grid.samples)?;
    }

    // Stage the maps, which reach the new ground too.
    let mut maps = Vec::new();
    for import in &record.maps {
        maps.push(ResampledMaps::read(&world, import, &save.scratch(), progress)?);
    }
    forecast.notes.extend(maps.iter().flat_map(|map| &map.notes).cloned());
    write_sectors(&world, &maps, &|path, bytes| save.put(path, bytes), progress)?;
    let paths = save.paths()?;
    forecast.add_maps(&paths);

    if decide(&forecast) && !paths.is_empty() {
        gate(&paths)?;
        save.commit()?;
    }
    Ok(())
}

/// Fails if the record of the world in `folder` is empty, or names a file that is not there.
fn check_files_exist(folder: &Path, record: &ImportRecord) -> Result<()> {
    if record.files().next().is_none() {
        let help = "run `wold import` or `wold import-map` first";
        return Err(Error::new(folder, "this world remembers no import", help));
    }
    if let Some(file) = record.files().find(|file| !file.exists()) {
        let record_file = folder.join(imports::FILE);
        let help =
            format!("put it back, or correct or delete its table in {}", record_file.display());
        return Err(
            Error::new(file, "this imported file has gone", help).with_kind(ErrorKind::NotFound)
        );
    }
    Ok(())
}
