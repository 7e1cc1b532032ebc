//! Tells which of a world's files have changed on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};
use wold_core::Error;

/// A file is left alone for this long after a change, in case more of it is coming.
const QUIET: Duration = Duration::from_millis(200);
/// On Linux a recursive watch visits every file, those of the bake and of git too, so it is kept to the source's folders.
const WATCHES_BY_FOLDER: bool = cfg!(target_os = "linux");

#[derive(Default)]
struct Heard {
    changed: BTreeMap<String, Instant>,
    /// Folders at the top of the world that are not watched yet.
    new_folders: BTreeSet<PathBuf>,
}

/// Follows a world's folder, but for its bake and its hidden files.
pub struct Watcher {
    /// Why it cannot watch.
    pub fault: Option<Error>,
    root: PathBuf,
    heard: Arc<Mutex<Heard>>,
    watching: Option<Mutex<RecommendedWatcher>>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn note(root: &Path, file: &Path, heard: &Mutex<Heard>) {
    let Ok(within) = file.strip_prefix(root) else { return };
    let path = within.to_string_lossy().replace('\\', "/");
    // Another program's bake removes the preview's files, and touches this when it has.
    let matters = path == "baked/.lock"
        || !path.starts_with("baked/")
            && !path.split('/').any(|part| part.starts_with('.') || part.is_empty());
    if matters && file.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        // Files can arrive in a new folder before it is watched.
        entries(file).for_each(|entry| note(root, &entry, heard));
    } else if matters {
        lock(heard).changed.insert(path, Instant::now());
    }
}

fn needs_its_own_watch(root: &Path, path: &Path) -> bool {
    WATCHES_BY_FOLDER
        && path.parent() == Some(root)
        && path.file_name().is_some_and(|name| !name.to_string_lossy().starts_with('.'))
        && path.is_dir()
}

fn watch_folder(watcher: &mut RecommendedWatcher, folder: &Path) -> notify::Result<()> {
    let is_bake = folder.ends_with("baked");
    watcher
        .watch(folder, if is_bake { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive })
}

fn watch_world(root: &Path, heard: Arc<Mutex<Heard>>) -> notify::Result<RecommendedWatcher> {
    let their_root = root.to_owned();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        let changes = event.iter().filter(|event| !event.kind.is_access());
        for path in changes.flat_map(|event| &event.paths) {
            if needs_its_own_watch(&their_root, path) {
                lock(&heard).new_folders.insert(path.clone());
            } else {
                note(&their_root, path, &heard);
            }
        }
    })?;
    let mode =
        if WATCHES_BY_FOLDER { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
    watcher.watch(root, mode)?;
    for folder in entries(root).filter(|path| needs_its_own_watch(root, path)) {
        watch_folder(&mut watcher, &folder)?;
    }
    Ok(watcher)
}

impl Watcher {
    /// Starts to watch.
    pub fn new(folder: &Path) -> Self {
        let (heard, root) = (Arc::default(), folder.canonicalize().unwrap_or(folder.to_owned()));
        let watching = watch_world(&root, Arc::clone(&heard));
        let fault = watching.as_ref().err().map(|cause| {
            Error::new(
                folder,
                format!("changes on disk will not show: {cause}"),
                "open the world again after any",
            )
        });
        Self { fault, root, heard, watching: watching.ok().map(Mutex::new) }
    }

    /// Watches new folders first: the thread that hears of them would wait for itself if it did.
    fn heard(&self) -> MutexGuard<'_, Heard> {
        let new_folders = std::mem::take(&mut lock(&self.heard).new_folders);
        if let Some(watching) = &self.watching {
            for folder in new_folders {
                // It may be gone again already.
                watch_folder(&mut lock(watching), &folder).ok();
                note(&self.root, &folder, &self.heard);
            }
        }
        lock(&self.heard)
    }

    /// The paths of the files that have changed and been quiet since, or in a hurry all that have changed.
    pub fn take_changed(&self, hurries: bool) -> Vec<String> {
        self.heard()
            .changed
            .extract_if(.., |_, at| hurries || at.elapsed() > QUIET)
            .map(|(path, _)| path)
            .collect()
    }

    /// Whether a file has changed so lately that more of it may be coming.
    pub fn is_restless(&self) -> bool {
        self.heard().changed.values().any(|at| at.elapsed() <= QUIET)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(root: &Path, path: &str) {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), path).unwrap();
    }

    /// All that is heard up to a change of the file, and until the world is quiet again.
    fn hear(watcher: &Watcher, path: &str) -> BTreeSet<String> {
        let (mut heard, start) = (BTreeSet::new(), Instant::now());
        while !heard.contains(path) || watcher.is_restless() {
            assert!(start.elapsed().as_secs() < 60, "heard {heard:?}, but never {path}");
            std::thread::sleep(Duration::from_millis(5));
            heard.extend(watcher.take_changed(false));
        }
        heard.extend(watcher.take_changed(true));
        heard
    }

    #[test]
    fn hears_files_in_old_new_renamed_and_remade_folders() {
        let world = tempfile::tempdir().unwrap();
        let root = world.path();
        write(root, "terrain/base/0_0");
        let watcher = Watcher::new(root);
        let change = |path: &str| {
            write(root, path);
            hear(&watcher, path);
        };
        change("world.toml");
        change("terrain/base/0_0");
        change("assets/houses/first.glb");
        change("assets/houses/second.glb");

        std::fs::rename(root.join("assets"), root.join("models")).unwrap();
        hear(&watcher, "models/houses/first.glb");
        change("models/houses/third.glb");

        std::fs::remove_dir_all(root.join("terrain")).unwrap();
        change("terrain/base/1_0");
        change("terrain/base/2_0");
    }

    #[test]
    fn of_the_bake_and_hidden_files_it_hears_only_the_lock() {
        for is_baked in [true, false] {
            let world = tempfile::tempdir().unwrap();
            let root = world.path();
            if is_baked {
                write(root, "baked/tiles/old");
            }
            let watcher = Watcher::new(root);
            for _ in 0..2 {
                for path in [".git/index", "baked/tiles/new", "baked/world", "baked/.lock"] {
                    write(root, path);
                }
                assert_eq!(Vec::from_iter(hear(&watcher, "baked/.lock")), ["baked/.lock"]);
            }
        }
    }
}
