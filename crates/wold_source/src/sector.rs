//! The files that each hold one thing of one sector.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_core::{FileFormat, Grid, Raster, Rect, Result};
use wold_terrain::codec::{decode_heights, encode_heights};

use crate::SourceWorld;
use crate::edit_grid::EditGrid;

/// A folder with a file for each sector that has anything to keep there.
pub struct Shelf {
    pub(crate) folder: &'static str,
    pub(crate) extension: &'static str,
    pub(crate) format: FileFormat,
}

/// Imported ground.
pub const BASE: Shelf = Shelf {
    folder: "terrain/base",
    extension: "wsec",
    format: FileFormat {
        magic: *b"WOLDSECT",
        version: 1,
        name: "sector",
        help: "restore it from version control, or import its ground again",
    },
};

/// What sculpting adds to the base.
pub const SCULPTED: Shelf = Shelf {
    folder: "terrain/sculpt",
    extension: "wsculpt",
    format: FileFormat {
        magic: *b"WOLDSCUL",
        version: 2,
        name: "sculpting",
        help: "restore it from version control, or delete it and sculpt there again",
    },
};

pub(crate) const PAINT: Shelf = Shelf {
    folder: "terrain/paint",
    extension: "wpaint",
    format: FileFormat {
        magic: *b"WOLDPANT",
        version: 2,
        name: "paint",
        help: "restore it from version control, or delete it and paint there again",
    },
};

/// Apart from other paint, so that a bake finds them all without opening every sector.
pub const HOLES: Shelf = Shelf { folder: "terrain/holes", ..PAINT };

/// Imported weights, colour and densities, which lie beneath the paint.
pub const MAPS: Shelf = Shelf {
    folder: "terrain/maps",
    format: FileFormat {
        name: "map",
        help: "restore it from version control, or delete it and run `wold reimport`",
        ..PAINT.format
    },
    ..PAINT
};

pub(crate) const SHELVES: [Shelf; 5] = [BASE, SCULPTED, PAINT, HOLES, MAPS];

impl Shelf {
    /// A sector's path within its world.
    pub fn path(&self, [x, z]: [i32; 2]) -> String {
        format!("{}/{x}_{z}.{}", self.folder, self.extension)
    }

    /// The sector whose path that is.
    pub fn sector(&self, path: &str) -> Option<[i32; 2]> {
        let (x, z) = path.rsplit('/').next()?.split_once('.')?.0.split_once('_')?;
        Some([x.parse().ok()?, z.parse().ok()?]).filter(|&sector| self.path(sector) == path)
    }
}

impl SourceWorld {
    /// Whether a sector has a file in `folder`, saved or not.
    pub fn has_sector_file(&self, folder: &Shelf, sector: [i32; 2]) -> bool {
        self.files.has(&folder.path(sector))
    }

    /// The sectors that have a file in `folder`, saved or not.
    pub fn sectors_in(&self, folder: &Shelf) -> Result<Vec<[i32; 2]>> {
        let paths = self.files.list(folder.folder)?;
        Ok(paths.iter().filter_map(|path| folder.sector(path)).collect())
    }
}

const HEIGHTS: &str = "height";

#[derive(Serialize, Deserialize)]
struct SectorFile {
    /// The samples that it holds: all of the sector that was inside the world.
    rect: Rect,
    steps_per_metre: u32,
    channels: BTreeMap<String, Vec<u8>>,
}

pub(crate) fn encode(format: &FileFormat, grid: &Grid, heights: &Raster<i32>) -> Vec<u8> {
    let channels = BTreeMap::from([(HEIGHTS.to_owned(), encode_heights(heights))]);
    let file = SectorFile { rect: heights.rect(), steps_per_metre: grid.steps_per_metre, channels };
    // Imported ground is no edit: a new spacing is how its scale is corrected.
    let is_base = format.magic == BASE.format.magic;
    let (bytes, _) =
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
