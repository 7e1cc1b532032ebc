//! The parts of the head that change shape, and their morphs.

use glam::{Vec3, vec3};
use wold_mesh::{Geometry, Morph};

use super::expressions::{PAIRED, SINGLE};
use super::point::{Point, Role};
use crate::shape::Shape;

/// A shape with a role for each vertex.
pub(super) struct Flesh {
    pub(super) shape: Shape,
    pub(super) roles: Vec<Role>,
}

impl Flesh {
    pub(super) fn new(shape: Shape, role: Role) -> Self {
        Self { roles: vec![role; shape.positions.len()], shape }
    }

    pub(super) fn with(mut self, other: Self) -> Self {
        self.shape.join(other.shape);
        self.roles.extend(other.roles);
        self
    }

    /// With every shape as a morph.
    pub(super) fn into_geometry(self) -> Geometry {
        let Self { shape, roles } = self;
        let points = Vec::from_iter(
            shape.positions.iter().zip(roles).map(|(&at, role)| Point::new(at, role)),
        );
        let welds = shape.welds();
        let normals = shape.normals_at(&shape.positions, &welds);
        let morph = |name: String, offset: &dyn Fn(&Point) -> Vec3| {
            let offsets = Vec::from_iter(points.iter().map(offset));
            let moved = Vec::from_iter(points.iter().zip(&offsets).map(|(p, by)| p.at + *by));
            let turned = shape.normals_at(&moved, &welds).into_iter().zip(&normals);
            let turns = turned.map(|(new, old)| (new - *old).into()).collect();
            Morph {
                name,
                offsets: [offsets.iter().map(Vec3::to_array).collect(), turns, Vec::new()],
            }
        };
        let mut morphs = Vec::new();
        for (name, muscle) in PAIRED {
            let left = |p: &Point| p.offset(muscle(p));
            morphs.push(morph(format!("{name}Left"), &left));
            morphs.push(morph(format!("{name}Right"), &|p| {
                left(&p.mirrored()) * vec3(-1.0, 1.0, 1.0)
            }));
        }
        morphs.extend(SINGLE.map(|(name, muscle)| morph(name.into(), &|p| p.offset(muscle(p)))));
        Geometry { morphs, ..shape.geometry() }
    }
}
