//! Quick arithmetic and random numbers that give the same bits on every processor.
//!
//! The platform's `sin` and `powf`, and glam's `Quat` and `Vec3A::normalize`, round differently
//! between machines. Its sums, products, dots and crosses do not.

use glam::Vec3A;

/// The sine and cosine of an angle in degrees.
#[inline]
pub(crate) fn sin_cos(degrees: f32) -> (f32, f32) {
    let quarters = (degrees * (1.0 / 90.0) + 0.5_f32.copysign(degrees)) as i32;
    let x = (degrees - quarters as f32 * 90.0).to_radians().clamp(-1.0, 1.0);
    let xx = x * x;
    let sin = x
        * (1.0
            + xx * (-1.0 / 6.0
                + xx * (1.0 / 120.0 + xx * (-1.0 / 5040.0 + xx * (1.0 / 362_880.0)))));
    let cos = 1.0 + xx * (-0.5 + xx * (1.0 / 24.0 + xx * (-1.0 / 720.0 + xx * (1.0 / 40_320.0))));
    let [sin, cos] = [[sin, cos], [cos, sin]][(quarters & 1) as usize];
    let signed =
        |value: f32, quarters: i32| f32::from_bits(value.to_bits() ^ ((quarters as u32 & 2) << 30));
    (signed(sin, quarters), signed(cos, quarters.wrapping_add(1)))
}

/// `share` to a `power`, both from 0 to 1, to within a hundredth of the result.
#[inline]
pub(crate) fn rough_power(share: f32, power: f32) -> f32 {
    let bits = share.max(1e-30).to_bits();
    let fraction = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    let log = ((bits >> 23) as i32 - 127) as f32 + fraction * (1.3466 - 0.3466 * fraction);
    let biased = log * power + 127.0;
    let fraction = biased - biased as i32 as f32;
    f32::from_bits((biased as i32 as u32) << 23) * (1.0 + fraction * (0.6565 + 0.3435 * fraction))
}

/// A key for the `index`th thing that descends from `key`.
#[inline]
pub(crate) fn descend(key: u32, index: u32) -> u32 {
    let bits = (u64::from(key) << 32 | u64::from(index)) ^ 0x2545_f491_4f6c_dd1d;
    let bits = (bits ^ (bits >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((bits ^ (bits >> 32)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
}

/// The `index`th of `key`'s numbers from 0 up to 1.
#[inline]
pub(crate) fn lot(key: u32, index: u32) -> f32 {
    (descend(key, index) >> 8) as i32 as f32 / 16_777_216.0
}

/// The same, from −1 up to 1.
#[inline]
pub(crate) fn signed_lot(key: u32, index: u32) -> f32 {
    lot(key, index) * 2.0 - 1.0
}

/// A point in the cube from −1 to 1, from a key's own bits.
#[inline]
pub(crate) fn scatter(key: u32) -> Vec3A {
    let part = |shift: u32| ((key >> shift) & 1023) as i32 as f32;
    Vec3A::new(part(0), part(10), part(20)) * (1.0 / 511.5) - 1.0
}

/// Numbers from 0 up to 1, of which those below any bound are evenly spread along the indices.
#[inline]
pub(crate) fn evenly(index: usize) -> f32 {
    ((index as u32).wrapping_mul(0x9e37_79b9) >> 8) as i32 as f32 / 16_777_216.0
}

/// `vector` at unit length, or `fallback` if it has next to none.
#[inline]
pub(crate) fn unit_or(vector: Vec3A, fallback: Vec3A) -> Vec3A {
    let squared = vector.length_squared();
    if squared > 1e-20 { vector * (1.0 / squared.sqrt()) } else { fallback }
}

/// The unit vector nearest `vector` that is square to the unit vector `axis`.
#[inline]
pub(crate) fn square_to(vector: Vec3A, axis: Vec3A) -> Vec3A {
    let across = vector - axis * vector.dot(axis);
    let squared = across.length_squared();
    if squared > 1e-6 { across * (1.0 / squared.sqrt()) } else { axis.any_orthonormal_vector() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quick_functions_agree_with_exact_ones() {
        for step in -2000..2000 {
            let degrees = step as f32 * 0.37;
            let ((sin, cos), (exact_sin, exact_cos)) =
                (sin_cos(degrees), f64::from(degrees).to_radians().sin_cos());
            assert!(
                (f64::from(sin) - exact_sin).abs() + (f64::from(cos) - exact_cos).abs() < 4e-7,
                "{degrees}"
            );
            let share = (step + 2001) as f32 / 4000.0;
            assert!((rough_power(share, 0.45) / share.powf(0.45) - 1.0).abs() < 0.01, "{share}");
        }
    }
}
