//! Draws mesh assets with a pipeline of one's own, outside Bevy's phases.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::mesh::allocator::MeshAllocator;
use bevy::render::mesh::{RenderMesh, RenderMeshBufferInfo};
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_phase::TrackedRenderPass;
use bevy::render::render_resource::{CachedRenderPipelineId, PipelineCache};

/// What is needed to draw a mesh asset.
#[derive(SystemParam)]
pub(crate) struct MeshDrawer<'w> {
    pipeline_cache: Res<'w, PipelineCache>,
    meshes: Res<'w, RenderAssets<RenderMesh>>,
    allocator: Res<'w, MeshAllocator>,
}

impl MeshDrawer<'_> {
    /// Draws a mesh as the instance with an index, unless it or its pipeline is not ready. It binds vertex buffer 0.
    pub(crate) fn draw<'a>(
        &'a self,
        pass: &mut TrackedRenderPass<'a>,
        mesh_id: AssetId<Mesh>,
        pipeline: CachedRenderPipelineId,
        instance: u32,
    ) {
        let Some(pipeline) = self.pipeline_cache.get_render_pipeline(pipeline) else { return };
        let Some(mesh) = self.meshes.get(mesh_id) else { return };
        let Some(vertices) = self.allocator.mesh_vertex_slice(&mesh_id) else { return };

        let instances = instance..instance + 1;
        pass.set_render_pipeline(pipeline);
        pass.set_vertex_buffer(0, vertices.buffer.slice(..));
        if let RenderMeshBufferInfo::Indexed { count, index_format } = mesh.buffer_info
            && let Some(indices) = self.allocator.mesh_index_slice(&mesh_id)
        {
            let first_index = indices.range.start;
            let base_vertex = vertices.range.start as i32;
            pass.set_index_buffer(indices.buffer.slice(..), index_format);
            pass.draw_indexed(first_index..first_index + count, base_vertex, instances);
        } else {
            pass.draw(vertices.range, instances);
        }
    }
}
