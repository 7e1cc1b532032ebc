//! JPEG, TGA and WebP, which are read whole.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use image::{ImageDecoder, ImageFormat, ImageReader};
use wold_core::{Error, IoContext, Result};

use super::pixels::PixelLayout;
use super::{RasterFile, ValueType, checked_size, corrupt, read_rows};

/// The most that a picture may unpack to.
const MAX_BYTES: u64 = 256 << 20;

/// Reads the header of a picture, for one channel of a map, or with `None` for heights.
pub(super) fn open(
    path: &Path,
    format: ImageFormat,
    map_channel: Option<usize>,
) -> Result<RasterFile> {
    let decoder = open_decoder(path, format)?;
    let (width, height) = decoder.dimensions();
    let rect = checked_size(path, [width.into(), height.into()])?;
    if decoder.total_bytes() > MAX_BYTES {
        let cause = "a JPEG, TGA or WebP picture may unpack to at most 256 MiB";
        return Err(Error::new(path, cause, "save it as a PNG, or in tiles"));
    }
    let channels = usize::from(decoder.color_type().channel_count());
    let has_alpha = decoder.color_type().has_alpha();
    let value_type = if channels >= 3 { ValueType::Rgb } else { ValueType::U8 };
    let mut pixels = PixelLayout { value_type, channels, big_endian: false, has_alpha, channel: 0 };
    if let Some(channel) = map_channel {
        pixels = pixels.for_map_channel(channel);
    }

    let owned_path = path.to_owned();
    let mut file = RasterFile::new(path, rect, pixels.value_type, move |sink| {
        let mut bytes = vec![0; rect.area() * channels];
        let decoder = open_decoder(&owned_path, format)?;
        decoder.read_image(&mut bytes).map_err(|error| corrupt(&owned_path, error))?;
        let mut rows = bytes.chunks_exact(rect.width() * channels);
        read_rows(rect, sink, |row| {
            pixels.decode(rows.next().unwrap_or_default(), row);
            Ok(())
        })
    });
    file.channels = channels;
    file.has_alpha = has_alpha;
    Ok(file)
}

fn open_decoder(path: &Path, format: ImageFormat) -> Result<impl ImageDecoder + use<>> {
    let file = BufReader::new(File::open(path).in_file(path)?);
    ImageReader::with_format(file, format).into_decoder().map_err(|error| match error {
        image::ImageError::Unsupported(what) => Error::new(path, what, "save it as a PNG"),
        _ => corrupt(path, error),
    })
}
