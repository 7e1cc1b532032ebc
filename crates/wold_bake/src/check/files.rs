//! Warns of files that do not have the effect that their author would expect.

use std::collections::BTreeSet;

use rayon::prelude::*;
use walkdir::WalkDir;
use wold_core::Error;
use wold_mesh::tools::GltfFile;
use wold_source::layers::{Layers, ObjectSource};
use wold_source::{MeshSource, SourceWorld};

use crate::objects::used_sources;

/// A warning for each feature that Wold does not show, of each model that objects and vegetation use.
pub(super) fn of_models(world: &SourceWorld, layers: Option<&Layers>) -> Vec<Error> {
    let mut paths = BTreeSet::new();
    for source in layers.into_iter().flat_map(used_sources) {
        if let ObjectSource::Model(path) = source {
            paths.insert(path.clone());
        }
    }
    for layer in world.vegetation() {
        if let MeshSource::Model(path) = layer.mesh_source() {
            paths.insert(path);
        }
    }
    let of_model = |path: &String| {
        let file = world.find(path).ok()?;
        Some(GltfFile::open(&file, world.folder()).ok()?.read().ok()?.warnings)
    };
    paths.par_iter().filter_map(of_model).flatten().collect()
}

/// A warning for each file in `layers/` that is not read. Hidden files, and those that file managers leave, get none.
pub(super) fn of_stray_files(world: &SourceWorld) -> Vec<Error> {
    let entries = WalkDir::new(world.folder().join("layers")).sort_by_file_name().into_iter();
    let visible =
        entries.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let stray = visible.flatten().filter(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.file_type().is_file()
            && !name.ends_with(".toml")
            && !["thumbs.db", "desktop.ini"].contains(&name.as_str())
    });
    let cause = "this file is not read, since only `.toml` files are layers";
    stray
        .map(|entry| Error::new(entry.path(), cause, "rename it, or move it out of layers/"))
        .collect()
}

/// A warning for each file that the world was imported from, and that is no longer there.
pub(super) fn of_imports(world: &SourceWorld) -> Vec<Error> {
    let Ok(record) = world.imports() else { return Vec::new() };
    let files: BTreeSet<_> = record.files().collect();
    let gone = files.into_iter().filter(|file| !world.folder().join(file).exists());
    let warnings = gone.map(|file| {
        let cause = format!("{} has gone, so it cannot be imported again", file.display());
        Error::new(
            world.folder().join("imports.toml"),
            cause,
            "put it back, or correct its path here",
        )
    });
    warnings.collect()
}
