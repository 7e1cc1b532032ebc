//! The buffers that one world's vegetation fills in each frame. They grow and never shrink.

use bevy::ecs::entity::EntityHashMap;
use bevy::mesh::VertexBufferLayout;
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};

use super::VegetationFrame;
use super::batches::{Batches, Dispatch};
use super::patch_tree::PatchTree;
use crate::gpu_data::{capacity_for, write_growing};
use crate::phases::GeometryView;
use crate::terrain::SeasonUniform;
use crate::terrain::TerrainFrame;
use crate::wind::WindUniform;

/// What all of a world's instances share in one frame. `types.wgsl` mirrors this.
#[derive(Default, ShaderType)]
pub(super) struct FrameUniform {
    wind: WindUniform,
    season: SeasonUniform,
    /// Added to a position, it gives noise coordinates that do not move with the origin.
    noise_offset: Vec2,
    /// [`PatchTree::anchor_in_root`].
    anchor_in_root: IVec2,
    /// What this frame's shift of the origin has added to x and z.
    origin_shift: Vec2,
    time: f32,
    previous_time: f32,
    /// [`PatchTree::root_bit`].
    root_bit: u32,
    run_count: u32,
}

/// All that the vertices of one mesh instance share. Only the GPU fills it in: see `types.wgsl`.
#[derive(Clone, ShaderType)]
pub(super) struct InstanceTransform {
    vectors: [Vec4; 4],
}

impl InstanceTransform {
    /// The vertex shader fetches it as four vectors, which is quicker than an attribute for each field.
    pub(super) fn vertex_layout() -> VertexBufferLayout {
        let formats = [VertexFormat::Float32x4; 4];
        VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats)
    }
}

/// All that the four vertices of one impostor share. Only the GPU fills it in: see `types.wgsl`.
#[derive(Clone, ShaderType)]
pub(super) struct ImpostorTransform {
    words: [u32; 5],
}

/// Which of 32 candidates show. Only the GPU fills it in: see `batches.wgsl`.
#[derive(Clone, ShaderType)]
pub(super) struct VisibilityWord {
    words: [u32; 2],
}

/// One dispatch of the culling passes, and its offset in [`FrameBuffers::dispatches`].
#[derive(Clone, Copy, Default)]
pub(super) struct PlacedDispatch {
    pub(super) dispatch: Dispatch,
    pub(super) offset: u32,
}

/// The buffers of one world.
pub(super) struct FrameBuffers {
    pub(super) batches: Batches,
    pub(super) patch_tree: PatchTree,
    pub(super) uniform: UniformBuffer<FrameUniform>,
    pub(super) dispatches: DynamicUniformBuffer<Dispatch>,
    /// The one dispatch for all shadow maps.
    pub(super) shadow_dispatch: PlacedDispatch,
    /// Each camera's dispatch, by its entity.
    pub(super) camera_dispatches: EntityHashMap<PlacedDispatch>,
    pub(super) visibility: UninitBufferVec<VisibilityWord>,
    /// Meshes read it as their per-instance vertex data.
    pub(super) mesh_transforms: UninitBufferVec<InstanceTransform>,
    pub(super) impostor_transforms: UninitBufferVec<ImpostorTransform>,
}

impl Default for FrameBuffers {
    fn default() -> Self {
        Self {
            batches: default(),
            patch_tree: default(),
            uniform: default(),
            dispatches: default(),
            shadow_dispatch: default(),
            camera_dispatches: default(),
            visibility: UninitBufferVec::new(BufferUsages::STORAGE),
            mesh_transforms: UninitBufferVec::new(BufferUsages::STORAGE | BufferUsages::VERTEX),
            impostor_transforms: UninitBufferVec::new(BufferUsages::STORAGE),
        }
    }
}

impl FrameBuffers {
    /// Forgets the last frame's batches.
    pub(super) fn clear(&mut self) {
        self.batches.clear();
        self.dispatches.clear();
        self.shadow_dispatch = default();
        self.camera_dispatches.clear();
    }

    /// Adds the batches and dispatches of `views`. A game's shader may move a vertex by `margin` metres.
    pub(super) fn add_views(
        &mut self,
        views: &[&GeometryView],
        frame: &VegetationFrame,
        terrain: &TerrainFrame,
        margin: f32,
    ) {
        for &camera in views.iter().filter(|view| !view.is_shadow_map()) {
            let dispatch = self.batches.add_views([camera], frame, terrain, margin);
            let offset = self.dispatches.push(&dispatch);
            self.camera_dispatches.insert(camera.entity, PlacedDispatch { dispatch, offset });
        }
        let shadow_maps = views.iter().copied().filter(|view| view.is_shadow_map());
        let dispatch = self.batches.add_views(shadow_maps, frame, terrain, margin);
        self.shadow_dispatch = PlacedDispatch { dispatch, offset: self.dispatches.push(&dispatch) };
    }

    /// Uploads the batches and all else that the shaders read in this frame, and makes room for what they write.
    pub(super) fn upload(
        &mut self,
        frame: &VegetationFrame,
        terrain: &TerrainFrame,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) {
        self.patch_tree.rebuild(terrain);
        write_growing(&mut self.patch_tree.nodes, device, queue);
        write_growing(&mut self.patch_tree.patches, device, queue);

        let batches = &mut self.batches;
        write_growing(&mut batches.data, device, queue);
        write_growing(&mut batches.commands, device, queue);
        write_growing(&mut batches.runs, device, queue);
        write_growing(&mut batches.planes, device, queue);
        self.dispatches.write_buffer(device, queue);
        self.visibility.reserve(capacity_for((batches.candidates / u32::BITS) as usize), device);
        self.mesh_transforms.reserve(capacity_for(batches.mesh_candidates as usize), device);
        self.impostor_transforms
            .reserve(capacity_for(batches.impostor_candidates as usize), device);

        self.uniform.set(FrameUniform {
            wind: frame.scene.wind,
            season: terrain.uniform.season,
            noise_offset: terrain.uniform.noise_offset,
            anchor_in_root: self.patch_tree.anchor_in_root,
            origin_shift: terrain.uniform.origin_shift,
            time: frame.scene.time,
            previous_time: frame.scene.previous_time,
            root_bit: self.patch_tree.root_bit,
            run_count: batches.runs.len() as u32,
        });
        self.uniform.write_buffer(device, queue);
    }
}
