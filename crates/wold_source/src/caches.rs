//! The files in `.wold/` that only save time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use wold_core::{FileFormat, replace_file};

const CACHE: FileFormat =
    FileFormat { magic: *b"WOLDCACH", version: 1, name: "cache", help: "delete it" };

fn cache_file(world: &Path, name: &str) -> PathBuf {
    world.join(".wold").join(name).with_extension("cache")
}

/// Reads the cache with a name. Gives `None` if it is missing, damaged or of another format.
pub(crate) fn read_cache<T: DeserializeOwned>(world: &Path, name: &str) -> Option<T> {
    let file = cache_file(world, name);
    CACHE.decode(&fs::read(&file).ok()?, &file).ok()
}

/// Writes the cache with a name. A failure is ignored, since it only makes the next command slower.
pub(crate) fn write_cache(world: &Path, name: &str, value: &impl Serialize) {
    let file = cache_file(world, name);
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder).ok();
    }
    let (bytes, _id) = CACHE.encode(value);
    replace_file(&file, &bytes).ok();
}

/// Removes each cache in a subfolder of `.wold/` whose name, with that folder, is not in `names`.
pub(crate) fn keep_only_caches(world: &Path, folder: &str, names: &BTreeSet<String>) {
    let Ok(entries) = fs::read_dir(world.join(".wold").join(folder)) else { return };
    for entry in entries.flatten() {
        let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if !name.strip_suffix(".cache").is_some_and(|name| names.contains(name)) {
            fs::remove_file(entry.path()).ok();
        }
    }
}
