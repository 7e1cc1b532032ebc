//! GDAL's mask bands, which are zero where a raster has no data. One lies in a TIFF as a further
//! image, or beside any raster as a TIFF named `.msk`.

use std::path::PathBuf;

use tiff_reader::{Ifd, TiffFile};
use wold_core::{Rect, Result};

use super::{explain, open_file};
use crate::formats::{RasterFile, corrupt, sidecar};

/// The tag `NewSubfileType`, and its value for the mask of the full-resolution image.
const SUBFILE_TYPE_TAG: u16 = 254;
const MASK_SUBFILE: u32 = 4;
/// A mask's strips need not line up with its raster's, so this many bytes of them are kept.
const CACHE_BYTES: usize = 64 << 20;

/// Applies the mask within a raster's own `tiff`, if that has one.
pub(super) fn with_internal_mask(file: RasterFile, tiff: &TiffFile) -> RasterFile {
    let is_mask = |tags: &Ifd| {
        let subfile_type = tags.tag(SUBFILE_TYPE_TAG).and_then(|tag| tag.value.as_u32());
        subfile_type == Some(MASK_SUBFILE) && has_size(tags, file.rect)
    };
    match tiff.ifds().iter().position(is_mask) {
        Some(image) => with_mask(file.path.clone(), image, file),
        None => file,
    }
}

/// Applies the `.msk` file beside a raster, if there is one.
pub(in crate::formats) fn with_mask_file(file: RasterFile) -> Result<RasterFile> {
    let extension = file.path.extension().unwrap_or_default().to_string_lossy();
    let Some(path) = sidecar::path_beside(&file.path, &format!("{extension}.msk")) else {
        return Ok(file);
    };
    if !open_file(&path, 0)?.ifds().first().is_some_and(|tags| has_size(tags, file.rect)) {
        return Err(corrupt(&path, "this mask has not the size of its raster"));
    }
    Ok(with_mask(path, 0, file))
}

fn has_size(tags: &Ifd, rect: Rect) -> bool {
    tags.width() as usize == rect.width() && tags.height() as usize == rect.height()
}

/// Makes a raster read as NaN wherever one `image` of the TIFF at `path` is zero.
fn with_mask(path: PathBuf, image: usize, mut file: RasterFile) -> RasterFile {
    file.has_mask = true;
    file.read_through(move |read, sink| {
        let tiff = open_file(&path, CACHE_BYTES)?;
        read(&|mut block| {
            let rect = block.rect();
            let [column, row] = rect.first.map(|index| index as usize);
            let mask = tiff
                .read_band_window_bytes(image, 0, row, column, rect.height(), rect.width())
                .map_err(|error| explain(&path, error))?;
            let pixels = mask.chunks_exact(mask.len() / rect.area());
            for (value, pixel) in block.values_mut().iter_mut().zip(pixels) {
                if pixel.iter().all(|&byte| byte == 0) {
                    *value = f32::NAN;
                }
            }
            sink(block)
        })
    })
}
