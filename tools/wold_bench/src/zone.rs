//! Entering a zone of 10,000 objects, against loading the same glTF files with Bevy alone.
//!
//! Both run on the no-op GPU with frames unpaced, over the same Wold ground and under the same sun.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use serde_json::json;
use wold_baked::BakedWorld;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::huts::{MODELS, huts, populate};
use crate::process::{Rivals, Run, execute};
use crate::table::{compare, report};
use crate::timing::{greatest, median, milliseconds_since};

/// The huts along each side of the town.
const SIDE: i32 = 100;
/// The metres along each side of the zone.
const WIDTH: f32 = 1000.0;
/// The metres from the zone's edge in to the first hut.
const VERGE: f32 = 100.0;
/// The metres between huts.
const SPACING: f32 = 8.0;
const ROUNDS: usize = 5;
/// Frames after the last object appears, in which the renderer may still be catching up.
const FRAMES_AFTER: usize = 10;

/// What loads the town.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Loader {
    Wold,
    Bevy,
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    execute(scratch, "wold new town --bare --flat 0 --size 1000 --spacing 4")?;
    populate(&scratch.join("town"), huts(SIDE, Vec2::splat(VERGE), SPACING))?;
    let bounds = [0.0, 0.0, WIDTH, WIDTH];
    let zone = format!("[[zone]]\nname = \"town\"\nbox = {bounds:?}\n");
    fs::write(scratch.join("town/layers/zones.toml"), zone)?;
    execute(scratch, "wold bake town")?;

    let enter = |loader: &str| format!("wold_bench --world town --enter {loader}");
    let runs = Rivals::take_turns(scratch, ROUNDS, &enter("wold"), &enter("bevy"))?;
    let what = "Worst frame on entering 10,000 objects, against Bevy's asset server";
    compare(what, "ms", runs.medians("/worst_ms")?, 0.2);
    compare("Time until all are there", "ms", runs.medians("/complete_ms")?, 1.25);
    let [ours, theirs] = runs.medians("/after_ms")?;
    report("Median frame afterwards", &format!("{ours:.1} ms against {theirs:.1} ms"));
    let peak = |runs: &[Run]| median(runs.iter().map(|run| run.peak_mebibytes));
    report(
        "Peak memory",
        &format!("{:.0} MiB against {:.0} MiB", peak(&runs.ours), peak(&runs.theirs)),
    );
    Ok(())
}

/// A hut where it stands on the ground.
struct PlacedHut {
    model: u32,
    /// In world metres.
    position: Vec3,
    /// In degrees.
    yaw: f32,
}

/// A view into the town from its north edge, and all of its huts.
fn survey(town: &Path) -> Result<(Pose, Vec<PlacedHut>)> {
    let baked = BakedWorld::open(town.join("baked"))?;
    let above_ground = |at: Vec2, metres: f32| -> Result<Vec3> {
        let height = baked.terrain().height(at.into()).context("there is no ground")?;
        Ok(vec3(at.x, height as f32 + metres, at.y))
    };
    let from = above_ground(vec2(WIDTH / 2.0, 95.0), 12.0)?.as_dvec3();
    let to = above_ground(vec2(WIDTH / 2.0, 200.0), 0.0)?.as_dvec3();
    let mut placed = Vec::new();
    for hut in huts(SIDE, Vec2::splat(VERGE), SPACING) {
        placed.push(PlacedHut {
            model: hut.model,
            position: above_ground(hut.at, 0.0)?,
            yaw: hut.yaw,
        });
    }
    Ok((Pose { from, to }, placed))
}

fn spawn_world_without_town(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut objects: Objects,
) -> Result<(), BevyError> {
    commands.spawn(WoldWorld(assets.load("baked/world.wold")));
    Ok(objects.order("town", Order::Destroy)?)
}

/// Lets the town's zone load. Returns whether there is such a zone.
fn release_town(mut objects: Objects) -> bool {
    objects.release("town").is_ok()
}

/// Has Bevy's asset server load each model, and spawns a scene for each hut.
fn spawn_gltf_scenes(world: &mut World, huts: Vec<PlacedHut>) {
    let origin = *world.resource::<WorldOrigin>();
    let scenes: Vec<_> =
        (0..MODELS).map(|model| world.load_asset(format!("assets/{model}.glb#Scene0"))).collect();
    world.spawn_batch(huts.into_iter().map(|hut| {
        let transform = Transform::from_translation(origin.to_local(hut.position.into()))
            .with_rotation(Quat::from_rotation_y(hut.yaw.to_radians()));
        (WorldAssetRoot(scenes[hut.model as usize].clone()), transform)
    }));
}

/// Times frames back to back, so that each includes what came since the one before.
struct LapTimer {
    lap_start: Instant,
    milliseconds: Vec<f64>,
}

impl LapTimer {
    fn run_frame(&mut self, app: &mut HeadlessApp) -> Result<()> {
        app.frame()?;
        let lap_start = std::mem::replace(&mut self.lap_start, Instant::now());
        self.milliseconds.push(milliseconds_since(lap_start));
        Ok(())
    }
}

/// Stands in the town while it is kept away, asks for it, and prints the frames' times as JSON.
pub(crate) fn enter(loader: Loader, town: &Path) -> Result<()> {
    let (view, huts) = survey(town)?;
    let mut app = HeadlessApp::new(town, [1280, 720], Backend::NoOp, |app| {
        app.add_plugins(WoldPlugins).add_systems(Startup, spawn_world_without_town);
    })?;
    app.look(view);
    app.settle()?;
    for _ in 0..20 {
        app.frame()?;
    }

    let world = app.app.world_mut();
    let mut models = world.query_filtered::<(), With<MeshMaterial3d<StandardMaterial>>>();
    let wanted_models = models.iter(world).len() + huts.len();

    // The first frame includes the asking.
    let start = Instant::now();
    let mut laps = LapTimer { lap_start: start, milliseconds: Vec::new() };
    match loader {
        Loader::Wold => ensure!(
            world.run_system_cached(release_town).is_ok_and(|is_released| is_released),
            "the world has no zone `town`"
        ),
        Loader::Bevy => spawn_gltf_scenes(world, huts),
    }
    while models.iter(app.app.world()).len() < wanted_models || !app.objects().is_settled {
        laps.run_frame(&mut app)?;
    }
    let complete_ms = milliseconds_since(start);
    for _ in 0..FRAMES_AFTER {
        laps.run_frame(&mut app)?;
    }

    let frames = laps.milliseconds;
    let figures = json!({
        "worst_ms": greatest(frames.iter().copied()),
        "complete_ms": complete_ms,
        "after_ms": median(frames.iter().rev().take(FRAMES_AFTER).copied()),
        "frames": frames,
    });
    println!("{figures}");
    Ok(())
}
