//! Stamps dig, level and paint the ground while the game runs. Move or despawn one, and the ground is as it was.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example stamps demo_island/baked
//! ```
//!
//! The argument is the folder of any baked world. The arrow keys walk, and a dent follows the
//! pointer. A left click digs a pit, a right click raises a platform, and Backspace removes them all.

mod helpers;

use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::helpers::{Mouse, WalkPlugin, bevy_plugins};

/// Marks the stamp that follows the pointer.
#[derive(Component)]
struct Dent;

fn main() -> AppExit {
    App::new()
        .add_plugins((bevy_plugins("demo_island/baked"), WoldPlugins, WalkPlugin("meadow")))
        .add_systems(Startup, spawn_dent)
        .add_systems(Update, (move_dent, add_stamps, remove_stamps))
        .run()
}

fn spawn_dent(mut commands: Commands) {
    let dent = Stamp::circle(2.0).soft(2.0).depth(0.3).material("soil");
    commands.spawn((Dent, dent, Transform::default()));
}

/// A stamp is a component, and goes wherever its `Transform` does.
fn move_dent(mouse: Mouse, mut dent: Single<&mut Transform, With<Dent>>) {
    if let Some(at) = mouse.on_ground() {
        dent.translation = at;
    }
}

fn add_stamps(mut commands: Commands, mouse: Mouse) {
    if let Some(at) = mouse.clicked(MouseButton::Left) {
        // Where pits overlap, their depths add up.
        let pit = Stamp::circle(4.0).depth(2.0).material("gravel");
        commands.spawn((pit, Transform::from_translation(at)));
    }
    if let Some(at) = mouse.clicked(MouseButton::Right) {
        // Levelling pulls the ground to the stamp's own height.
        let platform = Stamp::rectangle(10.0, 8.0).soft(2.0).level().material("rock");
        commands.spawn((platform, Transform::from_translation(at + Vec3::Y * 1.5)));
    }
}

/// These stamps last as long as their entities. `Objects::place_stamp` makes one that is saved.
fn remove_stamps(
    mut commands: Commands,
    keys: Res<ButtonInput<KeyCode>>,
    stamps: Query<Entity, (With<Stamp>, Without<Dent>)>,
) {
    if keys.just_pressed(KeyCode::Backspace) {
        for stamp in &stamps {
            commands.entity(stamp).despawn();
        }
    }
}
