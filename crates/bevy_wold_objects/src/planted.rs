//! The component of a plant that a player has sown.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use wold_flora::Dna;

/// A plant of a player's own: the component of an object that [`Objects::plant`](crate::Objects::plant) made.
///
/// Replace it to make the plant grow. Copies that are alike share their meshes and textures.
#[derive(
    Component, Clone, Debug, Default, PartialEq, Deref, DerefMut, Reflect, Serialize, Deserialize,
)]
#[reflect(opaque)]
#[reflect(Component, Default, Clone, Serialize, Deserialize)]
#[serde(transparent)]
#[type_path = "bevy_wold"]
pub struct Planted(pub wold_save::Planted);

impl Planted {
    /// An individual of a DNA. `age` runs from 0, a seedling, to 1.
    pub fn new(dna: &Dna, seed: u32, age: f32) -> Self {
        Self(wold_save::Planted::new(dna, seed, age))
    }
}
