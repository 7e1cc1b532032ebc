//! Reads a glTF scene's node tree, with the meshes, materials and skins that it uses.

use std::collections::BTreeMap;

use glam::{Mat4, Quat, Vec3, Vec4};
use gltf::Document;
use gltf::khr_lights_punctual::Kind;
use serde_json::Value;

use super::accessor::read_vectors;
use super::animation::read_animation;
use super::material::read_material;
use super::primitive::read_geometry;
use super::{MAX_METRES, ReadResult};
use crate::tools::Scene;
use crate::tools::collider::is_collider;
use crate::{Light, LightKind, MeshPrimitive, Node, Skin};

/// The most joints that Bevy allows in a skin.
const MAX_JOINTS: usize = 256;

/// Reads the default scene without its images, and lists the file's index of each image that it needs.
pub(super) fn read_scene(
    document: &Document,
    buffers: &[Vec<u8>],
) -> ReadResult<(Scene, Vec<usize>)> {
    let source = document.default_scene().or_else(|| document.scenes().next());
    let source = source.ok_or("it has no scene")?;
    let mut reader = SceneReader { buffers, ..SceneReader::default() };
    reader.add_node_tree(&source)?;

    // Skins and animations refer to nodes, so they are read once every node has its index.
    for skin in &reader.used_skins {
        let skin = reader.read_skin(skin)?;
        reader.scene.model.skins.push(skin);
    }
    let model = &mut reader.scene.model;
    for clip in document.animations() {
        let animation =
            read_animation(document, &clip, &model.nodes, &reader.node_indices, buffers)?;
        model.animations.push(animation);
    }
    Ok((reader.scene, reader.used_images))
}

/// A scene that is being read, and where each thing in the file has gone in it.
#[derive(Default)]
struct SceneReader<'a> {
    buffers: &'a [Vec<u8>],
    scene: Scene,
    /// Each node's index in the scene, by its index in the file.
    node_indices: BTreeMap<usize, usize>,
    geometry_indices: BTreeMap<GeometryKey, usize>,
    material_indices: BTreeMap<MaterialKey, usize>,
    /// The file's index of each image that the scene's materials name.
    used_images: Vec<usize>,
    /// The file's skin for each one that the scene's nodes name.
    used_skins: Vec<gltf::Skin<'a>>,
}

/// What makes one geometry of the scene differ from another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GeometryKey {
    mesh: usize,
    primitive: usize,
    /// Joint indices are clamped to the skin, so each size of skin gets its own copy.
    joint_count: usize,
}

/// What makes one material of the scene differ from another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MaterialKey {
    /// The index in the file, or `None` for glTF's default material.
    material: Option<usize>,
    is_mirrored: bool,
}

/// A node that the walk has yet to visit.
struct PendingNode<'a> {
    source: gltf::Node<'a>,
    /// The parent's index in the scene.
    parent: Option<usize>,
    is_parent_mirrored: bool,
}

impl<'a> SceneReader<'a> {
    /// Adds every node, depth first. The walk has its own stack, since a file's tree may be very deep.
    fn add_node_tree(&mut self, scene: &gltf::Scene<'a>) -> ReadResult<()> {
        let root = |source| PendingNode { source, parent: None, is_parent_mirrored: false };
        let mut stack: Vec<PendingNode> = scene.nodes().map(root).collect();
        stack.reverse();
        while let Some(PendingNode { source, parent, is_parent_mirrored }) = stack.pop() {
            let index = self.scene.model.nodes.len();
            if self.node_indices.insert(source.index(), index).is_some() {
                let node = source.index();
                return Err(format!("node {node} is its own ancestor, or has two parents"));
            }

            let mut node = Node::new(node_name(&source));
            node.parent = parent;
            node.transform = read_transform(&source)?;
            node.light = source.light().and_then(read_light);
            let (scale, _, _) = node.transform;
            let is_mirrored = is_parent_mirrored ^ (scale.element_product() < 0.0);
            if let Some(mesh) = source.mesh() {
                if is_collider(&node.name) {
                    self.add_collider(index, &mesh)?;
                } else {
                    self.attach_mesh(&mut node, &source, &mesh, is_mirrored)?;
                }
            }
            self.scene.model.nodes.push(node);

            // Children go on the stack in reverse, so that they come off in the file's order.
            let first_child = stack.len();
            stack.extend(source.children().map(|child| PendingNode {
                source: child,
                parent: Some(index),
                is_parent_mirrored: is_mirrored,
            }));
            stack[first_child..].reverse();
        }
        Ok(())
    }

    /// Records `mesh` as the collision geometry of the scene's node at index `node`.
    fn add_collider(&mut self, node: usize, mesh: &gltf::Mesh) -> ReadResult<()> {
        let geometries = mesh
            .primitives()
            .map(|primitive| read_geometry(&primitive, &[], 0, self.buffers))
            .collect::<ReadResult<_>>()?;
        self.scene.colliders.push((node, geometries));
        Ok(())
    }

