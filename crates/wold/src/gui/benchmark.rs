//! `wold benchmark`: the GPU time of each pass, in each of a world's named views.

use std::collections::BTreeMap;
use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use wold_headless::{Backend, HeadlessApp, PassTimer, PassTimes, Pose, TimedPass};

use super::pose::PoseArgs;
use super::quality::QualityArgs;
use super::{demo, show_world};
use crate::{open, values};

/// Frames that are run and not timed in each view, so that occlusion culling and the GPU's clock settle.
const WARM_UP_FRAMES: usize = 2;
/// However slow frames are, at least this many are timed in each view.
const MIN_FRAMES: usize = 3;

#[derive(clap::Args)]
#[command(mut_arg("camera", |camera| camera.help("Time only this [[camera]] of world.toml [default: each of them]")))]
pub(crate) struct Args {
    /// A source or baked folder [default: the island of `wold demo`]
    world: Option<PathBuf>,
    #[command(flatten)]
    pose: PoseArgs,
    /// In pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1920x1080")]
    size: [u32; 2],
    #[command(flatten)]
    quality: QualityArgs,
    /// How long to time each view
    #[arg(long, value_name = "S", value_parser = values::not_negative, default_value = "2")]
    seconds: f64,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// What the benchmark measured. `docs/command-line.md` defines each figure.
#[derive(Serialize)]
struct Report {
    adapter: String,
    views: Vec<ViewReport>,
}

/// The medians over the frames of one view.
#[derive(Serialize)]
struct ViewReport {
    name: String,
    gpu_ms: f64,
    pass_ms: BTreeMap<&'static str, f64>,
    triangles: u64,
}

/// Times each view with no window, and prints the report.
pub(super) fn run(args: &Args) -> Result<()> {
    let world = match &args.world {
        Some(folder) => open::baked(folder)?,
        None => demo::open_island(demo::DEFAULT_FOLDER.as_ref())?,
    };
    let cameras = &world.manifest().cameras;
    let views: Vec<(String, Pose)> = if args.pose.is_given() || cameras.is_empty() {
        vec![("view".to_owned(), args.pose.resolve(&world)?)]
    } else {
        let pose_of =
            |camera: &wold_core::Viewpoint| Pose { from: camera.from.into(), to: camera.to.into() };
        cameras.iter().map(|camera| (camera.name.clone(), pose_of(camera))).collect()
    };

    let mut timer = None;
    let mut app = HeadlessApp::new(world.folder(), args.size, Backend::Gpu, |app| {
        show_world(app);
        timer = Some(PassTimer::install(app));
    })?;
    let timer = timer.context("the app was not built")?;
    args.quality.apply(app.app.world_mut(), app.camera);

    let mut report = Report { adapter: app.adapter(), views: Vec::new() };
    if !args.json {
        print_heading(&report.adapter, args)?;
    }
    for (name, pose) in views {
        app.look(pose);
        app.settle()?;
        let view = measure(name, &mut app, &timer, args.seconds)?;
        if !args.json {
            print_row(&view)?;
        }
        report.views.push(view);
    }
    if args.json {
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    }
    Ok(())
}

/// Draws the current view for `seconds`, and takes the medians.
fn measure(
    name: String,
    app: &mut HeadlessApp,
    timer: &PassTimer,
    seconds: f64,
) -> Result<ViewReport> {
    for _ in 0..WARM_UP_FRAMES {
        app.frame()?;
    }
    let start = Instant::now();
    let mut frames: Vec<PassTimes> = Vec::new();
    while frames.len() < MIN_FRAMES || start.elapsed().as_secs_f64() < seconds {
        app.frame()?;
        frames.extend(timer.take());
        ensure!(
            !frames.is_empty(),
            "{} has no timestamp queries\n  help: `wold fly` times whole frames on any GPU",
            app.adapter()
        );
    }

    let median = |figure: &dyn Fn(&PassTimes) -> f64| {
        let mut values: Vec<f64> = frames.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let pass_ms = TimedPass::ALL.map(|pass| (pass.name(), median(&|times| times[pass as usize])));
    Ok(ViewReport {
        name,
        gpu_ms: median(&|times| times.iter().sum()),
        pass_ms: pass_ms.into(),
        triangles: app.triangles(),
    })
}

fn print_heading(adapter: &str, args: &Args) -> Result<()> {
    let [width, height] = args.size;
    let preset = format!("{:?}", args.quality.preset()).to_lowercase();
    let mut out = stdout().lock();
    writeln!(
        out,
        "{adapter}, at {width}x{height} and {preset} quality, in milliseconds of GPU time"
    )?;
    write!(out, "{:<10}{:>9}", "view", "total")?;
    for pass in TimedPass::ALL {
        write!(out, "  {:>8}", pass.name())?;
    }
    Ok(writeln!(out, "  triangles")?)
}

fn print_row(view: &ViewReport) -> Result<()> {
    let mut out = stdout().lock();
    write!(out, "{:<10}{:>9.2}", view.name, view.gpu_ms)?;
    for pass in TimedPass::ALL {
        write!(out, "  {:>width$.2}", view.pass_ms[pass.name()], width = pass.name().len().max(8))?;
    }
    Ok(writeln!(out, "  {:>9}", view.triangles)?)
}
