//! Height, normal and material at a place.

use std::sync::Arc;

use glam::{DVec2, Vec3};
use wold_core::{Grid, SECTOR_CELLS, TileKey};

use crate::marks::MarkSource;
use crate::{Area, MAX_MATERIALS, Surface, Tile};

/// Hands out the tiles that are at hand. One that has a tile also has its ancestors.
pub trait TileSource {
    /// The tile `key`, if it is at hand.
    fn tile(&self, key: TileKey) -> Option<Arc<Tile>>;

    /// The same, from a source that can lend it, which makes height queries quicker.
    fn lend(&self, _key: TileKey) -> Option<&Tile> {
        None
    }
}

/// Answers questions about the ground from the finest tiles that a source has, and its stamps.
///
/// Positions are `x, z` in world metres. Every answer is `None` outside the world, whose far
/// edge is inside.
#[derive(Clone, Copy)]
pub struct Terrain<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) tiles: &'a dyn TileSource,
    pub(crate) marks: Option<&'a dyn MarkSource>,
}

/// A place in a tile.
struct Spot {
    key: TileKey,
    tile: Arc<Tile>,
    /// In the tile's cells, from its corner.
    at: DVec2,
}

impl<'a> Terrain<'a> {
    /// The ground of `grid`, as far as `tiles` knows it.
    #[inline]
    pub fn new(grid: &'a Grid, tiles: &'a dyn TileSource) -> Self {
        Self { grid, tiles, marks: None }
    }

    /// The height in metres that the ground has without stamps.
    #[inline]
    pub fn untouched_height(&self, position: DVec2) -> Option<f64> {
        sector_height(self.grid, position, |key| self.tiles.lend(key))
            .or_else(|| self.height_on_any_tile(position))
    }

    #[cold]
    fn height_on_any_tile(&self, position: DVec2) -> Option<f64> {
        let spot = self.locate(position)?;
        Some(height_in(&spot.tile, spot.at) / f64::from(self.grid.steps_per_metre))
    }

    /// The unit normal, smoothed across cells as it is for lighting.
    pub fn normal(&self, position: DVec2) -> Option<Vec3> {
        let Spot { key, tile, at } = self.locate(position)?;
        let corner = key.samples(SECTOR_CELLS).first;
        let world = self.grid.samples.shifted(corner.map(|v| -v));
        let rise = |sample: [i32; 2], axis: usize| {
            let [(behind, from), (ahead, to)] = [-1, 1].map(|by| {
                let mut next = sample;
                next[axis] += by;
                let next = tile.heights.rect().clamp(next);
                (tile.heights[next], world.clamp(next.map(|v| v << key.level))[axis])
            });
            (f64::from(ahead) - f64::from(behind)) / f64::from((to - from).max(1))
        };
        let steps_per_sample: DVec2 = corners(at)
            .iter()
            .map(|&(at, share)| DVec2::new(rise(at, 0), rise(at, 1)) * share)
            .sum();
        let slope = self
            .stamped_slope(
                position,
                steps_per_sample * f64::from(self.grid.step()) / self.grid.spacing,
            )
            .as_vec2();
        Some(Vec3::new(-slope.x, 1.0, -slope.y).normalize())
    }

    /// The index of the material with the largest share. Only sectors and stamps know theirs.
    pub fn material(&self, position: DVec2) -> Option<usize> {
        let (spot, mut totals) = (self.locate(position)?, self.covers(position));
        let uncovered = (1.0 - totals.iter().sum::<f64>()).max(0.0);
        if let Surface::Materials(weights) = &spot.tile.surface {
            for (at, nearness) in corners(spot.at) {
                for (index, share) in weights[at].shares() {
                    totals[index] += uncovered * nearness * f64::from(share);
                }
            }
        } else if uncovered > 0.5 {
            return None;
        }
        (0..MAX_MATERIALS).max_by(|&a, &b| totals[a].total_cmp(&totals[b]))
    }

    /// Whether answers here come from full resolution with every stamp, not from a coarser tile.
    pub fn is_exact(&self, position: DVec2) -> bool {
        self.locate(position).is_some_and(|spot| spot.key.level == 0)
            && self.marks.is_none_or(|marks| marks.is_complete(Area::around(position, 0.0)))
    }

    /// The world's ground, from its first sample to its last.
    pub fn area(&self) -> Area {
        Area {
            low: self.grid.position(self.grid.samples.first).into(),
            high: self.grid.position(self.grid.samples.last).into(),
        }
    }

