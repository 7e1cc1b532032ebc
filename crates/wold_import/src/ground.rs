//! Moves a world's base between its sector files and the scratch canvases that imports paint on.

use rayon::prelude::*;
use wold_core::{Grid, Raster, Rect, Result};
use wold_elevation::Canvas;
use wold_source::SourceWorld;

/// The sectors that own any of some samples, as a list that threads can share out.
pub(crate) fn sectors_of(samples: Rect) -> Vec<[i32; 2]> {
    samples.sectors().points().collect()
}

/// The samples that a sector of the world owns on `grid`.
pub(crate) fn samples_of(grid: &Grid, sector: [i32; 2]) -> Rect {
    Rect::of_sector(sector).intersection(&grid.samples).unwrap_or(grid.samples)
}

/// Converts a height from the steps of `grid` to metres.
pub(crate) fn to_metres(grid: &Grid, steps: i32) -> f32 {
    steps as f32 / grid.steps_per_metre as f32
}

/// Paints all of a world's base onto a canvas.
///
/// A sector that cannot be read is passed over if it lies wholly within `replaced`, since importing
/// again is how a damaged sector is repaired.
pub(crate) fn paint_base(world: &SourceWorld, replaced: Rect, canvas: &Canvas) -> Result<()> {
    let grid = world.grid();
    sectors_of(grid.samples).into_par_iter().try_for_each(|sector| {
        let whole = Rect::of_sector(sector);
        let is_replaced = whole.intersection(&replaced) == whole.intersection(&grid.samples);
        match world.base_sector(sector) {
            Ok(heights) => canvas.paint(&heights.map(|steps| to_metres(grid, steps))),
            Err(_) if is_replaced => Ok(()),
            Err(error) => Err(error),
        }
    })
}

/// A world's base over `rect`, in steps. `rect` is a part of `sector`, and may reach past the world.
pub(crate) fn extended_base(
    world: &SourceWorld,
    sector: [i32; 2],
    rect: Rect,
) -> Result<Raster<i32>> {
    let mut heights = world.base_heights(rect);
    if world.grid().samples.sectors().contains(sector) {
        heights.paste(&world.base_sector(sector)?);
    }
    Ok(heights)
}
