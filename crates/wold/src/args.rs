//! The commands and their arguments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::values::{self, number, numbers, positive};

/// Import or generate a landscape, bake it, and fly over it.
///
/// Positions are metres, with x east, y up and z south. Commands that only read take a source,
/// baked or packed folder, and bake a stale source first.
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
    New(New),
    /// Make or extend a world from elevation files
    #[command(after_help = "Reads GeoTIFF, .hgt, .asc, .png, .exr and RAW.\n\nExamples:
  wold import alps N46E007.hgt N46E008.hgt
  wold import hills land_x*_y*.r16 --spacing 2 --range 0,800")]
    Import(Import),
    /// Lay splat, colour, hole or density maps over a world
    #[command(
        after_help = "Reads PNG, TIFF, EXR, JPEG and RAW, whole or in tiles named _x0_y0, at any resolution.\n\nExamples:
  wold import-map island splat.png --as grass,rock,sand,snow
  wold import-map island rock_x*_y*.png snow_x*_y*.png --as rock,snow --partial
  wold import-map island albedo.jpg trees.png --as color,oaks"
    )]
    ImportMap(crate::commands::importing::ImportMap),
    /// Read a world's imported files again, and keep every edit on top
    #[command(after_help = "Examples:\n  wold reimport island --dry-run\n  wold reimport island")]
    Reimport(crate::commands::importing::Reimport),
    /// Write heights as .tif, .png or .r16, maps as .png, or a region with its objects as .glb
    #[command(after_help = "Examples:
  wold export island -o corner.tif --region 0,0,1000,1000
  wold export island -o splat.png --as grass,rock,sand,snow
  wold export island -o village.glb --region 4300,6000,4700,6400")]
    Export(Export),
    /// Add an object, copying its model into the world, and print its id
    #[command(
        after_help = "Examples:\n  wold place island models/house.glb --at 4500,6200 --zone village\n  wold place island cottage --at 4520,6210 --yaw 90"
    )]
    Place(Place),
    /// Add a round stamp that digs, levels, holes or paints the ground, and print its id
    #[command(after_help = "Other shapes, and roads, are written in layer files.\n\nExamples:
  wold stamp island --at 4500,6200 --radius 6 --depth 2 --material gravel
  wold stamp island --at 4540,6200 --radius 12 --level 21.5")]
    Stamp(Stamp),
    /// Shape the ground with one dab of a brush
    #[command(
        after_help = "Examples:\n  wold sculpt island raise --at 4300,5900 --radius 80 --amount 25\n  wold sculpt island ramp --from 4300,5900 --at 4420,5900 --radius 6"
    )]
    Sculpt(crate::commands::sculpt::Sculpt),
    /// Paint a material, or a vegetation layer's probability
    #[command(
        after_help = "Examples:\n  wold paint island oaks --at 4300,5900 --radius 60\n  wold paint island spruces --at 3000,4100 --radius 40 --strength 0\n  wold paint island gravel --at 4500,6200 --radius 8"
    )]
    Paint(crate::commands::vegetation::Paint),
    /// Take out the trees, bushes and rocks at a place, and print the clearing's id
    #[command(after_help = "Example:\n  wold erase island --at 4310,5905 --radius 2 --only oaks")]
    Erase(crate::commands::vegetation::Erase),
    /// List the trees, bushes and rocks near a place
    #[command(after_help = "Example:\n  wold near island --at 4310,5905 --radius 20")]
    Near(crate::commands::vegetation::Near),
    /// Remove an object, stamp, road, plant or clearing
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
    Rename(crate::commands::rename::Rename),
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
        after_help = "Examples:\n  wold bake island -o my_game/assets/island\n  wold bake island --watch"
    )]
    Bake(Bake),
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
    /// List every fault in a source or baked world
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
    },
    /// Print the ground's height at each position, `hole` or `outside`
    #[command(after_help = "Example:\n  wold height island 4000,3500 -20,12.5")]
    Height {
        /// A source or baked folder
        world: PathBuf,
        /// With none, each line of standard input is one
        #[arg(value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
        positions: Vec<[f64; 2]>,
    },
    #[command(flatten)]
    Team(crate::commands::team::Command),
    #[command(flatten)]
    Driver(crate::commands::drivers::Command),
    /// Make, vary, breed and export plants
    #[command(
        subcommand,
        after_help = "DNA is a file, or the name of a species.\n\nExamples:
  wold plant new oak -o oak.toml
  wold plant breed oak.toml cherry -o child.toml --seed 3
  wold plant export child.toml -o child.glb"
    )]
    Plant(crate::commands::plants::Command),
    /// Make the textures and films that materials take
    #[command(subcommand)]
    Material(crate::commands::material::Command),
    /// Derive an L-system, and print or draw it
    #[command(
        after_help = "Examples:\n  wold lsystem weed.lsys --steps 2 --print\n  wold lsystem weed.lsys -o weed.png"
    )]
    Lsystem(crate::commands::lsystem::Args),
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

