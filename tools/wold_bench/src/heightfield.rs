//! A world's heights as the peers take them: a plain grid, and its triangles.

use anyhow::{Context, Result};
use bevy::prelude::*;
use wold_baked::BakedWorld;
use wold_core::{Raster, Rect};

/// The heights over `rect` in metres, repeating the world's edge.
pub(crate) fn heights(world: &BakedWorld, rect: Rect) -> Result<Raster<f32>> {
    let grid = world.manifest().grid;
    let inside = rect.intersection(&grid.samples).context("outside the world")?;
    Ok(world.heights(inside)?.reframed(rect).map(|steps| steps as f32 * grid.step()))
}

/// The normal at a sample, by central differences between samples that are `spacing` metres apart.
#[inline]
pub(crate) fn normal(heights: &Raster<f32>, [x, z]: [i32; 2], spacing: f32) -> Vec3 {
    let fall_to_east = heights[[x - 1, z]] - heights[[x + 1, z]];
    let fall_to_south = heights[[x, z - 1]] - heights[[x, z + 1]];
    vec3(fall_to_east, 2.0 * spacing, fall_to_south).normalize()
}

/// The indices of two triangles for each cell of a square grid, whose vertices go row by row.
pub(crate) fn grid_indices(cells: u32) -> impl Iterator<Item = u32> {
    let row = cells + 1;
    let corners = (0..cells).flat_map(move |z| (0..cells).map(move |x| z * row + x));
    corners.flat_map(move |at| [at, at + row, at + 1, at + 1, at + row, at + row + 1])
}
