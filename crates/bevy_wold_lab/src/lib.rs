//! The plant lab: an egui panel in which to shape, breed, save and export plants.

mod breeding;
mod files;
mod preview;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass, egui};
use wold_flora::{Dna, GENES, Gene, Scale, Space};

use self::breeding::Brood;
use self::files::Files;
use self::preview::Preview;
use bevy_wold_flora::{FloraPlugin, Wind};

/// How many steps back the lab can go.
const MAX_UNDOS: usize = 200;

/// Adds the [`PlantLab`], and `bevy_egui`'s and Wold's flora plugins if the game has not added
/// them first. Its preview takes render layer 31.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlantLabPlugin;

impl Plugin for PlantLabPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default());
        }
        if !app.is_plugin_added::<FloraPlugin>() {
            app.add_plugins(FloraPlugin);
        }
        app.init_resource::<PlantLab>()
            .add_systems(Update, (preview::build, preview::follow, share_wind).chain())
            .add_systems(EguiPrimaryContextPass, show_window);
    }
}

/// The plant that is on the bench. A game may read and change its public fields at any time.
#[derive(Resource)]
pub struct PlantLab {
    /// Whether it shows in a window of its own. It does at first. To put it elsewhere, turn this
    /// off and call [`Self::ui`].
    pub is_open: bool,
    /// What the sliders change.
    pub dna: Dna,
    /// Which individual.
    pub seed: u32,
    /// From 0 to 1.
    pub age: f32,
    /// The file that Save and Load use. Exports go beside it.
    pub file: String,
    space: Space,
    /// The world's wind, and whether a slider has moved it.
    wind: (Wind, bool),
    /// What the DNA was each time that it came to rest. The last is the latest.
    history: Vec<Dna>,
    brood: Brood,
    files: Files,
    preview: Preview,
}

impl Default for PlantLab {
    fn default() -> Self {
        Self {
            is_open: true,
            dna: Dna::species("oak").unwrap_or_default(),
            seed: 1,
            age: 1.0,
            file: "plant.toml".into(),
            space: Space::Solid,
            wind: default(),
            history: Vec::new(),
            brood: default(),
            files: default(),
            preview: default(),
        }
    }
}

impl PlantLab {
    /// Puts the DNA in `file` on the bench. Save may then replace that file without asking.
    pub fn load(&mut self, file: &std::path::Path) -> wold_flora::Result<()> {
        self.dna = Dna::read(file)?;
        self.file = file.to_string_lossy().into_owned();
        self.files.own(&self.file);
        Ok(())
    }

    /// Draws the lab. It wants about 960 by 580 points.
    pub fn ui(&mut self, ui: &mut egui::Ui) {
        if !ui.input(|input| input.pointer.any_down()) && self.history.last() != Some(&self.dna) {
            self.history.drain(..self.history.len().saturating_sub(MAX_UNDOS));
            self.history.push(self.dna.clone());
        }
        ui.horizontal_wrapped(|ui| self.toolbar(ui));
        self.files.report(ui);
        ui.separator();
        egui::Panel::left("genes").resizable(false).exact_size(310.0).show(ui, |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| self.sliders(ui));
        });
        egui::Panel::right("brood").resizable(false).exact_size(244.0).show(ui, |ui| {
            egui::ScrollArea::vertical()
                .show(ui, |ui| self.brood.ui(ui, (&mut self.dna, &mut self.seed), self.space));
        });
        egui::CentralPanel::default().show(ui, |ui| self.bench(ui));
    }

    fn toolbar(&mut self, ui: &mut egui::Ui) {
        ui.menu_button("Species", |ui| {
            for name in Dna::species_names() {
                if ui.button(name).clicked() {
                    self.dna = Dna::species(name).unwrap_or_default();
                }
            }
        });
        if ui.add_enabled(self.history.len() > 1, egui::Button::new("Undo")).clicked() {
            self.history.pop();
            self.dna = self.history.last().cloned().unwrap_or_default();
        }
        ui.separator();
        files::buttons(self, ui);
    }

    fn sliders(&mut self, ui: &mut egui::Ui) {
        for group in GENES.chunk_by(|a, b| a.group == b.group) {
            egui::CollapsingHeader::new(group[0].group).default_open(true).show(ui, |ui| {
                group.iter().for_each(|gene| slider(ui, gene, &mut self.dna));
            });
        }
    }

    fn bench(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.space, Space::Flat, "2D");
            ui.selectable_value(&mut self.space, Space::Solid, "3D");
            ui.add(egui::DragValue::new(&mut self.seed).prefix("seed ").speed(0.1));
        });
        ui.add(egui::Slider::new(&mut self.age, 0.0..=1.0).text("age"));
        let (wind, is_moved) = &mut self.wind;
        *is_moved |=
            ui.add(egui::Slider::new(&mut wind.strength, 0.0..=1.0).text("wind")).changed();
        *is_moved |= ui.add(egui::Slider::new(&mut wind.gusts, 0.0..=1.0).text("gusts")).changed();
        self.preview.ui(ui);
    }
}

fn slider(ui: &mut egui::Ui, gene: &Gene, dna: &mut Dna) {
    let mut value = gene.get(dna);
    let slider = egui::Slider::new(&mut value, gene.range[0]..=gene.range[1])
        .text(gene.name.replace('_', " "))
        .clamping(egui::SliderClamping::Edits);
    let slider = if gene.scale == Scale::Whole {
        slider.integer()
    } else {
        slider.logarithmic(gene.scale == Scale::Ratio).max_decimals(3)
    };
    if ui.add(slider).on_hover_text(gene.description).changed() {
        gene.set(dna, value);
    }
}

fn show_window(mut contexts: EguiContexts, mut lab: ResMut<PlantLab>) -> Result {
    let mut is_open = lab.is_open;
    egui::Window::new("Plant lab")
        .open(&mut is_open)
        .default_size([960.0, 580.0])
        .show(contexts.ctx_mut()?, |ui| lab.ui(ui));
    lab.is_open = is_open;
    Ok(())
}

fn share_wind(mut lab: ResMut<PlantLab>, mut wind: ResMut<Wind>) {
    if lab.wind.1 {
        *wind = lab.wind.0;
    }
    lab.wind = (*wind, false);
}
