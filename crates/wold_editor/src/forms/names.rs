//! The names that a field may refer to.

use std::path::Path;

use wold_flora::Dna;
use wold_schema::Target;

use crate::Editor;

/// The name or the path of each thing of one kind that the world has.
pub(crate) fn names_of(editor: &Editor, target: Target) -> Vec<String> {
    let world = editor.draft().world();
    let layers = editor.document.layers.iter();
    match target {
        Target::Material => {
            world.materials().iter().map(|material| material.name.clone()).collect()
        }
        Target::Vegetation => world.vegetation().iter().map(|layer| layer.name.clone()).collect(),
        Target::Zone => {
            let zones = layers.flat_map(|layers| layers.zones());
            zones.map(|(zone, _)| zone.name.clone()).collect()
        }
        Target::Prefab => {
            let prefabs = layers.flat_map(|layers| layers.prefabs());
            prefabs.map(|(prefab, _)| prefab.name.clone()).collect()
        }
        Target::ModelOrPrefab => {
            [Target::Prefab, Target::MODEL].map(|one| names_of(editor, one)).concat()
        }
        Target::Species => {
            let mut names: Vec<String> = Dna::species_names().map(String::from).collect();
            names.extend(["rock", "crag", "log"].map(String::from));
            let files = editor.draft().files_in("plants").unwrap_or_default();
            names.extend(files.into_iter().filter(|path| has_extension(path, &["toml"])));
            names
        }
        Target::Asset(extensions) => {
            let paths = editor.state.listing.assets.iter();
            paths.filter(|path| has_extension(path, extensions)).cloned().collect()
        }
    }
}

/// Whether a path ends in one of some `extensions`, in any case.
fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let own = Path::new(path).extension().unwrap_or_default();
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}
