//! The World pane, with what `world.toml` holds: cameras, the sky, materials, vegetation, and how to play.

use std::path::Path;

use bevy_egui::egui::{self, Ui};
use wold_schema::Target;
use wold_source::Vegetation;
use wold_source::editing::{TableKind, TableRef};

use super::day::day_controls;
use super::{INSPECTOR, PLANT_LAB};
use crate::Editor;
use crate::camera::CameraPose;
use crate::forms::{self, names_of};
use crate::shell::{FilePurpose, NamePurpose, Prompt};

/// What undo calls a change to the sky or to the play command.
const SETTINGS_STEP: &str = "change the world's settings";

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    section(ui, "Cameras", |ui| cameras(ui, editor));
    section(ui, "Sky", |ui| sky(ui, editor));
    section(ui, "Materials", |ui| materials(ui, editor));
    section(ui, "Vegetation", |ui| vegetation(ui, editor));
    section(ui, "Game", |ui| game(ui, editor));
}

fn section(ui: &mut Ui, heading: &str, body: impl FnOnce(&mut Ui)) {
    egui::CollapsingHeader::new(heading).default_open(true).show(ui, body);
}

/// Lists the saved views, and offers to save this one.
fn cameras(ui: &mut Ui, editor: &mut Editor) {
    for camera in editor.draft().world().cameras().to_vec() {
        ui.horizontal(|ui| {
            if ui.button(&camera.name).on_hover_text("Go there").clicked() {
                editor.state.camera = CameraPose::looking(camera.from.into(), camera.to.into());
            }
            if forms::clicked_once(&ui.small_button("×").on_hover_text("Remove it")) {
                let item = TableRef::of_world(TableKind::Camera, &camera.name);
                editor.edit("remove a camera", |draft| draft.remove(&[item]));
            }
        });
    }
    let button = ui.button("Save this view…");
    if button.on_hover_text("The editor and the viewer start from the first").clicked() {
        editor.state.prompt = Some(Prompt::name(NamePurpose::Camera, &editor.free_name("view")));
    }
}

/// Shows the time of day, the weather and the season, and the form of `[sky]`.
fn sky(ui: &mut Ui, editor: &mut Editor) {
    let old = *editor.draft().world().sky();
    let mut sky = old;
    day_controls(ui, editor, &mut sky);
    let defaults = forms::form(ui, editor, std::slice::from_mut(&mut sky));
    if sky != old {
        editor.edit(SETTINGS_STEP, |draft| {
            draft.edit_manifest(defaults, |manifest| manifest.sky = sky)
        });
    }
}

fn materials(ui: &mut Ui, editor: &mut Editor) {
    let names = names_of(editor, Target::Material);
    for (index, name) in names.iter().enumerate() {
        ui.horizontal(|ui| {
            reorder_buttons(ui, editor, &names, index);
            select_button(ui, editor, TableRef::of_world(TableKind::Material, name));
        });
    }
    add_material_menu(ui, editor);
}

fn vegetation(ui: &mut Ui, editor: &mut Editor) {
    for name in names_of(editor, Target::Vegetation) {
        select_button(ui, editor, TableRef::of_world(TableKind::Vegetation, &name));
    }
    add_vegetation_menu(ui, editor);
}

/// Shows the name of an `item`. A click shows that in the inspector.
fn select_button(ui: &mut Ui, editor: &mut Editor, item: TableRef) {
    if ui.selectable_label(editor.selection().contains(&item), &item.name).clicked() {
        editor.select([item]);
        editor.state.pane_to_reveal = Some(INSPECTOR);
    }
}

/// Shows the buttons that move the material at `index` up or down the list of `names`.
fn reorder_buttons(ui: &mut Ui, editor: &mut Editor, names: &[String], index: usize) {
    let has_next = index + 1 < names.len();
    let buttons = [
        ("⏶", index.checked_sub(1), "Move it up the list, so that it lies beneath that one"),
        ("⏷", has_next.then_some(index), "Move it down the list, so that it lies over that one"),
    ];
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (label, first_of_pair, tooltip) in buttons {
            let button = egui::Button::new(label).small();
            if ui.add_enabled(first_of_pair.is_some(), button).on_hover_text(tooltip).clicked()
                && let Some(first) = first_of_pair
            {
                editor.edit("reorder materials", |draft| draft.move_material_later(&names[first]));
            }
        }
    });
}

/// Shows the menu that adds a material.
pub(crate) fn add_material_menu(ui: &mut Ui, editor: &mut Editor) {
    ui.menu_button("Add…", |ui| {
        let tooltip = "Choose an albedo, and whichever of its normal, height, roughness and occlusion maps it has";
        if ui.button("From images…").on_hover_text(tooltip).clicked() {
            editor.state.prompt = Some(Prompt::files(FilePurpose::Material));
        }
        if ui.button("Generated…").clicked() {
            editor.state.prompt = Some(Prompt::name(NamePurpose::Material, ""));
        }
    });
}

/// Shows the menu that adds a vegetation layer: from the lab, or of one of the world's models.
pub(crate) fn add_vegetation_menu(ui: &mut Ui, editor: &mut Editor) {
    ui.menu_button("Add…", |ui| {
        if ui.button("From the plant lab").clicked() {
            editor.state.pane_to_reveal = Some(PLANT_LAB);
        }
        for path in names_of(editor, Target::MODEL) {
            if ui.button(&path).clicked() {
                add_painted_layer(editor, path);
            }
        }
    });
}

/// Adds a vegetation layer of a `model`, which grows only where it is painted.
fn add_painted_layer(editor: &mut Editor, model: String) {
    let stem =
        Path::new(&model).file_stem().unwrap_or_default().to_string_lossy().replace('.', " ");
    let mut layer = Vegetation::default();
    layer.name = editor.free_name(&stem);
    layer.model = Some(model);
    layer.density = 0.02;
    layer.probability = 0.0;
    editor.add_to_world(TableKind::Vegetation, &layer);
}

/// Shows the form of `[editor]`.
fn game(ui: &mut Ui, editor: &mut Editor) {
    let old = editor.draft().world().manifest().editor.clone();
    let mut settings = old.clone();
    let defaults = forms::form(ui, editor, std::slice::from_mut(&mut settings));
    if settings == old {
        return;
    }
    // Play need not ask about a command that the user has just typed.
    if let Some(command) = &settings.play
        && settings.play != old.play
    {
        editor.state.play_approvals.approve(editor.draft().world().folder(), command);
    }
    editor.edit(SETTINGS_STEP, |draft| {
        draft.edit_manifest(defaults, |manifest| manifest.editor = settings)
    });
}
