//! Packs the blocks to redraw and their stamp primitives into buffers. `draw_masks.wgsl` mirrors these structs.

use bevy::math::DVec2;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{ShaderSize, ShaderType};
use bytemuck::{Pod, Zeroable};
use wold_core::ContentId;
use wold_terrain::primitives::{
    BLOCK_TEXELS, ClipmapBlock, PrimitiveShape, PrimitiveSource, StampLattice, StampPrimitive,
};

/// The most bytes in a buffer, which is under the 128 MiB that every GPU can bind. What does not fit is left out.
const MAX_BUFFER_BYTES: usize = 120 << 20;
const MAX_WORDS: usize = MAX_BUFFER_BYTES / size_of::<u32>();
const MAX_PRIMITIVES: usize = MAX_BUFFER_BYTES / size_of::<GpuPrimitive>();

const SHAPE_BOX: u32 = 0;
const SHAPE_POLYGON: u32 = 1;
const SHAPE_SEGMENT: u32 = 2;
const SHAPE_PAINTED: u32 = 3;

/// The flag of a primitive that levels the ground.
const FLAG_LEVELS: u32 = 1;
/// The flag of a primitive that makes a hole.
const FLAG_HOLE: u32 = 2;
/// The channel that a painted primitive reads lies in its flags from this bit on.
const CHANNEL_SHIFT: u32 = 2;
const NO_MATERIAL: u32 = 255;

/// A block of a clipmap level, and the primitives that touch it.
#[derive(ShaderType)]
pub(super) struct GpuBlock {
    /// Its north-west texel, counted from the lattice's point 0,0.
    first_texel: IVec2,
    /// The number of its clipmap level, where 0 is the finest.
    level: u32,
    /// The texture layer of its clipmap level.
    layer: u32,
    /// Where the indices of its primitives start among the words.
    list_start: u32,
    /// Where the indices of its primitives end among the words.
    list_end: u32,
    /// None of its primitives levels the ground to below this, in 4096ths of a metre.
    lowest_height: i32,
    /// Metres across a texel of the finest clipmap level.
    finest_texel_metres: f32,
}

/// A [`StampPrimitive`]. Lengths are in metres, and a field that its shape does not use is zero.
#[derive(Clone, Copy, Pod, Zeroable, ShaderType)]
#[repr(C)]
pub(super) struct GpuPrimitive {
    /// The texel of the finest clipmap level that is nearest to its centre.
    centre_texel: IVec2,
    /// From that texel to its centre.
    centre_offset: Vec2,
    /// A rectangle's unit x axis, or a segment's end.
    axis: Vec2,
    /// Half the sides of a rectangle.
    half_size: Vec2,
    /// The road's direction at a segment's start, if another segment joins it there.
    start_joint: Vec2,
    /// The road's direction at a segment's end, if another segment joins it there.
    end_joint: Vec2,
    /// The height that it levels the ground to at its start, in 4096ths of a metre.
    start_height: i32,
    /// The height that it levels the ground to at its end, in 4096ths of a metre.
    end_height: i32,
    /// A painting's width and height, or in x a polygon's number of corners.
    data_size: UVec2,
    /// From its outline to the middle of its material's edge.
    material_inset: f32,
    /// The width of its material's edge.
    material_falloff: f32,
    /// The radius of a box's corners, or of a segment.
    radius: f32,
    /// How far inside its outline it fades in.
    falloff: f32,
    /// The width, the narrow way, of what its material covers.
    thickness: f32,
    /// How far it lowers the ground, as a share of the world's greatest depth.
    depth: f32,
    tint: f32,
    /// The opacity of its material.
    opacity: f32,
    /// Where a polygon's corners or a painting's texels start among the words.
    data_start: u32,
    /// One of the `SHAPE_` constants.
    shape: u32,
    flags: u32,
    /// An index into the world's materials, or [`NO_MATERIAL`].
    material: u32,
}

// It is uploaded as it lies in memory, so that must be how WGSL lays it out.
const _: () = assert!(GpuPrimitive::SHADER_SIZE.get() == size_of::<GpuPrimitive>() as u64);

impl GpuPrimitive {
    /// A height below any that it levels to. A segment's slope runs on past a joint for half its length.
    fn lowest_height(&self) -> Option<i32> {
        let lower_end = self.start_height.min(self.end_height);
        let overrun = (self.start_height - self.end_height).abs() / 2;
        (self.flags & FLAG_LEVELS != 0).then_some(lower_end - overrun - 1)
    }
}

/// The blocks of a world's masks that the GPU is to draw in one frame.
///
/// For each block, call [`Self::add_primitive`] with all that touch it, and then [`Self::finish_block`].
pub struct MaskWork {
    lattice: StampLattice,
    max_depth: f32,
    pub(super) blocks: Vec<GpuBlock>,
    pub(super) primitives: Vec<GpuPrimitive>,
    /// All data of varying length: blocks' lists of primitives, polygons' corners and paintings' texels.
    pub(super) words: Vec<u32>,
    /// The index of each packed primitive, by its address. Primitives stay put while a frame's work is listed.
    primitive_indices: HashMap<usize, u32>,
    /// Where each packed painting starts among the words.
    painting_starts: HashMap<ContentId, u32>,
    /// The indices of the primitives that touch the unfinished block.
    current_list: Vec<u32>,
}

impl MaskWork {
    /// Starts with no blocks, for primitives that come from `stamps`.
    pub fn new(stamps: &dyn PrimitiveSource) -> Self {
        Self {
            lattice: *stamps.lattice(),
            max_depth: stamps.max_depth(),
            blocks: Vec::new(),
            // A buffer may not be empty.
            primitives: vec![GpuPrimitive::zeroed()],
            words: vec![0],
            primitive_indices: default(),
            painting_starts: default(),
            current_list: Vec::new(),
        }
    }

