//! The world's forests, grass and rocks, drawn by instancing with no entity for any.
//!
//! Games use this through `bevy_wold`.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold_flora::Dna;
//! # use bevy_wold_objects::Objects;
//! # use bevy_wold_vegetation::{Planted, Vegetation};
//! # use bevy_wold_world::Viewer;
//! fn replant(vegetation: Vegetation, mut objects: Objects, player: Single<&Transform, With<Viewer>>) {
//!     if let Some(tree) = vegetation.near(player.translation.xz(), 3.0).first() {
//!         objects.destroy(tree.id);
//!         objects.plant(&Planted::new(&Dna::random(7), 1, 0.6), tree.transform);
//!     }
//! }
//! ```

mod access;
mod bending;
mod drawing;
mod eyes;
mod loading;
mod streaming;
mod unthinned;

use bevy::prelude::*;
pub use bevy_wold_objects::Planted;
pub use bevy_wold_render::vegetation::{VegetationExtension, VegetationExtensionPlugin};
use bevy_wold_terrain::{StreamedTerrain, TerrainPlugin, TerrainSettings, TerrainSystems, Views};
use bevy_wold_world::{ContentStream, ContentStreamAppExt, Quality, StreamSystems, WoldWorld};

pub use crate::access::{PlantHit, Standing, Vegetation};
pub use crate::bending::{BendsPlants, PlantBendingPlugin};
pub use crate::loading::VegetationLoaded;
pub use crate::streaming::{StreamedVegetation, VegetationFileKey, VegetationParam};

/// Streams the vegetation of each [`WoldWorld`] and, where the app has a renderer, draws it.
///
/// It needs [`TerrainPlugin`], and for felling and planting `ObjectPlugin`, in any order.
#[derive(Clone, Copy, Debug, Default)]
pub struct VegetationPlugin;

impl Plugin for VegetationPlugin {
    fn build(&self, app: &mut App) {
        let open = StreamSystems::Open(StreamedVegetation::NAME);
        app.add_content_stream::<StreamedVegetation>(PostUpdate, TerrainSystems::Follow)
            .configure_sets(PreUpdate, open.after(StreamSystems::Open(StreamedTerrain::NAME)))
            .register_required_components::<WoldWorld, VegetationStatus>()
            .init_resource::<VegetationSettings>()
            .init_resource::<TerrainSettings>()
            .init_resource::<Views>();
        drawing::build(app);
    }

    fn finish(&self, app: &mut App) {
        if !app.is_plugin_added::<TerrainPlugin>() {
            warn!(
                "there is no vegetation without `TerrainPlugin`: add that, or disable `VegetationPlugin`"
            );
        }
    }
}

/// How much detail vegetation gets at [`Quality::High`]. Changes apply at once. [`Budgets`](bevy_wold_world::Budgets) has its memory.
#[derive(Resource, Clone, Debug, Reflect)]
#[reflect(Resource, Default)]
pub struct VegetationSettings {
    /// Whether vegetation is drawn. It can be found and collided with either way.
    pub visible: bool,
    /// From 0.1 to 4. It multiplies every distance, so doubling it costs up to four times as much.
    pub detail: f32,
    /// The finest and the coarsest level that is drawn: meshes are 0 to 3, and an impostor is 4.
    pub levels: [usize; 2],
}

impl Default for VegetationSettings {
    fn default() -> Self {
        Self { visible: true, detail: 1.0, levels: [0, 4] }
    }
}

impl VegetationSettings {
    /// What multiplies every distance at a preset.
    pub(crate) fn detail_at(&self, quality: Quality) -> f32 {
        // Written this way, a NaN gives the least detail.
        let detail = if self.detail > 0.1 { self.detail.min(4.0) } else { 0.1 };
        detail * quality.pick([0.45, 0.7, 1.0, 1.5])
    }
}

/// How a [`WoldWorld`]'s vegetation is doing.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::vegetation"]
#[non_exhaustive]
pub struct VegetationStatus {
    /// Whether all that the viewers want and the budget allows is loaded.
    pub is_settled: bool,
    /// Files and plants that are wanted and not yet in.
    pub loading: usize,
    /// Files that could not be read, and plants that could not grow. The log names each.
    pub errors: usize,
    /// The bytes of instances, maps and species, resident and loading.
    pub resident_bytes: u64,
    /// Instances that are loaded.
    pub resident_instances: u64,
    /// The share of the instances near the viewer that the budget has room for.
    pub density: f32,
    /// The share of the wanted draw distance that the budget has room for, from 0 to 1.
    pub reach: f32,
    /// Instances that were drawn at each level in the latest rendered frame, in all passes together.
    pub instances: [u64; 5],
    /// Draw calls in the latest rendered frame, in all passes together.
    pub draws: u32,
    /// Triangles in the latest rendered frame, in all passes together, after culling on the GPU.
    pub triangles: u64,
}
