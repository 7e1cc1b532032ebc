//! Puts each kind of geometry into the main and shadow phases of the views that see it.

use std::marker::PhantomData;

use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d, Opaque3dBatchSetKey, Opaque3dBinKey};
use bevy::core_pipeline::prepass::{OpaqueNoLightmap3dBatchSetKey, OpaqueNoLightmap3dBinKey};
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::ecs::system::{ReadOnlySystemParam, SystemParamItem};
use bevy::pbr::{
    SetMeshViewBindGroup, SetMeshViewBindingArrayBindGroup, SetPrepassViewBindGroup,
    SetPrepassViewEmptyBindGroup, Shadow, ShadowBatchSetKey, ShadowBinKey,
};
use bevy::prelude::*;
use bevy::render::render_phase::*;
use bevy::render::render_resource::CachedRenderPipelineId;
use bevy::render::sync_world::MainEntity;
use bevy::render::{Render, RenderSystems};
use parking_lot::Mutex;

use super::pipelines::GeometryPipelines;
use super::{Geometry, GeometryViews, Pass, Subset};

/// `G`'s item in Bevy's phases.
///
/// Bevy keeps a phase's items from frame to frame, by their entities in the main world. Geometry
/// has no entity, so it takes an id that is never spawned.
#[derive(Resource)]
pub(super) struct GeometryItem<G: Geometry> {
    entity: MainEntity,
    /// The views in which the item has yet to be drawn in this frame. Under `OcclusionCulling`,
    /// Bevy renders a shadow phase twice.
    undrawn_views: Mutex<EntityHashSet>,
    geometry: PhantomData<G>,
}

impl<G: Geometry> GeometryItem<G> {
    pub(super) fn reserve(main_world: &World) -> Self {
        let entity = main_world.entity_allocator().alloc().into();
        Self { entity, undrawn_views: default(), geometry: PhantomData }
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
    item: Res<GeometryItem<G>>,
    views: Res<GeometryViews>,
    draw_functions: Res<DrawFunctions<P>>,
    mut phases: ResMut<ViewBinnedRenderPhases<P>>,
    mut pipelines: GeometryPipelines<G>,
) {
    let draw_function = draw_functions.read().id::<C>();
    for phase in phases.values_mut() {
        phase.remove(item.entity);
    }
    for view in &views.views {
        let Some(phase) = phases.get_mut(&view.retained) else { continue };
        let Some(pipeline) = pipelines.get(&renderer, P::PASS, view) else { continue };
        item.undrawn_views.lock().insert(view.entity);
        let (batch_set_key, bin_key) = P::keys(pipeline, draw_function);
        phase.add(
            batch_set_key,
            bin_key,
            (Entity::PLACEHOLDER, item.entity),
            InputUniformIndex::default(),
            BinnedRenderPhaseType::NonMesh,
        );
    }
}

pub(super) type DrawInMainPass<G> = (
    SetItemPipeline,
    SetMeshViewBindGroup<0>,
    SetMeshViewBindingArrayBindGroup<1>,
    SetPrepassViewEmptyBindGroup<2>,
    DrawGeometry<G>,
);

/// Bevy draws shadow maps with its prepass pipeline.
pub(super) type DrawInShadowMap<G> = (
    SetItemPipeline,
    SetPrepassViewBindGroup<0>,
    SetPrepassViewEmptyBindGroup<1>,
    SetPrepassViewEmptyBindGroup<2>,
    DrawGeometry<G>,
);

/// The render command that calls [`Geometry::draw`], once for each view in a frame.
pub(super) struct DrawGeometry<G>(PhantomData<G>);

impl<P: PhaseItem, G: Geometry> RenderCommand<P> for DrawGeometry<G> {
    type Param = (SRes<G::Renderer>, SRes<GeometryItem<G>>);
    type ViewQuery = Entity;
    type ItemQuery = ();

    fn render<'w>(
        _phase_item: &P,
        view: Entity,
        _item_query: Option<()>,
        (renderer, item): SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        if item.undrawn_views.lock().remove(&view) {
            G::draw(renderer.into_inner(), view, Subset::All, pass);
        }
        RenderCommandResult::Success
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

    fn keys(
        pipeline: CachedRenderPipelineId,
        draw_function: DrawFunctionId,
    ) -> (OpaqueNoLightmap3dBatchSetKey, OpaqueNoLightmap3dBinKey) {
        let batch_set_key = OpaqueNoLightmap3dBatchSetKey {
            pipeline,
            draw_function,
            material_bind_group_index: None,
            slabs: default(),
        };
        let asset_id = AssetId::<Mesh>::invalid().untyped();
        (batch_set_key, OpaqueNoLightmap3dBinKey { asset_id })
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
