//! `wold height`.

use std::io::{BufRead, Write, stdin, stdout};
use std::path::Path;

use anyhow::Result;
use wold_baked::BakedWorld;
use wold_core::Error;

use crate::switches::SwitchArgs;
use crate::{open, values};

/// Prints a line for each of `positions`, or with none for each line of standard input.
pub(super) fn run(world: &Path, positions: &[[f64; 2]], switches: &SwitchArgs) -> Result<()> {
    let world = switches.apply(open::baked(world)?)?;
    let mut out = stdout().lock();
    if !positions.is_empty() {
        for &position in positions {
            writeln!(out, "{}", height_in_words(&world, position)?)?;
        }
        return Ok(());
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
        writeln!(out, "{}", height_in_words(&world, position)?)?;
    }
    Ok(())
}

/// The height at a position to the millimetre, or `hole`, or `outside`.
fn height_in_words(world: &BakedWorld, position: [f64; 2]) -> wold_core::Result<String> {
    let height = world.terrain().height(position.into());
    // Where a tile cannot be read, a coarser one answers, which would pass for the true height.
    if let Some(error) = world.take_faults().pop() {
        return Err(error);
    }
    let Some(height) = height else {
        let is_hole = world.terrain().is_hole(position.into());
        return Ok(if is_hole { "hole" } else { "outside" }.to_owned());
    };
    let text = format!("{height:.3}");
    Ok(if text == "-0.000" { "0.000".to_owned() } else { text })
}
