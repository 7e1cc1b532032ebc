//! Objects in a game: their components, the game's changes, many viewers, and leaks.

use std::time::{Duration, Instant};

use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::mesh::RenderMesh;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::RenderInstance;
use bevy::render::texture::GpuImage;
use bevy_wold::objects::{Preload, Preloaded};
use bevy_wold::prelude::*;
use wold_testkit::HeadlessApp;

use wold_testkit::desk::Desk;
use wold_testkit::desk::{
    add_sun, count, difference, flat_world, pose, settled_picture, stage, with_objects,
};

#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Default)]
struct Door {
    locked: bool,
    key: u32,
    sign: Handle<Image>,
}

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
struct Health(f32);

const FARM: &str = r#"
    zone = [{ name = "farm", box = [0, 0, 200, 200] }]
    prefab = [{ name = "house", model = "assets/0.glb", properties.Door = { key = 7, locked = true }, part = [{ at = [0, 3, 0], properties.Health = 2 }] }]
    object = [
        { id = "home", prefab = "house", at = [90, 100], properties.Door = { locked = false, sign = "assets/sign.png" } },
        { id = "shed", model = "assets/1.glb", at = [100, 100], properties = { Health = 5, Unheard = {} } },
        { id = "ruin", model = "assets/2.glb", at = [110, 100] },
        { id = "far", model = "assets/2.glb", at = [3000, 3000] },
    ]"#;

fn farm() -> Desk {
    let desk = flat_world(FARM);
    image::RgbImage::new(3, 3).save(desk.path("w/assets/sign.png")).unwrap();
    desk.bake("w");
    desk
}

fn game(desk: &Desk) -> HeadlessApp {
    let mut stage = stage(desk, "w/baked", [160, 90], DebugView::Lit);
    stage.app.save_component::<Door>().save_component::<Health>();
    add_sun(&mut stage);
    stage
}

fn entity(world: &mut World, id: ObjectId) -> Option<Entity> {
    with_objects(world, |objects| objects.entity(id))
}

fn drain<M: Message>(world: &mut World) -> Vec<M> {
    world.resource_mut::<Messages<M>>().drain().collect()
}

#[test]
fn changes_survive_flying_away_a_save_and_a_patch() {
    let (desk, [home, shed, ruin]) = (farm(), ["home", "shed", "ruin"].map(ObjectId::new));
    let (here, away) = (
        pose([100.0, 8.0, 130.0], [100.0, 2.0, 100.0]),
        pose([3000.0, 8.0, 3030.0], [3000.0, 2.0, 3000.0]),
    );
    let mut stage = game(&desk);
    let untouched = settled_picture(&mut stage, here);
    settled_picture(&mut stage, away);
    settled_picture(&mut stage, here);
    let world = stage.app.world_mut();
    assert_eq!(with_objects(world, |objects| objects.save().clone()), Save::default());

    let [home_entity, shed_entity, ruin_entity] =
        [home, shed, ruin].map(|id| entity(world, id).unwrap());
    let door = world.get::<Door>(home_entity).unwrap().clone();
    assert_eq!(
        (door.locked, door.key, world.resource::<Assets<Image>>().get(&door.sign).unwrap().width()),
        (false, 7, 3)
    );
    assert_eq!(
        world.get::<Health>(world.get::<Children>(home_entity).unwrap()[0]),
        Some(&Health(2.0))
    );
    world.get_mut::<Door>(home_entity).unwrap().key = 8;
    world
        .entity_mut(shed_entity)
        .remove::<Health>()
        .get_mut::<Transform>()
        .unwrap()
        .translation
        .z -= 9.0;
    world.despawn(ruin_entity);
    let place = Transform::from_translation(
        world.resource::<WorldOrigin>().to_local([104.0, 0.0, 112.0].into()),
    );
    let house = with_objects(world, |objects| objects.place("house", place));
    stage.settle().unwrap();
    let house_entity = entity(stage.app.world_mut(), house).unwrap();
    stage.app.world_mut().entity_mut(house_entity).insert(Health(40.0));
    let changed = settled_picture(&mut stage, here);
    assert!(difference(&changed, &untouched) > 2.0);

    let check = |stage: &mut HeadlessApp, sign_width: u32| {
        assert!(difference(&settled_picture(stage, here), &changed) < 0.05);
        let world = stage.app.world_mut();
        let [home, shed, house] = [home, shed, house].map(|id| entity(world, id).unwrap());
        let door = world.get::<Door>(home).unwrap();
        assert_eq!(
            (door.key, world.resource::<Assets<Image>>().get(&door.sign).unwrap().width()),
            (8, sign_width)
        );
        assert_eq!(
            [shed, house].map(|entity| world.get::<Health>(entity).cloned()),
            [None, Some(Health(40.0))]
        );
        assert!(world.get::<Door>(house).unwrap().locked && entity(world, ruin).is_none());
    };
    settled_picture(&mut stage, away);
    assert_eq!(count::<With<WorldObject>>(&mut stage), 1);
    check(&mut stage, 3);

    let save = with_objects(stage.app.world_mut(), |objects| objects.save().clone());
    assert_eq!(save.changes().count(), 6);
    save.write(desk.path("slot.woldsave")).unwrap();
    image::RgbImage::new(5, 5).save(desk.path("w/assets/sign.png")).unwrap();
    desk.write("w/layers/a.toml", FARM.replace("farm", "croft"));
    desk.bake("w");
    let mut later = game(&desk);
    with_objects(later.app.world_mut(), |objects| {
        objects.load(&Save::read(desk.path("slot.woldsave")).unwrap())
    });
    check(&mut later, 5);
    assert_eq!(with_objects(later.app.world_mut(), |objects| objects.save().clone()), save);
}

