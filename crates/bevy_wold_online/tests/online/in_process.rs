//! What a game sees: entities, its hook, and the answers to its requests.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::online::replicon::prelude::*;
use bevy_wold::online::{
    ClientStatus, PlayerPlace, PlayerRequest, PlayerViewer, Refusal, RequestAnswered, ServerAppExt,
    Verdict, WorldServer, udp,
};
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;

use crate::{Door, HUT, join, run_until, serve, shared, village};

/// A server and two clients, each of which has the hut spawned.
fn three_games(world: &ScratchWorld) -> ([App; 3], std::net::SocketAddr) {
    let (server, address) = serve(&world.baked(), &world.path("changes.sqlite"));
    let mut apps = [server, join(&world.baked(), address), join(&world.baked(), address)];
    run_until(&mut apps, |apps| {
        apps.iter_mut().all(|app| shared(app).is_up_to_date() && app.object("hut").is_some())
    });
    (apps, address)
}

/// Runs until the first client has an answer, and returns its refusal.
fn answer(apps: &mut [App; 3]) -> Option<Refusal> {
    let mut answers: Vec<RequestAnswered> = Vec::new();
    run_until(apps, |[_, client, _]| {
        answers.extend(client.drain());
        !answers.is_empty()
    });
    answers.remove(0).refusal
}

#[test]
fn what_is_done_to_entities_shows_in_every_game_and_the_doer_keeps_its_entity() {
    let world = village();
    let (mut apps, _) = three_games(&world);
    assert_eq!(apps[0].count::<With<PlayerViewer>>(), 2);

    let hut = apps[1].object("hut").unwrap();
    apps[1].insert(hut, Door { key: 7 });
    for _ in 0..30 {
        apps[1].get_mut::<Transform>(hut).translation.x += 1.0;
        run_until(&mut apps, |_| true);
    }
    let shed =
        apps[0].with_objects(|objects| objects.place(HUT, Transform::from_xyz(90.0, 0.0, 90.0)));
    run_until(&mut apps, |apps| {
        apps.iter_mut().all(|app| {
            let has_hut = app
                .object("hut")
                .is_some_and(|hut| app.position(hut).x == 130.0 && app.has::<Door>(hut));
            has_hut
                && app.with_objects(|objects| objects.entity(shed)).is_some()
                && shared(app).is_up_to_date()
        })
    });
    assert_eq!(apps[1].object("hut"), Some(hut));
    let saves = apps.each_mut().map(|app| app.save());
    assert!(saves[0] == saves[1] && saves[0] == saves[2]);
}

