//! The render world's state for each world's ground, and the systems that prepare it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderDevice;
use parking_lot::Mutex;

use super::bindings::material_layout;
use super::cull::CulledPatches;
use super::draw_count::DrawLog;
use super::indices::PatchIndices;
use super::occlusion::OcclusionPipelines;
use super::{DrawnTerrain, TerrainFrame, masks};
use crate::Renderer;
use crate::culling::IndirectDraws;
use crate::extension::{ExtensionSlot, PreparedExtension};
use crate::gpu_data::{create_bind_group, uniform_bytes};
use crate::phases::{GeometryViews, WorldVisibility};
use crate::readback::Readback;

/// Names the ground's GPU resources in error messages and GPU captures.
pub(super) const LABEL: &str = "wold terrain";

/// All ground that the render world draws.
#[derive(Resource, Default)]
pub(crate) struct TerrainRenderer {
    /// By their entities in the main world.
    pub(crate) worlds: EntityHashMap<RenderTerrain>,
    /// It is made for the first world.
    pub(super) shared: Option<SharedResources>,
    /// It is `None` until the game's extension, if any, can be bound.
    pub(super) extension: Option<PreparedExtension>,
    pub(super) readback: Readback,
}

/// What the ground of all worlds is drawn with.
pub(super) struct SharedResources {
    pub(super) indices: PatchIndices,
    pub(super) indirect: IndirectDraws,
    pub(super) vertex_shader: Handle<Shader>,
    pub(super) fragment_shader: Handle<Shader>,
    pub(super) depth_fragment_shader: Handle<Shader>,
    pub(super) mask_pipeline: CachedComputePipelineId,
    /// They are queued when a camera first needs them.
    pub(super) occlusion: Option<OcclusionPipelines>,
}

impl SharedResources {
    fn new(gpu: &Renderer, cache: &PipelineCache, assets: &AssetServer) -> Self {
        let load =
            |name: &str| assets.load(format!("embedded://bevy_wold_render/terrain/shaders/{name}"));
        Self {
            indices: PatchIndices::new(&gpu.device),
            indirect: IndirectDraws::new(gpu),
            vertex_shader: load("vertex.wgsl"),
            fragment_shader: load("fragment.wgsl"),
            depth_fragment_shader: load("depth.wgsl"),
            mask_pipeline: masks::queue_pipeline(cache, assets),
            occlusion: None,
        }
    }
}

/// The layout of the ground's bind group, which it shares with the game's extension.
pub(super) fn bind_group_layout(extension: &PreparedExtension) -> BindGroupLayoutDescriptor {
    let mut entries = material_layout();
    entries.extend(&extension.layout_entries);
    BindGroupLayoutDescriptor::new(LABEL, &entries)
}

/// The ground of one world.
pub(crate) struct RenderTerrain {
    pub(crate) frame: Arc<TerrainFrame>,
    /// The frame before, for motion vectors.
    previous_frame: Arc<TerrainFrame>,
    pub(super) visibility: WorldVisibility,
    pub(super) culled: CulledPatches,
    /// It is `None` while it has to be made again.
    pub(super) bind_group: Option<BindGroup>,
    pub(super) draw_log: Mutex<DrawLog>,
}

impl RenderTerrain {
    fn new(frame: &Arc<TerrainFrame>) -> Self {
        Self {
            frame: Arc::clone(frame),
            previous_frame: Arc::clone(frame),
            visibility: default(),
            culled: default(),
            bind_group: None,
            draw_log: default(),
        }
    }
}

type WorldComponents =
    (Entity, &'static DrawnTerrain, &'static InheritedVisibility, Option<&'static RenderLayers>);

/// Takes each world's latest frame, and forgets the worlds that have none.
pub(super) fn extract_worlds(
    worlds: Extract<Query<WorldComponents>>,
    mut renderer: ResMut<TerrainRenderer>,
) {
    let mut previous = std::mem::take(&mut renderer.worlds);
    for (entity, drawn, visibility, layers) in &worlds {
        let Some(frame) = &drawn.0 else { continue };
        let mut world = previous.remove(&entity).unwrap_or_else(|| RenderTerrain::new(frame));
        if world.frame.bindings_id() != frame.bindings_id() {
            world.bind_group = None;
        }
        world.previous_frame = std::mem::replace(&mut world.frame, Arc::clone(frame));
        world.visibility = WorldVisibility::new(visibility, layers);
        renderer.worlds.insert(entity, world);
    }
}

/// Makes the [`SharedResources`] when there first is a world, and takes the extension's latest values.
pub(super) fn prepare_shared_resources(
    mut renderer: ResMut<TerrainRenderer>,
    slot: Option<ResMut<ExtensionSlot<TerrainRenderer>>>,
    gpu: Renderer,
    cache: Res<PipelineCache>,
    assets: Res<AssetServer>,
) {
    let TerrainRenderer { worlds, shared, extension, .. } = &mut *renderer;
    if let Some(changed) = ExtensionSlot::take_change(slot, extension.is_some()) {
        *extension = Some(changed);
        for world in worlds.values_mut() {
            world.bind_group = None;
        }
    }
    for world in worlds.values() {
        let shared = shared.get_or_insert_with(|| SharedResources::new(&gpu, &cache, &assets));
        let is_compiled = cache.get_compute_pipeline(shared.mask_pipeline).is_some();
        world.frame.gpu.feedback.can_draw_masks.store(is_compiled, Ordering::Relaxed);
    }
}

/// Uploads each world's uniform, and the patches that each view sees of it.
pub(super) fn prepare_buffers(
    mut renderer: ResMut<TerrainRenderer>,
    views: Res<GeometryViews>,
    gpu: Renderer,
    cache: Res<PipelineCache>,
    assets: Res<AssetServer>,
) {
    let TerrainRenderer { worlds, shared: Some(shared), .. } = &mut *renderer else { return };
    let needs_motion = views.views.iter().any(|view| view.features().has_motion_vectors);
    for world in worlds.values_mut() {
        let frame = &world.frame;
        gpu.queue.write_buffer(&frame.gpu.uniform, 0, &uniform_bytes(&frame.uniform));

        let seeing = views.views.iter().filter(|view| world.visibility.is_seen_by(&view.layers));
        world.culled.update(frame, seeing, &shared.indices, &gpu.device);
        if needs_motion {
            world.culled.set_morph_changes(frame, &world.previous_frame);
        }
        world.culled.upload(&gpu.device, &gpu.queue);
        if !world.culled.occludable.is_empty() {
            shared.occlusion.get_or_insert_with(|| OcclusionPipelines::queue(&cache, &assets));
        }
    }
}

/// Makes a bind group for each world that lacks one.
pub(super) fn prepare_bind_groups(
    mut renderer: ResMut<TerrainRenderer>,
    device: Res<RenderDevice>,
    pipeline_cache: Res<PipelineCache>,
) {
    let TerrainRenderer { worlds, extension: Some(extension), .. } = &mut *renderer else { return };
    for world in worlds.values_mut().filter(|world| world.bind_group.is_none()) {
        let own_bindings = world.frame.material_bindings();
        let bindings = own_bindings.iter().chain(&extension.bindings);
        let layout = bind_group_layout(extension);
        world.bind_group = Some(create_bind_group(&device, &pipeline_cache, &layout, bindings));
    }
}