/// An app with no renderer, as the example `server` has.
fn server(desk: &Desk, players: impl Iterator<Item = Vec3>) -> App {
    let (mut app, file_path) = (App::new(), desk.path("w/baked").display().to_string());
    app.add_plugins((
        MinimalPlugins,
        TransformPlugin,
        AssetPlugin { file_path, ..default() },
        WoldPlugins,
    ));
    app.save_component::<Health>().save_component::<Door>();
    let world = app.world_mut();
    world.spawn(WoldWorld(world.load_asset("world.wold")));
    players.for_each(|at| _ = world.spawn((Viewer::default(), Transform::from_translation(at))));
    app
}

fn settle(app: &mut App, mut each_frame: impl FnMut(&mut World)) {
    let start = Instant::now();
    for frame in 0.. {
        app.update();
        each_frame(app.world_mut());
        assert!(start.elapsed() < Duration::from_secs(300), "it never settled");
        if frame > 2 && app.world().resource::<ObjectStatus>().is_settled {
            return;
        }
    }
}

#[test]
fn a_patch_reaches_every_field_that_a_player_has_not_changed() {
    let desk = farm();
    let home = ObjectId::new("home");
    let player = || [vec3(100.0, 0.0, 100.0)].into_iter();
    let mut game = server(&desk, player());
    settle(&mut game, |_| ());
    let house = entity(game.world_mut(), home).unwrap();
    game.world_mut().get_mut::<Door>(house).unwrap().key = 8;
    game.world_mut().get_mut::<Transform>(house).unwrap().translation.x += 30.0;
    settle(&mut game, |_| ());
    let save = with_objects(game.world_mut(), |objects| objects.save().clone());

    let patched = FARM.replace("key = 7", "key = 9").replace("locked = false", "locked = true");
    desk.write("w/layers/a.toml", patched);
    desk.bake("w");
    let mut later = server(&desk, player());
    with_objects(later.world_mut(), |objects| objects.load(&save));
    settle(&mut later, |_| ());
    let house = entity(later.world_mut(), home).unwrap();
    let door = later.world().get::<Door>(house).unwrap();
    assert_eq!((door.key, door.locked), (8, true));
    assert_eq!(later.world().get::<Transform>(house).unwrap().translation.x, 120.0);
}

