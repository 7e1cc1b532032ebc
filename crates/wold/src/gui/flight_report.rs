//! Runs a flight in real time, and measures its frames and its memory.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use anyhow::Result;
use bevy_wold::prelude::*;
use indicatif::HumanBytes;
use serde::Serialize;
use wold_headless::{HeadlessApp, Pose};

/// Frames are paced as on a 60 Hz display, so that loading has the time that it has in a game.
const FRAME_PERIOD: Duration = Duration::from_micros(16_667);
/// However slow frames are, at least this many are measured.
const MIN_FRAMES: usize = 3;

/// What a flight measured. `docs/command-line.md` defines each figure.
#[derive(Debug, Default, Serialize)]
pub struct FlightReport {
    adapter: String,
    first_frame_ms: f64,
    settled_ms: f64,
    frames: usize,
    frame_ms: Percentiles,
    rest_frame_ms: f64,
    pub(super) budget_bytes: u64,
    peak_resident_bytes: u64,
    peak_rss_bytes: u64,
    frames_with_gaps: usize,
    draws: u32,
    triangles: u64,
    instances: u64,
    peak_objects: usize,
}

/// The median, the 99th percentile and the greatest of some values.
#[derive(Debug, Default, Serialize)]
struct Percentiles {
    p50: f64,
    p99: f64,
    max: f64,
}

impl Display for FlightReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first_frame_ms, settled_ms, rest_frame_ms, triangles, draws, instances, .. } =
            self;
        let Percentiles { p50, p99, max } = self.frame_ms;
        let resident = HumanBytes(self.peak_resident_bytes);
        let budget = HumanBytes(self.budget_bytes);
        let process = HumanBytes(self.peak_rss_bytes);
        writeln!(f, "adapter      {}", self.adapter)?;
        writeln!(f, "first frame  {first_frame_ms:.0} ms; all loaded after {settled_ms:.0} ms")?;
        write!(f, "frames       median {p50:.2} ms, p99 {p99:.2} ms, worst {max:.2} ms; ")?;
        writeln!(f, "p99 at rest {rest_frame_ms:.2} ms")?;
        writeln!(f, "gaps         in {} of {} frames", self.frames_with_gaps, self.frames)?;
        write!(f, "drawn        {triangles} triangles in {draws} draws, ")?;
        writeln!(f, "with {instances} instances of vegetation")?;
        writeln!(
            f,
            "memory       {resident} of a budget of {budget}; the process peaked at {process}"
        )
    }
}

/// What one frame took and drew. The draws are those of the ground and the vegetation.
struct FrameSample {
    milliseconds: f64,
    is_ground_whole: bool,
    draws: u32,
    triangles: u64,
    instances: u64,
}

/// Loads at `pose_at(0.0)`, rests there for half of `seconds`, and then flies for `seconds`.
///
/// `pose_at` gives the camera at each second of the flight. Loading times count from `start`. An app with no Wold world is measured too, for comparison.
pub fn fly(
    app: &mut HeadlessApp,
    start: Instant,
    pose_at: impl Fn(f64) -> Pose,
    seconds: f64,
) -> Result<FlightReport> {
    let has_world = app.app.world().contains_resource::<TerrainSettings>();
    let mut report = FlightReport { adapter: app.adapter(), ..FlightReport::default() };

    // Wait for the first whole frame, and then for all that the camera wants.
    app.look(pose_at(0.0));
    app.run_until(|app| {
        report.update_peaks(app);
        app.is_compiled() && (!has_world || is_ground_whole(&app.status()))
    })?;
    report.first_frame_ms = milliseconds(start.elapsed());
    if has_world {
        app.settle()?;
    }
    report.settled_ms = milliseconds(start.elapsed());

    let resting = report.run_frames(app, seconds / 2.0, |_| pose_at(0.0))?;
    let flying = report.run_frames(app, seconds, &pose_at)?;
    report.rest_frame_ms = Percentiles::of(&resting, |frame| frame.milliseconds).p99;
    report.frame_ms = Percentiles::of(&flying, |frame| frame.milliseconds);
    report.frames = flying.len();
    if has_world {
        report.frames_with_gaps = flying.iter().filter(|frame| !frame.is_ground_whole).count();
    }
    report.draws = Percentiles::of(&flying, |frame| frame.draws.into()).p50 as u32;
    report.triangles = Percentiles::of(&flying, |frame| frame.triangles as f64).p50 as u64;
    report.instances = Percentiles::of(&flying, |frame| frame.instances as f64).p50 as u64;
    Ok(report)
}

impl FlightReport {
    /// Raises the peaks of memory and of objects to what `app` has now.
    fn update_peaks(&mut self, app: &mut HeadlessApp) {
        let objects = app.objects();
        let resident_bytes =
            app.status().resident_bytes + objects.resident_bytes + app.vegetation().resident_bytes;
        let rss_bytes = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as u64);
        self.peak_resident_bytes = self.peak_resident_bytes.max(resident_bytes);
        self.peak_rss_bytes = self.peak_rss_bytes.max(rss_bytes);
        self.peak_objects = self.peak_objects.max(objects.spawned);
    }

    /// Runs paced frames for `seconds`, with the camera where `pose_at` has it at each moment.
    fn run_frames(
        &mut self,
        app: &mut HeadlessApp,
        seconds: f64,
        pose_at: impl Fn(f64) -> Pose,
    ) -> Result<Vec<FrameSample>> {
        let start = Instant::now();
        let mut frames = Vec::new();
        while start.elapsed().as_secs_f64() < seconds || frames.len() < MIN_FRAMES {
            let frame_start = Instant::now();
            app.look(pose_at(start.elapsed().as_secs_f64().min(seconds)));
            app.frame()?;
            let frame_time = frame_start.elapsed();

            self.update_peaks(app);
            let terrain = app.status();
            let vegetation = app.vegetation();
            frames.push(FrameSample {
                milliseconds: milliseconds(frame_time),
                is_ground_whole: is_ground_whole(&terrain),
                draws: terrain.draws + vegetation.draws,
                triangles: app.triangles(),
                instances: vegetation.instances.iter().sum(),
            });
            std::thread::sleep(FRAME_PERIOD.saturating_sub(frame_start.elapsed()));
        }
        Ok(frames)
    }
}

impl Percentiles {
    /// The percentiles of one `figure` over `frames`, by nearest rank. There is at least one frame.
    fn of(frames: &[FrameSample], figure: impl Fn(&FrameSample) -> f64) -> Self {
        let mut values: Vec<f64> = frames.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        let percentile = |share: f64| {
            let rank = (values.len() as f64 * share).ceil() as usize;
            values[rank - 1]
        };
        Self { p50: percentile(0.5), p99: percentile(0.99), max: percentile(1.0) }
    }
}

/// Whether the ground is being drawn, with no gap where a tile is missing.
fn is_ground_whole(status: &TerrainStatus) -> bool {
    status.covers_world && status.draws > 0
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}
