//! A hash map by tile or patch.

use std::hash::{BuildHasherDefault, Hasher};

use wold_core::TileKey;

/// A map by tile or patch, with a quick hash and the same order in every run.
pub type KeyMap<T> = std::collections::HashMap<TileKey, T, BuildHasherDefault<KeyHasher>>;

/// The hasher of a [`KeyMap`]: one addition and one multiplication for each word, as in FxHash.
#[derive(Clone, Copy, Debug, Default)]
pub struct KeyHasher(u64);

impl Hasher for KeyHasher {
    #[inline]
    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }

    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.write_u32(byte.into());
        }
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
