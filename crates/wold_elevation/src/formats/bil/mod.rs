//! Rows of numbers with a `.hdr` file beside them: `.bil`, `.bip`, `.bsq` and `.flt`.
//!
//! The header is Esri's or ENVI's. The extensions say how several bands are interleaved: by line,
//! by pixel, or one band after another.

mod envi;
mod esri;
mod header;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use wold_core::{Error, IoContext, Rect, Result};

use self::header::Header;
use super::pixels::PixelLayout;
use super::sidecar::Sidecar;
use super::{Metadata, RasterFile, ValueType, corrupt, file_bytes, read_rows};

/// How the bands of a file are interleaved.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Interleave {
    ByLine,
    ByPixel,
    Sequential,
}

/// What a header says of its file.
struct Description {
    rect: Rect,
    value_type: ValueType,
    big_endian: bool,
    bands: u64,
    interleave: Interleave,
    /// How many bytes come before the first value.
    skipped_bytes: u64,
    /// The bytes from one row to the next, if rows are padded.
    row_bytes: Option<u64>,
    metadata: Metadata,
}

/// Reads the `.hdr` file of a raster, for one channel of a map, or with `None` for heights.
pub(super) fn open(path: &Path, extension: &str, map_channel: Option<usize>) -> Result<RasterFile> {
    let appended = || Sidecar::read(path, &format!("{extension}.hdr")).transpose();
    let Some(sidecar) = Sidecar::read(path, "hdr").transpose().or_else(appended).transpose()?
    else {
        let help = "put its .hdr file beside it, or rename it to .raw and give --size and --sample";
        return Err(Error::new(path, "it has no .hdr file, which says its size", help));
    };
    let description = if sidecar.text.trim_start().starts_with("ENVI") {
        envi::describe(&Header::of_envi(&sidecar))?
    } else {
        esri::describe(&Header::of_esri(&sidecar), extension)?
    };
    let band = (map_channel.unwrap_or(0) as u64).min(description.bands - 1);
    let rows = description.rows_of(band);
    if rows.end(description.rect) > file_bytes(path)? {
        return Err(corrupt(path, "it is too short for the size in its .hdr file"));
    }

    let owned_path = path.to_owned();
    let rect = description.rect;
    let mut file = RasterFile::new(path, rect, description.value_type, move |sink| {
        let mut file = BufReader::new(File::open(&owned_path).in_file(&owned_path)?);
        let mut bytes = vec![0; rect.width() * rows.pixels.stride()];
        let mut gap = rows.start;
        read_rows(rect, sink, |row| {
            file.seek_relative(gap as i64).in_file(&owned_path)?;
            file.read_exact(&mut bytes).in_file(&owned_path)?;
            gap = rows.stride - bytes.len() as u64;
            rows.pixels.decode(&bytes, row);
            Ok(())
        })
    });
    file.channels = description.bands as usize;
    file.metadata = description.metadata;
    if map_channel.is_none() {
        file.note_unread_bands(file.channels);
    }
    Ok(file)
}

/// Where the rows of one band lie in a file.
#[derive(Clone, Copy)]
struct Rows {
    /// The offset of the first row.
    start: u64,
    /// The bytes from one row to the next, which are at least a row's own.
    stride: u64,
    pixels: PixelLayout,
}

impl Rows {
    /// The offset just past the last row.
    fn end(&self, rect: Rect) -> u64 {
        let last_row = self.stride.saturating_mul(rect.height() as u64 - 1);
        let row_bytes = (rect.width() * self.pixels.stride()) as u64;
        self.start.saturating_add(last_row).saturating_add(row_bytes)
    }
}

impl Description {
    fn rows_of(&self, band: u64) -> Rows {
        let mut pixels = PixelLayout::single_channel(self.value_type, self.big_endian);
        let band_row = (self.rect.width() * pixels.stride()) as u64;
        let all_bands = (band_row * self.bands).max(self.row_bytes.unwrap_or(0));
        let (start, stride) = match self.interleave {
            Interleave::ByLine => (band * band_row, all_bands),
            Interleave::Sequential => (band * band_row * self.rect.height() as u64, band_row),
            Interleave::ByPixel => {
                pixels.channels = self.bands as usize;
                pixels.channel = band as usize;
                (0, all_bands)
            }
        };
        Rows { start: start.saturating_add(self.skipped_bytes), stride, pixels }
    }
}
