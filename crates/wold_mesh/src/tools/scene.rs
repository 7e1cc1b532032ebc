//! Reads a glTF scene's nodes, skins and animations.

use std::collections::BTreeMap;

use glam::{Mat4, Quat, Vec3};
use gltf::animation::Property;
use gltf::json::validation::Checked::Invalid;
use gltf::khr_lights_punctual::Kind;
use gltf::{Document, Mesh};

use super::accessor::{floats, vectors};
use super::{Checked, Scene, materials, primitive};
use crate::{Animation, Channel, Interpolation, Light, LightKind, Node, Part, Skin, Track};

/// Bevy's limit.
const MAX_JOINTS: usize = 256;

struct Reader<'a> {
    buffers: &'a [Vec<u8>],
    scene: Scene,
    /// Each of these leads from what the file numbers to its index in the scene.
    nodes: BTreeMap<usize, usize>,
    geometries: BTreeMap<(usize, usize, usize), usize>,
    materials: BTreeMap<(Option<usize>, bool), usize>,
    images: Vec<usize>,
    skins: Vec<gltf::Skin<'a>>,
}

/// The default scene with no images yet, and the file's index of each image that it needs.
pub(super) fn read(document: &Document, buffers: &[Vec<u8>]) -> Checked<(Scene, Vec<usize>)> {
    let mut reader = Reader {
        buffers,
        scene: Scene::default(),
        nodes: BTreeMap::new(),
        geometries: BTreeMap::new(),
        materials: BTreeMap::new(),
        images: Vec::new(),
        skins: Vec::new(),
    };
    let scene =
        document.default_scene().or_else(|| document.scenes().next()).ok_or("it has no scene")?;
    let mut unread: Vec<_> = scene.nodes().map(|root| (root, None, false)).collect();
    unread.reverse();
    while let Some((node, parent, is_mirrored)) = unread.pop() {
        let index = reader.scene.model.nodes.len();
        if reader.nodes.insert(node.index(), index).is_some() {
            return Err(format!("node {} is its own ancestor, or has two parents", node.index()));
        }
        let is_mirrored =
            is_mirrored ^ (Vec3::from(node.transform().decomposed().2).element_product() < 0.0);
        let read = reader.node(&node, is_mirrored)?;
        reader.scene.model.nodes.push(Node { parent, ..read });
        let first_child = unread.len();
        unread.extend(node.children().map(|child| (child, Some(index), is_mirrored)));
        unread[first_child..].reverse();
    }
    reader.scene.model.skins =
        reader.skins.iter().map(|skin| reader.skin(skin)).collect::<Checked<_>>()?;
    reader.scene.model.animations = document
        .animations()
        .map(|clip| reader.animation(document, &clip))
        .collect::<Checked<_>>()?;
    Ok((reader.scene, reader.images))
}

impl<'a> Reader<'a> {
    fn node(&mut self, node: &gltf::Node<'a>, is_mirrored: bool) -> Checked<Node> {
        let (translation, rotation, scale) = node.transform().decomposed();
        let rotation =
            glam::Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
        let name = node.name().filter(|name| !name.is_empty());
        let mut read =
            Node::new(name.map_or_else(|| format!("GltfNode{}", node.index()), str::to_owned));
        read.transform = (scale.into(), rotation, translation.into());
        if !(read.transform.0.abs().max(read.transform.2.abs()).cmplt(Vec3::splat(1e7))).all() {
            return Err(format!("node {} has an absurd transform", node.index()));
        }
        read.light = node.light().and_then(|light| {
            let kind = match light.kind() {
                // Each copy of the model would add a sun to the whole world.
                Kind::Directional => return None,
                Kind::Point => LightKind::Point,
                Kind::Spot { inner_cone_angle, outer_cone_angle } => {
                    LightKind::Spot([inner_cone_angle, outer_cone_angle])
                }
            };
            Some(Light {
                kind,
                color: light.color(),
                candela: light.intensity(),
                range: light.range(),
            })
        });
        let Some(mesh) = node.mesh() else { return Ok(read) };
        if super::solids::is_collider(&read.name) {
            let parts = mesh.primitives().map(|part| primitive::read(&part, &[], 0, self.buffers));
            self.scene
                .colliders
                .push((self.scene.model.nodes.len(), parts.collect::<Checked<_>>()?));
            return Ok(read);
        }
        let joints = node.skin().map_or(0, |skin| skin.joints().count());
        if joints > MAX_JOINTS {
            return Err(format!("a skin has {joints} joints, and the limit is {MAX_JOINTS}"));
        }
        read.skin = node.skin().map(|skin| {
            self.skins.iter().position(|known| known.index() == skin.index()).unwrap_or_else(|| {
                self.skins.push(skin);
                self.skins.len() - 1
            })
        });
        read.parts = self.parts(&mesh, joints, is_mirrored)?;
        let morphs =
            read.parts.iter().map(|part| self.scene.geometries[part.geometry].morphs.len()).max();
        read.morph_weights = node.weights().or(mesh.weights()).unwrap_or_default().to_vec();
        read.morph_weights.resize(morphs.unwrap_or(0), 0.0);
        Ok(read)
    }

