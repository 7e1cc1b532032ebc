//! `wold check`.

use std::path::Path;

use anyhow::{Result, bail};
use wold_baked::BakedWorld;
use wold_core::Error;
use wold_format::MANIFEST_FILE;

use super::team;
use crate::command_line::bake_steps;
use crate::open;

/// Prints every error in a world and in its bake, and fails if there is one.
pub(super) fn run(world: &Path) -> Result<()> {
    let folder = open::folder(world);
    let is_baked = open::is_baked(folder);
    let mut errors = if is_baked { Vec::new() } else { wold_bake::check(folder, &bake_steps()) };
    let source_has_errors = !errors.is_empty();
    team::warn_if_not_set_up(folder);
    errors.extend(team::conflict_errors(folder));
    let bake = if is_baked { folder.to_owned() } else { open::bake_folder(folder) };
    errors.extend(check_bake(&bake, source_has_errors));

    for duplicates in wold_source::duplicate_assets(folder)? {
        eprintln!("warning: these duplicate assets should be one: {}", duplicates.join(", "));
        eprintln!("  help: name the first everywhere, and delete the rest");
    }
    if !is_baked {
        for warning in wold_bake::warnings(folder) {
            eprintln!("warning: {warning}");
        }
    }
    for error in &errors {
        eprintln!("error: {error}");
    }
    match errors.len() {
        0 => eprintln!("{} has no errors", folder.display()),
        1 => bail!("{} has 1 error", folder.display()),
        count => bail!("{} has {count} errors", folder.display()),
    }
    Ok(())
}

/// The errors in the baked world in `folder`, if there is one.
fn check_bake(folder: &Path, source_has_errors: bool) -> Vec<Error> {
    if !folder.join(MANIFEST_FILE).exists() {
        return Vec::new();
    }
    let world = match BakedWorld::open(folder) {
        Ok(world) => world,
        Err(error) => return vec![error],
    };
    let mut errors = world.check();
    errors.extend(wold_bake::check_meta_files(world.folder()));
    // The errors that the bake has recorded would only repeat the source's.
    if source_has_errors {
        let recorded = world.recorded_errors();
        errors.retain(|error| !recorded.contains(error));
    }
    errors
}
