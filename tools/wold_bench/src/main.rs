//! Benchmarks Wold beside its peers. `./dev bench` runs it; `docs/performance.md` has the method.

mod chunks;
mod contest;
mod editor;
mod faces;
mod forest_2d;
mod island;
#[cfg(feature = "peers")]
mod jackdaw;
mod many_objects;
mod materials;
mod pipeline;
mod plants;
mod queries;
mod rebuilding;
mod run;
mod shipping;
mod stamps;
mod streaming;
mod team;
mod vegetation;
mod woods;
mod zone;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Parser, ValueEnum};

use crate::island::Setting;

#[derive(Parser)]
struct Args {
    /// What to measure [default: all but `huge`]
    parts: Vec<Part>,
    /// Measure with the whole sample island, in the place of each part's own world
    #[arg(long)]
    island: bool,
    /// Fly one contestant over a baked world, in this process
    #[arg(long, hide = true, requires = "world")]
    contestant: Option<contest::Contestant>,
    #[arg(long, hide = true)]
    world: Option<PathBuf>,
    #[arg(long, hide = true)]
    unlit: bool,
    /// Enter the zone of a source world, in this process
    #[arg(long, hide = true, requires = "world")]
    enter: Option<zone::Loader>,
    /// Load the instances of a baked world, in this process
    #[arg(long, hide = true, requires = "world")]
    hold: Option<vegetation::Holder>,
    /// Open a source world and sculpt it, in this process
    #[arg(long, hide = true)]
    edit: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Baking, flying, fetching and editing the whole sample island
    Island,
    /// Import and bake, against GDAL
    Import,
    /// Baked height bytes, against GDAL; needs WOLD_SAMPLES
    Bytes,
    /// A 32 km world against a 4 km one, and flying against resting
    Streaming,
    /// Really rendered, against chunk meshes and, with its feature, jackdaw_terrain
    Drawing,
    /// Entering a zone of 10,000 objects, against Bevy's asset server
    Zone,
    /// A world of a million objects against one of 10,000, and rebaking it
    Objects,
    /// Moving stamps, against rebuilding meshes; and the masks' memory
    Stamps,
    /// Height queries, against Avian's rays
    Queries,
    /// Growing plants and deriving words, against ez-tree and two crates
    Plants,
    /// 300 2D trees as one mesh, as sprites, and as a mesh for each leaf and branch; takes 10 GB
    #[value(name = "forest-2d")]
    Forest2d,
    /// A million instances, against Bevy entities
    Vegetation,
    /// A wooded world against a bare one, and ten million instances against one
    Woods,
    /// 2,000 trees really rendered, against full meshes; with no GPU it takes minutes
    Trees,
    /// Opening and sculpting a 32 km world against a 4 km one, and rebaking a stroke
    Editor,
    /// Cook-Torrance and glass against `StandardMaterial`; decoding, against ffmpeg; 16 screens against one
    Materials,
    /// 1,000 talking faces, against `AnimationPlayer`
    Faces,
    /// A repository's growth for 100 strokes, against one PNG of the heights; takes 2 GB of disk
    Team,
    /// Seeing a changed model in a running game, against a full bake; and the size of patches
    Shipping,
    /// What a game fetches of a packed 32 km world, against a 4 km one; takes minutes
    Web,
    /// A 65.5 km world, which takes minutes and 5 GB of disk
    Huge,
}

impl Part {
    /// Why it cannot be run with the sample island.
    fn lacks_island(self) -> Option<&'static str> {
        match self {
            Self::Streaming | Self::Huge | Self::Editor | Self::Web => {
                Some("compares two sizes of world, and `island` has its figures for the island")
            }
            Self::Plants | Self::Forest2d | Self::Materials | Self::Faces => Some("uses no world"),
            _ => None,
        }
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let setting = if args.island { Setting::Island } else { Setting::Own };
    if let (Some(contestant), Some(world)) = (args.contestant, &args.world) {
        return contest::fly(contestant, world, args.unlit);
    }
    if let (Some(loader), Some(world)) = (args.enter, &args.world) {
        return zone::enter(loader, world, setting);
    }
    if let (Some(holder), Some(world)) = (args.hold, &args.world) {
        return vegetation::hold(holder, world, setting);
    }
    if let Some(world) = &args.edit {
        return editor::edit(world);
    }
    let can_run = |part: &Part| !args.island || part.lacks_island().is_none();
    if let Some(why) =
        args.parts.iter().find_map(|part| part.lacks_island().filter(|_| args.island))
    {
        bail!("one of those parts {why}; run it without --island");
    }
    let usual = Part::value_variants().iter().copied().filter(|&part| part != Part::Huge);
    let parts = if args.parts.is_empty() { usual.filter(can_run).collect() } else { args.parts };
    println!("| What | Wold | Against | Ratio | Target |\n|---|---|---|---|---|");
    for part in parts {
        let scratch = tempfile::tempdir()?;
        let scratch = scratch.path();
        match part {
            Part::Island => island::run(scratch)?,
            Part::Import => pipeline::import(scratch, setting)?,
            Part::Bytes => pipeline::bytes(scratch, setting)?,
            Part::Streaming => streaming::against_small(scratch, 32_768)?,
            Part::Huge => streaming::against_small(scratch, 65_536)?,
            Part::Drawing => contest::run(scratch, setting)?,
            Part::Zone => zone::run(scratch, setting)?,
            Part::Stamps => stamps::run(scratch, setting)?,
            Part::Plants => plants::run(scratch)?,
            Part::Forest2d => forest_2d::run(scratch)?,
            Part::Vegetation if args.island => vegetation::on_island(scratch)?,
            Part::Vegetation => vegetation::run(scratch)?,
            Part::Woods => woods::run(scratch, setting)?,
            Part::Trees => woods::trees(scratch, setting)?,
            Part::Editor => editor::run(scratch)?,
            Part::Team => team::run(scratch, setting)?,
            Part::Materials => materials::run(scratch)?,
            Part::Shipping => shipping::run(scratch)?,
            Part::Web => shipping::first_bytes(scratch)?,
            Part::Faces => faces::run()?,
            Part::Queries => queries::run(scratch)?,
            Part::Objects if args.island => many_objects::on_island(scratch)?,
            Part::Objects => many_objects::run(scratch)?,
        }
    }
    Ok(())
}
