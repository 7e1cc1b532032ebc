//! The folders that have a file for each sector, and the format of the files that hold heights.
//!
//! A sector's base, sculpting, paint, holes and imported maps are in separate files, so that an
//! import never touches an edit, and two people seldom change the same file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_core::{FileFormat, Grid, Raster, Rect, Result};
use wold_terrain::codec::{decode_heights, encode_heights};

use crate::SourceWorld;
use crate::edit_grid::EditGrid;

/// A folder with a file for each sector that has anything to keep there.
#[derive(Debug)]
pub struct SectorFolder {
    /// Its path within a world.
    pub(crate) folder: &'static str,
    pub(crate) extension: &'static str,
    pub(crate) format: FileFormat,
}

/// The folder of imported ground.
pub const BASE: SectorFolder = SectorFolder {
    folder: "terrain/base",
    extension: "wsec",
    format: FileFormat {
        magic: *b"WOLDSECT",
        version: 1,
        name: "sector",
        help: "restore it from version control, or import its ground again",
    },
};

/// The folder of what sculpting adds to the base.
pub const SCULPTED: SectorFolder = SectorFolder {
    folder: "terrain/sculpt",
    extension: "wsculpt",
    format: FileFormat {
        magic: *b"WOLDSCUL",
        version: 2,
        name: "sculpting",
        help: "restore it from version control, or delete it and sculpt there again",
    },
};

/// The folder of painted materials and vegetation.
pub const PAINT: SectorFolder = SectorFolder {
    folder: "terrain/paint",
    extension: "wpaint",
    format: FileFormat {
        magic: *b"WOLDPANT",
        version: 2,
        name: "paint",
        help: "restore it from version control, or delete it and paint there again",
    },
};

/// The folder of holes. They lie apart from other paint, so that a bake finds them all without
/// opening every sector.
pub const HOLES: SectorFolder = SectorFolder { folder: "terrain/holes", ..PAINT };

/// The folder of imported weights, colour and densities, which lie beneath the paint.
pub const MAPS: SectorFolder = SectorFolder {
    folder: "terrain/maps",
    format: FileFormat {
        name: "map",
        help: "restore it from version control, or delete it and run `wold reimport`",
        ..PAINT.format
    },
    ..PAINT
};

/// Every folder of sector files.
pub(crate) const SECTOR_FOLDERS: [SectorFolder; 5] = [BASE, SCULPTED, PAINT, HOLES, MAPS];

impl SectorFolder {
    /// The path within a world of a sector's file in this folder.
    pub fn path(&self, [x, z]: [i32; 2]) -> String {
        format!("{}/{x}_{z}.{}", self.folder, self.extension)
    }

    /// The sector whose file in this folder has `path`, or `None` for any other path.
    pub fn sector(&self, path: &str) -> Option<[i32; 2]> {
        let name = path.rsplit('/').next()?;
        let (stem, _extension) = name.split_once('.')?;
        let (x, z) = stem.split_once('_')?;
        let sector = [x.parse().ok()?, z.parse().ok()?];
        // This rules out other folders and extensions, and spellings such as `01_+2`.
        (self.path(sector) == path).then_some(sector)
    }
}

impl SourceWorld {
    /// Whether a sector has a file in `folder`, saved or not.
    pub fn has_sector_file(&self, folder: &SectorFolder, sector: [i32; 2]) -> bool {
        self.files.has(&folder.path(sector))
    }

    /// The sectors that have a file in `folder`, saved or not.
    pub fn sectors_in(&self, folder: &SectorFolder) -> Result<Vec<[i32; 2]>> {
        let paths = self.files.list(folder.folder)?;
        Ok(paths.iter().filter_map(|path| folder.sector(path)).collect())
    }
}

/// The name of the only channel in a [`SectorFile`].
const HEIGHTS: &str = "height";

/// What a sector's file of base or sculpting holds.
#[derive(Serialize, Deserialize)]
struct SectorFile {
    /// The samples that it holds: all of the sector that was inside the world.
    rect: Rect,
    steps_per_metre: u32,
    channels: BTreeMap<String, Vec<u8>>,
}

/// Encodes a sector's base or sculpting, whichever `format` is for. `heights` are in the steps of `grid`.
pub(crate) fn encode(format: &FileFormat, grid: &Grid, heights: &Raster<i32>) -> Vec<u8> {
    let channels = BTreeMap::from([(HEIGHTS.to_owned(), encode_heights(heights))]);
    let file = SectorFile { rect: heights.rect(), steps_per_metre: grid.steps_per_metre, channels };
    // Imported ground is no edit: a new spacing is how its scale is corrected.
    let is_base = format.magic == BASE.format.magic;
    let (bytes, _id) =
        if is_base { format.encode(&file) } else { format.encode(&(EditGrid::of(grid), file)) };
    bytes
}

/// The heights in a sector's file, in the steps of `grid`.
pub(crate) fn decode(
    format: &FileFormat,
    grid: &Grid,
    sector: [i32; 2],
    bytes: &[u8],
    file: &Path,
) -> Result<Raster<i32>> {
    let SectorFile { rect, steps_per_metre, channels } =
        EditGrid::decode_for(grid, format, bytes, file)?;
    if Rect::of_sector(sector).intersection(&rect) != Some(rect) || steps_per_metre == 0 {
        return Err(format.damaged(file, "it holds another sector than its name says"));
    }
    let packed = channels.get(HEIGHTS).ok_or_else(|| format.damaged(file, "it has no heights"))?;
    let heights = decode_heights(packed, rect).map_err(|error| format.damaged(file, error))?;
    let scale = f64::from(grid.steps_per_metre) / f64::from(steps_per_metre);
    Ok(if scale == 1.0 {
        heights
    } else {
        heights.map(|steps| (f64::from(steps) * scale).round() as i32)
    })
}
