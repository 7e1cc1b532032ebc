//! The compute pass that works out a transform for each instance that is drawn as a mesh.
//!
//! Finding the ground and reading the stamps' masks is slow, and a vertex shader would do it
//! thousands of times for one tree.

use bevy::mesh::VertexBufferLayout;
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderContext;
use bevy::shader::ShaderDefVal;

use super::LABEL;
use super::bindings::transform_layout;
use super::renderer::VegetationRenderer;

const SHADER: &str = "embedded://bevy_wold_render/vegetation/shaders/transforms.wgsl";
/// `transforms.wgsl` has it too.
const WORKGROUP_SIZE: u32 = 64;

/// All that the vertices of one mesh instance share. Only the GPU fills it in.
///
/// `transform_types.wgsl` mirrors this, and says what each field holds.
#[derive(Clone, ShaderType)]
pub(super) struct InstanceTransform {
    foot: Vec3,
    scale: f32,
    yaw: f32,
    widening: f32,
    ground_slope: Vec2,
    ground_color: Vec3,
    ground_blend: f32,
    fade: Vec2,
    tint: f32,
    brightness: f32,
}

impl InstanceTransform {
    /// The vertex shader fetches it as four vectors, which is quicker than an attribute for each field.
    pub(super) fn vertex_layout() -> VertexBufferLayout {
        const { assert!(Self::SHADER_SIZE.get() == 4 * VertexFormat::Float32x4.size()) };
        let formats = [VertexFormat::Float32x4; 4];
        VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats)
    }
}

/// Has the pass's pipeline compiled.
pub(super) fn queue_pipeline(
    pipeline_cache: &PipelineCache,
    assets: &AssetServer,
) -> CachedComputePipelineId {
    pipeline_cache.queue_compute_pipeline(ComputePipelineDescriptor {
        label: Some(LABEL.into()),
        layout: vec![transform_layout()],
        shader: assets.load(SHADER),
        shader_defs: vec![ShaderDefVal::UInt("MATERIAL_BIND_GROUP".into(), 0)],
        ..default()
    })
}

/// Fills each world's buffer of transforms, for all views at once.
pub(super) fn transform_pass(
    renderer: Res<VegetationRenderer>,
    pipeline_cache: Res<PipelineCache>,
    mut context: RenderContext,
) {
    let Some(shared) = &renderer.shared else { return };
    let Some(pipeline) = pipeline_cache.get_compute_pipeline(shared.transform_pipeline) else {
        return;
    };
    for world in renderer.worlds.values() {
        let instances = world.buffers.batches.mesh_instances;
        if instances > 0
            && let Some(bind_groups) = &world.bind_groups
        {
            let descriptor = ComputePassDescriptor { label: Some(LABEL), timestamp_writes: None };
            let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bind_groups.transform_pass, &[]);
            pass.dispatch_workgroups(instances.div_ceil(WORKGROUP_SIZE), 1, 1);
        }
    }
}
