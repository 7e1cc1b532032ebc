//! The Layers pane: the switches, the list of layers, and an outliner of what is in each.

use std::collections::BTreeSet;

use bevy_egui::egui::collapsing_header::CollapsingState;
use bevy_egui::egui::{self, Ui};
use wold_source::editing::{LockUnit, TableEntry, TableKind, TableRef};
use wold_source::layers::layer_of;
use wold_source::layers::tables::{
    AreaTable, ClearingTable, ObjectTable, PathTable, PlantTable, RoadTable, StampTable,
};

use super::outliner::set_membership;
use super::team;
use crate::Editor;
use crate::shell::{NamePurpose, Prompt};

/// The most tables that are listed for one layer.
const MAX_ROWS: usize = 200;

/// What a list calls a table, such as "object hut.glb" or "road gravel".
pub(super) fn title(entry: &TableEntry) -> String {
    let kind = entry.item.kind.key();
    let name = entry.table.get("name").and_then(|name| name.as_str());
    if let Some(name) = name
        .filter(|_| entry.item.kind.has_id() && !matches!(entry.item.kind, TableKind::Custom(_)))
    {
        return name.to_owned();
    }
    let detail = telling_name(entry).unwrap_or_default();
    let detail = detail.trim_start_matches("assets/");
    if detail.starts_with(kind) { detail.into() } else { format!("{kind} {detail}") }
}

/// The name that best tells a table from others of its kind. An id does not, since most are random.
fn telling_name(entry: &TableEntry) -> Option<String> {
    match entry.item.kind {
        TableKind::Object => {
            let object: ObjectTable = entry.read()?;
            let purpose = object
                .volume
                .map(|_| "trigger".to_owned())
                .or(object.properties.into_keys().next());
            object.prefab.or(object.model).or(purpose)
        }
        TableKind::Path => {
            let row = entry.read::<PathTable>()?.along.into_iter().next()?;
            row.prefab.or(row.model).or(row.vegetation)
        }
        TableKind::Area => {
            let area: AreaTable = entry.read()?;
            area.items
                .into_iter()
                .next()
                .and_then(|item| item.prefab.or(item.model).or(item.vegetation))
                .or(area.material)
        }
        TableKind::Stamp => entry.read::<StampTable>()?.material,
        TableKind::Road => entry.read::<RoadTable>()?.material,
        TableKind::Plant => Some(entry.read::<PlantTable>()?.vegetation),
        TableKind::Clearing => entry.read::<ClearingTable>()?.vegetation,
        TableKind::River | TableKind::Lake | TableKind::Custom(_) => {
            Some(entry.table.get("name")?.as_str()?.to_owned())
        }
        _ => Some(entry.item.name.clone()),
    }
}

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    ui.horizontal(|ui| {
        if ui.button("Add a layer…").clicked() {
            editor.state.prompt = Some(Prompt::name(NamePurpose::NewLayer, ""));
        }
        ui.add(egui::TextEdit::singleline(&mut editor.state.panes.layer_search).hint_text("Find"));
    });
    switches(ui, editor);
    let search = editor.state.panes.layer_search.trim().to_lowercase();
    if !search.is_empty() {
        let layers = editor.state.listing.layers.clone();
        return contents(ui, editor, layers.iter().map(String::as_str), &search);
    }
    // The active layer has no file until something goes into it.
    let mut names = editor.state.listing.layers.clone();
    names.insert(editor.state.active_layer.clone());
    for name in names {
        CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(&name), false)
            .show_header(ui, |ui| header(ui, editor, &name))
            .body(|ui| contents(ui, editor, [name.as_str()], ""));
    }
}

/// Shows a checkbox for each switch, which sets it in the view.
fn switches(ui: &mut Ui, editor: &mut Editor) {
    let Some(manifest) =
        editor.document.manifest.as_ref().filter(|manifest| !manifest.switched.is_empty())
    else {
        return;
    };
    let chosen = &mut editor.state.outliner.filters.switches;
    ui.horizontal_wrapped(|ui| {
        ui.weak("Switches").on_hover_text("Which are on in the view, and for Play");
        for name in manifest.switches() {
            let mut is_on = chosen.contains(name);
            if ui.checkbox(&mut is_on, name).changed() {
                set_membership(chosen, name.to_owned(), is_on);
            }
        }
    });
}

