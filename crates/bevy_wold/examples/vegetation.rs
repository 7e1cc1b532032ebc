//! A world's trees have no entities. A game finds them by place, fells them by id, and plants its own.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example vegetation demo_island/baked
//! ```
//!
//! The argument is the folder of any baked world. The arrow keys walk. A left click on the ground
//! fells the nearest tree, a right click plants a hybrid, and Space raises a gale.

mod helpers;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::Planted;

use crate::helpers::{Mouse, WalkPlugin, bevy_plugins};

fn main() -> AppExit {
    App::new()
        .add_plugins((bevy_plugins("demo_island/baked"), WoldPlugins, WalkPlugin("forest")))
        // Doubling this doubles every distance at which a plant gets coarser or ends.
        .insert_resource(VegetationSettings { detail: 1.0, ..default() })
        .add_systems(Update, (fell, plant, blow))
        .run()
}

/// Felling is a change like any other: it is saved, sent to peers, and can be undone.
fn fell(mouse: Mouse, vegetation: Vegetation, mut objects: Objects) {
    let Some(at) = mouse.clicked(MouseButton::Left) else { return };
    if let Some(nearest) = vegetation.near(at.xz(), 8.0).first() {
        info!("felled {:.1} m of the layer `{}`", nearest.height, nearest.layer);
        objects.destroy(nearest.id);
    }
}

/// What a game plants is drawn with the world's own vegetation, and its DNA goes into the save.
fn plant(mouse: Mouse, mut objects: Objects, mut seed: Local<u32>) {
    let Some(at) = mouse.clicked(MouseButton::Right) else { return };
    let [willow, cherry] = ["willow", "cherry"].map(|name| Dna::species(name).unwrap_or_default());
    *seed += 1;
    let hybrid = willow.bred_with(&cherry, *seed);
    let full_age = 1.0;
    objects.plant(&Planted::new(&hybrid, *seed, full_age), Transform::from_translation(at));
}

/// One wind moves every plant.
fn blow(keys: Res<ButtonInput<KeyCode>>, time: Res<Time>, mut wind: ResMut<Wind>) {
    let target = if keys.pressed(KeyCode::Space) { 1.0 } else { 0.3 };
    wind.strength.smooth_nudge(&target, 2.0, time.delta_secs());
}
