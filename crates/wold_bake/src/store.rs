//! The folder that a bake writes to.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use wold_core::{ContentId, Error, IoContext, Result, replace_file};
use wold_format::{BakedFile, DATA_FOLDER, FileKind, MANIFEST_FILE, Manifest, data_path, verify};

use crate::cache::{ResultCache, Shareable};
use crate::leftovers::{is_baked_file, is_partial_write, parse_data_path};

const LOCK_FILE: &str = ".lock";
/// The index of what has been baked on demand since the last whole bake.
const PARTIAL_INDEX_FILE: &str = ".partial";

/// A file in the store.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct StoredFile {
    pub(crate) id: ContentId,
    /// The length of the file.
    pub(crate) bytes: u32,
}

/// Changes whenever a bake has removed files, even one that left the manifest as it was.
#[derive(PartialEq)]
pub(crate) struct StoreVersion {
    manifest: Option<Manifest>,
    /// When files were last removed, which the lock file's time of change records.
    last_removal: Option<SystemTime>,
}

/// The folder of a bake or a pack, locked for writing. Its files are named by their content.
pub(crate) struct Store {
    /// Whether the files of the last bake are taken to be whole, without looking.
    pub(crate) is_trusted: bool,
    /// Once this is set, nothing more can be stored.
    pub(crate) is_cancelled: Arc<AtomicBool>,
    /// The shared cache that results may come from.
    pub(crate) cache: Option<ResultCache>,

    folder: PathBuf,
    /// If not, a failed bake removes the folder again.
    folder_existed: bool,
    /// When the last bake was published.
    manifest_modified: Option<SystemTime>,
    /// The files that were not there when the store was opened.
    added: Mutex<Vec<(ContentId, PathBuf)>>,
    /// `None` in a folder that cannot be written, which is fine while it is up to date.
    lock_file: Mutex<Option<File>>,
}

