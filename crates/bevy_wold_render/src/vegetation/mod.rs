//! Draws each world's vegetation by instancing, as meshes up close and as impostors far off.
//!
//! Instances stay on the GPU, at six bytes each, in an [`InstanceStore`]. In each frame the
//! vegetation plugin puts a [`VegetationFrame`] into the world's [`DrawnVegetation`]. The render
//! world then:
//!
//! 1. culls cells and chunks on the CPU for every camera and shadow map, into batches of *candidates*;
//! 2. culls each candidate on the GPU, where it stands on the ground as that is drawn in this frame;
//! 3. packs those that are left, and draws each batch indirectly;
//! 4. cuts leaves out in a depth pass, so that the main pass shades only the pixels that show.

mod batches;
mod bindings;
mod buffers;
mod culling;
mod draw;
mod draw_count;
mod extension;
mod frame;
mod instance_store;
mod lod;
mod patch_tree;
mod renderer;
mod species;

use bevy::asset::embedded_asset;
use bevy::core_pipeline::Core3d;
use bevy::core_pipeline::schedule::camera_driver;
use bevy::prelude::*;
use bevy::render::renderer::{RenderGraph, RenderGraphSystems};
use bevy::render::{GpuResourceAppExt, Render, RenderApp, RenderSystems};
use bevy::shader::load_shader_library;

pub use self::draw_count::VegetationDrawCount;
pub use self::extension::{VegetationExtension, VegetationExtensionPlugin};
pub use self::frame::{DrawnVegetation, LodCamera, VegetationFrame, VegetationScene};
pub use self::instance_store::InstanceStore;
pub use self::species::{SpeciesGpu, SpeciesUploader};
use crate::extension::PrepareExtensions;
use crate::phases::{CameraSystems, add_geometry};
use crate::terrain::MaskPass;

/// Names vegetation's GPU resources in error messages and GPU captures.
const LABEL: &str = "wold vegetation";

/// Loads one of the entry points in the `shaders` folder.
fn load_shader(assets: &AssetServer, name: &str) -> Handle<Shader> {
    assets.load(format!("embedded://bevy_wold_render/vegetation/shaders/{name}"))
}

/// Draws each [`DrawnVegetation`] on the ground of the same entity. It needs the ground's render plugin, and the wind's shader module.
#[derive(Clone, Copy, Debug, Default)]
pub struct VegetationRenderPlugin;

/// The compute pass that culls vegetation for all shadow maps, in Bevy's `RenderGraph` schedule.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ShadowCasterCulling;

impl Plugin for VegetationRenderPlugin {
    fn build(&self, app: &mut App) {
        load_shader_library!(app, "shaders/batches.wgsl");
        load_shader_library!(app, "shaders/bindings.wgsl");
        load_shader_library!(app, "shaders/impostor.wgsl");
        load_shader_library!(app, "shaders/mesh.wgsl");
        load_shader_library!(app, "shaders/output.wgsl");
        load_shader_library!(app, "shaders/placement.wgsl");
        load_shader_library!(app, "shaders/plant.wgsl");
        load_shader_library!(app, "shaders/seasons.wgsl");
        load_shader_library!(app, "shaders/types.wgsl");
        embedded_asset!(app, "shaders/count.wgsl");
        embedded_asset!(app, "shaders/cull.wgsl");
        embedded_asset!(app, "shaders/depth.wgsl");
        embedded_asset!(app, "shaders/fragment.wgsl");
        embedded_asset!(app, "shaders/transforms.wgsl");
        embedded_asset!(app, "shaders/vertex.wgsl");

        app.sub_app_mut(RenderApp)
            .init_gpu_resource::<renderer::VegetationRenderer>()
            .add_systems(ExtractSchedule, renderer::extract_worlds)
            .add_systems(
                Render,
                (
                    renderer::prepare_shared_resources
                        .after(RenderSystems::PrepareAssets)
                        .after(PrepareExtensions)
                        .before(RenderSystems::Queue),
                    renderer::prepare_worlds.in_set(RenderSystems::PrepareBindGroups),
                ),
            )
            .add_systems(
                RenderGraph,
                (
                    culling::cull_for_shadow_maps
                        .in_set(ShadowCasterCulling)
                        .after(MaskPass)
                        .before(camera_driver),
                    draw_count::publish.after(camera_driver),
                )
                    .in_set(RenderGraphSystems::Render),
            )
            .add_systems(Core3d, culling::cull_for_camera.in_set(CameraSystems::LateCulling));
        add_geometry::<draw::Meshes>(app);
        add_geometry::<draw::Impostors>(app);
    }
}
