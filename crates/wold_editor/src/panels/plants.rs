//! The plant lab, tied to the world's vegetation layers.

use bevy_egui::egui::{self, Ui};
use wold_flora::Dna;
use wold_source::Origin;
use wold_source::editing::Kind;

use super::Pane;
use crate::forms;
use crate::shell::{Prompt, Purpose};
use crate::state::Work;

/// The layer whose DNA was put on the bench.
pub(super) type Bench = Option<String>;

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    ui.horizontal(|ui| {
        let layer = work
            .state
            .panels
            .bench
            .clone()
            .filter(|name| work.draft().world().vegetation_named(name).is_ok());
        ui.label("From the world:");
        if let Some(toml::Value::String(name)) =
            forms::choice(ui, layer.as_deref(), || forms::names_of(work, Kind::Vegetation))
        {
            work.open_in_lab(&name);
        }
        if let Some(name) = layer
            && ui
                .button(format!("Replace all {name}"))
                .on_hover_text("Every one in the world takes this DNA")
                .clicked()
        {
            work.plant_species(&name);
        }
        if ui
            .add(egui::Button::new("Paint as a new species…").selected(true))
            .on_hover_text("Add a vegetation layer with this DNA, and take up the brush")
            .clicked()
        {
            work.state.prompt = Some(Prompt::name(Purpose::Species, &work.free_name("my plants")));
        }
    });
    ui.separator();
    work.scene.lab.ui(ui);
}

impl Work<'_, '_, '_> {
    pub(crate) fn open_in_lab(&mut self, layer: &str) {
        let world = self.draft().world();
        let dna = match world
            .vegetation()
            .iter()
            .find(|known| known.name == layer)
            .map(wold_source::Vegetation::origin)
        {
            Some(Origin::Species(name)) => Ok(Dna::species(&name).unwrap_or_default()),
            Some(Origin::Dna(path)) => world.text(&path).and_then(|text| Dna::from_source(&text)),
            _ => {
                return self.refuse(
                    &format!("`{layer}` is not grown from DNA"),
                    "choose a layer of plants",
                );
            }
        };
        if let Some(dna) = self.check(dna) {
            (self.scene.lab.dna, self.state.panels.bench) = (dna, Some(layer.into()));
        }
    }

    /// Gives a layer the DNA on the bench, and goes back to the view with its brush.
    pub(crate) fn plant_species(&mut self, layer: &str) -> Option<()> {
        let dna = self.scene.lab.dna.clone();
        let item = self.edit("change a species", |draft| draft.set_species(layer, &dna))?;
        self.select([item]);
        self.state.tools.paint_with(layer);
        (self.state.panels.bench, self.state.reveal) = (Some(layer.into()), Some(Pane::View));
        Some(())
    }
}
