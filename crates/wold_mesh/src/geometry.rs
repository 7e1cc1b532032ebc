//! Vertices and indices.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// What the indices make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topology {
    /// Three indices each, anticlockwise from the front.
    #[default]
    Triangles,
    /// Two indices each.
    Lines,
    /// One index each.
    Points,
}

/// What one draw takes. Each attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    /// What the indices make.
    pub topology: Topology,
    /// Into the attributes.
    pub indices: Vec<u32>,
    /// In metres.
    pub positions: Vec<[f32; 3]>,
    /// Of unit length.
    pub normals: Vec<[f32; 3]>,
    /// With the handedness last, as in glTF.
    pub tangents: Vec<[f32; 4]>,
    /// Two sets of texture coordinates.
    pub uvs: [Vec<[f32; 2]>; 2],
    /// Linear, with alpha.
    pub colors: Vec<[f32; 4]>,
    /// Indices into a skin's joints.
    pub joints: Vec<[u16; 4]>,
    /// The pull of each of those joints.
    pub weights: Vec<[f32; 4]>,
    /// Blend shapes.
    pub morphs: Vec<Morph>,
}

/// A blend shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Morph {
    /// It may be empty.
    pub name: String,
    /// What it adds to each vertex's position, normal and tangent. Each may be empty.
    pub offsets: [Vec<[f32; 3]>; 3],
}

/// One level of detail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level<T> {
    /// The most metres by which it strays from the original.
    pub error: f32,
    /// What is drawn.
    pub shape: T,
}

impl Geometry {
    /// The least and greatest corner of its positions.
    pub fn bounds(&self) -> [Vec3; 2] {
        let none = [Vec3::INFINITY, Vec3::NEG_INFINITY];
        (self.positions.iter().copied().map(Vec3::from))
            .fold(none, |[low, high], at| [low.min(at), high.max(at)])
    }

    /// Whether its indices fit in 16 bits.
    pub fn is_small(&self) -> bool {
        self.positions.len() < usize::from(u16::MAX)
    }

    /// The bytes that a renderer holds for it.
    pub fn bytes(&self) -> u64 {
        let floats = 3 * (self.positions.len() + self.normals.len())
            + 2 * (self.uvs[0].len() + self.uvs[1].len() + self.joints.len())
            + 4 * (self.tangents.len() + self.colors.len() + self.weights.len())
            + 12 * self.morphs.len() * self.positions.len();
        let once = 4 * floats + self.indices.len() * if self.is_small() { 2 } else { 4 };
        // A morphed mesh stays in main memory too, where games look up its shapes' names.
        once as u64 * if self.morphs.is_empty() { 1 } else { 2 }
    }

    /// The vertices that `order` lists, under new indices.
    #[must_use]
    pub fn gather(&self, order: &[u32], indices: Vec<u32>) -> Self {
        fn pick<T: Copy>(values: &[T], order: &[u32]) -> Vec<T> {
            order.iter().filter_map(|&index| values.get(index as usize).copied()).collect()
        }
        let morph = |morph: &Morph| Morph {
            name: morph.name.clone(),
            offsets: morph.offsets.each_ref().map(|offsets| pick(offsets, order)),
        };
        Self {
            topology: self.topology,
            indices,
            positions: pick(&self.positions, order),
            normals: pick(&self.normals, order),
            tangents: pick(&self.tangents, order),
            uvs: self.uvs.each_ref().map(|uvs| pick(uvs, order)),
            colors: pick(&self.colors, order),
            joints: pick(&self.joints, order),
            weights: pick(&self.weights, order),
            morphs: self.morphs.iter().map(morph).collect(),
        }
    }
}
