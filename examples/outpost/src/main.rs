//! Plays Outpost on the sample island. `./dev outpost` makes the island and runs this.

use std::path::Path;

use bevy::asset::io::web::WebAssetPlugin;
use bevy::prelude::*;
use bevy_wold::LiveReload;
use outpost::OutpostPlugin;

fn main() -> AppExit {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().unwrap_or("demo_island/baked".into());
    let save_file = arguments.next().unwrap_or("outpost.woldsave".into()).into();
    let (mut app, mut assets, mut world) =
        (App::new(), AssetPlugin::default(), "world.wold".to_owned());
    if folder.starts_with("http://") || folder.starts_with("https://") {
        world = format!("{}/{world}", folder.trim_end_matches('/'));
    } else if let Ok(manifest) = std::path::absolute(Path::new(&folder).join(&world))
        && manifest.exists()
    {
        assets.file_path = manifest.with_file_name("").to_string_lossy().into_owned();
        app.init_resource::<LiveReload>();
    } else {
        eprintln!(
            "error: {folder}: this is not a baked or packed world\n  help: run `wold demo --bake-only`, and then `outpost [FOLDER_OR_ADDRESS [SAVE_FILE]]`"
        );
        return AppExit::error();
    }
    let window = Window { title: "Outpost".into(), ..default() };
    app.add_plugins(
        DefaultPlugins
            .set(assets)
            .set(WebAssetPlugin { silence_startup_warning: true })
            .set(WindowPlugin { primary_window: Some(window), ..default() }),
    )
    .add_plugins(OutpostPlugin { world, save_file })
    .add_systems(Startup, |mut commands: Commands| _ = commands.spawn(outpost::camera()))
    .run()
}
