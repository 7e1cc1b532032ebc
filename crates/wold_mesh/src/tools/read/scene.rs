//! Reads a glTF scene's node tree, with the meshes, materials and skins that it uses.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Mat4, Quat, Vec3};
use gltf::Document;
use gltf::khr_lights_punctual::Kind;

use super::accessor::read_vectors;
use super::animation::read_animation;
use super::buffers::Buffers;
use super::derived_images::ImageRecipe;
use super::document::ParsedFile;
use super::instancing::{read_instances, unit_rotation};
use super::meshes::MeshReader;
use super::warnings::Warnings;
use super::{MAX_METRES, ReadResult, vrm};
use crate::tools::conventions::ColliderName;
use crate::tools::{AuthoredCollider, Scene};
use crate::{Light, LightKind, Model, Node, Skin};

/// A scene whose images have yet to be made.
pub(super) struct SceneWithoutImages {
    pub scene: Scene,
    /// How to make each image that the scene's materials name.
    pub images: Vec<ImageRecipe>,
    pub warnings: Warnings,
}

/// Reads the default scene.
pub(super) fn read_scene(file: &ParsedFile, buffers: &Buffers) -> ReadResult<SceneWithoutImages> {
    let mut reader = SceneReader::new(file, buffers);
    reader.add_node_tree()?;

    // Godot draws a `-col` node. Where nothing else is drawn, that must be what the artist meant.
    let draws_nothing = reader.model.nodes.iter().all(|node| node.parts.is_empty());
    if draws_nothing && !reader.colliders.is_empty() {
        reader = SceneReader { draws_colliders: true, ..SceneReader::new(file, buffers) };
        reader.add_node_tree()?;
    }

    // Skins and animations refer to nodes, so they are read once every node has its index.
    for skin in &reader.used_skins {
        let skin = reader.read_skin(skin)?;
        reader.model.skins.push(skin);
    }
    let SceneReader { mut model, colliders, meshes, node_indices, .. } = reader;
    let document = &file.document;
    for clip in document.animations() {
        let animation = read_animation(document, &clip, &model.nodes, &node_indices, buffers)?;
        model.animations.push(animation);
    }
    let MeshReader { geometries, materials, images, warnings, .. } = meshes;
    let scene = Scene { model, geometries, materials, colliders, ..Scene::default() };
    Ok(SceneWithoutImages { scene, images, warnings })
}

/// A scene that is being read, and where each node and skin of the file has gone in it.
struct SceneReader<'a> {
    file: &'a ParsedFile,
    buffers: &'a Buffers,
    meshes: MeshReader<'a>,
    model: Model,
    colliders: Vec<AuthoredCollider>,
    /// Whether the colliders that Godot would draw are drawn.
    draws_colliders: bool,
    /// Each node's index in the scene, by its index in the file.
    node_indices: BTreeMap<usize, usize>,
    /// The file's skin for each one that the scene's nodes name.
    used_skins: Vec<gltf::Skin<'a>>,
    instance_count: usize,
}

/// What a node takes from its parent.
#[derive(Clone, Copy, Default)]
struct Inherited {
    /// The parent's index in the scene.
    parent: Option<usize>,
    /// Whether `KHR_node_visibility` hides the node.
    is_hidden: bool,
    /// The kind of collider that the node's name asks for. Only a node with no name inherits it,
    /// such as the one to which gltfpack moves a named node's mesh.
    collider: Option<ColliderName>,
}

impl<'a> SceneReader<'a> {
    fn new(file: &'a ParsedFile, buffers: &'a Buffers) -> Self {
        Self {
            file,
            buffers,
            meshes: MeshReader::new(file, buffers),
            model: Model::default(),
            colliders: Vec::new(),
            draws_colliders: false,
            node_indices: BTreeMap::new(),
            used_skins: Vec::new(),
            instance_count: 0,
        }
    }

    /// Adds every node, depth first. The walk has its own stack, since a file's tree may be very deep.
    fn add_node_tree(&mut self) -> ReadResult<()> {
        let mut of_roots = Inherited::default();
        if vrm::faces_backwards(&self.file.json) {
            let half_turn = Quat::from_xyzw(0.0, 1.0, 0.0, 0.0);
            let transform = (Vec3::ONE, half_turn, Vec3::ZERO);
            of_roots.parent = Some(self.push(Node { transform, ..Node::new("VRM".into()) }));
        }
        let roots = root_nodes(&self.file.document, &mut self.meshes.warnings)?;
        let mut stack: Vec<_> = roots.into_iter().rev().map(|root| (root, of_roots)).collect();
        while let Some((source, inherited)) = stack.pop() {
            let of_children = self.add_node(&source, inherited)?;

            // Children go on the stack in reverse, so that they come off in the file's order.
            let first_child = stack.len();
            stack.extend(source.children().map(|child| (child, of_children)));
            stack[first_child..].reverse();
        }
        Ok(())
    }

    /// Appends a node to the model, and returns its index.
    fn push(&mut self, node: Node) -> usize {
        self.model.nodes.push(node);
        self.model.nodes.len() - 1
    }

