//! JPEG, for colour maps. It is too coarse for heights, and is read whole.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use image::ImageDecoder;
use image::codecs::jpeg::JpegDecoder;
use wold_core::{Error, IoContext, Result};

use super::pixels::Pixels;
use super::{ElevationFile, Number, checked_size, damaged, read_rows, sidecar};

const MAX_BYTES: u64 = 256 << 20;

pub(super) fn open(path: &Path, channel: usize) -> Result<ElevationFile> {
    let decoder = start(path)?;
    let (width, height) = decoder.dimensions();
    let rect = checked_size(path, [width.into(), height.into()])?;
    if decoder.total_bytes() > MAX_BYTES {
        return Err(Error::new(
            path,
            "a JPEG may unpack to at most 256 MiB",
            "save it as a PNG, or in tiles",
        ));
    }
    let (owned, channels) = (path.to_owned(), usize::from(decoder.color_type().channel_count()));
    let pixels = Pixels { channels, ..Pixels::plain(Number::U8, false) }.of_channel(Some(channel));
    let mut file = ElevationFile::new(path, rect, Number::U8, move |sink| {
        let mut bytes = vec![0; rect.area() * channels];
        start(&owned)?.read_image(&mut bytes).map_err(|error| damaged(&owned, error))?;
        let mut rows = bytes.chunks_exact(rect.width() * channels);
        read_rows(rect, sink, |row| {
            pixels.decode(rows.next().unwrap_or_default(), row);
            Ok(())
        })
    });
    (file.channels, file.location) = (channels, sidecar::world_file(path, "jgw"));
    Ok(file)
}

fn start(path: &Path) -> Result<JpegDecoder<BufReader<File>>> {
    JpegDecoder::new(BufReader::new(File::open(path).in_file(path)?))
        .map_err(|error| damaged(path, error))
}
