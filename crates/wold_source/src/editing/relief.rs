//! What smoothing and erosion do to heights. Each result depends only on the samples near it, so borders leave no trace.

use wold_core::{Raster, Rect, noise};

/// The cells that water runs for.
const RUN: i32 = 16;
/// The cells around a place that [`eroded`] reads.
pub(super) const EROSION_APRON: i32 = RUN + 7;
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
/// It runs over cells of `stride` samples that count from `origin`, so that gullies suit the brush. Samples are `spacing` steps apart.
pub(super) fn eroded(
    heights: &Raster<i32>,
    rect: Rect,
    (spacing, depth): (f32, f32),
    (origin, stride): ([i32; 2], i32),
) -> Raster<f32> {
    let cells = rect.shifted(origin.map(|index| -index)).in_blocks_of(stride).grown(2);
    let coarse = Raster::from_fn(cells.grown(RUN + 3), |[x, z]| {
        heights[[origin[0] + x * stride, origin[1] + z * stride]]
    });
    let changes = rained_on(&coarse, cells, spacing * stride as f32, depth);
    // A quadratic spline, since straight lines between the cells would show as facets.
    let taps = |index: i32| {
        let (nearest, past) = (
            (index + stride / 2).div_euclid(stride),
            (index + stride / 2).rem_euclid(stride) - stride / 2,
        );
        let past = past as f32 / stride as f32;
        [
            (nearest - 1, (0.5 - past).powi(2) / 2.0),
            (nearest, 0.75 - past * past),
            (nearest + 1, (0.5 + past).powi(2) / 2.0),
        ]
    };
    Raster::from_fn(rect, |[x, z]| {
        let across = taps(x - origin[0]);
        taps(z - origin[1])
            .iter()
            .map(|&(z, weight)| {
                weight * across.iter().map(|&(x, weight)| weight * changes[[x, z]]).sum::<f32>()
            })
            .sum()
    })
}

fn rained_on(heights: &Raster<i32>, rect: Rect, cell: f32, depth: f32) -> Raster<f32> {
    let basin = rect.grown(RUN + 2);
    // Without some chance, all water on a smooth slope would run along the grid.
    let downhill = Raster::from_fn(basin, |[x, z]| {
        let ways = NEIGHBOURS.into_iter().zip(0..).map(|([dx, dz], way)| {
            let slope = (heights[[x, z]] - heights[[x + dx, z + dz]]) as f32
                / cell
                / if way < 4 { 1.0 } else { std::f32::consts::SQRT_2 };
            (slope * (0.4 + noise::unit(way, x, z)), [x + dx, z + dz])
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
        changes[[x, z]] = changes[[x, z]] * (0.3 * depth / cell).min(0.4)
            - depth * (0.6 * cuts[[x, z]] + 0.05 * around);
    }
    changes
}
