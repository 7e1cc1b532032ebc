//! Entering a zone of 10,000 objects, against loading the same glTF files with Bevy alone.
//!
//! Both run on the no-op GPU with frames unpaced, over the same Wold ground and under the same sun.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::island::Setting;
use crate::many_objects::{MODELS, huts, populate};
use crate::run::{self, compare, median, middle, report};

const SIDE: i32 = 100;
/// Metres along the side of the zone, and from there in to the first hut.
const WIDTH: f32 = 1000.0;
const VERGE: f32 = 100.0;
const SPACING: f32 = 8.0;
const ROUNDS: usize = 5;
/// Frames after the last object appears, in which the renderer may still be catching up.
const AFTERMATH: usize = 10;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Loader {
    Wold,
    Bevy,
}

/// The zone's north-west corner. On the island it lies in woods between two villages.
fn corner(setting: Setting) -> Vec2 {
    if setting == Setting::Island { vec2(4650.0, 5300.0) } else { Vec2::ZERO }
}

pub(crate) fn run(scratch: &Path, setting: Setting) -> Result<()> {
    setting.make(scratch, "town", "--bare --flat 0 --size 1000 --spacing 4")?;
    let (low, high) = (corner(setting), corner(setting) + WIDTH);
    populate(&scratch.join("town"), huts(SIDE, low + VERGE, SPACING))?;
    fs::write(
        scratch.join("town/layers/zones.toml"),
        format!("[[zone]]\nname = \"town\"\nbox = {:?}\n", [low.x, low.y, high.x, high.y]),
    )?;
    run::run(scratch, "wold bake town")?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let enter = |loader: &str| {
        run::run(scratch, &format!("wold_bench --world town --enter {loader} {}", setting.flag()))
    };
    for _ in 0..ROUNDS {
        ours.push(enter("wold")?);
        theirs.push(enter("bevy")?);
    }
    let both = |pointer: &str| anyhow::Ok([middle(&ours, pointer)?, middle(&theirs, pointer)?]);
    compare(
        "Worst frame on entering 10,000 objects, against Bevy's asset server",
        "ms",
        both("/worst_ms")?,
        0.2,
    );
    compare("Time until all are there", "ms", both("/complete_ms")?, 1.25);
    let [ours_after, theirs_after] = both("/after_ms")?;
    report("Median frame afterwards", &format!("{ours_after:.1} ms against {theirs_after:.1} ms"));
    let peak = |runs: &[run::Run]| median(runs.iter().map(|run| run.peak_mebibytes));
    report("Peak memory", &format!("{:.0} MiB against {:.0} MiB", peak(&ours), peak(&theirs)));
    Ok(())
}

/// Stands in the town while it is kept away, asks for it, and prints the frames' times as JSON.
pub(crate) fn enter(loader: Loader, town: &Path, setting: Setting) -> Result<()> {
    let (baked, corner) = (BakedWorld::open(town.join("baked"))?, corner(setting));
    let above = |at: Vec2, metres: f32| {
        let height = baked.terrain().height(at.into()).context("there is no ground")?;
        anyhow::Ok(vec3(at.x, height as f32 + metres, at.y))
    };
    let from = above(corner + vec2(WIDTH / 2.0, 95.0), 12.0)?.as_dvec3();
    let to = above(corner + vec2(WIDTH / 2.0, 200.0), 0.0)?.as_dvec3();
    let huts = huts(SIDE, corner + VERGE, SPACING)
        .map(|(model, at, yaw)| Ok((model, above(at, 0.0)?, yaw)))
        .collect::<Result<Vec<_>>>()?;
    drop(baked);

    let mut stage = HeadlessApp::new(town, [1280, 720], Backend::NoOp, |app| {
        app.add_plugins(WoldPlugins).add_systems(
            Startup,
            |mut commands: Commands,
             assets: Res<AssetServer>,
             mut objects: Objects|
             -> bevy::prelude::Result {
                commands.spawn(WoldWorld(assets.load("baked/world.wold")));
                Ok(objects.order("town", Order::Destroy)?)
            },
        );
    })?;
    stage.look(Pose { from, to });
    stage.settle()?;
    (0..20).try_for_each(|_| stage.frame())?;

    let world = stage.app.world_mut();
    let mut models = world.query_filtered::<(), With<MeshMaterial3d<StandardMaterial>>>();
    let (wanted, origin) =
        (models.iter(world).len() + huts.len(), *world.resource::<WorldOrigin>());
    let start = Instant::now();
    match loader {
        Loader::Wold => {
            _ = world.run_system_cached(|mut objects: Objects| objects.release("town").is_ok())
        }
        Loader::Bevy => {
            let scenes: Vec<_> = (0..MODELS)
                .map(|model| world.load_asset(format!("assets/{model}.glb#Scene0")))
                .collect();
            world.spawn_batch(huts.into_iter().map(|(model, at, yaw)| {
                let transform = Transform::from_translation(origin.to_local(at.into()))
                    .with_rotation(Quat::from_rotation_y(yaw.to_radians()));
                (WorldAssetRoot(scenes[model as usize].clone()), transform)
            }));
        }
    }
    // The first frame includes the asking.
    let (mut frames, mut began) = (Vec::new(), start);
    let mut frame = |stage: &mut HeadlessApp| {
        stage.frame()?;
        frames.push(std::mem::replace(&mut began, Instant::now()).elapsed().as_secs_f64() * 1e3);
        anyhow::Ok(())
    };
    while models.iter(stage.app.world()).len() < wanted || !stage.objects().is_settled {
        frame(&mut stage)?;
    }
    let complete_ms = start.elapsed().as_secs_f64() * 1e3;
    (0..AFTERMATH).try_for_each(|_| frame(&mut stage))?;
    let (worst_ms, after_ms) = (
        frames.iter().copied().fold(0.0, f64::max),
        median(frames[frames.len() - AFTERMATH..].iter().copied()),
    );
    println!(
        "{}",
        serde_json::json!({"worst_ms": worst_ms, "complete_ms": complete_ms, "after_ms": after_ms, "frames": frames})
    );
    Ok(())
}
