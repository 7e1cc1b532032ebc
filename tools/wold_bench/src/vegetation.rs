//! A million trees as Wold's instances, and as Bevy entities. Each holder has its own process.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use bevy::camera::visibility::NoCpuCulling;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use serde_json::json;
use wold::gui::show_world;
use wold_baked::BakedWorld;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::island::{self, Setting};
use crate::run::{self, compare, median, middle, report};

const ROUNDS: usize = 3;
/// From above the trees at the world's edge, so that all are loaded and most are in view.
const VIEW: Pose =
    Pose { from: DVec3::new(1024.0, 40.0, 2040.0), to: DVec3::new(1024.0, 0.0, 1500.0) };

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Holder {
    Wold,
    Entities,
}

/// Makes and bakes a flat world with one layer of spruces.
pub(crate) fn plant(scratch: &Path, world: &str, size: u32, keys: &str) -> Result<()> {
    run::run(scratch, &format!("wold new {world} --bare --flat 0 --size {size} --spacing 8"))?;
    let file = scratch.join(world).join("world.toml");
    fs::write(
        &file,
        fs::read_to_string(&file)?
            + "\n[[vegetation]]\nname = \"trees\"\nspecies = \"spruce\"\n"
            + keys,
    )?;
    run::run(scratch, &format!("wold bake {world}")).map(drop)
}

/// The median milliseconds of some frames, each from the pose that `pose` gives for its number.
pub(crate) fn frame_time(
    stage: &mut HeadlessApp,
    frames: usize,
    pose: impl Fn(usize) -> Pose,
) -> Result<f64> {
    let times = (0..frames).map(|frame| {
        stage.look(pose(frame));
        let start = Instant::now();
        stage.frame().map(|()| start.elapsed().as_secs_f64() * 1e3)
    });
    times.collect::<Result<Vec<f64>>>().map(median)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    plant(scratch, "many", 2048, "density = 0.239\n")?;
    plant(scratch, "few", 2048, "density = 0.0002\n")?;
    let measure = |holder: &str, rounds: usize| -> Result<[f64; 6]> {
        let each = |world: &str| {
            (0..rounds)
                .map(|_| {
                    run::run(scratch, &format!("wold_bench --world {world}/baked --hold {holder}"))
                })
                .collect::<Result<Vec<_>>>()
        };
        let (many, few) = (each("many")?, each("few")?);
        let count = middle(&many, "/count")? - middle(&few, "/count")?;
        let each_of = |figure: &str| {
            Ok::<_, anyhow::Error>((middle(&many, figure)? - middle(&few, figure)?) / count)
        };
        ensure!(count >= 1e6, "only {count} were loaded");
        Ok([
            middle(&many, "/added_ms")?,
            middle(&many, "/load_ms")?,
            each_of("/held_bytes")?,
            each_of("/bytes")?,
            middle(&many, "/drawn")?,
            middle(&many, "/shadowed_ms")?,
        ])
    };
    let (ours, theirs) = (measure("wold", ROUNDS)?, measure("entities", 1)?);
    compare(
        "Time that 1,000,000 instances add to a frame, against entities",
        "ms",
        [ours[0], theirs[0]],
        0.05,
    );
    compare("Time to load them", "ms", [ours[1], theirs[1]], 0.02);
    compare("Memory for each, against the limit", "B", [ours[2], 16.0], 1.0);
    compare(
        "Memory for each once they are in view, against an entity",
        "B",
        [ours[3], theirs[3]],
        1.0,
    );
    report("Instances drawn in that frame, in all passes", &ours[4].to_string());
    report("Time that they add with shadows too", &format!("{:.2} ms", ours[5]));
    Ok(())
}

/// The island's own plants. Wold loads those that can show, and the peer spawns all that are stored.
pub(crate) fn on_island(scratch: &Path) -> Result<()> {
    island::make(&scratch.join("island"))?;
    run::run(scratch, "wold bake island")?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(run::run(scratch, "wold_bench --island --world island/baked --hold wold")?);
        theirs.push(run::run(scratch, "wold_bench --island --world island/baked --hold entities")?);
    }
    let both = |pointer: &str| anyhow::Ok([middle(&ours, pointer)?, middle(&theirs, pointer)?]);
    compare(
        "Time that its plants add to a frame, against entities",
        "ms",
        both("/added_ms")?,
        0.05,
    );
    compare("Time to load them", "ms", both("/load_ms")?, 0.02);
    let [loaded, spawned] = both("/count")?;
    let drawn = middle(&ours, "/drawn")?;
    report("Instances loaded and drawn; entities", &format!("{loaded} and {drawn}; {spawned}"));
    Ok(())
}

