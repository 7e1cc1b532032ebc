//! Fits the ground's textures into a budget, as the layers of two sets of texture arrays.
//!
//! All layers of an array have one size. With a single set, one large photo would make every
//! generated texture as large, so those above [`SMALL_SIZE`] get a set of their own.

use super::{BLOCK_SIDE, GroundTexture, TexelEncoding};

/// Texels along the side of the largest texture in the small set, which is what a generated one has.
const SMALL_SIZE: u32 = 512;
const MIN_SIZE: u32 = BLOCK_SIDE as u32;

/// Where each material's texture lies on the GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextureLayout {
    /// How the arrays hold their texels.
    pub encoding: TexelEncoding,
    /// The set for textures of up to 512 texels a side.
    pub small: TextureSetSize,
    /// The set for larger ones.
    pub large: TextureSetSize,
    /// By the material's index.
    pub places: Vec<TexturePlace>,
}

/// The size of one set of texture arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureSetSize {
    /// Texels along the side of each layer.
    pub size: u32,
    /// How many materials it holds.
    pub materials: u32,
}

/// Where one material's texture lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexturePlace {
    /// Whether it is in the large set.
    pub is_large: bool,
    /// Its number in that set.
    pub layer: u32,
    /// Texels along its side. If its layer is larger, it is repeated to fill that.
    pub size: u32,
}

impl TextureLayout {
    /// Lays out textures that have `sizes` texels a side, halving the largest until all fit `budget` bytes.
    ///
    /// None goes below one block, so a budget of a few hundred bytes is passed.
    pub fn new(sizes: &[u32], encoding: TexelEncoding, budget: u64) -> Self {
        let mut max_size = GroundTexture::MAX_SIZE;
        loop {
            let layout = Self::up_to(max_size, sizes, encoding);
            if layout.bytes() <= budget || max_size == MIN_SIZE {
                return layout;
            }
            max_size /= 2;
        }
    }

    fn up_to(max_size: u32, sizes: &[u32], encoding: TexelEncoding) -> Self {
        let empty = TextureSetSize { size: MIN_SIZE, materials: 0 };
        let mut layout = Self { encoding, small: empty, large: empty, places: Vec::new() };
        for size in sizes.iter().map(|&size| size.min(max_size)) {
            let is_large = size > SMALL_SIZE;
            let set = if is_large { &mut layout.large } else { &mut layout.small };
            layout.places.push(TexturePlace { is_large, layer: set.materials, size });
            set.materials += 1;
            set.size = set.size.max(size);
        }
        layout
    }

    /// The set that holds a texture.
    pub fn set_of(&self, place: TexturePlace) -> TextureSetSize {
        if place.is_large { self.large } else { self.small }
    }

    /// The graphics memory that all textures take.
    pub fn bytes(&self) -> u64 {
        let bytes =
            |set: TextureSetSize| u64::from(set.materials) * self.encoding.texture_bytes(set.size);
        bytes(self.small) + bytes(self.large)
    }

    /// Says that the budget has lowered some textures, and what would keep them, or is `None` if it has lowered none.
    ///
    /// `materials` gives the name and the authored size of each.
    pub fn lowering<'a>(
        &self,
        materials: impl IntoIterator<Item = (&'a str, u32)>,
    ) -> Option<(String, String)> {
        let mut sizes = Vec::new();
        let mut lowered = Vec::new();
        for ((name, size), place) in materials.into_iter().zip(&self.places) {
            sizes.push(size);
            if place.size < size {
                lowered.push(format!("`{name}` from {size} to {}", place.size));
            }
        }
        let needed_mebibytes = Self::new(&sizes, self.encoding, u64::MAX).bytes().div_ceil(1 << 20);
        let cause =
            format!("the `ground_textures` budget lowers {} texels a side", lowered.join(", "));
        let help = format!("raise it to {needed_mebibytes} MiB, or use smaller images");
        (!lowered.is_empty()).then_some((cause, help))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MEBIBYTE: u64 = 1 << 20;

    #[test]
    fn one_photo_keeps_its_size_and_leaves_the_others_theirs() {
        let layout = TextureLayout::new(&[512, 2048, 512], TexelEncoding::Blocks, 19 * MEBIBYTE);
        assert_eq!(layout.small, TextureSetSize { size: 512, materials: 2 });
        assert_eq!(layout.large, TextureSetSize { size: 2048, materials: 1 });
        assert_eq!(layout.places[2], TexturePlace { is_large: false, layer: 1, size: 512 });
        assert_eq!(layout.bytes() / MEBIBYTE, 18);
        assert_eq!(layout.lowering([("a", 512), ("b", 2048), ("c", 512)]), None);
    }

    #[test]
    fn a_small_budget_lowers_the_largest_first_and_says_so() {
        let layout = TextureLayout::new(&[512, 4096, 1024], TexelEncoding::Blocks, 12 * MEBIBYTE);
        let sizes: Vec<u32> = layout.places.iter().map(|place| place.size).collect();
        assert_eq!(sizes, [512, 1024, 1024]);
        let (cause, help) = layout.lowering([("a", 512), ("b", 4096), ("c", 1024)]).unwrap();
        assert_eq!(
            cause,
            "the `ground_textures` budget lowers `b` from 4096 to 1024 texels a side"
        );
        assert_eq!(help, "raise it to 130 MiB, or use smaller images");
    }
}
