//! Makes a model's collider.

use std::collections::HashMap;

use glam::{IVec3, Mat4, Vec3};
use meshopt::SimplifyOptions;

use super::Scene;
use super::optimise::{adapter, by_first_use};
use crate::{Collision, Geometry, Solid, Topology};

/// The most metres by which a `mesh` collider strays from the model.
const MESH_ERROR: f32 = 0.02;
/// A box is at least this many metres thick.
const THINNEST: f32 = 0.01;
/// An authored node with more triangles than this is not tried as a hull.
const MOST_CONVEX_TRIANGLES: usize = 512;

/// Whether a node is a collider, which is not drawn. Blender numbers copies as `wall-col.001`.
pub(super) fn is_collider(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let name = name
        .rsplit_once('.')
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map_or(name.as_str(), |(stem, _)| stem);
    name.ends_with("-col") || name.ends_with("-colonly")
}

/// Triangles whose equal vertices are one.
#[derive(Default)]
struct Surface {
    positions: Vec<[f32; 3]>,
    indices: Vec<u32>,
}

impl Surface {
    fn of<'a>(parts: impl IntoIterator<Item = (Mat4, &'a Geometry)>) -> Self {
        let (mut all, mut numbers) = (Self::default(), HashMap::new());
        for (matrix, geometry) in
            parts.into_iter().filter(|(_, geometry)| geometry.topology == Topology::Triangles)
        {
            let is_mirrored = matrix.determinant() < 0.0;
            for &[a, b, c] in geometry.indices.as_chunks().0 {
                let corners = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|index| {
                    matrix.transform_point3(geometry.positions[index as usize].into())
                });
                if (corners[1] - corners[0]).cross(corners[2] - corners[0]).length() > 1e-10 {
                    all.indices.extend(corners.map(|corner| {
                        *numbers.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
                            all.positions.push(corner.into());
                            all.positions.len() as u32 - 1
                        })
                    }));
                }
            }
        }
        all
    }

    fn points(&self) -> impl Iterator<Item = Vec3> + Clone {
        self.positions.iter().copied().map(Vec3::from)
    }

    fn bounding_box(&self) -> Option<Solid> {
        let (low, high) = (self.points().reduce(Vec3::min)?, self.points().reduce(Vec3::max)?);
        Some(Solid::Box {
            centre: low.midpoint(high),
            size: (high - low).max(Vec3::splat(THINNEST)),
        })
    }

    /// The farthest points in a few hundred directions, which bounds the hull's cost.
    fn hull(&self) -> Option<Solid> {
        let Solid::Box { size, .. } = self.bounding_box()? else { return None };
        if !self.has_volume() {
            return Some(self.mesh(&self.indices));
        }
        let directions = (0..343)
            .map(|index| IVec3::new(index % 7, index / 7 % 7, index / 49) - 3)
            .filter(|direction| direction.abs().max_element() == 3);
        let farthest = directions.filter_map(|direction| {
            let reach =
                |index: &usize| (direction.as_vec3() / size).dot(self.positions[*index].into());
            (0..self.positions.len()).max_by(|a, b| reach(a).total_cmp(&reach(b)))
        });
        Some(Solid::Hull(
            farthest
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .map(|index| self.positions[index].into())
                .collect(),
        ))
    }

    /// Metres in front of a triangle's plane, for each vertex.
    fn heights_over(&self, triangle: &[u32; 3]) -> impl Iterator<Item = f32> {
        let [a, b, c] = triangle.map(|index| Vec3::from(self.positions[index as usize]));
        let normal = (b - a).cross(c - a).normalize_or_zero();
        self.points().map(move |point| normal.dot(point - a))
    }

    fn has_volume(&self) -> bool {
        self.indices.first_chunk().is_some_and(|first| {
            self.heights_over(first).any(|height| height.abs() > THINNEST / 2.0)
        })
    }

    /// Whether it is the whole skin of its own hull. A ramp with no sides is not.
    fn is_convex(&self) -> bool {
        let triangles = self.indices.as_chunks().0;
        let is_closed = 2 * self.positions.len() == triangles.len() + 4;
        is_closed
            && triangles.len() <= MOST_CONVEX_TRIANGLES
            && self.has_volume()
            && triangles
                .iter()
                .all(|triangle| self.heights_over(triangle).all(|height| height <= 1e-3))
    }

    fn mesh(&self, indices: &[u32]) -> Solid {
        let (order, indices) = by_first_use(indices.iter().copied(), self.positions.len());
        Solid::Mesh {
            positions: order
                .into_iter()
                .map(|index| self.positions[index as usize].into())
                .collect(),
            triangles: indices.as_chunks().0.to_vec(),
        }
    }

    fn simplified(&self) -> Option<Solid> {
        self.positions.first()?;
        let indices = meshopt::simplify(
            &self.indices,
            &adapter(&self.positions),
            0,
            MESH_ERROR,
            SimplifyOptions::ErrorAbsolute,
            None,
        );
        Some(self.mesh(if indices.is_empty() { &self.indices } else { &indices }))
    }
}

/// A model's collider in its resting pose.
pub fn solids(scene: &Scene, collision: Collision) -> Vec<Solid> {
    let matrices = scene.model.model_from_nodes();
    let drawn = || {
        let parts = scene.model.resting_parts();
        Surface::of(parts.map(|(matrix, part)| (matrix, &scene.geometries[part.geometry])))
    };
    match collision {
        Collision::None => Vec::new(),
        Collision::Box => drawn().bounding_box().into_iter().collect(),
        Collision::Hull => drawn().hull().into_iter().collect(),
        Collision::Mesh => drawn().simplified().into_iter().collect(),
        Collision::Authored => {
            let surfaces = scene.colliders.iter().map(|(node, parts)| {
                Surface::of(parts.iter().map(|geometry| (matrices[*node], geometry)))
            });
            let solid = |surface: Surface| {
                if surface.is_convex() {
                    Solid::Hull(surface.points().collect())
                } else {
                    surface.mesh(&surface.indices)
                }
            };
            surfaces.filter(|surface| !surface.indices.is_empty()).map(solid).collect()
        }
    }
}