#[test]
fn a_server_with_hundreds_of_players_tells_of_zones_and_its_changes_reach_a_client() {
    let (desk, shed) = (farm(), ObjectId::new("shed"));
    let mut host = server(
        &desk,
        (0..400_u16)
            .map(|player| vec3(f32::from(player % 20), 0.0, f32::from(player / 20)) * 200.0),
    );
    let (mut zones, mut spawned) = (Vec::new(), 0);
    settle(&mut host, |world| {
        zones.extend(drain::<ZoneLoaded>(world).into_iter().map(|zone| zone.name));
        spawned += drain::<ObjectSpawned>(world)
            .iter()
            .filter(|message| world.get::<WorldObject>(message.entity).unwrap().id() == message.id)
            .count();
    });
    zones.sort();
    assert_eq!((zones, spawned), (vec!["farm".to_owned(), "grid_11_11".into()], 4));
    assert!(host.world().resource::<ObjectStatus>().resident_bytes < 4000);

    let mut client = server(&desk, [vec3(100.0, 0.0, 100.0)].into_iter());
    settle(&mut client, |_| ());
    let own = entity(host.world_mut(), shed).unwrap();
    host.world_mut().entity_mut(own).insert((Health(1.0), Transform::from_xyz(120.0, 0.0, 90.0)));
    let home = entity(host.world_mut(), ObjectId::new("home")).unwrap();
    host.world_mut().get_mut::<Door>(home).unwrap().key = 1;
    let door = host.world().get::<Door>(home).unwrap().clone();
    host.world_mut().entity_mut(own).insert(door);
    let mut sent = Vec::new();
    settle(&mut host, |world| {
        sent.extend(
            drain::<ObjectChanged>(world)
                .iter()
                .map(|change| serde_json::to_string(&change.0).unwrap()),
        )
    });
    assert!(
        sent.len() == 4
            && sent.concat().matches("assets/sign.png").count() == 1
            && sent.concat().contains(r#""{\"key\":1}""#)
            && sent.iter().all(|message| message.len() < 250),
        "{sent:?}"
    );
    with_objects(client.world_mut(), |objects| {
        sent.iter().for_each(|message| objects.apply(serde_json::from_str(message).unwrap()))
    });
    settle(&mut client, |world| assert_eq!(drain::<ObjectChanged>(world), []));
    let (copy, world) = (entity(client.world_mut(), shed).unwrap(), client.world_mut());
    assert_eq!(
        (world.get::<Health>(copy), world.get::<Transform>(copy).unwrap().translation),
        (Some(&Health(1.0)), vec3(120.0, 0.0, 90.0))
    );
    let home = entity(world, ObjectId::new("home")).unwrap();
    let door = world.get::<Door>(home).unwrap();
    assert_eq!(door.key, 1);
    assert!(door.sign != Handle::default(), "the fields that were not sent are as baked");

    assert!(with_objects(world, |objects| objects.order("fram", Order::Pin).is_err()
        && objects.order("farm", Order::Destroy).is_ok()));
    client.update();
    assert_eq!(
        (
            drain::<ZoneUnloading>(client.world_mut()).len(),
            client.world().resource::<ObjectStatus>().spawned
        ),
        (1, 3)
    );
}

#[test]
fn each_half_of_a_split_screen_gets_its_own_surroundings() {
    let (desk, views) = (
        farm(),
        [
            pose([100.0, 8.0, 130.0], [100.0, 2.0, 100.0]),
            pose([3000.0, 8.0, 3030.0], [3000.0, 2.0, 3000.0]),
        ],
    );
    let mut stage = game(&desk);
    stage.app.world_mut().remove_resource::<FloatingOrigin>();
    let viewport = |x: u32| {
        Some(bevy::camera::Viewport {
            physical_position: uvec2(x, 0),
            physical_size: uvec2(80, 90),
            ..default()
        })
    };
    stage.app.world_mut().get_mut::<Camera>(stage.camera).unwrap().viewport = viewport(0);
    let half = |picture: &image::RgbImage, x: u32| {
        image::imageops::crop_imm(picture, x, 0, 80, 90).to_image()
    };
    let alone = [1, 0].map(|view| half(&settled_picture(&mut stage, views[view]), 0));

    let world = stage.app.world_mut();
    let target = world.get::<RenderTarget>(stage.camera).unwrap().clone();
    let look = (
        Msaa::Off,
        bevy::core_pipeline::tonemapping::Tonemapping::None,
        bevy::core_pipeline::tonemapping::DebandDither::Disabled,
    );
    world.spawn(wold_testkit::camera()).insert((
        target,
        look,
        views[1].transform(default()),
        Camera { order: 1, viewport: viewport(80), ..default() },
    ));
    let both = settled_picture(&mut stage, views[0]);
    assert!(
        difference(&alone[0], &alone[1]) > 2.0
            && difference(&half(&both, 0), &alone[1]) < 0.5
            && difference(&half(&both, 80), &alone[0]) < 0.5
    );
}

#[test]
fn a_games_own_pool_keeps_the_most_important_that_fit() {
    let desk = farm();
    ["a", "b"].iter().for_each(|name| {
        image::RgbImage::new(2, 2).save(desk.path(&format!("w/baked/{name}.png"))).unwrap()
    });
    let (mut stage, posters) = (game(&desk), Pool::new("posters"));
    let world = stage.app.world_mut();
    world.resource_mut::<Budgets>().set(posters, Limits { soft: 150, hard: 150 }).unwrap();
    let [a, b] = ["a.png", "b.png"].map(|path| world.spawn(Preload::new(path, posters, 100)).id());
    for (urgent, other, priority) in [(a, b, 1), (b, a, 2)] {
        stage.app.world_mut().get_mut::<Preload>(urgent).unwrap().priority = priority;
        stage.settle().unwrap();
        let world = stage.app.world_mut();
        assert!(
            world.get::<Preloaded>(urgent).is_some() && world.get::<Preloaded>(other).is_none()
        );
        assert_eq!(with_objects(world, |objects| objects.held_bytes(posters)), 100);
    }
}

/// Entities, assets, and the GPU's meshes, images, buffers, textures and bind groups.
fn census(stage: &mut HeadlessApp) -> [usize; 10] {
    let (world, render) = (stage.app.world(), stage.app.sub_app(RenderApp).world());
    let gpu = render.resource::<RenderInstance>().generate_report().unwrap().hub;
    [
        world.entities().count_spawned() as usize,
        render.entities().count_spawned() as usize,
        world.resource::<Assets<Mesh>>().len(),
        world.resource::<Assets<Image>>().len(),
        world.resource::<Assets<StandardMaterial>>().len(),
        render.resource::<RenderAssets<RenderMesh>>().iter().count(),
        render.resource::<RenderAssets<GpuImage>>().iter().count(),
        gpu.buffers.num_kept_from_user,
        gpu.textures.num_kept_from_user,
        gpu.bind_groups.num_kept_from_user,
    ]
}

#[test]
fn ten_loops_leave_what_one_loop_left() {
    let desk = farm();
    let mut stage = game(&desk);
    stage.app.world_mut().resource_mut::<Budgets>().keep_unused = Duration::from_millis(100);
    let mut lap = || {
        let counts =
            [[100.0, 130.0], [900.0, 130.0], [3000.0, 3030.0], [3900.0, 100.0]].map(|[x, z]| {
                stage.look(pose([x, 8.0, z], [x, 2.0, z - 30.0]));
                stage.settle().unwrap();
                // Each link of a chain of needs expires in turn, and Bevy frees an asset some frames later.
                (0..20).for_each(|_| stage.frame().unwrap());
                census(&mut stage)
            });
        assert!(
            counts[0][2..7]
                .iter()
                .zip(&counts[3][2..7])
                .all(|(at_farm, far_off)| at_farm > far_off),
            "{counts:?}"
        );
        counts[3]
    };
    let first = lap();
    assert_eq!((1..10).map(|_| lap()).last(), Some(first));
}
