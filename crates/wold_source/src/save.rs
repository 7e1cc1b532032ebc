//! All-or-nothing saves of several files.
//!
//! Files are written under `.wold/staged` and flushed. Renaming that folder to `.wold/committed`
//! is the one moment at which the save happens; its files then move into place. After a death,
//! whoever comes next discards what is staged, or finishes moving what is committed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{io, thread};

use wold_core::{Error, IoContext, Result, patiently};

const SCRATCH: &str = ".wold";
const STAGED: &str = ".wold/staged";
const COMMITTED: &str = ".wold/committed";
/// Among the staged files, an empty one in this folder stands for the removal of its namesake.
const REMOVED: &str = ".removed";
/// Flushes wait on the disk, which serves many at once about as fast as one.
const FLUSH_THREADS: usize = 16;

/// Keeps saves out of a world until it is dropped.
#[derive(Debug)]
pub struct ReadLock {
    _file: Option<File>,
}

impl ReadLock {
    /// Waits for a save that is under way. A folder that cannot be written needs no lock.
    #[doc(hidden)]
    pub fn take(world: &Path) -> Self {
        Self { _file: lock_file(world).ok().filter(|file| file.lock_shared().is_ok()) }
    }
}

/// A save under way. Dropping it leaves the world as it was.
pub(crate) struct Save {
    world: PathBuf,
    /// The outermost folder that was made for it.
    made: Option<PathBuf>,
    lock: Option<File>,
}

impl Save {
    /// Waits for other saves and bakes, and makes the world's folder if need be.
    pub(crate) fn begin(world: &Path) -> Result<Self> {
        let scratch = world.join(SCRATCH);
        let missing = scratch
            .ancestors()
            .take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists());
        let mut save =
            Self { world: world.to_owned(), made: missing.last().map(Path::to_owned), lock: None };
        fs::create_dir_all(world).in_file(world)?;
        save.lock = Some(lock_and_recover(world)?);
        operation(|| fs::create_dir(world.join(STAGED))).in_file(world)?;
        Ok(save)
    }

    /// The same as [`Self::begin`], but it fails instead of waiting.
    pub(crate) fn begin_at_once(world: &Path) -> Result<Self> {
        if let Err(fs::TryLockError::WouldBlock) = lock_file(world).in_file(world)?.try_lock() {
            return Err(Error::new(
                world,
                "the world is being baked or saved",
                "try again when that is done",
            ));
        }
        Self::begin(world)
    }

    /// A folder for temporary files, on the world's own disk.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.world.join(SCRATCH)
    }

    /// Stages a file, by its path within the world, unless it already holds these bytes.
    pub(crate) fn write(&self, within: &Path, bytes: &[u8]) -> Result<()> {
        if fs::read(self.world.join(within)).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        self.stage(within, bytes).in_file(self.world.join(within))
    }

    /// Stages the removal of a file, if it is there.
    pub(crate) fn remove(&self, within: &Path) -> Result<()> {
        let file = self.world.join(within);
        if file.exists() {
            self.stage(&Path::new(REMOVED).join(within), &[]).in_file(file)
        } else {
            Ok(())
        }
    }

    /// Stages a file, or with `None` its removal.
    pub(crate) fn put(&self, within: &str, bytes: Option<Vec<u8>>) -> Result<()> {
        bytes.map_or_else(
            || self.remove(within.as_ref()),
            |bytes| self.write(within.as_ref(), &bytes),
        )
    }

    fn stage(&self, within: &Path, bytes: &[u8]) -> io::Result<()> {
        let file = self.world.join(STAGED).join(within);
        let write = || operation(|| fs::write(&file, bytes));
        write().or_else(|error| {
            if error.kind() == io::ErrorKind::NotFound {
                make_parent(&file).and_then(|()| write())
            } else {
                Err(error)
            }
        })
    }

    /// The paths within the world of the files that it would replace or remove.
    pub(crate) fn paths(&self) -> Result<Vec<String>> {
        let staged = self.world.join(STAGED);
        let within = |file: &PathBuf| {
            let path = file
                .strip_prefix(staged.join(REMOVED))
                .or(file.strip_prefix(&staged))
                .unwrap_or(file);
            crate::assets::tidy(&path.to_string_lossy())
        };
        Ok(contents(&staged).in_file(&staged)?.0.iter().map(within).collect())
    }

    pub(crate) fn commit(mut self) -> Result<()> {
        // Once it is sealed there is no going back, so a file that is held must be found first.
        for file in self.paths()?.iter().map(|path| self.world.join(path)) {
            check_replaceable(&file).in_file(&file)?;
        }

        self.seal()?;
        move_into_place(&self.world)
    }

    fn seal(&mut self) -> Result<()> {
        let staged = self.world.join(STAGED);
        let (files, folders) = contents(&staged).in_file(&staged)?;
        operation(|| {
            thread::scope(|scope| {
                let flush = |files: &[PathBuf]| {
                    files
                        .iter()
                        .try_for_each(|file| File::options().write(true).open(file)?.sync_data())
                };
                let shares = files.chunks(files.len() / FLUSH_THREADS + 1);
                let threads: Vec<_> =
                    shares.map(|share| scope.spawn(move || flush(share))).collect();
                threads
                    .into_iter()
                    .try_for_each(|thread| thread.join().expect("flushing does not panic"))
            })
        })
        .in_file(&staged)?;
        folders.iter().for_each(|folder| flush_folder(folder));
        operation(|| fs::rename(&staged, self.world.join(COMMITTED))).in_file(&staged)?;
        flush_folder(&self.scratch());
        self.made = None;
        Ok(())
    }
}

