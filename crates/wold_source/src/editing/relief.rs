//! What smoothing and erosion do to heights. Each result depends only on the samples near it, so borders leave no trace.

use wold_core::{Raster, Rect, noise};

/// The cells that each drop of water runs for.
const RUN: i32 = 16;
/// The cells around a place that [`Erosion::changes`] reads.
pub(super) const EROSION_APRON: i32 = RUN + 7;
/// The offsets to a cell's neighbours: the four beside it, and then the four at its corners.
const NEIGHBOURS: [[i32; 2]; 8] =
    [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]];

/// For each sample of `rect`, the steps from it to the mean of those within `reach`.
///
/// This is a separable box blur. It sums integers, so flat ground gives exactly 0.
pub(super) fn to_mean(heights: &Raster<i32>, rect: Rect, reach: i32) -> Raster<f32> {
    let side = 2 * reach + 1;
    let tall = Rect {
        first: [rect.first[0], rect.first[1] - reach],
        last: [rect.last[0], rect.last[1] + reach],
    };
    let row_sums = Raster::from_fn(tall, |[x, z]| {
        let row = heights.run([x - reach, z], side as usize);
        row.iter().map(|&steps| i64::from(steps)).sum::<i64>()
    });
    let count = side * side;
    Raster::from_fn(rect, |[x, z]| {
        let sum: i64 = (z - reach..=z + reach).map(|z| row_sums[[x, z]]).sum();
        (sum - i64::from(heights[[x, z]]) * i64::from(count)) as f32 / count as f32
    })
}

/// One dab of rain, which cuts gullies where it gathers.
///
/// It runs on a coarser grid than the world's, so that the gullies suit the size of the brush.
pub(super) struct Erosion {
    /// The distance between the world's samples, in steps of height.
    pub(super) spacing: f32,
    /// The most steps that it cuts.
    pub(super) depth: f32,
    /// The sample that the coarse grid counts from.
    pub(super) origin: [i32; 2],
    /// The samples along the side of a coarse cell.
    pub(super) stride: i32,
}

impl Erosion {
    /// The steps that the rain adds to each sample of `rect`.
    ///
    /// `heights` covers [`EROSION_APRON`] coarse cells around `rect`.
    pub(super) fn changes(&self, heights: &Raster<i32>, rect: Rect) -> Raster<f32> {
        let Self { spacing, depth, origin: [origin_x, origin_z], stride } = *self;
        let cells = rect.shifted([-origin_x, -origin_z]).in_blocks_of(stride).grown(2);
        let coarse_heights = Raster::from_fn(cells.grown(RUN + 3), |[x, z]| {
            heights[[origin_x + x * stride, origin_z + z * stride]]
        });
        let coarse_changes = rain(&coarse_heights, cells, spacing * stride as f32, depth);

        // Upsample by a quadratic B-spline, since straight lines between the cells would show as facets.
        Raster::from_fn(rect, |[x, z]| {
            let columns = spline_taps(x - origin_x, stride);
            let rows = spline_taps(z - origin_z, stride);
            let row_sum = |z: i32| -> f32 {
                columns.iter().map(|&(x, weight)| weight * coarse_changes[[x, z]]).sum()
            };
            rows.iter().map(|&(z, weight)| weight * row_sum(z)).sum()
        })
    }
}

/// The three cells of `stride` samples that a quadratic B-spline reads at a `sample`, with their weights.
fn spline_taps(sample: i32, stride: i32) -> [(i32, f32); 3] {
    let nearest = (sample + stride / 2).div_euclid(stride);
    let samples_past = (sample + stride / 2).rem_euclid(stride) - stride / 2;
    let past = samples_past as f32 / stride as f32;
    [
        (nearest - 1, (0.5 - past).powi(2) / 2.0),
        (nearest, 0.75 - past * past),
        (nearest + 1, (0.5 + past).powi(2) / 2.0),
    ]
}

/// The way that water leaves a cell.
#[derive(Clone, Copy)]
struct Flow {
    /// The fall over the run. It is 0 in a pit, where the water stays.
    slope: f32,
    to: [i32; 2],
}

/// The steps that rain adds to each cell of `rect`. Cells are `cell_size` steps wide.
///
/// This is D8 flow accumulation with a short run. A cell is cut by its water times its slope, and by
/// `depth` at most.
fn rain(heights: &Raster<i32>, rect: Rect, cell_size: f32, depth: f32) -> Raster<f32> {
    // A drop falls on each cell, and counts in each cell that it runs through.
    let basin = rect.grown(RUN + 2);
    let flows = Raster::from_fn(basin, |at| steepest_flow(heights, at, cell_size));
    let mut water = Raster::filled(basin, 0_u32);
    for mut at in basin.points() {
        for _ in 0..RUN {
            water[at] += 1;
            let flow = flows[at];
            if flow.slope > 0.0 && basin.contains(flow.to) {
                at = flow.to;
            } else {
                break;
            }
        }
    }

    let cuts = Raster::from_fn(rect.grown(1), |at| {
        let wetness = (water[at] as f32 / (4 * RUN) as f32).min(1.0);
        let steepness = (2.0 * flows[at].slope).min(1.0);
        wetness * steepness
    });

    // Banks slump as beds deepen, so each cell moves towards its neighbours' mean and shares their cuts.
    let slump = (0.3 * depth / cell_size).min(0.4);
    let mut changes = to_mean(heights, rect, 1);
    for [x, z] in rect.points() {
        let cuts_around: f32 = NEIGHBOURS.iter().map(|[dx, dz]| cuts[[x + dx, z + dz]]).sum();
        let cut = depth * (0.6 * cuts[[x, z]] + 0.05 * cuts_around);
        changes[[x, z]] = changes[[x, z]] * slump - cut;
    }
    changes
}

/// The steepest way down from a cell. Without some noise, all water on a smooth slope would run along the grid.
fn steepest_flow(heights: &Raster<i32>, [x, z]: [i32; 2], cell_size: f32) -> Flow {
    let mut steepest = Flow { slope: 0.0, to: [x, z] };
    for ([dx, dz], direction) in NEIGHBOURS.into_iter().zip(0..) {
        let to = [x + dx, z + dz];
        let cells_apart = if direction < 4 { 1.0 } else { std::f32::consts::SQRT_2 };
        let true_slope = (heights[[x, z]] - heights[to]) as f32 / cell_size / cells_apart;
        let slope = true_slope * (0.4 + noise::unit(direction, x, z));
        if slope > steepest.slope {
            steepest = Flow { slope, to };
        }
    }
    steepest
}
