//! `wold view`: a window, a fly camera and a line of statistics.

use std::path::PathBuf;

use anyhow::Result;
use bevy::prelude::*;
use bevy_egui::input::egui_wants_any_keyboard_input;
use bevy_wold::panels::{ResourcePanel, ResourcePanelPlugin};
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;
use wold_headless::Pose;

use super::background_bake::BackgroundBake;
use super::controls::{self, FlyCamera};
use super::day::DayArgs;
use super::pose::PoseArgs;
use super::quality::QualityArgs;
use super::walking::{Walker, WalkingPlugin};
use super::window::{self, WindowedApp};
use super::{budget, show_baked_world, show_world_as};
use crate::on_demand::{OnError, WorldToRead};
use crate::switches::SwitchArgs;
use crate::values;

/// The floating origin starts at the multiple of this many metres that is nearest to the camera.
const ORIGIN_STEP: f64 = 256.0;
/// A large world with no bake opens with the detail of a picture this small, and the rest follows.
const FIRST_VIEW_SIZE: [u32; 2] = [256, 144];
/// The seconds between updates of the line of statistics.
const STATISTICS_PERIOD: f32 = 0.25;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A source or baked folder
    world: PathBuf,
    #[command(flatten)]
    pose: PoseArgs,
    #[command(flatten)]
    switches: SwitchArgs,
    /// Start on foot, with physics
    #[arg(long)]
    walk: bool,
    /// The window, in pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1280x720")]
    size: [u32; 2],
    #[command(flatten)]
    quality: QualityArgs,
    #[command(flatten)]
    day: DayArgs,
    /// Memory for all pools together; at least 8 [default: the world's budgets]
    #[arg(long, value_name = "MIB", value_parser = values::not_negative)]
    budget: Option<f64>,
}

/// Bakes the world if it needs that, and shows it until the window closes.
pub(super) fn run(args: &Args) -> Result<()> {
    let mut source = WorldToRead::open(&args.world, OnError::Warn)?;
    let (world, pose) = args.pose.read_view(&mut source, FIRST_VIEW_SIZE)?;
    let world = args.switches.apply(world)?;
    let settings = ViewerSettings {
        size: args.size,
        budgets: budget::share_among_pools(&world, args.budget)?,
        quality: args.quality,
        day: args.day,
        starts_walking: args.walk,
    };
    let background = match source {
        WorldToRead::OnDemand(large) => Some(BackgroundBake::start(*large, pose.from.xz())),
        WorldToRead::Whole(..) => None,
    };
    open_window(&world, pose, settings, background.as_ref())
}

/// What the viewer's window is like.
pub(super) struct ViewerSettings {
    /// In pixels.
    pub(super) size: [u32; 2],
    pub(super) budgets: Budgets,
    pub(super) quality: QualityArgs,
    pub(super) day: DayArgs,
    pub(super) starts_walking: bool,
}

/// Shows `world` from a fly camera that starts at `pose`, until the window closes. It follows a `background` bake, or else the disk.
pub(super) fn open_window(
    world: &BakedWorld,
    pose: Pose,
    settings: ViewerSettings,
    background: Option<&BackgroundBake>,
) -> Result<()> {
    let ViewerSettings { size, budgets, quality, day, starts_walking } = settings;
    let WindowedApp { mut app, is_software } = window::open(world.folder(), size, default())?;
    let origin = WorldOrigin((pose.from.xz() / ORIGIN_STEP).round() * ORIGIN_STEP);
    app.insert_resource(budgets).insert_resource(origin);
    if let Some(background) = background {
        show_baked_world(&mut app, world);
        background.follow_in(&mut app);
    } else {
        app.init_resource::<LiveReload>();
        show_world_as(&mut app, world.save());
    }
    let msaa = window::choose_quality(&mut app, is_software);

    let controls = (
        controls::look,
        controls::fly.run_if(not(any_with_component::<Walker>)),
        controls::shortcuts,
        controls::move_sun,
    )
        .chain()
        .run_if(not(egui_wants_any_keyboard_input));
    app.add_plugins((ResourcePanelPlugin, WalkingPlugin { starts_walking }))
        .insert_resource(ResourcePanel { is_open: false, ..default() })
        .add_systems(Update, (controls, show_statistics));
    let camera = (wold_headless::camera(), pose.transform(origin), FlyCamera::default(), msaa);
    let camera = app.world_mut().spawn(camera).id();
    quality.apply(app.world_mut(), camera);
    day.apply(app.world_mut());
    app.world_mut().spawn(statistics_text());
    window::run(app)
}

/// An empty text on a dark strip, in the window's bottom left corner.
fn statistics_text() -> impl Bundle {
    let node = Node {
        position_type: PositionType::Absolute,
        bottom: px(0),
        padding: UiRect::all(px(4)),
        ..default()
    };
    let background = BackgroundColor(Color::BLACK.with_alpha(0.55));
    (Text::default(), TextFont::from_font_size(13.0), node, background, FrameCounter::default())
}

/// The frames since the statistics were last shown, and how long they took.
#[derive(Component, Default)]
struct FrameCounter {
    frames: u32,
    seconds: f32,
}

/// Writes the mean frame time, what is drawn and loaded, and the keys, a few times a second.
fn show_statistics(
    text: Single<(&mut Text, &mut FrameCounter)>,
    camera: Single<&Transform, With<FlyCamera>>,
    terrain: Single<&TerrainStatus>,
    objects: Res<ObjectStatus>,
    origin: Res<WorldOrigin>,
    settings: Res<TerrainSettings>,
    time: Res<Time<Real>>,
) {
    let (mut text, mut counter) = text.into_inner();
    counter.frames += 1;
    counter.seconds += time.delta_secs();
    if counter.seconds < STATISTICS_PERIOD {
        return;
    }
    let frame_ms = 1e3 * counter.seconds / counter.frames as f32;
    *counter = FrameCounter::default();

    let mebibytes = (terrain.resident_bytes + objects.resident_bytes) >> 20;
    let position = origin.to_world(camera.translation);
    let figures = [
        format!("{frame_ms:.1} ms"),
        format!("ground: {}k triangles in {} draws", terrain.triangles / 1000, terrain.draws),
        format!("{} objects", objects.spawned),
        format!("{mebibytes} MiB, {} loading", terrain.loading + objects.loading),
        format!("at {:.0},{:.0},{:.0}", position.x, position.y, position.z),
        format!("{:?}", settings.show),
    ];
    text.0 = format!("{}\n{}", figures.join(" | "), controls::HELP);
}
