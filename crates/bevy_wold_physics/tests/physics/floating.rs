//! Bodies in water.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_wold::physics::IgnoresWater;
use wold_testkit::prelude::*;

use crate::physics_app;

const LAYER: &str = "
river = [{ id = 'race', points = [[10, 9, 60], [190, 9, 60]], width = 12, depth = 3, speed = 1.5 }]
lake = [{ id = 'mere', polygon = [[80, 90], [120, 90], [120, 130], [80, 130]], level = 9, depth = 4 }]
";

#[test]
fn a_box_of_half_waters_density_floats_half_under_and_drifts_with_the_flow() {
    let world = ScratchWorld::flat(200.0, 9.3, LAYER);
    let mut app = physics_app(&world, [64, 64]);
    app.settle_at(pose([100.0, 30.0, 100.0], [100.0, 0.0, 90.0]));
    let mut drop = |x: f32, z: f32, density: f32| {
        app.spawn((
            RigidBody::Dynamic,
            Collider::cuboid(2.0, 1.0, 2.0),
            ColliderDensity(density),
            Transform::from_xyz(x, 11.0, z),
        ))
    };
    let drifting = drop(40.0, 60.0, 500.0);
    let half = drop(95.0, 105.0, 500.0);
    let heavy = drop(105.0, 105.0, 800.0);
    let stone = drop(95.0, 115.0, 2500.0);
    let with_avians_density = drop(100.0, 110.0, 1.0);
    let left_alone = drop(105.0, 115.0, 500.0);
    app.insert(left_alone, IgnoresWater);
    app.settle().unwrap();
    app.frames(64 * 8);

    // The surface is at 9, and the lake's bed at 5.
    for (body, height) in [
        (drifting, 9.0),
        (half, 9.0),
        (heavy, 8.7),
        (with_avians_density, 9.2),
        (stone, 5.5),
        (left_alone, 5.5),
    ] {
        assert!(
            (app.position(body).y - height).abs() < 0.02,
            "{} is not at {height}",
            app.position(body)
        );
    }
    assert!(app.get::<LinearVelocity>(drifting).distance(vec3(1.5, 0.0, 0.0)) < 0.02);
    assert!(app.get::<LinearVelocity>(half).length() < 0.02);
}
