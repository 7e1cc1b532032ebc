//! Plays Outpost on the sample island, with no window.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::physics::AwaitsGround;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::Standing;
use outpost::{Action, Design, Notice, Orbit, OutpostPlugin, Player, Site, Walk};
use wold_testkit::prelude::*;
use wold_testkit::{PHYSICS_STEP, bake};

/// The folder of the baked sample island, which all tests of one run share.
///
/// Each test is a process of its own, so the first to take a lock makes the island.
pub fn island() -> PathBuf {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folder = scratch.join("outpost_island");
    let lock = File::create(scratch.join("outpost_island.lock")).unwrap();
    lock.lock().unwrap();

    let this_run = std::env::var("NEXTEST_RUN_ID").unwrap_or(std::process::id().to_string());
    let run_file = folder.join("made_in_run.txt");
    if !fs::read_to_string(&run_file).is_ok_and(|run| run == this_run) {
        fs::remove_dir_all(&folder).ok();
        bake_island(&folder, false);
        fs::write(run_file, this_run).unwrap();
    }
    folder.join("baked")
}

/// Makes the sample island in `folder`, and returns the folder of its bake. A bare one has no vegetation.
pub fn bake_island(folder: &Path, is_bare: bool) -> PathBuf {
    wold::gui::make_island(folder, is_bare).unwrap();
    let baked = folder.join("baked");
    bake(folder, &baked);
    baked
}

/// A running game, in which each frame is one step of physics. Its methods take places in world metres.
#[derive(Deref, DerefMut)]
pub struct Game {
    #[deref]
    headless: HeadlessApp,
    pub player: Entity,
}

impl Game {
    /// Starts on the [`island`], and waits for the player to stand on it.
    pub fn start(backend: Backend, size: [u32; 2], save_file: PathBuf) -> Self {
        let plugin = OutpostPlugin { world: "world.wold".into(), save_file };
        Self::start_with(backend, size, plugin, |_| ())
    }

    /// Starts with the game's own `plugin`, after which `build` may change the app.
    pub fn start_with(
        backend: Backend,
        size: [u32; 2],
        plugin: OutpostPlugin,
        build: impl FnOnce(&mut App),
    ) -> Self {
        let mut headless = HeadlessApp::new(&island(), size, backend, |app| {
            app.add_plugins(plugin);
            app.set_frame_time(PHYSICS_STEP);
            build(app);
        })
        .unwrap();
        headless.set_on_camera((Orbit::default(), IsDefaultUiCamera));
        headless.settle().unwrap();
        let player = headless.entity_with::<Player>();
        let mut game = Self { headless, player };
        game.wait();
        game
    }

    /// Runs until all has loaded and the player stands on something.
    pub fn wait(&mut self) {
        let player = self.player;
        self.settle().unwrap();
        self.wait_until(|app| {
            !app.has::<AwaitsGround>(player) && app.get::<Player>(player).is_grounded
        });
    }

    /// A place relative to the floating origin.
    pub fn local(&self, at: Vec2) -> Vec2 {
        at - self.resource::<WorldOrigin>().0.as_vec2()
    }

    /// A building site.
    pub fn site(&self, at: Vec2, yaw: f32) -> Site {
        Site { at: self.local(at), yaw }
    }

    /// Where an entity is, in world metres.
    pub fn world_position(&self, entity: Entity) -> Vec3 {
        self.resource::<WorldOrigin>().to_world(self.position(entity)).as_vec3()
    }

    /// Where the player's feet are, in world metres.
    pub fn feet(&self) -> Vec3 {
        self.world_position(self.player) - Vec3::Y * Player::HEIGHT / 2.0
    }

    /// Sets what the player is trying to do, as the keys would.
    pub fn steer(&mut self, walk: Walk) {
        self.headless.insert(self.player, walk);
    }

    /// Runs straight at a place for long enough to reach it, and returns whether the player got there.
    pub fn walk_to(&mut self, goal: Vec2) -> bool {
        let frames = 60 + (12.0 * self.feet().xz().distance(goal)) as usize;
        for _ in 0..frames {
            let velocity = ((goal - self.feet().xz()) * 16.0).clamp_length_max(8.0);
            self.steer(Walk { velocity, ..default() });
            self.frames(1);
        }
        self.steer(Walk::default());
        self.feet().xz().distance(goal) < 0.2
    }

    /// Walks to each of some places in turn, and checks that the player gets there.
    #[track_caller]
    pub fn walk_along(&mut self, path: &[Vec2]) {
        for &goal in path {
            assert!(self.walk_to(goal), "on the way to {goal}, it stopped at {}", self.feet());
        }
    }

    /// What the game has said of the latest action.
    pub fn notice(&self) -> &str {
        &self.resource::<Notice>().0
    }

    /// Does something, and checks what the game says of it in the next frame.
    #[track_caller]
    pub fn act(&mut self, action: Action, notice: &str) {
        self.world_mut().write_message(action);
        self.frames(1);
        assert_eq!(self.notice(), notice);
    }

    /// Builds something, and returns its id.
    #[track_caller]
    pub fn build(&mut self, design: Design, at: Vec2, yaw: f32) -> ObjectId {
        self.drain::<ObjectChanged>();
        self.act(Action::Build(design, self.site(at, yaw)), "Built");
        let ObjectChanged(change) = self.drain().remove(0);
        change.id()
    }

    /// The trees, bushes and rocks around a place, the nearest first.
    pub fn standing(&mut self, at: Vec2, radius: f32) -> Vec<Standing> {
        let at = self.local(at);
        self.plants_near(at, radius)
    }

    /// The ground's heights over the 90 m square where the tests build, beside the castle.
    pub fn heights(&mut self) -> Vec<Option<f64>> {
        let square = wold_core::Rect::sized([2820, 6400], 90, 90);
        let places = square.points().map(|[x, z]| DVec2::new(x.into(), z.into()) + 0.3);
        self.with_ground(|ground| places.map(|at| ground.height_f64(at)).collect())
    }
}

/// One of the island's prefabs, to build.
pub fn prefab(name: &str) -> Design {
    Design::Prefab(name.into())
}
