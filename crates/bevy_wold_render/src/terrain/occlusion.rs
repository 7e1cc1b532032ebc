//! The compute passes that cull a camera's patches by its depth pyramid, in two phases.

use std::num::NonZeroU64;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, ViewQuery};

use super::cull::PatchBox;
use super::renderer::TerrainRenderer;
use crate::culling::{DepthPyramids, WORKGROUP_SIZE, occlusion_layout};

const LABEL: &str = "wold terrain occlusion";
const SHADER: &str = "embedded://bevy_wold_render/terrain/shaders/occlusion.wgsl";

fn layout() -> BindGroupLayoutDescriptor {
    let entries = BindGroupLayoutEntries::sequential(
        ShaderStages::COMPUTE,
        (storage_buffer_read_only_sized(false, None), storage_buffer_sized(false, None)),
    );
    BindGroupLayoutDescriptor::new(LABEL, &entries)
}

/// The pipelines of the two entry points of `occlusion.wgsl`.
pub(super) struct OcclusionPipelines {
    early: CachedComputePipelineId,
    late: CachedComputePipelineId,
}

impl OcclusionPipelines {
    pub(super) fn queue(cache: &PipelineCache, assets: &AssetServer) -> Self {
        let queue = |entry_point: &'static str| {
            cache.queue_compute_pipeline(ComputePipelineDescriptor {
                label: Some(LABEL.into()),
                layout: vec![layout(), occlusion_layout()],
                shader: assets.load(SHADER),
                entry_point: Some(entry_point.into()),
                ..default()
            })
        };
        Self { early: queue("cull_early"), late: queue("cull_late") }
    }
}

/// What both passes need.
#[derive(SystemParam)]
pub(super) struct OcclusionPass<'w, 's> {
    view: ViewQuery<'w, 's, ()>,
    renderer: Res<'w, TerrainRenderer>,
    pyramids: Res<'w, DepthPyramids>,
    cache: Res<'w, PipelineCache>,
}

impl OcclusionPass<'_, '_> {
    /// The early and the late pipeline. The early one must not run without the late one to correct it.
    fn pipelines(&self) -> Option<[&ComputePipeline; 2]> {
        let ids = self.renderer.shared.as_ref()?.occlusion.as_ref()?;
        Some([
            self.cache.get_compute_pipeline(ids.early)?,
            self.cache.get_compute_pipeline(ids.late)?,
        ])
    }

    /// Runs a pipeline over the patches of each world that the current camera sees.
    fn dispatch(&self, pipeline: &ComputePipeline, context: &mut RenderContext) {
        let camera = self.view.entity();
        for world in self.renderer.worlds.values() {
            let Some(patches) = world.culled.occludable.get(&camera) else { continue };
            let count = patches.boxes.len();
            // The shader takes the count from the length of the binding.
            let Some(size) = NonZeroU64::new((count * size_of::<PatchBox>()) as u64) else {
                continue;
            };
            let Some(boxes) = patches.boxes.buffer() else { continue };
            let Some(commands) = patches.commands.buffer() else { continue };
            let bind_group = context.render_device().create_bind_group(
                LABEL,
                &self.cache.get_bind_group_layout(&layout()),
                &BindGroupEntries::sequential((
                    BufferBinding { buffer: boxes, offset: 0, size: Some(size) },
                    commands.as_entire_binding(),
                )),
            );

            let descriptor = ComputePassDescriptor { label: Some(LABEL), timestamp_writes: None };
            let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bind_group, &[]);
            pass.set_bind_group(1, self.pyramids.bind_group(Some(camera)), &[]);
            pass.dispatch_workgroups((count as u32).div_ceil(WORKGROUP_SIZE), 1, 1);
        }
    }
}

/// Keeps the patches that were hidden a frame ago out of the current camera's early depth pass.
pub(super) fn cull_early(pass: OcclusionPass, mut context: RenderContext) {
    if let Some([early, _]) = pass.pipelines() {
        pass.dispatch(early, &mut context);
    }
}

/// Tests the patches that were kept out again, against this frame's depth.
pub(super) fn cull_late(pass: OcclusionPass, mut context: RenderContext) {
    if let Some([_, late]) = pass.pipelines() {
        pass.dispatch(late, &mut context);
    }
}
