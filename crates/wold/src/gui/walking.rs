//! Walks the viewer's camera over the world, in a body that objects, trees and the ground hold up.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_egui::input::egui_wants_any_keyboard_input;
use bevy_wold::prelude::*;

use super::controls::{EYE_HEIGHT, FlyCamera, key_axis};

const BODY_HEIGHT: f32 = 1.8;
const BODY_RADIUS: f32 = 0.35;
/// Metres a second, and with Shift.
const SPEEDS: [f32; 2] = [3.5, 8.0];
/// The metres a second with which a jump starts.
const JUMP_SPEED: f32 = 4.5;
/// The body stands on what lies within this many metres beneath it.
const FOOTING_REACH: f32 = 0.15;
/// The body stands on what has a normal with at least this y, and slides off anything steeper.
const MIN_FOOTING_NORMAL: f32 = 0.6;

/// Adds physics, and the key that switches between flying and walking.
pub(super) struct WalkingPlugin {
    pub(super) starts_walking: bool,
}

/// The body that the camera is in while it walks.
#[derive(Component)]
pub(super) struct Walker;

impl Plugin for WalkingPlugin {
    fn build(&self, app: &mut App) {
        let is_toggled = |keys: Res<ButtonInput<KeyCode>>| keys.just_pressed(KeyCode::KeyF);
        let controls =
            (toggle.run_if(is_toggled), steer).chain().run_if(not(egui_wants_any_keyboard_input));
        app.add_plugins(PhysicsPlugins::default())
            .add_systems(Update, (controls, carry_camera, report_triggers).chain());
        if self.starts_walking {
            app.add_systems(Startup, toggle);
        }
    }
}

/// Gives the camera a body, or takes that away.
fn toggle(
    mut commands: Commands,
    camera: Single<&Transform, With<FlyCamera>>,
    walker: Option<Single<Entity, With<Walker>>>,
) {
    if let Some(walker) = walker {
        return commands.entity(*walker).despawn();
    }
    commands.spawn((
        Walker,
        ActivatesTriggers,
        RigidBody::Dynamic,
        Collider::capsule(BODY_RADIUS, BODY_HEIGHT - 2.0 * BODY_RADIUS),
        LockedAxes::ROTATION_LOCKED,
        Friction::ZERO.with_combine_rule(CoefficientCombine::Min),
        GravityScale(1.0),
        SleepingDisabled,
        TransformInterpolation,
        Transform::from_translation(camera.translation - eye_offset()),
    ));
}

/// From the middle of the body to the camera.
fn eye_offset() -> Vec3 {
    Vec3::Y * (EYE_HEIGHT - BODY_HEIGHT / 2.0)
}

/// Sets the body's velocity by the keys that are held.
fn steer(
    walker: Single<(Entity, &Transform, &mut LinearVelocity, &mut GravityScale), With<Walker>>,
    camera: Single<&Transform, With<FlyCamera>>,
    keys: Res<ButtonInput<KeyCode>>,
    space: SpatialQuery,
) {
    let (entity, transform, mut velocity, mut gravity) = walker.into_inner();
    let forward = camera.forward().with_y(0.0).normalize_or_zero();
    let direction = forward * key_axis(&keys, KeyCode::KeyS, KeyCode::KeyW)
        + forward.cross(Vec3::Y) * key_axis(&keys, KeyCode::KeyA, KeyCode::KeyD);
    let [walking, running] = SPEEDS;
    let speed =
        if keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]) { running } else { walking };
    let wanted = direction.normalize_or_zero() * speed;

    let foot = Collider::sphere(0.9 * BODY_RADIUS);
    let reach =
        ShapeCastConfig::from_max_distance(BODY_HEIGHT / 2.0 - 0.9 * BODY_RADIUS + FOOTING_REACH);
    let others = SpatialQueryFilter::from_excluded_entities([entity]);
    let footing = space.cast_shape(
        &foot,
        transform.translation,
        Quat::IDENTITY,
        Dir3::NEG_Y,
        &reach,
        &others,
    );
    let normal = footing.map(|hit| hit.normal1).filter(|normal| normal.y >= MIN_FOOTING_NORMAL);
    let is_jumping = normal.is_some_and(|normal| velocity.dot(normal) > JUMP_SPEED / 2.0);

    // With a footing the body moves along that, and no gravity drags it down the slope.
    gravity.0 = 1.0;
    velocity.0 = match normal.filter(|_| !is_jumping) {
        Some(_) if keys.pressed(KeyCode::Space) => wanted.with_y(JUMP_SPEED),
        Some(normal) => {
            gravity.0 = 0.0;
            wanted.reject_from_normalized(normal)
        }
        None => wanted.with_y(velocity.y),
    };
}

fn carry_camera(
    walker: Single<&Transform, With<Walker>>,
    mut camera: Single<&mut Transform, (With<FlyCamera>, Without<Walker>)>,
) {
    camera.translation = walker.translation + eye_offset();
}

/// Prints each trigger that the body enters and leaves, so that a designer can try those too.
fn report_triggers(
    mut entries: MessageReader<TriggerEntered>,
    mut exits: MessageReader<TriggerLeft>,
    names: Query<&Name>,
) {
    let left = exits.read().map(|exit| ("left", exit.trigger));
    for (verb, trigger) in left.chain(entries.read().map(|entry| ("entered", entry.trigger))) {
        let name = names.get(trigger).map_or("a trigger", Name::as_str);
        eprintln!("{verb} {name}");
    }
}
