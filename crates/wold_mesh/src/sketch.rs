//! A model as it looks from far away.

use serde::{Deserialize, Serialize};

/// A few flat-coloured triangles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sketch {
    /// In metres.
    pub positions: Vec<[f32; 3]>,
    /// Each one's corners, and the square root of its linear colour.
    pub triangles: Vec<([u16; 3], [u8; 3])>,
}
