//! Finds the models that a world mirrors with a negative scale.

use std::collections::{BTreeMap, BTreeSet};

use wold_source::layers::{LayerFile, Layers, ObjectSource, Prefab};

/// The paths of the models that some object or part of a prefab may show mirrored.
///
/// A model that is mirrored twice over counts too. That costs only a spare copy of its geometry.
pub(super) fn mirrored_models(layers: &Layers) -> BTreeSet<&str> {
    let prefabs: BTreeMap<&str, &Prefab> =
        layers.prefabs().map(|(prefab, _)| (prefab.name.as_str(), prefab)).collect();
    let parts = prefabs.values().flat_map(|prefab| &prefab.parts);
    let of_parts = parts.filter(|part| part.placement.is_mirrored()).map(|part| &part.source);
    let of_objects = layers.files().iter().flat_map(LayerFile::mirrored_sources);

    // All that lies within a mirrored prefab is mirrored.
    let mut pending: Vec<&ObjectSource> = of_objects.chain(of_parts).collect();
    let mut seen = BTreeSet::new();
    let mut models = BTreeSet::new();
    while let Some(source) = pending.pop() {
        match source {
            ObjectSource::Model(path) => {
                models.insert(path.as_str());
            }
            ObjectSource::Prefab(name) if seen.insert(name) => {
                let Some(prefab) = prefabs.get(name.as_str()) else { continue };
                pending.push(&prefab.source);
                pending.extend(prefab.parts.iter().map(|part| &part.source));
            }
            _ => {}
        }
    }
    models
}
