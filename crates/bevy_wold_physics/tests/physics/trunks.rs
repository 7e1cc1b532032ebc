//! Colliders of trunks. Nothing here is drawn.

use avian3d::prelude::*;
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_wold::physics::{AwaitsGround, VegetationCollider};
use bevy_wold::prelude::*;
use bevy_wold::vegetation::Standing;
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::land::*;

const PINES: &str = "\n[[vegetation]]\nname = \"pines\"\nspecies = \"pine\"\nvariants = 1\ndensity = 0.01\nspacing = 7\n";

fn stage(land: &Land) -> HeadlessApp {
    let mut stage = land.stage(Backend::NoOp, [640, 360], DebugView::Lit);
    settle_at(&mut stage, vec3(0.0, 20.0, 30.0), Vec3::ZERO);
    stage
}

fn near(stage: &mut HeadlessApp, at: Vec2, radius: f32) -> Vec<Standing> {
    let world = stage.app.world_mut();
    SystemState::<Vegetation>::new(world).get(world).unwrap().near(at, radius)
}

fn has_collider(stage: &mut HeadlessApp, id: ObjectId) -> bool {
    let world = stage.app.world_mut();
    world.query::<&VegetationCollider>().iter(world).any(|collider| collider.id() == id)
}

#[test]
fn a_trunk_stops_a_ball_far_from_any_viewer_until_it_is_felled_or_built_over() {
    let land = Land::new(300, "", |_, _| 0.0).with(&format!("{PINES}distance = 100\n"));
    let mut stage = stage(&land);
    stage.app.world_mut().spawn((
        RigidBody::Dynamic,
        Collider::sphere(0.3),
        Transform::from_xyz(-250.0, 0.3, -250.0),
    ));
    frames(&mut stage, 2);
    stage.settle().unwrap();
    let tree = near(&mut stage, Vec2::splat(-250.0), 12.0).swap_remove(0);
    let passes = |stage: &mut HeadlessApp| {
        let start = Transform::from_translation(tree.transform.translation + vec3(-2.0, 0.5, 0.0));
        let ball = stage
            .app
            .world_mut()
            .spawn((
                RigidBody::Dynamic,
                Collider::sphere(0.4),
                GravityScale(0.0),
                LinearVelocity(Vec3::X * 4.0),
                LockedAxes::new().lock_translation_z().lock_translation_y(),
                start,
            ))
            .id();
        frames(stage, 70);
        assert!(stage.app.world().get::<AwaitsGround>(ball).is_none());
        let has_passed = place_of(stage, ball).x > tree.transform.translation.x + 0.5;
        stage.app.world_mut().despawn(ball);
        has_passed
    };
    assert!(has_collider(&mut stage, tree.id) && !passes(&mut stage));
    let pad = put(&mut stage, Stamp::rectangle(8.0, 8.0).level(), tree.transform.translation);
    stage.frame().unwrap();
    assert!(!has_collider(&mut stage, tree.id) && passes(&mut stage));
    stage.app.world_mut().despawn(pad);
    stage.frame().unwrap();
    assert!(has_collider(&mut stage, tree.id));
    with_objects(&mut stage, |objects| objects.destroy(tree.id));
    assert!(passes(&mut stage) && !has_collider(&mut stage, tree.id));
    let world = stage.app.world_mut();
    assert!((5..100).contains(&world.query::<&VegetationCollider>().iter(world).count()));
}