#[test]
fn a_refused_act_shows_at_once_and_is_then_taken_back() {
    fn keep_huts(
        In(request): In<PlayerRequest>,
        clients: Query<(), With<ConnectedClient>>,
    ) -> Verdict {
        assert!(clients.contains(request.client));
        match request.changes[..] {
            [Change::Destroy { .. }] => Verdict::Refuse("it is not yours".into()),
            _ => Verdict::Accept,
        }
    }
    let world = village();
    let (mut apps, _) = three_games(&world);
    apps[0].decide_requests(keep_huts);
    let id = ObjectId::new("hut");

    apps[1].with_objects(|objects| objects.destroy(id));
    apps[1].update();
    assert_eq!(apps[1].object("hut"), None);
    assert_eq!(answer(&mut apps), Some(Refusal::ByGame("it is not yours".into())));
    run_until(&mut apps, |[_, client, _]| client.object("hut").is_some());

    let wrong_type =
        Change::Component { id, name: "Door".into(), value: Some(r#"{"key":"gold"}"#.into()) };
    apps[1].with_objects(|objects| objects.change(wrong_type));
    assert!(answer(&mut apps).unwrap().to_string().contains("`Door` is wrong"));

    for client in apps[0].entities_with::<ConnectedClient>() {
        apps[0].insert(client, PlayerPlace(DVec2::splat(5000.0)));
    }
    apps[1].with_objects(|objects| objects.insert(id, &Door { key: 1 }));
    assert_eq!(answer(&mut apps), Some(Refusal::OutOfReach));
    assert!(apps.iter_mut().all(|app| app.save() == Save::default()));
}

#[test]
fn the_game_sees_the_ground_of_an_earlier_request_of_the_same_frame() {
    fn one_pit_to_a_place(In(request): In<PlayerRequest>, ground: Ground) -> Verdict {
        let is_placing = matches!(request.changes[0], Change::Place { .. });
        if is_placing && !ground.stamps_under(&Stamp::circle(3.0), SITE).is_empty() {
            return Verdict::Refuse("it is taken".into());
        }
        Verdict::Accept
    }
    const SITE: Transform = Transform::from_xyz(130.0, 0.0, 130.0);
    let world = village();
    let (mut apps, _) = three_games(&world);
    apps[0].decide_requests(one_pit_to_a_place);

    // Both requests are on their way before the server's next frame.
    let pits = [1, 2].map(|client| {
        let pit = Stamp::circle(3.0).depth(1.0);
        let id = apps[client].with_objects(|objects| objects.place_stamp(&pit, SITE));
        apps[client].update();
        apps[client].update();
        id
    });
    run_until(&mut apps, |apps| apps.iter_mut().all(|app| shared(app).is_up_to_date()));
    let save = apps[0].save();
    assert_eq!(pits.iter().filter(|&&id| save.record(id).is_some()).count(), 1);
}

#[test]
fn a_client_that_reconnects_catches_up_and_a_loaded_save_is_taken_back() {
    let world = village();
    let (mut apps, address) = three_games(&world);
    let shed =
        apps[2].with_objects(|objects| objects.place(HUT, Transform::from_xyz(90.0, 0.0, 90.0)));
    run_until(&mut apps, |[_, client, _]| client.save().record(shed).is_some());

    udp::disconnect(apps[1].world_mut());
    run_until(&mut apps, |[_, client, _]| shared(client).status() == ClientStatus::Disconnected);
    apps[1].with_objects(|objects| objects.place(HUT, Transform::IDENTITY));
    assert_eq!(answer(&mut apps), Some(Refusal::NoConnection));
    apps[2].with_objects(|objects| {
        objects.destroy(shed);
        objects.destroy(ObjectId::new("hut"));
    });
    run_until(&mut apps, |[server, ..]| server.object("hut").is_none());

    udp::connect(apps[1].world_mut(), address).unwrap();
    run_until(&mut apps, |[_, client, _]| {
        shared(client).is_up_to_date() && client.object("hut").is_none()
    });
    apps[1].with_objects(|objects| objects.load(&Save::default()));
    run_until(&mut apps, |_| true);
    assert_eq!(apps[1].save(), apps[0].save());
    assert_eq!(apps[1].save().ids().collect::<Vec<_>>(), [ObjectId::new("hut")]);
}

#[test]
fn a_client_with_another_bake_is_told_so() {
    let world = village();
    let (server, address) = serve(&world.baked(), &world.path("changes.sqlite"));
    world.write("layers/b.toml", "[[object]]\nid = 'well'\nat = [5, 5]");
    world.bake_into(&world.path("patched"));
    let mut apps = [server, join(&world.path("patched"), address)];
    run_until(&mut apps, |[_, client]| shared(client).status() == ClientStatus::OtherBake);
    assert_eq!(apps[0].count::<With<PlayerViewer>>(), 0);
}

#[test]
fn a_server_with_nobody_on_it_keeps_its_switches_and_the_save_that_it_started_with() {
    let world = village();
    let (mut server, _) = serve(&world.baked(), &world.path("changes.sqlite"));
    let mut save = Save::default();
    save.apply(&Change::Destroy { id: ObjectId::new("hut") });
    save.apply(&Change::Switch { name: "winter".into(), is_on: true });
    server.with_objects(|objects| objects.load(&save));
    let apps = &mut [server];
    run_until(apps, |[server]| shared(server).is_up_to_date());

    let [server] = apps;
    assert!(server.save().is_on("winter"));
    let entity = server.entity_with::<WorldServer>();
    assert_eq!(server.get_mut::<WorldServer>(entity).store().export().unwrap(), save);
}
