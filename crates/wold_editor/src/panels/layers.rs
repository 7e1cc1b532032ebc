//! The list of layers, and what is in each.

use bevy_egui::egui::Ui;
use bevy_egui::egui::collapsing_header::CollapsingState;
use wold_source::editing::{Entry, Item, Part};

use super::team;
use crate::shell::{Prompt, Purpose};
use crate::state::Work;

const MOST_ROWS: usize = 200;

/// What a list calls a table.
pub(super) fn title(Entry { item, table }: &Entry) -> String {
    let named = ["name", "prefab", "model", "vegetation", "material"]
        .iter()
        .find_map(|key| table.get(*key)?.as_str());
    let (kind, name) = (item.kind.key(), named.unwrap_or_default().trim_start_matches("assets/"));
    if name.starts_with(kind) { name.into() } else { format!("{kind} {name}") }
}

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    if ui.button("Add a layer…").clicked() {
        work.state.prompt = Some(Prompt::name(Purpose::NewLayer, ""));
    }
    let mut names = work.state.listing.layers.clone();
    names.insert(work.state.layer.clone());
    for name in names {
        let header =
            CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(&name), false)
                .show_header(ui, |ui| {
                    let mut is_shown = !work.document.session.hidden().contains(&name);
                    if ui
                        .checkbox(&mut is_shown, "")
                        .on_hover_text("Whether it shows in the editor. A bake has it either way")
                        .changed()
                    {
                        work.document.session.set_hidden(&name, !is_shown);
                    }
                    ui.selectable_value(&mut work.state.layer, name.clone(), &name)
                        .on_hover_text("New things go into the active layer");
                    ui.menu_button("…", |ui| menu(ui, work, &name));
                    if let Some(lock) = work.team().and_then(|team| {
                        team.locks.iter().find(|lock| lock.part == Part::layer(&name))
                    }) {
                        ui.colored_label(team::color(lock), format!("🔒 {}", team::holder(lock)))
                            .on_hover_text(format!("Since {}", lock.since));
                    }
                });
        header.body(|ui| contents(ui, work, &name));
    }
}

fn menu(ui: &mut Ui, work: &mut Work, name: &str) {
    let items: Vec<Item> =
        work.state.selection.iter().filter(|item| item.kind.is_in_layers()).cloned().collect();
    if !items.is_empty() && ui.button("Move the selection here").clicked() {
        work.edit("move to a layer", |draft| draft.move_to_layer(&items, name))
            .into_iter()
            .for_each(|moved| work.select(moved));
    }
    if work.team().is_some()
        && ui.button("Reserve").on_hover_text("Lock it now. Editing locks by itself").clicked()
    {
        work.ask_team(wold_team::Job::Lock(Part::layer(name)));
    }
    if ui.button("Rename…").clicked() {
        work.state.prompt = Some(Prompt::name(Purpose::RenameLayer(name.into()), name));
    }
    if ui.button("Delete, with all in it").clicked() {
        work.remove_layer(name);
    }
}

fn contents(ui: &mut Ui, work: &mut Work, name: &str) {
    let (files, mut rows) = (work.draft().files_of(name).unwrap_or_default(), 0);
    for file in files {
        for entry in work.draft().entries(&file).iter().flat_map(|entries| entries.iter()) {
            rows += 1;
            if rows > MOST_ROWS {
                return drop(ui.weak("and more: select those in the view"));
            }
            let row = ui
                .selectable_label(work.state.selection.contains(&entry.item), title(entry))
                .on_hover_text("Double-click to go there");
            if row.clicked() {
                let kept = work.state.selection.iter().filter(|item| {
                    **item != entry.item
                        && item.kind.is_in_layers()
                        && ui.input(|input| input.modifiers.shift || input.modifiers.command)
                });
                work.select(kept.chain([&entry.item]).cloned().collect::<Vec<_>>());
            }
            if row.double_clicked() {
                work.frame_selection();
            }
        }
    }
}