/// Prints what a world's trees cost, beyond its ground.
pub(crate) fn hold(holder: Holder, baked: &Path, setting: Setting) -> Result<()> {
    let view = if setting == Setting::Island { island::camera(baked, "valley")? } else { VIEW };
    let mut stage = HeadlessApp::new(baked, [1280, 720], Backend::NoOp, show_world)?;
    let allow = |stage: &mut HeadlessApp, mebibytes: f64| {
        stage
            .app
            .world_mut()
            .resource_mut::<Budgets>()
            .set(Pool::VEGETATION, Limits::mebibytes(mebibytes, mebibytes))
    };
    // Shadows would take entities minutes to load.
    stage.app.world_mut().resource_mut::<SkySettings>().shadows = false;
    allow(&mut stage, 0.0)?;
    stage.look(view);
    stage.settle()?;
    let bare = frame_time(&mut stage, 60, |_| view)?;
    let memory = || memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
    let (start, count, held_bytes) = match holder {
        Holder::Wold => {
            // They load behind the camera, so that their own memory is told from the lists of what is drawn.
            stage.look(Pose { to: view.from + DVec3::new(0.0, 9.0, 1.0), ..view });
            let start = Instant::now();
            allow(&mut stage, 128.0)?;
            stage.run_until(|stage| {
                stage.vegetation().is_settled && stage.vegetation().resident_instances > 0
            })?;
            let held_bytes = memory();
            stage.look(view);
            stage.run_until(|stage| stage.vegetation().draws > 0 && stage.is_compiled())?;
            (start, stage.vegetation().resident_instances, held_bytes)
        }
        Holder::Entities => {
            spawn(&mut stage, baked).map(|(start, count)| (start, count, memory()))?
        }
    };
    let load_ms = start.elapsed().as_secs_f64() * 1e3;
    let added_ms = match holder {
        Holder::Wold => added(&mut stage, view)?,
        Holder::Entities => frame_time(&mut stage, 40, |_| view)? - bare,
    };
    let (bytes, drawn) = (memory(), stage.vegetation().instances.iter().sum::<u64>());
    stage.app.world_mut().resource_mut::<SkySettings>().shadows = true;
    let shadowed_ms = if holder == Holder::Wold { added(&mut stage, view)? } else { 0.0 };
    println!(
        "{}",
        json!({"added_ms": added_ms, "shadowed_ms": shadowed_ms, "load_ms": load_ms, "held_bytes": held_bytes, "bytes": bytes, "count": count, "drawn": drawn})
    );
    Ok(())
}

/// What ours add is small beside the machine's drift, so they are timed turn about with none.
fn added(stage: &mut HeadlessApp, view: Pose) -> Result<f64> {
    let mut with = |visible: bool| {
        stage.app.world_mut().resource_mut::<VegetationSettings>().visible = visible;
        frame_time(stage, 20, |_| view)
    };
    (0..7).map(|_| Ok(-with(false)? + with(true)?)).collect::<Result<Vec<f64>>>().map(median)
}

/// An entity in the place of each tree, all with one mesh and material. It returns when it began, and their count.
fn spawn(stage: &mut HeadlessApp, baked: &Path) -> Result<(Instant, u64)> {
    let source = BakedWorld::open(baked)?;
    let trees = source.vegetation(source.terrain().area())?.into_iter().map(|tree| tree.placement);
    let places: Vec<Transform> = trees
        .map(|tree| Transform {
            translation: stage.app.world().resource::<WorldOrigin>().to_local(tree.position),
            rotation: tree.rotation,
            scale: tree.scale,
        })
        .collect();
    let (start, count, world) = (Instant::now(), places.len() as u64, stage.app.world_mut());
    let (mesh, material) = (
        world.add_asset::<Mesh>(Cone::new(4.0, 20.0)),
        world.add_asset::<StandardMaterial>(StandardMaterial::default()),
    );
    world.spawn_batch(places.into_iter().map(move |place| {
        (Mesh3d(mesh.clone()), MeshMaterial3d(material.clone()), NoCpuCulling, place)
    }));
    stage.frame()?;
    stage.run_until(|stage| stage.is_compiled())?;
    Ok((start, count))
}
