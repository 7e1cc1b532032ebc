//! Live iteration, the size of a patch, and what a game must fetch before it can show anything.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use bevy::prelude::*;
use bevy_wold::BakedWorldAsset;
use bevy_wold::prelude::*;
use wold::gui::Flight;
use wold_format::sections;
use wold_headless::{Backend, HeadlessApp, Pose};
use wold_testkit::web_server::{Reply, WebServer};

use crate::island;
use crate::process::execute;
use crate::table::{compare, megabytes, report};
use crate::timing::{greatest, median, run_until_steady};

/// A game on the no-op GPU. `manifest` is a path in `folder`, or a web address.
fn game(folder: &Path, manifest: String, pose: Pose) -> Result<HeadlessApp> {
    let mut app = HeadlessApp::new(folder, [1280, 720], Backend::NoOp, |app| {
        app.add_plugins(WoldPlugins).init_resource::<FloatingOrigin>();
    })?;
    let world = app.app.world_mut();
    world.spawn(WoldWorld(world.load_asset(manifest)));
    app.look(pose);
    Ok(app)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    island::make(&scratch.join("island"))?;
    let full_bake = execute(scratch, "wold bake island")?.seconds;
    measure_patches(scratch)?;

    let mut watcher = Command::new(std::env::current_exe()?.with_file_name("wold"))
        .args(["bake", "island", "--watch"])
        .current_dir(scratch)
        .stderr(Stdio::null())
        .spawn()?;
    let reload_seconds = time_live_reload(scratch);
    watcher.kill()?;
    watcher.wait()?;
    let what = "From saving a model to seeing it in a running game, against the full bake";
    compare(what, "s", [reload_seconds?, full_bake], 0.05);
    Ok(())
}

/// The size of the patch for one stroke, in megabytes.
struct Patch {
    /// What zstd makes of the difference.
    differing_bytes: f64,
    /// The new files, whole.
    whole_files: f64,
}

type Files = BTreeMap<String, Vec<u8>>;

fn read_pack(scratch: &Path) -> Result<Files> {
    let mut files = Files::new();
    for path in execute(scratch, "find pack -type f")?.output.lines() {
        files.insert(path.to_owned(), fs::read(scratch.join(path))?);
    }
    Ok(files)
}

/// The bytes, end to end, of those of `files` that `others` lacks or has otherwise.
fn changed_bytes(files: &Files, others: &Files) -> Vec<u8> {
    let changed = files.iter().filter(|(path, bytes)| others.get(*path) != Some(bytes));
    changed.flat_map(|(_, bytes)| bytes).copied().collect()
}

/// Raises the island at a place, given as `X,Z`, and packs it again.
fn patch_for_stroke(scratch: &Path, at: &str) -> Result<Patch> {
    let old = read_pack(scratch)?;
    execute(scratch, &format!("wold sculpt island raise --at {at} --radius 16 --amount 2"))?;
    let new_bytes = execute(scratch, "wold pack island -o pack --json")?.figure("/new_bytes")?;
    let new = read_pack(scratch)?;
    fs::write(scratch.join("old"), changed_bytes(&old, &new))?;
    fs::write(scratch.join("new"), changed_bytes(&new, &old))?;
    execute(scratch, "zstd -q -f -19 --patch-from=old new -o patch")?;
    let patch_bytes = scratch.join("patch").metadata()?.len() as f64;
    Ok(Patch { differing_bytes: megabytes(patch_bytes), whole_files: megabytes(new_bytes) })
}

fn measure_patches(scratch: &Path) -> Result<()> {
    let pack = execute(scratch, "wold pack island -o pack --json")?;
    let pack_size = megabytes(pack.figure("/bytes")?);
    let packed_files = pack.figure("/files")?;
    let baked_files = execute(scratch, "find island/baked -type f")?.output.lines().count();
    report(
        "The sample island's pack",
        &format!(
            "{pack_size:.0} MB in {packed_files} files, from {baked_files}, in {:.1} s",
            pack.seconds
        ),
    );

    // In a wood, a meadow, the mountains, a village and by the shore.
    let mut patches = Vec::new();
    for at in ["4250,5800", "3150,6560", "3950,3700", "4540,6290", "3500,6500"] {
        patches.push(patch_for_stroke(scratch, at)?);
    }
    let at_middle = patch_for_stroke(scratch, "4096,4096")?;

    let print_rows = |what: &str, size_of: fn(&Patch) -> f64| {
        let row = |what: &str, size: f64| compare(what, "MB", [size, pack_size], 0.01);
        let what = format!("{what} after a stroke of 16 m, the median of five, against the pack");
        row(&what, median(patches.iter().map(size_of)));
        row("The largest of those", greatest(patches.iter().map(size_of)));
        row("At the world's middle, where four tiles meet at every level", size_of(&at_middle));
    };
    print_rows("Bytes that differ", |patch| patch.differing_bytes);
    print_rows("Bytes of the files that hold those", |patch| patch.whole_files);
    Ok(())
}

