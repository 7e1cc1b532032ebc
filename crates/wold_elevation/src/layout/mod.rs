//! Where each of several files goes: by its georeference, or else by the column and row in its name.

mod names;
mod seams;
mod tiles;

use wold_core::{Error, Raster, Rect, Result};

pub(crate) use self::names::TileName;
use self::tiles::TileSet;
use crate::ReadOptions;
use crate::crs::CoordinateSystem;
use crate::formats::{RasterFile, ValueType};
use crate::georeference::{Location, MapAxes};
use crate::lattice::Lattice;
use crate::registration::LocatedFile;
use crate::units::ValueStatistics;

/// The highest zoom level that is taken for a web map tile's.
const MAX_WEB_ZOOM: u32 = 24;

/// What a set of files holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Heights,
    /// Weights, masks or colours.
    Map,
}

/// Where one file lies.
#[derive(Clone, Debug)]
pub(crate) struct FilePlacement {
    /// The axes that `lattice` runs along. With none, its unit is one sample, and it is on no map.
    pub(crate) axes: Option<MapAxes>,
    /// Where its samples lie once they are north-up.
    pub(crate) lattice: Lattice,
    /// Whether its rows must be turned over to be north-up.
    pub(crate) is_flipped: bool,
}

impl FilePlacement {
    /// Turns a block north-up, if need be. `whole` is all the samples of its file.
    pub(crate) fn north_up(&self, block: Raster<f32>, whole: Rect) -> Raster<f32> {
        if !self.is_flipped {
            return block;
        }
        let rect = block.rect();
        let rows = block.values().rchunks_exact(rect.width()).flatten().copied().collect();
        Raster::new(rect.shifted([0, whole.last[1] - rect.last[1] - rect.first[1]]), rows)
    }

    /// The `file` with its place on a map, if it has one.
    pub(crate) fn locate<'a>(&'a self, file: &'a RasterFile) -> Option<LocatedFile<'a>> {
        let axes = self.axes.as_ref()?;
        Some(LocatedFile { path: &file.path, rect: file.rect, axes, lattice: self.lattice })
    }

    /// The placement of a file at a `location`, which is turned over if `flip` says so.
    fn at(file: &RasterFile, location: Location, flip: bool) -> Result<Self> {
        let mut lattice = location.lattice;
        let is_south_first = lattice.step[1] < 0.0;
        if is_south_first {
            lattice.first = lattice.place_of([0, file.rect.last[1]]);
            lattice.step[1] = -lattice.step[1];
        }
        let is_usable = lattice.step.iter().all(|step| (1e-12..1e9).contains(step))
            && lattice.first.iter().all(|place| place.abs() < 1e12);
        if !is_usable {
            let cause = "its cell size or corner is not a usable number";
            return Err(Error::new(&file.path, cause, "correct its georeference"));
        }
        Ok(Self { axes: Some(location.axes), lattice, is_flipped: is_south_first != flip })
    }
}

/// Places one or more files by their locations if all have one, and else by their names. Either all
/// of the placements have axes, or none has. What had to be assumed goes into `notes`.
pub(crate) fn place_files(
    files: &[RasterFile],
    options: &ReadOptions,
    content: Content,
    notes: &mut Vec<String>,
) -> Result<Vec<FilePlacement>> {
    let stated: Option<Vec<Location>> = files.iter().map(|file| file.location.clone()).collect();
    let locations = match stated {
        Some(stated) => Some(stated).filter(|stated| !differ_only_by_name(files, stated)),
        None => web_tile_locations(files, options)?,
    };
    if let Some(locations) = locations {
        let located = files.iter().zip(locations);
        located.map(|(file, location)| FilePlacement::at(file, location, options.flip)).collect()
    } else if files.len() > 1 {
        TileSet::new(files, options)?.place(content, notes)
    } else {
        Ok(vec![FilePlacement { axes: None, lattice: Lattice::UNIT, is_flipped: options.flip }])
    }
}

/// Whether the files are tiles that all have the same location, as some tools write them.
fn differ_only_by_name(files: &[RasterFile], locations: &[Location]) -> bool {
    let is_as_first = |location: &Location| {
        location.lattice == locations[0].lattice && location.axes == locations[0].axes
    };
    let has_labels =
        |file: &RasterFile| TileName::of(&file.path).is_some_and(|name| name.is_labelled);
    locations.len() > 1 && locations.iter().all(is_as_first) && files.iter().all(has_labels)
}

/// The locations of files that are all tiles of a web map. Those are named so, and hold heights in
/// their colours. A grey image is a plain heightmap, whatever its name.
fn web_tile_locations(
    files: &[RasterFile],
    options: &ReadOptions,
) -> Result<Option<Vec<Location>>> {
    let lattices: Option<Vec<Lattice>> = files.iter().map(web_tile_lattice).collect();
    let Some(lattices) = lattices else { return Ok(None) };
    if options.encoding.is_none() && ValueStatistics::of(files.iter(), options)?.is_all_grey {
        return Ok(None);
    }
    let system = CoordinateSystem::web_mercator();
    Ok(Some(
        lattices.into_iter().map(|lattice| Location::north_up(system.clone(), lattice)).collect(),
    ))
}

/// Where a colour tile of a web map lies, by a name or path that ends in its zoom, x and y.
fn web_tile_lattice(file: &RasterFile) -> Option<Lattice> {
    let path = file.path.with_extension("").to_string_lossy().replace("@2x", "");
    let mut words = path.rsplit(['/', '\\', '_', '-']);
    let mut previous_number = || words.next()?.parse::<u32>().ok();
    let y = previous_number()?;
    let x = previous_number()?;
    let zoom = previous_number()?;

    let side = file.rect.width();
    let is_tile_sized = side == file.rect.height() && matches!(side, 256 | 512);
    let is_on_the_map = zoom <= MAX_WEB_ZOOM && x.max(y) < 1 << zoom;
    let is_web_tile = file.value_type == ValueType::Rgb && is_tile_sized && is_on_the_map;
    is_web_tile.then(|| Lattice::of_web_tile(zoom, x, y, side))
}
