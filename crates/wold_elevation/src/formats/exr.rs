//! OpenEXR.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use exr::block::UncompressedBlock;
use exr::block::reader::Reader;
use exr::meta::MetaData;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use wold_core::{Error, IoContext, Raster, Rect, Result};

use super::pixels::PixelLayout;
use super::{RasterFile, Sink, ValueType, checked_size, corrupt, file_bytes};

/// The channels that may hold heights, the likeliest first.
const HEIGHT_CHANNELS: [&str; 6] = ["Y", "R", "Z", "HEIGHT", "V", "G"];
/// The channels of a map, in a map's order. A file keeps them in the order of the alphabet.
const MAP_CHANNELS: [&str; 5] = ["Y", "R", "G", "B", "A"];
/// The most that one block of pixels may unpack to.
const MAX_BLOCK_BYTES: usize = 256 << 20;

/// Reads the header of an EXR file, for one channel of a map, or with `None` for heights.
pub(super) fn open(path: &Path, map_channel: Option<usize>) -> Result<RasterFile> {
    let meta = open_reader(path)?.into_meta_data();
    let header = meta.headers.first().ok_or_else(|| corrupt(path, "it has no layer"))?;
    let size = header.layer_size;
    let rect = checked_size(path, [size.width() as u64, size.height() as u64])?;
    check_blocks(path, header)?;

    let names = channel_names(header);
    let position_of = |wanted: &str| names.iter().position(|name| name == wanted);
    let map_channels: Vec<usize> = MAP_CHANNELS.into_iter().filter_map(position_of).collect();
    let channel = map_channel
        .and_then(|index| map_channels.get(index).copied())
        .or_else(|| HEIGHT_CHANNELS.into_iter().find_map(position_of))
        .or_else(|| names.iter().position(|name| name != "A"))
        .unwrap_or(0);
    let value_type = match header.channels.list.get(channel).map(|channel| channel.sample_type) {
        Some(SampleType::F16) => ValueType::F16,
        Some(SampleType::F32) => ValueType::F32,
        Some(SampleType::U32) => ValueType::U32,
        None => return Err(corrupt(path, "it has no channel")),
    };

    let owned_path = path.to_owned();
    let read = move |sink: Sink| read_channel(&owned_path, &meta, channel, value_type, sink);
    let mut file = RasterFile::new(path, rect, value_type, read);
    file.channels = map_channels.len().max(1);
    file.is_linear = true;
    Ok(file)
}

/// Refuses a header that lists more blocks than the file has room for, or enormous ones.
fn check_blocks(path: &Path, header: &Header) -> Result<()> {
    let block = header.max_block_pixel_size();
    let block_pixels = block.width().saturating_mul(block.height());
    let block_bytes = block_pixels.saturating_mul(header.channels.bytes_per_pixel);
    let offset_table_bytes = header.chunk_count as u64 * 8;
    if offset_table_bytes > file_bytes(path)? || block_bytes > MAX_BLOCK_BYTES {
        return Err(corrupt(path, "its blocks do not fit in it"));
    }
    Ok(())
}

/// The name of each channel in upper case, without the name of any layer before it.
fn channel_names(header: &Header) -> Vec<String> {
    let full_names = header.channels.list.iter().map(|channel| channel.name.to_string());
    full_names.map(|name| name.rsplit('.').next().unwrap_or_default().to_uppercase()).collect()
}

/// Hands one channel of the first layer's full-resolution blocks to `sink`.
fn read_channel(
    path: &Path,
    meta: &MetaData,
    channel: usize,
    value_type: ValueType,
    sink: Sink,
) -> Result<()> {
    let pixels = PixelLayout::single_channel(value_type, cfg!(target_endian = "big"));
    let chunks = open_reader(path)?
        .filter_chunks(false, |_, _, block| block.layer == 0 && block.level == (0, 0).into())
        .map_err(|error| explain(path, error))?;
    for chunk in chunks {
        let block = chunk
            .and_then(|chunk| UncompressedBlock::decompress_chunk(chunk, meta, false))
            .map_err(|error| explain(path, error))?;
        let corner = block.index.pixel_position;
        let size = block.index.pixel_size;
        let rect = Rect::sized([corner.x() as i32, corner.y() as i32], size.width(), size.height());
        let mut values = Raster::filled(rect, f32::NAN);
        let lines = block.lines(&meta.headers[block.index.layer].channels);
        let lines = lines.filter(|line| line.location.channel == channel);
        for (line, row) in lines.zip(values.values_mut().chunks_exact_mut(size.width())) {
            pixels.decode(line.value, row);
        }
        sink(values)?;
    }
    Ok(())
}

fn open_reader(path: &Path) -> Result<Reader<BufReader<File>>> {
    let file = BufReader::new(File::open(path).in_file(path)?);
    exr::block::read(file, false).map_err(|error| explain(path, error))
}

/// Adds the file and a suggestion to an error from the EXR decoder.
fn explain(path: &Path, error: exr::error::Error) -> Error {
    match error {
        exr::error::Error::NotSupported(what) => Error::new(
            path,
            format!("Wold cannot read this EXR: {what}"),
            "save it flat, with ZIP or PIZ compression",
        ),
        _ => corrupt(path, error),
    }
}
