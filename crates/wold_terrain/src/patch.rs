//! Patches: the pieces that ground is drawn in.

use serde::{Deserialize, Serialize};
use wold_core::{Grid, Rect, SECTOR_CELLS, TileKey};

/// Cells along the side of a patch.
pub const PATCH_CELLS: i32 = 32;

/// Patches along the side of a tile.
pub(crate) const TILE_PATCHES: i32 = SECTOR_CELLS / PATCH_CELLS;

/// A patch this many levels above a tile covers the same ground as that tile.
pub(crate) const TILE_DEPTH: u8 = TILE_PATCHES.ilog2() as u8;

/// The steps to the west, east, north and south neighbours: the order of a patch's edges.
pub(crate) const SIDES: [[i32; 2]; 4] = [[-1, 0], [1, 0], [0, -1], [0, 1]];

/// What is known of the full-resolution ground under a patch, in height steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PatchBounds {
    /// The lowest height.
    pub low: i32,
    /// The highest height.
    pub high: i32,
    /// The patch's triangles are nowhere farther than this from the ground.
    pub error: u32,
}

impl PatchBounds {
    /// The bounds of the ground under both patches.
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            error: self.error.max(other.error),
        }
    }
}

/// The lowest and highest of some heights.
#[inline]
pub(crate) fn extremes(heights: &[i32]) -> (i32, i32) {
    heights.iter().fold((i32::MAX, i32::MIN), |(low, high), &h| (low.min(h), high.max(h)))
}

/// The tile that holds a patch's heights.
pub(crate) fn tile_of(patch: TileKey) -> TileKey {
    TileKey { level: patch.level, x: patch.x >> TILE_DEPTH, z: patch.z >> TILE_DEPTH }
}

/// The patches at `level` that cover any of the world.
fn patches_in_world(grid: &Grid, level: u8) -> Rect {
    let cells = grid.cells();
    let shift = u32::from(level) + PATCH_CELLS.ilog2();
    Rect { first: cells.first.map(|v| v >> shift), last: cells.last.map(|v| v >> shift) }
}

/// Whether a patch covers any of the world.
pub(crate) fn exists(grid: &Grid, patch: TileKey) -> bool {
    patches_in_world(grid, patch.level).contains([patch.x, patch.z])
}

/// The patches of the coarsest tiles.
pub(crate) fn roots(grid: &Grid) -> impl Iterator<Item = TileKey> + use<> {
    let level = grid.top_level();
    patches_in_world(grid, level).points().map(move |[x, z]| TileKey { level, x, z })
}

/// The triangles of a patch, as indices into its 33 by 33 vertices, anticlockwise from above.
///
/// Bits 0 to 3 of `coarser` say that the west, east, north or south neighbour is one level
/// coarser; such an edge skips its odd vertices, and so matches that neighbour's.
///
/// `thinning`, from 0 to 3, keeps every 2-to-that-power'th inner vertex and leaves the edges as
/// they are. Shadow maps whose texels are larger than the cells need no more.
pub fn stitched_indices(coarser: u8, thinning: u8) -> Vec<u16> {
    // Cells go out in strips this wide, which keeps the row above in the GPU's vertex cache.
    const STRIP_CELLS: i32 = 8;

    let stride = 1 << thinning.min(3);
    let thinned = |v: i32| (v / stride * stride).max(stride);
    let [stitch_west, stitch_east, stitch_north, stitch_south] =
        [0, 1, 2, 3].map(|side| coarser >> side & 1 == 1);
    // A vertex that is skipped collapses onto one that is kept. On an edge it slides away from the
    // corners that the diagonals cut, so that no triangle flips.
    let vertex = |x: i32, z: i32| {
        let [x, z] = match (x, z) {
            (0, _) if stitch_west => [x, z & !1],
            (PATCH_CELLS, _) if stitch_east => [x, z + (z & 1)],
            (_, 0) if stitch_north => [x & !1, z],
            (_, PATCH_CELLS) if stitch_south => [x + (x & 1), z],
            (1..PATCH_CELLS, 1..PATCH_CELLS) => [thinned(x), thinned(z)],
            _ => [x, z],
        };
        (z * (PATCH_CELLS + 1) + x) as u16
    };

    let mut indices = Vec::new();
    for west in (0..PATCH_CELLS).step_by(STRIP_CELLS as usize) {
        let strip = Rect::sized([west, 0], STRIP_CELLS as usize, PATCH_CELLS as usize);
        for [x, z] in strip.points() {
            let east = vertex(x + 1, z);
            let south = vertex(x, z + 1);
            for [a, b, c] in [[vertex(x, z), south, east], [east, south, vertex(x + 1, z + 1)]] {
                let has_collapsed = a == b || b == c || a == c;
                if !has_collapsed {
                    indices.extend([a, b, c]);
                }
            }
        }
    }
    indices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stitching_covers_the_patch_once_and_skips_odd_edge_vertices() {
        for combination in 0..64 {
            let coarser = combination % 16;
            let thinning = combination / 16;
            let points: Vec<[i32; 2]> = stitched_indices(coarser, thinning)
                .iter()
                .map(|&i| [i32::from(i) % 33, i32::from(i) / 33])
                .collect();
            let mut doubled_area = 0;
            for [a, b, c] in points.as_chunks().0 {
                let upward = (b[1] - a[1]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[1] - a[1]);
                assert!(
                    upward > 0 || (thinning > 0 && upward == 0),
                    "{coarser}: {a:?} {b:?} {c:?}"
                );
                doubled_area += upward;
            }
            assert_eq!(doubled_area, 2 * 32 * 32);
            for (side, odd) in [[0, 5], [32, 5], [5, 0], [5, 32]].iter().enumerate() {
                assert_eq!(points.contains(odd), coarser >> side & 1 == 0);
            }
        }
    }
}
