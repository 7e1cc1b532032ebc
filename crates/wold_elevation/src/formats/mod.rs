//! The file formats, behind one description: [`RasterFile`].

mod archive;
mod asc;
mod bil;
mod exr;
mod gdal_xml;
mod metadata;
mod picture;
mod pixels;
mod png;
mod raw;
mod raw_shape;
mod sidecar;
mod tiff;
mod xyz;

pub(crate) use metadata::Metadata;
pub(crate) use pixels::ValueType;
pub(crate) use png::{RANGE_KEYWORD, SPACING_KEYWORD};
pub(crate) use tiff::{ExportedTags, GDAL_METADATA_TAG};

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use image::ImageFormat;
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
    /// The lowest and the highest value that it can store, or 0 and 1 in floats.
    pub(crate) value_limits: [f64; 2],
    /// How many channels the file has, of which one is read.
    pub(crate) channels: usize,
    /// Whether its last channel is opacity.
    pub(crate) has_alpha: bool,
    /// Whether a mask or a palette marks pixels that have no data, which are read as NaN.
    pub(crate) has_mask: bool,
    /// Whether its colours, if it has any, are linear light and not sRGB.
    pub(crate) is_linear: bool,
    /// What its header and its sidecars say.
    pub(crate) metadata: Metadata,
    /// Where it lies on a map, if it says.
    pub(crate) location: Option<Location>,
    /// Whether Wold exported it from a world with no georeference, so that its location is in that
    /// world's own metres.
    pub(crate) is_in_world_coordinates: bool,
    /// Metres between samples, in a file that Wold exported.
    pub(crate) spacing: Option<f64>,
    /// How its values turn into metres, if the file says.
    pub(crate) to_metres: Option<ToMetres>,
    /// What was assumed in opening it, for the user to read.
    pub(crate) notes: Vec<String>,
    reader: ValueReader,
}

impl RasterFile {
    /// Opens a file for its heights. An archive may hold several files.
    pub(crate) fn open_heights(path: &Path, options: &ReadOptions) -> Result<Vec<Self>> {
        let open_one = |path: &Path| {
            let mut file = Self::open(path, options, None)?;
            let is_stated_by_user = options.range.is_some() || options.encoding.is_some();
            if !is_stated_by_user && file.value_type != ValueType::Rgb {
                let stated = file.metadata.to_metres(path, options, &mut file.notes)?;
                file.to_metres = stated.or(file.to_metres);
            }
            Ok(file)
        };
        if archive::is_archive(path) {
            archive::open(path, open_one)
        } else {
            Ok(vec![open_one(path)?])
        }
    }

    /// Opens a file for one channel of a map, whose values come as they are stored.
    pub(crate) fn open_channel(path: &Path, options: &ReadOptions, channel: usize) -> Result<Self> {
        Self::open(path, options, Some(channel))
    }

    /// Reads a file's header and its sidecars, for one channel of a map, or with `None` for heights.
    fn open(path: &Path, options: &ReadOptions, map_channel: Option<usize>) -> Result<Self> {
        let mut file = Self::open_format(path, options, map_channel)?;
        file = tiff::with_mask_file(file)?;
        sidecar::read_all(path, map_channel.unwrap_or(0), &mut file.metadata)?;
        if let Some(crs) = &options.crs {
            if file.metadata.transform.is_none() {
                let cause = "it has no coordinates, so --crs cannot place it";
                return Err(Error::new(
                    path,
                    cause,
                    "put a world file beside it, or leave out --crs",
                ));
            }
            file.metadata.override_system(path, crs)?;
        }
        file.location = file.metadata.location(&mut file.notes);
        Ok(file)
    }

    /// Reads a file's header, in the format that its first bytes show or, failing that, its extension.
    fn open_format(path: &Path, options: &ReadOptions, map_channel: Option<usize>) -> Result<Self> {
        let mut signature = Vec::new();
        let file = File::open(path).in_file(path)?;
        file.take(SIGNATURE_BYTES).read_to_end(&mut signature).in_file(path)?;
        wold_core::refuse_lfs_pointer(&signature, path)?;

        let extension = extension_of(path);
        let is_said_to_be_raw = options.size.is_some() || options.sample.is_some();
        let refuse = |cause: &str, help: &str| Err(Error::new(path, cause, help));
        match (&signature[..], extension.as_str()) {
            ([], _) => {
                let error = Error::new(path, "the file is empty", "copy or download it again");
                Err(error.with_kind(ErrorKind::Corrupt))
            }
            ([0x89, b'P', b'N', b'G', ..], _) => png::open(path, map_channel),
            ([0xff, 0xd8, 0xff, ..], _) if map_channel.is_some() => {
                picture::open(path, ImageFormat::Jpeg, map_channel)
            }
            ([b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..], _) => {
                picture::open(path, ImageFormat::WebP, map_channel)
            }
            ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) => {
                tiff::open(path, map_channel)
            }
            ([0x76, 0x2f, 0x31, 0x01, ..], _) => exr::open(path, map_channel),
            ([b'P', b'K', 3, 4, ..], _) | (_, "gz" | "zip" | "7z") => {
                refuse("this is an archive", "unpack it, and import the files inside")
            }
            (_, "tga") => picture::open(path, ImageFormat::Tga, map_channel),
            (_, "bil" | "bip" | "bsq" | "flt") => bil::open(path, &extension, map_channel),
            (_, "xyz") => xyz::open(path),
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
                "give a .png, .tif, .exr, .jpg, .tga, .webp or RAW file",
            ),
            _ => refuse(
                "this is not an elevation format that Wold reads",
                "give a GeoTIFF, .hgt, .asc, .bil, .xyz, .png, .tga, .exr, .raw, .r16 or .r32 file",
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
            value_limits: value_type.limits(),
            channels: 1,
            has_alpha: false,
            has_mask: false,
            is_linear: false,
            metadata: Metadata::default(),
            location: None,
            is_in_world_coordinates: false,
            spacing: None,
            to_metres: None,
            notes: Vec::new(),
            reader: Box::new(reader),
        }
    }

    /// Has the file's values pass through `read`, which is given the file's earlier reader and a sink.
    fn read_through(
        self,
        read: impl Fn(&ValueReader, Sink) -> Result<()> + Sync + 'static,
    ) -> Self {
        let inner = self.reader;
        Self { reader: Box::new(move |sink| read(&inner, sink)), ..self }
    }

    /// Passes each of the file's values through `convert`.
    fn map_values(self, convert: impl Fn(f32) -> f32 + Sync + 'static) -> Self {
        self.read_through(move |read, sink| read(&|block| sink(block.map(&convert))))
    }

    /// Notes that heights come from the first of several bands, if the file has others.
    fn note_unread_bands(&mut self, bands: usize) {
        if bands > 1 {
            self.notes.push(format!(
                "it has {bands} bands, and heights were read from the first; \
                 `gdal_translate -b N` takes out another"
            ));
        }
    }

    /// The file's notes, each after its path.
    pub(crate) fn notes_with_path(&self) -> impl Iterator<Item = String> {
        self.notes.iter().map(|note| format!("{}: {note}", self.path.display()))
    }

    /// Hands every value to `sink` once, in blocks of bounded size and in any order.
    pub(crate) fn read(&self, sink: Sink) -> Result<()> {
        (self.reader)(sink)
    }
}

/// A file's extension, in lower case.
fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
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
