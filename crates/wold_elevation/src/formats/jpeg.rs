//! JPEG, for colour maps. It is too coarse for heights, and is read whole.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use image::ImageDecoder;
use image::codecs::jpeg::JpegDecoder;
use wold_core::{Error, IoContext, Result};

use super::pixels::PixelLayout;
use super::{RasterFile, ValueType, checked_size, corrupt, read_rows, sidecar};

/// The most that a JPEG may unpack to.
const MAX_BYTES: u64 = 256 << 20;

/// Reads the header of a JPEG file, for one channel of a map.
pub(super) fn open(path: &Path, channel: usize) -> Result<RasterFile> {
    let decoder = open_decoder(path)?;
    let (width, height) = decoder.dimensions();
    let rect = checked_size(path, [width.into(), height.into()])?;
    if decoder.total_bytes() > MAX_BYTES {
        let cause = "a JPEG may unpack to at most 256 MiB";
        return Err(Error::new(path, cause, "save it as a PNG, or in tiles"));
    }
    let channels = usize::from(decoder.color_type().channel_count());
    let pixels = PixelLayout { channels, ..PixelLayout::single_channel(ValueType::U8, false) };
    let pixels = pixels.for_map_channel(channel);

    let owned_path = path.to_owned();
    let mut file = RasterFile::new(path, rect, ValueType::U8, move |sink| {
        let mut bytes = vec![0; rect.area() * channels];
        let decoder = open_decoder(&owned_path)?;
        decoder.read_image(&mut bytes).map_err(|error| corrupt(&owned_path, error))?;
        let mut rows = bytes.chunks_exact(rect.width() * channels);
        read_rows(rect, sink, |row| {
            pixels.decode(rows.next().unwrap_or_default(), row);
            Ok(())
        })
    });
    file.channels = channels;
    file.location = sidecar::world_file(path, "jgw");
    Ok(file)
}

fn open_decoder(path: &Path) -> Result<JpegDecoder<BufReader<File>>> {
    let file = BufReader::new(File::open(path).in_file(path)?);
    JpegDecoder::new(file).map_err(|error| corrupt(path, error))
}
