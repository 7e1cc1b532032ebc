//! `wold demo`: the sample island.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use bevy_wold::prelude::*;
use wold_core::IoContext;
use wold_source::{NewWorld, SourceWorld, Stroke};

use super::scene::PoseArgs;
use super::{Pose, shot, view};
use crate::{open, values};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where the island is kept
    #[arg(value_name = "DIR", default_value = "demo_island")]
    folder: PathBuf,
    /// The window or the pictures, in pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1280x720")]
    size: [u32; 2],
    /// Generate and bake it, print where the bake is, and show nothing
    #[arg(long)]
    bake_only: bool,
}

fn film() -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("sunset.avi");
    std::fs::write(&file, wold_sample::film()).in_file(&file)?;
    Ok(wold_film::convert(&file)?)
}

/// Makes the sample island's source world.
pub fn make_island(folder: &std::path::Path, is_bare: bool) -> Result<()> {
    let mut island = NewWorld::default();
    (island.size, island.seed, island.bare) = (wold_sample::SIZE, wold_sample::SEED, is_bare);
    (island.more_toml, island.files) = (wold_sample::MORE_TOML.into(), wold_sample::files());
    island.files.extend(wold_sample::fair::files(
        film().map_err(|fault| eprintln!("warning: the island's screen stays dark: {fault}")).ok(),
    ));
    wold_source::create(folder, &island)?;
    for (layer, at, radius, strength) in wold_sample::strokes().into_iter().filter(|_| !is_bare) {
        let mut stroke = Stroke::new(layer, at, radius);
        stroke.strength = strength;
        wold_source::paint(folder, &stroke)?;
    }
    Ok(())
}

pub(super) fn run(args: &Args) -> Result<()> {
    if !SourceWorld::exists(&args.folder) {
        eprintln!("generating an 8 km island in {}", args.folder.display());
        make_island(&args.folder, false)?;
    }
    let world = open::baked(&args.folder)?;
    if args.bake_only {
        return Ok(writeln!(stdout(), "{}", world.folder().display())?);
    }
    let first = PoseArgs::default().resolve(&world)?;
    if super::window::has_display() {
        return view::open_window(&world, first, args.size, Budgets::default());
    }

    eprintln!("there is no display, so here are pictures");
    let mut stage = shot::studio(&world, args.size, Budgets::default(), DebugView::Lit, 0.0)?;
    let folder = args.folder.join("pictures");
    std::fs::create_dir_all(&folder).in_file(&folder)?;
    let cameras = &world.manifest().cameras;
    if cameras.is_empty() {
        return shot::take(&mut stage, first, &folder.join("overview.png"));
    }
    cameras.iter().try_for_each(|camera| {
        let name = camera.name.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let pose = Pose { from: camera.from.into(), to: camera.to.into() };
        shot::take(&mut stage, pose, &folder.join(format!("{name}.png")))
    })
}
