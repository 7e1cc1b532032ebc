//! Reads a glTF material.

use gltf::material::AlphaMode;
use serde::Deserialize;
use serde_json::Value;

use super::derived_images::{ImageRecipe, SpecularGlossinessImages};
use super::document::ParsedFile;
use super::specular_glossiness::SpecularGlossiness;
use super::textures::{TextureUse, UvLayout, UvSource};
use super::warnings::{LEAVE_OUT, Warnings};
use super::{ReadResult, extensions};
use crate::{Alpha, Material, TextureMap, TextureSlot};

/// glTF's alpha cutoff for a masked material that states none.
const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;

/// The extensions whose factors are shown, and whose textures are not.
const FACTORS_ONLY: [&str; 4] = [
    "KHR_materials_clearcoat",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_volume",
];

/// A material, and what it asks of the meshes that use it.
pub(super) struct ReadMaterial {
    /// Its maps name their images by index into `images`.
    pub material: Material,
    pub images: Vec<ImageRecipe>,
    /// What each of a mesh's two sets of texture coordinates must hold.
    pub uv_sets: [UvSource; 2],
}

/// A texture that a material wants in a slot.
struct WantedMap {
    slot: TextureSlot,
    texture: TextureUse,
    image: ImageRecipe,
}

/// Converts a glTF material.
pub(super) fn read_material(
    source: &gltf::Material,
    file: &ParsedFile,
    warnings: &mut Warnings,
) -> ReadResult<ReadMaterial> {
    let mut reader = MaterialReader {
        file,
        json: source.index().map_or(&Value::Null, |index| &file.json["materials"][index]),
        name: source.name().unwrap_or("material"),
        material: read_factors(source),
        wanted: Vec::new(),
        warnings,
    };
    match reader.json.pointer("/extensions/KHR_materials_pbrSpecularGlossiness") {
        Some(extension) => reader.read_specular_glossiness(extension)?,
        None => reader.read_metallic_roughness_maps()?,
    }
    reader.read_other_maps(source)?;
    reader.warn_of_unused_textures();
    Ok(reader.finish())
}

/// Gathers a material's textures, from the one that matters most.
struct MaterialReader<'a> {
    file: &'a ParsedFile,
    /// The material's own JSON.
    json: &'a Value,
    name: &'a str,
    material: Material,
    wanted: Vec<WantedMap>,
    warnings: &'a mut Warnings,
}

