//! A camera that circles the character.

use avian3d::prelude::*;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll};
use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::{Action, PLACES, Player};

/// The yaw that shows each of the places.
const HEADINGS: [f32; PLACES.len()] = [2.5, -0.3, 2.5, 2.5];

/// Where the camera is, from the character.
#[derive(Component, Clone, Copy, Debug)]
pub struct Orbit {
    /// Radians anticlockwise from looking north.
    pub yaw: f32,
    /// Radians by which it looks down.
    pub pitch: f32,
    /// In metres.
    pub distance: f32,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { yaw: HEADINGS[0], pitch: 0.08, distance: 16.0 }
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
    app.add_systems(Update, (arrive, turn, follow).chain().after(crate::tools::click));
}

fn arrive(mut actions: MessageReader<Action>, mut orbit: Single<&mut Orbit>) {
    for action in actions.read() {
        if let Action::Travel(index) = action {
            orbit.yaw = HEADINGS[index % HEADINGS.len()];
        }
    }
}

fn turn(
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
    scroll: Res<AccumulatedMouseScroll>,
    mut orbit: Single<&mut Orbit>,
) {
    if buttons.pressed(MouseButton::Right) {
        orbit.yaw -= 0.005 * motion.delta.x;
        orbit.pitch = (orbit.pitch + 0.005 * motion.delta.y).clamp(-0.5, 1.5);
    }
    orbit.distance =
        (orbit.distance * 0.88_f32.powf(scroll.delta.y.clamp(-1.0, 1.0))).clamp(2.5, 120.0);
}

fn follow(
    camera: Single<(&Orbit, &mut Transform), Without<Player>>,
    player: Single<(Entity, &Transform), With<Player>>,
    ground: Ground,
    solids: SpatialQuery,
) {
    let ((orbit, mut transform), (body, character)) = (camera.into_inner(), *player);
    transform.rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, -orbit.pitch, 0.0);
    let ray = Ray3d::new(character.translation + Vec3::Y * 0.7, transform.back());
    let to_ground = ground
        .cast_ray(ray, orbit.distance)
        .map(|hit| hit.distance)
        .filter(|&distance| distance > 0.0);
    let to_wall = solids.cast_ray(
        ray.origin,
        ray.direction,
        orbit.distance,
        true,
        &SpatialQueryFilter::from_excluded_entities([body]),
    );
    let clear = to_ground
        .into_iter()
        .chain(to_wall.map(|hit| hit.distance))
        .map(|distance| 0.9 * distance)
        .fold(orbit.distance, f32::min);
    transform.translation = ray.get_point(clear);
}
