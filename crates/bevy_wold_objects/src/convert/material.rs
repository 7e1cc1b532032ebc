//! Materials and textures, as Bevy's glTF loader would make them.

use bevy::asset::RenderAssetUsages;
use bevy::image::{
    ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor, TextureError,
};
use bevy::math::Affine2;
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
use wold_format::FALLBACK_TEXTURE_SIZE;
use wold_mesh::{Alpha, Bitmap, Sampler, TextureMap, TextureSlot, Wrap};

use crate::loading::TextureSupport;

/// The `StandardMaterial` of a baked material. `image` gives the handle of each of its textures.
pub(crate) fn material(
    baked: &wold_mesh::Material,
    mut image: impl FnMut(&TextureMap) -> Handle<Image>,
) -> StandardMaterial {
    let color = |[red, green, blue]: [f32; 3]| Color::linear_rgb(red, green, blue);
    let hidden_face = if baked.is_mirrored { Face::Front } else { Face::Back };
    let mut material = StandardMaterial {
        base_color: LinearRgba::from_f32_array(baked.base_color).into(),
        metallic: baked.metallic,
        perceptual_roughness: baked.roughness,
        emissive: color(baked.emissive).into(),
        alpha_mode: match baked.alpha {
            Alpha::Opaque => AlphaMode::Opaque,
            Alpha::Mask(cutoff) => AlphaMode::Mask(cutoff),
            Alpha::Blend => AlphaMode::Blend,
        },
        double_sided: baked.is_double_sided,
        cull_mode: (!baked.is_double_sided).then_some(hidden_face),
        unlit: baked.is_unlit,
        uv_transform: Affine2::from_cols_array(&baked.uv_transform),
        ior: baked.ior,
        specular_transmission: baked.transmission,
        thickness: baked.thickness,
        attenuation_color: color(baked.attenuation.0),
        attenuation_distance: baked.attenuation.1,
        reflectance: 0.5 * baked.specular.0,
        specular_tint: color(baked.specular.1),
        clearcoat: baked.clearcoat[0],
        clearcoat_perceptual_roughness: baked.clearcoat[1],
        ..default()
    };
    for map in &baked.maps {
        let (texture, channel) = match map.slot {
            TextureSlot::BaseColor => {
                (&mut material.base_color_texture, &mut material.base_color_channel)
            }
            TextureSlot::Emissive => {
                (&mut material.emissive_texture, &mut material.emissive_channel)
            }
            TextureSlot::MetallicRoughness => {
                (&mut material.metallic_roughness_texture, &mut material.metallic_roughness_channel)
            }
            TextureSlot::Occlusion => {
                (&mut material.occlusion_texture, &mut material.occlusion_channel)
            }
            TextureSlot::Normal => {
                (&mut material.normal_map_texture, &mut material.normal_map_channel)
            }
        };
        *texture = Some(image(map));
        *channel = if map.uses_second_uv { UvChannel::Uv1 } else { UvChannel::Uv0 };
    }
    material
}

/// The image of a baked KTX2 file.
pub(crate) fn texture(
    ktx2: &[u8],
    baked: Sampler,
    is_color: bool,
    TextureSupport { formats, anisotropy }: TextureSupport,
) -> Result<Image, TextureError> {
    bevy_wold_render::baked_ktx2_to_image(ktx2, is_color, sampler(baked, anisotropy), formats)
}

/// The low-resolution image, from RGBA `texels`, that shows while a texture is loading or has no room.
pub(crate) fn fallback_texture(map: &TextureMap, mut texels: Vec<u8>) -> Image {
    texels.resize((4 * FALLBACK_TEXTURE_SIZE * FALLBACK_TEXTURE_SIZE) as usize, u8::MAX);
    let size = Extent3d {
        width: FALLBACK_TEXTURE_SIZE,
        height: FALLBACK_TEXTURE_SIZE,
        depth_or_array_layers: 1,
    };
    let format = rgba_format(map);
    Image {
        sampler: sampler(map.sampler, 1),
        ..Image::new(size, TextureDimension::D2, texels, format, RenderAssetUsages::RENDER_WORLD)
    }
}

/// The image of a texture's mip `levels`, from the finest. With none, it is white.
pub(crate) fn uncompressed_texture(map: &TextureMap, levels: &[Bitmap], anisotropy: u16) -> Image {
    let Some(finest) = levels.first() else { return Image::default() };
    let [width, height] = finest.size.map(|side| side as u32);
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    let usage = RenderAssetUsages::RENDER_WORLD;
    let mut image = Image::new_uninit(size, TextureDimension::D2, rgba_format(map), usage);
    image.data =
        Some(levels.iter().flat_map(|level| level.pixels.as_flattened()).copied().collect());
    image.texture_descriptor.mip_level_count = levels.len() as u32;
    image.sampler = sampler(map.sampler, anisotropy);
    image
}

/// The eight-bit RGBA format that suits a texture's use.
fn rgba_format(map: &TextureMap) -> TextureFormat {
    if map.slot.is_color() { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm }
}

/// Bevy's sampler for a baked one, taking up to `anisotropy` samples along a texture seen edge on.
fn sampler(baked: Sampler, anisotropy: u16) -> ImageSampler {
    let [address_mode_u, address_mode_v] = baked.wrap.map(|wrap| match wrap {
        Wrap::Repeat => ImageAddressMode::Repeat,
        Wrap::Mirror => ImageAddressMode::MirrorRepeat,
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
    });
    // Anisotropy needs every filter to be linear.
    let (mag_filter, anisotropy_clamp) = if baked.is_nearest {
        (ImageFilterMode::Nearest, 1)
    } else {
        (ImageFilterMode::Linear, anisotropy)
    };
    ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        anisotropy_clamp,
        ..ImageSamplerDescriptor::linear()
    })
}
