//! The tool that places a game's own kind of table.

use bevy_egui::egui::Ui;
use wold_source::CustomContent;
use wold_source::editing::TableKind;

use crate::shapes::{closed_outline, rounded_pair};
use crate::{Editor, EditorTool, Overlay, Pointer, forms};

/// What a new `T` starts as, which the tool's settings edit.
#[derive(Default)]
struct Template<T>(T);

/// The tool for the custom kind `T`.
pub(crate) fn tool<T: CustomContent>() -> EditorTool {
    let description = "Click to place one. Select it to move or change it";
    EditorTool { settings: settings::<T>, ..EditorTool::new(T::TABLE, description, update::<T>) }
}

fn settings<T: CustomContent>(ui: &mut Ui, editor: &mut Editor) {
    let mut template = editor.memory::<Template<T>>().0.clone();
    forms::template_form(ui, editor, &mut template);
    *editor.memory() = Template(template);
    editor.state.tools.snapping.show(ui);
}

/// Shows the outline of a new `T` under the pointer, and adds it at a click.
fn update<T: CustomContent>(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    let Some(ground) = pointer.pressed_ground().or(pointer.ground) else { return };
    let mut value = editor.memory::<Template<T>>().0.clone();
    value.move_to(rounded_pair(editor.snapped(ground)).into());
    overlay.ground_line(editor, &closed_outline(&value), Overlay::BRIGHT);
    if pointer.pressed_ground().is_some() && editor.is_valid(&value) {
        editor.add(TableKind::Custom(T::TABLE), &value);
    }
}
