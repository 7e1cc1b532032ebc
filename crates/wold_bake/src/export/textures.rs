//! Turns a baked texture back into a picture.

use std::path::Path;

use wold_core::{Error, Result};
use wold_format::{BlockFormat, REBAKE};
use wold_mesh::Bitmap;

/// Decodes the largest mip level of a BC5 or BC7 texture in KTX2. An error names `file`.
pub(super) fn decompress(bytes: &[u8], file: &Path) -> Result<Bitmap> {
    let unreadable =
        |cause: &str| Error::new(file, format!("this texture cannot be read: {cause}"), REBAKE);
    let reader = ktx2::Reader::new(bytes).map_err(|error| unreadable(&error.to_string()))?;
    let header = reader.header();
    let level = reader.levels().next().ok_or_else(|| unreadable("it has no level"))?;
    let size = [header.pixel_width as usize, header.pixel_height as usize];
    let is_normal_map = header.format == Some(ktx2::Format::BC5_UNORM_BLOCK);
    let format = if is_normal_map { BlockFormat::Bc5 } else { BlockFormat::Bc7 };
    if size.contains(&0) || level.data.len() != format.image_bytes(size) {
        return Err(unreadable("its blocks do not fit its size"));
    }

    let texels = format.decode(level.data, size);
    let mut picture = Bitmap::new(size);
    picture.pixels = if is_normal_map {
        texels.as_chunks().0.iter().copied().map(normal_with_z).collect()
    } else {
        texels.as_chunks().0.to_vec()
    };
    Ok(picture)
}

/// The RGBA texel of a normal, given its x and y.
fn normal_with_z([red, green]: [u8; 2]) -> [u8; 4] {
    let [x, y] = [red, green].map(|byte| f32::from(byte) / 127.5 - 1.0);
    let z = (1.0 - x * x - y * y).max(0.0).sqrt();
    [red, green, (128.0 + 127.5 * z) as u8, 255]
}
