//! Outpost on the sample island.

use std::process::{Child, Command, Stdio};
use std::time::Instant;

use bevy::input::ButtonState;
use bevy::input::mouse::MouseButtonInput;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use outpost::{Action, Cursor, Design, Notice, Orbit, Site, Tool, Walk};
use wold_headless::Backend;

use crate::playing::{Game, bake_island};
use crate::*;

const CASTLE: Vec2 = vec2(2784.0, 6528.0);

fn from_castle(metres: f32, degrees: f32) -> Vec2 {
    CASTLE + Vec2::from_angle(-degrees.to_radians()).rotate(Vec2::Y * metres)
}

#[test]
fn the_character_walks_through_the_gate_and_not_through_the_wall() {
    let mut game = Game::start(Backend::NoOp, [320, 240], "unused".into());
    assert!(
        game.walk_to(from_castle(85.0, 145.0)) && game.walk_to(from_castle(20.0, 145.0)),
        "it is at {}",
        game.feet()
    );
    assert!((game.feet().y - 28.5).abs() < 0.06, "it is at {}", game.feet());
    assert!(game.walk_to(from_castle(24.0, 115.0)) && !game.walk_to(from_castle(40.0, 105.0)));
    assert!(game.feet().xz().distance(CASTLE) < 32.0);
}

#[test]
fn what_is_built_can_be_moved_demolished_undone_saved_and_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.woldsave");
    let mut game = Game::start(Backend::NoOp, [320, 240], file.clone());
    let mut states = vec![game.heights()];
    let house = game.build(Design::Prefab("cottage".into()), vec2(2866.0, 6452.0), 0.0);
    states.push(game.heights());
    game.act(
        Action::Build(
            Design::Prefab("pool".into()),
            Site { at: game.local(vec2(2868.0, 6455.0)), yaw: 0.0 },
        ),
        "Something is in the way",
    );
    let pool = game.build(Design::Prefab("pool".into()), vec2(2858.0, 6436.0), 0.0);
    states.push(game.heights());
    let road = game.build(Design::Road(30.0), vec2(2880.0, 6470.0), 0.0);
    states.push(game.heights());
    game.wait();

    assert!(game.walk_to(vec2(2850.0, 6436.0)) && game.walk_to(vec2(2857.0, 6436.0)));
    let floor = game.feet().y;
    assert!(
        game.walk_to(vec2(2862.0, 6436.0)) && (game.feet().y - floor - 1.3).abs() < 0.1,
        "from {floor} to {}",
        game.feet()
    );
    for (id, at) in [(house, vec2(2890.0, 6440.0)), (road, vec2(2880.0, 6480.0))] {
        game.act(Action::Move(id, Site { at: game.local(at), yaw: 0.3 }), "Moved");
        states.push(game.heights());
    }
    game.act(Action::Save, "Saved");
    let (saved, place) = (game.heights(), game.feet());
    game.act(Action::Demolish(pool), "Demolished");
    states.push(game.heights());
    assert!(states.windows(2).all(|pair| pair[0] != pair[1]));
    for state in states.iter().rev().skip(1) {
        game.act(Action::Undo, "Undone");
        assert!(game.heights() == *state);
    }
    game.act(Action::Undo, "There is nothing to undo");
    assert_eq!(with_objects(&mut game.stage, |objects| objects.save().clone()), Save::default());
    for state in &states[1..] {
        game.act(Action::Redo, "Redone");
        assert!(game.heights() == *state);
    }

    let mut later = Game::start(Backend::NoOp, [320, 240], file);
    later.act(Action::Load, "Loaded");
    later.wait();
    assert!(
        later.heights() == saved && later.feet().distance(place) < 0.1,
        "{} against {place}",
        later.feet()
    );
}

#[test]
fn a_click_on_a_far_trunk_or_crown_fells_the_tree_and_one_above_it_does_not() {
    let mut game = Game::start(Backend::NoOp, [320, 240], "unused".into());
    let home = game.feet().xz();
    let is_far = |game: &Game, foot: Vec3| foot.xz().distance(game.local(home)) > 55.0;
    let mut trees = game.standing(home, 90.0).into_iter().filter(|one| one.height > 4.0);
    let tree = trees.find(|one| is_far(&game, one.transform.translation)).unwrap();
    let eye = tree.transform.translation + vec3(120.0, 90.0, 0.0);
    for (share, is_felled) in [(2.0, false), (0.15, true), (0.7, true)] {
        let aim = tree.transform.translation + Vec3::Y * tree.height * share;
        let ray = Some(Ray3d::new(eye, Dir3::new(aim - eye).unwrap()));
        let app = &mut game.stage.app;
        app.insert_resource(Tool::Demolish).insert_resource(Cursor { ray, ..default() });
        for state in [ButtonState::Pressed, ButtonState::Released] {
            let (button, window) = (MouseButton::Left, Entity::PLACEHOLDER);
            app.world_mut().write_message(MouseButtonInput { button, state, window });
        }
        frames(&mut game.stage, 3);
        let stands = game.standing(home, 90.0).iter().any(|one| one.id == tree.id);
        assert_eq!(stands, !is_felled, "at {share} of its height");
        game.stage.app.world_mut().write_message(Action::Undo);
        frames(&mut game.stage, 2);
        game.wait();
    }
}

