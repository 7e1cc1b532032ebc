//! The separate pieces of a surface, by their thickness.
//!
//! A beam or a shutter is too long for a simplifier to remove, and too thin to be seen from afar.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::Geometry;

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

/// About `share` of some foliage's separate cards, evenly spread, and enlarged to cover as much. It
/// gives nothing for a surface of only a few pieces.
pub fn thinned_leaves(geometry: &Geometry, share: f32) -> Option<Geometry> {
    const LEAST_CARDS: usize = 24;
    // Exporters split a card wherever its normals differ, so corners count as one by their place.
    let mut firsts = BTreeMap::new();
    let welded: Vec<u32> = (0..)
        .zip(&geometry.positions)
        .map(|(index, at)| *firsts.entry(at.map(f32::to_bits)).or_insert(index))
        .collect();
    let mut leaders: Vec<u32> = (0..welded.len() as u32).collect();
    for corners in geometry.indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|vertex| leader(&mut leaders, welded[vertex as usize]));
        (leaders[b as usize], leaders[c as usize]) = (a, a);
    }
    let mut cards: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for corners in geometry.indices.as_chunks::<3>().0 {
        cards.entry(leader(&mut leaders, welded[corners[0] as usize])).or_default().extend(corners);
    }
    let share = share.max(LEAST_CARDS as f32 / 2.0 / cards.len() as f32).min(1.0);
    let (mut moved, mut kept, [low, high]) = (geometry.clone(), Vec::new(), geometry.bounds());
    let growth = libm::powf(share, -0.45);
    for (_, card) in cards
        .values()
        .enumerate()
        .filter(|(number, _)| (*number as f32 * 0.618_034).fract() < share)
    {
        let corners = card.iter().map(|&vertex| Vec3::from(geometry.positions[vertex as usize]));
        let middle = corners.clone().sum::<Vec3>() / card.len() as f32;
        let spread = corners.clone().map(|at| at.distance(middle)).fold(0.0, f32::max);
        // A larger card sinks into the crown, which keeps the outline.
        let sunk =
            middle + (low.midpoint(high) - middle).clamp_length_max(0.45 * spread * (growth - 1.0));
        for (&vertex, at) in card.iter().zip(corners) {
            moved.positions[vertex as usize] = (sunk + (at - middle) * growth).into();
        }
        kept.extend(card);
    }
    let (order, indices) = super::optimise::by_first_use(kept, welded.len());
    (cards.len() >= LEAST_CARDS).then(|| moved.gather(&order, indices))
}

fn leader(leaders: &mut [u32], mut vertex: u32) -> u32 {
    while leaders[vertex as usize] != vertex {
        leaders[vertex as usize] = leaders[leaders[vertex as usize] as usize];
        vertex = leaders[vertex as usize];
    }
    vertex
}
