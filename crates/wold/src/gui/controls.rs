//! The viewer's keys and mouse.

use bevy::input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll};
use bevy::prelude::*;
use bevy_egui::input::EguiWantsInput;
use bevy_wold::BakedWorldAsset;
use bevy_wold::panels::ResourcePanel;
use bevy_wold::prelude::*;

pub(super) const HELP: &str = "Drag: look | WASD, Q, E: move | Shift, wheel: speed | 1-6: views | Arrows: sun | R: resources | P: print camera | Esc: quit";

const EYE_HEIGHT: f32 = 1.7;
const RADIANS_PER_PIXEL: f32 = 0.0025;
const VIEWS: [(KeyCode, DebugView); 6] = [
    (KeyCode::Digit1, DebugView::Lit),
    (KeyCode::Digit2, DebugView::Lod),
    (KeyCode::Digit3, DebugView::Normals),
    (KeyCode::Digit4, DebugView::Wireframe),
    (KeyCode::Digit5, DebugView::Masks),
    (KeyCode::Digit6, DebugView::Coverage),
];

/// Flies faster the higher it is, and never goes underground.
#[derive(Component, Default)]
pub(super) struct FlyCamera {
    /// Each doubles the speed.
    speed_doublings: f32,
}

fn axis(keys: &ButtonInput<KeyCode>, less: KeyCode, more: KeyCode) -> f32 {
    f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
}

pub(super) fn fly(
    camera: Single<(&mut Transform, &mut FlyCamera)>,
    (keys, buttons): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    (motion, scroll): (Res<AccumulatedMouseMotion>, Res<AccumulatedMouseScroll>),
    (ground, panel): (Ground, Res<EguiWantsInput>),
    time: Res<Time>,
) {
    let (mut transform, mut camera) = camera.into_inner();
    let has_mouse = !panel.wants_any_pointer_input();
    if has_mouse && buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        let (yaw, pitch, _) = transform.rotation.to_euler(EulerRot::YXZ);
        let turn = motion.delta * RADIANS_PER_PIXEL;
        transform.rotation =
            Quat::from_euler(EulerRot::YXZ, yaw - turn.x, (pitch - turn.y).clamp(-1.55, 1.55), 0.0);
    }
    camera.speed_doublings = (camera.speed_doublings
        + 0.25 * f32::from(has_mouse) * scroll.delta.y.clamp(-1.0, 1.0))
    .clamp(-4.0, 6.0);

    let direction = transform.right() * axis(&keys, KeyCode::KeyA, KeyCode::KeyD)
        + transform.forward() * axis(&keys, KeyCode::KeyS, KeyCode::KeyW)
        + Vec3::Y * axis(&keys, KeyCode::KeyQ, KeyCode::KeyE);
    let altitude =
        transform.translation.y - ground.height(transform.translation.xz()).unwrap_or(0.0);
    let boost = if keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]) { 4.0 } else { 1.0 };
    let speed = (8.0 + 0.7 * altitude.clamp(0.0, 10_000.0)) * boost * camera.speed_doublings.exp2();
    transform.translation += direction.normalize_or_zero() * speed * time.delta_secs();
    // Coarse ground can stand far above the true ground, and would push the camera up for good.
    if let Some(height) = ground
        .height(transform.translation.xz())
        .filter(|_| ground.is_exact(transform.translation.xz()))
    {
        transform.translation.y = transform.translation.y.max(height + EYE_HEIGHT);
    }
}

pub(super) fn shortcuts(
    camera: Single<&Transform, With<FlyCamera>>,
    (keys, time, origin): (Res<ButtonInput<KeyCode>>, Res<Time>, Res<WorldOrigin>),
    worlds: Res<Assets<BakedWorldAsset>>,
    mut terrain: ResMut<TerrainSettings>,
    mut sky: ResMut<SkySettings>,
    mut panel: ResMut<ResourcePanel>,
    mut exits: MessageWriter<AppExit>,
) {
    if let Some(&(_, view)) = VIEWS.iter().find(|(key, _)| keys.just_pressed(*key)) {
        terrain.show = view;
        sky.visible = view == DebugView::Lit;
    }
    let turn = vec2(
        axis(&keys, KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(&keys, KeyCode::ArrowDown, KeyCode::ArrowUp),
    );
    if let Some((_, world)) = worlds.iter().next().filter(|_| turn != Vec2::ZERO) {
        let sky = sky.sky.get_or_insert(world.manifest().sky);
        sky.sun_azimuth += 45.0 * turn.x * time.delta_secs();
        sky.sun_elevation =
            (sky.sun_elevation + 20.0 * turn.y * time.delta_secs()).clamp(-10.0, 90.0);
    }
    panel.is_open ^= keys.just_pressed(KeyCode::KeyR);
    if keys.just_pressed(KeyCode::KeyP) {
        let [from, to] = [0.0, 100.0]
            .map(|ahead| origin.to_world(camera.translation + camera.forward() * ahead).to_array());
        println!("[[camera]]\nname = \"unnamed\"\nfrom = {from:.2?}\nto = {to:.2?}\n");
    }
    if keys.just_pressed(KeyCode::Escape) {
        exits.write(AppExit::Success);
    }
}
