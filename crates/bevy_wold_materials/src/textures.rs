//! A material file's textures as Bevy's images.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext, RenderAssetUsages};
use bevy::image::{
    CompressedImageFormats, ImageAddressMode, ImageSampler, ImageSamplerDescriptor, ImageType,
};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use wold_material::{BakedTexture, Texture};

fn sampler() -> ImageSampler {
    let mut descriptor = ImageSamplerDescriptor::linear();
    descriptor.set_address_mode(ImageAddressMode::Repeat);
    ImageSampler::Descriptor(descriptor)
}

/// With all its levels.
pub fn image(Texture { size: [width, height], levels, is_color, texels }: Texture) -> Image {
    let format = if is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let mut image = Image::new_uninit(
        Extent3d { width, height, depth_or_array_layers: 1 },
        TextureDimension::D2,
        format,
        RenderAssetUsages::RENDER_WORLD,
    );
    (image.data, image.texture_descriptor.mip_level_count, image.sampler) =
        (Some(texels), levels, sampler());
    image
}

#[derive(TypePath)]
pub(crate) struct TextureLoader;

impl AssetLoader for TextureLoader {
    type Asset = Image;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Image> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(match BakedTexture::FORMAT.decode(&bytes, context.path().path())? {
            BakedTexture::Ktx2 { is_color, bytes } => Image::from_buffer(
                bytes,
                ImageType::Extension("ktx2"),
                CompressedImageFormats::BC,
                is_color,
                sampler(),
                RenderAssetUsages::RENDER_WORLD,
            )?,
            BakedTexture::Exact { size, levels, packed } => {
                let length = (0..levels.min(14))
                    .map(|level| {
                        4 * size
                            .iter()
                            .map(|side| (side >> level).clamp(1, 8192) as usize)
                            .product::<usize>()
                    })
                    .sum();
                image(Texture {
                    size,
                    levels,
                    is_color: false,
                    texels: wold_terrain::codec::decompress(packed, length)?,
                })
            }
        })
    }

    fn extensions(&self) -> &[&str] {
        &[BakedTexture::EXTENSION]
    }
}
