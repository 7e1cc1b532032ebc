//! The fine grid that stamps are summed on.

use glam::DVec2;
use wold_core::{Grid, Rect};

use crate::Area;

/// A lattice's cells are at most this many metres wide, unless the grid's are very large.
const MAX_CELL_SIZE: f64 = 0.15;
/// The most times that the grid's cells are halved.
const MAX_REFINEMENT: u8 = 8;

/// A world's grid, with each cell halved until stamps show sharply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StampLattice {
    /// How many times the grid's cells are halved.
    pub refinement: u8,
    /// The lattice's points, as a grid of their own.
    pub fine: Grid,
}

impl StampLattice {
    /// The lattice of a world with this grid.
    pub fn of(grid: &Grid) -> Self {
        let spacing_after = |halvings: u8| grid.spacing / f64::from(1 << halvings);
        let refinement = (0..MAX_REFINEMENT)
            .find(|&halvings| spacing_after(halvings) <= MAX_CELL_SIZE)
            .unwrap_or(MAX_REFINEMENT);
        let samples = Rect {
            first: grid.samples.first.map(|v| v << refinement),
            last: grid.samples.last.map(|v| v << refinement),
        };
        Self { refinement, fine: Grid { spacing: spacing_after(refinement), samples, ..*grid } }
    }

    /// Where a lattice point lies, as `x, z` in world metres.
    #[inline]
    pub fn position(&self, point: [i32; 2]) -> DVec2 {
        self.fine.position(point).into()
    }

    /// The ground that a rectangle of lattice points spans.
    pub fn area(&self, points: Rect) -> Area {
        Area { low: self.position(points.first), high: self.position(points.last) }
    }

    /// Cuts the lattice into squares of `cells` a side, and returns those that `area` touches,
    /// within the world or not.
    pub fn squares(&self, area: Area, cells: f64) -> Rect {
        let square = |at: DVec2| {
            let point = self.fine.to_samples(at.into());
            point.map(|index| (index / cells).floor().clamp(-1e9, 1e9) as i32)
        };
        Rect { first: square(area.low), last: square(area.high) }
    }
}
