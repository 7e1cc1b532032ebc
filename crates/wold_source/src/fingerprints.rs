//! Knows a file's content without reading it again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use wold_core::{ContentId, FileFormat, IoContext, Result, replace_file};

const CACHE: FileFormat =
    FileFormat { magic: *b"WOLDCACH", version: 1, name: "cache", mend: "delete it" };
/// A file this fresh could change again without its time moving, on a disk with a coarse clock.
const SETTLING: Duration = Duration::from_secs(2);

type Known = BTreeMap<String, ((u64, SystemTime), ContentId)>;

/// The content ids of a world's files, kept in `.wold/` by length and time of change.
#[derive(Debug)]
pub struct Fingerprints {
    world: PathBuf,
    unsaved: BTreeMap<String, ContentId>,
    old: Known,
    new: Mutex<Known>,
}

impl Fingerprints {
    /// Those that were last kept for the world in a folder.
    pub fn recall(world: &Path) -> Self {
        Self {
            world: world.to_owned(),
            unsaved: BTreeMap::new(),
            old: read_cache(world, "files").unwrap_or_default(),
            new: Mutex::default(),
        }
    }

    /// None, so that every file is read.
    pub fn forgotten(world: &Path) -> Self {
        Self {
            world: world.to_owned(),
            unsaved: BTreeMap::new(),
            old: Known::new(),
            new: Mutex::default(),
        }
    }

    /// The same, and those of the files that are unsaved in `world`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_unsaved(self, world: &crate::SourceWorld) -> Self {
        let unsaved = world
            .files
            .unsaved
            .iter()
            .filter_map(|(path, content)| Some((path.clone(), content.as_ref()?.id)));
        Self { unsaved: unsaved.collect(), ..self }
    }

    /// The id of the file at a path within the world.
    pub fn of(&self, path: &str) -> Result<ContentId> {
        if let Some(&id) = self.unsaved.get(path) {
            return Ok(id);
        }
        let file = self.world.join(path);
        let metadata = fs::metadata(&file).in_file(&file)?;
        let stamp = (metadata.len(), changed(&metadata).in_file(&file)?);
        let id = match self.old.get(path) {
            Some(&(old, id)) if old == stamp => id,
            _ => ContentId::of_reader(fs::File::open(&file).in_file(&file)?).in_file(&file)?,
        };
        if stamp.1.elapsed().is_ok_and(|age| age > SETTLING) {
            self.new
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(path.to_owned(), (stamp, id));
        }
        Ok(id)
    }

    /// Keeps those that were asked for, for next time.
    pub fn keep(self) {
        let new = self.new.into_inner().unwrap_or_else(PoisonError::into_inner);
        if new != self.old {
            write_cache(&self.world, "files", &new);
        }
    }
}

/// Copying can set the time of modification back, but not Unix's time of change.
fn changed(file: &Metadata) -> std::io::Result<SystemTime> {
    let modified = file.modified()?;
    #[cfg(unix)]
    let modified = {
        use std::os::unix::fs::MetadataExt;
        modified.max(
            SystemTime::UNIX_EPOCH
                + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32),
        )
    };
    Ok(modified)
}

fn cache_file(world: &Path, name: &str) -> PathBuf {
    world.join(".wold").join(name).with_extension("cache")
}

pub(crate) fn read_cache<T: DeserializeOwned>(world: &Path, name: &str) -> Option<T> {
    let file = cache_file(world, name);
    CACHE.decode(&fs::read(&file).ok()?, &file).ok()
}

/// A cache that cannot be written only makes the next command slower.
pub(crate) fn write_cache(world: &Path, name: &str, value: &impl Serialize) {
    let file = cache_file(world, name);
    file.parent().map(fs::create_dir_all);
    replace_file(&file, &CACHE.encode(value).0).ok();
}

/// Removes the caches in a folder of them, but for those with these names.
pub(crate) fn keep_only_caches(world: &Path, folder: &str, names: &BTreeSet<String>) {
    for entry in fs::read_dir(world.join(".wold").join(folder)).into_iter().flatten().flatten() {
        let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if !name.strip_suffix(".cache").is_some_and(|name| names.contains(name)) {
            fs::remove_file(entry.path()).ok();
        }
    }
}
