//! Zones, as a game streams them.

use std::time::Duration;

use glam::DVec3;
use wold_baked::{Change, ObjectId, Placement, Pool, Save};
use wold_runtime::objects::{Appearance, ObjectKey, Order, TeleportPolicy, ZoneState};

use crate::simulation::{OBJECTS_PER_FRAME, POOLS, Simulation, Towns, bake_towns};
use crate::{LoadOutcome, random_numbers};

const ORDERS: [Order; 4] = [Order::Precache, Order::Spawn, Order::Pin, Order::Destroy];
/// Limits, in kibibytes, that everything fits.
const PLENTY: [u64; 3] = [100_000; 3];
/// A viewer that is far from every zone.
const NOWHERE: [f64; 1] = [-1e5];

fn at(x: f64) -> Placement {
    Placement::at(DVec3::new(x, 0.0, 20.0))
}

/// The kibibytes of meshes, textures and assets that the first town needs.
fn one_town() -> [u64; 3] {
    let towns = Towns::bake();
    let mut town = Simulation::new(&towns.world, PLENTY);
    town.stream.order(0, Some(Order::Pin));
    town.settle(&[]);
    let (_, far_stand_in_bytes) = town.stream.catalogue().zones[0].stand_ins[1];
    POOLS.map(|pool| {
        let optional = if pool == Pool::MESHES { far_stand_in_bytes } else { 0 };
        (town.stream.streamer.held_bytes(pool) - optional).div_ceil(1024)
    })
}

/// Now and then, changes a random object or gives a random order.
fn act_at_random(game: &mut Simulation, random: &mut impl FnMut(f64, f64) -> f64) {
    let id = ObjectId::new(&format!("{:.0}-{:.0}", random(0.0, 6.0), random(0.0, 5.0)));
    let placement = at(random(0.0, 2400.0));
    let zone = random(0.0, 4.0) as usize;
    let stream = &mut game.stream;
    match random(0.0, 150.0) as u32 {
        0..3 => stream.apply(&Change::Place { id, prefab: "pair".into(), placement }),
        3..12 => {
            if let Some(change) = stream.change_to_move(id, placement) {
                stream.apply(&change);
            }
        }
        12 => stream.apply(&Change::Destroy { id }),
        13 => stream.replace_save(&stream.save().clone()),
        14 => stream.order(zone, Some(ORDERS[random(0.0, 4.0) as usize])),
        15..19 => stream.order(zone, None),
        _ => {}
    }
}

#[test]
fn random_flights_and_teleports_over_slow_failing_and_reordered_reads_break_nothing() {
    let towns = Towns::bake();
    let town = one_town();
    for seed in 0..18 {
        let mut random = random_numbers(seed);
        let mut load_random = random_numbers(100 + seed);
        // The budget, in tenths of what one town needs.
        let tenths = [3, 7, 13, 16, 25, 100][seed as usize % 6];
        let mut game = Simulation::new(&towns.world, town.map(|kibibytes| kibibytes * tenths / 10));
        game.stream.policy =
            [TeleportPolicy::Replacements, TeleportPolicy::AsReady, TeleportPolicy::Pause]
                [seed as usize / 6];
        let mut viewers = vec![0.0; 1 + seed as usize % 2];
        for _ in 0..500 {
            for x in &mut viewers {
                *x = if random(0.0, 1.0) < 0.02 {
                    random(-200.0, 2800.0)
                } else {
                    *x + random(-15.0, 25.0)
                };
            }
            act_at_random(&mut game, &mut random);
            game.frame(&viewers, |_| LoadOutcome::random(load_random(0.0, 1.0), 0.35));
        }
        assert!(game.engine.spawns.len() > 100, "seed {seed} hardly spawned");

        for zone in 0..5 {
            game.stream.order(zone, None);
        }
        game.stream.replace_save(&Save::default());
        for _ in 0..3 {
            game.now += Duration::from_secs(100);
            game.settle(&[1230.0]);
        }
        assert_eq!(game.engine.objects.len(), 30, "seed {seed}");
        assert_eq!(game.count(Appearance::Full) == 30, tenths > 10, "seed {seed}");

        for _ in 0..10 {
            game.settle(&NOWHERE);
            game.now += Duration::from_secs(100);
        }
        assert!(
            game.engine.objects.is_empty()
                && game.engine.resident.is_empty()
                && game.engine.stand_ins.is_empty(),
            "seed {seed}"
        );
        assert_eq!(game.stream.streamer.usage().count(), 0);
        assert_eq!(POOLS.map(|pool| game.stream.streamer.held_bytes(pool)), [0; 3]);
    }
}

