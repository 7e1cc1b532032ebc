//! Checks that each object that a property refers to exists, and each agent that a mark names.

use std::collections::HashSet;

use wold_core::{AgentKind, Error, NavigationMark, ObjectId, Properties, Result};
use wold_source::layers::{Layers, Prototype, named_objects};

use crate::level::Generated;

const HELP: &str = "give the `id` of an object, a path or a road, or the `name` of an [[agent]]";

/// An error for each `{ object_id = "…" }` in a property that is no table's id, and none that a generator makes.
///
/// And one for each name in the `agents` of a `navigation` that is none of the world's `agents`.
pub(super) fn check(
    layers: &Layers,
    generated: &Generated,
    agents: &[AgentKind],
) -> Result<Vec<Error>> {
    let mut known: HashSet<ObjectId> = layers.ids().collect();
    for run in &generated.runs {
        known.extend(generated.output(run)?.objects.values().flatten().map(|object| object.id));
    }
    let causes = |properties: &Properties| {
        let missing =
            named_objects(properties).into_iter().filter(|id| !known.contains(&ObjectId::new(id)));
        let missing =
            missing.map(|id| format!("a property refers to `{id}`, and nothing has that id"));
        missing.chain(
            unknown_agents(properties, agents)
                .map(|name| format!("the world has no agent `{name}`")),
        )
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

/// The names in an object's `navigation` that are no agent's.
fn unknown_agents<'a>(
    properties: &Properties,
    agents: &'a [AgentKind],
) -> impl Iterator<Item = String> + use<'a> {
    let mark =
        properties.get(NavigationMark::COMPONENT).and_then(|json| serde_json::from_str(json).ok());
    let names = mark.map(|mark: NavigationMark| mark.agents).unwrap_or_default();
    names.into_iter().filter(|name| match agents {
        [] => *name != AgentKind::person().name,
        _ => agents.iter().all(|agent| agent.name != *name),
    })
}
