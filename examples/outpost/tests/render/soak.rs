//! A long run of Outpost under tight budgets, from a server that is slow and fails. `./dev soak` runs it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Instant;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use bevy_wold::sky::{Clock, Weather, WeatherKind};
use outpost::{Action, Barrel, Design, Notice, OutpostPlugin, Walk};
use wold_baked::BakedWorld;
use wold_core::noise;
use wold_testkit::ScratchFolder;
use wold_testkit::prelude::*;
use wold_testkit::web_server::{Reply, WebServer};

use crate::playing::{Game, bake_island, prefab};

const MEBIBYTE: u64 = 1 << 20;
/// Each pool's hard limit. Its soft limit is half of that.
const HARD_LIMITS: [(Pool, u64); 6] = [
    (Pool::TERRAIN, 36 * MEBIBYTE),
    (Pool::GROUND_TEXTURES, 12 * MEBIBYTE),
    (Pool::VEGETATION, 32 * MEBIBYTE),
    (Pool::MESHES, 12 * MEBIBYTE),
    (Pool::TEXTURES, 6 * MEBIBYTE),
    (Pool::GAME, 8 * MEBIBYTE),
];
const SECONDS_PER_TURN: f32 = 0.5;
/// A camp beside Eastmere, which comes and goes with a switch.
const CAMP_LAYER: &str = r#"when = "camp"

[[object]]
id = "camp_house"
prefab = "cottage"
at = [4590, 6300]

[[area]]
id = "camp_ground"
polygon = [[4560, 6270], [4620, 6270], [4620, 6330], [4560, 6330]]
clear_all = true
"#;

/// Packs the sample island with the [`CAMP_LAYER`] added.
fn pack_island_with_camp() -> ScratchFolder {
    let scratch = ScratchFolder::default();
    let source = scratch.path("island");
    let baked = bake_island(&source, false);
    scratch.write("island/layers/camp.toml", CAMP_LAYER);
    wold_testkit::bake(&source, &baked);

    let pack = ScratchFolder::default();
    wold_bake::pack(&BakedWorld::open(baked).unwrap(), pack.root(), &|_, _, _| ()).unwrap();
    pack
}

/// Serves a folder. Of every twenty requests, about three fail and three are slow.
fn unreliable_server(folder: &Path) -> WebServer {
    let requests = AtomicI32::new(0);
    let choose_reply = move |_: &str| {
        let request = requests.fetch_add(1, Ordering::Relaxed);
        match (20.0 * noise::unit(3, request, 0)) as u32 {
            0 => Reply::Failing,
            1 => Reply::Missing,
            2 => Reply::CutOff,
            3..6 => Reply::Slow,
            _ => Reply::Whole,
        }
    };
    WebServer::start(folder, choose_reply).unwrap()
}

/// Steers the player for one turn, and chooses its action.
///
/// In each forty turns it travels somewhere, plays there on foot, and then plays in flight.
fn choose_action(game: &mut Game, turn: i32) -> Option<Action> {
    let [choice, heading, yaw] = [0, 1, 2].map(|draw| noise::unit(7, turn, draw));
    let heading = Vec2::from_angle(6.3 * heading);
    let feet = game.feet().xz();
    let site = game.site(feet + 20.0 * heading, 6.3 * yaw);
    match turn % 40 {
        0 => Some(Action::Travel((4.0 * choice) as usize)),
        1 => {
            game.steer(Walk::default());
            None
        }
        20 => {
            // Bodies keep their ground whatever the budget, so none is left behind.
            for barrel in game.entities_with::<Barrel>() {
                game.world_mut().despawn(barrel);
            }
            game.steer(Walk { velocity: 80.0 * heading, climb: 12.0, jumps: false });
            Some(Action::Fly)
        }
        _ => match (11.0 * choice) as u32 {
            0 => Some(Action::Build(prefab("cottage"), site)),
            1 => Some(Action::Build(prefab("pool"), site)),
            2 => Some(Action::Build(Design::Road(40.0), site)),
            3 => game.standing(feet, 90.0).first().map(|tree| Action::Fell(tree.id)),
            4 if turn % 3 == 0 => Some(Action::Sow(["oak", "birch"], site.at)),
            5 => Some(Action::Build(prefab("pond"), site)),
            6 if turn % 40 < 20 => Some(Action::Throw),
            _ => Some(Action::Undo),
        },
    }
}

