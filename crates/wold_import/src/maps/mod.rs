//! Imports weights, masks, colour, holes and densities. They lie over the rules and beneath all paint.

mod read;
mod remove;
mod write;

use std::path::Path;
use std::slice;

use parking_lot::Mutex;
use wold_core::{Progress, Result};
use wold_elevation::MapImage;
use wold_source::SourceWorld;
use wold_source::editing::{Draft, SaveGuard};
use wold_source::imports::{self, Channel, MapImport};

pub(crate) use self::read::ResampledMaps;
pub use self::remove::remove_maps;
pub(crate) use self::write::write_sectors;

/// Imports maps into the world in `folder`, unless `gate` refuses the files that would change.
/// Returns notes for the user.
pub fn import_map(
    gate: SaveGuard,
    folder: &Path,
    import: &MapImport,
    progress: Progress,
) -> Result<Vec<String>> {
    let (world, save) = SourceWorld::open_to_save(folder)?;
    let maps = ResampledMaps::read(&world, import, &save.scratch(), progress)?;
    save.write(Path::new(imports::FILE), &updated_record(&world, import, &maps)?)?;
    write_sectors(&world, slice::from_ref(&maps), &|path, bytes| save.put(path, bytes), progress)?;
    gate(&save.paths()?)?;
    save.commit()?;
    Ok(maps.notes)
}

/// Imports maps into a draft, as [`import_map`] does into a world on disk.
pub fn import_map_into(draft: &mut Draft, import: &MapImport) -> Result<Vec<String>> {
    let no_progress: Progress = &|_, _, _| ();
    let world = draft.world().clone();
    let maps = ResampledMaps::read(&world, import, &world.folder().join(".wold"), no_progress)?;
    draft.write(imports::FILE, Some(updated_record(&world, import, &maps)?));
    draft.mark_dirty(maps.samples);

    // Sectors are worked out on many threads, and a draft takes them on one.
    let files = Mutex::new(Vec::new());
    let collect = |path: &str, bytes| {
        files.lock().push((path.to_owned(), bytes));
        Ok(())
    };
    write_sectors(&world, slice::from_ref(&maps), &collect, no_progress)?;
    for (path, bytes) in files.into_inner() {
        draft.write(&path, bytes);
    }
    Ok(maps.notes)
}

/// The name, size and channels of each image of an import, in words.
pub fn describe_map(import: &MapImport) -> Result<Vec<String>> {
    let describe = |map: MapImage| {
        let name = map.path().file_name().unwrap_or_default().display();
        let [width, height] = map.size();
        let channels = match (map.value_channels(), map.has_alpha()) {
            (1, false) => "grey".to_owned(),
            (1, true) => "grey and alpha".to_owned(),
            (3, false) => "RGB".to_owned(),
            (3, true) => "RGBA".to_owned(),
            _ => format!("{} channels", map.channels()),
        };
        format!("{name}: {width} by {height}, {channels}")
    };
    Ok(MapImage::open_all(&import.files, &import.options)?.into_iter().map(describe).collect())
}

/// The bytes of `imports.toml` with this import as the latest.
fn updated_record(
    world: &SourceWorld,
    import: &MapImport,
    maps: &ResampledMaps,
) -> Result<Vec<u8>> {
    let mut import = import.clone();
    // A map that covers the whole world must not stretch if the world grows later.
    if import.region.is_none() && !maps.is_georeferenced {
        let [x, z] = world.grid().position(maps.samples.first);
        let [far_x, far_z] = world.grid().position(maps.samples.last);
        import.region = Some([x, z, far_x, far_z]);
    }
    world.imports()?.with_map(&import)
}

/// What each of the names in an import's `as` means in a world.
fn parse_channels(world: &SourceWorld, names: &[String]) -> Result<Vec<Channel>> {
    let materials = world.materials().iter().map(|material| &*material.name).collect();
    let vegetation = world.vegetation().iter().map(|layer| &*layer.name).collect();
    Channel::parse_all(names, [materials, vegetation], world.folder())
}
