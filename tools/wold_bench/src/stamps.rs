//! What moving stamps cost, and whether that or the masks' memory grows with the world.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;
use wold_core::noise;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::process::execute;
use crate::rebuilding::Rebuilder;
use crate::table::{compare, mebibytes, report};
use crate::timing::{median, milliseconds_since};

/// The metres along each side of the world.
const SIZE: f32 = 8192.0;
/// How many pits move.
pub(crate) const MOVERS: i32 = 100;
/// Each pit's radius, in metres.
pub(crate) const RADIUS: f32 = 4.0;
/// Each pit's depth, in metres.
pub(crate) const DEPTH: f32 = 1.5;
/// The moving pits stay within this many metres each way of [`CENTRE`].
pub(crate) const SPREAD: f32 = 250.0;
pub(crate) const CENTRE: Vec2 = vec2(4400.0, 6050.0);
const ROUNDS: usize = 7;
const FRAMES_PER_TURN: usize = 20;

/// Where a moving pit is in a frame. Each circles at 6 m/s, at 60 frames a second.
pub(crate) fn mover_place(number: i32, frame: usize) -> Vec2 {
    let random = vec2(noise::unit(1, number, 0), noise::unit(1, number, 1));
    let middle = CENTRE + (random * 2.0 - 1.0) * (SPREAD - 20.0);
    middle + Vec2::from_angle(number as f32 + frame as f32 / 100.0) * 10.0
}

/// Where a pit that never moves is, anywhere in the world.
fn scattered_place(number: i32) -> Vec2 {
    vec2(noise::unit(2, number, 0), noise::unit(2, number, 1)) * SIZE
}

fn transform_at(place: Vec2) -> Transform {
    Transform::from_xyz(place.x, 0.0, place.y)
}

fn pit_at(place: Vec2) -> (Stamp, Transform) {
    (Stamp::circle(RADIUS).depth(DEPTH).material("gravel"), transform_at(place))
}

/// Bakes the island with as many pits in a layer as make `total` with those that move. Returns the folder.
fn bake_with_pits(scratch: &Path, total: i32) -> Result<PathBuf> {
    let mut layer = String::new();
    for number in MOVERS..total {
        let at = scattered_place(number).to_array();
        writeln!(layer, "[[stamp]]\nid = \"{number}\"\nat = {at:?}")?;
        writeln!(layer, "radius = {RADIUS}\ndepth = {DEPTH}\nmaterial = \"gravel\"")?;
    }
    fs::create_dir_all(scratch.join("island/layers"))?;
    fs::write(scratch.join("island/layers/pits.toml"), layer)?;
    execute(scratch, &format!("wold bake island -o baked{total}"))?;
    Ok(scratch.join(format!("baked{total}")))
}

/// An app with a sun that casts shadows, whose camera overlooks the moving pits from their edge.
fn overlook(baked: &Path, backend: Backend, build: impl FnOnce(&mut App)) -> Result<HeadlessApp> {
    let mut app = HeadlessApp::new(baked, [1280, 720], backend, build)?;
    let world = app.app.world_mut();
    world.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        Transform::default().looking_to(vec3(0.6, -0.5, -0.4), Vec3::Y),
    ));
    let pose = Pose {
        from: vec3(CENTRE.x, 50.0, CENTRE.y + SPREAD).into(),
        to: vec3(CENTRE.x, 15.0, CENTRE.y).into(),
    };
    world.entity_mut(app.camera).insert((pose.transform(default()), Msaa::Off));
    Ok(app)
}

/// How a contestant's pits move in each frame.
enum Motion {
    /// By moving these stamps' entities.
    Stamps(Vec<Entity>),
    /// By rebuilding meshes.
    Meshes(Rebuilder),
}

struct Contestant {
    app: HeadlessApp,
    motion: Motion,
}

