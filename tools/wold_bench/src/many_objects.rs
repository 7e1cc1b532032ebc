//! Whether the cost of objects follows the view and the edit, rather than the world.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use bevy::math::{IVec2, Vec2, ivec2};

use crate::huts::{huts, populate};
use crate::process::{Rivals, execute};
use crate::table::{compare, mebibytes, megabytes, report};
use crate::timing::median;

/// Metres between objects. Ten thousand then cover more than is ever loaded at once.
const SPACING: f32 = 25.0;
const ROUNDS: usize = 3;

pub(crate) fn run(scratch: &Path) -> Result<()> {
    for (world, side) in [("small", 100), ("large", 1000)] {
        // Both have the same number of samples, so that only their objects differ.
        let size = side as f32 * SPACING;
        let spacing = size / 250.0;
        execute(
            scratch,
            &format!("wold new {world} --bare --flat 0 --size {size} --spacing {spacing}"),
        )?;
        populate(&scratch.join(world), huts(side, Vec2::ZERO, SPACING))?;
    }
    execute(scratch, "wold bake small")?;
    measure_rebake(scratch, "large", "huts/9_9.toml", ivec2(9230, 9230))?;

    let flights = Rivals::fly_large_and_small(scratch, ROUNDS)?;
    let frames = flights.medians("/frame_ms/p50")?;
    compare("Median frame among 1,000,000 objects, against 10,000", "ms", frames, 1.2);
    compare("The same, p99", "ms", flights.medians("/frame_ms/p99")?, 1.2);
    let memory = flights.medians("/peak_rss_bytes")?.map(mebibytes);
    compare("The same, peak memory", "MiB", memory, 1.2);
    let [many, few] = flights.medians("/peak_objects")?;
    report("Most objects spawned at once in those flights", &format!("{many} against {few}"));
    Ok(())
}

/// Bakes a world in full. Then moves a layer file's first object to `to` and on eastwards, and bakes after each move.
fn measure_rebake(scratch: &Path, world: &str, layer_file: &str, to: IVec2) -> Result<()> {
    // A file that has only just been written is not trusted to be unchanged.
    std::thread::sleep(Duration::from_secs(3));
    let full = execute(scratch, &format!("wold bake {world}"))?;
    let info = execute(scratch, &format!("wold info {world}/baked --json"))?;
    let on_disk = megabytes(info.figure("/bytes/total")?);
    report(
        &format!("Full bake, with {} objects", info.figure("/objects")?),
        &format!("{:.1} s, {:.0} MiB, {on_disk:.0} MB on disk", full.seconds, full.peak_mebibytes),
    );
    execute(scratch, "sync")?;

    let file = scratch.join(world).join("layers").join(layer_file);
    let mut times = Vec::new();
    for metres in 0..5 {
        let text = fs::read_to_string(&file)?;
        let old_line = text.lines().find(|line| line.starts_with("at =")).unwrap_or_default();
        let new_line = format!("at = [{}, {}]", to.x + metres, to.y);
        fs::write(&file, text.replacen(old_line, &new_line, 1))?;
        let rebake = execute(scratch, &format!("wold bake {world} --json"))?;
        let zones = rebake.figure("/zones_baked")?;
        ensure!(zones == 1.0, "moving one object did not bake one zone: {}", rebake.output);
        times.push(rebake.seconds);
    }
    let seconds = [median(times), full.seconds];
    compare("Rebake after moving one object, against the full bake", "s", seconds, 0.02);
    Ok(())
}
