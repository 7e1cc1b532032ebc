//! Which tiles the views want.

use wold_core::{Grid, Rect, SECTOR_CELLS, TileKey};

use super::view::pixels_per_metre;
use super::{LodTolerance, LodView};
use crate::TileSource;
use crate::patch::TILE_PATCHES;

/// A tile is needed at an urgency of 1. It is asked for at this one, so that it arrives in time.
pub(super) const PREFETCH_URGENCY: f32 = 0.9;

/// The tiles that `views` want, the most urgent first, and each after its parent.
///
/// Only children of tiles that are loaded are listed, so the list grows as they arrive.
pub fn wanted_tiles(
    grid: &Grid,
    views: &[LodView],
    detail: LodTolerance,
    tiles: &impl TileSource,
) -> Vec<TileKey> {
    // Search breadth first, with the list itself as the queue.
    let mut wanted: Vec<(f32, TileKey)> = grid.roots().map(|root| (f32::INFINITY, root)).collect();
    let mut visited = 0;
    while let Some(&(parent_urgency, parent)) = wanted.get(visited) {
        visited += 1;
        let Some(tile) = tiles.tile(parent) else { continue };
        if parent.level == 0 {
            continue;
        }
        for child in parent.children().into_iter().filter(|&child| grid.has_tile(child)) {
            let bounds = tile.bounds_of(patches_in_parent(child));
            let pixels = pixels_per_metre(grid, views, child.samples(SECTOR_CELLS), bounds);
            let for_shape = detail.error_urgency(grid, bounds.error, pixels);
            let for_maps = detail.texel_urgency(grid, child.level, pixels);
            let urgency = for_shape.max(for_maps);
            if urgency > PREFETCH_URGENCY {
                wanted.push((urgency.min(parent_urgency), child));
            }
        }
    }
    // The sort is stable, so a parent stays ahead of a child that is as urgent as itself.
    wanted.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    wanted.into_iter().map(|(_, key)| key).collect()
}

/// The patches of a tile's parent that cover the same ground as the tile.
fn patches_in_parent(tile: TileKey) -> Rect {
    let side = TILE_PATCHES / 2;
    Rect::sized([(tile.x & 1) * side, (tile.z & 1) * side], side as usize, side as usize)
}
