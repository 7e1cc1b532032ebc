//! PNG: grey in 8 or 16 bits, Terrain-RGB and Terrarium.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use png::{BitDepth, Decoder, Reader, Transformations};
use wold_core::{Error, IoContext, Result};

use super::pixels::Pixels;
use super::{ElevationFile, Number, checked_size, damaged, file_bytes, read_rows, sidecar};

/// The text chunk in which an exported PNG keeps its `--range`.
pub(crate) const RANGE_KEYWORD: &str = "Wold range";
/// The text chunk in which an exported PNG keeps its `--spacing`.
pub(crate) const SPACING_KEYWORD: &str = "Wold spacing";

/// Deflate cannot shrink data by more than this.
const BEST_RATIO: u64 = 1032;
/// An interlaced image cannot be read a row at a time.
const MAX_INTERLACED_BYTES: usize = 256 << 20;

pub(super) fn open(path: &Path, channel: Option<usize>) -> Result<ElevationFile> {
    let reader = start(path)?;
    let info = reader.info();
    let rect = checked_size(path, [info.width.into(), info.height.into()])?;
    if (info.raw_row_length() * rect.height()) as u64 > file_bytes(path)? * BEST_RATIO {
        return Err(damaged(
            path,
            format!("it is too short for {} by {} pixels", info.width, info.height),
        ));
    }
    let (color, depth) = reader.output_color_type();
    let channels = color.samples();
    let number = match depth {
        BitDepth::Sixteen => Number::U16,
        _ if channels >= 3 => Number::Rgb,
        _ => Number::U8,
    };
    let pixels = Pixels { number, channels, big_endian: true, alpha: channels % 2 == 0, first: 0 }
        .of_channel(channel);
    let row_bytes = rect.width() * pixels.stride();
    if info.interlaced && row_bytes * rect.height() > MAX_INTERLACED_BYTES {
        return Err(Error::new(
            path,
            "an interlaced PNG may unpack to at most 256 MiB",
            "save it without interlacing",
        ));
    }

    let owned = path.to_owned();
    let mut file = ElevationFile::new(path, rect, pixels.number, move |sink| {
        let fault = |error| damaged(&owned, error);
        let mut reader = start(&owned)?;
        let mut whole = Vec::new();
        if reader.info().interlaced {
            whole.resize(row_bytes * rect.height(), 0);
            reader.next_frame(&mut whole).map_err(fault)?;
        }
        let mut unpacked = whole.chunks_exact(row_bytes);
        read_rows(rect, sink, |row| {
            let bytes = match unpacked.next() {
                Some(bytes) => bytes,
                None => reader
                    .next_row()
                    .map_err(fault)?
                    .ok_or_else(|| damaged(&owned, "rows are missing"))?
                    .data(),
            };
            pixels.decode(bytes, row);
            Ok(())
        })?;
        reader.finish().map_err(fault)
    });
    let text =
        |keyword: &str| info.uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword);
    file.spacing = text(SPACING_KEYWORD).and_then(|chunk| chunk.text.parse().ok());
    file.to_metres = text(RANGE_KEYWORD).filter(|_| number == Number::U16).and_then(|chunk| {
        let (low, high) = chunk.text.split_once(',')?;
        let (low, high): (f64, f64) = (low.parse().ok()?, high.parse().ok()?);
        Some([(high - low) / 65_535.0, low])
    });
    file.channels = channels;
    file.location = sidecar::world_file(path, "pgw");
    Ok(file)
}

fn start(path: &Path) -> Result<Reader<BufReader<File>>> {
    let mut decoder = Decoder::new(BufReader::new(File::open(path).in_file(path)?));
    decoder.set_transformations(Transformations::EXPAND);
    let header = decoder.read_header_info().map_err(|error| damaged(path, error))?;
    checked_size(path, [header.width.into(), header.height.into()])?;
    decoder.read_info().map_err(|error| damaged(path, error))
}
