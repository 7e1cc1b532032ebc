//! Decodes block-compressed images on the CPU, for a GPU that cannot sample them.

/// Texels along the side of a BC5 or BC7 block.
pub(super) const BLOCK_SIDE: usize = 4;
pub(super) const BLOCK_BYTES: usize = 16;

/// A kind of block compression that bakes use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockFormat {
    /// Two channels, such as a normal's x and y.
    Bc5,
    /// Four channels.
    Bc7,
}

impl BlockFormat {
    /// The bytes of one decoded texel.
    pub fn channels(self) -> usize {
        match self {
            Self::Bc5 => 2,
            Self::Bc7 => 4,
        }
    }

    /// The bytes of the blocks that cover an image.
    pub fn image_bytes(self, [width, height]: [usize; 2]) -> usize {
        BLOCK_BYTES * width.div_ceil(BLOCK_SIDE) * height.div_ceil(BLOCK_SIDE)
    }

    /// The texels of an image of this width and height, row by row. Any that `blocks` lacks are zero.
    pub fn decode(self, blocks: &[u8], [width, height]: [usize; 2]) -> Vec<u8> {
        let channels = self.channels();
        let blocks_across = width.div_ceil(BLOCK_SIDE);
        let block_count = blocks_across * height.div_ceil(BLOCK_SIDE);
        let pitch = blocks_across * BLOCK_SIDE * channels;

        let mut padded = vec![0; block_count * BLOCK_SIDE * BLOCK_SIDE * channels];
        for (index, block) in blocks.chunks_exact(BLOCK_BYTES).take(block_count).enumerate() {
            let top = index / blocks_across * BLOCK_SIDE;
            let left = index % blocks_across * BLOCK_SIDE;
            let from_corner = &mut padded[top * pitch + left * channels..];
            match self {
                Self::Bc5 => bcdec_rs::bc5(block, from_corner, pitch, false),
                Self::Bc7 => bcdec_rs::bc7(block, from_corner, pitch),
            }
        }
        if width.is_multiple_of(BLOCK_SIDE) && height.is_multiple_of(BLOCK_SIDE) {
            return padded;
        }
        padded
            .chunks(pitch)
            .take(height)
            .flat_map(|row| &row[..width * channels])
            .copied()
            .collect()
    }
}
