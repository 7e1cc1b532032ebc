//! The proxy mesh, which stands for a model that is far away.

use serde::{Deserialize, Serialize};

/// A proxy mesh: a whole model as a few flat-coloured triangles, with no textures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProxyMesh {
    /// Vertex positions, in metres from the model's origin.
    pub positions: Vec<[f32; 3]>,
    /// Each triangle's vertex indices, and the square root of its linear RGB colour.
    pub triangles: Vec<([u16; 3], [u8; 3])>,
}
