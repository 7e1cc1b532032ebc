//! What ground and vegetation share in order to leave out all that a view cannot see.

mod depth_pyramid;
mod indirect;
pub(crate) mod volumes;

use bevy::asset::embedded_asset;
use bevy::core_pipeline::Core3d;
use bevy::prelude::*;
use bevy::render::render_resource::DrawIndexedIndirectArgs;
use bevy::render::{GpuResourceAppExt, Render, RenderApp, RenderSystems};
use bevy::shader::load_shader_library;

pub(crate) use self::depth_pyramid::{DepthPyramids, occlusion_layout};
pub(crate) use self::indirect::IndirectDraws;
use crate::phases::CameraSystems;

/// The invocations in a workgroup of each culling shader.
pub(crate) const WORKGROUP_SIZE: u32 = 64;

/// The bytes of one indirect draw in a buffer.
pub(crate) const DRAW_COMMAND_BYTES: u64 = size_of::<DrawIndexedIndirectArgs>() as u64;

/// The triangles that one indirect draw sends to the vertex stage.
pub(crate) fn triangles_of(command: &DrawIndexedIndirectArgs) -> u64 {
    u64::from(command.index_count / 3) * u64::from(command.instance_count)
}

/// Has a depth pyramid built for each camera that has depth passes.
pub(crate) fn plugin(app: &mut App) {
    load_shader_library!(app, "occlusion.wgsl");
    load_shader_library!(app, "pyramid_layout.wgsl");
    embedded_asset!(app, "depth_pyramid.wgsl");
    app.sub_app_mut(RenderApp)
        .init_gpu_resource::<DepthPyramids>()
        .add_systems(
            Render,
            (
                depth_pyramid::make_depth_readable.in_set(RenderSystems::PrepareViews),
                depth_pyramid::prepare.in_set(RenderSystems::PrepareBindGroups),
            ),
        )
        .add_systems(Core3d, depth_pyramid::build.in_set(CameraSystems::DepthPyramid));
}
