//! Reads a glTF material.

use glam::{Affine2, Vec2};
use gltf::material::AlphaMode;
use gltf::texture::{Info, MagFilter, WrappingMode};

use crate::{Alpha, Map, Material, Sampler, Slot, Wrap};

/// `image` gives the index by which the result names one of the file's images.
pub(super) fn read(
    material: &gltf::Material,
    is_mirrored: bool,
    mut image: impl FnMut(usize) -> usize,
) -> Material {
    let (pbr, plain) = (material.pbr_metallic_roughness(), Material::default());
    let textures = [
        (Slot::BaseColor, pbr.base_color_texture().map(texture_and_uv)),
        (Slot::Emissive, material.emissive_texture().map(texture_and_uv)),
        (Slot::MetallicRoughness, pbr.metallic_roughness_texture().map(texture_and_uv)),
        (
            Slot::Occlusion,
            material.occlusion_texture().map(|info| (info.texture(), info.tex_coord())),
        ),
        (Slot::Normal, material.normal_texture().map(|info| (info.texture(), info.tex_coord()))),
    ];
    let maps = textures.into_iter().filter_map(|(slot, used)| {
        let (texture, uv) = used?;
        Some(Map {
            slot,
            image: image(texture.source().index()),
            uses_second_uv: uv == 1,
            sampler: sampler(&texture.sampler()),
        })
    });
    let transform = pbr.base_color_texture().and_then(|info| {
        let moved = info.texture_transform()?;
        Some(Affine2::from_scale_angle_translation(
            Vec2::from(moved.scale()),
            -moved.rotation(),
            moved.offset().into(),
        ))
    });
    let factor = |extension: &str, pointer: &str, default: f32| {
        let value = material.extension_value(&format!("KHR_materials_{extension}"));
        value
            .and_then(|value| value.pointer(pointer)?.as_f64())
            .map_or(default, |factor| factor as f32)
    };
    let volume = material.volume();
    Material {
        base_color: pbr.base_color_factor(),
        metallic: pbr.metallic_factor(),
        roughness: pbr.roughness_factor(),
        emissive: material
            .emissive_factor()
            .map(|channel| channel * material.emissive_strength().unwrap_or(1.0)),
        alpha: match material.alpha_mode() {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask(material.alpha_cutoff().unwrap_or(0.5)),
            AlphaMode::Blend => Alpha::Blend,
        },
        is_double_sided: material.double_sided(),
        is_mirrored: is_mirrored && !material.double_sided(),
        is_unlit: material.unlit(),
        uv_transform: transform.map_or(plain.uv_transform, |transform| transform.to_cols_array()),
        ior: material.ior().unwrap_or(plain.ior),
        transmission: material.transmission().map_or(0.0, |glass| glass.transmission_factor()),
        thickness: volume.as_ref().map_or(0.0, |volume| volume.thickness_factor()),
        attenuation: volume.map_or(plain.attenuation, |volume| {
            (volume.attenuation_color(), volume.attenuation_distance())
        }),
        specular: (
            factor("specular", "/specularFactor", 1.0),
            [0, 1, 2]
                .map(|channel| factor("specular", &format!("/specularColorFactor/{channel}"), 1.0)),
        ),
        clearcoat: ["/clearcoatFactor", "/clearcoatRoughnessFactor"]
            .map(|key| factor("clearcoat", key, 0.0)),
        maps: maps.collect(),
    }
}

fn texture_and_uv(info: Info<'_>) -> (gltf::Texture<'_>, u32) {
    (info.texture(), info.tex_coord())
}

fn sampler(sampler: &gltf::texture::Sampler) -> Sampler {
    let wrap = [sampler.wrap_s(), sampler.wrap_t()].map(|mode| match mode {
        WrappingMode::Repeat => Wrap::Repeat,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::ClampToEdge => Wrap::Clamp,
    });
    Sampler { wrap, is_blocky: sampler.mag_filter() == Some(MagFilter::Nearest) }
}
