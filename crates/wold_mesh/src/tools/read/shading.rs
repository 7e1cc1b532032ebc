//! Works out the normals and tangents that a file leaves to its reader.

use bevy_mikktspace::TangentSpace;
use glam::Vec3;

use crate::{Geometry, Topology};

/// Adds flat normals if the geometry has none, and MikkTSpace tangents if a normal map needs them.
pub(super) fn with_normals_and_tangents(mut geometry: Geometry, has_normal_map: bool) -> Geometry {
    if geometry.topology != Topology::Triangles {
        geometry.normals.resize(geometry.positions.len(), Vec3::Y.into());
        return geometry;
    }
    let lacks_normals = geometry.normals.is_empty();
    let lacks_tangents = has_normal_map && geometry.tangents.is_empty();
    if lacks_normals || lacks_tangents {
        // Each corner gets a vertex of its own. Those that come out equal are welded again later.
        let unshared_indices = (0..geometry.indices.len() as u32).collect();
        geometry = geometry.gather(&geometry.indices, unshared_indices);
    }
    if lacks_normals {
        for corners in geometry.positions.as_chunks::<3>().0 {
            let [a, b, c] = corners.map(Vec3::from);
            let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
            geometry.normals.extend([normal.to_array(); 3]);
        }
    }
    if lacks_tangents {
        // These tangents remain if MikkTSpace fails.
        geometry.tangents = vec![[1.0, 0.0, 0.0, 1.0]; geometry.positions.len()];
        bevy_mikktspace::generate_tangents(&mut UnindexedMesh(&mut geometry)).ok();
    }
    geometry
}

/// Presents MikkTSpace with a geometry that has three vertices of its own for each triangle.
struct UnindexedMesh<'a>(&'a mut Geometry);

impl bevy_mikktspace::Geometry for UnindexedMesh<'_> {
    fn num_faces(&self) -> usize {
        self.0.positions.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.positions[3 * face + corner]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.normals[3 * face + corner]
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.0.uvs[0][3 * face + corner]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        // glTF's v runs down the image, which flips the handedness.
        let [x, y, z, handedness] = space.unwrap_or_default().tangent_encoded();
        self.0.tangents[3 * face + corner] = [x, y, z, -handedness];
    }
}
