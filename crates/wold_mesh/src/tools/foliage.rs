//! Thins foliage that is made of separate cards, which a simplifier cannot merge.

use std::collections::BTreeMap;

use glam::Vec3;

use super::indexing::Compacted;
use super::pieces::connected_components;
use crate::Geometry;

/// A mesh of fewer pieces is not taken for foliage. Thinning keeps at least about half as many.
const MIN_CARDS: usize = 24;
/// The multiples of this number have evenly spread fractional parts.
const GOLDEN_RATIO_CONJUGATE: f32 = 0.618_034;
/// A kept card is scaled by the kept share to this power. At -0.5 the total area would stay the same.
const GROWTH_EXPONENT: f32 = -0.45;
/// How far an enlarged card moves towards the centre of the crown, as a share of its gain in radius.
const SINKING: f32 = 0.45;

/// Keeps about `share` of a mesh's foliage cards, evenly spread, and enlarges them to cover as much.
///
/// Returns `None` for a mesh of only a few separate pieces.
pub fn thinned_leaves(geometry: &Geometry, share: f32) -> Option<Geometry> {
    let cards = cards(geometry);
    if cards.len() < MIN_CARDS {
        return None;
    }
    let share = share.max(MIN_CARDS as f32 / 2.0 / cards.len() as f32).min(1.0);
    let growth = libm::powf(share, GROWTH_EXPONENT);
    let [low, high] = geometry.bounds();
    let crown_centre = low.midpoint(high);

    let mut enlarged = geometry.clone();
    let mut kept_indices = Vec::new();
    for (number, card) in cards.iter().enumerate() {
        let is_kept = (number as f32 * GOLDEN_RATIO_CONJUGATE).fract() < share;
        if !is_kept {
            continue;
        }
        let corners = card.iter().map(|&vertex| Vec3::from(geometry.positions[vertex as usize]));
        let centre = corners.clone().sum::<Vec3>() / card.len() as f32;
        let radius = corners.clone().map(|corner| corner.distance(centre)).fold(0.0, f32::max);
        // A larger card sinks into the crown, which keeps the crown's outline.
        let sunk_centre =
            centre + (crown_centre - centre).clamp_length_max(SINKING * radius * (growth - 1.0));
        for (&vertex, corner) in card.iter().zip(corners) {
            enlarged.positions[vertex as usize] = (sunk_centre + (corner - centre) * growth).into();
        }
        kept_indices.extend(card);
    }
    let compacted = Compacted::new(kept_indices, geometry.positions.len());
    Some(enlarged.gather(&compacted.old_vertices, compacted.indices))
}

/// The indices of each card's triangles.
fn cards(geometry: &Geometry) -> Vec<Vec<u32>> {
    // Exporters split a card wherever its normals differ, so vertices are welded by position.
    let mut first_at = BTreeMap::new();
    let welded: Vec<u32> = (0..)
        .zip(&geometry.positions)
        .map(|(vertex, position)| *first_at.entry(position.map(f32::to_bits)).or_insert(vertex))
        .collect();
    connected_components(&geometry.indices, welded.len(), |vertex| welded[vertex as usize])
}
