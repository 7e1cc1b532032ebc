//! Checks that each object that a property refers to exists.

use std::collections::HashSet;

use wold_core::{Error, ObjectId, Properties, Result};
use wold_source::layers::{Layers, Prototype, named_objects};

use crate::level::Generated;

const HELP: &str = "give the `id` of an object, a path or a road";

/// An error for each `{ object_id = "…" }` in a property that is no table's id, and none that a generator makes.
pub(super) fn check(layers: &Layers, generated: &Generated) -> Result<Vec<Error>> {
    let mut known: HashSet<ObjectId> = layers.ids().collect();
    for run in &generated.runs {
        known.extend(generated.output(run)?.objects.values().flatten().map(|object| object.id));
    }
    let causes = |properties: &Properties| {
        let missing =
            named_objects(properties).into_iter().filter(|id| !known.contains(&ObjectId::new(id)));
        missing.map(|id| format!("a property refers to `{id}`, and nothing has that id"))
    };

    let mut errors = Vec::new();
    for file in layers.files() {
        for (index, object) in file.objects()?.iter().enumerate() {
            errors.extend(
                causes(&object.properties).map(|cause| file.object_error(index, &cause, HELP)),
            );
        }
    }
    for (prefab, file) in layers.prefabs() {
        for properties in
            prefab.parts.iter().map(|part| &part.properties).chain([&prefab.properties])
        {
            errors.extend(
                causes(properties).map(|cause| file.prefab_error(&prefab.name, &cause, HELP)),
            );
        }
    }
    for run in &generated.runs {
        for prototype in &run.source.generator.prototypes {
            if let Prototype::Object(_, properties) = prototype {
                errors.extend(
                    causes(properties).map(|cause| run.source.error("properties", &cause, HELP)),
                );
            }
        }
    }
    Ok(errors)
}
