//! Writes glTF materials, with the textures, samplers and extensions that they need.

use std::collections::BTreeSet;

use glam::{Affine2, Vec2, Vec3};
use gltf::json::extensions::material as material_extensions;
use gltf::json::material::{
    AlphaCutoff, AlphaMode, EmissiveFactor, NormalTexture, OcclusionTexture, PbrBaseColorFactor,
    PbrMetallicRoughness, StrengthFactor,
};
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use serde_json::{Value, json};

use crate::{Alpha, Material, Sampler, TextureMap, TextureSlot, Wrap};

/// Extensions as plain JSON, by their names.
type UntypedExtensions = serde_json::Map<String, Value>;

/// The materials so far, and what they refer to.
#[derive(Default)]
pub(super) struct MaterialWriter {
    materials: Vec<json::Material>,
    textures: Vec<TextureKey>,
    samplers: Vec<Sampler>,
    extensions_used: BTreeSet<&'static str>,
}

/// What makes one glTF texture differ from another.
#[derive(PartialEq)]
struct TextureKey {
    image: Index<json::Image>,
    /// `None` for the default sampler.
    sampler: Option<Index<json::texture::Sampler>>,
}

impl MaterialWriter {
    /// Appends a material. Textures and samplers that are equal are written once.
    pub(super) fn add(&mut self, name: &str, material: &Material) {
        let (alpha_mode, alpha_cutoff) = match material.alpha {
            Alpha::Opaque => (AlphaMode::Opaque, None),
            Alpha::Mask(cutoff) => (AlphaMode::Mask, Some(AlphaCutoff(cutoff))),
            Alpha::Blend => (AlphaMode::Blend, None),
        };
        // glTF's emissive factor stops at 1, and an extension carries the rest.
        let emissive_strength = Vec3::from(material.emissive).max_element().max(1.0);
        let mut json = json::Material {
            name: Some(name.to_owned()),
            alpha_mode: Valid(alpha_mode),
            alpha_cutoff,
            double_sided: material.is_double_sided,
            pbr_metallic_roughness: PbrMetallicRoughness {
                base_color_factor: PbrBaseColorFactor(material.base_color),
                metallic_factor: StrengthFactor(material.metallic),
                roughness_factor: StrengthFactor(material.roughness),
                ..Default::default()
            },
            emissive_factor: EmissiveFactor(
                material.emissive.map(|light| light / emissive_strength),
            ),
            extensions: self.material_extensions(material, emissive_strength),
            ..Default::default()
        };
        let uv_transform = Affine2::from_cols_array(&material.uv_transform);
        for map in &material.maps {
            self.attach_texture(&mut json, map, uv_transform);
        }
        self.materials.push(json);
    }

    /// Puts the materials, their textures and samplers, and the list of extensions into `root`.
    pub(super) fn finish(self, root: &mut json::Root) {
        root.materials = self.materials;
        for TextureKey { image, sampler } in self.textures {
            let texture = json::Texture {
                source: image,
                sampler,
                name: None,
                extensions: None,
                extras: None,
            };
            root.push(texture);
        }
        root.samplers = self.samplers.into_iter().map(json_sampler).collect();
        root.extensions_used = self.extensions_used.into_iter().map(String::from).collect();
    }

    /// The extensions for all in which `material` differs from core glTF, or `None` if there is nothing.
    fn material_extensions(
        &mut self,
        material: &Material,
        emissive_strength: f32,
    ) -> Option<material_extensions::Material> {
        use material_extensions as khr;

        let defaults = Material::default();
        let mut extensions = khr::Material::default();
        let mut names = Vec::new();
        if material.is_unlit {
            names.push("KHR_materials_unlit");
            extensions.unlit = Some(khr::Unlit {});
        }
        if emissive_strength > 1.0 {
            names.push("KHR_materials_emissive_strength");
            let emissive_strength = khr::EmissiveStrengthFactor(emissive_strength);
            extensions.emissive_strength = Some(khr::EmissiveStrength { emissive_strength });
        }
        if material.ior != defaults.ior {
            names.push("KHR_materials_ior");
            let ior = khr::IndexOfRefraction(material.ior);
            extensions.ior = Some(khr::Ior { ior, extras: None });
        }
        if material.transmission > 0.0 {
            names.push("KHR_materials_transmission");
            let transmission_factor = khr::TransmissionFactor(material.transmission);
            extensions.transmission =
                Some(khr::Transmission { transmission_factor, ..Default::default() });
        }
        for (name, value) in untyped_material_extensions(material) {
            names.push(name);
            extensions.others.insert(name.into(), value);
        }
        if names.is_empty() {
            return None;
        }
        self.extensions_used.extend(names);
        Some(extensions)
    }

