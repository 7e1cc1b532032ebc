//! Whether the cost of paths and areas follows the view and the edit, rather than the world.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::process::{Rivals, execute, median_figure};
use crate::table::compare;
use crate::timing::median;

/// Metres between one path or area and the next. A hundred then cover more than is ever loaded at once.
const SPACING: i32 = 250;
/// A layer file has this many along a side.
const PER_FILE: i32 = 4;
const ROUNDS: usize = 3;

pub(crate) fn run(scratch: &Path) -> Result<()> {
    for (world, side) in [("small", 10), ("large", 100)] {
        // Both have the same number of samples, so that only their layers differ.
        let size = side * SPACING;
        execute(
            scratch,
            &format!("wold new {world} --bare --flat 0 --size {size} --spacing {}", size / 250),
        )?;
        populate(&scratch.join(world), side)?;
    }
    // A file that has only just been written is not trusted to be unchanged.
    std::thread::sleep(Duration::from_secs(3));
    execute(scratch, "wold bake small")?;
    execute(scratch, "wold bake large")?;
    execute(scratch, "sync")?;

    let mut times = [Vec::new(), Vec::new()];
    for metres in 0..7 {
        for (world, times) in ["large", "small"].into_iter().zip(&mut times) {
            times.push(time_rebake(scratch, world, metres)?);
        }
    }
    compare(
        "Rebake after one edit among 10,000 paths and areas, against 100",
        "ms",
        times.map(median),
        1.5,
    );
    let frames = Rivals::fly_large_and_small(scratch, ROUNDS)?.medians("/frame_ms/p50")?;
    compare("Median frame among them", "ms", frames, 1.2);

    execute(scratch, "wold new wooded --size 4096")?;
    write_models(&scratch.join("wooded"))?;
    execute(scratch, "wold bake wooded")?;
    let runs: Vec<_> =
        (0..ROUNDS).map(|_| execute(scratch, "wold_bench --drag wooded")).collect::<Result<_>>()?;
    let times = [median_figure(&runs, "/drag_ms")?, median_figure(&runs, "/dab_ms")?];
    compare(
        "From dragging a point of a 1 km fence to its new pieces, against a brush's dab",
        "ms",
        times,
        2.0,
    );
    Ok(())
}

fn write_models(world: &Path) -> Result<()> {
    fs::create_dir_all(world.join("assets"))?;
    fs::write(world.join("assets/panel.glb"), wold_sample::block([3.0, 1.2, 0.1]))?;
    Ok(fs::write(world.join("assets/crate.glb"), wold_sample::block([0.8; 3]))?)
}

/// Fills a world with a chequer board of fences and of areas of crates, with `side` along each edge.
fn populate(world: &Path, side: i32) -> Result<()> {
    write_models(world)?;
    let mut files: BTreeMap<[i32; 2], String> = BTreeMap::new();
    for [column, row] in (0..side).flat_map(|column| (0..side).map(move |row| [column, row])) {
        let [x, z] = [column, row].map(|index| index * SPACING + 100);
        let points = [[x, z], [x + 40, z], [x + 40, z + 40], [x, z + 40]];
        let table = if (column + row) % 2 == 0 {
            format!(
                "[[path]]\nid = \"{x}_{z}\"\npoints = {points:?}\nalong = [{{ model = \"assets/panel.glb\" }}]\n\n"
            )
        } else {
            format!(
                "[[area]]\nid = \"{x}_{z}\"\npolygon = {points:?}\nitem = [{{ model = \"assets/crate.glb\" }}]\n\n"
            )
        };
        *files.entry([column / PER_FILE, row / PER_FILE]).or_default() += &table;
    }
    fs::create_dir_all(world.join("layers/level"))?;
    for ([x, z], text) in files {
        fs::write(world.join(format!("layers/level/{x}_{z}.toml")), text)?;
    }
    Ok(())
}

/// Moves a point of the first fence on from some `metres` east, and returns the milliseconds that a bake then takes.
fn time_rebake(scratch: &Path, world: &str, metres: i32) -> Result<f64> {
    let file = scratch.join(world).join("layers/level/0_0.toml");
    let [old, new] = [metres, metres + 1].map(|east| format!("[{}, 100]", 140 + east));
    fs::write(&file, fs::read_to_string(&file)?.replacen(&old, &new, 1))?;
    let rebake = execute(scratch, &format!("wold bake {world} --json"))?;
    ensure!(
        rebake.figure("/zones_baked")? == 1.0,
        "moving one point did not bake one zone: {}",
        rebake.output
    );
    Ok(1e3 * rebake.seconds)
}
