//! Sets up apps, and looks into them.

use std::path::Path;
use std::time::{Duration, Instant};

use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::{SystemParam, SystemParamItem, SystemState};
use bevy::prelude::*;
use bevy_wold_world::{WoldWorld, WorldStatus};

/// A world that has not settled after this long has hung.
const HANG_TIMEOUT: Duration = Duration::from_secs(300);

/// An app with no renderer, as a server has, which reads assets from `folder`. It has none of Wold's plugins yet.
pub fn server_app(folder: &Path) -> App {
    let assets = AssetPlugin {
        file_path: folder.display().to_string(),
        watch_for_changes_override: Some(false),
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, assets));
    app
}

/// Runs an app with no renderer until all of its worlds have settled.
pub fn settle_server(app: &mut App) {
    let start = Instant::now();
    // What the test has just done takes a frame or two to show in a status.
    for frames in 1.. {
        app.update();
        let mut statuses = app.world_mut().query_filtered::<&WorldStatus, With<WoldWorld>>();
        if frames >= 3 && statuses.iter(app.world()).all(WorldStatus::is_settled) {
            return;
        }
        assert!(start.elapsed() < HANG_TIMEOUT, "the worlds never settled");
        // The loads run on other threads, which may be waiting for this core.
        std::thread::yield_now();
    }
}

/// Spawns a `WoldWorld`, given the asset path of its manifest.
pub fn spawn_world(world: &mut World, manifest: &str) -> Entity {
    let handle = world.load_asset(manifest.to_owned());
    world.spawn(WoldWorld(handle)).id()
}

/// What makes a camera's pixels the shaders' own: no anti-aliasing, tone mapping or dither.
pub fn plain_camera() -> impl Bundle {
    (Msaa::Off, Tonemapping::None, DebandDither::Disabled)
}

/// Adds a sun with no shadows, which shines along `direction`.
pub fn add_sun(world: &mut World, direction: Vec3) -> Entity {
    let sun = DirectionalLight { illuminance: 3000.0, ..default() };
    world.spawn((sun, Transform::default().looking_to(direction, Vec3::Y))).id()
}

/// Runs `work` with a system parameter, as a game's system would, and then applies its commands.
pub fn run_with<P: SystemParam + 'static, T>(
    world: &mut World,
    work: impl FnOnce(SystemParamItem<P>) -> T,
) -> T {
    let mut state = SystemState::<P>::new(world);
    let result = work(state.get_mut(world).expect("the parameter's plugin has been added"));
    state.apply(world);
    result
}

/// How many entities pass a filter.
pub fn count<F: QueryFilter>(world: &mut World) -> usize {
    world.query_filtered::<(), F>().iter(world).count()
}

/// Takes the messages of one type that have been sent lately.
pub fn drain<M: Message>(world: &mut World) -> Vec<M> {
    world.resource_mut::<Messages<M>>().drain().collect()
}
