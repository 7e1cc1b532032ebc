//! Moves values from one lattice to another, with a separable filter that leaves out no-data.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use wold_core::{Raster, Rect, Result};

use crate::Canvas;
use crate::lattice::Lattice;

/// About the most source samples along the side of one block of work.
const MAX_SOURCE_SIDE: f64 = 1024.0;
/// The most target samples along the side of one block of work.
const MAX_TARGET_SIDE: f64 = 256.0;
/// How many rows of the source are read at a time.
const BAND_ROWS: i32 = 256;

/// The shape of a resampling filter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kernel {
    /// Catmull-Rom, for heights, whose slopes must be smooth.
    Cubic,
    /// A tent, for masks, which must not ring.
    Linear,
}

impl Kernel {
    /// The weights of four samples in a row, at a point `t` of the way from the second to the third.
    #[inline]
    pub(crate) fn weights(self, t: f32) -> [f32; 4] {
        match self {
            Self::Cubic => [
                ((1.0 - 0.5 * t) * t - 0.5) * t,
                (1.5 * t - 2.5) * t * t + 1.0,
                ((2.0 - 1.5 * t) * t + 0.5) * t,
                (0.5 * t - 0.5) * t * t,
            ],
            Self::Linear => [0.0, 1.0 - t, t, 0.0],
        }
    }
}

/// The source samples that one target sample draws on, along one axis.
pub(crate) struct Taps {
    /// The index of the source sample that the first weight is for.
    pub(crate) first: i32,
    pub(crate) weights: Vec<f32>,
}

/// A sum of weighted values. It carries the sum of their weights, so that no-data is left out
/// rather than spread.
#[derive(Clone, Copy, Default)]
pub(crate) struct WeightedSum {
    value: f32,
    weight: f32,
}

impl WeightedSum {
    /// Adds another sum, times `weight`.
    pub(crate) fn add(&mut self, other: Self, weight: f32) {
        self.value += other.value * weight;
        self.weight += other.weight * weight;
    }

    /// The mean of the values, or NaN if the weights fell mostly on no-data.
    pub(crate) fn mean(self) -> f32 {
        if self.weight > 0.5 { self.value / self.weight } else { f32::NAN }
    }
}

/// Paints `source`, which lies on the lattice `from`, onto `target`, which lies on `to`.
///
/// Shrinking widens the kernel, so that nothing aliases.
pub(crate) fn resample(
    source: &Canvas,
    from: Lattice,
    target: &Canvas,
    to: Lattice,
    kernel: Kernel,
) -> Result<()> {
    // A map's outermost pixels reach half a pixel past their middles.
    let overhang = match kernel {
        Kernel::Linear => {
            (from.step[0].max(from.step[1]) / to.step[0].min(to.step[1]) / 2.0).ceil() as i32
        }
        Kernel::Cubic => 0,
    };
    let reached = to.covering(from, source.rect()).grown(overhang);
    let Some(covered) = reached.intersection(&target.rect()) else { return Ok(()) };

    // Cut the target into blocks that each draw on a bounded part of the source.
    let shrink = [0, 1].map(|axis| to.step[axis] / from.step[axis]);
    let side = (MAX_SOURCE_SIDE / shrink[0].max(shrink[1])).clamp(1.0, MAX_TARGET_SIDE) as usize;
    let block_at = |index: [i32; 2]| {
        Rect::sized(index.map(|v| v * side as i32), side, side).intersection(&covered)
    };
    let blocks: Vec<Rect> =
        covered.in_blocks_of(side as i32).points().filter_map(block_at).collect();

    let taps_along = |block: Rect, axis: usize| -> Vec<Taps> {
        let available = source.rect().first[axis]..=source.rect().last[axis];
        let taps = |index: i32| {
            let centre = from.index_of(to.place_of([index; 2]))[axis];
            Taps::new(kernel, centre, shrink[axis].max(1.0), &available)
        };
        (block.first[axis]..=block.last[axis]).map(taps).collect()
    };
    blocks.into_par_iter().try_for_each(|block| {
        let columns = taps_along(block, 0);
        let rows = taps_along(block, 1);
        target.paint(&filter(source, block, &columns, &rows)?)
    })
}

