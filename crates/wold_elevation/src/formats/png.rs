//! PNG: grey in 8 or 16 bits, Terrain-RGB and Terrarium.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use png::{BitDepth, Decoder, Info, Reader, Transformations};
use wold_core::{Error, IoContext, Rect, Result};

use super::pixels::PixelLayout;
use super::{RasterFile, Sink, ValueType, checked_size, corrupt, file_bytes, read_rows};
use crate::units::ToMetres;

/// The text chunk in which an exported PNG keeps its `--range`.
pub(crate) const RANGE_KEYWORD: &str = "Wold range";
/// The text chunk in which an exported PNG keeps its `--spacing`.
pub(crate) const SPACING_KEYWORD: &str = "Wold spacing";

/// Deflate cannot shrink data by more than this factor.
const MAX_DEFLATE_RATIO: u64 = 1032;
/// The most that an interlaced image may unpack to, since it cannot be read a row at a time.
const MAX_INTERLACED_BYTES: usize = 256 << 20;

/// Reads the header of a PNG file, for one channel of a map, or with `None` for heights.
pub(super) fn open(path: &Path, map_channel: Option<usize>) -> Result<RasterFile> {
    let reader = open_reader(path)?;
    let info = reader.info();
    let rect = checked_size(path, [info.width.into(), info.height.into()])?;
    if (info.raw_row_length() * rect.height()) as u64 > file_bytes(path)? * MAX_DEFLATE_RATIO {
        let why = format!("it is too short for {} by {} pixels", info.width, info.height);
        return Err(corrupt(path, why));
    }

    let (color, depth) = reader.output_color_type();
    let channels = color.samples();
    let value_type = match depth {
        BitDepth::Sixteen => ValueType::U16,
        _ if channels >= 3 => ValueType::Rgb,
        _ => ValueType::U8,
    };
    let has_alpha = channels % 2 == 0;
    let mut pixels = PixelLayout { value_type, channels, big_endian: true, has_alpha, channel: 0 };
    if let Some(channel) = map_channel {
        pixels = pixels.for_map_channel(channel);
    }
    if info.interlaced && rect.area() * pixels.stride() > MAX_INTERLACED_BYTES {
        let cause = "an interlaced PNG may unpack to at most 256 MiB";
        return Err(Error::new(path, cause, "save it without interlacing"));
    }

    let owned_path = path.to_owned();
    let read = move |sink: Sink| read_values(&owned_path, rect, pixels, sink);
    let mut file = RasterFile::new(path, rect, pixels.value_type, read);
    file.channels = channels;
    file.has_alpha = has_alpha;
    file.spacing = text_chunk(info, SPACING_KEYWORD).and_then(|text| text.parse().ok());
    if value_type == ValueType::U16 {
        file.to_metres =
            stored_range(info).map(|range| ToMetres::stretching(value_type.limits(), range));
    }
    Ok(file)
}

/// Hands the image's values to `sink`. An interlaced image is unpacked whole first.
fn read_values(path: &Path, rect: Rect, pixels: PixelLayout, sink: Sink) -> Result<()> {
    let explain = |error| corrupt(path, error);
    let mut reader = open_reader(path)?;
    if reader.info().interlaced {
        let mut image = vec![0; rect.area() * pixels.stride()];
        reader.next_frame(&mut image).map_err(explain)?;
        let mut rows = image.chunks_exact(rect.width() * pixels.stride());
        read_rows(rect, sink, |values| {
            pixels.decode(rows.next().unwrap_or_default(), values);
            Ok(())
        })?;
    } else {
        read_rows(rect, sink, |values| {
            let row = reader.next_row().map_err(explain)?;
            let row = row.ok_or_else(|| corrupt(path, "rows are missing"))?;
            pixels.decode(row.data(), values);
            Ok(())
        })?;
    }
    reader.finish().map_err(explain)
}

fn text_chunk<'a>(info: &'a Info, keyword: &str) -> Option<&'a str> {
    let chunk = info.uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword)?;
    Some(&chunk.text)
}

/// The metres that 0 and 65535 mean, in a PNG that Wold exported.
fn stored_range(info: &Info) -> Option<[f64; 2]> {
    let (low, high) = text_chunk(info, RANGE_KEYWORD)?.split_once(',')?;
    Some([low.parse().ok()?, high.parse().ok()?])
}

/// Reads up to the first row, with palettes and small bit depths expanded to 8 bits.
fn open_reader(path: &Path) -> Result<Reader<BufReader<File>>> {
    let mut decoder = Decoder::new(BufReader::new(File::open(path).in_file(path)?));
    decoder.set_transformations(Transformations::EXPAND);
    let header = decoder.read_header_info().map_err(|error| corrupt(path, error))?;
    checked_size(path, [header.width.into(), header.height.into()])?;
    decoder.read_info().map_err(|error| corrupt(path, error))
}
