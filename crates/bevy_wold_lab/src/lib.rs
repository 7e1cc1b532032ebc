//! The plant lab: an egui panel in which to shape, breed, save and export plants.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold_lab::{PlantLab, PlantLabPlugin};
//! App::new()
//!     .add_plugins((DefaultPlugins, PlantLabPlugin))
//!     .insert_resource(PlantLab { file: "assets/hedge.toml".into(), ..default() })
//!     .run();
//! ```

mod breeding;
mod files;
mod genes;
mod history;
mod preview;
mod thumbnail;
mod wind;

use std::path::Path;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass, egui};
use bevy_wold_flora::FloraPlugin;
use wold_flora::{Dna, Space};

use self::breeding::BreedingPane;
use self::files::FileState;
use self::history::UndoHistory;
use self::preview::Preview;
use self::wind::WindSliders;

/// The sRGB colour behind the preview and the thumbnails.
const BACKGROUND: egui::Color32 = egui::Color32::from_rgb(196, 214, 226);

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
        let systems = (
            preview::spawn_scene,
            preview::activate_cameras,
            preview::update_plant,
            wind::sync_wind,
        );
        app.init_resource::<PlantLab>()
            .add_systems(Update, systems.chain())
            .add_systems(EguiPrimaryContextPass, show_window);
    }
}

/// The plant lab, and the plant that is being edited in it. A game may read and change its fields at any time.
#[derive(Resource)]
pub struct PlantLab {
    /// Whether the lab shows in a window of its own, as it does by default. To put it elsewhere,
    /// turn this off and call [`Self::ui`].
    pub is_open: bool,
    /// The genes that the sliders change.
    pub dna: Dna,
    /// Picks the individual that the preview shows.
    pub seed: u32,
    /// The age at which the preview shows it, from 0 for a seedling to 1 for a grown plant.
    pub age: f32,
    /// The file that Save and Load use. Exports go beside it.
    pub file: String,
    /// What the lab's widgets remember between frames.
    pub state: PlantLabState,
}

/// What a [`PlantLab`] remembers between frames, such as its undo history. Leave it at its default.
#[derive(Default)]
pub struct PlantLabState {
    /// Whether plants are shown and exported in 2D or in 3D.
    space: Space,
    wind: WindSliders,
    history: UndoHistory,
    breeding: BreedingPane,
    files: FileState,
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
            state: default(),
        }
    }
}

impl PlantLab {
    /// Starts to edit the DNA in `file`. Save may then replace that file without asking.
    pub fn load(&mut self, file: &Path) -> wold_flora::Result<()> {
        self.dna = Dna::read(file)?;
        self.file = file.to_string_lossy().into_owned();
        self.state.files.allow_overwrite(Path::new(&self.file));
        Ok(())
    }

    /// Draws the lab. It wants about 960 by 580 points.
    pub fn ui(&mut self, ui: &mut egui::Ui) {
        // A whole drag of a slider is one step of undo.
        let is_dragging = ui.input(|input| input.pointer.any_down());
        if !is_dragging {
            self.state.history.record(&self.dna);
        }
        ui.horizontal_wrapped(|ui| self.toolbar(ui));
        self.state.files.show_status(ui);
        ui.separator();
        egui::Panel::left("genes").resizable(false).exact_size(310.0).show(ui, |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| genes::show_sliders(ui, &mut self.dna));
        });
        egui::Panel::right("breeding").resizable(false).exact_size(244.0).show(ui, |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| {
                self.state.breeding.show(ui, &mut self.dna, &mut self.seed, self.state.space);
            });
        });
        egui::CentralPanel::default().show(ui, |ui| self.preview_pane(ui));
    }

    /// The row of the species menu, Undo, and the file's name and buttons.
    fn toolbar(&mut self, ui: &mut egui::Ui) {
        ui.menu_button("Species", |ui| {
            for name in Dna::species_names() {
                if ui.button(name).clicked() {
                    self.dna = Dna::species(name).unwrap_or_default();
                }
            }
        });
        let history = &mut self.state.history;
        if ui.add_enabled(history.can_undo(), egui::Button::new("Undo")).clicked() {
            history.undo(&mut self.dna);
        }
        ui.separator();
        files::show_buttons(ui, self);
    }

    /// The preview, under the controls of what it shows.
    fn preview_pane(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.state.space, Space::Flat, "2D");
            ui.selectable_value(&mut self.state.space, Space::Solid, "3D");
            ui.add(egui::DragValue::new(&mut self.seed).prefix("seed ").speed(0.1));
        });
        ui.add(egui::Slider::new(&mut self.age, 0.0..=1.0).text("age"));
        self.state.wind.show(ui);
        self.state.preview.show(ui);
    }
}

/// Draws the lab in a window of its own, while it is open.
fn show_window(mut contexts: EguiContexts, mut lab: ResMut<PlantLab>) -> Result {
    let mut is_open = lab.is_open;
    egui::Window::new("Plant lab")
        .open(&mut is_open)
        .default_size([960.0, 580.0])
        .show(contexts.ctx_mut()?, |ui| lab.ui(ui));
    lab.is_open = is_open;
    Ok(())
}
