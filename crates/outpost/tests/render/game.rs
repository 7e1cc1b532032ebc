//! Outpost on the sample island.

use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::Instant;

use bevy::prelude::*;
use bevy_wold::physics::AwaitsGround;
use bevy_wold::prelude::*;
use outpost::{Action, Cursor, Design, Notice, Orbit, OutpostPlugin, Player, Site, Tool, Walk};
use wold::gui::{Backend, Stage};

use crate::*;

const CASTLE: Vec2 = vec2(2784.0, 6528.0);

/// The baked island, made once.
fn island() -> &'static Path {
    static BAKED: OnceLock<PathBuf> = OnceLock::new();
    BAKED.get_or_init(|| {
        bake_island(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("outpost_island"), false)
    })
}

fn bake_island(folder: &Path, is_bare: bool) -> PathBuf {
    fs::remove_dir_all(folder).ok();
    let mut island = wold_source::NewWorld::default();
    (island.size, island.seed, island.bare) = (wold_sample::SIZE, wold_sample::SEED, is_bare);
    (island.more_toml, island.files) = (wold_sample::MORE_TOML.into(), wold_sample::files());
    wold_source::create(folder, &island).unwrap();
    bake(folder);
    folder.join("baked")
}

struct Game {
    stage: Stage,
    player: Entity,
}

impl Game {
    fn start(backend: Backend, size: [u32; 2], save_file: PathBuf) -> Self {
        let mut stage = Stage::new(island(), size, backend, |app| {
            app.add_plugins(OutpostPlugin { save_file })
                .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
        })
        .unwrap();
        stage
            .app
            .world_mut()
            .entity_mut(stage.camera)
            .insert((Orbit::default(), IsDefaultUiCamera));
        stage.settle().unwrap();
        let world = stage.app.world_mut();
        let player = world.query_filtered::<Entity, With<Player>>().single(world).unwrap();
        let mut game = Self { stage, player };
        game.wait();
        game
    }

    fn wait(&mut self) {
        self.stage.settle().unwrap();
        let is_ready = |world: &World| {
            world.get::<AwaitsGround>(self.player).is_none()
                && world.get::<Player>(self.player).unwrap().is_grounded
        };
        self.stage.run_until(|stage| is_ready(stage.app.world())).unwrap();
    }

    fn local(&self, at: Vec2) -> Vec2 {
        at - self.stage.app.world().resource::<WorldOrigin>().0.as_vec2()
    }

    fn feet(&self) -> Vec3 {
        self.stage
            .app
            .world()
            .resource::<WorldOrigin>()
            .to_world(place_of(&self.stage, self.player))
            .as_vec3()
            - Vec3::Y * Player::HEIGHT / 2.0
    }

    /// Returns whether it got there.
    fn walk_to(&mut self, goal: Vec2) -> bool {
        for _ in 0..(self.feet().xz().distance(goal) * 12.0) as usize + 60 {
            let velocity = ((goal - self.feet().xz()) * 16.0).clamp_length_max(8.0);
            self.stage
                .app
                .world_mut()
                .entity_mut(self.player)
                .insert(Walk { velocity, jumps: false });
            self.stage.frame().unwrap();
        }
        self.stage.app.world_mut().entity_mut(self.player).insert(Walk::default());
        self.feet().xz().distance(goal) < 0.2
    }

    #[track_caller]
    fn act(&mut self, action: Action, notice: &str) {
        self.stage.app.world_mut().write_message(action);
        self.stage.frame().unwrap();
        assert_eq!(self.stage.app.world().resource::<Notice>().0, notice);
    }

    fn build(&mut self, design: Design, at: Vec2, yaw: f32) -> ObjectId {
        drain::<ObjectChanged>(&mut self.stage);
        self.act(Action::Build(design, Site { at: self.local(at), yaw }), "Built");
        drain::<ObjectChanged>(&mut self.stage)[0].0.id()
    }

    fn heights(&mut self) -> Vec<Option<f64>> {
        let places = wold_core::Rect::sized([2820, 6400], 90, 90)
            .points()
            .map(|[x, z]| bevy::math::DVec2::new(x.into(), z.into()) + 0.3);
        with_ground(&mut self.stage, |ground| places.map(|at| ground.height_f64(at)).collect())
    }
}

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
    let deadline = Instant::now() + Duration::from_secs(240);
    while !Save::read(&file).is_ok_and(|save| save.changes().any(is_house)) {
        assert!(
            Instant::now() < deadline && game.0.try_wait().unwrap().is_none(),
            "no house was saved"
        );
        xdotool("search --name ^Outpost$ windowsize 320 240 windowmove 0 0 windowfocus");
        xdotool(
            "key Escape sleep 0.6 key 1 mousemove 60 150 sleep 0.6 mousedown 1 sleep 0.6 mouseup 1 key F5 sleep 0.6",
        );
    }
}
