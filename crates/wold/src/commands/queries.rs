//! `wold height` and `wold water`.

use std::io::{BufRead, Write, stdin, stdout};
use std::path::PathBuf;

use anyhow::Result;
use wold_bake::Focus;
use wold_baked::glam::DVec2;
use wold_baked::{Area, BakedWorld};
use wold_core::Error;

use crate::on_demand::{OnError, WorldToRead};
use crate::switches::SwitchArgs;
use crate::values;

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

/// A world that is baked wherever it is asked about.
struct PositionReader<'a> {
    args: &'a Positions,
    baked: BakedWorld,
    source: WorldToRead<'a>,
    /// The areas in which `baked` is exact, unless that is all of it.
    exact_areas: Option<Vec<Area>>,
    /// How many times more of the world has been baked.
    bakes: usize,
}

impl<'a> PositionReader<'a> {
    /// Baking for one position takes about as long as this many sectors of a whole bake.
    const SECTORS_PER_BAKE: usize = 8;
    /// A line of standard input gets this many metres around it, since the next is often near.
    const REACH: f64 = 48.0;

    fn open(args: &'a Positions) -> Result<Self> {
        let mut source = WorldToRead::open(&args.world, OnError::Warn)?;
        let focus =
            Focus::on(args.positions.iter().map(|&position| Area::around(position.into(), 0.0)));
        let baked = args.switches.apply(source.read(&focus)?)?;
        // Positions on the command line are all baked for at once.
        let exact_areas = (source.is_on_demand() && args.positions.is_empty()).then(Vec::new);
        Ok(Self { args, baked, source, exact_areas, bakes: 0 })
    }

    /// The baked world, which is then exact at `position`.
    fn world_at(&mut self, position: DVec2) -> Result<&BakedWorld> {
        let Some(areas) = &mut self.exact_areas else { return Ok(&self.baked) };
        if areas.iter().any(|area| area.distance(position) == 0.0) {
            return Ok(&self.baked);
        }
        self.bakes += 1;
        let baked =
            if self.bakes * Self::SECTORS_PER_BAKE > self.baked.manifest().grid.tiles(0).area() {
                // So many places are asked about that baking them all is quicker.
                self.exact_areas = None;
                self.source = WorldToRead::Whole(&self.args.world, OnError::Warn);
                self.source.read(&Focus::default())?
            } else {
                *areas = vec![Area::around(position, Self::REACH)];
                self.source.read(&Focus::on(areas.clone()))?
            };
        self.baked = self.args.switches.apply(baked)?;
        Ok(&self.baked)
    }
}

/// Prints the `answer` for each position, or with none for each line of standard input.
pub(super) fn run(args: &Positions, answer: fn(&BakedWorld, DVec2) -> String) -> Result<()> {
    let mut reader = PositionReader::open(args)?;
    let mut out = stdout().lock();
    let mut print = |position: [f64; 2]| -> Result<()> {
        let world = reader.world_at(position.into())?;
        let words = answer(world, position.into());
        // Where a tile cannot be read, a coarser one answers, which would pass for the truth.
        if let Some(error) = world.take_faults().pop() {
            return Err(error.into());
        }
        Ok(writeln!(out, "{words}")?)
    };
    for_each_position(&args.positions, "X,Z", &mut print)
}

/// Gives `print` each of some positions, or with none each line of standard input, which has the `form` of one.
pub(super) fn for_each_position(
    positions: &[[f64; 2]],
    form: &str,
    print: &mut dyn FnMut([f64; 2]) -> Result<()>,
) -> Result<()> {
    if !positions.is_empty() {
        return positions.iter().copied().try_for_each(print);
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
            Error::new("standard input", cause, format!("write one {form} on each line"))
                .at_line(number)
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

pub(super) fn three_decimals(number: f64) -> String {
    let text = format!("{number:.3}");
    if text == "-0.000" { "0.000".to_owned() } else { text }
}
