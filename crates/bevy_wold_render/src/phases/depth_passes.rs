//! The two passes in which geometry writes a camera's depth, on either side of Bevy's own prepass.
//!
//! 1. The early pass draws the ground that was visible a frame ago.
//! 2. Bevy's prepass draws its meshes. Its `OcclusionCulling` gets that ground as an occluder.
//! 3. A depth pyramid is built from both, and all other ground and all plants are culled against it.
//! 4. The late pass draws what is left.
//!
//! Nothing is culled by an earlier frame's depth alone, so a cut or a teleport drops nothing.
//!
//! Geometry is no item in Bevy's prepass phases, because Bevy draws such items twice under
//! `OcclusionCulling`, skips them in a deferred pass that has no mesh, and has no prepass at all
//! unless the camera asks for one.

use bevy::camera::{MainPassResolutionOverride, Viewport};
use bevy::core_pipeline::mip_generation::experimental::depth::early_downsample_depth;
use bevy::core_pipeline::prepass::node::{early_prepass, late_prepass};
use bevy::core_pipeline::prepass::{
    MotionVectorPrepass, PreviousViewUniformOffset, ViewPrepassTextures,
};
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::pbr::PrepassViewBindGroup;
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::render_phase::TrackedRenderPass;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::{ViewDepthTexture, ViewUniformOffset};
use bevy::render::{Render, RenderSystems};

use super::pipelines::GeometryPipelines;
use super::{Geometry, GeometryViews, Pass, Subset};

/// The steps that Wold adds to each camera's `Core3d` schedule, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CameraSystems {
    /// Chooses the ground for the early depth pass, by the depth pyramid of the frame before.
    EarlyCulling,
    EarlyDepth,
    /// Builds this frame's depth pyramid, after Bevy's prepass.
    DepthPyramid,
    LateCulling,
    LateDepth,
}

pub(super) fn add_systems(render_app: &mut SubApp) {
    use CameraSystems::*;

    render_app
        .init_resource::<DepthItems>()
        .add_systems(Render, clear_items.in_set(RenderSystems::Cleanup))
        .configure_sets(
            Core3d,
            (
                (EarlyCulling, EarlyDepth).chain().before(early_prepass),
                (DepthPyramid, LateCulling, LateDepth)
                    .chain()
                    .after(early_downsample_depth)
                    .before(late_prepass),
            )
                .in_set(Core3dSystems::Prepass),
        )
        .add_systems(
            Core3d,
            (early_depth_pass.in_set(EarlyDepth), late_depth_pass.in_set(LateDepth)),
        );
}

/// What each camera's depth passes draw, by the camera's entity in the render world.
#[derive(Resource, Default)]
pub(super) struct DepthItems(EntityHashMap<Vec<DepthItem>>);

/// One kind of geometry in one camera's depth passes.
struct DepthItem {
    order: u8,
    pipeline: CachedRenderPipelineId,
    draw: for<'w> fn(&'w World, Entity, Subset, &mut TrackedRenderPass<'w>),
}

fn clear_items(mut items: ResMut<DepthItems>) {
    items.0.clear();
}

/// Adds `G` to the depth passes of each camera that has them and sees `G`.
pub(super) fn queue<G: Geometry>(
    renderer: Res<G::Renderer>,
    views: Res<GeometryViews>,
    mut pipelines: GeometryPipelines<G>,
    mut items: ResMut<DepthItems>,
) {
    for view in views.views.iter().filter(|view| view.features().has_depth_passes) {
        let Some(pipeline) = pipelines.get(&renderer, Pass::Depth, view) else { continue };
        let items = items.0.entry(view.entity).or_default();
        items.push(DepthItem {
            order: G::DEPTH_ORDER,
            pipeline,
            draw: |world, view, subset, pass| G::draw(world.resource(), view, subset, pass),
        });
        items.sort_by_key(|item| item.order);
    }
}

