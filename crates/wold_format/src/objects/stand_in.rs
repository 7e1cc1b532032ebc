//! What a zone looks like from beyond its load distance: a hierarchical level of detail (HLOD).
//!
//! The file holds each model's proxy mesh once. They are merged on loading, which keeps the file
//! small and lets what players have destroyed be left out.

use std::collections::BTreeSet;

use glam::{Affine3A, DVec3, Vec3};
use serde::{Deserialize, Serialize};
use wold_core::ObjectId;
use wold_mesh::ProxyMesh;

/// The bytes of one position, normal and colour in a [`StandInMesh`].
const VERTEX_BYTES: usize = 12 + 4 + 8;

/// A zone's stand-in: proxy meshes, and where their copies stand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StandInFile {
    /// The position that the copies' transforms count from.
    pub origin: DVec3,
    /// Each different proxy mesh.
    pub proxies: Vec<ProxyMesh>,
    /// Each copy's object, index into the proxy meshes, and transform.
    pub copies: Vec<(ObjectId, u32, Affine3A)>,
}

/// Flat triangles of three vertices each, with no indices.
#[derive(Clone, Debug, Default)]
pub struct StandInMesh {
    /// Positions, relative to the file's origin.
    pub positions: Vec<[f32; 3]>,
    /// Normals, with 127 for one.
    pub normals: Vec<[i8; 4]>,
    /// Linear colours, with 65,535 for one.
    pub colors: Vec<[u16; 4]>,
}

impl StandInFile {
    /// How many triangles the copies merge into.
    pub fn triangles(&self) -> usize {
        self.copies.iter().map(|&(_, proxy, _)| self.proxies[proxy as usize].triangles.len()).sum()
    }

    /// The bytes that the merged mesh takes in memory, with the list of its objects.
    pub fn bytes(&self) -> u64 {
        (self.triangles() * 3 * VERTEX_BYTES + self.copies.len() * size_of::<ObjectId>()) as u64
    }

    /// Merges all copies into one mesh, but for those of the objects in `gone`.
    pub fn merge(&self, gone: &BTreeSet<ObjectId>) -> StandInMesh {
        let mut mesh = StandInMesh::default();
        for (_, proxy, transform) in self.copies.iter().filter(|(id, ..)| !gone.contains(id)) {
            let proxy = &self.proxies[*proxy as usize];
            let is_mirrored = transform.matrix3.determinant() < 0.0;
            for &([a, b, c], color) in &proxy.triangles {
                let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
                let [a, b, c] = corners.map(|index| {
                    transform.transform_point3(proxy.positions[usize::from(index)].into())
                });
                let normal = (b - a).cross(c - a).normalize_or(Vec3::Y) * 127.0;
                // Colours are stored as square roots.
                let [red, green, blue] = color.map(|root| u16::from(root).pow(2));
                mesh.positions.extend([a, b, c].map(|corner| corner.to_array()));
                mesh.normals.extend([[normal.x as i8, normal.y as i8, normal.z as i8, 0]; 3]);
                mesh.colors.extend([[red, green, blue, u16::MAX]; 3]);
            }
        }
        mesh
    }
}
