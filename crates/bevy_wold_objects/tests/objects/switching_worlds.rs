//! Leaving one world for another.

use bevy::prelude::*;
use bevy_wold_objects::{
    Change, ObjectChanged, ObjectId, Objects, Save, WorldObject, WorldObjects,
};
use bevy_wold_terrain::stamps::Stamp;
use bevy_wold_world::{FloatingOrigin, Viewer, WoldWorld, WorldOrigin};
use wold_testkit::{count, drain, run_with, settle_server, spawn_world};

use crate::{entity_of, game, height_in, save_of, two_baked_worlds};

const PIT: Vec2 = vec2(60.0, 60.0);

fn dig_and_build(app: &mut App) {
    run_with::<Objects, _>(app.world_mut(), |mut objects| {
        let pit = Stamp::circle(6.0).depth(2.0);
        objects.place_stamp(&pit, Transform::from_xyz(PIT.x, 0.0, PIT.y));
        objects.place("assets/hut.glb", Transform::from_xyz(30.0, 10.0, 30.0));
    });
}

fn save_without_hut() -> Save {
    let mut save = Save::default();
    save.apply(&Change::Destroy { id: ObjectId::new("hut") });
    save
}

#[test]
fn changes_go_with_their_world_whether_it_is_despawned_or_given_another_handle() {
    let worlds = two_baked_worlds();
    for swaps_handle in [false, true] {
        let mut app = game(&worlds);
        let mut world = spawn_world(app.world_mut(), "a/world.wold");
        dig_and_build(&mut app);
        settle_server(&mut app);
        assert_eq!(height_in(&mut app, world, PIT), Some(8.0));
        assert_eq!(count::<With<WorldObject>>(app.world_mut()), 4);

        if swaps_handle {
            let handle = app.world().load_asset("b/world.wold");
            app.world_mut().get_mut::<WoldWorld>(world).unwrap().0 = handle;
        } else {
            app.world_mut().despawn(world);
            assert_eq!(count::<With<WorldObject>>(app.world_mut()), 0);
            world = spawn_world(app.world_mut(), "b/world.wold");
        }
        settle_server(&mut app);
        assert_eq!(save_of(&mut app, world), Save::default());
        assert_eq!(height_in(&mut app, world, PIT), Some(50.0));
        assert_eq!(count::<With<WorldObject>>(app.world_mut()), 1);
    }
}

#[test]
fn what_is_done_before_there_is_a_world_waits_for_the_next() {
    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    dig_and_build(&mut app);
    app.update();
    let world = spawn_world(app.world_mut(), "b/world.wold");
    settle_server(&mut app);
    assert_eq!(height_in(&mut app, world, PIT), Some(48.0));

    app.world_mut().despawn(world);
    let world = spawn_world(app.world_mut(), "b/world.wold");
    settle_server(&mut app);
    assert_eq!(save_of(&mut app, world), Save::default());
}

#[test]
fn a_save_loaded_by_the_system_that_swaps_worlds_goes_to_the_new_one() {
    let worlds = two_baked_worlds();
    for spawns_first in [false, true] {
        let mut app = game(&worlds);
        let old = spawn_world(app.world_mut(), "a/world.wold");
        settle_server(&mut app);
        let next = WoldWorld(app.world().load_asset("b/world.wold"));
        let new =
            run_with::<(Commands, Objects), _>(app.world_mut(), |(mut commands, mut objects)| {
                objects.load(&save_without_hut());
                if !spawns_first {
                    commands.entity(old).despawn();
                }
                let new = commands.spawn(next).id();
                commands.entity(old).try_despawn();
                new
            });
        settle_server(&mut app);
        assert_eq!(save_of(&mut app, new), save_without_hut());
        assert_eq!(entity_of(&mut app, new, "hut"), None);
    }
}

#[test]
fn a_world_can_be_spawned_with_a_save() {
    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    let handle = app.world().load_asset("a/world.wold");
    let objects = WorldObjects::from_save(&save_without_hut());
    let world = app.world_mut().spawn((WoldWorld(handle), objects)).id();
    settle_server(&mut app);
    assert_eq!(entity_of(&mut app, world, "hut"), None);
    assert!(entity_of(&mut app, world, "well").is_some());
}

#[test]
fn despawning_every_root_entity_destroys_nothing_but_despawning_every_object_does() {
    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    let world = spawn_world(app.world_mut(), "a/world.wold");
    settle_server(&mut app);

    type Scenery = (With<Transform>, Without<ChildOf>, Without<WoldWorld>, Without<Viewer>);
    despawn_all::<Scenery>(app.world_mut());
    app.update();
    assert_eq!(drain::<ObjectChanged>(app.world_mut()), []);
    settle_server(&mut app);
    assert_eq!(save_of(&mut app, world), Save::default());
    assert_eq!(count::<With<WorldObject>>(app.world_mut()), 2, "the world stayed, so they return");

    despawn_all::<With<WorldObject>>(app.world_mut());
    settle_server(&mut app);
    assert_eq!(save_of(&mut app, world).changes().count(), 2);
    assert_eq!(count::<With<WorldObject>>(app.world_mut()), 0);
}

fn despawn_all<F: bevy::ecs::query::QueryFilter>(world: &mut World) {
    let entities: Vec<Entity> = world.query_filtered::<Entity, F>().iter(world).collect();
    for entity in entities {
        world.despawn(entity);
    }
}

#[test]
fn an_object_that_the_game_has_taken_over_outlives_its_world() {
    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    let world = spawn_world(app.world_mut(), "a/world.wold");
    settle_server(&mut app);
    let hut = entity_of(&mut app, world, "hut").unwrap();
    app.world_mut().entity_mut(hut).remove::<WorldObject>();
    app.update();
    app.world_mut().despawn(world);
    app.update();
    assert!(app.world().get_entity(hut).is_ok());
}

#[test]
fn the_origin_goes_with_the_last_world_unless_the_game_has_set_it_for_the_next() {
    let worlds = two_baked_worlds();
    let mut app = game(&worlds);
    app.init_resource::<FloatingOrigin>();
    let far_viewer = (Viewer::default(), Transform::from_xyz(9000.0, 0.0, 0.0));
    app.world_mut().spawn(far_viewer);
    let world = spawn_world(app.world_mut(), "a/world.wold");
    settle_server(&mut app);
    assert_ne!(*app.world().resource::<WorldOrigin>(), WorldOrigin::default());
    app.world_mut().despawn(world);
    app.update();
    assert_eq!(*app.world().resource::<WorldOrigin>(), WorldOrigin::default());

    let world = spawn_world(app.world_mut(), "a/world.wold");
    settle_server(&mut app);
    let chosen = WorldOrigin(bevy::math::DVec2::splat(2048.0));
    app.insert_resource(chosen);
    app.world_mut().despawn(world);
    assert_eq!(*app.world().resource::<WorldOrigin>(), chosen);
}
