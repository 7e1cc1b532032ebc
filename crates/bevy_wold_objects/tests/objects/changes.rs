//! A game's changes to objects: through streaming, saves, new bakes and the network.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::{difference, server_app, settle_server, spawn_world};

use crate::farm::{Door, FARM, Health, far_view, farm, farm_game, farm_view, write_sign};

/// The width of the image on the home's door.
fn sign_width(app: &mut HeadlessApp) -> u32 {
    let home = app.object("home").unwrap();
    app.asset(&app.get::<Door>(home).sign).width()
}

/// Checks the components that the layer file gives the home and its part.
fn assert_home_is_as_baked(app: &mut HeadlessApp) {
    let home = app.object("home").unwrap();
    assert!(!app.get::<Door>(home).locked);
    assert_eq!(app.get::<Door>(home).key, 7);
    assert_eq!(sign_width(app), 3);
    let part = app.get::<Children>(home)[0];
    assert_eq!(app.get::<Health>(part), &Health(2.0));
}

/// Makes six changes of different kinds, and returns the id of a house that it has placed.
fn change_the_farm(app: &mut HeadlessApp) -> ObjectId {
    let [home, shed, ruin] = ["home", "shed", "ruin"].map(|id| app.object(id).unwrap());
    app.get_mut::<Door>(home).key = 8;
    app.remove::<Health>(shed);
    app.get_mut::<Transform>(shed).translation.z -= 9.0;
    app.despawn(ruin);

    let site = app.resource::<WorldOrigin>().to_local([104.0, 0.0, 112.0].into());
    let id = app.with_objects(|objects| objects.place("house", Transform::from_translation(site)));
    app.settle().unwrap();
    let house = app.with_objects(|objects| objects.entity(id)).unwrap();
    app.insert(house, Health(40.0));
    id
}

/// Checks the entities for what [`change_the_farm`] did.
fn assert_farm_is_changed(app: &mut HeadlessApp, new_house: ObjectId) {
    let home = app.object("home").unwrap();
    assert_eq!(app.get::<Door>(home).key, 8);
    let shed = app.object("shed").unwrap();
    assert!(!app.has::<Health>(shed));
    assert_eq!(app.object("ruin"), None);
    let house = app.with_objects(|objects| objects.entity(new_house)).unwrap();
    assert_eq!(app.get::<Health>(house), &Health(40.0));
    assert!(app.get::<Door>(house).locked);
}

#[test]
fn changes_survive_flying_away_a_save_and_a_patch() {
    let world = farm();
    let mut app = farm_game(&world, Backend::Gpu);
    let untouched = app.picture_from(farm_view());
    app.settle_at(far_view());
    app.settle_at(farm_view());
    assert_eq!(app.save(), Save::default(), "streaming is no change");
    assert_home_is_as_baked(&mut app);

    let new_house = change_the_farm(&mut app);
    let changed = app.picture_from(farm_view());
    assert!(difference(&changed, &untouched) > 2.0);

    // The farm unloads, and loads again.
    app.settle_at(far_view());
    assert_eq!(app.count::<With<WorldObject>>(), 1);
    assert!(difference(&app.picture_from(farm_view()), &changed) < 0.05);
    assert_farm_is_changed(&mut app, new_house);
    assert_eq!(sign_width(&mut app), 3);

    let save = app.save();
    assert_eq!(save.changes().count(), 6);
    let save_file = world.path("slot.woldsave");
    save.write(&save_file).unwrap();

    // A new bake has another sign, and another name for the zone.
    write_sign(&world, 5);
    let world = world.with_layer(&FARM.replace("farm", "croft"));
    let mut later = farm_game(&world, Backend::PipelinedGpu);
    later.with_objects(|objects| objects.load(&Save::read(&save_file).unwrap()));
    assert!(difference(&later.picture_from(farm_view()), &changed) < 0.05);
    assert_farm_is_changed(&mut later, new_house);
    assert_eq!(sign_width(&mut later), 5);
    assert_eq!(later.save(), save);
}

/// An app with no renderer, with a player at each of some places.
fn server(world: &ScratchWorld, players: impl IntoIterator<Item = Vec3>) -> App {
    let mut app = server_app(&world.baked());
    app.add_plugins(WoldPlugins);
    app.save_component::<Health>().save_component::<Door>();
    spawn_world(app.world_mut(), "world.wold");
    for at in players {
        app.spawn((Viewer::default(), Transform::from_translation(at)));
    }
    app
}

const FARMYARD: Vec3 = vec3(100.0, 0.0, 100.0);

