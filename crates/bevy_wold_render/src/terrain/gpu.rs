//! The textures and buffers of one world's ground, which are all allocated once.

use std::ops::Range;

use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use parking_lot::Mutex;
use wold_format::{GroundTexture, Manifest};
use wold_terrain::stitched_indices;

use super::masks;
use super::texels::{MAP_MIP_LEVELS, MAP_SIZE, TileTexels};
use super::uniform::TerrainUniform;
use crate::Renderer;
use crate::gpu_data::create_sampler;

/// Samples along the side of a tile.
const HEIGHTS_SIZE: u32 = 257;
/// The texels of one of a tile's maps, with its mip levels.
const MAP_TEXELS: u64 = (MAP_SIZE * MAP_SIZE) as u64 * 85 / 64;
/// Each material has a layer of colour and height, and then one of normal and occlusion.
const LAYERS_PER_MATERIAL: u32 = 2;

/// The ground of one world on the GPU. Any thread may upload to it.
///
/// Each resident tile has a slot, which is its layer in three texture arrays.
pub struct TerrainGpu {
    pub(super) device: RenderDevice,
    queue: RenderQueue,
    /// Each tile's heights, in the grid's steps.
    pub(super) heights: Texture,
    /// The x and z of each tile's normals.
    pub(super) normals: Texture,
    /// Material weights in a sector, which is a tile of the finest level, and colour in a coarser tile.
    pub(super) surfaces: Texture,
    pub(super) material_textures: Texture,
    /// One texel, which is bound in place of the stamps' masks until there is a stamp.
    pub(super) fallback_masks: Texture,
    pub(super) sampler: Sampler,
    /// Holds a [`TerrainUniform`].
    pub(super) uniform: Buffer,
    pub(super) indices: PatchIndices,
    pub(super) last_draw_count: Mutex<TerrainDrawCount>,
}

/// How much of a world's ground was drawn in one frame, in all passes together.
#[derive(Clone, Copy, Debug, Default)]
pub struct TerrainDrawCount {
    /// Draw calls.
    pub draws: u32,
    /// Triangles.
    pub triangles: u64,
}

impl TerrainGpu {
    /// The graphics memory of one tile: 4 bytes for each height, 2 for each normal and 4 for each surface texel.
    pub const TILE_BYTES: u64 = 4 * (HEIGHTS_SIZE * HEIGHTS_SIZE) as u64 + (2 + 4) * MAP_TEXELS;

    /// The graphics memory of all of a world's material textures, if each is `size` texels wide.
    pub fn material_bytes(manifest: &Manifest, size: u32) -> u64 {
        let layers = manifest.materials.len() as u64 * u64::from(LAYERS_PER_MATERIAL);
        let finest_mip_bytes = layers * 4 * u64::from(size * size);
        finest_mip_bytes * 4 / 3
    }

    /// The largest width in texels at which all of a world's material textures fit in `bytes`.
    pub fn largest_material_size(manifest: &Manifest, bytes: u64) -> u32 {
        if manifest.materials.is_empty() {
            return 1;
        }
        let mut size = 1 << manifest.texture_size.ilog2();
        while size > 1 && Self::material_bytes(manifest, size) > bytes {
            size /= 2;
        }
        size
    }

