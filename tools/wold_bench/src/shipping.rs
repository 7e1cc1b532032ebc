//! Live iteration, the size of a patch, and what a game must fetch before it can show anything.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold::gui::Flight;
use wold_baked::BakedWorld;
use wold_format::sections;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::run::{compare, median, report, run as execute};
use wold_testkit::web_server::{Reply, WebServer};

fn game(folder: &Path, manifest: String, pose: Pose) -> Result<HeadlessApp> {
    let mut stage = HeadlessApp::new(folder, [1280, 720], Backend::NoOp, |app| {
        _ = app.add_plugins(WoldPlugins).init_resource::<FloatingOrigin>()
    })?;
    let world = stage.app.world_mut();
    world.spawn(WoldWorld(world.resource::<AssetServer>().load(manifest)));
    stage.look(pose);
    Ok(stage)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    wold::gui::make_island(&scratch.join("island"), false)?;
    let full_bake = execute(scratch, "wold bake island")?.seconds;
    patches(scratch)?;
    let mut watch = Command::new(std::env::current_exe()?.with_file_name("wold"))
        .args(["bake", "island", "--watch"])
        .current_dir(scratch)
        .stderr(Stdio::null())
        .spawn()?;
    let seconds = iterate(scratch);
    watch.kill()?;
    watch.wait()?;
    compare(
        "From saving a model to seeing it in a running game, against the full bake",
        "s",
        [seconds?, full_bake],
        0.05,
    );
    Ok(())
}

fn patches(scratch: &Path) -> Result<()> {
    let whole = execute(scratch, "wold pack island -o pack --json")?;
    let (megabytes, baked) = (
        whole.figure("/bytes")? / 1e6,
        execute(scratch, "find island/baked -type f")?.output.lines().count(),
    );
    report(
        "The sample island's pack",
        &format!(
            "{megabytes:.0} MB in {} files, from {baked}, in {:.1} s",
            whole.figure("/files")?,
            whole.seconds
        ),
    );
    let files = || -> Result<BTreeMap<String, Vec<u8>>> {
        let paths = execute(scratch, "find pack -type f")?.output;
        paths
            .lines()
            .map(|path| Ok((path.to_owned(), std::fs::read(scratch.join(path))?)))
            .collect()
    };
    let patch = |at: &str| -> Result<[f64; 2]> {
        let old = files()?;
        execute(scratch, &format!("wold sculpt island raise --at {at} --radius 16 --amount 2"))?;
        let whole = execute(scratch, "wold pack island -o pack --json")?.figure("/new_bytes")?;
        let new = files()?;
        for (name, own, other) in [("old", &old, &new), ("new", &new, &old)] {
            let changed = own.iter().filter(|(path, bytes)| other.get(*path) != Some(bytes));
            std::fs::write(
                scratch.join(name),
                changed.flat_map(|file| file.1).copied().collect::<Vec<u8>>(),
            )?;
        }
        execute(scratch, "zstd -q -f -19 --patch-from=old new -o patch")?;
        Ok([scratch.join("patch").metadata()?.len() as f64, whole].map(|bytes| bytes / 1e6))
    };
    // In a wood, a meadow, the mountains, a village and by the shore.
    let sizes = ["4250,5800", "3150,6560", "3950,3700", "4540,6290", "3500,6500"]
        .map(patch)
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    let middle = patch("4096,4096")?;
    for (which, what) in
        ["Bytes that differ", "Bytes of the files that hold those"].into_iter().enumerate()
    {
        let sizes = sizes.iter().map(|size| size[which]);
        compare(
            &format!("{what} after a stroke of 16 m, the median of five, against the pack"),
            "MB",
            [median(sizes.clone()), megabytes],
            0.01,
        );
        compare("The largest of those", "MB", [sizes.fold(0.0, f64::max), megabytes], 0.01);
        compare(
            "At the world's middle, where four tiles meet at every level",
            "MB",
            [middle[which], megabytes],
            0.01,
        );
    }
    Ok(())
}

/// The cottage, of which each village has several, becomes another house in each round.
fn iterate(scratch: &Path) -> Result<f64> {
    let (folder, assets) = (scratch.join("island/baked"), scratch.join("island/assets"));
    let cameras = BakedWorld::open(&folder)?.manifest().cameras.clone();
    let camera = cameras.iter().find(|camera| camera.name == "village").context("no village")?;
    let mut stage = game(
        &folder,
        "world.wold".into(),
        Pose { from: camera.from.into(), to: camera.to.into() },
    )?;
    stage.app.init_resource::<LiveReload>();
    stage.settle()?;
    let catalogue = |stage: &HeadlessApp| {
        stage
            .app
            .world()
            .resource::<Assets<bevy_wold::BakedWorldAsset>>()
            .iter()
            .next()
            .and_then(|(_, world)| world.manifest().section(sections::OBJECTS))
    };
    let mut times = Vec::new();
    for seed in 0..5 {
        std::thread::sleep(Duration::from_secs(3));
        let (before, model) = (catalogue(&stage), wold_sample::hut(seed));
        let start = Instant::now();
        std::fs::write(assets.join("cottage.glb"), model)?;
        let mut calm = 0;
        stage.run_until(|stage| {
            calm = if catalogue(stage) != before
                && stage.objects().is_settled
                && stage.is_compiled()
            {
                calm + 1
            } else {
                0
            };
            std::thread::sleep(Duration::from_millis(8));
            calm == 2
        })?;
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(median(times))
}

/// Packs a world. Gives the megabytes that a game fetches until there is ground everywhere, and until full detail.
pub(crate) fn fetched(scratch: &Path, world: &str) -> Result<[f64; 2]> {
    let packed = execute(scratch, &format!("wold pack {world} -o {world}_pack --json"))?;
    report(
        &format!("The pack of `{world}`"),
        &format!("{:.0} MB in {} files", packed.figure("/bytes")? / 1e6, packed.figure("/files")?),
    );
    let (folder, mut rounds) = (scratch.join(format!("{world}_pack")), Vec::new());
    for _ in 0..3 {
        let server = WebServer::start(&folder, |_| Reply::Whole)?;
        let mut stage =
            game(&folder, server.manifest_url(), Flight::new(&folder, 100.0, 1.0)?.pose(0.0))?;
        stage.run_until(|stage| stage.status().covers_world && stage.status().draws > 0)?;
        let first = server.bytes_sent();
        stage.settle()?;
        rounds.push([first, server.bytes_sent()].map(|bytes| bytes as f64 / 1e6));
    }
    Ok([0, 1].map(|which| median(rounds.iter().map(|round| round[which]))))
}

pub(crate) fn first_bytes(scratch: &Path) -> Result<()> {
    execute(scratch, "wold new small --size 4096")?;
    execute(scratch, "wold new large --size 32768")?;
    let (small, large) = (fetched(scratch, "small")?, fetched(scratch, "large")?);
    compare(
        "Fetched before the first frame with ground everywhere, 32 km against 4 km",
        "MB",
        [large[0], small[0]],
        1.5,
    );
    compare("Fetched until all is at full detail", "MB", [large[1], small[1]], 1.5);
    Ok(())
}
