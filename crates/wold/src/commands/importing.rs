//! `wold import`, `import-map` and `reimport`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use wold_elevation::{Encoding, ReadOptions};
use wold_import::Forecast;
use wold_source::SourceWorld;
use wold_source::editing::change_through;
use wold_source::imports::MapImport;

use super::make::extent;
use crate::open::source_folder;
use crate::progress::with_bar;
use crate::{args, values};

pub(super) fn import(args: &args::Import) -> Result<()> {
    let (given, mut options) = (&args.unstated, ReadOptions::default());
    (options.origin, options.resample) = (args.origin, args.resample);
    (options.spacing, options.range, options.size) = (given.spacing, given.range, given.size);
    (options.nodata, options.flip) = (given.nodata, given.flip);
    options.big_endian = (given.big_endian || given.little_endian).then_some(given.big_endian);
    options.sample = given.sample.map(Into::into);
    options.encoding = given.encoding.map(|encoding| match encoding {
        args::Encoding::TerrainRgb => Encoding::TerrainRgb,
        args::Encoding::Terrarium => Encoding::Terrarium,
    });
    let folder = source_folder(&args.world)?;
    let gate = |paths: &[String]| super::team::admit(folder, paths);
    for note in with_bar(|progress| {
        wold_import::import_through(&gate, args.bare, folder, &args.files, &options, progress)
    })? {
        eprintln!("warning: {note}");
    }
    eprintln!("imported into {}: {}", folder.display(), extent(SourceWorld::open(folder)?.grid()));
    Ok(())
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
    #[arg(long, value_name = "X,Z,X,Z", value_parser = values::numbers::<4>, allow_hyphen_values = true)]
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
    sample: Option<args::Sample>,
    /// Take out what was imported under these names
    #[arg(long)]
    remove: bool,
}

impl ImportMap {
    pub(super) fn run(self) -> Result<()> {
        let folder = source_folder(&self.world)?;
        let (gate, names) =
            (|paths: &[String]| super::team::admit(folder, paths), self.names.join(", "));
        if self.remove {
            change_through(&gate, folder, |draft| wold_import::remove_maps(draft, &self.names))?;
            eprintln!("removed from {}: {names}", folder.display());
            return Ok(());
        }
        let mut import = MapImport {
            files: self.files,
            names: self.names,
            region: self.region,
            partial: self.partial,
            ..MapImport::default()
        };
        // A mask is too rough for its byte order to be guessed from its look.
        let is_raw = import.files.iter().any(|file| {
            file.extension().is_some_and(|ending| {
                ["raw", "r16", "r32"].iter().any(|raw| ending.eq_ignore_ascii_case(raw))
            })
        });
        import.options.big_endian = is_raw.then_some(false);
        (import.options.flip, import.options.size, import.options.sample) =
            (self.flip, self.size, self.sample.map(Into::into));
        with_bar(|progress| wold_import::import_map(&gate, folder, &import, progress))?;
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
        let (folder, document) = (source_folder(&self.world)?, std::cell::OnceCell::new());
        let decide = |forecast: &Forecast| {
            tell(forecast);
            document.get_or_init(|| forecast.clone());
            !self.dry_run
        };
        with_bar(|progress| {
            wold_import::reimport(
                &|paths| super::team::admit(folder, paths),
                folder,
                &decide,
                progress,
            )
        })?;
        match document.get() {
            Some(forecast) if self.json => {
                writeln!(stdout(), "{}", serde_json::to_string_pretty(forecast)?)?
            }
            _ => eprintln!(
                "{} {}",
                if self.dry_run { "changed nothing in" } else { "reimported" },
                folder.display()
            ),
        }
        Ok(())
    }
}

fn tell(forecast: &Forecast) {
    let Forecast {
        sectors,
        sectors_changed,
        sculpted_sectors_changed,
        map_sectors_changed,
        square_metres,
        height_change_m: [fall, rise],
        objects_reseated,
        objects_fixed,
        ..
    } = forecast;
    forecast.notes.iter().for_each(|note| eprintln!("warning: {note}"));
    if let Some([x, z]) = forecast.grows_to_m {
        eprintln!("the world will grow to {x} by {z} m");
    }
    match sectors_changed {
        0 => eprintln!("no ground will change"),
        _ => eprintln!(
            "the ground will change in {sectors_changed} of {sectors} sectors, over {square_metres:.0} m², by {fall:+.2} to {rise:+.2} m\n{sculpted_sectors_changed} of those sectors have sculpting, which stays on top\n{objects_reseated} objects rest there, and will follow it"
        ),
    }
    if *map_sectors_changed > 0 {
        eprintln!("maps will change in {map_sectors_changed} sectors");
    }
    if !objects_fixed.is_empty() {
        eprintln!(
            "warning: {} objects there have a height of their own, and will stay at it: {}{}\n  help: write `at = [x, z]` for one that should rest on the ground",
            objects_fixed.len(),
            objects_fixed[..objects_fixed.len().min(8)].join(", "),
            if objects_fixed.len() > 8 { ", …" } else { "" }
        );
    }
}
