//! Says in one read that no stamp reshapes a place, which is true of most places.

use glam::DVec2;
use wold_terrain::Area;
use wold_terrain::primitives::StampPrimitive;

/// Metres along a cell's side.
const CELL: f64 = 8.0;
/// Cells along the table's side. It wraps around, so it is 1 MiB in a world of any size.
const SIDE: usize = 512;

/// How many stamp primitives that reshape the ground touch each cell, or a cell that wraps onto it.
#[derive(Debug)]
pub(crate) struct ReshapedCells {
    /// Metres beyond its area at which a primitive can still move the ground.
    margin: f64,
    /// Empty until the first such primitive.
    counts: Vec<u32>,
}

/// Cells need only keep the order of places, so a cast serves where `floor` may be a call.
#[inline]
fn cell_of(metres: f64) -> i64 {
    (metres / CELL) as i64
}

/// The index in the table of the cell at `x, z`, wrapped around.
#[inline]
fn offset(x: i64, z: i64) -> usize {
    z as usize % SIDE * SIDE + x as usize % SIDE
}

impl ReshapedCells {
    /// An empty table, for a lattice whose points are `spacing` metres apart.
    pub(crate) fn new(spacing: f64) -> Self {
        // A primitive moves the points that it covers, and so the triangles beside them.
        Self { margin: 2.0 * spacing, counts: Vec::new() }
    }

    /// Counts a primitive in every cell that it touches.
    pub(crate) fn add(&mut self, primitive: &StampPrimitive) {
        self.count(primitive, 1);
    }

    /// Takes away a primitive that was added.
    pub(crate) fn remove(&mut self, primitive: &StampPrimitive) {
        self.count(primitive, -1);
    }

    /// Whether a stamp may reshape the ground at a position. It is never wrong when it says no.
    #[inline]
    pub(crate) fn may_cover(&self, position: DVec2) -> bool {
        let count = self.counts.get(offset(cell_of(position.x), cell_of(position.y)));
        count.is_some_and(|&count| count > 0)
    }

    /// Adds `change` to each cell that a primitive touches, if it reshapes the ground.
    fn count(&mut self, primitive: &StampPrimitive, change: i32) {
        if !primitive.reshapes() {
            return;
        }
        if self.counts.is_empty() {
            self.counts = vec![0; SIDE * SIDE];
        }
        let Area { low, high } = primitive.area.grown(self.margin);
        let cells = |low: f64, high: f64| (cell_of(low)..=cell_of(high)).take(SIDE);
        for z in cells(low.y, high.y) {
            for x in cells(low.x, high.x) {
                let count = &mut self.counts[offset(x, z)];
                *count = count.wrapping_add_signed(change);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use glam::DVec3;
    use wold_core::{ContentId, Grid, Placement, Rect, noise};
    use wold_format::{Manifest, StampChunkFile, StampIndex};
    use wold_terrain::primitives::PrimitiveSource;
    use wold_terrain::stamps::{Owner, Shape, Stamp};

    use super::*;

    use crate::stamps::StampStream;

    fn stream() -> StampStream {
        let samples = Rect { first: [-9000; 2], last: [9000; 2] };
        let grid = Grid { spacing: 1.0, origin: [0.0; 2], samples, steps_per_metre: 64 };
        StampStream::new(&Manifest::new(grid, Vec::new()))
    }

    fn pit(radius: f32) -> Stamp {
        let mut stamp = Stamp::new(Shape::Circle { radius });
        stamp.depth = 1.0;
        stamp
    }

    fn at(x: f64, z: f64) -> Placement {
        Placement::at(DVec3::new(x, 0.0, z))
    }

    fn chunk_with_a_pit(x: f64) -> StampChunkFile {
        let primitives = pit(3.0).primitives(Owner::Other(0), &at(x, 0.0), &[]).unwrap();
        StampChunkFile { primitives, ..StampChunkFile::default() }
    }

    fn index_of(file: &StampChunkFile) -> StampIndex {
        let id = ContentId::of(format!("{file:?}").as_bytes());
        StampIndex { chunks: vec![file.info(id).unwrap()], ..StampIndex::default() }
    }

    #[test]
    fn a_stamp_counts_as_far_as_a_search_finds_it_and_only_until_it_moves() {
        let mut stream = stream();
        let spacing = stream.lattice().fine.spacing;
        let mut last = Vec::new();
        for number in 0..500 {
            let random = |which: i32| f64::from(noise::unit(1, number, which));
            // Whole metres put many edges exactly on the cells' borders.
            let [x, z] = [0, 1].map(|which| (random(which) * 12_000.0 - 6000.0).round());
            let radius = if number % 100 == 50 { 2048.0 } else { (1.0 + 20.0 * random(2)).round() };
            stream.set_stamp(1, Some((at(x, z), &pit(radius as f32))));
            last.clear();
            stream.visit(Area::around(DVec2::new(x, z), 0.0), 0.0, &mut |primitive| {
                let Area { low, high } = primitive.area.grown(spacing);
                last.extend([low, high, low.with_y(high.y), high.with_y(low.y), primitive.centre]);
            });
            assert_eq!(last.len(), 5);
            assert!(last.iter().all(|&place| stream.may_reshape(place)), "{last:?}");
            let beside = DVec2::new(x + radius + 3.0 * CELL, z);
            assert!(radius > 2000.0 || !stream.may_reshape(beside), "{beside}");
        }
        stream.set_stamp(1, None);
        assert!(!last.iter().any(|&place| stream.may_reshape(place)));
    }

    #[test]
    fn paint_does_not_count_but_a_hole_does() {
        let mut stream = stream();
        let mut stamp = Stamp::new(Shape::Circle { radius: 5.0 });
        stamp.tint = 1.0;
        stream.set_stamp(1, Some((at(0.0, 0.0), &stamp)));
        assert!(!stream.is_empty() && !stream.may_reshape(DVec2::ZERO));
        stamp.hole = true;
        stream.set_stamp(1, Some((at(0.0, 0.0), &stamp)));
        assert!(stream.may_reshape(DVec2::ZERO));
    }

    #[test]
    fn a_baked_stamp_counts_until_its_chunk_is_rebaked_or_unloaded() {
        let mut stream = stream();
        let [old, new] = [100.0, 200.0].map(chunk_with_a_pit);
        let covered =
            |stream: &StampStream| [100.0, 200.0].map(|x| stream.may_reshape(DVec2::new(x, 0.0)));
        stream.set_index(index_of(&old), Vec::new());
        assert_eq!(stream.request(Duration::ZERO, &[DVec2::ZERO]).len(), 1);
        stream.loaded(0, old.clone().into());
        assert_eq!(covered(&stream), [true, false]);
        stream.set_index(index_of(&old), vec![(0, old.clone().into())]);
        assert_eq!(covered(&stream), [true, false]);
        stream.set_index(index_of(&new), vec![(0, new.into())]);
        assert_eq!(covered(&stream), [false, true]);
        stream.request(Duration::from_secs(600), &[DVec2::splat(8000.0)]);
        assert_eq!(covered(&stream), [false, false]);
    }
}
