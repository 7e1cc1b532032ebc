//! Reads a material's images, refuses those that do not suit their use, and makes their mipmaps.

use std::fmt::Display;
use std::io::Cursor;
use std::path::Path;

use image::{ImageFormat, ImageReader, Rgba, RgbaImage};
use serde::{Deserialize, Serialize};
use wold_core::{Error, ErrorKind, Result};
use wold_mesh::Bitmap;

use crate::FileUsage;

/// The most texels that an image may have in width or in height.
const MAX_SIDE: u32 = 8192;

/// An uncompressed eight-bit RGBA texture, with its mip levels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// The width and height of the finest mip level.
    pub size: [u32; 2],
    /// The number of mip levels. Each is half the size of the one before.
    pub levels: u32,
    /// Whether the texels are sRGB colours, and not linear data.
    pub is_color: bool,
    /// The texels of every level, finest first.
    pub texels: Vec<u8>,
}

impl Texture {
    /// Makes a texture of an image. A ramp keeps only its middle row, and all else gets mipmaps.
    ///
    /// Each channel is filtered on its own, since alpha may be data and not opacity.
    pub fn new(usage: FileUsage, image: &RgbaImage) -> Self {
        let (width, height) = image.dimensions();
        if usage == FileUsage::Ramp {
            let row = (0..width).flat_map(|x| image[(x, height / 2)].0);
            return Self { size: [width, 1], levels: 1, is_color: false, texels: row.collect() };
        }
        let is_color = usage == FileUsage::Albedo;
        let pixels = image.pixels().map(|pixel| pixel.0).collect();
        let levels = Bitmap { size: [width as usize, height as usize], pixels }.mipmaps(is_color);
        let texels = levels.iter().flat_map(|level| level.pixels.as_flattened()).copied().collect();
        Self { size: [width, height], levels: levels.len() as u32, is_color, texels }
    }
}

/// Decodes the PNG or JPEG in the bytes of `file`, and fails if it plainly cannot serve for `usage`.
pub fn decode(usage: FileUsage, bytes: &[u8], file: &Path) -> Result<RgbaImage> {
    let image = decode_any(bytes, file)?;
    let is_jpeg = image::guess_format(bytes).ok() == Some(ImageFormat::Jpeg);
    let (cause, help) = match usage {
        FileUsage::Normal if !looks_like_normal_map(&image) => (
            "this is no tangent-space normal map, which would be mostly light blue",
            "name the normal map here",
        ),
        FileUsage::Rtnl if is_jpeg => (
            "a JPEG loses an RTNL texture's small reflectances, and has no alpha",
            "make a PNG with `wold material pack`",
        ),
        FileUsage::Rtnl if looks_like_grey_map(&image) => (
            "this is one grey map, and an RTNL texture has four channels",
            "make one with `wold material pack`",
        ),
        FileUsage::Rtnl if looks_like_normal_map(&image) => {
            ("this is a normal map, not an RTNL texture", "name it as `normal`")
        }
        FileUsage::Ramp if image.height() > image.width() => (
            "a ramp runs from left to right, and this is taller than it is wide",
            "turn it, with the side in shadow on the left",
        ),
        _ => return Ok(image),
    };
    Err(Error::new(file, cause, help))
}

/// Decodes the PNG or JPEG in the bytes of `file`, whatever it shows.
pub(crate) fn decode_any(bytes: &[u8], file: &Path) -> Result<RgbaImage> {
    wold_core::refuse_lfs_pointer(bytes, file)?;
    let reader = || {
        let reader = ImageReader::new(Cursor::new(bytes));
        reader.with_guessed_format().map_err(|error| unreadable(file, error))
    };
    // The header is read first, so that a huge image is refused before it takes any memory.
    let (width, height) = reader()?.into_dimensions().map_err(|error| unreadable(file, error))?;
    if width.max(height) > MAX_SIDE {
        let cause = format!("{width} by {height} texels is past the limit of {MAX_SIDE} a side");
        return Err(Error::new(file, cause, "shrink it"));
    }
    let image = reader()?.decode().map_err(|error| unreadable(file, error))?;
    Ok(image.into_rgba8())
}

fn unreadable(file: &Path, cause: impl Display) -> Error {
    Error::new(file, format!("this texture cannot be read: {cause}"), "save it as a PNG")
        .with_kind(ErrorKind::Corrupt)
}

/// Whether an image's mean colour is near (128, 128, 255), which is a flat tangent-space normal.
fn looks_like_normal_map(image: &RgbaImage) -> bool {
    let [red, green, blue] = mean_color(image);
    let near_half = 88..168;
    blue > 170 && near_half.contains(&red) && near_half.contains(&green)
}

/// Whether an image is all grey, and too bright for its blue to be an RTNL texture's reflectance.
fn looks_like_grey_map(image: &RgbaImage) -> bool {
    let is_grey = image.pixels().all(|&Rgba([red, green, blue, _])| red == green && green == blue);
    let [_, _, blue] = mean_color(image);
    is_grey && blue > 64
}

/// The mean of an image's red, green and blue bytes.
fn mean_color(image: &RgbaImage) -> [u64; 3] {
    let mut sums = [0; 3];
    for Rgba(texel) in image.pixels() {
        for (sum, &byte) in sums.iter_mut().zip(texel) {
            *sum += u64::from(byte);
        }
    }
    let texel_count = u64::from(image.width() * image.height()).max(1);
    sums.map(|sum| sum / texel_count)
}
