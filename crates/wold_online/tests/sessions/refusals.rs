//! What a server refuses, without disturbing anyone else.

use glam::{Quat, Vec2, Vec3};
use wold_baked::{Change, ObjectId, Placement, Planted, Save, Shape, Stamp};
use wold_core::noise::unit;
use wold_online::{PlayerId, Refusal};

use crate::{HUT, Level, Session, at, build, component};

const HOME: [f64; 2] = [200.0, 200.0];

fn place(placement: Placement) -> Vec<Change> {
    vec![Change::Place { id: ObjectId::new("new"), prefab: HUT.into(), placement }]
}

fn stamp(shape: Shape, placement: Placement) -> Vec<Change> {
    Change::stamp(ObjectId::new("new"), &Stamp::new(shape), placement).into()
}

#[test]
fn each_bad_request_is_refused_for_its_reason_and_nobody_else_hears_of_it() {
    let level = Level::new();
    let mut session = Session::new(&level, &[HOME, HOME]);
    let hut = ObjectId::new("hut");
    let tree = level.trees()[0];
    let here = at(50.0, 50.0);
    let burn = Change::Switch { name: "burnt".into(), is_on: true };
    let road = Shape::Road { points: vec![Vec3::ZERO, Vec3::X * 3000.0], width: 4.0 };
    let mut with_grammar = Planted::default();
    with_grammar.grammar = "axiom: A".into();
    let requests = [
        (place(at(f64::NAN, 1.0)), "not finite"),
        (place(Placement { rotation: Quat::from_xyzw(0.0, 0.0, 0.0, 0.0), ..here }), "unit length"),
        (place(Placement { scale: Vec3::splat(500.0), ..here }), "scale"),
        (place(Placement { scale: Vec3::ZERO, ..here }), "scale"),
        (place(at(-5.0, 1.0)), "outside the world"),
        (place(at(4000.0, 1.0)), "out of reach"),
        (
            vec![Change::Place {
                id: ObjectId::new("new"),
                prefab: "../x".into(),
                placement: here,
            }],
            "no such prefab",
        ),
        (vec![build("hut", 1.0, 1.0)], "has this id"),
        (stamp(Shape::Circle { radius: 500.0 }, here), "256 m"),
        (
            stamp(
                Shape::Rectangle { size: Vec2::splat(130.0) },
                Placement { scale: Vec3::splat(8.0), ..here },
            ),
            "256 m",
        ),
        (stamp(road, here), "256 m"),
        (stamp(Shape::Circle { radius: f32::NAN }, here), "malformed"),
        (with_grammar.changes(ObjectId::new("new"), here).into(), "`grammar`"),
        (vec![component(hut, "Chest", "{\"gold\":99}")], "may not change `Chest`"),
        (vec![component(hut, "Door", "{")], "malformed"),
        (vec![component(hut, "Door", "[1e39]")], "too large"),
        (vec![component(hut, "Door", &format!("{:?}", "x".repeat(1 << 20)))], "too large"),
        (vec![Change::Destroy { id: hut }; 65], "too large"),
        (vec![Change::Destroy { id: ObjectId::new("nothing") }], "not there"),
        (vec![Change::Destroy { id: ObjectId::new("ruin") }], "not there"),
        (vec![Change::Move { id: tree, placement: here }], "only be felled"),
        (
            vec![Change::Place { id: burn.id(), prefab: HUT.into(), placement: here }],
            "may not change `burnt`",
        ),
        (vec![Change::Reset { id: burn.id() }], "may not change `burnt`"),
        (vec![Change::Destroy { id: hut }, burn], "may not change `burnt`"),
    ];
    let heard = session.games[1].bytes_received;
    for (changes, reason) in requests {
        let refusal = session.ask(0, changes).unwrap_or_else(|| panic!("`{reason}` was accepted"));
        assert!(refusal.to_string().contains(reason), "`{refusal}` is not `{reason}`");
        assert_eq!(
            (&session.games[0].save, &session.stored()),
            (&Save::default(), &Save::default())
        );
    }
    assert_eq!(session.games[1].bytes_received, heard);
    assert_eq!(session.ask(0, stamp(Shape::Circle { radius: 20.0 }, here)), None);
}

#[test]
fn moving_an_object_cannot_change_what_it_is() {
    let level = Level::new();
    let mut session = Session::new(&level, &[HOME]);
    let properties = [("Chest".to_owned(), "{\"gold\":99}".to_owned())].into();
    let id = ObjectId::new("hut");
    let forged = Change::Adopt {
        id,
        prefab: "palace".into(),
        zone: None,
        properties,
        placement: at(9.0, 9.0),
    };
    assert_eq!(session.ask(0, [forged]), None);
    let [Change::Adopt { prefab, properties, .. }] =
        &session.stored().changes().collect::<Vec<_>>()[..]
    else {
        panic!()
    };
    assert_eq!((prefab.as_str(), properties["Chest"].as_str()), (HUT, "{\"gold\":1}"));
    assert_eq!(session.games[0].save, session.stored());
}

#[test]
fn a_flood_is_cut_to_the_rate_and_a_full_cell_takes_no_more() {
    let level = Level::new();
    let mut session = Session::new(&level, &[HOME, HOME]);
    for index in 0..1000 {
        session.games[0].act([build(&index.to_string(), 1.0, 1.0)]);
    }
    assert_eq!(session.ask(1, [build("honest", 2.0, 2.0)]), None);
    let refused = session.games[0]
        .answers
        .iter()
        .filter(|answer| answer.refusal == Some(Refusal::TooFrequent));
    assert_eq!(refused.count(), 760);
    assert_eq!(session.games[0].save, session.stored());

    session.server.rules.max_objects_in_cell = 241;
    assert_eq!(session.ask(1, [build("more", 2.0, 2.0)]), Some(Refusal::Crowded));
    assert_eq!(
        session.ask(1, [Change::Move { id: ObjectId::new("honest"), placement: at(3.0, 3.0) }]),
        None
    );
}

#[test]
fn damaged_messages_are_refused_or_end_the_connection_and_the_others_play_on() {
    let level = Level::new();
    let mut session = Session::new(&level, &[HOME, HOME]);
    let mut closed = 0;
    for seed in 0..600 {
        let game = &mut session.games[0];
        game.client.set_views(&[[f64::from(seed % 2) * 50.0; 2].into()]);
        game.client.request(stamp(Shape::Circle { radius: 5.0 }, at(50.0, 50.0)));
        for mut message in game.client.take_outgoing() {
            let draw = |index: i32, count: usize| (unit(seed, index, 0) * count as f32) as usize;
            let damaged = draw(0, message.len());
            message[damaged] = draw(1, 256) as u8;
            game.to_server.push_back(message);
        }
        session.tick(|_| true);
        let faulty: Vec<_> = session.server.faulty_players().map(|(player, _)| player).collect();
        if !faulty.is_empty() {
            assert_eq!(faulty, [PlayerId(0)]);
            session.reconnect(0, HOME);
            closed += 1;
        }
    }
    assert!((5..300).contains(&closed), "{closed}");
    assert_eq!(session.ask(1, [build("honest", 2.0, 2.0)]), None);
    assert!(
        session
            .stored()
            .records()
            .all(|(_, record)| record.placement.is_some_and(|at| at.is_finite()))
    );
}
