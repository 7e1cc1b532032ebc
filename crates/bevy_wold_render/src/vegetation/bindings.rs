//! The bind groups of vegetation's three culling passes, and of its draws.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderDevice;

use super::batches::Dispatch;
use super::buffers::{FrameBuffers, FrameUniform};
use super::renderer::SharedResources;
use super::species::SpeciesUniform;
use super::{LABEL, SpeciesGpu, VegetationFrame};
use crate::gpu_data::{bind_array, bind_buffer, bind_sampler, create_bind_group};
use crate::terrain::TerrainFrame;
use crate::terrain::bindings::{GroundBindingsId, ground_layout};

/// The bind group that holds a draw's own bindings. The one after it is the game's extension's.
pub(super) const DRAW_BIND_GROUP_INDEX: usize = 2;

/// A buffer of the culling passes. Its value is its binding number, which follows those of the ground.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CullingBuffer {
    Frame = 6,
    Dispatch = 7,
    PatchTree = 8,
    Patches = 9,
    Instances = 10,
    Batches = 11,
    Runs = 12,
    Planes = 13,
    Visibility = 14,
    Commands = 15,
    MeshTransforms = 16,
    ImpostorTransforms = 17,
}

impl CullingBuffer {
    fn layout_entry(self) -> BindGroupLayoutEntry {
        let builder = match self {
            Self::Frame => uniform_buffer::<FrameUniform>(false),
            Self::Dispatch => uniform_buffer::<Dispatch>(true),
            Self::Visibility | Self::Commands | Self::MeshTransforms | Self::ImpostorTransforms => {
                storage_buffer_sized(false, None)
            }
            _ => storage_buffer_read_only_sized(false, None),
        };
        builder.build(self as u32, ShaderStages::COMPUTE)
    }

    fn buffer<'a>(self, buffers: &'a FrameBuffers, frame: &'a VegetationFrame) -> &'a Buffer {
        let buffer = match self {
            Self::Frame => buffers.uniform.buffer(),
            Self::Dispatch => buffers.dispatches.buffer(),
            Self::PatchTree => buffers.patch_tree.nodes.buffer(),
            Self::Patches => buffers.patch_tree.patches.buffer(),
            Self::Instances => Some(&frame.instance_buffer),
            Self::Batches => buffers.batches.data.buffer(),
            Self::Runs => buffers.batches.runs.buffer(),
            Self::Planes => buffers.batches.planes.buffer(),
            Self::Visibility => buffers.visibility.buffer(),
            Self::Commands => buffers.batches.commands.buffer(),
            Self::MeshTransforms => buffers.mesh_transforms.buffer(),
            Self::ImpostorTransforms => buffers.impostor_transforms.buffer(),
        };
        buffer.expect("`FrameBuffers::upload` makes every buffer")
    }
}

/// One of the three steps that turn candidates into draws. Each binds at most 8 storage buffers, as WebGPU requires.
#[derive(Clone, Copy)]
pub(super) enum CullingStep {
    /// Sets a bit for each candidate that shows.
    Cull,
    /// Counts each batch's bits into its draw.
    Count,
    /// Writes the transform of each candidate that shows, in order and with no gaps.
    Transform,
}

impl CullingStep {
    pub(super) const ALL: [Self; 3] = [Self::Cull, Self::Count, Self::Transform];

    fn buffers(self) -> Vec<CullingBuffer> {
        use CullingBuffer::*;
        let placing = [Frame, Dispatch, PatchTree, Patches, Instances, Batches, Runs, Visibility];
        match self {
            Self::Cull => [&placing[..], &[Planes]].concat(),
            Self::Count => vec![Dispatch, Batches, Visibility, Commands],
            Self::Transform => [&placing[..], &[MeshTransforms, ImpostorTransforms]].concat(),
        }
    }

    /// The layout of its bind group 0, which starts with the ground's bindings.
    pub(super) fn layout(self) -> BindGroupLayoutDescriptor {
        let mut entries = ground_layout(ShaderStages::COMPUTE);
        entries.extend(self.buffers().into_iter().map(CullingBuffer::layout_entry));
        BindGroupLayoutDescriptor::new(LABEL, &entries)
    }
}

/// The layout of the bind group with which meshes and impostors are drawn. `bindings.wgsl` mirrors it.
pub(super) fn draw_layout() -> BindGroupLayoutDescriptor {
    let entries = BindGroupLayoutEntries::sequential(
        ShaderStages::VERTEX_FRAGMENT,
        (
            uniform_buffer::<FrameUniform>(false),
            uniform_buffer::<SpeciesUniform>(false),
            texture_2d_array(TextureSampleType::Float { filterable: true }),
            sampler(SamplerBindingType::Filtering),
            storage_buffer_read_only_sized(false, None).visibility(ShaderStages::VERTEX),
        ),
    );
    BindGroupLayoutDescriptor::new(LABEL, &entries)
}

