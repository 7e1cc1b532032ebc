//! The commands that change a world: `new`, `import` and `bake`.

use std::io::{Write, stdout};

use anyhow::Result;
use serde_json::json;
use wold_bake::{BakeOptions, BakeReport};
use wold_core::{Error, Grid};
use wold_elevation::{Encoding, ReadOptions, Sample};
use wold_source::{NewWorld, SourceWorld};

use crate::progress::with_bar;
use crate::{args, open};

pub(super) fn new(args: &args::New) -> Result<()> {
    let mut new = NewWorld::default();
    (new.size, new.spacing, new.seed) = (args.size, args.spacing, args.seed);
    (new.flat, new.bare) = (args.flat.map(|height| height as f32), args.bare);
    let world = wold_source::create(&args.world, &new)?;
    eprintln!("made {}: {}", args.world.display(), extent(world.grid()));
    Ok(())
}

pub(super) fn import(args: &args::Import) -> Result<()> {
    let (given, mut options) = (&args.unstated, ReadOptions::default());
    (options.origin, options.resample) = (args.origin, args.resample);
    (options.spacing, options.range, options.size) = (given.spacing, given.range, given.size);
    (options.nodata, options.flip) = (given.nodata, given.flip);
    options.big_endian = (given.big_endian || given.little_endian).then_some(given.big_endian);
    options.sample = given.sample.map(|sample| match sample {
        args::Sample::U8 => Sample::U8,
        args::Sample::U16 => Sample::U16,
        args::Sample::I16 => Sample::I16,
        args::Sample::F32 => Sample::F32,
    });
    options.encoding = given.encoding.map(|encoding| match encoding {
        args::Encoding::TerrainRgb => Encoding::TerrainRgb,
        args::Encoding::Terrarium => Encoding::Terrarium,
    });
    let folder = source_folder(&args.world)?;
    let gate = |paths: &[String]| super::team::admit(folder, paths);
    for note in with_bar(|progress| {
        wold_source::import_through(&gate, args.bare, folder, &args.files, &options, progress)
    })? {
        eprintln!("warning: {note}");
    }
    eprintln!("imported into {}: {}", folder.display(), extent(SourceWorld::open(folder)?.grid()));
    Ok(())
}

pub(super) fn bake(args: &args::Bake) -> Result<()> {
    super::team::remind(open::folder(&args.world));
    let world = SourceWorld::open(source_folder(&args.world)?)?;
    let output = args.output.clone().unwrap_or_else(|| open::bake_folder(world.folder()));
    let mut options = BakeOptions::default();
    (options.force, options.heights_only, options.keep_going) =
        (args.force, args.heights_only, args.keep_going);
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(args.jobs.map_or(0, usize::from)).build()?;
    let report =
        pool.install(|| with_bar(|progress| wold_bake::bake(&world, &output, options, progress)))?;
    report.faults.iter().for_each(|fault| eprintln!("warning: {fault}"));
    if args.json {
        let BakeReport { sectors_baked, sectors_reused, zones_baked, zones_reused, .. } = report;
        let document = json!({"sectors_baked": sectors_baked, "sectors_reused": sectors_reused, "zones_baked": zones_baked, "zones_reused": zones_reused});
        writeln!(stdout(), "{document:#}")?;
    } else {
        eprintln!("{} into {}", open::summary(&report), output.display());
    }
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
