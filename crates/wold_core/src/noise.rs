//! Seeded noise that gives the same bits on every CPU.
//!
//! Generated worlds depend on these values, so they never change.

use multiversion::multiversion;

use crate::{Raster, Rect};

/// Well-mixed bits for a lattice point.
#[inline]
pub fn hash(seed: u32, x: i32, z: i32) -> u32 {
    let mut bits = seed.wrapping_mul(0x9e37_79b9)
        ^ (x as u32).wrapping_mul(0x85eb_ca6b).rotate_left(13)
        ^ (z as u32).wrapping_mul(0xc2b2_ae35);
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x7feb_352d);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x846c_a68b);
    bits ^ (bits >> 16)
}

/// A number from 0 up to 1 for a lattice point.
#[inline]
pub fn unit(seed: u32, x: i32, z: i32) -> f32 {
    (hash(seed, x, z) >> 8) as i32 as f32 / 16_777_216.0
}

/// 0 up to `from`, 1 from `to`, and an S-curve between.
#[inline]
pub fn smoothstep(from: f32, to: f32, at: f32) -> f32 {
    let t = ((at - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The value a fraction `t` of the way from `a` to `b`.
#[inline]
pub fn mix(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t
}

/// Gradient noise from about −1 to 1, with features one unit apart.
#[inline]
pub fn gradient(seed: u32, x: f32, z: f32) -> f32 {
    gradient_repeating(seed, x, z, -1)
}

/// [`gradient`] noise whose lattice indices are masked: `mask` 15 repeats every 16 units.
#[inline]
pub fn gradient_repeating(seed: u32, x: f32, z: f32, mask: i32) -> f32 {
    let floor = |v: f32| v as i32 - i32::from(v < v as i32 as f32);
    gradient_in_cell(seed, [x, z], [floor(x), floor(z)], mask)
}

/// [`gradient_repeating`] noise for coordinates within 4 million of zero. A loop over this vectorises.
#[inline(always)]
pub fn gradient_near_zero(seed: u32, x: f32, z: f32, mask: i32) -> f32 {
    /// Adding 1.5 × 2²³ rounds a float to a whole number, which is then in its low bits. A cast
    /// would have to saturate, and that does not vectorise.
    const ROUNDER: f32 = 12_582_912.0;

    let floor = |v: f32| {
        let nearest = (v + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed();
        nearest.wrapping_sub(i32::from(v < nearest as f32))
    };
    gradient_in_cell(seed, [x, z], [floor(x), floor(z)], mask)
}

/// Gradient noise at a point, given the cell of the lattice that it lies in.
#[inline(always)]
fn gradient_in_cell(seed: u32, [x, z]: [f32; 2], [column, row]: [i32; 2], mask: i32) -> f32 {
    let fx = x - column as f32;
    let fz = z - row as f32;
    let west = column & mask;
    let east = column.wrapping_add(1) & mask;
    let north = row & mask;
    let south = row.wrapping_add(1) & mask;
    let north_west = ramp(hash(seed, west, north), fx, fz);
    let north_east = ramp(hash(seed, east, north), fx - 1.0, fz);
    let south_west = ramp(hash(seed, west, south), fx, fz - 1.0);
    let south_east = ramp(hash(seed, east, south), fx - 1.0, fz - 1.0);
    let across = ease(fx);
    mix(mix(north_west, north_east, across), mix(south_west, south_east, across), ease(fz)) * 1.9
}

/// The height at an offset from a lattice point, on the slope that the point's random `bits` give.
#[inline(always)]
fn ramp(bits: u32, dx: f32, dz: f32) -> f32 {
    let slope = |bits: u32| (bits & 0xffff) as i32 as f32 / 32_768.0 - 1.0;
    slope(bits) * dx + slope(bits >> 16) * dz
}

/// Perlin's quintic curve from 0 to 1.
#[inline(always)]
fn ease(t: f32) -> f32 {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

/// Octaves of [`gradient`] noise, each turned, twice as fine and half as strong as the last.
#[inline]
pub fn fractal(seed: u32, mut x: f32, mut z: f32, octaves: u32) -> f32 {
    let mut sum = 0.0;
    for (seed, strength) in seeds_and_strengths(seed, octaves) {
        sum += strength * gradient(seed, x, z);
        to_next_octave(&mut x, &mut z);
    }
    sum
}

/// The seed and the strength of each octave of [`fractal`] noise.
#[inline]
fn seeds_and_strengths(seed: u32, octaves: u32) -> impl Iterator<Item = (u32, f32)> {
    let seeds = (0..octaves).map(move |octave| seed.wrapping_add(octave.wrapping_mul(7919)));
    seeds.zip(std::iter::successors(Some(0.65), |strength| Some(strength * 0.5)))
}

/// Doubles a point's coordinates. It also turns and shifts them, so that octaves' lattices do not line up.
#[inline(always)]
fn to_next_octave(x: &mut f32, z: &mut f32) {
    let next_x = 1.6 * *x - 1.2 * *z + 3.7;
    *z = 1.2 * *x + 1.6 * *z + 9.1;
    *x = next_x;
}

/// Three octaves of [`fractal`] noise over `rect`, with features `size` samples apart.
///
/// Broad noise is worked out on a sparse lattice and interpolated, which is many times faster.
pub fn field(seed: u32, rect: Rect, size: f32) -> Raster<f32> {
    let stride = 1_i32 << ((size / 7.0) as u32).clamp(1, 64).ilog2();
    let scale = stride as f32 / size;
    if stride == 1 {
        return fractal_lattice(seed, rect, scale);
    }
    let mut lattice = rect.in_blocks_of(stride);
    lattice.last = lattice.last.map(|v| v + 1);
    let sparse = fractal_lattice(seed, lattice, scale);
    // Interpolate bilinearly: along x on each lattice row, and then between those rows.
    let shift = stride.ilog2();
    let fraction = |v: i32| (v & (stride - 1)) as f32 / stride as f32;
    let rows =
        Rect { first: [rect.first[0], lattice.first[1]], last: [rect.last[0], lattice.last[1]] };
    let rows = Raster::from_fn(rows, |[x, z]| {
        mix(sparse[[x >> shift, z]], sparse[[(x >> shift) + 1, z]], fraction(x))
    });
    let mut values = Vec::with_capacity(rect.area());
    for z in rect.first[1]..=rect.last[1] {
        let [north, south] =
            [0, 1].map(|dz| rows.run([rect.first[0], (z >> shift) + dz], rect.width()));
        let t = fraction(z);
        values.extend(north.iter().zip(south).map(|(&a, &b)| mix(a, b, t)));
    }
    Raster::new(rect, values)
}

/// Three octaves of [`fractal`] noise at each point of `lattice`, whose points are `scale` units apart.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn fractal_lattice(seed: u32, lattice: Rect, scale: f32) -> Raster<f32> {
    let mut values = Raster::filled(lattice, 0.0);
    let [west, north] = lattice.first;
    let eastings: Vec<f32> = (west..=lattice.last[0]).map(|x| x as f32 * scale + 0.37).collect();
    let mut xs = eastings.clone();
    let mut zs = eastings.clone();
    for row in north..=lattice.last[1] {
        xs.copy_from_slice(&eastings);
        zs.fill(row as f32 * scale + 0.71);
        let sums = values.run_mut([west, row], eastings.len());
        // Taking a whole row through one octave at a time lets the inner loop vectorise.
        for (seed, strength) in seeds_and_strengths(seed, 3) {
            for ((sum, x), z) in sums.iter_mut().zip(&mut xs).zip(&mut zs) {
                *sum += strength * gradient_near_zero(seed, *x, *z, -1);
                to_next_octave(x, z);
            }
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_the_same_however_it_is_cut() {
        let whole = field(3, Rect { first: [-70, -50], last: [90, 40] }, 100.0);
        let part = Rect { first: [-13, -7], last: [21, 9] };
        assert_eq!(field(3, part, 100.0), whole.reframed(part));
    }

    #[test]
    fn a_fine_field_has_the_bits_of_plain_fractal_noise_even_far_out() {
        for corner in [-1_000_000, -20, 1_000_000] {
            let rect = Rect::sized([corner, -corner], 45, 3);
            let plain =
                |[x, z]: [i32; 2]| fractal(3, x as f32 * 0.5 + 0.37, z as f32 * 0.5 + 0.71, 3);
            assert_eq!(field(3, rect, 2.0), Raster::from_fn(rect, plain));
        }
    }

    #[test]
    fn masked_noise_repeats() {
        assert_eq!(gradient_repeating(1, 0.25, 3.5, 7), gradient_repeating(1, 8.25, -4.5, 7));
        assert_ne!(gradient(1, 0.25, 3.5), gradient(1, 8.25, -4.5));
    }
}
