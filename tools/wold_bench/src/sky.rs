//! What the day, the weather and the shade cost on the sample island.
//!
//! `WOLD_BASELINE` names a `wold` from before it had them. Without it, only the clock is measured.

use std::path::Path;

use anyhow::Result;
use wold_baked::BakedWorld;

use crate::process::{Rivals, execute};
use crate::table::{compare, report};

/// The frame's median milliseconds, in a report of `wold fly`.
const FRAME: &str = "/frame_ms/p50";

pub(crate) fn run(scratch: &Path) -> Result<()> {
    execute(scratch, "wold demo ours --bake-only")?;
    let at_rest = "wold fly ours/baked --camera village --seconds 6 --no-gpu --json --hour 15";
    let clocks = Rivals::take_turns(scratch, 5, &format!("{at_rest} --clock-speed 60"), at_rest)?;
    compare(
        "CPU time of a frame with the clock running, against stopped",
        "ms",
        clocks.medians(FRAME)?,
        1.05,
    );

    match std::env::var("WOLD_BASELINE") {
        Ok(baseline) => compare_with_baseline(scratch, &baseline),
        Err(_) => {
            report("The baseline", "not measured: WOLD_BASELINE names no program");
            Ok(())
        }
    }
}

/// `baseline` makes an island of its own, since the default woods are part of what is compared.
fn compare_with_baseline(scratch: &Path, baseline: &str) -> Result<()> {
    execute(scratch, &format!("{baseline} demo old --bake-only"))?;
    let bakes = Rivals::take_turns(
        scratch,
        1,
        "wold bake ours --force",
        &format!("{baseline} bake old --force"),
    )?;
    compare(
        "Baking the island, against the baseline",
        "s",
        [bakes.ours[0].seconds, bakes.theirs[0].seconds],
        1.2,
    );
    let mebibytes = |world: &str| -> Result<f64> {
        let baked = BakedWorld::open(scratch.join(world).join("baked"))?;
        Ok(baked.manifest().data_bytes as f64 / f64::from(1 << 20))
    };
    compare(
        "Its bake, against the baseline's",
        "MiB",
        [mebibytes("ours")?, mebibytes("old")?],
        1.2,
    );

    for camera in ["air", "village", "forest"] {
        let frame = |program: &str, world: &str, flags: &str| {
            let view = format!("--camera {camera} --size 640x360 --seconds 0 --json");
            execute(scratch, &format!("{program} fly {world}/baked {view} {flags}"))?.figure(FRAME)
        };
        let before = frame(baseline, "old", "")?;
        for (what, flags, target) in [
            ("a clear day", "", 1.15),
            ("rain", "--weather rain", 1.3),
            ("night, with 20 lamps", "--hour 23 --lamps 4 --plain-lamps 16", 1.5),
        ] {
            let row = format!(
                "A rendered frame of `{camera}` in {what}, against the baseline's clear day"
            );
            compare(&row, "ms", [frame("wold", "ours", flags)?, before], target);
        }
    }
    Ok(())
}
