//! Streams and draws Wold worlds in Bevy.
//!
//! Bake a world into the game's assets with `wold bake island -o assets/island`, and then:
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold::prelude::*;
//!
//! App::new().add_plugins((DefaultPlugins, WoldPlugins)).add_systems(Startup, setup).run();
//!
//! fn setup(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn(WoldWorld(assets.load("island/world.wold")));
//!     let pose = Transform::from_xyz(500.0, 900.0, 500.0).looking_to(Vec3::new(1.0, -0.2, 1.0), Vec3::Y);
//!     commands.spawn((Camera3d::default(), Viewer::default(), pose));
//! }
//! ```
//!
//! This crate is a facade, as `bevy` is. Each cargo feature brings a crate with one plugin, as the
//! module of the same name. [`WorldReady`] tells when a world has loaded, and [`ChunkedContent`] and
//! [`ContentStream`] add a game's own kinds of content.
//!
//! # Why is nothing happening?
//!
//! - **No ground.** The camera may be beneath it or outside the world; `wold info` and
//!   `wold height` say where the ground is. The log names any file that cannot be read.
//! - **Blurred ground.** Nothing has a [`Viewer`], or the budget is small for the window.
//! - **`Ground` gives `None`.** The world has not loaded yet, or the place is outside it or in a hole.
//! - **A stamp does nothing.** It has no effect yet, or the log says why it was refused.
//! - **A body hangs in the air.** It waits, with `AwaitsGround`, for the ground beneath it to load.
//! - **A body falls through.** The `physics` feature is off. Ground has colliders only near bodies.
//! - **Magenta boxes.** A model is missing or has no room in its pool. The log says which.
//! - **A property does nothing.** Its type needs `#[derive(Reflect)]` and `#[reflect(Component)]`.
//! - **A plant does not show.** Its `PlantStatus` says why. A `Plant2d` is as many units high as
//!   it is metres, so scale it or the camera.
//! - **No trees, or they end early.** The world was made `--bare`, or `VegetationStatus` says that
//!   its budget is small.
//! - **A click hits nothing.** Objects and ground can be picked once the app has Bevy's `MeshPickingPlugin`.
//! - **Shaking, far from 0,0.** Insert [`FloatingOrigin`].
//! - **Two suns.** Add `WoldPlugins.build().disable::<SkyPlugin>()` to light the world yourself.

#[cfg(feature = "face")]
pub use bevy_wold_face as face;
#[cfg(feature = "flora")]
pub use bevy_wold_flora as flora;
#[cfg(feature = "lab")]
pub use bevy_wold_lab as lab;
#[cfg(feature = "shading")]
pub use bevy_wold_materials as shading;
#[cfg(feature = "navigation")]
pub use bevy_wold_navigation as navigation;
#[cfg(feature = "objects")]
pub use bevy_wold_objects as objects;
#[cfg(feature = "online")]
pub use bevy_wold_online as online;
#[cfg(feature = "panels")]
pub use bevy_wold_panels as panels;
#[cfg(feature = "physics")]
pub use bevy_wold_physics as physics;
#[cfg(feature = "sky")]
pub use bevy_wold_sky as sky;
#[cfg(feature = "terrain")]
pub use bevy_wold_terrain as terrain;
#[cfg(feature = "terrain")]
pub use bevy_wold_terrain::stamps;
#[cfg(feature = "vegetation")]
pub use bevy_wold_vegetation as vegetation;
#[cfg(feature = "video")]
pub use bevy_wold_video as video;
#[cfg(feature = "water")]
pub use bevy_wold_water as water;
pub use bevy_wold_world::*;

use bevy::app::{PluginGroup, PluginGroupBuilder};

/// What most games need.
pub mod prelude {
    #[cfg(feature = "face")]
    pub use crate::face::{Face, FacePlugin, Speak};
    #[cfg(feature = "flora_2d")]
    pub use crate::flora::{AsSprite, Forest, Forest2d, Plant2d, Planting, Plants2d};
    #[cfg(feature = "flora")]
    pub use crate::flora::{Dna, FloraPlugin, Plant, PlantDna, PlantStatus};
    #[cfg(feature = "navigation")]
    pub use crate::navigation::{AgentState, AgentStatus, NavAgent, NavObstacle, Spot};
    #[cfg(feature = "objects")]
    pub use crate::objects::{
        ActivatesTriggers, Change, ObjectChanged, ObjectId, ObjectLabel, ObjectReader, ObjectRef,
        ObjectSettings, ObjectSpawned, ObjectStatus, Objects, Order, Save, SaveComponentExt,
        TeleportPolicy, TriggerEntered, TriggerLeft, TriggerVolume, WorldObject, WorldObjects,
        ZoneLoaded, ZoneState, ZoneUnloading,
    };
    #[cfg(feature = "shading")]
    pub use crate::shading::{
        CookTorrance, CookTorranceMaterial, GlassMaterial, ShadingPlugin, SlotMaterials,
    };
    #[cfg(feature = "sky")]
    pub use crate::sky::{SkyPlugin, SkySettings};
    #[cfg(feature = "terrain")]
    pub use crate::stamps::{GroundChanged, RestOnGround, Stamp, StampOwner};
    #[cfg(feature = "terrain")]
    pub use crate::terrain::{DebugView, Ground, TerrainSettings, TerrainStatus};
    #[cfg(feature = "vegetation")]
    pub use crate::vegetation::{
        BendsPlants, PlantBendingPlugin, Vegetation, VegetationSettings, VegetationStatus,
    };
    #[cfg(feature = "video")]
    pub use crate::video::{Films, Video, VideoMaterial, VideoPlugin};
    #[cfg(feature = "water")]
    pub use crate::water::{
        DetectsWater, InWater, Pond, Water, WaterEntered, WaterLeft, WaterPlugin, WaterSettings,
    };
    pub use crate::{
        Budgets, FloatingOrigin, InWorld, Limits, LiveReload, OriginShifted, Pool, Quality, Viewer,
        Wind, WoldPlugins, WoldWorld, WorldOrigin, WorldReady, WorldStatus,
    };
}

/// All of Wold's plugins. Add them after Bevy's.
#[derive(Clone, Copy, Debug, Default)]
pub struct WoldPlugins;

impl PluginGroup for WoldPlugins {
    fn build(self) -> PluginGroupBuilder {
        let plugins = PluginGroupBuilder::start::<Self>().add(WorldPlugin);
        #[cfg(feature = "terrain")]
        let plugins = plugins.add(terrain::TerrainPlugin);
        #[cfg(feature = "water")]
        let plugins = plugins.add(water::WaterPlugin);
        #[cfg(feature = "sky")]
        let plugins = plugins.add(sky::SkyPlugin);
        #[cfg(feature = "objects")]
        let plugins = plugins.add(objects::ObjectPlugin);
        #[cfg(feature = "flora")]
        let plugins = plugins.add(flora::FloraPlugin);
        #[cfg(feature = "vegetation")]
        let plugins = plugins.add(vegetation::VegetationPlugin);
        #[cfg(feature = "shading")]
        let plugins = plugins.add(shading::ShadingPlugin);
        #[cfg(feature = "video")]
        let plugins = plugins.add(video::VideoPlugin);
        #[cfg(feature = "face")]
        let plugins = plugins.add(face::FacePlugin);
        #[cfg(feature = "physics")]
        let plugins = plugins.add(physics::ColliderPlugin);
        #[cfg(feature = "navigation")]
        let plugins = plugins.add(navigation::NavigationPlugin);
        plugins
    }
}
