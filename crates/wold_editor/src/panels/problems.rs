//! The list of all that is wrong with the world.

use bevy_egui::egui::{self, Ui};
use wold_core::Error;

use crate::state::Work;

pub(super) fn all<'a>(work: &'a Work) -> impl Iterator<Item = &'a Error> {
    work.document.unreadable.iter().map(|(_, fault)| fault).chain(&work.document.faults)
}

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    let faults: Vec<Error> = all(work).cloned().collect();
    if faults.is_empty() {
        ui.weak("There are none.");
    }
    for fault in faults {
        let file =
            fault.file.strip_prefix(work.draft().world().folder()).unwrap_or(&fault.file).display();
        let place = fault.line.map_or(file.to_string(), |line| format!("{file}:{line}"));
        if ui
            .add(egui::Button::new(format!("{place}: {}", fault.cause)).wrap())
            .on_hover_text("Go to it")
            .clicked()
        {
            work.jump_to(&fault);
        }
        ui.weak(&fault.help);
    }
}
