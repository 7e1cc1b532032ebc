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
    /// That of a square beam with the same length and area.
    fn thickness(&self) -> f32 {
        self.area / (4.0 * self.bounds[0].distance(self.bounds[1])).max(1e-9)
    }
}

/// The thinnest come first.
pub(super) struct Pieces(Vec<Piece>);

impl Pieces {
    pub(super) fn of(positions: &[[f32; 3]], indices: &[u32]) -> Self {
        let mut leaders: Vec<u32> = (0..positions.len() as u32).collect();
        for &[a, b, c] in indices.as_chunks().0 {
            let [a, b, c] = [a, b, c].map(|vertex| leader(&mut leaders, vertex));
            (leaders[b as usize], leaders[c as usize]) = (a, a);
        }
        let mut pieces: BTreeMap<u32, Piece> = BTreeMap::new();
        for triangle in indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]));
            let piece = pieces.entry(leader(&mut leaders, triangle[0])).or_insert(Piece {
                indices: Vec::new(),
                area: 0.0,
                bounds: [a; 2],
            });
            piece.indices.extend(triangle);
            piece.area += (b - a).cross(c - a).length() / 2.0;
            piece.bounds =
                [piece.bounds[0].min(a).min(b).min(c), piece.bounds[1].max(a).max(b).max(c)];
        }
        let mut pieces: Vec<Piece> = pieces.into_values().collect();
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

fn leader(leaders: &mut [u32], mut vertex: u32) -> u32 {
    while leaders[vertex as usize] != vertex {
        leaders[vertex as usize] = leaders[leaders[vertex as usize] as usize];
        vertex = leaders[vertex as usize];
    }
    vertex
}