#[test]
fn a_patch_reaches_every_field_that_a_player_has_not_changed() {
    let world = farm();
    let mut app = server(&world, [FARMYARD]);
    settle_server(&mut app);
    let home = app.object("home").unwrap();
    app.get_mut::<Door>(home).key = 8;
    app.get_mut::<Transform>(home).translation.x += 30.0;
    settle_server(&mut app);
    let save = app.save();

    let patched = FARM.replace("key = 7", "key = 9").replace("locked = false", "locked = true");
    let world = world.with_layer(&patched);
    let mut later = server(&world, [FARMYARD]);
    later.with_objects(|objects| objects.load(&save));
    settle_server(&mut later);
    let home = later.object("home").unwrap();
    assert_eq!(later.get::<Door>(home).key, 8);
    assert!(later.get::<Door>(home).locked);
    assert_eq!(later.get::<Transform>(home).translation.x, 120.0);
}

/// Runs a server until its objects have settled, and calls `after_frame` after each frame.
fn settle_objects(app: &mut App, mut after_frame: impl FnMut(&mut App)) {
    let deadline = Instant::now() + Duration::from_secs(300);
    for frames in 1.. {
        app.update();
        after_frame(app);
        if frames > 3 && app.resource::<ObjectStatus>().is_settled {
            return;
        }
        assert!(Instant::now() < deadline, "it never settled");
    }
}

/// Loads the farm on a server whose players cover the world, and checks what its messages tell.
fn assert_host_tells_of_all_zones(host: &mut App) {
    let mut zones = Vec::new();
    let mut spawned = 0;
    settle_objects(host, |host| {
        zones.extend(host.drain::<ZoneLoaded>().into_iter().map(|zone| zone.name));
        for message in host.drain::<ObjectSpawned>() {
            assert_eq!(host.get::<WorldObject>(message.entity).id(), message.id);
            spawned += 1;
        }
    });
    zones.sort();
    assert_eq!(zones, ["farm", "grid_11_11"]);
    assert_eq!(spawned, 4);
    assert!(host.resource::<ObjectStatus>().resident_bytes < 4000, "it loads no meshes");
}

#[test]
fn a_server_with_hundreds_of_players_tells_of_zones_and_its_changes_reach_a_client() {
    let world = farm();
    let players = (0..400).map(|index| ivec3(index % 20, 0, index / 20).as_vec3() * 200.0);
    let mut host = server(&world, players);
    assert_host_tells_of_all_zones(&mut host);
    let mut client = server(&world, [FARMYARD]);
    settle_objects(&mut client, |_| ());

    // The host changes one field of the home's door, and gives the shed a place, health and a whole door.
    let shed_place = Transform::from_xyz(120.0, 0.0, 90.0);
    let home = host.object("home").unwrap();
    host.get_mut::<Door>(home).key = 1;
    let door = host.get::<Door>(home).clone();
    let shed = host.object("shed").unwrap();
    host.insert(shed, (shed_place, Health(1.0), door));
    let mut sent = Vec::new();
    settle_objects(&mut host, |host| {
        for ObjectChanged(change) in host.drain() {
            sent.push(serde_json::to_string(&change).unwrap());
        }
    });
    assert_eq!(sent.len(), 4, "{sent:?}");
    assert_eq!(sent.concat().matches("assets/sign.png").count(), 1, "{sent:?}");
    assert!(sent.concat().contains(r#""{\"key\":1}""#), "{sent:?}");
    assert!(sent.iter().all(|json| json.len() < 250), "{sent:?}");

    // The client applies them, and sends nothing back.
    for json in &sent {
        client.with_objects(|objects| objects.apply(serde_json::from_str(json).unwrap()));
    }
    settle_objects(&mut client, |client| assert_eq!(client.drain::<ObjectChanged>(), []));
    let shed = client.object("shed").unwrap();
    assert_eq!(client.get::<Health>(shed), &Health(1.0));
    assert_eq!(client.get::<Transform>(shed).translation, shed_place.translation);
    let home = client.object("home").unwrap();
    let door = client.get::<Door>(home);
    assert_eq!(door.key, 1);
    assert_ne!(door.sign, Handle::default(), "the fields that were not sent are as baked");

    // A zone's objects are still there in the frame that tells of its unloading.
    client.with_objects(|objects| {
        assert!(objects.order("fram", Order::Pin).is_err());
        objects.order("farm", Order::Destroy).unwrap();
    });
    client.update();
    assert_eq!(client.drain::<ZoneUnloading>().len(), 1);
    assert_eq!(client.resource::<ObjectStatus>().spawned, 3);
}
