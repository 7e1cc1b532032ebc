//! The two ways in which a navigator, whose methods do not `await`, gets its files from Bevy's asset sources.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy_wold_world::WorldFiles;
use parking_lot::Mutex;
use wold_baked::FileSource;
use wold_core::{Error, Result};

/// Has the navigator's thread wait for each file.
pub(crate) struct WaitingSource(pub(crate) WorldFiles);

impl fmt::Debug for WaitingSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.manifest_path().fmt(f)
    }
}

impl FileSource for WaitingSource {
    fn bytes(&self, path: &Path) -> Result<(PathBuf, Vec<u8>)> {
        bevy::tasks::block_on(self.0.read(path.to_owned()))
    }
}

/// Never waits, as a browser's thread must not. It fails for a file that it has not fetched, and notes its path.
///
/// The caller then [fetches those](Self::fetch_missing), and calls the navigator again.
#[derive(Clone)]
pub(crate) struct FetchingSource {
    files: WorldFiles,
    state: Arc<Mutex<FetchedFiles>>,
}

#[derive(Default)]
struct FetchedFiles {
    /// What came of reading each file, by its path from the manifest's folder.
    outcomes: BTreeMap<PathBuf, Result<(PathBuf, Vec<u8>)>>,
    missing: BTreeSet<PathBuf>,
}

impl FetchingSource {
    pub(crate) fn new(files: WorldFiles) -> Self {
        Self { files, state: Arc::default() }
    }

    /// Fetches the files that have been asked for in vain, and returns whether there were any.
    pub(crate) async fn fetch_missing(&self) -> bool {
        let missing = std::mem::take(&mut self.state.lock().missing);
        let were_any = !missing.is_empty();
        for path in missing {
            let outcome = self.files.read(path.clone()).await;
            self.state.lock().outcomes.insert(path, outcome);
        }
        were_any
    }

    /// Frees all that has been fetched. The navigator has caches of its own.
    pub(crate) fn clear(&self) {
        self.state.lock().outcomes.clear();
    }
}

impl fmt::Debug for FetchingSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.manifest_path().fmt(f)
    }
}

impl FileSource for FetchingSource {
    fn bytes(&self, path: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let mut state = self.state.lock();
        if let Some(outcome) = state.outcomes.get(path) {
            return outcome.clone();
        }
        state.missing.insert(path.to_owned());
        Err(Error::new(path, "this file has not been fetched yet", "ask again"))
    }
}
