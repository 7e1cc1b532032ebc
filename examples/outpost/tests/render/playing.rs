//! Plays Outpost on the sample island, with no window.

use std::sync::OnceLock;

use bevy::prelude::*;
use bevy_wold::physics::AwaitsGround;
use bevy_wold::prelude::*;
use outpost::{Action, Design, Notice, Orbit, OutpostPlugin, Player, Site, Walk};
use wold_headless::{Backend, HeadlessApp};

use crate::*;

/// The baked island, made once.
pub fn island() -> &'static Path {
    static BAKED: OnceLock<PathBuf> = OnceLock::new();
    BAKED.get_or_init(|| {
        bake_island(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("outpost_island"), false)
    })
}

pub fn bake_island(folder: &Path, is_bare: bool) -> PathBuf {
    fs::remove_dir_all(folder).ok();
    wold::gui::make_island(folder, is_bare).unwrap();
    bake(folder);
    folder.join("baked")
}

pub struct Game {
    pub stage: HeadlessApp,
    pub player: Entity,
}

impl Game {
    pub fn start(backend: Backend, size: [u32; 2], save_file: PathBuf) -> Self {
        Self::start_with(
            backend,
            size,
            OutpostPlugin { world: "world.wold".into(), save_file },
            |_| (),
        )
    }

    pub fn start_with(
        backend: Backend,
        size: [u32; 2],
        plugin: OutpostPlugin,
        build: impl FnOnce(&mut App),
    ) -> Self {
        let mut stage = HeadlessApp::new(island(), size, backend, |app| {
            build(
                app.add_plugins(plugin).insert_resource(TimeUpdateStrategy::ManualDuration(FRAME)),
            );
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

    pub fn wait(&mut self) {
        self.stage.settle().unwrap();
        let is_ready = |world: &World| {
            world.get::<AwaitsGround>(self.player).is_none()
                && world.get::<Player>(self.player).unwrap().is_grounded
        };
        self.stage.run_until(|stage| is_ready(stage.app.world())).unwrap();
    }

    pub fn local(&self, at: Vec2) -> Vec2 {
        at - self.stage.app.world().resource::<WorldOrigin>().0.as_vec2()
    }

    pub fn feet(&self) -> Vec3 {
        self.stage
            .app
            .world()
            .resource::<WorldOrigin>()
            .to_world(place_of(&self.stage, self.player))
            .as_vec3()
            - Vec3::Y * Player::HEIGHT / 2.0
    }

    /// Returns whether it got there.
    pub fn walk_to(&mut self, goal: Vec2) -> bool {
        for _ in 0..(self.feet().xz().distance(goal) * 12.0) as usize + 60 {
            let velocity = ((goal - self.feet().xz()) * 16.0).clamp_length_max(8.0);
            self.stage
                .app
                .world_mut()
                .entity_mut(self.player)
                .insert(Walk { velocity, ..default() });
            self.stage.frame().unwrap();
        }
        self.stage.app.world_mut().entity_mut(self.player).insert(Walk::default());
        self.feet().xz().distance(goal) < 0.2
    }

    #[track_caller]
    pub fn act(&mut self, action: Action, notice: &str) {
        self.stage.app.world_mut().write_message(action);
        self.stage.frame().unwrap();
        assert_eq!(self.stage.app.world().resource::<Notice>().0, notice);
    }

    pub fn build(&mut self, design: Design, at: Vec2, yaw: f32) -> ObjectId {
        drain::<ObjectChanged>(&mut self.stage);
        self.act(Action::Build(design, Site { at: self.local(at), yaw }), "Built");
        drain::<ObjectChanged>(&mut self.stage)[0].0.id()
    }

    /// The trees, bushes and rocks around a place in world metres, the nearest first.
    pub fn standing(&mut self, at: Vec2, radius: f32) -> Vec<bevy_wold::vegetation::Standing> {
        let (at, world) = (self.local(at), self.stage.app.world_mut());
        SystemState::<Vegetation>::new(world).get(world).unwrap().near(at, radius)
    }

    pub fn heights(&mut self) -> Vec<Option<f64>> {
        let places = wold_core::Rect::sized([2820, 6400], 90, 90)
            .points()
            .map(|[x, z]| bevy::math::DVec2::new(x.into(), z.into()) + 0.3);
        with_ground(&mut self.stage, |ground| places.map(|at| ground.height_f64(at)).collect())
    }
}
