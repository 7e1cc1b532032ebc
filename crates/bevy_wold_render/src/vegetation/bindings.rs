//! The buffers that one world's vegetation writes in each frame, and the bind groups that hold them.
//!
//! Every bind group starts with the ground's bindings and those of `placement.wgsl`. The transform
//! pass adds its input and output to those, and a draw adds its species.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bytemuck::NoUninit;

use super::batches::Batches;
use super::patch_tree::PatchTree;
use super::renderer::SharedResources;
use super::species::SpeciesUniform;
use super::transforms::InstanceTransform;
use super::{LABEL, SpeciesGpu, VegetationFrame};
use crate::gpu_data::{Binding, bind_array, bind_buffer, bind_sampler, create_bind_group};
use crate::terrain::TerrainFrame;
use crate::terrain::bindings::{GroundBindingsId, ground_layout};
use crate::wind::WindUniform;

// In `placement.wgsl`.
const PATCH_TREE: u32 = 7;
const PATCHES: u32 = 8;
const INSTANCES: u32 = 9;
const BATCHES: u32 = 10;
const FRAME: u32 = 11;
// In `transforms.wgsl`.
const MESH_RUNS: u32 = 12;
const TRANSFORMS: u32 = 13;
// In `shading.wgsl`.
const SPECIES: u32 = 12;
const SPECIES_TEXTURES: u32 = 13;
const SPECIES_SAMPLER: u32 = 14;

/// The layout of what `stage` needs to stand an instance on the ground.
fn placement_layout(stage: ShaderStages) -> Vec<BindGroupLayoutEntry> {
    let mut entries = ground_layout(stage);
    for binding in [PATCH_TREE, PATCHES, INSTANCES, BATCHES] {
        entries.push(storage_buffer_read_only_sized(false, None).build(binding, stage));
    }
    entries.push(uniform_buffer::<FrameUniform>(false).build(FRAME, stage));
    entries
}

/// The layout of the transform pass's one bind group.
pub(super) fn transform_layout() -> BindGroupLayoutDescriptor {
    let stage = ShaderStages::COMPUTE;
    let mut entries = placement_layout(stage);
    entries.extend([
        storage_buffer_read_only_sized(false, None).build(MESH_RUNS, stage),
        storage_buffer::<InstanceTransform>(false).build(TRANSFORMS, stage),
    ]);
    BindGroupLayoutDescriptor::new(LABEL, &entries)
}

/// The layout of the bind group with which meshes and impostors are drawn.
pub(super) fn draw_layout() -> BindGroupLayoutDescriptor {
    let filterable = TextureSampleType::Float { filterable: true };
    let mut entries = placement_layout(ShaderStages::VERTEX);
    entries.extend([
        uniform_buffer::<SpeciesUniform>(false).build(SPECIES, ShaderStages::VERTEX_FRAGMENT),
        texture_2d_array(filterable).build(SPECIES_TEXTURES, ShaderStages::FRAGMENT),
        sampler(SamplerBindingType::Filtering).build(SPECIES_SAMPLER, ShaderStages::FRAGMENT),
    ]);
    BindGroupLayoutDescriptor::new(LABEL, &entries)
}

/// What all of a world's instances share in one frame. `placement.wgsl` mirrors this.
#[derive(Default, ShaderType)]
struct FrameUniform {
    wind: WindUniform,
    /// [`PatchTree::anchor_in_root`].
    anchor_in_root: IVec2,
    time: f32,
    previous_time: f32,
    /// [`PatchTree::root_bit`].
    root_bit: u32,
    mesh_instance_count: u32,
    mesh_run_count: u32,
}

/// The buffers of one world that are written in each frame. They grow and never shrink.
pub(super) struct FrameBuffers {
    pub(super) batches: Batches,
    patch_tree: PatchTree,
    uniform: UniformBuffer<FrameUniform>,
    /// The transform pass writes it, and meshes read it as their per-instance vertex data.
    pub(super) transforms: UninitBufferVec<InstanceTransform>,
}

impl Default for FrameBuffers {
    fn default() -> Self {
        Self {
            batches: default(),
            patch_tree: default(),
            uniform: default(),
            transforms: UninitBufferVec::new(BufferUsages::STORAGE | BufferUsages::VERTEX),
        }
    }
}

impl FrameBuffers {
    /// Uploads the batches, which must be filled, and all else that the shaders read in this frame.
    pub(super) fn write(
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
        write_growing(&mut batches.mesh_runs, device, queue);
        write_growing(&mut batches.impostor_runs, device, queue);
        batches.data.reserve(capacity_for(batches.data.len()), device);
        batches.data.write_buffer(device, queue);
        self.transforms.reserve(capacity_for(batches.mesh_instances as usize), device);

        self.uniform.set(FrameUniform {
            wind: frame.scene.wind,
            anchor_in_root: self.patch_tree.anchor_in_root,
            time: frame.scene.time,
            previous_time: frame.scene.previous_time,
            root_bit: self.patch_tree.root_bit,
            mesh_instance_count: batches.mesh_instances,
            mesh_run_count: batches.mesh_runs.len() as u32,
        });
        self.uniform.write_buffer(device, queue);
    }

