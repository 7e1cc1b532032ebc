//! `wold fly`: measures a fixed flight.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use wold_headless::{Backend, HeadlessApp};

use super::{Flight, budget, fly, show_world};
use crate::{open, values};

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
    /// Run the whole renderer on a device that does nothing, leaving CPU time alone
    #[arg(long)]
    no_gpu: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// Flies over the world with no window, and prints the report.
pub(super) fn run(args: &Args) -> Result<()> {
    let world = open::baked(&args.world)?;
    let budgets = budget::share_among_pools(&world, args.budget)?;
    let budget_bytes = budget::total_bytes(&budgets, &world);
    let flight = Flight::new(world.folder(), args.speed, args.seconds)?;
    let backend = if args.no_gpu { Backend::NoOp } else { Backend::Gpu };

    let start = Instant::now();
    let mut app = HeadlessApp::new(world.folder(), args.size, backend, |app| {
        app.insert_resource(budgets);
        show_world(app);
    })?;
    let mut report = fly(&mut app, start, &flight, args.seconds)?;
    report.budget_bytes = budget_bytes;

    if args.json {
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    } else {
        write!(stdout(), "{report}")?;
    }
    Ok(())
}