/// Tells whether two frames bind the same resources.
#[derive(PartialEq, Eq)]
struct BindingsId {
    ground: GroundBindingsId,
    simple_shading: bool,
    buffers: Vec<BufferId>,
}

/// The bind groups of one world.
pub(super) struct BindGroups {
    id: BindingsId,
    /// One for each [`CullingStep`].
    pub(super) culling: [BindGroup; 3],
    /// By the id of the species' uniform buffer.
    species: HashMap<BufferId, SpeciesBindGroups>,
}

/// The bind groups with which one species is drawn.
pub(super) struct SpeciesBindGroups {
    pub(super) meshes: BindGroup,
    pub(super) impostors: BindGroup,
}

/// What a world's bind groups hold in one frame.
pub(super) struct BoundResources<'a> {
    pub(super) frame: &'a VegetationFrame,
    pub(super) terrain: &'a TerrainFrame,
    /// They must have been uploaded.
    pub(super) buffers: &'a FrameBuffers,
    pub(super) shared: &'a SharedResources,
    pub(super) device: &'a RenderDevice,
    pub(super) cache: &'a PipelineCache,
}

impl BoundResources<'_> {
    fn id(&self) -> BindingsId {
        let all = CullingStep::ALL.into_iter().flat_map(CullingStep::buffers);
        BindingsId {
            ground: self.terrain.bindings_id(),
            simple_shading: self.terrain.has_simple_shading,
            buffers: all.map(|which| which.buffer(self.buffers, self.frame).id()).collect(),
        }
    }

    fn culling_bind_group(&self, step: CullingStep) -> BindGroup {
        let ground = self.terrain.ground_bindings();
        let mut entries = Vec::new();
        for (binding, resource) in &ground {
            entries.push(BindGroupEntry { binding: *binding, resource: resource.get_binding() });
        }
        for which in step.buffers() {
            let buffer = which.buffer(self.buffers, self.frame);
            // A binding with a dynamic offset covers one element.
            let size = (which == CullingBuffer::Dispatch).then_some(Dispatch::SHADER_SIZE);
            let resource = BindingResource::Buffer(BufferBinding { buffer, offset: 0, size });
            entries.push(BindGroupEntry { binding: which as u32, resource });
        }
        self.device.create_bind_group(
            LABEL,
            &self.cache.get_bind_group_layout(&step.layout()),
            &entries,
        )
    }

    fn species_bind_groups(&self, species: &SpeciesGpu) -> SpeciesBindGroups {
        let bind = |which: CullingBuffer| bind_buffer(which.buffer(self.buffers, self.frame));
        let bind_group = |textures: &Texture, sampler: &Sampler| {
            let bindings = [
                (0, bind(CullingBuffer::Frame)),
                (1, bind_buffer(&species.uniform)),
                (2, bind_array(textures)),
                (3, bind_sampler(sampler)),
                (4, bind(CullingBuffer::ImpostorTransforms)),
            ];
            create_bind_group(self.device, self.cache, &draw_layout(), &bindings)
        };
        let shared = self.shared;
        let is_simple = self.terrain.has_simple_shading;
        let mesh_sampler =
            if is_simple { &shared.plain_mesh_sampler } else { &shared.mesh_sampler };
        let atlases = species.impostors.as_ref().unwrap_or(&species.textures);
        SpeciesBindGroups {
            meshes: bind_group(&species.textures, mesh_sampler),
            impostors: bind_group(atlases, &shared.impostor_sampler),
        }
    }
}

impl BindGroups {
    /// The bind groups for `resources`. Those of `old` that still hold the right things are kept.
    pub(super) fn updated(old: Option<Self>, resources: &BoundResources) -> Self {
        let id = resources.id();
        let mut bind_groups = old.filter(|old| old.id == id).unwrap_or_else(|| Self {
            id,
            culling: CullingStep::ALL.map(|step| resources.culling_bind_group(step)),
            species: HashMap::new(),
        });

        let layers = &resources.frame.layers;
        let species = &mut bind_groups.species;
        species.retain(|&id, _| layers.iter().any(|layer| layer.species.uniform.id() == id));
        for layer in layers {
            let make = || resources.species_bind_groups(&layer.species);
            species.entry(layer.species.uniform.id()).or_insert_with(make);
        }
        bind_groups
    }

    /// The bind groups of one of the species of the frame that they were last updated for.
    pub(super) fn of(&self, species: &SpeciesGpu) -> &SpeciesBindGroups {
        &self.species[&species.uniform.id()]
    }
}
