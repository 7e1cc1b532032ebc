//! Moves heights from one lattice to another.

use rayon::prelude::*;
use wold_core::{Raster, Rect, Result};

use crate::Canvas;
use crate::georeference::Lattice;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kernel {
    /// For heights, whose slopes must be smooth.
    Cubic,
    /// For masks, which must not ring.
    Linear,
}

/// The source samples that one target sample draws on, along one axis.
struct Taps {
    first: i32,
    weights: Vec<f32>,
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
    // A map's outermost pixels reach past their middles.
    let reach = if kernel == Kernel::Linear {
        (from.step[0].max(from.step[1]) / to.step[0].min(to.step[1]) / 2.0).ceil() as i32
    } else {
        0
    };
    let Some(covered) = to.covering(from, source.rect()).grown(reach).intersection(&target.rect())
    else {
        return Ok(());
    };
    let shrink = (to.step[0] / from.step[0]).max(to.step[1] / from.step[1]);
    let side = (1024.0 / shrink).clamp(1.0, 256.0) as usize;
    let blocks: Vec<Rect> = (covered.in_blocks_of(side as i32).points())
        .filter_map(|at| {
            Rect::sized(at.map(|v| v * side as i32), side, side).intersection(&covered)
        })
        .collect();
    blocks.into_par_iter().try_for_each(|block| {
        let taps = [0, 1].map(|axis| -> Vec<Taps> {
            let inside = [source.rect().first[axis], source.rect().last[axis]];
            let width = (to.step[axis] / from.step[axis]).max(1.0);
            (block.first[axis]..=block.last[axis])
                .map(|index| {
                    taps(from.index_of(to.place_of([index; 2]))[axis], width, inside, kernel)
                })
                .collect()
        });
        target.paint(&filter(source, block, &taps)?)
    })
}

fn taps(centre: f64, width: f64, [low, high]: [i32; 2], kernel: Kernel) -> Taps {
    let centre = centre.clamp(f64::from(low), f64::from(high));
    // A kernel cut off by the edge would be lopsided and bend slopes, so it narrows instead.
    let room = (centre - f64::from(low)).min(f64::from(high) - centre);
    let (reach, width) = if kernel == Kernel::Linear {
        (width, 0.0)
    } else if room < 1.0 {
        (1.0, 0.0)
    } else {
        (2.0 * width.min(room / 2.0).max(1.0), width)
    };
    let first = ((centre - reach).ceil() as i32).max(low);
    let last = ((centre + reach).floor() as i32).min(high);
    let weight = |index: i32| {
        let distance = (f64::from(index) - centre).abs();
        if width == 0.0 { 1.0 - distance / reach } else { catmull_rom(2.0 * distance / reach) }
    };
    let total: f64 = (first..=last).map(weight).sum();
    Taps { first, weights: (first..=last).map(|index| (weight(index) / total) as f32).collect() }
}

fn catmull_rom(t: f64) -> f64 {
    if t < 1.0 { (1.5 * t - 2.5) * t * t + 1.0 } else { ((2.5 - 0.5 * t) * t - 4.0) * t + 2.0 }
}

fn filter(source: &Canvas, block: Rect, [columns, rows]: &[Vec<Taps>; 2]) -> Result<Raster<f32>> {
    let span = |taps: &[Taps]| {
        let ends = taps.iter().map(|taps| (taps.first, taps.first + taps.weights.len() as i32 - 1));
        ends.fold((i32::MAX, i32::MIN), |all, one| (all.0.min(one.0), all.1.max(one.1)))
    };
    let ((west, east), (north, south)) = (span(columns), span(rows));
    // Each sum carries its weight, so that no-data is left out rather than spread.
    let mut sums = Raster::filled(
        Rect { first: [0, north], last: [block.width() as i32 - 1, south] },
        [0.0; 2],
    );
    for top in (north..=south).step_by(256) {
        let band =
            source.read(Rect { first: [west, top], last: [east, (top + 255).min(south)] })?;
        for z in top..=band.rect().last[1] {
            for (sum, taps) in sums.run_mut([0, z], columns.len()).iter_mut().zip(columns) {
                let pairs = band.run([taps.first, z], taps.weights.len()).iter().zip(&taps.weights);
                for (value, weight) in pairs.filter(|(value, _)| !value.is_nan()) {
                    *sum = [sum[0] + value * weight, sum[1] + weight];
                }
            }
        }
    }
    Ok(Raster::from_fn(block, |[x, z]| {
        let taps = &rows[(z - block.first[1]) as usize];
        let [sum, weight] =
            (taps.first..).zip(&taps.weights).fold([0.0; 2], |all, (row, weight)| {
                let one = sums[[x - block.first[0], row]];
                [all[0] + one[0] * weight, all[1] + one[1] * weight]
            });
        if weight > 0.5 { sum / weight } else { f32::NAN }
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
            let (from, to) = (Lattice::UNIT, Lattice { first: [0.0; 2], step: [step; 2] });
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
