//! Makes a model's collider.

use std::collections::{BTreeSet, HashMap};

use glam::{IVec3, Mat4, Vec3};
use meshopt::SimplifyOptions;

use super::Scene;
use super::indexing::{Compacted, vertex_adapter};
use crate::{Collision, Geometry, Solid, Topology};

/// The most metres by which a `mesh` collider strays from the model.
const MESH_ERROR: f32 = 0.02;
/// A box is at least this many metres thick.
const MIN_THICKNESS: f32 = 0.01;
/// An authored node with more triangles than this is not tested for convexity.
const MAX_CONVEX_TRIANGLES: usize = 512;
/// The most metres by which a vertex of a convex mesh may lie in front of one of its faces.
const CONVEX_TOLERANCE: f32 = 1e-3;
/// A triangle is degenerate unless twice its area, in square metres, is above this.
const MIN_DOUBLE_AREA: f32 = 1e-10;

/// The shapes of a model's collider, in its rest pose. A model with no triangles gets none.
pub fn solids(scene: &Scene, collision: Collision) -> Vec<Solid> {
    let solid = match collision {
        Collision::None => None,
        Collision::Box => drawn_mesh(scene).bounding_box(),
        Collision::Hull => drawn_mesh(scene).hull(),
        Collision::Mesh => drawn_mesh(scene).simplified(),
        Collision::Authored => return authored_solids(scene),
    };
    Vec::from_iter(solid)
}

/// All the triangles that a scene draws at its finest, as one mesh.
fn drawn_mesh(scene: &Scene) -> WeldedMesh {
    let primitives = scene.primitives_at_rest(0).into_iter();
    WeldedMesh::new(
        primitives.map(|(transform, primitive)| (transform, &scene.geometries[primitive.geometry])),
    )
}

/// One shape for each collider node: a hull if its name asks for that or its mesh is convex, and
/// otherwise that mesh.
fn authored_solids(scene: &Scene) -> Vec<Solid> {
    let transforms = scene.model.model_from_nodes();
    let mut solids = Vec::new();
    for collider in &scene.colliders {
        for &node in &collider.nodes {
            let placed = collider.geometries.iter().map(|geometry| (transforms[node], geometry));
            let mesh = WeldedMesh::new(placed);
            if mesh.is_convex() {
                solids.push(Solid::Hull(mesh.points().collect()));
            } else if collider.is_convex {
                solids.extend(mesh.hull());
            } else if !mesh.indices.is_empty() {
                solids.push(mesh.triangle_mesh(&mesh.indices));
            }
        }
    }
    solids
}

/// Triangles in the model's space, in which vertices at the same position are one.
#[derive(Default)]
struct WeldedMesh {
    positions: Vec<[f32; 3]>,
    indices: Vec<u32>,
}

