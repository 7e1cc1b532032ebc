//! Writes a model as a `.glb`, without skins or animations.

use serde_json::{Value, json};

use super::Scene;
use super::write_materials::Looks;
use crate::{Geometry, Morph};

#[derive(Default)]
struct Binary {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

/// The scene's nodes, triangles, morphs and materials. An image that has a
/// `uri` is named and not embedded.
pub fn write_glb(scene: &Scene) -> Vec<u8> {
    write(scene, |roots| json!([{"nodes": roots}]))
}

/// The same, with each root in a glTF scene of its own. The first is the one that programs show.
pub fn write_glb_of_alternatives(scene: &Scene) -> Vec<u8> {
    write(scene, |roots| {
        roots
            .iter()
            .map(|&root| json!({"name": scene.model.nodes[root].name, "nodes": [root]}))
            .collect()
    })
}

fn write(scene: &Scene, scenes: impl FnOnce(&[usize]) -> Value) -> Vec<u8> {
    let mut binary = Binary::default();
    let geometries: Vec<Value> =
        scene.geometries.iter().map(|geometry| binary.primitive(geometry)).collect();
    let (mut nodes, mut meshes, mut roots) = (Vec::<Value>::new(), Vec::new(), Vec::new());
    let (mut children, mut known) =
        (vec![Vec::new(); scene.model.nodes.len()], std::collections::BTreeMap::new());
    for (index, parent) in
        scene.model.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.parent?)))
    {
        children[parent].push(index);
    }
    for ((index, node), children) in scene.model.nodes.iter().enumerate().zip(children) {
        let (scale, rotation, translation) = node.transform;
        let mut json = json!({"name": node.name, "scale": scale, "rotation": rotation, "translation": translation});
        if !children.is_empty() {
            json["children"] = children.into();
        }
        // Copies share a mesh, unless each has blend shapes of its own to set.
        let parts: Vec<_> = node.parts.iter().map(|part| (part.geometry, part.material)).collect();
        if let Some(&mesh) = known.get(&parts) {
            json["mesh"] = Value::from(mesh);
        } else if !parts.is_empty() {
            if scene.geometries[parts[0].0].morphs.is_empty() {
                known.insert(parts, meshes.len());
            }
            let parts = node.parts.iter().map(|part| {
                let mut json = geometries[part.geometry].clone();
                json["material"] = part.material.into();
                json
            });
            json["mesh"] = meshes.len().into();
            let mut mesh = json!({"primitives": parts.collect::<Value>()});
            let morphs = &scene.geometries[node.parts[0].geometry].morphs;
            if !morphs.is_empty() {
                let names: Vec<&str> = morphs.iter().map(|morph| morph.name.as_str()).collect();
                mesh["extras"] = json!({"targetNames": names});
            }
            meshes.push(mesh);
        }
        roots.extend(node.parent.is_none().then_some(index));
        nodes.push(json);
    }
    let images: Value = (scene.images.iter())
        .map(|image| match &image.uri {
            Some(uri) => json!({"uri": uri}),
            None => {
                let kind = if image.bytes.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" };
                json!({"name": image.name, "bufferView": binary.view(&image.bytes), "mimeType": kind})
            }
        })
        .collect();
    let mut looks = Looks::default();
    let materials: Value =
        scene.materials.iter().map(|(name, look)| looks.material(name, look)).collect();
    let mut json = json!({
        "asset": {"version": "2.0", "generator": "Wold"},
        "scene": 0,
        "scenes": scenes(&roots),
        "extensionsUsed": looks.extensions,
        "nodes": nodes,
        "meshes": meshes,
        "materials": materials,
        "textures": looks.textures,
        "samplers": looks.samplers,
        "images": images,
        "accessors": binary.accessors,
        "bufferViews": binary.views,
        "buffers": [{"byteLength": binary.bytes.len()}],
    });
    if let Some(members) = json.as_object_mut() {
        members.retain(|_, value| value.as_array().is_none_or(|list| !list.is_empty()));
    }
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [total, text_length, data_length] =
        [28 + text.len() + binary.bytes.len(), text.len(), binary.bytes.len()]
            .map(|length| (length as u32).to_le_bytes());
    [
        b"glTF\x02\0\0\0",
        &total[..],
        &text_length,
        b"JSON",
        &text,
        &data_length,
        b"BIN\0",
        &binary.bytes,
    ]
    .concat()
}

impl Binary {
    fn primitive(&mut self, geometry: &Geometry) -> Value {
        let positions = self.accessor(bytemuck::cast_slice(&geometry.positions), 5126, 3);
        let [low, high] = geometry.bounds();
        (self.accessors[positions]["min"], self.accessors[positions]["max"]) =
            (json!(low), json!(high));
        let mut attributes = json!({"POSITION": positions});
        let others = [
            ("NORMAL", geometry.normals.as_flattened(), 3),
            ("TEXCOORD_0", geometry.uvs[0].as_flattened(), 2),
            ("TEXCOORD_1", geometry.uvs[1].as_flattened(), 2),
            ("TANGENT", geometry.tangents.as_flattened(), 4),
            ("COLOR_0", geometry.colors.as_flattened(), 4),
        ];
        for (name, values, width) in others.into_iter().filter(|(_, values, _)| !values.is_empty())
        {
            attributes[name] = self.accessor(bytemuck::cast_slice(values), 5126, width).into();
        }
        let mut json = json!({"attributes": attributes, "indices": self.accessor(bytemuck::cast_slice(&geometry.indices), 5125, 1)});
        if !geometry.morphs.is_empty() {
            json["targets"] = geometry.morphs.iter().map(|morph| self.target(morph)).collect();
        }
        json
    }

    fn target(&mut self, morph: &Morph) -> Value {
        (["POSITION", "NORMAL", "TANGENT"].into_iter().zip(&morph.offsets))
            .filter(|(_, offsets)| !offsets.is_empty())
            .map(|(name, offsets)| (name, self.sparse_accessor(offsets)))
            .collect()
    }

    /// Stores only the offsets that are not zero, since a morph leaves most vertices alone.
    fn sparse_accessor(&mut self, offsets: &[[f32; 3]]) -> usize {
        // glTF has no empty sparse accessor, so the first is always kept.
        let (indices, values): (Vec<u32>, Vec<[f32; 3]>) = ((0..).zip(offsets.iter().copied()))
            .filter(|&(index, offset)| index == 0 || offset != [0.0; 3])
            .unzip();
        let [low, high] = [f32::min, f32::max].map(|pick| {
            [0, 1, 2].map(|axis| offsets.iter().map(|offset| offset[axis]).reduce(pick))
        });
        let sparse = json!({
            "count": indices.len(),
            "indices": {"bufferView": self.view(bytemuck::cast_slice(&indices)), "componentType": 5125},
            "values": {"bufferView": self.view(bytemuck::cast_slice(&values))},
        });
        self.accessors.push(json!({"componentType": 5126, "type": "VEC3", "count": offsets.len(), "min": low, "max": high, "sparse": sparse}));
        self.accessors.len() - 1
    }

    /// `component` is glTF's number for a type of four bytes.
    fn accessor(&mut self, bytes: &[u8], component: u32, width: usize) -> usize {
        let (view, kind) = (self.view(bytes), ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1]);
        self.accessors.push(json!({"bufferView": view, "componentType": component, "type": kind, "count": bytes.len() / 4 / width}));
        self.accessors.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        self.views
            .push(json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()}));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }
}
