//! The list of what a save changes, which is on the disk for as long as it may have to be undone.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, FileFormat, IoContext, Result};

use super::disk::{self, operation};
use super::{NEW_FILES, OLD_FILES, REMOVALS, SCRATCH, STAGED};
use crate::assets::{folders_of, has_link};

const FILE: &str = ".wold/staged/undo.log";
const FORMAT: FileFormat = FileFormat {
    magic: *b"WOLDUNDO",
    version: 1,
    name: "log of an interrupted save",
    help: "copy what you need from .wold/staged/old, and then delete .wold/staged",
};

/// All that is needed to roll one save back.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct UndoLog {
    /// A hash of where the world lay. A log that came with a download must not follow its links.
    location: ContentId,
    /// Removals come first, since some disks take `A` and `a` for one name.
    changes: Vec<FileChange>,
    /// The folders that the save makes, each before those inside it.
    new_folders: BTreeSet<String>,
}

/// One file that a save writes or removes.
#[derive(Debug, Serialize, Deserialize)]
struct FileChange {
    /// The file's path within the world.
    path: String,
    /// Whether there was such a file before. If so, it is kept under [`OLD_FILES`].
    existed: bool,
    /// What the save writes there, or `None` if it removes the file.
    new_content: Option<ContentId>,
}

/// What rolling a save back did, by paths within the world.
#[derive(Debug, Default)]
pub(super) struct RolledBack {
    /// The files that are again as they were before the save.
    pub(super) restored: Vec<String>,
    /// The files that were left alone, because someone has changed them since.
    pub(super) changed_since: Vec<String>,
}

impl FileChange {
    /// The file on disk that changes. A write goes through a link, and a removal does not.
    fn target(&self, world: &Path) -> Result<PathBuf> {
        let file = world.join(&self.path);
        if self.new_content.is_some() { disk::follow_link(file) } else { Ok(file) }
    }

    /// Where the new version waits until it is moved into place.
    fn staged(&self, world: &Path) -> PathBuf {
        world.join(NEW_FILES).join(&self.path)
    }

    /// Where the old version is kept until the save commits.
    fn backup(&self, world: &Path) -> PathBuf {
        world.join(OLD_FILES).join(&self.path)
    }
}

impl UndoLog {
    /// Whether a save of `world` is moving its files now, or was interrupted while it did.
    pub(super) fn exists(world: &Path) -> bool {
        world.join(FILE).exists()
    }

    /// Reads the log that an interrupted save has left.
    pub(super) fn read(world: &Path) -> Result<Self> {
        let file = world.join(FILE);
        let log: Self = FORMAT.decode(&fs::read(&file).in_file(&file)?, &file)?;
        let has_moved = log.location != location(world)?;
        let paths = log.changes.iter().map(|change| &change.path).chain(&log.new_folders);
        for path in paths {
            if !is_plain(path) || (has_moved && has_link(world, path)) {
                return Err(FORMAT.damaged(&file, format!("`{path}` leads out of the world")));
            }
        }
        Ok(log)
    }

    /// Checks that each staged change may be made, and keeps the old files. The world does not change.
    pub(super) fn prepare(world: &Path, began: SystemTime) -> Result<Self> {
        let backups = world.join(OLD_FILES);
        operation(|| fs::create_dir(&backups)).in_file(&backups)?;
        let now = disk::modified(&backups).in_file(&backups)?;
        let mut log = Self {
            location: location(world)?,
            changes: staged_changes(world)?,
            new_folders: BTreeSet::new(),
        };
        let mut staged_files = Vec::new();
        for change in &log.changes {
            let target = change.target(world)?;
            let backup = change.backup(world);
            if change.existed && !backup.exists() {
                check_replaceable(&target, began, now)?;
                disk::link_or_copy(&target, &backup).in_file(&target)?;
            }
            if change.new_content.is_none() {
                continue;
            }
            let staged = change.staged(world);
            if change.existed {
                let permissions = fs::metadata(&target).in_file(&target)?.permissions();
                // Some disks have no permissions to keep.
                fs::set_permissions(&staged, permissions).ok();
            }
            staged_files.push(staged);
            let missing = folders_of(&change.path).filter(|folder| !world.join(folder).exists());
            log.new_folders.extend(missing.map(String::from));
        }
        disk::flush_files(&staged_files).in_file(world.join(STAGED))?;
        log.flush_folders(&backups);
        Ok(log)
    }

    /// Writes the log, moves the staged files into place, and commits by deleting the log.
    pub(super) fn apply(&self, world: &Path) -> Result<()> {
        self.write(world)?;
        for change in &self.changes {
            let target = change.target(world)?;
            if change.new_content.is_some() {
                disk::replace(&change.staged(world), &target).in_file(&target)?;
            } else {
                operation(|| fs::remove_file(&target)).in_file(&target)?;
                // This fails, as it should, unless the folder is now empty.
                if let Some(folder) = target.parent() {
                    fs::remove_dir(folder).ok();
                }
            }
        }
        self.flush_folders(world);
        delete(world)
    }

