//! Flying, orbiting, panning and zooming.

use bevy::math::{DVec3, Vec3, Vec3Swizzles};
use bevy_egui::egui::{self, InputState, Key, MouseWheelUnit, PointerButton};

use crate::Editor;
use crate::camera::{CameraPose, View};

/// The camera stays this many metres above the ground.
const CLEARANCE: f64 = 1.2;
/// A touchpad scrolls by this many points for one notch of a wheel.
const POINTS_PER_NOTCH: f32 = 50.0;
/// Each notch of the wheel leaves this share of the distance to what is under the pointer.
const ZOOM_PER_NOTCH: f64 = 0.85;
/// A slow frame moves the camera as if it had taken no more than this many seconds.
const MAX_FRAME_SECONDS: f64 = 0.25;

/// Moves the camera by this frame's input. `response` is that of the view, and `ground` is under the pointer.
pub(super) fn steer(
    ui: &egui::Ui,
    response: &egui::Response,
    view: &View,
    ground: Option<DVec3>,
    editor: &mut Editor,
) {
    let input = ui.input(Clone::clone);
    let is_held = |button: PointerButton| {
        let is_down = response.is_pointer_button_down_on() && input.pointer.button_down(button);
        is_down || response.drag_stopped_by(button)
    };
    let is_flying = is_held(PointerButton::Secondary);
    let is_orbiting =
        is_held(PointerButton::Middle) || (is_held(PointerButton::Primary) && input.modifiers.alt);
    let ground_height = editor.scene.height(view.beneath()).unwrap_or_default();
    let altitude = (editor.state.camera.eye.y - ground_height).clamp(0.0, 20_000.0);

    // An orbit keeps the centre that it began with.
    let centre = editor.state.viewport.orbit_centre.or(ground);
    editor.state.viewport.orbit_centre =
        is_orbiting.then(|| centre.unwrap_or_else(|| editor.looked_at()));
    let camera = &mut editor.state.camera;
    let viewport = &mut editor.state.viewport;

    // The pointer's way to where a button goes down is no drag.
    let drag = if input.pointer.any_pressed() { egui::Vec2::ZERO } else { input.pointer.delta() };
    match viewport.orbit_centre {
        Some(centre) if input.modifiers.shift => pan(camera, view, drag, centre),
        Some(centre) => camera.orbit(drag, centre),
        None if is_flying => camera.orbit(drag, camera.eye),
        None => {}
    }

    let notches = if response.contains_pointer() { wheel_notches(&input) } else { 0.0 };
    if is_flying {
        viewport.speed_doublings = (viewport.speed_doublings + 0.25 * notches).clamp(-4.0, 6.0);
    } else if notches != 0.0 {
        let target = ground.unwrap_or(camera.eye + camera.forward() * altitude.max(50.0));
        zoom(camera, target, notches);
    }

    let direction = key_direction(&input, camera, is_flying, ui.ctx().egui_wants_keyboard_input());
    let boost = if input.modifiers.shift { 4.0 } else { 1.0 };
    let speed = (8.0 + 0.9 * altitude) * f64::from(viewport.speed_doublings.exp2()) * boost;
    camera.eye += direction * speed * editor.scene.time.delta_secs_f64().min(MAX_FRAME_SECONDS);

    // Coarse ground can stand far above the true ground, and would push the camera up for good.
    if let Some(height) = editor.scene.exact_height(camera.eye.xz()) {
        camera.eye.y = camera.eye.y.max(height + CLEARANCE);
    }
    editor.document.focus = ground.unwrap_or(camera.eye).xz();
}

/// Moves the camera sideways, so that the place `grabbed` follows a `drag` of the pointer.
fn pan(camera: &mut CameraPose, view: &View, drag: egui::Vec2, grabbed: DVec3) {
    let per_metre_away = camera.rotation() * Vec3::new(-drag.x, drag.y, 0.0) / view.focal_length();
    camera.eye += per_metre_away.as_dvec3() * grabbed.distance(camera.eye);
}

/// Moves the camera towards a `target`, or away from it for negative `notches`.
fn zoom(camera: &mut CameraPose, target: DVec3, notches: f32) {
    let distance = camera.eye.distance(target) * ZOOM_PER_NOTCH.powf(notches.into());
    camera.eye = target + (camera.eye - target).normalize_or(DVec3::Y) * distance.clamp(2.0, 3e5);
}

/// How far the wheel has turned in this frame.
fn wheel_notches(input: &InputState) -> f32 {
    let notches = |event: &egui::Event| match *event {
        egui::Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } => {
            delta.y / POINTS_PER_NOTCH
        }
        egui::Event::MouseWheel { delta, .. } => delta.y,
        _ => 0.0,
    };
    input.events.iter().map(notches).sum()
}

/// The direction in which the keys move the camera, or zero. Letters fly, and arrows move over the ground.
fn key_direction(
    input: &InputState,
    camera: &CameraPose,
    is_flying: bool,
    is_typing: bool,
) -> DVec3 {
    let axis =
        |less: Key, more: Key| f64::from(input.key_down(more)) - f64::from(input.key_down(less));
    let mut direction = DVec3::ZERO;
    if is_flying {
        direction += camera.right() * axis(Key::A, Key::D);
        direction += camera.forward() * axis(Key::S, Key::W);
        direction += DVec3::Y * axis(Key::Q, Key::E);
    }
    if !is_typing {
        let level_forward = camera.forward().with_y(0.0).normalize_or_zero();
        direction += camera.right() * axis(Key::ArrowLeft, Key::ArrowRight);
        direction += level_forward * axis(Key::ArrowDown, Key::ArrowUp);
    }
    direction.normalize_or_zero()
}
