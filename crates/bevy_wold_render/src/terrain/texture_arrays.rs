//! Square texture arrays that worker threads write into, a layer at a time.

use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};

/// The shape of a square texture array.
#[derive(Clone, Copy)]
pub(super) struct ArrayShape {
    /// Texels along a side.
    pub(super) size: u32,
    pub(super) layers: u32,
    pub(super) mip_levels: u32,
    pub(super) format: TextureFormat,
}

/// Creates a texture array of zeros.
pub(super) fn create_array(
    device: &RenderDevice,
    queue: &RenderQueue,
    label: &str,
    shape: ArrayShape,
) -> Texture {
    let texture = device.create_texture(&TextureDescriptor {
        label: Some(label),
        size: Extent3d {
            width: shape.size,
            height: shape.size,
            depth_or_array_layers: shape.layers,
        },
        mip_level_count: shape.mip_levels,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: shape.format,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    zero_now(queue, &texture);
    texture
}

/// Has wgpu zero a texture now, by writing one block of each layer: it zeroes what a write covers only in part.
///
/// Otherwise the first frame to read the texture zeroes it. That takes two of wgpu 29's locks in the
/// opposite order to a write, so a tile arriving from another thread just then would deadlock.
fn zero_now(queue: &RenderQueue, texture: &Texture) {
    const MAX_BLOCK_BYTES: u32 = 16;
    let layers = texture.depth_or_array_layers();
    let (width, height) = texture.format().block_dimensions();
    for mip_level in 0..texture.mip_level_count() {
        queue.write_texture(
            TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            &vec![0; (MAX_BLOCK_BYTES * layers) as usize],
            TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(MAX_BLOCK_BYTES),
                rows_per_image: Some(1),
            },
            Extent3d { width, height, depth_or_array_layers: layers },
        );
    }
}

/// The rows of one mip level: of blocks if the texture is compressed, and else of texels.
pub(super) fn rows(texture: &Texture, mip_level: u32) -> u32 {
    let (block_side, _) = texture.format().block_dimensions();
    (texture.width() >> mip_level).div_ceil(block_side)
}

/// Replaces one mip level of one layer.
pub(super) fn write_layer(
    queue: &RenderQueue,
    texture: &Texture,
    layer: u32,
    mip_level: u32,
    bytes: &[u8],
) {
    let (block_side, _) = texture.format().block_dimensions();
    let rows = rows(texture, mip_level);
    queue.write_texture(
        TexelCopyTextureInfo {
            texture,
            mip_level,
            origin: Origin3d { x: 0, y: 0, z: layer },
            aspect: TextureAspect::All,
        },
        bytes,
        TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(bytes.len() as u32 / rows),
            rows_per_image: None,
        },
        Extent3d { width: rows * block_side, height: rows * block_side, depth_or_array_layers: 1 },
    );
}

/// Copies all layers and mip levels of `source` into the first layers of `target`.
pub(super) fn copy_layers(encoder: &mut CommandEncoder, source: &Texture, target: &Texture) {
    for mip_level in 0..source.mip_level_count() {
        encoder.copy_texture_to_texture(
            TexelCopyTextureInfo { mip_level, ..source.as_image_copy() },
            TexelCopyTextureInfo { mip_level, ..target.as_image_copy() },
            source.size().mip_level_size(mip_level, TextureDimension::D2),
        );
    }
}
