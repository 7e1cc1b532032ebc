//! Reads `.wold/committed`, in which Wold 0.1 left the rest of an interrupted save.
//!
//! Such a save has no undo log, so it cannot be rolled back. It is finished if nothing in the world
//! has changed since. Otherwise its files are set aside.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};
use wold_core::{IoContext, Result};

use super::recovery::{report, summarise, unused_folder};
use super::{Save, disk};
use crate::assets::has_link;

const FOLDER: &str = ".wold/committed";
/// An empty file in this folder of it stands for the removal of its namesake.
const REMOVED: &str = ".removed/";

/// Whether a world has the rest of such a save.
pub(super) fn exists(world: &Path) -> bool {
    world.join(FOLDER).exists()
}

/// Finishes the save or sets it aside, and reports which. The caller holds the exclusive lock.
pub(super) fn finish_or_set_aside(world: &Path) -> Result<()> {
    let folder = world.join(FOLDER);
    if !has_changed_since(world, &folder)
        && let Some(paths) = finish(world, &folder)
    {
        let cause = format!("an interrupted save has been finished: {}", summarise(&paths));
        report(world, &cause, "check that you want this change");
        return fs::remove_dir_all(&folder).in_file(&folder);
    }
    let kept = unused_folder(world);
    disk::make_parent(&kept).and_then(|()| fs::rename(&folder, &kept)).in_file(&folder)?;
    let cause = format!("an interrupted save was not finished; the rest is in {}", kept.display());
    report(world, &cause, "copy from there what you need, or make that change again");
    Ok(())
}

/// Whether any source file was written after the save stopped.
fn has_changed_since(world: &Path, save: &Path) -> bool {
    let modified =
        |entry: DirEntry| -> Option<SystemTime> { entry.metadata().ok()?.modified().ok() };
    // Moving a file out of a folder sets the folder's time, so folders count here.
    let stopped = WalkDir::new(save).into_iter().flatten().filter_map(modified).max();
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "baked"
    };
    let entries = WalkDir::new(world).min_depth(1).into_iter().filter_entry(is_source);
    let files = entries.flatten().filter(|entry| entry.file_type().is_file());
    let last_edited = files.filter_map(modified).max();
    last_edited > stopped
}

/// Makes the changes that are left, all or none, and gives their paths if it could.
fn finish(world: &Path, folder: &Path) -> Option<Vec<String>> {
    let mut save =
        Save { world: world.to_owned(), made_folder: None, lock: None, began: SystemTime::now() };
    save.start_staging().ok()?;
    for staged in disk::files_beneath(folder).ok()? {
        let removed = staged.strip_prefix(REMOVED);
        if has_link(world, removed.unwrap_or(&staged)) {
            return None;
        }
        match removed {
            Some(path) => save.remove(path.as_ref()).ok()?,
            None => save.write(staged.as_ref(), &fs::read(folder.join(&staged)).ok()?).ok()?,
        }
    }
    let paths = save.paths().ok()?;
    save.commit().ok()?;
    Some(paths)
}
