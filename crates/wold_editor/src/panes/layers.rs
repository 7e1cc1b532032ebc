//! The Layers pane: the list of layers, and what is in each.

use bevy_egui::egui::Ui;
use bevy_egui::egui::collapsing_header::CollapsingState;
use wold_source::editing::{LockUnit, TableEntry, TableKind, TableRef};
use wold_source::layers::tables::{ClearingTable, ObjectTable, PlantTable, RoadTable, StampTable};

use super::team;
use crate::Editor;
use crate::shell::{NamePurpose, Prompt};

/// The most tables that are listed for one layer.
const MAX_ROWS: usize = 200;

/// What a list calls a table, such as "object hut.glb" or "road gravel".
pub(super) fn title(entry: &TableEntry) -> String {
    let kind = entry.item.kind.key();
    let detail = telling_name(entry).unwrap_or_default();
    let detail = detail.trim_start_matches("assets/");
    if detail.starts_with(kind) { detail.into() } else { format!("{kind} {detail}") }
}

/// The name that best tells a table from others of its kind. An id does not, since most are random.
fn telling_name(entry: &TableEntry) -> Option<String> {
    match entry.item.kind {
        TableKind::Object => {
            entry.read().and_then(|object: ObjectTable| object.prefab.or(object.model))
        }
        TableKind::Stamp => entry.read::<StampTable>()?.material,
        TableKind::Road => entry.read::<RoadTable>()?.material,
        TableKind::Plant => Some(entry.read::<PlantTable>()?.vegetation),
        TableKind::Clearing => entry.read::<ClearingTable>()?.vegetation,
        TableKind::Custom(_) => Some(entry.table.get("name")?.as_str()?.to_owned()),
        _ => Some(entry.item.name.clone()),
    }
}

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    if ui.button("Add a layer…").clicked() {
        editor.state.prompt = Some(Prompt::name(NamePurpose::NewLayer, ""));
    }
    // The active layer has no file until something goes into it.
    let mut names = editor.state.listing.layers.clone();
    names.insert(editor.state.active_layer.clone());
    for name in names {
        CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(&name), false)
            .show_header(ui, |ui| header(ui, editor, &name))
            .body(|ui| contents(ui, editor, &name));
    }
}

/// Shows the row of the layer `name`: whether it shows, whether it is active, its menu, and its lock.
fn header(ui: &mut Ui, editor: &mut Editor, name: &str) {
    let mut is_shown = !editor.document.session.hidden().contains(name);
    let checkbox = ui.checkbox(&mut is_shown, "");
    if checkbox.on_hover_text("Whether it shows in the editor. A bake has it either way").changed()
    {
        editor.document.session.set_hidden(name, !is_shown);
    }
    ui.selectable_value(&mut editor.state.active_layer, name.to_owned(), name)
        .on_hover_text("New things go into the active layer");
    ui.menu_button("…", |ui| menu(ui, editor, name));

    if let Some(report) = editor.team()
        && let Some(lock) = report.locks.iter().find(|lock| lock.part == LockUnit::layer(name))
    {
        ui.colored_label(team::lock_color(lock), format!("🔒 {}", team::lock_holder(lock)))
            .on_hover_text(format!("Since {}", lock.since));
    }
}

fn menu(ui: &mut Ui, editor: &mut Editor, name: &str) {
    let mut items = editor.selection().to_vec();
    items.retain(|item| item.kind.is_in_layers());
    if !items.is_empty()
        && ui.button("Move the selection here").clicked()
        && let Some(moved) =
            editor.edit("move to a layer", |draft| draft.move_to_layer(&items, name))
    {
        editor.select(moved);
    }
    if editor.team().is_some()
        && ui.button("Reserve").on_hover_text("Lock it now. Editing locks by itself").clicked()
    {
        editor.ask_team(wold_team::Job::Lock(LockUnit::layer(name)));
    }
    if ui.button("Rename…").clicked() {
        editor.state.prompt = Some(Prompt::name(NamePurpose::RenameLayer(name.into()), name));
    }
    if ui.button("Delete, with all in it").clicked() {
        editor.remove_layer(name);
    }
}

/// Lists the tables of the layer `name`.
fn contents(ui: &mut Ui, editor: &mut Editor, name: &str) {
    let mut rows = 0;
    for file in editor.draft().files_of(name).unwrap_or_default() {
        let Ok(entries) = editor.draft().entries(&file) else { continue };
        for entry in entries.iter() {
            if rows == MAX_ROWS {
                ui.weak("and more: select those in the view");
                return;
            }
            rows += 1;
            row(ui, editor, entry);
        }
    }
}

/// Shows one table. A click selects it, or with Shift or Ctrl adds it to the selection.
fn row(ui: &mut Ui, editor: &mut Editor, entry: &TableEntry) {
    let is_selected = editor.selection().contains(&entry.item);
    let row =
        ui.selectable_label(is_selected, title(entry)).on_hover_text("Double-click to go there");
    if row.clicked() {
        let adds = ui.input(|input| input.modifiers.shift || input.modifiers.command);
        let mut items: Vec<TableRef> = if adds { editor.selection().to_vec() } else { Vec::new() };
        items.retain(|item| *item != entry.item && item.kind.is_in_layers());
        items.push(entry.item.clone());
        editor.select(items);
    }
    if row.double_clicked() {
        editor.frame_selection();
    }
}
