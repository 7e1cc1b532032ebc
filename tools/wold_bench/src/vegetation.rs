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

use crate::process::{Run, execute, median_figure};
use crate::table::{compare, report};
use crate::timing::{median, median_frame, milliseconds_since};

const ROUNDS: usize = 3;
/// From above the trees at the world's edge, so that all are loaded and most are in view.
const VIEW: Pose =
    Pose { from: DVec3::new(1024.0, 40.0, 2040.0), to: DVec3::new(1024.0, 0.0, 1500.0) };

/// What holds the trees.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Holder {
    Wold,
    Entities,
}

/// Makes and bakes a flat world with one layer of spruces. `keys` are more lines for that layer's table.
pub(crate) fn make_spruce_wood(scratch: &Path, world: &str, size: u32, keys: &str) -> Result<()> {
    execute(scratch, &format!("wold new {world} --bare --flat 0 --size {size} --spacing 8"))?;
    let file = scratch.join(world).join("world.toml");
    let layer = format!("\n[[vegetation]]\nname = \"trees\"\nspecies = \"spruce\"\n{keys}");
    fs::write(&file, fs::read_to_string(&file)? + &layer)?;
    execute(scratch, &format!("wold bake {world}"))?;
    Ok(())
}

/// One holder's runs in the world with a million trees, and in the one with hardly any.
struct HolderRuns {
    many: Vec<Run>,
    few: Vec<Run>,
}

impl HolderRuns {
    fn new(scratch: &Path, holder: &str, rounds: usize) -> Result<Self> {
        let runs_in = |world: &str| -> Result<Vec<Run>> {
            let line = format!("wold_bench --world {world}/baked --hold {holder}");
            (0..rounds).map(|_| execute(scratch, &line)).collect()
        };
        let runs = Self { many: runs_in("many")?, few: runs_in("few")? };
        let count = runs.increase("/count")?;
        ensure!(count >= 1e6, "only {count} were loaded");
        Ok(runs)
    }

    /// A figure's median among the million.
    fn figure(&self, pointer: &str) -> Result<f64> {
        median_figure(&self.many, pointer)
    }

    /// How much greater a figure is among the million than among the few.
    fn increase(&self, pointer: &str) -> Result<f64> {
        Ok(self.figure(pointer)? - median_figure(&self.few, pointer)?)
    }

    /// How much each tree adds to a figure.
    fn per_tree(&self, pointer: &str) -> Result<f64> {
        Ok(self.increase(pointer)? / self.increase("/count")?)
    }
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    make_spruce_wood(scratch, "many", 2048, "density = 0.239\n")?;
    make_spruce_wood(scratch, "few", 2048, "density = 0.0002\n")?;
    let ours = HolderRuns::new(scratch, "wold", ROUNDS)?;
    let theirs = HolderRuns::new(scratch, "entities", 1)?;

    let added = [ours.figure("/added_ms")?, theirs.figure("/added_ms")?];
    compare("Time that 1,000,000 instances add to a frame, against entities", "ms", added, 0.05);
    let loading = [ours.figure("/load_ms")?, theirs.figure("/load_ms")?];
    compare("Time to load them", "ms", loading, 0.02);
    compare("Memory for each, against the limit", "B", [ours.per_tree("/held_bytes")?, 16.0], 1.0);
    let memory = [ours.per_tree("/bytes")?, theirs.per_tree("/bytes")?];
    compare("Memory for each once they are in view, against an entity", "B", memory, 1.0);
    report("Instances drawn in that frame, in all passes", &ours.figure("/drawn")?.to_string());
    let shadowed = ours.figure("/shadowed_ms")?;
    report("Time that they add with shadows too", &format!("{shadowed:.2} ms"));
    Ok(())
}

/// What loading the trees took.
struct Load {
    milliseconds: f64,
    count: u64,
    /// The process's memory with the trees loaded. For instances, it is taken before any is in view.
    held_bytes: usize,
}

