//! The keyboard.

use bevy::gizmos::transform_gizmo::TransformGizmoMode;
use bevy_egui::egui::{self, Key, KeyboardShortcut, Modifiers};

use super::CloseTarget;
use crate::actions::Action;
use crate::{Editor, tools};

pub(super) const QUIT: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Q);
/// Redo's other shortcut.
const REDO: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Y);

/// The keys that choose the first tools.
pub(crate) const TOOL_KEYS: [Key; 10] = [
    Key::Num1,
    Key::Num2,
    Key::Num3,
    Key::Num4,
    Key::Num5,
    Key::Num6,
    Key::Num7,
    Key::Num8,
    Key::Num9,
    Key::Num0,
];
/// Each bracket key changes the brush's radius by this factor.
const BRUSH_STEP: f64 = 1.25;

/// What the Help menu lists: some keys, and what they do.
pub(super) const HELP: [(&str, &str); 11] = [
    ("Right drag", "look; with W, A, S, D, Q and E, fly"),
    ("Middle drag, or Alt and drag", "orbit; with Shift, pan"),
    ("Wheel", "zoom; while flying, change speed"),
    ("Arrows", "move over the ground"),
    ("1 to 9", "choose a tool"),
    ("[ and ]", "shrink and grow the brush"),
    ("W, E, R", "move, turn or scale the selection"),
    ("X", "snap"),
    ("V", "hide or show vegetation"),
    ("Enter", "finish a road, a path or a polygon"),
    ("Esc", "put the tool down, or select nothing"),
];

/// A key that has gone down, and the modifiers that were held.
#[derive(Clone, Copy)]
struct KeyPress {
    key: Key,
    modifiers: Modifiers,
}

impl KeyPress {
    fn of(event: &egui::Event) -> Option<Self> {
        match *event {
            egui::Event::Key { key, pressed: true, modifiers, .. } => Some(Self { key, modifiers }),
            _ => None,
        }
    }

    fn is(self, shortcut: KeyboardShortcut) -> bool {
        self.key == shortcut.logical_key && self.modifiers.matches_logically(shortcut.modifiers)
    }
}

/// The presses to act on in this frame, in their order.
///
/// While the user is typing, only saving and quitting count. They end the typing, and wait a frame
/// so that what was typed is taken first.
fn due_presses(context: &egui::Context) -> Vec<KeyPress> {
    let waiting_id = egui::Id::new("waiting presses");
    let typing_id = egui::Id::new("was typing");
    let mut due: Vec<KeyPress> =
        context.data_mut(|data| data.remove_temp(waiting_id)).unwrap_or_default();
    let mut new: Vec<KeyPress> =
        context.input(|input| input.events.iter().filter_map(KeyPress::of).collect());

    // Escape has taken the focus from a field by now. It cancels that typing, and does no more.
    let was_typing = context.data(|data| data.get_temp(typing_id)).unwrap_or(false);
    if was_typing {
        new.retain(|press| press.key != Key::Escape);
    }
    let is_typing = context.egui_wants_keyboard_input();
    context.data_mut(|data| data.insert_temp(typing_id, is_typing));
    if !is_typing {
        due.extend(new);
        return due;
    }

    new.retain(|press| press.is(QUIT) || press.is(Action::Save.shortcut()));
    if !new.is_empty() {
        context.memory_mut(egui::Memory::stop_text_input);
        context.data_mut(|data| data.insert_temp(waiting_id, new));
        context.request_repaint();
    }
    due
}

/// Acts on this frame's keys, and gives where to go if one of them closes the world.
pub(super) fn handle(context: &egui::Context, editor: &mut Editor) -> Option<CloseTarget> {
    // While the right button is down, the letters fly the camera.
    if editor.state.prompt.is_some() || context.input(|input| input.pointer.secondary_down()) {
        return None;
    }
    for press in due_presses(context) {
        if press.is(QUIT) {
            return Some(CloseTarget::Quit);
        }
        if let Some(action) = Action::ALL.into_iter().find(|action| press.is(action.shortcut())) {
            editor.run(action);
        } else if press.is(REDO) {
            editor.run(Action::Redo);
        } else if !press.modifiers.command {
            handle_plain_key(editor, press.key);
        }
    }
    None
}

/// Acts on a `key` that was pressed without Ctrl.
fn handle_plain_key(editor: &mut Editor, key: Key) {
    let active_tool = editor.state.tools.active;
    match key {
        Key::OpenBracket => editor.scale_brush(1.0 / BRUSH_STEP),
        Key::CloseBracket => editor.scale_brush(BRUSH_STEP),
        Key::V => editor.scene.vegetation_settings.visible ^= true,
        Key::X => editor.state.tools.snapping.is_on ^= true,
        Key::W => use_gizmo(editor, TransformGizmoMode::Translate),
        Key::E => use_gizmo(editor, TransformGizmoMode::Rotate),
        Key::R => use_gizmo(editor, TransformGizmoMode::Scale),
        // Taking a tool up anew finishes what it was drawing.
        Key::Enter => editor.switch_tool(active_tool),
        Key::Escape if active_tool == tools::SELECT => editor.select([]),
        Key::Escape => editor.switch_tool(tools::SELECT),
        _ => {
            let index = TOOL_KEYS.iter().position(|&digit| digit == key);
            if let Some(tool) = index.and_then(|index| editor.scene.registry.tools.get(index)) {
                editor.switch_tool(tool.name);
            }
        }
    }
}

fn use_gizmo(editor: &mut Editor, mode: TransformGizmoMode) {
    editor.scene.gizmo_settings.mode = mode;
    editor.switch_tool(tools::SELECT);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saving_while_typing_comes_after_what_was_typed() {
        let context = egui::Context::default();
        let mut happened = Vec::new();
        let key = |key, modifiers| egui::Event::Key {
            key,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers,
        };
        let frames = [
            vec![],
            vec![key(Key::Tab, Modifiers::NONE)],
            vec![],
            vec![key(Key::V, Modifiers::NONE), egui::Event::Text("v".into())],
            vec![key(Key::S, Modifiers::COMMAND)],
            vec![],
            vec![],
        ];
        for events in frames {
            let mut output =
                context.run_ui(egui::RawInput { events, ..Default::default() }, |ui| {
                    happened.extend(
                        due_presses(ui.ctx()).iter().map(|press| press.key.name().to_owned()),
                    );
                    happened.extend(crate::forms::text_field(ui, ""));
                });
            output.textures_delta.clear();
        }
        assert_eq!(happened, ["Tab", "v", "S"]);
    }
}
