//! Benchmarks Wold beside its peers. `./dev bench` runs it; `docs/performance.md` has the method.

mod chunks;
mod contest;
mod editor;
mod faces;
mod forest;
mod forest_2d;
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
mod sky;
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
    /// Frames by day, in rain and at night, and the bake, against the `wold` that WOLD_BASELINE names
    Sky,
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
    /// 300 2D trees as one mesh, as sprites, and as a mesh for each leaf and branch; takes 10 GB
    #[value(name = "forest-2d")]
    Forest2d,
    /// A million instances, against Bevy entities
    Vegetation,
    /// A wooded world against a bare one, and ten million instances against one
    Woods,
    /// Triangles and frames in a wood, against the `wold` that WOLD_BASELINE names
    Forest,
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
    /// Why the part cannot be run with the sample island, if it cannot.
    fn why_not_on_island(self) -> Option<&'static str> {
        match self {
            Self::Streaming | Self::Huge | Self::Editor | Self::Web => {
                Some("compares two sizes of world, and `island` has its figures for the island")
            }
            Self::Plants | Self::Forest2d | Self::Materials | Self::Faces => Some("uses no world"),
            Self::Places | Self::Cache => Some("starts from a real place's files"),
            Self::Levels => Some("compares two worlds that hold only paths and areas"),
            Self::Forest | Self::Water | Self::Sky | Self::Navigation | Self::Online => {
                Some("stands at a known place in a world of its own")
            }
            _ => None,
        }
    }

    /// Measures the part and prints its rows. `scratch` is an empty folder for its worlds.
    fn run(self, scratch: &Path, setting: Setting) -> Result<()> {
        let is_on_island = setting == Setting::Island;
        match self {
            Self::Island => island::run(scratch),
            Self::Import => pipeline::import(scratch, setting),
            Self::Bytes => pipeline::bytes(scratch, setting),
            Self::Streaming => streaming::against_small(scratch, 32_768),
            Self::Drawing => contest::run(scratch, setting),
            Self::Zone => zone::run(scratch, setting),
            Self::Objects if is_on_island => many_objects::on_island(scratch),
            Self::Objects => many_objects::run(scratch),
            Self::Levels => levels::run(scratch),
            Self::Stamps => stamps::run(scratch, setting),
            Self::Water => water::run(scratch),
            Self::Sky => sky::run(scratch),
            Self::Navigation => navigation::run(scratch),
            Self::Online => online::run(scratch),
            Self::Places => places::first_pictures(scratch),
            Self::Cache => places::shared_bakes(scratch),
            Self::Queries => queries::run(scratch),
            Self::Plants => plants::run(scratch),
            Self::Forest2d => forest_2d::run(scratch),
            Self::Vegetation if is_on_island => vegetation::on_island(scratch),
            Self::Vegetation => vegetation::run(scratch),
            Self::Woods => woods::run(scratch, setting),
            Self::Forest => forest::run(scratch),
            Self::Trees => woods::compare_levels(scratch, setting),
            Self::Editor => editor::run(scratch),
            Self::Materials => materials::run(scratch),
            Self::Faces => faces::run(),
            Self::Team => team::run(scratch, setting),
            Self::Shipping => shipping::run(scratch),
            Self::Web => shipping::compare_fetching(scratch),
            Self::Huge => streaming::against_small(scratch, 65_536),
        }
    }
}

impl Args {
    /// The parts that are named, or else all usual ones that suit the setting.
    fn chosen_parts(self) -> Result<Vec<Part>> {
        let objection = |part: &Part| if self.island { part.why_not_on_island() } else { None };
        if let Some(why) = self.parts.iter().find_map(objection) {
            bail!("one of those parts {why}; run it without --island");
        }
        if !self.parts.is_empty() {
            return Ok(self.parts);
        }
        let all = Part::value_variants().iter().copied();
        Ok(all.filter(|part| *part != Part::Huge && objection(part).is_none()).collect())
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let setting = if args.island { Setting::Island } else { Setting::Own };

    // Some parts start this program again, so that each measurement has a process of its own.
    if let Some(world) = &args.world {
        if let Some(contestant) = args.contestant {
            return contest::fly(contestant, world, args.unlit);
        }
        if let Some(loader) = args.enter {
            return zone::enter(loader, world, setting);
        }
        if let Some(holder) = args.hold {
            return vegetation::hold(holder, world, setting);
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

    let parts = args.chosen_parts()?;
    table::print_header();
    for part in parts {
        let scratch = tempfile::tempdir()?;
        part.run(scratch.path(), setting)?;
    }
    Ok(())
}
