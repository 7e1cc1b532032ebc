//! Who gets which changes, and that all end with the same.

use wold_bake::BakeOptions;
use wold_baked::{BakedWorld, Change, ObjectId, Save};
use wold_core::noise::unit;
use wold_online::{BakeIdentity, ClientStatus, PlayerId, Refusal};

use crate::{Level, Session, at, build, component};

const HOME: [f64; 2] = [200.0, 200.0];
const FAR: [f64; 2] = [5000.0, 5000.0];

#[test]
fn of_two_who_race_for_a_tree_one_gets_it_and_both_see_it_fall() {
    let level = Level::new();
    let mut session = Session::new(&level, &[HOME, HOME]);
    let id = level.trees()[0];
    for game in &mut session.games {
        game.act([Change::Destroy { id }]);
    }
    session.settle();
    let mut refusals: Vec<_> =
        session.games.iter().map(|game| game.answers[0].refusal.clone()).collect();
    refusals.retain(Option::is_some);
    assert_eq!(refusals, [Some(Refusal::Gone)]);
    assert!(
        session
            .games
            .iter()
            .all(|game| game.save == session.stored() && game.save.record(id).is_some())
    );
}

#[test]
fn an_accepted_act_is_not_touched_and_a_refused_one_is_taken_back() {
    let level = Level::new();
    let mut session = Session::new(&level, &[HOME]);
    session.games[0].act([build("a", 10.0, 10.0)]);
    session.tick(|_| true);
    let game = &mut session.games[0];
    game.client.receive(&game.from_server.pop_front().unwrap());
    let received = game.client.take_received();
    assert_eq!((received.changes, received.answers.len()), (Vec::new(), 1));

    session.hook = |_| Err(Refusal::ByGame("no wood".into()));
    let before = session.games[0].save.clone();
    let refusal =
        session.ask(0, [Change::Destroy { id: ObjectId::new("a") }, build("b", 20.0, 20.0)]);
    assert_eq!(refusal, Some(Refusal::ByGame("no wood".into())));
    assert_eq!((&session.games[0].save, &session.stored()), (&before, &before));
}

#[test]
fn a_player_has_only_the_changes_nearby_and_a_moved_object_is_missed_at_home() {
    let level = Level::new();
    let mut session = Session::new(&level, &[HOME, FAR, HOME]);
    let hut = ObjectId::new("hut");
    assert_eq!(
        session.ask(0, [build("near", 10.0, 10.0), Change::Destroy { id: level.trees()[0] }]),
        None
    );
    assert_eq!(session.games[1].save, Save::default());
    assert_eq!(session.ask(1, [Change::Destroy { id: hut }]), Some(Refusal::OutOfReach));

    session.games[0].client.set_views(&[HOME.into(), FAR.into()]);
    assert_eq!(session.ask(0, [Change::Move { id: hut, placement: at(5000.0, 5000.0) }]), None);
    assert_eq!(session.games[1].save.ids().collect::<Vec<_>>(), [hut]);
    assert_eq!(session.games[2].save, session.stored());

    session.games[1].client.set_views(&[HOME.into()]);
    session.games[2].client.set_views(&[[3000.0, 3000.0].into()]);
    session.settle();
    assert_eq!(session.games[1].save, session.stored());
    assert_eq!(session.games[2].save, Save::default());
}

#[test]
fn after_random_acts_lag_and_broken_connections_everyone_has_the_servers_world() {
    let level = Level::new();
    let mut ids = level.trees()[..3].to_vec();
    ids.extend(["hut", "ruin", "a", "b", "c", "d"].map(ObjectId::new));
    let mut accepted = 0;
    for seed in 0..12 {
        let mut session = Session::new(&level, &[HOME; 3]);
        session.server.rules.switches.insert("burnt".into());
        session.hook = |changes| match changes {
            [Change::Move { placement, .. }] if placement.position.x > 800.0 => {
                Err(Refusal::ByGame("no".into()))
            }
            _ => Ok(()),
        };
        for step in 0..300 {
            let draw = |index: i32, count: usize| (unit(seed, step, index) * count as f32) as usize;
            let player = draw(0, 3);
            let id = ids[draw(1, ids.len())];
            let placement = at(draw(2, 1000) as f64, draw(3, 500) as f64);
            let game = &mut session.games[player];
            match draw(4, 16) {
                0..3 => game.act([Change::Place { id, prefab: crate::HUT.into(), placement }]),
                3..6 => game.act([Change::Move { id, placement }]),
                6..8 => game.act([Change::Destroy { id }]),
                8..10 => game.act([component(id, "Door", &format!("{{\"key\":{step}}}"))]),
                10 => game.act([Change::Reset { id }]),
                11 => game.act(game.save.restoring(id)),
                12 => game.act([Change::Switch { name: "burnt".into(), is_on: step % 2 == 0 }]),
                13 => game.client.set_views(&[if step % 3 == 0 { FAR } else { HOME }.into()]),
                14 if step % 4 == 0 => session.reconnect(player, HOME),
                _ => {}
            }
            session.tick(|index| draw(5 + index as i32, 4) == 0);
        }
        for game in &mut session.games {
            game.client.set_views(&[HOME.into()]);
        }
        session.join(HOME);
        session.settle();
        for game in &session.games {
            assert!(game.client.is_up_to_date(), "seed {seed}");
            assert_eq!(game.save, session.stored(), "seed {seed}");
            accepted += game.answers.iter().filter(|answer| answer.refusal.is_none()).count();
        }
    }
    assert!(accepted > 600, "{accepted}");
}

#[test]
fn a_client_that_reads_slowly_is_sent_no_more_than_a_window_and_gets_all_in_the_end() {
    let level = Level::new();
    let mut town = Save::default();
    for index in 0..12_000 {
        town.apply(&build(
            &index.to_string(),
            f64::from(index % 100) * 5.0,
            f64::from(index / 100) * 5.0,
        ));
    }
    level.store().unwrap().import(&town).unwrap();
    let mut session = Session::new(&level, &[]);
    session.join(HOME);
    session.tick(|_| true);
    for _ in 0..60 {
        session.tick(|_| false);
    }
    let queued: usize = session.games[0].from_server.iter().map(Vec::len).sum();
    assert!((200_000..300_000).contains(&queued), "{queued}");
    session.settle();
    assert_eq!(session.games[0].client.status(), ClientStatus::Joined);
    assert_eq!(session.games[0].save, town);
}

#[test]
fn another_bake_is_turned_away_but_a_pack_and_a_bake_of_heights_are_the_same() {
    let level = Level::new();
    let identity =
        |folder: &str| BakeIdentity::of(BakedWorld::open(level.path(folder)).unwrap().manifest());
    level.bake("heights", BakeOptions { heights_only: true, ..Default::default() });
    wold_bake::pack(&level.world(), &level.path("packed"), &|_, _, _| ()).unwrap();
    assert!(identity("baked").matches(&identity("packed")));
    assert!(identity("heights").matches(&identity("packed")));

    let old = level.world().manifest().clone();
    level.put_hut_at([101, 100]);
    let mut session = Session::new(&level, &[HOME, HOME]);
    session.server.connect(PlayerId(1));
    session.games[1].client.connect(&old);
    assert_eq!(session.ask(1, [build("a", 1.0, 1.0)]), Some(Refusal::NoConnection));
    assert_eq!(session.games[1].client.status(), ClientStatus::OtherBake);
    assert_eq!((&session.games[1].save, &session.stored()), (&Save::default(), &Save::default()));
}
