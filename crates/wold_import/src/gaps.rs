//! Fills the ground that a merge leaves missing, when two people have extended an imported world.

use std::path::Path;

use rayon::prelude::*;
use wold_core::Result;
use wold_elevation::Canvas;
use wold_source::SourceWorld;

use crate::ground::{samples_of, sectors_of, to_metres};

/// Gives an imported world ground wherever its grid reaches past its sectors, as an import would.
///
/// A world that one side grew eastwards and the other southwards has such a corner. Ground that is
/// stored stays as it is. Returns how many sectors it wrote.
pub fn fill_missing_ground(folder: &Path) -> Result<usize> {
    let (world, save) = SourceWorld::open_to_save(folder)?;
    if !world.has_imported_base() {
        return Ok(0);
    }
    let world = world.without_detail();
    let grid = world.grid();

    // Lay out all that is stored, and note the sectors that fall short.
    let canvas = Canvas::new(grid.samples, &save.scratch())?;
    let paint_if_stored = |sector: [i32; 2]| -> Result<Option<[i32; 2]>> {
        let Some(heights) = world.read_base_file(sector)? else { return Ok(Some(sector)) };
        canvas.paint(&heights.map(|steps| to_metres(grid, steps)))?;
        let wanted = samples_of(grid, sector);
        let is_complete = heights.rect().intersection(&wanted) == Some(wanted);
        Ok((!is_complete).then_some(sector))
    };
    let incomplete: Vec<[i32; 2]> = sectors_of(grid.samples)
        .into_par_iter()
        .filter_map(|sector| paint_if_stored(sector).transpose())
        .collect::<Result<_>>()?;
    if incomplete.is_empty() {
        return Ok(0);
    }

    // Interpolate across the gaps, and write those sectors with their own samples put back.
    canvas.fill_holes()?;
    for &sector in &incomplete {
        let mut heights =
            canvas.read(samples_of(grid, sector))?.map(|metres| grid.to_steps(metres));
        if let Some(stored) = world.read_base_file(sector)? {
            heights.paste(&stored);
        }
        save.write_base(grid, sector, &heights)?;
    }
    drop(canvas);
    save.commit()?;
    Ok(incomplete.len())
}
