//! Tells which of a world's files have changed on disk.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};
use wold_core::Error;

/// A file is left alone for this long after a change, in case more of it is coming.
const QUIET: Duration = Duration::from_millis(200);

type Changed = Arc<Mutex<BTreeMap<String, Instant>>>;

/// Follows a world's folder, but for its bake and its hidden files.
pub struct Watcher {
    /// Why it cannot watch.
    pub fault: Option<Error>,
    changed: Changed,
    _watching: Option<RecommendedWatcher>,
}

fn note(root: &Path, file: &Path, changed: &Changed) {
    let Ok(within) = file.strip_prefix(root) else { return };
    let path = within.to_string_lossy().replace('\\', "/");
    // Another program's bake removes the preview's files, and touches this when it has.
    let matters = path == "baked/.lock"
        || !path.starts_with("baked/")
            && !path.split('/').any(|part| part.starts_with('.') || part.is_empty());
    if matters && file.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        // Files can arrive in a new folder before it is watched.
        std::fs::read_dir(file)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|entry| note(root, &entry.path(), changed));
    } else if matters {
        changed.lock().unwrap_or_else(PoisonError::into_inner).insert(path, Instant::now());
    }
}

impl Watcher {
    /// Starts to watch.
    pub fn new(folder: &Path) -> Self {
        let (changed, real) =
            (Changed::default(), folder.canonicalize().unwrap_or(folder.to_owned()));
        let (theirs, root) = (Arc::clone(&changed), real.clone());
        let hear = move |event: notify::Result<Event>| {
            event
                .iter()
                .filter(|event| !event.kind.is_access())
                .flat_map(|event| &event.paths)
                .for_each(|file| note(&root, file, &theirs));
        };
        let watching = notify::recommended_watcher(hear).and_then(|mut watcher| {
            watcher.watch(&real, RecursiveMode::Recursive).map(|()| watcher)
        });
        let fault = watching.as_ref().err().map(|cause| {
            Error::new(
                folder,
                format!("changes on disk will not show: {cause}"),
                "open the world again after any",
            )
        });
        Self { fault, changed, _watching: watching.ok() }
    }

    /// The paths of the files that have changed and been quiet since, or in a hurry all that have changed.
    pub fn take_changed(&self, hurries: bool) -> Vec<String> {
        let mut changed = self.changed.lock().unwrap_or_else(PoisonError::into_inner);
        changed
            .extract_if(.., |_, at| hurries || at.elapsed() > QUIET)
            .map(|(path, _)| path)
            .collect()
    }

    /// Whether a file has changed so lately that more of it may be coming.
    pub fn is_restless(&self) -> bool {
        self.changed
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .values()
            .any(|at| at.elapsed() <= QUIET)
    }
}
