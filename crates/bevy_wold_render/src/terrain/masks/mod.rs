//! The texture that holds the stamps' masks, and the compute pass that draws into it.
//!
//! The masks are a clipmap for each camera, with a layer for each level. `masks.wgsl` says what a texel holds.

mod work;

use bevy::prelude::*;
use bevy::render::render_resource::binding_types::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, RenderDevice};
use wold_terrain::primitives::CLIPMAP_TEXELS;

pub use self::work::MaskWork;
use super::TerrainGpu;
use super::renderer::TerrainRenderer;
use crate::gpu_data::storage_bytes;

const LABEL: Option<&str> = Some("wold masks");
const SHADER: &str = "embedded://bevy_wold_render/terrain/masks/draw_masks.wgsl";
const FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
const TEXEL_BYTES: u64 = 16;

/// The stamps' masks of one world on the GPU.
pub struct MaskTexture {
    pub(super) texture: Texture,
}

impl MaskTexture {
    /// Allocates `layers` empty clipmap levels, on the device that holds `terrain`.
    pub fn new(terrain: &TerrainGpu, layers: u32) -> Self {
        Self { texture: create_texture(&terrain.device, CLIPMAP_TEXELS as u32, layers) }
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
    fn bind(&self, work: &MaskWork, device: &RenderDevice, cache: &PipelineCache) -> BindGroup {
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
        device.create_bind_group(LABEL, &cache.get_bind_group_layout(&layout()), &entries)
    }
}

/// The layout of `draw_masks.wgsl`: its blocks, primitives and words, and then the masks.
fn layout() -> BindGroupLayoutDescriptor {
    let input = || storage_buffer_read_only_sized(false, None);
    let masks = texture_storage_2d_array(FORMAT, StorageTextureAccess::WriteOnly);
    let entries = BindGroupLayoutEntries::sequential(
        ShaderStages::COMPUTE,
        (input(), input(), input(), masks),
    );
    BindGroupLayoutDescriptor::new("wold masks", &entries)
}

/// Has the pass's pipeline compiled. That is done for the first world, so that the first stamp does not wait.
pub(super) fn queue_pipeline(
    cache: &PipelineCache,
    assets: &AssetServer,
) -> CachedComputePipelineId {
    cache.queue_compute_pipeline(ComputePipelineDescriptor {
        label: LABEL.map(Into::into),
        layout: vec![layout()],
        shader: assets.load(SHADER),
        ..default()
    })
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
pub(super) fn mask_pass(
    renderer: Res<TerrainRenderer>,
    cache: Res<PipelineCache>,
    mut context: RenderContext,
) {
    let Some(shared) = &renderer.shared else { return };
    let Some(pipeline) = cache.get_compute_pipeline(shared.mask_pipeline) else { return };
    for world in renderer.worlds.values() {
        let Some(masks) = &world.frame.masks else { continue };
        let Some(work) = &world.frame.mask_work else { continue };
        let bind_group = masks.bind(work, context.render_device(), &cache);

        let descriptor = ComputePassDescriptor { label: LABEL, timestamp_writes: None };
        let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(work.blocks.len() as u32, 1, 1);
    }
}
