//! Finds the drawn zone that holds a place, without testing every zone.
//!
//! This is a bounding volume hierarchy in which each node also knows the best rank beneath it. So a
//! search skips both the zones that lie elsewhere and those that would lose to one already found,
//! and stays quick where thousands overlap.

use std::collections::HashSet;

use glam::DVec2;
use wold_core::ContentId;

use super::Zone;

/// A world's drawn zones, ready for searching.
#[derive(Debug)]
pub struct ZoneFinder<'a> {
    /// The zones, with those that win an overlap first. A zone's index here is its rank.
    zones: Vec<&'a Zone>,
    /// The metres along the side of an automatic zone.
    cell: f32,
    names: HashSet<&'a str>,
    root: Option<Node>,
}

/// A node of the hierarchy. A leaf is one zone.
#[derive(Debug)]
struct Node {
    /// The least and greatest corner of all the zones beneath it.
    bounds: [DVec2; 2],
    /// The lowest rank beneath it, which for a leaf is that of its one zone.
    best_rank: usize,
    /// Its two children, of which the one with the best rank comes first. A leaf has none.
    children: Option<Box<[Node; 2]>>,
}

impl<'a> ZoneFinder<'a> {
    /// Builds the hierarchy over `zones`, which has those that win an overlap first. Automatic zones are `cell` metres wide.
    pub(super) fn new(zones: Vec<&'a Zone>, cell: f32) -> Self {
        let mut leaves: Vec<(usize, [DVec2; 2])> = zones
            .iter()
            .enumerate()
            .filter_map(|(rank, zone)| Some((rank, zone.outline.as_ref()?.bounds())))
            .collect();
        let root = (!leaves.is_empty()).then(|| Node::build(&mut leaves));
        let names = zones.iter().map(|zone| zone.name.as_str()).collect();
        Self { zones, cell, names, root }
    }

    /// A value that changes whenever any place comes to lie in another zone.
    pub fn hash(&self) -> ContentId {
        let outlines: Vec<_> = self.zones.iter().map(|zone| (&zone.name, &zone.outline)).collect();
        ContentId::of_value(&(self.cell, outlines))
    }

    /// The name of the drawn zone that holds an x and z, or else of the automatic one.
    pub fn name_at(&self, at: DVec2) -> String {
        if let Some(zone) = self.zone_at(at) {
            return zone.name.clone();
        }
        let [x, z] = (at / f64::from(self.cell)).floor().as_ivec2().to_array();
        format!("grid_{x}_{z}")
    }

    /// The name of each zone.
    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.zones.iter().map(|&zone| zone.name.as_str())
    }

    /// Whether any zone has this name.
    pub(super) fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The winner among the zones whose outline holds `point`.
    pub(super) fn zone_at(&self, point: DVec2) -> Option<&'a Zone> {
        let holds = |rank: usize| {
            self.zones[rank].outline.as_ref().is_some_and(|outline| outline.contains(point))
        };
        let mut best_rank = usize::MAX;
        self.root.as_ref()?.search(point, &holds, &mut best_rank);
        self.zones.get(best_rank).copied()
    }
}

impl Node {
    /// Builds the node over `leaves`, which has the rank and the bounds of at least one zone.
    fn build(leaves: &mut [(usize, [DVec2; 2])]) -> Self {
        if let [(rank, bounds)] = *leaves {
            return Self { bounds, best_rank: rank, children: None };
        }

        // Split at the median, along the axis on which the zones' centres are most spread out.
        let centre = |[low, high]: [DVec2; 2]| low.midpoint(high);
        let centres = leaves.iter().map(|&(_, bounds)| centre(bounds));
        let spread =
            centres.clone().fold(DVec2::MIN, DVec2::max) - centres.fold(DVec2::MAX, DVec2::min);
        let axis = usize::from(spread.y > spread.x);
        let middle = leaves.len() / 2;
        leaves.select_nth_unstable_by(middle, |&(_, a), &(_, b)| {
            centre(a)[axis].total_cmp(&centre(b)[axis])
        });
        let (before, after) = leaves.split_at_mut(middle);

        let mut children = [Self::build(before), Self::build(after)];
        children.sort_by_key(|child| child.best_rank);
        let [first, second] = &children;
        Self {
            bounds: [first.bounds[0].min(second.bounds[0]), first.bounds[1].max(second.bounds[1])],
            best_rank: first.best_rank,
            children: Some(Box::new(children)),
        }
    }

    /// Lowers `best_rank` to that of any better zone beneath this node that `holds` the point.
    fn search(&self, point: DVec2, holds: &impl Fn(usize) -> bool, best_rank: &mut usize) {
        let [low, high] = self.bounds;
        if self.best_rank >= *best_rank || point.cmplt(low).any() || point.cmpgt(high).any() {
            return;
        }
        match &self.children {
            Some(children) => {
                for child in children.iter() {
                    child.search(point, holds, best_rank);
                }
            }
            None if holds(self.best_rank) => *best_rank = self.best_rank,
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use wold_core::{Outline, noise};

    use super::*;
    use crate::manifest::reach;

    fn zones(outlines: impl Iterator<Item = Outline>) -> Vec<Zone> {
        let zone = |(index, outline): (usize, Outline)| Zone {
            name: index.to_string(),
            outline: Some(outline),
            reach: reach(400.0, None, None),
            priority: 0,
        };
        outlines.enumerate().map(zone).collect()
    }

    fn random_point(seed: u32, index: i32, metres: f64) -> DVec2 {
        // Whole metres put some points exactly on edges.
        DVec2::from([0, 1].map(|axis| (f64::from(noise::unit(seed, index, axis)) * metres).round()))
    }

    #[test]
    fn it_finds_the_zone_that_testing_each_in_turn_does() {
        let zones = zones((0..300).map(|index| {
            let corner = |seed| random_point(1, index, 200.0) + random_point(seed, index, 40.0);
            Outline([2, 3, 4].map(corner).to_vec())
        }));
        let finder = ZoneFinder::new(zones.iter().collect(), 256.0);
        let mut held = 0;
        for point in (0..3000).map(|index| random_point(5, index, 240.0)) {
            let holds = |zone: &&Zone| zone.outline.as_ref().unwrap().distance(point) < 1e-9;
            let expected = zones.iter().find(holds);
            assert_eq!(finder.zone_at(point), expected, "{point}");
            held += usize::from(expected.is_some());
        }
        assert!((500..2500).contains(&held), "{held}");
    }

    #[test]
    fn one_outline_is_tested_among_thousands_of_strips_or_of_nested_squares() {
        let strip = |z: f64| Outline::rectangle(DVec2::new(0.0, z), DVec2::new(5000.0, z + 0.9));
        let square = |side: f64| Outline::rectangle(DVec2::ZERO, DVec2::splat(side));
        for shape in [strip, square] {
            let zones = zones((0..5000).map(f64::from).map(shape));
            let tests = Cell::new(0);
            let holds = |_| {
                tests.set(tests.get() + 1);
                true
            };
            let mut best_rank = usize::MAX;
            let root = ZoneFinder::new(zones.iter().collect(), 256.0).root.unwrap();
            root.search(DVec2::splat(2500.0), &holds, &mut best_rank);
            assert_eq!((best_rank, tests.get()), (2500, 1));
        }
    }
}
