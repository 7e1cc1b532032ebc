//! The Problems pane: all that is wrong with the world.

use bevy_egui::egui::{self, Color32, RichText, Ui, WidgetText};
use wold_core::Error;

use crate::Editor;

/// The tab's label with the number of problems, if there are any.
pub(super) fn alert(editor: &Editor) -> Option<WidgetText> {
    let count = editor.document.problems().count();
    let color = Color32::from_rgb(255, 130, 110);
    (count > 0).then(|| RichText::new(format!("Problems ({count})")).color(color).into())
}

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    let errors: Vec<Error> = editor.document.problems().cloned().collect();
    if errors.is_empty() {
        ui.weak("There are none.");
    }
    for error in errors {
        let folder = editor.draft().world().folder();
        let file = error.file.strip_prefix(folder).unwrap_or(&error.file).display();
        let line = error.line.map(|line| format!(":{line}")).unwrap_or_default();
        let button = egui::Button::new(format!("{file}{line}: {}", error.cause)).wrap();
        if ui.add(button).on_hover_text("Go to it").clicked() {
            editor.go_to_error(&error);
        }
        ui.weak(&error.help);
    }
}
