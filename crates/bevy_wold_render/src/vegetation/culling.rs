//! The compute passes that cull each candidate, and write the draws and transforms of those that show.
//!
//! The survivors are packed by a prefix sum and not by an atomic counter. That keeps their order,
//! so surfaces at the same depth do not flicker, and a picture repeats exactly.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::shader::ShaderDefVal;

use super::LABEL;
use super::bindings::CullingStep;
use super::buffers::PlacedDispatch;
use super::renderer::{RenderVegetation, VegetationRenderer};
use crate::culling::{DepthPyramids, WORKGROUP_SIZE, occlusion_layout};

/// The pipeline of each [`CullingStep`].
pub(super) struct CullingPipelines([CachedComputePipelineId; 3]);

impl CullingPipelines {
    pub(super) fn queue(cache: &PipelineCache, assets: &AssetServer) -> Self {
        Self(CullingStep::ALL.map(|step| {
            let (shader, layout) = match step {
                CullingStep::Cull => ("cull.wgsl", vec![step.layout(), occlusion_layout()]),
                CullingStep::Count => ("count.wgsl", vec![step.layout()]),
                CullingStep::Transform => ("transforms.wgsl", vec![step.layout()]),
            };
            cache.queue_compute_pipeline(ComputePipelineDescriptor {
                label: Some(LABEL.into()),
                layout,
                shader: super::load_shader(assets, shader),
                shader_defs: vec![ShaderDefVal::UInt("MATERIAL_BIND_GROUP".into(), 0)],
                ..default()
            })
        }))
    }

    /// The pipelines, once all of them have been compiled.
    pub(super) fn get<'a>(&self, cache: &'a PipelineCache) -> Option<[&'a ComputePipeline; 3]> {
        let [cull, count, transform] = self.0.map(|id| cache.get_compute_pipeline(id));
        Some([cull?, count?, transform?])
    }
}

/// What culling needs, for cameras and shadow maps alike.
#[derive(SystemParam)]
pub(super) struct CullingPass<'w> {
    renderer: Res<'w, VegetationRenderer>,
    pyramids: Res<'w, DepthPyramids>,
    cache: Res<'w, PipelineCache>,
}

impl CullingPass<'_> {
    /// Runs all three steps over one dispatch of a world. With a `camera`, its depth pyramid culls too.
    fn run(
        &self,
        world: &RenderVegetation,
        PlacedDispatch { dispatch, offset }: PlacedDispatch,
        camera: Option<Entity>,
        context: &mut RenderContext,
    ) {
        if dispatch.batch_count == 0 {
            return;
        }
        let Some(shared) = &self.renderer.shared else { return };
        let Some(pipelines) = shared.culling.get(&self.cache) else { return };
        let Some(bind_groups) = &world.bind_groups else { return };

        let descriptor = ComputePassDescriptor { label: Some(LABEL), timestamp_writes: None };
        let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
        pass.set_bind_group(1, self.pyramids.bind_group(camera), &[]);
        for (index, step) in CullingStep::ALL.into_iter().enumerate() {
            let workgroups = match step {
                CullingStep::Count => dispatch.batch_count,
                CullingStep::Cull | CullingStep::Transform => {
                    dispatch.candidate_count / WORKGROUP_SIZE
                }
            };
            pass.set_pipeline(pipelines[index]);
            pass.set_bind_group(0, &bind_groups.culling[index], &[offset]);
            pass.dispatch_workgroups(workgroups, 1, 1);
        }
    }
}

/// Clears each world's visibility bits for this frame, and culls for all shadow maps at once.
pub(super) fn cull_for_shadow_maps(pass: CullingPass, mut context: RenderContext) {
    for world in pass.renderer.worlds.values() {
        if let Some(visibility) = world.buffers.visibility.buffer()
            && world.buffers.batches.candidates > 0
        {
            context.command_encoder().clear_buffer(visibility, 0, None);
            pass.run(world, world.buffers.shadow_dispatch, None, &mut context);
        }
    }
}

/// Culls for the current camera, by its frustum and its depth pyramid.
pub(super) fn cull_for_camera(view: ViewQuery<()>, pass: CullingPass, mut context: RenderContext) {
    for world in pass.renderer.worlds.values() {
        if let Some(&dispatch) = world.buffers.camera_dispatches.get(&view.entity()) {
            let occluding_camera = world.is_culled.then_some(view.entity());
            pass.run(world, dispatch, occluding_camera, &mut context);
        }
    }
}
