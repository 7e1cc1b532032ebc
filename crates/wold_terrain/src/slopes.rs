//! Slopes and normals from heights, right up to the world's edge.

use multiversion::multiversion;
use wold_core::{Grid, Raster, Rect};

use crate::weights::round_small;

/// The heights over `rect`. Past `inside`, the ground carries on at the slope that it had, so the
/// world's edge makes no false crease.
pub(crate) fn extended(heights: &Raster<i32>, inside: Rect, rect: Rect) -> Raster<i32> {
    if inside.intersection(&rect) == Some(rect) {
        return heights.reframed(rect);
    }
    Raster::from_fn(rect, |point| {
        let edge = inside.clamp(point);
        let mirror = inside.clamp([0, 1].map(|axis| 2 * edge[axis] - point[axis]));
        heights[edge].wrapping_mul(2).wrapping_sub(heights[mirror])
    })
}

/// Rise over run towards the east and the south, for `count` samples from `from`.
#[inline]
pub(crate) fn gradients(
    grid: &Grid,
    heights: &Raster<i32>,
    from: [i32; 2],
    count: usize,
) -> impl Iterator<Item = [f32; 2]> {
    let scale = grid.step() / (2.0 * grid.spacing as f32);
    let rises = |dx: i32, dz: i32| {
        let ahead = heights.run([from[0] + dx, from[1] + dz], count);
        let behind = heights.run([from[0] - dx, from[1] - dz], count);
        ahead.iter().zip(behind).map(move |(a, b)| a.wrapping_sub(*b) as f32 * scale)
    };
    rises(1, 0).zip(rises(0, 1)).map(|(east, south)| [east, south])
}

/// The x and z of the unit normal at each sample of `rect`, as `128 + 127 * value`.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn normals(grid: &Grid, heights: &Raster<i32>, rect: Rect) -> Raster<[u8; 2]> {
    let mut normals = Raster::filled(rect, [0; 2]);
    for z in rect.first[1]..=rect.last[1] {
        let from = [rect.first[0], z];
        let slopes = gradients(grid, heights, from, rect.width());
        for (normal, [east, south]) in normals.run_mut(from, rect.width()).iter_mut().zip(slopes) {
            let scale = 127.0 / (1.0 + east * east + south * south).sqrt();
            *normal =
                [round_small(128.0 - east * scale) as u8, round_small(128.0 - south * scale) as u8];
        }
    }
    normals
}
