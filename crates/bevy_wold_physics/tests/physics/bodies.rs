//! Bodies on streamed ground. Nothing here is drawn.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_wold::physics::{AwaitsGround, GroundCollider, ModelCollider};
use bevy_wold::prelude::*;
use wold_mesh::tools::{Scene, write_glb};
use wold_testkit::prelude::*;
use wold_testkit::{level, run_with};

use crate::physics_app;

/// A ball's radius, in metres.
const RADIUS: f32 = 0.5;

/// An app whose camera stays far from the bodies, so that only they bring their ground in.
fn game(world: &ScratchWorld) -> HeadlessApp {
    let mut app = physics_app(world, [16, 16]);
    app.look(pose(Vec3::Y * 5000.0, Vec3::ZERO));
    app
}

/// Runs frames until the ground beneath a new body has loaded.
fn wait_for_ground(app: &mut HeadlessApp, body: Entity) {
    app.frames(1);
    app.wait_until(|app| !app.has::<AwaitsGround>(body));
}

/// Spawns a ball that touches `at` and is rolling east already, and waits for its ground.
fn roll_ball(app: &mut HeadlessApp, at: Vec3, speed: f32) -> Entity {
    let ball = app.spawn((
        RigidBody::Dynamic,
        Collider::sphere(RADIUS),
        LinearVelocity(Vec3::X * speed),
        AngularVelocity(Vec3::NEG_Z * speed / RADIUS),
        Transform::from_translation(at + Vec3::Y * RADIUS),
    ));
    wait_for_ground(app, ball);
    ball
}

#[track_caller]
fn assert_rests_at(app: &HeadlessApp, ball: Entity, ground_height: f32) {
    let at = app.position(ball);
    assert!((at.y - RADIUS - ground_height).abs() < 0.02, "it is at {at}");
}

#[test]
fn a_ball_rolls_over_seams_without_a_bump_and_drops_through_a_hole() {
    for (grade, speed) in [(0.0, 6.0), (-0.125, 14.0)] {
        let height = |x: f32| 100.0 + grade * x;
        let normal = vec3(-grade, 1.0, 0.0).normalize();
        let world = ScratchWorld::from_heights(1.0, 400, "", |x, _| height(x));
        let mut app = game(&world);
        // This reshapes nothing, but makes small colliders, and so more seams.
        app.stamp(Stamp::rectangle(20.0, 8.0).depth(1e-5), vec3(270.0, 0.0, 3.3));
        app.stamp(Stamp::rectangle(8.0, 4.0).hole(), vec3(304.0, 0.0, 3.3));
        let ball = roll_ball(&mut app, vec3(200.0, height(200.0) + 0.004, 3.3), speed);

        let mut least_gap = f32::INFINITY;
        let mut most_gap = f32::NEG_INFINITY;
        let mut fastest_rise = 0.0_f32;
        let mut steps = 0;
        while app.position(ball).x < 299.0 {
            app.frames(1);
            let at = app.position(ball);
            if at.x > 245.0 && at.x < 299.0 {
                let gap = (at - Vec3::Y * height(0.0)).dot(normal) - RADIUS;
                least_gap = least_gap.min(gap);
                most_gap = most_gap.max(gap);
                // A rolling body ends each of Avian's steps moving slightly down, so a bump is upward speed.
                fastest_rise = fastest_rise.max(app.get::<LinearVelocity>(ball).dot(normal));
            }
            steps += 1;
            assert!(steps < 3000, "it stopped at {at}");
        }
        assert!(
            (0.0..0.005).contains(&(most_gap - least_gap)) && least_gap > -0.02,
            "it was {least_gap} to {most_gap} m off the ground"
        );
        assert!(fastest_rise < 0.05, "it rose at {fastest_rise} m/s");

        if grade == 0.0 {
            app.frames(128);
            assert!(app.position(ball).y < 95.0, "it is at {}", app.position(ball));
        }
    }
}

#[test]
fn a_sleeping_ball_sinks_into_a_new_pit_and_rises_when_it_is_filled() {
    let world = ScratchWorld::from_heights(1.0, 100, "", level);
    let mut app = game(&world);
    let at = vec3(-5.0, 0.0, -5.0);
    let ball = roll_ball(&mut app, at, 0.0);
    app.wait_until(|app| app.has::<Sleeping>(ball));

    let pit = app.stamp(Stamp::circle(4.0).depth(3.0), at);
    app.frames(200);
    assert_rests_at(&app, ball, -3.0);

    app.despawn(pit);
    app.frames(100);
    assert_rests_at(&app, ball, 0.0);
    assert!((1..=16).contains(&app.count::<With<GroundCollider>>()));

    app.despawn(ball);
    app.frames(130);
    assert_eq!(app.count::<With<GroundCollider>>(), 0);
}

