//! The Inspector pane, which shows and changes what is selected.

use bevy::math::DVec3;
use bevy_egui::egui::{self, Ui};
use wold_schema::Schema;
use wold_source::editing::{Defaults, TableEntry, TableKind, TableRef};
use wold_source::layers::layer_of;
use wold_source::layers::tables::{ObjectTable, PlantTable, PrefabTable, VolumeTable, ZoneTable};
use wold_source::{Material, Vegetation, is_named_as_directx};

use super::{PLANT_LAB, layers, slots, zone};
use crate::Editor;
use crate::actions::Action;
use crate::forms::{self, clicked_once, properties};
use crate::shapes::{Shape, rounded};
use crate::shell::{self, NamePurpose, Prompt};

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    let state = &mut *editor.state;
    let items = forms::subject_to_show(ui, &mut state.panes.inspected, &state.selection);
    let entries: Vec<TableEntry> =
        items.iter().filter_map(|item| editor.draft().entry(item)).collect();
    let Some(first) = entries.first() else {
        let advice = "Nothing is selected. Click something in the view, or choose a material or a \
                      vegetation layer under World.";
        ui.add(egui::Label::new(advice).wrap());
        return;
    };

    let kind = first.item.kind;
    if entries.len() > 1 {
        ui.heading(format!("{} things", entries.len()));
    } else {
        ui.heading(layers::title(first));
        if kind.is_in_layers() {
            ui.weak(format!("in {}", layer_of(&first.item.file))).on_hover_text(&first.item.name);
        }
    }
    ui.horizontal_wrapped(|ui| buttons(ui, editor, &entries));
    ui.separator();

    if entries.iter().any(|entry| entry.item.kind != kind) {
        return;
    }
    if let Some(table_type) = editor.scene.registry.table_type(kind) {
        ui.push_id(&first.item, |ui| (table_type.inspect)(ui, editor, &entries));
    } else {
        let advice =
            format!("Only the game's own build of the editor knows the keys of `{}`.", kind.key());
        ui.add(egui::Label::new(advice).wrap());
    }
}

/// Shows the declared form of `T` for some `entries`, and writes back what the user edits.
pub(crate) fn plain_form<T: Schema>(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    extended_form(ui, editor, entries, |_, _, _: &T, _: &mut T| {});
}

/// Shows the declared form of `T` for some `entries`, and writes back what the user edits.
///
/// With one entry, `extend` runs after the form. It gets the value as it was, and the value to edit further.
fn extended_form<T: Schema>(
    ui: &mut Ui,
    editor: &mut Editor,
    entries: &[TableEntry],
    extend: impl FnOnce(&mut Ui, &mut Editor, &T, &mut T),
) {
    form_with_components(ui, editor, entries, None, extend);
}

/// Does what [`extended_form`] does, and then shows the components that all `entries` have in the field `components`.
pub(super) fn form_with_components<T: Schema>(
    ui: &mut Ui,
    editor: &mut Editor,
    entries: &[TableEntry],
    components: Option<fn(&mut T) -> &mut properties::Components>,
    extend: impl FnOnce(&mut Ui, &mut Editor, &T, &mut T),
) {
    let Some(olds) = entries.iter().map(TableEntry::read).collect::<Option<Vec<T>>>() else {
        ui.add(egui::Label::new("This has a key that cannot be read. Look under Problems.").wrap());
        return;
    };
    let mut news = olds.clone();
    let defaults = forms::form(ui, editor, &mut news);
    if let ([old], [new]) = (&olds[..], &mut news[..]) {
        extend(ui, editor, old, new);
    }
    if let Some(components) = components {
        ui.separator();
        let named = editor.state.outliner.named_things.clone();
        let choices = properties::Choices {
            registry: &editor.scene.type_registry.read(),
            objects: &|| named.to_vec(),
        };
        properties::show_shared(ui, choices, news.iter_mut().map(components).collect());
    }
    if news != olds {
        write_back(editor, entries, &news, defaults);
    }
}

/// Gives each of some `entries` of one kind its new value, as one edit.
fn write_back<T: Schema>(
    editor: &mut Editor,
    entries: &[TableEntry],
    values: &[T],
    defaults: Defaults,
) {
    let mut changed = entries.to_vec();
    for (entry, value) in changed.iter_mut().zip(values) {
        // A table that was invalid already may be put right one key at a time.
        let was_valid = entry.read::<T>().is_some_and(|old| old.errors().is_empty());
        if was_valid && !editor.is_valid(value) {
            return;
        }
        entry.write(value, defaults);
    }
    let label = format!("change {}", entries[0].item.kind.key());
    editor.edit(&label, |draft| draft.replace(&changed));
}

/// The form of a material. A photo starts in its own colours, and a normal map's name says which kind it is.
pub(crate) fn material_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    extended_form(ui, editor, entries, |_, _, old: &Material, new: &mut Material| {
        new.settle_color_after_edit(old);
        if new.normal != old.normal {
            new.normal_directx =
                new.normal.as_ref().is_some_and(|path| is_named_as_directx(path.as_ref()));
        }
    });
}

/// The form of a vegetation layer. A new density that does not fit its spacing leaves the spacing to follow.
pub(crate) fn vegetation_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    extended_form(ui, editor, entries, |_, _, old: &Vegetation, new: &mut Vegetation| {
        if new.density != old.density {
            new.spacing.take_if(|spacing| new.density > wold_vegetation::max_density(*spacing));
        }
    });
}

