//! Objects stream in and out by zone. A game builds, demolishes and saves, and its changes outlast the streaming.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example objects demo_island/baked
//! ```
//!
//! The argument is the folder of a baked world with a prefab `cottage`. The arrow keys walk. A left
//! click builds, a right click demolishes, F5 saves and F9 loads.

mod helpers;

use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::helpers::{Mouse, WalkPlugin, bevy_plugins};

const SAVE_FILE: &str = "objects.woldsave";

/// A game's own component. The island's cottages get it from `properties.Home` in their prefab.
#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Home {
    beds: u32,
}

fn main() -> AppExit {
    App::new()
        .add_plugins((bevy_plugins("demo_island/baked"), WoldPlugins, WalkPlugin("village")))
        .register_type::<Home>()
        .add_systems(Update, (build, demolish, save_and_load, log_zones))
        .run()
}

fn build(mouse: Mouse, mut objects: Objects) {
    if let Some(at) = mouse.clicked(MouseButton::Left) {
        objects.place("cottage", Transform::from_translation(at));
    }
}

/// Despawning an object's entity destroys the object for good, as `Objects::destroy` does.
fn demolish(
    mut commands: Commands,
    mouse: Mouse,
    spawned: Query<(Entity, &GlobalTransform), With<WorldObject>>,
) {
    let Some(at) = mouse.clicked(MouseButton::Right) else { return };
    for (entity, transform) in &spawned {
        if transform.translation().distance(at) < 6.0 {
            commands.entity(entity).despawn();
        }
    }
}

/// A save holds only what differs from the baked world.
fn save_and_load(keys: Res<ButtonInput<KeyCode>>, mut objects: Objects) {
    if keys.just_pressed(KeyCode::F5) {
        match objects.save().write(SAVE_FILE) {
            Ok(()) => info!("saved {} changes", objects.save().changes().count()),
            Err(error) => warn!("{error}"),
        }
    }
    if keys.just_pressed(KeyCode::F9) {
        match Save::read(SAVE_FILE) {
            Ok(save) => objects.load(&save),
            Err(error) => warn!("{error}"),
        }
    }
}

fn log_zones(mut zones: MessageReader<ZoneLoaded>, homes: Query<&Home>) {
    for zone in zones.read() {
        let beds: u32 = homes.iter().map(|home| home.beds).sum();
        info!("zone `{}` has loaded, and there are {beds} beds within reach", zone.name);
    }
}
