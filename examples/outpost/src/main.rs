//! Plays Outpost on the sample island. `./dev outpost` makes the island and runs this.

use std::path::Path;

use bevy::asset::io::web::WebAssetPlugin;
use bevy::prelude::*;
use bevy_wold::LiveReload;
use outpost::OutpostPlugin;

const MANIFEST: &str = "world.wold";

fn main() -> AppExit {
    let mut arguments = std::env::args().skip(1);
    let location = arguments.next().unwrap_or("demo_island/baked".into());
    let save_file = arguments.next().unwrap_or("outpost.woldsave".into()).into();

    // The world is at a web address, or in a folder whose new bakes the game follows.
    let mut app = App::new();
    let mut assets = AssetPlugin::default();
    let world = if location.starts_with("http://") || location.starts_with("https://") {
        format!("{}/{MANIFEST}", location.trim_end_matches('/'))
    } else if let Ok(manifest) = std::path::absolute(Path::new(&location).join(MANIFEST))
        && manifest.exists()
    {
        assets.file_path = manifest.with_file_name("").display().to_string();
        app.init_resource::<LiveReload>();
        MANIFEST.to_owned()
    } else {
        eprintln!("error: {location}: this is not a baked or packed world");
        eprintln!(
            "  help: run `wold demo --bake-only`, and then `outpost [FOLDER_OR_ADDRESS [SAVE_FILE]]`"
        );
        return AppExit::error();
    };

    let window = Window { title: "Outpost".into(), ..default() };
    let bevy_plugins = DefaultPlugins
        .set(assets)
        .set(WebAssetPlugin { silence_startup_warning: true })
        .set(WindowPlugin { primary_window: Some(window), ..default() });
    app.add_plugins((bevy_plugins, OutpostPlugin { world, save_file }))
        .add_systems(Startup, spawn_camera)
        .run()
}

fn spawn_camera(mut commands: Commands) {
    commands.spawn(outpost::camera());
}
