//! Runs and times programs, and prints results.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub(crate) const MEBIBYTE: f64 = 1_048_576.0;

pub(crate) struct Run {
    pub(crate) seconds: f64,
    pub(crate) peak_mebibytes: f64,
    pub(crate) output: String,
}

/// Runs a command line in `folder`, under GNU time. Wold's programs are those beside this one.
pub(crate) fn run(folder: &Path, line: &str) -> Result<Run> {
    let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
    let program = if program.starts_with("wold") {
        std::env::current_exe()?.with_file_name(program)
    } else {
        program.into()
    };
    let start = Instant::now();
    let done =
        (Command::new("time").args(["-f", "%M"]).arg(program).args(arguments.split_whitespace()))
            .current_dir(folder)
            // As many threads as GDAL is given.
            .env("RAYON_NUM_THREADS", "2")
            .output()
            .context("GNU time is missing")?;
    let seconds = start.elapsed().as_secs_f64();
    let log = String::from_utf8_lossy(&done.stderr);
    ensure!(done.status.success(), "`{line}` failed:\n{log}");
    let kibibytes: f64 = log.lines().last().unwrap_or_default().parse()?;
    Ok(Run { seconds, peak_mebibytes: kibibytes / 1024.0, output: String::from_utf8(done.stdout)? })
}

impl Run {
    /// The number at a JSON pointer in the output.
    pub(crate) fn figure(&self, pointer: &str) -> Result<f64> {
        let document: Value = serde_json::from_str(&self.output)?;
        document
            .pointer(pointer)
            .and_then(Value::as_f64)
            .with_context(|| format!("no {pointer} in {document}"))
    }
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of a figure over some runs.
pub(crate) fn middle(runs: &[Run], pointer: &str) -> Result<f64> {
    runs.iter().map(|run| run.figure(pointer)).collect::<Result<Vec<f64>>>().map(median)
}

/// Prints a row whose ratio should be at most `target`.
pub(crate) fn compare(what: &str, unit: &str, [ours, theirs]: [f64; 2], target: f64) {
    let ratio = ours / theirs;
    let verdict = if ratio <= target { "met" } else { "MISSED" };
    println!(
        "| {what} | {ours:.2} {unit} | {theirs:.2} {unit} | {ratio:.3} | {target}: {verdict} |"
    );
}

/// Prints a row with nothing to compare.
pub(crate) fn report(what: &str, figure: &str) {
    println!("| {what} | {figure} | | | |");
}

/// Prints a row whose ratio should be at least `target`.
pub(crate) fn outdo(what: &str, unit: &str, [ours, theirs]: [f64; 2], target: f64) {
    let ratio = ours / theirs;
    let verdict = if ratio >= target { "met" } else { "MISSED" };
    println!(
        "| {what} | {ours:.2} {unit} | {theirs:.2} {unit} | {ratio:.1} | at least {target}: {verdict} |"
    );
}
