//! `wold fly`: measures a fixed flight.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use bevy_wold::prelude::*;
use indicatif::HumanBytes;
use serde::Serialize;

use super::{Backend, Flight, HeadlessApp, Pose, scene, show_world};
use crate::{open, values};

/// Frames are paced as on a 60 Hz display, so that loading has the time that it has in a game.
const FRAME_PERIOD: Duration = Duration::from_micros(16_667);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A source or baked folder
    world: PathBuf,
    /// Metres a second
    #[arg(long, value_name = "M/S", value_parser = values::not_negative, default_value = "100")]
    speed: f64,
    /// How long to fly; half as long again is spent standing still
    #[arg(long, value_name = "S", value_parser = values::not_negative, default_value = "20")]
    seconds: f64,
    /// Memory for all pools together; at least 8 [default: the world's budgets]
    #[arg(long, value_name = "MIB", value_parser = values::not_negative)]
    budget: Option<f64>,
    /// In pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1280x720")]
    size: [u32; 2],
    /// Run the whole renderer on a device that does nothing, leaving processor time alone
    #[arg(long)]
    no_gpu: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// What a flight measured. `docs/command-line.md` defines each figure.
#[derive(Debug, Default, Serialize)]
pub struct FlightReport {
    adapter: String,
    first_frame_ms: f64,
    settled_ms: f64,
    frames: usize,
    frame_ms: Percentiles,
    rest_frame_ms: f64,
    budget_bytes: u64,
    peak_resident_bytes: u64,
    peak_rss_bytes: u64,
    frames_with_gaps: usize,
    draws: u32,
    triangles: u64,
    instances: u64,
    peak_objects: usize,
}

#[derive(Debug, Default, Serialize)]
struct Percentiles {
    p50: f64,
    p99: f64,
    max: f64,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let world = open::baked(&args.world)?;
    let (budgets, folder) = (scene::budgets(&world, args.budget)?, world.folder().to_owned());
    // These are the pools that `--budget` is shared among, and whose bytes the report gives.
    let pools = [Pool::TERRAIN, Pool::MESHES, Pool::TEXTURES, Pool::VEGETATION, Pool::GAME];
    let budget_bytes = pools.iter().map(|&pool| budgets.limits(pool, world.manifest()).hard).sum();
    let flight = Flight::new(&folder, args.speed, args.seconds)?;
    let start = Instant::now();
    let backend = if args.no_gpu { Backend::NoOp } else { Backend::Gpu };
    let mut stage = HeadlessApp::new(&folder, args.size, backend, |app| {
        show_world(app.insert_resource(budgets))
    })?;
    let report = FlightReport { budget_bytes, ..fly(&mut stage, start, &flight, args.seconds)? };

    let mut out = stdout().lock();
    if args.json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?);
    }
    let Percentiles { p50, p99, max } = report.frame_ms;
    writeln!(out, "adapter      {}", report.adapter)?;
    writeln!(
        out,
        "first frame  {:.0} ms; all loaded after {:.0} ms",
        report.first_frame_ms, report.settled_ms
    )?;
    writeln!(
        out,
        "frames       median {p50:.2} ms, p99 {p99:.2} ms, worst {max:.2} ms; p99 at rest {:.2} ms",
        report.rest_frame_ms
    )?;
    writeln!(out, "gaps         in {} of {} frames", report.frames_with_gaps, report.frames)?;
    writeln!(
        out,
        "drawn        {} triangles in {} draws, with {} instances of vegetation",
        report.triangles, report.draws, report.instances
    )?;
    let [resident, budget, process] =
        [report.peak_resident_bytes, report.budget_bytes, report.peak_rss_bytes].map(HumanBytes);
    Ok(writeln!(
        out,
        "memory       {resident} of a budget of {budget}; the process peaked at {process}"
    )?)
}

/// Loads, rests and flies. A stage with no Wold world is measured too, for comparison.
pub fn fly(
    stage: &mut HeadlessApp,
    start: Instant,
    flight: &Flight,
    seconds: f64,
) -> Result<FlightReport> {
    let has_world = stage.app.world().contains_resource::<TerrainSettings>();
    let mut report = FlightReport { adapter: stage.adapter(), ..FlightReport::default() };
    stage.look(flight.pose(0.0));
    stage.run_until(|stage| {
        let status = report.observe(stage);
        stage.is_compiled() && (!has_world || status.covers_world && status.draws > 0)
    })?;
    report.first_frame_ms = milliseconds(start.elapsed());
    if has_world {
        stage.settle()?;
    }
    report.settled_ms = milliseconds(start.elapsed());

    let at_rest = report.record(stage, seconds / 2.0, |_| flight.pose(0.0))?;
    let flying = report.record(stage, seconds, |seconds| flight.pose(seconds))?;
    let times = |frames: &[(f64, TerrainStatus, VegetationStatus)], share: f64| {
        percentile(frames.iter().map(|frame| frame.0), share)
    };
    report.rest_frame_ms = times(&at_rest, 0.99);
    report.frame_ms = Percentiles {
        p50: times(&flying, 0.5),
        p99: times(&flying, 0.99),
        max: times(&flying, 1.0),
    };
    report.frames = flying.len();
    report.frames_with_gaps = flying
        .iter()
        .filter(|(_, status, _)| has_world && !(status.covers_world && status.draws > 0))
        .count();
    let median = |of: fn(&TerrainStatus, &VegetationStatus) -> u64| {
        percentile(flying.iter().map(|frame| of(&frame.1, &frame.2) as f64), 0.5) as u64
    };
    report.draws = median(|ground, plants| (ground.draws + plants.draws).into()) as u32;
    report.triangles = median(|ground, plants| ground.triangles + plants.triangles);
    report.instances = median(|_, plants| plants.instances.iter().sum());
    Ok(report)
}

impl FlightReport {
    fn observe(&mut self, stage: &mut HeadlessApp) -> TerrainStatus {
        let status = stage.status();
        let rss = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as u64);
        self.peak_rss_bytes = self.peak_rss_bytes.max(rss);
        self.peak_resident_bytes = self.peak_resident_bytes.max(
            status.resident_bytes
                + stage.objects().resident_bytes
                + stage.vegetation().resident_bytes,
        );
        self.peak_objects = self.peak_objects.max(stage.objects().spawned);
        status
    }

    /// Each frame's milliseconds and status, for `seconds` and at least three frames.
    fn record(
        &mut self,
        stage: &mut HeadlessApp,
        seconds: f64,
        pose: impl Fn(f64) -> Pose,
    ) -> Result<Vec<(f64, TerrainStatus, VegetationStatus)>> {
        let (start, mut frames) = (Instant::now(), Vec::new());
        while start.elapsed().as_secs_f64() < seconds || frames.len() < 3 {
            let began = Instant::now();
            stage.look(pose(start.elapsed().as_secs_f64().min(seconds)));
            stage.frame()?;
            frames.push((milliseconds(began.elapsed()), self.observe(stage), stage.vegetation()));
            std::thread::sleep(FRAME_PERIOD.saturating_sub(began.elapsed()));
        }
        Ok(frames)
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}

fn percentile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * share).ceil() as usize).max(1) - 1]
}
