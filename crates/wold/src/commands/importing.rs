//! `wold import`, `import-map` and `reimport`.

use std::cell::OnceCell;
use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use wold_elevation::{ReadOptions, Region};
use wold_import::{Forecast, WorldOptions};
use wold_source::SourceWorld;
use wold_source::imports::MapImport;

use super::info::extent;
use super::{features, has_extension, team};
use crate::open::source_folder;
use crate::progress::with_bar;
use crate::values::{self, numbers, positive};

/// How many objects a warning names.
const NAMED_OBJECTS: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Import {
    /// The world to make or extend
    world: PathBuf,
    /// Neighbours are joined by their georeference, or by the column and row in their names
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Where the north-west sample lands
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    origin: Option<[f64; 2]>,
    /// Resample to this many metres between samples
    #[arg(long, value_name = "M", value_parser = positive)]
    resample: Option<f64>,
    /// Refine coarse ground to this many metres between samples, with gullies and outcrops. Only the coarse ground is stored
    #[arg(long, value_name = "M", value_parser = positive)]
    detail: Option<f64>,
    /// Two opposite corners of the part to import: X,Z,X,Z in metres, or degrees like 1.4E,42.4N,1.8E,42.7N
    #[arg(long, value_name = "CORNERS", value_parser = values::region, allow_hyphen_values = true)]
    region: Option<Region>,
    /// Ground alone, with no vegetation
    #[arg(long)]
    bare: bool,
    #[command(flatten)]
    file_options: FileOptions,
    #[command(flatten)]
    place_options: PlaceOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "For files that do not say")]
struct FileOptions {
    /// Metres between the file's samples
    #[arg(long, value_name = "M", value_parser = positive)]
    spacing: Option<f64>,
    /// The metres that the lowest and highest possible value mean (0 and 1 in floats)
    #[arg(long, value_name = "LOW,HIGH", value_parser = values::range, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// Metres in one unit of the file's heights: 0.3048 for feet, -1 for depths
    #[arg(long, value_name = "M", value_parser = values::nonzero, allow_hyphen_values = true, conflicts_with_all = ["range", "encoding"])]
    height_unit: Option<f64>,
    /// A RAW file's width and height
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<[usize; 2]>,
    /// The type of a RAW file's numbers
    #[arg(long)]
    sample: Option<Sample>,
    /// A RAW file has its high bytes first
    #[arg(long)]
    big_endian: bool,
    /// A RAW file has its low bytes first, however it looks
    #[arg(long, conflicts_with = "big_endian")]
    little_endian: bool,
    /// How a colour image holds heights
    #[arg(long, conflicts_with = "range")]
    encoding: Option<Encoding>,
    /// A value that means "no data"
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    nodata: Option<f64>,
    /// The south row comes first
    #[arg(long)]
    flip: bool,
}

/// The options that say where files lie, for heights and maps alike.
#[derive(clap::Args)]
#[command(next_help_heading = "For files that do not say where they lie")]
struct PlaceOptions {
    /// The files' coordinate system, as EPSG:CODE or well-known text
    #[arg(long, value_name = "SYSTEM")]
    crs: Option<String>,
    /// How many rows or columns neighbouring tiles have in common
    #[arg(long, value_name = "SAMPLES")]
    overlap: Option<u16>,
    /// Whether the column or the row comes first in a name such as Terrain_1_0
    #[arg(long, value_name = "ORDER")]
    tile_order: Option<TileOrder>,
    /// The corner from which the names of tiles count
    #[arg(long, value_name = "CORNER")]
    tile_origin: Option<TileOrigin>,
}

