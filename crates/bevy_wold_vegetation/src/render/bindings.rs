//! A world's buffers in the render world, their bind groups, and the pass that seats its meshes.

use std::sync::Arc;

use bevy::prelude::*;
use bevy::render::render_resource::binding_types::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::shader::ShaderDefVal;
use bytemuck::{Pod, Zeroable};
use wold_vegetation::InstanceChunk;

use super::SpeciesGpu;
use super::batches::Batches;
use super::scenery::Frame;
use bevy_wold_render::array_binding as array;
use bevy_wold_terrain::lookup::GroundBindings;

const LABEL: &str = "wold vegetation";
const SEAT_BYTES: usize = 64;
const WORKGROUP: u32 = 64;

/// `placing.wgsl` mirrors this.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FrameUniform {
    wind: [[f32; 4]; 2],
    bias: [i32; 2],
    times: [f32; 2],
    /// The lookup's top bit, and how many seats and runs of meshes there are.
    counts: [u32; 4],
}

fn placing_layout(stage: ShaderStages) -> Vec<BindGroupLayoutEntry> {
    let buffers =
        (7..=10).map(|binding| storage_buffer_read_only_sized(false, None).build(binding, stage));
    GroundBindings::layout(stage)
        .into_iter()
        .chain(buffers)
        .chain([uniform_buffer_sized(false, None).build(11, stage)])
        .collect()
}

pub(super) fn drawing_layout() -> BindGroupLayoutDescriptor {
    let textures = texture_2d_array(TextureSampleType::Float { filterable: true });
    let own = [
        uniform_buffer_sized(false, None).build(12, ShaderStages::VERTEX_FRAGMENT),
        textures.build(13, ShaderStages::FRAGMENT),
        sampler(SamplerBindingType::Filtering).build(14, ShaderStages::FRAGMENT),
    ];
    BindGroupLayoutDescriptor::new(
        LABEL,
        &[&placing_layout(ShaderStages::VERTEX)[..], &own].concat(),
    )
}

fn seating_layout() -> BindGroupLayoutDescriptor {
    let own = [
        storage_buffer_read_only_sized(false, None).build(12, ShaderStages::COMPUTE),
        storage_buffer_sized(false, None).build(13, ShaderStages::COMPUTE),
    ];
    BindGroupLayoutDescriptor::new(
        LABEL,
        &[&placing_layout(ShaderStages::COMPUTE)[..], &own].concat(),
    )
}

/// The bind groups of a species' meshes and of its impostors.
pub(super) type SpeciesGroups = (Arc<SpeciesGpu>, [BindGroup; 2]);

pub(super) struct Bindings {
    pipeline: CachedComputePipelineId,
    /// For a species' textures, and for its impostors.
    samplers: [Sampler; 2],
    /// The indices of a chunk of impostors.
    pub(super) quads: Buffer,
    /// The lookup's tree and patches, the batches, the frame, the runs of meshes and of impostors, and the seats.
    buffers: [Option<Buffer>; 7],
    /// What the bind groups hold of the frame's.
    bound: Option<(GroundBindings, BufferId)>,
    seating: Option<BindGroup>,
    /// For each of the frame's stands.
    pub(super) groups: Vec<SpeciesGroups>,
}

