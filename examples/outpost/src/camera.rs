//! A camera that circles the character.

use avian3d::prelude::*;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll};
use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::tools::InputSystems;
use crate::{Action, Place, Player};

const RADIANS_PER_PIXEL: f32 = 0.005;
/// One notch of the wheel multiplies the camera's distance by this.
const ZOOM_PER_NOTCH: f32 = 0.88;
/// How far above the character's middle the camera aims, in metres.
const AIM_HEIGHT: f32 = 0.7;

/// Where the camera is, from the character.
#[derive(Component, Clone, Copy, Debug)]
pub struct Orbit {
    /// Radians anticlockwise from looking north.
    pub yaw: f32,
    /// Radians by which the camera looks down.
    pub pitch: f32,
    /// Metres from the character, unless something is in the way.
    pub distance: f32,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { yaw: Place::START.yaw, pitch: 0.08, distance: 16.0 }
    }
}

/// The game's camera.
pub fn camera() -> impl Bundle {
    let lens = PerspectiveProjection { far: 1e5, ..default() };
    (
        Camera3d::default(),
        Projection::Perspective(lens),
        Tonemapping::AcesFitted,
        Viewer::default(),
        SpatialListener::default(),
        Orbit::default(),
    )
}

pub(crate) fn plugin(app: &mut App) {
    let systems = (face_new_place, turn_and_zoom, follow_player);
    app.add_systems(Update, systems.chain().after(InputSystems));
}

/// After a journey, turns the camera to what there is to see.
fn face_new_place(mut actions: MessageReader<Action>, mut orbit: Single<&mut Orbit>) {
    for action in actions.read() {
        if let Action::Travel(index) = *action {
            orbit.yaw = Place::nth(index).yaw;
        }
    }
}

fn turn_and_zoom(
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
    scroll: Res<AccumulatedMouseScroll>,
    mut orbit: Single<&mut Orbit>,
) {
    if buttons.pressed(MouseButton::Right) {
        let turn = RADIANS_PER_PIXEL * motion.delta;
        orbit.yaw -= turn.x;
        orbit.pitch = (orbit.pitch + turn.y).clamp(-0.5, 1.5);
    }
    let notches = scroll.delta.y.clamp(-1.0, 1.0);
    orbit.distance = (orbit.distance * ZOOM_PER_NOTCH.powf(notches)).clamp(2.5, 120.0);
}

/// Puts the camera behind the character, and nearer where the ground or a wall would hide it.
fn follow_player(
    camera: Single<(&Orbit, &mut Transform), Without<Player>>,
    player: Single<(Entity, &Transform), With<Player>>,
    ground: Ground,
    colliders: SpatialQuery,
) {
    let (orbit, mut transform) = camera.into_inner();
    let (player, player_transform) = *player;
    transform.rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, -orbit.pitch, 0.0);
    let ray = Ray3d::new(player_transform.translation + Vec3::Y * AIM_HEIGHT, transform.back());

    let mut distance = orbit.distance;
    if let Some(hit) = ground.cast_ray(ray, orbit.distance)
        && hit.distance > 0.0
    {
        distance = distance.min(0.9 * hit.distance);
    }
    let not_player = SpatialQueryFilter::from_excluded_entities([player]);
    if let Some(hit) =
        colliders.cast_ray(ray.origin, ray.direction, orbit.distance, true, &not_player)
    {
        distance = distance.min(0.9 * hit.distance);
    }
    transform.translation = ray.get_point(distance);
}
