//! The world's forests, grass and rocks, drawn by instancing with no entity for any.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold::prelude::*;
//! # use bevy_wold::vegetation::Planted;
//! fn replant(vegetation: Vegetation, mut objects: Objects, player: Single<&Transform, With<Viewer>>) {
//!     if let Some(tree) = vegetation.near(player.translation.xz(), 3.0).first() {
//!         objects.destroy(tree.id);
//!         objects.plant(&Planted::new(&Dna::random(7), 1, 0.6), tree.transform);
//!     }
//! }
//! ```

mod access;
mod loading;
mod render;
mod streaming;

use bevy::prelude::*;

pub use self::access::{Planted, Standing, Vegetation};
pub(crate) use self::streaming::Growth;
use crate::WoldWorld;
use crate::objects::SaveComponentExt;
use crate::terrain::Step;

/// Streams the vegetation of each [`WoldWorld`] and, where the app has a renderer, draws it.
///
/// It needs the terrain's plugin and the flora's. Felling and planting need the objects' too.
#[derive(Clone, Copy, Debug, Default)]
pub struct VegetationPlugin;

/// Brings vegetation into line with the ground, early in [`Step::Follow`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Growing;

impl Plugin for VegetationPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<VegetationSettings>();
        if !app.is_plugin_added::<crate::terrain::TerrainPlugin>() {
            return;
        }
        app.register_required_components::<WoldWorld, VegetationStatus>()
            .add_systems(PreUpdate, streaming::restart.after(crate::terrain::streaming::restart))
            .add_systems(PostUpdate, streaming::stream.in_set(Growing).in_set(Step::Follow));
        if app.is_plugin_added::<crate::objects::ObjectPlugin>() {
            app.save_component::<Planted>();
        }
        if app.is_plugin_added::<crate::flora::FloraPlugin>() {
            render::build(app);
        }
    }
}

/// How much detail vegetation gets. Changes apply at once. [`Budgets`](crate::Budgets) has its memory.
#[derive(Resource, Clone, Debug, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct VegetationSettings {
    /// Whether it is drawn. It can be found and collided with either way.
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

/// How a [`WoldWorld`]'s vegetation is doing.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
pub struct VegetationStatus {
    /// Whether all that the viewers want and the budget allows is loaded.
    pub is_settled: bool,
    /// Files and plants that are wanted and not yet in.
    pub loading: usize,
    /// Files that could not be read, and plants that could not grow. The log names each.
    pub faults: usize,
    /// The bytes of instances, maps and species, resident and loading.
    pub resident_bytes: u64,
    /// Instances that are loaded.
    pub resident_instances: u64,
    /// The share of the instances near the viewer that the budget has room for.
    pub density: f32,
    /// The same, of the distance from which they show.
    pub reach: f32,
    /// Instances that were drawn at each level in the latest rendered frame, in all passes together.
    pub instances: [u64; 5],
    /// Likewise, draw calls.
    pub draws: u32,
    /// Likewise, triangles.
    pub triangles: u64,
}