#[test]
fn a_ball_rolls_on_through_a_shift_of_the_origin_and_objects_stay_put() {
    let hut = "[[object]]\nid = 'a'\nmodel = 'assets/hut.glb'\nat = [540.123, 0.4]\nyaw = 90";
    let world = ScratchWorld::from_heights(1.0, 700, hut, |_, _| 7.0);
    let mut app = game(&world);
    app.world_mut().init_resource::<FloatingOrigin>();
    app.settle_at(pose([500.0, 12.0, 0.0], Vec3::X));
    let ball = roll_ball(&mut app, vec3(500.0, 7.0, 0.5), 6.0);

    // The camera follows the ball past x = 512, where the origin shifts.
    for _ in 0..640 {
        let above_ball = app.position(ball) + Vec3::Y * 4.0;
        app.get_mut::<Transform>(app.camera).translation = above_ball;
        app.frames(1);
        let at = app.get::<Transform>(ball).translation;
        let ground_behind = run_with::<SpatialQuery, _>(app.world_mut(), |colliders| {
            colliders.cast_ray(at - Vec3::X, Dir3::NEG_Y, 1.0, true, &default())
        });
        assert!(ground_behind.is_some(), "at {at}");
        assert!((at.y - 7.0 - RADIUS).abs() < 0.4, "at {at}");
    }

    let origin = *app.resource::<WorldOrigin>();
    assert_eq!(origin.0.x, 512.0);
    let stop = origin.to_world(app.position(ball)).x;
    assert!((515.0..539.0).contains(&stop), "the hut should have stopped it, and it is at {stop}");
    assert_eq!(app.save(), Save::default());
}

#[test]
fn an_object_that_is_given_a_body_falls_with_its_models_collider() {
    let in_the_air = "[[object]]\nid = 'a'\nmodel = 'assets/hut.glb'\nat = [3, 9, 3]";
    let world = ScratchWorld::from_heights(1.0, 100, in_the_air, level)
        .with_tables("\n[colliders]\n'assets/hut.glb' = 'box'");
    let mut app = game(&world);
    app.settle_at(pose(Vec3::splat(20.0), Vec3::ZERO));
    app.wait_until(|app| app.count::<With<ModelCollider>>() == 1);

    let hut = app.object("a").unwrap();
    app.insert(hut, RigidBody::Dynamic);
    wait_for_ground(&mut app, hut);
    app.frames(250);
    // Its plinth reaches 2.5 m down.
    assert!((app.position(hut).y - 2.5).abs() < 0.05, "{}", app.position(hut));
}

#[test]
fn a_mirrored_objects_collider_is_mirrored_too() {
    let world = ScratchWorld::wide_plain();
    // A wedge that reaches from its origin towards +x and +z.
    let geometry = wold_mesh::Geometry {
        positions: vec![[0.0; 3], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 4.0]],
        indices: vec![0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3],
        ..default()
    };
    let parts = vec![wold_mesh::MeshPrimitive { geometry: 0, material: 0 }];
    let mut scene = Scene { geometries: vec![geometry], materials: vec![default()], ..default() };
    scene.model.nodes.push(wold_mesh::Node { parts, ..wold_mesh::Node::new("wedge".into()) });
    world.write("assets/wedge.glb", write_glb(&scene));
    let scales =
        [vec3(1.0, 1.0, 1.0), vec3(-1.0, 1.0, 1.0), vec3(1.0, 1.0, -1.0), vec3(-1.0, 1.0, -1.0)];
    let place = |index: usize| vec3(100.0 + 10.0 * index as f32, 50.0, 100.0);
    let objects = scales.iter().enumerate().map(|(index, scale)| {
        format!(
            "[[object]]\nid = '{index}'\nmodel = 'assets/wedge.glb'\nat = {}\nscale = {scale}\n",
            place(index)
        )
    });
    let world = world.with_layer(&objects.collect::<String>());

    let mut app = physics_app(&world, [16, 16]);
    app.settle_at(pose([100.0, 60.0, 110.0], [100.0, 50.0, 100.0]));
    app.frames(3);
    for (index, scale) in scales.into_iter().enumerate() {
        let above = place(index) + vec3(2.0, 10.0, 1.0) * scale;
        let hit = run_with::<SpatialQuery, _>(app.world_mut(), |query| {
            query.cast_ray(above, Dir3::NEG_Y, 20.0, true, &default())
        });
        assert!(hit.is_some_and(|hit| (hit.distance - 9.0).abs() < 0.01), "{scale}: {hit:?}");
    }
}
