//! Doubles the resolution of ground without showing its grid.

use wold_core::{Raster, Rect};

/// The coarse samples that [`subdivide`] reads to make `fine`.
pub(super) fn coarse_rect(fine: Rect) -> Rect {
    fine.in_blocks_of(2).grown(3)
}

/// Doubles the resolution of `coarse` over `fine`, by the pseudo-spline of order 8 that reproduces cubics.
///
/// A scheme that passes through the coarse samples bends most at them, which shows in the shading.
pub(super) fn subdivide(coarse: &Raster<f32>, fine: Rect) -> Raster<f32> {
    let coarse_rows = Rect {
        first: [fine.first[0], coarse.rect().first[1]],
        last: [fine.last[0], coarse.rect().last[1]],
    };
    let rows = Raster::from_fn(coarse_rows, |[x, z]| fine_value(x, |column| coarse[[column, z]]));
    Raster::from_fn(fine, |[x, z]| fine_value(z, |row| rows[[x, row]]))
}

/// The value at a fine `index`, given the value at each coarse one.
#[inline]
fn fine_value(index: i32, coarse: impl Fn(i32) -> f32) -> f32 {
    let middle = index >> 1;
    let own = coarse(middle);
    // Differences from one sample keep level ground exactly level.
    let pair = |a: i32, b: i32| (coarse(middle + a) - own) + (coarse(middle + b) - own);
    if index & 1 == 0 {
        own + (40.0 * pair(-1, 1) - 10.0 * pair(-2, 2)) / 256.0
    } else {
        own + (140.0 * pair(0, 1) - 10.0 * pair(-1, 2) - 2.0 * pair(-2, 3)) / 256.0
    }
}
