//! Finds the source or the baked world behind a `WORLD` argument.

use std::path::{Path, PathBuf};

use wold_bake::{BakeOptions, BakeReport};
use wold_baked::BakedWorld;
use wold_baked::format::MANIFEST_FILE;
use wold_core::{Error, Result};
use wold_source::SourceWorld;

use crate::progress::with_bar;

/// A world's folder, given that or its manifest.
pub(crate) fn folder(world: &Path) -> &Path {
    let is_manifest = world.ends_with(MANIFEST_FILE) || world.ends_with(wold_source::MANIFEST_FILE);
    match world.parent().filter(|_| is_manifest) {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(world),
    }
}

/// The same, for a command that needs a source world or a place for one.
pub(crate) fn source_folder(world: &Path) -> Result<&Path> {
    match folder(world) {
        folder if is_baked(folder) => Err(Error::new(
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

/// Whether `folder` holds a baked world and no source.
pub(crate) fn is_baked(folder: &Path) -> bool {
    !SourceWorld::exists(folder) && folder.join(MANIFEST_FILE).exists()
}

/// Where a source world bakes to by default.
pub(crate) fn bake_folder(source: &Path) -> PathBuf {
    source.join("baked")
}

/// Opens a baked world, or the bake of a source world after bringing it up to date. Objects whose
/// models are at fault get a warning and a placeholder.
pub(crate) fn baked(world: &Path) -> Result<BakedWorld> {
    up_to_date(world, true)
}

/// The same as [`baked`], but any fault is an error.
pub(crate) fn faultless(world: &Path) -> Result<BakedWorld> {
    up_to_date(world, false)
}

fn up_to_date(world: &Path, keep_going: bool) -> Result<BakedWorld> {
    let folder = folder(world);
    if is_baked(folder) {
        return BakedWorld::open(folder);
    }
    crate::commands::team::remind(folder);
    let (source, output, mut options) =
        (SourceWorld::open(folder)?, bake_folder(folder), BakeOptions::default());
    options.keep_going = keep_going;
    let report = with_bar(|progress| wold_bake::bake(&source, &output, options, progress))?;
    report.faults.iter().for_each(|fault| eprintln!("warning: {fault}"));
    if report.sectors_baked + report.zones_baked > 0 {
        eprintln!("{}", summary(&report));
    }
    BakedWorld::open(output)
}

pub(crate) fn summary(report: &BakeReport) -> String {
    let sectors = format!(
        "baked {} of {} sectors",
        report.sectors_baked,
        report.sectors_baked + report.sectors_reused
    );
    match report.zones_baked + report.zones_reused {
        0 => sectors,
        zones => format!("{sectors} and {} of {zones} zones", report.zones_baked),
    }
}
