//! Draws instanced geometry that is not a Bevy mesh, in Bevy's main pass, prepass and shadow maps.
//!
//! Each kind of [`Geometry`] is one non-mesh item in each of those phases, with a draw function of
//! its own that draws for every world. Its pipelines start from Bevy's mesh pipelines, so it gets
//! the same lights, fog and render targets as any mesh in the view.
//!
//! | Bind group | Holds |
//! |---|---|
//! | 0 and 1 | the view's bindings, as for any mesh |
//! | 2 | nothing, where a mesh has its transform |
//! | 3 | the geometry's own bindings, where a mesh has its material |

mod pipelines;
mod queue;
mod views;

use std::hash::Hash;
use std::marker::PhantomData;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParamItem;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::pbr::{
    SetMeshViewBindGroup, SetMeshViewBindingArrayBindGroup, SetPrepassViewBindGroup,
    SetPrepassViewEmptyBindGroup, Shadow,
};
use bevy::prelude::*;
use bevy::render::render_phase::{
    PhaseItem, RenderCommand, RenderCommandResult, SetItemPipeline, TrackedRenderPass,
};
use bevy::render::render_resource::SpecializedMeshPipelineError;
use bevy::render::{GpuResourceAppExt, RenderApp};

use self::pipelines::PipelineVariants;
pub(crate) use self::pipelines::{GeometryMaterial, PipelineBuilder};
pub(crate) use self::queue::GeometryPhase;
use self::queue::PhaseItemId;
pub(crate) use self::views::{MeshViewItem, MeshViews, WorldVisibility};

/// One of the passes in which geometry is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
    /// A camera's lit colour.
    Main,
    /// A camera's depth, normals and motion vectors.
    Prepass,
    /// A light's shadow map.
    Shadow,
}

/// A kind of geometry that one pipeline draws, such as terrain patches or impostors.
pub(crate) trait Geometry: Send + Sync + 'static {
    /// The render world's resource that holds what to draw.
    type Renderer: Resource;
    /// What tells its pipelines apart, besides the pass and the view.
    type Key: Clone + Eq + Hash + Send + Sync;
    /// `Opaque3d`, or `AlphaMask3d` if its fragment shader may discard.
    type MainPhase: GeometryPhase;
    /// `Opaque3dPrepass`, or `AlphaMask3dPrepass` if its fragment shader may discard.
    type PrepassPhase: GeometryPhase;

    /// The key of its pipeline, or `None` if it is not drawn in this pass of a view with these layers.
    fn key(renderer: &Self::Renderer, pass: Pass, view_layers: &RenderLayers) -> Option<Self::Key>;

    /// Its shaders and the layout of its bind group, once they are known.
    fn material(renderer: &Self::Renderer) -> Option<&GeometryMaterial>;

    /// Gives a new pipeline its vertex buffers, culling and shader definitions.
    fn specialize(
        renderer: &Self::Renderer,
        key: &Self::Key,
        builder: &mut PipelineBuilder,
    ) -> Result<(), SpecializedMeshPipelineError>;

    /// Sets bind group 3 and the buffers, and draws all of it that `view` sees.
    fn draw<'w>(renderer: &'w Self::Renderer, view: Entity, pass: &mut TrackedRenderPass<'w>);
}

/// Has `G` drawn in the main pass, the prepass and the shadow maps of every view.
pub(crate) fn add_geometry<G: Geometry>(app: &mut App) {
    let id = PhaseItemId::<G>::reserve(app.world());
    let render_app = app.sub_app_mut(RenderApp);
    render_app.insert_resource(id).init_gpu_resource::<PipelineVariants<G>>();
    queue::add_to_phase::<G, G::MainPhase, DrawInMainPass<G>>(render_app);
    queue::add_to_phase::<G, G::PrepassPhase, DrawInPrepass<G>>(render_app);
    queue::add_to_phase::<G, Shadow, DrawInPrepass<G>>(render_app);
}

type DrawInMainPass<G> = (
    SetItemPipeline,
    SetMeshViewBindGroup<0>,
    SetMeshViewBindingArrayBindGroup<1>,
    SetPrepassViewEmptyBindGroup<2>,
    DrawGeometry<G>,
);

/// Bevy draws shadow maps with its prepass pipeline, so this serves for those too.
type DrawInPrepass<G> = (
    SetItemPipeline,
    SetPrepassViewBindGroup<0>,
    SetPrepassViewEmptyBindGroup<1>,
    SetPrepassViewEmptyBindGroup<2>,
    DrawGeometry<G>,
);

/// The render command that calls [`Geometry::draw`].
struct DrawGeometry<G>(PhantomData<G>);

impl<P: PhaseItem, G: Geometry> RenderCommand<P> for DrawGeometry<G> {
    type Param = SRes<G::Renderer>;
    type ViewQuery = Entity;
    type ItemQuery = ();

    fn render<'w>(
        _item: &P,
        view: Entity,
        _item_query: Option<()>,
        renderer: SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        G::draw(renderer.into_inner(), view, pass);
        RenderCommandResult::Success
    }
}
