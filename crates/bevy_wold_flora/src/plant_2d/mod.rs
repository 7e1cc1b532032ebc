//! 2D plants. Each component is one mesh and one draw, in which a unit is a metre.

mod growth;
mod material;

use bevy::asset::embedded_asset;
use bevy::prelude::*;
use bevy::sprite_render::Material2dPlugin;
use wold_flora::{Forest, Planting};

use self::growth::GrowthState2d;
use crate::{FloraSystems, PlantDna, PlantStatus, parts};

/// A 2D plant, with its foot at the entity's origin. It is as many units high as it is metres.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::flora::flat"]
#[require(Transform, Visibility, PlantStatus, GrowthState2d)]
pub struct Plant2d {
    /// The plant's genes.
    pub dna: Handle<PlantDna>,
    /// Picks the individual: another seed gives the same DNA another shape. The default is 1.
    pub seed: u32,
    /// From 0 for a seedling to 1, the default, for a grown plant.
    pub age: f32,
}

impl Plant2d {
    /// A grown plant.
    pub fn new(dna: Handle<PlantDna>) -> Self {
        Self { dna, seed: 1, age: 1.0 }
    }

    /// Sets the seed, which picks another individual of the same DNA.
    #[must_use]
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// Sets the age, from 0 for a seedling to 1 for a grown plant.
    #[must_use]
    pub fn age(self, age: f32) -> Self {
        Self { age, ..self }
    }
}

impl Default for Plant2d {
    fn default() -> Self {
        Self::new(default())
    }
}

/// A row of 2D plants of one species, with young plants beside the large ones.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility, PlantStatus, GrowthState2d)]
pub struct Forest2d(pub Handle<PlantDna>, pub Forest);

/// Any list of 2D plants, such as a whole background. Each is in front of those before it.
#[derive(Component, Clone, Debug, Default)]
#[require(Transform, Visibility, PlantStatus, GrowthState2d)]
pub struct Plants2d(pub Vec<Planting>);

/// Draws this entity's 2D plants as one still sprite, in place of a mesh that sways.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::flora::flat"]
pub struct AsSprite {
    /// The pixels along the sprite's longer side, up to 8192. The default is 512.
    pub pixels: usize,
}

impl Default for AsSprite {
    fn default() -> Self {
        Self { pixels: 512 }
    }
}

/// Grows and draws each [`Plant2d`], [`Forest2d`] and [`Plants2d`].
pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "plant.wgsl");
    let systems = (material::update_wind, growth::start_growing, growth::show_plants);
    app.add_plugins(Material2dPlugin::<material::PlantMaterial2d>::default())
        .init_resource::<material::SharedMaterial>()
        .add_observer(parts::despawn_on_remove::<Plant2d>)
        .add_observer(parts::despawn_on_remove::<Forest2d>)
        .add_observer(parts::despawn_on_remove::<Plants2d>)
        .add_systems(SpawnScene, systems.chain().in_set(FloraSystems::Grow2d));
}
