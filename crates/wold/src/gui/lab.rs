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
    let opened = lab.dna.clone();
    app.add_systems(
        Last,
        (move |lab: Res<PlantLab>| keep_unsaved(&lab, &opened))
            .run_if(on_message::<AppExit>)
            .after(bevy::window::ExitSystems),
    );
    window::run(app)
}

/// Closing the window loses nothing.
fn keep_unsaved(lab: &PlantLab, opened: &Dna) {
    if lab.dna != *opened && Dna::read(Path::new(lab.file.trim())).ok().as_ref() != Some(&lab.dna) {
        let file = std::env::temp_dir().join(format!("wold-plant-{}.toml", std::process::id()));
        match lab.dna.write(&file) {
            Ok(()) => eprintln!("the plant was not saved, so it is kept in {}", file.display()),
            Err(error) => eprintln!("warning: the unsaved plant is lost: {error}"),
        }
    }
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