#[test]
fn an_approach_shows_the_stand_in_then_precaches_then_spawns_the_largest_first() {
    let towns = Towns::bake();
    let mut game = Simulation::new(&towns.world, PLENTY);
    game.settle(&[-900.0]);
    assert!(game.engine.stand_ins.contains(&ObjectKey::StandIn(0, 1, 0)));
    game.settle(&[-400.0]);
    assert!(
        game.stream.zone_state(0) == ZoneState::Distant
            && game.engine.stand_ins.contains(&ObjectKey::StandIn(0, 0, 0))
    );
    game.settle(&[-90.0]);
    assert_eq!((game.stream.zone_state(0), game.engine.objects.len()), (ZoneState::Precached, 0));

    let precached = game.engine.resident.clone();
    for frame in 1..=3 {
        assert!(game.engine.stand_ins.contains(&ObjectKey::StandIn(0, 0, 0)));
        game.frame(&[10.0], |_| LoadOutcome::Succeeds);
        assert_eq!(game.count(Appearance::Full), frame * OBJECTS_PER_FRAME);
    }
    assert!(!game.engine.stand_ins.contains(&ObjectKey::StandIn(0, 0, 0)));
    let mut loaded_since = game.engine.resident.difference(&precached);
    assert!(loaded_since.all(|key| matches!(key, ObjectKey::StandIn(..))));
    let scale = |index: usize| game.engine.objects[&game.engine.spawns[index]].placement.scale.x;
    assert!(scale(0) > 1.7 && scale(29) < 1.3);

    game.frame(&[-400.0], |_| LoadOutcome::Succeeds);
    assert!(
        game.engine.objects.len() == 30
            && game.engine.stand_ins.contains(&ObjectKey::StandIn(0, 0, 0))
    );
    game.frame(&[-400.0], |_| LoadOutcome::Succeeds);
    assert_eq!(game.engine.objects.len(), 30 - OBJECTS_PER_FRAME);
    assert_eq!(game.engine.messages, ["town0 loaded with 30", "town0 unloading with 30"]);
}

#[test]
fn pacing_along_either_edge_reloads_and_respawns_nothing() {
    let towns = Towns::bake();
    for edge in [0.0, -100.0] {
        let mut game = Simulation::new(&towns.world, PLENTY);
        game.stream.streamer.keep_unused = Duration::ZERO;
        let lap = |game: &mut Simulation| {
            game.settle(&[edge + 15.0]);
            game.settle(&[edge - 15.0]);
            (game.engine.starts, game.engine.spawns.len())
        };
        let (loads, spawns) = lap(&mut game);
        assert!(loads > 10);
        for _ in 0..10 {
            assert_eq!(lap(&mut game), (loads, spawns));
        }
    }
}

#[test]
fn orders_overrule_viewers_and_only_some_lapse() {
    let towns = Towns::bake();
    let mut game = Simulation::new(&towns.world, PLENTY);
    for (zone, order) in ORDERS.into_iter().enumerate() {
        game.stream.order(zone, Some(order));
    }
    let mut states_at = |xs: &[f64]| {
        game.settle(xs);
        [0, 1, 2, 3].map(|zone| game.stream.zone_state(zone))
    };
    use ZoneState::{Loaded, Precached, Unloaded};
    assert_eq!(states_at(&NOWHERE), [Precached, Loaded, Loaded, Unloaded]);
    assert_eq!(states_at(&[230.0, 730.0, 1230.0, 1730.0]), [Loaded, Loaded, Loaded, Unloaded]);
    assert_eq!(states_at(&NOWHERE), [Unloaded, Unloaded, Loaded, Unloaded]);
}

#[test]
fn what_cannot_be_had_gets_a_replacement_or_a_placeholder_until_it_can() {
    let towns = Towns::bake();
    let catalogue = towns.world.catalogue().unwrap();
    let key = |kind: &str, model: &str| {
        let (&id, _) = catalogue
            .resources
            .iter()
            .find(|(_, resource)| resource.label() == kind && resource.name.starts_with(model))
            .unwrap();
        ObjectKey::Full(id)
    };
    let mut game = Simulation::new(&towns.world, PLENTY);
    let broken = [key("texture", "assets/1.glb"), key("geometry", "assets/2.glb")];
    game.settle_with(&[230.0], |key| LoadOutcome::fails_if(broken.contains(&key)));
    assert_eq!(
        [Appearance::Full, Appearance::Fallback, Appearance::Placeholder]
            .map(|look| game.count(look)),
        [10; 3]
    );
    let errors = game.engine.errors.join("\n");
    assert!(
        game.engine.errors.len() == 2
            && errors.contains("assets/2.glb: object `")
            && errors.contains("cannot be read"),
        "{errors}"
    );
    for _ in 0..60 {
        game.frame(&[230.0], |_| LoadOutcome::Succeeds);
    }
    assert_eq!((game.count(Appearance::Full), game.engine.spawns.len()), (30, 30));

    let mut cramped = Simulation::new(&towns.world, [one_town()[0] * 3 / 4, 100_000, 100_000]);
    cramped.settle(&[230.0]);
    assert!(
        cramped.count(Appearance::Full) >= 10
            && cramped.count(Appearance::Full) + cramped.count(Appearance::Placeholder) == 30
    );
    assert!(
        cramped.engine.errors.iter().any(|error| error.contains("hard limit of the meshes pool"))
    );
    assert!(cramped.stream.streamer.held_bytes(Pool::TEXTURES) > 0);
}

