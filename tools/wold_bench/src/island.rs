//! The whole sample island: its ground, villages, roads, woods and fair together, on the no-op GPU.

use std::path::Path;

use anyhow::{Context, Result};
use wold_baked::BakedWorld;
use wold_headless::Pose;

use crate::process::execute;
use crate::shipping;
use crate::table::{compare, mebibytes, report};

/// The flight's speed, in metres a second.
const SPEED: f64 = 100.0;

/// Makes the sample island's source world in `folder`.
pub(crate) fn make(folder: &Path) -> Result<()> {
    wold::gui::make_island(folder, false)
}

/// The pose of one of a world's named cameras.
pub(crate) fn camera(baked: &Path, name: &str) -> Result<Pose> {
    let world = BakedWorld::open(baked)?;
    let camera = world.manifest().cameras.iter().find(|camera| camera.name == name);
    let camera = camera.with_context(|| format!("there is no camera `{name}`"))?;
    Ok(Pose { from: camera.from.into(), to: camera.to.into() })
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    make(&scratch.join("island"))?;
    let bake = execute(scratch, "wold bake island")?;
    let figures = format!("{:.0} s, {:.0} MiB", bake.seconds, bake.peak_mebibytes);
    report("Bake the sample island", &figures);
    execute(scratch, "sync")?;

    fly_a_lap(scratch)?;
    shipping::measure_fetching(scratch, "island")?;
    edit(scratch)
}

fn fly_a_lap(scratch: &Path) -> Result<()> {
    // The flight's circle is half as wide as the world.
    let seconds = std::f64::consts::PI * wold_sample::SIZE / 2.0 / SPEED;
    let line =
        format!("wold fly island/baked --speed {SPEED} --seconds {seconds:.0} --no-gpu --json");
    let lap = execute(scratch, &line)?;
    let figure = |pointer: &str| lap.figure(pointer);

    report(
        "Time to ground everywhere, and to full detail",
        &format!("{:.0} ms and {:.0} ms", figure("/first_frame_ms")?, figure("/settled_ms")?),
    );
    report(
        "The median and the worst frame of a lap",
        &format!("{:.1} ms and {:.1} ms", figure("/frame_ms/p50")?, figure("/frame_ms/max")?),
    );
    let frames = [figure("/frame_ms/p99")?, figure("/rest_frame_ms")?];
    compare("p99 frame in flight, against at rest", "ms", frames, 1.5);
    let bytes = [figure("/peak_resident_bytes")?, figure("/budget_bytes")?];
    compare("Peak of all pools, against their budgets", "MiB", bytes.map(mebibytes), 1.0);
    report("Peak memory of the process", &format!("{:.0} MiB", lap.peak_mebibytes));
    report(
        "Draws and instances in the median frame, and the most objects",
        &format!(
            "{}, {} and {}",
            figure("/draws")?,
            figure("/instances")?,
            figure("/peak_objects")?
        ),
    );
    report(
        "Frames with a gap",
        &format!("{} of {}", figure("/frames_with_gaps")?, figure("/frames")?),
    );
    Ok(())
}

fn edit(scratch: &Path) -> Result<()> {
    let session = execute(scratch, "wold_bench --edit island")?;
    let figure = |pointer: &str| session.figure(pointer);
    report(
        "Opening the editor, until ground everywhere and until all is checked",
        &format!("{:.0} ms and {:.0} ms", figure("/open_ms")?, figure("/settled_ms")?),
    );
    report("From a dab to the renderer's tiles", &format!("{:.0} ms", figure("/dab_ms")?));
    let frames = [figure("/sculpting/frame_ms")?, figure("/resting/frame_ms")?];
    compare("A frame while sculpting, against at rest", "ms", frames, 2.0);
    report("Save and rebake after a stroke", &format!("{:.2} s", figure("/rebake_s")?));
    Ok(())
}
