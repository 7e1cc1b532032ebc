//! Which tiles the views want.

use wold_core::{Grid, Rect, SECTOR_CELLS, TileKey};

use super::view::pixels_per_metre;
use super::{Detail, View};
use crate::TileSource;
use crate::patch::TILE_PATCHES;

/// A tile is wanted a little before it is needed, at an urgency of 1.
pub(super) const EARLY: f32 = 0.9;

/// The tiles that `views` want, the most urgent first, and each after its parent.
///
/// Only children of tiles that are at hand are listed, so the list grows as they arrive.
pub fn wanted_tiles(
    grid: &Grid,
    views: &[View],
    detail: Detail,
    tiles: &impl TileSource,
) -> Vec<TileKey> {
    let mut wanted: Vec<(f32, TileKey)> = grid.roots().map(|root| (f32::INFINITY, root)).collect();
    let mut visited = 0;
    while let Some(&(parent_urgency, parent)) = wanted.get(visited) {
        visited += 1;
        let Some(tile) = tiles.tile(parent).filter(|_| parent.level > 0) else { continue };
        for child in parent.children().into_iter().filter(|&child| grid.has_tile(child)) {
            let half = TILE_PATCHES / 2;
            let patches = Rect::sized(
                [child.x, child.z].map(|v| (v & 1) * half),
                half as usize,
                half as usize,
            );
            let bounds = tile.bounds_of(patches);
            let pixels = pixels_per_metre(grid, views, child.samples(SECTOR_CELLS), bounds);
            let urgency = (detail.error_urgency(grid, bounds.error, pixels))
                .max(detail.texel_urgency(grid, child.level, pixels));
            if urgency > EARLY {
                wanted.push((urgency.min(parent_urgency), child));
            }
        }
    }
    // Stable, so that a parent stays ahead of a child as urgent as itself.
    wanted.sort_by(|a, b| b.0.total_cmp(&a.0));
    wanted.into_iter().map(|(_, key)| key).collect()
}
