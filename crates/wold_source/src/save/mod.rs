//! All-or-nothing saves of several files.
//!
//! A save stages its new files under `.wold/staged`, keeps the files that it will replace beside
//! them, and writes an undo log. It then moves the new files into place. Deleting the log is the
//! commit. A save that fails before that is rolled back at once, and one whose process dies is
//! rolled back by the next command. So a save takes effect only if it reports success.

mod disk;
mod lock;
mod recovery;
#[cfg(test)]
mod tests;
mod undo_log;
mod unlogged;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use wold_core::{Error, IoContext, Result};

use self::disk::operation;
#[cfg(test)]
pub(crate) use self::disk::sabotage;
pub use self::lock::ReadLock;
pub use self::recovery::recover;
pub(crate) use self::recovery::{is_unfinished, roll_back_interrupted};
use self::undo_log::UndoLog;

/// The folder for all that Wold keeps in a world, and that is no part of the world's content.
const SCRATCH: &str = ".wold";
/// The folder of the save that is under way.
const STAGED: &str = ".wold/staged";
/// The files that the save writes, by their paths within the world.
const NEW_FILES: &str = ".wold/staged/new";
/// An empty file for each one that the save removes.
const REMOVALS: &str = ".wold/staged/removed";
/// The files that the save replaces or removes, as they were before it.
const OLD_FILES: &str = ".wold/staged/old";

/// A save under way, which changes all of its files or none.
///
/// Stage files with [`Self::write`] and [`Self::remove`], from any thread, and then [`Self::commit`].
/// Dropping it before that leaves the world as it was. While it lives, other saves and bakes wait.
#[derive(Debug)]
pub struct Save {
    world: PathBuf,
    /// The outermost folder that was made for the save, which goes again unless it commits.
    made_folder: Option<PathBuf>,
    /// The world's exclusive lock, unless the caller holds that.
    lock: Option<File>,
    /// When the save began, by the clock of the world's disk.
    began: SystemTime,
}

impl Save {
    /// Begins a save of the world in a folder. It waits for other saves and bakes, and makes the world's folder if need be.
    pub fn begin(world: &Path) -> Result<Self> {
        let scratch = world.join(SCRATCH);
        let missing_folders = scratch
            .ancestors()
            .take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists());
        let mut save = Self {
            world: world.to_owned(),
            made_folder: missing_folders.last().map(Path::to_owned),
            lock: None,
            began: SystemTime::UNIX_EPOCH,
        };
        fs::create_dir_all(world).in_file(world)?;
        save.lock = Some(lock::exclusive(world).in_file(world)?);
        recovery::roll_back_while_locked(world)?;
        save.start_staging()?;
        Ok(save)
    }

    /// Begins a save, but fails if it would have to wait for another save or a bake.
    pub(crate) fn begin_at_once(world: &Path) -> Result<Self> {
        if lock::try_exclusive(world).in_file(world)?.is_none() {
            let cause = "the world is being baked or saved";
            return Err(Error::new(world, cause, "try again when that is done"));
        }
        Self::begin(world)
    }

    /// Makes empty staging folders, and notes the time.
    fn start_staging(&mut self) -> Result<()> {
        // A process that died before it wrote its undo log has changed nothing in the world.
        fs::remove_dir_all(self.world.join(STAGED)).ok();
        operation(|| fs::create_dir(self.world.join(STAGED))).in_file(&self.world)?;
        for folder in [NEW_FILES, REMOVALS] {
            operation(|| fs::create_dir(self.world.join(folder))).in_file(&self.world)?;
        }
        self.began = disk::modified(&self.world.join(STAGED)).in_file(&self.world)?;
        Ok(())
    }

    /// A folder for temporary files, on the world's own disk.
    pub fn scratch(&self) -> PathBuf {
        self.world.join(SCRATCH)
    }

    /// Stages a file, by its path within the world, unless it already holds these bytes.
    pub fn write(&self, within: &Path, bytes: &[u8]) -> Result<()> {
        let file = self.world.join(within);
        let old_bytes = fs::read(&file).ok();
        if old_bytes.as_deref() == Some(bytes) {
            return Ok(());
        }
        // An import replaces a damaged sector unread. A link must not lead that to any other file.
        let changes_kind =
            old_bytes.is_some_and(|old| old.starts_with(b"WOLD") != bytes.starts_with(b"WOLD"));
        if changes_kind && file.is_symlink() {
            return Err(Error::new(
                file,
                "this links to a file of another kind",
                "delete the link",
            ));
        }
        stage(&self.world.join(NEW_FILES).join(within), bytes).in_file(file)
    }

    /// Stages the removal of a file, if it is there. Of a link, only the link goes.
    pub fn remove(&self, within: &Path) -> Result<()> {
        let file = self.world.join(within);
        if !file.exists() {
            return Ok(());
        }
        stage(&self.world.join(REMOVALS).join(within), &[]).in_file(file)
    }

    /// Stages a file, or with `None` its removal.
    pub fn put(&self, within: &str, bytes: Option<Vec<u8>>) -> Result<()> {
        match bytes {
            Some(bytes) => self.write(within.as_ref(), &bytes),
            None => self.remove(within.as_ref()),
        }
    }

    /// The paths within the world of the files that the save would write or remove.
    pub fn paths(&self) -> Result<Vec<String>> {
        let mut paths = disk::files_beneath(&self.world.join(NEW_FILES))?;
        paths.extend(disk::files_beneath(&self.world.join(REMOVALS))?);
        Ok(paths)
    }

    /// Makes all the staged changes, or else none of them.
    pub fn commit(mut self) -> Result<()> {
        let log = UndoLog::prepare(&self.world, self.began)?;
        if let Err(mut error) = log.apply(&self.world) {
            if log.roll_back(&self.world).is_err() {
                error.cause += "; the next command undoes what was written of this save";
            }
            return Err(error);
        }
        self.made_folder = None;
        Ok(())
    }
}

impl Drop for Save {
    fn drop(&mut self) {
        // While there is an undo log, the staged folder holds what the next command must restore.
        if self.lock.is_some() && !UndoLog::exists(&self.world) {
            operation(|| fs::remove_dir_all(self.world.join(STAGED))).ok();
        }
        // Only empty folders go, in case another process has begun to use them.
        if let Some(made_folder) = &self.made_folder {
            self.lock = None;
            let scratch = self.scratch();
            fs::remove_file(self.world.join(lock::FILE)).ok();
            for folder in scratch.ancestors().take_while(|folder| folder.starts_with(made_folder)) {
                fs::remove_dir(folder).ok();
            }
        }
    }
}

/// Writes a file into the staging folder.
fn stage(file: &Path, bytes: &[u8]) -> io::Result<()> {
    disk::make_parent(file)?;
    operation(|| fs::write(file, bytes))
}
