//! Whether cost follows the view rather than the world, on the no-op GPU.

use std::path::Path;

use anyhow::Result;

use crate::run::{MEBIBYTE, Run, compare, median, report, run};

const ROUNDS: usize = 3;

/// Flies over a world `size` metres wide and over one of 4 km, in turn.
pub(crate) fn against_small(scratch: &Path, size: u32) -> Result<()> {
    let name = format!("{:.1} km", f64::from(size) / 1e3);
    run(scratch, "wold new small --bare --size 4096")?;
    run(scratch, "wold bake small")?;
    run(scratch, &format!("wold new large --bare --size {size}"))?;
    let bake = run(scratch, "wold bake large")?;
    let gigabytes = run(scratch, "wold info large/baked --json")?.figure("/bytes/total")? / 1e9;
    report(
        &format!("Generate and bake {name}"),
        &format!(
            "{:.0} s, {:.0} MiB, {gigabytes:.2} GB on disk",
            bake.seconds, bake.peak_mebibytes
        ),
    );
    run(scratch, "sync")?;

    let (mut large, mut small) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        for (world, runs) in [("large", &mut large), ("small", &mut small)] {
            runs.push(run(
                scratch,
                &format!("wold fly {world}/baked --speed 100 --seconds 12 --no-gpu --json"),
            )?);
        }
    }
    let figures = |runs: &[Run], pointer: &str| {
        runs.iter().map(|run| run.figure(pointer)).collect::<Result<Vec<f64>>>()
    };
    let both = |pointer: &str| {
        Ok::<_, anyhow::Error>([
            median(figures(&large, pointer)?),
            median(figures(&small, pointer)?),
        ])
    };
    let mebibytes = |pointer: &str| both(pointer).map(|both| both.map(|bytes| bytes / MEBIBYTE));
    compare(
        &format!("Peak memory of the process, {name} against 4 km"),
        "MiB",
        mebibytes("/peak_rss_bytes")?,
        1.5,
    );
    compare(
        "Peak tiles and textures, graphics memory included",
        "MiB",
        mebibytes("/peak_resident_bytes")?,
        1.5,
    );
    compare("Time to the first frame with ground everywhere", "ms", both("/first_frame_ms")?, 1.5);
    compare("Time to full detail", "ms", both("/settled_ms")?, 1.5);
    let (flying, resting) = (both("/frame_ms/p99")?, both("/rest_frame_ms")?);
    for (index, world) in [name.as_str(), "4 km"].into_iter().enumerate() {
        compare(
            &format!("p99 frame at 100 m/s against at rest, {world}"),
            "ms",
            [flying[index], resting[index]],
            1.5,
        );
    }
    large.append(&mut small);
    let [gaps, frames] = ["/frames_with_gaps", "/frames"]
        .map(|pointer| figures(&large, pointer).map(|all| all.iter().sum::<f64>()));
    report("Frames with a gap", &format!("{} of {}", gaps?, frames?));
    Ok(())
}
