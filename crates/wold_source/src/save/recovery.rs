//! Rolls back a save whose process died, and tells the user what that did.

use std::fs;
use std::path::{Path, PathBuf};

use wold_core::{Error, IoContext, Result};

use super::undo_log::{RolledBack, UndoLog};
use super::{OLD_FILES, ReadLock, STAGED, disk, lock, unlogged};

/// What the latest recovery did. It waits here until a command or the editor has shown it.
const REPORT: &str = ".wold/recovery.txt";
/// Holds a numbered folder for each recovery that had files to keep.
const KEPT: &str = ".wold/interrupted";

/// Rolls back an interrupted save of the world in `folder`, and gives a warning to show the user.
///
/// The warning says what was restored, or why it cannot be. Opening a world rolls back too, and
/// leaves its warning for the next call of this function.
pub fn recover(folder: &Path) -> Option<Error> {
    if let Err(error) = roll_back_interrupted(folder) {
        return Some(error);
    }
    let file = folder.join(REPORT);
    let report = fs::read_to_string(&file).ok()?;
    fs::remove_file(&file).ok();
    let (cause, help) = report.rsplit_once('\n')?;
    Some(Error::new(folder, cause, help))
}

/// Whether a save of `world` is moving its files now, or was interrupted while it did.
pub(crate) fn is_unfinished(world: &Path) -> bool {
    UndoLog::exists(world) || unlogged::exists(world)
}

/// Waits for a save that is moving its files, and rolls it back if its process has died.
pub(crate) fn roll_back_interrupted(world: &Path) -> Result<()> {
    if !is_unfinished(world) {
        return Ok(());
    }
    drop(ReadLock::take(world));
    // Waiting for the exclusive lock could wait for a read lock of this very process.
    match lock::try_exclusive(world).in_file(world)? {
        Some(_lock) => roll_back_while_locked(world),
        None => {
            // Another process may be rolling back.
            drop(ReadLock::take(world));
            Ok(())
        }
    }
}

/// Rolls back an interrupted save, if there is one. The caller holds the exclusive lock.
pub(super) fn roll_back_while_locked(world: &Path) -> Result<()> {
    if UndoLog::exists(world) {
        let outcome = UndoLog::read(world)?.roll_back(world).map_err(|mut error| {
            error.cause = format!("an interrupted save cannot be undone: {}", error.cause);
            error
        })?;
        report_roll_back(world, &outcome);
        fs::remove_dir_all(world.join(STAGED)).ok();
    }
    if unlogged::exists(world) {
        unlogged::finish_or_set_aside(world)?;
    }
    Ok(())
}

/// Leaves a warning of what was rolled back, and keeps the old versions of what was left alone.
fn report_roll_back(world: &Path, outcome: &RolledBack) {
    let mut cause = "a save was interrupted, and has been undone".to_owned();
    if !outcome.restored.is_empty() {
        cause += &format!("; back as before it: {}", summarise(&outcome.restored));
    }
    if !outcome.changed_since.is_empty() {
        cause += &format!("; changed since, and left alone: {}", summarise(&outcome.changed_since));
    }
    let kept = unused_folder(world);
    for path in &outcome.changed_since {
        let backup = world.join(OLD_FILES).join(path);
        if backup.exists() {
            disk::replace(&backup, &kept.join(path)).ok();
        }
    }
    if kept.exists() {
        cause += &format!("; their versions from before the save are in {}", kept.display());
    }
    report(world, &cause, "make that change again, if you still want it");
}

/// Leaves a warning for [`recover`] to give.
pub(super) fn report(world: &Path, cause: &str, help: &str) {
    fs::write(world.join(REPORT), format!("{cause}\n{help}")).ok();
}

/// A folder for the files that a recovery keeps, which no earlier one has used.
pub(super) fn unused_folder(world: &Path) -> PathBuf {
    let mut numbered = (1..).map(|number: u32| world.join(KEPT).join(number.to_string()));
    numbered.find(|folder| !folder.exists()).expect("some number is free")
}

/// The first few paths, and how many more there are.
pub(super) fn summarise(paths: &[String]) -> String {
    const MOST_NAMED: usize = 5;
    match paths.split_at_checked(MOST_NAMED) {
        Some((named, rest)) if !rest.is_empty() => {
            format!("{} and {} more", named.join(", "), rest.len())
        }
        _ => paths.join(", "),
    }
}
