//! Takes areas of sound through the whole pipeline, with the game's own `wold`.

mod manual;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use ambience::{AmbiencePlugin, NAME, SoundArea};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::{ContentItem, ObjectId};
use tempfile::TempDir;
use wold_testkit::{server_app, settle_server, spawn_world};

const LAYER: &str = r#"[[ambience]]
id = "brook"
at = [100, 100]
sound = "sounds/brook.ogg"
radius = 30

[[ambience]]
id = "cliff"
at = [900, 900]
"#;

fn run(folder: &Path, program: &str, arguments: &str) -> Output {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments.split(' '));
    command.env("GIT_CONFIG_GLOBAL", folder.join("no-config")).env("GIT_CONFIG_NOSYSTEM", "1");
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "test")
            .env(format!("GIT_{role}_EMAIL"), "test@localhost");
    }
    command.output().unwrap()
}

fn succeed(folder: &Path, program: &str, arguments: &str) {
    let output = run(folder, program, arguments);
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
}

const WOLD: &str = env!("CARGO_BIN_EXE_ambience-wold");

/// A level world `w`, 7 m up, with [`LAYER`].
fn world_with_sounds() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), WOLD, "new w --bare --size 1000 --spacing 20 --flat 7");
    let manifest = folder.path().join("w/world.toml");
    let text = fs::read_to_string(&manifest).unwrap();
    fs::write(manifest, format!("content = [\"ambience\"]\n{text}")).unwrap();
    write_layer(&folder, LAYER);
    folder
}

fn write_layer(folder: &TempDir, text: &str) {
    fs::create_dir_all(folder.path().join("w/layers")).unwrap();
    fs::write(folder.path().join("w/layers/sounds.toml"), text).unwrap();
}

/// A game with a viewer at each x and z, and its world's entity, once that has loaded.
fn game(baked: &Path, places: &[f32]) -> (App, Entity) {
    let mut app = server_app(baked);
    app.add_plugins(AmbiencePlugin);
    for &at in places {
        app.world_mut().spawn((Viewer::default(), Transform::from_xyz(at, 9.0, at)));
    }
    let world = spawn_world(app.world_mut(), "world.wold");
    settle_server(&mut app);
    (app, world)
}

fn spawned(app: &mut App, id: &str) -> Option<(Entity, SoundArea)> {
    let mut areas = app.world_mut().query::<(Entity, &ContentItem, &SoundArea)>();
    let found = areas.iter(app.world()).find(|(_, item, _)| item.0 == ObjectId::new(id));
    found.map(|(entity, _, area)| (entity, area.clone()))
}

#[test]
fn areas_near_a_viewer_stream_from_a_bake_and_from_a_pack() {
    let folder = world_with_sounds();
    for command in ["bake w", "pack w -o packed", "check w", "check packed"] {
        succeed(folder.path(), WOLD, command);
    }
    for baked in ["w/baked", "packed"] {
        let (mut app, world) = game(&folder.path().join(baked), &[100.0]);
        let (_, brook) = spawned(&mut app, "brook").unwrap();
        let sound = "sounds/brook.ogg".to_owned();
        assert_eq!(
            brook,
            SoundArea { position: [100.0, 7.0, 100.0], radius: 30.0, sound, volume: 1.0 }
        );
        assert_eq!(spawned(&mut app, "cliff"), None);

        let mut viewers = app.world_mut().query_filtered::<&mut Transform, With<Viewer>>();
        viewers.single_mut(app.world_mut()).unwrap().translation = vec3(900.0, 9.0, 900.0);
        settle_server(&mut app);
        assert!(spawned(&mut app, "brook").is_none() && spawned(&mut app, "cliff").is_some());

        app.world_mut().despawn(world);
        assert_eq!(spawned(&mut app, "cliff"), None);
    }
}

#[test]
fn a_small_budget_keeps_the_nearest() {
    let folder = world_with_sounds();
    succeed(folder.path(), WOLD, "bake w");
    // One viewer is in the brook's area, and the other is some metres from the cliff's.
    let (mut app, world) = game(&folder.path().join("w/baked"), &[100.0, 860.0]);
    let pool = Pool::new(NAME);
    let held = |app: &App| app.world().get::<WorldStatus>(world).unwrap().held_bytes()[&pool];
    assert!(spawned(&mut app, "cliff").is_some());

    let limit = held(&app) - 1;
    app.world_mut()
        .resource_mut::<Budgets>()
        .set(pool, Limits { soft: limit, hard: limit })
        .unwrap();
    settle_server(&mut app);
    assert!(held(&app) <= limit);
    assert!(spawned(&mut app, "brook").is_some() && spawned(&mut app, "cliff").is_none());
}

#[test]
fn a_new_bake_respawns_only_the_chunk_that_it_changed() {
    let folder = world_with_sounds();
    succeed(folder.path(), WOLD, "bake w");
    let (mut app, _) = game(&folder.path().join("w/baked"), &[100.0, 900.0]);
    app.init_resource::<LiveReload>();
    let cliff = spawned(&mut app, "cliff");

    write_layer(&folder, &LAYER.replace("radius = 30", "radius = 45"));
    succeed(folder.path(), WOLD, "bake w");
    let start = Instant::now();
    while spawned(&mut app, "brook").expect("the old one stays until the new is in").1.radius
        != 45.0
    {
        app.update();
        assert!(start.elapsed() < Duration::from_secs(300), "the new bake never showed");
    }
    assert_eq!(spawned(&mut app, "cliff"), cliff);
}

#[test]
fn a_value_out_of_range_is_refused_with_its_line() {
    let folder = world_with_sounds();
    write_layer(&folder, &LAYER.replace("radius = 30", "radius = 900"));
    let output = run(folder.path(), WOLD, "bake w");
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains("sounds.toml:5"), "{message}");
    assert!(message.contains("`radius` is not from 1 to 500"), "{message}");
}

#[test]
fn edits_to_neighbouring_lines_of_one_area_merge() {
    let folder = world_with_sounds();
    let git = |arguments: &str| succeed(folder.path(), "git", arguments);
    git("init -q -b main");
    succeed(folder.path(), WOLD, "git-setup w");
    git("add -A");
    git("commit -q -m start");
    git("checkout -q -b teammate");
    write_layer(&folder, &LAYER.replace("brook.ogg", "river.ogg"));
    git("commit -q -a -m sound");
    git("checkout -q main");
    write_layer(&folder, &LAYER.replace("radius = 30", "radius = 45"));
    git("commit -q -a -m radius");
    git("merge -q --no-edit teammate");

    let merged = fs::read_to_string(folder.path().join("w/layers/sounds.toml")).unwrap();
    assert_eq!(
        merged,
        LAYER.replace("brook.ogg", "river.ogg").replace("radius = 30", "radius = 45")
    );
}
