//! Runs and times other programs, and reads the figures that they print.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::timing::median;

/// What one run of a program took, and what it printed.
pub(crate) struct Run {
    pub(crate) seconds: f64,
    /// The CPU time of all its threads, in the program and in the kernel.
    pub(crate) cpu_seconds: f64,
    pub(crate) peak_mebibytes: f64,
    pub(crate) output: String,
}

/// Runs a command line in `folder`, under GNU time. Wold's programs are those beside this one.
pub(crate) fn execute(folder: &Path, line: &str) -> Result<Run> {
    let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
    let program = if program.starts_with("wold") {
        std::env::current_exe()?.with_file_name(program)
    } else {
        program.into()
    };
    let mut command = Command::new("time");
    command
        .args(["-f", "%U %S %M"])
        .arg(program)
        .args(arguments.split_whitespace())
        .current_dir(folder);
    // As many threads as GDAL is given.
    command.env("RAYON_NUM_THREADS", "2");

    let start = Instant::now();
    let done = command.output().context("GNU time is missing")?;
    let seconds = start.elapsed().as_secs_f64();

    let log = String::from_utf8_lossy(&done.stderr);
    ensure!(done.status.success(), "`{line}` failed:\n{log}");
    // GNU time prints its figures last.
    let figures = log.lines().last().unwrap_or_default().split(' ').map(str::parse);
    let [user, system, kibibytes] = figures.collect::<Result<Vec<f64>, _>>()?[..] else {
        bail!("this is not GNU time");
    };
    Ok(Run {
        seconds,
        cpu_seconds: user + system,
        peak_mebibytes: kibibytes / 1024.0,
        output: String::from_utf8(done.stdout)?,
    })
}

impl Run {
    /// The number at a JSON pointer in the output, such as `/frame_ms/p50`.
    pub(crate) fn figure(&self, pointer: &str) -> Result<f64> {
        let document: Value = serde_json::from_str(&self.output)?;
        let figure = document.pointer(pointer).and_then(Value::as_f64);
        figure.with_context(|| format!("no {pointer} in {document}"))
    }
}

/// The median over some runs of the number at a JSON pointer.
pub(crate) fn median_figure(runs: &[Run], pointer: &str) -> Result<f64> {
    let figures: Vec<f64> = runs.iter().map(|run| run.figure(pointer)).collect::<Result<_>>()?;
    Ok(median(figures))
}

/// The runs of two command lines that are compared.
pub(crate) struct Rivals {
    pub(crate) ours: Vec<Run>,
    pub(crate) theirs: Vec<Run>,
}

impl Rivals {
    /// Runs two command lines turn about, so that the machine's drift falls on both alike.
    pub(crate) fn take_turns(
        folder: &Path,
        rounds: usize,
        ours: &str,
        theirs: &str,
    ) -> Result<Self> {
        let mut rivals = Self { ours: Vec::new(), theirs: Vec::new() };
        for _ in 0..rounds {
            rivals.ours.push(execute(folder, ours)?);
            rivals.theirs.push(execute(folder, theirs)?);
        }
        Ok(rivals)
    }

    /// Flies over the bakes of the worlds `large` and `small` turn about, on the no-op GPU.
    pub(crate) fn fly_large_and_small(folder: &Path, rounds: usize) -> Result<Self> {
        let flight = |world: &str| {
            format!("wold fly {world}/baked --speed 100 --seconds 12 --no-gpu --json")
        };
        Self::take_turns(folder, rounds, &flight("large"), &flight("small"))
    }

    /// Our median and theirs, of the number at a JSON pointer.
    pub(crate) fn medians(&self, pointer: &str) -> Result<[f64; 2]> {
        Ok([median_figure(&self.ours, pointer)?, median_figure(&self.theirs, pointer)?])
    }

    /// The sum over all runs of both, of the number at a JSON pointer.
    pub(crate) fn total(&self, pointer: &str) -> Result<f64> {
        self.ours.iter().chain(&self.theirs).map(|run| run.figure(pointer)).sum()
    }
}