/// The median seconds from saving a model until a running game shows it, while `wold bake --watch` runs.
///
/// The cottage, of which each village has several, becomes another house in each round.
fn time_live_reload(scratch: &Path) -> Result<f64> {
    let baked = scratch.join("island/baked");
    let mut app = game(&baked, "world.wold".into(), island::camera(&baked, "village")?)?;
    app.app.init_resource::<LiveReload>();
    app.settle()?;
    let objects_section = |app: &HeadlessApp| {
        let (_, world) = app.app.world().resource::<Assets<BakedWorldAsset>>().iter().next()?;
        world.manifest().section(sections::OBJECTS)
    };

    let mut times = Vec::new();
    for seed in 0..5 {
        std::thread::sleep(Duration::from_secs(3));
        let before = objects_section(&app);
        let model = wold_sample::hut(seed);
        let start = Instant::now();
        fs::write(scratch.join("island/assets/cottage.glb"), model)?;
        run_until_steady(&mut app, 2, |app| {
            let shows =
                objects_section(app) != before && app.objects().is_settled && app.is_compiled();
            std::thread::sleep(Duration::from_millis(8));
            shows
        })?;
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(median(times))
}

/// Packs a world, and starts three games on it from a web server.
pub(crate) fn measure_fetching(scratch: &Path, world: &str) -> Result<()> {
    let pack = execute(scratch, &format!("wold pack {world} -o {world}_pack --json"))?;
    report(
        &format!("The pack of `{world}`"),
        &format!("{:.0} MB in {} files", megabytes(pack.figure("/bytes")?), pack.figure("/files")?),
    );

    let folder = scratch.join(format!("{world}_pack"));
    let mut until_ground = Vec::new();
    let mut until_full_detail = Vec::new();
    for _ in 0..3 {
        let server = WebServer::start(&folder, |_| Reply::Whole)?;
        let pose = Flight::new(&folder, 100.0, 1.0)?.pose(0.0);
        let mut app = game(&folder, server.manifest_url(), pose)?;
        app.run_until(|app| app.status().covers_world && app.status().draws > 0)?;
        until_ground.push(megabytes(server.bytes_sent() as f64));
        app.settle()?;
        until_full_detail.push(megabytes(server.bytes_sent() as f64));
    }
    report(
        "On an unlimited line: fetched until there is ground everywhere, and until full detail",
        &format!("{:.0} MB and {:.0} MB", median(until_ground), median(until_full_detail)),
    );
    measure_bytes_needed_for_first_view(&folder)?;
    measure_first_view_over_a_link(&folder)
}

/// Starts a game on a pack from a server that withholds all but the coarsest ground.
fn measure_bytes_needed_for_first_view(pack: &Path) -> Result<()> {
    let server = WebServer::with_only_coarsest_ground(pack)?;
    let mut app = game(pack, server.manifest_url(), Flight::new(pack, 100.0, 1.0)?.pose(0.0))?;
    app.run_until(|app| app.status().covers_world && app.status().draws > 0)?;
    let needed = megabytes(server.bytes_sent() as f64);
    compare("What must be fetched before there is ground everywhere", "MB", [needed, 9.0], 1.0);
    Ok(())
}

/// Starts a game on a pack from a server that sends one file at a time, at 100 Mbit/s.
fn measure_first_view_over_a_link(pack: &Path) -> Result<()> {
    const BYTES_PER_SECOND: f64 = 100e6 / 8.0;

    let link = Mutex::new(pack.to_owned());
    let server = WebServer::start(pack, move |path| {
        let folder = link.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = fs::metadata(folder.join(path)).map_or(0, |metadata| metadata.len());
        std::thread::sleep(Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND));
        Reply::Whole
    })?;
    let mut app = game(pack, server.manifest_url(), Flight::new(pack, 100.0, 1.0)?.pose(0.0))?;
    let start = Instant::now();
    app.run_until(|app| app.status().covers_world && app.status().draws > 0)?;
    let fetched = megabytes(server.bytes_sent() as f64);
    let first_view = start.elapsed();
    app.settle()?;
    report(
        "Over 100 Mbit/s: until there is ground everywhere, and until full detail",
        &format!("{fetched:.1} MB in {first_view:.2?}, and {:.1?}", start.elapsed()),
    );
    Ok(())
}