#[derive(Args)]
pub(crate) struct New {
    /// The folder to make
    pub(crate) world: PathBuf,
    /// Metres along each side
    #[arg(long, value_name = "M", value_parser = positive, default_value = "4096")]
    pub(crate) size: f64,
    /// Metres between samples
    #[arg(long, value_name = "M", value_parser = positive, default_value = "1")]
    pub(crate) spacing: f64,
    /// Each seed gives another island
    #[arg(long, value_name = "N", default_value = "1")]
    pub(crate) seed: u32,
    /// Flat ground at this height
    #[arg(long, value_name = "HEIGHT", value_parser = number, allow_hyphen_values = true)]
    pub(crate) flat: Option<f64>,
    /// Ground alone, with no vegetation
    #[arg(long)]
    pub(crate) bare: bool,
}

#[derive(Args)]
pub(crate) struct Import {
    /// The world to make or extend
    pub(crate) world: PathBuf,
    /// Neighbours are joined by their georeference, or by _x0_y0 in their names
    #[arg(value_name = "FILE", required = true)]
    pub(crate) files: Vec<PathBuf>,
    /// Where the north-west sample lands
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    pub(crate) origin: Option<[f64; 2]>,
    /// Resample to this many metres between samples
    #[arg(long, value_name = "M", value_parser = positive)]
    pub(crate) resample: Option<f64>,
    /// Ground alone, with no vegetation
    #[arg(long)]
    pub(crate) bare: bool,
    #[command(flatten)]
    pub(crate) unstated: Unstated,
}

#[derive(Args)]
#[command(next_help_heading = "For files that do not say")]
pub(crate) struct Unstated {
    /// Metres between the file's samples
    #[arg(long, value_name = "M", value_parser = positive)]
    pub(crate) spacing: Option<f64>,
    /// The metres that the lowest and highest possible value mean (0 and 1 in floats)
    #[arg(long, value_name = "LOW,HIGH", value_parser = values::range, allow_hyphen_values = true)]
    pub(crate) range: Option<[f64; 2]>,
    /// A RAW file's width and height
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    pub(crate) size: Option<[usize; 2]>,
    /// The type of a RAW file's numbers
    #[arg(long)]
    pub(crate) sample: Option<Sample>,
    /// A RAW file has its high bytes first
    #[arg(long)]
    pub(crate) big_endian: bool,
    /// A RAW file has its low bytes first, however it looks
    #[arg(long, conflicts_with = "big_endian")]
    pub(crate) little_endian: bool,
    /// How a colour image holds heights
    #[arg(long, conflicts_with = "range")]
    pub(crate) encoding: Option<Encoding>,
    /// A value that means "no data"
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    pub(crate) nodata: Option<f64>,
    /// The south row comes first
    #[arg(long)]
    pub(crate) flip: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Sample {
    U8,
    U16,
    I16,
    F32,
}

impl From<Sample> for wold_elevation::Sample {
    fn from(sample: Sample) -> Self {
        match sample {
            Sample::U8 => Self::U8,
            Sample::U16 => Self::U16,
            Sample::I16 => Self::I16,
            Sample::F32 => Self::F32,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Encoding {
    TerrainRgb,
    Terrarium,
}

#[derive(Args)]
pub(crate) struct Export {
    /// A source or baked folder
    pub(crate) world: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: PathBuf,
    /// Two opposite corners of the part to write
    #[arg(long, value_name = "X,Z,X,Z", value_parser = numbers::<4>, allow_hyphen_values = true)]
    pub(crate) region: Option<[f64; 4]>,
    /// The metres that 0 and 65535 mean in 16 bits [default: the lowest and highest ground]
    #[arg(long, value_name = "LOW,HIGH", value_parser = values::range, allow_hyphen_values = true)]
    pub(crate) range: Option<[f64; 2]>,
    /// Write a map with these channels: materials, vegetation layers, `holes` or `color`
    #[arg(
        long = "as",
        value_name = "NAMES",
        value_delimiter = ',',
        allow_hyphen_values = true,
        num_args = 1,
        conflicts_with = "range"
    )]
    pub(crate) names: Vec<String>,
    /// Replace the file even if it is of another kind, or the source of an import
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Args)]
pub(crate) struct Place {
    /// A source folder
    pub(crate) world: PathBuf,
    /// A .glb or .gltf file, or the name of a prefab or of a vegetation layer
    pub(crate) model: PathBuf,
    /// X,Z to rest on the ground, or X,Y,Z
    #[arg(long, value_name = "X,Z", value_parser = values::place, allow_hyphen_values = true)]
    pub(crate) at: ([f64; 2], Option<f64>),
    /// Degrees anticlockwise, seen from above
    #[arg(long, value_name = "DEGREES", value_parser = number, allow_hyphen_values = true, default_value = "0")]
    pub(crate) yaw: f64,
    /// How many times its own size it is
    #[arg(long, value_name = "FACTOR", value_parser = positive, default_value = "1")]
    pub(crate) scale: f64,
    /// The layer, which is made if need be
    #[arg(long, value_name = "NAME", default_value = "objects")]
    pub(crate) layer: String,
    /// The zone, which is made if need be [default: whichever holds the place]
    #[arg(long, value_name = "NAME")]
    pub(crate) zone: Option<String>,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("effect").required(true).multiple(true))]
