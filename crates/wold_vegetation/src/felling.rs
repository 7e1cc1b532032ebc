//! Which of a cell's instances stand where players have felled trees.
//!
//! A save names each felled tree by its place. While the bake has a tree at that very place, only
//! that tree is gone. Once a rename or a new spacing has moved the trees, the stump is orphaned, and
//! takes the trees that have come to stand beside it, or between it and other stumps.

use std::collections::BTreeSet;

use glam::DVec2;

use crate::{VegetationCell, VegetationLayer};

/// Stumps bound a clearing if they are within this many times the layer's mean spacing of a tree.
const CLEARING_SPACINGS: f32 = 3.0;
/// The most metres from a tree to a stump that bounds its clearing.
const MAX_CLEARING_METRES: f32 = 60.0;
/// With more stumps than this that still have their trees, for each orphan, the trees have not moved.
const MAX_MATCHED_PER_ORPHAN: usize = 4;

/// Where trees of one layer were felled, in and around one cell.
#[derive(Clone, Debug, Default)]
pub struct Stumps {
    /// The stumps' places in the cell itself, as [`Instance::place`](crate::Instance::place) has them.
    pub inside: BTreeSet<[u16; 2]>,
    /// The x and z of the stumps in the neighbouring cells, where a clearing may go on.
    pub around: Vec<DVec2>,
}

impl Stumps {
    /// The places of the instances that are felled in the cell `at`, in rising order.
    pub fn felled(
        &self,
        layer: &VegetationLayer,
        at: [i32; 2],
        cell: &VegetationCell,
    ) -> Vec<[u16; 2]> {
        if self.inside.is_empty() {
            return Vec::new();
        }
        let mut felled = Vec::new();
        let mut orphans = self.inside.clone();
        for instance in &cell.instances {
            if orphans.remove(&instance.place) {
                felled.push(instance.place);
            }
        }
        if !orphans.is_empty() {
            let position = |&place: &[u16; 2]| layer.position(at, place);
            let ground = FelledGround {
                layer,
                orphans: SortedByX::new(orphans.iter().map(position)),
                matched: SortedByX::new(felled.iter().map(position)),
                around: SortedByX::new(self.around.iter().copied()),
            };
            for (index, instance) in cell.instances.iter().enumerate() {
                if !cell.is_placed(index) && ground.covers(instance.position(layer, at)) {
                    felled.push(instance.place);
                }
            }
        }
        felled.sort_unstable();
        felled.dedup();
        felled
    }
}

/// The stumps in and around a cell in which some are orphans.
struct FelledGround<'a> {
    layer: &'a VegetationLayer,
    /// The cell's stumps whose trees the bake no longer has.
    orphans: SortedByX,
    /// The cell's stumps whose trees the bake still has.
    matched: SortedByX,
    /// The stumps in neighbouring cells.
    around: SortedByX,
}

impl FelledGround<'_> {
    /// Whether a tree at `position` would stand on ground that a player has cleared.
    fn covers(&self, position: DVec2) -> bool {
        let reach =
            f64::from((CLEARING_SPACINGS / self.layer.density.sqrt()).min(MAX_CLEARING_METRES));
        let mut offsets: Vec<DVec2> = self.orphans.offsets_within(position, reach).collect();
        if offsets.is_empty() {
            return false;
        }
        // No tree of the felled one's own pattern is this near to it, so this tree has taken its place.
        if offsets.iter().any(|offset| offset.length() < f64::from(self.layer.spacing)) {
            return true;
        }
        // Where most trees have kept their places, one that stands among stumps was spared by the player.
        let matched: Vec<DVec2> = self.matched.offsets_within(position, reach).collect();
        if matched.len() <= MAX_MATCHED_PER_ORPHAN * offsets.len() {
            offsets.extend(matched);
        }
        offsets.extend(self.around.offsets_within(position, reach));
        surround_origin(&offsets)
    }
}

/// Whether the origin is inside the convex hull of `points`.
fn surround_origin(points: &[DVec2]) -> bool {
    // Outside the hull, there is a point from whose direction all the others turn the same way.
    let is_outermost = |point: &DVec2| points.iter().all(|other| point.perp_dot(*other) >= 0.0);
    !points.iter().any(is_outermost)
}

/// Positions in the order of their x, for finding those near a place.
struct SortedByX(Vec<DVec2>);

impl SortedByX {
    fn new(positions: impl Iterator<Item = DVec2>) -> Self {
        let mut positions: Vec<DVec2> = positions.collect();
        positions.sort_by(|a, b| a.x.total_cmp(&b.x));
        Self(positions)
    }

    /// The offset from `centre` of each position that is within `metres` of it.
    fn offsets_within(&self, centre: DVec2, metres: f64) -> impl Iterator<Item = DVec2> {
        let first = self.0.partition_point(|position| position.x < centre.x - metres);
        let offsets = self.0[first..].iter().map(move |position| *position - centre);
        let column = offsets.take_while(move |offset| offset.x <= metres);
        column.filter(move |offset| offset.length_squared() <= metres * metres)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_surround_the_origin_only_from_all_sides() {
        let [east, north_west, south_west, south_east] =
            [[3.0, 0.0], [-1.0, -2.0], [-1.0, 2.0], [1.0, 2.0]].map(DVec2::from);
        assert!(surround_origin(&[east, north_west, south_west]));
        assert!(!surround_origin(&[east, south_east, south_west]));
        assert!(!surround_origin(&[east, north_west]));
        assert!(!surround_origin(&[east]));
    }
}
