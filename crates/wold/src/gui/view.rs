//! `wold view`: a window, a fly camera and a line of statistics.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use bevy::prelude::*;
use bevy_egui::input::egui_wants_any_keyboard_input;
use bevy_wold::panels::{ResourcePanel, ResourcePanelPlugin};
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;

use super::controls::{self, FlyCamera};
use super::scene::{self, PoseArgs};
use super::{Pose, engine, show_world};
use crate::{open, values};

const NEEDS: &str = "help: `wold shot` needs no window; one needs an X11 or XWayland display, and on \
    Debian and Ubuntu `apt install libxkbcommon-x11-0 libxcursor1 libxi6`";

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
    ensure!(has_display(), "there is no display\n  {NEEDS}");
    open_window(&world, args.pose.resolve(&world)?, args.size, budgets)
}

pub(super) fn has_display() -> bool {
    cfg!(any(windows, target_os = "macos"))
        || std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty())
}

pub(super) fn open_window(
    world: &BakedWorld,
    pose: Pose,
    size: [u32; 2],
    budgets: Budgets,
) -> Result<()> {
    let is_software = engine::find_adapter()?.device_type == wgpu::DeviceType::Cpu;
    if is_software {
        eprintln!(
            "warning: there is no GPU, so frames will be slow; shadows and antialiasing are off"
        );
    }
    let window = Window { title: "Wold".into(), resolution: UVec2::from(size).into(), ..default() };
    let plugins = engine::plugins(world.folder())?
        .set(WindowPlugin { primary_window: Some(window), ..default() });
    let mut app = App::new();
    without_panic(|| _ = app.add_plugins(plugins))
        .map_err(|cause| anyhow!("a window cannot be opened: {cause}\n  {NEEDS}"))?;

    let origin = WorldOrigin((pose.from.xz() / 256.0).round() * 256.0);
    show_world(app.insert_resource(budgets).insert_resource(origin));
    let keys = (controls::fly, controls::shortcuts).run_if(not(egui_wants_any_keyboard_input));
    app.add_plugins(ResourcePanelPlugin).add_systems(Update, (keys, show_statistics));
    let world = app.world_mut();
    world.resource_mut::<ResourcePanel>().is_open = false;
    world.resource_mut::<SkySettings>().shadows = !is_software;
    let msaa = if is_software { Msaa::Off } else { Msaa::Sample4 };
    world.spawn((scene::camera(), pose.transform(origin), FlyCamera::default(), msaa));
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
    ensure!(
        app.run().is_success(),
        "the renderer stopped\n  help: the log above says why; a newer graphics driver may help"
    );
    Ok(())
}

/// The windowing library panics when the display or one of its libraries is missing.
fn without_panic(work: impl FnOnce()) -> std::result::Result<(), String> {
    let message = Arc::new(OnceLock::new());
    let (usual, heard) = (panic::take_hook(), Arc::clone(&message));
    panic::set_hook(Box::new(move |panic| {
        drop(heard.set(panic.payload_as_str().unwrap_or_default().to_owned()))
    }));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(usual);
    outcome.map_err(|_| match message.get() {
        Some(text) if !text.contains("XOpenDisplayFailed") => text.clone(),
        _ => "the display does not answer".into(),
    })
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
