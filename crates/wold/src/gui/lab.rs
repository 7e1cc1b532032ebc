//! `wold plant lab`: a window that the plant lab fills.

use std::path::Path;

use anyhow::Result;
use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_wold::lab::{PlantLab, PlantLabPlugin};
use wold_flora::Dna;

use super::{engine, window};

/// `named` is the file that `dna` came from, or its species.
pub(crate) fn run(dna: Dna, named: &Path) -> Result<()> {
    engine::hush_driver();
    let (mut app, _) = window::open(Path::new("."), [1180, 680])?;
    app.add_plugins(PlantLabPlugin).add_systems(EguiPrimaryContextPass, show);
    app.world_mut().spawn((Camera2d, Msaa::Off));
    let mut lab = app.world_mut().resource_mut::<PlantLab>();
    (lab.is_open, lab.dna, lab.file) = (false, dna, format!("{}.toml", named.display()));
    if named.is_file() {
        lab.load(named)?;
    }
    window::run(app)
}

fn show(mut contexts: EguiContexts, mut lab: ResMut<PlantLab>) -> bevy::prelude::Result {
    let context = contexts.ctx_mut()?;
    let whole = egui::UiBuilder::new()
        .layer_id(egui::LayerId::background())
        .max_rect(context.viewport_rect());
    egui::CentralPanel::default()
        .show(&mut egui::Ui::new(context.clone(), "lab".into(), whole), |ui| lab.ui(ui));
    Ok(())
}
