//! The asset browser: all that can be placed.

use bevy_egui::egui::{self, Ui};
use wold_source::editing::{Item, Kind};

use crate::forms::names_of;
use crate::shell::{Prompt, Purpose, Want};
use crate::state::Work;
use crate::viewport::{Asset, Mode};

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    ui.horizontal(|ui| {
        let hint = "Copy models, images or sounds into the world. Dropping them on the window does the same";
        if ui.button("Add…").on_hover_text(hint).clicked() {
            work.state.prompt = Some(Prompt::files(Want::Assets));
        }
        ui.menu_button("Rename…", |ui| rename_menu(ui, work));
        ui.add(egui::TextEdit::singleline(&mut work.state.panels.filter).hint_text("Search"));
    });
    let filter = work.state.panels.filter.to_lowercase();
    let groups = [
        ("prefab", Kind::Prefab, Asset::Prefab as fn(String) -> Asset),
        ("model", Kind::Object, Asset::Model),
        ("plant", Kind::Vegetation, Asset::Plant),
    ];
    let rows = groups.into_iter().flat_map(|(word, kind, asset)| {
        names_of(work, kind)
            .into_iter()
            .map(move |name| (word, name.trim_start_matches("assets/").to_owned(), asset(name)))
    });
    let rows: Vec<_> = rows
        .chain([("place", "marker".into(), Asset::Marker)])
        .filter(|(word, name, _)| name.to_lowercase().contains(&filter) || *word == filter)
        .collect();
    egui::ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        ui.spacing().interact_size.y,
        rows.len(),
        |ui, shown| {
            for (word, name, asset) in &rows[shown] {
                let is_chosen = work.state.tools.mode == Mode::Place
                    && work.state.tools.asset.as_ref() == Some(asset);
                let row = egui::Button::selectable(is_chosen, name)
                    .right_text(egui::RichText::new(*word).weak())
                    .truncate();
                if ui
                    .add_sized([ui.available_width(), ui.spacing().interact_size.y], row)
                    .on_hover_text("Then click in the view to place it")
                    .clicked()
                {
                    work.state.tools.place(asset.clone());
                    let home = work
                        .document
                        .layers
                        .iter()
                        .flat_map(|layers| layers.prefabs())
                        .find(|(prefab, _)| *asset == Asset::Prefab(prefab.name.clone()));
                    work.select(home.map(|(prefab, file)| Item {
                        file: file.path().into(),
                        kind: Kind::Prefab,
                        name: prefab.name.clone(),
                    }));
                }
            }
        },
    );
}

/// Lists the files under `assets/` that the search finds, and asks for a new name for the one clicked.
fn rename_menu(ui: &mut Ui, work: &mut Work) {
    let filter = work.state.panels.filter.to_lowercase();
    let mut paths = work.state.listing.assets.clone();
    paths.retain(|path| path.to_lowercase().contains(&filter));
    if paths.is_empty() {
        ui.weak("There is no such file under assets/");
    }
    let row_height = ui.spacing().interact_size.y;
    egui::ScrollArea::vertical().max_height(320.0).show_rows(
        ui,
        row_height,
        paths.len(),
        |ui, rows| {
            for path in &paths[rows] {
                let name = path.strip_prefix("assets/").unwrap_or(path);
                if ui.button(name).clicked() {
                    work.state.prompt =
                        Some(Prompt::name(Purpose::RenameAsset(path.clone()), name));
                }
            }
        },
    );
}
