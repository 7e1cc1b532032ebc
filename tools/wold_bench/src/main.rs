//! Benchmarks Wold beside its peers. `./dev bench` runs it; `docs/performance.md` has the method.

mod chunks;
mod contest;
mod editor;
mod faces;
mod forest;
mod heightfield;
mod huts;
mod island;
#[cfg(feature = "peers")]
mod jackdaw;
mod levels;
mod many_objects;
mod materials;
mod navigation;
mod online;
mod pipeline;
mod places;
mod plants;
mod process;
mod queries;
mod rebuilding;
mod shipping;
mod stamps;
mod streaming;
mod table;
mod team;
mod timing;
mod vegetation;
mod water;
mod woods;
mod zone;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Args {
    /// What to measure [default: all]
    parts: Vec<Part>,
    /// Fly one contestant over a baked world, in this process
    #[arg(long, hide = true, requires = "world")]
    contestant: Option<contest::Contestant>,
    /// The world for `--contestant`, `--enter`, `--hold` or `--join-from`
    #[arg(long, hide = true)]
    world: Option<PathBuf>,
    /// Have the contestant draw with no lighting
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
    /// Open a source world and drag a fence in it, in this process
    #[arg(long, hide = true)]
    drag: Option<PathBuf>,
    /// Serve a source world's bake, in this process
    #[arg(long, hide = true)]
    serve: Option<PathBuf>,
    /// Start a server on this database and have one player join, in this process
    #[arg(long, hide = true, requires = "world")]
    join_from: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Baking, flying, fetching and editing the whole sample island
    Island,
    /// Import, bake and reprojection, against GDAL; needs WOLD_SAMPLES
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
    /// A world of 10,000 paths and areas against one of 100, and dragging a fence against a dab
    Levels,
    /// Moving stamps, against rebuilding meshes; and the masks' memory
    Stamps,
    /// A view of water against bevy-aqua, a dry view, deriving rivers, and water queries; takes minutes
    Water,
    /// A long route against a short one, and rebuilding after a house against rerecast; takes 3 GB
    Navigation,
    /// A server's tick with 200 clients, and a million stored changes against a thousand
    Online,
    /// The first picture of Andorra, and of a 262 km world against a 4 km one; needs WOLD_SAMPLES
    Places,
    /// Baking Andorra from a warm cache and in eight shards, against a plain bake; needs WOLD_SAMPLES
    Cache,
    /// Height queries, against Avian's rays
    Queries,
    /// Growing plants and deriving words, against ez-tree and two crates
    Plants,
    /// A million instances, against Bevy entities
    Vegetation,
    /// A wooded world against a bare one, and ten million instances against one
    Woods,
    /// Triangles and frames in a wood
    Forest,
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
}

impl Part {
    /// Measures the part and prints its rows. `scratch` is an empty folder for its worlds.
    fn run(self, scratch: &Path) -> Result<()> {
        match self {
            Self::Island => island::run(scratch),
            Self::Import => pipeline::import(scratch),
            Self::Bytes => pipeline::bytes(scratch),
            Self::Streaming => streaming::against_small(scratch, 32_768),
            Self::Drawing => contest::run(scratch),
            Self::Zone => zone::run(scratch),
            Self::Objects => many_objects::run(scratch),
            Self::Levels => levels::run(scratch),
            Self::Stamps => stamps::run(scratch),
            Self::Water => water::run(scratch),
            Self::Navigation => navigation::run(scratch),
            Self::Online => online::run(scratch),
            Self::Places => places::first_pictures(scratch),
            Self::Cache => places::shared_bakes(scratch),
            Self::Queries => queries::run(scratch),
            Self::Plants => plants::run(scratch),
            Self::Vegetation => vegetation::run(scratch),
            Self::Woods => woods::run(scratch),
            Self::Forest => forest::run(scratch),
            Self::Editor => editor::run(scratch),
            Self::Materials => materials::run(scratch),
            Self::Faces => faces::run(),
            Self::Team => team::run(scratch),
            Self::Shipping => shipping::run(scratch),
        }
    }
}

fn main() -> Result<()> {
    let args = Args::parse();

    // Some parts start this program again, so that each measurement has a process of its own.
    if let Some(world) = &args.world {
        if let Some(contestant) = args.contestant {
            return contest::fly(contestant, world, args.unlit);
        }
        if let Some(loader) = args.enter {
            return zone::enter(loader, world);
        }
        if let Some(holder) = args.hold {
            return vegetation::hold(holder, world);
        }
        if let Some(database) = &args.join_from {
            return online::join_from(world, database);
        }
    }
    if let Some(world) = &args.serve {
        return online::serve(world);
    }
    if let Some(world) = &args.edit {
        return editor::edit(world);
    }
    if let Some(world) = &args.drag {
        return editor::drag(world);
    }

    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    run_parts(parts)
}

/// Measures each of `parts`. A whole run is long, so a part that fails does not stop the others.
fn run_parts(parts: &[Part]) -> Result<()> {
    table::print_header();
    let mut failed = Vec::new();
    for part in parts {
        let value = part.to_possible_value().expect("no part is hidden");
        let name = value.get_name();
        table::print_part(name);
        let scratch = tempfile::tempdir()?;
        let start = Instant::now();
        match part.run(scratch.path()) {
            Ok(()) => eprintln!("`{name}` took {:.0?}", start.elapsed()),
            Err(error) => {
                eprintln!("`{name}` failed: {error:?}");
                failed.push(name.to_owned());
            }
        }
    }
    ensure!(failed.is_empty(), "these parts failed: {}", failed.join(", "));
    Ok(())
}
