//! `wold new`.

use anyhow::Result;
use wold_core::Grid;
use wold_source::NewWorld;

use crate::args;

pub(super) fn new(args: &args::New) -> Result<()> {
    let mut new = NewWorld::default();
    (new.size, new.spacing, new.seed) = (args.size, args.spacing, args.seed);
    (new.flat, new.bare) = (args.flat.map(|height| height as f32), args.bare);
    let world = wold_source::create(&args.world, &new)?;
    eprintln!("made {}: {}", args.world.display(), extent(world.grid()));
    Ok(())
}

/// A world's size and spacing, in words.
pub(super) fn extent(grid: &Grid) -> String {
    let [x, z] = grid.size().map(|metres| (metres * 1e3).round() / 1e3);
    format!("{x} by {z} m, with {} m between samples", grid.spacing)
}
