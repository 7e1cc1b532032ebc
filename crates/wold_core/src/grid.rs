//! Where samples, sectors and tiles lie.

use serde::{Deserialize, Serialize};

/// Cells along the side of a sector, and of a tile at any level.
pub const SECTOR_CELLS: i32 = 256;

/// A rectangle of samples or tiles, as `[x, z]`. Both corners are inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    /// The north-west corner.
    pub first: [i32; 2],
    /// The south-east corner.
    pub last: [i32; 2],
}

impl Rect {
    /// The rectangle of `width` by `height` samples that starts at `first`.
    pub fn sized(first: [i32; 2], width: usize, height: usize) -> Self {
        Self { first, last: [first[0] + width as i32 - 1, first[1] + height as i32 - 1] }
    }

    /// The samples that sector `[x, z]` owns.
    pub fn of_sector(sector: [i32; 2]) -> Self {
        let side = SECTOR_CELLS as usize;
        Self::sized(sector.map(|index| index * SECTOR_CELLS), side, side)
    }

    /// Samples from west to east.
    #[inline]
    pub fn width(&self) -> usize {
        (self.last[0] - self.first[0] + 1) as usize
    }

    /// Samples from north to south.
    pub fn height(&self) -> usize {
        (self.last[1] - self.first[1] + 1) as usize
    }

    /// Samples in all.
    pub fn area(&self) -> usize {
        self.width() * self.height()
    }

    /// Whether `point` is inside.
    #[inline]
    pub fn contains(&self, point: [i32; 2]) -> bool {
        self.clamp(point) == point
    }

    /// The nearest point inside.
    #[inline]
    pub fn clamp(&self, point: [i32; 2]) -> [i32; 2] {
        [0, 1].map(|axis| point[axis].clamp(self.first[axis], self.last[axis]))
    }

    /// The rectangle with `by` more samples on every side.
    #[must_use]
    pub fn grown(&self, by: i32) -> Self {
        Self { first: self.first.map(|v| v - by), last: self.last.map(|v| v + by) }
    }

    /// The same rectangle, moved.
    #[must_use]
    pub fn shifted(&self, by: [i32; 2]) -> Self {
        let shift = |corner: [i32; 2]| [corner[0] + by[0], corner[1] + by[1]];
        Self { first: shift(self.first), last: shift(self.last) }
    }

    /// The blocks of `side` samples that the rectangle touches.
    #[must_use]
    pub fn in_blocks_of(&self, side: i32) -> Self {
        Self {
            first: self.first.map(|v| v.div_euclid(side)),
            last: self.last.map(|v| v.div_euclid(side)),
        }
    }

    /// The sectors that own the rectangle's samples.
    #[must_use]
    pub fn sectors(&self) -> Self {
        self.in_blocks_of(SECTOR_CELLS)
    }

    /// What both cover.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let first = [0, 1].map(|axis| self.first[axis].max(other.first[axis]));
        let last = [0, 1].map(|axis| self.last[axis].min(other.last[axis]));
        (first[0] <= last[0] && first[1] <= last[1]).then_some(Self { first, last })
    }

    /// The smallest rectangle that covers both.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self {
            first: [0, 1].map(|axis| self.first[axis].min(other.first[axis])),
            last: [0, 1].map(|axis| self.last[axis].max(other.last[axis])),
        }
    }

    /// Every point, row by row from the north.
    pub fn points(self) -> impl Iterator<Item = [i32; 2]> {
        (self.first[1]..=self.last[1])
            .flat_map(move |z| (self.first[0]..=self.last[0]).map(move |x| [x, z]))
    }
}

/// A square in a quadtree. One at `level` covers four at the level below; level 0 is the finest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TileKey {
    /// Its cells are 2 to this power of the grid's cells wide.
    pub level: u8,
    /// Its index from west to east.
    pub x: i32,
    /// Its index from north to south.
    pub z: i32,
}

impl TileKey {
    /// The square at `level`, which is no finer than this one's, that covers this one.
    #[must_use]
    #[inline]
    pub fn ancestor(self, level: u8) -> Self {
        let up = level - self.level;
        Self { level, x: self.x >> up, z: self.z >> up }
    }

    /// The square one level up.
    #[must_use]
    #[inline]
    pub fn parent(self) -> Self {
        self.ancestor(self.level + 1)
    }

    /// The four squares one level down: north-west, north-east, south-west, south-east.
    pub fn children(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|quadrant| Self {
            level: self.level - 1,
            x: self.x * 2 + quadrant % 2,
            z: self.z * 2 + quadrant / 2,
        })
    }

    /// Its place among its parent's [children](Self::children).
    pub fn quadrant(self) -> usize {
        ((self.x & 1) + 2 * (self.z & 1)) as usize
    }

    /// The grid samples that a square of `cells` of its own cells covers, borders included.
    #[inline]
    pub fn samples(self, cells: i32) -> Rect {
        let side = cells << self.level;
        let first = [self.x * side, self.z * side];
        Rect { first, last: first.map(|v| v + side) }
    }
}

/// A world's lattice of height samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// Metres between samples.
    pub spacing: f64,
    /// Where sample 0,0 lies, as `[x, z]` in metres.
    pub origin: [f64; 2],
    /// The samples that exist.
    pub samples: Rect,
    /// Heights are whole numbers of steps; this many make a metre.
    pub steps_per_metre: u32,
}

