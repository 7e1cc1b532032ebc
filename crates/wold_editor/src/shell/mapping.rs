//! Asks what the channels of some images mean, and lays them over the world.

use std::path::PathBuf;

use bevy_egui::egui::{self, Ui};
use wold_import::{describe_map, import_map_into};
use wold_schema::Target;
use wold_source::imports::MapImport;

use super::Prompt;
use super::importing::tile_options_form;
use super::prompts::{default_button, show_latest_error};
use crate::Editor;
use crate::forms::names_of;

/// The question about a map that is being imported.
pub(crate) struct MapPrompt {
    import: MapImport,
    /// A line about each image, which starts with its name and a colon.
    descriptions: Vec<String>,
    /// The names that have been typed, with commas between them.
    typed: String,
}

/// Opens the question. If each file's name has that of a material or a layer in it, those are the first guess.
pub(super) fn ask(editor: &mut Editor, files: &[PathBuf]) {
    let import = MapImport { files: files.to_vec(), ..MapImport::default() };
    let Some(descriptions) = editor.ok_or_report(describe_map(&import)) else { return };
    let known = channel_names(editor);
    let guess = |description: &String| {
        let file_name = description.split(':').next().unwrap_or_default().to_lowercase();
        known.iter().find(|name| file_name.contains(&name.to_lowercase())).cloned()
    };
    let guesses: Option<Vec<String>> = descriptions.iter().map(guess).collect();
    let typed = guesses.unwrap_or_default().join(",");
    editor.state.prompt = Some(Prompt::Map(Box::new(MapPrompt { import, descriptions, typed })));
}

/// All that a channel may be named as.
fn channel_names(editor: &Editor) -> Vec<String> {
    let mut names = names_of(editor, Target::Material);
    names.extend(names_of(editor, Target::Vegetation));
    names.extend(["color", "holes"].map(String::from));
    names
}

impl MapPrompt {
    /// Shows the question, and returns whether it is done with.
    pub(super) fn show(&mut self, ui: &mut Ui, editor: &mut Editor) -> bool {
        ui.heading("Import a map");
        ui.label(self.descriptions.join("\n"));
        ui.label("Name each image, or each channel in turn. A dash skips one.");
        let field = egui::TextEdit::singleline(&mut self.typed).hint_text("grass,rock,sand,snow");
        ui.add(field.desired_width(f32::INFINITY));
        ui.horizontal_wrapped(|ui| self.name_buttons(ui, editor));
        ui.checkbox(
            &mut self.import.partial,
            "Where weights add up to less than 1, leave the rest to the rules",
        );
        ui.checkbox(&mut self.import.options.flip, "The south row comes first");
        if self.import.files.len() > 1 {
            tile_options_form(ui, &mut self.import.options);
        }
        show_latest_error(ui, editor);

        self.import.names = self.typed.split(',').map(|name| name.trim().to_owned()).collect();
        let buttons = ui.horizontal(|ui| {
            let is_imported = default_button(ui, "Import") && self.import_into(editor);
            let is_cancelled = ui.button("Cancel").clicked();
            is_imported || is_cancelled
        });
        buttons.inner
    }

    /// Imports the map and tells what was noticed on the way. Returns whether it succeeded.
    fn import_into(&self, editor: &mut Editor) -> bool {
        let outcome = editor.edit("import a map", |draft| import_map_into(draft, &self.import));
        let Some(notes) = outcome else { return false };
        if !notes.is_empty() {
            editor.say(notes.join("\n"));
        }
        true
    }

    /// Shows a button for each name, which adds it to those that are typed.
    fn name_buttons(&mut self, ui: &mut Ui, editor: &Editor) {
        ui.spacing_mut().item_spacing.y = 4.0;
        for name in channel_names(editor).into_iter().chain(["-".into()]) {
            if ui.small_button(&name).clicked() {
                if !self.typed.is_empty() {
                    self.typed.push(',');
                }
                self.typed.push_str(&name);
            }
        }
    }
}