impl Drop for Save {
    fn drop(&mut self) {
        if self.lock.is_some() {
            operation(|| fs::remove_dir_all(self.world.join(STAGED))).ok();
        }
        // Only empty folders go, in case another process has begun to use them.
        if let Some(made) = &self.made {
            self.lock = None;
            let scratch = self.scratch();
            fs::remove_file(scratch.join("lock")).ok();
            for folder in scratch.ancestors().take_while(|folder| folder.starts_with(made)) {
                fs::remove_dir(folder).ok();
            }
        }
    }
}

/// Finishes a save that was interrupted after its commit.
pub(crate) fn recover(world: &Path) -> Result<()> {
    if world.join(COMMITTED).exists() { lock_and_recover(world).map(drop) } else { Ok(()) }
}

fn lock_and_recover(world: &Path) -> Result<File> {
    let lock = lock_file(world).and_then(|file| file.lock().map(|()| file)).in_file(world)?;
    fs::remove_dir_all(world.join(STAGED)).ok();
    if world.join(COMMITTED).exists() {
        move_into_place(world)?;
    }
    Ok(lock)
}

fn lock_file(world: &Path) -> io::Result<File> {
    fs::create_dir_all(world.join(SCRATCH))?;
    File::options().read(true).append(true).create(true).open(world.join(SCRATCH).join("lock"))
}

fn move_into_place(world: &Path) -> Result<()> {
    let committed = world.join(COMMITTED);
    let (files, mut folders) = contents(&committed).in_file(&committed)?;
    let removed = committed.join(REMOVED);
    let target = |path: &Path| {
        world.join(path.strip_prefix(&removed).or(path.strip_prefix(&committed)).unwrap_or(path))
    };
    let (removals, files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.starts_with(&removed));
    // Removals go first and then their notes, since some disks take `A` and `a` for one name.
    for note in &removals {
        let outcome = operation(|| fs::remove_file(target(note)));
        outcome
            .or_else(
                |error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) },
            )
            .in_file(target(note))?;
        target(note).parent().map(fs::remove_dir);
        operation(|| fs::remove_file(note)).in_file(note)?;
    }
    folders.retain(|folder| !folder.starts_with(&removed));
    for folder in folders.iter().map(|folder| target(folder)) {
        operation(|| fs::create_dir_all(&folder)).in_file(&folder)?;
    }
    for file in &files {
        operation(|| fs::rename(file, target(file))).in_file(target(file))?;
    }
    folders.iter().for_each(|folder| flush_folder(&target(folder)));
    operation(|| fs::remove_dir_all(&committed)).in_file(&committed)
}

