//! A tree of nodes, with its skins and animations.

use glam::{Mat4, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A glTF scene, less its geometry and materials, which it names by index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// Each comes after its parent.
    pub nodes: Vec<Node>,
    /// Its skeletons.
    pub skins: Vec<Skin>,
    /// Its clips.
    pub animations: Vec<Animation>,
}

/// A place in a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Never empty.
    pub name: String,
    /// An index into the nodes.
    pub parent: Option<usize>,
    /// Scale, rotation and translation, relative to the parent.
    pub transform: (Vec3, Quat, Vec3),
    /// What is drawn there.
    pub parts: Vec<Part>,
    /// The index of the skin that bends those parts.
    pub skin: Option<usize>,
    /// One for each of those parts' morphs.
    pub morph_weights: Vec<f32>,
    /// What shines there.
    pub light: Option<Light>,
}

/// Geometry with a material, both by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// What is drawn.
    pub geometry: usize,
    /// How it looks.
    pub material: usize,
}

/// A skeleton.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skin {
    /// Each joint's node and inverse bind matrix.
    pub joints: Vec<(usize, Mat4)>,
}

/// A lamp.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Light {
    /// Which way it shines.
    pub kind: LightKind,
    /// Red, green and blue.
    pub color: [f32; 3],
    /// How bright.
    pub candela: f32,
    /// In metres.
    pub range: Option<f32>,
}

/// Which way a [`Light`] shines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LightKind {
    /// Every way.
    Point,
    /// Along −z, fading between two angles in radians.
    Spot([f32; 2]),
}

/// A clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Animation {
    /// Never empty.
    pub name: String,
    /// What it moves.
    pub channels: Vec<Channel>,
}

/// The keyframes of one property of one node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// An index into the nodes.
    pub node: usize,
    /// Which property.
    pub track: Track,
    /// What lies between keyframes.
    pub interpolation: Interpolation,
    /// In seconds.
    pub times: Vec<f32>,
    /// Laid out as in glTF.
    pub values: Vec<f32>,
}

/// A property that can be animated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Track {
    /// Three numbers.
    Translation,
    /// A quaternion.
    Rotation,
    /// Three numbers.
    Scale,
    /// A number for each morph.
    Weights,
}

/// What lies between keyframes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interpolation {
    /// The earlier one.
    Step,
    /// A straight line.
    Linear,
    /// A spline, with a tangent before and after each value.
    Cubic,
}

impl Node {
    /// A root at the model's origin, with nothing on it.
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
        let mut all: Vec<Mat4> = Vec::with_capacity(self.nodes.len());
        for Node { parent, transform: (scale, rotation, translation), .. } in &self.nodes {
            let own = Mat4::from_scale_rotation_translation(*scale, *rotation, *translation);
            all.push(parent.map_or(own, |parent| all[parent] * own));
        }
        all
    }

    /// Each node's parts, with where they are at rest. A skin's joints place its mesh, whatever its node does.
    #[cfg(feature = "tools")]
    pub(crate) fn resting_parts(&self) -> impl Iterator<Item = (Mat4, Part)> {
        let transforms = self.model_from_nodes();
        self.nodes.iter().enumerate().flat_map(move |(index, node)| {
            let first_joint = node.skin.and_then(|skin| self.skins[skin].joints.first());
            let transform = first_joint
                .map_or(transforms[index], |&(joint, unbind)| transforms[joint] * unbind);
            node.parts.iter().map(move |&part| (transform, part))
        })
    }
}