fn villager(game: &mut Game) -> (Face, Vec2) {
    let world = game.stage.app.world_mut();
    let (face, place) = world.query::<(&Face, &GlobalTransform)>().single(world).unwrap();
    (face.clone(), world.resource::<WorldOrigin>().to_world(place.translation()).xz().as_vec2())
}

/// Runs a second of frames. Gives the most that a reaction showed, and how far the jaw moved.
fn watch_villager(game: &mut Game, reaction: &str) -> (f32, f32) {
    game.stage
        .run_until(|stage| {
            let world = stage.app.world_mut();
            world.query::<&Face>().single(world).unwrap().is_speaking()
        })
        .unwrap();
    let (mut most, mut jaw) = (0.0_f32, [1.0_f32, 0.0]);
    for _ in 0..64 {
        game.stage.frame().unwrap();
        let face = villager(game).0;
        most = face
            .reactions()
            .filter(|(name, _)| *name == reaction)
            .fold(most, |most, (_, weight)| most.max(weight));
        let world = game.stage.app.world_mut();
        let morphs = world.query::<&bevy::mesh::morph::MorphWeights>().iter(world).next().unwrap();
        let mesh = world.resource::<Assets<Mesh>>().get(morphs.first_mesh().unwrap()).unwrap();
        let open = morphs.weights()
            [mesh.morph_target_names().unwrap().iter().position(|name| name == "jawOpen").unwrap()];
        jaw = [jaw[0].min(open), jaw[1].max(open)];
    }
    (most, jaw[1] - jaw[0])
}

#[test]
fn a_day_of_flying_felling_breeding_and_meeting_is_all_there_after_quitting() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.woldsave");
    let mut game = Game::start(Backend::NoOp, [320, 240], file.clone());
    let (home, garden) = (game.feet(), vec2(2850.0, 6436.0));

    game.act(Action::Fly, "Flying");
    for (walk, count) in [
        (Walk { climb: 60.0, ..default() }, 64),
        (Walk { velocity: vec2(60.0, 0.0), ..default() }, 64),
        (Walk::default(), 8),
    ] {
        game.stage.app.world_mut().entity_mut(game.player).insert(walk);
        frames(&mut game.stage, count);
    }
    assert!(game.feet().y > home.y + 50.0 && game.feet().x > home.x + 20.0, "{}", game.feet());
    game.act(Action::Fly, "On foot");
    game.wait();
    assert!(game.feet().y < home.y + 20.0);
    game.act(Action::Travel(0), "The castle");
    game.wait();

    let tree = game.standing(home.xz(), 90.0).into_iter().find(|one| one.height > 4.0).unwrap().id;
    let stands = |game: &mut Game| {
        game.wait();
        game.standing(home.xz(), 90.0).iter().any(|one| one.id == tree)
    };
    game.act(Action::Fell(tree), "Felled");
    assert!(!stands(&mut game));
    game.act(Action::Undo, "Undone");
    assert!(stands(&mut game));
    game.act(Action::Redo, "Redone");

    game.act(Action::Sow(["willow", "cherry"], game.local(garden)), "Sown");
    let height_after = |game: &mut Game, seconds: usize| {
        frames(&mut game.stage, 64 * seconds);
        game.wait();
        game.standing(garden, 0.3).into_iter().find(|one| one.layer.is_empty()).unwrap().height
    };
    let (seedling, sapling) = (height_after(&mut game, 0), height_after(&mut game, 8));
    assert!(sapling > 1.5 * seedling, "from {seedling} to {sapling} m");
    let house = game.build(Design::Prefab("cottage".into()), vec2(2866.0, 6452.0), 0.0);

    game.act(Action::Give, "Nobody is near enough");
    game.act(Action::Travel(1), "Eastmere, and its fair");
    game.wait();
    assert!(
        game.feet().distance(home) > 1500.0
            && with_objects(&mut game.stage, |objects| objects.entity(house).is_none())
    );
    let (face, at) = villager(&mut game);
    assert_eq!(face.mood(), "calm");
    let ahead = game.stage.app.world().get::<Transform>(game.stage.camera).unwrap().forward().xz();
    assert!(ahead.angle_to(at - game.feet().xz()).abs() < 0.6, "the fair is out of view");
    assert!(
        game.walk_to(vec2(4513.0, 6233.0)) && game.walk_to(at + vec2(-1.2, 0.2)),
        "{} for {at}",
        game.feet()
    );
    assert_eq!(game.stage.app.world().resource::<Notice>().0, "\"Welcome to the fair!\"");
    frames(&mut game.stage, 128);
    for (action, words, reaction) in [
        (Action::Give, "\"For me? Thank you!\"", "pleased"),
        (Action::Strike, "\"Ow! Stop that!\"", "hit"),
    ] {
        game.act(action, words);
        let (shown, jaw) = watch_villager(&mut game, reaction);
        assert!(shown > 0.9 && jaw > 0.1, "{reaction}: {shown}, {jaw}");
    }
    assert_ne!(villager(&mut game).0.mood(), "calm");
    let world = game.stage.app.world_mut();
    assert_eq!(world.query::<&MeshMaterial3d<VideoMaterial>>().iter(world).count(), 1);
    let statue =
        with_objects(&mut game.stage, |objects| objects.entity(ObjectId::new("fair_ice_statue")))
            .unwrap();
    let world = game.stage.app.world_mut();
    assert!(world.query_filtered::<Entity, With<MeshMaterial3d<GlassMaterial>>>().iter(world).any(
        |part| {
            std::iter::successors(Some(part), |&part| Some(world.get::<ChildOf>(part)?.parent()))
                .any(|owner| owner == statue)
        }
    ));
    game.act(Action::Save, "Saved");
    let left_at = game.feet();
    drop(game);

    let mut later = Game::start(Backend::NoOp, [320, 240], file);
    later.act(Action::Load, "Loaded");
    later.wait();
    assert!(later.feet().distance(left_at) < 0.1, "{} against {left_at}", later.feet());
    later.act(Action::Travel(0), "The castle");
    assert!(!stands(&mut later) && height_after(&mut later, 0) >= sapling);
    assert!(with_objects(&mut later.stage, |objects| objects.entity(house).is_some()));
}

