//! Thins foliage that is made of separate cards, which a simplifier cannot join.

use std::collections::BTreeMap;

use glam::Vec3;

use super::optimise::by_first_use;
use super::pieces::separate;
use crate::Geometry;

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
    let cards = separate(&geometry.indices, welded.len(), |vertex| welded[vertex as usize]);
    if cards.len() < LEAST_CARDS {
        return None;
    }
    let share = share.max(LEAST_CARDS as f32 / 2.0 / cards.len() as f32).min(1.0);
    let (mut moved, mut kept, [low, high]) = (geometry.clone(), Vec::new(), geometry.bounds());
    let growth = libm::powf(share, -0.45);
    for (_, card) in
        cards.iter().enumerate().filter(|(number, _)| (*number as f32 * 0.618_034).fract() < share)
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
    let (order, indices) = by_first_use(kept, welded.len());
    Some(moved.gather(&order, indices))
}
