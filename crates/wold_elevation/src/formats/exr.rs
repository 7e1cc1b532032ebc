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

/// A channel or a layer with one of these words in its name holds heights.
const HEIGHT_WORDS: [&str; 3] = ["HEIGHT", "ELEVATION", "DISPLACEMENT"];
/// Failing that, the channels that may hold heights, the likeliest first.
const HEIGHT_CHANNELS: [&str; 5] = ["Y", "R", "Z", "V", "G"];
/// The channels of a map, in a map's order. A file keeps them in the order of the alphabet.
const MAP_CHANNELS: [&str; 5] = ["Y", "R", "G", "B", "A"];
/// The most that one block of pixels may unpack to.
const MAX_BLOCK_BYTES: usize = 256 << 20;

/// Reads the header of an EXR file, for one channel of a map, or with `None` for heights.
pub(super) fn open(path: &Path, map_channel: Option<usize>) -> Result<RasterFile> {
    let meta = open_reader(path)?.into_meta_data();
    let channels = channels_of(&meta);
    let of_a_map = |wanted: &str| {
        let candidates =
            channels.iter().filter(|channel| channel.part == 0 && channel.name == wanted);
        candidates.min_by_key(|channel| !channel.layer.is_empty())
    };
    let map_channels: Vec<&Channel> = MAP_CHANNELS.into_iter().filter_map(of_a_map).collect();
    let channel = map_channel
        .and_then(|index| map_channels.get(index).copied())
        .or_else(|| channels.iter().min_by_key(|channel| channel.rank_for_heights()))
        .ok_or_else(|| corrupt(path, "it has no channel"))?;

    let header = &meta.headers[channel.part];
    let size = header.layer_size;
    let rect = checked_size(path, [size.width() as u64, size.height() as u64])?;
    check_blocks(path, header)?;

    let owned_path = path.to_owned();
    let owned_channel = channel.clone();
    let read = move |sink: Sink| read_channel(&owned_path, &meta, &owned_channel, sink);
    let mut file = RasterFile::new(path, rect, channel.value_type, read);
    file.channels = map_channels.len().max(1);
    file.has_alpha = map_channels.len() > 1 && of_a_map("A").is_some();
    file.is_linear = true;
    let has_other_layers = channels.iter().any(|other| other.layer != channel.layer);
    if map_channel.is_none() && has_other_layers && !channel.is_named_for_heights() {
        file.notes.push(format!(
            "it has several layers, and no channel named height, so heights were read from {}",
            [&*channel.layer, &channel.name].join(" ").trim()
        ));
    }
    Ok(file)
}

/// One channel of a file. Its names are in upper case.
#[derive(Clone)]
struct Channel {
    /// The index of its part, in a file that has several.
    part: usize,
    /// Its index among that part's channels.
    index: usize,
    /// The names of its part and of its layer, if they have any.
    layer: String,
    name: String,
    value_type: ValueType,
}

impl Channel {
    fn is_named_for_heights(&self) -> bool {
        HEIGHT_WORDS.iter().any(|word| self.name.contains(word) || self.layer.contains(word))
    }

    /// How likely the channel is to hold heights. The likeliest is the least.
    fn rank_for_heights(&self) -> impl Ord + use<> {
        let by_name = HEIGHT_CHANNELS.iter().position(|name| *name == self.name);
        (
            !self.is_named_for_heights(),
            self.name == "A",
            !self.layer.is_empty(),
            by_name.unwrap_or(HEIGHT_CHANNELS.len()),
        )
    }
}

/// Every channel of every part.
fn channels_of(meta: &MetaData) -> Vec<Channel> {
    let mut channels = Vec::new();
    for (part, header) in meta.headers.iter().enumerate() {
        let part_name = header.own_attributes.layer_name.as_ref().map(ToString::to_string);
        for (index, description) in header.channels.list.iter().enumerate() {
            let full_name = description.name.to_string().to_uppercase();
            let (layer, name) = full_name.rsplit_once('.').unwrap_or(("", &full_name));
            channels.push(Channel {
                part,
                index,
                layer: part_name.as_deref().unwrap_or_default().to_uppercase() + layer,
                name: name.to_owned(),
                value_type: match description.sample_type {
                    SampleType::F16 => ValueType::F16,
                    SampleType::F32 => ValueType::F32,
                    SampleType::U32 => ValueType::U32,
                },
            });
        }
    }
    channels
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

/// Hands one channel's full-resolution blocks to `sink`.
fn read_channel(path: &Path, meta: &MetaData, channel: &Channel, sink: Sink) -> Result<()> {
    let pixels = PixelLayout::single_channel(channel.value_type, cfg!(target_endian = "big"));
    let chunks = open_reader(path)?
        .filter_chunks(false, |_, _, block| {
            block.layer == channel.part && block.level == (0, 0).into()
        })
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
        let lines = lines.filter(|line| line.location.channel == channel.index);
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
