//! Breeds plants, and makes their seedlings grow.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::Planted;

use crate::role::is_in_charge;

/// The pairs of species that the player can cross.
pub(crate) const PARENT_PAIRS: [[&str; 2]; 3] =
    [["willow", "cherry"], ["oak", "birch"], ["cherry", "spruce"]];

/// How much a plant's age rises in a second. It is full-grown at 1.
const GROWTH_PER_SECOND: f32 = 1.0 / 30.0;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, grow.run_if(on_timer(Duration::from_secs(1))).run_if(is_in_charge));
}

/// A child of two species. Each seed gives another.
pub(crate) fn seedling([mother, father]: [&str; 2], seed: u32) -> Option<Planted> {
    let child = Dna::species(mother)?.bred_with(&Dna::species(father)?, seed);
    Some(Planted::new(&child, seed, GROWTH_PER_SECOND))
}

/// Ages each young plant by a second. Going through `Objects` puts its new age into the save.
fn grow(plants: Query<(&WorldObject, &Planted)>, mut objects: Objects) {
    for (object, plant) in &plants {
        if plant.age < 1.0 {
            let mut older = plant.clone();
            older.age = (plant.age + GROWTH_PER_SECOND).min(1.0);
            objects.insert(object.id(), &older);
        }
    }
}
