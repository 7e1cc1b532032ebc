//! With the `physics` feature, the ground, buildings and trunks near each of Avian's bodies get colliders.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example physics demo_island/baked
//! ```
//!
//! The argument is the folder of any baked world. The arrow keys walk. Space throws a ball
//! towards the pointer, and a left click digs a pit for the balls to roll into.

mod helpers;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::helpers::{Mouse, WalkPlugin, bevy_plugins};

const BALL_RADIUS: f32 = 0.4;
const THROW_SPEED: f32 = 15.0;

fn main() -> AppExit {
    App::new()
        .add_plugins((bevy_plugins("demo_island/baked"), WoldPlugins, WalkPlugin("village")))
        .add_plugins(PhysicsPlugins::default())
        .add_systems(Update, (throw, dig))
        .run()
}

/// A body needs nothing of Wold's. If its ground has not loaded yet, it waits with an `AwaitsGround`.
fn throw(
    mut commands: Commands,
    keys: Res<ButtonInput<KeyCode>>,
    mouse: Mouse,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    if keys.just_pressed(KeyCode::Space)
        && let Some(ray) = mouse.ray()
    {
        commands.spawn((
            RigidBody::Dynamic,
            Collider::sphere(BALL_RADIUS),
            LinearVelocity(ray.direction * THROW_SPEED),
            AngularDamping(1.0),
            Transform::from_translation(ray.get_point(1.0)),
            Mesh3d(meshes.add(Sphere::new(BALL_RADIUS))),
            MeshMaterial3d(materials.add(Color::srgb(0.9, 0.2, 0.1))),
        ));
    }
}

/// Colliders follow stamps, and a ball that sleeps there wakes up.
fn dig(mut commands: Commands, mouse: Mouse) {
    if let Some(at) = mouse.clicked(MouseButton::Left) {
        let pit = Stamp::circle(5.0).soft(5.0).depth(2.0).material("soil");
        commands.spawn((pit, Transform::from_translation(at)));
    }
}
