//! The file that holds one sector of imported ground.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wold_core::{FileFormat, Grid, Raster, Rect, Result};
use wold_terrain::codec::{decode_heights, encode_heights};

pub(crate) const FORMAT: FileFormat = FileFormat {
    magic: *b"WOLDSECT",
    version: 1,
    name: "sector",
    mend: "restore it from version control, or import its ground again",
};

const HEIGHTS: &str = "height";

#[derive(Serialize, Deserialize)]
struct SectorFile {
    /// The samples that it holds: all of the sector that was inside the world.
    rect: Rect,
    steps_per_metre: u32,
    channels: BTreeMap<String, Vec<u8>>,
}

/// A sector's path within its world.
pub(crate) fn path([x, z]: [i32; 2]) -> PathBuf {
    Path::new("terrain").join("base").join(format!("{x}_{z}.wsec"))
}

pub(crate) fn encode(grid: &Grid, heights: &Raster<i32>) -> Vec<u8> {
    let channels = BTreeMap::from([(HEIGHTS.to_owned(), encode_heights(heights))]);
    FORMAT
        .encode(&SectorFile {
            rect: heights.rect(),
            steps_per_metre: grid.steps_per_metre,
            channels,
        })
        .0
}

/// The heights in a sector's file, in the steps of `grid`.
pub(crate) fn decode(
    grid: &Grid,
    sector: [i32; 2],
    bytes: &[u8],
    file: &Path,
) -> Result<Raster<i32>> {
    let SectorFile { rect, steps_per_metre, channels } = FORMAT.decode(bytes, file)?;
    if Rect::of_sector(sector).intersection(&rect) != Some(rect) || steps_per_metre == 0 {
        return Err(FORMAT.damaged(file, "it holds another sector than its name says"));
    }
    let packed = channels.get(HEIGHTS).ok_or_else(|| FORMAT.damaged(file, "it has no heights"))?;
    let heights = decode_heights(packed, rect).map_err(|error| FORMAT.damaged(file, error))?;
    let scale = f64::from(grid.steps_per_metre) / f64::from(steps_per_metre);
    Ok(if scale == 1.0 {
        heights
    } else {
        heights.map(|steps| (f64::from(steps) * scale).round() as i32)
    })
}
