//! Seeded randomness and noise for generated textures. Places run from 0 to 1, and wrap round.

use std::f32::consts::TAU;

use multiversion::multiversion;
use wold_core::noise::{gradient_near_zero, hash, mix, unit};

/// A stream of seeded random numbers.
pub(super) struct Rng {
    seed: u32,
    drawn: i32,
}

impl Rng {
    pub(super) fn new(seed: u32) -> Self {
        Self { seed, drawn: 0 }
    }

    /// A number from `low` to `high`.
    pub(super) fn between(&mut self, low: f32, high: f32) -> f32 {
        self.drawn += 1;
        mix(low, high, unit(self.seed, self.drawn, 0))
    }

    /// A place anywhere on the texture.
    pub(super) fn place(&mut self) -> [f32; 2] {
        [self.between(0.0, 1.0), self.between(0.0, 1.0)]
    }

    /// A vector of length 1.
    pub(super) fn direction(&mut self) -> [f32; 2] {
        libm::sincosf(self.between(0.0, TAU)).into()
    }
}

/// White noise from −0.5 to 0.5, as fine as the texels of the largest texture.
pub(super) fn grain(seed: u32, [u, v]: [f32; 2]) -> f32 {
    unit(seed, (u * 2048.0) as i32, (v * 2048.0) as i32) - 0.5
}

/// Up to eight octaves of gradient noise that wrap round. The broadest has `count` features a side, a power of two.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn fractal_noise(seed: u32, at: [f32; 2], count: i32, octaves: usize) -> f32 {
    // All eight fill one SIMD vector, so they take no longer than one.
    let mut strengths = [0.0; 8];
    for (octave, strength) in (0..8_u32).zip(&mut strengths) {
        let period = count << octave;
        // Each octave is shifted, so that their lattices do not line up.
        let shift = 0.37 * octave as f32;
        let x = at[0] * period as f32 + shift;
        let z = at[1] * period as f32 + shift;
        *strength = gradient_near_zero(seed + octave, x, z, period - 1) / (1.0 + octave as f32);
    }
    0.6 * strengths[..octaves].iter().sum::<f32>()
}

/// The cell of a Voronoi pattern that a place is in.
pub(super) struct VoronoiCell {
    /// Random bits that are the same all over the cell.
    pub(super) bits: u32,
    /// From the cell's seed point to the place, in cells.
    pub(super) offset: [f32; 2],
    /// How much farther the next nearest seed point is, in cells. It is 0 on a border.
    pub(super) margin: f32,
}

/// Worley noise that wraps round, with `columns` by `rows` cells, both powers of two.
pub(super) fn voronoi(seed: u32, [u, v]: [f32; 2], [columns, rows]: [i32; 2]) -> VoronoiCell {
    // Adding 1 keeps the coordinates positive, so that casts round down.
    let x = (u + 1.0) * columns as f32;
    let z = (v + 1.0) * rows as f32;
    let jitter = |bits: u32| (bits & 255) as f32 / 255.0;

    let mut cell = VoronoiCell { bits: 0, offset: [0.0; 2], margin: 0.0 };
    let mut nearest_squared = f32::MAX;
    let mut second_squared = f32::MAX;
    for row in z as i32 - 1..=z as i32 + 1 {
        for column in x as i32 - 1..=x as i32 + 1 {
            let bits = hash(seed, column & (columns - 1), row & (rows - 1));
            let dx = x - column as f32 - jitter(bits);
            let dz = z - row as f32 - jitter(bits >> 8);
            let distance_squared = dx * dx + dz * dz;
            second_squared = second_squared.min(distance_squared.max(nearest_squared));
            if distance_squared < nearest_squared {
                nearest_squared = distance_squared;
                cell.bits = bits;
                cell.offset = [dx, dz];
            }
        }
    }
    cell.margin = second_squared.sqrt() - nearest_squared.sqrt();
    cell
}
