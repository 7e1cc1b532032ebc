//! A long run of Outpost under tight budgets, from a server that is slow and fails. `./dev soak` runs it.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Instant;

use outpost::{Action, Design, Notice, OutpostPlugin, Site, Walk};

use crate::playing::{Game, island};
use crate::*;
use wold_testkit::server::{Reply, Server};

const MEBIBYTES: [(Pool, u64); 5] = [
    (Pool::TERRAIN, 48),
    (Pool::VEGETATION, 32),
    (Pool::MESHES, 12),
    (Pool::TEXTURES, 6),
    (Pool::GAME, 8),
];
const SECONDS_BETWEEN_DEEDS: f32 = 0.5;

fn deed(game: &mut Game, turn: i32) -> Vec<Action> {
    let lot = |which: i32| noise::unit(7, turn, which);
    let (feet, heading) = (game.feet().xz(), Vec2::from_angle(6.3 * lot(1)));
    let site = Site { at: game.local(feet + 20.0 * heading), yaw: 6.3 * lot(2) };
    match turn % 40 {
        0 => vec![Action::Travel((4.0 * lot(0)) as usize)],
        20 => {
            game.stage.app.world_mut().entity_mut(game.player).insert(Walk {
                velocity: 80.0 * heading,
                climb: 12.0,
                jumps: false,
            });
            vec![Action::Fly]
        }
        1 => {
            game.stage.app.world_mut().entity_mut(game.player).insert(Walk::default());
            Vec::new()
        }
        _ => match (8.0 * lot(0)) as u32 {
            0 => vec![Action::Build(Design::Prefab("cottage".into()), site)],
            1 => vec![Action::Build(Design::Prefab("pool".into()), site)],
            2 => vec![Action::Build(Design::Road(40.0), site)],
            3 => game
                .standing(feet, 90.0)
                .first()
                .map(|tree| Action::Fell(tree.id))
                .into_iter()
                .collect(),
            4 if turn % 3 == 0 => vec![Action::Sow(["oak", "birch"], site.at)],
            _ => vec![Action::Undo],
        },
    }
}

#[test]
#[ignore = "it takes ten minutes"]
fn no_gap_no_budget_passed_and_no_growth() {
    let seconds: f32 =
        std::env::var("WOLD_SOAK_SECONDS").map_or(600.0, |seconds| seconds.parse().unwrap());
    let (folder, requests) = (tempfile::tempdir().unwrap(), AtomicI32::new(0));
    wold_bake::pack(&wold_baked::BakedWorld::open(island()).unwrap(), folder.path(), &|_, _, _| ())
        .unwrap();
    let replies =
        [Reply::Failing, Reply::Missing, Reply::CutOff, Reply::Slow, Reply::Slow, Reply::Slow];
    let server = Server::start(folder.path(), move |_| {
        replies
            .get((20.0 * noise::unit(3, requests.fetch_add(1, Relaxed), 0)) as usize)
            .copied()
            .unwrap_or(Reply::Whole)
    })
    .unwrap();
    let plugin = OutpostPlugin {
        world: format!("{}/world.wold", server.address),
        save_file: "unused".into(),
    };
    let mut game = Game::start_with(Backend::NoOp, [1280, 720], plugin, |app| {
        let mut budgets = Budgets::default();
        MEBIBYTES.iter().for_each(|&(pool, size)| {
            budgets.set(pool, Limits { soft: size << 19, hard: size << 20 }).unwrap()
        });
        app.insert_resource(budgets).insert_resource(TimeUpdateStrategy::Automatic);
    });
    let (start, mut turn, mut count) = (Instant::now(), 0, 0);
    let (mut memory, mut done, mut fullest) =
        (Vec::new(), std::collections::BTreeMap::<String, u32>::new(), [0; 5]);
    while start.elapsed().as_secs_f32() < seconds {
        let acts = start.elapsed().as_secs_f32() > turn as f32 * SECONDS_BETWEEN_DEEDS;
        if acts {
            let actions = deed(&mut game, turn);
            game.stage.app.world_mut().resource_mut::<Notice>().0.clear();
            game.stage.app.world_mut().write_message_batch(actions);
            memory.push(memory_stats::memory_stats().unwrap().physical_mem >> 20);
            turn += 1;
        }
        game.stage.frame().unwrap();
        count += 1;
        if acts {
            *done.entry(game.stage.app.world().resource::<Notice>().0.clone()).or_default() += 1;
        }
        let (ground, plants) = (game.stage.status(), game.stage.vegetation());
        assert!(
            ground.covers_world && ground.draws > 0,
            "a gap in frame {count}, at {}",
            game.feet()
        );
        for (&(pool, size), fullest) in MEBIBYTES.iter().zip(&mut fullest) {
            let held = if pool == Pool::TERRAIN {
                ground.resident_bytes
            } else if pool == Pool::VEGETATION {
                plants.resident_bytes
            } else {
                with_objects(&mut game.stage, |objects| objects.held_bytes(pool))
            };
            assert!(held <= size << 20, "{} holds {held} bytes in frame {count}", pool.name());
            *fullest = (*fullest).max(100 * held / (size << 20));
        }
    }
    let peaks: Vec<usize> =
        memory.chunks(memory.len().div_ceil(5)).map(|fifth| *fifth.iter().max().unwrap()).collect();
    println!(
        "{count} frames; {} MiB fetched; each pool's peak in %: {fullest:?}; the process's peak in each fifth, in MiB: {peaks:?}\n{done:#?}",
        server.bytes_sent() >> 20
    );
    assert!(
        ["Built", "Felled", "Undone", "Flying"].iter().all(|notice| done.contains_key(*notice))
    );
    // The first fifths see each place, and compile each shader, for the first time.
    assert!(peaks[4] * 100 <= peaks[1].max(peaks[2]) * 105, "{peaks:?}");
}
