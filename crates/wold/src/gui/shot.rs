//! `wold shot`: one picture, once all is loaded.

use std::io::{Cursor, Write, stdout};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;
use wold_core::{Error, replace_file};

use super::scene::{self, PoseArgs};
use super::{Backend, HeadlessApp, Pose, show_world};
use crate::output::Output;
use crate::{open, values};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A source or baked folder
    world: PathBuf,
    /// The PNG file to write
    #[arg(short, long, value_name = "F.png")]
    output: PathBuf,
    /// Replace the file even if it is of another kind, an input, or the source of an import
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pose: PoseArgs,
    /// In pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1280x720")]
    size: [u32; 2],
    /// What the ground shows
    #[arg(long, value_name = "MODE", default_value = "lit")]
    show: Show,
    /// The moment, for waves and clouds
    #[arg(long, value_name = "SECONDS", value_parser = values::not_negative, default_value = "0")]
    time: f64,
    /// Memory for all pools together [default: the world's budgets, and more for large pictures]
    #[arg(long, value_name = "MIB", value_parser = values::not_negative)]
    budget: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Show {
    Lit,
    Lod,
    Normals,
    Wireframe,
    Masks,
    /// Ground white, and all else black
    Coverage,
}

pub(super) fn run(args: &Args) -> Result<()> {
    check_output(&args.output)?;
    Output::new(&args.output, args.force).reading_world(&args.world).check()?;
    let show = match args.show {
        Show::Lit => DebugView::Lit,
        Show::Lod => DebugView::Lod,
        Show::Normals => DebugView::Normals,
        Show::Wireframe => DebugView::Wireframe,
        Show::Masks => DebugView::Masks,
        Show::Coverage => DebugView::Coverage,
    };
    let world = open::baked(&args.world)?;
    let pose = args.pose.resolve(&world)?;
    let mut budgets = scene::budgets(&world, args.budget)?;
    if args.budget.is_none() {
        let usual = world.manifest().limits(Pool::TERRAIN).hard;
        let hard =
            (usual as f64 * (f64::from(args.size[1]) / 900.0).powi(2).clamp(1.0, 8.0)) as u64;
        budgets.set(Pool::TERRAIN, Limits { soft: hard, hard })?;
    }
    take(&mut studio(&world, args.size, budgets, show, args.time)?, pose, &args.output)
}

/// A stage on which time stands still at `seconds`, so that pictures repeat exactly.
pub(super) fn studio(
    world: &BakedWorld,
    size: [u32; 2],
    budgets: Budgets,
    show: DebugView,
    seconds: f64,
) -> Result<HeadlessApp> {
    let mut settings = TerrainSettings::default();
    (settings.show, settings.morph) = (show, false);
    let mut stage = HeadlessApp::new(world.folder(), size, Backend::Gpu, |app| {
        app.insert_resource(settings)
            .insert_resource(budgets)
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        app.world_mut()
            .resource_mut::<Time<Virtual>>()
            .advance_by(Duration::from_secs_f64(seconds));
        show_world(app);
    })?;
    let world = stage.app.world_mut();
    world.resource_mut::<Films>().is_exact = true;
    let mut objects = world.resource_mut::<ObjectSettings>();
    (objects.teleport, objects.entities_per_frame) = (TeleportPolicy::AsReady, u32::MAX);
    if show != DebugView::Lit {
        let mut sky = world.resource_mut::<SkySettings>();
        (sky.visible, sky.shadows) = (false, false);
        world.insert_resource(ClearColor(Color::BLACK));
        world.entity_mut(stage.camera).insert((Tonemapping::None, DebandDither::Disabled));
    }
    if matches!(show, DebugView::Coverage | DebugView::Normals) {
        world.entity_mut(stage.camera).insert(Msaa::Off);
    }
    Ok(stage)
}

/// Writes the picture from `pose`, and prints its path.
pub(super) fn take(stage: &mut HeadlessApp, pose: Pose, file: &Path) -> Result<()> {
    stage.look(pose);
    stage.settle()?;
    let world = stage.app.world_mut();
    // The other views are of the ground alone.
    if world.resource::<TerrainSettings>().show != DebugView::Lit {
        let mut models =
            world.query_filtered::<&mut Visibility, Or<(
                With<MeshMaterial3d<StandardMaterial>>,
                With<bevy_wold::objects::MaterialSlot>,
            )>>();
        models.iter_mut(world).for_each(|mut visibility| *visibility = Visibility::Hidden);
    }
    write(stage, file)
}

/// Writes the next frame, and prints its path.
pub(super) fn write(stage: &mut HeadlessApp, file: &Path) -> Result<()> {
    let mut png = Cursor::new(Vec::new());
    stage.picture()?.write_to(&mut png, image::ImageFormat::Png)?;
    replace_file(&crate::target::real_path(file), png.get_ref())?;
    Ok(writeln!(stdout(), "{}", file.display())?)
}

pub(super) fn check_output(file: &Path) -> Result<()> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(Error::new(file, "a picture is a PNG file", "end the name in .png").into());
    } else if file.parent().is_some_and(|folder| !folder.as_os_str().is_empty() && !folder.is_dir())
    {
        return Err(Error::new(file, "its folder does not exist", "make the folder first").into());
    }
    Ok(())
}
