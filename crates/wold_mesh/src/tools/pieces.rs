//! Splits a mesh into its connected pieces, and drops the thin ones.
//!
//! A beam or a shutter is too long for a simplifier to remove, and too thin to be seen from afar.

use std::collections::BTreeMap;

use glam::Vec3;

/// The largest share of a mesh's area that may be dropped. A crown of leaves is all thin pieces,
/// and must not vanish.
const MAX_AREA_DROPPED: f32 = 0.6;

/// One connected component of a mesh.
struct Piece {
    indices: Vec<u32>,
    area: f32,
    /// The side of a square beam with the same length and surface area.
    thickness: f32,
}

impl Piece {
    fn new(positions: &[[f32; 3]], indices: Vec<u32>) -> Self {
        let position = |vertex: u32| Vec3::from(positions[vertex as usize]);
        let mut area = 0.0_f32;
        let mut low = position(indices[0]);
        let mut high = low;
        for triangle in indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(position);
            area += (b - a).cross(c - a).length() / 2.0;
            low = low.min(a).min(b).min(c);
            high = high.max(a).max(b).max(c);
        }
        let thickness = area / (4.0 * low.distance(high)).max(1e-9);
        Self { indices, area, thickness }
    }
}

/// The connected pieces of a mesh, with the thinnest first.
pub(super) struct Pieces(Vec<Piece>);

impl Pieces {
    /// Splits a triangle list wherever triangles share no vertex.
    pub(super) fn new(positions: &[[f32; 3]], indices: &[u32]) -> Self {
        let components = connected_components(indices, positions.len(), |vertex| vertex);
        let mut pieces: Vec<Piece> =
            components.into_iter().map(|indices| Piece::new(positions, indices)).collect();
        pieces.sort_by(|a, b| a.thickness.total_cmp(&b.thickness));
        Self(pieces)
    }

    /// The indices that remain after dropping pieces thinner than `metres`, up to [`MAX_AREA_DROPPED`].
    pub(super) fn without_thinner_than(&self, metres: f32) -> Vec<u32> {
        let total_area: f32 = self.0.iter().map(|piece| piece.area).sum();
        let mut droppable_area = MAX_AREA_DROPPED * total_area;
        let mut dropped = 0;
        for piece in &self.0 {
            droppable_area -= piece.area;
            let can_drop = piece.thickness < metres && droppable_area > 0.0;
            if !can_drop {
                break;
            }
            dropped += 1;
        }
        self.0[dropped..].iter().flat_map(|piece| &piece.indices).copied().collect()
    }
}

/// The indices of each connected component of a triangle list, found by union-find.
///
/// Vertices count as one if `weld` gives them the same number, which is below `vertex_count`.
pub(super) fn connected_components(
    indices: &[u32],
    vertex_count: usize,
    weld: impl Fn(u32) -> u32,
) -> Vec<Vec<u32>> {
    let (triangles, _) = indices.as_chunks::<3>();
    let mut parents: Vec<u32> = (0..vertex_count as u32).collect();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|vertex| find_root(&mut parents, weld(vertex)));
        parents[b as usize] = a;
        parents[c as usize] = a;
    }
    let mut by_root: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for triangle in triangles {
        let root = find_root(&mut parents, weld(triangle[0]));
        by_root.entry(root).or_default().extend(triangle);
    }
    by_root.into_values().collect()
}

/// The root of a vertex's set in a union-find forest. It halves the path on the way.
fn find_root(parents: &mut [u32], mut vertex: u32) -> u32 {
    while parents[vertex as usize] != vertex {
        let grandparent = parents[parents[vertex as usize] as usize];
        parents[vertex as usize] = grandparent;
        vertex = grandparent;
    }
    vertex
}
