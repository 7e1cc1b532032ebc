//! Asks what the channels of some images mean, and lays them over the world.

use std::path::PathBuf;

use bevy_egui::egui::{self, Ui};
use wold_import::{describe_map, import_map_into};
use wold_source::imports::MapImport;

use super::Prompt;
use super::prompts::{default_button, fault};
use crate::state::Work;

pub(crate) struct Mapping {
    import: MapImport,
    images: Vec<String>,
    typed: String,
}

/// Opens the question, with each file's name as the first guess where the world has such a material or layer.
pub(super) fn ask(work: &mut Work, files: &[PathBuf]) {
    let import = MapImport { files: files.to_vec(), ..MapImport::default() };
    let Some(images) = work.check(describe_map(&import)) else { return };
    let known = known_names(work);
    let guesses = images.iter().map(|words| {
        known
            .iter()
            .find(|name| {
                words
                    .split(':')
                    .next()
                    .unwrap_or(words)
                    .to_lowercase()
                    .contains(&name.to_lowercase())
            })
            .cloned()
    });
    let typed = guesses.collect::<Option<Vec<_>>>().unwrap_or_default().join(",");
    work.state.prompt = Some(Prompt::Map(Box::new(Mapping { import, images, typed })));
}

fn known_names(work: &Work) -> Vec<String> {
    let world = work.document.session.world();
    let own = world
        .materials()
        .iter()
        .map(|material| &material.name)
        .chain(world.vegetation().iter().map(|layer| &layer.name));
    own.cloned().chain(["color", "holes"].map(String::from)).collect()
}

impl Mapping {
    /// Returns whether it is done with.
    pub(super) fn show(&mut self, ui: &mut Ui, work: &mut Work) -> bool {
        ui.heading("Import a map");
        ui.label(self.images.join("\n"));
        ui.label("Name each image, or each channel in turn. A dash skips one.");
        ui.add(
            egui::TextEdit::singleline(&mut self.typed)
                .hint_text("grass,rock,sand,snow")
                .desired_width(f32::INFINITY),
        );
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            for name in known_names(work).into_iter().chain(["-".into()]) {
                if ui.small_button(&name).clicked() {
                    self.typed +=
                        &format!("{}{name}", if self.typed.is_empty() { "" } else { "," });
                }
            }
        });
        ui.checkbox(
            &mut self.import.partial,
            "Where weights add up to less than 1, leave the rest to the rules",
        );
        ui.checkbox(&mut self.import.options.flip, "The south row comes first");
        fault(ui, work);
        self.import.names = self.typed.split(',').map(|name| name.trim().to_owned()).collect();
        ui.horizontal(|ui| {
            (default_button(ui, "Import")
                && work
                    .edit("import a map", |draft| import_map_into(draft, &self.import))
                    .is_some())
                | ui.button("Cancel").clicked()
        })
        .inner
    }
}
