//! The least that streams and draws a world: Wold's plugins, a `WoldWorld`, and a camera that is a `Viewer`.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example terrain demo_island/baked
//! ```
//!
//! The argument is the folder of any baked world. The camera circles its middle.

use bevy::prelude::*;
use bevy_wold::OpenWorld;
use bevy_wold::prelude::*;

fn main() -> std::io::Result<AppExit> {
    // A game bakes its world into its own assets folder, and needs none of this.
    let folder = std::env::args().nth(1).unwrap_or("demo_island/baked".into());
    let file_path = std::path::absolute(folder)?.display().to_string();

    Ok(App::new()
        .add_plugins((DefaultPlugins.set(AssetPlugin { file_path, ..default() }), WoldPlugins))
        .add_systems(Startup, setup)
        .add_systems(Update, circle_the_world)
        .run())
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(WoldWorld(assets.load("world.wold"))).observe(|_: On<WorldReady>| {
        info!("all that the camera sees has loaded");
    });

    // Wold loads what each `Viewer` needs. Bevy's default lens ends at 1 km, so this one is longer.
    let lens = PerspectiveProjection { far: 100_000.0, ..default() };
    commands.spawn((Camera3d::default(), Projection::from(lens), Viewer::default()));
}

/// Runs once the world's manifest has loaded, which gives its entity an `OpenWorld`.
fn circle_the_world(
    world: Single<&OpenWorld>,
    mut camera: Single<&mut Transform, With<Viewer>>,
    time: Res<Time>,
) {
    let manifest = world.manifest();
    let [west, north] = manifest.grid.position(manifest.grid.samples.first);
    let [width, depth] = manifest.grid.size();
    let [lowest, highest] = manifest.height_range;
    let middle = vec3((west + width / 2.0) as f32, lowest, (north + depth / 2.0) as f32);

    let outwards = Quat::from_rotation_y(0.02 * time.elapsed_secs()) * Vec3::Z;
    let place = middle.with_y(highest + 50.0) + outwards * 0.4 * width as f32;
    **camera = Transform::from_translation(place).looking_at(middle, Vec3::Y);
}