/// The form of an object, with whether it rests on the ground, its materials and its components.
pub(crate) fn object_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    let extend = |ui: &mut Ui, editor: &mut Editor, old: &ObjectTable, object: &mut ObjectTable| {
        volume_buttons(ui, old, object);
        resting_checkbox(ui, editor, object);
        if let Some(source) = object.prefab.as_ref().or(object.model.as_ref()) {
            ui.separator();
            slots::show(ui, editor, source, &mut object.materials);
        }
    };
    form_with_components::<ObjectTable>(
        ui,
        editor,
        entries,
        Some(|object| &mut object.properties),
        extend,
    );
}

/// The form of a prefab, with its materials and its components.
pub(crate) fn prefab_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    let extend = |ui: &mut Ui, editor: &mut Editor, _: &PrefabTable, prefab: &mut PrefabTable| {
        ui.separator();
        slots::show(ui, editor, &prefab.name, &mut prefab.materials);
    };
    form_with_components::<PrefabTable>(
        ui,
        editor,
        entries,
        Some(|prefab| &mut prefab.properties),
        extend,
    );
}

/// The form of a zone, with what it costs and its components.
pub(crate) fn zone_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    let extend = |ui: &mut Ui, editor: &mut Editor, zone: &ZoneTable, _: &mut ZoneTable| {
        zone::show(ui, editor, &zone.name);
    };
    form_with_components::<ZoneTable>(
        ui,
        editor,
        entries,
        Some(|zone| &mut zone.properties),
        extend,
    );
}

/// Gives a new volume a shape, and shows a button for each shape that it can have instead.
fn volume_buttons(ui: &mut Ui, old: &ObjectTable, object: &mut ObjectTable) {
    let Some(volume) = &mut object.volume else { return };
    let blank = VolumeTable { height: volume.height, ..VolumeTable::default() };
    let [x, z] = volume
        .size
        .map(|size| size.map(|side| side / 2.0))
        .unwrap_or([volume.radius.unwrap_or(3.0); 2]);
    let as_box = VolumeTable { size: Some([2.0 * x, 2.0 * z]), ..blank.clone() };
    if old.volume.is_none() {
        *volume = as_box.clone();
    }
    let shapes = [
        ("Box", volume.size.is_some(), as_box),
        (
            "Sphere",
            volume.radius.is_some(),
            VolumeTable { radius: Some(x.max(z)), ..VolumeTable::default() },
        ),
        (
            "Prism",
            volume.polygon.is_some(),
            VolumeTable { polygon: Some(vec![[-x, -z], [x, -z], [x, z], [-x, z]]), ..blank },
        ),
    ];
    ui.horizontal(|ui| {
        for (label, is_chosen, shape) in shapes {
            if ui.selectable_label(is_chosen, label).clicked() && !is_chosen {
                *volume = shape;
            }
        }
    });
}

/// Switches an `object` between resting on the ground and keeping the height that it has now.
fn resting_checkbox(ui: &mut Ui, editor: &Editor, object: &mut ObjectTable) {
    let mut rests = object.at.len() == 2;
    let checkbox = ui.checkbox(&mut rests, "Rests on the ground");
    if checkbox.on_hover_text("It then follows sculpting and stamps").changed() {
        let position: DVec3 = object.position(&|at| editor.on_ground(at)).unwrap_or_default();
        let [x, y, z] = position.to_array().map(rounded);
        object.at = if rests { vec![x, z] } else { vec![x, y, z] };
        object.lift = None;
    }
}

/// Shows the buttons for what can be done with the selected `entries`.
fn buttons(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    let TableRef { kind, name, .. } = &entries[0].item;
    if kind.has_id() {
        for action in [Action::Duplicate, Action::Delete, Action::MakePrefab] {
            shell::action_button(ui, editor, action);
        }
        for action in [Action::EditPrefab, Action::Unpack] {
            if editor.can(action) {
                shell::action_button(ui, editor, action);
            }
        }
        // It shows even while nothing is placed, so that the form does not jump when something is.
        if matches!(kind, TableKind::Path | TableKind::Road | TableKind::Area) {
            shell::action_button(ui, editor, Action::Convert);
        }
    }
    let [entry] = entries else { return };

    if (kind.can_be_referred_to() || *kind == TableKind::Camera) && ui.button("Rename…").clicked()
    {
        editor.state.prompt = Some(Prompt::name(NamePurpose::Rename(entry.item.clone()), name));
    }
    if matches!(kind, TableKind::Material | TableKind::Vegetation) && ui.button("Paint").clicked() {
        editor.state.tools.paint_with(name);
    }
    if let Some(layer) = vegetation_layer_of(entry)
        && ui.button("Open in the lab").on_hover_text("Change or breed its DNA").clicked()
    {
        editor.open_in_lab(&layer);
        editor.state.pane_to_reveal = Some(PLANT_LAB);
    }
    if editor.state.selected_plant.is_some() {
        if clicked_once(&ui.button("Erase this one").on_hover_text("Delete")) {
            editor.run(Action::Delete);
        }
    } else if !kind.has_id() && clicked_once(&ui.button("Remove")) {
        editor.remove(vec![entry.item.clone()]);
    }
}

/// The name of the vegetation layer that a table is, or that it is a plant of.
fn vegetation_layer_of(entry: &TableEntry) -> Option<String> {
    match entry.item.kind {
        TableKind::Vegetation => Some(entry.item.name.clone()),
        TableKind::Plant => Some(entry.read::<PlantTable>()?.vegetation),
        _ => None,
    }
}
