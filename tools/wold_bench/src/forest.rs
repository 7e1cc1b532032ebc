//! What a wood costs to draw.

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
        // The bare twin has no rivers.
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
    report("The frame at `high`", &format!("{:.0} ms", high.figure("/frame_ms/p50")?));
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
    Ok(())
}
