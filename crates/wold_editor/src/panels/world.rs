//! What `world.toml` holds: materials, vegetation, cameras, the sky, and how to play.

use bevy_egui::egui::{self, Ui};
use toml::{Table, Value, toml};
use wold_source::editing::{Item, Kind};

use super::Pane;
use crate::camera::Rig;
use crate::forms::{self, schema};
use crate::shapes::tidy;
use crate::shell::{Prompt, Purpose, Want};
use crate::state::Work;

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    let Some(before) = work.draft().entry(&Item::of_world(Kind::World, "")) else { return };
    let mut world = before.clone();
    section(ui, "Cameras", |ui| cameras(ui, work));
    section(ui, "Sky", |ui| {
        let mut sky = world.table.get("sky").and_then(Value::as_table).cloned().unwrap_or_default();
        time_of_day(ui, work, &mut sky);
        forms::form(ui, work, &mut sky, schema::SKY);
        world.table.extend(
            (!sky.is_empty() || world.table.contains_key("sky"))
                .then(|| ("sky".into(), sky.into())),
        );
    });
    for (kind, heading) in [(Kind::Material, "Materials"), (Kind::Vegetation, "Vegetation")] {
        section(ui, heading, |ui| {
            let names = forms::names_of(work, kind);
            for (index, name) in names.iter().enumerate() {
                ui.horizontal(|ui| {
                    if kind == Kind::Material {
                        reorder_buttons(ui, work, &names, index);
                    }
                    let item = Item::of_world(kind, name);
                    if ui.selectable_label(work.state.selection.contains(&item), name).clicked() {
                        work.select([item]);
                        work.state.reveal = Some(Pane::Inspector);
                    }
                });
            }
            add_menu(ui, work, kind);
        });
    }
    section(ui, "Game", |ui| {
        let mut editor =
            world.table.get("editor").and_then(Value::as_table).cloned().unwrap_or_default();
        let old_command = editor.get("play").cloned();
        forms::form(ui, work, &mut editor, schema::EDITOR);
        // Play need not ask about a command that the user has just typed.
        if let Some(Value::String(command)) = editor.get("play")
            && editor.get("play") != old_command.as_ref()
        {
            work.state.play_approvals.approve(work.draft().world().folder(), command);
        }
        world.table.extend(
            (!editor.is_empty() || world.table.contains_key("editor"))
                .then(|| ("editor".into(), editor.into())),
        );
    });
    if world != before {
        work.edit("change the world's settings", |draft| draft.replace(&[world]));
    }
}

/// Buttons that move the material at `index` up or down the list of `names`.
fn reorder_buttons(ui: &mut Ui, work: &mut Work, names: &[String], index: usize) {
    let has_next = index + 1 < names.len();
    let buttons = [
        ("⏶", index.checked_sub(1), "Move it up the list, so that it lies beneath that one"),
        ("⏷", has_next.then_some(index), "Move it down the list, so that it lies over that one"),
    ];
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (label, first_of_pair, hint) in buttons {
            let button = egui::Button::new(label).small();
            if ui.add_enabled(first_of_pair.is_some(), button).on_hover_text(hint).clicked()
                && let Some(first) = first_of_pair
            {
                work.edit("reorder materials", |draft| draft.move_material_later(&names[first]));
            }
        }
    });
}

fn section(ui: &mut Ui, heading: &str, body: impl FnOnce(&mut Ui)) {
    egui::CollapsingHeader::new(heading).default_open(true).show(ui, body);
}

pub(super) fn add_menu(ui: &mut Ui, work: &mut Work, kind: Kind) {
    ui.menu_button("Add…", |ui| {
        if kind == Kind::Material {
            if ui
                .button("From images…")
                .on_hover_text("Choose an albedo, and its normal and height maps if it has them")
                .clicked()
            {
                work.state.prompt = Some(Prompt::files(Want::Material));
            }
            if ui.button("Generated…").clicked() {
                work.state.prompt = Some(Prompt::name(Purpose::Material, ""));
            }
            return;
        }
        if ui.button("From the plant lab").clicked() {
            work.state.reveal = Some(Pane::Plants);
        }
        for path in forms::names_of(work, Kind::Object) {
            if ui.button(&path).clicked() {
                let stem = std::path::Path::new(&path)
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .replace('.', " ");
                let (name, model) = (work.free_name(&stem), path.as_str());
                work.add_to_world(
                    kind,
                    toml! { name = name model = model density = 0.02 probability = 0 },
                );
            }
        }
    });
}

fn cameras(ui: &mut Ui, work: &mut Work) {
    for camera in work.draft().world().cameras().to_vec() {
        ui.horizontal(|ui| {
            if ui.button(&camera.name).on_hover_text("Go there").clicked() {
                work.state.rig = Rig::looking(camera.from.into(), camera.to.into());
            }
            if forms::clicked_once(&ui.small_button("×").on_hover_text("Remove it")) {
                work.edit("remove a camera", |draft| {
                    draft.remove(&[Item::of_world(Kind::Camera, &camera.name)])
                });
            }
        });
    }
    if ui
        .button("Save this view…")
        .on_hover_text("The editor and the viewer start from the first")
        .clicked()
    {
        work.state.prompt = Some(Prompt::name(Purpose::Camera, &work.free_name("view")));
    }
}

/// Moves the sun for a look, and leaves the world's own until asked.
fn time_of_day(ui: &mut Ui, work: &mut Work, written: &mut Table) {
    let (mut sky, hour) = (*work.document.session.world().sky(), &mut work.state.panels.hour);
    let mut shown = hour.unwrap_or(sky.sun_azimuth.rem_euclid(360.0) / 15.0);
    if ui
        .add(
            egui::Slider::new(&mut shown, 0.0..=24.0)
                .clamping(egui::SliderClamping::Edits)
                .max_decimals(1)
                .text("time of day"),
        )
        .on_hover_text("Only for this view, until you keep it")
        .changed()
    {
        *hour = Some(shown);
    }
    (sky.sun_azimuth, sky.sun_elevation) =
        (15.0 * shown, -55.0 * (15.0 * shown).to_radians().cos());
    if hour.is_some() {
        ui.horizontal(|ui| {
            let keeps = ui.button("Keep").on_hover_text("Make this the world's sun").clicked();
            written.extend(
                [("sun_azimuth", sky.sun_azimuth), ("sun_elevation", sky.sun_elevation)]
                    .into_iter()
                    .filter(|_| keeps)
                    .map(|(key, degrees)| (key.into(), tidy(degrees.round().into()))),
            );
            hour.take_if(|_| keeps | ui.button("Put back").clicked());
        });
    }
    if work.scene.sky.sky != hour.map(|_| sky) {
        work.scene.sky.sky = hour.map(|_| sky);
    }
}
