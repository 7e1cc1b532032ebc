//! Trigger volumes, names and references, on a server.

use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold_objects::ObjectPlugin;
use bevy_wold_terrain::TerrainPlugin;
use wold_testkit::{ScratchWorld, run_with, server_app, settle_server, spawn_world};

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Lever {
    opens: ObjectRef,
}

const LEVEL: &str = r#"
prefab = [{ name = "porch", part = [{ at = [0, 0, 0], volume.radius = 3 }] }]
object = [
    { id = "yard", name = "Yard", at = [100, 100], yaw = 45, volume.size = [20, 4] },
    { id = "porch", prefab = "porch", at = [3000, 3000] },
    { id = "lever", at = [90, 100], properties.Lever.opens.object_id = "yard" },
    { id = "start", name = "start", tags = ["spawn"], at = [3500, 200] },
]"#;

/// Each entry and exit so far, such as `+yard`.
#[derive(Resource, Default)]
struct Log(Vec<String>);

fn log(
    mut entries: MessageReader<TriggerEntered>,
    mut exits: MessageReader<TriggerLeft>,
    mut log: ResMut<Log>,
) {
    let name = |object: Option<ObjectId>| {
        ["yard", "porch"].into_iter().find(|&id| object == Some(ObjectId::new(id))).unwrap()
    };
    log.0.extend(exits.read().map(|exit| format!("-{}", name(exit.object))));
    log.0.extend(entries.read().map(|entry| format!("+{}", name(entry.object))));
}

fn server(world: &ScratchWorld) -> App {
    let mut app = server_app(&world.baked());
    app.add_plugins((ObjectPlugin, TerrainPlugin))
        .register_type::<Lever>()
        .init_resource::<FloatingOrigin>()
        .init_resource::<Log>()
        .add_systems(Last, log);
    spawn_world(app.world_mut(), "world.wold");
    app
}

/// Puts the player at a place in the world, waits for that to load, and takes the log.
fn go(app: &mut App, player: Entity, [x, z]: [f64; 2]) -> String {
    let translation = app.world().resource::<WorldOrigin>().to_local(DVec3::new(x, 1.0, z));
    app.world_mut().get_mut::<Transform>(player).unwrap().translation = translation;
    settle(app)
}

fn settle(app: &mut App) -> String {
    for _ in 0..3 {
        app.update();
        settle_server(app);
    }
    std::mem::take(&mut app.world_mut().resource_mut::<Log>().0).join(" ")
}

#[test]
fn each_entry_is_reported_once_across_teleports_origin_shifts_and_respawns() {
    let world = ScratchWorld::wide_plain().with_layer(LEVEL);
    let mut app = server(&world);
    let player = app.world_mut().spawn((Viewer::default(), ActivatesTriggers)).id();

    assert_eq!(go(&mut app, player, [106.0, 106.0]), "", "the box is turned away from here");
    assert_eq!(go(&mut app, player, [106.0, 94.0]), "+yard");
    assert_eq!(go(&mut app, player, [94.0, 106.0]), "");
    assert_eq!(go(&mut app, player, [3001.0, 3001.0]), "-yard +porch");
    assert_ne!(*app.world().resource::<WorldOrigin>(), WorldOrigin::default());

    // A second viewer drags the origin away, and a save respawns every object.
    let before = *app.world().resource::<WorldOrigin>();
    app.world_mut().spawn((Viewer::default(), Transform::from_xyz(-2500.0, 0.0, 0.0)));
    assert_eq!(settle(&mut app), "");
    assert_ne!(*app.world().resource::<WorldOrigin>(), before);
    run_with::<Objects, _>(app.world_mut(), |mut objects| objects.load(&Save::default()));
    assert_eq!(settle(&mut app), "");

    run_with::<Objects, _>(app.world_mut(), |mut objects| objects.destroy(ObjectId::new("porch")));
    assert_eq!(settle(&mut app), "-porch");
    assert_eq!(go(&mut app, player, [100.0, 100.0]), "+yard");
    app.world_mut().despawn(player);
    assert_eq!(settle(&mut app), "-yard");
}

#[test]
fn a_game_finds_a_spawn_point_that_is_not_loaded_and_follows_a_reference() {
    let world = ScratchWorld::wide_plain().with_layer(LEVEL);
    let mut app = server(&world);
    app.world_mut().spawn((Viewer::default(), Transform::from_xyz(100.0, 2.0, 100.0)));
    settle(&mut app);

    let opens = app.world_mut().query::<&Lever>().single(app.world()).unwrap().opens.id().unwrap();
    let yard = run_with::<ObjectReader, _>(app.world_mut(), |objects| {
        let start = objects.named("start").unwrap();
        assert_eq!(start.placement.position, DVec3::new(3500.0, 0.0, 200.0));
        assert_eq!(objects.entity(start.id), None);
        assert_eq!(objects.tagged("spawn"), [start]);
        objects.entity(opens).unwrap()
    });
    assert_eq!(app.world().get::<Name>(yard).unwrap().as_str(), "Yard");
}
