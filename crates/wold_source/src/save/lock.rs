//! The lock that a save holds alone, and that bakes and other readers share.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

/// The lock file within a world.
pub(super) const FILE: &str = ".wold/lock";

/// Keeps saves out of a world until it is dropped.
#[derive(Debug)]
pub struct ReadLock {
    _file: Option<File>,
}

impl ReadLock {
    /// Takes the lock of the world in a folder, once no save is under way.
    ///
    /// A folder that cannot be written needs no lock.
    pub fn take(world: &Path) -> Self {
        Self { _file: open(world).ok().filter(|file| file.lock_shared().is_ok()) }
    }
}

/// Waits until no other save or reader holds the world, and holds it until the file is dropped.
pub(super) fn exclusive(world: &Path) -> io::Result<File> {
    let file = open(world)?;
    file.lock()?;
    Ok(file)
}

/// Holds the world until the file is dropped, or gives `None` if a save or a reader holds it now.
pub(super) fn try_exclusive(world: &Path) -> io::Result<Option<File>> {
    let file = open(world)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn open(world: &Path) -> io::Result<File> {
    fs::create_dir_all(world.join(super::SCRATCH))?;
    File::options().read(true).append(true).create(true).open(world.join(FILE))
}
