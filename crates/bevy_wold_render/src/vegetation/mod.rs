//! Draws each world's vegetation by instancing, as meshes up close and as impostors far off.
//!
//! Instances stay on the GPU, at six bytes each, in an [`InstanceStore`]. In each frame the
//! vegetation plugin puts a [`VegetationFrame`] into the world's [`DrawnVegetation`]. The render
//! world then:
//!
//! 1. culls the instances on the CPU for every camera and shadow map, into runs;
//! 2. works out the transform of each instance that is drawn as a mesh, in a compute pass. That
//!    stands it on the ground as the ground is drawn in this frame;
//! 3. draws the meshes and the impostors in Bevy's passes. An impostor has only four vertices, so
//!    those find the ground themselves.

mod batches;
mod bindings;
mod draw;
mod frame;
mod instance_store;
mod patch_tree;
mod renderer;
mod species;
mod transforms;

use bevy::asset::embedded_asset;
use bevy::core_pipeline::schedule::camera_driver;
use bevy::prelude::*;
use bevy::render::renderer::{RenderGraph, RenderGraphSystems};
use bevy::render::{GpuResourceAppExt, Render, RenderApp, RenderSystems};
use bevy::shader::load_shader_library;

pub use self::frame::{
    DrawnVegetation, LodCamera, VegetationDrawCount, VegetationFrame, VegetationScene,
};
pub use self::instance_store::InstanceStore;
pub use self::species::{SpeciesGpu, SpeciesUploader};
use crate::phases::add_geometry;
use crate::terrain::MaskPass;

/// Names vegetation's GPU resources in error messages and GPU captures.
const LABEL: &str = "wold vegetation";

/// Draws each [`DrawnVegetation`] on the ground of the same entity. It needs a renderer, and the wind's shader module.
#[derive(Clone, Copy, Debug, Default)]
pub struct VegetationRenderPlugin;

impl Plugin for VegetationRenderPlugin {
    fn build(&self, app: &mut App) {
        load_shader_library!(app, "shaders/placement.wgsl");
        load_shader_library!(app, "shaders/shading.wgsl");
        load_shader_library!(app, "shaders/transform_types.wgsl");
        embedded_asset!(app, "shaders/transforms.wgsl");
        embedded_asset!(app, "shaders/mesh.wgsl");
        embedded_asset!(app, "shaders/impostor.wgsl");

        app.sub_app_mut(RenderApp)
            .init_gpu_resource::<renderer::VegetationRenderer>()
            .add_systems(ExtractSchedule, renderer::extract_worlds)
            .add_systems(
                Render,
                (
                    renderer::prepare_shared_resources.in_set(RenderSystems::PrepareAssets),
                    renderer::prepare_worlds.in_set(RenderSystems::PrepareBindGroups),
                    renderer::publish_draw_counts.in_set(RenderSystems::Cleanup),
                ),
            )
            .add_systems(
                RenderGraph,
                transforms::transform_pass
                    .in_set(RenderGraphSystems::Render)
                    .after(MaskPass)
                    .before(camera_driver),
            );
        add_geometry::<draw::Meshes>(app);
        add_geometry::<draw::Impostors>(app);
    }
}
