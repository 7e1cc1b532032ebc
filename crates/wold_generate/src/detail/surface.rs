//! The smooth surface whose mean over each coarse cell is that cell's height.

use wold_core::noise::{mix, smoothstep};
use wold_core::{Raster, Rect};

/// How many samples to each side [`PREFILTER`] reads.
const PREFILTER_REACH: i32 = 5;
/// Turns the means of cells into the coefficients of a cubic B-spline, by the distance of each tap.
///
/// A cubic B-spline's mean over a cell is a quartic one's sample, `[1, 76, 230, 76, 1] / 384`. This
/// is the inverse of that, cut off and made to add up to 1.
const PREFILTER: [f32; 6] = [2.2127, -0.8258, 0.2988, -0.1080, 0.0390, -0.0104];
/// How many coefficients to each side of a cell the spline reads.
const SPLINE_REACH: i32 = 2;

/// A cubic B-spline through coarse heights, which has no crease along their grid.
pub(super) struct Surface<'a> {
    coarse: &'a Raster<f32>,
    coefficients: Raster<f32>,
    /// Whether each sample has the height of its eight neighbours, as water has in elevation models.
    is_level: Raster<bool>,
}

/// Where a row or a column of fine samples lies among the coarse ones.
#[derive(Clone, Copy)]
struct Position {
    /// The coarse index at or before it.
    cell: i32,
    /// How far it is from there to the next, from 0 to 1.
    fraction: f32,
}

impl Position {
    fn of(index: i32, cells_per_sample: f64) -> Self {
        let exact = f64::from(index) * cells_per_sample;
        Self { cell: exact.floor() as i32, fraction: (exact - exact.floor()) as f32 }
    }

    /// The spline's value here, given each coefficient by its index.
    fn spline(self, coefficient: impl Fn(i32) -> f32) -> f32 {
        let t = self.fraction;
        let rest = 1.0 - t;
        // Differences from one coefficient keep level ground exactly level.
        let own = coefficient(self.cell);
        let behind = (coefficient(self.cell - 1) - own) * rest * rest * rest;
        let ahead = (coefficient(self.cell + 1) - own) * (4.0 - (6.0 - 3.0 * rest) * rest * rest);
        let beyond = (coefficient(self.cell + 2) - own) * t * t * t;
        own + (behind + ahead + beyond) / 6.0
    }
}

impl<'a> Surface<'a> {
    /// The coarse samples that the surface over `rect` depends on.
    pub(super) fn samples_read(rect: Rect, cells_per_sample: f64) -> Rect {
        let cell_of = |index: i32| Position::of(index, cells_per_sample).cell;
        Rect { first: rect.first.map(cell_of), last: rect.last.map(cell_of) }
            .grown(SPLINE_REACH + PREFILTER_REACH)
    }

    pub(super) fn through(coarse: &'a Raster<f32>) -> Self {
        let inner = coarse.rect().grown(-PREFILTER_REACH);
        let all_rows = Rect {
            first: [inner.first[0], coarse.rect().first[1]],
            last: [inner.last[0], coarse.rect().last[1]],
        };
        let rows =
            Raster::from_fn(all_rows, |[x, z]| prefiltered(|offset| coarse[[x + offset, z]]));
        let coefficients =
            Raster::from_fn(inner, |[x, z]| prefiltered(|offset| rows[[x, z + offset]]));
        let is_level = Raster::from_fn(inner, |at| {
            Rect { first: at, last: at }
                .grown(1)
                .points()
                .all(|beside| coarse[beside] == coarse[at])
        });
        Self { coarse, coefficients, is_level }
    }

    /// The heights over `rect`, whose samples lie `cells_per_sample` coarse cells apart.
    pub(super) fn sample(&self, rect: Rect, cells_per_sample: f64) -> Raster<f32> {
        let position = |index: i32| Position::of(index, cells_per_sample);
        let coarse_rows = Rect {
            first: [rect.first[0], self.coefficients.rect().first[1]],
            last: [rect.last[0], self.coefficients.rect().last[1]],
        };
        let rows = Raster::from_fn(coarse_rows, |[x, z]| {
            position(x).spline(|column| self.coefficients[[column, z]])
        });
        Raster::from_fn(rect, |[x, z]| {
            let height = position(z).spline(|row| rows[[x, row]]);
            self.levelled(height, position(x), position(z))
        })
    }

    /// Pulls a height to that of the level samples around it. The spline alone would ripple out from a steep shore.
    fn levelled(&self, height: f32, across: Position, down: Position) -> f32 {
        let mut level = height;
        let mut weight = 0.0;
        for [east, south] in Rect::sized([0; 2], 2, 2).points() {
            let corner = [across.cell + east, down.cell + south];
            if self.is_level[corner] {
                let nearness =
                    |side: i32, fraction: f32| smoothstep(1.0, 0.0, (side as f32 - fraction).abs());
                weight += nearness(east, across.fraction) * nearness(south, down.fraction);
                // Level samples that are neighbours have one height.
                level = self.coarse[corner];
            }
        }
        mix(height, level, weight)
    }
}

/// One coefficient, given the value at each offset from its own sample.
fn prefiltered(value: impl Fn(i32) -> f32) -> f32 {
    let own = value(0);
    let tap =
        |offset: i32| PREFILTER[offset as usize] * ((value(-offset) - own) + (value(offset) - own));
    own + (1..=PREFILTER_REACH).map(tap).sum::<f32>()
}
