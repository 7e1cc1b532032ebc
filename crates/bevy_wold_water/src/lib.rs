//! Rivers, lakes and the sea: streamed, drawn, and there for a game to ask about.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold_water::Water;
//! # #[derive(Component)] struct Leaf;
//! // Carries leaves downstream.
//! fn drift(mut leaves: Query<&mut Transform, With<Leaf>>, water: Water, time: Res<Time>) {
//!     for mut leaf in &mut leaves {
//!         if let Some(here) = water.sample(leaf.translation.xz()) {
//!             leaf.translation += vec3(here.flow.x, 0.0, here.flow.y) * time.delta_secs();
//!             leaf.translation.y = here.surface;
//!         }
//!     }
//! }
//! ```

mod chunks;
mod drawing;
mod events;
mod ponds;
mod query;
mod sea;

pub use self::events::{DetectsWater, InWater, WaterEntered, WaterLeft};
pub use self::ponds::Pond;
pub use self::query::Water;
pub use wold_water::{WaterSample, Waves};

use bevy::prelude::*;
use bevy_wold_world::{ChunkedContentPlugin, Wind, WoldSystems};
use wold_core::Sky;

use self::chunks::{LoadedWater, WaterChunk};

/// Streams each world's rivers and lakes, and draws them and the oldest world's sea.
///
/// While there is water, it gives each 3D camera a `DepthPrepass`. The sky adds it too, and the first counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct WaterPlugin;

impl Plugin for WaterPlugin {
    fn build(&self, app: &mut App) {
        if app.world().contains_resource::<LoadedWater>() {
            return;
        }
        app.add_plugins(ChunkedContentPlugin::<WaterChunk>::default())
            .init_resource::<LoadedWater>()
            .init_resource::<ponds::Ponds>()
            .init_resource::<sea::ActiveSea>()
            .init_resource::<WaterSettings>()
            .init_resource::<SkyOverWater>()
            .init_resource::<Wind>()
            .register_type::<Pond>()
            .add_message::<WaterEntered>()
            .add_message::<WaterLeft>()
            .add_observer(chunks::add)
            .add_observer(chunks::remove)
            .add_observer(events::leave_on_removal)
            .add_systems(SpawnScene, sea::choose_sea.after(WoldSystems::Objects))
            .add_systems(
                PostUpdate,
                (ponds::list_ponds, events::detect).chain().in_set(WaterSystems),
            )
            .configure_sets(PostUpdate, WaterSystems.after(WoldSystems::Stream));
        if bevy_wold_render::has_renderer(app) {
            app.add_plugins(drawing::plugin);
        }
    }

    fn is_unique(&self) -> bool {
        false
    }
}

/// The systems that take in this frame's [`Pond`]s, and send [`WaterEntered`] and [`WaterLeft`]. They run in `PostUpdate`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WaterSystems;

/// What a game can change about water. Changes apply at once.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct WaterSettings {
    /// Whether rivers, lakes and ponds are drawn. [`Water`] answers either way.
    pub draws_inland_water: bool,
    /// Whether the sea is drawn. [`Water`] answers either way.
    pub draws_sea: bool,
    /// The metres of a river or a lake through which its bed shows well. The sea has its sky's `sea_clarity`.
    pub clarity: f32,
    /// Whether water mirrors the shores, trees and clouds that are on the screen. Otherwise it mirrors a clear sky.
    pub reflections: bool,
    /// The mass of a cubic metre of water, in the units of Avian's `ColliderDensity`. The default is 1,000.
    pub density: f32,
}

impl Default for WaterSettings {
    fn default() -> Self {
        Self {
            draws_inland_water: true,
            draws_sea: true,
            clarity: 2.2,
            reflections: true,
            density: 1000.0,
        }
    }
}

/// What the water needs to know of the sky. Wold's own sky keeps it up to date, and a game's may set it.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub struct SkyOverWater {
    /// The sky whose `sea_level` and `sea_clarity` count, in place of the oldest world's.
    pub sky: Option<Sky>,
    /// Whether the sky is hidden, and the sea with it.
    pub is_hidden: bool,
    /// The linear colours of a game's own sky, overhead and at the horizon, in candela a square metre.
    /// Without them or Wold's sky, water mirrors each camera's environment map and ambient light.
    pub colors: Option<[Vec3; 2]>,
}
