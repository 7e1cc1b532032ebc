//! The tools, and the settings of the one in hand.

use bevy::gizmos::transform_gizmo::TransformGizmoMode;
use bevy_egui::egui::{self, Slider, Ui};
use toml::toml;
use wold_source::editing::{Item, Kind};

use crate::forms::{self, schema};
use crate::shell::{Prompt, Want};
use crate::state::Work;
use crate::viewport::{Figure, Mode, Sculpting};

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    ui.horizontal_wrapped(|ui| {
        for (index, (mode, hint)) in Mode::ALL.into_iter().enumerate() {
            if ui
                .add(egui::Button::new(format!("{mode:?}")).selected(work.state.tools.mode == mode))
                .on_hover_text(format!("{hint} ({})", index + 1))
                .clicked()
            {
                work.take_up(mode);
            }
        }
    });
    ui.separator();
    let tools = &mut work.state.tools;
    match tools.mode {
        Mode::Select => {
            ui.horizontal(|ui| {
                for (mode, label, key) in [
                    (TransformGizmoMode::Translate, "Move", "W"),
                    (TransformGizmoMode::Rotate, "Turn", "E"),
                    (TransformGizmoMode::Scale, "Scale", "R"),
                ] {
                    ui.selectable_value(&mut work.scene.gizmo.0.mode, mode, label)
                        .on_hover_text(key);
                }
            });
            ui.checkbox(&mut tools.scales_evenly, "Scale evenly")
                .on_hover_text("Any axis scales all three");
        }
        Mode::Sculpt => {
            ui.horizontal_wrapped(|ui| {
                for (tool, hint) in Sculpting::ALL {
                    ui.selectable_value(&mut tools.sculpting, tool, format!("{tool:?}"))
                        .on_hover_text(hint);
                }
            });
            return brush(ui, work);
        }
        Mode::Paint => {
            brush(ui, work);
            return paints(ui, work);
        }
        Mode::Place => _ = ui.checkbox(&mut tools.turns_at_random, "Turn each at random"),
        Mode::Stamp => {
            figures(
                ui,
                &mut tools.figures[0],
                &[Figure::Circle, Figure::Rectangle, Figure::Polygon],
            );
            let bed = work
                .document
                .session
                .world()
                .materials()
                .iter()
                .map(|material| material.name.as_str())
                .find(|name| matches!(*name, "soil" | "gravel"));
            let presets = [
                ("Pad", toml! { level = true }),
                ("Pit", toml! { level = true depth = 2 }),
                ("Patch", toml::Table::new()),
                ("Hole", toml! { hole = true }),
            ];
            ui.horizontal(|ui| {
                for (name, mut preset) in presets {
                    preset.extend(
                        bed.filter(|_| matches!(name, "Pit" | "Patch"))
                            .map(|name| ("material".into(), name.into())),
                    );
                    ui.selectable_value(&mut tools.stamp, preset, name);
                }
            });
            let mut table = tools.stamp.clone();
            forms::form(ui, work, &mut table, schema::fields(Kind::Stamp));
            work.state.tools.stamp = table;
        }
        Mode::Road => {
            let mut table = tools.road.clone();
            forms::form(ui, work, &mut table, schema::fields(Kind::Road));
            work.state.tools.road = table;
        }
        Mode::Zone => figures(ui, &mut tools.figures[1], &[Figure::Rectangle, Figure::Polygon]),
    }
    let tools = &mut work.state.tools;
    ui.horizontal(|ui| {
        ui.checkbox(&mut tools.snaps, "Snap")
            .on_hover_text("Keep places to a grid, and turns to whole steps (X)");
        ui.add_enabled(
            tools.snaps,
            egui::DragValue::new(&mut tools.snap[0]).range(0.01..=1000.0).speed(0.05).suffix(" m"),
        );
        ui.add_enabled(
            tools.snaps,
            egui::DragValue::new(&mut tools.snap[1]).range(1.0..=90.0).suffix("°"),
        );
    });
}

