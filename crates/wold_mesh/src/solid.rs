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

impl Solid {
    /// The shape as a mirror across the plane x = 0 shows it.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        let mirror = |point: &Vec3| point.with_x(-point.x);
        match self {
            Self::Box { centre, size } => Self::Box { centre: mirror(centre), size: *size },
            Self::Hull(points) => Self::Hull(points.iter().map(mirror).collect()),
            Self::Mesh { positions, triangles } => Self::Mesh {
                positions: positions.iter().map(mirror).collect(),
                triangles: triangles.iter().map(|&[a, b, c]| [a, c, b]).collect(),
            },
        }
    }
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
    /// The meshes of the model's nodes that are named as colliders, such as `wall-col` or `UCX_wall`.
    Authored,
}
