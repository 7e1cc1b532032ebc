//! Parses and validates the JSON of a `.gltf` or `.glb` file.

use std::fmt::Display;
use std::path::Path;

use gltf::json::Root;
use gltf::{Document, Glb};
use serde_json::Value;
use wold_core::{Error, ErrorKind, Result};

/// The help for a model whose contents are wrong.
pub(super) const EXPORT_AGAIN: &str = "export the model again, as glTF 2.0";

const UTF8_BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The extensions that a file may require.
const SUPPORTED_EXTENSIONS: [&str; 10] = [
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

/// Parses the bytes of the file at `path` into its document and, for a `.glb`, its binary chunk.
pub(super) fn parse(bytes: &[u8], path: &Path) -> Result<(Document, Option<Vec<u8>>)> {
    if bytes.starts_with(b"glTF") {
        let glb = split_glb(bytes, path)?;
        Ok((parse_json(&glb.json, path)?, glb.bin.map(Vec::from)))
    } else {
        let json = bytes.strip_prefix(UTF8_BYTE_ORDER_MARK).unwrap_or(bytes);
        Ok((parse_json(json, path)?, None))
    }
}

/// Splits a `.glb` file into its chunks, and ignores any bytes past its stated length.
fn split_glb<'a>(bytes: &'a [u8], path: &Path) -> Result<Glb<'a>> {
    const LENGTH_OFFSET: usize = 8;
    /// The file's header and the JSON chunk's. The `gltf` crate overflows on a shorter stated length.
    const HEADER_BYTES: usize = 20;

    let length_field = bytes.get(LENGTH_OFFSET..).and_then(<[u8]>::first_chunk);
    let stated_length = length_field.map_or(0, |field| u32::from_le_bytes(*field) as usize);
    if stated_length < HEADER_BYTES || stated_length > bytes.len() {
        let error = Error::new(path, "the file is cut off", "copy or export it again");
        return Err(error.with_kind(ErrorKind::Corrupt));
    }
    Glb::from_slice(&bytes[..stated_length]).map_err(|error| unreadable(path, error))
}

fn parse_json(text: &[u8], path: &Path) -> Result<Document> {
    let mut json: Value = serde_json::from_slice(text.trim_ascii_end()).map_err(|error| {
        let cause = format!("this is not a glTF model: {error}");
        Error::new(path, cause, "export it as .glb or .gltf").with_kind(ErrorKind::Corrupt)
    })?;

    // The `gltf` crate would refuse required extensions that only Wold reads, so it is not told.
    if let Some(required) = json.as_object_mut().and_then(|root| root.remove("extensionsRequired"))
    {
        check_required_extensions(&required, path)?;
    }

    // `extras` are kept as raw text, so the typed root has to be read from text.
    let root: Root =
        serde_json::from_str(&json.to_string()).map_err(|error| unreadable(path, error))?;

    // The `gltf` crate's validation looks these accessors up unchecked.
    let primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut attributes = primitives.flat_map(|primitive| primitive.attributes.values());
    if attributes.any(|accessor| accessor.value() >= root.accessors.len()) {
        return Err(unreadable(path, "a mesh names an accessor that does not exist"));
    }
    Document::from_json(root).map_err(|error| unreadable(path, error))
}

/// Fails if `required`, the value of `extensionsRequired`, lists an extension that is not supported.
fn check_required_extensions(required: &Value, path: &Path) -> Result<()> {
    let mut names = required.as_array().into_iter().flatten().filter_map(Value::as_str);
    let Some(name) = names.find(|name| !SUPPORTED_EXTENSIONS.contains(name)) else {
        return Ok(());
    };
    let feature = if name.contains("draco") { "Draco compression" } else { "that extension" };
    let cause = format!("it requires {name}, which is not supported");
    Err(Error::new(path, cause, format!("export it without {feature}")))
}

fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::new(path, format!("this model cannot be read: {cause}"), EXPORT_AGAIN)
        .with_kind(ErrorKind::Corrupt)
}
