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

pub(super) fn take(context: &egui::Context, work: &mut Work) -> Option<Exit> {
    if work.state.prompt.is_some()
        || context.egui_wants_keyboard_input()
        || context.input(|input| input.pointer.secondary_down())
    {
        return None;
    }
    // A slow frame may bring several presses, and they count in their order.
    let presses = context.input(|input| {
        Vec::from_iter(input.events.iter().filter_map(|event| match *event {
            egui::Event::Key { key, pressed: true, modifiers, .. } => Some((key, modifiers)),
            _ => None,
        }))
    });
    for (key, modifiers) in presses {
        let is = |shortcut: KeyboardShortcut| {
            shortcut.logical_key == key && modifiers.matches_logically(shortcut.modifiers)
        };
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
