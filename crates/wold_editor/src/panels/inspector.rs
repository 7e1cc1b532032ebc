//! Shows and changes what is selected.

use bevy::math::DVec3;
use bevy_egui::egui::{self, Ui};
use toml::{Table, Value};
use wold_source::editing::{Entry, Kind};
use wold_source::layers::layer_of;

use super::{Pane, layers, slots, zone};
use crate::actions::Action;
use crate::forms::{self, properties, schema};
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
    ui.horizontal(|ui| buttons(ui, work, &entries));
    ui.separator();
    if entries.iter().any(|entry| entry.item.kind != kind) {
        return;
    }
    let mut table = first.table.clone();
    // Places differ by nature, so several things are moved in the view.
    table.retain(|key, _| is_alone || key != "at");
    let shown = table.clone();
    ui.push_id(&first.item, |ui| {
        forms::form(ui, work, &mut table, schema::fields(kind));
        if is_alone && kind == Kind::Object {
            resting(ui, work, &mut table);
        }
        if is_alone && matches!(kind, Kind::Object | Kind::Prefab) {
            ui.separator();
            slots::show(ui, work, first, &mut table);
            properties::show(ui, &work.scene.registry.read(), &mut table);
        }
    });
    if table != shown {
        let changed = entries.iter().cloned().map(|mut entry| {
            entry.table.retain(|key, _| table.contains_key(key) || !shown.contains_key(key));
            entry.table.extend(
                table
                    .iter()
                    .filter(|(key, value)| shown.get(*key) != Some(value))
                    .map(|(key, value)| (key.clone(), value.clone())),
            );
            if kind == Kind::Vegetation {
                make_room(&mut entry.table, &shown);
            }
            entry
        });
        work.edit(&format!("change {}", kind.key()), |draft| {
            draft.replace(&changed.collect::<Vec<_>>())
        });
    }
    if is_alone && kind == Kind::Zone {
        zone::show(ui, work, &first.item.name);
    }
}

/// A density that no longer fits a layer's spacing leaves the spacing to follow from it.
fn make_room(layer: &mut Table, before: &Table) {
    let [density, spacing] = ["density", "spacing"]
        .map(|key| layer.get(key).and_then(shapes::number).unwrap_or_default());
    if layer.get("density") != before.get("density") && density * spacing * spacing > 0.55 {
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
        [Action::Duplicate, Action::Delete, Action::MakePrefab]
            .into_iter()
            .for_each(|action| shell::button(ui, work, action, false));
    }
    if entries.len() > 1 {
        return;
    }
    if matches!(item.kind, Kind::Zone | Kind::Prefab | Kind::Camera)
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
        if ui.button("Erase this one").on_hover_text("Delete").clicked() {
            work.run(Action::Delete);
        }
    } else if item.kind < Kind::Object && ui.button("Remove").clicked() {
        work.edit(&format!("remove {}", item.kind.key()), |draft| {
            draft.remove(std::slice::from_ref(item))
        });
    }
}
