//! Writes a model as a `.glb` file, without skins or animations.

mod buffer;
mod light;
mod material;

use std::collections::BTreeMap;

use gltf::json::extras::RawValue;
use gltf::json::{self, Index};

use self::buffer::BufferWriter;
use self::material::MaterialWriter;
use super::{EncodedImage, Scene};
use crate::Node;

/// The bytes of a `.glb` file with the scene's nodes, geometry, morph targets, materials and lights.
///
/// An image that has a `uri` is referred to, and any other is embedded.
pub fn write_glb(scene: &Scene) -> Vec<u8> {
    let roots = root_nodes(scene).map(|(index, _)| index).collect();
    write(scene, vec![json_scene(None, roots)])
}

/// Like [`write_glb`], but puts each root node in a glTF scene of its own. Viewers show the first.
pub fn write_glb_of_alternatives(scene: &Scene) -> Vec<u8> {
    let scenes =
        root_nodes(scene).map(|(index, node)| json_scene(Some(node.name.clone()), vec![index]));
    write(scene, scenes.collect())
}

/// The nodes that have no parent, each after its index.
fn root_nodes(scene: &Scene) -> impl Iterator<Item = (Index<json::Node>, &Node)> {
    let nodes = (0..).map(Index::new).zip(&scene.model.nodes);
    nodes.filter(|(_, node)| node.parent.is_none())
}

fn json_scene(name: Option<String>, nodes: Vec<Index<json::Node>>) -> json::Scene {
    json::Scene { name, nodes, extensions: None, extras: None }
}

/// Builds the document, in which nodes, materials and images keep their indices, and packs it.
fn write(scene: &Scene, scenes: Vec<json::Scene>) -> Vec<u8> {
    let mut root = json::Root { scenes, scene: Some(Index::new(0)), ..Default::default() };
    root.asset.generator = Some("Wold".into());

    let mut buffer = BufferWriter::default();
    let primitives: Vec<_> =
        scene.geometries.iter().map(|geometry| buffer.add_geometry(geometry)).collect();
    add_nodes(&mut root, scene, &primitives);
    root.images = scene.images.iter().map(|image| json_image(image, &mut buffer)).collect();

    let mut materials = MaterialWriter::default();
    for (name, material) in &scene.materials {
        materials.add(name, material);
    }
    materials.finish(&mut root);
    let binary_chunk = buffer.finish(&mut root);

    let glb = gltf::Glb {
        // `to_vec` works out the length.
        header: gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 },
        json: root.to_vec().expect("every enum in the document is valid").into(),
        bin: Some(binary_chunk.into()),
    };
    glb.to_vec().expect("writing to memory cannot fail")
}

/// Adds the scene's nodes and their meshes. `primitives` has one for each of the scene's geometries.
fn add_nodes(root: &mut json::Root, scene: &Scene, primitives: &[json::mesh::Primitive]) {
    let mut shared_meshes = BTreeMap::new();
    for node in &scene.model.nodes {
        let mut mesh = None;
        if let Some(first) = node.parts.first() {
            // Nodes with the same primitives share a mesh, unless each has morph weights of its own.
            let has_morphs = !scene.geometries[first.geometry].morphs.is_empty();
            let mut add_mesh = || root.push(json_mesh(scene, node, primitives));
            mesh = Some(if has_morphs {
                add_mesh()
            } else {
                let key: Vec<_> =
                    node.parts.iter().map(|part| (part.geometry, part.material)).collect();
                *shared_meshes.entry(key).or_insert_with(add_mesh)
            });
        }
        let (scale, rotation, translation) = node.transform;
        let extensions = node.light.map(|light| light::add_light(root, light));
        root.push(json::Node {
            extensions,
            name: Some(node.name.clone()),
            scale: Some(scale.into()),
            rotation: Some(json::scene::UnitQuaternion(rotation.into())),
            translation: Some(translation.into()),
            mesh,
            ..Default::default()
        });
    }
    for (index, node) in (0..).zip(&scene.model.nodes) {
        if let Some(parent) = node.parent {
            root.nodes[parent].children.get_or_insert_default().push(Index::new(index));
        }
    }
}

/// The mesh of a node that has at least one primitive.
fn json_mesh(scene: &Scene, node: &Node, primitives: &[json::mesh::Primitive]) -> json::Mesh {
    let with_materials = node.parts.iter().map(|part| json::mesh::Primitive {
        material: Some(Index::new(part.material as u32)),
        ..primitives[part.geometry].clone()
    });
    let mut mesh = json::Mesh {
        primitives: with_materials.collect(),
        name: None,
        weights: None,
        extensions: None,
        extras: None,
    };
    let morphs = &scene.geometries[node.parts[0].geometry].morphs;
    if !morphs.is_empty() {
        let names: Vec<&str> = morphs.iter().map(|morph| morph.name.as_str()).collect();
        let extras = serde_json::json!({ "targetNames": names });
        mesh.extras = Some(RawValue::from_string(extras.to_string()).expect("the text is JSON"));
    }
    mesh
}

/// Refers to an image by its URI, or embeds it in `buffer` if it has none.
fn json_image(image: &EncodedImage, buffer: &mut BufferWriter) -> json::Image {
    let mut json = json::Image {
        uri: image.uri.clone(),
        name: None,
        buffer_view: None,
        mime_type: None,
        extensions: None,
        extras: None,
    };
    if image.uri.is_none() {
        let mime_type =
            if image.bytes.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" };
        json.name = Some(image.name.clone());
        json.buffer_view = Some(buffer.add_view(&image.bytes));
        json.mime_type = Some(json::image::MimeType(mime_type.into()));
    }
    json
}