impl Grid {
    /// The default of [`Self::steps_per_metre`].
    pub const DEFAULT_STEPS_PER_METRE: u32 = 64;
    /// The most cells along either side of a world.
    pub const MAX_CELLS: i32 = 1 << 18;
    /// No height is farther from zero than this many metres.
    pub const MAX_HEIGHT: f32 = 100_000.0;

    /// Checks the stated limits. A failure gives the name of the wrong field and the cause.
    pub fn validate(&self) -> Result<(), (&'static str, String)> {
        let Rect { first, last } = self.samples;
        let cells = [0, 1].map(|axis| i64::from(last[axis]) - i64::from(first[axis]));
        let max = Self::MAX_CELLS;
        if !(0.01..=100_000.0).contains(&self.spacing) {
            Err(("spacing", format!("a spacing of {} m is not from 0.01 to 100000", self.spacing)))
        } else if !self.origin.iter().all(|v| v.abs() <= 1e8) {
            Err(("origin", "the origin is not within 100,000 km of zero".into()))
        } else if !(1..=1024).contains(&self.steps_per_metre) {
            Err(("steps_per_metre", "the height steps per metre are not from 1 to 1024".into()))
        } else if cells.iter().any(|&cells| cells < 1) {
            Err(("last", "a world needs at least two samples each way".into()))
        } else if cells.iter().any(|&cells| cells > i64::from(max)) {
            let [x, z] = cells;
            Err(("last", format!("{x} by {z} cells is past the limit of {max} a side")))
        } else if first.iter().any(|v| !(-4 * max..=4 * max).contains(v)) {
            Err(("first", format!("the first sample is more than {} cells from 0,0", 4 * max)))
        } else {
            Ok(())
        }
    }

    /// Metres in one height step.
    #[inline]
    pub fn step(&self) -> f32 {
        1.0 / self.steps_per_metre as f32
    }

    /// The nearest whole number of steps.
    #[inline]
    pub fn to_steps(&self, metres: f32) -> i32 {
        let steps = f64::from(metres) * f64::from(self.steps_per_metre);
        (steps + 0.5_f64.copysign(steps)) as i32
    }

    /// Where a sample lies, in metres.
    #[inline]
    pub fn position(&self, sample: [i32; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.origin[axis] + f64::from(sample[axis]) * self.spacing)
    }

    /// A position as fractional sample indices, inside the world or not.
    #[inline]
    pub fn to_samples(&self, position: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| (position[axis] - self.origin[axis]) / self.spacing)
    }

    /// Metres from the first sample to the last, as `[x, z]`.
    pub fn size(&self) -> [f64; 2] {
        [self.samples.width(), self.samples.height()].map(|count| (count - 1) as f64 * self.spacing)
    }

    /// The cells that exist, each named by its north-west sample.
    #[inline]
    pub fn cells(&self) -> Rect {
        Rect { first: self.samples.first, last: self.samples.last.map(|v| v - 1) }
    }

    /// The tiles that exist at `level`.
    pub fn tiles(&self, level: u8) -> Rect {
        self.cells().in_blocks_of(SECTOR_CELLS << level)
    }

    /// Whether a tile covers any of the world.
    pub fn has_tile(&self, key: TileKey) -> bool {
        self.tiles(key.level).contains([key.x, key.z])
    }

    /// The level of the coarsest tiles: the first at which going up would merge nothing more.
    pub fn top_level(&self) -> u8 {
        let settled = |tiles: Rect| {
            (0..2).all(|axis| {
                let first = tiles.first[axis];
                let last = tiles.last[axis];
                first == last || (first, last) == (-1, 0)
            })
        };
        (0..).find(|&level| settled(self.tiles(level))).unwrap_or_default()
    }

    /// The coarsest tiles: one, or up to four where the world straddles sample 0,0.
    pub fn roots(&self) -> impl Iterator<Item = TileKey> + use<> {
        let level = self.top_level();
        self.tiles(level).points().map(move |[x, z]| TileKey { level, x, z })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(first: [i32; 2], last: [i32; 2]) -> Grid {
        Grid { spacing: 1.0, origin: [0.0; 2], samples: Rect { first, last }, steps_per_metre: 64 }
    }

    #[test]
    fn the_far_edge_needs_no_tile_of_its_own() {
        let grid = grid([0, 0], [4096, 256]);
        assert_eq!(grid.tiles(0), Rect { first: [0, 0], last: [15, 0] });
        assert_eq!(grid.roots().collect::<Vec<_>>(), [TileKey { level: 4, x: 0, z: 0 }]);
    }

    #[test]
    fn a_world_around_zero_has_four_roots() {
        let grid = grid([-600, -10], [300, 10]);
        assert_eq!((grid.top_level(), grid.roots().count()), (2, 4));
    }

    #[test]
    fn children_lead_back_to_their_parent_at_negative_indices() {
        let parent = TileKey { level: 3, x: -5, z: -1 };
        for (quadrant, child) in parent.children().into_iter().enumerate() {
            assert_eq!((child.parent(), child.quadrant()), (parent, quadrant));
        }
    }

    #[test]
    fn extreme_corners_are_refused_without_overflow() {
        assert!(grid([i32::MIN, 0], [i32::MAX, 5]).validate().is_err());
        assert!(grid([i32::MIN, 0], [i32::MIN + 5, 5]).validate().is_err());
        assert!(grid([0, 0], [0, 5]).validate().is_err());
    }
}
