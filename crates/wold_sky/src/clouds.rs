//! The noise that clouds, and their shadows, are cut from.

use glam::Vec4;
use wold_core::Rect;
use wold_core::noise::gradient_repeating;

/// A square of noise that repeats both ways, with `size` texels along a side, in rows.
///
/// Each channel runs from 0 to 1. The first is the clouds' shape: its values are spread evenly, so a
/// threshold at some share covers that share of the sky. The second is billows, and the others are smooth noise.
pub fn cloud_map(size: usize) -> Vec<Vec4> {
    let texel = |[x, z]: [i32; 2]| {
        let octave = |seed: u32, frequency: i32| {
            let [x, z] = [x, z].map(|index| index as f32 * frequency as f32 / size as f32);
            // Each octave is shifted, or all would be 0 at the corners of the coarsest one's cells.
            let shift = 0.37 * seed as f32;
            gradient_repeating(seed, x + shift, z + 0.61 * shift, frequency - 1)
        };
        let shape =
            0.45 * octave(1, 4) + 0.8 * octave(2, 8) + 0.6 * octave(3, 16) + 0.26 * octave(4, 32);
        let billows = octave(5, 16).abs() + 0.55 * octave(6, 32).abs() + 0.3 * octave(7, 64).abs();
        let smooth = [8, 9].map(|seed| 0.5 + 0.4 * octave(seed, 16) + 0.2 * octave(seed + 2, 64));
        // The sum is near a normal distribution, whose integral is near this curve.
        let even_shape = 1.0 / (1.0 + libm::expf(-4.3 * shape));
        Vec4::new(even_shape, 0.85 * billows, smooth[0], smooth[1]).clamp(Vec4::ZERO, Vec4::ONE)
    };
    Rect::sized([0; 2], size, size).points().map(texel).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_threshold_covers_its_share_of_the_sky() {
        let map = super::cloud_map(128);
        for share in [0.1, 0.4, 0.7] {
            let covered = map.iter().filter(|texel| texel.x < share).count() as f32;
            assert!((covered / map.len() as f32 - share).abs() < 0.06, "{share}: {covered}");
        }
    }
}