impl WeldedMesh {
    /// Transforms and merges geometries. Points, lines and degenerate triangles are left out.
    fn new<'a>(geometries: impl IntoIterator<Item = (Mat4, &'a Geometry)>) -> Self {
        let mut mesh = Self::default();
        let mut index_at = HashMap::new();
        for (transform, geometry) in geometries {
            if geometry.topology != Topology::Triangles {
                continue;
            }
            let is_mirrored = transform.determinant() < 0.0;
            for &[a, b, c] in geometry.indices.as_chunks().0 {
                let vertices = if is_mirrored { [a, c, b] } else { [a, b, c] };
                let [a, b, c] = vertices.map(|vertex| {
                    transform.transform_point3(geometry.positions[vertex as usize].into())
                });
                let has_area = (b - a).cross(c - a).length() > MIN_DOUBLE_AREA;
                if !has_area {
                    continue;
                }
                for corner in [a, b, c] {
                    let bits = corner.to_array().map(f32::to_bits);
                    let index = *index_at.entry(bits).or_insert_with(|| {
                        mesh.positions.push(corner.into());
                        mesh.positions.len() as u32 - 1
                    });
                    mesh.indices.push(index);
                }
            }
        }
        mesh
    }

    fn points(&self) -> impl Iterator<Item = Vec3> {
        self.positions.iter().copied().map(Vec3::from)
    }

    fn bounding_box(&self) -> Option<Solid> {
        let low = self.points().reduce(Vec3::min)?;
        let high = self.points().reduce(Vec3::max)?;
        let size = (high - low).max(Vec3::splat(MIN_THICKNESS));
        Some(Solid::Box { centre: low.midpoint(high), size })
    }

    /// The convex hull of the support points in a few hundred directions, which bounds its cost.
    ///
    /// A flat mesh has no hull, and gives its triangles.
    fn hull(&self) -> Option<Solid> {
        let Solid::Box { size, .. } = self.bounding_box()? else { return None };
        if !self.has_volume() {
            return Some(self.triangle_mesh(&self.indices));
        }
        let mut support_vertices = BTreeSet::new();
        for direction in hull_directions() {
            // Dividing by the size spreads the directions evenly over a long or flat model.
            let direction = direction.as_vec3() / size;
            let reach = |vertex: usize| direction.dot(self.positions[vertex].into());
            let farthest = (0..self.positions.len()).max_by(|&a, &b| reach(a).total_cmp(&reach(b)));
            support_vertices.insert(farthest?);
        }
        let points = support_vertices.into_iter().map(|vertex| self.positions[vertex].into());
        Some(Solid::Hull(points.collect()))
    }

    /// Each vertex's signed distance from a triangle's plane, which is positive in front.
    fn distances_from_plane(&self, triangle: &[u32; 3]) -> impl Iterator<Item = f32> {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(self.positions[vertex as usize]));
        let normal = (b - a).cross(c - a).normalize_or_zero();
        self.points().map(move |point| normal.dot(point - a))
    }

    /// Whether any vertex lies off the plane of the first triangle.
    fn has_volume(&self) -> bool {
        self.indices.first_chunk().is_some_and(|first| {
            self.distances_from_plane(first).any(|distance| distance.abs() > MIN_THICKNESS / 2.0)
        })
    }

    /// Whether the mesh is the whole surface of its own hull. A ramp with no sides is not.
    fn is_convex(&self) -> bool {
        let (triangles, _) = self.indices.as_chunks();
        // Euler's formula, for a closed surface of triangles with no holes.
        let is_closed = 2 * self.positions.len() == triangles.len() + 4;
        let has_nothing_in_front = |triangle: &[u32; 3]| {
            self.distances_from_plane(triangle).all(|distance| distance <= CONVEX_TOLERANCE)
        };
        is_closed
            && triangles.len() <= MAX_CONVEX_TRIANGLES
            && self.has_volume()
            && triangles.iter().all(has_nothing_in_front)
    }

    /// A triangle-mesh shape of the triangles in `indices`, with only the vertices that they use.
    fn triangle_mesh(&self, indices: &[u32]) -> Solid {
        let compacted = Compacted::new(indices.iter().copied(), self.positions.len());
        Solid::Mesh {
            positions: compacted.gather(&self.positions).into_iter().map(Vec3::from).collect(),
            triangles: compacted.indices.as_chunks().0.to_vec(),
        }
    }

    /// A triangle-mesh shape with as few triangles as [`MESH_ERROR`] allows.
    fn simplified(&self) -> Option<Solid> {
        if self.positions.is_empty() {
            return None;
        }
        let vertices = vertex_adapter(&self.positions);
        let options = SimplifyOptions::ErrorAbsolute;
        let indices = meshopt::simplify(&self.indices, &vertices, 0, MESH_ERROR, options, None);
        // A model smaller than the error simplifies to nothing.
        Some(self.triangle_mesh(if indices.is_empty() { &self.indices } else { &indices }))
    }
}

/// The directions from the centre of a 7×7×7 lattice to the points on its surface.
fn hull_directions() -> impl Iterator<Item = IVec3> {
    const RADIUS: i32 = 3;
    const SIDE: i32 = 2 * RADIUS + 1;
    (0..SIDE.pow(3))
        .map(|index| IVec3::new(index % SIDE, index / SIDE % SIDE, index / (SIDE * SIDE)) - RADIUS)
        .filter(|point| point.abs().max_element() == RADIUS)
}
