//! The viewer's keys and mouse.

use bevy::input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll};
use bevy::prelude::*;
use bevy_egui::input::EguiWantsInput;
use bevy_wold::panels::ResourcePanel;
use bevy_wold::prelude::*;
use bevy_wold::sky::{Daylight, Sunlight};

/// The line that lists the controls, in the window and in `--help`.
pub(super) const HELP: &str = "Drag: look | WASD, Q, E: move | Shift, wheel: speed | F: walk or fly | Space: jump | 1-6: views | Arrows: sun | R: resources | P: print camera | Esc: quit";

/// The least metres between the camera and the ground.
pub(super) const EYE_HEIGHT: f32 = 1.7;
/// How far dragging the mouse turns the camera.
const RADIANS_PER_PIXEL: f32 = 0.0025;
/// The most radians that the camera looks up or down: just short of vertical.
const MAX_PITCH: f32 = 1.55;
/// The key that switches to each view of the ground.
const VIEW_KEYS: [(KeyCode, DebugView); 6] = [
    (KeyCode::Digit1, DebugView::Lit),
    (KeyCode::Digit2, DebugView::Lod),
    (KeyCode::Digit3, DebugView::Normals),
    (KeyCode::Digit4, DebugView::Wireframe),
    (KeyCode::Digit5, DebugView::Masks),
    (KeyCode::Digit6, DebugView::Coverage),
];

/// A camera that flies faster the higher it is, and never goes underground.
#[derive(Component, Default)]
pub(super) struct FlyCamera {
    /// How many times the wheel has doubled the speed. It may be negative or a fraction.
    speed_doublings: f32,
}

/// -1 while only the key `negative` is held, 1 while only `positive` is, and 0 otherwise.
pub(super) fn key_axis(keys: &ButtonInput<KeyCode>, negative: KeyCode, positive: KeyCode) -> f32 {
    f32::from(keys.pressed(positive)) - f32::from(keys.pressed(negative))
}

/// Turns the camera by dragging and sets its speed by the wheel, unless a panel has the mouse.
pub(super) fn look(
    camera: Single<(&mut Transform, &mut FlyCamera)>,
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
    scroll: Res<AccumulatedMouseScroll>,
    egui_input: Res<EguiWantsInput>,
) {
    if egui_input.wants_any_pointer_input() {
        return;
    }
    let (mut transform, mut camera) = camera.into_inner();
    if buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        let (yaw, pitch, _) = transform.rotation.to_euler(EulerRot::YXZ);
        let turn = motion.delta * RADIANS_PER_PIXEL;
        let pitch = (pitch - turn.y).clamp(-MAX_PITCH, MAX_PITCH);
        transform.rotation = Quat::from_euler(EulerRot::YXZ, yaw - turn.x, pitch, 0.0);
    }
    let notches = scroll.delta.y.clamp(-1.0, 1.0);
    camera.speed_doublings = (camera.speed_doublings + 0.25 * notches).clamp(-4.0, 6.0);
}

/// Moves the camera by the keys that are held, and keeps it above the ground.
pub(super) fn fly(
    camera: Single<(&mut Transform, &FlyCamera)>,
    keys: Res<ButtonInput<KeyCode>>,
    ground: Ground,
    time: Res<Time>,
) {
    let (mut transform, camera) = camera.into_inner();
    let direction = transform.right() * key_axis(&keys, KeyCode::KeyA, KeyCode::KeyD)
        + transform.forward() * key_axis(&keys, KeyCode::KeyS, KeyCode::KeyW)
        + Vec3::Y * key_axis(&keys, KeyCode::KeyQ, KeyCode::KeyE);
    let ground_height = ground.height(transform.translation.xz()).unwrap_or(0.0);
    let altitude = (transform.translation.y - ground_height).clamp(0.0, 10_000.0);
    let boost = if keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]) { 4.0 } else { 1.0 };
    let speed = (8.0 + 0.7 * altitude) * boost * camera.speed_doublings.exp2();
    transform.translation += direction.normalize_or_zero() * speed * time.delta_secs();

    // Coarse ground can stand far above the true ground, and would push the camera up for good.
    let position = transform.translation.xz();
    if ground.is_exact(position)
        && let Some(height) = ground.height(position)
    {
        transform.translation.y = transform.translation.y.max(height + EYE_HEIGHT);
    }
}

/// Moves the sun by the arrow keys, from where it stands.
pub(super) fn move_sun(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    daylight: Res<Daylight>,
    mut sunlight: ResMut<Sunlight>,
) {
    let clockwise = key_axis(&keys, KeyCode::ArrowLeft, KeyCode::ArrowRight);
    let upwards = key_axis(&keys, KeyCode::ArrowDown, KeyCode::ArrowUp);
    if clockwise == 0.0 && upwards == 0.0 {
        return;
    }
    let heavens = daylight.heavens;
    sunlight.azimuth = Some(heavens.sun_azimuth() + 45.0 * clockwise * time.delta_secs());
    let elevation = heavens.sun_elevation() + 20.0 * upwards * time.delta_secs();
    sunlight.elevation = Some(elevation.clamp(-30.0, 89.0));
}

/// Acts on the keys that switch the view, toggle the resource viewer, print the camera and quit.
pub(super) fn shortcuts(
    camera: Single<&Transform, With<FlyCamera>>,
    keys: Res<ButtonInput<KeyCode>>,
    origin: Res<WorldOrigin>,
    mut terrain: ResMut<TerrainSettings>,
    mut sky: ResMut<SkySettings>,
    mut panel: ResMut<ResourcePanel>,
    mut exits: MessageWriter<AppExit>,
) {
    if let Some(&(_, view)) = VIEW_KEYS.iter().find(|(key, _)| keys.just_pressed(*key)) {
        terrain.show = view;
        sky.visible = view == DebugView::Lit;
    }
    if keys.just_pressed(KeyCode::KeyR) {
        panel.is_open = !panel.is_open;
    }
    if keys.just_pressed(KeyCode::KeyP) {
        let from = origin.to_world(camera.translation).to_array();
        let to = origin.to_world(camera.translation + camera.forward() * 100.0).to_array();
        println!("[[camera]]\nname = \"unnamed\"\nfrom = {from:.2?}\nto = {to:.2?}\n");
    }
    if keys.just_pressed(KeyCode::Escape) {
        exits.write(AppExit::Success);
    }
}
