//! Reads a material's images, refuses those that cannot be what they are named as, and makes their mipmaps.

use std::io::Cursor;
use std::path::Path;

use image::{ImageFormat, ImageReader, RgbaImage};
use serde::{Deserialize, Serialize};
use wold_core::{Error, Result};
use wold_mesh::Bitmap;

use crate::Usage;

const MAX_SIDE: u32 = 8192;

/// Uncompressed RGBA.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// Of the finest level.
    pub size: [u32; 2],
    /// Each is half the one before.
    pub levels: u32,
    /// Whether it is sRGB.
    pub is_color: bool,
    /// Level after level.
    pub texels: Vec<u8>,
}

pub(crate) fn read(bytes: &[u8], file: &Path) -> Result<RgbaImage> {
    wold_core::refuse_lfs_pointer(bytes, file)?;
    let fault = |cause: &dyn std::fmt::Display| {
        Error::new(file, format!("this texture cannot be read: {cause}"), "save it as a PNG")
    };
    let reader = || {
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| fault(&error))
    };
    let (width, height) = reader()?.into_dimensions().map_err(|error| fault(&error))?;
    if width.max(height) > MAX_SIDE {
        return Err(Error::new(
            file,
            format!("{width} by {height} texels is past the limit of {MAX_SIDE} a side"),
            "shrink it",
        ));
    }
    Ok(reader()?.decode().map_err(|error| fault(&error))?.into_rgba8())
}

/// The image in the bytes of `file`, if it can serve for `usage`.
pub fn decode(usage: Usage, bytes: &[u8], file: &Path) -> Result<RgbaImage> {
    let image = read(bytes, file)?;
    let mean = |channel: usize| {
        image.pixels().map(|texel| u64::from(texel[channel])).sum::<u64>()
            / u64::from(image.width() * image.height()).max(1)
    };
    let looks_normal =
        || mean(2) > 170 && [0, 1].iter().all(|&channel| (88..168).contains(&mean(channel)));
    let is_grey =
        || image.pixels().all(|texel| texel[0] == texel[1] && texel[1] == texel[2]) && mean(2) > 64;
    let (cause, help) = match usage {
        Usage::Normal if !looks_normal() => (
            "this is no tangent-space normal map, which would be mostly light blue",
            "name the normal map here",
        ),
        Usage::Rtnl if image::guess_format(bytes).ok() == Some(ImageFormat::Jpeg) => (
            "a JPEG loses an RTNL texture's small reflectances, and has no alpha",
            "make a PNG with `wold material pack`",
        ),
        Usage::Rtnl if is_grey() => (
            "this is one grey map, and an RTNL texture has four channels",
            "make one with `wold material pack`",
        ),
        Usage::Rtnl if looks_normal() => {
            ("this is a normal map, not an RTNL texture", "name it as `normal`")
        }
        Usage::Ramp if image.height() > image.width() => (
            "a ramp runs from left to right, and this is taller than it is wide",
            "turn it, with the side in shadow on the left",
        ),
        _ => return Ok(image),
    };
    Err(Error::new(file, cause, help))
}

impl Texture {
    /// A ramp keeps its middle row. All else gets mipmaps, in which no channel weighs on another.
    pub fn new(usage: Usage, image: &RgbaImage) -> Self {
        let (width, height) = image.dimensions();
        if usage == Usage::Ramp {
            let row = (0..width).flat_map(|x| image[(x, height / 2)].0);
            return Self { size: [width, 1], levels: 1, is_color: false, texels: row.collect() };
        }
        let (pixels, is_color) =
            (image.pixels().map(|pixel| pixel.0).collect(), usage == Usage::Albedo);
        let levels = Bitmap { size: [width as usize, height as usize], pixels }.mipmaps(is_color);
        let texels = levels.iter().flat_map(|level| level.pixels.as_flattened()).copied().collect();
        Self { size: [width, height], levels: levels.len() as u32, is_color, texels }
    }
}
