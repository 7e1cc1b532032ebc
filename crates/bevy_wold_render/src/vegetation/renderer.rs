//! The render world's state for each world's vegetation, and the systems that prepare it.

use std::sync::Arc;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::*;
use parking_lot::Mutex;

use super::batches::{MAX_IMPOSTORS_PER_DRAW, QUAD_INDICES};
use super::bindings::{BindGroups, BoundResources};
use super::buffers::FrameBuffers;
use super::culling::CullingPipelines;
use super::draw_count::LoggedDraw;
use super::extension::MaxDisplacement;
use super::instance_store::upload_cells;
use super::{DrawnVegetation, LABEL, VegetationFrame, load_shader};
use crate::Renderer;
use crate::culling::IndirectDraws;
use crate::extension::{ExtensionSlot, PreparedExtension};
use crate::gpu_data::{create_bind_group, create_sampler};
use crate::phases::{GeometryView, GeometryViews, WorldVisibility};
use crate::readback::Readback;
use crate::terrain::renderer::TerrainRenderer;

/// The most samples along a plant's texture that is seen edge on.
const MAX_ANISOTROPY: u16 = 2;

/// All vegetation that the render world draws.
#[derive(Resource, Default)]
pub(crate) struct VegetationRenderer {
    /// The worlds that have any vegetation layer, by their entities in the main world.
    pub(super) worlds: EntityHashMap<RenderVegetation>,
    /// It is made for the first such world, so a game with bare ground compiles nothing for vegetation.
    pub(super) shared: Option<SharedResources>,
    /// It is `None` until the game's extension, if any, can be bound.
    pub(super) extension: Option<BoundExtension>,
    pub(super) readback: Readback,
}

/// The game's extension, which has a bind group of its own.
pub(super) struct BoundExtension {
    pub(super) prepared: PreparedExtension,
    pub(super) layout: BindGroupLayoutDescriptor,
    pub(super) bind_group: BindGroup,
}

/// What the vegetation of all worlds is drawn with.
pub(super) struct SharedResources {
    pub(super) indirect: IndirectDraws,
    pub(super) vertex_shader: Handle<Shader>,
    pub(super) fragment_shader: Handle<Shader>,
    pub(super) depth_fragment_shader: Handle<Shader>,
    pub(super) culling: CullingPipelines,
    /// It filters anisotropically.
    pub(super) mesh_sampler: Sampler,
    /// It takes the place of `mesh_sampler` when shading is simple.
    pub(super) plain_mesh_sampler: Sampler,
    pub(super) impostor_sampler: Sampler,
    /// The indices of as many quads as one draw of impostors can have.
    pub(super) quad_indices: Buffer,
}

impl SharedResources {
    fn new(gpu: &Renderer, cache: &PipelineCache, assets: &AssetServer) -> Self {
        let quad_indices: Vec<u16> = (0..MAX_IMPOSTORS_PER_DRAW as u16)
            .flat_map(|quad| QUAD_INDICES.map(|corner| 4 * quad + corner))
            .collect();
        let anisotropy = gpu.anisotropy().min(MAX_ANISOTROPY);
        Self {
            indirect: IndirectDraws::new(gpu),
            vertex_shader: load_shader(assets, "vertex.wgsl"),
            fragment_shader: load_shader(assets, "fragment.wgsl"),
            depth_fragment_shader: load_shader(assets, "depth.wgsl"),
            culling: CullingPipelines::queue(cache, assets),
            mesh_sampler: create_sampler(&gpu.device, LABEL, AddressMode::Repeat, anisotropy),
            plain_mesh_sampler: create_sampler(&gpu.device, LABEL, AddressMode::Repeat, 1),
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
    /// Whether what a view cannot see is left out.
    pub(super) is_culled: bool,
    pub(super) buffers: FrameBuffers,
    pub(super) bind_groups: Option<BindGroups>,
    /// What this frame has drawn so far.
    pub(super) draw_log: Mutex<Vec<LoggedDraw>>,
}

type WorldComponents =
    (Entity, &'static DrawnVegetation, &'static InheritedVisibility, Option<&'static RenderLayers>);

/// Takes each world's latest frame, and forgets the worlds that have no vegetation.
pub(super) fn extract_worlds(
    worlds: Extract<Query<WorldComponents>>,
    mut renderer: ResMut<VegetationRenderer>,
    mut views: If<ResMut<GeometryViews>>,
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
    views.has_foliage = !renderer.worlds.is_empty();
}

/// Makes the [`SharedResources`] when there first is a world with vegetation, and binds the extension's latest values.
pub(super) fn prepare_shared_resources(
    mut renderer: ResMut<VegetationRenderer>,
    slot: Option<ResMut<ExtensionSlot<VegetationRenderer>>>,
    gpu: Renderer,
    cache: Res<PipelineCache>,
    assets: Res<AssetServer>,
) {
    if renderer.shared.is_none() && !renderer.worlds.is_empty() {
        renderer.shared = Some(SharedResources::new(&gpu, &cache, &assets));
    }
    if let Some(prepared) = ExtensionSlot::take_change(slot, renderer.extension.is_some()) {
        let layout = BindGroupLayoutDescriptor::new(LABEL, &prepared.layout_entries);
        let bind_group = create_bind_group(&gpu.device, &cache, &layout, &prepared.bindings);
        renderer.extension = Some(BoundExtension { prepared, layout, bind_group });
    }
}

/// Culls each world's vegetation coarsely for the views that see it, and uploads and binds what they draw.
pub(super) fn prepare_worlds(
    mut renderer: ResMut<VegetationRenderer>,
    terrain_renderer: If<Res<TerrainRenderer>>,
    views: If<Res<GeometryViews>>,
    max_displacement: Option<Res<MaxDisplacement>>,
    gpu: Renderer,
    cache: Res<PipelineCache>,
) {
    let VegetationRenderer { worlds, shared: Some(shared), .. } = &mut *renderer else { return };
    let is_compiled = shared.culling.get(&cache).is_some();
    let margin = max_displacement.map_or(0.0, |metres| metres.0);
    for (entity, world) in worlds {
        world.buffers.clear();
        let Some(frame) = &world.frame else { continue };
        // The main world takes these cells as uploaded, even if nothing is drawn.
        upload_cells(frame, &gpu.queue);

        let Some(terrain) = terrain_renderer.worlds.get(entity).filter(|_| is_compiled) else {
            continue;
        };
        let terrain = &terrain.frame;
        let sees_world = |view: &&GeometryView| world.visibility.is_seen_by(&view.layers);
        let seeing: Vec<&GeometryView> = views.views.iter().filter(sees_world).collect();
        world.is_culled = terrain.is_culled;
        world.buffers.add_views(&seeing, frame, terrain, margin);
        if world.buffers.batches.candidates == 0 {
            continue;
        }

        world.buffers.upload(frame, terrain, &gpu.device, &gpu.queue);
        let resources = BoundResources {
            frame,
            terrain,
            buffers: &world.buffers,
            shared,
            device: &gpu.device,
            cache: &cache,
        };
        world.bind_groups = Some(BindGroups::updated(world.bind_groups.take(), &resources));
    }
}