    /// Restores each file that still is as the save left it, and then deletes the log.
    ///
    /// It goes by what the files hold, so it can be interrupted and run again.
    pub(super) fn roll_back(&self, world: &Path) -> Result<RolledBack> {
        let mut outcome = RolledBack::default();
        for change in self.changes.iter().rev() {
            let Ok(target) = change.target(world) else { continue };
            let backup = change.backup(world);
            let content = content_of(&target)?;
            if content != change.new_content {
                // A removed file that is back, and a restored one, have nothing left to undo.
                let is_undone =
                    change.new_content.is_none() || (change.existed && !backup.exists());
                if !is_undone && content != content_of(&backup)? {
                    outcome.changed_since.push(change.path.clone());
                }
                continue;
            }
            if !change.existed {
                operation(|| fs::remove_file(&target)).in_file(&target)?;
            } else if backup.symlink_metadata().is_ok() {
                disk::replace(&backup, &target).in_file(&target)?;
            } else {
                continue;
            }
            outcome.restored.push(change.path.clone());
        }
        for folder in self.new_folders.iter().rev() {
            fs::remove_dir(world.join(folder)).ok();
        }
        self.flush_folders(world);
        delete(world)?;
        outcome.restored.sort();
        outcome.changed_since.sort();
        Ok(outcome)
    }

    /// Writes the log. It appears whole or not at all, and is on the disk before any file of the world changes.
    fn write(&self, world: &Path) -> Result<()> {
        let file = world.join(FILE);
        let part = file.with_extension("part");
        let (bytes, _) = FORMAT.encode(self);
        operation(|| fs::write(&part, &bytes)).in_file(&file)?;
        disk::flush_files(std::slice::from_ref(&part)).in_file(&file)?;
        operation(|| fs::rename(&part, &file)).in_file(&file)?;
        disk::flush_folder(&world.join(STAGED));
        disk::flush_folder(&world.join(SCRATCH));
        Ok(())
    }

    /// Flushes `root`, and each folder beneath it that leads to one of the changed paths.
    fn flush_folders(&self, root: &Path) {
        let folders: BTreeSet<&str> =
            self.changes.iter().flat_map(|change| folders_of(&change.path)).collect();
        for folder in folders {
            disk::flush_folder(&root.join(folder));
        }
        disk::flush_folder(root);
    }
}

/// Deletes the log, if there is one.
fn delete(world: &Path) -> Result<()> {
    let file = world.join(FILE);
    if file.exists() {
        operation(|| fs::remove_file(&file)).in_file(&file)?;
        disk::flush_folder(&world.join(STAGED));
    }
    Ok(())
}

/// Lists what lies in the staging folder, the removals first.
fn staged_changes(world: &Path) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for path in disk::files_beneath(&world.join(REMOVALS))? {
        changes.push(FileChange { path, existed: true, new_content: None });
    }
    let new_files = world.join(NEW_FILES);
    let writes = disk::files_beneath(&new_files)?.into_par_iter().map(|path| {
        let new_content = content_of(&new_files.join(&path))?;
        Ok(FileChange { existed: world.join(&path).exists(), path, new_content })
    });
    changes.extend(writes.collect::<Result<Vec<FileChange>>>()?);
    Ok(changes)
}

/// Refuses a folder, a read-only file, and a file that was written between `began` and `now`.
fn check_replaceable(file: &Path, began: SystemTime, now: SystemTime) -> Result<()> {
    let metadata = fs::metadata(file).in_file(file)?;
    if metadata.is_dir() {
        return Err(ErrorKind::IsADirectory.into()).in_file(file);
    }
    // A rename would replace it all the same, since that needs only the folder's permission.
    if metadata.permissions().readonly() {
        let help = "make it writable, or check it out if your version control locks files";
        return Err(Error::new(file, "this file is read-only, so nothing was saved", help));
    }
    let modified = metadata.modified().in_file(file)?;
    if began < modified && modified <= now {
        let cause = "another program changed this file during the save, so nothing was saved";
        return Err(Error::new(file, cause, "try again"));
    }
    #[cfg(windows)]
    disk::check_not_held(file).in_file(file)?;
    Ok(())
}

/// The id of what a file holds, or `None` if there is no such file.
fn content_of(file: &Path) -> Result<Option<ContentId>> {
    match File::open(file).and_then(ContentId::of_reader) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        content => content.map(Some).in_file(file),
    }
}

/// A hash of the real path of a world.
fn location(world: &Path) -> Result<ContentId> {
    let folder = world.join(".").canonicalize().in_file(world)?;
    Ok(ContentId::of(folder.as_os_str().as_encoded_bytes()))
}

/// Whether a path has only names in it: no root, drive or `..`.
fn is_plain(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}