impl Store {
    /// Makes the folder if need be, and waits for any other bake into it.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let folder_existed = folder.exists();
        fs::create_dir_all(folder).in_file(folder)?;
        let lock =
            File::options().read(true).append(true).create(true).open(folder.join(LOCK_FILE));
        let lock = lock.ok().filter(|file| file.lock().is_ok());
        let manifest_modified =
            fs::metadata(folder.join(MANIFEST_FILE)).and_then(|file| file.modified()).ok();
        Ok(Self {
            is_trusted: false,
            is_cancelled: Arc::default(),
            cache: None,
            folder: folder.to_owned(),
            folder_existed,
            manifest_modified,
            added: Mutex::default(),
            lock_file: Mutex::new(lock),
        })
    }

    /// The manifest that is in the folder, if it can be read.
    pub(crate) fn manifest(&self) -> Option<Manifest> {
        let file = self.folder.join(MANIFEST_FILE);
        Manifest::decode(&fs::read(&file).ok()?, &file).ok()
    }

    /// The state of the folder, by which a preview notices other bakes.
    pub(crate) fn version(&self) -> StoreVersion {
        let last_removal =
            self.lock_file.lock().as_ref().and_then(|lock| lock.metadata().ok()?.modified().ok());
        StoreVersion { manifest: self.manifest(), last_removal }
    }

    /// The length of the file at a path from the manifest's folder.
    pub(crate) fn length_of(&self, path: &Path) -> Result<u32> {
        let file = self.folder.join(path);
        Ok(fs::metadata(&file).in_file(&file)?.len() as u32)
    }

    /// Fails if the bake has been cancelled.
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) {
            return Err(Error::new(&self.folder, "the bake was cancelled", "bake again"));
        }
        Ok(())
    }

    /// Returns the path and bytes of a data file.
    pub(crate) fn read(&self, kind: FileKind, id: ContentId) -> Result<(PathBuf, Vec<u8>)> {
        let file = self.folder.join(kind.path(id));
        let bytes = fs::read(&file).in_file(&file)?;
        Ok((file, bytes))
    }

    /// Whether a file of the last bake is still whole. Only one touched since then is read.
    pub(crate) fn has(&self, kind: FileKind, stored: StoredFile) -> bool {
        self.has_as(kind.extension(), stored)
    }

    /// Whether a file of the last bake with any extension is still whole.
    pub(crate) fn has_as(&self, extension: &str, stored: StoredFile) -> bool {
        if self.is_trusted {
            return true;
        }
        let path = self.folder.join(data_path(stored.id, extension));
        let Ok(file) = fs::metadata(&path) else { return false };
        let is_untouched =
            file.modified().is_ok_and(|modified| Some(modified) < self.manifest_modified);
        let is_whole =
            || fs::read(&path).is_ok_and(|bytes| verify(&bytes, &path, stored.id).is_ok());
        file.len() == u64::from(stored.bytes) && (is_untouched || is_whole())
    }

    /// The entry of the result with these inputs, if there is a shared cache that has it. Its files are then here.
    pub(crate) fn fetch<T: Shareable>(&self, input_hash: ContentId) -> Option<T> {
        self.cache.as_ref()?.fetch(self, input_hash)
    }

    /// The file that holds the index of what has been baked on demand since the last whole bake.
    pub(crate) fn partial_index_file(&self) -> PathBuf {
        self.folder.join(PARTIAL_INDEX_FILE)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Reads and decodes one of Wold's own files.
    pub(crate) fn get<T: BakedFile>(&self, id: ContentId) -> Result<T> {
        let (file, bytes) = self.read(T::KIND, id)?;
        T::decode(&bytes, &file, id)
    }

    /// Encodes and stores one of Wold's own files.
    pub(crate) fn write<T: BakedFile>(&self, value: &T) -> Result<StoredFile> {
        self.put(T::KIND, value.encode())
    }

    /// Stores the bytes of a file under their id, unless they are there already.
    pub(crate) fn put(&self, kind: FileKind, encoded: (Vec<u8>, ContentId)) -> Result<StoredFile> {
        self.put_as(kind.extension(), encoded)
    }

    /// Stores the bytes of a file under their id and any extension, unless they are there already.
    pub(crate) fn put_as(
        &self,
        extension: &str,
        encoded: (Vec<u8>, ContentId),
    ) -> Result<StoredFile> {
        self.check_cancelled()?;
        let (bytes, id) = encoded;
        let file = self.folder.join(data_path(id, extension));
        let old = fs::read(&file).ok();
        // The folder nearly always exists, so it is made only once a write has failed.
        if old.as_ref() != Some(&bytes) && replace_file(&file, &bytes).is_err() {
            fs::create_dir_all(file.with_file_name("")).in_file(&file)?;
            replace_file(&file, &bytes)?;
        }
        if old.is_none() {
            self.added.lock().push((id, file));
        }
        Ok(StoredFile { id, bytes: bytes.len() as u32 })
    }

    /// Swaps the manifest in, and then removes the baked files that are not in `kept`.
    pub(crate) fn publish(
        &self,
        manifest: &Manifest,
        kept: &BTreeMap<ContentId, u32>,
    ) -> Result<()> {
        let file = self.folder.join(MANIFEST_FILE);
        let bytes = manifest.encode();
        if fs::read(&file).ok().as_ref() != Some(&bytes) {
            replace_file(&file, &bytes)?;
        }
        fs::remove_file(self.partial_index_file()).ok();
        let has_removed = self.remove_unused(kept);
        if has_removed && let Some(lock) = &*self.lock_file.lock() {
            lock.set_modified(SystemTime::now()).ok();
        }
        // A bake that was killed may have left half of a manifest.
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
                || (!kept.contains_key(&id) && is_baked_file(file, id, extension).unwrap_or(false));
            if is_unused {
                has_removed |= remove_data_file(file);
            }
        }
        has_removed
    }

    /// The ids and paths of the files that have been added since the store was opened, or since the last call.
    pub(crate) fn take_added(&self) -> Vec<(ContentId, PathBuf)> {
        std::mem::take(&mut self.added.lock())
    }

    /// Removes what a failed bake added.
    pub(crate) fn roll_back(&self) {
        for (_, file) in self.take_added() {
            remove_data_file(&file);
        }
        if !self.folder_existed {
            fs::remove_file(self.folder.join(LOCK_FILE)).ok();
            // Windows may keep a file in its folder for as long as it is open.
            drop(self.lock_file.lock().take());
            fs::remove_dir(self.folder.join(DATA_FOLDER)).ok();
            fs::remove_dir(&self.folder).ok();
        }
    }

    /// Leaves nothing in the folder but what was stored.
    pub(crate) fn close(self) {
        drop(self.lock_file);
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
