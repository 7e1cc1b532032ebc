//! Level of detail: which tiles to load, and which patches to draw.
//!
//! Geometry follows screen-space error, and shading follows the size of a texel on screen. Both
//! change gradually over time, so neither motion nor a late tile makes a pop.

mod morph;
mod relief;
mod select;
mod view;
mod wanted;

pub use relief::Stamping;
pub use select::{Patch, Selection};
pub use view::{Detail, Lens, View};
pub use wanted::wanted_tiles;

use std::hash::{BuildHasherDefault, Hasher};

use wold_core::TileKey;

/// A map by tile or patch, with a quick hash and the same order in every run.
pub type KeyMap<T> = std::collections::HashMap<TileKey, T, BuildHasherDefault<KeyHasher>>;

/// The hash of a [`KeyMap`].
#[derive(Clone, Copy, Debug, Default)]
pub struct KeyHasher(u64);

impl Hasher for KeyHasher {
    #[inline]
    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    #[inline]
    fn write_u8(&mut self, byte: u8) {
        self.write_u32(byte.into());
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.0 = self.0.wrapping_add(word.into()).wrapping_mul(0xf135_7aea_2e62_a9c5);
    }
}
