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
