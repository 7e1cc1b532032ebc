//! The list of commands, with their help. A command's own arguments lie beside its code, in `commands`.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::commands::{
    baking, convert_save, drivers, export, features, importing, init, list_objects, locate,
    lsystem, material, new, objects, plants, queries, rename, rivers, route, sculpt, team,
    vegetation,
};
use crate::switches::SwitchArgs;

/// Import or generate a landscape, bake it, and fly over it.
///
/// Positions are metres, with x east, y up and z south. Commands that only read take a source,
/// baked or packed folder, and bake what they need of a stale source first.
#[derive(Parser)]
#[command(
    name = "wold",
    version,
    after_help = "Examples:
  wold demo
  wold new island --size 8192 --seed 7 && wold view island
  wold import fuji fuji_srtm.tif && wold shot fuji -o fuji.png"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a procedural island, or flat ground
    #[command(
        after_help = "Examples:\n  wold new island --size 8192 --seed 7\n  wold new yard --size 512 --flat 10"
    )]
    New(new::New),
    /// Start a Bevy game, with a world that it flies over
    #[command(after_help = "Examples:\n  wold init my_game\n  wold init my_game --world fuji")]
    Init(init::Init),
    /// Make or extend a world from elevation files
    #[command(after_help = "Reads GeoTIFF, .hgt, .asc, .png, .exr and RAW.\n\nExamples:
  wold import alps N46E007.hgt N46E008.hgt
  wold import andorra N42E001.hgt.zip --detail 2 --region 1.41E,42.42N,1.79E,42.66N
  wold import hills land_x*_y*.r16 --spacing 2 --range 0,800")]
    Import(importing::Import),
    /// Lay splat, colour, hole or density maps over a world
    #[command(
        after_help = "Reads PNG, TIFF, EXR, JPEG and RAW, whole or in tiles named _x0_y0, at any resolution.\n\nExamples:
  wold import-map island splat.png --as grass,rock,sand,snow
  wold import-map island rock_x*_y*.png snow_x*_y*.png --as rock,snow --partial
  wold import-map island albedo.jpg trees.png --as color,oaks"
    )]
    ImportMap(importing::ImportMap),
    /// Turn OpenStreetMap, GeoJSON or a land-cover map into roads, rivers, woods and buildings
    #[command(after_help = "Examples:
  wold import-features andorra andorra.osm.pbf
  wold import-features zion nlcd.tif --credit 'Land cover: NLCD'")]
    ImportFeatures(features::ImportFeatures),
    /// Read a world's imported files again, and keep every edit on top
    #[command(after_help = "Examples:\n  wold reimport island --dry-run\n  wold reimport island")]
    Reimport(importing::Reimport),
    /// Write heights as .tif, .png or .r16, maps as .png, or a region with its objects as .glb
    #[command(after_help = "Examples:
  wold export island -o corner.tif --region 0,0,1000,1000
  wold export island -o splat.png --as grass,rock,sand,snow
  wold export island -o village.glb --region 4300,6000,4700,6400")]
    Export(export::Export),
    /// Add an object, copying its model into the world, and print its id
    #[command(
        after_help = "Examples:\n  wold place island models/house.glb --at 4500,6200 --zone village\n  wold place island cottage --at 4520,6210 --yaw 90"
    )]
    Place(objects::Place),
    /// Add a round stamp that digs, levels, holes or paints the ground, and print its id
    #[command(after_help = "Other shapes, and roads, are written in layer files.\n\nExamples:
  wold stamp island --at 4500,6200 --radius 6 --depth 2 --material gravel
  wold stamp island --at 4540,6200 --radius 12 --level 21.5")]
    Stamp(objects::Stamp),
    /// Shape the ground with one dab of a brush
    #[command(
        after_help = "Examples:\n  wold sculpt island raise --at 4300,5900 --radius 80 --amount 25\n  wold sculpt island ramp --from 4300,5900 --at 4420,5900 --radius 6"
    )]
    Sculpt(sculpt::Sculpt),
    /// Paint a material, or a vegetation layer's probability
    #[command(
        after_help = "Examples:\n  wold paint island oaks --at 4300,5900 --radius 60\n  wold paint island spruces --at 3000,4100 --radius 40 --strength 0\n  wold paint island gravel --at 4500,6200 --radius 8"
    )]
    Paint(vegetation::Paint),
    /// Take out the trees, bushes and rocks at a place, and print the clearing's id
    #[command(after_help = "Example:\n  wold erase island --at 4310,5905 --radius 2 --only oaks")]
    Erase(vegetation::Erase),
    /// List the trees, bushes and rocks near a place
    #[command(after_help = "Example:\n  wold near island --at 4310,5905 --radius 20")]
    Near(vegetation::Near),
    /// Turn what a path, road or area places into ordinary objects and plants
    #[command(after_help = "Example:\n  wold convert island lane_lamps")]
    Convert {
        /// A source folder
        world: PathBuf,
        /// As its layer file has it
        id: String,
    },
    /// Remove an object, stamp, road, path, area, plant or clearing
    #[command(after_help = "Example:\n  wold remove island 3f9a0c51d27e84b6")]
    Remove {
        /// A source folder
        world: PathBuf,
        /// As `place`, `stamp` or `erase` printed it, or as its layer file has it
        id: String,
    },
    /// Rename a material, vegetation layer, prefab, zone or asset, and all that refers to it
    #[command(
        after_help = "If the thing has its new name already, this brings its paint and references along.