    /// Adds one node with its mesh and light, and returns what its children inherit.
    fn add_node(&mut self, source: &gltf::Node<'a>, inherited: Inherited) -> ReadResult<Inherited> {
        let (translation, rotation, scale) = source.transform().decomposed();
        let transform = (scale.into(), unit_rotation(rotation), translation.into());
        check_transform(transform, source)?;
        let index =
            self.push(Node { parent: inherited.parent, transform, ..Node::new(node_name(source)) });
        if self.node_indices.insert(source.index(), index).is_some() {
            return Err(format!("node {} is its own ancestor, or has two parents", source.index()));
        }

        let visibility = source.extension_value("KHR_node_visibility");
        let is_hidden =
            inherited.is_hidden || visibility.is_some_and(|own| own["visible"] == false);
        let collider = match source.name() {
            None | Some("") => inherited.collider,
            Some(name) => ColliderName::of(name),
        };
        if !is_hidden && let Some(light) = source.light() {
            self.model.nodes[index].light = read_light(light, &mut self.meshes.warnings);
        }
        if let Some(mesh) = source.mesh() {
            let holders = self.add_instances(source, index)?;
            if let Some(name) = collider {
                let geometries = self.meshes.read_shapes(&mesh)?;
                let is_convex = name.is_convex;
                self.colliders.push(AuthoredCollider {
                    nodes: holders.clone(),
                    geometries,
                    is_convex,
                });
            }
            let is_drawn = collider.is_none_or(|name| name.may_be_drawn && self.draws_colliders);
            if is_drawn && !is_hidden {
                self.attach_mesh(&holders, source, &mesh)?;
            }
        }
        Ok(Inherited { parent: Some(index), is_hidden, collider })
    }

    /// Returns the scene's nodes that hold the mesh of `source`: the one at `index`, or else a new
    /// child of that for each of its instances.
    fn add_instances(&mut self, source: &gltf::Node, index: usize) -> ReadResult<Vec<usize>> {
        let instances =
            read_instances(source, self.instance_count, &self.file.document, self.buffers)?;
        let Some(instances) = instances else { return Ok(vec![index]) };
        self.instance_count += instances.len();
        let mut holders = Vec::new();
        for (number, transform) in instances.into_iter().enumerate() {
            check_transform(transform, source)?;
            let instance = Node::new(format!("Instance{number}"));
            holders.push(self.push(Node { parent: Some(index), transform, ..instance }));
        }
        Ok(holders)
    }

    /// Gives some of the scene's nodes the skin, primitives and morph weights that `source` has with `mesh`.
    fn attach_mesh(
        &mut self,
        holders: &[usize],
        source: &gltf::Node<'a>,
        mesh: &gltf::Mesh,
    ) -> ReadResult<()> {
        let joint_count = source.skin().map_or(0, |skin| skin.joints().count());
        let parts = self.meshes.read_primitives(mesh, joint_count)?;
        let skin = source.skin().map(|skin| self.skin_index(skin));

        let morph_counts =
            parts.iter().map(|part| self.meshes.geometries[part.geometry].morphs.len());
        let mut morph_weights = source.weights().or(mesh.weights()).unwrap_or_default().to_vec();
        morph_weights.resize(morph_counts.max().unwrap_or(0), 0.0);
        for &holder in holders {
            let node = &mut self.model.nodes[holder];
            node.parts.clone_from(&parts);
            node.morph_weights.clone_from(&morph_weights);
            node.skin = skin;
        }
        Ok(())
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

/// The roots of the default scene. A file with no scene gives every node that has no parent.
fn root_nodes<'a>(
    document: &'a Document,
    warnings: &mut Warnings,
) -> ReadResult<Vec<gltf::Node<'a>>> {
    if let Some(shown) = document.default_scene().or_else(|| document.scenes().next()) {
        let is_left_out =
            |scene: gltf::Scene| scene.index() != shown.index() && scene.nodes().next().is_some();
        if document.scenes().any(is_left_out) {
            let cause = "it has several scenes, of which only the default one is shown";
            warnings.add(cause, "export each scene that you need as a file of its own");
        }
        return Ok(shown.nodes().collect());
    }
    let children: BTreeSet<usize> =
        document.nodes().flat_map(|node| node.children()).map(|child| child.index()).collect();
    let roots: Vec<_> = document.nodes().filter(|node| !children.contains(&node.index())).collect();
    if roots.is_empty() { Err("it has no scene".into()) } else { Ok(roots) }
}

/// Refuses a scale or a translation that is out of all range. An error names `node`.
fn check_transform(
    (scale, _, translation): (Vec3, Quat, Vec3),
    node: &gltf::Node,
) -> ReadResult<()> {
    if scale.abs().max(translation.abs()).cmplt(Vec3::splat(MAX_METRES)).all() {
        Ok(())
    } else {
        Err(format!("node {} has an absurd transform", node.index()))
    }
}

/// Converts a point or spot light. A directional light is left out, or each copy of the model
/// would add a sun to the whole world.
fn read_light(light: gltf::khr_lights_punctual::Light, warnings: &mut Warnings) -> Option<Light> {
    let kind = match light.kind() {
        Kind::Directional => {
            let cause =
                "it has a directional light, which is left out since a world has its own sun";
            warnings.add(cause, "export it without that light");
            return None;
        }
        Kind::Point => LightKind::Point,
        Kind::Spot { inner_cone_angle, outer_cone_angle } => {
            LightKind::Spot([inner_cone_angle, outer_cone_angle])
        }
    };
    Some(Light { kind, color: light.color(), candela: light.intensity(), range: light.range() })
}
