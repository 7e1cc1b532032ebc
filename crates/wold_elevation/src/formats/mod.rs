//! The file formats, behind one description.

mod asc;
mod exr;
mod geokeys;
mod jpeg;
mod pixels;
mod png;
mod raw;
mod raw_shape;
mod sidecar;
mod tiff;

pub(crate) use pixels::Number;
pub(crate) use png::{RANGE_KEYWORD, SPACING_KEYWORD};

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use wold_core::{Error, Grid, IoContext, Raster, Rect, Result};

use crate::ReadOptions;
use crate::georeference::{Lattice, System};

const FORMATS: &str = "give a GeoTIFF, .hgt, .asc, .png, .exr, .raw, .r16 or .r32 file";

/// Takes a block of a file's values, with NaN where the format itself marks no data.
pub(crate) type Sink<'a> = &'a (dyn Fn(Raster<f32>) -> Result<()> + Sync);

type Reader = Box<dyn Fn(Sink) -> Result<()> + Sync>;

/// An elevation file whose header has been read.
pub(crate) struct ElevationFile {
    pub(crate) path: PathBuf,
    pub(crate) rect: Rect,
    pub(crate) number: Number,
    /// How many it has, of which one is read.
    pub(crate) channels: usize,
    /// Whether it holds linear light, if it holds colours.
    pub(crate) is_linear: bool,
    /// A step that is negative southwards means that the south row comes first.
    pub(crate) location: Option<(System, Lattice)>,
    /// Metres between samples, in a file that says so but has no location.
    pub(crate) spacing: Option<f64>,
    pub(crate) nodata: Option<f64>,
    /// The scale and offset that turn values into metres, if the file says.
    pub(crate) to_metres: Option<[f64; 2]>,
    pub(crate) notes: Vec<String>,
    reader: Reader,
}

impl ElevationFile {
    /// Opens a file by its first bytes or, failing that, its extension.
    pub(crate) fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        Self::open_channel(path, options, None)
    }

    /// The same for one channel of a map, as it is stored, or with `None` for heights.
    pub(crate) fn open_channel(
        path: &Path,
        options: &ReadOptions,
        channel: Option<usize>,
    ) -> Result<Self> {
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(24).read_to_end(&mut start)).in_file(path)?;
        wold_core::refuse_lfs_pointer(&start, path)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let refuse = |cause: &str, help: &str| Err(Error::new(path, cause, help));
        match (&start[..], extension.as_str()) {
            ([], _) => refuse("the file is empty", "copy or download it again"),
            ([0x89, b'P', b'N', b'G', ..], _) => png::open(path, channel),
            ([0xff, 0xd8, 0xff, ..], _) if channel.is_some() => {
                jpeg::open(path, channel.unwrap_or(0))
            }
            ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) => {
                tiff::open(path, channel)
            }
            ([0x76, 0x2f, 0x31, 0x01, ..], _) => exr::open(path, channel),
            ([b'P', b'K', 3, 4, ..], _) | (_, "gz" | "zip" | "7z") => {
                refuse("this is an archive", "unpack it, and import the files inside")
            }
            (_, "hgt") => raw::open_hgt(path, options),
            (_, "asc" | "txt" | "grd") => asc::open(path),
            (_, "tif" | "tiff" | "png" | "exr") => {
                Err(damaged(path, format!("it does not start as a .{extension} file does")))
            }
            (_, "raw" | "r8" | "r16" | "r32" | "f32" | "bin") => {
                raw::open(path, &extension, options)
            }
            _ if options.size.is_some() || options.sample.is_some() => {
                raw::open(path, &extension, options)
            }
            _ if channel.is_some() => refuse(
                "this is not a format that Wold reads maps in",
                "give a .png, .tif, .exr, .jpg or RAW file",
            ),
            _ => refuse("this is not an elevation format that Wold reads", FORMATS),
        }
    }

    fn new(
        path: &Path,
        rect: Rect,
        number: Number,
        reader: impl Fn(Sink) -> Result<()> + Sync + 'static,
    ) -> Self {
        Self {
            path: path.to_owned(),
            rect,
            number,
            location: None,
            channels: 1,
            is_linear: false,
            spacing: None,
            nodata: None,
            to_metres: None,
            notes: Vec::new(),
            reader: Box::new(reader),
        }
    }

    /// Hands every value to `sink` once, in blocks of bounded size and in any order.
    pub(crate) fn read(&self, sink: Sink) -> Result<()> {
        (self.reader)(sink)
    }
}

/// The samples of a file of this width and height, if it is within the limits.
fn checked_size(path: &Path, [width, height]: [u64; 2]) -> Result<Rect> {
    let most = Grid::MAX_CELLS as u64 + 1;
    if width == 0 || height == 0 {
        Err(damaged(path, format!("it has {width} by {height} samples")))
    } else if width > most || height > most {
        let cause = format!("{width} by {height} samples is too large: the limit is {most} a side");
        Err(Error::new(path, cause, "if the size is right, crop or shrink the file"))
    } else {
        Ok(Rect::sized([0, 0], width as usize, height as usize))
    }
}

fn damaged(path: &Path, why: impl Display) -> Error {
    Error::new(path, format!("the file is cut off or corrupt: {why}"), "copy or export it again")
}

fn file_bytes(path: &Path) -> Result<u64> {
    Ok(path.metadata().in_file(path)?.len())
}

/// How many rows of this width make a block worth handing over.
fn band_rows(width: usize) -> usize {
    1 << ((1 << 21) / width).clamp(1, 256).ilog2()
}

/// Reads `rect` a row at a time, from the top, and hands it over in bands.
fn read_rows(
    rect: Rect,
    sink: Sink,
    mut next_row: impl FnMut(&mut [f32]) -> Result<()>,
) -> Result<()> {
    let rows = band_rows(rect.width());
    for top in (rect.first[1]..=rect.last[1]).step_by(rows) {
        let rows = rows.min((rect.last[1] - top + 1) as usize);
        let mut band = Raster::filled(Rect::sized([rect.first[0], top], rect.width(), rows), 0.0);
        band.values_mut().chunks_exact_mut(rect.width()).try_for_each(&mut next_row)?;
        sink(band)?;
    }
    Ok(())
}
