//! Keeps a copy of a file before a merge replaces work that is in no commit.

use std::fs;
use std::path::Path;

use wold_core::{IoContext, Result, replace_file};
use wold_merge::Version;

use crate::git::printable;
use crate::{Notify, Repository};

/// Each backup has a numbered folder in this one, so none overwrites another.
const BACKUPS: &str = ".wold/replaced";

impl Repository {
    /// Copies one of the world's files as it is now, if it is there, and says where and `why`.
    pub(crate) fn back_up(&self, path: &str, why: &str, notify: Notify) -> Result<()> {
        let Some(bytes) = self.read_on_disk(path)? else { return Ok(()) };
        let backups = self.folder().join(BACKUPS);
        fs::create_dir_all(&backups).in_file(&backups)?;
        let entries = fs::read_dir(&backups).in_file(&backups)?.flatten();
        let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
        let next_number = u64::from(numbers.max().unwrap_or(0)) + 1;
        let folder = backups.join(next_number.to_string());
        fs::create_dir(&folder).in_file(&folder)?;

        let copy = folder.join(path);
        write_or_remove(&copy, Some(&bytes))?;
        notify(printable(&format!("{path} {why}; a backup of it is at {}", copy.display())));
        Ok(())
    }
}

/// Replaces a file and keeps its permissions, or with `None` removes it.
pub(crate) fn write_or_remove(file: &Path, bytes: Version) -> Result<()> {
    let Some(bytes) = bytes else { return fs::remove_file(file).in_file(file) };
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder).in_file(folder)?;
    }
    let old = fs::metadata(file).ok();
    replace_file(file, bytes)?;
    match old {
        Some(old) => fs::set_permissions(file, old.permissions()).in_file(file),
        None => Ok(()),
    }
}
