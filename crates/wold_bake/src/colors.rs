//! Brings an imported colour map to the form in which a sector keeps it.

use glam::Vec4;
use wold_core::{Raster, Rect};
use wold_mesh::from_srgb;
use wold_source::Paint;
use wold_terrain::Tile;

/// `paint` covers the sector's `samples` and one more all round, as far as the `world` goes.
pub(crate) fn color_map(paint: &Paint, samples: Rect, world: &Rect) -> Raster<[u8; 4]> {
    let colors = paint
        .colors(samples.grown(1).intersection(world).unwrap_or(samples))
        .reframed(samples.grown(1));
    Raster::from_fn(Tile::COLOR_SAMPLES, |at| {
        let middle = [0, 1].map(|axis| samples.first[axis] + 2 * at[axis]);
        let sum: Vec4 = Rect { first: [-1; 2], last: [1; 2] }
            .points()
            .map(|[x, z]| {
                let [red, green, blue, opacity] = colors[[middle[0] + x, middle[1] + z]];
                let weight = ((2 - x.abs()) * (2 - z.abs())) as f32 / 16.0;
                Vec4::new(from_srgb(red), from_srgb(green), from_srgb(blue), 1.0)
                    * weight
                    * f32::from(opacity)
                    / 255.0
            })
            .sum();
        let [red, green, blue] = (sum.truncate() / sum.w.max(1e-6)).to_array().map(f32::sqrt);
        [red, green, blue, sum.w].map(|share| (255.0 * share + 0.5) as u8)
    })
}
