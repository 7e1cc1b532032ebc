//! Stateless random numbers.
//!
//! There is no generator to advance. Each part of a plant has a 32-bit key, which is hashed from its
//! parent's, and each of its random numbers is a hash of that key and an index. So one part never
//! depends on how many numbers another has drawn.

use glam::Vec3A;

/// The key of the `index`th child of whatever has `key`. It is a SplitMix64-style hash of the two.
#[inline]
pub(crate) fn child_key(key: u32, index: u32) -> u32 {
    let bits = (u64::from(key) << 32 | u64::from(index)) ^ 0x2545_f491_4f6c_dd1d;
    let bits = (bits ^ (bits >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((bits ^ (bits >> 32)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
}

/// The `index`th random number of `key`, from 0 up to 1.
#[inline]
pub(crate) fn random_unit(key: u32, index: u32) -> f32 {
    bits_to_unit(child_key(key, index))
}

/// The `index`th random number of `key`, from −1 up to 1.
#[inline]
pub(crate) fn random_signed(key: u32, index: u32) -> f32 {
    random_unit(key, index) * 2.0 - 1.0
}

/// A random point in the cube from −1 to 1. Each axis takes ten of the key's low 30 bits.
#[inline]
pub(crate) fn random_vector(key: u32) -> Vec3A {
    let ten_bits = |shift: u32| ((key >> shift) & 1023) as i32 as f32;
    Vec3A::new(ten_bits(0), ten_bits(10), ten_bits(20)) * (1.0 / 511.5) - 1.0
}

/// The golden-ratio sequence, from 0 up to 1. The indices whose values lie below any bound are evenly spread.
#[inline]
pub(crate) fn low_discrepancy(index: usize) -> f32 {
    bits_to_unit((index as u32).wrapping_mul(0x9e37_79b9))
}

/// The top 24 bits, which an `f32` holds exactly, as a number from 0 up to 1.
#[inline]
fn bits_to_unit(bits: u32) -> f32 {
    (bits >> 8) as i32 as f32 / 16_777_216.0
}
