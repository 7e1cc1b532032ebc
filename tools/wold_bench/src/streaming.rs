//! Whether cost follows the view rather than the world, on the no-op GPU.

use std::path::Path;

use anyhow::Result;

use crate::process::{Rivals, execute};
use crate::table::{compare, mebibytes, report};

const ROUNDS: usize = 3;

/// Flies over a world `size` metres wide and over one of 4 km, in turn.
pub(crate) fn against_small(scratch: &Path, size: u32) -> Result<()> {
    let large_name = format!("{:.1} km", f64::from(size) / 1e3);
    execute(scratch, "wold new small --bare --size 4096")?;
    execute(scratch, "wold bake small")?;
    execute(scratch, &format!("wold new large --bare --size {size}"))?;
    let bake = execute(scratch, "wold bake large")?;
    let gigabytes = execute(scratch, "wold info large/baked --json")?.figure("/bytes/total")? / 1e9;
    report(
        &format!("Generate and bake {large_name}"),
        &format!(
            "{:.0} s, {:.0} MiB, {gigabytes:.2} GB on disk",
            bake.seconds, bake.peak_mebibytes
        ),
    );
    execute(scratch, "sync")?;

    let flights = Rivals::fly_large_and_small(scratch, ROUNDS)?;
    let memory = flights.medians("/peak_rss_bytes")?.map(mebibytes);
    compare(&format!("Peak memory of the process, {large_name} against 4 km"), "MiB", memory, 1.5);
    let memory = flights.medians("/peak_resident_bytes")?.map(mebibytes);
    compare("Peak tiles and textures, graphics memory included", "MiB", memory, 1.5);
    let first_frames = flights.medians("/first_frame_ms")?;
    compare("Time to the first frame with ground everywhere", "ms", first_frames, 1.5);
    compare("Time to full detail", "ms", flights.medians("/settled_ms")?, 1.5);

    let [large_flying, small_flying] = flights.medians("/frame_ms/p99")?;
    let [large_resting, small_resting] = flights.medians("/rest_frame_ms")?;
    let what = "p99 frame at 100 m/s against at rest";
    compare(&format!("{what}, {large_name}"), "ms", [large_flying, large_resting], 1.5);
    compare(&format!("{what}, 4 km"), "ms", [small_flying, small_resting], 1.5);

    let gaps = flights.total("/frames_with_gaps")?;
    let frames = flights.total("/frames")?;
    report("Frames with a gap", &format!("{gaps} of {frames}"));
    Ok(())
}
