//! `wold plant lab`: a window that the plant lab fills.

use std::path::Path;

use anyhow::Result;
use bevy::prelude::*;
use bevy::window::ExitSystems;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_wold::lab::{PlantLab, PlantLabPlugin};
use wold_flora::Dna;
use wold_headless::engine;

use super::window;

const WINDOW_SIZE: [u32; 2] = [1180, 680];

/// The DNA with which the lab opened.
#[derive(Resource)]
struct OpenedDna(Dna);

/// Edits `dna` until the window closes. `source` is the file that it came from, or its species' name.
pub(crate) fn run(dna: Dna, source: &Path) -> Result<()> {
    engine::hush_driver();
    let mut app = window::open(Path::new("."), WINDOW_SIZE, default())?.app;
    let file = format!("{}.toml", source.display());
    let mut lab = PlantLab { is_open: false, dna, file, ..default() };
    if source.is_file() {
        lab.load(source)?;
    }
    app.add_plugins(PlantLabPlugin)
        .insert_resource(OpenedDna(lab.dna.clone()))
        .insert_resource(lab)
        .add_systems(EguiPrimaryContextPass, show_lab)
        .add_systems(Last, keep_unsaved_plant.run_if(on_message::<AppExit>).after(ExitSystems));
    app.world_mut().spawn((Camera2d, Msaa::Off));
    window::run(app)
}

/// Writes a plant that was changed and not saved to a temporary file, so that closing the window loses nothing.
fn keep_unsaved_plant(lab: Res<PlantLab>, opened: Res<OpenedDna>) {
    let is_unchanged = lab.dna == opened.0;
    let is_saved = Dna::read(Path::new(lab.file.trim())).is_ok_and(|saved| saved == lab.dna);
    if is_unchanged || is_saved {
        return;
    }
    let file = std::env::temp_dir().join(format!("wold-plant-{}.toml", std::process::id()));
    match lab.dna.write(&file) {
        Ok(()) => eprintln!("the plant was not saved, so it is kept in {}", file.display()),
        Err(error) => eprintln!("warning: the unsaved plant is lost: {error}"),
    }
}

/// Draws the lab over the whole window.
fn show_lab(mut contexts: EguiContexts, mut lab: ResMut<PlantLab>) -> bevy::prelude::Result {
    let context = contexts.ctx_mut()?;
    let whole_window = egui::UiBuilder::new()
        .layer_id(egui::LayerId::background())
        .max_rect(context.viewport_rect());
    let mut ui = egui::Ui::new(context.clone(), "lab".into(), whole_window);
    egui::CentralPanel::default().show(&mut ui, |ui| lab.ui(ui));
    Ok(())
}