impl Taps {
    /// The taps of `kernel`, stretched by `scale`, around the fractional source index `centre`.
    /// They stay among the `available` indices, and their weights add up to one.
    pub(crate) fn new(
        kernel: Kernel,
        centre: f64,
        scale: f64,
        available: &RangeInclusive<i32>,
    ) -> Self {
        let low = *available.start();
        let high = *available.end();
        let centre = centre.clamp(f64::from(low), f64::from(high));

        // A cubic that the edge cut off would be lopsided and bend slopes. So it narrows instead,
        // and becomes a tent within a sample of the edge.
        let room = (centre - f64::from(low)).min(f64::from(high) - centre);
        let (kernel, radius) = match kernel {
            Kernel::Linear => (Kernel::Linear, scale),
            Kernel::Cubic if room < 1.0 => (Kernel::Linear, 1.0),
            Kernel::Cubic => (Kernel::Cubic, 2.0 * scale.min(room / 2.0).max(1.0)),
        };
        let weight = |index: i32| {
            let distance = (f64::from(index) - centre).abs();
            match kernel {
                Kernel::Linear => 1.0 - distance / radius,
                Kernel::Cubic => catmull_rom(2.0 * distance / radius),
            }
        };

        let first = ((centre - radius).ceil() as i32).max(low);
        let last = ((centre + radius).floor() as i32).min(high);
        let total: f64 = (first..=last).map(weight).sum();
        Self {
            first,
            weights: (first..=last).map(|index| (weight(index) / total) as f32).collect(),
        }
    }

    /// The weighted sum of these taps along row `z` of `values`.
    #[inline]
    pub(crate) fn sum(&self, values: &Raster<f32>, z: i32) -> WeightedSum {
        let mut sum = WeightedSum::default();
        let pairs = values.run([self.first, z], self.weights.len()).iter().zip(&self.weights);
        for (value, weight) in pairs.filter(|(value, _)| !value.is_nan()) {
            sum.value += value * weight;
            sum.weight += weight;
        }
        sum
    }
}

/// The Catmull-Rom kernel at a distance `t` from 0 to 2.
fn catmull_rom(t: f64) -> f64 {
    if t < 1.0 { (1.5 * t - 2.5) * t * t + 1.0 } else { ((2.5 - 0.5 * t) * t - 4.0) * t + 2.0 }
}

/// The first and the last source index that any of `all` draws on.
fn source_span(all: &[Taps]) -> (i32, i32) {
    let mut first = i32::MAX;
    let mut last = i32::MIN;
    for taps in all {
        first = first.min(taps.first);
        last = last.max(taps.first + taps.weights.len() as i32 - 1);
    }
    (first, last)
}

/// Filters `source` into one `block` of the target, given the taps of its columns and its rows.
/// A sample whose taps fall mostly on no-data is NaN.
fn filter(source: &Canvas, block: Rect, columns: &[Taps], rows: &[Taps]) -> Result<Raster<f32>> {
    let (west, east) = source_span(columns);
    let (north, south) = source_span(rows);

    // Filter along each of the source's rows.
    let half_filtered = Rect { first: [0, north], last: [block.width() as i32 - 1, south] };
    let mut sums = Raster::filled(half_filtered, WeightedSum::default());
    for top in (north..=south).step_by(BAND_ROWS as usize) {
        let bottom = (top + BAND_ROWS - 1).min(south);
        let band = source.read(Rect { first: [west, top], last: [east, bottom] })?;
        for z in top..=bottom {
            for (sum, taps) in sums.run_mut([0, z], columns.len()).iter_mut().zip(columns) {
                *sum = taps.sum(&band, z);
            }
        }
    }

    // Filter down the columns.
    Ok(Raster::from_fn(block, |[x, z]| {
        let taps = &rows[(z - block.first[1]) as usize];
        let mut total = WeightedSum::default();
        for (row, weight) in (taps.first..).zip(&taps.weights) {
            total.add(sums[[x - block.first[0], row]], *weight);
        }
        total.mean()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_stays_a_plane_to_its_edges() {
        let folder = std::env::temp_dir();
        let source = Canvas::new(Rect::sized([0, 0], 301, 61), &folder).unwrap();
        source.paint(&Raster::from_fn(source.rect(), |[x, z]| (x + 2 * z) as f32)).unwrap();
        for step in [0.4, 3.0] {
            let from = Lattice::UNIT;
            let to = Lattice { first: [0.0; 2], step: [step; 2] };
            let target = Canvas::new(to.covering(from, source.rect()), &folder).unwrap();
            resample(&source, from, &target, to, Kernel::Cubic).unwrap();
            let heights = target.read(target.rect()).unwrap();
            for [x, z] in target.rect().points() {
                assert!(
                    (heights[[x, z]] - (x + 2 * z) as f32 * step as f32).abs() < 0.03,
                    "{step}: {x},{z}"
                );
            }
        }
    }
}
