//! Bodies on streamed ground. Nothing here is drawn.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_wold::physics::{AwaitsGround, GroundCollider};
use bevy_wold::prelude::*;
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::land::*;

const RADIUS: f32 = 0.5;

/// The camera stays far from the bodies, so only they bring their ground in.
fn stage(land: &Land) -> HeadlessApp {
    let mut stage = land.stage(Backend::NoOp, [16, 16], DebugView::Lit);
    stage.look(pose(Vec3::Y * 5000.0, Vec3::ZERO));
    stage
}

/// A ball that is rolling along x already.
fn roll(stage: &mut HeadlessApp, at: Vec3, speed: f32) -> Entity {
    let ball = (
        RigidBody::Dynamic,
        Collider::sphere(RADIUS),
        LinearVelocity(Vec3::X * speed),
        AngularVelocity(Vec3::NEG_Z * speed / RADIUS),
    );
    let ball = stage
        .app
        .world_mut()
        .spawn((ball, Transform::from_translation(at + Vec3::Y * RADIUS)))
        .id();
    stage.frame().unwrap();
    stage.run_until(|stage| stage.app.world().get::<AwaitsGround>(ball).is_none()).unwrap();
    ball
}

fn count<C: Component>(stage: &mut HeadlessApp) -> usize {
    stage.app.world_mut().query::<&C>().iter(stage.app.world()).count()
}

#[test]
fn a_ball_rolls_over_seams_without_a_bump_and_drops_through_a_hole() {
    for (grade, speed) in [(0.0, 6.0), (-0.125, 14.0)] {
        let land = Land::new(400, "", |x, _| 100.0 + grade * x);
        let mut stage = stage(&land);
        // This reshapes nothing, but makes small pieces, and so more seams.
        put(&mut stage, Stamp::rectangle(20.0, 8.0).depth(1e-5), vec3(270.0, 0.0, 3.3));
        put(&mut stage, Stamp::rectangle(8.0, 4.0).hole(), vec3(304.0, 0.0, 3.3));
        let ball = roll(&mut stage, vec3(200.0, 100.0 + grade * 200.0 + 0.004, 3.3), speed);
        let up = vec3(-grade, 1.0, 0.0).normalize();
        let (mut gaps, mut fastest_rise, mut steps) = (Vec::new(), 0.0_f32, 0);
        while place_of(&stage, ball).x < 299.0 {
            stage.frame().unwrap();
            let (at, velocity) =
                (place_of(&stage, ball), stage.app.world().get::<LinearVelocity>(ball).unwrap().0);
            // A rolling body ends each of Avian's steps moving slightly down, so a bump is upward speed.
            if at.x > 245.0 && at.x < 299.0 {
                gaps.push((at - Vec3::Y * 100.0).dot(up) - RADIUS);
                fastest_rise = fastest_rise.max(velocity.dot(up));
            }
            steps += 1;
            assert!(steps < 3000, "it stopped at {at}");
        }
        gaps.sort_by(f32::total_cmp);
        let (least, most) = (gaps[0], gaps[gaps.len() - 1]);
        assert!(
            most - least < 0.005 && least > -0.02 && fastest_rise < 0.05,
            "it was {least} to {most} m off the ground, and rose at {fastest_rise} m/s"
        );
        if grade == 0.0 {
            frames(&mut stage, 128);
            assert!(place_of(&stage, ball).y < 95.0, "it is at {}", place_of(&stage, ball));
        }
    }
}

#[test]
fn a_sleeping_ball_sinks_into_a_new_pit_and_rises_when_it_is_filled() {
    let land = Land::new(100, "", |_, _| 0.0);
    let mut stage = stage(&land);
    let ball = roll(&mut stage, vec3(-5.0, 0.0, -5.0), 0.0);
    stage.run_until(|stage| stage.app.world().get::<Sleeping>(ball).is_some()).unwrap();
    let pit = put(&mut stage, Stamp::circle(4.0).depth(3.0), vec3(-5.0, 0.0, -5.0));
    frames(&mut stage, 200);
    assert!((place_of(&stage, ball).y + 3.0 - RADIUS).abs() < 0.02, "{}", place_of(&stage, ball));
    stage.app.world_mut().despawn(pit);
    frames(&mut stage, 100);
    assert!((place_of(&stage, ball).y - RADIUS).abs() < 0.02, "{}", place_of(&stage, ball));
    assert!((1..=16).contains(&count::<GroundCollider>(&mut stage)));
    stage.app.world_mut().despawn(ball);
    frames(&mut stage, 130);
    assert_eq!(count::<GroundCollider>(&mut stage), 0);
}

#[test]
fn a_ball_rolls_on_through_a_shift_of_the_origin_and_objects_stay_put() {
    let land = Land::new(
        700,
        "[[object]]\nid = 'a'\nmodel = 'assets/hut.glb'\nat = [540.123, 0.4]\nyaw = 90",
        |_, _| 7.0,
    );
    let mut stage = stage(&land);
    stage.app.init_resource::<FloatingOrigin>();
    settle_at(&mut stage, vec3(500.0, 12.0, 0.0), Vec3::X);
    let ball = roll(&mut stage, vec3(500.0, 7.0, 0.5), 6.0);
    for _ in 0..640 {
        let at = place_of(&stage, ball);
        stage.app.world_mut().get_mut::<Transform>(stage.camera).unwrap().translation =
            at + Vec3::Y * 4.0;
        stage.frame().unwrap();
        let world = stage.app.world_mut();
        let mut state = SystemState::<SpatialQuery>::new(world);
        let now = world.get::<Transform>(ball).unwrap().translation;
        let hit =
            state.get(world).unwrap().cast_ray(now - Vec3::X, Dir3::NEG_Y, 1.0, true, &default());
        assert!(hit.is_some() && (now.y - 7.0 - RADIUS).abs() < 0.4, "at {now}");
    }
    let origin = *stage.app.world().resource::<WorldOrigin>();
    let stopped = origin.to_world(place_of(&stage, ball)).x;
    assert!(
        origin.0.x == 512.0 && (515.0..539.0).contains(&stopped),
        "the hut should have stopped it, and it is at {stopped}"
    );
    assert_eq!(with_objects(&mut stage, |objects| objects.save().clone()), Save::default());
}

#[test]
fn an_object_that_is_given_a_body_falls_with_its_models_collider() {
    let land =
        Land::new(100, "[[object]]\nid = 'a'\nmodel = 'assets/hut.glb'\nat = [3, 9, 3]", |_, _| {
            0.0
        });
    let toml = std::fs::read_to_string(land.path("w/world.toml")).unwrap();
    land.write("world.toml", toml + "\n[colliders]\n'assets/hut.glb' = 'box'");
    bake(&land.path("w"));
    let mut stage = stage(&land);
    settle_at(&mut stage, Vec3::splat(20.0), Vec3::ZERO);
    stage.run_until(|stage| count::<bevy_wold::physics::ModelCollider>(stage) == 1).unwrap();
    let hut = with_objects(&mut stage, |objects| objects.entity(ObjectId::new("a"))).unwrap();
    stage.app.world_mut().entity_mut(hut).insert(RigidBody::Dynamic);
    stage.frame().unwrap();
    stage.run_until(|stage| stage.app.world().get::<AwaitsGround>(hut).is_none()).unwrap();
    frames(&mut stage, 250);
    // Its plinth reaches 2.5 m down.
    assert!((place_of(&stage, hut).y - 2.5).abs() < 0.05, "{}", place_of(&stage, hut));
}
