//! Decides which glTF extensions Wold reads, which it shows a model without, and which it refuses.

use std::path::Path;

use serde_json::Value;
use wold_core::{Error, Result};

use super::warnings::{LEAVE_OUT, Warnings};

/// The extensions that Wold reads, and those that hold nothing to show.
const SUPPORTED: [&str; 26] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_texture_dds",
    "VRM",
    "VRMC_vrm",
    "FB_ngon_encoding",
];

/// The names in `extensionsUsed` or `extensionsRequired`, which is the `key`.
fn listed<'a>(json: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    json[key].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Whether a document says that it uses an extension.
pub(super) fn is_used(json: &Value, extension: &str) -> bool {
    listed(json, "extensionsUsed").any(|name| name == extension)
}

/// Warns of each extension that is not shown. Fails if the model's shape depends on one.
pub(super) fn check(json: &Value, path: &Path, warnings: &mut Warnings) -> Result<()> {
    let is_unsupported = |name: &&str| !SUPPORTED.contains(name);
    for name in listed(json, "extensionsRequired").filter(is_unsupported) {
        if !only_changes_shading(name) {
            let cause = format!("it requires {name}, which is not supported");
            return Err(Error::new(path, cause, "export it without that extension"));
        }
    }
    let all = listed(json, "extensionsUsed").chain(listed(json, "extensionsRequired"));
    for name in all.filter(is_unsupported) {
        warnings.add(format!("it uses {name}, which Wold does not show"), LEAVE_OUT);
    }
    Ok(())
}

/// Whether an extension is about materials, textures or lights, as Khronos's naming rule tells.
fn only_changes_shading(extension: &str) -> bool {
    matches!(extension.split('_').nth(1), Some("materials" | "texture" | "lights"))
}
