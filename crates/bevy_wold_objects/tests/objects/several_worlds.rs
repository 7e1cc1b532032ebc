//! Two worlds at once.

use bevy::prelude::*;
use bevy_wold_objects::{Change, ObjectId, Objects, Save, WorldObjectChanged};
use bevy_wold_terrain::Ground;
use bevy_wold_terrain::stamps::{RestOnGround, Stamp};
use bevy_wold_world::{InWorld, WorldReady};
use wold_testkit::{drain, run_with, settle_server, spawn_world};

use crate::{entity_of, game, height_in, height_of, save_of, two_baked_worlds};

#[test]
fn each_has_its_own_objects_ground_and_save() {
    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    let a = spawn_world(app.world_mut(), "a/world.wold");
    let b = spawn_world(app.world_mut(), "b/world.wold");
    settle_server(&mut app);
    let hut_a = entity_of(&mut app, a, "hut").unwrap();
    let hut_b = entity_of(&mut app, b, "hut").unwrap();
    assert_eq!([height_of(&app, hut_a), height_of(&app, hut_b)], [10.0, 50.0]);
    assert_eq!(entity_of(&mut app, b, "well"), None);

    // A pit under the second world's hut lowers that one alone.
    run_with::<Objects, _>(app.world_mut(), |mut objects| {
        let pit = Stamp::circle(8.0).depth(2.0);
        objects.of(b).unwrap().place_stamp(&pit, Transform::from_xyz(40.0, 0.0, 40.0));
        assert_eq!(
            *objects.save(),
            Save::default(),
            "with none named, it is the oldest world again"
        );
    });
    settle_server(&mut app);
    let at = vec2(40.0, 40.0);
    assert_eq!([height_in(&mut app, a, at), height_in(&mut app, b, at)], [Some(10.0), Some(48.0)]);
    assert_eq!([height_of(&app, hut_a), height_of(&app, hut_b)], [10.0, 48.0]);
    assert_eq!(run_with::<Ground, _>(app.world_mut(), |ground| ground.height(at)), Some(10.0));

    // The two huts have the same id.
    drain::<WorldObjectChanged>(app.world_mut());
    app.world_mut().despawn(hut_a);
    app.update();
    let sent = drain::<WorldObjectChanged>(app.world_mut());
    assert_eq!(sent.iter().map(|message| message.world).collect::<Vec<_>>(), [Some(a)]);
    let changes: Vec<Change> = save_of(&mut app, a).changes().collect();
    assert_eq!(changes, [Change::Destroy { id: ObjectId::new("hut") }]);

    app.world_mut().despawn(a);
    settle_server(&mut app);
    assert_eq!(entity_of(&mut app, b, "hut"), Some(hut_b));
    assert_eq!(save_of(&mut app, b).changes().count(), 2);
}

#[test]
fn an_entity_in_one_world_stamps_it_rests_on_it_and_goes_with_it() {
    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    let a = spawn_world(app.world_mut(), "a/world.wold");
    let b = spawn_world(app.world_mut(), "b/world.wold");
    let place = Transform::from_xyz(60.0, 0.0, 60.0);
    app.world_mut().spawn((Stamp::circle(6.0).depth(2.0), place, InWorld(b)));
    let barrel = app.world_mut().spawn((RestOnGround::default(), place, InWorld(b))).id();
    settle_server(&mut app);
    assert_eq!(height_in(&mut app, a, vec2(60.0, 60.0)), Some(10.0));
    assert_eq!(height_of(&app, barrel), 48.0);
    app.world_mut().despawn(b);
    assert!(app.world().get_entity(barrel).is_err());
}

#[test]
fn each_is_ready_once_and_only_when_its_objects_and_ground_are_there() {
    #[derive(Resource, Default)]
    struct Seen(Vec<(Entity, Option<f32>, bool)>);

    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    app.init_resource::<Seen>().add_observer(
        |ready: On<WorldReady>,
         ground: Ground,
         objects: bevy_wold_objects::ObjectReader,
         mut seen: ResMut<Seen>| {
            let height = ground.of(ready.entity).unwrap().height(vec2(40.0, 40.0));
            let has_hut = objects.of(ready.entity).unwrap().entity(ObjectId::new("hut")).is_some();
            seen.0.push((ready.entity, height, has_hut));
        },
    );
    let a = spawn_world(app.world_mut(), "a/world.wold");
    settle_server(&mut app);
    let b = spawn_world(app.world_mut(), "b/world.wold");
    settle_server(&mut app);
    assert_eq!(app.world().resource::<Seen>().0, [(a, Some(10.0), true), (b, Some(50.0), true)]);
}
