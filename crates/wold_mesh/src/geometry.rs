//! Vertices and indices.

use glam::{Mat3, Mat4, Vec3};
use serde::{Deserialize, Serialize};

/// The kind of primitive that a mesh's indices list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topology {
    /// Three indices for each triangle, anticlockwise from the front.
    #[default]
    Triangles,
    /// Two indices for each line.
    Lines,
    /// One index for each point.
    Points,
}

/// The vertices and indices of one draw call. Each attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    /// The kind of primitive that `indices` lists.
    pub topology: Topology,
    /// The index buffer.
    pub indices: Vec<u32>,
    /// Vertex positions, in metres.
    pub positions: Vec<[f32; 3]>,
    /// Vertex normals, of unit length.
    pub normals: Vec<[f32; 3]>,
    /// Vertex tangents, with the handedness last, as in glTF.
    pub tangents: Vec<[f32; 4]>,
    /// Two sets of texture coordinates.
    pub uvs: [Vec<[f32; 2]>; 2],
    /// Vertex colours, as linear RGBA.
    pub colors: Vec<[f32; 4]>,
    /// The four joints that move each vertex, as indices into a skin's joints.
    pub joints: Vec<[u16; 4]>,
    /// The weight of each of a vertex's four joints.
    pub weights: Vec<[f32; 4]>,
    /// The morph targets.
    pub morphs: Vec<Morph>,
}

/// A morph target, or blend shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Morph {
    /// The target's name, which may be empty.
    pub name: String,
    /// What the target adds to each vertex's position, normal and tangent, in that order. Each list
    /// may be empty.
    pub offsets: [Vec<[f32; 3]>; 3],
}

/// One level of detail of a mesh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LodLevel<T> {
    /// The geometric error: the most metres by which this level strays from the original.
    pub error: f32,
    /// The mesh that is drawn at this level.
    pub shape: T,
}

impl Geometry {
    /// The minimum and maximum corner of the bounding box.
    pub fn bounds(&self) -> [Vec3; 2] {
        let mut low = Vec3::INFINITY;
        let mut high = Vec3::NEG_INFINITY;
        for &position in &self.positions {
            low = low.min(position.into());
            high = high.max(position.into());
        }
        [low, high]
    }

    /// Whether there are few enough vertices for a 16-bit index buffer.
    pub fn fits_u16_indices(&self) -> bool {
        self.positions.len() < usize::from(u16::MAX)
    }

    /// The bytes of memory that a renderer holds for this geometry.
    pub fn bytes(&self) -> u64 {
        /// The 32-bit words that Bevy holds for one vertex of one morph target.
        const MORPH_WORDS: usize = 12;

        let vertex_words = 3 * (self.positions.len() + self.normals.len())
            + 2 * (self.uvs[0].len() + self.uvs[1].len() + self.joints.len())
            + 4 * (self.tangents.len() + self.colors.len() + self.weights.len())
            + MORPH_WORDS * self.morphs.len() * self.positions.len();
        let index_size = if self.fits_u16_indices() { 2 } else { 4 };
        let gpu_bytes = (4 * vertex_words + self.indices.len() * index_size) as u64;
        // A morphed mesh stays in main memory too, where games look up its targets' names.
        if self.morphs.is_empty() { gpu_bytes } else { 2 * gpu_bytes }
    }

    /// Reverses the order of each triangle's corners.
    ///
    /// A negative scale reverses it on screen, so a mirrored mesh needs this to keep its front faces.
    pub fn reverse_winding(&mut self) {
        if self.topology == Topology::Triangles {
            for triangle in self.indices.as_chunks_mut::<3>().0 {
                triangle.swap(1, 2);
            }
        }
    }

    /// Moves each vertex as its joints do, with these matrices, and leaves the geometry unskinned.
    pub fn apply_skin(&mut self, joint_matrices: &[Mat4]) {
        let joints = std::mem::take(&mut self.joints);
        let weights = std::mem::take(&mut self.weights);
        for (vertex, (joints, weights)) in joints.into_iter().zip(weights).enumerate() {
            let mut matrix = Mat4::ZERO;
            for (joint, weight) in joints.into_iter().zip(weights) {
                matrix +=
                    *joint_matrices.get(usize::from(joint)).unwrap_or(&Mat4::IDENTITY) * weight;
            }
            if let Some(position) = self.positions.get_mut(vertex) {
                *position = matrix.transform_point3((*position).into()).into();
            }
            if let Some(normal) = self.normals.get_mut(vertex) {
                let normal_matrix = Mat3::from_mat4(matrix).inverse().transpose();
                *normal = (normal_matrix * Vec3::from(*normal)).normalize_or(Vec3::Y).into();
            }
            if let Some(tangent) = self.tangents.get_mut(vertex) {
                let direction = matrix.transform_vector3(Vec3::from_slice(tangent));
                *tangent = direction.normalize_or(Vec3::X).extend(tangent[3]).into();
            }
        }
    }

    /// A copy that has the vertices which `order` lists, in that order, and the given `indices`.
    #[must_use]
    pub fn gather(&self, order: &[u32], indices: Vec<u32>) -> Self {
        fn pick<T: Copy>(values: &[T], order: &[u32]) -> Vec<T> {
            order.iter().filter_map(|&index| values.get(index as usize).copied()).collect()
        }
        let gather_morph = |morph: &Morph| Morph {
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
            morphs: self.morphs.iter().map(gather_morph).collect(),
        }
    }
}
