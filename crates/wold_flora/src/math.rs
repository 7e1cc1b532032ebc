//! Fast arithmetic that gives the same bits on every CPU.
//!
//! The platform's `sin` and `powf`, and glam's `Quat` and `Vec3A::normalize`, round differently
//! between machines. Its sums, products, dots and crosses do not.

use glam::{Vec2, Vec3A};

/// The sine and cosine of an angle in degrees.
#[inline]
pub(crate) fn sin_cos(degrees: f32) -> (f32, f32) {
    // Reduce the angle to within 45° of a whole number of quarter turns.
    let quarters = (degrees * (1.0 / 90.0) + 0.5_f32.copysign(degrees)) as i32;
    let x = (degrees - quarters as f32 * 90.0).to_radians().clamp(-1.0, 1.0);

    // Taylor series, by Horner's method.
    let xx = x * x;
    let sin_tail = 1.0 / 120.0 + xx * (-1.0 / 5040.0 + xx * (1.0 / 362_880.0));
    let sin = x * (1.0 + xx * (-1.0 / 6.0 + xx * sin_tail));
    let cos = 1.0 + xx * (-0.5 + xx * (1.0 / 24.0 + xx * (-1.0 / 720.0 + xx * (1.0 / 40_320.0))));

    // Undo the reduction without branching: an odd quarter swaps the two, and a half turn flips the sign bit.
    let [sin, cos] = [[sin, cos], [cos, sin]][(quarters & 1) as usize];
    let signed =
        |value: f32, quarters: i32| f32::from_bits(value.to_bits() ^ ((quarters as u32 & 2) << 30));
    (signed(sin, quarters), signed(cos, quarters.wrapping_add(1)))
}

/// The unit vector at an angle in degrees, anticlockwise from x.
#[inline]
pub(crate) fn direction(degrees: f32) -> Vec2 {
    let (sin, cos) = sin_cos(degrees);
    Vec2::new(cos, sin)
}

/// `base` to the power of `exponent`, both from 0 to 1, to within a hundredth of the result.
#[inline]
pub(crate) fn approx_pow(base: f32, exponent: f32) -> f32 {
    const MANTISSA_BITS: u32 = 23;
    const MANTISSA_MASK: u32 = (1 << MANTISSA_BITS) - 1;
    const EXPONENT_BIAS: i32 = 127;

    // log2 is the float's exponent, plus a parabola through its mantissa.
    let bits = base.max(1e-30).to_bits();
    let mantissa = f32::from_bits(bits & MANTISSA_MASK | 1.0_f32.to_bits()) - 1.0;
    let whole_log = (bits >> MANTISSA_BITS) as i32 - EXPONENT_BIAS;
    let log2 = whole_log as f32 + mantissa * (1.3466 - 0.3466 * mantissa);

    // exp2 works the other way round.
    let biased = log2 * exponent + EXPONENT_BIAS as f32;
    let fraction = biased - biased as i32 as f32;
    let power_of_two = f32::from_bits((biased as i32 as u32) << MANTISSA_BITS);
    power_of_two * (1.0 + fraction * (0.6565 + 0.3435 * fraction))
}

/// `vector` at unit length, or `fallback` if it has next to none.
#[inline]
pub(crate) fn normalize_or(vector: Vec3A, fallback: Vec3A) -> Vec3A {
    let squared = vector.length_squared();
    if squared > 1e-20 { vector * (1.0 / squared.sqrt()) } else { fallback }
}

/// The unit vector nearest `vector` that is perpendicular to the unit vector `axis` (a Gram-Schmidt step).
#[inline]
pub(crate) fn orthonormalize(vector: Vec3A, axis: Vec3A) -> Vec3A {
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
            let (sin, cos) = sin_cos(degrees);
            let (exact_sin, exact_cos) = f64::from(degrees).to_radians().sin_cos();
            let error = (f64::from(sin) - exact_sin).abs() + (f64::from(cos) - exact_cos).abs();
            assert!(error < 4e-7, "{degrees}");

            let base = (step + 2001) as f32 / 4000.0;
            assert!((approx_pow(base, 0.45) / base.powf(0.45) - 1.0).abs() < 0.01, "{base}");
        }
    }
}
