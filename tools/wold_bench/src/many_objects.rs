//! Whether the cost of objects follows the view and the edit, rather than the world.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use bevy::math::Vec2;
use wold_core::noise;

use crate::island;
use crate::run::{self, MEBIBYTE, compare, median, middle, report};

pub(crate) const MODELS: u32 = 200;
/// Metres between objects. Ten thousand then cover more than is ever loaded at once.
const SPACING: f32 = 25.0;
const ROUNDS: usize = 3;

/// A hut's model, x and z, and degrees of yaw.
pub(crate) type Hut = (u32, Vec2, f32);

/// A jittered square of `side` by `side` huts, from `corner`.
pub(crate) fn huts(side: i32, corner: Vec2, spacing: f32) -> impl Iterator<Item = Hut> {
    (0..side * side).map(move |index| {
        let [x, z] = [index % side, index / side];
        let at =
            Vec2::new(x as f32 + 0.4 * noise::unit(1, x, z), z as f32 + 0.4 * noise::unit(2, x, z));
        (
            noise::hash(3, x, z) % MODELS,
            (corner + at * spacing).round(),
            (360.0 * noise::unit(4, x, z)).round(),
        )
    })
}

/// Writes the models, and a layer that is split by place as `wold place` splits one.
pub(crate) fn populate(world: &Path, huts: impl Iterator<Item = Hut>) -> Result<()> {
    fs::create_dir_all(world.join("assets"))?;
    fs::create_dir_all(world.join("layers/huts"))?;
    (0..MODELS).try_for_each(|model| {
        fs::write(world.join(format!("assets/{model}.glb")), wold_sample::hut(model))
    })?;
    let mut files: BTreeMap<[i32; 2], String> = BTreeMap::new();
    for (index, (model, at, yaw)) in huts.enumerate() {
        let (text, id) = (
            files.entry((at / 1024.0).as_ivec2().into()).or_default(),
            wold_core::ObjectId::new(&index.to_string()),
        );
        writeln!(
            text,
            "[[object]]\nid = \"{id}\"\nmodel = \"assets/{model}.glb\"\nat = [{}, {}]\nyaw = {yaw}\n",
            at.x, at.y
        )?;
    }
    Ok(files.into_iter().try_for_each(|([x, z], text)| {
        fs::write(world.join(format!("layers/huts/{x}_{z}.toml")), text)
    })?)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    for (world, side) in [("small", 100), ("large", 1000)] {
        // Both have the same number of samples, so that only their objects differ.
        let size = side as f32 * SPACING;
        run::run(
            scratch,
            &format!("wold new {world} --bare --flat 0 --size {size} --spacing {}", size / 250.0),
        )?;
        populate(&scratch.join(world), huts(side, Vec2::ZERO, SPACING))?;
    }
    run::run(scratch, "wold bake small")?;
    rebake(scratch, "large", "huts/9_9.toml", [9230, 9230])?;

    let (mut large, mut small) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        for (world, runs) in [("large", &mut large), ("small", &mut small)] {
            runs.push(run::run(
                scratch,
                &format!("wold fly {world}/baked --speed 100 --seconds 12 --no-gpu --json"),
            )?);
        }
    }
    let both = |pointer: &str, unit: f64| -> Result<[f64; 2]> {
        Ok([middle(&large, pointer)? / unit, middle(&small, pointer)? / unit])
    };
    compare(
        "Median frame among 1,000,000 objects, against 10,000",
        "ms",
        both("/frame_ms/p50", 1.0)?,
        1.2,
    );
    compare("The same, p99", "ms", both("/frame_ms/p99", 1.0)?, 1.2);
    compare("The same, peak memory", "MiB", both("/peak_rss_bytes", MEBIBYTE)?, 1.2);
    let [many, few] = both("/peak_objects", 1.0)?;
    report("Most objects spawned at once in those flights", &format!("{many} against {few}"));
    Ok(())
}

/// The island has too little room for a million at this spacing, so one of its own objects moves.
pub(crate) fn on_island(scratch: &Path) -> Result<()> {
    island::make(&scratch.join("island"))?;
    rebake(scratch, "island", "eastmere.toml", [4520, 6260])
}

/// Moves the first object of a layer's file to `x, z`, and on from there.
fn rebake(scratch: &Path, world: &str, layer: &str, [x, z]: [i32; 2]) -> Result<()> {
    // A file that has only just been written is not trusted to be unchanged.
    std::thread::sleep(Duration::from_secs(3));
    let full = run::run(scratch, &format!("wold bake {world}"))?;
    let info = run::run(scratch, &format!("wold info {world}/baked --json"))?;
    let megabytes = info.figure("/bytes/total")? / 1e6;
    report(
        &format!("Full bake, with {} objects", info.figure("/objects")?),
        &format!(
            "{:.1} s, {:.0} MiB, {megabytes:.0} MB on disk",
            full.seconds, full.peak_mebibytes
        ),
    );
    run::run(scratch, "sync")?;
    let (file, mut times) = (scratch.join(world).join("layers").join(layer), Vec::new());
    for metres in 0..5 {
        let text = fs::read_to_string(&file)?;
        let line = text.lines().find(|line| line.starts_with("at =")).unwrap_or_default();
        fs::write(&file, text.replacen(line, &format!("at = [{}, {z}]", x + metres), 1))?;
        let again = run::run(scratch, &format!("wold bake {world} --json"))?;
        ensure!(
            again.figure("/zones_baked")? == 1.0,
            "moving one object did not bake one zone: {}",
            again.output
        );
        times.push(again.seconds);
    }
    compare(
        "Rebake after moving one object, against the full bake",
        "s",
        [median(times), full.seconds],
        0.02,
    );
    Ok(())
}
