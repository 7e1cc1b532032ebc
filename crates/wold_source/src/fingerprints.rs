//! Knows a file's content id without reading the file again.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, IoContext, Result};

use crate::SourceWorld;
use crate::caches::{read_cache, write_cache};

/// The name of the cache in `.wold/`.
const CACHE: &str = "files";
/// A file this fresh could change again without its time moving, on a disk with a coarse clock.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// A file's content id, which is trusted for as long as its length and time of change stay.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Fingerprint {
    length: u64,
    changed: SystemTime,
    id: ContentId,
}

/// The content ids of a world's files, cached in `.wold/` by their length and time of change.
#[derive(Debug)]
pub struct Fingerprints {
    world: PathBuf,
    /// The ids of the files that an editor has not saved. They come before the disk's.
    unsaved: BTreeMap<String, ContentId>,
    /// What the cache held at the start, by path.
    cached: BTreeMap<String, Fingerprint>,
    /// What the cache is to hold next: the files that have been asked for.
    used: Mutex<BTreeMap<String, Fingerprint>>,
}

impl Fingerprints {
    /// Loads the ids that were last cached for the world in a folder.
    pub fn load(world: &Path) -> Self {
        Self { cached: read_cache(world, CACHE).unwrap_or_default(), ..Self::empty(world) }
    }

    /// Starts with no ids for the world in a folder, so that every file is read.
    pub fn empty(world: &Path) -> Self {
        Self {
            world: world.to_owned(),
            unsaved: BTreeMap::new(),
            cached: BTreeMap::new(),
            used: Mutex::default(),
        }
    }

    /// Adds the ids of the files that are unsaved in `world`, in place of those on disk.
    #[must_use]
    pub fn with_unsaved(self, world: &SourceWorld) -> Self {
        let files = world.files.unsaved.iter();
        let unsaved =
            files.filter_map(|(path, content)| Some((path.clone(), content.as_ref()?.id)));
        Self { unsaved: unsaved.collect(), ..self }
    }

    /// The content id of the file at a path within the world.
    pub fn of(&self, path: &str) -> Result<ContentId> {
        if let Some(&id) = self.unsaved.get(path) {
            return Ok(id);
        }
        let file = self.world.join(path);
        let metadata = fs::metadata(&file).in_file(&file)?;
        let length = metadata.len();
        let changed = time_of_change(&metadata).in_file(&file)?;
        let id = match self.cached.get(path) {
            Some(cached) if cached.length == length && cached.changed == changed => cached.id,
            _ => File::open(&file).and_then(ContentId::of_reader).in_file(&file)?,
        };
        if changed.elapsed().is_ok_and(|age| age > SETTLING_TIME) {
            self.used.lock().insert(path.to_owned(), Fingerprint { length, changed, id });
        }
        Ok(id)
    }

    /// Writes the ids that were asked for to the cache, for next time.
    pub fn save(self) {
        let used = self.used.into_inner();
        if used != self.cached {
            write_cache(&self.world, CACHE, &used);
        }
    }
}

/// When a file last changed. Copying can set the time of modification back, but not Unix's `ctime`.
fn time_of_change(file: &Metadata) -> io::Result<SystemTime> {
    let modified = file.modified()?;
    #[cfg(unix)]
    let modified = {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        modified.max(SystemTime::UNIX_EPOCH + since_epoch)
    };
    Ok(modified)
}
