//! Stamps in their places, as the bake, queries and the GPU take them.
//!
//! This module serves the other Wold crates. A stamp becomes one or more [`Mark`]s, which are
//! summed at the points of a [`Lattice`] that is finer than the grid. The stamped ground is the
//! triangles between those points, and a hole is a set of the lattice's cells.

mod index;
mod mark;
mod resolve;
mod road;
mod windows;

pub use index::{Index, Slot};
pub(crate) use mark::Sum;
pub use mark::{FULL, Form, LEVEL_STEPS, Mark};
pub use windows::{BLOCK_TEXELS, Block, Focus, WINDOW_LEVELS, WINDOW_TEXELS, Window, Windows};

use glam::DVec2;
use wold_core::{Grid, Rect};

use crate::Area;

/// A lattice's cells are at most this many metres wide, unless the grid's are very large.
const WIDEST_CELL: f64 = 0.15;
const MAX_REFINEMENT: u8 = 8;

/// A world's grid, with each cell halved until stamps show sharply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    /// How many times the cells are halved.
    pub refinement: u8,
    /// Its points.
    pub fine: Grid,
}

impl Lattice {
    /// The lattice of a world.
    pub fn of(grid: &Grid) -> Self {
        let is_enough = |halvings: &u8| grid.spacing / f64::from(1 << halvings) <= WIDEST_CELL;
        let refinement = (0..MAX_REFINEMENT).find(is_enough).unwrap_or(MAX_REFINEMENT);
        let [first, last] =
            [grid.samples.first, grid.samples.last].map(|corner| corner.map(|v| v << refinement));
        Self {
            refinement,
            fine: Grid {
                spacing: grid.spacing / f64::from(1 << refinement),
                samples: Rect { first, last },
                ..*grid
            },
        }
    }

    /// Where a point lies.
    #[inline]
    pub fn position(&self, point: [i32; 2]) -> DVec2 {
        self.fine.position(point).into()
    }

    /// Where some points lie.
    pub fn area(&self, points: Rect) -> Area {
        Area { low: self.position(points.first), high: self.position(points.last) }
    }

    /// The squares of `cells` a side that `area` touches, within the world or not.
    pub fn squares(&self, area: Area, cells: f64) -> Rect {
        let square = |at: DVec2| {
            self.fine
                .to_samples(at.into())
                .map(|index| (index / cells).floor().clamp(-1e9, 1e9) as i32)
        };
        Rect { first: square(area.low), last: square(area.high) }
    }
}

/// Hands out the marks that are at hand.
pub trait MarkSource {
    /// What they are summed on.
    fn lattice(&self) -> &Lattice;

    /// The metres that all depths together stop at.
    fn max_depth(&self) -> f32;

    /// Calls `each` once for each mark whose area overlaps `area`, and whose size is at least `smallest`.
    fn visit(&self, area: Area, smallest: f32, each: &mut dyn FnMut(&Mark));

    /// A quick test, which is false only where no mark moves the ground or makes a hole.
    fn may_reshape(&self, _position: DVec2) -> bool {
        true
    }

    /// Whether all the marks of a place are at hand.
    fn is_complete(&self, _area: Area) -> bool {
        true
    }
}

/// Where marks have come or gone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dirt {
    /// It covers them.
    pub area: Area,
    /// The size of the largest.
    pub size: f32,
    /// Whether any moves the ground or makes a hole.
    pub reshapes: bool,
    /// Whether the world changed, rather than only what is loaded of it.
    pub is_edit: bool,
}
