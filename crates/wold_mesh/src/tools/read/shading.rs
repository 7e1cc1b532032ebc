//! Works out the normals and tangents that a file leaves to its reader.

use bevy_mikktspace::TangentSpace;
use glam::Vec3;

use crate::{Geometry, Topology};

/// Adds flat normals if the geometry has none, and MikkTSpace tangents if a normal map needs them.
///
/// `normal_map_set` is the set of texture coordinates that the normal map is sampled with.
pub(super) fn with_normals_and_tangents(
    mut geometry: Geometry,
    normal_map_set: Option<usize>,
) -> Geometry {
    if geometry.topology != Topology::Triangles {
        geometry.normals.resize(geometry.positions.len(), Vec3::Y.into());
        return geometry;
    }
    let lacks_normals = geometry.normals.is_empty();
    let lacks_tangents = normal_map_set.is_some() && geometry.tangents.is_empty();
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
        let uv_set = normal_map_set.filter(|&set| !geometry.uvs[set].is_empty()).unwrap_or(0);
        let mut mesh = UnindexedMesh { geometry: &mut geometry, uv_set };
        bevy_mikktspace::generate_tangents(&mut mesh).ok();
    }
    geometry
}

/// Presents MikkTSpace with a geometry that has three vertices of its own for each triangle.
struct UnindexedMesh<'a> {
    geometry: &'a mut Geometry,
    uv_set: usize,
}

impl bevy_mikktspace::Geometry for UnindexedMesh<'_> {
    fn num_faces(&self) -> usize {
        self.geometry.positions.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.geometry.positions[3 * face + corner]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.geometry.normals[3 * face + corner]
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.geometry.uvs[self.uv_set][3 * face + corner]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        // glTF's v runs down the image, which flips the handedness.
        let [x, y, z, handedness] = space.unwrap_or_default().tangent_encoded();
        self.geometry.tangents[3 * face + corner] = [x, y, z, -handedness];
    }
}
