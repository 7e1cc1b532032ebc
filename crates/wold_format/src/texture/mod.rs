//! A ground material's texture, ready for the GPU.

mod blocks;
mod layout;

use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Result};
use wold_terrain::codec::{compress, decompress};

pub use self::blocks::BlockFormat;
use self::blocks::{BLOCK_BYTES, BLOCK_SIDE};
pub use self::layout::{TextureLayout, TexturePlace, TextureSetSize};
use crate::file::{REBAKE, decode_named};

const TEXTURE: FileFormat =
    FileFormat { magic: *b"WOLDTEXT", version: 2, name: "texture", help: REBAKE };

/// How the images of a [`GroundTexture`] hold their texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TexelEncoding {
    /// A byte for each channel.
    Plain,
    /// BC7 for the image of four channels, and BC5 for those of two. A mip level that is smaller
    /// than a block is repeated to fill one.
    Blocks,
}

impl TexelEncoding {
    /// The rows of an image that has `size` texels a side: of blocks, or of plain texels.
    pub fn rows(self, size: u32) -> u32 {
        match self {
            Self::Plain => size,
            Self::Blocks => size.div_ceil(BLOCK_SIDE as u32),
        }
    }

    /// The bytes of each of the three images of a [`TextureLevel`] that has `size` texels a side.
    fn image_bytes(self, size: u32) -> [usize; 3] {
        let units = self.rows(size).pow(2) as usize;
        match self {
            Self::Plain => [4 * units, 2 * units, 2 * units],
            Self::Blocks => [BLOCK_BYTES * units; 3],
        }
    }

    /// The bytes of a texture that has `size` texels a side, with all its mip levels.
    pub fn texture_bytes(self, size: u32) -> u64 {
        mip_sizes(size).flat_map(|size| self.image_bytes(size)).sum::<usize>() as u64
    }
}

/// The sides of all mip levels of a texture, from `size` down to 1.
fn mip_sizes(size: u32) -> impl Iterator<Item = u32> {
    (0..=size.ilog2()).map(move |level| size >> level)
}

/// Three square images, with all their mip levels.
#[derive(Clone, Debug, PartialEq)]
pub struct GroundTexture {
    /// How all its images hold their texels.
    pub encoding: TexelEncoding,
    /// The mip levels, from the largest to that of one texel.
    pub levels: Vec<TextureLevel>,
}

/// One mip level of a [`GroundTexture`].
#[derive(Clone, Debug, PartialEq)]
pub struct TextureLevel {
    /// Texels along a side.
    pub size: u32,
    /// The square root of linear red, green and blue, and a height for blending.
    pub color_and_height: Vec<u8>,
    /// The normal's x (right) and y (down), each as `128 + 127 * value`.
    pub normals: Vec<u8>,
    /// The share of ambient light that arrives, and then a half plus half of what is added to the material's roughness.
    pub occlusion_and_roughness: Vec<u8>,
}

/// What a texture's file holds: each mip level's three images one after another, compressed by itself.
#[derive(Serialize, Deserialize)]
struct StoredLevels(Vec<Vec<u8>>);

impl GroundTexture {
    /// The most texels along a side.
    pub const MAX_SIZE: u32 = 4096;

    /// Returns the bytes of the file, and their id. The texture must be in blocks.
    pub fn encode(&self) -> (Vec<u8>, ContentId) {
        assert_eq!(self.encoding, TexelEncoding::Blocks, "only blocks are stored");
        let stored = self.levels.iter().map(|level| {
            let images = [&level.color_and_height, &level.normals, &level.occlusion_and_roughness];
            compress(&images.map(Vec::as_slice).concat())
        });
        TEXTURE.encode(&StoredLevels(stored.collect()))
    }

    /// Reads the mip levels of `size` texels a side and less, from the bytes of `file`, which should hold `id`.
    ///
    /// They come as they are stored: in blocks, or from format version 1 as plain texels.
    pub fn decode(bytes: &[u8], file: &Path, id: ContentId, size: u32) -> Result<Self> {
        let version = TEXTURE.stated_version(bytes, file)?;
        let StoredLevels(stored) =
            decode_named(&FileFormat { version, ..TEXTURE }, bytes, file, id)?;
        let size = size.clamp(1, Self::MAX_SIZE);
        let Some(skipped) = stored.len().checked_sub(mip_sizes(size).count()) else {
            return Err(TEXTURE.damaged(file, "it is too small"));
        };

        let encoding = if version == 1 { TexelEncoding::Plain } else { TexelEncoding::Blocks };
        let mut levels = Vec::new();
        for (compressed, size) in stored[skipped..].iter().zip(mip_sizes(size)) {
            let length = encoding.image_bytes(size).iter().sum();
            let bytes =
                decompress(compressed, length).map_err(|error| TEXTURE.damaged(file, error))?;
            levels.push(match encoding {
                TexelEncoding::Plain => TextureLevel::from_version_1(size, &bytes),
                TexelEncoding::Blocks => TextureLevel::from_blocks(size, &bytes),
            });
        }
        Ok(Self { encoding, levels })
    }

    /// The same texture in plain texels, for a GPU that cannot sample blocks.
    #[must_use]
    pub fn into_plain(self) -> Self {
        if self.encoding == TexelEncoding::Plain {
            return self;
        }
        let levels = self.levels.iter().map(|level| {
            let size = [level.size as usize; 2];
            TextureLevel {
                size: level.size,
                color_and_height: BlockFormat::Bc7.decode(&level.color_and_height, size),
                normals: BlockFormat::Bc5.decode(&level.normals, size),
                occlusion_and_roughness: BlockFormat::Bc5
                    .decode(&level.occlusion_and_roughness, size),
            }
        });
        Self { encoding: TexelEncoding::Plain, levels: levels.collect() }
    }
}

impl TextureLevel {
    /// Splits the blocks of three images.
    fn from_blocks(size: u32, bytes: &[u8]) -> Self {
        let (color_and_height, rest) = bytes.split_at(bytes.len() / 3);
        let (normals, occlusion_and_roughness) = rest.split_at(bytes.len() / 3);
        Self {
            size,
            color_and_height: color_and_height.to_vec(),
            normals: normals.to_vec(),
            occlusion_and_roughness: occlusion_and_roughness.to_vec(),
        }
    }

    /// Converts format version 1, in which a second image of four channels has the normal, the occlusion and a spare byte.
    fn from_version_1(size: u32, bytes: &[u8]) -> Self {
        const EVEN_ROUGHNESS: u8 = 128;
        let (color_and_height, second) = bytes.split_at(bytes.len() / 2);
        let (second, _) = second.as_chunks::<4>();
        Self {
            size,
            color_and_height: color_and_height.to_vec(),
            normals: second.iter().flat_map(|&[x, y, _, _]| [x, y]).collect(),
            occlusion_and_roughness: second
                .iter()
                .flat_map(|&[_, _, occlusion, _]| [occlusion, EVEN_ROUGHNESS])
                .collect(),
        }
    }
}
