//! The file operations that saves are made of.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::SystemTime;

use walkdir::WalkDir;
use wold_core::{IoContext, Result, retry_while_in_use};

/// Flushes wait on the disk, which serves many at once about as fast as one.
const FLUSH_THREADS: usize = 16;

/// Makes one change to the disk. Every change goes through here, so that tests can fail any of them.
pub(super) fn operation(mut change: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    retry_while_in_use(|| {
        #[cfg(test)]
        sabotage::strike()?;
        change()
    })
}

/// The path from `folder` of each file beneath it, with forward slashes and in order.
pub(super) fn files_beneath(folder: &Path) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.map_err(io::Error::from).in_file(folder)?;
        if !entry.file_type().is_dir() {
            paths.push(crate::assets::path_within(folder, entry.path()));
        }
    }
    Ok(paths)
}

/// When a file or folder was last modified.
pub(super) fn modified(path: &Path) -> io::Result<SystemTime> {
    fs::metadata(path)?.modified()
}

/// Makes the folder that `file` is to lie in, unless it is there.
pub(super) fn make_parent(file: &Path) -> io::Result<()> {
    match file.parent() {
        Some(folder) if !folder.is_dir() => operation(|| fs::create_dir_all(folder)),
        _ => Ok(()),
    }
}

/// The file that a write to `file` must replace: the one that it links to, if it is a link.
pub(super) fn follow_link(file: PathBuf) -> Result<PathBuf> {
    if !file.is_symlink() {
        return Ok(file);
    }
    file.canonicalize().map_err(|error| {
        let cause = format!("this link leads nowhere: {error}");
        wold_core::Error::new(&file, cause, "correct the link, or delete it")
    })
}

/// Gives `file` a second name that outlasts its replacement, or else copies it there.
pub(super) fn link_or_copy(file: &Path, backup: &Path) -> io::Result<()> {
    make_parent(backup)?;
    // FAT has no hard links, and a linked layer may lie on another disk.
    operation(|| fs::hard_link(file, backup).or_else(|_| copy_and_flush(file, backup)))
}

/// Puts `file` in the place of `target` in one step, even if that lies on another disk.
pub(super) fn replace(file: &Path, target: &Path) -> io::Result<()> {
    make_parent(target)?;
    match operation(|| fs::rename(file, target)) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let name = target.file_name().unwrap_or_default().to_string_lossy();
            let neighbour = target.with_file_name(format!(".{name}.part"));
            let replaced = operation(|| copy_and_flush(file, &neighbour))
                .and_then(|()| operation(|| fs::rename(&neighbour, target)));
            if replaced.is_err() {
                fs::remove_file(&neighbour).ok();
            }
            replaced
        }
        renamed => renamed,
    }
}

fn copy_and_flush(file: &Path, copy: &Path) -> io::Result<()> {
    fs::copy(file, copy)?;
    flush_file(copy)
}

fn flush_file(file: &Path) -> io::Result<()> {
    File::options().write(true).open(file)?.sync_data()
}

/// Waits until the contents of all `files` are on the disk.
pub(super) fn flush_files(files: &[PathBuf]) -> io::Result<()> {
    operation(|| {
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for share in files.chunks(files.len() / FLUSH_THREADS + 1) {
                threads.push(scope.spawn(|| share.iter().try_for_each(|file| flush_file(file))));
            }
            for thread in threads {
                thread.join().expect("flushing does not panic")?;
            }
            Ok(())
        })
    })
}

/// Waits until a folder's list of names is on the disk. Windows cannot, and does not need to.
pub(super) fn flush_folder(folder: &Path) {
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
}

/// Fails if another program keeps a file from being replaced. Only Windows lets it.
#[cfg(windows)]
pub(super) fn check_not_held(file: &Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    const DELETE: u32 = 0x1_0000;
    retry_while_in_use(|| File::options().access_mode(DELETE).open(file)).map(drop)
}

/// Fault injection: lets a test fail the operation of its choice.
#[cfg(test)]
pub(crate) mod sabotage {
    use std::cell::Cell;
    use std::io;

    thread_local! {
        /// How many more operations succeed, and whether none does after that, as in a process that has died.
        pub(crate) static PLAN: Cell<Option<(usize, bool)>> = const { Cell::new(None) };
    }

    /// Counts one operation, and fails it if the plan says so.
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
