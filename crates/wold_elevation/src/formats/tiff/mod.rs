//! TIFF, BigTIFF and GeoTIFF. `tiff-reader` parses the tags, and has the codecs.

mod chunks;
mod export;
mod geokeys;
mod image;
mod mask;
mod user_defined;

use std::path::Path;

use tiff_reader::{ColorModel, Ifd, OpenOptions, TiffError, TiffFile};
use wold_core::{Error, Result};

pub(crate) use self::export::ExportedTags;
use self::image::TiffImage;
pub(super) use self::mask::with_mask_file;
use super::{RasterFile, ValueType, corrupt};

/// The TIFF tag in which GDAL keeps a band's scale, offset and unit, as XML.
pub(crate) const GDAL_METADATA_TAG: u16 = 42112;
/// The most that one strip or tile may unpack to.
const MAX_CHUNK_BYTES: usize = 256 << 20;
/// The help for a TIFF that is valid, but that Wold cannot read.
const CONVERT_HELP: &str = "convert it with `gdal_translate -co TILED=YES -co COMPRESS=DEFLATE`";

/// Reads the tags of a TIFF file, for one channel of a map, or with `None` for heights.
pub(super) fn open(path: &Path, map_channel: Option<usize>) -> Result<RasterFile> {
    let tiff = open_file(path, 0)?;
    let tags = tiff.ifd(0).map_err(|error| explain(path, error))?;
    let colors = tags.color_model().map_err(|error| explain(path, error))?;
    let image = TiffImage::read(path, &tiff, tags, &colors, map_channel)?;

    let value_limits = image.value_limits();
    let channels = image.pixels.channels;
    let has_alpha = image.has_alpha;
    let mut file =
        RasterFile::new(path, image.rect, image.pixels.value_type, move |sink| image.decode(sink));
    file.value_limits = value_limits;
    file.channels = channels;
    file.has_alpha = has_alpha;
    geokeys::read_metadata(tags, map_channel.unwrap_or(0), &mut file)?;

    match map_channel {
        Some(channel) => file = as_it_looks(file, colors, channel),
        None if matches!(colors, ColorModel::Rgb { .. }) || file.value_type == ValueType::Rgb => {}
        None => file.note_unread_bands(channels - usize::from(has_alpha)),
    }
    Ok(mask::with_internal_mask(file, &tiff))
}

/// Makes one channel of a map read as the picture looks: a palette's indices as its colours, and
/// white as the highest value. Heights are read as they are stored, as GDAL reads them.
fn as_it_looks(mut file: RasterFile, colors: ColorModel, channel: usize) -> RasterFile {
    let [_, most] = file.value_limits.map(|limit| limit as f32);
    match colors {
        ColorModel::Grayscale { white_is_zero: true, .. } if channel == 0 => {
            file.metadata.nodata = file.metadata.nodata.map(|value| f64::from(most) - value);
            file.map_values(move |value| most - value)
        }
        ColorModel::Palette { color_map, .. } if file.channels == 1 => {
            let levels = [color_map.red(), color_map.green(), color_map.blue()][channel.min(2)];
            let mut levels: Vec<f32> = levels.iter().map(|&level| f32::from(level >> 8)).collect();
            if let Some(level) =
                file.metadata.nodata.take().and_then(|at| levels.get_mut(at as usize))
            {
                *level = f32::NAN;
                file.has_mask = true;
            }
            file.channels = 3;
            file.value_limits = ValueType::U8.limits();
            file.map_values(move |index| {
                let level = levels.get(index as usize).filter(|_| !index.is_nan());
                level.copied().unwrap_or(f32::NAN)
            })
        }
        _ => file,
    }
}

/// Parses a file's tags. Decoded strips and tiles are kept in a cache of `cache_bytes`.
fn open_file(path: &Path, cache_bytes: usize) -> Result<TiffFile> {
    let options = OpenOptions {
        block_cache_bytes: cache_bytes,
        decode_output_bytes: MAX_CHUNK_BYTES,
        ..OpenOptions::default()
    };
    TiffFile::open_with_options(path, options).map_err(|error| explain(path, error))
}

/// The text of a tag, which is empty if the file lacks it.
fn text_tag(tags: &Ifd, code: u16) -> &str {
    tags.tag(code).and_then(|tag| tag.value.as_str()).unwrap_or_default()
}

/// The numbers of a tag, of which there are none if the file lacks it.
fn numbers_tag(tags: &Ifd, code: u16) -> Vec<f64> {
    tags.tag(code).and_then(|tag| tag.value.as_f64_vec()).unwrap_or_default()
}

/// Adds the file and a suggestion to an error from `tiff-reader`.
fn explain(path: &Path, error: TiffError) -> Error {
    match error {
        TiffError::Io(error, _) => Error::from_io(path, &error),
        TiffError::UnsupportedCompression(_)
        | TiffError::UnsupportedPredictor(_)
        | TiffError::UnsupportedBitsPerSample(_)
        | TiffError::UnsupportedSampleFormat(_)
        | TiffError::DecodeOutputTooLarge { .. } => {
            Error::new(path, format!("Wold cannot read this TIFF: {error}"), CONVERT_HELP)
        }
        _ => corrupt(path, error),
    }
}