impl Bindings {
    pub(super) fn new(frame: &Frame, pipelines: &PipelineCache, assets: &AssetServer) -> Self {
        let pipeline = pipelines.queue_compute_pipeline(ComputePipelineDescriptor {
            label: Some(LABEL.into()),
            layout: vec![seating_layout()],
            shader: assets.load("embedded://bevy_wold_vegetation/render/shaders/seat.wgsl"),
            shader_defs: vec![ShaderDefVal::UInt("MATERIAL_BIND_GROUP".into(), 0)],
            ..default()
        });
        let sampler = |address_mode: AddressMode, anisotropy_clamp: u16| {
            frame.uploader.device.create_sampler(&SamplerDescriptor {
                address_mode_u: address_mode,
                address_mode_v: address_mode,
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                mipmap_filter: MipmapFilterMode::Linear,
                anisotropy_clamp,
                ..default()
            })
        };
        let quads: Vec<u16> = (0..InstanceChunk::SIZE as u16)
            .flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner))
            .collect();
        Self {
            pipeline,
            samplers: [
                sampler(AddressMode::Repeat, frame.uploader.anisotropy.min(2)),
                sampler(AddressMode::ClampToEdge, 1),
            ],
            quads: frame.uploader.buffer(bytemuck::cast_slice(&quads), BufferUsages::INDEX),
            buffers: default(),
            bound: None,
            seating: None,
            groups: Vec::new(),
        }
    }

    /// What the instances of meshes are read from, and those of impostors.
    pub(super) fn instance_buffers(&self) -> [Option<&Buffer>; 2] {
        [self.buffers[6].as_ref(), self.buffers[5].as_ref()]
    }

    /// Writes a frame's buffers, and seats its meshes. Returns whether it can be drawn.
    pub(super) fn prepare(
        &mut self,
        frame: &Frame,
        batches: &Batches,
        pipelines: &PipelineCache,
        (device, queue): (&RenderDevice, &RenderQueue),
    ) -> bool {
        for (offset, instances) in frame.writes() {
            queue.write_buffer(&frame.instances, offset, bytemuck::cast_slice(&instances));
        }
        let Some(pipeline) =
            pipelines.get_compute_pipeline(self.pipeline).filter(|_| !batches.batches.is_empty())
        else {
            return false;
        };
        let has_new_buffers = self.write(frame, batches, (device, queue));
        let bound = Some((frame.ground.clone(), frame.instances.id()));
        if has_new_buffers || self.bound != bound {
            (self.bound, self.seating, self.groups) = (bound, None, Vec::new());
        }
        self.bind(frame, pipelines, device);
        if batches.seats > 0 {
            let mut encoder =
                device.create_command_encoder(&CommandEncoderDescriptor { label: Some(LABEL) });
            let mut pass = encoder.begin_compute_pass(&ComputePassDescriptor {
                label: Some(LABEL),
                timestamp_writes: None,
            });
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, self.seating.as_deref(), &[]);
            pass.dispatch_workgroups(batches.seats.div_ceil(WORKGROUP), 1, 1);
            drop(pass);
            queue.submit([encoder.finish()]);
        }
        true
    }

    /// Returns whether any buffer had to be replaced.
    fn write(
        &mut self,
        frame: &Frame,
        batches: &Batches,
        (device, queue): (&RenderDevice, &RenderQueue),
    ) -> bool {
        let uniform = FrameUniform {
            wind: [
                frame.wind.direction.extend(frame.wind.strength).into(),
                [frame.wind.gusts, frame.wind.origin_downwind, 0.0, 0.0],
            ],
            bias: frame.lookup.bias,
            times: frame.times,
            counts: [frame.lookup.top_bit, batches.seats, batches.runs[0].len() as u32, 0],
        };
        let contents: [(&[u8], BufferUsages); 7] = [
            (bytemuck::cast_slice(&frame.lookup.tree), BufferUsages::STORAGE),
            (bytemuck::cast_slice(&frame.lookup.patches), BufferUsages::STORAGE),
            (bytemuck::cast_slice(&batches.batches), BufferUsages::STORAGE),
            (bytemuck::bytes_of(&uniform), BufferUsages::UNIFORM),
            (bytemuck::cast_slice(&batches.runs[0]), BufferUsages::STORAGE),
            (bytemuck::cast_slice(&batches.runs[1]), BufferUsages::VERTEX),
            (&[], BufferUsages::STORAGE | BufferUsages::VERTEX),
        ];
        let mut has_new = false;
        for (slot, (bytes, usage)) in self.buffers.iter_mut().zip(contents) {
            let needed = if usage.contains(BufferUsages::STORAGE | BufferUsages::VERTEX) {
                batches.seats as usize * SEAT_BYTES
            } else {
                bytes.len()
            } as u64;
            slot.take_if(|buffer| buffer.size() < needed);
            has_new |= slot.is_none();
            let buffer = slot.get_or_insert_with(|| {
                device.create_buffer(&BufferDescriptor {
                    label: Some(LABEL),
                    size: needed.max(4096).next_power_of_two(),
                    usage: usage | BufferUsages::COPY_DST,
                    mapped_at_creation: false,
                })
            });
            if !bytes.is_empty() {
                queue.write_buffer(buffer, 0, bytes);
            }
        }
        has_new
    }

    /// Makes the bind groups that it lacks.
    fn bind(&mut self, frame: &Frame, pipelines: &PipelineCache, device: &RenderDevice) {
        let [Some(tree), Some(patches), Some(batches), Some(uniform), Some(runs), _, Some(seats)] =
            &self.buffers
        else {
            return;
        };
        let group = |layout: BindGroupLayoutDescriptor,
                     buffers: &[&Buffer],
                     others: Vec<OwnedBindingResource>| {
            let buffers = [tree, patches, &frame.instances, batches, uniform]
                .into_iter()
                .chain(buffers.iter().copied());
            let own =
                buffers.map(|buffer| OwnedBindingResource::Buffer(buffer.clone())).chain(others);
            let all: Vec<_> = frame.ground.resources().into_iter().chain((7..).zip(own)).collect();
            let entries: Vec<_> = all
                .iter()
                .map(|(binding, resource)| BindGroupEntry {
                    binding: *binding,
                    resource: resource.get_binding(),
                })
                .collect();
            device.create_bind_group(LABEL, &pipelines.get_bind_group_layout(&layout), &entries)
        };
        self.seating.get_or_insert_with(|| group(seating_layout(), &[runs, seats], Vec::new()));
        let old = std::mem::take(&mut self.groups);
        let groups = frame.stands.iter().enumerate().map(|(number, (_, species))| {
            let kept = old
                .get(number)
                .into_iter()
                .chain(&old)
                .find(|old| Arc::ptr_eq(&old.0, species))
                .cloned();
            kept.unwrap_or_else(|| {
                let textures =
                    [&species.textures, species.impostors.as_ref().unwrap_or(&species.textures)];
                let sampler = |kind: usize| {
                    OwnedBindingResource::Sampler(
                        SamplerBindingType::Filtering,
                        self.samplers[kind].clone(),
                    )
                };
                (
                    Arc::clone(species),
                    [0, 1].map(|kind| {
                        group(
                            drawing_layout(),
                            &[&species.kind],
                            vec![array(textures[kind]), sampler(kind)],
                        )
                    }),
                )
            })
        });
        self.groups = groups.collect();
    }
}
