//! Turns a plant's bitmaps into Bevy's images.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use wold_flora::Bitmap;

/// An image with the given mip levels, the finest first. `format` has four bytes a texel.
pub(crate) fn mipmapped_image(
    levels: Vec<Bitmap>,
    format: TextureFormat,
    sampler: ImageSamplerDescriptor,
) -> Image {
    let [width, height] = levels[0].size;
    let size = Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 };
    let level_bytes: Vec<&[u8]> = levels.iter().map(|level| level.pixels.as_flattened()).collect();

    let mut image =
        Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::RENDER_WORLD);
    image.texture_descriptor.mip_level_count = levels.len() as u32;
    image.data = Some(level_bytes.concat());
    image.sampler = ImageSampler::Descriptor(sampler);
    image
}
