//! The part of the inspector that puts material files in the slots of an object's model.

use std::collections::{BTreeMap, BTreeSet};

use bevy_egui::egui::{self, Ui};
use wold_baked::BakedWorld;
use wold_core::{ContentId, Result};
use wold_format::{ModelFile, sections};
use wold_schema::Target;

use crate::{Editor, forms};

/// The material slots of one prefab or model in one bake, kept so that they are not read in each frame.
#[derive(Default)]
pub(super) struct ModelSlots {
    /// The prefab's name or the model's path.
    source: String,
    /// The bake's catalogue of objects.
    catalogue: Option<ContentId>,
    names: BTreeSet<String>,
}

/// The names of the slots in all models of the prefab or model `source`.
fn read_slots(world: &BakedWorld, source: &str) -> Result<BTreeSet<String>> {
    let catalogue = world.catalogue()?;
    let mut names = BTreeSet::new();
    if let Some(index) = catalogue.blueprint(source) {
        for mesh in catalogue.blueprints[index].meshes() {
            names.extend(world.read::<ModelFile>(mesh)?.slots);
        }
    }
    Ok(names)
}

/// Shows a row for each slot of the prefab or model `source`, and edits the `materials` by slot.
pub(super) fn show(
    ui: &mut Ui,
    editor: &mut Editor,
    source: &str,
    materials: &mut BTreeMap<String, String>,
) {
    let Some(manifest) = &editor.document.manifest else { return };
    let cached = &mut editor.state.panes.model_slots;
    let catalogue = manifest.section(sections::OBJECTS);
    if cached.source != source || cached.catalogue != catalogue {
        let world = BakedWorld::new(&editor.document.baked_folder(), manifest.clone());
        let names = read_slots(&world, source).unwrap_or_default();
        *cached = ModelSlots { source: source.to_owned(), catalogue, names };
    }

    // A slot that the model has lost is listed too, so that its material can be taken out.
    let slots: BTreeSet<String> = cached.names.iter().chain(materials.keys()).cloned().collect();
    egui::CollapsingHeader::new("Materials").default_open(true).show(ui, |ui| {
        egui::Grid::new("slots").min_col_width(12.0).show(ui, |ui| {
            for slot in slots {
                row(ui, editor, slot, materials);
                ui.end_row();
            }
        });
    });
}

fn row(ui: &mut Ui, editor: &Editor, slot: String, materials: &mut BTreeMap<String, String>) {
    ui.label(&slot).on_hover_text("Choose a material file. Drop one on the window to add it");
    let shown = materials.get(&slot).map(|path| path.trim_start_matches("assets/"));
    let files = || forms::names_of(editor, Target::Asset(&["toml"]));
    if let Some(path) = forms::drop_down(ui, shown, files) {
        materials.insert(slot.clone(), path);
    }
    if materials.contains_key(&slot)
        && ui.small_button("×").on_hover_text("Leave it as it was").clicked()
    {
        materials.remove(&slot);
    }
}
