//! Brings an imported colour map to the form in which a sector keeps it.

use glam::Vec4;
use wold_core::{Raster, Rect};
use wold_mesh::from_srgb;
use wold_source::Paint;
use wold_terrain::Tile;

/// The offsets of the samples that a texel is filtered from.
const KERNEL: Rect = Rect { first: [-1; 2], last: [1; 2] };

/// A sector's colour map at half resolution: the square root of linear colour, and opacity.
///
/// `paint` covers the sector's `samples` and one more all round, as far as the `world` goes.
pub(super) fn color_map(paint: &Paint, samples: Rect, world: &Rect) -> Raster<[u8; 4]> {
    let with_border = samples.grown(1);
    let colors = paint.colors(with_border.intersection(world).unwrap_or(samples));
    let colors = colors.reframed(with_border);
    let [west, north] = samples.first;
    Raster::from_fn(Tile::COLOR_SAMPLES, |[column, row]| {
        // A 3 by 3 tent filter, in linear light with premultiplied opacity.
        let weighted = |[dx, dz]: [i32; 2]| {
            let [red, green, blue, opacity] =
                colors[[west + 2 * column + dx, north + 2 * row + dz]];
            let color = Vec4::new(from_srgb(red), from_srgb(green), from_srgb(blue), 1.0);
            let weight = ((2 - dx.abs()) * (2 - dz.abs())) as f32 / 16.0;
            color * weight * f32::from(opacity) / 255.0
        };
        let sum: Vec4 = KERNEL.points().map(weighted).sum();
        let [red, green, blue] = (sum.truncate() / sum.w.max(1e-6)).to_array().map(f32::sqrt);
        [red, green, blue, sum.w].map(|share| (255.0 * share + 0.5) as u8)
    })
}
