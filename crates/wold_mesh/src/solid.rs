//! What things collide with.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// A part of a model's collider, in metres from the model's origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Solid {
    /// A box along the model's axes.
    Box {
        /// Its middle.
        centre: Vec3,
        /// Its sides.
        size: Vec3,
    },
    /// All that lies between some points.
    Hull(Vec<Vec3>),
    /// A surface, with nothing inside.
    Mesh {
        /// Its vertices.
        positions: Vec<Vec3>,
        /// Anticlockwise from outside.
        triangles: Vec<[u32; 3]>,
    },
}

/// Which collider a model gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Collision {
    /// None at all.
    None,
    /// A box around it.
    Box,
    /// Its convex hull.
    Hull,
    /// Its triangles, simplified.
    Mesh,
    /// Its nodes whose names end in `-col`.
    Authored,
}
