//! A world's textures and buffers, all allocated once.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use wold_format::{GroundTexture, Manifest};
use wold_terrain::stitched_indices;

use super::frame::WorldUniform;
use super::texels::{MAP_LEVELS, MAP_SIZE, Texels};

const HEIGHT_SIZE: u32 = 257;
const MAP_TEXELS: u64 = (MAP_SIZE * MAP_SIZE) as u64 * 85 / 64;
/// The graphics memory of one tile: heights, normals and surface.
pub(crate) const TILE_BYTES: u64 = 4 * (HEIGHT_SIZE * HEIGHT_SIZE) as u64 + (2 + 4) * MAP_TEXELS;

/// The largest size at which a world's material textures fit in `bytes`, and what they then take.
pub(crate) fn fit_textures(manifest: &Manifest, bytes: u64) -> (u32, u64) {
    let cost = |size: u32| manifest.materials.len() as u64 * 8 * u64::from(size * size) * 4 / 3;
    let sizes = (0..=manifest.texture_size.ilog2()).rev().map(|power| 1 << power);
    let size = sizes
        .into_iter()
        .find(|&size| cost(size) <= bytes && !manifest.materials.is_empty())
        .unwrap_or(1);
    (size, cost(size))
}

pub(crate) struct TerrainGpu {
    pub(crate) device: RenderDevice,
    queue: RenderQueue,
    pub(super) heights: Texture,
    pub(super) normals: Texture,
    /// Material weights in a sector, and colour in a coarser tile.
    pub(super) surfaces: Texture,
    /// Two layers for each material.
    pub(super) materials: Texture,
    /// What is bound in place of the masks until there is a stamp.
    pub(super) no_masks: Texture,
    pub(super) sampler: Sampler,
    pub(super) uniform: Buffer,
    pub(super) indices: Buffer,
    /// The indices for each set of coarser neighbours, plus 16 times each thinning.
    pub(super) stitchings: [Range<u32>; 64],
    /// Draws in the high bits and triangles in the low, of the frame under way and the last.
    counts: [AtomicU64; 2],
}

impl TerrainGpu {
    const TRIANGLE_BITS: u32 = 40;

    pub(crate) fn new(
        device: &RenderDevice,
        queue: &RenderQueue,
        tiles: u32,
        materials: usize,
        texture_size: u32,
        anisotropy_clamp: u16,
    ) -> Self {
        let array = |label: &str, size: u32, layers: u32, levels: u32, format: TextureFormat| {
            let texture = device.create_texture(&TextureDescriptor {
                label: Some(label),
                size: Extent3d { width: size, height: size, depth_or_array_layers: layers },
                mip_level_count: levels,
                sample_count: 1,
                dimension: TextureDimension::D2,
                format,
                usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
                view_formats: &[],
            });
            clear(queue, &texture);
            texture
        };
        let mut indices: Vec<u16> = Vec::new();
        let stitchings = std::array::from_fn(|both| {
            let start = indices.len() as u32;
            indices.extend(stitched_indices(both as u8 % 16, both as u8 / 16));
            start..indices.len() as u32
        });
        let layers = 2 * materials.max(1) as u32;
        Self {
            device: device.clone(),
            queue: queue.clone(),
            no_masks: super::masks::mask_texture(device, 1, 1),
            heights: array("wold heights", HEIGHT_SIZE, tiles, 1, TextureFormat::R32Sint),
            normals: array("wold normals", MAP_SIZE, tiles, MAP_LEVELS, TextureFormat::Rg8Unorm),
            surfaces: array(
                "wold surfaces",
                MAP_SIZE,
                tiles,
                MAP_LEVELS,
                TextureFormat::Rgba8Unorm,
            ),
            materials: array(
                "wold materials",
                texture_size,
                layers,
                texture_size.ilog2() + 1,
                TextureFormat::Rgba8Unorm,
            ),
            sampler: device.create_sampler(&SamplerDescriptor {
                label: Some("wold ground"),
                address_mode_u: AddressMode::Repeat,
                address_mode_v: AddressMode::Repeat,
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                mipmap_filter: MipmapFilterMode::Linear,
                anisotropy_clamp,
                ..default()
            }),
            uniform: device.create_buffer(&BufferDescriptor {
                label: Some("wold world"),
                size: size_of::<WorldUniform>() as u64,
                usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            indices: device.create_buffer_with_data(&BufferInitDescriptor {
                label: Some("wold patch indices"),
                contents: bytemuck::cast_slice(&indices),
                usage: BufferUsages::INDEX,
            }),
            stitchings,
            counts: default(),
        }
    }

    pub(crate) fn texture_size(&self) -> u32 {
        self.materials.width()
    }

    pub(crate) fn write_tile(&self, slot: u32, texels: &Texels) {
        self.write(&self.heights, slot, 0, bytemuck::cast_slice(texels.heights.values()));
        for (level, map) in (0..).zip(&texels.normals) {
            self.write(&self.normals, slot, level, map.values().as_flattened());
        }
        for (level, map) in (0..).zip(&texels.surface) {
            self.write(&self.surfaces, slot, level, map.values().as_flattened());
        }
    }

    pub(crate) fn write_material(&self, material: usize, texture: &GroundTexture) {
        for (level, both) in (0..).zip(&texture.levels) {
            for (layer, bytes) in (2 * material as u32..).zip(both.chunks_exact(both.len() / 2)) {
                self.write(&self.materials, layer, level, bytes);
            }
        }
    }

    fn write(&self, texture: &Texture, layer: u32, mip_level: u32, bytes: &[u8]) {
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

    pub(super) fn count_draw(&self, triangles: u32) {
        self.counts[0].fetch_add((1 << Self::TRIANGLE_BITS) + u64::from(triangles), Relaxed);
    }

    pub(super) fn finish_frame(&self) {
        self.counts[1].store(self.counts[0].swap(0, Relaxed), Relaxed);
    }

    /// The draws and triangles of the latest rendered frame.
    pub(crate) fn last_frame(&self) -> (u32, u64) {
        let both = self.counts[1].load(Relaxed);
        ((both >> Self::TRIANGLE_BITS) as u32, both & ((1 << Self::TRIANGLE_BITS) - 1))
    }
}

/// Has wgpu zero a texture now, as it does with each layer that a write covers only in part.
///
/// Otherwise the first frame to read it does so. That takes two of wgpu 29's locks in the opposite
/// order to a write, so a tile arriving from another thread just then would freeze both for good.
fn clear(queue: &RenderQueue, texture: &Texture) {
    const WIDEST_TEXEL: u32 = 4;
    let layers = texture.depth_or_array_layers();
    for mip_level in 0..texture.mip_level_count() {
        queue.write_texture(
            TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            &vec![0; (WIDEST_TEXEL * layers) as usize],
            TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(WIDEST_TEXEL),
                rows_per_image: Some(1),
            },
            Extent3d { width: 1, height: 1, depth_or_array_layers: layers },
        );
    }
}
