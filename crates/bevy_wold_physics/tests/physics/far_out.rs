//! Bodies through shifts of the origin, and far from it, on a server.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_wold::physics::{AwaitsGround, VegetationCollider};
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::{PHYSICS_STEP, server_app, settle_server, spawn_world};

fn server(world: &ScratchWorld) -> App {
    let mut app = server_app(&world.baked());
    app.add_plugins((WoldPlugins, PhysicsPlugins::default())).init_resource::<FloatingOrigin>();
    app.set_frame_time(PHYSICS_STEP);
    app.finish();
    spawn_world(app.world_mut(), "world.wold");
    app
}

fn wait_for_ground(app: &mut App) {
    settle_server(app);
    while app.count::<With<AwaitsGround>>() > 0 {
        settle_server(app);
    }
}

fn world_x(app: &App, body: Entity) -> f64 {
    app.resource::<WorldOrigin>().to_world(app.position(body)).x
}

#[test]
fn an_eased_body_flies_evenly_through_shifts_of_the_origin_at_any_frame_rate() {
    let world = ScratchWorld::flat(64.0, 0.0, "");
    for (milliseconds, is_extrapolated) in
        [(7, false), (16, false), (40, false), (7, true), (40, true)]
    {
        let mut app = server(&world);
        settle_server(&mut app);
        app.set_frame_time(Duration::from_millis(milliseconds));
        // It flies beside the world, so that it never waits for ground.
        let start = Transform::from_xyz(400.0, 50.0, -100.0);
        let body = app.spawn((
            RigidBody::Kinematic,
            LinearVelocity(Vec3::X * 200.0),
            Viewer::default(),
            start,
        ));
        if is_extrapolated {
            app.insert(body, TransformExtrapolation);
        } else {
            app.insert(body, TransformInterpolation);
        }
        for _ in 0..10 {
            app.update();
        }

        let step = 0.2 * milliseconds as f64;
        while app.resource::<WorldOrigin>().0.x < 1000.0 || app.position(body).x < 30.0 {
            let before = world_x(&app, body);
            app.update();
            let moved = world_x(&app, body) - before;
            assert!(
                (moved - step).abs() < 0.01,
                "{moved} m at {before}, in frames of {milliseconds} ms"
            );
        }

        // A leap that the game makes in the frame of a shift is kept.
        let target = world_x(&app, body) + 3000.0;
        app.add_systems(
            Update,
            (move |mut all: Query<&mut Transform, With<Viewer>>| {
                all.single_mut().unwrap().translation.x += 3000.0;
            })
            .run_if(run_once),
        );
        for _ in 0..4 {
            app.update();
        }
        assert!(
            (0.0..50.0).contains(&(world_x(&app, body) - target)),
            "{} for {target}",
            world_x(&app, body)
        );
    }
}

#[test]
fn players_100_km_apart_have_exact_ground_and_move_as_slowly_as_they_like_on_the_least_budget() {
    let world = ScratchWorld::unbaked(102_000.0, 100.0, 0.0);
    let pit = |x: u32| {
        format!("[[stamp]]\nid = '{x}'\nat = [{x}, 1000]\nradius = 400\ndepth = 3\nsoft = 50\n")
    };
    let world = world.with_layer(&(pit(1000) + &pit(101_000)));
    let mut app = server(&world);
    app.set_budget(Pool::TERRAIN, Limits::mebibytes(8.0, 8.0));
    app.set_budget(Pool::STAMPS, Limits::mebibytes(0.0, 0.0));
    let balls = [1000.0, 101_000.0].map(|x| {
        app.spawn((
            RigidBody::Dynamic,
            Collider::sphere(0.5),
            SleepingDisabled,
            Viewer::default(),
            Transform::from_xyz(x, -2.5, 1000.0),
        ))
    });
    // These need more tiles than the budget has room for.
    let others: Vec<Entity> = wold_core::Rect::sized([0, 0], 4, 4)
        .points()
        .map(|[x, z]| Transform::from_xyz(9e3 + 26e3 * x as f32, 0.5, 9e3 + 26e3 * z as f32))
        .map(|place| app.spawn((RigidBody::Dynamic, Collider::sphere(0.5), place)))
        .collect();
    wait_for_ground(&mut app);
    for body in balls.into_iter().chain(others) {
        let at = app.position(body);
        assert!(body == balls[0] || body == balls[1] || (at.y - 0.5).abs() < 0.02);
        assert!(app.with_ground(|ground| ground.is_exact(at.xz())), "{at}");
    }

    // At this speed a ball goes 0.8 mm in a step, and its `f32` position moves by 4 mm or not at all.
    let starts = balls.map(|ball| world_x(&app, ball));
    for ball in balls {
        assert!(app.position(ball).x.abs() > 49_000.0);
        app.insert(ball, (LinearVelocity(Vec3::X * 0.05), AngularVelocity(Vec3::NEG_Z * 0.1)));
    }
    for _ in 0..640 {
        app.update();
        assert!(balls.iter().all(|&ball| (app.position(ball).y + 2.5).abs() < 0.01));
    }
    for (ball, start) in balls.into_iter().zip(starts) {
        assert!(
            (world_x(&app, ball) - start - 0.5).abs() < 0.02,
            "it rolled {} m",
            world_x(&app, ball) - start
        );
    }
}

#[test]
fn the_same_trunks_collide_however_far_the_budget_thins_the_trees() {
    let pines = "\n[[vegetation]]\nname = 'pines'\nspecies = 'pine'\nvariants = 1\ndensity = 0.03\nspacing = 4";
    let world = ScratchWorld::flat(512.0, 0.0, "").with_tables(pines);
    let [plenty, scarce] = [128.0, 0.02].map(|mebibytes| {
        let mut app = server(&world);
        app.set_budget(Pool::VEGETATION, Limits::mebibytes(mebibytes, mebibytes));
        app.spawn((
            RigidBody::Kinematic,
            Collider::sphere(0.3),
            Transform::from_xyz(200.0, 1.0, 200.0),
        ));
        wait_for_ground(&mut app);
        settle_server(&mut app);
        let colliding = |app: &mut App| {
            let colliders = app.entities_with::<VegetationCollider>();
            let mut ids: Vec<ObjectId> = colliders
                .iter()
                .map(|&entity| app.get::<VegetationCollider>(entity).id())
                .collect();
            ids.sort();
            ids
        };
        let standing = colliding(&mut app);
        let known = app.plants_near(Vec2::splat(200.0), 20.0).len();
        app.with_objects(|objects| objects.destroy(standing[0]));
        settle_server(&mut app);
        assert_eq!(colliding(&mut app), standing[1..]);
        (standing, known)
    });
    assert!(
        plenty.0.len() > 40 && scarce.1 < plenty.1 / 2,
        "{} and {} are known",
        plenty.1,
        scarce.1
    );
    assert_eq!(plenty.0, scarce.0);
}