pub(crate) struct Stamp {
    /// A source folder
    pub(crate) world: PathBuf,
    /// Its middle
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    pub(crate) at: [f64; 2],
    /// It does nothing beyond this
    #[arg(long, value_name = "M", value_parser = positive, allow_hyphen_values = true)]
    pub(crate) radius: f64,
    /// The metres inside its outline over which it fades in [default: a quarter of the radius]
    #[arg(long, value_name = "M", value_parser = number, allow_hyphen_values = true)]
    pub(crate) soft: Option<f64>,
    /// Lower the ground by this much
    #[arg(long, value_name = "M", value_parser = number, allow_hyphen_values = true, group = "effect")]
    pub(crate) depth: Option<f64>,
    /// Pull the ground up or down to this height
    #[arg(long, value_name = "Y", value_parser = number, allow_hyphen_values = true, group = "effect")]
    pub(crate) level: Option<f64>,
    /// Take the ground away
    #[arg(long, group = "effect")]
    pub(crate) hole: bool,
    /// Lay one of the world's materials
    #[arg(long, value_name = "NAME", group = "effect")]
    pub(crate) material: Option<String>,
    /// Shift the colour of what grows and lies there, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = number, allow_hyphen_values = true, group = "effect")]
    pub(crate) tint: Option<f64>,
    /// The layer, which is made if need be
    #[arg(long, value_name = "NAME", default_value = "stamps")]
    pub(crate) layer: String,
}

#[derive(Args)]
pub(crate) struct Bake {
    /// A source folder
    pub(crate) world: PathBuf,
    /// Where to bake to [default: WORLD/baked]
    #[arg(short, long, value_name = "DIR")]
    pub(crate) output: Option<PathBuf>,
    /// Threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(crate) jobs: Option<u16>,
    /// Reuse nothing from the last bake
    #[arg(long)]
    pub(crate) force: bool,
    /// Leave out materials, normals and colour, for a server
    #[arg(long)]
    pub(crate) heights_only: bool,
    /// Give placeholders to objects whose models are at fault, instead of failing
    #[arg(long)]
    pub(crate) keep_going: bool,
    /// Bake again whenever a file changes, until stopped
    #[arg(long)]
    pub(crate) watch: bool,
    /// Print one JSON document
    #[arg(long)]
    pub(crate) json: bool,
}
