//! Works out the normals and tangents that a file leaves to its reader.

use bevy_mikktspace::TangentSpace;
use glam::Vec3;

use crate::{Geometry, Topology};

pub(super) fn complete(mut geometry: Geometry, has_normal_map: bool) -> Geometry {
    let lacks_normals = geometry.normals.is_empty();
    let lacks_tangents = has_normal_map && geometry.tangents.is_empty();
    if geometry.topology != Topology::Triangles {
        geometry.normals.resize(geometry.positions.len(), [0.0, 1.0, 0.0]);
        return geometry;
    }
    if lacks_normals || lacks_tangents {
        // Each corner gets its own values. Those that come out equal are joined again later.
        geometry = geometry.gather(&geometry.indices, (0..geometry.indices.len() as u32).collect());
    }
    if lacks_normals {
        let corners = geometry
            .positions
            .as_chunks()
            .0
            .iter()
            .map(|corners: &[[f32; 3]; 3]| corners.map(Vec3::from));
        geometry.normals = corners
            .flat_map(|[a, b, c]| [(b - a).cross(c - a).normalize_or(Vec3::Y).to_array(); 3])
            .collect();
    }
    if lacks_tangents {
        geometry.tangents = vec![[1.0, 0.0, 0.0, 1.0]; geometry.positions.len()];
        bevy_mikktspace::generate_tangents(&mut Corners(&mut geometry)).ok();
    }
    geometry
}

struct Corners<'a>(&'a mut Geometry);

impl bevy_mikktspace::Geometry for Corners<'_> {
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
