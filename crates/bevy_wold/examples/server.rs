//! A server with hundreds of players and no renderer.
//!
//! ```sh
//! wold demo && cargo run --release --workspace --example server -- demo_island/baked
//! ```
//!
//! Each player is a `Viewer` with no camera. Around them the server has exact ground, and the
//! objects' entities with their components, but no meshes or textures.

use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy_wold::BakedWorldAsset;
use bevy_wold::prelude::*;
use wold_core::noise;

const PLAYERS: i32 = 300;
const TICK: Duration = Duration::from_millis(50);
const SECONDS: f32 = 10.0;

#[derive(Component)]
struct Player {
    velocity: Vec3,
}

fn main() -> AppExit {
    let folder = std::env::args().nth(1).unwrap_or("demo_island/baked".into());
    let file_path =
        std::env::current_dir().unwrap_or_default().join(folder).to_string_lossy().into_owned();
    let mut budgets = Budgets::default();
    // About half a mebibyte for each sector that a player is near.
    budgets.set(Pool::TERRAIN, Limits::mebibytes(768.0, 1024.0)).expect("it is above the minimum");
    App::new()
        .add_plugins((
            MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(TICK)),
            LogPlugin::default(),
            TransformPlugin,
        ))
        .add_plugins((AssetPlugin { file_path, ..default() }, WoldPlugins))
        .insert_resource(budgets)
        .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(WoldWorld(assets.load("world.wold")));
        })
        .add_systems(Update, (join, walk, build, broadcast, report))
        .run()
}

/// The players arrive, all over the world, once it has loaded.
fn join(mut commands: Commands, worlds: Res<Assets<BakedWorldAsset>>, players: Query<&Player>) {
    let Some((_, world)) = worlds.iter().next().filter(|_| players.is_empty()) else { return };
    let grid = world.manifest().grid;
    let [corner, size] = [grid.position(grid.samples.first), grid.size()]
        .map(|[x, z]| Vec3::new(x as f32, 0.0, z as f32));
    for player in 0..PLAYERS {
        let lots =
            |seed: u32| Vec3::new(noise::unit(seed, player, 0), 0.5, noise::unit(seed, player, 1));
        let velocity = (lots(2) - 0.5) * 12.0;
        commands.spawn((
            Player { velocity },
            Viewer::default(),
            Transform::from_translation(corner + size * (0.1 + 0.8 * lots(1))),
        ));
    }
}

fn walk(mut players: Query<(&Player, &mut Transform)>, ground: Ground, time: Res<Time>) {
    for (player, mut transform) in &mut players {
        transform.translation += player.velocity * time.delta_secs();
        transform.translation.y =
            ground.height(transform.translation.xz()).unwrap_or(transform.translation.y);
    }
}

/// Halfway through, one player builds a house.
fn build(
    mut objects: Objects,
    players: Query<&Transform, With<Player>>,
    time: Res<Time>,
    mut has_built: Local<bool>,
) {
    if let Some(&transform) =
        players.iter().next().filter(|_| time.elapsed_secs() > SECONDS / 2.0 && !*has_built)
    {
        objects.place("cottage", transform);
        *has_built = true;
    }
}

/// A real server would send these to its clients, which call `Objects::apply`.
fn broadcast(mut changes: MessageReader<ObjectChanged>) -> Result {
    for ObjectChanged(change) in changes.read() {
        println!("to all clients: {}", serde_json::to_string(change)?);
    }
    Ok(())
}

fn report(
    players: Query<&Transform, With<Player>>,
    (ground, terrain, objects): (Ground, Single<&TerrainStatus>, Res<ObjectStatus>),
    (time, frames): (Res<Time<Real>>, Res<bevy::diagnostic::FrameCount>),
    mut exits: MessageWriter<AppExit>,
) {
    if time.elapsed_secs() > SECONDS {
        let exact =
            players.iter().filter(|player| ground.is_exact(player.translation.xz())).count();
        let mebibytes = (terrain.resident_bytes + objects.resident_bytes) >> 20;
        println!(
            "{exact} of {PLAYERS} players stand on exact ground, among {} objects",
            objects.spawned
        );
        println!("{} ticks in {SECONDS} s, with {mebibytes} MiB loaded", frames.0);
        exits.write(AppExit::Success);
    }
}
