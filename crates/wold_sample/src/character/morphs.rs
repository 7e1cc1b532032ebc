//! The parts of the head that change shape, and their morph targets.

use glam::{Vec3, vec3};
use wold_mesh::{Geometry, Morph};

use super::expressions::{PAIRED, SINGLE};
use super::vertex::{FaceVertex, Role};
use crate::shape::Shape;

/// A shape with a role for each vertex.
pub(super) struct FaceMesh {
    pub(super) shape: Shape,
    pub(super) roles: Vec<Role>,
}

impl FaceMesh {
    pub(super) fn new(shape: Shape, role: Role) -> Self {
        Self { roles: vec![role; shape.positions.len()], shape }
    }

    /// Appends another mesh.
    pub(super) fn with(mut self, other: Self) -> Self {
        self.shape.join(other.shape);
        self.roles.extend(other.roles);
        self
    }

    /// The mesh as a primitive, with a morph target for each blend shape.
    pub(super) fn into_geometry(self) -> Geometry {
        let Self { shape, roles } = self;
        let vertices: Vec<FaceVertex> = shape
            .positions
            .iter()
            .zip(roles)
            .map(|(&at, role)| FaceVertex::new(at, role))
            .collect();
        let welds = shape.welds();
        let rest_normals = shape.normals_at(&shape.positions, &welds);
        let morph = |name: String, offset_of: &dyn Fn(&FaceVertex) -> Vec3| {
            let offsets: Vec<Vec3> = vertices.iter().map(offset_of).collect();
            let moved: Vec<Vec3> =
                shape.positions.iter().zip(&offsets).map(|(at, by)| *at + *by).collect();
            let normals = shape.normals_at(&moved, &welds).into_iter().zip(&rest_normals);
            let position_offsets = offsets.iter().map(Vec3::to_array).collect();
            let normal_offsets = normals.map(|(moved, rest)| (moved - *rest).into()).collect();
            Morph { name, offsets: [position_offsets, normal_offsets, Vec::new()] }
        };

        let mut morphs = Vec::new();
        for (name, motion) in PAIRED {
            let left = |vertex: &FaceVertex| vertex.offset(motion(vertex));
            let right = |vertex: &FaceVertex| left(&vertex.mirrored()) * vec3(-1.0, 1.0, 1.0);
            morphs.push(morph(format!("{name}Left"), &left));
            morphs.push(morph(format!("{name}Right"), &right));
        }
        for (name, motion) in SINGLE {
            morphs.push(morph(name.into(), &|vertex| vertex.offset(motion(vertex))));
        }
        Geometry { morphs, ..shape.geometry() }
    }
}