fn figures(ui: &mut Ui, chosen: &mut Figure, all: &[Figure]) {
    ui.horizontal(|ui| {
        all.iter()
            .for_each(|&figure| _ = ui.selectable_value(chosen, figure, format!("{figure:?}")))
    });
}

fn brush(ui: &mut Ui, work: &mut Work) {
    let (radii, tools) = (work.radii(), &mut work.state.tools);
    ui.add(
        Slider::new(&mut tools.radius, radii)
            .logarithmic(true)
            .max_decimals(1)
            .suffix(" m")
            .text("radius"),
    )
    .on_hover_text("[ and ]");
    ui.add(Slider::new(&mut tools.strength, 0.02..=1.0).text("strength"))
        .on_hover_text("How quickly it acts");
    ui.add(Slider::new(&mut tools.falloff, 0.0..=1.0).text("falloff"))
        .on_hover_text("The share of the radius over which it fades out");
    ui.horizontal(|ui| {
        egui::ComboBox::from_id_salt("tip")
            .selected_text(tools.tip.map_or("round", |index| &tools.tips[index].0))
            .show_ui(ui, |ui| {
                ui.selectable_value(&mut tools.tip, None, "round");
                tools.tips.iter().enumerate().for_each(|(index, (name, _))| {
                    _ = ui.selectable_value(&mut tools.tip, Some(index), name)
                });
                if ui.button("From an image…").on_hover_text("White is full strength").clicked() {
                    work.state.prompt = Some(Prompt::files(Want::Tip));
                }
            });
        ui.add_enabled(
            tools.tip.is_some(),
            egui::DragValue::new(&mut tools.angle).range(-180.0..=180.0).suffix("°"),
        )
        .on_hover_text("Turns the shape");
    });
}

fn paints(ui: &mut Ui, work: &mut Work) {
    for (kind, heading) in [(Kind::Material, "Materials"), (Kind::Vegetation, "Vegetation")] {
        ui.separator();
        let names = forms::names_of(work, kind);
        ui.horizontal_wrapped(|ui| {
            ui.weak(heading);
            for name in &names {
                if ui
                    .selectable_label(work.state.tools.paint == *name, name)
                    .on_hover_text("Paint it, and show its rules")
                    .clicked()
                {
                    work.state.tools.paint_with(name);
                    work.select([Item::of_world(kind, name)]);
                }
            }
            super::world::add_menu(ui, work, kind);
        });
        if kind == Kind::Vegetation && names.contains(&work.state.tools.paint) {
            ui.add(Slider::new(&mut work.state.tools.probability, 0.0..=1.0).text("probability"))
                .on_hover_text("The share of the layer's density that grows");
        }
    }
}

impl Work<'_, '_, '_> {
    /// The radii that a brush may have here.
    pub(crate) fn radii(&self) -> std::ops::RangeInclusive<f64> {
        let spacing = self.draft().world().grid().spacing;
        spacing..=512.0 * spacing
    }

    /// Changes tools, and finishes whatever was being drawn.
    pub(crate) fn take_up(&mut self, mode: Mode) {
        let memory = &mut self.state.viewport;
        (self.state.tools.mode, memory.drag, memory.growing, memory.points) =
            (mode, None, None, Vec::new());
    }

    /// Fits the tools to a world that has just opened.
    pub(crate) fn suit_tools(&mut self) {
        let (materials, spacing, tools) = (
            forms::names_of(self, Kind::Material),
            self.draft().world().grid().spacing,
            &mut self.state.tools,
        );
        let bare = ["track", "gravel", "soil"]
            .into_iter()
            .find(|name| materials.iter().any(|known| known == name))
            .or(materials.last().map(String::as_str))
            .unwrap_or_default();
        (tools.paint, tools.radius) = (bare.into(), 32.0 * spacing);
        tools.road.insert("material".into(), bare.into());
    }
}