impl MaterialReader<'_> {
    /// The texture that the object `owner` has under `key`, if there is one that can be read.
    fn texture(&mut self, owner: &Value, key: &str) -> ReadResult<Option<TextureUse>> {
        let Some(info) = owner.get(key).filter(|info| !info.is_null()) else { return Ok(None) };
        let texture = TextureUse::read(info, &self.file.json, &self.file.document)?;
        if texture.is_none() {
            let cause = format!("the {key} of `{}` has no image that Wold reads", self.name);
            self.warnings.add(cause, "export it as PNG, JPEG, WebP or KTX2");
        }
        Ok(texture)
    }

    /// Puts the texture that the object `owner` has under `key` in a slot, with its image unchanged.
    fn add_unchanged(&mut self, slot: TextureSlot, owner: &Value, key: &str) -> ReadResult<()> {
        if let Some(texture) = self.texture(owner, key)? {
            let image = ImageRecipe::Unchanged(texture.image);
            self.wanted.push(WantedMap { slot, texture, image });
        }
        Ok(())
    }

    fn read_metallic_roughness_maps(&mut self) -> ReadResult<()> {
        let pbr = &self.json["pbrMetallicRoughness"];
        self.add_unchanged(TextureSlot::BaseColor, pbr, "baseColorTexture")?;
        self.add_unchanged(TextureSlot::MetallicRoughness, pbr, "metallicRoughnessTexture")
    }

    /// Takes the colour, metalness and roughness from `KHR_materials_pbrSpecularGlossiness`.
    fn read_specular_glossiness(&mut self, extension: &Value) -> ReadResult<()> {
        let factors = SpecularGlossiness::deserialize(extension)
            .map_err(|error| format!("material `{}` is invalid: {error}", self.name))?;
        let diffuse = self.texture(extension, "diffuseTexture")?;
        let mut specular = self.texture(extension, "specularGlossinessTexture")?;
        let Some(texture) = diffuse.or(specular) else {
            let converted = factors.to_metallic_roughness();
            self.material.base_color = converted.base_color.into();
            self.material.metallic = converted.metallic;
            self.material.roughness = converted.roughness;
            return Ok(());
        };
        // The two images are combined texel by texel, so they must lie on one another.
        if specular.take_if(|specular| specular.uv != texture.uv).is_some() {
            let cause = format!(
                "the specularGlossinessTexture of `{}` is left out, since it is not mapped as its diffuseTexture is",
                self.name
            );
            self.warnings.add(cause, "export it as metallic-roughness");
        }

        // The factors go into the images.
        self.material.base_color = [1.0; 4];
        self.material.metallic = 1.0;
        self.material.roughness = 1.0;
        let images = SpecularGlossinessImages {
            factors,
            diffuse: diffuse.map(|texture| texture.image),
            specular_glossiness: specular.map(|texture| texture.image),
        };
        for (slot, image) in [
            (TextureSlot::BaseColor, ImageRecipe::ConvertedColor(images)),
            (TextureSlot::MetallicRoughness, ImageRecipe::ConvertedMetallicRoughness(images)),
        ] {
            self.wanted.push(WantedMap { slot, texture, image });
        }
        Ok(())
    }

    /// Reads the normal, emissive and occlusion maps.
    fn read_other_maps(&mut self, source: &gltf::Material) -> ReadResult<()> {
        if let Some(texture) = self.texture(self.json, "normalTexture")? {
            let image = match source.normal_texture().map(|normals| normals.scale()) {
                None | Some(1.0) => ImageRecipe::Unchanged(texture.image),
                Some(scale) => ImageRecipe::ScaledNormals { image: texture.image, scale },
            };
            self.wanted.push(WantedMap { slot: TextureSlot::Normal, texture, image });
        }
        self.add_unchanged(TextureSlot::Emissive, self.json, "emissiveTexture")?;
        if let Some(texture) = self.texture(self.json, "occlusionTexture")? {
            let image = match source.occlusion_texture().map(|occlusion| occlusion.strength()) {
                None | Some(1.0) => ImageRecipe::Unchanged(texture.image),
                Some(strength) => ImageRecipe::WeakenedOcclusion { image: texture.image, strength },
            };
            self.wanted.push(WantedMap { slot: TextureSlot::Occlusion, texture, image });
        }
        Ok(())
    }

    fn warn_of_unused_textures(&mut self) {
        for extension in FACTORS_ONLY {
            let members = self.json["extensions"][extension].as_object().into_iter().flatten();
            for (key, _) in members.filter(|(key, _)| key.ends_with("Texture")) {
                let cause = format!("it has a {key} ({extension}), which Wold does not show");
                self.warnings.add(cause, LEAVE_OUT);
            }
        }
    }

    /// Lays out the textures' coordinates, and makes a map of each texture that they have room for.
    fn finish(mut self) -> ReadMaterial {
        let uvs: Vec<UvSource> = self.wanted.iter().map(|map| map.texture.uv).collect();
        let is_quantized = extensions::is_used(&self.file.json, "KHR_mesh_quantization");
        let layout = UvLayout::new(&uvs, is_quantized);
        self.material.uv_transform = layout.material_transform.to_cols_array();

        self.wanted.sort_by_key(|map| map.slot);
        let mut images = Vec::new();
        for WantedMap { slot, texture, image } in self.wanted {
            let Some(set) = layout.set_of(&texture.uv) else {
                let cause = format!(
                    "the {slot:?} texture of `{}` is left out, since a material has two mappings (UV set and transform) at most",
                    self.name
                );
                self.warnings.add(cause, "let some of its textures share a mapping");
                continue;
            };
            self.material.maps.push(TextureMap {
                slot,
                image: images.len(),
                uses_second_uv: set == 1,
                sampler: texture.sampler,
            });
            images.push(image);
        }
        ReadMaterial { material: self.material, images, uv_sets: layout.sets }
    }
}

/// All of a material but its textures.
fn read_factors(source: &gltf::Material) -> Material {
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
        is_unlit: source.unlit(),
        clearcoat: read_clearcoat(source),
        ..Material::default()
    };
    if let Some(specular) = source.specular() {
        material.specular = (specular.specular_factor(), specular.specular_color_factor());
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

/// The factor and the roughness of `KHR_materials_clearcoat`, which the `gltf` crate leaves unparsed.
fn read_clearcoat(source: &gltf::Material) -> [f32; 2] {
    let extension = source.extension_value("KHR_materials_clearcoat").unwrap_or(&Value::Null);
    ["clearcoatFactor", "clearcoatRoughnessFactor"]
        .map(|key| extension[key].as_f64().unwrap_or(0.0) as f32)
}
