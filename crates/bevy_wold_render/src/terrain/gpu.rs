//! The texture arrays that hold one world's tiles.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use parking_lot::Mutex;

use super::texels::{MAP_MIP_LEVELS, MAP_SIZE, TileTexels};
use super::texture_arrays::{ArrayShape, copy_layers, create_array, write_layer};
use super::uniform::TerrainUniform;
use super::{TerrainDrawCount, masks};
use crate::Renderer;
use crate::gpu_data::create_sampler;

/// Samples along the side of a tile.
const HEIGHTS_SIZE: u32 = 257;
/// The texels of one of a tile's maps, with its mip levels.
const MAP_TEXELS: u64 = (MAP_SIZE * MAP_SIZE) as u64 * 85 / 64;

/// The tiles of one world on the GPU. Any thread may upload to it.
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
    /// One texel, which is bound in place of the stamps' masks until there is a stamp.
    pub(super) fallback_masks: Texture,
    /// It filters anisotropically.
    pub(super) sampler: Sampler,
    /// It takes the place of `sampler` when shading is simple.
    pub(super) plain_sampler: Sampler,
    /// Holds a [`TerrainUniform`].
    pub(super) uniform: Buffer,
    pub(super) feedback: Arc<RenderFeedback>,
}

/// What the render world tells the main world of one world's ground.
#[derive(Default)]
pub(super) struct RenderFeedback {
    pub(super) last_draw_count: Mutex<TerrainDrawCount>,
    /// Whether the pipeline that draws the stamps' masks has been compiled.
    pub(super) can_draw_masks: AtomicBool,
}

impl TerrainGpu {
    /// The graphics memory of one tile: 4 bytes for each height, 2 for each normal and 4 for each surface texel.
    pub const TILE_BYTES: u64 = 4 * (HEIGHTS_SIZE * HEIGHTS_SIZE) as u64 + (2 + 4) * MAP_TEXELS;

    /// Allocates `tile_slots` empty slots.
    pub fn new(renderer: &Renderer, tile_slots: u32) -> Self {
        let device = RenderDevice::clone(&renderer.device);
        let queue = RenderQueue::clone(&renderer.queue);
        let create_tiles = |label: &str, size: u32, mip_levels: u32, format: TextureFormat| {
            let shape = ArrayShape { size, layers: tile_slots, mip_levels, format };
            create_array(&device, &queue, label, shape)
        };
        let create_maps = |label, format| create_tiles(label, MAP_SIZE, MAP_MIP_LEVELS, format);
        let sampler = |anisotropy: u16| {
            create_sampler(&device, "wold ground", AddressMode::Repeat, anisotropy)
        };
        Self {
            heights: create_tiles("wold heights", HEIGHTS_SIZE, 1, TextureFormat::R32Sint),
            normals: create_maps("wold normals", TextureFormat::Rg8Unorm),
            surfaces: create_maps("wold surfaces", TextureFormat::Rgba8Unorm),
            fallback_masks: masks::create_texture(&device, 1, 1),
            sampler: sampler(renderer.anisotropy()),
            plain_sampler: sampler(1),
            uniform: device.create_buffer(&BufferDescriptor {
                label: Some("wold terrain"),
                size: TerrainUniform::SHADER_SIZE.get(),
                usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            feedback: default(),
            device,
            queue,
        }
    }

    /// A copy that has `tile_slots` slots, which must be more. A tile that is written to `self` afterwards is lost.
    #[must_use]
    pub fn grown(&self, renderer: &Renderer, tile_slots: u32) -> Self {
        let grown =
            Self { feedback: Arc::clone(&self.feedback), ..Self::new(renderer, tile_slots) };
        let mut encoder = self.device.create_command_encoder(&default());
        copy_layers(&mut encoder, &self.heights, &grown.heights);
        copy_layers(&mut encoder, &self.normals, &grown.normals);
        copy_layers(&mut encoder, &self.surfaces, &grown.surfaces);
        self.queue.submit([encoder.finish()]);
        grown
    }

    /// What was drawn in the latest frame that the GPU has finished.
    pub fn last_draw_count(&self) -> TerrainDrawCount {
        *self.feedback.last_draw_count.lock()
    }

    /// Whether a frame may carry [`MaskWork`](super::MaskWork). It is false for a world's first few frames.
    pub fn can_draw_masks(&self) -> bool {
        self.feedback.can_draw_masks.load(Ordering::Relaxed)
    }

    /// Uploads a tile into a slot.
    pub fn write_tile(&self, slot: u32, texels: &TileTexels) {
        let queue = &self.queue;
        write_layer(queue, &self.heights, slot, 0, bytemuck::cast_slice(texels.heights.values()));
        for (mip_level, map) in (0..).zip(&texels.normals) {
            write_layer(queue, &self.normals, slot, mip_level, map.values().as_flattened());
        }
        for (mip_level, map) in (0..).zip(&texels.surface) {
            write_layer(queue, &self.surfaces, slot, mip_level, map.values().as_flattened());
        }
    }
}
