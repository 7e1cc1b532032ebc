//! What smoothing and erosion do to heights. Each result depends only on the samples near it, so borders leave no trace.

use wold_core::{Raster, Rect, noise};

/// The cells that water runs for.
const RUN: i32 = 24;
/// The samples around a place that [`eroded`] reads.
pub(super) const EROSION_APRON: i32 = RUN + 3;
const NEIGHBOURS: [[i32; 2]; 8] =
    [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]];

/// For each sample of `rect`, the steps from it to the mean of those within `reach`.
pub(super) fn to_mean(heights: &Raster<i32>, rect: Rect, reach: i32) -> Raster<f32> {
    let (side, tall) = (
        2 * reach + 1,
        Rect {
            first: [rect.first[0], rect.first[1] - reach],
            last: [rect.last[0], rect.last[1] + reach],
        },
    );
    let rows = Raster::from_fn(tall, |[x, z]| {
        heights
            .run([x - reach, z], side as usize)
            .iter()
            .map(|&steps| i64::from(steps))
            .sum::<i64>()
    });
    Raster::from_fn(rect, |[x, z]| {
        let sum: i64 = (z - reach..=z + reach).map(|z| rows[[x, z]]).sum();
        (sum - i64::from(heights[[x, z]]) * i64::from(side * side)) as f32 / (side * side) as f32
    })
}

/// For each sample of `rect`, the steps that rain adds, which cuts up to `depth` where it gathers.
///
/// A cell is `cell` steps wide. The water's wandering counts from the sample `origin`.
pub(super) fn eroded(
    heights: &Raster<i32>,
    rect: Rect,
    (cell, depth): (f32, f32),
    origin: [i32; 2],
) -> Raster<f32> {
    let basin = rect.grown(RUN + 2);
    // Without some chance, all water on a smooth slope would run along the grid.
    let downhill = Raster::from_fn(basin, |[x, z]| {
        let ways = NEIGHBOURS.into_iter().zip(0..).map(|([dx, dz], way)| {
            let slope = (heights[[x, z]] - heights[[x + dx, z + dz]]) as f32
                / cell
                / if way < 4 { 1.0 } else { std::f32::consts::SQRT_2 };
            (slope * (0.4 + noise::unit(way, x - origin[0], z - origin[1])), [x + dx, z + dz])
        });
        ways.fold((0.0, [x, z]), |steepest, way| if way.0 > steepest.0 { way } else { steepest })
    });
    let mut water = Raster::filled(basin, 0_u32);
    for mut at in basin.points() {
        for _ in 0..RUN {
            water[at] += 1;
            match downhill[at] {
                (slope, next) if slope > 0.0 && basin.contains(next) => at = next,
                _ => break,
            }
        }
    }
    let cuts = Raster::from_fn(rect.grown(1), |at| {
        (water[at] as f32 / (4 * RUN) as f32).min(1.0) * (2.0 * downhill[at].0).min(1.0)
    });
    let mut changes = to_mean(heights, rect, 1);
    for [x, z] in rect.points() {
        let around: f32 = NEIGHBOURS.iter().map(|[dx, dz]| cuts[[x + dx, z + dz]]).sum();
        // Banks slump as beds deepen.
        changes[[x, z]] = changes[[x, z]] * (0.5 * depth / cell).min(0.5)
            - depth * (0.2 * cuts[[x, z]] + 0.1 * around);
    }
    changes
}
