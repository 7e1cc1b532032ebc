//! Turns a baked texture back into a picture.

use std::path::Path;

use wold_core::{Error, Result};
use wold_format::REBAKE;
use wold_mesh::Bitmap;

/// The largest level of a BC5 or BC7 file.
pub(super) fn decompress(bytes: &[u8], file: &Path) -> Result<Bitmap> {
    let fault =
        |cause: String| Error::new(file, format!("this texture cannot be read: {cause}"), REBAKE);
    let reader = ktx2::Reader::new(bytes).map_err(|error| fault(error.to_string()))?;
    let (header, level) =
        (reader.header(), reader.levels().next().ok_or_else(|| fault("it has no level".into()))?);
    let (size, blocks) = (
        [header.pixel_width as usize, header.pixel_height as usize],
        level.data.as_chunks::<16>().0,
    );
    if size.iter().any(|side| side % 4 != 0) || blocks.len() * 16 != size[0] * size[1] {
        return Err(fault("its blocks do not fit its size".into()));
    }
    let (mut picture, mut texels) = (Bitmap::new(size), Bitmap::new([4, 4]));
    for (index, block) in blocks.iter().enumerate() {
        if header.format == Some(ktx2::Format::BC5_UNORM_BLOCK) {
            let mut slants = [[0; 2]; 16];
            bcdec_rs::bc5(block, slants.as_flattened_mut(), 8, false);
            texels.pixels = slants
                .map(|[x, y]| {
                    let [across, up] = [x, y].map(|byte| f32::from(byte) / 127.5 - 1.0);
                    [
                        x,
                        y,
                        (128.0 + 127.5 * (1.0 - across * across - up * up).max(0.0).sqrt()) as u8,
                        255,
                    ]
                })
                .into();
        } else {
            bcdec_rs::bc7(block, texels.pixels.as_flattened_mut(), 16);
        }
        let (x, y) = (4 * index % size[0], 4 * (4 * index / size[0]));
        for (row, from) in texels.pixels.chunks(4).enumerate() {
            picture.pixels[(y + row) * size[0] + x..][..4].copy_from_slice(from);
        }
    }
    Ok(picture)
}
