//! Lists what a world's models and ground textures have that Wold does not show.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use wold_core::Error;
use wold_mesh::tools::GltfFile;
use wold_source::layers::{Layers, ObjectSource};
use wold_source::{Fingerprints, MeshSource, SourceWorld};

use crate::objects::used_sources;

/// A warning for each feature that Wold does not show, of each model and ground material of the source world in `folder`.
///
/// What cannot be read gives none, since [`check`](crate::check) reports that as an error.
pub fn warnings(folder: &Path) -> Vec<Error> {
    let Ok(world) = SourceWorld::open(folder) else { return Vec::new() };
    let mut paths = BTreeSet::new();
    if let Ok(layers) = Layers::open(&world, &Fingerprints::empty(world.folder())) {
        for source in used_sources(&layers) {
            if let ObjectSource::Model(path) = source {
                paths.insert(path.clone());
            }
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
    let mut warnings: Vec<Error> = paths.par_iter().filter_map(of_model).flatten().collect();
    warnings.extend(crate::materials::warnings(&world));
    warnings
}
