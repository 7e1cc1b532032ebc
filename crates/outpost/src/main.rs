//! Plays Outpost on a baked sample island. `./dev outpost` makes the island and runs this.

use std::path::PathBuf;

use bevy::prelude::*;
use outpost::OutpostPlugin;

fn main() -> AppExit {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let folder = arguments.next().unwrap_or("demo_island/baked".into());
    let save_file = arguments.next().unwrap_or("outpost.woldsave".into());
    let Some(folder) =
        folder.canonicalize().ok().filter(|folder| folder.join(outpost::WORLD_FILE).exists())
    else {
        eprintln!(
            "error: {}: this is not a baked world\n  help: run `wold demo --bake-only`, and then `outpost [BAKED_FOLDER [SAVE_FILE]]`",
            folder.display()
        );
        return AppExit::error();
    };
    let window = Window { title: "Outpost".into(), ..default() };
    App::new()
        .add_plugins(
            DefaultPlugins
                .set(AssetPlugin { file_path: folder.to_string_lossy().into_owned(), ..default() })
                .set(WindowPlugin { primary_window: Some(window), ..default() }),
        )
        .add_plugins(OutpostPlugin { save_file })
        .add_systems(Startup, |mut commands: Commands| _ = commands.spawn(outpost::camera()))
        .run()
}
