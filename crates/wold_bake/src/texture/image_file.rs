//! A user's PNG or JPEG.

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::imageops::FilterType;
use image::{ImageError, ImageReader};
use wold_core::{ContentId, Error, IoContext, Result};

/// The most texels along the side of an image.
const MAX_SIDE: u32 = 8192;

/// An image on disk whose size and hash are known. It is decoded only if its texture must be baked.
pub(crate) struct ImageFile {
    pub(crate) path: PathBuf,
    /// The hash of the file's bytes.
    pub(crate) id: ContentId,
    /// The longer of its width and height.
    pub(crate) side: u32,
}

impl ImageFile {
    /// Reads an image's size and hash.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).in_file(path)?;
        let (width, height) =
            reader(path, &bytes)?.into_dimensions().map_err(|error| unreadable(path, &error))?;
        if width.max(height) > MAX_SIDE {
            let cause =
                format!("{width} by {height} texels is too large: the limit is {MAX_SIDE} a side");
            return Err(Error::new(path, cause, "shrink it"));
        }
        Ok(Self { path: path.to_owned(), id: ContentId::of(&bytes), side: width.max(height) })
    }

    /// The image's sRGB texels, stretched to a square of `size`.
    pub(crate) fn decode(&self, size: u32) -> Result<Vec<[u8; 3]>> {
        let bytes = fs::read(&self.path).in_file(&self.path)?;
        let image =
            reader(&self.path, &bytes)?.decode().map_err(|error| unreadable(&self.path, &error))?;
        let square =
            image::imageops::resize(&image.into_rgb8(), size, size, FilterType::CatmullRom);
        Ok(square.pixels().map(|texel| texel.0).collect())
    }
}

fn reader<'a>(path: &Path, bytes: &'a [u8]) -> Result<ImageReader<Cursor<&'a [u8]>>> {
    ImageReader::new(Cursor::new(bytes)).with_guessed_format().in_file(path)
}

/// The error for an image that cannot be decoded.
fn unreadable(path: &Path, error: &ImageError) -> Error {
    Error::new(path, format!("this texture cannot be read: {error}"), "save it as a PNG or JPEG")
}
