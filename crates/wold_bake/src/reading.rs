//! Bakes a world for a command that only reads it, without ever replacing a good bake by a broken one.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use wold_baked::BakedWorld;
use wold_core::{Progress, Result};
use wold_format::{DATA_FOLDER, MANIFEST_FILE};
use wold_source::SourceWorld;

use crate::{BakeOptions, BakeReport, BakeSteps, bake};

/// The folder, within a source world, of the bake that is read while the world has errors.
const PLACEHOLDER_FOLDER: &str = ".wold/placeholders";

/// Brings a bake of `world` up to date, and returns the folder that it is in.
///
/// That is `folder`, unless the world has errors. Then the last good bake stays there untouched,
/// and one with placeholders is made in the world's scratch folder.
pub fn bake_for_reading(
    world: &SourceWorld,
    folder: &Path,
    steps: &BakeSteps,
    progress: Progress,
) -> Result<(PathBuf, BakeReport)> {
    let scratch = world.folder().join(PLACEHOLDER_FOLDER);
    let strict = BakeOptions { steps: steps.clone(), ..BakeOptions::default() };
    let keep_going = BakeOptions { keep_going: true, ..strict.clone() };
    let bake_with_placeholders = |output: &Path| {
        bake(world, output, keep_going.clone(), progress).map(|report| (output.to_owned(), report))
    };

    // `bake --keep-going` has left no good bake to protect.
    if has_errors(folder) {
        return bake_with_placeholders(folder);
    }

    // A world that had errors last time probably has them still. Some are found only after the
    // ground is baked, so trying `folder` first would repeat that work on every command.
    if has_errors(&scratch) {
        let (output, report) = bake_with_placeholders(&scratch)?;
        if !report.errors.is_empty() {
            return Ok((output, report));
        }
    }

    match bake(world, folder, strict, progress) {
        Ok(report) => Ok((folder.to_owned(), report)),
        Err(error) => {
            if !scratch.join(MANIFEST_FILE).exists() {
                share_files(folder, &scratch);
            }
            let (output, report) = bake_with_placeholders(&scratch)?;
            // With no error in the world, the failure was one of writing, such as a full disk.
            if report.errors.is_empty() { Err(error) } else { Ok((output, report)) }
        }
    }
}

/// Whether `folder` holds a bake that passed over errors.
fn has_errors(folder: &Path) -> bool {
    BakedWorld::open(folder).is_ok_and(|baked| baked.manifest().error_count > 0)
}

/// Hard-links a bake's files into another folder, so that a bake there can reuse them.
///
/// A bake replaces files and never writes into them, so the first folder cannot be affected. A file
/// that cannot be linked is simply baked again.
fn share_files(from: &Path, to: &Path) {
    let data = WalkDir::new(from.join(DATA_FOLDER)).into_iter().flatten();
    for file in data.map(walkdir::DirEntry::into_path).chain([from.join(MANIFEST_FILE)]) {
        if let Ok(within) = file.strip_prefix(from)
            && file.is_file()
        {
            let link = to.join(within);
            fs::create_dir_all(link.with_file_name("")).ok();
            fs::hard_link(&file, link).ok();
        }
    }
}
