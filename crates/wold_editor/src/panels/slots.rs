//! Puts material files in the slots of an object's model.

use std::collections::BTreeSet;

use bevy_egui::egui::{self, Ui};
use toml::{Table, Value};
use wold_baked::BakedWorld;
use wold_core::{ContentId, Result};
use wold_format::{ModelFile, sections};
use wold_source::editing::Entry;

use crate::forms;
use crate::state::Work;

/// The slots of one prefab or model, in one bake.
#[derive(Default)]
pub(super) struct Names {
    of: (String, Option<ContentId>),
    slots: BTreeSet<String>,
}

fn read(world: &BakedWorld, name: &str) -> Result<BTreeSet<String>> {
    let catalogue = world.catalogue()?;
    let meshes = catalogue
        .blueprint(name)
        .into_iter()
        .flat_map(|index| catalogue.blueprints[index].meshes());
    Ok(meshes
        .map(|mesh| Ok(world.read::<ModelFile>(mesh)?.slots))
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect())
}

pub(super) fn show(ui: &mut Ui, work: &mut Work, entry: &Entry, table: &mut Table) {
    let source = ["name", "prefab", "model"].iter().find_map(|key| entry.table.get(*key)?.as_str());
    let Some((manifest, source)) = work.document.manifest.as_ref().zip(source) else { return };
    let (names, of) =
        (&mut work.state.panels.slots, (source.to_owned(), manifest.section(sections::OBJECTS)));
    if names.of != of {
        *names = Names {
            of,
            slots: read(&BakedWorld::new(&work.document.baked_folder(), manifest.clone()), source)
                .unwrap_or_default(),
        };
    }
    let mut chosen = table.get("materials").and_then(Value::as_table).cloned().unwrap_or_default();
    let (slots, before): (BTreeSet<String>, _) =
        (names.slots.iter().chain(chosen.keys()).cloned().collect(), chosen.clone());
    let files = || {
        work.state.listing.assets.iter().filter(|path| path.ends_with(".toml")).cloned().collect()
    };
    egui::CollapsingHeader::new("Materials").default_open(true).show(ui, |ui| {
        egui::Grid::new("slots").min_col_width(12.0).show(ui, |ui| {
            for slot in slots {
                ui.label(&slot)
                    .on_hover_text("Choose a material file. Drop one on the window to add it");
                chosen.extend(
                    forms::choice(
                        ui,
                        chosen
                            .get(&slot)
                            .and_then(Value::as_str)
                            .map(|path| path.trim_start_matches("assets/")),
                        files,
                    )
                    .map(|file| (slot.clone(), file)),
                );
                if chosen.contains_key(&slot)
                    && ui.small_button("×").on_hover_text("Leave it as it was").clicked()
                {
                    chosen.remove(&slot);
                }
                ui.end_row();
            }
        });
    });
    if chosen != before {
        table.remove("materials");
        table.extend((!chosen.is_empty()).then(|| ("materials".into(), chosen.into())));
    }
}
