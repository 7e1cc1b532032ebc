//! Puts each kind of geometry into the render phases of the views that see it.

use std::marker::PhantomData;

use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d, Opaque3dBatchSetKey, Opaque3dBinKey};
use bevy::core_pipeline::prepass::{
    AlphaMask3dPrepass, Opaque3dPrepass, OpaqueNoLightmap3dBatchSetKey, OpaqueNoLightmap3dBinKey,
};
use bevy::ecs::system::ReadOnlySystemParam;
use bevy::pbr::{Shadow, ShadowBatchSetKey, ShadowBinKey};
use bevy::prelude::*;
use bevy::render::render_phase::*;
use bevy::render::render_resource::CachedRenderPipelineId;
use bevy::render::sync_world::MainEntity;
use bevy::render::{Render, RenderSystems};

use super::pipelines::GeometryPipelines;
use super::{Geometry, MeshViews, Pass};

/// What names `G`'s item in a phase.
///
/// Bevy keeps a phase's items from frame to frame, by their entities in the main world. Geometry
/// has no entity, so it takes an id that is never spawned.
#[derive(Resource)]
pub(super) struct PhaseItemId<G: Geometry> {
    entity: MainEntity,
    geometry: PhantomData<G>,
}

impl<G: Geometry> PhaseItemId<G> {
    pub(super) fn reserve(main_world: &World) -> Self {
        Self { entity: main_world.entity_allocator().alloc().into(), geometry: PhantomData }
    }
}

/// Has `G` queued in the phase `P`, where the render command `C` draws it.
pub(super) fn add_to_phase<G, P, C>(render_app: &mut SubApp)
where
    G: Geometry,
    P: GeometryPhase,
    C: RenderCommand<P, Param: ReadOnlySystemParam> + Send + Sync + 'static,
{
    render_app
        .add_render_command::<P, C>()
        .add_systems(Render, queue_geometry::<G, P, C>.in_set(RenderSystems::QueueMeshes));
}

/// Replaces `G`'s item in each view's phase `P`, or removes it if the view no longer sees `G`.
fn queue_geometry<G: Geometry, P: GeometryPhase, C: 'static>(
    renderer: Res<G::Renderer>,
    id: Res<PhaseItemId<G>>,
    views: MeshViews,
    draw_functions: Res<DrawFunctions<P>>,
    mut phases: ResMut<ViewBinnedRenderPhases<P>>,
    mut pipelines: GeometryPipelines<G>,
) {
    let draw_function = draw_functions.read().id::<C>();
    for view in &views {
        let retained_view = view.extracted.retained_view_entity;
        let Some(phase) = phases.get_mut(&retained_view) else { continue };
        phase.remove(id.entity);

        let Some(key) = G::key(&renderer, P::PASS, view.layers()) else { continue };
        let Some(pipeline) = pipelines.get(&renderer, key, P::PASS, retained_view) else {
            continue;
        };
        let (batch_set_key, bin_key) = P::keys(pipeline, draw_function);
        phase.add(
            batch_set_key,
            bin_key,
            (Entity::PLACEHOLDER, id.entity),
            InputUniformIndex::default(),
            BinnedRenderPhaseType::NonMesh,
        );
    }
}

/// One of Bevy's binned phases that geometry can be queued in.
pub(crate) trait GeometryPhase: BinnedPhaseItem + CachedRenderPipelinePhaseItem {
    /// The pass that draws the phase.
    const PASS: Pass;
    /// Whether the phase is the one for fragment shaders that may discard.
    const IS_ALPHA_MASK: bool = false;

    /// The batch set key and the bin key of an item that has no mesh and no material.
    fn keys(
        pipeline: CachedRenderPipelineId,
        draw_function: DrawFunctionId,
    ) -> (Self::BatchSetKey, Self::BinKey);
}

impl GeometryPhase for Opaque3d {
    const PASS: Pass = Pass::Main;

    fn keys(
        pipeline: CachedRenderPipelineId,
        draw_function: DrawFunctionId,
    ) -> (Opaque3dBatchSetKey, Opaque3dBinKey) {
        let batch_set_key = Opaque3dBatchSetKey {
            pipeline,
            draw_function,
            material_bind_group_index: None,
            slabs: default(),
            lightmap_slab: None,
        };
        (batch_set_key, Opaque3dBinKey { asset_id: AssetId::<Mesh>::invalid().untyped() })
    }
}

impl GeometryPhase for AlphaMask3d {
    const PASS: Pass = Pass::Main;
    const IS_ALPHA_MASK: bool = true;

    fn keys(pipeline: CachedRenderPipelineId, draw_function: DrawFunctionId) -> NoLightmapKeys {
        no_lightmap_keys(pipeline, draw_function)
    }
}

impl GeometryPhase for Opaque3dPrepass {
    const PASS: Pass = Pass::Prepass;

    fn keys(pipeline: CachedRenderPipelineId, draw_function: DrawFunctionId) -> NoLightmapKeys {
        no_lightmap_keys(pipeline, draw_function)
    }
}

impl GeometryPhase for AlphaMask3dPrepass {
    const PASS: Pass = Pass::Prepass;
    const IS_ALPHA_MASK: bool = true;

    fn keys(pipeline: CachedRenderPipelineId, draw_function: DrawFunctionId) -> NoLightmapKeys {
        no_lightmap_keys(pipeline, draw_function)
    }
}

impl GeometryPhase for Shadow {
    const PASS: Pass = Pass::Shadow;

    fn keys(
        pipeline: CachedRenderPipelineId,
        draw_function: DrawFunctionId,
    ) -> (ShadowBatchSetKey, ShadowBinKey) {
        let batch_set_key = ShadowBatchSetKey {
            pipeline,
            draw_function,
            material_bind_group_index: None,
            slabs: default(),
        };
        (batch_set_key, ShadowBinKey { asset_id: AssetId::<Mesh>::invalid().untyped() })
    }
}

/// The types of key that Bevy's alpha mask phase and its prepass phases share.
type NoLightmapKeys = (OpaqueNoLightmap3dBatchSetKey, OpaqueNoLightmap3dBinKey);

fn no_lightmap_keys(
    pipeline: CachedRenderPipelineId,
    draw_function: DrawFunctionId,
) -> NoLightmapKeys {
    let batch_set_key = OpaqueNoLightmap3dBatchSetKey {
        pipeline,
        draw_function,
        material_bind_group_index: None,
        slabs: default(),
    };
    (batch_set_key, OpaqueNoLightmap3dBinKey { asset_id: AssetId::<Mesh>::invalid().untyped() })
}
