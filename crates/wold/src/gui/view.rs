//! `wold view`: a window, a fly camera and a line of statistics.

use std::path::PathBuf;

use anyhow::Result;
use bevy::prelude::*;
use bevy_egui::input::egui_wants_any_keyboard_input;
use bevy_wold::panels::{ResourcePanel, ResourcePanelPlugin};
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;

use super::controls::{self, FlyCamera};
use super::scene::{self, PoseArgs};
use super::{Pose, show_world, window};
use crate::{open, values};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A source or baked folder
    world: PathBuf,
    #[command(flatten)]
    pose: PoseArgs,
    /// The window, in pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1280x720")]
    size: [u32; 2],
    /// Memory for all pools together; at least 8 [default: the world's budgets]
    #[arg(long, value_name = "MIB", value_parser = values::not_negative)]
    budget: Option<f64>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let world = open::baked(&args.world)?;
    let budgets = scene::budgets(&world, args.budget)?;
    open_window(&world, args.pose.resolve(&world)?, args.size, budgets)
}

pub(super) fn open_window(
    world: &BakedWorld,
    pose: Pose,
    size: [u32; 2],
    budgets: Budgets,
) -> Result<()> {
    let (mut app, is_software) = window::open(world.folder(), size)?;
    if is_software {
        eprintln!(
            "warning: there is no GPU, so frames will be slow; shadows and antialiasing are off"
        );
    }

    let origin = WorldOrigin((pose.from.xz() / 256.0).round() * 256.0);
    show_world(app.init_resource::<LiveReload>().insert_resource(budgets).insert_resource(origin));
    let keys = (controls::fly, controls::shortcuts).run_if(not(egui_wants_any_keyboard_input));
    app.add_plugins(ResourcePanelPlugin).add_systems(Update, (keys, show_statistics));
    let world = app.world_mut();
    world.resource_mut::<ResourcePanel>().is_open = false;
    world.resource_mut::<SkySettings>().shadows = !is_software;
    let msaa = if is_software { Msaa::Off } else { Msaa::Sample4 };
    world.spawn((super::camera(), pose.transform(origin), FlyCamera::default(), msaa));
    let corner = Node {
        position_type: PositionType::Absolute,
        bottom: px(0),
        padding: UiRect::all(px(4)),
        ..default()
    };
    world.spawn((
        Text::default(),
        TextFont::from_font_size(13.0),
        corner,
        BackgroundColor(Color::BLACK.with_alpha(0.55)),
    ));
    window::run(app)
}

fn show_statistics(
    mut text: Single<&mut Text>,
    camera: Single<&Transform, With<FlyCamera>>,
    (status, objects): (Single<&TerrainStatus>, Res<ObjectStatus>),
    (origin, settings): (Res<WorldOrigin>, Res<TerrainSettings>),
    time: Res<Time<Real>>,
    mut since: Local<(f32, u32)>,
) {
    *since = (since.0 + time.delta_secs(), since.1 + 1);
    if since.0 < 0.25 {
        return;
    }
    let (seconds, frames) = std::mem::take(&mut *since);
    let at = origin.to_world(camera.translation);
    text.0 = format!(
        "{:.1} ms | ground: {}k triangles in {} draws | {} objects | {} MiB, {} loading | at {:.0},{:.0},{:.0} | {:?}\n{}",
        1e3 * seconds / frames as f32,
        status.triangles / 1000,
        status.draws,
        objects.spawned,
        (status.resident_bytes + objects.resident_bytes) >> 20,
        status.loading + objects.loading,
        at.x,
        at.y,
        at.z,
        settings.show,
        controls::HELP,
    );
}