    /// Allocates `tile_slots` slots, and a texture `material_size` texels wide for each of `materials`.
    pub fn new(renderer: &Renderer, tile_slots: u32, materials: usize, material_size: u32) -> Self {
        let device = RenderDevice::clone(&renderer.device);
        let queue = RenderQueue::clone(&renderer.queue);
        let create_array = |label, size: u32, layers: u32, mip_level_count: u32, format| {
            let texture = device.create_texture(&TextureDescriptor {
                label: Some(label),
                size: Extent3d { width: size, height: size, depth_or_array_layers: layers },
                mip_level_count,
                sample_count: 1,
                dimension: TextureDimension::D2,
                format,
                usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
                view_formats: &[],
            });
            zero_now(&queue, &texture);
            texture
        };
        let create_maps =
            |label, format| create_array(label, MAP_SIZE, tile_slots, MAP_MIP_LEVELS, format);
        Self {
            heights: create_array(
                "wold heights",
                HEIGHTS_SIZE,
                tile_slots,
                1,
                TextureFormat::R32Sint,
            ),
            normals: create_maps("wold normals", TextureFormat::Rg8Unorm),
            surfaces: create_maps("wold surfaces", TextureFormat::Rgba8Unorm),
            material_textures: create_array(
                "wold materials",
                material_size,
                LAYERS_PER_MATERIAL * materials.max(1) as u32,
                material_size.ilog2() + 1,
                TextureFormat::Rgba8Unorm,
            ),
            fallback_masks: masks::create_texture(&device, 1, 1),
            sampler: create_sampler(
                &device,
                "wold ground",
                AddressMode::Repeat,
                renderer.anisotropy(),
            ),
            uniform: device.create_buffer(&BufferDescriptor {
                label: Some("wold terrain"),
                size: TerrainUniform::SHADER_SIZE.get(),
                usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            indices: PatchIndices::new(&device),
            last_draw_count: Mutex::default(),
            device,
            queue,
        }
    }

    /// Texels along the side of each material's texture.
    pub fn material_size(&self) -> u32 {
        self.material_textures.width()
    }

    /// What was drawn in the latest rendered frame.
    pub fn last_draw_count(&self) -> TerrainDrawCount {
        *self.last_draw_count.lock()
    }

    /// Uploads a tile into a slot.
    pub fn write_tile(&self, slot: u32, texels: &TileTexels) {
        self.write_layer(&self.heights, slot, 0, bytemuck::cast_slice(texels.heights.values()));
        for (mip_level, map) in (0..).zip(&texels.normals) {
            self.write_layer(&self.normals, slot, mip_level, map.values().as_flattened());
        }
        for (mip_level, map) in (0..).zip(&texels.surface) {
            self.write_layer(&self.surfaces, slot, mip_level, map.values().as_flattened());
        }
    }

    /// Uploads the texture of the material with an index.
    pub fn write_material(&self, material: usize, texture: &GroundTexture) {
        let first_layer = LAYERS_PER_MATERIAL * material as u32;
        for (mip_level, layers) in (0..).zip(&texture.levels) {
            let (color, normal) = layers.split_at(layers.len() / 2);
            self.write_layer(&self.material_textures, first_layer, mip_level, color);
            self.write_layer(&self.material_textures, first_layer + 1, mip_level, normal);
        }
    }

    /// Replaces one mip level of one layer of a square texture.
    fn write_layer(&self, texture: &Texture, layer: u32, mip_level: u32, bytes: &[u8]) {
        let size = texture.width() >> mip_level;
        self.queue.write_texture(
            TexelCopyTextureInfo {
                texture,
                mip_level,
                origin: Origin3d { x: 0, y: 0, z: layer },
                aspect: TextureAspect::All,
            },
            bytes,
            TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(bytes.len() as u32 / size),
                rows_per_image: None,
            },
            Extent3d { width: size, height: size, depth_or_array_layers: 1 },
        );
    }
}

/// Has wgpu zero a texture now, by writing one texel of each layer: it zeroes what a write covers only in part.
///
/// Otherwise the first frame to read the texture zeroes it. That takes two of wgpu 29's locks in the
/// opposite order to a write, so a tile arriving from another thread just then would deadlock.
fn zero_now(queue: &RenderQueue, texture: &Texture) {
    const MAX_TEXEL_BYTES: u32 = 4;
    let layers = texture.depth_or_array_layers();
    for mip_level in 0..texture.mip_level_count() {
        queue.write_texture(
            TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            &vec![0; (MAX_TEXEL_BYTES * layers) as usize],
            TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(MAX_TEXEL_BYTES),
                rows_per_image: Some(1),
            },
            Extent3d { width: 1, height: 1, depth_or_array_layers: layers },
        );
    }
}

/// One of the ways in which a patch's vertices are joined into triangles.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Triangulation {
    /// Only every 2-to-this-power'th inner vertex is used. It is at most [`Self::MAX_THINNING`].
    pub(super) thinning: u8,
    /// A bit each for a coarser neighbour to the west, east, north and south, which that edge is stitched to.
    pub(super) coarser_neighbours: u8,
}

impl Triangulation {
    pub(super) const MAX_THINNING: u8 = 3;
}

/// One index buffer that holds every [`Triangulation`] of a patch.
pub(super) struct PatchIndices {
    pub(super) buffer: Buffer,
    /// By thinning, and then by the set of coarser neighbours.
    ranges: Vec<[Range<u32>; 16]>,
}

impl PatchIndices {
    fn new(device: &RenderDevice) -> Self {
        let mut indices: Vec<u16> = Vec::new();
        let mut ranges = Vec::new();
        for thinning in 0..=Triangulation::MAX_THINNING {
            ranges.push(std::array::from_fn(|coarser_neighbours| {
                let start = indices.len() as u32;
                indices.extend(stitched_indices(coarser_neighbours as u8, thinning));
                start..indices.len() as u32
            }));
        }
        let buffer = device.create_buffer_with_data(&BufferInitDescriptor {
            label: Some("wold patch indices"),
            contents: bytemuck::cast_slice(&indices),
            usage: BufferUsages::INDEX,
        });
        Self { buffer, ranges }
    }

    /// The part of the buffer that holds a triangulation.
    pub(super) fn range(&self, triangulation: Triangulation) -> Range<u32> {
        let by_neighbours = &self.ranges[usize::from(triangulation.thinning)];
        by_neighbours[usize::from(triangulation.coarser_neighbours)].clone()
    }
}
