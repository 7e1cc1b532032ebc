//! A server with hundreds of players and no renderer.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example server demo_island/baked
//! ```
//!
//! Each player is a `Viewer` with no camera. Around them the server has exact ground, and the
//! objects' entities with their components, but no meshes or textures.

use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::diagnostic::FrameCount;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::time::common_conditions::{once_after_delay, once_after_real_delay};
use bevy_wold::OpenWorld;
use bevy_wold::prelude::*;
use wold_core::noise;

const PLAYERS: i32 = 300;
const TICK: Duration = Duration::from_millis(50);
const RUN_TIME: Duration = Duration::from_secs(10);

#[derive(Component)]
struct Player {
    velocity: Vec3,
}

fn main() -> std::io::Result<AppExit> {
    let folder = std::env::args().nth(1).unwrap_or("demo_island/baked".into());
    let file_path = std::path::absolute(folder)?.display().to_string();
    let mut budgets = Budgets::default();
    // About half a mebibyte for each sector that a player is near.
    budgets.set(Pool::TERRAIN, Limits::mebibytes(768.0, 1024.0)).expect("it is above the minimum");

    Ok(App::new()
        .add_plugins((
            MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(TICK)),
            LogPlugin::default(),
            TransformPlugin,
            AssetPlugin { file_path, ..default() },
            WoldPlugins,
        ))
        .insert_resource(budgets)
        .add_systems(Startup, spawn_world)
        .add_systems(Update, (walk, broadcast))
        .add_systems(Update, build.run_if(once_after_delay(RUN_TIME / 2)))
        .add_systems(Update, report_and_exit.run_if(once_after_real_delay(RUN_TIME)))
        .run())
}

fn spawn_world(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(WoldWorld(assets.load("world.wold"))).observe(spawn_players);
}

/// Scatters the players all over the world, once its manifest has loaded.
fn spawn_players(_: On<Add, OpenWorld>, world: Single<&OpenWorld>, mut commands: Commands) {
    let grid = world.manifest().grid;
    let to_vec3 = |[x, z]: [f64; 2]| vec3(x as f32, 0.0, z as f32);
    let corner = to_vec3(grid.position(grid.samples.first));
    let size = to_vec3(grid.size());
    for player in 0..PLAYERS {
        // Its x and z are from 0 to 1.
        let random = |seed| vec3(noise::unit(seed, player, 0), 0.5, noise::unit(seed, player, 1));
        commands.spawn((
            Player { velocity: (random(2) - 0.5) * 12.0 },
            Viewer::default(),
            Transform::from_translation(corner + size * (0.1 + 0.8 * random(1))),
        ));
    }
}

fn walk(mut players: Query<(&Player, &mut Transform)>, ground: Ground, time: Res<Time>) {
    for (player, mut transform) in &mut players {
        transform.translation += player.velocity * time.delta_secs();
        if let Some(height) = ground.height(transform.translation.xz()) {
            transform.translation.y = height;
        }
    }
}

/// One player builds a house.
fn build(mut objects: Objects, players: Query<&Transform, With<Player>>) {
    if let Some(&transform) = players.iter().next() {
        objects.place("cottage", transform);
    }
}

/// A real server would send these to its clients, which call `Objects::apply`.
fn broadcast(mut changes: MessageReader<ObjectChanged>) -> Result {
    for ObjectChanged(change) in changes.read() {
        println!("to all clients: {}", serde_json::to_string(change)?);
    }
    Ok(())
}

fn report_and_exit(
    players: Query<&Transform, With<Player>>,
    ground: Ground,
    terrain: Single<&TerrainStatus>,
    objects: Res<ObjectStatus>,
    ticks: Res<FrameCount>,
    mut exits: MessageWriter<AppExit>,
) {
    let exact = players.iter().filter(|player| ground.is_exact(player.translation.xz())).count();
    let spawned = objects.spawned;
    let mebibytes = (terrain.resident_bytes + objects.resident_bytes) >> 20;
    println!("{exact} of {PLAYERS} players stand on exact ground, among {spawned} objects");
    println!("{} ticks in {} s, with {mebibytes} MiB loaded", ticks.0, RUN_TIME.as_secs());
    exits.write(AppExit::Success);
}
