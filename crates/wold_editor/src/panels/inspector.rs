//! Shows and changes what is selected.

use bevy::math::DVec3;
use bevy_egui::egui::{self, Ui};
use toml::{Table, Value};
use wold_source::editing::{Entry, Kind};
use wold_source::layers::layer_of;

use super::{Pane, layers, slots, zone};
use crate::actions::Action;
use crate::forms::{self, clicked_once, properties, schema};
use crate::shapes;
use crate::shell::{self, Prompt, Purpose};
use crate::state::Work;

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    let items = forms::lingering(ui, &mut work.state.panels.inspected, &work.state.selection);
    let entries: Vec<Entry> = items.iter().filter_map(|item| work.draft().entry(item)).collect();
    let Some(first) = entries.first() else {
        return drop(ui.add(egui::Label::new("Nothing is selected. Click something in the view, or choose a material or a vegetation layer under World.").wrap()));
    };
    let (kind, is_alone) = (first.item.kind, entries.len() == 1);
    ui.heading(if is_alone { layers::title(first) } else { format!("{} things", entries.len()) });
    if is_alone && kind.is_in_layers() {
        ui.weak(format!("in {}", layer_of(&first.item.file))).on_hover_text(&first.item.name);
    }
    ui.horizontal_wrapped(|ui| buttons(ui, work, &entries));
    ui.separator();
    if entries.iter().any(|entry| entry.item.kind != kind) {
        return;
    }
    let mut tables: Vec<Table> = entries.iter().map(|entry| entry.table.clone()).collect();
    ui.push_id(&first.item, |ui| match &mut tables[..] {
        [table] => form_of_one(ui, work, first, table),
        tables => forms::shared_form(ui, work, tables, schema::fields(kind)),
    });
    let mut changed = Vec::new();
    for (old, mut table) in entries.iter().zip(tables).filter(|(old, table)| old.table != *table) {
        if kind == Kind::Vegetation {
            make_room(&mut table, &old.table);
        }
        changed.push(Entry { item: old.item.clone(), table });
    }
    if !changed.is_empty() {
        work.edit(&format!("change {}", kind.key()), |draft| draft.replace(&changed));
    }
    if is_alone && kind == Kind::Zone {
        zone::show(ui, work, &first.item.name);
    }
}

fn form_of_one(ui: &mut Ui, work: &mut Work, entry: &Entry, table: &mut Table) {
    let kind = entry.item.kind;
    forms::form(ui, work, table, schema::fields(kind));
    if kind == Kind::Object {
        resting(ui, work, table);
    }
    if matches!(kind, Kind::Object | Kind::Prefab) {
        ui.separator();
        slots::show(ui, work, entry, table);
        properties::show(ui, &work.scene.registry.read(), table);
    }
}

/// A density that no longer fits a layer's spacing leaves the spacing to follow from it.
fn make_room(layer: &mut Table, before: &Table) {
    let [density, spacing] = ["density", "spacing"]
        .map(|key| layer.get(key).and_then(shapes::number).unwrap_or_default());
    if layer.get("density") != before.get("density") && density * spacing * spacing > 0.6 {
        layer.remove("spacing");
    }
}

fn resting(ui: &mut Ui, work: &Work, table: &mut Table) {
    let mut rests = shapes::numbers(table.get("at")).len() == 2;
    if ui
        .checkbox(&mut rests, "Rests on the ground")
        .on_hover_text("It then follows sculpting and stamps")
        .changed()
    {
        let DVec3 { x, y, z } =
            shapes::place(table, |at| work.scene.on_ground(at)).unwrap_or_default();
        table.insert(
            "at".into(),
            if rests { shapes::list([x, z]) } else { shapes::list([x, y, z]) },
        );
        table.remove("lift");
    }
}

fn buttons(ui: &mut Ui, work: &mut Work, entries: &[Entry]) {
    let Entry { item, table } = &entries[0];
    if item.kind >= Kind::Object {
        for action in [Action::Duplicate, Action::Delete, Action::MakePrefab] {
            shell::button(ui, work, action, false);
        }
    }
    if entries.len() > 1 {
        return;
    }
    if (item.kind.can_be_referred_to() || item.kind == Kind::Camera)
        && ui.button("Rename…").clicked()
    {
        work.state.prompt = Some(Prompt::name(Purpose::Rename(item.clone()), &item.name));
    }
    if matches!(item.kind, Kind::Material | Kind::Vegetation) && ui.button("Paint").clicked() {
        work.state.tools.paint_with(&item.name);
    }
    let layer = if item.kind == Kind::Vegetation {
        Some(item.name.as_str())
    } else {
        table.get("vegetation").and_then(Value::as_str).filter(|_| item.kind == Kind::Plant)
    };
    if let Some(layer) = layer
        && ui.button("Open in the lab").on_hover_text("Change or breed its DNA").clicked()
    {
        work.open_in_lab(layer);
        work.state.reveal = Some(Pane::Plants);
    }
    if work.state.plant.is_some() {
        if clicked_once(&ui.button("Erase this one").on_hover_text("Delete")) {
            work.run(Action::Delete);
        }
    } else if item.kind < Kind::Object && clicked_once(&ui.button("Remove")) {
        work.remove(vec![item.clone()]);
    }
}