#[test]
fn the_grid_and_the_preview_are_drawn_on_the_ground() {
    let mut game = Game::start(
        Backend::Gpu,
        if std::env::var_os("WOLD_PICTURES").is_some() { [1280, 720] } else { [320, 180] },
        "unused".into(),
    );
    *game.stage.app.world_mut().get_mut::<Orbit>(game.stage.camera).unwrap() =
        Orbit { yaw: 2.75, pitch: 0.33, distance: 34.0 };
    game.build(Design::Prefab("cottage".into()), vec2(2856.0, 6460.0), -2.0);
    game.build(Design::Prefab("pool".into()), vec2(2855.0, 6441.0), 0.5);
    game.stage.settle().unwrap();
    let mut picture = |tool: Tool, at: Vec2| {
        let cursor = Cursor { at: Some(game.local(at)), yaw: 0.8, ray: None };
        game.stage.app.insert_resource(tool).insert_resource(cursor);
        game.stage.picture().unwrap()
    };
    let [plain, fits, refused] = [
        (Tool::Hands, 2829.0),
        (Tool::Prefab("townhouse"), 2829.0),
        (Tool::Prefab("townhouse"), 2850.0),
    ]
    .map(|(tool, x)| picture(tool, vec2(x, 6440.0)));
    keep("outpost", &fits);
    let gained = |picture: &RgbImage, channel: usize| {
        let lead =
            |pixel: &image::Rgb<u8>| i32::from(pixel[channel]) - i32::from(pixel[2 - channel]);
        picture.pixels().zip(plain.pixels()).filter(|(new, old)| lead(new) > lead(old) + 40).count()
            as f32
            / plain.pixels().len() as f32
    };
    assert!(
        gained(&fits, 2) > 0.005 && gained(&refused, 0) > 0.003 && gained(&fits, 0) < 0.001,
        "{:?}",
        [gained(&fits, 2), gained(&refused, 0), gained(&fits, 0)]
    );
}

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn keys_and_clicks_in_a_real_window_build_a_house_and_save_it() {
    use std::io::BufRead;

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.woldsave");
    let xvfb = Command::new("Xvfb")
        .args(["-displayfd", "1", "-screen", "0", "640x480x24"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn();
    let mut xvfb = Running(xvfb.expect("this test needs Xvfb"));
    let number =
        std::io::BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let display = [("DISPLAY", format!(":{number}"))];
    let mut game = Running(
        Command::new(env!("CARGO_BIN_EXE_outpost"))
            // With woods, a software driver takes longer over a frame than a click lasts.
            .arg(bake_island(&folder.path().join("island"), true))
            .arg(&file)
            .envs(display.clone())
            .env_remove("WAYLAND_DISPLAY")
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let xdotool = |line: &str| {
        Command::new("xdotool")
            .args(line.split(' '))
            .envs(display.clone())
            .output()
            .expect("this test needs xdotool")
    };
    let is_house =
        |change: Change| matches!(change, Change::Place { prefab, .. } if prefab == "cottage");
    let (deadline, mut pause) = (Instant::now() + Duration::from_secs(240), 0.6f32);
    while !Save::read(&file).is_ok_and(|save| save.changes().any(is_house)) {
        assert!(
            Instant::now() < deadline && game.0.try_wait().unwrap().is_none(),
            "no house was saved"
        );
        xdotool("search --name ^Outpost$ windowsize 320 240 windowmove 0 0 windowfocus");
        xdotool(&format!(
            "key Escape sleep {pause} key 1 mousemove 60 150 sleep {pause} mousedown 1 sleep {pause} mouseup 1 key F5 sleep {pause}",
        ));
        // Each step needs a frame of its own, and those are slow on a busy machine.
        pause = (pause * 1.3).min(5.0);
    }
}
