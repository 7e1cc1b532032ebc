//! Writes glTF materials, with the textures, samplers and extensions that they need.

use std::collections::BTreeSet;

use glam::{Affine2, Vec3};
use serde_json::{Value, json};

use crate::{Alpha, Map, Material, Sampler, Slot, Wrap};

/// What the materials so far refer to.
#[derive(Default)]
pub(super) struct Looks {
    pub(super) textures: Vec<Value>,
    pub(super) samplers: Vec<Value>,
    pub(super) extensions: BTreeSet<String>,
}

fn index_in(list: &mut Vec<Value>, value: Value) -> usize {
    list.iter().position(|other| *other == value).unwrap_or_else(|| {
        list.push(value);
        list.len() - 1
    })
}

impl Looks {
    pub(super) fn material(&mut self, name: &str, material: &Material) -> Value {
        let mut json = json!({
            "name": name,
            "doubleSided": material.is_double_sided,
            "pbrMetallicRoughness": {"baseColorFactor": material.base_color, "metallicFactor": material.metallic, "roughnessFactor": material.roughness},
        });
        match material.alpha {
            Alpha::Opaque => {}
            Alpha::Mask(cutoff) => {
                (json["alphaMode"], json["alphaCutoff"]) = ("MASK".into(), cutoff.into())
            }
            Alpha::Blend => json["alphaMode"] = "BLEND".into(),
        }
        for map in &material.maps {
            *match map.slot {
                Slot::BaseColor => &mut json["pbrMetallicRoughness"]["baseColorTexture"],
                Slot::MetallicRoughness => {
                    &mut json["pbrMetallicRoughness"]["metallicRoughnessTexture"]
                }
                Slot::Emissive => &mut json["emissiveTexture"],
                Slot::Occlusion => &mut json["occlusionTexture"],
                Slot::Normal => &mut json["normalTexture"],
            } = self.texture(map, Affine2::from_cols_array(&material.uv_transform));
        }
        let strength = Vec3::from(material.emissive).max_element().max(1.0);
        if material.emissive != [0.0; 3] {
            json["emissiveFactor"] = json!(material.emissive.map(|light| light / strength));
        }
        let mut volume = json!({"thicknessFactor": material.thickness, "attenuationColor": material.attenuation.0});
        if material.attenuation.1.is_finite() {
            volume["attenuationDistance"] = material.attenuation.1.into();
        }
        let (plain, [coat, coat_roughness]) = (Material::default(), material.clearcoat);
        let extensions = [
            ("unlit", material.is_unlit, json!({})),
            ("emissive_strength", strength > 1.0, json!({"emissiveStrength": strength})),
            ("ior", material.ior != plain.ior, json!({"ior": material.ior})),
            (
                "transmission",
                material.transmission > 0.0,
                json!({"transmissionFactor": material.transmission}),
            ),
            ("volume", material.thickness > 0.0, volume),
            (
                "specular",
                material.specular != plain.specular,
                json!({"specularFactor": material.specular.0, "specularColorFactor": material.specular.1}),
            ),
            (
                "clearcoat",
                coat > 0.0,
                json!({"clearcoatFactor": coat, "clearcoatRoughnessFactor": coat_roughness}),
            ),
        ];
        for (name, _, value) in extensions.into_iter().filter(|(_, is_needed, _)| *is_needed) {
            self.extend(&mut json, format!("KHR_materials_{name}"), value);
        }
        json
    }

    fn extend(&mut self, json: &mut Value, extension: String, value: Value) {
        json["extensions"][&extension] = value;
        self.extensions.insert(extension);
    }

    fn texture(&mut self, map: &Map, transform: Affine2) -> Value {
        let mut texture = json!({"source": map.image});
        if map.sampler != Sampler::default() {
            texture["sampler"] = index_in(&mut self.samplers, sampler(map.sampler)).into();
        }
        let mut json = json!({"index": index_in(&mut self.textures, texture)});
        if map.uses_second_uv {
            json["texCoord"] = Value::from(1_u8);
        }
        if transform != Affine2::IDENTITY {
            let (across, down) = (transform.x_axis, transform.y_axis);
            let right = across.try_normalize().unwrap_or(glam::Vec2::X);
            let moved = json!({
                "offset": transform.translation.to_array(),
                "rotation": -libm::atan2f(right.y, right.x),
                "scale": [across.length(), right.perp_dot(down)],
            });
            self.extend(&mut json, "KHR_texture_transform".into(), moved);
        }
        json
    }
}

fn sampler(sampler: Sampler) -> Value {
    const NEAREST: u32 = 9728;
    const LINEAR: u32 = 9729;
    let [across, down] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 10_497,
        Wrap::Mirror => 33_648,
        Wrap::Clamp => 33_071,
    });
    json!({"wrapS": across, "wrapT": down, "magFilter": if sampler.is_blocky { NEAREST } else { LINEAR }})
}
