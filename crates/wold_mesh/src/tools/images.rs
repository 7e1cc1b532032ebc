//! Decodes a model's images.

use std::fmt::Display;
use std::io::Cursor;
use std::path::Path;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageFormat, ImageReader, RgbaImage};
use wold_core::{Error, Result};

use crate::Bitmap;

/// The most texels along the side of an image.
const MAX_SIDE: u32 = 8192;
/// What every KTX2 file starts with.
const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb";

/// Decodes a PNG, JPEG, WebP or Basis Universal KTX2 image, after checking its size. An error names `file`.
pub fn decode_image(bytes: &[u8], file: &Path) -> Result<RgbaImage> {
    let decoded =
        if bytes.starts_with(KTX2_MAGIC) { decode_basis(bytes) } else { decode_picture(bytes) };
    decoded.map_err(|cause| {
        Error::new(
            file,
            format!("this texture cannot be read: {cause}"),
            "save it as a PNG or JPEG",
        )
    })
}

fn decode_picture(bytes: &[u8]) -> std::result::Result<RgbaImage, String> {
    let reader = || ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(describe);
    check_size(reader()?.into_dimensions().map_err(describe)?)?;
    Ok(reader()?.decode().map_err(describe)?.into_rgba8())
}

/// Decodes the finest mip level of a Basis Universal texture.
fn decode_basis(bytes: &[u8]) -> std::result::Result<RgbaImage, String> {
    let invalid =
        |error: basisu::Error| format!("it is no valid Basis Universal image ({error:?})");
    let texture = Transcoder::new(bytes).map_err(invalid)?;
    let (width, height) = texture.base_dimensions();
    check_size((width, height))?;
    let texels = texture.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(invalid)?;
    RgbaImage::from_raw(width, height, texels).ok_or_else(|| "it is cut off".into())
}

fn check_size((width, height): (u32, u32)) -> std::result::Result<(), String> {
    if width.min(height) == 0 {
        Err("it has no texels".into())
    } else if width.max(height) > MAX_SIDE {
        Err(format!("{width} by {height} texels is past the limit of {MAX_SIDE} a side"))
    } else {
        Ok(())
    }
}

fn describe(error: impl Display) -> String {
    error.to_string()
}

/// Whether an image file is in a format that only an extension of glTF allows.
pub(super) fn needs_transcoding(bytes: &[u8]) -> bool {
    bytes.starts_with(KTX2_MAGIC) || matches!(image::guess_format(bytes), Ok(ImageFormat::WebP))
}

/// Encodes texels as a PNG file, quickly and not compactly.
pub(super) fn quick_png(texels: &RgbaImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Up);
    texels.write_with_encoder(encoder).expect("the image has texels, and is written to memory");
    bytes
}

impl From<&RgbaImage> for Bitmap {
    fn from(image: &RgbaImage) -> Self {
        let size = [image.width(), image.height()].map(|side| side as usize);
        Self { size, pixels: image.as_chunks().0.to_vec() }
    }
}