    fn parts(&mut self, mesh: &Mesh, joints: usize, is_mirrored: bool) -> Checked<Vec<Part>> {
        let extras = mesh
            .extras()
            .as_ref()
            .and_then(|extras| serde_json::from_str::<serde_json::Value>(extras.get()).ok());
        let names: Option<Vec<String>> = extras
            .and_then(|extras| serde_json::from_value(extras.get("targetNames")?.clone()).ok());
        let (Scene { geometries, materials, .. }, mut parts) = (&mut self.scene, Vec::new());
        for part in mesh.primitives() {
            let key = (mesh.index(), part.index(), joints);
            if !self.geometries.contains_key(&key) {
                let geometry = primitive::read(
                    &part,
                    names.as_deref().unwrap_or_default(),
                    joints,
                    self.buffers,
                )?;
                if geometry.indices.is_empty() {
                    continue;
                }
                self.geometries.insert(key, geometries.len());
                geometries.push(geometry);
            }
            let source = part.material();
            let material =
                *self.materials.entry((source.index(), is_mirrored)).or_insert_with(|| {
                    let material = materials::read(&source, is_mirrored, |image| {
                        self.images.iter().position(|&known| known == image).unwrap_or_else(|| {
                            self.images.push(image);
                            self.images.len() - 1
                        })
                    });
                    materials.push((source.name().unwrap_or("material").to_owned(), material));
                    materials.len() - 1
                });
            parts.push(Part { geometry: self.geometries[&key], material });
        }
        Ok(parts)
    }

    fn skin(&self, skin: &gltf::Skin) -> Checked<Skin> {
        let matrices = skin
            .inverse_bind_matrices()
            .map(|matrices| vectors::<16>(&matrices, self.buffers))
            .transpose()?;
        let joints = skin.joints().enumerate().map(|(index, joint)| {
            let node =
                self.nodes.get(&joint.index()).ok_or("a skin has a joint outside the scene")?;
            let matrix = matrices.as_ref().and_then(|matrices| matrices.get(index));
            Ok((*node, matrix.map_or(Mat4::IDENTITY, Mat4::from_cols_array)))
        });
        Ok(Skin { joints: joints.collect::<Checked<_>>()? })
    }

    fn animation(&self, document: &Document, clip: &gltf::Animation) -> Checked<Animation> {
        let mut channels = Vec::new();
        for (channel, json) in
            clip.channels().zip(&document.as_json().animations[clip.index()].channels)
        {
            // The library's validation passes over targets.
            let Some(&node) = self
                .nodes
                .get(&json.target.node.value())
                .filter(|_| !matches!(json.target.path, Invalid))
            else {
                continue;
            };
            let (track, width) = match channel.target().property() {
                Property::Translation => (Track::Translation, 3),
                Property::Rotation => (Track::Rotation, 4),
                Property::Scale => (Track::Scale, 3),
                Property::MorphTargetWeights => {
                    (Track::Weights, self.scene.model.nodes[node].morph_weights.len())
                }
            };
            let (interpolation, per_key) = match channel.sampler().interpolation() {
                gltf::animation::Interpolation::Step => (Interpolation::Step, 1),
                gltf::animation::Interpolation::Linear => (Interpolation::Linear, 1),
                gltf::animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
            };
            let times = floats(&channel.sampler().input(), self.buffers)?;
            let values = floats(&channel.sampler().output(), self.buffers)?;
            if width == 0 || times.is_empty() {
                continue;
            } else if values.len() != times.len() * width * per_key {
                return Err(format!(
                    "animation {} has more or fewer values than keyframes",
                    clip.index()
                ));
            }
            channels.push(Channel { node, track, interpolation, times, values });
        }
        let name = clip.name().filter(|name| !name.is_empty());
        Ok(Animation {
            name: name.map_or_else(|| format!("Animation{}", clip.index()), str::to_owned),
            channels,
        })
    }
}
