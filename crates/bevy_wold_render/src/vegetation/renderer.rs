//! The render world's state for each world's vegetation, and the systems that prepare it.

use std::sync::Arc;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::*;
use parking_lot::Mutex;
use wold_vegetation::InstanceChunk;
use wold_vegetation::cull::VisibleRuns;

use super::bindings::{BindGroups, FrameBuffers, draw_layout};
use super::instance_store::upload_cells;
use super::{DrawnVegetation, LABEL, VegetationDrawCount, VegetationFrame, transforms};
use crate::Renderer;
use crate::gpu_data::create_sampler;
use crate::phases::{GeometryMaterial, MeshViews, WorldVisibility};
use crate::terrain::renderer::TerrainRenderer;

const MESH_SHADER: &str = "embedded://bevy_wold_render/vegetation/shaders/mesh.wgsl";
const IMPOSTOR_SHADER: &str = "embedded://bevy_wold_render/vegetation/shaders/impostor.wgsl";
/// The most samples along a plant's texture that is seen edge on.
const MAX_ANISOTROPY: u16 = 2;
/// The two triangles of an impostor's quad.
pub(super) const QUAD_INDICES: [u16; 6] = [0, 1, 2, 2, 1, 3];

/// All vegetation that the render world draws.
#[derive(Resource, Default)]
pub(crate) struct VegetationRenderer {
    /// The worlds that have any vegetation layer, by their entities in the main world.
    pub(super) worlds: EntityHashMap<RenderVegetation>,
    /// It is made for the first such world, so a game with bare ground compiles nothing for vegetation.
    pub(super) shared: Option<SharedResources>,
}

/// What the vegetation of all worlds is drawn with.
pub(super) struct SharedResources {
    pub(super) mesh_material: GeometryMaterial,
    pub(super) impostor_material: GeometryMaterial,
    pub(super) transform_pipeline: CachedComputePipelineId,
    pub(super) mesh_sampler: Sampler,
    pub(super) impostor_sampler: Sampler,
    /// The indices of a quad for each instance of a full chunk.
    pub(super) quad_indices: Buffer,
}

impl SharedResources {
    fn new(gpu: &Renderer, pipeline_cache: &PipelineCache, assets: &AssetServer) -> Self {
        let material = |shader_path: &'static str| {
            let shader: Handle<Shader> = assets.load(shader_path);
            GeometryMaterial {
                label: LABEL,
                layout: draw_layout(),
                vertex_shader: shader.clone(),
                fragment_shader: shader.clone(),
                prepass_vertex_shader: shader.clone(),
                prepass_fragment_shader: shader,
            }
        };
        let quad_indices: Vec<u16> = (0..InstanceChunk::SIZE as u16)
            .flat_map(|quad| QUAD_INDICES.map(|corner| 4 * quad + corner))
            .collect();
        let anisotropy = gpu.anisotropy().min(MAX_ANISOTROPY);
        Self {
            mesh_material: material(MESH_SHADER),
            impostor_material: material(IMPOSTOR_SHADER),
            transform_pipeline: transforms::queue_pipeline(pipeline_cache, assets),
            mesh_sampler: create_sampler(&gpu.device, LABEL, AddressMode::Repeat, anisotropy),
            impostor_sampler: create_sampler(&gpu.device, LABEL, AddressMode::ClampToEdge, 1),
            quad_indices: gpu.device.create_buffer_with_data(&BufferInitDescriptor {
                label: Some(LABEL),
                contents: bytemuck::cast_slice(&quad_indices),
                usage: BufferUsages::INDEX,
            }),
        }
    }
}

/// The vegetation of one world.
#[derive(Default)]
pub(super) struct RenderVegetation {
    pub(super) frame: Option<Arc<VegetationFrame>>,
    pub(super) visibility: WorldVisibility,
    pub(super) buffers: FrameBuffers,
    pub(super) bind_groups: Option<BindGroups>,
    /// What this frame has drawn so far.
    pub(super) draw_count: Mutex<VegetationDrawCount>,
}

type WorldComponents =
    (Entity, &'static DrawnVegetation, &'static InheritedVisibility, Option<&'static RenderLayers>);

/// Takes each world's latest frame, and forgets the worlds that have no vegetation.
pub(super) fn extract_worlds(
    worlds: Extract<Query<WorldComponents>>,
    mut renderer: ResMut<VegetationRenderer>,
) {
    let mut previous = std::mem::take(&mut renderer.worlds);
    for (entity, drawn, visibility, layers) in &worlds {
        if drawn.has_layers {
            let mut world = previous.remove(&entity).unwrap_or_default();
            world.frame = drawn.frame.clone();
            world.visibility = WorldVisibility::new(visibility, layers);
            renderer.worlds.insert(entity, world);
        }
    }
}

/// Makes the [`SharedResources`] when there first is a world with vegetation.
pub(super) fn prepare_shared_resources(
    mut renderer: ResMut<VegetationRenderer>,
    gpu: Renderer,
    pipeline_cache: Res<PipelineCache>,
    assets: Res<AssetServer>,
) {
    if renderer.shared.is_none() && !renderer.worlds.is_empty() {
        renderer.shared = Some(SharedResources::new(&gpu, &pipeline_cache, &assets));
    }
}

/// Culls each world's vegetation for the views that see it, and uploads and binds what they draw.
pub(super) fn prepare_worlds(
    mut renderer: ResMut<VegetationRenderer>,
    terrain_renderer: If<Res<TerrainRenderer>>,
    views: MeshViews,
    gpu: Renderer,
    pipeline_cache: Res<PipelineCache>,
    mut visible_runs: Local<VisibleRuns>,
) {
    let VegetationRenderer { worlds, shared: Some(shared) } = &mut *renderer else { return };
    let is_compiled = pipeline_cache.get_compute_pipeline(shared.transform_pipeline).is_some();
    for (entity, world) in worlds {
        world.buffers.batches.clear();
        let Some(frame) = &world.frame else { continue };
        // The main world takes these cells as uploaded, even if nothing is drawn.
        upload_cells(frame, &gpu.queue);

        let Some(terrain) = terrain_renderer.worlds.get(entity) else { continue };
        let terrain = &terrain.frame;
        for view in &views {
            if is_compiled && world.visibility.is_seen_by(view.layers()) {
                world.buffers.batches.add_view(frame, &view, &mut visible_runs);
            }
        }
        if world.buffers.batches.data.is_empty() {
            continue;
        }

        world.buffers.write(frame, terrain, &gpu.device, &gpu.queue);
        let Some(buffers) = world.buffers.bound(frame) else { continue };
        let mut bind_groups = match world.bind_groups.take() {
            Some(bind_groups) if bind_groups.are_for(terrain, &buffers) => bind_groups,
            _ => BindGroups::new(terrain, &buffers, &gpu.device, &pipeline_cache),
        };
        bind_groups.sync_species(frame, shared, &gpu.device, &pipeline_cache);
        world.bind_groups = Some(bind_groups);
    }
}

/// Tells the main world what this frame has drawn. A frame with no view leaves the last count as it is.
pub(super) fn publish_draw_counts(mut renderer: ResMut<VegetationRenderer>, views: MeshViews) {
    for world in renderer.worlds.values_mut() {
        let count = std::mem::take(world.draw_count.get_mut());
        if let Some(frame) = world.frame.take()
            && !views.is_empty()
            && !frame.scene.cameras.is_empty()
        {
            *frame.last_draw_count.lock() = count;
        }
    }
}
