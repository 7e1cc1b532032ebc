//! Moves values into another coordinate system, or off a rotated grid.
//!
//! Projecting a point is slow, and neighbouring points move alike. So only a few are projected, and
//! the rest are interpolated between those wherever that is true to a hundredth of a cell.

use glam::DVec2;
use rayon::prelude::*;
use wold_core::{Raster, Rect, Result};

use crate::Canvas;
use crate::lattice::Lattice;
use crate::registration::Warp;
use crate::resample::{Kernel, Taps, WeightedSum};

/// How many of the source's cells an interpolated index may be off by.
const MAX_INDEX_ERROR: f64 = 0.01;
/// A block of work is split if it draws on more source samples than this.
const MAX_SOURCE_SAMPLES: usize = 1 << 22;
/// Shrinking by less than this leaves the kernel at its own size, which is several times faster.
const MAX_UNFILTERED_SHRINK: f64 = 1.25;

/// Paints `source`, whose samples are a file's, onto `target`, whose samples lie on `lattice`.
///
/// Only the samples within `covered` are visited. Those that lie outside the file stay as they were.
pub(crate) fn warp(
    source: &Canvas,
    warp: &Warp,
    target: &Canvas,
    (lattice, covered): (Lattice, Rect),
    kernel: Kernel,
) -> Result<()> {
    let Some(covered) = covered.intersection(&target.rect()) else { return Ok(()) };
    let warper = Warper { source, warp, target, lattice, kernel };
    let blocks = covered.sectors().points();
    let blocks: Vec<Rect> =
        blocks.filter_map(|sector| Rect::of_sector(sector).intersection(&covered)).collect();
    blocks.into_par_iter().try_for_each(|block| warper.paint_block(block))
}

/// The arguments of one call of [`warp`].
struct Warper<'a> {
    source: &'a Canvas,
    warp: &'a Warp,
    target: &'a Canvas,
    lattice: Lattice,
    kernel: Kernel,
}

