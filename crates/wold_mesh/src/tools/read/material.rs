//! Reads a glTF material.

use glam::{Affine2, Vec2};
use gltf::material::AlphaMode;
use gltf::texture::{MagFilter, WrappingMode};

use crate::{Alpha, Material, Sampler, TextureMap, TextureSlot, Wrap};

/// glTF's alpha cutoff for a masked material that states none.
const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;

/// Converts a glTF material, for a node that a negative scale may have mirrored.
///
/// `scene_image` turns an image's index in the file into the index that the result names it by.
pub(super) fn read_material(
    source: &gltf::Material,
    is_mirrored: bool,
    scene_image: impl FnMut(usize) -> usize,
) -> Material {
    let pbr = source.pbr_metallic_roughness();
    let emissive_strength = source.emissive_strength().unwrap_or(1.0);
    let mut material = Material {
        base_color: pbr.base_color_factor(),
        metallic: pbr.metallic_factor(),
        roughness: pbr.roughness_factor(),
        emissive: source.emissive_factor().map(|channel| channel * emissive_strength),
        alpha: match source.alpha_mode() {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask(source.alpha_cutoff().unwrap_or(DEFAULT_ALPHA_CUTOFF)),
            AlphaMode::Blend => Alpha::Blend,
        },
        is_double_sided: source.double_sided(),
        is_mirrored: is_mirrored && !source.double_sided(),
        is_unlit: source.unlit(),
        specular: read_specular(source),
        clearcoat: read_clearcoat(source),
        maps: read_maps(source, scene_image),
        ..Material::default()
    };
    if let Some(transform) = read_uv_transform(source) {
        material.uv_transform = transform.to_cols_array();
    }
    if let Some(ior) = source.ior() {
        material.ior = ior;
    }
    if let Some(transmission) = source.transmission() {
        material.transmission = transmission.transmission_factor();
    }
    if let Some(volume) = source.volume() {
        material.thickness = volume.thickness_factor();
        material.attenuation = (volume.attenuation_color(), volume.attenuation_distance());
    }
    material
}

/// The material's textures, in the order of their slots.
fn read_maps(
    source: &gltf::Material,
    mut scene_image: impl FnMut(usize) -> usize,
) -> Vec<TextureMap> {
    let mut maps = Vec::new();
    let mut add = |slot: TextureSlot, texture: gltf::Texture, uv_set: u32| {
        maps.push(TextureMap {
            slot,
            image: scene_image(texture.source().index()),
            uses_second_uv: uv_set == 1,
            sampler: read_sampler(&texture.sampler()),
        });
    };
    let pbr = source.pbr_metallic_roughness();
    if let Some(info) = pbr.base_color_texture() {
        add(TextureSlot::BaseColor, info.texture(), info.tex_coord());
    }
    if let Some(info) = source.emissive_texture() {
        add(TextureSlot::Emissive, info.texture(), info.tex_coord());
    }
    if let Some(info) = pbr.metallic_roughness_texture() {
        add(TextureSlot::MetallicRoughness, info.texture(), info.tex_coord());
    }
    if let Some(info) = source.occlusion_texture() {
        add(TextureSlot::Occlusion, info.texture(), info.tex_coord());
    }
    if let Some(info) = source.normal_texture() {
        add(TextureSlot::Normal, info.texture(), info.tex_coord());
    }
    maps
}

/// The `KHR_texture_transform` of the base colour texture, which serves for every texture.
fn read_uv_transform(source: &gltf::Material) -> Option<Affine2> {
    let transform = source.pbr_metallic_roughness().base_color_texture()?.texture_transform()?;
    let scale = Vec2::from(transform.scale());
    let offset = Vec2::from(transform.offset());
    Some(Affine2::from_scale_angle_translation(scale, -transform.rotation(), offset))
}

/// The factor and the colour of `KHR_materials_specular`.
fn read_specular(source: &gltf::Material) -> (f32, [f32; 3]) {
    match source.specular() {
        Some(specular) => (specular.specular_factor(), specular.specular_color_factor()),
        None => Material::default().specular,
    }
}

/// The factor and the roughness of `KHR_materials_clearcoat`.
fn read_clearcoat(source: &gltf::Material) -> [f32; 2] {
    let number =
        |pointer: &str| extension_number(source, "KHR_materials_clearcoat", pointer).unwrap_or(0.0);
    [number("/clearcoatFactor"), number("/clearcoatRoughnessFactor")]
}

/// The number at a JSON pointer in an extension that the `gltf` crate leaves unparsed.
fn extension_number(source: &gltf::Material, extension: &str, pointer: &str) -> Option<f32> {
    Some(source.extension_value(extension)?.pointer(pointer)?.as_f64()? as f32)
}

fn read_sampler(sampler: &gltf::texture::Sampler) -> Sampler {
    let wrap = [sampler.wrap_s(), sampler.wrap_t()].map(|mode| match mode {
        WrappingMode::Repeat => Wrap::Repeat,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::ClampToEdge => Wrap::Clamp,
    });
    Sampler { wrap, is_nearest: sampler.mag_filter() == Some(MagFilter::Nearest) }
}
