//! 3D plants: a wood mesh and a foliage mesh for each level of detail (LOD).

mod growth;
mod lod;
mod material;
mod textures;

use bevy::asset::embedded_asset;
use bevy::prelude::*;

use self::growth::GrowthState;
use crate::{FloraSystems, PlantDna, PlantStatus, parts};

/// A 3D plant, with its foot at the entity's origin. Plants alike in every field share meshes.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::flora::solid"]
#[require(Transform, Visibility, PlantStatus, GrowthState)]
pub struct Plant {
    /// The plant's genes. Each DNA asset has textures of its own, of 7 MB.
    pub dna: Handle<PlantDna>,
    /// Picks the individual: another seed gives the same DNA another shape. The default is 1.
    pub seed: u32,
    /// From 0 for a seedling to 1, the default, for a grown plant.
    pub age: f32,
    /// The most triangles that the finest level of detail has. By default there is no limit.
    pub triangles: usize,
}

impl Plant {
    /// A grown plant, in all its detail.
    pub fn new(dna: Handle<PlantDna>) -> Self {
        Self { dna, seed: 1, age: 1.0, triangles: usize::MAX }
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

    /// Sets the most triangles that the finest level of detail has.
    #[must_use]
    pub fn triangles(self, triangles: usize) -> Self {
        Self { triangles, ..self }
    }
}

impl Default for Plant {
    fn default() -> Self {
        Self::new(default())
    }
}

/// Grows and draws each [`Plant`].
pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "plant.wgsl");
    let systems = (
        growth::start_growing,
        material::update_materials,
        growth::collect_meshes,
        growth::show_plants,
    );
    app.add_plugins(MaterialPlugin::<material::PlantMaterial>::default())
        .init_resource::<material::MaterialCache>()
        .init_resource::<growth::MeshCache>()
        .add_observer(parts::despawn_on_remove::<Plant>)
        .add_systems(SpawnScene, systems.chain().in_set(FloraSystems::Grow3d));
}
