//! Plants grown from DNA, in 2D and 3D, and the wind that moves them.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold_flora::Plant;
//! fn setup(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn((Plant::new(assets.load("oak.toml")).seed(7), Transform::from_xyz(4.0, 0.0, -20.0)));
//! }
//! ```
//!
//! Plants grow off the main thread. When a component or its DNA changes they grow again, and the
//! old plant shows meanwhile. Their meshes are children, which take the plant's `RenderLayers`.

mod asset;
#[cfg(feature = "flora_2d")]
mod flat;
#[cfg(feature = "flora_2d")]
mod flat_material;
mod looks;
mod solid;
mod wind;

use bevy::asset::embedded_asset;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
pub use wold_flora::{Dna, Forest, GENES, Gene, Grammar, Planting};

pub use self::asset::PlantDna;
#[cfg(feature = "flora_2d")]
pub use self::flat::{AsSprite, Forest2d, Plant2d, Plants2d};
pub use self::solid::Plant;
pub use self::wind::{Blowing, Wind, WindPlugin};

/// Loads [`PlantDna`], and grows plants. It needs no other Wold plugin.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloraPlugin;

impl Plugin for FloraPlugin {
    fn build(&self, app: &mut App) {
        app.init_asset::<PlantDna>()
            .register_asset_loader(asset::DnaLoader)
            .add_plugins(WindPlugin);
        // A server has DNA to load and breed, and nothing to draw.
        if !bevy_wold_render::has_renderer(app) {
            return;
        }
        embedded_asset!(app, "solid.wgsl");
        app.add_plugins(MaterialPlugin::<looks::PlantMaterial>::default())
            .init_resource::<looks::Looks>()
            .init_resource::<solid::Nursery>()
            .add_observer(uproot::<Plant>)
            .init_resource::<asset::Revisions>()
            .add_systems(
                SpawnScene,
                (
                    asset::count_revisions.after(wind::follow),
                    (solid::sow, looks::paint, solid::harvest).chain().in_set(Growing),
                )
                    .chain(),
            );
        #[cfg(feature = "flora_2d")]
        {
            embedded_asset!(app, "flat.wgsl");
            app.add_plugins(
                bevy::sprite_render::Material2dPlugin::<flat_material::FlatMaterial>::default(),
            )
            .init_resource::<flat_material::Shared>()
            .add_observer(uproot::<Plant2d>)
            .add_observer(uproot::<Forest2d>)
            .add_observer(uproot::<Plants2d>)
            .add_systems(
                SpawnScene,
                (flat_material::blow, flat::sow, flat::harvest).chain().after(Growing),
            );
        }
    }
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Growing;

/// How a plant or forest is coming along.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::flora"]
#[non_exhaustive]
pub enum PlantStatus {
    /// Its DNA is loading, or it is growing.
    #[default]
    Growing,
    /// It shows as its components say.
    Grown {
        /// The least and greatest corner of a box round it, in its own space.
        bounds: [Vec3; 2],
    },
    /// Its DNA or grammar is at fault, as this says. Whatever showed before still does.
    Failed(String),
}

/// Marks a child that draws its parent.
#[derive(Component)]
struct PlantPart;

/// Swaps the children that draw a plant, and leaves the game's own.
#[derive(SystemParam)]
struct Parts<'w, 's> {
    commands: Commands<'w, 's>,
    plants: Query<'w, 's, (Option<&'static Children>, Option<&'static RenderLayers>)>,
    parts: Query<'w, 's, (), With<PlantPart>>,
}

impl Parts<'_, '_> {
    fn clear(&mut self, plant: Entity) {
        let children = self.plants.get(plant).ok().and_then(|(children, _)| children);
        for &child in children.into_iter().flatten().filter(|&&child| self.parts.contains(child)) {
            self.commands.entity(child).try_despawn();
        }
    }

    fn add(&mut self, plant: Entity, part: impl Bundle) {
        let mut child = self.commands.spawn((part, PlantPart, ChildOf(plant)));
        if let Ok((_, Some(layers))) = self.plants.get(plant) {
            child.insert(layers.clone());
        }
    }
}

/// Takes a plant's meshes away with its component.
fn uproot<T: Component>(removed: On<Remove, T>, mut parts: Parts) {
    parts.clear(removed.entity);
}