/// Each change to the disk goes through here, so that tests can fail any one of them.
fn operation(mut change: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    patiently(|| {
        #[cfg(test)]
        sabotage::strike()?;
        change()
    })
}

/// Fails if another program keeps a file from being replaced. Only Windows lets it.
fn check_replaceable(file: &Path) -> io::Result<()> {
    #[cfg(windows)]
    if file.is_file() {
        use std::os::windows::fs::OpenOptionsExt;
        const DELETE: u32 = 0x1_0000;
        patiently(|| File::options().access_mode(DELETE).open(file))?;
    }
    if file.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(()) }
}

/// Every file beneath `root`, and every folder, `root` first.
fn contents(root: &Path) -> io::Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut files, mut folders) = (Vec::new(), vec![root.to_owned()]);
    let mut visited = 0;
    while let Some(folder) = folders.get(visited) {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() { &mut folders } else { &mut files }.push(entry.path());
        }
        visited += 1;
    }
    Ok((files, folders))
}

fn make_parent(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), |folder| operation(|| fs::create_dir_all(folder)))
}

/// Windows cannot open a folder, and does not need to.
fn flush_folder(folder: &Path) {
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
}

#[cfg(test)]
pub(crate) mod sabotage {
    use std::cell::Cell;
    use std::io;

    thread_local! {
        /// How many more operations succeed, and whether none does after that, as in a process that has died.
        pub(crate) static PLAN: Cell<Option<(usize, bool)>> = const { Cell::new(None) };
    }

    pub(super) fn strike() -> io::Result<()> {
        match PLAN.get() {
            None => return Ok(()),
            Some((0, dies)) => PLAN.set(dies.then_some((0, true))),
            Some((left, dies)) => {
                PLAN.set(Some((left - 1, dies)));
                return Ok(());
            }
        }
        Err(io::ErrorKind::StorageFull.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [&str; 3] = ["a", "deep/er/b", "c"];

    fn staged(world: &Path, text: &str) -> Save {
        let save = Save::begin(world).unwrap();
        FILES.iter().for_each(|file| save.write(Path::new(file), text.as_bytes()).unwrap());
        save
    }

    fn texts(world: &Path) -> [String; 3] {
        FILES.map(|file| fs::read_to_string(world.join(file)).unwrap())
    }

    #[test]
    fn a_death_before_the_commit_changes_nothing() {
        let world = tempfile::tempdir().unwrap();
        staged(world.path(), "old").commit().unwrap();
        let mut dying = staged(world.path(), "new");
        dying.lock = None;
        drop(dying);
        assert!(world.path().join(STAGED).exists());
        Save::begin(world.path()).unwrap().commit().unwrap();
        assert_eq!(texts(world.path()), ["old"; 3]);
    }

    #[test]
    fn a_death_after_any_number_of_moves_is_finished_later() {
        for moved in 0..=FILES.len() {
            let world = tempfile::tempdir().unwrap();
            staged(world.path(), "old").commit().unwrap();
            staged(world.path(), "new").seal().unwrap();
            for file in &FILES[..moved] {
                fs::rename(world.path().join(COMMITTED).join(file), world.path().join(file))
                    .unwrap();
            }
            recover(world.path()).unwrap();
            assert_eq!(texts(world.path()), ["new"; 3]);
        }
    }

    #[test]
    fn an_abandoned_first_save_leaves_no_folder() {
        let outside = tempfile::tempdir().unwrap();
        drop(staged(&outside.path().join("new/world"), "x"));
        assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
    }
}
