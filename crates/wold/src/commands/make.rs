//! `wold new`, and what the other commands that change a world share.

use anyhow::Result;
use wold_core::{Error, Grid};
use wold_source::NewWorld;

use crate::{args, open};

pub(super) fn new(args: &args::New) -> Result<()> {
    let mut new = NewWorld::default();
    (new.size, new.spacing, new.seed) = (args.size, args.spacing, args.seed);
    (new.flat, new.bare) = (args.flat.map(|height| height as f32), args.bare);
    let world = wold_source::create(&args.world, &new)?;
    eprintln!("made {}: {}", args.world.display(), extent(world.grid()));
    Ok(())
}

pub(crate) fn source_folder(world: &std::path::Path) -> wold_core::Result<&std::path::Path> {
    match open::folder(world) {
        folder if open::is_baked(folder) => Err(Error::new(
            folder,
            "this is a baked world",
            "name its source, the folder with world.toml",
        )),
        folder if folder.is_file() => Err(Error::new(
            folder,
            "this is a file, not a world's folder",
            "name the world first, and then any files",
        )),
        folder => Ok(folder),
    }
}

pub(super) fn extent(grid: &Grid) -> String {
    let [x, z] = grid.size().map(|metres| (metres * 1e3).round() / 1e3);
    format!("{x} by {z} m, with {} m between samples", grid.spacing)
}
