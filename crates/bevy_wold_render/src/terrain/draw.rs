//! The pipelines and draw calls of the ground's patches.
//!
//! A fragment shader that may discard is slower, so only the patches with holes get one.

use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d};
use bevy::core_pipeline::prepass::{AlphaMask3dPrepass, Opaque3dPrepass};
use bevy::material::key::ErasedMaterialKey;
use bevy::pbr::MATERIAL_BIND_GROUP_INDEX;
use bevy::prelude::*;
use bevy::render::render_phase::TrackedRenderPass;
use bevy::render::render_resource::{Face, IndexFormat, SpecializedMeshPipelineError};

use super::DebugView;
use super::cull::{PatchBatch, ViewBatches};
use super::patches::PatchInstance;
use super::renderer::{RenderTerrain, TerrainRenderer};
use crate::phases::{Geometry, GeometryMaterial, GeometryPhase, Pass, PipelineBuilder};

/// One of the two sets of patches, each of which has its own pipelines.
pub(crate) trait PatchSet: Send + Sync + 'static {
    /// The phase of the main pass that draws it.
    type MainPhase: GeometryPhase;
    /// The phase of the prepass that draws it.
    type PrepassPhase: GeometryPhase;

    /// Its share of a view's draws.
    fn batches(view: &ViewBatches) -> &[PatchBatch];
}

/// The patches in which no stamp makes a hole.
pub(super) struct SolidPatches;

impl PatchSet for SolidPatches {
    type MainPhase = Opaque3d;
    type PrepassPhase = Opaque3dPrepass;

    fn batches(view: &ViewBatches) -> &[PatchBatch] {
        &view.solid
    }
}

/// The patches in which stamps may make holes.
pub(super) struct PatchesWithHoles;

impl PatchSet for PatchesWithHoles {
    type MainPhase = AlphaMask3d;
    type PrepassPhase = AlphaMask3dPrepass;

    fn batches(view: &ViewBatches) -> &[PatchBatch] {
        &view.with_holes
    }
}

/// What tells the ground's pipelines apart, besides the pass and the view.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct TerrainPipelineKey {
    debug_view: DebugView,
    /// The bind group data of the game's extension.
    extension: ErasedMaterialKey,
}

impl<S: PatchSet> Geometry for S {
    type Renderer = TerrainRenderer;
    type Key = TerrainPipelineKey;
    type MainPhase = S::MainPhase;
    type PrepassPhase = S::PrepassPhase;

    /// A set is queued even while it is empty, so that its pipeline is ready for the first hole.
    fn key(renderer: &TerrainRenderer, pass: Pass, layers: &RenderLayers) -> Option<Self::Key> {
        let material = renderer.material.as_ref().filter(|material| material.is_drawn_in(pass))?;
        let world = renderer.worlds.values().find(|world| world.visibility.is_seen_by(layers))?;
        Some(TerrainPipelineKey {
            debug_view: world.frame.debug_view,
            extension: material.extension_key.clone(),
        })
    }

    fn material(renderer: &TerrainRenderer) -> Option<&GeometryMaterial> {
        renderer.material.as_ref().map(|material| &material.geometry)
    }

    fn specialize(
        renderer: &TerrainRenderer,
        key: &Self::Key,
        builder: &mut PipelineBuilder,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let descriptor = &mut builder.descriptor;
        descriptor.vertex.buffers = vec![PatchInstance::vertex_layout()];
        descriptor.primitive.cull_mode = Some(Face::Back);
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader_defs.push(key.debug_view.shader_def().into());
        }
        match &renderer.material {
            Some(material) => (material.specialize_extension)(builder, &key.extension),
            None => Ok(()),
        }
    }

    fn draw<'w>(renderer: &'w TerrainRenderer, view: Entity, pass: &mut TrackedRenderPass<'w>) {
        for world in renderer.worlds.values() {
            if let Some(batches) = world.batches.get(&view) {
                draw_batches(world, S::batches(batches), pass);
            }
        }
    }
}

/// Draws some of one world's patches, and counts them.
fn draw_batches<'w>(
    world: &'w RenderTerrain,
    batches: &[PatchBatch],
    pass: &mut TrackedRenderPass<'w>,
) {
    if batches.is_empty() {
        return;
    }
    let Some(bind_group) = &world.bind_group else { return };
    let Some(instances) = world.instances.buffer() else { return };
    let indices = &world.frame.gpu.indices;
    pass.set_bind_group(MATERIAL_BIND_GROUP_INDEX, bind_group, &[]);
    pass.set_vertex_buffer(0, instances.slice(..));
    pass.set_index_buffer(indices.buffer.slice(..), IndexFormat::Uint16);

    let mut count = world.draw_count.lock();
    for batch in batches {
        let index_range = indices.range(batch.triangulation);
        count.draws += 1;
        count.triangles += (index_range.len() / 3 * batch.instances.len()) as u64;
        pass.draw_indexed(index_range, 0, batch.instances.clone());
    }
}
