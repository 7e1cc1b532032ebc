//! Outpost, Wold's sample game: walk, swim and fly over the sample island, build and plant on it, and meet who lives there.
//!
//! It uses `bevy_wold`'s public API alone. Keys and clicks become [`Action`]s and a [`Walk`], so
//! that tests can play it too.

mod actions;
mod barrels;
mod camera;
mod day;
mod figures;
mod garden;
mod history;
mod hud;
mod loading;
mod overlay;
mod picking;
mod plans;
mod player;
mod preview;
mod role;
// A browser has no UDP.
#[cfg(not(target_arch = "wasm32"))]
mod together;
mod tools;
mod travellers;
mod villager;

pub use actions::{Action, Notice};
pub use barrels::Barrel;
pub use camera::{Orbit, camera};
pub use figures::Figure;
pub use loading::LoadingStage;
pub use plans::{Design, Site};
pub use player::{PLACES, Place, Player, Walk};
pub use role::Role;
#[cfg(not(target_arch = "wasm32"))]
pub use together::{DedicatedServerPlugin, TogetherPlugin};
pub use tools::{Cursor, Tool};
pub use travellers::Traveller;

use std::path::PathBuf;

use avian3d::PhysicsPlugins;
use bevy::prelude::*;
use bevy_wold::prelude::*;

/// The whole game for one player, but for its [`camera`]. Add a [`TogetherPlugin`] too for several.
#[derive(Clone, Debug)]
pub struct OutpostPlugin {
    /// The baked or packed island's manifest: an asset's path, or a web address.
    pub world: String,
    /// The file that the game is saved in.
    pub save_file: PathBuf,
}

impl Plugin for OutpostPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((WoldPlugins, PlantBendingPlugin, PhysicsPlugins::default()))
            .init_resource::<FloatingOrigin>()
            .insert_resource(actions::SaveFile(self.save_file.clone()))
            .add_plugins((
                player::plugin,
                camera::plugin,
                tools::plugin,
                actions::plugin,
                barrels::plugin,
                day::plugin,
                figures::plugin,
                garden::plugin,
                travellers::plugin,
                villager::plugin,
                overlay::plugin,
                hud::plugin,
                loading::plugin,
            ));
        let world = self.world.clone();
        app.add_systems(Startup, move |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(WoldWorld(assets.load(&world)));
        });
    }
}
