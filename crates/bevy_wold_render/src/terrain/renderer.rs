//! The render world's state for each world's ground, and the systems that prepare it.

use std::sync::Arc;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::{BindGroup, BufferUsages, PipelineCache, RawBufferVec};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use parking_lot::Mutex;

use super::cull::{ViewBatches, cull};
use super::extension::TerrainMaterial;
use super::patches::PatchInstance;
use super::{DrawnTerrain, TerrainDrawCount, TerrainFrame};
use crate::gpu_data::{create_bind_group, uniform_bytes};
use crate::phases::{MeshViews, WorldVisibility};

/// All ground that the render world draws.
#[derive(Resource, Default)]
pub(crate) struct TerrainRenderer {
    /// By their entities in the main world.
    pub(crate) worlds: EntityHashMap<RenderTerrain>,
    /// What all of them are drawn with. It is `None` until the game's extension, if any, can be bound.
    pub(super) material: Option<TerrainMaterial>,
}

/// The ground of one world.
pub(crate) struct RenderTerrain {
    pub(crate) frame: Arc<TerrainFrame>,
    pub(super) visibility: WorldVisibility,
    /// The visible patches of all views.
    pub(super) instances: RawBufferVec<PatchInstance>,
    /// The draws of each view that sees the world, by the view's entity.
    pub(super) batches: EntityHashMap<ViewBatches>,
    /// It is `None` while it has to be made again.
    pub(super) bind_group: Option<BindGroup>,
    /// What this frame has drawn so far.
    pub(super) draw_count: Mutex<TerrainDrawCount>,
}

impl RenderTerrain {
    fn new(frame: &Arc<TerrainFrame>) -> Self {
        Self {
            frame: Arc::clone(frame),
            visibility: default(),
            instances: RawBufferVec::new(BufferUsages::VERTEX),
            batches: default(),
            bind_group: None,
            draw_count: default(),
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
        world.frame = Arc::clone(frame);
        world.visibility = WorldVisibility::new(visibility, layers);
        renderer.worlds.insert(entity, world);
    }
}

/// Uploads each world's uniform, and the patches that each view sees of it.
pub(super) fn prepare_buffers(
    mut renderer: ResMut<TerrainRenderer>,
    views: MeshViews,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
) {
    for world in renderer.worlds.values_mut() {
        queue.write_buffer(&world.frame.gpu.uniform, 0, &uniform_bytes(&world.frame.uniform));

        world.batches.clear();
        world.instances.clear();
        for view in &views {
            if world.visibility.is_seen_by(view.layers()) {
                let batches = cull(&world.frame.patches, &view, &mut world.instances);
                world.batches.insert(view.entity, batches);
            }
        }
        // Growing by doubling saves making a new buffer for every few more patches.
        world.instances.reserve(world.instances.len().next_power_of_two(), &device);
        world.instances.write_buffer(&device, &queue);
    }
}

/// Makes a bind group for each world that lacks one.
pub(super) fn prepare_bind_groups(
    mut renderer: ResMut<TerrainRenderer>,
    device: Res<RenderDevice>,
    pipeline_cache: Res<PipelineCache>,
) {
    let TerrainRenderer { worlds, material: Some(material) } = &mut *renderer else { return };
    for world in worlds.values_mut().filter(|world| world.bind_group.is_none()) {
        let own_bindings = world.frame.material_bindings();
        let bindings = own_bindings.iter().chain(&material.extension_bindings);
        let layout = &material.geometry.layout;
        world.bind_group = Some(create_bind_group(&device, &pipeline_cache, layout, bindings));
    }
}

/// Tells the main world what this frame has drawn.
pub(super) fn publish_draw_counts(mut renderer: ResMut<TerrainRenderer>) {
    for world in renderer.worlds.values_mut() {
        *world.frame.gpu.last_draw_count.lock() = std::mem::take(world.draw_count.get_mut());
    }
}
