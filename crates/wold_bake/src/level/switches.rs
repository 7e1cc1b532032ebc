//! Lists what depends on each state of a switch.

use std::collections::BTreeMap;

use wold_core::{Condition, Error, Result, SwitchedContent};

use crate::BakeContext;

/// The most objects and plants that depend on a world's switches. A game keeps all of their ids in memory.
const MAX_SWITCHED: usize = 250_000;

/// What depends on each state of a switch, once the objects and the vegetation are baked.
pub(crate) fn switched_content(context: &BakeContext) -> Result<Vec<SwitchedContent>> {
    let mut states = States::default();
    for file in context.layers().files() {
        if let Some(condition) = file.condition() {
            states.of(condition).objects.extend(file.ids());
        }
    }
    for run in &context.generated.runs {
        if let Some(condition) = run.source.condition() {
            states.of(condition).objects.extend(&run.entry.switched_ids);
            states.of(condition).objects.push(run.source.generator.id);
        }
    }
    for (condition, plants) in context.index.vegetation.switched_plants() {
        states.of(condition).plants.extend(plants);
    }

    let mut all: Vec<SwitchedContent> = states.0.into_values().collect();
    for content in &mut all {
        for ids in [&mut content.objects, &mut content.plants] {
            ids.sort_unstable();
            ids.dedup();
        }
    }
    let size = |content: &SwitchedContent| content.objects.len() + content.plants.len();
    let total: usize = all.iter().map(size).sum();
    match all.iter().max_by_key(|content| size(content)) {
        Some(largest) if total > MAX_SWITCHED => {
            let cause = format!(
                "{total} objects and plants depend on switches, most of them on `{}`, and the limit is {MAX_SWITCHED}",
                largest.condition.switch
            );
            Err(Error::new(
                context.world().folder().join("layers"),
                cause,
                "move some to layers with no `when`",
            ))
        }
        _ => Ok(all),
    }
}

/// The content of each state that has been met so far.
#[derive(Default)]
struct States<'a>(BTreeMap<&'a Condition, SwitchedContent>);

impl<'a> States<'a> {
    fn of(&mut self, condition: &'a Condition) -> &mut SwitchedContent {
        let empty = || SwitchedContent {
            condition: condition.clone(),
            objects: Vec::new(),
            plants: Vec::new(),
        };
        self.0.entry(condition).or_insert_with(empty)
    }
}
