//! The keyboard.

use bevy::gizmos::transform_gizmo::TransformGizmoMode;
use bevy_egui::egui::{self, Key, KeyboardShortcut, Modifiers};

use super::Exit;
use crate::actions::Action;
use crate::state::Work;
use crate::viewport::Mode;

pub(super) const QUIT: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Q);

pub(super) const HELP: [(&str, &str); 11] = [
    ("Right drag", "look; with W, A, S, D, Q and E, fly"),
    ("Middle drag, or Alt and drag", "orbit; with Shift, pan"),
    ("Wheel", "zoom; while flying, change speed"),
    ("Arrows", "move over the ground"),
    ("1 to 7", "choose a tool"),
    ("[ and ]", "shrink and grow the brush"),
    ("W, E, R", "move, turn or scale the selection"),
    ("X", "snap"),
    ("V", "hide or show vegetation"),
    ("Enter", "finish a road or a polygon"),
    ("Esc", "put the tool down, or select nothing"),
];

type Press = (Key, Modifiers);

fn matches((key, modifiers): Press, shortcut: KeyboardShortcut) -> bool {
    shortcut.logical_key == key && modifiers.matches_logically(shortcut.modifiers)
}

/// The presses to act on, in their order. Saving or quitting ends any typing, and waits a frame for what was typed.
fn presses(context: &egui::Context) -> Vec<Press> {
    let id = egui::Id::new("waiting presses");
    let mut due: Vec<Press> = context.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
    let mut new = context.input(|input| {
        Vec::from_iter(input.events.iter().filter_map(|event| match *event {
            egui::Event::Key { key, pressed: true, modifiers, .. } => Some((key, modifiers)),
            _ => None,
        }))
    });
    // Escape has taken the focus from a field by now. It cancels that typing, and does no more.
    let typing_key = egui::Id::new("was typing");
    if context.data(|data| data.get_temp(typing_key)).unwrap_or(false) {
        new.retain(|&(key, _)| key != Key::Escape);
    }
    let is_typing = context.egui_wants_keyboard_input();
    context.data_mut(|data| data.insert_temp(typing_key, is_typing));
    if is_typing {
        new.retain(|&press| matches(press, QUIT) || matches(press, Action::Save.describe().1));
        if !new.is_empty() {
            context.memory_mut(egui::Memory::stop_text_input);
            context.data_mut(|data| data.insert_temp(id, new));
            context.request_repaint();
        }
    } else {
        due.extend(new);
    }
    due
}

pub(super) fn take(context: &egui::Context, work: &mut Work) -> Option<Exit> {
    if work.state.prompt.is_some() || context.input(|input| input.pointer.secondary_down()) {
        return None;
    }
    for (key, modifiers) in presses(context) {
        let is = |shortcut: KeyboardShortcut| matches((key, modifiers), shortcut);
        match Action::ALL.into_iter().find(|action| is(action.describe().1)) {
            _ if is(QUIT) => return Some(Exit::Quit),
            Some(action) => work.run(action),
            None if modifiers.command => {
                if key == Key::Y {
                    work.run(Action::Redo)
                }
            }
            None => press(work, key),
        }
    }
    None
}

fn press(work: &mut Work, key: Key) {
    let (radii, tools) = (work.radii(), &mut work.state.tools);
    let digits = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7];
    match key {
        Key::OpenBracket => tools.radius = (tools.radius / 1.25).max(*radii.start()),
        Key::CloseBracket => tools.radius = (tools.radius * 1.25).min(*radii.end()),
        Key::V => work.scene.greenery.visible ^= true,
        Key::X => tools.snaps ^= true,
        Key::W | Key::E | Key::R => {
            work.scene.gizmo.0.mode = match key {
                Key::W => TransformGizmoMode::Translate,
                Key::E => TransformGizmoMode::Rotate,
                _ => TransformGizmoMode::Scale,
            };
            work.take_up(Mode::Select);
        }
        Key::Enter => {
            let mode = tools.mode;
            work.take_up(mode)
        }
        Key::Escape if tools.mode == Mode::Select => work.select([]),
        Key::Escape => work.take_up(Mode::Select),
        _ => digits
            .iter()
            .zip(Mode::ALL)
            .filter(|(digit, _)| **digit == key)
            .for_each(|(_, (mode, _))| work.take_up(mode)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saving_while_typing_comes_after_what_was_typed() {
        let (context, mut happened) = (egui::Context::default(), Vec::new());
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
                    happened.extend(presses(ui.ctx()).iter().map(|(key, _)| key.name().to_owned()));
                    happened.extend(crate::forms::text(ui, ""));
                });
            output.textures_delta.clear();
        }
        assert_eq!(happened, ["Tab", "v", "S"]);
    }
}
