//! What vegetation costs in whole worlds.

use std::path::Path;

use anyhow::{Context, Result};
use bevy::math::{DVec2, DVec3, Vec3Swizzles};
use wold::gui::show_world;
use wold_baked::BakedWorld;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::process::execute;
use crate::table::compare;
use crate::timing::{greatest, median, median_frame};
use crate::vegetation::make_spruce_wood;

/// Metres in a frame, which is a run at 60 frames a second.
const STRIDE: f64 = 0.1;

fn open(scratch: &Path, world: &str) -> Result<HeadlessApp> {
    HeadlessApp::new(&scratch.join(world).join("baked"), [1280, 720], Backend::NoOp, show_world)
}

/// What a walk cost in one world.
struct Walk {
    median_frame_ms: f64,
    /// The draws of ground and vegetation together, in its last frame.
    draws: f64,
}

/// Has two apps take turns to walk north from `start`, at eye height over `ground`.
fn walk_both(apps: &mut [HeadlessApp; 2], ground: &BakedWorld, start: DVec2) -> Result<[Walk; 2]> {
    let pose = |frame: usize| {
        let at = start - DVec2::Y * STRIDE * frame as f64;
        let from = DVec3::new(at.x, ground.terrain().height(at).unwrap_or_default() + 1.7, at.y);
        Pose { from, to: from + DVec3::new(0.3, 0.0, -1.0) }
    };
    for app in apps.iter_mut() {
        app.look(pose(0));
        app.settle()?;
    }

    // The turns are short, so that the machine's drift falls on both alike.
    let mut times = [Vec::new(), Vec::new()];
    for turn in 0..30 {
        for (app, times) in apps.iter_mut().zip(&mut times) {
            times.push(median_frame(app, 10, |frame| pose(10 * turn + frame))?);
        }
    }
    let medians = times.map(median);
    let draws = apps.each_mut().map(|app| app.status().draws + app.vegetation().draws);
    Ok(std::array::from_fn(|app| Walk { median_frame_ms: medians[app], draws: draws[app].into() }))
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    execute(scratch, "wold new wooded")?;
    execute(scratch, "wold new bare --bare")?;
    compare_wooded_and_bare(scratch)?;
    compare_ten_million_and_one(scratch)
}

fn compare_wooded_and_bare(scratch: &Path) -> Result<()> {
    execute(scratch, "wold bake wooded")?;
    execute(scratch, "wold bake bare")?;
    let ground = BakedWorld::open(scratch.join("wooded/baked"))?;
    let trees = ground.vegetation(ground.terrain().area())?;
    let mut apps = [open(scratch, "wooded")?, open(scratch, "bare")?];

    // The walks start beside eight instances from all over the island, which is where it has the most.
    let mut walks = Vec::new();
    for tree in trees.iter().step_by(trees.len().div_ceil(8)) {
        let start = tree.placement.position.xz() + 2.0 * DVec2::X;
        walks.push(walk_both(&mut apps, &ground, start)?);
    }

    let slowdown = |[wooded, bare]: &[Walk; 2]| wooded.median_frame_ms / bare.median_frame_ms;
    let worst = walks.iter().max_by(|a, b| slowdown(a).total_cmp(&slowdown(b)));
    let [wooded, bare] = worst.context("there are no trees")?;
    let what =
        "A wooded world's frame at walking height, against a bare one's: the worst of 8 walks";
    compare(what, "ms", [wooded.median_frame_ms, bare.median_frame_ms], 2.0);
    let most_draws = greatest(walks.iter().map(|[wooded, _]| wooded.draws));
    compare("The most draws in those, against the limit", "", [most_draws, 500.0], 1.0);
    Ok(())
}

fn compare_ten_million_and_one(scratch: &Path) -> Result<()> {
    // The worlds are the same size, and alike as far as the camera sees.
    make_spruce_wood(scratch, "ten", 14_336, "density = 0.05\ndistance = 2000\n")?;
    make_spruce_wood(scratch, "one", 14_336, "density = 0.05\ndistance = 2000\nprobability = 0\n")?;
    execute(scratch, "wold paint one trees --at 7000,7000 --radius 2800")?;
    execute(scratch, "wold bake one")?;
    let ten = BakedWorld::open(scratch.join("ten/baked"))?;
    let one = BakedWorld::open(scratch.join("one/baked"))?;

    let mut apps = [open(scratch, "ten")?, open(scratch, "one")?];
    let [many, few] = walk_both(&mut apps, &ten, DVec2::splat(7000.0))?;
    let what = format!(
        "A frame with {} instances in the world, against {}",
        ten.manifest().instance_count(),
        one.manifest().instance_count()
    );
    compare(&what, "ms", [many.median_frame_ms, few.median_frame_ms], 1.1);
    compare("Their draws", "", [many.draws, few.draws], 1.0);
    Ok(())
}
