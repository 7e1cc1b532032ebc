//! How soon a world that was never baked shows, and what a shared cache and shards save.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::process::{Run, execute};
use crate::table::{compare, report};

/// A view at eye level, on the road into Encamp.
const ON_THE_ROAD: &str = "--from 13930,1250.9,17912 --to 14060,1258,17865";
const SHARDS: usize = 8;

/// Makes the source world `andorra` from its two files, and gives the runs of the two commands.
fn import_andorra(scratch: &Path) -> Result<[Run; 2]> {
    let samples = std::env::var_os("WOLD_SAMPLES").context("WOLD_SAMPLES names no folder")?;
    for file in ["N42E001.hgt.zip", "andorra.osm.pbf"] {
        fs::copy(PathBuf::from(&samples).join("places").join(file), scratch.join(file))?;
    }
    let region = "--region 1.409E,42.417N,1.816E,42.694N";
    Ok([
        execute(scratch, &format!("wold import andorra N42E001.hgt.zip --detail 2 {region}"))?,
        execute(scratch, "wold import-features andorra andorra.osm.pbf")?,
    ])
}

pub(crate) fn first_pictures(scratch: &Path) -> Result<()> {
    let [ground, map] = import_andorra(scratch)?;
    let shot = format!("wold shot andorra {ON_THE_ROAD} -o a.png");
    let first = execute(scratch, &shot)?;
    let seconds = ground.seconds + map.seconds + first.seconds;
    let peak = ground.peak_mebibytes.max(map.peak_mebibytes).max(first.peak_mebibytes);
    compare("From Andorra's two files to a picture at eye level", "s", [seconds, 60.0], 1.0);
    compare("Its peak memory", "MiB", [peak, 1536.0], 1.0);
    let again = execute(scratch, &shot)?;
    let figures = format!("{:.1} s, {:.0} MiB", again.seconds, again.peak_mebibytes);
    report("That picture again, with nothing to bake", &figures);

    let large = first_view(scratch, 262_144)?;
    let small = first_view(scratch, 4096)?;
    compare("First view of 262 km, against 4 km", "s", [large.seconds, small.seconds], 3.0);
    compare("Its peak memory", "MiB", [large.peak_mebibytes, small.peak_mebibytes], 1.5);
    Ok(())
}

/// Takes a picture from 40 m above the middle of a new island, whose ground is found in a twin of it.
fn first_view(scratch: &Path, size: u32) -> Result<Run> {
    execute(scratch, &format!("wold new twin{size} --size {size}"))?;
    execute(scratch, &format!("wold new w{size} --size {size}"))?;
    let middle = size / 2;
    let ground = execute(scratch, &format!("wold height twin{size} {middle},{middle}"))?;
    let height = ground.output.trim().parse::<f64>()?.max(0.0) + 40.0;
    let view = format!("--from {middle},{height},{middle} --to {middle},{height},0");
    execute(scratch, &format!("wold shot w{size} {view} -o w{size}.png"))
}

pub(crate) fn shared_bakes(scratch: &Path) -> Result<()> {
    import_andorra(scratch)?;
    let plain = execute(scratch, "wold bake andorra -o plain")?;

    // Shards that start together find nothing of each other's, so each has a cache of its own at first.
    let mut shards = Vec::new();
    for number in 1..=SHARDS {
        let line = format!("wold bake andorra --cache cache{number} --shard {number}/{SHARDS}");
        shards.push(execute(scratch, &line)?.cpu_seconds);
        execute(scratch, &format!("cp -rlfT cache{number} cache"))?;
    }
    let gather = execute(scratch, "wold bake andorra --cache cache -o gathered")?;
    let warm = execute(scratch, "wold bake andorra --cache cache -o warm")?;
    for output in ["gathered", "warm"] {
        execute(scratch, &format!("diff -r plain {output}"))?;
    }

    let all_shards: f64 = shards.iter().sum();
    let slowest = shards.iter().copied().fold(0.0, f64::max);
    let in_parts = all_shards + gather.cpu_seconds;
    compare(
        "A bake from a warm cache, against a cold one",
        "s",
        [warm.seconds, plain.seconds],
        0.2,
    );
    compare(
        "CPU time of the shards and the gather, against one bake",
        "s",
        [in_parts, plain.cpu_seconds],
        1.25,
    );
    compare("The slowest shard, against the mean", "s", [slowest, all_shards / SHARDS as f64], 1.3);
    report("CPU time of the gather", &format!("{:.1} s", gather.cpu_seconds));
    Ok(())
}
