//! Keeps a slow frame from garbling input.
//!
//! `bevy_egui` sorts a frame's events by kind and gives them all its last modifiers, so a quick Ctrl+S can
//! become an S. And egui takes in one click a frame. Here events keep their order, and wait their turn.

use bevy::input::keyboard::{self, KeyboardInput};
use bevy::input::mouse::MouseScrollUnit;
use bevy::prelude::*;
use bevy::window::WindowEvent;
use bevy_egui::egui::{self, Event, Key, PointerButton};
use bevy_egui::helpers::{bevy_to_egui_key, bevy_to_egui_physical_key};
use bevy_egui::input::ModifierKeysState;
use bevy_egui::{EguiContext, EguiInput, PrimaryEguiContext};

#[derive(Default)]
pub(crate) struct Queue {
    waiting: Vec<Event>,
    keys: ModifierKeysState,
    pointer: egui::Pos2,
    has_clicked: bool,
}

pub(crate) fn pace(
    egui: Single<(&mut EguiInput, &mut EguiContext), With<PrimaryEguiContext>>,
    mut events: MessageReader<WindowEvent>,
    mut queue: Local<Queue>,
) {
    let (mut input, mut context) = egui.into_inner();
    events.read().for_each(|event| queue.add(event, context.get_mut().zoom_factor()));
    // What is pasted comes as text.
    let pastes = input.events.iter().any(|event| matches!(event, Event::Key { key: Key::V, pressed: true, modifiers, .. } if modifiers.command));
    input.events.retain(|event| match event {
        Event::Text(_) => pastes,
        _ => !matches!(
            event,
            Event::PointerMoved(_)
                | Event::PointerButton { .. }
                | Event::MouseWheel { .. }
                | Event::Key { .. }
                | Event::ModifiersChanged(_)
        ),
    });
    // What a click brings up can be clicked only after it has been drawn.
    let count = if queue.has_clicked {
        queue.waiting.iter().take_while(|event| matches!(event, Event::PointerMoved(_))).count()
    } else {
        share(&queue.waiting)
    };
    queue.has_clicked = matches!(
        queue.waiting[..count].last(),
        Some(
            Event::PointerButton { pressed: false, .. }
                | Event::Key { key: Key::Enter, pressed: true, .. }
        )
    );
    input.events.extend(queue.waiting.drain(..count));
}

impl Queue {
    fn add(&mut self, event: &WindowEvent, zoom: f32) {
        let modifiers = self.keys.to_egui_modifiers();
        match event {
            WindowEvent::CursorMoved(moved) => {
                self.pointer = egui::pos2(moved.position.x, moved.position.y) / zoom;
                self.waiting.push(Event::PointerMoved(self.pointer));
            }
            WindowEvent::MouseButtonInput(input) => {
                let button = match input.button {
                    MouseButton::Left => PointerButton::Primary,
                    MouseButton::Right => PointerButton::Secondary,
                    MouseButton::Middle => PointerButton::Middle,
                    _ => return,
                };
                self.waiting.push(Event::PointerButton {
                    pos: self.pointer,
                    button,
                    pressed: input.state.is_pressed(),
                    modifiers,
                });
            }
            WindowEvent::MouseWheel(wheel) => {
                let unit = if wheel.unit == MouseScrollUnit::Line {
                    egui::MouseWheelUnit::Line
                } else {
                    egui::MouseWheelUnit::Point
                };
                self.waiting.push(Event::MouseWheel {
                    unit,
                    delta: egui::vec2(wheel.x, wheel.y),
                    phase: egui::TouchPhase::Move,
                    modifiers,
                });
            }
            WindowEvent::KeyboardInput(input) => self.add_key(input),
            WindowEvent::WindowFocused(focus) if !focus.focused => self.keys = default(),
            _ => {}
        }
        self.waiting.extend(
            (self.keys.to_egui_modifiers() != modifiers)
                .then(|| Event::ModifiersChanged(self.keys.to_egui_modifiers())),
        );
    }

    fn add_key(&mut self, input: &KeyboardInput) {
        let (pressed, physical_key) =
            (input.state.is_pressed(), bevy_to_egui_physical_key(&input.key_code));
        match input.logical_key {
            keyboard::Key::Shift => self.keys.shift = pressed,
            keyboard::Key::Control => self.keys.ctrl = pressed,
            keyboard::Key::Alt => self.keys.alt = pressed,
            keyboard::Key::Super | keyboard::Key::Meta => self.keys.win = pressed,
            _ => {}
        }
        let text = input.text.as_ref().filter(|text| {
            pressed && self.keys.text_input_is_allowed() && !text.contains(char::is_control)
        });
        self.waiting.extend(text.map(|text| Event::Text(text.to_string())));
        let key = bevy_to_egui_key(&input.logical_key).or(physical_key);
        self.waiting.extend(key.map(|key| Event::Key {
            key,
            physical_key,
            pressed,
            repeat: false,
            modifiers: self.keys.to_egui_modifiers(),
        }));
    }
}

/// How many events this frame gets: up to a click, the start of a drag, a turn of the wheel, or a key that may open or close something.
fn share(events: &[Event]) -> usize {
    let is_last = |(index, event): (usize, &Event)| match event {
        Event::PointerButton { pressed, .. } => {
            !pressed || !matches!(events.get(index + 1), Some(Event::PointerButton { .. }))
        }
        Event::Key { key, pressed: true, modifiers, .. } => {
            modifiers.command || matches!(key, Key::Enter | Key::Escape)
        }
        Event::MouseWheel { .. } => {
            !matches!(events.get(index + 1), Some(Event::MouseWheel { .. }))
        }
        _ => false,
    };
    events.iter().enumerate().position(is_last).map_or(events.len(), |index| index + 1)
}

#[cfg(test)]
mod tests {
    use bevy_egui::egui::{PointerButton, Pos2};

    use super::*;

    #[test]
    fn a_frame_gets_one_click_or_the_start_of_one_drag() {
        let [down, up] = [true, false].map(|pressed| Event::PointerButton {
            pos: Pos2::ZERO,
            button: PointerButton::Primary,
            pressed,
            modifiers: default(),
        });
        let moved = Event::PointerMoved(Pos2::ZERO);
        assert_eq!(share(&[&moved, &down, &up, &moved, &down, &up].map(Clone::clone)), 3);
        assert_eq!(share(&[&down, &moved, &up].map(Clone::clone)), 1);
        assert_eq!(share(&[&moved, &moved].map(Clone::clone)), 2);
    }
}
