//! The colliders of trees. Nothing here is drawn.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_wold::physics::{AwaitsGround, VegetationCollider};
use bevy_wold::prelude::*;
use wold_testkit::level;
use wold_testkit::prelude::*;

use crate::physics_app;

const PINES: &str = "
[[vegetation]]
name = 'pines'
species = 'pine'
variants = 1
density = 0.01
spacing = 7
distance = 100
";

fn has_collider(app: &mut HeadlessApp, tree: ObjectId) -> bool {
    let colliders = app.entities_with::<VegetationCollider>();
    colliders.into_iter().any(|entity| app.get::<VegetationCollider>(entity).id() == tree)
}

/// Sends a ball straight at a trunk whose foot is at `foot`, and says whether it comes out beyond.
fn ball_passes(app: &mut HeadlessApp, foot: Vec3) -> bool {
    let ball = app.spawn((
        RigidBody::Dynamic,
        Collider::sphere(0.4),
        GravityScale(0.0),
        LinearVelocity(Vec3::X * 4.0),
        LockedAxes::new().lock_translation_z().lock_translation_y(),
        Transform::from_translation(foot + vec3(-2.0, 0.5, 0.0)),
    ));
    app.frames(70);
    assert!(!app.has::<AwaitsGround>(ball));
    let has_passed = app.position(ball).x > foot.x + 0.5;
    app.despawn(ball);
    has_passed
}

#[test]
fn a_trunk_stops_a_ball_far_from_any_viewer_until_it_is_felled_or_built_over() {
    let world = ScratchWorld::from_heights(1.0, 300, "", level).with_tables(PINES);
    let mut app = physics_app(&world, [640, 360]);
    app.settle_at(pose([0.0, 20.0, 30.0], Vec3::ZERO));

    // Only this body keeps the trees of the far corner loaded.
    app.spawn((
        RigidBody::Dynamic,
        Collider::sphere(0.3),
        Transform::from_xyz(-250.0, 0.3, -250.0),
    ));
    app.frames(2);
    app.settle().unwrap();
    let tree = app.plants_near(Vec2::splat(-250.0), 12.0).remove(0);
    let foot = tree.transform.translation;
    assert!(has_collider(&mut app, tree.id));
    assert!(!ball_passes(&mut app, foot));

    let pad = app.stamp(Stamp::rectangle(8.0, 8.0).level(), foot);
    app.frames(1);
    assert!(!has_collider(&mut app, tree.id));
    assert!(ball_passes(&mut app, foot));

    app.despawn(pad);
    app.frames(1);
    assert!(has_collider(&mut app, tree.id));

    app.with_objects(|objects| objects.destroy(tree.id));
    assert!(ball_passes(&mut app, foot));
    assert!(!has_collider(&mut app, tree.id));
    assert!((5..100).contains(&app.count::<With<VegetationCollider>>()));
}