impl Contestant {
    /// Wold, with `total` stamps on entities: those that move, and the rest spread over the whole world.
    fn with_stamps(baked: &Path, backend: Backend, total: i32) -> Result<Self> {
        let mut app = overlook(baked, backend, |app| {
            app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>());
        })?;
        let world = app.app.world_mut();
        world.spawn(WoldWorld(world.load_asset("world.wold")));
        let movers = (0..MOVERS.min(total)).map(|number| pit_at(mover_place(number, 0)));
        let movers = world.spawn_batch(movers).collect();
        world.spawn_batch((MOVERS..total).map(|number| pit_at(scattered_place(number))));
        app.settle()?;
        Ok(Self { app, motion: Motion::Stamps(movers) })
    }

    /// Bevy alone, with chunk meshes of `cells` a side.
    fn with_meshes(baked: &Path, cells: i32) -> Result<Self> {
        let mut app = overlook(baked, Backend::NoOp, |_| ())?;
        let rebuilder = Rebuilder::new(app.app.world_mut(), &BakedWorld::open(baked)?, cells)?;
        Ok(Self { app, motion: Motion::Meshes(rebuilder) })
    }

    /// The same contestant, with its pits left where they start.
    fn held_still(self) -> Self {
        Self { motion: Motion::Stamps(Vec::new()), ..self }
    }

    /// Moves the pits and runs a frame, and returns the milliseconds of both.
    fn time_frame(&mut self, frame: usize) -> Result<f64> {
        let start = Instant::now();
        let world = self.app.app.world_mut();
        match &mut self.motion {
            Motion::Stamps(movers) => {
                for (number, &entity) in (0..).zip(movers.iter()) {
                    world.entity_mut(entity).insert(transform_at(mover_place(number, frame)));
                }
            }
            Motion::Meshes(rebuilder) => rebuilder.move_pits(world, frame),
        }
        self.app.frame()?;
        Ok(milliseconds_since(start))
    }
}

/// Each contestant's median milliseconds for a frame. They take turns, of which the first is not counted.
fn race<const N: usize>(
    mut contestants: [Contestant; N],
    frames_per_turn: usize,
) -> Result<[f64; N]> {
    let mut times: [Vec<f64>; N] = std::array::from_fn(|_| Vec::new());
    for round in 0..=ROUNDS {
        for (contestant, times) in contestants.iter_mut().zip(&mut times) {
            for frame in round * frames_per_turn..(round + 1) * frames_per_turn {
                let milliseconds = contestant.time_frame(frame)?;
                if round > 0 {
                    times.push(milliseconds);
                }
            }
        }
    }
    Ok(times.map(median))
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    execute(scratch, &format!("wold new island --bare --size {SIZE}"))?;
    let bare = bake_with_pits(scratch, 0)?;
    let few = bake_with_pits(scratch, 1000)?;
    let many = bake_with_pits(scratch, 100_000)?;

    let contestants = [
        Contestant::with_stamps(&many, Backend::NoOp, MOVERS)?,
        Contestant::with_stamps(&few, Backend::NoOp, MOVERS)?,
        Contestant::with_stamps(&bare, Backend::NoOp, 100_000)?,
        Contestant::with_stamps(&bare, Backend::NoOp, 0)?,
        Contestant::with_meshes(&bare, 256)?,
        Contestant::with_meshes(&bare, 32)?,
    ];
    let [among_many, among_few, on_entities, idle, sector_meshes, small_meshes] =
        race(contestants, FRAMES_PER_TURN)?;
    let what = "Frame while 100 stamps move, among 100,000 against 1,000";
    compare(what, "ms", [among_many, among_few], 1.2);
    let what = "The same among 100,000, against rebuilding sector meshes";
    compare(what, "ms", [among_many, sector_meshes], 0.1);
    report("Frame with no pit at all", &format!("{idle:.2} ms"));
    report("Frame with all 100,000 on entities, and none baked", &format!("{on_entities:.2} ms"));
    report("Rebuilding meshes of 32 cells a side instead", &format!("{small_meshes:.2} ms"));

    let contestants = [
        Contestant::with_stamps(&few, Backend::Gpu, MOVERS)?,
        Contestant::with_stamps(&few, Backend::Gpu, MOVERS)?.held_still(),
        Contestant::with_stamps(&bare, Backend::Gpu, 0)?,
    ];
    let [moving, still, none] = race(contestants, 1)?;
    report(
        "Really rendered: 100 of 1,000 moving, all still, and no pit",
        &format!("{moving:.0} ms, {still:.0} ms and {none:.0} ms"),
    );

    let memory = [mask_mebibytes(scratch, 32_768)?, mask_mebibytes(scratch, 4096)?];
    compare("Mask memory in a 32 km world, against 4 km", "MiB", memory, 1.0);
    Ok(())
}

/// The memory of the stamps' masks, with a thousand pits in a level world of `size` metres.
fn mask_mebibytes(scratch: &Path, size: u32) -> Result<f64> {
    execute(scratch, &format!("wold new flat{size} --bare --flat 0 --size {size}"))?;
    execute(scratch, &format!("wold bake flat{size} --heights-only"))?;
    let baked = scratch.join(format!("flat{size}/baked"));
    let bytes = Contestant::with_stamps(&baked, Backend::NoOp, 1000)?.app.status().mask_bytes;
    ensure!(bytes > 0, "there are no masks");
    Ok(mebibytes(bytes as f64))
}
