//! The separate pieces of a surface, by their thickness.
//!
//! A beam or a shutter is too long for a simplifier to remove, and too thin to be seen from afar.

use std::collections::BTreeMap;

use glam::Vec3;

/// A crown of leaves is all thin pieces, and must not vanish.
const MOST_AREA_DROPPED: f32 = 0.6;

struct Piece {
    indices: Vec<u32>,
    area: f32,
    bounds: [Vec3; 2],
}

impl Piece {
    fn of(positions: &[[f32; 3]], indices: Vec<u32>) -> Self {
        let position = |vertex: u32| Vec3::from(positions[vertex as usize]);
        let (mut area, mut bounds) = (0.0_f32, [position(indices[0]); 2]);
        for triangle in indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(position);
            area += (b - a).cross(c - a).length() / 2.0;
            bounds = [bounds[0].min(a).min(b).min(c), bounds[1].max(a).max(b).max(c)];
        }
        Self { indices, area, bounds }
    }

    /// That of a square beam with the same length and area.
    fn thickness(&self) -> f32 {
        self.area / (4.0 * self.bounds[0].distance(self.bounds[1])).max(1e-9)
    }
}

/// The thinnest come first.
pub(super) struct Pieces(Vec<Piece>);

impl Pieces {
    pub(super) fn of(positions: &[[f32; 3]], indices: &[u32]) -> Self {
        let mut pieces: Vec<Piece> = separate(indices, positions.len(), |vertex| vertex)
            .into_iter()
            .map(|indices| Piece::of(positions, indices))
            .collect();
        pieces.sort_by(|a, b| a.thickness().total_cmp(&b.thickness()));
        Self(pieces)
    }

    /// The triangles of all but the pieces that are thinner than `metres`.
    pub(super) fn at_least(&self, metres: f32) -> Vec<u32> {
        let mut spare = MOST_AREA_DROPPED * self.0.iter().map(|piece| piece.area).sum::<f32>();
        let kept = self.0.iter().skip_while(|piece| {
            spare -= piece.area;
            piece.thickness() < metres && spare > 0.0
        });
        kept.flat_map(|piece| &piece.indices).copied().collect()
    }
}

/// The indices of each connected run of triangles. Vertices count as one if `weld` gives them the
/// same number, which is below `vertices`.
pub(super) fn separate(
    indices: &[u32],
    vertices: usize,
    weld: impl Fn(u32) -> u32,
) -> Vec<Vec<u32>> {
    let mut leaders: Vec<u32> = (0..vertices as u32).collect();
    for corners in indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|vertex| leader(&mut leaders, weld(vertex)));
        (leaders[b as usize], leaders[c as usize]) = (a, a);
    }
    let mut pieces: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for corners in indices.as_chunks::<3>().0 {
        pieces.entry(leader(&mut leaders, weld(corners[0]))).or_default().extend(corners);
    }
    pieces.into_values().collect()
}

fn leader(leaders: &mut [u32], mut vertex: u32) -> u32 {
    while leaders[vertex as usize] != vertex {
        leaders[vertex as usize] = leaders[leaders[vertex as usize] as usize];
        vertex = leaders[vertex as usize];
    }
    vertex
}
