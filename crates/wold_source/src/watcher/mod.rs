//! Tells which of a world's files have changed on disk.
//!
//! Changes are debounced here, by the time of each file's latest event. `notify-debouncer-full`
//! cannot serve: it has no way to ask for events early, which an editor must after a sync, or to ask
//! whether any are waiting. It also reports a new file a fixed time after its creation, while the
//! rest of it may still be coming.

mod subscription;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::Event;
use parking_lot::{Mutex, MutexGuard};
use same_file::Handle;
use walkdir::{DirEntry, WalkDir};
use wold_core::Error;

use self::subscription::Subscription;
use crate::assets::path_within;

/// A file is left alone for this long after a change, in case more of it is coming.
const QUIET: Duration = Duration::from_millis(200);
/// Another program's bake removes the preview's files, and touches this file when it has.
const BAKE_LOCK: &str = "baked/.lock";

/// What the operating system reported, and when.
type TimedEvent = (notify::Result<Event>, Instant);

/// Follows a world's folder and what its links lead to, but for its bake and its hidden files.
pub struct Watcher {
    /// Why the folder cannot be watched, if it cannot.
    pub error: Option<Error>,
    state: Mutex<State>,
}

/// What a [`Watcher`] knows of its folder.
struct State {
    folder: PathBuf,
    /// The folder that lay at that path when it was subscribed to, if there was one.
    identity: Option<Handle>,
    subscription: Option<Subscription>,
    sender: Sender<TimedEvent>,
    events: Receiver<TimedEvent>,
    /// Every file that was there when last seen. No event names the files of a folder that is moved.
    files: BTreeSet<String>,
    /// The paths of the links among the world's files and folders.
    links: BTreeSet<String>,
    /// The files that have changed and are not yet taken, each with the time of its latest change.
    changed: BTreeMap<String, Instant>,
}

impl Watcher {
    /// Starts to watch the world in `folder`.
    pub fn new(folder: &Path) -> Self {
        let (sender, events) = mpsc::channel();
        let mut state = State {
            folder: folder.join("."),
            identity: None,
            subscription: None,
            sender,
            events,
            files: BTreeSet::new(),
            links: BTreeSet::new(),
            changed: BTreeMap::new(),
        };
        state.scan("");
        let error = state.subscribe().err().map(|cause| {
            let cause = format!("changes on disk will not show: {cause}");
            Error::new(folder, cause, "open the world again after any")
        });
        Self { error, state: Mutex::new(state) }
    }

    /// Takes the paths of the files that have changed and been quiet since.
    ///
    /// With `flush`, it also takes those that may still be changing.
    pub fn take_changed(&self, flush: bool) -> Vec<String> {
        let mut state = self.up_to_date();
        let due = state.changed.extract_if(.., |_, time| flush || time.elapsed() > QUIET);
        due.map(|(path, _)| path).collect()
    }

    /// Whether a file has changed so lately that more of it may be coming.
    pub fn is_settling(&self) -> bool {
        self.up_to_date().changed.values().any(|time| time.elapsed() <= QUIET)
    }

    /// Locks the state, and takes in the events that have arrived.
    fn up_to_date(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.update();
        state
    }
}

impl State {
    /// Takes in the events that have arrived.
    fn update(&mut self) {
        let touched = self.touched_paths();
        if touched.is_empty() {
            return;
        }
        // A new subscription comes before the scan, so that no file can slip in between the two.
        if touched.keys().any(|path| self.needs_new_subscription(path)) {
            self.subscribe().ok();
        }
        let old_links = self.links.clone();
        for (path, time) in touched {
            for file in self.scan(&path) {
                self.changed.insert(file, time);
            }
        }
        if self.links != old_links {
            self.subscribe().ok();
        }
    }

    /// The files and folders at or beneath which something has changed. The world itself is "".
    fn touched_paths(&self) -> BTreeMap<String, Instant> {
        let mut touched = BTreeMap::new();
        for (event, time) in self.events.try_iter() {
            match event {
                Ok(event) if event.kind.is_access() => {}
                Ok(event) if !event.need_rescan() => {
                    let Some(subscription) = &self.subscription else { continue };
                    let paths = event.paths.iter().flat_map(|file| subscription.paths_of(file));
                    touched.extend(paths.filter(|path| is_followed(path)).map(|path| (path, time)));
                }
                // Events were lost, so anything may have changed.
                _ => {
                    touched.insert(String::new(), time);
                }
            }
        }
        // A subscription stays with the old folder when another takes its place.
        if Handle::from_path(&self.folder).ok() != self.identity {
            touched.insert(String::new(), Instant::now());
        }
        touched
    }

    /// Whether a path is the world, a folder at its top, or a link, which may lead elsewhere now.
    fn needs_new_subscription(&self, path: &str) -> bool {
        let is_top_folder = !path.contains('/') && self.folder.join(path).is_dir();
        path.is_empty() || is_top_folder || self.links.contains(path)
    }

    /// Subscribes afresh to the folder and its links.
    fn subscribe(&mut self) -> notify::Result<()> {
        self.identity = Handle::from_path(&self.folder).ok();
        // The old subscription lasts until the new one is in place, so that no event is missed.
        self.subscription =
            Some(Subscription::new(&self.folder, &self.links, self.sender.clone())?);
        Ok(())
    }

    /// Looks at what lies at or beneath `path` now, and gives each file that is or was there.
    fn scan(&mut self, path: &str) -> Vec<String> {
        let mut files = take_beneath(&mut self.files, path);
        take_beneath(&mut self.links, path);
        let start = self.folder.join(path);
        let is_wanted = |entry: &DirEntry| {
            entry.depth() == 0 || is_followed(&path_within(&self.folder, entry.path()))
        };
        for entry in WalkDir::new(&start).follow_links(true).into_iter().filter_entry(is_wanted) {
            let Ok(entry) = entry else { continue };
            let found = path_within(&self.folder, entry.path());
            if entry.path_is_symlink() && !found.is_empty() {
                self.links.insert(found.clone());
            }
            if !entry.file_type().is_dir() {
                self.files.insert(found.clone());
                files.push(found);
            }
        }
        files
    }
}

/// Whether changes at a path within a world matter.
fn is_followed(path: &str) -> bool {
    let is_hidden = path.split('/').any(|name| name.starts_with('.'));
    let is_source = !path.is_empty() && !is_hidden && !path.starts_with("baked/");
    is_source || path == BAKE_LOCK
}

/// Removes from `paths`, and returns, `folder` itself and all that lies beneath it.
fn take_beneath(paths: &mut BTreeSet<String>, folder: &str) -> Vec<String> {
    if folder.is_empty() {
        return Vec::from_iter(std::mem::take(paths));
    }
    // `0` is the character after `/`.
    let beneath = format!("{folder}/")..format!("{folder}0");
    let mut taken: Vec<String> = paths.extract_if(beneath, |_| true).collect();
    taken.extend(paths.take(folder));
    taken
}
