//! Files with no header: RAW, R16, R32 and SRTM `.hgt`.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use wold_core::{Error, IoContext, Result};

use super::pixels::PixelLayout;
use super::raw_shape::RawShape;
use super::{RasterFile, ValueType, checked_size, corrupt, file_bytes, read_rows};
use crate::ReadOptions;
use crate::crs::CoordinateSystem;
use crate::georeference::GeoTransform;

/// The width and height of an SRTM tile at high latitudes, which keeps every other column.
const NARROW_SRTM_SIZE: [u64; 2] = [1801, 3601];

/// Opens a RAW file, working out what `options` and its `extension` leave unsaid.
pub(super) fn open(path: &Path, extension: &str, options: &ReadOptions) -> Result<RasterFile> {
    let shape = RawShape::detect(path, extension, options)?;
    let mut file = open_headerless(path, shape.size, shape.pixels)?;
    file.notes.extend(shape.note);
    Ok(file)
}

/// Opens an SRTM tile: big-endian metres, one degree wide, named for its south-west corner.
pub(super) fn open_hgt(path: &Path, options: &ReadOptions) -> Result<RasterFile> {
    let bytes = file_bytes(path)?;
    let square = [(bytes / 2).isqrt(); 2];
    let fits = |&[width, height]: &[u64; 2]| width * height * 2 == bytes && width > 1;
    let Some(size) = [square, NARROW_SRTM_SIZE].into_iter().find(fits) else {
        return Err(corrupt(path, format!("{bytes} bytes is not the size of an SRTM tile")));
    };
    let mut file = open_headerless(path, size, PixelLayout::single_channel(ValueType::I16, true))?;

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if let Some([longitude, latitude]) = corner_in_name(&name) {
        let step = size.map(|samples| 1.0 / (samples - 1) as f64);
        file.metadata.transform = Some(GeoTransform::north_up([longitude, latitude + 1.0], step));
        file.metadata.system = Some(CoordinateSystem::wgs_84());
    } else if options.spacing.is_none() {
        let cause = "the name does not say where this SRTM tile lies";
        return Err(Error::new(path, cause, "name it like N44W072.hgt, or give --spacing"));
    }
    Ok(file)
}

/// The longitude and latitude in a name such as `N44W072`.
fn corner_in_name(name: &str) -> Option<[f64; 2]> {
    name.to_ascii_uppercase().as_bytes().windows("N44W072".len()).find_map(|word| {
        let (latitude, longitude) = word.split_at("N44".len());
        Some([signed_degrees(longitude, b'E', b'W')?, signed_degrees(latitude, b'N', b'S')?])
    })
}

/// The degrees in a word such as `W072`, whose first letter must be `positive` or `negative`.
fn signed_degrees(word: &[u8], positive: u8, negative: u8) -> Option<f64> {
    let (&letter, digits) = word.split_first()?;
    let degrees = f64::from(str::from_utf8(digits).ok()?.parse::<u8>().ok()?);
    if letter == positive {
        Some(degrees)
    } else if letter == negative {
        Some(-degrees)
    } else {
        None
    }
}

/// Opens a file that is nothing but rows of pixels.
fn open_headerless(path: &Path, size: [u64; 2], pixels: PixelLayout) -> Result<RasterFile> {
    let rect = checked_size(path, size)?;
    let owned_path = path.to_owned();
    Ok(RasterFile::new(path, rect, pixels.value_type, move |sink| {
        let mut file = BufReader::new(File::open(&owned_path).in_file(&owned_path)?);
        let mut bytes = vec![0; rect.width() * pixels.stride()];
        read_rows(rect, sink, |row| {
            file.read_exact(&mut bytes).in_file(&owned_path)?;
            pixels.decode(&bytes, row);
            Ok(())
        })
    }))
}
