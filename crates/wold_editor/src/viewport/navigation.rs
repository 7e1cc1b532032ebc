//! Flying, orbiting, panning and zooming.

use bevy::math::{DVec3, Vec3, Vec3Swizzles};
use bevy_egui::egui::{self, Key, PointerButton};

use crate::camera::View;
use crate::state::Work;

/// The camera stays this many metres above the ground.
const CLEARANCE: f64 = 1.2;

pub(super) fn steer(
    ui: &egui::Ui,
    response: &egui::Response,
    view: &View,
    hit: Option<DVec3>,
    work: &mut Work,
) {
    let (input, is_typing) = (ui.input(Clone::clone), ui.ctx().egui_wants_keyboard_input());
    let holds = |button: PointerButton| {
        response.is_pointer_button_down_on() && input.pointer.button_down(button)
            || response.drag_stopped_by(button)
    };
    let (is_flying, is_orbiting) = (
        holds(PointerButton::Secondary),
        holds(PointerButton::Middle) || holds(PointerButton::Primary) && input.modifiers.alt,
    );
    let orbit =
        is_orbiting.then(|| work.state.viewport.orbit.or(hit).unwrap_or_else(|| work.looked_at()));
    let (rig, memory) = (&mut work.state.rig, &mut work.state.viewport);
    let drag = if input.pointer.any_pressed() { egui::Vec2::ZERO } else { input.pointer.delta() };
    let altitude =
        (rig.eye.y - work.scene.height(view.beneath()).unwrap_or_default()).clamp(0.0, 20_000.0);
    memory.orbit = orbit;
    match orbit {
        Some(about) if input.modifiers.shift => {
            rig.eye += (rig.rotation() * Vec3::new(-drag.x, drag.y, 0.0) / view.focal()).as_dvec3()
                * about.distance(rig.eye)
        }
        Some(about) => rig.turn(drag, about),
        None if is_flying => rig.turn(drag, rig.eye),
        None => {}
    }

    let notches =
        input.events.iter().filter(|_| response.contains_pointer()).map(|event| match *event {
            egui::Event::MouseWheel { unit: egui::MouseWheelUnit::Point, delta, .. } => {
                delta.y / 50.0
            }
            egui::Event::MouseWheel { delta, .. } => delta.y,
            _ => 0.0,
        });
    let notches: f32 = notches.sum();
    if is_flying {
        memory.speed_doublings = (memory.speed_doublings + 0.25 * notches).clamp(-4.0, 6.0);
    } else if notches != 0.0 {
        let target = hit.unwrap_or(rig.eye + rig.forward() * altitude.max(50.0));
        let distance = (rig.eye.distance(target) * 0.85_f64.powf(notches.into())).clamp(2.0, 3e5);
        rig.eye = target + (rig.eye - target).normalize_or(DVec3::Y) * distance;
    }

    let axis = |less: Key, more: Key, is_on: bool| {
        f64::from(i8::from(is_on && input.key_down(more)) - i8::from(is_on && input.key_down(less)))
    };
    let (right, level) =
        ((rig.rotation() * Vec3::X).as_dvec3(), rig.forward().with_y(0.0).normalize_or_zero());
    let way = right
        * (axis(Key::A, Key::D, is_flying) + axis(Key::ArrowLeft, Key::ArrowRight, !is_typing))
        + rig.forward() * axis(Key::S, Key::W, is_flying)
        + level * axis(Key::ArrowDown, Key::ArrowUp, !is_typing)
        + DVec3::Y * axis(Key::Q, Key::E, is_flying);
    let speed = (8.0 + 0.9 * altitude)
        * f64::from(memory.speed_doublings.exp2())
        * if input.modifiers.shift { 4.0 } else { 1.0 };
    rig.eye += way.normalize_or_zero() * speed * work.scene.time.delta_secs_f64().min(0.25);

    // Coarse ground can stand far above the true ground, and would push the camera up for good.
    let beneath = rig.eye.xz();
    if let Some(height) = work
        .scene
        .ground
        .height_f64(beneath)
        .filter(|_| work.scene.ground.is_exact((beneath - work.scene.origin.0).as_vec2()))
    {
        rig.eye.y = rig.eye.y.max(height + CLEARANCE);
    }
    work.document.focus = hit.map_or(beneath, |hit| hit.xz());
}
