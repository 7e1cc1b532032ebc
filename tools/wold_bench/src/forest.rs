//! What a wood costs to draw, against a `wold` from before a change to the renderer.
//!
//! `WOLD_BASELINE` names that program. Without it, the rows that need no baseline are still measured.

use std::path::Path;

use anyhow::Result;

use crate::process::{Rivals, execute};
use crate::table::{compare, report};

const WORLD_FLAGS: &str = "--size 4096 --seed 77";
/// Eye height in an oak wood of that world, at 1080p.
const IN_A_WOOD: &str = "--from 3150,15.731,2150 --to 3250,15.731,2150 --size 1920x1080";

pub(crate) fn run(scratch: &Path) -> Result<()> {
    for (name, flags) in [("wooded", ""), ("bare", "--bare")] {
        execute(scratch, &format!("wold new {name} {WORLD_FLAGS} {flags}"))?;
        // Neither the bare twin nor the baseline has rivers.
        if name == "wooded" {
            std::fs::remove_file(scratch.join(name).join(wold_source::RIVERS_FILE))?;
        }
        execute(scratch, &format!("wold bake {name}"))?;
    }
    let stand = |flags: &str| {
        execute(scratch, &format!("wold fly wooded/baked {IN_A_WOOD} --seconds 0 --json {flags}"))
    };

    let high = stand("")?;
    let millions = high.figure("/triangles")? / 1e6;
    compare("Triangles in a wood at `high`, against the target", "M", [millions, 3.5], 1.0);
    let low = stand("--quality low")?;
    compare("The same at `low`", "M", [low.figure("/triangles")? / 1e6, 1.0], 1.0);
    report("The frame at `low`", &format!("{:.0} ms", low.figure("/frame_ms/p50")?));
    let added = stand("--lamps 1")?.figure("/triangles")? / 1e6 - millions;
    compare("What a shadowed lamp of 8 m adds, against the frame", "M", [added, millions], 0.05);

    let flight = |world: &str| format!("wold fly {world}/baked --size 640x360 --seconds 10 --json");
    let flights = Rivals::take_turns(scratch, 3, &flight("wooded"), &flight("bare"))?;
    compare(
        "A rendered flight's frame, against its bare twin's",
        "ms",
        flights.medians("/frame_ms/p50")?,
        2.2,
    );

    match std::env::var("WOLD_BASELINE") {
        Ok(baseline) => compare_with_baseline(scratch, &baseline, high.figure("/frame_ms/p50")?),
        Err(_) => {
            report("The baseline", "not measured: WOLD_BASELINE names no program");
            Ok(())
        }
    }
}

/// `baseline` bakes a world of its own, since its meshes are part of what is compared.
fn compare_with_baseline(scratch: &Path, baseline: &str, our_frame_ms: f64) -> Result<()> {
    execute(scratch, &format!("{baseline} new old {WORLD_FLAGS}"))?;
    execute(scratch, &format!("{baseline} bake old"))?;

    let theirs =
        execute(scratch, &format!("{baseline} fly old/baked {IN_A_WOOD} --seconds 0 --json"))?;
    report(
        "The baseline's triangles in the wood",
        &format!("{:.2} M", theirs.figure("/triangles")? / 1e6),
    );
    let frames = [our_frame_ms, theirs.figure("/frame_ms/p50")?];
    compare("The rendered frame in the wood, against the baseline", "ms", frames, 0.4);

    for (place, view) in [("in the wood", IN_A_WOOD), ("in flight", "--size 1920x1080")] {
        let flags = format!("{view} --seconds 4 --no-gpu --json");
        let ours = format!("wold fly wooded/baked {flags}");
        let rivals =
            Rivals::take_turns(scratch, 3, &ours, &format!("{baseline} fly old/baked {flags}"))?;
        let what = format!("CPU time of a frame {place}, against the baseline");
        compare(&what, "ms", rivals.medians("/frame_ms/p50")?, 1.0);
    }
    Ok(())
}