/// Shows a padlock that puts a `value` into the set of `locked` ones, or takes it out.
fn padlock<T: Ord>(ui: &mut Ui, locked: &mut BTreeSet<T>, value: T) {
    let is_locked = locked.contains(&value);
    let symbol = if is_locked {
        egui::RichText::new("🔒").strong()
    } else {
        egui::RichText::new("🔓").weak()
    };
    if ui
        .add(egui::Button::new(symbol).frame(false))
        .on_hover_text("What is locked cannot be picked in the view")
        .clicked()
    {
        set_membership(locked, value, !is_locked);
    }
}

/// The `when` of the layer `name`.
fn condition_of_layer(editor: &Editor, name: &str) -> Option<String> {
    let file = editor
        .document
        .layers
        .as_ref()?
        .files()
        .iter()
        .find(|file| layer_of(file.path()) == name)?;
    Some(file.condition()?.to_string())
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
    padlock(ui, &mut editor.state.outliner.filters.locked_layers, name.to_owned());
    if let Some(condition) = condition_of_layer(editor, name) {
        ui.weak(format!("when {condition}"));
    }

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
    if ui.button("Depend on a switch…").clicked() {
        let condition = condition_of_layer(editor, name).unwrap_or_default();
        editor.state.prompt = Some(Prompt::name(NamePurpose::Condition(name.into()), &condition));
    }
    if ui.button("Rename…").clicked() {
        editor.state.prompt = Some(Prompt::name(NamePurpose::RenameLayer(name.into()), name));
    }
    if ui.button("Delete, with all in it").clicked() {
        editor.remove_layer(name);
    }
}

/// Whether a table's name, kind, id, tags, model, prefab or components have some text in them, which is in lower case.
fn matches_search(entry: &TableEntry, search: &str) -> bool {
    let has = |text: &str| text.to_lowercase().contains(search);
    let mut texts = ["name", "model", "prefab", "material", "vegetation"]
        .into_iter()
        .filter_map(|key| entry.table.get(key)?.as_str());
    let mut tags = entry
        .table
        .get("tags")
        .and_then(|tags| tags.as_array())
        .into_iter()
        .flatten()
        .filter_map(|tag| tag.as_str());
    let mut components = entry
        .table
        .get("properties")
        .and_then(|all| all.as_table())
        .into_iter()
        .flat_map(|all| all.keys());
    has(entry.item.kind.key())
        || entry.item.name == search
        || texts.any(has)
        || tags.any(has)
        || components.any(|name| has(name))
}

/// Lists those tables of some `layers` that a `search` finds.
fn contents<'a>(
    ui: &mut Ui,
    editor: &mut Editor,
    layers: impl IntoIterator<Item = &'a str>,
    search: &str,
) {
    let files: Vec<String> = layers
        .into_iter()
        .flat_map(|name| editor.draft().files_of(name).unwrap_or_default())
        .collect();
    let mut rows = 0;
    for file in files {
        let Ok(entries) = editor.draft().entries(&file) else { continue };
        for entry in entries.iter().filter(|entry| matches_search(entry, search)) {
            if rows == MAX_ROWS {
                ui.weak("and more: search for those, or select them in the view");
                return;
            }
            rows += 1;
            ui.horizontal(|ui| {
                if entry.item.kind.has_id() {
                    filter_buttons(ui, editor, entry);
                }
                row(ui, editor, entry);
            });
        }
    }
    if rows == 0 {
        ui.weak("nothing");
    }
}

/// Shows the buttons that hide and lock one table.
fn filter_buttons(ui: &mut Ui, editor: &mut Editor, entry: &TableEntry) {
    let filters = &mut editor.state.outliner.filters;
    let id = entry.item.id();
    // Only what a game could destroy can be taken out of the picture by itself.
    let can_hide = !matches!(entry.item.kind, TableKind::Plant | TableKind::Clearing);
    let mut is_shown = !filters.hidden.contains(&id);
    let checkbox = ui.add_enabled(can_hide, egui::Checkbox::without_text(&mut is_shown));
    if checkbox.on_hover_text("Whether it shows in the editor").changed() {
        set_membership(&mut filters.hidden, id, !is_shown);
    }
    padlock(ui, &mut filters.locked, id);
}

/// Shows one table. A click selects it, or with Shift or Ctrl adds it to the selection.
fn row(ui: &mut Ui, editor: &mut Editor, entry: &TableEntry) {
    let is_selected = editor.selection().contains(&entry.item);
    let row = ui
        .add(egui::Button::selectable(is_selected, title(entry)).truncate())
        .on_hover_text("Double-click to go there");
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
