//! Far shadows, cloud shadows, sky visibility, wetness, snow and haze, on every material that Bevy lights.
//!
//! Bevy offers no way to add to a view's bindings, or to its lighting. So this borrows what Bevy leaves spare:
//!
//! - The maps are further layers of the texture that holds the tables of area lights: see `maps`.
//! - The parameters lie in the last two of the ten slots for directional lights: see `uniform`.
//! - Three functions of Bevy's shaders are wrapped as they load: see `hooks`.
//!
//! The maps of the land are made on the GPU, in `passes`, from a clipmap of the ground and the
//! canopy, and from the depth of the meshes that stand on it, as they are seen from above.

mod hooks;
mod maps;
mod occluders;
mod passes;
mod uniform;

use std::sync::Arc;

use bevy::asset::{AssetEventSystems, embedded_asset};
use bevy::core_pipeline::schedule::camera_driver;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy::render::extract_resource::{ExtractResource, ExtractResourcePlugin};
use bevy::render::render_resource::SpecializedMeshPipelines;
use bevy::render::renderer::{RenderGraph, RenderGraphSystems};
use bevy::render::{GpuResourceAppExt, Render, RenderApp, RenderSystems};
use wold_sky::SkyTable;
use wold_sky::land::LandLevel;

pub use self::occluders::{OCCLUDER_LEVELS, Occluder};
pub use self::uniform::{CLOUD_PERIOD, NOISE_PERIOD, OutdoorUniform};
use crate::OutdoorShadersPlugin;
use crate::terrain::MaskPass;

/// Gives every material the [`OutdoorFrame`]. It needs a renderer, and Bevy's `PbrPlugin` before it.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutdoorsPlugin;

impl Plugin for OutdoorsPlugin {
    fn build(&self, app: &mut App) {
        embedded_asset!(app, "land.wgsl");
        embedded_asset!(app, "occluders.wgsl");
        app.add_plugins((OutdoorShadersPlugin, ExtractResourcePlugin::<OutdoorFrame>::default()))
            .init_resource::<OutdoorFrame>()
            .add_systems(Last, hooks::hook_shaders.after(AssetEventSystems));
        app.sub_app_mut(RenderApp)
            .init_resource::<OutdoorFrame>()
            .init_resource::<maps::OutdoorMaps>()
            .init_gpu_resource::<passes::LandPasses>()
            .init_gpu_resource::<occluders::OccluderPipeline>()
            .init_gpu_resource::<SpecializedMeshPipelines<occluders::OccluderPipeline>>()
            .add_systems(
                Render,
                (
                    (maps::prepare_maps, passes::plan_passes)
                        .chain()
                        .in_set(RenderSystems::PrepareResources),
                    uniform::write_view_parameters.in_set(RenderSystems::PrepareBindGroups),
                ),
            )
            .add_systems(
                RenderGraph,
                passes::run_passes
                    .in_set(MaskPass)
                    .before(camera_driver)
                    .in_set(RenderGraphSystems::Render),
            );
        maps::replace_area_light_tables(app);
    }
}

/// The outdoors as it is to be drawn in this frame.
#[derive(Resource, ExtractResource, Clone, Default)]
pub struct OutdoorFrame {
    /// The active cameras that get the outdoors.
    pub cameras: Vec<OutdoorCamera>,
    /// The light and the weather.
    pub uniform: OutdoorUniform,
    /// The sky's radiance. It is uploaded again whenever it is another allocation.
    pub sky: Option<Arc<SkyTable>>,
    /// The slices in which the sky draws its clouds.
    pub cloud_steps: u32,
    /// Whether the directional light casts shadows.
    pub has_shadows: bool,
    /// The floating origin, as `x, z` in world metres.
    pub origin: DVec2,
    /// The number of the first of `levels`.
    pub finest_level: usize,
    /// The levels of the land's clipmap that can be used, from the finest.
    pub levels: Vec<LandLevel>,
    /// The meshes that stand on the land. They are drawn again whenever they are another allocation.
    pub occluders: Arc<[Occluder]>,
    /// The share of the leaves that have fallen.
    pub fallen_leaves: f32,
}

/// A camera that gets the outdoors.
#[derive(Clone, Copy, Debug)]
pub struct OutdoorCamera {
    /// The camera's entity.
    pub entity: Entity,
    /// Whether its `DistanceFog` stands for the haze, and is not a game's own.
    pub has_haze: bool,
    /// Whether Wold's sky is what it sees, and so what water mirrors.
    pub has_sky: bool,
}

impl OutdoorFrame {
    /// A level's north-west corner, the height that its maps count from, and the metres across its texels.
    fn place_of(&self, level: &LandLevel) -> Vec4 {
        let corner = (level.area().low - self.origin).as_vec2();
        vec4(corner.x, corner.y, level.middle().height, level.texel_metres as f32)
    }
}
