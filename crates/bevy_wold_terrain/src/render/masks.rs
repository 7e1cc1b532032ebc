//! Draws stamps into the windows' masks on the GPU. `draw_masks.wgsl` mirrors these layouts.

use bevy::math::DVec2;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bytemuck::{Pod, Zeroable};
use wold_core::ContentId;
use wold_terrain::primitives::{
    BLOCK_TEXELS, CLIPMAP_TEXELS, ClipmapBlock, PrimitiveShape, PrimitiveSource, StampLattice,
    StampPrimitive,
};

const FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
const TEXEL_BYTES: u64 = 16;
/// Under the 128 MiB that every GPU can bind. What does not fit in a frame is left out.
const MAX_WORDS: usize = 30 << 20;
const MAX_MARKS: usize = (120 << 20) / size_of::<GpuMark>();
const NO_MATERIAL: u32 = 255;

pub(super) fn mask_texture(device: &RenderDevice, side: u32, layers: u32) -> Texture {
    device.create_texture(&TextureDescriptor {
        label: Some("wold masks"),
        size: Extent3d { width: side, height: side, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: FORMAT,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING,
        view_formats: &[],
    })
}

/// A layer for each window, and what draws into them.
pub(crate) struct MaskGpu {
    pub(super) texture: Texture,
    pipeline: ComputePipeline,
}

impl MaskGpu {
    /// The pipeline is made here and not in Bevy's cache, which could not have it ready in this frame.
    pub(crate) fn new(device: &RenderDevice, layers: u32) -> Self {
        let label = Some("wold masks");
        let module = device.create_and_validate_shader_module(ShaderModuleDescriptor {
            label,
            source: ShaderSource::Wgsl(include_str!("shaders/draw_masks.wgsl").into()),
        });
        let pipeline = device.create_compute_pipeline(&RawComputePipelineDescriptor {
            label,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: default(),
            cache: None,
        });
        Self { texture: mask_texture(device, CLIPMAP_TEXELS as u32, layers), pipeline }
    }

    pub(crate) fn layers(&self) -> u32 {
        self.texture.depth_or_array_layers()
    }

    pub(crate) fn bytes(&self) -> u64 {
        u64::from(self.layers() * self.texture.width().pow(2)) * TEXEL_BYTES
    }

    pub(super) fn draw(&self, work: &MaskWork, device: &RenderDevice, queue: &RenderQueue) {
        let label = Some("wold masks");
        let buffer = |contents: &[u8]| {
            device.create_buffer_with_data(&BufferInitDescriptor {
                label,
                contents,
                usage: BufferUsages::STORAGE,
            })
        };
        let [blocks, marks, words] = [
            bytemuck::cast_slice(&work.blocks),
            bytemuck::cast_slice(&work.marks),
            bytemuck::cast_slice(&work.words),
        ]
        .map(buffer);
        let target = self.texture.create_view(&TextureViewDescriptor {
            dimension: Some(TextureViewDimension::D2Array),
            ..default()
        });
        let entries = BindGroupEntries::sequential((
            blocks.as_entire_binding(),
            marks.as_entire_binding(),
            words.as_entire_binding(),
            &target,
        ));
        let bind_group = device.create_bind_group(
            label,
            &self.pipeline.get_bind_group_layout(0).into(),
            &entries,
        );
        let mut encoder = device.create_command_encoder(&CommandEncoderDescriptor { label });
        let mut pass =
            encoder.begin_compute_pass(&ComputePassDescriptor { label, timestamp_writes: None });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(work.blocks() as u32, 1, 1);
        drop(pass);
        queue.submit([encoder.finish()]);
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GpuBlock {
    first: [i32; 2],
    level: u32,
    layer: u32,
    /// Where its marks' numbers start and end among the words.
    list: [u32; 2],
    /// No mark's level is beneath this.
    lowest: i32,
    finest_texel: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GpuMark {
    /// Its centre, as a texel of the finest window and the metres from that.
    texel: [i32; 2],
    offset: [f32; 2],
    /// A segment has its end in `axis`, and its radius in `round`.
    axis: [f32; 2],
    half: [f32; 2],
    /// Zero at an open end.
    joints: [f32; 4],
    level: [i32; 2],
    /// A painting's width and height, or a polygon's corners.
    counts: [u32; 2],
    paint_edge: [f32; 2],
    round: f32,
    soft: f32,
    thickness: f32,
    depth: f32,
    tint: f32,
    opacity: f32,
    /// Where its corners or texels start among the words.
    data: u32,
    form: u32,
    /// Bit 0 for a level and 1 for a hole, and then a painting's channel.
    flags: u32,
    material: u32,
}

/// The blocks to draw in one frame.
pub(crate) struct MaskWork {
    lattice: StampLattice,
    max_depth: f32,
    blocks: Vec<GpuBlock>,
    marks: Vec<GpuMark>,
    words: Vec<u32>,
    /// Each mark's number, by its address: marks stay put while a frame's work is listed.
    numbers: HashMap<usize, u32>,
    paintings: HashMap<ContentId, u32>,
    /// The marks of the block under way.
    list: Vec<u32>,
}

impl MaskWork {
    pub(crate) fn new(marks: &dyn PrimitiveSource) -> Self {
        // A buffer may not be empty.
        Self {
            lattice: *marks.lattice(),
            max_depth: marks.max_depth(),
            blocks: Vec::new(),
            marks: vec![GpuMark::zeroed()],
            words: vec![0],
            numbers: default(),
            paintings: default(),
            list: Vec::new(),
        }
    }

    pub(crate) fn blocks(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn texels(&self) -> usize {
        self.blocks() * BLOCK_TEXELS.pow(2) as usize
    }

    /// Adds a mark to a block, or with `None` ends the block.
    pub(crate) fn add(&mut self, block: ClipmapBlock, mark: Option<&StampPrimitive>) {
        let Some(mark) = mark else { return self.end(block) };
        let address = std::ptr::from_ref(mark).addr();
        if let Some(number) =
            self.numbers.get(&address).copied().or_else(|| self.encode(address, mark))
        {
            self.list.push(number);
        }
    }

    fn end(&mut self, ClipmapBlock { layer, level, first }: ClipmapBlock) {
        // The shader sums one material at a time.
        self.list.sort_unstable_by_key(|&number| self.marks[number as usize].material);
        self.list.truncate(MAX_WORDS.saturating_sub(self.words.len()));
        let levelling = self
            .list
            .iter()
            .map(|&number| &self.marks[number as usize])
            .filter(|mark| mark.flags & 1 == 1);
        let lowest = levelling
            .map(|&GpuMark { level: [start, end], .. }| {
                start.min(end) - (start - end).abs() / 2 - 1
            })
            .min()
            .unwrap_or(0);
        let start = self.words.len() as u32;
        self.words.append(&mut self.list);
        self.blocks.push(GpuBlock {
            first,
            level: level.into(),
            layer,
            list: [start, self.words.len() as u32],
            lowest,
            finest_texel: self.lattice.fine.spacing as f32 / 2.0,
        });
    }

    fn encode(&mut self, address: usize, mark: &StampPrimitive) -> Option<u32> {
        let (from_zero, finest_texel) =
            (mark.centre - DVec2::from(self.lattice.fine.origin), self.lattice.fine.spacing / 2.0);
        let texel = (from_zero / finest_texel).round().as_ivec2();
        let (material, opacity) =
            mark.material.map_or((NO_MATERIAL, 0.0), |(index, opacity)| (index.into(), opacity));
        let mut encoded = GpuMark {
            texel: texel.into(),
            offset: (from_zero - texel.as_dvec2() * finest_texel).as_vec2().into(),
            level: mark.level.unwrap_or_default(),
            paint_edge: mark.paint_edge().into(),
            soft: mark.soft,
            thickness: mark.thickness,
            depth: mark.depth / self.max_depth,
            tint: mark.tint,
            opacity,
            material,
            data: self.words.len() as u32,
            flags: u32::from(mark.level.is_some()) | u32::from(mark.hole) << 1,
            ..GpuMark::zeroed()
        };
        match &mark.shape {
            &PrimitiveShape::Box { axis, half, round } => {
                (encoded.axis, encoded.half, encoded.round) = (axis.into(), half.into(), round)
            }
            PrimitiveShape::Polygon(corners) => {
                (encoded.form, encoded.counts) = (1, [corners.len() as u32, 0]);
                self.words
                    .extend(corners.iter().flat_map(|corner| corner.to_array().map(f32::to_bits)));
            }
            &PrimitiveShape::Segment { end, radius, joints } => {
                let [start, finish] = joints.map(Option::unwrap_or_default);
                (encoded.form, encoded.axis, encoded.round, encoded.joints) =
                    (2, end.into(), radius, [start.x, start.y, finish.x, finish.y]);
            }
            &PrimitiveShape::Painted { axis, half, painting: id, channel } => {
                let painting = mark.painting.as_ref()?;
                (encoded.form, encoded.axis, encoded.half, encoded.counts) =
                    (3, axis.into(), half.into(), painting.size());
                encoded.flags |= u32::from(channel) << 2;
                encoded.data = *self.paintings.entry(id).or_insert_with(|| {
                    self.words.extend(
                        painting.texels().as_chunks().0.iter().copied().map(u32::from_le_bytes),
                    );
                    encoded.data
                });
            }
        }
        if self.words.len() > MAX_WORDS || self.marks.len() == MAX_MARKS {
            warn_once!("there are too many stamps in view for the GPU, so some are not drawn");
            self.words.truncate(MAX_WORDS);
            return None;
        }
        self.marks.push(encoded);
        self.numbers.insert(address, self.marks.len() as u32 - 1);
        Some(self.marks.len() as u32 - 1)
    }
}