    /// Gives `node` the skin, primitives and morph weights that `source` has with `mesh`.
    fn attach_mesh(
        &mut self,
        node: &mut Node,
        source: &gltf::Node<'a>,
        mesh: &gltf::Mesh,
        is_mirrored: bool,
    ) -> ReadResult<()> {
        let joint_count = source.skin().map_or(0, |skin| skin.joints().count());
        if joint_count > MAX_JOINTS {
            return Err(format!("a skin has {joint_count} joints, and the limit is {MAX_JOINTS}"));
        }
        node.skin = source.skin().map(|skin| self.skin_index(skin));

        let morph_names = morph_names(mesh).unwrap_or_default();
        let mut morph_count = 0;
        for primitive in mesh.primitives() {
            let key = GeometryKey { mesh: mesh.index(), primitive: primitive.index(), joint_count };
            let Some(geometry) = self.geometry_index(key, &primitive, &morph_names)? else {
                continue;
            };
            let material = self.material_index(&primitive.material(), is_mirrored);
            node.parts.push(MeshPrimitive { geometry, material });
            morph_count = morph_count.max(self.scene.geometries[geometry].morphs.len());
        }
        node.morph_weights = source.weights().or(mesh.weights()).unwrap_or_default().to_vec();
        node.morph_weights.resize(morph_count, 0.0);
        Ok(())
    }

    /// The scene's index of a primitive's geometry, which is read on first use. An empty one has none.
    fn geometry_index(
        &mut self,
        key: GeometryKey,
        primitive: &gltf::Primitive,
        morph_names: &[String],
    ) -> ReadResult<Option<usize>> {
        if let Some(&index) = self.geometry_indices.get(&key) {
            return Ok(Some(index));
        }
        let geometry = read_geometry(primitive, morph_names, key.joint_count, self.buffers)?;
        if geometry.indices.is_empty() {
            return Ok(None);
        }
        let index = self.scene.geometries.len();
        self.scene.geometries.push(geometry);
        self.geometry_indices.insert(key, index);
        Ok(Some(index))
    }

    /// The scene's index of a material, which is read on first use.
    fn material_index(&mut self, source: &gltf::Material, is_mirrored: bool) -> usize {
        let key = MaterialKey { material: source.index(), is_mirrored };
        if let Some(&index) = self.material_indices.get(&key) {
            return index;
        }
        let material = read_material(source, is_mirrored, |image| self.image_index(image));
        let name = source.name().unwrap_or("material").to_owned();
        let index = self.scene.materials.len();
        self.scene.materials.push((name, material));
        self.material_indices.insert(key, index);
        index
    }

    /// The scene's index of one of the file's images, which is listed on first use.
    fn image_index(&mut self, image: usize) -> usize {
        if let Some(index) = self.used_images.iter().position(|&used| used == image) {
            return index;
        }
        self.used_images.push(image);
        self.used_images.len() - 1
    }

    /// The scene's index of one of the file's skins, which is listed on first use.
    fn skin_index(&mut self, skin: gltf::Skin<'a>) -> usize {
        if let Some(index) = self.used_skins.iter().position(|used| used.index() == skin.index()) {
            return index;
        }
        self.used_skins.push(skin);
        self.used_skins.len() - 1
    }

    fn read_skin(&self, skin: &gltf::Skin) -> ReadResult<Skin> {
        let inverse_binds = match skin.inverse_bind_matrices() {
            Some(accessor) => read_vectors::<16>(&accessor, self.buffers)?,
            None => Vec::new(),
        };
        let mut joints = Vec::new();
        for (index, joint) in skin.joints().enumerate() {
            let Some(&node) = self.node_indices.get(&joint.index()) else {
                return Err("a skin has a joint outside the scene".into());
            };
            let inverse_bind =
                inverse_binds.get(index).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
            joints.push((node, inverse_bind));
        }
        Ok(Skin { joints })
    }
}

/// A node's name. One that has none gets the name that Bevy's glTF loader would give it.
fn node_name(node: &gltf::Node) -> String {
    match node.name() {
        None | Some("") => format!("GltfNode{}", node.index()),
        Some(name) => name.to_owned(),
    }
}

/// A node's scale, rotation and translation.
fn read_transform(node: &gltf::Node) -> ReadResult<(Vec3, Quat, Vec3)> {
    let (translation, rotation, scale) = node.transform().decomposed();
    let scale = Vec3::from(scale);
    let translation = Vec3::from(translation);
    let rotation = Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
    let is_in_range = scale.abs().max(translation.abs()).cmplt(Vec3::splat(MAX_METRES)).all();
    if !is_in_range {
        return Err(format!("node {} has an absurd transform", node.index()));
    }
    Ok((scale, rotation, translation))
}

/// Converts a point or spot light. A directional light is dropped, or each copy of the model would
/// add a sun to the whole world.
fn read_light(light: gltf::khr_lights_punctual::Light) -> Option<Light> {
    let kind = match light.kind() {
        Kind::Directional => return None,
        Kind::Point => LightKind::Point,
        Kind::Spot { inner_cone_angle, outer_cone_angle } => {
            LightKind::Spot([inner_cone_angle, outer_cone_angle])
        }
    };
    Some(Light { kind, color: light.color(), candela: light.intensity(), range: light.range() })
}

/// The names of a mesh's morph targets, which exporters put in `extras.targetNames`.
fn morph_names(mesh: &gltf::Mesh) -> Option<Vec<String>> {
    let extras: Value = serde_json::from_str(mesh.extras().as_ref()?.get()).ok()?;
    serde_json::from_value(extras.get("targetNames")?.clone()).ok()
}
