//! Loads baked KTX2 textures on any GPU. Those of phones cannot sample BC blocks.

use bevy::asset::RenderAssetUsages;
use bevy::image::{CompressedImageFormats, ImageSampler, ImageType, TextureError};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use wold_format::BlockFormat;

/// The image of a baked KTX2 file, for a GPU that can sample the `supported` formats.
///
/// Without BC, it is decoded and loses its finest mip level. It then takes no more memory than the blocks,
/// which is what the budgets count.
pub fn baked_ktx2_to_image(
    ktx2: &[u8],
    is_color: bool,
    sampler: ImageSampler,
    supported: CompressedImageFormats,
) -> Result<Image, TextureError> {
    let image = Image::from_buffer(
        ktx2,
        ImageType::Extension("ktx2"),
        CompressedImageFormats::BC,
        is_color,
        sampler,
        RenderAssetUsages::RENDER_WORLD,
    )?;
    if supported.contains(CompressedImageFormats::BC) {
        return Ok(image);
    }
    once!(info!(
        "this GPU has no BC compression, so models' textures are decoded at half their size"
    ));
    decode_at_half_size(image)
}

fn decode_at_half_size(mut image: Image) -> Result<Image, TextureError> {
    let descriptor = &mut image.texture_descriptor;
    let (block_format, plain_format) = match descriptor.format {
        TextureFormat::Bc5RgUnorm => (BlockFormat::Bc5, TextureFormat::Rg8Unorm),
        TextureFormat::Bc7RgbaUnorm => (BlockFormat::Bc7, TextureFormat::Rgba8Unorm),
        TextureFormat::Bc7RgbaUnormSrgb => (BlockFormat::Bc7, TextureFormat::Rgba8UnormSrgb),
        other => return Err(TextureError::UnsupportedTextureFormat(format!("{other:?}"))),
    };
    let first_level = u32::from(descriptor.mip_level_count > 1);

    let mut blocks = image.data.as_deref().unwrap_or_default();
    let mut texels = Vec::new();
    for level in 0..descriptor.mip_level_count {
        let extent = descriptor.size.mip_level_size(level, descriptor.dimension);
        let size = [extent.width as usize, extent.height as usize];
        let Some(of_level) = blocks.split_off(..block_format.image_bytes(size)) else {
            return Err(TextureError::InvalidData(format!("mip level {level} is cut short")));
        };
        if level >= first_level {
            texels.extend(block_format.decode(of_level, size));
        }
    }

    descriptor.format = plain_format;
    descriptor.size = descriptor.size.mip_level_size(first_level, descriptor.dimension);
    descriptor.mip_level_count -= first_level;
    image.data = Some(texels);
    Ok(image)
}

#[cfg(test)]
mod tests {
    use bevy::render::render_resource::{Extent3d, TextureDimension};

    use super::*;

    /// A BC5 block whose texels are all `[red, green]`.
    fn even_block(red: u8, green: u8) -> [u8; 16] {
        [red, red, 0, 0, 0, 0, 0, 0, green, green, 0, 0, 0, 0, 0, 0]
    }

    fn image_of(blocks: &[[u8; 16]]) -> Image {
        let size = Extent3d { width: 12, height: 4, depth_or_array_layers: 1 };
        let format = TextureFormat::Bc5RgUnorm;
        let mut image = Image::new_uninit(size, TextureDimension::D2, format, default());
        image.texture_descriptor.mip_level_count = 4;
        image.data = Some(blocks.concat());
        image
    }

    #[test]
    fn the_levels_below_the_finest_are_decoded_though_they_do_not_fill_their_blocks() {
        let blocks = [0, 0, 0, 10, 20, 30, 40].map(|red| even_block(red, 7));
        let plain = decode_at_half_size(image_of(&blocks)).unwrap();
        assert_eq!(plain.texture_descriptor.format, TextureFormat::Rg8Unorm);
        assert_eq!(plain.size(), uvec2(6, 2));
        assert_eq!(plain.texture_descriptor.mip_level_count, 3);

        let row = [10, 10, 10, 10, 20, 20];
        let reds = [&row[..], &row, &[30; 3], &[40]].concat();
        let texels: Vec<u8> = reds.iter().flat_map(|&red| [red, 7]).collect();
        assert_eq!(plain.data.unwrap(), texels);
    }

    #[test]
    fn missing_blocks_are_an_error() {
        assert!(decode_at_half_size(image_of(&[even_block(0, 0); 6])).is_err());
    }
}
