//! The folder that a bake writes to.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use wold_core::{ContentId, Error, IoContext, Result, replace_file};
use wold_format::{DATA_FOLDER, Kind, MANIFEST_FILE, Manifest, Packed, data_path, verify};

use crate::leftovers::{is_baked_file, is_partial_write, parse_data_path};

const LOCK_FILE: &str = ".lock";

/// A file in the store.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) id: ContentId,
    pub(crate) bytes: u32,
}

pub(crate) struct Store {
    /// Whether the files of the last bake are taken to be whole, without looking.
    pub(crate) is_trusted: bool,
    /// Once this is set, nothing more can be stored.
    pub(crate) is_cancelled: Arc<AtomicBool>,

    folder: PathBuf,
    was_there: bool,
    last_bake: Option<SystemTime>,
    added: Mutex<Vec<(ContentId, PathBuf)>>,
    /// `None` in a folder that cannot be written, which is fine while it is up to date.
    lock: Option<File>,
}

impl Store {
    /// Waits for any other bake into `folder`.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let was_there = folder.exists();
        fs::create_dir_all(folder).in_file(folder)?;
        let lock =
            File::options().read(true).append(true).create(true).open(folder.join(LOCK_FILE));
        let lock = lock.ok().filter(|file| file.lock().is_ok());
        let last_bake =
            fs::metadata(folder.join(MANIFEST_FILE)).and_then(|file| file.modified()).ok();
        Ok(Self {
            is_trusted: false,
            is_cancelled: Arc::default(),
            folder: folder.to_owned(),
            was_there,
            last_bake,
            added: Mutex::default(),
            lock,
        })
    }

    pub(crate) fn manifest(&self) -> Option<Manifest> {
        let file = self.folder.join(MANIFEST_FILE);
        Manifest::decode(&fs::read(&file).ok()?, &file).ok()
    }

    /// What changes whenever a bake has removed files, even one that left the manifest as it was.
    pub(crate) fn latest_sweep(&self) -> (Option<Manifest>, Option<SystemTime>) {
        (self.manifest(), self.lock.as_ref().and_then(|lock| lock.metadata().ok()?.modified().ok()))
    }

    pub(crate) fn read(&self, kind: Kind, id: ContentId) -> Result<(PathBuf, Vec<u8>)> {
        let file = self.folder.join(kind.path(id));
        let bytes = fs::read(&file).in_file(&file)?;
        Ok((file, bytes))
    }

    /// Whether a file of the last bake is still whole. Only one touched since then is read.
    pub(crate) fn has(&self, kind: Kind, stored: Stored) -> bool {
        self.has_as(kind.extension(), stored)
    }

    pub(crate) fn has_as(&self, extension: &str, stored: Stored) -> bool {
        if self.is_trusted {
            return true;
        }
        let path = self.folder.join(data_path(stored.id, extension));
        let Ok(file) = fs::metadata(&path) else { return false };
        let is_untouched = file.modified().is_ok_and(|modified| Some(modified) < self.last_bake);
        let is_sound =
            || fs::read(&path).is_ok_and(|bytes| verify(&bytes, &path, stored.id).is_ok());
        file.len() == u64::from(stored.bytes) && (is_untouched || is_sound())
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn get<T: Packed>(&self, id: ContentId) -> Result<T> {
        let (file, bytes) = self.read(T::KIND, id)?;
        T::decode(&bytes, &file, id)
    }

    pub(crate) fn pack<T: Packed>(&self, value: &T) -> Result<Stored> {
        self.put(T::KIND, value.encode())
    }

    pub(crate) fn put(&self, kind: Kind, encoded: (Vec<u8>, ContentId)) -> Result<Stored> {
        self.put_as(kind.extension(), encoded)
    }

    pub(crate) fn put_as(
        &self,
        extension: &str,
        (bytes, id): (Vec<u8>, ContentId),
    ) -> Result<Stored> {
        if self.is_cancelled.load(Relaxed) {
            return Err(Error::new(&self.folder, "the bake was cancelled", "bake again"));
        }
        let file = self.folder.join(data_path(id, extension));
        let old = fs::read(&file).ok();
        if old.as_ref() != Some(&bytes) {
            replace_file(&file, &bytes).or_else(|_| {
                file.parent().map_or(Ok(()), fs::create_dir_all).in_file(&file)?;
                replace_file(&file, &bytes)
            })?;
        }
        if old.is_none() {
            self.added.lock().unwrap_or_else(PoisonError::into_inner).push((id, file));
        }
        Ok(Stored { id, bytes: bytes.len() as u32 })
    }

    /// Swaps the manifest in, and then removes the baked files that are not in `kept`.
    pub(crate) fn publish(
        &self,
        manifest: &Manifest,
        kept: &BTreeMap<ContentId, u32>,
    ) -> Result<()> {
        let (file, bytes) = (self.folder.join(MANIFEST_FILE), manifest.encode());
        if fs::read(&file).ok().as_ref() != Some(&bytes) {
            replace_file(&file, &bytes)?;
        }
        let has_removed = self.remove_unused(kept);
        if let Some(lock) = self.lock.as_ref().filter(|_| has_removed) {
            lock.set_modified(SystemTime::now()).ok();
        }
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name.to_string_lossy().strip_prefix("world.").is_some_and(is_partial_write) {
                fs::remove_file(entry.path()).ok();
            }
        }
        Ok(())
    }

    /// Removes the data files that Wold wrote and that are not in `kept`, and returns whether there were any.
    fn remove_unused(&self, kept: &BTreeMap<ContentId, u32>) -> bool {
        let mut has_removed = false;
        let entries = WalkDir::new(self.folder.join(DATA_FOLDER)).min_depth(2).max_depth(2);
        for entry in entries.into_iter().flatten() {
            let file = entry.path();
            let Some((id, extension)) = parse_data_path(file) else { continue };
            let is_unused = is_partial_write(extension)
                || !kept.contains_key(&id) && is_baked_file(file, id, extension).unwrap_or(false);
            if is_unused {
                has_removed |= remove_data_file(file);
            }
        }
        has_removed
    }

    /// The files that were not there when it was opened.
    pub(crate) fn take_added(&self) -> Vec<(ContentId, PathBuf)> {
        std::mem::take(&mut self.added.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Removes what a failed bake added.
    pub(crate) fn roll_back(&self) {
        for (_, file) in self.take_added() {
            remove_data_file(&file);
        }
        if !self.was_there {
            fs::remove_file(self.folder.join(LOCK_FILE)).ok();
            fs::remove_dir(self.folder.join(DATA_FOLDER)).ok();
            fs::remove_dir(&self.folder).ok();
        }
    }

    /// Leaves nothing in the folder but what was stored.
    pub(crate) fn close(self) {
        drop(self.lock);
        // Wold never writes into its lock file, so one with content is someone else's.
        let lock_file = self.folder.join(LOCK_FILE);
        if fs::metadata(&lock_file).is_ok_and(|file| file.len() == 0) {
            fs::remove_file(lock_file).ok();
        }
    }
}

/// Removes a file, and its folder if that leaves it empty. Returns whether the file was removed.
fn remove_data_file(file: &Path) -> bool {
    let is_removed = fs::remove_file(file).is_ok();
    if let Some(folder) = file.parent() {
        fs::remove_dir(folder).ok();
    }
    is_removed
}