    /// Puts the texture of `map` into its slot of `material`.
    fn attach_texture(
        &mut self,
        material: &mut json::Material,
        map: &TextureMap,
        uv_transform: Affine2,
    ) {
        let index = self.texture_index(map);
        let tex_coord = u32::from(map.uses_second_uv);
        let transform = self.texture_transform(uv_transform);
        let info = json::texture::Info {
            index,
            tex_coord,
            extensions: transform
                .clone()
                .map(|others| json::extensions::texture::Info { others, ..Default::default() }),
            extras: None,
        };
        let pbr = &mut material.pbr_metallic_roughness;
        match map.slot {
            TextureSlot::BaseColor => pbr.base_color_texture = Some(info),
            TextureSlot::MetallicRoughness => pbr.metallic_roughness_texture = Some(info),
            TextureSlot::Emissive => material.emissive_texture = Some(info),
            TextureSlot::Occlusion => {
                material.occlusion_texture = Some(OcclusionTexture {
                    index,
                    tex_coord,
                    strength: StrengthFactor(1.0),
                    extensions: transform
                        .map(|others| material_extensions::OcclusionTexture { others }),
                    extras: None,
                });
            }
            TextureSlot::Normal => {
                material.normal_texture = Some(NormalTexture {
                    index,
                    tex_coord,
                    scale: 1.0,
                    extensions: transform
                        .map(|others| material_extensions::NormalTexture { others }),
                    extras: None,
                });
            }
        }
    }

    /// The index of the glTF texture that pairs the image and the sampler of `map`.
    fn texture_index(&mut self, map: &TextureMap) -> Index<json::Texture> {
        let mut texture = TextureKey { image: Index::new(map.image as u32), sampler: None };
        if map.sampler != Sampler::default() {
            texture.sampler = Some(Index::new(find_or_push(&mut self.samplers, map.sampler)));
        }
        Index::new(find_or_push(&mut self.textures, texture))
    }

    /// A texture's `KHR_texture_transform`, or `None` for the identity.
    ///
    /// It is untyped, because `gltf::json` has no place for it on normal and occlusion textures.
    fn texture_transform(&mut self, transform: Affine2) -> Option<UntypedExtensions> {
        const NAME: &str = "KHR_texture_transform";

        if transform == Affine2::IDENTITY {
            return None;
        }
        let u_direction = transform.x_axis.try_normalize().unwrap_or(Vec2::X);
        let value = json!({
            "offset": transform.translation.to_array(),
            "rotation": -libm::atan2f(u_direction.y, u_direction.x),
            "scale": [transform.x_axis.length(), u_direction.perp_dot(transform.y_axis)],
        });
        self.extensions_used.insert(NAME);
        Some(UntypedExtensions::from_iter([(NAME.into(), value)]))
    }
}

/// The extensions that a material needs and `gltf::json` cannot write, each after its name.
fn untyped_material_extensions(material: &Material) -> Vec<(&'static str, Value)> {
    let mut extensions = Vec::new();
    if material.thickness > 0.0 {
        // The typed form writes an infinite distance as `null`, which is not valid glTF.
        let (color, distance) = material.attenuation;
        let mut volume = json!({"thicknessFactor": material.thickness, "attenuationColor": color});
        if distance.is_finite() {
            volume["attenuationDistance"] = distance.into();
        }
        extensions.push(("KHR_materials_volume", volume));
    }
    if material.specular != Material::default().specular {
        let (factor, color) = material.specular;
        let specular = json!({"specularFactor": factor, "specularColorFactor": color});
        extensions.push(("KHR_materials_specular", specular));
    }
    let [factor, roughness] = material.clearcoat;
    if factor > 0.0 {
        let clearcoat = json!({"clearcoatFactor": factor, "clearcoatRoughnessFactor": roughness});
        extensions.push(("KHR_materials_clearcoat", clearcoat));
    }
    extensions
}

fn json_sampler(sampler: Sampler) -> json::texture::Sampler {
    let [wrap_s, wrap_t] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => Valid(WrappingMode::Repeat),
        Wrap::Mirror => Valid(WrappingMode::MirroredRepeat),
        Wrap::Clamp => Valid(WrappingMode::ClampToEdge),
    });
    let mag_filter = if sampler.is_nearest { MagFilter::Nearest } else { MagFilter::Linear };
    json::texture::Sampler {
        wrap_s,
        wrap_t,
        mag_filter: Some(Valid(mag_filter)),
        ..Default::default()
    }
}

/// The index of `item` in `list`, to which it is added if it is not there.
fn find_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    if let Some(index) = list.iter().position(|other| *other == item) {
        return index as u32;
    }
    list.push(item);
    list.len() as u32 - 1
}
