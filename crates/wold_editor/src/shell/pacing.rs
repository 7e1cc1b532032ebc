//! Keeps a slow frame from losing clicks. egui takes in one a frame, so the rest wait their turn.

use bevy::prelude::*;
use bevy_egui::egui::{Event, Key};
use bevy_egui::{EguiInput, PrimaryEguiContext};

pub(crate) fn pace(
    mut input: Single<&mut EguiInput, With<PrimaryEguiContext>>,
    mut waiting: Local<Vec<Event>>,
) {
    waiting.append(&mut input.events);
    let count = share(&waiting);
    input.events.extend(waiting.drain(..count));
}

/// How many events this frame gets: up to a click, the start of a drag, or a key that may open or close something.
fn share(events: &[Event]) -> usize {
    let is_last = |(index, event): (usize, &Event)| match event {
        Event::PointerButton { pressed, .. } => {
            !pressed || !matches!(events.get(index + 1), Some(Event::PointerButton { .. }))
        }
        Event::Key { key, pressed: true, modifiers, .. } => {
            modifiers.command || matches!(key, Key::Enter | Key::Escape)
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
