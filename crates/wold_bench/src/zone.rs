//! Entering a zone of 10,000 objects, against loading the same glTF files with Bevy alone.
//!
//! Both run on the no-op GPU with frames unpaced, over the same Wold ground and under the same sun.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold::gui::{Backend, Pose, Stage};

use crate::many_objects::{MODELS, huts, populate};
use crate::run::{self, compare, median, report};

const SIDE: i32 = 100;
const CORNER: f32 = 100.0;
const SPACING: f32 = 8.0;
const ROUNDS: usize = 5;
/// Frames after the last object appears, in which the renderer may still be catching up.
const AFTERMATH: usize = 10;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Loader {
    Wold,
    Bevy,
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    run::run(scratch, "wold new town --bare --flat 0 --size 1000 --spacing 4")?;
    populate(&scratch.join("town"), huts(SIDE, CORNER, SPACING))?;
    fs::write(
        scratch.join("town/layers/zones.toml"),
        "[[zone]]\nname = \"town\"\nbox = [0, 0, 1000, 1000]\n",
    )?;
    run::run(scratch, "wold bake town")?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(run::run(scratch, "wold_bench --world town --enter wold")?);
        theirs.push(run::run(scratch, "wold_bench --world town --enter bevy")?);
    }
    let both = |pointer: &str| -> Result<[f64; 2]> {
        let middle = |runs: &[run::Run]| {
            runs.iter().map(|run| run.figure(pointer)).collect::<Result<Vec<f64>>>().map(median)
        };
        Ok([middle(&ours)?, middle(&theirs)?])
    };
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
pub(crate) fn enter(loader: Loader, town: &Path) -> Result<()> {
    let mut stage = Stage::new(town, [1280, 720], Backend::NoOp, |app| {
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
    stage.look(Pose { from: [500.0, 12.0, 95.0].into(), to: [500.0, 0.0, 200.0].into() });
    stage.settle()?;
    (0..20).try_for_each(|_| stage.frame())?;

    let (start, world) = (Instant::now(), stage.app.world_mut());
    match loader {
        Loader::Wold => {
            _ = world.run_system_cached(|mut objects: Objects| objects.release("town").is_ok())
        }
        Loader::Bevy => {
            let scenes: Vec<_> = (0..MODELS)
                .map(|model| world.load_asset(format!("assets/{model}.glb#Scene0")))
                .collect();
            world.spawn_batch(huts(SIDE, CORNER, SPACING).map(|(model, at, yaw)| {
                let transform = Transform::from_xyz(at.x, 0.0, at.y)
                    .with_rotation(Quat::from_rotation_y(yaw.to_radians()));
                (WorldAssetRoot(scenes[model as usize].clone()), transform)
            }));
        }
    }
    let mut models = world.query_filtered::<(), With<MeshMaterial3d<StandardMaterial>>>();
    // The first frame includes the asking.
    let (mut frames, mut began) = (Vec::new(), start);
    let mut frame = |stage: &mut Stage| {
        stage.frame()?;
        frames.push(std::mem::replace(&mut began, Instant::now()).elapsed().as_secs_f64() * 1e3);
        anyhow::Ok(())
    };
    while models.iter(stage.app.world()).len() < (SIDE * SIDE) as usize
        || !stage.objects().is_settled
    {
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
