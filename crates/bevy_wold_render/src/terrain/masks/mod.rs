//! The texture that holds the stamps' masks, and the compute pass that draws into it.
//!
//! The masks are a clipmap for each camera, with a layer for each level. `masks.wgsl` says what a texel holds.

mod work;

use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, RenderDevice};
use wold_terrain::primitives::CLIPMAP_TEXELS;

pub use self::work::MaskWork;
use super::TerrainGpu;
use super::renderer::TerrainRenderer;
use crate::gpu_data::storage_bytes;

const LABEL: Option<&str> = Some("wold masks");
const FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
const TEXEL_BYTES: u64 = 16;

/// The stamps' masks of one world on the GPU.
pub struct MaskTexture {
    pub(super) texture: Texture,
    pipeline: ComputePipeline,
}

impl MaskTexture {
    /// Allocates `layers` empty clipmap levels, on the device that holds `terrain`.
    pub fn new(terrain: &TerrainGpu, layers: u32) -> Self {
        // A block is drawn only once, so its frame cannot wait for Bevy's cache to compile the pipeline.
        let device = &terrain.device;
        let module = device.create_and_validate_shader_module(ShaderModuleDescriptor {
            label: LABEL,
            source: ShaderSource::Wgsl(include_str!("draw_masks.wgsl").into()),
        });
        let pipeline = device.create_compute_pipeline(&RawComputePipelineDescriptor {
            label: LABEL,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: default(),
            cache: None,
        });
        Self { texture: create_texture(device, CLIPMAP_TEXELS as u32, layers), pipeline }
    }

    /// How many clipmap levels it has room for.
    pub fn layers(&self) -> u32 {
        self.texture.depth_or_array_layers()
    }

    /// The graphics memory that it takes.
    pub fn bytes(&self) -> u64 {
        u64::from(self.layers() * self.texture.width().pow(2)) * TEXEL_BYTES
    }

    /// Uploads `work`, and binds it with the texture to draw into.
    fn bind(&self, work: &MaskWork, device: &RenderDevice) -> BindGroup {
        let upload = |contents: &[u8]| {
            let usage = BufferUsages::STORAGE;
            device.create_buffer_with_data(&BufferInitDescriptor { label: LABEL, contents, usage })
        };
        let blocks = upload(&storage_bytes(&work.blocks));
        let primitives = upload(bytemuck::cast_slice(&work.primitives));
        let words = upload(bytemuck::cast_slice(&work.words));
        let target = self.texture.create_view(&TextureViewDescriptor {
            dimension: Some(TextureViewDimension::D2Array),
            ..default()
        });
        let entries = BindGroupEntries::sequential((
            blocks.as_entire_binding(),
            primitives.as_entire_binding(),
            words.as_entire_binding(),
            &target,
        ));
        device.create_bind_group(LABEL, &self.pipeline.get_bind_group_layout(0).into(), &entries)
    }
}

/// Creates a texture array of masks, each `size` texels wide.
pub(super) fn create_texture(device: &RenderDevice, size: u32, layers: u32) -> Texture {
    device.create_texture(&TextureDescriptor {
        label: LABEL,
        size: Extent3d { width: size, height: size, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: FORMAT,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING,
        view_formats: &[],
    })
}

/// Draws the blocks of each world's masks that are out of date, with a workgroup for each.
///
/// It runs even if no camera is active, since the main world takes those blocks as drawn.
pub(super) fn mask_pass(renderer: Res<TerrainRenderer>, mut context: RenderContext) {
    for world in renderer.worlds.values() {
        let Some(masks) = &world.frame.masks else { continue };
        let Some(work) = &world.frame.mask_work else { continue };
        let bind_group = masks.bind(work, context.render_device());

        let descriptor = ComputePassDescriptor { label: LABEL, timestamp_writes: None };
        let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
        pass.set_pipeline(&masks.pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(work.blocks.len() as u32, 1, 1);
    }
}
