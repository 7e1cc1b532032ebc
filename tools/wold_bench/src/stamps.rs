//! What moving stamps cost, and whether that or the masks' memory grows with the world.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;
use wold_core::noise;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::island::Setting;
use crate::rebuilding::Rebuilder;
use crate::run::{self, MEBIBYTE, compare, median, report};

const SIZE: f32 = 8192.0;
pub(crate) const MOVERS: i32 = 100;
pub(crate) const RADIUS: f32 = 4.0;
pub(crate) const DEPTH: f32 = 1.5;
/// The moving stamps stay within this many metres each way of [`CENTRE`].
pub(crate) const SPREAD: f32 = 250.0;
pub(crate) const CENTRE: Vec2 = vec2(4400.0, 6050.0);
const ROUNDS: usize = 7;
const FRAMES: usize = 20;

/// Where a moving stamp is in a frame. Each circles at 6 m/s, at 60 frames a second.
pub(crate) fn mover(number: i32, frame: usize) -> Vec2 {
    let lots = vec2(noise::unit(1, number, 0), noise::unit(1, number, 1));
    CENTRE
        + (lots * 2.0 - 1.0) * (SPREAD - 20.0)
        + Vec2::from_angle(number as f32 + frame as f32 / 100.0) * 10.0
}

fn scattered(number: i32) -> Vec2 {
    vec2(noise::unit(2, number, 0), noise::unit(2, number, 1)) * SIZE
}

/// Bakes the island with as many stamps in a layer as make `total` with those that move.
fn bake_with(scratch: &Path, total: i32) -> Result<PathBuf> {
    let table = |number: i32| {
        format!(
            "[[stamp]]\nid = \"{number}\"\nat = {:?}\nradius = {RADIUS}\ndepth = {DEPTH}\nmaterial = \"gravel\"\n",
            scattered(number).to_array()
        )
    };
    fs::create_dir_all(scratch.join("island/layers"))?;
    fs::write(
        scratch.join("island/layers/pits.toml"),
        (MOVERS..total).map(table).collect::<String>(),
    )?;
    run::run(scratch, &format!("wold bake island -o baked{total}"))?;
    Ok(scratch.join(format!("baked{total}")))
}

fn pit() -> Stamp {
    Stamp::circle(RADIUS).depth(DEPTH).material("gravel")
}

/// An app with a sun that casts shadows, whose camera overlooks the moving stamps from their edge.
fn stage(folder: &Path, backend: Backend, build: impl FnOnce(&mut App)) -> Result<HeadlessApp> {
    let mut stage = HeadlessApp::new(folder, [1280, 720], backend, build)?;
    let sun = DirectionalLight { shadow_maps_enabled: true, ..default() };
    stage
        .app
        .world_mut()
        .spawn((sun, Transform::default().looking_to(vec3(0.6, -0.5, -0.4), Vec3::Y)));
    let [from, to] = [vec3(CENTRE.x, 50.0, CENTRE.y + SPREAD), vec3(CENTRE.x, 15.0, CENTRE.y)];
    stage
        .app
        .world_mut()
        .entity_mut(stage.camera)
        .insert((Pose { from: from.into(), to: to.into() }.transform(default()), Msaa::Off));
    Ok(stage)
}

type Step = Box<dyn FnMut(&mut World, usize)>;

/// A stage, and what changes it in each frame.
struct Contestant(HeadlessApp, Step);

/// `total` stamps on entities: those that move, and the rest spread over the whole world.
fn with_stamps(folder: &Path, backend: Backend, total: i32, moves: bool) -> Result<Contestant> {
    let mut stage = stage(folder, backend, |app| {
        _ = app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>())
    })?;
    let world = stage.app.world_mut();
    world.spawn(WoldWorld(world.load_asset("world.wold")));
    let at = |at: Vec2| Transform::from_xyz(at.x, 0.0, at.y);
    let movers: Vec<Entity> = world
        .spawn_batch((0..MOVERS.min(total)).map(|number| (pit(), at(mover(number, 0)))))
        .collect();
    world.spawn_batch((MOVERS..total).map(|number| (pit(), at(scattered(number)))));
    stage.settle()?;
    Ok(Contestant(
        stage,
        Box::new(move |world, frame| {
            for (number, &entity) in (0..).zip(&movers).filter(|_| moves) {
                world.entity_mut(entity).insert(at(mover(number, frame)));
            }
        }),
    ))
}

