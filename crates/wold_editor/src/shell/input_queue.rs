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

/// The input that egui has yet to get.
#[derive(Default)]
pub(crate) struct InputQueue {
    waiting: Vec<Event>,
    /// The modifier keys, as of the last event in the queue.
    keys: ModifierKeysState,
    /// Where the pointer is, as of the last event in the queue.
    pointer: egui::Pos2,
    /// Whether the last frame's events ended with a click or with Enter.
    has_clicked: bool,
}

/// Replaces the pointer and keyboard events that `bevy_egui` has made by this frame's share of the queue.
pub(crate) fn feed_egui(
    egui: Single<(&mut EguiInput, &mut EguiContext), With<PrimaryEguiContext>>,
    mut window_events: MessageReader<WindowEvent>,
    mut queue: Local<InputQueue>,
) {
    let (mut input, mut context) = egui.into_inner();
    let zoom = context.get_mut().zoom_factor();
    for event in window_events.read() {
        queue.add(event, zoom);
    }

    // What is pasted comes as text, which only `bevy_egui` has.
    let is_paste = |event: &Event| matches!(event, Event::Key { key: Key::V, pressed: true, modifiers, .. } if modifiers.command);
    let has_paste = input.events.iter().any(is_paste);
    input.events.retain(|event| match event {
        Event::Text(_) => has_paste,
        Event::PointerMoved(_)
        | Event::PointerButton { .. }
        | Event::MouseWheel { .. }
        | Event::Key { .. }
        | Event::ModifiersChanged(_) => false,
        _ => true,
    });
    input.events.extend(queue.take_frame());
}

impl InputQueue {
    /// Takes out the events that this frame gets.
    fn take_frame(&mut self) -> Vec<Event> {
        // What a click brings up can be clicked only after it has been drawn.
        let count = if self.has_clicked {
            self.waiting.iter().take_while(|event| matches!(event, Event::PointerMoved(_))).count()
        } else {
            frame_length(&self.waiting)
        };
        let events: Vec<Event> = self.waiting.drain(..count).collect();
        self.has_clicked = matches!(
            events.last(),
            Some(
                Event::PointerButton { pressed: false, .. }
                    | Event::Key { key: Key::Enter, pressed: true, .. }
            )
        );
        events
    }

    /// Queues what an `event` of the window means to egui, whose points are `zoom` logical pixels wide.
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
                let pressed = input.state.is_pressed();
                self.waiting.push(Event::PointerButton {
                    pos: self.pointer,
                    button,
                    pressed,
                    modifiers,
                });
            }
            WindowEvent::MouseWheel(wheel) => {
                let unit = match wheel.unit {
                    MouseScrollUnit::Line => egui::MouseWheelUnit::Line,
                    MouseScrollUnit::Pixel => egui::MouseWheelUnit::Point,
                };
                let delta = egui::vec2(wheel.x, wheel.y);
                self.waiting.push(Event::MouseWheel {
                    unit,
                    delta,
                    phase: egui::TouchPhase::Move,
                    modifiers,
                });
            }
            WindowEvent::KeyboardInput(input) => self.add_key(input),
            // Keys that are let go in another window are never heard of.
            WindowEvent::WindowFocused(focus) if !focus.focused => self.keys = default(),
            _ => {}
        }
        let new_modifiers = self.keys.to_egui_modifiers();
        if new_modifiers != modifiers {
            self.waiting.push(Event::ModifiersChanged(new_modifiers));
        }
    }

    /// Queues the text that a key types, if any, and then the key itself.
    fn add_key(&mut self, input: &KeyboardInput) {
        let pressed = input.state.is_pressed();
        match input.logical_key {
            keyboard::Key::Shift => self.keys.shift = pressed,
            keyboard::Key::Control => self.keys.ctrl = pressed,
            keyboard::Key::Alt => self.keys.alt = pressed,
            keyboard::Key::Super | keyboard::Key::Meta => self.keys.win = pressed,
            _ => {}
        }
        if let Some(text) = &input.text
            && pressed
            && self.keys.text_input_is_allowed()
            && !text.contains(char::is_control)
        {
            self.waiting.push(Event::Text(text.to_string()));
        }
        let physical_key = bevy_to_egui_physical_key(&input.key_code);
        if let Some(key) = bevy_to_egui_key(&input.logical_key).or(physical_key) {
            let modifiers = self.keys.to_egui_modifiers();
            self.waiting.push(Event::Key { key, physical_key, pressed, repeat: false, modifiers });
        }
    }
}

/// How many of the waiting `events` one frame gets.
fn frame_length(events: &[Event]) -> usize {
    let last = (0..events.len()).find(|&index| ends_frame(&events[index], events.get(index + 1)));
    last.map_or(events.len(), |index| index + 1)
}

/// Whether an `event` is a frame's last: a click, the start of a drag, the end of a turn of the
/// wheel, or a key that may open or close something.
fn ends_frame(event: &Event, next: Option<&Event>) -> bool {
    match event {
        Event::PointerButton { pressed: false, .. } => true,
        Event::PointerButton { pressed: true, .. } => {
            !matches!(next, Some(Event::PointerButton { .. }))
        }
        Event::MouseWheel { .. } => !matches!(next, Some(Event::MouseWheel { .. })),
        Event::Key { key, pressed: true, modifiers, .. } => {
            modifiers.command || matches!(key, Key::Enter | Key::Escape)
        }
        _ => false,
    }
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
        assert_eq!(frame_length(&[&moved, &down, &up, &moved, &down, &up].map(Clone::clone)), 3);
        assert_eq!(frame_length(&[&down, &moved, &up].map(Clone::clone)), 1);
        assert_eq!(frame_length(&[&moved, &moved].map(Clone::clone)), 2);
    }
}
