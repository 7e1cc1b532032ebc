//! `wold height` and `wold water`.

use std::io::{BufRead, Write, stdin, stdout};
use std::path::PathBuf;

use anyhow::Result;
use wold_baked::BakedWorld;
use wold_baked::glam::DVec2;
use wold_core::Error;

use crate::switches::SwitchArgs;
use crate::{open, values};

/// The arguments of a command that answers a question about each of some positions.
#[derive(clap::Args)]
pub(crate) struct Positions {
    /// A source or baked folder
    world: PathBuf,
    /// With none, each line of standard input is one
    #[arg(value_name = "X,Z", value_parser = values::numbers::<2>)]
    positions: Vec<[f64; 2]>,
    #[command(flatten)]
    switches: SwitchArgs,
}

/// Prints the `answer` for each position, or with none for each line of standard input.
pub(super) fn run(args: &Positions, answer: fn(&BakedWorld, DVec2) -> String) -> Result<()> {
    let world = args.switches.apply(open::baked(&args.world)?)?;
    let mut out = stdout().lock();
    let mut print = |position: [f64; 2]| -> Result<()> {
        let words = answer(&world, position.into());
        // Where a tile cannot be read, a coarser one answers, which would pass for the truth.
        if let Some(error) = world.take_faults().pop() {
            return Err(error.into());
        }
        Ok(writeln!(out, "{words}")?)
    };
    if !args.positions.is_empty() {
        return args.positions.iter().copied().try_for_each(print);
    }

    // Each line is answered as it arrives, so that a program can ask and wait in turn.
    for (number, line) in (1..).zip(stdin().lock().split(b'\n')) {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let position = values::numbers(line).map_err(|cause| {
            Error::new("standard input", cause, "write one X,Z on each line").at_line(number)
        })?;
        print(position)?;
    }
    Ok(())
}

/// The height at a position, or `hole`, or `outside`.
pub(super) fn height(world: &BakedWorld, position: DVec2) -> String {
    match world.terrain().height(position) {
        Some(height) => three_decimals(height),
        None if world.terrain().is_hole(position) => "hole".to_owned(),
        None => "outside".to_owned(),
    }
}

/// The surface, the depth and the x and z of the flow at a position, or `dry`.
pub(super) fn water(world: &BakedWorld, position: DVec2) -> String {
    let Some(water) = world.water(position) else { return "dry".to_owned() };
    [water.surface, water.depth, water.flow.x, water.flow.y]
        .map(|number| three_decimals(number.into()))
        .join(" ")
}

fn three_decimals(number: f64) -> String {
    let text = format!("{number:.3}");
    if text == "-0.000" { "0.000".to_owned() } else { text }
}