#[test]
fn changes_stream_by_place_reload_the_stand_in_and_outlast_a_patch() {
    let towns = Towns::bake();
    let [moved, razed, built, odd] = ["0-1", "0-2", "built", "odd"].map(ObjectId::new);
    let mut game = Simulation::new(&towns.world, PLENTY);
    game.settle(&[230.0]);
    game.stream.apply(&game.stream.change_to_move(moved, at(2230.0)).unwrap());
    game.stream.apply(&Change::Destroy { id: razed });
    game.stream.apply(&Change::Place { id: built, prefab: "pair".into(), placement: at(210.0) });
    game.stream.apply(&Change::Place { id: odd, prefab: "tower".into(), placement: at(2210.0) });
    let check = |game: &mut Simulation, more: usize| {
        for (x, present, count) in [
            (230.0, [false, false, true, false], 29 + more),
            (2230.0, [true, false, false, true], 32),
        ] {
            game.settle(&[x]);
            let objects = &game.engine.objects;
            assert_eq!([moved, razed, built, odd].map(|id| objects.contains_key(&id)), present);
            assert_eq!(objects.len(), count);
        }
        assert_eq!(game.engine.objects[&moved].placement.position.x, 2230.0);
        assert_eq!(game.engine.objects[&moved].look, Appearance::Full);
        assert_eq!(game.stream.gone().len(), 2);
    };
    check(&mut game, 0);
    assert!(game.engine.stand_ins.iter().any(|key| matches!(key, ObjectKey::StandIn(0, _, 1..))));
    assert_eq!(game.engine.objects[&odd].look, Appearance::Placeholder);

    let folder = tempfile::tempdir().unwrap();
    let patch = "[[zone]]\nname = 'a'\nbox = [0, 0, 215, 60]\n[[prefab]]\nname = 'tower'\nmodel = 'assets/3.glb'\n[[object]]\nid = 'new'\nprefab = 'pair'\nat = [205, 5]";
    let patched = bake_towns(folder.path(), patch);
    let mut later = Simulation::new(&patched, PLENTY);
    later.stream.replace_save(&Save::from_bytes(&game.stream.save().to_bytes(), "").unwrap());
    check(&mut later, 1);
    assert_eq!(later.engine.objects[&odd].look, Appearance::Full);
}

#[test]
fn a_patch_reaches_the_properties_of_an_object_that_a_player_has_moved() {
    let id = ObjectId::new("gate");
    let bake = |folder: &std::path::Path, x: u32, key: u32, weight: u32| {
        let layer = format!(
            "[[prefab]]\nname = 'gate'\nmodel = 'assets/0.glb'\nproperties.Door = {{ key = 0, weight = {weight} }}\n\
             [[object]]\nid = 'gate'\nprefab = 'gate'\nat = [{x}, 5]\nproperties.Door = {{ key = {key} }}"
        );
        bake_towns(folder, &layer)
    };
    let folder = tempfile::tempdir().unwrap();
    let first = bake(folder.path(), 205, 1, 10);
    let mut game = Simulation::new(&first, PLENTY);
    game.settle(&[230.0]);
    let change = game.stream.change_to_move(id, at(2230.0)).unwrap();
    let Change::Adopt { properties, .. } = &change else { panic!("{change:?}") };
    assert_eq!(properties["Door"], r#"{"key":1}"#, "the prefab's fields are not in the save");
    game.stream.apply(&change);
    let save = Save::from_bytes(&game.stream.save().to_bytes(), "").unwrap();

    // In another zone it is not found, and keeps its own fields over the prefab's new ones.
    for (x, door) in [(205, r#"{"key":2,"weight":20}"#), (705, r#"{"key":1,"weight":20}"#)] {
        let folder = tempfile::tempdir().unwrap();
        let patched = bake(folder.path(), x, 2, 20);
        let mut later = Simulation::new(&patched, PLENTY);
        later.stream.replace_save(&save);
        later.settle(&[2230.0]);
        assert_eq!(later.engine.objects[&id].properties["Door"], door);
        assert_eq!(later.engine.objects.len(), 31, "its old neighbours do not spawn");
    }
}
