//! Asks the operating system for the events of a world's folder, and of what its links lead to.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::Instant;

use notify::{Config, RecommendedWatcher, RecursiveMode, Watcher};

use super::TimedEvent;
use crate::assets::path_within;

/// A request for file system events, which are sent until it is dropped.
pub(super) struct Subscription {
    _watcher: RecommendedWatcher,
    /// The real path of the world and of each link's target, with its path within the world.
    roots: Vec<(PathBuf, String)>,
}

impl Subscription {
    /// Subscribes to the world in `folder`, and to the targets of `links`, which are paths within it.
    pub(super) fn new(
        folder: &Path,
        links: &BTreeSet<String>,
        sender: Sender<TimedEvent>,
    ) -> notify::Result<Self> {
        let world = folder.canonicalize()?;
        let send = move |event| {
            sender.send((event, Instant::now())).ok();
        };
        let config = Config::default().with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(send, config)?;
        watch_world(&mut watcher, &world)?;

        let mut roots = vec![(world.clone(), String::new())];
        for link in links {
            let Ok(target) = world.join(link).canonicalize() else { continue };
            match target.parent() {
                _ if target.starts_with(&world) => {}
                // Editors save by renaming over a file, which would end a watch of the file itself.
                Some(parent) if target.is_file() => {
                    watcher.watch(parent, RecursiveMode::NonRecursive)?;
                }
                _ => watcher.watch(&target, recursion_for(link))?,
            }
            roots.push((target, link.clone()));
        }
        Ok(Self { _watcher: watcher, roots })
    }

    /// Each path within the world that leads to `file`, a path that an event has named.
    pub(super) fn paths_of(&self, file: &Path) -> impl Iterator<Item = String> {
        let roots = self.roots.iter().filter(move |(root, _)| file.starts_with(root));
        roots.map(move |(root, within)| {
            let path = format!("{within}/{}", path_within(root, file));
            path.trim_matches('/').to_owned()
        })
    }
}

/// Watches all of a world's source files.
fn watch_world(watcher: &mut RecommendedWatcher, world: &Path) -> notify::Result<()> {
    if !cfg!(target_os = "linux") {
        return watcher.watch(world, RecursiveMode::Recursive);
    }
    // On Linux a recursive watch visits every file, so it is kept away from the bake and from git.
    watcher.watch(world, RecursiveMode::NonRecursive)?;
    for entry in fs::read_dir(world)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || !entry.file_type()?.is_dir() {
            continue;
        }
        let watched = watcher.watch(&entry.path(), recursion_for(&name));
        // The folder may be gone again already.
        if entry.path().exists() {
            watched?;
        }
    }
    Ok(())
}

/// How deep to watch one of a world's folders. Of the bake, only the lock at its top matters.
fn recursion_for(folder: &str) -> RecursiveMode {
    if folder == "baked" { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive }
}
