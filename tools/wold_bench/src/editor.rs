//! The editor's document in a large world and a small one. Its panels, which need a window, are left out.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bevy::ecs::system::SystemState;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use serde_json::json;
use wold_baked::BakedWorld;
use wold_editor::document::{self, Document};
use wold_headless::{Backend, HeadlessApp, Pose};
use wold_source::editing::{Brush, SculptTool};

use crate::run::{self, MEBIBYTE, compare, median};

const ROUNDS: usize = 3;
const FRAME: Duration = Duration::from_micros(16_667);

pub(crate) fn run(scratch: &Path) -> Result<()> {
    for line in [
        "wold new small --size 4096",
        "wold new large --size 32768",
        "wold new middle --size 16384",
        "wold bake small",
        "wold bake large",
    ] {
        run::run(scratch, line)?;
    }
    let full = run::run(scratch, "wold bake middle")?.seconds;
    run::run(scratch, "sync")?;
    let rounds = (0..ROUNDS).map(|_| {
        ["large", "small", "middle"]
            .map(|world| run::run(scratch, &format!("wold_bench --edit {world}")))
            .into_iter()
            .collect()
    });
    let rounds: Vec<Vec<run::Run>> = rounds.collect::<Result<_>>()?;
    let of = |world: usize, key: &str| {
        Ok::<_, anyhow::Error>(median(
            rounds.iter().map(|round| round[world].figure(key)).collect::<Result<Vec<_>>>()?,
        ))
    };
    for (what, unit, key) in [
        ("Opening, until there is ground everywhere: 32 km against 4 km", "ms", "/open_ms"),
        ("Opening, until all is loaded and checked", "ms", "/settled_ms"),
        ("Peak memory", "MiB", "/peak_mib"),
        ("From a dab to the renderer's tiles", "ms", "/dab_ms"),
    ] {
        compare(what, unit, [of(0, key)?, of(1, key)?], 1.5);
    }
    compare(
        "A frame while sculpting, against at rest",
        "ms",
        [of(1, "/sculpting/0")?, of(1, "/resting/0")?],
        2.0,
    );
    compare(
        "The same in processor time of all threads, the bake's too",
        "ms",
        [of(1, "/sculpting/1")?, of(1, "/resting/1")?],
        2.0,
    );
    compare(
        "Save and rebake after a stroke, against the full bake of 16 km",
        "s",
        [of(2, "/rebake_s")?, full],
        0.02,
    );
    Ok(())
}

fn opened(stage: &mut HeadlessApp) -> Mut<'_, Document> {
    stage.app.world_mut().resource_mut()
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

fn processor_milliseconds() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let ticks = stat
        .rsplit(')')
        .next()
        .context("no times")?
        .split_whitespace()
        .skip(11)
        .take(2)
        .map(str::parse::<f64>);
    Ok(10.0 * ticks.sum::<std::result::Result<f64, _>>()?)
}

fn dab(stage: &mut HeadlessApp, at: DVec2) -> Result<()> {
    let mut document = opened(stage);
    document.is_sculpting = true;
    Ok(document.session.edit("raise", |draft| {
        draft.sculpt(SculptTool::Raise(0.1), &Brush::new(at.into(), 64.0))
    })?)
}

fn end_stroke(stage: &mut HeadlessApp) -> Result<()> {
    opened(stage).session.end_step()?;
    stage.run_until(|stage| opened(stage).shows_all())?;
    stage.settle()
}

/// The median frame at 60 Hz, and the mean processor time of one.
fn paced(
    stage: &mut HeadlessApp,
    mut work: impl FnMut(&mut HeadlessApp, usize) -> Result<()>,
) -> Result<[f64; 2]> {
    let (mut frames, before) = (Vec::new(), processor_milliseconds()?);
    for frame in 0..180 {
        let start = Instant::now();
        work(stage, frame)?;
        stage.frame()?;
        frames.push(milliseconds(start));
        std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
    }
    Ok([median(frames), (processor_milliseconds()? - before) / 180.0])
}

/// Prints its figures as JSON.
pub(crate) fn edit(folder: &Path) -> Result<()> {
    let baked = BakedWorld::open(folder.join("baked"))?;
    let middle = baked.terrain().area().centre() + DVec2::new(128.0, 100.0);
    let to = DVec3::new(middle.x, baked.terrain().height(middle).unwrap_or_default(), middle.y);
    drop(baked);

    let (start, mut document) = (Instant::now(), Document::open(folder)?);
    document.focus = middle;
    let stage = &mut HeadlessApp::new(folder, [1280, 720], Backend::NoOp, |app| {
        app.add_plugins((WoldPlugins, document::plugin))
            .init_resource::<FloatingOrigin>()
            .insert_resource(document);
    })?;
    stage.look(Pose { from: to + DVec3::new(0.0, 220.0, 260.0), to });
    stage.run_until(|stage| {
        stage.status().covers_world && stage.status().draws > 0 && stage.is_compiled()
    })?;
    let open_ms = milliseconds(start);
    end_stroke(stage)?;
    let settled_ms = milliseconds(start);

    // The path crosses a border between sectors.
    let along = |share: f64| middle + DVec2::X * 300.0 * (share - 0.3);
    let (mut ground, mut dabs) = (SystemState::<Ground>::new(stage.app.world_mut()), Vec::new());
    for at in (0..31).map(|step| along(f64::from(step) / 30.0)) {
        let mut height = |stage: &mut HeadlessApp| {
            ground
                .get(stage.app.world())
                .ok()
                .and_then(|ground| ground.height_f64((at / 4.0).round() * 4.0))
        };
        let (before, start) = (height(stage), Instant::now());
        dab(stage, at)?;
        stage.run_until(|stage| height(stage) != before)?;
        dabs.push(milliseconds(start));
    }
    end_stroke(stage)?;

    let resting = paced(stage, |_, _| Ok(()))?;
    // The viewport dabs 30 times a second.
    let sculpting = paced(stage, |stage, frame| {
        if frame % 2 == 0 { dab(stage, along(frame as f64 / 180.0)) } else { Ok(()) }
    })?;
    end_stroke(stage)?;
    opened(stage).bake()?;
    stage.run_until(|stage| opened(stage).baked.is_some())?;
    opened(stage).baked.take().transpose()?;
    end_stroke(stage)?;

    (0..10).try_for_each(|step| dab(stage, along(f64::from(step) / 30.0)))?;
    let start = Instant::now();
    opened(stage).bake()?;
    while opened(stage).baked.is_none() {
        std::thread::sleep(FRAME);
        stage.frame()?;
    }
    let rebake_s = start.elapsed().as_secs_f64();
    opened(stage).baked.take().transpose()?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak: f64 = status
        .split("VmHWM:")
        .nth(1)
        .and_then(|rest| rest.split_whitespace().next())
        .context("no peak")?
        .parse()?;
    println!(
        "{}",
        json!({"open_ms": open_ms, "settled_ms": settled_ms, "peak_mib": peak * 1024.0 / MEBIBYTE, "dab_ms": median(dabs), "resting": resting, "sculpting": sculpting, "rebake_s": rebake_s})
    );
    Ok(())
}
