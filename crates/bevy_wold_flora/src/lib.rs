//! Plants grown from DNA, in 2D and 3D, and the wind that moves them.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold_flora::Plant;
//! fn setup(mut commands: Commands, assets: Res<AssetServer>) {
//!     let oak = Plant { dna: assets.load("oak.toml"), seed: 7, ..default() };
//!     commands.spawn((oak, Transform::from_xyz(4.0, 0.0, -20.0)));
//! }
//! ```
//!
//! Plants grow off the main thread. When a component or its DNA changes they grow again, and the
//! old plant shows meanwhile. Their meshes are children, which take the plant's `RenderLayers`.

mod dna;
mod parts;
#[cfg(feature = "flora_2d")]
mod plant_2d;
mod plant_3d;
mod texture;
mod wind;

pub use bevy_wold_world::Wind;
pub use dna::PlantDna;
#[cfg(feature = "flora_2d")]
pub use plant_2d::{AsSprite, Forest2d, Plant2d, Plants2d};
pub use plant_3d::Plant;
pub use wind::WindPlugin;
pub use wold_flora::{Dna, Forest, GENES, Gene, Grammar, Planting, Scale};

use bevy::prelude::*;

/// Loads [`PlantDna`], and grows plants. It needs no other Wold plugin.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloraPlugin;

/// The steps that bring plants up to date, in the order in which they run in `SpawnScene`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum FloraSystems {
    /// Notes what has changed of the wind and of DNA assets.
    Inputs,
    /// Grows and shows 3D plants.
    Grow3d,
    /// Grows and shows 2D plants.
    Grow2d,
}

impl Plugin for FloraPlugin {
    fn build(&self, app: &mut App) {
        use FloraSystems::{Grow2d, Grow3d, Inputs};

        app.init_asset::<PlantDna>().register_asset_loader(dna::DnaLoader).add_plugins(WindPlugin);
        // A server has DNA to load and breed, and nothing to draw.
        if !bevy_wold_render::has_renderer(app) {
            return;
        }
        app.init_resource::<dna::DnaRevisions>()
            .configure_sets(SpawnScene, (Inputs, Grow3d, Grow2d).chain())
            .add_systems(SpawnScene, dna::count_revisions.in_set(Inputs))
            .add_plugins(plant_3d::plugin);
        #[cfg(feature = "flora_2d")]
        app.add_plugins(plant_2d::plugin);
    }
}

/// Whether a plant or a forest has grown yet. Each plant component adds one to its entity.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::flora"]
#[non_exhaustive]
pub enum PlantStatus {
    /// The DNA is loading, or the meshes or textures are being made.
    #[default]
    Growing,
    /// The plant shows as its components say.
    Grown {
        /// The least and greatest corner of the plant's bounding box, in its local space.
        bounds: [Vec3; 2],
    },
    /// The DNA or its grammar has an error, and this is the message. Whatever showed before still does.
    Failed(String),
}
