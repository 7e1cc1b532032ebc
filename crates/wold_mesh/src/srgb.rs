//! The sRGB transfer function, as lookup tables that give the same results on every machine.

use std::sync::LazyLock;

/// The last index of [`SRGB_OF_LINEAR`], which stands for a linear value of 1.
const LAST_STEP: u32 = 8191;

/// The linear value of each sRGB byte.
pub(crate) static LINEAR_OF_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let encoded = byte as f32 / 255.0;
        if encoded <= 0.04045 {
            encoded / 12.92
        } else {
            libm::powf((encoded + 0.055) / 1.055, 2.4)
        }
    })
});

/// The sRGB byte of each linear value, indexed by [`linear_step`].
pub(crate) static SRGB_OF_LINEAR: LazyLock<[u8; LAST_STEP as usize + 1]> = LazyLock::new(|| {
    std::array::from_fn(|step| {
        let linear = step as f32 / LAST_STEP as f32;
        let encoded = if linear <= 0.003_130_8 {
            linear * 12.92
        } else {
            1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055
        };
        (encoded * 255.0 + 0.5) as u8
    })
});

/// The index in [`SRGB_OF_LINEAR`] that is nearest to a linear value.
#[inline]
pub(crate) fn linear_step(linear: f32) -> usize {
    ((linear * LAST_STEP as f32 + 0.5) as u32).min(LAST_STEP) as usize
}

/// Decodes an sRGB byte to linear light, from 0 to 1.
#[inline]
pub fn from_srgb(value: u8) -> f32 {
    LINEAR_OF_SRGB[usize::from(value)]
}

/// Encodes linear light as an sRGB byte. Values outside 0 to 1 are clamped.
#[inline]
pub fn to_srgb(light: f32) -> u8 {
    SRGB_OF_LINEAR[linear_step(light)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn srgb_goes_there_and_back() {
        assert!((0..=255).all(|value| to_srgb(from_srgb(value)) == value));
    }
}
