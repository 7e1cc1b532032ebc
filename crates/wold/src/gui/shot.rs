//! `wold shot`: one picture, once all is loaded.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::prelude::*;
use bevy_wold::objects::MaterialSlot;
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;
use wold_headless::{Backend, HeadlessApp, Pose};

use super::day::DayArgs;
use super::pose::PoseArgs;
use super::quality::QualityArgs;
use super::{budget, picture, show_baked_world};
use crate::on_demand::{OnError, WorldToRead};
use crate::output::Output;
use crate::switches::SwitchArgs;
use crate::values;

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
    #[command(flatten)]
    switches: SwitchArgs,
    /// In pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1280x720")]
    size: [u32; 2],
    #[command(flatten)]
    quality: QualityArgs,
    #[command(flatten)]
    day: DayArgs,
    /// What the ground shows
    #[arg(long, value_name = "MODE", default_value = "lit")]
    show: Show,
    /// The moment, for waves and clouds
    #[arg(long, value_name = "SECONDS", value_parser = values::not_negative, default_value = "0")]
    time: f64,
    /// Memory for all pools together [default: the world's budgets]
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

impl From<Show> for DebugView {
    fn from(show: Show) -> Self {
        match show {
            Show::Lit => Self::Lit,
            Show::Lod => Self::Lod,
            Show::Normals => Self::Normals,
            Show::Wireframe => Self::Wireframe,
            Show::Masks => Self::Masks,
            Show::Coverage => Self::Coverage,
        }
    }
}

/// Bakes the world if it needs that, and writes one picture of it.
pub(super) fn run(args: &Args) -> Result<()> {
    picture::check_path(&args.output)?;
    Output::new(&args.output, args.force).reading_world(&args.world).check()?;
    let mut source = WorldToRead::open(&args.world, OnError::Warn)?;
    let (world, pose) = args.pose.read_view(&mut source, args.size)?;
    let world = args.switches.apply(world)?;
    let budgets = budget::share_among_pools(&world, args.budget)?;
    let mut app = still_app(&world, args.size, budgets, args.show.into(), args.time)?;
    args.quality.apply(app.app.world_mut(), app.camera);
    args.day.apply(app.app.world_mut());
    take_picture(&mut app, pose, &args.output)
}

/// A headless app that shows `world` with time stopped at `seconds`, so that pictures repeat exactly.
pub(super) fn still_app(
    world: &BakedWorld,
    size: [u32; 2],
    budgets: Budgets,
    view: DebugView,
    seconds: f64,
) -> Result<HeadlessApp> {
    let mut headless = HeadlessApp::new(world.folder(), size, Backend::Gpu, |app| {
        // Nothing is eased in over time, since none passes.
        let terrain = TerrainSettings { show: view, morph: false, ..default() };
        let objects = ObjectSettings {
            teleport: TeleportPolicy::AsReady,
            entities_per_frame: u32::MAX,
            ..default()
        };
        app.insert_resource(terrain).insert_resource(objects).insert_resource(budgets);
        show_baked_world(app, world);
        picture::freeze_time(app.world_mut(), seconds);
    })?;

    // The colours of a debug view are data, which the sky and tone mapping would change.
    let ecs = headless.app.world_mut();
    if view != DebugView::Lit {
        ecs.insert_resource(SkySettings { visible: false, shadows: false, ..default() });
        ecs.insert_resource(ClearColor(Color::BLACK));
        ecs.entity_mut(headless.camera).insert((Tonemapping::None, DebandDither::Disabled));
    }
    if matches!(view, DebugView::Coverage | DebugView::Normals) {
        ecs.entity_mut(headless.camera).insert(Msaa::Off);
    }
    Ok(headless)
}

/// Loads all that can be seen from `pose`, writes the picture to `file`, and prints that path.
pub(super) fn take_picture(headless: &mut HeadlessApp, pose: Pose, file: &Path) -> Result<()> {
    headless.look(pose);
    headless.settle()?;
    let ecs = headless.app.world_mut();
    if ecs.resource::<TerrainSettings>().show != DebugView::Lit {
        hide_models(ecs);
    }
    picture::write(headless, file)
}

/// Hides the meshes of all objects, since a debug view is of the ground alone.
fn hide_models(ecs: &mut World) {
    type IsModel = Or<(With<MeshMaterial3d<StandardMaterial>>, With<MaterialSlot>)>;
    for mut visibility in ecs.query_filtered::<&mut Visibility, IsModel>().iter_mut(ecs) {
        *visibility = Visibility::Hidden;
    }
}
