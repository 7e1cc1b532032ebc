//! The heights of the ground that features are fitted to.

use std::collections::BTreeMap;

use glam::DVec2;
use rayon::prelude::*;
use wold_core::{Rect, Result};
use wold_source::SourceWorld;

/// Generated ground is read with samples up to this many metres apart. Features pass over what is finer.
const MAX_SPACING: f64 = 8.0;
/// Ground is read in squares of this many samples a side.
const BLOCK_SIDE: i32 = 256;

/// The height of a world's ground, without stamps, at each of some positions. Past its edge, that of the edge counts.
pub(crate) fn heights_at(world: &SourceWorld, positions: &[DVec2]) -> Result<Vec<f64>> {
    let grid = world.grid();
    let level = if world.has_generated_base() {
        ((MAX_SPACING / grid.spacing) as u32).max(1).ilog2()
    } else {
        0
    };
    let [first, last] =
        [grid.samples.first, grid.samples.last].map(|corner| DVec2::from(corner.map(f64::from)));
    let index_of = |position: DVec2| {
        DVec2::from(grid.to_samples(position.into())).clamp(first, last) / f64::from(1 << level)
    };

    // Each block is read once, and only as far as positions lie in it.
    let mut blocks: BTreeMap<[i32; 2], (Rect, Vec<usize>)> = BTreeMap::new();
    for (index, &position) in positions.iter().enumerate() {
        let cell = Rect::sized(index_of(position).floor().as_ivec2().into(), 2, 2);
        let (samples, members) =
            blocks.entry(cell.in_blocks_of(BLOCK_SIDE).first).or_insert((cell, Vec::new()));
        *samples = samples.union(&cell);
        members.push(index);
    }
    let in_block = |(samples, members): (Rect, Vec<usize>)| -> Result<Vec<(usize, f64)>> {
        let steps = world.heights_at_level(samples, level)?;
        let height_of = |index: usize| {
            let exact = index_of(positions[index]);
            let [x, z] = exact.floor().as_ivec2().to_array();
            let within = exact - exact.floor();
            let row = |z: i32| {
                f64::from(steps[[x, z]]) * (1.0 - within.x)
                    + f64::from(steps[[x + 1, z]]) * within.x
            };
            (
                index,
                (row(z) * (1.0 - within.y) + row(z + 1) * within.y)
                    / f64::from(grid.steps_per_metre),
            )
        };
        Ok(members.into_iter().map(height_of).collect())
    };
    let found: Vec<_> =
        blocks.into_par_iter().map(|(_, block)| in_block(block)).collect::<Result<_>>()?;

    let mut heights = vec![0.0; positions.len()];
    for (index, height) in found.into_iter().flatten() {
        heights[index] = height;
    }
    Ok(heights)
}

/// The heights at the positions of each of some groups, as [`heights_at`] gives them.
pub(crate) fn heights_of_groups(
    world: &SourceWorld,
    groups: &[Vec<DVec2>],
) -> Result<Vec<Vec<f64>>> {
    let mut heights = heights_at(world, &groups.concat())?.into_iter();
    Ok(groups.iter().map(|group| heights.by_ref().take(group.len()).collect()).collect())
}