impl PlaceOptions {
    fn read_options(&self) -> ReadOptions {
        ReadOptions {
            crs: self.crs.clone(),
            overlap: self.overlap,
            tile_order: self.tile_order.map(|order| match order {
                TileOrder::Xy => wold_elevation::TileOrder::Xy,
                TileOrder::Yx => wold_elevation::TileOrder::Yx,
            }),
            tile_origin: self.tile_origin.map(|origin| match origin {
                TileOrigin::NorthWest => wold_elevation::TileOrigin::NorthWest,
                TileOrigin::SouthWest => wold_elevation::TileOrigin::SouthWest,
            }),
            ..ReadOptions::default()
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum TileOrder {
    Xy,
    Yx,
}

#[derive(Clone, Copy, ValueEnum)]
enum TileOrigin {
    NorthWest,
    SouthWest,
}

#[derive(Clone, Copy, ValueEnum)]
enum Sample {
    U8,
    U16,
    I16,
    F32,
}

impl From<Sample> for wold_elevation::RawSampleType {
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
enum Encoding {
    TerrainRgb,
    Terrarium,
}

impl From<Encoding> for wold_elevation::ColorEncoding {
    fn from(encoding: Encoding) -> Self {
        match encoding {
            Encoding::TerrainRgb => Self::TerrainRgb,
            Encoding::Terrarium => Self::Terrarium,
        }
    }
}

impl Import {
    pub(super) fn run(&self) -> Result<()> {
        let folder = source_folder(&self.world)?;
        let options = self.read_options();
        let gate = |paths: &[String]| team::admit(folder, paths);
        let new = WorldOptions { is_bare: self.bare, detail: self.detail };
        let notes = with_bar(|progress| {
            wold_import::import_through(&gate, new, folder, &self.files, &options, progress)
        })?;
        print_warnings(&notes);
        let world = SourceWorld::open(folder)?;
        eprintln!("imported into {}: {}", folder.display(), extent(world.grid()));
        Ok(())
    }

    fn read_options(&self) -> ReadOptions {
        let given = &self.file_options;
        let mut options = ReadOptions {
            origin: self.origin,
            resample: self.resample,
            region: self.region,
            spacing: given.spacing,
            range: given.range,
            height_unit: given.height_unit,
            size: given.size,
            nodata: given.nodata,
            flip: given.flip,
            sample: given.sample.map(Into::into),
            encoding: given.encoding.map(Into::into),
            ..self.place_options.read_options()
        };
        if given.big_endian || given.little_endian {
            options.big_endian = Some(given.big_endian);
        }
        options
    }
}

#[derive(clap::Args)]
pub(crate) struct ImportMap {
    /// A source folder
    world: PathBuf,
    /// Images, or their tiles
    #[arg(value_name = "FILE", required_unless_present = "remove", conflicts_with = "remove")]
    files: Vec<PathBuf>,
    /// One for each image, or else for each channel: a material, a vegetation layer, `holes`, `color`, or `-` to skip
    #[arg(
        long = "as",
        value_name = "NAMES",
        value_delimiter = ',',
        allow_hyphen_values = true,
        num_args = 1,
        required = true
    )]
    names: Vec<String>,
    /// Two opposite corners of what the images cover [default: by their georeference, or the whole world]
    #[arg(long, value_name = "X,Z,X,Z", value_parser = numbers::<4>, allow_hyphen_values = true)]
    region: Option<[f64; 4]>,
    /// Where weights add up to less than 1, leave the rest to the rules
    #[arg(long)]
    partial: bool,
    /// The south row comes first
    #[arg(long)]
    flip: bool,
    /// A RAW file's width and height
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<[usize; 2]>,
    /// The type of a RAW file's numbers
    #[arg(long)]
    sample: Option<Sample>,
    /// Take out what was imported under these names
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    place_options: PlaceOptions,
}

impl ImportMap {
    pub(super) fn run(self) -> Result<()> {
        let folder = source_folder(&self.world)?;
        let names = self.names.join(", ");
        if self.remove {
            team::change(folder, |draft| wold_import::remove_maps(draft, &self.names))?;
            eprintln!("removed from {}: {names}", folder.display());
            return Ok(());
        }
        let mut import = MapImport {
            files: self.files,
            names: self.names,
            classes: Vec::new(),
            region: self.region,
            partial: self.partial,
            options: self.place_options.read_options(),
        };
        import.options.flip = self.flip;
        import.options.size = self.size;
        import.options.sample = self.sample.map(Into::into);
        // A mask is too rough for its byte order to be guessed from its look.
        let is_raw =
            |file: &PathBuf| ["raw", "r16", "r32"].iter().any(|raw| has_extension(file, raw));
        if import.files.iter().any(is_raw) {
            import.options.big_endian = Some(false);
        }
        let gate = |paths: &[String]| team::admit(folder, paths);
        let notes = with_bar(|progress| wold_import::import_map(&gate, folder, &import, progress))?;
        print_warnings(&notes);
        eprintln!("imported into {}: {names}", folder.display());
        Ok(())
    }
}

#[derive(clap::Args)]
pub(crate) struct Reimport {
    /// A source folder
    world: PathBuf,
    /// Say how much would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

impl Reimport {
    pub(super) fn run(&self) -> Result<()> {
        let folder = source_folder(&self.world)?;
        let gate = |paths: &[String]| team::admit(folder, paths);
        let shown = OnceCell::new();
        let decide = |forecast: &Forecast| {
            print_forecast(forecast);
            shown.get_or_init(|| forecast.clone());
            !self.dry_run
        };
        with_bar(|progress| wold_import::reimport(&gate, folder, &decide, progress))?;
        features::reimport(folder, self.dry_run)?;

        if self.json
            && let Some(forecast) = shown.get()
        {
            writeln!(stdout(), "{}", serde_json::to_string_pretty(forecast)?)?;
        } else if self.dry_run {
            eprintln!("changed nothing in {}", folder.display());
        } else {
            eprintln!("reimported {}", folder.display());
        }
        Ok(())
    }
}

/// Prints each note once. The tiles of a set often have the same to say, so of notes that differ
/// only in their file the first is printed, with the number of the others.
pub(super) fn print_warnings(notes: &[String]) {
    let mut kinds: Vec<(&str, &String, usize)> = Vec::new();
    for note in notes {
        let text = note.split_once(": ").map_or(note.as_str(), |(_, text)| text);
        match kinds.iter_mut().find(|(known, ..)| *known == text) {
            Some((_, first, others)) => *others += usize::from(*first != note),
            None => kinds.push((text, note, 0)),
        }
    }
    for (_, note, others) in kinds {
        match others {
            0 => eprintln!("warning: {note}"),
            1 => eprintln!("warning: {note} (and likewise 1 other file)"),
            _ => eprintln!("warning: {note} (and likewise {others} other files)"),
        }
    }
}

/// Says on standard error what a reimport is about to change.
fn print_forecast(forecast: &Forecast) {
    print_warnings(&forecast.notes);
    if let Some([x, z]) = forecast.grows_to_m {
        eprintln!("the world will grow to {x} by {z} m");
    }
    if forecast.sectors_changed == 0 {
        eprintln!("no ground will change");
    } else {
        let [fall, rise] = forecast.height_change_m;
        eprintln!(
            "the ground will change in {} of {} sectors, over {:.0} m², by {fall:+.2} to {rise:+.2} m",
            forecast.sectors_changed, forecast.sectors, forecast.square_metres
        );
        if let Some([west, north, east, south]) = forecast.changed_region_m {
            eprintln!("that ground lies between {west:.0},{north:.0} and {east:.0},{south:.0}");
        }
        let sculpted = forecast.sculpted_sectors_changed;
        eprintln!("{sculpted} of those sectors have sculpting, which stays on top");
        eprintln!("{} objects rest there, and will follow it", forecast.objects_reseated);
    }
    if forecast.map_sectors_changed > 0 {
        eprintln!("maps will change in {} sectors", forecast.map_sectors_changed);
    }

    let fixed = &forecast.objects_fixed;
    if !fixed.is_empty() {
        let mut ids = fixed[..fixed.len().min(NAMED_OBJECTS)].join(", ");
        if fixed.len() > NAMED_OBJECTS {
            ids += ", …";
        }
        eprintln!(
            "warning: {} objects there have a height of their own, and will stay at it: {ids}",
            fixed.len()
        );
        eprintln!("  help: write `at = [x, z]` for one that should rest on the ground");
    }
}
