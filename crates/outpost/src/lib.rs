//! Outpost, Wold's sample game: walk the sample island, and build on it.
//!
//! It uses `bevy_wold`'s public API alone. Keys and clicks become [`Action`]s and a [`Walk`], so
//! that tests can play it too.

mod building;
mod camera;
mod history;
mod hud;
mod overlay;
mod plans;
mod player;
mod tools;

pub use building::{Action, Notice};
pub use camera::{Orbit, camera};
pub use plans::{Design, Site};
pub use player::{Player, Walk};
pub use tools::{Cursor, Tool};

use std::path::PathBuf;

use avian3d::PhysicsPlugins;
use bevy::prelude::*;
use bevy_wold::prelude::*;

/// The baked world's manifest, in the asset folder.
pub const WORLD_FILE: &str = "world.wold";

/// The whole game, but for its [`camera`].
#[derive(Clone, Debug)]
pub struct OutpostPlugin {
    /// Where it is saved.
    pub save_file: PathBuf,
}

impl Plugin for OutpostPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((WoldPlugins, PhysicsPlugins::default()))
            .init_resource::<FloatingOrigin>()
            .insert_resource(building::SaveFile(self.save_file.clone()))
            .add_plugins((
                player::plugin,
                camera::plugin,
                tools::plugin,
                building::plugin,
                overlay::plugin,
                hud::plugin,
            ))
            .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
                commands.spawn(WoldWorld(assets.load(WORLD_FILE)));
            });
    }
}
