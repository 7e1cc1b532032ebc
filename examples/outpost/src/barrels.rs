//! Barrels that the player throws. Wold's physics floats them, and rivers carry them off.

use std::collections::VecDeque;

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::tools::InputSystems;
use crate::{Action, Notice, Orbit, Player};

/// With more barrels than this, the oldest goes.
const MAX_BARRELS: usize = 8;
// Lengths are in metres.
const RADIUS: f32 = 0.3;
const LENGTH: f32 = 0.85;
/// A barrel's kilograms for each cubic metre. Water has 1,000.
const DENSITY: f32 = 450.0;
/// The metres a second at which a barrel leaves the player, ahead and upwards.
const THROW_SPEED: Vec2 = Vec2::new(4.5, 3.0);

/// A barrel that the player has thrown.
#[derive(Component, Clone, Copy, Debug)]
pub struct Barrel;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, throw.after(InputSystems));
}

fn throw(
    mut commands: Commands,
    mut actions: MessageReader<Action>,
    (player, orbit): (Single<&Transform, With<Player>>, Single<&Orbit>),
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut notice: ResMut<Notice>,
    mut thrown: Local<VecDeque<Entity>>,
) {
    for _ in actions.read().filter(|action| **action == Action::Throw) {
        let ahead = Quat::from_rotation_y(orbit.yaw) * Vec3::NEG_Z;
        let mut part = |radius: f32, length: f32, base_color: Color, y: f32| {
            let material = StandardMaterial { base_color, perceptual_roughness: 0.8, ..default() };
            let mesh = Mesh3d(meshes.add(Cylinder::new(radius, length)));
            (mesh, MeshMaterial3d(materials.add(material)), Transform::from_xyz(0.0, y, 0.0))
        };
        let staves = part(RADIUS, LENGTH, Color::srgb(0.45, 0.3, 0.17), 0.0);
        let [upper_hoop, lower_hoop] =
            [0.27, -0.27].map(|y| part(RADIUS + 0.01, 0.06, Color::srgb(0.16, 0.15, 0.15), y));
        let barrel = commands.spawn((
            Barrel,
            RigidBody::Dynamic,
            Collider::cylinder(RADIUS, LENGTH),
            ColliderDensity(DENSITY),
            LinearVelocity(ahead * THROW_SPEED.x + Vec3::Y * THROW_SPEED.y),
            TransformInterpolation,
            Transform::from_translation(player.translation + ahead + Vec3::Y * 0.6)
                .looking_to(Vec3::Y, ahead),
            Visibility::default(),
            children![staves, upper_hoop, lower_hoop],
        ));
        thrown.push_back(barrel.id());
        notice.0 = "Thrown".into();
        if thrown.len() > MAX_BARRELS
            && let Some(oldest) = thrown.pop_front()
        {
            commands.entity(oldest).try_despawn();
        }
    }
}
