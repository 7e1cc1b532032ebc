//! The Plant lab pane, tied to the world's vegetation layers.

use bevy_egui::egui::{self, Ui};
use wold_flora::Dna;
use wold_schema::Target;
use wold_source::{MeshSource, Vegetation};

use super::VIEW;
use crate::shell::{NamePurpose, Prompt};
use crate::{Editor, forms};

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    ui.horizontal(|ui| world_buttons(ui, editor));
    ui.separator();
    editor.scene.lab.ui(ui);
}

/// Shows the buttons that bring DNA from the world into the lab, and back.
fn world_buttons(ui: &mut Ui, editor: &mut Editor) {
    let layers = forms::names_of(editor, Target::Vegetation);
    let layer_in_lab = editor.state.panes.layer_in_lab.clone().filter(|name| layers.contains(name));
    ui.label("From the world:");
    if let Some(name) = forms::drop_down(ui, layer_in_lab.as_deref(), || layers) {
        editor.open_in_lab(&name);
    }
    if let Some(name) = layer_in_lab {
        let button = ui.button(format!("Replace all {name}"));
        if button.on_hover_text("Every one in the world takes this DNA").clicked() {
            editor.plant_species(&name);
        }
    }
    let button = ui.add(egui::Button::new("Paint as a new species…").selected(true));
    if button.on_hover_text("Add a vegetation layer with this DNA, and take up the brush").clicked()
    {
        editor.state.prompt =
            Some(Prompt::name(NamePurpose::Species, &editor.free_name("my plants")));
    }
}

impl Editor<'_, '_, '_> {
    /// Puts the DNA of a vegetation `layer` into the lab.
    pub(crate) fn open_in_lab(&mut self, layer: &str) {
        let world = self.draft().world();
        let known = world.vegetation().iter().find(|known| known.name == layer);
        let dna = match known.map(Vegetation::mesh_source) {
            Some(MeshSource::Species(name)) => Ok(Dna::species(&name).unwrap_or_default()),
            Some(MeshSource::Dna(path)) => {
                world.text(&path).and_then(|text| Dna::from_source(&text))
            }
            _ => {
                self.refuse(
                    &format!("`{layer}` is not grown from DNA"),
                    "choose a layer of plants",
                );
                return;
            }
        };
        if let Some(dna) = self.ok_or_report(dna) {
            self.scene.lab.dna = dna;
            self.state.panes.layer_in_lab = Some(layer.into());
        }
    }

    /// Gives a vegetation `layer` the DNA in the lab, and goes back to the view with its brush.
    pub(crate) fn plant_species(&mut self, layer: &str) -> Option<()> {
        let dna = self.scene.lab.dna.clone();
        let item = self.edit("change a species", |draft| draft.set_species(layer, &dna))?;
        self.select([item]);
        self.state.tools.paint_with(layer);
        self.state.panes.layer_in_lab = Some(layer.into());
        self.state.pane_to_reveal = Some(VIEW);
        Some(())
    }
}
