//! The wind, which plants and water share.

use bevy::prelude::*;

/// The wind that moves every plant and its shadow, and raises waves. Changing it updates their materials.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct Wind {
    /// The way that the wind blows, in x and z. 2D plants feel its x.
    pub direction: Dir2,
    /// From 0, a calm, to 1, a gale. The default is 0.35.
    pub strength: f32,
    /// From 0, a steady wind, to 1, in which it all but dies between gusts. The default is 0.6.
    pub gusts: f32,
}

impl Default for Wind {
    fn default() -> Self {
        Self { direction: Dir2::X, strength: 0.35, gusts: 0.6 }
    }
}