Examples:
  wold rename island gravel shingle
  wold rename island assets/hut.glb assets/houses/cabin.glb"
    )]
    Rename(rename::Rename),
    /// Take all paint and imported maps of a material or vegetation layer off
    #[command(after_help = "Example:\n  wold unpaint island gravel")]
    Unpaint {
        /// A source folder
        world: PathBuf,
        /// What it is painted as. Nothing need have this name any more
        name: String,
    },
    /// Bring sculpting, paint and holes onto the grid that world.toml now has
    #[command(
        after_help = "Run it after changing `spacing` or `origin` under [grid].\n\nExample:\n  wold regrid island"
    )]
    Regrid {
        /// A source folder
        world: PathBuf,
        /// Keep the edits on their samples, instead of at their places in metres
        #[arg(long)]
        stretch: bool,
    },
    /// List what a zone needs, in the order of loading
    #[command(after_help = "Example:\n  wold deps island castle")]
    Deps {
        /// A source or baked folder
        world: PathBuf,
        /// With none, all zones together
        zone: Option<String>,
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// Turn a source world into what a game streams
    #[command(
        after_help = "Examples:\n  wold bake island -o my_game/assets/island\n  wold bake island --watch\n  wold bake island --cache s3://our-bucket/wold --shard 3/8"
    )]
    Bake(baking::Bake),
    /// Write what a shipped game needs, in few files
    #[command(after_help = "Example:\n  wold pack island -o release/assets/island")]
    Pack {
        /// A source or baked folder
        world: PathBuf,
        /// The folder to write. An earlier pack there is replaced
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// List every error in a source or baked world
    #[command(after_help = "Example:\n  wold check island")]
    Check {
        /// A source or baked folder
        world: PathBuf,
    },
    /// Describe a world
    #[command(after_help = "Example:\n  wold info island --json")]
    Info {
        /// A source or baked folder
        world: PathBuf,
        /// Print one JSON document
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        switches: SwitchArgs,
    },
    /// Print the ground's height at each position, `hole` or `outside`
    #[command(after_help = "Example:\n  wold height island 4000,3500 -20,12.5")]
    Height(queries::Positions),
    /// Print the water's surface, depth and flow along x and z at each position, or `dry`
    #[command(after_help = "Example:\n  wold water island 4000,3500 -20,12.5")]
    Water(queries::Positions),
    /// Print the longitude and latitude of each position, or the reverse
    #[command(
        after_help = "Examples:\n  wold locate andorra 9000,17000\n  wold locate andorra --lon-lat 1.5218,42.5075"
    )]
    Locate(locate::Locate),
    /// Derive rivers and lakes from the ground, into layers/rivers.toml
    #[command(after_help = "Example:\n  wold rivers island --catchment 0.2")]
    Rivers(rivers::Rivers),
    /// Find an agent's way between two places, and fail where there is none
    #[command(after_help = "Example:\n  wold route island --from 4000,3500 --to 4680,6200 --json")]
    Route(route::FindRoute),
    /// Turn a single-player save into a server's database, or back
    #[command(after_help = "Example:\n  wold convert-save island slot1.woldsave -o server.sqlite")]
    ConvertSave(convert_save::ConvertSave),
    /// List every object, with those that paths and areas place
    #[command(after_help = "Example:\n  wold objects island --set burnt --json")]
    Objects(list_objects::ListObjects),
    #[command(flatten)]
    Team(team::Command),
    #[command(flatten)]
    Driver(drivers::Command),
    /// Make, vary, breed and export plants
    #[command(
        subcommand,
        after_help = "DNA is a file, or the name of a species.\n\nExamples:
  wold plant new oak -o oak.toml
  wold plant breed oak.toml cherry -o child.toml --seed 3
  wold plant export child.toml -o child.glb"
    )]
    Plant(plants::Command),
    /// Make the textures and films that materials take
    #[command(subcommand)]
    Material(material::Command),
    /// Derive an L-system, and print or draw it
    #[command(
        after_help = "Examples:\n  wold lsystem weed.lsys --steps 2 --print\n  wold lsystem weed.lsys -o weed.png"
    )]
    Lsystem(lsystem::Lsystem),
    /// Print the script with which a shell completes commands
    #[command(
        after_help = "Example:\n  wold completions bash > ~/.local/share/bash-completion/completions/wold"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    #[cfg(feature = "gui")]
    #[command(flatten)]
    Gui(crate::gui::Command),
}
