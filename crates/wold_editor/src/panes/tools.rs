//! The Tools pane: a button for each tool, and the settings of the one in hand.

use bevy_egui::egui::{self, Ui};

use crate::Editor;
use crate::shell::TOOL_KEYS;

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    ui.horizontal_wrapped(|ui| {
        for (index, tool) in editor.scene.registry.tools.clone().into_iter().enumerate() {
            let tooltip = match TOOL_KEYS.get(index) {
                Some(key) => format!("{} ({})", tool.description, key.name()),
                None => tool.description.to_owned(),
            };
            let label = label_of(tool.name);
            let button = egui::Button::new(format!("{} {label}", tool.icon).trim_start());
            let is_in_hand = editor.state.tools.active == tool.name;
            let response = ui.add(button.selected(is_in_hand));
            // A screen reader says the name alone.
            response.widget_info(|| {
                egui::WidgetInfo::selected(egui::WidgetType::Button, true, is_in_hand, &label)
            });
            if response.on_hover_text(tooltip).clicked() {
                editor.switch_tool(tool.name);
            }
        }
    });
    ui.separator();
    let tool = editor.active_tool();
    let scroll_area = egui::ScrollArea::both().id_salt(tool.name).auto_shrink(false);
    scroll_area.show(ui, |ui| (tool.settings)(ui, editor));
}

/// A tool's name as a label, so that a table's name like `sound_area` reads "Sound area".
fn label_of(name: &str) -> String {
    let mut label = name.replace('_', " ");
    if let Some(first) = label.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    label
}