    /// Whether there is no block to draw.
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// How many texels its blocks have.
    pub fn texels(&self) -> usize {
        self.blocks.len() * BLOCK_TEXELS.pow(2) as usize
    }

    /// Adds a primitive to the unfinished block. It is packed only once, however many blocks it touches.
    pub fn add_primitive(&mut self, primitive: &StampPrimitive) {
        let address = std::ptr::from_ref(primitive).addr();
        if let Some(&index) = self.primitive_indices.get(&address) {
            self.current_list.push(index);
            return;
        }
        let Some(packed) = self.pack(primitive) else { return };
        if self.words.len() > MAX_WORDS || self.primitives.len() == MAX_PRIMITIVES {
            warn_once!("there are too many stamps in view for the GPU, so some are not drawn");
            self.words.truncate(MAX_WORDS);
            return;
        }
        let index = self.primitives.len() as u32;
        self.primitives.push(packed);
        self.primitive_indices.insert(address, index);
        self.current_list.push(index);
    }

    /// Has `block` drawn with the primitives that were added since the last block. With none, it is cleared.
    pub fn finish_block(&mut self, block: ClipmapBlock) {
        let primitive = |index: &u32| &self.primitives[*index as usize];
        // The shader sums one material at a time.
        self.current_list.sort_unstable_by_key(|index| primitive(index).material);
        self.current_list.truncate(MAX_WORDS.saturating_sub(self.words.len()));
        let heights = self.current_list.iter().filter_map(|index| primitive(index).lowest_height());
        let lowest_height = heights.min().unwrap_or(0);

        let list_start = self.words.len() as u32;
        self.words.append(&mut self.current_list);
        self.blocks.push(GpuBlock {
            first_texel: block.first.into(),
            level: block.level.into(),
            layer: block.layer,
            list_start,
            list_end: self.words.len() as u32,
            lowest_height,
            finest_texel_metres: self.finest_texel_metres() as f32,
        });
    }

    fn finest_texel_metres(&self) -> f64 {
        self.lattice.fine.spacing / 2.0
    }

    /// Converts a primitive, and appends its corners or its painting to the words.
    ///
    /// Returns `None` for a painted primitive that has no image.
    fn pack(&mut self, primitive: &StampPrimitive) -> Option<GpuPrimitive> {
        let mut packed = self.pack_effects(primitive);
        match primitive.shape {
            PrimitiveShape::Box { axis, half, round } => {
                packed.shape = SHAPE_BOX;
                packed.axis = axis;
                packed.half_size = half;
                packed.radius = round;
            }
            PrimitiveShape::Polygon(ref corners) => {
                packed.shape = SHAPE_POLYGON;
                packed.data_start = self.words.len() as u32;
                packed.data_size.x = corners.len() as u32;
                self.words.extend_from_slice(bytemuck::cast_slice(corners));
            }
            PrimitiveShape::Segment { end, radius, joints: [start_joint, end_joint] } => {
                packed.shape = SHAPE_SEGMENT;
                packed.axis = end;
                packed.radius = radius;
                packed.start_joint = start_joint.unwrap_or_default();
                packed.end_joint = end_joint.unwrap_or_default();
            }
            PrimitiveShape::Painted { axis, half, painting: id, channel } => {
                let painting = primitive.painting.as_ref()?;
                packed.shape = SHAPE_PAINTED;
                packed.axis = axis;
                packed.half_size = half;
                packed.flags |= u32::from(channel) << CHANNEL_SHIFT;
                packed.data_start = self.pack_painting(id, painting.texels());
                packed.data_size = painting.size().into();
            }
        }
        Some(packed)
    }

    /// Converts all of a primitive but its shape.
    fn pack_effects(&self, primitive: &StampPrimitive) -> GpuPrimitive {
        // The centre is split into a texel and an offset, since an `f32` is too coarse in a large world.
        let texel_metres = self.finest_texel_metres();
        let centre = primitive.centre - DVec2::from(self.lattice.fine.origin);
        let centre_texel = (centre / texel_metres).round().as_ivec2();

        let [start_height, end_height] = primitive.level.unwrap_or_default();
        let (material_inset, material_falloff) = primitive.paint_edge();
        let mut packed = GpuPrimitive {
            centre_texel,
            centre_offset: (centre - centre_texel.as_dvec2() * texel_metres).as_vec2(),
            start_height,
            end_height,
            material_inset,
            material_falloff,
            falloff: primitive.soft,
            thickness: primitive.thickness,
            depth: primitive.depth / self.max_depth,
            tint: primitive.tint,
            material: NO_MATERIAL,
            ..GpuPrimitive::zeroed()
        };
        if let Some((material, opacity)) = primitive.material {
            packed.material = material.into();
            packed.opacity = opacity;
        }
        if primitive.level.is_some() {
            packed.flags |= FLAG_LEVELS;
        }
        if primitive.hole {
            packed.flags |= FLAG_HOLE;
        }
        packed
    }

    /// Appends a painting's RGBA texels to the words unless they are there already, and returns where they start.
    fn pack_painting(&mut self, id: ContentId, rgba: &[u8]) -> u32 {
        *self.painting_starts.entry(id).or_insert_with(|| {
            let start = self.words.len() as u32;
            let (texels, _) = rgba.as_chunks();
            self.words.extend(texels.iter().copied().map(u32::from_le_bytes));
            start
        })
    }
}
