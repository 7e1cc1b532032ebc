//! Draws each world's ground as instanced patches, and its stamps into clipmap masks.
//!
//! The terrain plugin uploads tiles into a [`TerrainGpu`], and in each frame puts a
//! [`TerrainFrame`] into the world's [`DrawnTerrain`]. The render world then:
//!
//! 1. culls the frame's patches by the volume of every camera and shadow map, on the CPU;
//! 2. draws the blocks of the stamps' masks that are out of date, in a compute pass;
//! 3. culls each camera's patches by its depth pyramid, in two more;
//! 4. draws the patches. They have no vertex buffer, and read their heights from a texture.

pub(crate) mod bindings;
mod cull;
mod debug_view;
mod draw;
mod draw_count;
mod extension;
mod frame;
mod gpu;
mod indices;
mod masks;
mod material_textures;
mod occlusion;
pub(crate) mod patches;
pub(crate) mod renderer;
mod season;
mod texels;
mod texture_arrays;
mod uniform;

use bevy::asset::embedded_asset;
use bevy::core_pipeline::Core3d;
use bevy::core_pipeline::schedule::camera_driver;
use bevy::prelude::*;
use bevy::render::renderer::{RenderGraph, RenderGraphSystems};
use bevy::render::{GpuResourceAppExt, Render, RenderApp, RenderSystems};
use bevy::shader::load_shader_library;

pub use self::debug_view::DebugView;
pub use self::draw_count::TerrainDrawCount;
pub use self::extension::{TerrainExtension, TerrainExtensionPlugin};
pub use self::frame::{DrawnTerrain, TerrainFrame, TerrainScene};
pub use self::gpu::TerrainGpu;
pub use self::masks::{MaskTexture, MaskWork};
pub use self::material_textures::MaterialTextures;
pub use self::season::{CanopyColors, SeasonUniform};
pub use self::texels::TileTexels;
pub use self::uniform::MAX_CLIPMAPS;
use crate::extension::PrepareExtensions;
use crate::phases::{CameraSystems, add_geometry};

/// Draws each [`DrawnTerrain`]. It needs a renderer.
#[derive(Clone, Copy, Debug, Default)]
pub struct TerrainRenderPlugin;

/// The compute passes that draw the stamps' masks and the sky's maps of the land, in Bevy's `RenderGraph` schedule.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MaskPass;

impl Plugin for TerrainRenderPlugin {
    fn build(&self, app: &mut App) {
        load_shader_library!(app, "shaders/bindings.wgsl");
        load_shader_library!(app, "shaders/depth_output.wgsl");
        load_shader_library!(app, "shaders/early_depth.wgsl");
        load_shader_library!(app, "shaders/maps.wgsl");
        load_shader_library!(app, "shaders/masks.wgsl");
        load_shader_library!(app, "shaders/materials.wgsl");
        load_shader_library!(app, "shaders/mixture.wgsl");
        load_shader_library!(app, "shaders/noise.wgsl");
        load_shader_library!(app, "shaders/patches.wgsl");
        load_shader_library!(app, "shaders/season.wgsl");
        load_shader_library!(app, "shaders/shading.wgsl");
        load_shader_library!(app, "shaders/strata.wgsl");
        embedded_asset!(app, "shaders/vertex.wgsl");
        embedded_asset!(app, "shaders/depth.wgsl");
        embedded_asset!(app, "shaders/fragment.wgsl");
        embedded_asset!(app, "shaders/occlusion.wgsl");
        embedded_asset!(app, "masks/draw_masks.wgsl");

        crate::phases::plugin(app);
        crate::culling::plugin(app);
        app.sub_app_mut(RenderApp)
            .init_gpu_resource::<renderer::TerrainRenderer>()
            .add_systems(ExtractSchedule, renderer::extract_worlds)
            .add_systems(
                Render,
                (
                    renderer::prepare_shared_resources
                        .after(RenderSystems::PrepareAssets)
                        .after(PrepareExtensions)
                        .before(RenderSystems::Queue),
                    renderer::prepare_buffers.in_set(RenderSystems::PrepareResources),
                    renderer::prepare_bind_groups.in_set(RenderSystems::PrepareBindGroups),
                ),
            )
            .add_systems(
                RenderGraph,
                (
                    masks::mask_pass.in_set(MaskPass).before(camera_driver),
                    draw_count::publish.after(camera_driver),
                )
                    .in_set(RenderGraphSystems::Render),
            )
            .add_systems(
                Core3d,
                (
                    occlusion::cull_early.in_set(CameraSystems::EarlyCulling),
                    occlusion::cull_late.in_set(CameraSystems::LateCulling),
                ),
            );
        add_geometry::<draw::SolidPatches>(app);
        add_geometry::<draw::PatchesWithHoles>(app);
    }
}
