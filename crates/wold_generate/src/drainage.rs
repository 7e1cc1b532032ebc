//! Where water runs on a grid of heights, and the heights at which its erosion balances uplift.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::SQRT_2;

use wold_core::Raster;
use wold_core::noise::{mix, smoothstep, unit};

use crate::land::Site;

/// The power of drained area by which slopes ease; real rivers have about this.
const CONCAVITY: f32 = 0.47;

/// The offset to each of a cell's eight neighbours, and the distance to it in cells.
const NEIGHBOURS: [([i32; 2], f32); 8] = [
    ([-1, 0], 1.0),
    ([1, 0], 1.0),
    ([0, -1], 1.0),
    ([0, 1], 1.0),
    ([-1, -1], SQRT_2),
    ([1, -1], SQRT_2),
    ([-1, 1], SQRT_2),
    ([1, 1], SQRT_2),
];

/// A cell's eight neighbours, each with the distance to it in cells.
fn neighbours([x, z]: [i32; 2]) -> [([i32; 2], f32); 8] {
    NEIGHBOURS.map(|([dx, dz], distance)| ([x + dx, z + dz], distance))
}

/// The way that water leaves one cell.
#[derive(Clone, Copy)]
struct Outflow {
    cell: [i32; 2],
    /// The neighbour that the cell drains into.
    receiver: [i32; 2],
    /// The distance between the two, in cells.
    distance: f32,
}

/// The tree of rivers that drains all the land into the sea.
pub(crate) struct Drainage {
    /// One for each cell of land, from the sea upwards: a cell comes after its receiver.
    outflows: Vec<Outflow>,
}

impl Drainage {
    /// Routes the water by priority flood: the land is flooded from the sea, lowest cell first,
    /// so that each hollow drains over the lowest point of its rim.
    pub(crate) fn route(heights: &Raster<f32>, sites: &Raster<Site>, seed: u32) -> Self {
        let mut is_queued = sites.map(|site| !site.is_land());
        let mut is_drained = is_queued.clone();
        let mut queue = BinaryHeap::new();
        // Heights are not negative here, so their bits sort as they do.
        let queue_entry = |cell: [i32; 2]| Reverse((heights[cell].to_bits(), cell));

        // Start from the coast.
        for cell in heights.rect().grown(-1).points() {
            if !is_drained[cell] && neighbours(cell).iter().any(|&(next, _)| is_drained[next]) {
                is_queued[cell] = true;
                queue.push(queue_entry(cell));
            }
        }

        // Each cell drains into the steepest of its neighbours that already drain.
        let mut outflows = Vec::new();
        while let Some(Reverse((_, cell))) = queue.pop() {
            let mut steepest_fall = f32::MIN;
            let mut outflow = Outflow { cell, receiver: cell, distance: 1.0 };
            for (direction, (next, distance)) in (0..).zip(neighbours(cell)) {
                if is_drained[next] {
                    // Chance keeps rivers from running straight along the grid.
                    let jitter = 0.25 + unit(seed.wrapping_add(direction), cell[0], cell[1]);
                    let fall = (heights[cell] - heights[next]) / distance * jitter;
                    if fall > steepest_fall {
                        steepest_fall = fall;
                        outflow = Outflow { cell, receiver: next, distance };
                    }
                } else if !is_queued[next] {
                    is_queued[next] = true;
                    queue.push(queue_entry(next));
                }
            }
            is_drained[cell] = true;
            outflows.push(outflow);
        }
        Self { outflows }
    }

    /// The heights at which these rivers carry off the ground as fast as it rises.
    ///
    /// By the stream power law, a river's slope is then `steepness` times the uplift, over a power
    /// of the area that it drains. `cell_size` and `island_size` are in metres.
    pub(crate) fn steady_state(
        &self,
        sites: &Raster<Site>,
        cell_size: f32,
        steepness: f32,
        island_size: f32,
    ) -> Raster<f32> {
        // Count the cells that drain through each cell, from the summits down.
        let mut drained_area = Raster::filled(sites.rect(), 1.0_f32);
        for outflow in self.outflows.iter().rev() {
            drained_area[outflow.receiver] += drained_area[outflow.cell];
        }
        // Below this area soil creeps rather than washes, which rounds the hills.
        let hillside_length = island_size.min(8000.0) / 170.0 / cell_size;
        let hillside_area = hillside_length * hillside_length;

        // Climb each river from the sea.
        let mut heights = sites.map(|site| if site.is_land() { f32::MAX } else { 0.0 });
        for &Outflow { cell, receiver, distance } in &self.outflows {
            let site = sites[cell];
            let easing = libm::powf(1.0 + drained_area[cell] / hillside_area, -CONCAVITY);
            let slope = steepness * site.uplift * easing;
            let limited_slope = slope / (1.0 + slope / (site.repose * 1.6));
            let mut height = heights[receiver] + limited_slope * distance * cell_size;

            // Landslides keep a cell from towering over any of its neighbours.
            let steepest = site.repose * mix(0.3, 1.4, smoothstep(0.0, 0.4, site.uplift));
            for (next, distance) in neighbours(cell) {
                height = height.min(heights[next] + steepest * distance * cell_size);
            }
            heights[cell] = height;
        }
        heights
    }
}
