//! Plays Outpost on the sample island. `./dev outpost` makes the island and runs this, and `./dev web` does so in a browser.

#[cfg_attr(target_arch = "wasm32", path = "launch/browser.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "launch/desktop.rs")]
mod launch;

use bevy::prelude::*;

fn main() -> AppExit {
    launch::run()
}

fn spawn_camera(mut commands: Commands) {
    commands.spawn(outpost::camera());
}
