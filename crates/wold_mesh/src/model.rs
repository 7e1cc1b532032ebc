//! A tree of nodes, with its skins and animations.

use glam::{Mat4, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A glTF scene, less its geometry and materials, which it names by index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The node tree, flattened so that each node comes after its parent.
    pub nodes: Vec<Node>,
    /// The skeletons that nodes name by index.
    pub skins: Vec<Skin>,
    /// The animation clips.
    pub animations: Vec<Animation>,
}

/// A node in a model's tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// The node's name, which is never empty.
    pub name: String,
    /// The index of the parent node, or `None` for a root.
    pub parent: Option<usize>,
    /// Scale, rotation and translation, relative to the parent.
    pub transform: (Vec3, Quat, Vec3),
    /// The mesh primitives that are drawn at this node.
    pub parts: Vec<MeshPrimitive>,
    /// The index of the skin that deforms this node's mesh.
    pub skin: Option<usize>,
    /// The default weight of each morph target of this node's mesh.
    pub morph_weights: Vec<f32>,
    /// The light at this node.
    pub light: Option<Light>,
}

/// One geometry that is drawn with one material, as a glTF primitive is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MeshPrimitive {
    /// The index of the geometry.
    pub geometry: usize,
    /// The index of the material.
    pub material: usize,
}

/// A skeleton that deforms a mesh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skin {
    /// Each joint's node and inverse bind matrix.
    pub joints: Vec<(usize, Mat4)>,
}

/// A point light or a spot light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Light {
    /// Whether it is a point light or a spot light.
    pub kind: LightKind,
    /// The colour, as linear RGB.
    pub color: [f32; 3],
    /// The luminous intensity.
    pub candela: f32,
    /// The metres beyond which the light has no effect, if the file says.
    pub range: Option<f32>,
}

/// The directions in which a [`Light`] shines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LightKind {
    /// In every direction.
    Point,
    /// Along −z, fading from the inner to the outer cone angle, both in radians.
    Spot([f32; 2]),
}

/// An animation clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Animation {
    /// The clip's name, which is never empty.
    pub name: String,
    /// The keyframes of each property that the clip moves.
    pub channels: Vec<Channel>,
}

/// The keyframes of one property of one node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// The index of the animated node.
    pub node: usize,
    /// The animated property.
    pub track: Track,
    /// How values between keyframes are found.
    pub interpolation: Interpolation,
    /// The time of each keyframe, in seconds.
    pub times: Vec<f32>,
    /// The keyframes' values, laid out as in glTF.
    pub values: Vec<f32>,
}

/// A property of a node that can be animated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Track {
    /// The translation: three numbers for each keyframe.
    Translation,
    /// The rotation: a quaternion for each keyframe.
    Rotation,
    /// The scale: three numbers for each keyframe.
    Scale,
    /// The morph weights: a number for each morph target, for each keyframe.
    Weights,
}

/// How an animation's values between keyframes are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interpolation {
    /// The earlier keyframe's value holds until the next.
    Step,
    /// Values are interpolated linearly.
    Linear,
    /// Values follow a cubic spline, with a tangent stored before and after each value.
    Cubic,
}

impl Node {
    /// A root node at the model's origin, with no mesh or light.
    pub fn new(name: String) -> Self {
        Self {
            name,
            parent: None,
            transform: (Vec3::ONE, Quat::IDENTITY, Vec3::ZERO),
            parts: Vec::new(),
            skin: None,
            morph_weights: Vec::new(),
            light: None,
        }
    }
}

impl Model {
    /// Each node's transform, relative to the model.
    pub fn model_from_nodes(&self) -> Vec<Mat4> {
        let mut transforms: Vec<Mat4> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let (scale, rotation, translation) = node.transform;
            let parent_from_node =
                Mat4::from_scale_rotation_translation(scale, rotation, translation);
            transforms.push(match node.parent {
                Some(parent) => transforms[parent] * parent_from_node,
                None => parent_from_node,
            });
        }
        transforms
    }

    /// The transform of each node's mesh in the rest pose, relative to the model.
    ///
    /// A skin's joints place its mesh, whatever the transform of the mesh's own node.
    pub fn model_from_meshes(&self) -> Vec<Mat4> {
        let transforms = self.model_from_nodes();
        let of_mesh = |(node, &own_transform): (&Node, &Mat4)| match node
            .skin
            .and_then(|skin| self.skins[skin].joints.first())
        {
            Some(&(joint, inverse_bind)) => transforms[joint] * inverse_bind,
            None => own_transform,
        };
        self.nodes.iter().zip(&transforms).map(of_mesh).collect()
    }

    /// Whether each node's mesh is mirrored by a negative scale within the model.
    pub fn mirrored_meshes(&self) -> Vec<bool> {
        // The matrices' own determinants could underflow, in a quantized model.
        let is_mirrored = |transform: &Mat4| transform.as_dmat4().determinant() < 0.0;
        self.model_from_meshes().iter().map(is_mirrored).collect()
    }
}

impl Skin {
    /// The matrix by which each joint moves vertices, given each node's transform relative to the model.
    pub fn joint_matrices(&self, model_from_nodes: &[Mat4]) -> Vec<Mat4> {
        self.joints
            .iter()
            .map(|&(node, inverse_bind)| model_from_nodes[node] * inverse_bind)
            .collect()
    }
}