impl Warper<'_> {
    /// The source's fractional index at one of the target's samples, or NaN if it has none.
    fn index_at(&self, sample: [i32; 2]) -> DVec2 {
        self.warp.index_of(self.lattice.place_of(sample).into()).unwrap_or(DVec2::NAN)
    }

    fn paint_block(&self, block: Rect) -> Result<()> {
        let mut indices = Raster::filled(block, DVec2::NAN);
        self.fill_indices(block, &mut indices);

        // Find the part of the source that the block draws on. A pixel reaches half a cell out.
        let available = self.source.rect();
        let outer_low = DVec2::from(available.first.map(f64::from)) - 0.5;
        let outer_high = DVec2::from(available.last.map(f64::from)) + 0.5;
        let mut low = DVec2::MAX;
        let mut high = DVec2::MIN;
        for index in indices.values_mut() {
            if index.cmpge(outer_low).all() && index.cmple(outer_high).all() {
                low = low.min(*index);
                high = high.max(*index);
            } else {
                *index = DVec2::NAN;
            }
        }
        if low.x > high.x {
            return Ok(());
        }
        let shrink = self.shrink_at(middle_of(block));
        let reach = 2.0 * shrink + 1.0;
        let wanted =
            Rect { first: (low - reach).as_ivec2().into(), last: (high + reach).as_ivec2().into() };
        let window = wanted.intersection(&available).unwrap_or(available);
        if window.area() > MAX_SOURCE_SAMPLES && block.area() > 1 {
            return halves(block).into_iter().try_for_each(|half| self.paint_block(half));
        }

        let values = self.source.read(window)?;
        let is_unfiltered = shrink == DVec2::ONE;
        self.target.paint(&indices.map(|index| {
            if index.is_nan() {
                return f32::NAN;
            }
            let quick = if is_unfiltered { interpolate(&values, index, self.kernel) } else { None };
            quick.unwrap_or_else(|| self.filter(&values, index, shrink))
        }))
    }

    /// How many of the source's cells one of the target's spans along each of the source's axes,
    /// or 1 where that is too few to alias.
    fn shrink_at(&self, [x, z]: [i32; 2]) -> DVec2 {
        let here = self.index_at([x, z]);
        let span = |direction: [i32; 2]| {
            // The smaller of two steps is not the one across the edge of a map that repeats.
            let ahead = self.index_at([x + direction[0], z + direction[1]]) - here;
            let behind = self.index_at([x - direction[0], z - direction[1]]) - here;
            ahead.abs().min(behind.abs())
        };
        let shrink = (span([1, 0]).powf(2.0) + span([0, 1]).powf(2.0)).map(f64::sqrt);
        shrink.map(|cells| if cells > MAX_UNFILTERED_SHRINK { cells.min(1e4) } else { 1.0 })
    }

    /// Gives each sample of `rect` its index in the source, halving `rect` until that is bilinear.
    fn fill_indices(&self, rect: Rect, indices: &mut Raster<DVec2>) {
        let Rect { first: [west, north], last: [east, south] } = rect;
        let [north_west, north_east, south_west, south_east] =
            [[west, north], [east, north], [west, south], [east, south]]
                .map(|at| self.index_at(at));
        let across = |x: i32| f64::from(x - west) / f64::from((east - west).max(1));
        let down = |z: i32| f64::from(z - north) / f64::from((south - north).max(1));
        let row_ends =
            |z: i32| [north_west.lerp(south_west, down(z)), north_east.lerp(south_east, down(z))];
        let interpolated = |[x, z]: [i32; 2]| {
            let [start, end] = row_ends(z);
            start.lerp(end, across(x))
        };

        // A conformal map bends the edges and leaves the middle true, so both are checked.
        let [x, z] = middle_of(rect);
        let is_bilinear = [[x, z], [x, north], [x, south], [west, z], [east, z]]
            .into_iter()
            .all(|at| interpolated(at).distance(self.index_at(at)) < MAX_INDEX_ERROR);
        if !is_bilinear && rect.area() > 1 {
            for half in halves(rect) {
                self.fill_indices(half, indices);
            }
            return;
        }
        for z in north..=south {
            let [start, end] = row_ends(z);
            let step = (end - start) * across(west + 1);
            for (column, index) in indices.run_mut([west, z], rect.width()).iter_mut().enumerate() {
                *index = start + step * column as f64;
            }
        }
    }

    /// The filtered value at a fractional index, with a kernel that is `shrink` times as wide, that
    /// stays within the source, and that leaves out no-data.
    fn filter(&self, values: &Raster<f32>, index: DVec2, shrink: DVec2) -> f32 {
        let Rect { first, last } = self.source.rect();
        let [columns, rows] = [0, 1].map(|axis| {
            Taps::new(self.kernel, index[axis], shrink[axis], &(first[axis]..=last[axis]))
        });
        let mut total = WeightedSum::default();
        for (z, &weight) in (rows.first..).zip(&rows.weights) {
            total.add(columns.sum(values, z), weight);
        }
        total.mean()
    }
}

/// The value at a fractional index, from the 4×4 samples around it. It is `None` if any of those is
/// missing.
#[inline]
fn interpolate(values: &Raster<f32>, index: DVec2, kernel: Kernel) -> Option<f32> {
    // Casting rounds down above zero, and is much faster than `floor`.
    let from_corner = index - DVec2::from(values.rect().first.map(f64::from));
    let [x, z] = [from_corner.x as usize, from_corner.y as usize];
    let width = values.rect().width();
    if x < 1 || z < 1 || x + 2 >= width || z + 2 >= values.rect().height() {
        return None;
    }
    let column_weights = kernel.weights((from_corner.x - x as f64) as f32);
    let row_weights = kernel.weights((from_corner.y - z as f64) as f32);
    let mut columns = [0.0; 4];
    for (row, weight) in row_weights.into_iter().enumerate() {
        let start = (z + row - 1) * width + x - 1;
        for (sum, value) in columns.iter_mut().zip(&values.values()[start..start + 4]) {
            *sum += value * weight;
        }
    }
    let value: f32 =
        columns.into_iter().zip(column_weights).map(|(sum, weight)| sum * weight).sum();
    (!value.is_nan()).then_some(value)
}

fn middle_of(rect: Rect) -> [i32; 2] {
    [0, 1].map(|axis| rect.first[axis] + (rect.last[axis] - rect.first[axis]) / 2)
}

/// Cuts a rectangle of two or more samples across its longer side.
fn halves(rect: Rect) -> [Rect; 2] {
    let axis = usize::from(rect.height() > rect.width());
    let mut near = rect;
    let mut far = rect;
    near.last[axis] = middle_of(rect)[axis];
    far.first[axis] = near.last[axis] + 1;
    [near, far]
}
