//! The menu bar and the status line.

use bevy_egui::egui::{self, Ui};

use super::{Exit, Prompt, Want, recent, shortcuts};
use crate::actions::Action;
use crate::panels::{self, Pane};
use crate::state::Work;

pub(crate) fn button(ui: &mut Ui, work: &mut Work, action: Action, is_in_menu: bool) {
    let ((label, shortcut, hint), steps) = (action.describe(), work.document.session.next_steps());
    let step = match action {
        Action::Undo => steps[0],
        Action::Redo => steps[1],
        _ => None,
    }
    .filter(|_| is_in_menu);
    let (keys, button) = (
        ui.ctx().format_shortcut(&shortcut),
        egui::Button::new(step.map_or(label.into(), |step| format!("{label} {step}"))),
    );
    let (button, hint) = if is_in_menu {
        (button.shortcut_text(keys), hint.into())
    } else {
        (button, format!("{hint} ({keys})"))
    };
    if ui.add_enabled(work.can(action), button).on_hover_text(hint).clicked() {
        work.run(action);
    }
}

pub(super) fn menus(
    ui: &mut Ui,
    work: &mut Work,
    dock: &mut egui_tiles::Tree<Pane>,
) -> Option<Exit> {
    let mut exit = None;
    egui::MenuBar::new().ui(ui, |ui| {
        ui.menu_button("File", |ui| {
            if ui.button("New, open or import…").clicked() {
                exit = Some(Exit::Start);
            }
            ui.menu_button("Recent", |ui| {
                for folder in recent::list() {
                    if ui.button(folder.display().to_string()).clicked() {
                        exit = Some(Exit::Open(folder));
                    }
                }
            });
            button(ui, work, Action::Save, true);
            if ui.button("Add assets…").clicked() {
                work.state.prompt = Some(Prompt::files(Want::Assets));
            }
            if ui
                .button("Import a map…")
                .on_hover_text("Material weights, colour, holes or vegetation")
                .clicked()
            {
                work.state.prompt = Some(Prompt::files(Want::Map));
            }
            if ui
                .add(
                    egui::Button::new("Quit")
                        .shortcut_text(ui.ctx().format_shortcut(&shortcuts::QUIT)),
                )
                .clicked()
            {
                exit = Some(Exit::Quit);
            }
        });
        ui.menu_button("Edit", |ui| {
            [
                Action::Undo,
                Action::Redo,
                Action::Duplicate,
                Action::Delete,
                Action::MakePrefab,
                Action::Frame,
            ]
            .into_iter()
            .for_each(|action| button(ui, work, action, true));
        });
        ui.menu_button("View", |ui| {
            let mut shadows = work.scene.sky.shadows;
            if ui.checkbox(&mut shadows, "Shadows").changed() {
                work.scene.sky.shadows = shadows;
            }
            ui.checkbox(&mut work.scene.greenery.visible, "Vegetation")
                .on_hover_text("Hide it to see the ground beneath (V)");
            ui.add(
                egui::Slider::new(&mut work.scene.greenery.detail, 0.1..=2.0).text("its detail"),
            );
            if ui
                .button("Put the panels back")
                .on_hover_text("Drag a tab to dock it elsewhere")
                .clicked()
            {
                *dock = panels::usual_layout();
            }
        });
        ui.menu_button("Help", |ui| {
            egui::Grid::new("keys").show(ui, |ui| {
                for (keys, effect) in shortcuts::HELP {
                    ui.strong(keys);
                    ui.label(effect);
                    ui.end_row();
                }
            });
        });
        ui.separator();
        [Action::Save, Action::Undo, Action::Redo, Action::Bake, Action::Play]
            .into_iter()
            .for_each(|action| button(ui, work, action, false));
        if work.document.team.is_some() {
            button(ui, work, Action::Sync, false);
        }
    });
    exit
}

pub(super) fn status(ui: &mut Ui, work: &mut Work) {
    ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
        let document = &work.document;
        ui.weak(format!("layer: {}", work.state.layer));
        if let Some(fault) = document.team.as_ref().and_then(|team| team.report.offline.as_ref()) {
            ui.colored_label(ui.visuals().warn_fg_color, "no locks").on_hover_text(&fault.cause);
        }
        if document.is_baking
            && ui.button("Cancel").on_hover_text("The last bake stays as it was").clicked()
        {
            document.cancel_bake();
        }
        if let Some((name, done, all)) = document.stage() {
            ui.add(
                egui::ProgressBar::new(done as f32 / all.max(1) as f32)
                    .desired_width(220.0)
                    .text(name),
            );
        } else if document.waiting_sectors > 0 {
            ui.weak(format!("{} sectors to update", document.waiting_sectors));
        }
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
            match &work.state.notice {
                Some(Ok(news)) => _ = ui.add(egui::Label::new(news).truncate()),
                Some(Err(fault)) => {
                    let text = egui::RichText::new(format!("{}: {}", fault.cause, fault.help))
                        .color(ui.visuals().error_fg_color);
                    ui.add(egui::Label::new(text).truncate()).on_hover_text(fault.to_string());
                }
                None => {}
            }
        });
    });
}
