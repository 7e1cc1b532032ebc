//! Finds the source or the baked world behind a `WORLD` argument.

use std::path::{Path, PathBuf};

use wold_bake::{BakeOptions, BakeReport};
use wold_baked::BakedWorld;
use wold_core::{Error, Result};
use wold_format::MANIFEST_FILE;
use wold_source::SourceWorld;

use crate::command_line::bake_steps;
use crate::commands::team::warn_if_not_set_up;
use crate::progress::with_bar;

/// A world's folder, given that or its manifest.
pub(crate) fn folder(world: &Path) -> &Path {
    let is_manifest = world.ends_with(MANIFEST_FILE) || world.ends_with(wold_source::MANIFEST_FILE);
    if !is_manifest {
        return world;
    }
    match world.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// The folder of a source world, or of a place for one, given that or its manifest.
pub(crate) fn source_folder(world: &Path) -> Result<&Path> {
    let folder = folder(world);
    if is_baked(folder) {
        let help = "name its source, the folder with world.toml";
        return Err(Error::new(folder, "this is a baked world", help));
    }
    if folder.is_file() {
        let help = "name the world first, and then any files";
        return Err(Error::new(folder, "this is a file, not a world's folder", help));
    }
    Ok(folder)
}

/// Whether `folder` holds a baked world and no source.
pub(crate) fn is_baked(folder: &Path) -> bool {
    !SourceWorld::exists(folder) && folder.join(MANIFEST_FILE).exists()
}

/// Where a source world bakes to by default.
pub(crate) fn bake_folder(source: &Path) -> PathBuf {
    source.join("baked")
}

/// Opens a baked world, or the bake of a source world after bringing it up to date.
///
/// A broken model, prefab or stamp gets a warning and a placeholder, and the last good bake stays as it is.
pub(crate) fn baked(world: &Path) -> Result<BakedWorld> {
    let folder = folder(world);
    if is_baked(folder) {
        let baked = BakedWorld::open(folder)?;
        warn(&baked.recorded_errors());
        return Ok(baked);
    }
    warn_if_not_set_up(folder);
    whole_bake(&SourceWorld::open(folder)?)
}

/// Brings all of a source world's bake up to date, and opens it. Errors get warnings and placeholders.
pub(crate) fn whole_bake(source: &SourceWorld) -> Result<BakedWorld> {
    let (output, report) = with_bar(|progress| {
        wold_bake::bake_for_reading(source, &bake_folder(source.folder()), &bake_steps(), progress)
    })?;
    warn(&report.errors);
    announce(&report);
    BakedWorld::open(output)
}

/// Opens a baked world, or the bake of a source world after bringing it up to date. Any error in it is a failure.
pub(crate) fn baked_without_errors(world: &Path) -> Result<BakedWorld> {
    let folder = folder(world);
    if is_baked(folder) {
        let baked = BakedWorld::open(folder)?;
        return match baked.recorded_errors().into_iter().next() {
            Some(error) => Err(error),
            None => Ok(baked),
        };
    }
    warn_if_not_set_up(folder);
    let source = SourceWorld::open(folder)?;
    let output = bake_folder(folder);
    let options = BakeOptions { steps: bake_steps(), ..Default::default() };
    let report = with_bar(|progress| wold_bake::bake(&source, &output, options, progress))?;
    announce(&report);
    BakedWorld::open(output)
}

/// Prints errors that a command passes over.
pub(crate) fn warn(errors: &[Error]) {
    for error in errors {
        eprintln!("warning: {error}");
    }
}

/// Says that a command has baked something on its way, if it has.
fn announce(report: &BakeReport) {
    if report.sectors_baked + report.zones_baked > 0 {
        eprintln!("{}", summary(report));
    }
}

/// How many sectors and zones a bake has baked, in words.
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
