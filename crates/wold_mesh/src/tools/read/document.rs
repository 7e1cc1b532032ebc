//! Parses and validates the JSON of a `.gltf` or `.glb` file.

use std::fmt::Display;
use std::path::Path;

use gltf::json::Root;
use gltf::json::validation::{self, Validate};
use gltf::{Document, Glb};
use serde_json::{Value, json};
use wold_core::{Error, ErrorKind, Result};

use super::extensions;
use super::warnings::{LEAVE_OUT, Warnings};

/// The help for a model whose contents are wrong.
pub(super) const EXPORT_AGAIN: &str = "export the model again, as glTF 2.0";

const UTF8_BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The vertex attributes that glTF defines, less the numbers of their sets.
const ATTRIBUTES: [&str; 7] =
    ["POSITION", "NORMAL", "TANGENT", "TEXCOORD_", "COLOR_", "JOINTS_", "WEIGHTS_"];

/// The JSON of a model, which is valid.
#[derive(Debug)]
pub(super) struct ParsedFile {
    pub document: Document,
    /// The same document without types, for the extensions that the `gltf` crate does not read.
    pub json: Value,
    /// The binary chunk of a `.glb` file.
    pub binary_chunk: Option<Vec<u8>>,
    /// What the JSON alone tells that Wold does not show.
    pub warnings: Warnings,
}

/// Parses the bytes of the file at `path`.
pub(super) fn parse(bytes: &[u8], path: &Path) -> Result<ParsedFile> {
    if bytes.starts_with(b"glTF") {
        let glb = split_glb(bytes, path)?;
        Ok(ParsedFile { binary_chunk: glb.bin.map(Vec::from), ..parse_json(&glb.json, path)? })
    } else {
        parse_json(bytes.strip_prefix(UTF8_BYTE_ORDER_MARK).unwrap_or(bytes), path)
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

fn parse_json(text: &[u8], path: &Path) -> Result<ParsedFile> {
    let mut json: Value = serde_json::from_slice(text.trim_ascii_end()).map_err(|error| {
        let cause = format!("this is not a glTF model: {error}");
        Error::new(path, cause, "export it as .glb or .gltf").with_kind(ErrorKind::Corrupt)
    })?;
    let mut warnings = Warnings::default();
    extensions::check(&json, path, &mut warnings)?;

    // The `gltf` crate refuses some valid files, so they are put in the form that it takes.
    if let Some(root) = json.as_object_mut() {
        root.remove("extensionsRequired");
    }
    for scene in items_mut(&mut json, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(json!([]));
    }
    for animation in items_mut(&mut json, "animations") {
        if let Some(channels) = animation.get_mut("channels").and_then(Value::as_array_mut) {
            channels.retain_mut(|channel| aim_at_node(channel, &mut warnings));
        }
    }
    for mesh in items_mut(&mut json, "meshes") {
        for primitive in items_mut(mesh, "primitives") {
            remove_unknown_attributes(primitive);
        }
    }

    // `extras` are kept as raw text, so the typed root has to be read from text.
    let root: Root =
        serde_json::from_str(&json.to_string()).map_err(|error| unreadable(path, error))?;
    validate(&root).map_err(|cause| unreadable(path, cause))?;
    let document = Document::from_json_without_validation(root);
    Ok(ParsedFile { document, json, binary_chunk: None, warnings })
}

/// The items of the array that an object has under `key`, if it has one.
fn items_mut<'a>(
    object: &'a mut Value,
    key: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Rewrites a `KHR_animation_pointer` channel that moves a node as a plain one.
///
/// Returns whether the channel has a node to move.
fn aim_at_node(channel: &mut Value, warnings: &mut Warnings) -> bool {
    let target = &channel["target"];
    let Some(pointer) = target["extensions"]["KHR_animation_pointer"]["pointer"].as_str() else {
        return !target["node"].is_null();
    };
    let steps: Vec<&str> = pointer.split('/').skip(1).collect();
    if let ["nodes", node, property @ ("translation" | "rotation" | "scale" | "weights")] =
        steps[..]
        && let Ok(node) = node.parse::<u32>()
    {
        channel["target"] = json!({ "node": node, "path": property });
        return true;
    }
    let property = steps.last().copied().unwrap_or_default();
    let cause = format!("it animates `{property}` by KHR_animation_pointer, which stays still");
    warnings.add(cause, LEAVE_OUT);
    false
}

/// Takes out the vertex attributes that are an application's own, or an extension's.
fn remove_unknown_attributes(primitive: &mut Value) {
    if let Some(attributes) = primitive.get_mut("attributes").and_then(Value::as_object_mut) {
        attributes.retain(|name, _| {
            ATTRIBUTES.contains(&name.trim_end_matches(|letter: char| letter.is_ascii_digit()))
        });
    }
}

/// Checks every index and enum in a document, so that the `gltf` crate's getters cannot panic.
fn validate(root: &Root) -> std::result::Result<(), String> {
    // The `gltf` crate's validation looks these accessors up unchecked.
    let primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut attributes = primitives.flat_map(|primitive| primitive.attributes.values());
    if attributes.any(|accessor| accessor.value() >= root.accessors.len()) {
        return Err("a mesh names an accessor that does not exist".into());
    }
    let mut first_error = None;
    root.validate(root, gltf::json::Path::new, &mut |path, error| {
        // What the crate finds missing is optional in glTF, like an accessor's buffer view, or is
        // not used here, like the bounds of positions.
        if error != validation::Error::Missing && first_error.is_none() {
            first_error = Some(format!("invalid glTF: {}: {error}", path()));
        }
    });
    first_error.map_or(Ok(()), Err)
}

fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::new(path, format!("this model cannot be read: {cause}"), EXPORT_AGAIN)
        .with_kind(ErrorKind::Corrupt)
}
