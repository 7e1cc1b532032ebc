//! Draws instanced geometry that is not a Bevy mesh, for every camera and shadow map.
//!
//! Each kind of [`Geometry`] is one non-mesh item in Bevy's main and shadow phases, and in Wold's
//! own [depth passes](depth_passes). Its pipelines start from Bevy's mesh pipelines, so it gets the
//! same lights, fog and render targets as any mesh in the view. Bind groups 0 and 1 are the view's,
//! as for any mesh, and 2 and 3 are the geometry's own.

mod depth_passes;
mod pipelines;
mod queue;
mod views;

use std::hash::Hash;

use bevy::pbr::Shadow;
use bevy::prelude::*;
use bevy::render::render_phase::TrackedRenderPass;
use bevy::render::render_resource::SpecializedMeshPipelineError;
use bevy::render::{GpuResourceAppExt, Render, RenderApp, RenderSystems};

pub(crate) use self::depth_passes::CameraSystems;
pub(crate) use self::pipelines::PipelineBuilder;
use self::pipelines::PipelineVariants;
pub(crate) use self::queue::GeometryPhase;
use self::queue::{DrawInMainPass, DrawInShadowMap, GeometryItem};
#[cfg(feature = "vegetation")]
pub(crate) use self::views::ViewKind;
pub(crate) use self::views::{GeometryView, GeometryViews, WorldVisibility};

/// A kind of pass, which has pipelines of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
    /// A camera's depth, and its normals, motion vectors and G-buffer if it has those.
    Depth,
    /// A camera's lit colour.
    Main,
    /// A light's shadow map.
    Shadow,
}

/// Which of the things that a view sees are to be drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subset {
    /// Those that are drawn before there is a depth pyramid, and may hide the others.
    Early,
    /// Those that were not drawn early, and that the depth pyramid does not hide.
    Late,
    /// Both.
    All,
}

/// A kind of geometry that one pipeline draws, such as terrain patches or impostors.
pub(crate) trait Geometry: Send + Sync + 'static {
    /// The render world's resource that holds what to draw.
    type Renderer: Resource;
    /// What tells its pipelines apart, besides the pass and Bevy's key for the view.
    type Key: Clone + Eq + Hash + Send + Sync;
    /// `Opaque3d`, or `AlphaMask3d` if its fragment shader may discard in the main pass.
    type MainPhase: GeometryPhase;

    /// Names its pipelines in error messages and GPU captures.
    const LABEL: &'static str;
    /// Whether its fragment shader may discard in depth passes and shadow maps.
    const IS_ALPHA_TESTED: bool;
    /// Lower numbers are drawn first in a depth pass.
    const DEPTH_ORDER: u8;

    /// The key of its pipeline, or `None` if it is not drawn in this pass of a view.
    fn key(renderer: &Self::Renderer, pass: Pass, view: &GeometryView) -> Option<Self::Key>;

    /// Gives a new pipeline its shaders, bind group layouts and vertex buffers.
    fn specialize(
        renderer: &Self::Renderer,
        key: &Self::Key,
        builder: &mut PipelineBuilder,
    ) -> Result<(), SpecializedMeshPipelineError>;

    /// Sets its bind groups and buffers, and draws a subset of what `view` sees of it.
    fn draw<'w>(
        renderer: &'w Self::Renderer,
        view: Entity,
        subset: Subset,
        pass: &mut TrackedRenderPass<'w>,
    );
}

/// Adds what all kinds of geometry share: the list of views, and the depth passes.
pub(crate) fn plugin(app: &mut App) {
    let render_app = app.sub_app_mut(RenderApp);
    render_app.init_resource::<GeometryViews>().add_systems(
        Render,
        views::gather_views.in_set(RenderSystems::Queue).before(RenderSystems::QueueMeshes),
    );
    depth_passes::add_systems(render_app);
}

/// Has `G` drawn in the depth passes, the main pass and the shadow maps of every view.
pub(crate) fn add_geometry<G: Geometry>(app: &mut App) {
    let item = GeometryItem::<G>::reserve(app.world());
    let render_app = app.sub_app_mut(RenderApp);
    render_app.insert_resource(item).init_gpu_resource::<PipelineVariants<G>>();
    render_app.add_systems(Render, depth_passes::queue::<G>.in_set(RenderSystems::QueueMeshes));
    queue::add_to_phase::<G, G::MainPhase, DrawInMainPass<G>>(render_app);
    queue::add_to_phase::<G, Shadow, DrawInShadowMap<G>>(render_app);
}
