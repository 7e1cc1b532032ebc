//! The file formats, behind one description: [`RasterFile`].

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

pub(crate) use geokeys::geo_key_directory;
pub(crate) use pixels::ValueType;
pub(crate) use png::{RANGE_KEYWORD, SPACING_KEYWORD};

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use wold_core::{Error, ErrorKind, Grid, IoContext, Raster, Rect, Result};

use crate::ReadOptions;
use crate::georeference::Location;
use crate::units::ToMetres;

/// How many bytes from the start of a file are enough to tell its format.
const SIGNATURE_BYTES: u64 = 24;
/// About the most values in a band of rows.
const MAX_BAND_VALUES: usize = 1 << 21;
const MAX_BAND_ROWS: usize = 256;

/// Takes a block of a file's values, with NaN where the format itself marks no data.
pub(crate) type Sink<'a> = &'a (dyn Fn(Raster<f32>) -> Result<()> + Sync);

/// Reads all of one file's values into a sink.
type ValueReader = Box<dyn Fn(Sink) -> Result<()> + Sync>;

/// The reader that [`open_text`] returns.
type TextReader = DecodeReaderBytes<File, Vec<u8>>;

/// A file of heights, or one channel of a map, whose header has been read.
pub(crate) struct RasterFile {
    pub(crate) path: PathBuf,
    /// Its samples, from 0,0.
    pub(crate) rect: Rect,
    pub(crate) value_type: ValueType,
    /// How many channels the file has, of which one is read.
    pub(crate) channels: usize,
    /// Whether its colours, if it has any, are linear light and not sRGB.
    pub(crate) is_linear: bool,
    /// Where it lies on a map, if it says.
    pub(crate) location: Option<Location>,
    /// Metres between samples, in a file that says so but has no location.
    pub(crate) spacing: Option<f64>,
    /// The value that means "no data", if the file says.
    pub(crate) nodata: Option<f64>,
    /// How its values turn into metres, if the file says.
    pub(crate) to_metres: Option<ToMetres>,
    /// What was assumed in opening it, for the user to read.
    pub(crate) notes: Vec<String>,
    reader: ValueReader,
}

impl RasterFile {
    /// Opens a file for its heights.
    pub(crate) fn open_heights(path: &Path, options: &ReadOptions) -> Result<Self> {
        Self::open(path, options, None)
    }

    /// Opens a file for one channel of a map, whose values come as they are stored.
    pub(crate) fn open_channel(path: &Path, options: &ReadOptions, channel: usize) -> Result<Self> {
        Self::open(path, options, Some(channel))
    }

    /// Opens a file in the format that its first bytes show or, failing that, its extension.
    fn open(path: &Path, options: &ReadOptions, map_channel: Option<usize>) -> Result<Self> {
        let mut signature = Vec::new();
        let file = File::open(path).in_file(path)?;
        file.take(SIGNATURE_BYTES).read_to_end(&mut signature).in_file(path)?;
        wold_core::refuse_lfs_pointer(&signature, path)?;

        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_said_to_be_raw = options.size.is_some() || options.sample.is_some();
        let refuse = |cause: &str, help: &str| Err(Error::new(path, cause, help));
        match (&signature[..], extension.as_str()) {
            ([], _) => {
                let error = Error::new(path, "the file is empty", "copy or download it again");
                Err(error.with_kind(ErrorKind::Corrupt))
            }
            ([0x89, b'P', b'N', b'G', ..], _) => png::open(path, map_channel),
            ([0xff, 0xd8, 0xff, ..], _) if let Some(channel) = map_channel => {
                jpeg::open(path, channel)
            }
            ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) => {
                tiff::open(path, map_channel)
            }
            ([0x76, 0x2f, 0x31, 0x01, ..], _) => exr::open(path, map_channel),
            ([b'P', b'K', 3, 4, ..], _) | (_, "gz" | "zip" | "7z") => {
                refuse("this is an archive", "unpack it, and import the files inside")
            }
            (_, "hgt") => raw::open_hgt(path, options),
            (_, "asc" | "txt" | "grd") => asc::open(path),
            (_, "tif" | "tiff" | "png" | "exr") => {
                Err(corrupt(path, format!("it does not start as a .{extension} file does")))
            }
            (_, "raw" | "r8" | "r16" | "r32" | "f32" | "bin") => {
                raw::open(path, &extension, options)
            }
            _ if is_said_to_be_raw => raw::open(path, &extension, options),
            _ if map_channel.is_some() => refuse(
                "this is not a format that Wold reads maps in",
                "give a .png, .tif, .exr, .jpg or RAW file",
            ),
            _ => refuse(
                "this is not an elevation format that Wold reads",
                "give a GeoTIFF, .hgt, .asc, .png, .exr, .raw, .r16 or .r32 file",
            ),
        }
    }

    /// A file of one channel that says nothing more of itself. Each format then fills in the rest.
    fn new(
        path: &Path,
        rect: Rect,
        value_type: ValueType,
        reader: impl Fn(Sink) -> Result<()> + Sync + 'static,
    ) -> Self {
        Self {
            path: path.to_owned(),
            rect,
            value_type,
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

/// Opens a text file. One with a byte-order mark, UTF-16 included, reads as UTF-8 without the mark,
/// and any other reads as it is.
fn open_text(path: &Path) -> io::Result<TextReader> {
    Ok(DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?))
}

/// The samples of a file of this width and height, if it is within the limits.
fn checked_size(path: &Path, [width, height]: [u64; 2]) -> Result<Rect> {
    let limit = Grid::MAX_CELLS as u64 + 1;
    if width == 0 || height == 0 {
        Err(corrupt(path, format!("it has {width} by {height} samples")))
    } else if width > limit || height > limit {
        let cause =
            format!("{width} by {height} samples is too large: the limit is {limit} a side");
        Err(Error::new(path, cause, "if the size is right, crop or shrink the file"))
    } else {
        Ok(Rect::sized([0, 0], width as usize, height as usize))
    }
}

/// The error for a file that is cut off or corrupt.
fn corrupt(path: &Path, why: impl Display) -> Error {
    Error::new(path, format!("the file is cut off or corrupt: {why}"), "copy or export it again")
        .with_kind(ErrorKind::Corrupt)
}

/// The length of a file.
fn file_bytes(path: &Path) -> Result<u64> {
    Ok(path.metadata().in_file(path)?.len())
}

/// How many rows of this width make a block worth handing over. It is a power of two, so that
/// bands line up with sectors.
fn band_rows(width: usize) -> usize {
    1 << (MAX_BAND_VALUES / width).clamp(1, MAX_BAND_ROWS).ilog2()
}

/// Has `next_row` fill each row of `rect` from the top, and hands them to `sink` in bands.
fn read_rows(
    rect: Rect,
    sink: Sink,
    mut next_row: impl FnMut(&mut [f32]) -> Result<()>,
) -> Result<()> {
    let full_rows = band_rows(rect.width());
    for top in (rect.first[1]..=rect.last[1]).step_by(full_rows) {
        let rows = full_rows.min((rect.last[1] - top + 1) as usize);
        let mut band = Raster::filled(Rect::sized([rect.first[0], top], rect.width(), rows), 0.0);
        for row in band.values_mut().chunks_exact_mut(rect.width()) {
            next_row(row)?;
        }
        sink(band)?;
    }
    Ok(())
}
