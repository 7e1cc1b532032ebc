//! The pointer and its primary button, as a tool sees them.

use bevy::math::DVec3;
use bevy_egui::egui::{self, Event, PointerButton};

use crate::Editor;
use crate::camera::View;

/// The pointer and its primary button in one frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pointer {
    /// The point of the window that it is at, if that is in the view or the button is held.
    pub point: Option<egui::Pos2>,
    /// The ground at that point, in world metres.
    pub ground: Option<DVec3>,
    /// Where the button went down, if it did in this frame. In a slow frame the pointer may have moved on.
    pub press: Option<Press>,
    /// The points that it has passed through in this frame.
    pub path: Vec<egui::Pos2>,
    /// Whether the button went down in the view, and is still down.
    pub is_down: bool,
    /// The keys that are held, or that were held at the press.
    pub modifiers: egui::Modifiers,
}

/// Where the primary button went down.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Press {
    /// The point of the window.
    pub point: egui::Pos2,
    /// The ground at that point, in world metres.
    pub ground: Option<DVec3>,
}

impl Pointer {
    /// The ground on which the button went down, if it did in this frame.
    pub fn pressed_ground(&self) -> Option<DVec3> {
        self.press?.ground
    }

    /// Reads this frame's input. `response` is that of the view.
    pub(super) fn read(
        ui: &egui::Ui,
        response: &egui::Response,
        view: &View,
        editor: &mut Editor,
    ) -> Self {
        let mut pressed_point = None;
        let mut modifiers = ui.input(|input| input.modifiers);
        let mut path = Vec::new();
        ui.input(|input| {
            for event in &input.events {
                match *event {
                    Event::PointerMoved(point) => path.push(point),
                    Event::PointerButton {
                        pos,
                        button: PointerButton::Primary,
                        pressed: true,
                        modifiers: held,
                    } if pressed_point.is_none() => {
                        pressed_point = Some(pos);
                        modifiers = held;
                    }
                    _ => {}
                }
            }
        });

        // A press with Alt orbits the camera, and is not for the tool.
        let ground_at = |point| editor.scene.hit(view.camera.eye, view.direction(point));
        let is_on_view =
            response.is_pointer_button_down_on() || response.clicked() || response.drag_stopped();
        let press = pressed_point
            .filter(|&point| is_on_view && view.rect.contains(point) && !modifiers.alt)
            .map(|point| Press { point, ground: ground_at(point) });

        // A drag goes on outside the view, up to and including the frame in which it ends.
        let was_held = editor.state.viewport.is_held || press.is_some();
        let is_tracked = response.contains_pointer() || was_held;
        let point = if is_tracked { ui.input(|input| input.pointer.latest_pos()) } else { None };
        let ground = point.and_then(ground_at);
        let is_down = was_held && ui.input(|input| input.pointer.primary_down());
        editor.state.viewport.is_held = is_down;
        Self { point, ground, press, path, is_down, modifiers }
    }
}
