//! Bevy's mesh picking hits streamed objects, and the ground.

use bevy::camera::RenderTarget;
use bevy::picking::hover::HoverMap;
use bevy::picking::pointer::{Location, PointerId, PointerLocation};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;

use crate::SIZE;

/// The entity under a pointer in the middle of the picture, and where it is hit.
fn hovered(app: &mut HeadlessApp) -> (Entity, Vec3) {
    app.settle().unwrap();
    app.frames(3);
    let hits = &app.resource::<HoverMap>()[&PointerId::Touch(0)];
    assert_eq!(hits.len(), 1, "{hits:?}");
    let (&entity, hit) = hits.iter().next().unwrap();
    (entity, hit.position.unwrap())
}

#[test]
fn a_pointer_hits_an_object_unless_the_ground_hides_it() {
    let hut = "object = [{ id = 'hut', model = 'assets/hut.glb', at = [0, 0] }]";
    let bank = |_, z: f32| if (20.0..24.0).contains(&z) { 10.0 } else { 0.0 };
    let world = ScratchWorld::from_heights(1.0, 60, hut, bank);
    let mut app = world.app_with(Backend::NoOp, SIZE, DebugView::Lit, |app| {
        app.add_plugins(MeshPickingPlugin);
    });
    // Bevy casts no ray in an app that has no primary window.
    app.spawn(bevy::window::PrimaryWindow);
    let target = app.get::<RenderTarget>(app.camera).normalize(None).unwrap();
    let location = Location { target, position: UVec2::from(SIZE).as_vec2() / 2.0 };
    app.spawn((PointerId::Touch(0), PointerLocation::new(location)));

    app.look(pose([0.0, 1.5, 15.0], [0.0, 1.5, 0.0]));
    let (entity, position) = hovered(&mut app);
    let hut = app.object("hut").unwrap();
    assert!(entity == hut || app.lineage(entity).contains(&hut));
    assert!((0.5..6.0).contains(&position.z), "{position}");
    let picked_bytes = app.objects().resident_bytes;

    app.look(pose([0.0, 1.5, 40.0], [0.0, 1.5, 0.0]));
    let (entity, position) = hovered(&mut app);
    assert_eq!(entity, app.entity_with::<WoldWorld>());
    assert!((23.0..24.0).contains(&position.z), "{position}");

    // An app with no picking keeps no second copy.
    let mut plain = world.app(Backend::NoOp, SIZE, DebugView::Lit);
    plain.settle_at(pose([0.0, 1.5, 15.0], [0.0, 1.5, 0.0]));
    assert!(plain.objects().resident_bytes < picked_bytes);
}
