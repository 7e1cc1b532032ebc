//! A material file's textures as Bevy's images.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext, RenderAssetUsages};
use bevy::image::{CompressedImageFormats, ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_wold_render::baked_ktx2_to_image;
use wold_material::{BakedTexture, Texture};

/// The most texels along a side of a baked texture.
const MAX_SIDE: u32 = 8192;
/// The mip levels of the largest baked texture.
const MAX_LEVELS: u32 = MAX_SIDE.ilog2() + 1;

/// An image with all of `texture`'s mip levels, which repeats and is filtered linearly.
pub fn texture_to_image(texture: Texture) -> Image {
    let [width, height] = texture.size;
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    let format =
        if texture.is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let mut image =
        Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::RENDER_WORLD);
    image.data = Some(texture.texels);
    image.texture_descriptor.mip_level_count = texture.levels;
    image.sampler = repeating_sampler();
    image
}

fn repeating_sampler() -> ImageSampler {
    let mut descriptor = ImageSamplerDescriptor::linear();
    descriptor.set_address_mode(ImageAddressMode::Repeat);
    ImageSampler::Descriptor(descriptor)
}

/// Loads the textures that a bake makes for material files.
#[derive(TypePath)]
// The `.meta` files of packs name it.
#[type_path = "bevy_wold"]
pub(crate) struct BakedTextureLoader {
    /// The kinds of compression that the GPU can sample.
    pub(crate) formats: CompressedImageFormats,
}

impl BakedTextureLoader {
    pub(crate) const EXTENSIONS: &[&str] = &[BakedTexture::EXTENSION];
}

impl AssetLoader for BakedTextureLoader {
    type Asset = Image;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Image> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        match BakedTexture::FORMAT.decode(&bytes, context.path().path())? {
            BakedTexture::Ktx2 { is_color, bytes } => {
                Ok(baked_ktx2_to_image(bytes, is_color, repeating_sampler(), self.formats)?)
            }
            BakedTexture::Exact { size, levels, packed } => {
                let texels =
                    wold_terrain::codec::decompress(packed, mip_chain_bytes(size, levels))?;
                Ok(texture_to_image(Texture { size, levels, is_color: false, texels }))
            }
        }
    }

    fn extensions(&self) -> &[&str] {
        Self::EXTENSIONS
    }
}

/// The bytes of an RGBA texture with so many mip levels. Both arguments are clamped, so that a
/// damaged file cannot ask for any amount of memory.
fn mip_chain_bytes(size: [u32; 2], levels: u32) -> usize {
    let mut bytes = 0;
    for level in 0..levels.min(MAX_LEVELS) {
        let [width, height] = size.map(|side| (side >> level).clamp(1, MAX_SIDE) as usize);
        bytes += 4 * width * height;
    }
    bytes
}
