//! Turns a baked texture back into a picture.

use std::path::Path;

use wold_core::{Error, Result};
use wold_format::REBAKE;
use wold_mesh::Bitmap;

/// Texels along the side of a compressed block.
const BLOCK_SIDE: usize = 4;
/// The bytes of a BC5 or BC7 block.
const BLOCK_BYTES: usize = 16;

/// The RGBA texels of one block, row by row.
type Block = [[u8; 4]; BLOCK_SIDE * BLOCK_SIDE];

/// Decodes the largest mip level of a BC5 or BC7 texture in KTX2. An error names `file`.
pub(super) fn decompress(bytes: &[u8], file: &Path) -> Result<Bitmap> {
    let unreadable =
        |cause: &str| Error::new(file, format!("this texture cannot be read: {cause}"), REBAKE);
    let reader = ktx2::Reader::new(bytes).map_err(|error| unreadable(&error.to_string()))?;
    let header = reader.header();
    let level = reader.levels().next().ok_or_else(|| unreadable("it has no level"))?;
    let width = header.pixel_width as usize;
    let height = header.pixel_height as usize;
    let (blocks, _) = level.data.as_chunks::<BLOCK_BYTES>();
    if !width.is_multiple_of(BLOCK_SIDE)
        || !height.is_multiple_of(BLOCK_SIDE)
        || blocks.len() * BLOCK_SIDE * BLOCK_SIDE != width * height
    {
        return Err(unreadable("its blocks do not fit its size"));
    }

    let is_normal_map = header.format == Some(ktx2::Format::BC5_UNORM_BLOCK);
    let blocks_per_row = width / BLOCK_SIDE;
    let mut picture = Bitmap::new([width, height]);
    for (index, block) in blocks.iter().enumerate() {
        let texels = if is_normal_map { decode_normals(block) } else { decode_colors(block) };
        let left = BLOCK_SIDE * (index % blocks_per_row);
        let top = BLOCK_SIDE * (index / blocks_per_row);
        for (row, texels) in texels.chunks(BLOCK_SIDE).enumerate() {
            picture.pixels[(top + row) * width + left..][..BLOCK_SIDE].copy_from_slice(texels);
        }
    }
    Ok(picture)
}

/// Decodes a BC7 block.
fn decode_colors(block: &[u8; BLOCK_BYTES]) -> Block {
    let mut texels = Block::default();
    bcdec_rs::bc7(block, texels.as_flattened_mut(), 4 * BLOCK_SIDE);
    texels
}

/// Decodes a BC5 block of normals' x and y, and works out each one's z.
fn decode_normals(block: &[u8; BLOCK_BYTES]) -> Block {
    let mut normals = [[0; 2]; BLOCK_SIDE * BLOCK_SIDE];
    bcdec_rs::bc5(block, normals.as_flattened_mut(), 2 * BLOCK_SIDE, false);
    normals.map(|[red, green]| {
        let [x, y] = [red, green].map(|byte| f32::from(byte) / 127.5 - 1.0);
        let z = (1.0 - x * x - y * y).max(0.0).sqrt();
        [red, green, (128.0 + 127.5 * z) as u8, 255]
    })
}