/// Prints as JSON what a world's trees cost, beyond its ground.
pub(crate) fn hold(holder: Holder, baked: &Path) -> Result<()> {
    let mut app = HeadlessApp::new(baked, [1280, 720], Backend::NoOp, show_world)?;
    // Shadows would take entities minutes to load.
    app.app.world_mut().resource_mut::<SkySettings>().shadows = false;
    set_budget(&mut app, 0.0)?;
    app.look(VIEW);
    app.settle()?;
    let bare_ms = median_frame(&mut app, 60, |_| VIEW)?;

    let load = match holder {
        Holder::Wold => load_instances(&mut app)?,
        Holder::Entities => spawn_entities(&mut app, baked)?,
    };
    let added_ms = match holder {
        Holder::Wold => time_added_by_instances(&mut app)?,
        Holder::Entities => median_frame(&mut app, 40, |_| VIEW)? - bare_ms,
    };
    let bytes = resident_bytes();
    let drawn: u64 = app.vegetation().instances.iter().sum();

    app.app.world_mut().resource_mut::<SkySettings>().shadows = true;
    let shadowed_ms = match holder {
        Holder::Wold => time_added_by_instances(&mut app)?,
        Holder::Entities => 0.0,
    };
    let figures = json!({
        "added_ms": added_ms,
        "shadowed_ms": shadowed_ms,
        "load_ms": load.milliseconds,
        "held_bytes": load.held_bytes,
        "bytes": bytes,
        "count": load.count,
        "drawn": drawn,
    });
    println!("{figures}");
    Ok(())
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem)
}

fn set_budget(app: &mut HeadlessApp, mebibytes: f64) -> Result<()> {
    let limits = Limits::mebibytes(mebibytes, mebibytes);
    Ok(app.app.world_mut().resource_mut::<Budgets>().set(Pool::VEGETATION, limits)?)
}

/// Gives Wold's vegetation a budget, and runs until it is drawn from [`VIEW`].
fn load_instances(app: &mut HeadlessApp) -> Result<Load> {
    // They load behind the camera, so that their own memory is told from the lists of what is drawn.
    app.look(Pose { to: VIEW.from + DVec3::new(0.0, 9.0, 1.0), ..VIEW });
    let start = Instant::now();
    set_budget(app, 128.0)?;
    app.run_until(|app| app.vegetation().is_settled && app.vegetation().resident_instances > 0)?;
    let held_bytes = resident_bytes();

    app.look(VIEW);
    app.run_until(|app| app.vegetation().draws > 0 && app.is_compiled())?;
    let count = app.vegetation().resident_instances;
    Ok(Load { milliseconds: milliseconds_since(start), count, held_bytes })
}

/// Spawns an entity in the place of each tree, all with one mesh and material, and runs until they are drawn.
fn spawn_entities(app: &mut HeadlessApp, baked: &Path) -> Result<Load> {
    let source = BakedWorld::open(baked)?;
    let origin = *app.app.world().resource::<WorldOrigin>();
    let trees = source.vegetation(source.terrain().area())?.into_iter().map(|tree| tree.placement);
    let transforms: Vec<Transform> = trees
        .map(|tree| Transform {
            translation: origin.to_local(tree.position),
            rotation: tree.rotation,
            scale: tree.scale,
        })
        .collect();
    let count = transforms.len() as u64;

    let start = Instant::now();
    let world = app.app.world_mut();
    let mesh = world.add_asset::<Mesh>(Cone::new(4.0, 20.0));
    let material = world.add_asset::<StandardMaterial>(StandardMaterial::default());
    world.spawn_batch(transforms.into_iter().map(move |transform| {
        (Mesh3d(mesh.clone()), MeshMaterial3d(material.clone()), NoCpuCulling, transform)
    }));
    app.frame()?;
    app.run_until(|app| app.is_compiled())?;

    // What the baked world has cached is no part of the entities' memory.
    drop(source);
    let held_bytes = resident_bytes();
    Ok(Load { milliseconds: milliseconds_since(start), count, held_bytes })
}

/// The milliseconds that instances add to a frame.
///
/// That is small beside the machine's drift, so frames with them and without take turns.
fn time_added_by_instances(app: &mut HeadlessApp) -> Result<f64> {
    let mut frame_ms = |visible: bool| {
        app.app.world_mut().resource_mut::<VegetationSettings>().visible = visible;
        median_frame(app, 20, |_| VIEW)
    };
    let mut differences = Vec::new();
    for _ in 0..7 {
        let without = frame_ms(false)?;
        let with = frame_ms(true)?;
        differences.push(with - without);
    }
    Ok(median(differences))
}
