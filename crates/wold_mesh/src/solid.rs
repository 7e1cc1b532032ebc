//! The collision shapes of models.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// One shape of a model's collider, in metres from the model's origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Solid {
    /// A box along the model's axes.
    Box {
        /// The centre of the box.
        centre: Vec3,
        /// The full length of the box along each axis.
        size: Vec3,
    },
    /// The convex hull of some points.
    Hull(Vec<Vec3>),
    /// A triangle mesh, which is hollow.
    Mesh {
        /// The positions of the vertices.
        positions: Vec<Vec3>,
        /// Each triangle's vertex indices, anticlockwise from outside.
        triangles: Vec<[u32; 3]>,
    },
}

/// Which collider a model gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Collision {
    /// No collider.
    None,
    /// The model's bounding box.
    Box,
    /// The model's convex hull.
    Hull,
    /// The model's triangles, simplified.
    Mesh,
    /// The meshes of the model's nodes whose names end in `-col`.
    Authored,
}