/// What a camera's depth passes draw into.
#[derive(QueryData)]
struct DepthTargets {
    entity: Entity,
    camera: &'static ExtractedCamera,
    resolution_override: Option<&'static MainPassResolutionOverride>,
    depth: &'static ViewDepthTexture,
    /// It is there if the camera has any of Bevy's prepasses.
    prepass: Option<&'static ViewPrepassTextures>,
    view_uniform: &'static ViewUniformOffset,
    previous_view_uniform: Option<&'static PreviousViewUniformOffset>,
    has_motion_vectors: Has<MotionVectorPrepass>,
}

fn early_depth_pass(world: &World, view: ViewQuery<DepthTargets>, mut context: RenderContext) {
    draw_depth(world, &view.into_inner(), Subset::Early, &mut context);
}

fn late_depth_pass(world: &World, view: ViewQuery<DepthTargets>, mut context: RenderContext) {
    let targets = view.into_inner();
    let has_drawn = draw_depth(world, &targets, Subset::Late, &mut context);

    // Shaders read a copy of the depth, which Bevy's prepass made before this pass added to it.
    if has_drawn
        && let Some(prepass) = targets.prepass
        && let Some(copy) = &prepass.depth
    {
        context.command_encoder().copy_texture_to_texture(
            targets.depth.texture.as_image_copy(),
            copy.texture.texture.as_image_copy(),
            prepass.size,
        );
    }
}

/// Runs one of a camera's depth passes. Returns false, and does nothing, if no geometry is queued for it.
fn draw_depth(
    world: &World,
    targets: &DepthTargetsItem,
    subset: Subset,
    context: &mut RenderContext,
) -> bool {
    let Some(items) = world.resource::<DepthItems>().0.get(&targets.entity) else { return false };
    let bind_groups = world.resource::<PrepassViewBindGroup>();
    let Some((view_bind_group, offsets)) = targets.view_bind_group(bind_groups) else {
        return false;
    };

    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("wold depth"),
        color_attachments: &targets.color_attachments(),
        depth_stencil_attachment: Some(targets.depth.get_attachment(StoreOp::Store)),
        ..default()
    });
    let viewport = targets.camera.viewport.as_ref();
    if let Some(viewport) =
        Viewport::from_viewport_and_override(viewport, targets.resolution_override)
    {
        pass.set_camera_viewport(&viewport);
    }
    for item in items {
        if let Some(pipeline) = world.resource::<PipelineCache>().get_render_pipeline(item.pipeline)
        {
            pass.set_render_pipeline(pipeline);
            pass.set_bind_group(0, view_bind_group, &offsets);
            pass.set_bind_group(1, &bind_groups.empty_bind_group, &[]);
            pass.set_bind_group(2, &bind_groups.empty_bind_group, &[]);
            (item.draw)(world, targets.entity, subset, &mut pass);
        }
    }
    true
}

impl DepthTargetsItem<'_, '_> {
    /// The view's bind group and its dynamic offsets, as Bevy's prepass sets them.
    fn view_bind_group<'a>(
        &self,
        bind_groups: &'a PrepassViewBindGroup,
    ) -> Option<(&'a BindGroup, Vec<u32>)> {
        let mut offsets = vec![self.view_uniform.offset];
        if !self.has_motion_vectors {
            return Some((bind_groups.no_motion_vectors.as_ref()?, offsets));
        }
        offsets.push(self.previous_view_uniform?.offset);
        Some((bind_groups.motion_vectors.as_ref()?, offsets))
    }

    /// The targets of Bevy's prepass pipelines, in their order. The list is empty if the camera has none.
    fn color_attachments(&self) -> Vec<Option<RenderPassColorAttachment<'_>>> {
        let Some(prepass) = self.prepass else { return Vec::new() };
        let textures = [
            &prepass.normal,
            &prepass.motion_vectors,
            &prepass.deferred,
            &prepass.deferred_lighting_pass_id,
        ];
        if textures.iter().all(|texture| texture.is_none()) {
            return Vec::new();
        }
        textures.iter().map(|texture| Some(texture.as_ref()?.get_attachment())).collect()
    }
}
