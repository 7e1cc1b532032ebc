//! A material's texture, ready for the GPU.

use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Result};
use wold_terrain::codec::{compress, decompress};

use crate::file::{REBAKE, decode_named};

/// Four bytes in each of the two images.
const BYTES_PER_TEXEL: usize = 8;

const TEXTURE: FileFormat =
    FileFormat { magic: *b"WOLDTEXT", version: 1, name: "texture", help: REBAKE };

/// Two square images of four bytes a texel, with all their mip levels.
///
/// The first holds the square root of linear red, green and blue, and a height for blending. The
/// second holds the normal's x (right) and y (down) as `128 + 127 * value`, and then occlusion.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundTexture {
    /// The mip levels, from the largest to that of one texel. Each has the first image, then the second.
    pub levels: Vec<Vec<u8>>,
}

/// What a texture's file holds: each mip level, compressed by itself.
#[derive(Serialize, Deserialize)]
struct CompressedLevels(Vec<Vec<u8>>);

impl GroundTexture {
    /// The most texels along a side.
    pub const MAX_SIZE: u32 = 2048;

    /// Wraps mip levels, given from the largest to the smallest.
    pub fn new(levels: Vec<Vec<u8>>) -> Self {
        Self { levels }
    }

    /// Returns the bytes of the file, and their id.
    pub fn encode(&self) -> (Vec<u8>, ContentId) {
        let levels = self.levels.iter().map(|level| compress(level));
        TEXTURE.encode(&CompressedLevels(levels.collect()))
    }

    /// Reads the mip levels of `size` texels a side and less, from the bytes of `file`, which should hold `id`.
    pub fn decode(bytes: &[u8], file: &Path, id: ContentId, size: u32) -> Result<Self> {
        let CompressedLevels(stored) = decode_named(&TEXTURE, bytes, file, id)?;
        let count = size.clamp(1, Self::MAX_SIZE).ilog2() as usize + 1;
        let Some(skipped) = stored.len().checked_sub(count) else {
            return Err(TEXTURE.damaged(file, "it is too small"));
        };
        let mut levels = Vec::with_capacity(count);
        for (compressed, log2_side) in stored[skipped..].iter().zip((0..count).rev()) {
            let length = BYTES_PER_TEXEL << (2 * log2_side);
            let level =
                decompress(compressed, length).map_err(|error| TEXTURE.damaged(file, error))?;
            levels.push(level);
        }
        Ok(Self { levels })
    }
}