fn with_meshes(folder: &Path, cells: i32) -> Result<Contestant> {
    let mut stage = stage(folder, Backend::NoOp, |_| ())?;
    let mut rebuilder = Rebuilder::new(stage.app.world_mut(), &BakedWorld::open(folder)?, cells)?;
    Ok(Contestant(stage, Box::new(move |world, frame| rebuilder.step(world, frame))))
}

/// The median milliseconds of a frame, with the contestants taking turns.
fn race<const N: usize>(mut all: [Contestant; N], frames: usize) -> Result<[f64; N]> {
    let mut times: [Vec<f64>; N] = std::array::from_fn(|_| Vec::new());
    for round in 0..=ROUNDS {
        for (Contestant(stage, step), times) in all.iter_mut().zip(&mut times) {
            for frame in round * frames..(round + 1) * frames {
                let start = Instant::now();
                step(stage.app.world_mut(), frame);
                stage.frame()?;
                times.extend((round > 0).then(|| start.elapsed().as_secs_f64() * 1e3));
            }
        }
    }
    Ok(times.map(median))
}

pub(crate) fn run(scratch: &Path, setting: Setting) -> Result<()> {
    setting.make(scratch, "island", &format!("--bare --size {SIZE}"))?;
    let (bare, few, many) =
        (&bake_with(scratch, 0)?, &bake_with(scratch, 1000)?, &bake_with(scratch, 100_000)?);
    let ours = |folder: &Path, entities: i32| with_stamps(folder, Backend::NoOp, entities, true);
    let all = [
        ours(many, MOVERS)?,
        ours(few, MOVERS)?,
        ours(bare, 100_000)?,
        ours(bare, 0)?,
        with_meshes(bare, 256)?,
        with_meshes(bare, 32)?,
    ];
    let [among_many, among_few, entities, idle, sectors, patches] = race(all, FRAMES)?;
    compare(
        "Frame while 100 stamps move, among 100,000 against 1,000",
        "ms",
        [among_many, among_few],
        1.2,
    );
    compare(
        "The same among 100,000, against rebuilding sector meshes",
        "ms",
        [among_many, sectors],
        0.1,
    );
    report("Frame with no pit at all", &format!("{idle:.2} ms"));
    report("Frame with all 100,000 on entities, and none baked", &format!("{entities:.2} ms"));
    report("Rebuilding meshes of 32 cells a side instead", &format!("{patches:.2} ms"));
    let drawn = |folder: &Path, entities: i32, moves: bool| {
        with_stamps(folder, Backend::Gpu, entities, moves)
    };
    let [moving, still, none] =
        race([drawn(few, MOVERS, true)?, drawn(few, MOVERS, false)?, drawn(bare, 0, false)?], 1)?;
    report(
        "Really rendered: 100 of 1,000 moving, all still, and no pit",
        &format!("{moving:.0} ms, {still:.0} ms and {none:.0} ms"),
    );
    if setting == Setting::Own { mask_memory(scratch) } else { Ok(()) }
}

fn mask_memory(scratch: &Path) -> Result<()> {
    let measure = |size: u32| {
        run::run(scratch, &format!("wold new flat{size} --bare --flat 0 --size {size}"))?;
        run::run(scratch, &format!("wold bake flat{size} --heights-only"))?;
        let bytes =
            with_stamps(&scratch.join(format!("flat{size}/baked")), Backend::NoOp, 1000, false)?
                .0
                .status()
                .mask_bytes;
        ensure!(bytes > 0, "there are no masks");
        Ok(bytes as f64 / MEBIBYTE)
    };
    compare(
        "Mask memory in a 32 km world, against 4 km",
        "MiB",
        [measure(32_768)?, measure(4096)?],
        1.0,
    );
    Ok(())
}
