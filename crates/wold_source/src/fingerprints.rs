//! Knows a file's content without reading it again.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use wold_core::{ContentId, IoContext, Result};

use crate::caches::{read_cache, write_cache};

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
