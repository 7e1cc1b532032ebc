//! A material's texture, ready for the GPU.

use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Result};
use wold_terrain::codec::{compress, decompress};

use crate::manifest::{REBAKE, decode_named};

const TEXTURE: FileFormat =
    FileFormat { magic: *b"WOLDTEXT", version: 1, name: "texture", help: REBAKE };

/// Two square images of four bytes a texel, with all their mip levels.
///
/// The first holds the square root of linear red, green and blue, and a height for blending. The
/// second holds the normal's x (right) and y (down) as `128 + 127 * value`, and then occlusion.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundTexture {
    /// From the largest level to the one of a single texel: the first image, then the second.
    pub levels: Vec<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct Packed(Vec<Vec<u8>>);

impl GroundTexture {
    /// The most texels along a side.
    pub const MAX_SIZE: u32 = 2048;

    /// Wraps `levels`.
    pub fn new(levels: Vec<Vec<u8>>) -> Self {
        Self { levels }
    }

    /// The bytes of its file, and their id.
    pub fn encode(&self) -> (Vec<u8>, ContentId) {
        TEXTURE.encode(&Packed(self.levels.iter().map(|level| compress(level)).collect()))
    }

    /// Reads the levels from `size` down, from the bytes of `file`, which should hold `id`.
    pub fn decode(bytes: &[u8], file: &Path, id: ContentId, size: u32) -> Result<Self> {
        let Packed(packed) = decode_named(&TEXTURE, bytes, file, id)?;
        let count = size.clamp(1, Self::MAX_SIZE).ilog2() as usize + 1;
        let skipped = packed
            .len()
            .checked_sub(count)
            .ok_or_else(|| TEXTURE.damaged(file, "it is too small"))?;
        let levels = (packed[skipped..].iter().zip((0..count).rev())).map(|(level, power)| {
            decompress(level, 8 << (2 * power)).map_err(|error| TEXTURE.damaged(file, error))
        });
        Ok(Self { levels: levels.collect::<Result<_>>()? })
    }
}