    /// The buffers that bind groups hold. It is `None` before the first [`Self::write`].
    pub(super) fn bound<'a>(&'a self, frame: &'a VegetationFrame) -> Option<BoundBuffers<'a>> {
        Some(BoundBuffers {
            placement: [
                (PATCH_TREE, self.patch_tree.nodes.buffer()?),
                (PATCHES, self.patch_tree.patches.buffer()?),
                (INSTANCES, &frame.instance_buffer),
                (BATCHES, self.batches.data.buffer()?),
                (FRAME, self.uniform.buffer()?),
            ],
            mesh_runs: self.batches.mesh_runs.buffer()?,
            transforms: self.transforms.buffer()?,
        })
    }
}

/// The elements to allocate for `len`. A new buffer means new bind groups, so they grow by doubling.
fn capacity_for(len: usize) -> usize {
    len.max(64).next_power_of_two()
}

/// Uploads a vector into its buffer, which exists afterwards even if the vector is empty.
fn write_growing<T: NoUninit>(
    vector: &mut RawBufferVec<T>,
    device: &RenderDevice,
    queue: &RenderQueue,
) {
    vector.reserve(capacity_for(vector.len()), device);
    vector.write_buffer(device, queue);
}

/// The buffers of one world that its bind groups hold.
pub(super) struct BoundBuffers<'a> {
    /// Those of `placement.wgsl`, each with its binding number.
    placement: [(u32, &'a Buffer); 5],
    mesh_runs: &'a Buffer,
    transforms: &'a Buffer,
}

impl BoundBuffers<'_> {
    fn ids(&self) -> impl Iterator<Item = BufferId> {
        let placement = self.placement.iter().map(|(_, buffer)| buffer.id());
        placement.chain([self.mesh_runs.id(), self.transforms.id()])
    }
}

/// The bind groups of one world.
pub(super) struct BindGroups {
    ground_id: GroundBindingsId,
    buffer_ids: Vec<BufferId>,
    /// The resources of [`placement_layout`], with which every bind group starts.
    placement: Vec<Binding>,
    pub(super) transform_pass: BindGroup,
    /// By the id of the species' uniform buffer.
    species: HashMap<BufferId, SpeciesBindGroups>,
}

/// The bind groups with which one species is drawn.
pub(super) struct SpeciesBindGroups {
    pub(super) meshes: BindGroup,
    pub(super) impostors: BindGroup,
}

impl BindGroups {
    /// Starts with the bind group of the transform pass, and none for any species.
    pub(super) fn new(
        terrain: &TerrainFrame,
        buffers: &BoundBuffers,
        device: &RenderDevice,
        pipeline_cache: &PipelineCache,
    ) -> Self {
        let mut placement = terrain.ground_bindings();
        placement.extend(buffers.placement.map(|(binding, buffer)| (binding, bind_buffer(buffer))));
        let own = [
            (MESH_RUNS, bind_buffer(buffers.mesh_runs)),
            (TRANSFORMS, bind_buffer(buffers.transforms)),
        ];
        let bindings = placement.iter().chain(&own);
        Self {
            ground_id: terrain.bindings_id(),
            buffer_ids: buffers.ids().collect(),
            transform_pass: create_bind_group(
                device,
                pipeline_cache,
                &transform_layout(),
                bindings,
            ),
            placement,
            species: HashMap::new(),
        }
    }

    /// Whether they hold this ground and these buffers, and so need not be made again.
    pub(super) fn are_for(&self, terrain: &TerrainFrame, buffers: &BoundBuffers) -> bool {
        self.ground_id == terrain.bindings_id() && buffers.ids().eq(self.buffer_ids.iter().copied())
    }

    /// Makes bind groups for the frame's new species, and drops those of the species that have gone.
    pub(super) fn sync_species(
        &mut self,
        frame: &VegetationFrame,
        shared: &SharedResources,
        device: &RenderDevice,
        pipeline_cache: &PipelineCache,
    ) {
        self.species
            .retain(|&id, _| frame.layers.iter().any(|layer| layer.species.uniform.id() == id));
        for layer in &frame.layers {
            let species = &layer.species;
            let bind_group = |textures: &Texture, sampler: &Sampler| {
                let own = [
                    (SPECIES, bind_buffer(&species.uniform)),
                    (SPECIES_TEXTURES, bind_array(textures)),
                    (SPECIES_SAMPLER, bind_sampler(sampler)),
                ];
                let bindings = self.placement.iter().chain(&own);
                create_bind_group(device, pipeline_cache, &draw_layout(), bindings)
            };
            let atlases = species.impostors.as_ref().unwrap_or(&species.textures);
            self.species.entry(species.uniform.id()).or_insert_with(|| SpeciesBindGroups {
                meshes: bind_group(&species.textures, &shared.mesh_sampler),
                impostors: bind_group(atlases, &shared.impostor_sampler),
            });
        }
    }

    /// The bind groups of one of the species of the frame that they were last synced to.
    pub(super) fn of(&self, species: &SpeciesGpu) -> &SpeciesBindGroups {
        &self.species[&species.uniform.id()]
    }
}
