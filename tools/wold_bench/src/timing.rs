//! Times work in this process.

use std::time::Instant;

use anyhow::Result;
use wold_headless::{HeadlessApp, Pose};

/// The middle one of some values, or the greater of the middle two.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The greatest of some values that are not negative.
pub(crate) fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

pub(crate) fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// Runs one frame, and returns its milliseconds.
pub(crate) fn time_frame(app: &mut HeadlessApp) -> Result<f64> {
    let start = Instant::now();
    app.frame()?;
    Ok(milliseconds_since(start))
}

/// The median milliseconds of some frames, each from the pose that `pose` gives for its number.
pub(crate) fn median_frame(
    app: &mut HeadlessApp,
    frames: usize,
    pose: impl Fn(usize) -> Pose,
) -> Result<f64> {
    let mut times = Vec::new();
    for frame in 0..frames {
        app.look(pose(frame));
        times.push(time_frame(app)?);
    }
    Ok(median(times))
}

/// Runs frames until `is_done` has held after `count` of them in a row.
pub(crate) fn run_until_steady(
    app: &mut HeadlessApp,
    count: usize,
    mut is_done: impl FnMut(&mut HeadlessApp) -> bool,
) -> Result<()> {
    let mut in_a_row = 0;
    app.run_until(|app| {
        in_a_row = if is_done(app) { in_a_row + 1 } else { 0 };
        in_a_row == count
    })
}
