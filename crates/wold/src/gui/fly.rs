//! `wold fly`: measures a fixed flight.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use bevy::prelude::{ChildOf, PointLight, Transform, default};
use wold_headless::{Backend, HeadlessApp};

use super::day::DayArgs;
use super::pose::PoseArgs;
use super::quality::QualityArgs;
use super::{Flight, budget, fly, show_world_as};
use crate::switches::SwitchArgs;
use crate::{open, values};

/// Metres that a lamp of `--lamps` lights.
const LAMP_RANGE: f32 = 8.0;

#[derive(clap::Args)]
#[command(mut_arg("camera", |camera| camera.help("Stand still at a [[camera]] of world.toml")))]
#[command(mut_arg("from", |from| from.help("Stand still here")))]
pub(crate) struct Args {
    /// A source or baked folder
    world: PathBuf,
    #[command(flatten)]
    pose: PoseArgs,
    #[command(flatten)]
    switches: SwitchArgs,
    /// Carry this many lamps that cast shadows, each with a range of 8 m
    #[arg(long, value_name = "N", default_value = "0", value_parser = clap::value_parser!(u8).range(..=16))]
    lamps: u8,
    /// Carry this many more that cast none
    #[arg(long, value_name = "N", default_value = "0")]
    plain_lamps: u8,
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
    #[command(flatten)]
    quality: QualityArgs,
    #[command(flatten)]
    day: DayArgs,
    /// Run the whole renderer on a device that does nothing, leaving CPU time alone
    #[arg(long)]
    no_gpu: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// Flies over the world with no window, and prints the report.
pub(super) fn run(args: &Args) -> Result<()> {
    let world = args.switches.apply(open::baked(&args.world)?)?;
    let budgets = budget::share_among_pools(&world, args.budget)?;
    let budget_bytes = budget::total_bytes(&budgets, &world);
    let flight = Flight::new(world.folder(), args.speed, args.seconds)?;
    let still_pose = args.pose.is_given().then(|| args.pose.resolve(&world)).transpose()?;
    let backend = if args.no_gpu { Backend::NoOp } else { Backend::Gpu };

    let start = Instant::now();
    let mut app = HeadlessApp::new(world.folder(), args.size, backend, |app| {
        app.insert_resource(budgets);
        show_world_as(app, world.save());
    })?;
    args.quality.apply(app.app.world_mut(), app.camera);
    args.day.apply(app.app.world_mut());
    add_lamps(&mut app, args.lamps, args.plain_lamps);
    let pose_at = |seconds| still_pose.unwrap_or_else(|| flight.pose(seconds));
    let mut report = fly(&mut app, start, pose_at, args.seconds)?;
    report.budget_bytes = budget_bytes;

    if args.json {
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    } else {
        write!(stdout(), "{report}")?;
    }
    Ok(())
}

/// Gives the camera a row of lamps, which starts at arm's length and leads away from it.
fn add_lamps(app: &mut HeadlessApp, shadowed: u8, plain: u8) {
    for index in 0..u16::from(shadowed) + u16::from(plain) {
        let shadow_maps_enabled = index < shadowed.into();
        let lamp = PointLight { range: LAMP_RANGE, shadow_maps_enabled, ..default() };
        let place = Transform::from_xyz(0.4, -0.2, -0.6 - 3.0 * f32::from(index));
        app.app.world_mut().spawn((lamp, place, ChildOf(app.camera)));
    }
}