    /// The nearest place that is in the world.
    pub fn nearest_inside(&self, position: DVec2) -> DVec2 {
        position.max(self.area().low).min(self.area().high)
    }

    fn locate(&self, position: DVec2) -> Option<Spot> {
        let samples = self.grid.samples;
        let [first, last] =
            [samples.first, samples.last].map(|corner| DVec2::from(corner.map(f64::from)));
        let asked = DVec2::from(self.grid.to_samples(position.into()));
        let at = asked.clamp(first, last);
        // An edge that was printed to the millimetre and typed back is still the edge.
        if !(asked.is_finite() && (asked - at).abs().max_element() * self.grid.spacing <= 6e-4) {
            return None;
        }
        let [x, z] = self
            .grid
            .cells()
            .clamp(at.floor().as_ivec2().into())
            .map(|v| v.div_euclid(SECTOR_CELLS));
        // Finding the top level costs more than all the rest, and a sector is usually at hand.
        (0..=0).chain(std::iter::once(()).flat_map(|()| 1..=self.grid.top_level())).find_map(
            |level| {
                let key = TileKey { level: 0, x, z }.ancestor(level);
                let corner = DVec2::from(key.samples(SECTOR_CELLS).first.map(f64::from));
                Some(Spot {
                    key,
                    tile: self.tiles.tile(key)?,
                    at: (at - corner) / f64::from(1 << level),
                })
            },
        )
    }
}

/// The untouched height, if `position` is well inside the world and `sector` has its tile.
#[doc(hidden)]
#[inline(always)]
pub fn sector_height<'a>(
    grid: &Grid,
    position: DVec2,
    sector: impl FnOnce(TileKey) -> Option<&'a Tile>,
) -> Option<f64> {
    let split = |metres: f64, axis: usize| {
        let (at, first) = ((metres - grid.origin[axis]) / grid.spacing, grid.samples.first[axis]);
        // Counting from the first sample makes a cast as good as `floor`, which may be a call.
        let past = at - f64::from(first);
        let cell = (past as i32).saturating_add(first);
        (past >= 0.0 && cell < grid.samples.last[axis]).then(|| (cell, at - f64::from(cell)))
    };
    let ((x, east), (z, south)) = (split(position.x, 0)?, split(position.y, 1)?);
    let tile =
        sector(TileKey { level: 0, x: x >> SECTOR_CELLS.ilog2(), z: z >> SECTOR_CELLS.ilog2() })?;
    let steps = height_in_cell(
        tile,
        [x & (SECTOR_CELLS - 1), z & (SECTOR_CELLS - 1)],
        DVec2::new(east, south),
    );
    Some(steps / f64::from(grid.steps_per_metre))
}

/// The cell that holds a place in a tile, and how far across the cell the place is.
fn cell_of(at: DVec2) -> ([i32; 2], DVec2) {
    let cell = Tile::CELLS.clamp(at.floor().as_ivec2().into());
    (cell, at - DVec2::from(cell.map(f64::from)))
}

/// The four samples around a place, with their bilinear shares.
fn corners(at: DVec2) -> [([i32; 2], f64); 4] {
    let ([x, z], DVec2 { x: east, y: south }) = cell_of(at);
    [
        ([x, z], (1.0 - east) * (1.0 - south)),
        ([x + 1, z], east * (1.0 - south)),
        ([x, z + 1], (1.0 - east) * south),
        ([x + 1, z + 1], east * south),
    ]
}

/// The height in steps at a place in a tile.
pub(crate) fn height_in(tile: &Tile, at: DVec2) -> f64 {
    let (cell, across) = cell_of(at);
    height_in_cell(tile, cell, across)
}

/// Which triangle a place is in cannot be predicted, so this does not branch on it.
#[inline(always)]
fn height_in_cell(tile: &Tile, [x, z]: [i32; 2], across: DVec2) -> f64 {
    let width = tile.heights.rect().width();
    let corners = tile.heights.run([x, z], width + 2);
    let (own, east, south, far) = (
        f64::from(corners[0]),
        f64::from(corners[1]),
        f64::from(corners[width]),
        f64::from(corners[width + 1]),
    );
    let past_diagonal = (across.x + across.y - 1.0).max(0.0);
    own + across.x * (east - own)
        + across.y * (south - own)
        + past_diagonal * (own + far - east - south)
}