/// Moves the clock on, and now and then changes the weather, the season or the camp's switch.
fn change_surroundings(game: &mut Game, turn: usize) {
    let mut clock = game.world_mut().resource_mut::<Clock>();
    clock.hour += 0.25;
    if turn.is_multiple_of(30) {
        clock.day += 91;
    }
    let hours = clock.hours();
    if turn.is_multiple_of(13) {
        let kind = WeatherKind::ALL[turn / 13 % WeatherKind::ALL.len()];
        game.world_mut().resource_mut::<Weather>().change_to(kind, hours);
    }
    if turn.is_multiple_of(7) {
        game.with_objects(|objects| objects.set_switch("camp", turn.is_multiple_of(14)));
    }
}

fn held_bytes(game: &mut Game, pool: Pool) -> u64 {
    if pool == Pool::TERRAIN || pool == Pool::GROUND_TEXTURES {
        let world = game.entity_with::<WoldWorld>();
        game.get::<WorldStatus>(world).held_bytes().get(&pool).copied().unwrap_or(0)
    } else if pool == Pool::VEGETATION {
        game.vegetation().resident_bytes
    } else {
        game.with_objects(|objects| objects.held_bytes(pool))
    }
}

/// What has happened so far.
#[derive(Default)]
struct Record {
    frames: u64,
    /// The process's memory in MiB, at each turn.
    memory: Vec<usize>,
    /// How often the game has said each thing.
    notices: BTreeMap<String, u32>,
    /// The most that each pool has held, in percent of its hard limit.
    pool_peaks: BTreeMap<String, u64>,
}

impl Record {
    /// Runs a frame, and checks that the ground has no gap and that no pool is past its limit.
    fn run_frame(&mut self, game: &mut Game) {
        game.frames(1);
        self.frames += 1;
        let frame = self.frames;
        let ground = game.status();
        assert!(
            ground.covers_world && ground.draws > 0,
            "a gap in frame {frame}, at {}",
            game.feet()
        );
        for (pool, limit) in HARD_LIMITS {
            let held = held_bytes(game, pool);
            assert!(held <= limit, "{} holds {held} bytes in frame {frame}", pool.name());
            let peak = self.pool_peaks.entry(pool.name().into()).or_default();
            *peak = (*peak).max(100 * held / limit);
        }
    }

    /// Does the player's next action, and runs its frame.
    fn run_turn(&mut self, game: &mut Game) {
        let turn = self.memory.len();
        change_surroundings(game, turn);
        let action = choose_action(game, turn as i32);
        game.app.insert_resource(Notice::default());
        game.world_mut().write_message_batch(action);
        self.memory.push(memory_stats::memory_stats().unwrap().physical_mem >> 20);
        self.run_frame(game);
        *self.notices.entry(game.notice().into()).or_default() += 1;
    }
}

#[test]
#[ignore = "it takes ten minutes"]
fn no_gap_no_budget_passed_and_no_growth() {
    let seconds = std::env::var("WOLD_SOAK_SECONDS").map_or(600.0, |text| text.parse().unwrap());
    let pack = pack_island_with_camp();
    let server = unreliable_server(pack.root());
    let plugin = OutpostPlugin { world: server.manifest_url(), save_file: "unused".into() };
    let mut game = Game::start_with(Backend::NoOp, [1280, 720], plugin, |app| {
        app.insert_resource(TimeUpdateStrategy::Automatic);
        for (pool, hard) in HARD_LIMITS {
            app.set_budget(pool, Limits { soft: hard / 2, hard });
        }
    });

    let mut record = Record::default();
    let start = Instant::now();
    while start.elapsed().as_secs_f32() < seconds {
        let turns = record.memory.len();
        if start.elapsed().as_secs_f32() > turns as f32 * SECONDS_PER_TURN {
            record.run_turn(&mut game);
        } else {
            record.run_frame(&mut game);
        }
    }

    let fifths = record.memory.chunks(record.memory.len().div_ceil(5));
    let peaks: Vec<usize> = fifths.map(|fifth| *fifth.iter().max().unwrap()).collect();
    println!("{} frames; {} MiB fetched", record.frames, server.bytes_sent() / MEBIBYTE);
    println!("each pool's peak in %: {:?}", record.pool_peaks);
    println!("the process's peak in each fifth, in MiB: {peaks:?}");
    println!("{:#?}", record.notices);
    for notice in ["Built", "Felled", "Thrown", "Undone", "Flying"] {
        assert!(record.notices.contains_key(notice), "nothing was `{notice}`");
    }
    // The first fifths see each place, and compile each shader, for the first time.
    let [_, second, third, _, last] = peaks[..] else { panic!("the run was too short") };
    assert!(last * 100 <= second.max(third) * 105, "{peaks:?}");
}
