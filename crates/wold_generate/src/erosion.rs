//! Valleys and ridges, from the steady state of the stream power law.
//!
//! Where uplift and river erosion balance, a channel's slope is its uplift over a power of the
//! area that it drains. So heights follow from the drainage, and the drainage from the heights.
//! The two are alternated on ever finer grids, after Tzathas and others, "Physically-based
//! analytical erosion for fast terrain generation" (2024).

use wold_core::noise::{gradient, hash, mix, smoothstep};
use wold_core::{Raster, Rect};

use crate::drainage::Drainage;
use crate::land::{Land, OPEN_SEA, Site};
use crate::refine;

/// The first grid has at most this many cells a side.
const COARSEST_CELLS: i32 = 40;
/// Keeps the random numbers of the drainage apart from the other uses of the seed.
const DRAINAGE_SALT: i32 = 1;
/// Keeps the noise of the meanders apart from the other uses of the seed.
const MEANDER_SALT: i32 = 2;
/// How many times gentle slopes are smoothed at the end.
const ROUNDING_PASSES: usize = 8;

/// The ground on one of the grids.
struct Solution {
    heights: Raster<f32>,
    /// The factor on all slopes that brings the highest ground near the land's peak.
    steepness: f32,
}

/// The island's heights in metres, on `cells` by `cells` cells of `cell_size` metres.
pub(crate) fn erode(land: &Land, cells: i32, cell_size: f32) -> Raster<f32> {
    let mut heights = solve(land, cells, cell_size).heights;

    // Smooth once to take out the grid's eight directions, and then round whatever is not crag.
    heights = smooth(&heights, |_| 0.6);
    for _ in 0..ROUNDING_PASSES {
        heights = smooth(&heights, |fall| 0.8 * smoothstep(0.45, 0.1, fall / cell_size));
    }

    let top = highest(&heights);
    heights.map(|height| if height > 0.0 { height * land.peak / top } else { height })
}

/// Finds the steady state on one grid, starting from that on the grid of half its resolution.
fn solve(land: &Land, cells: i32, cell_size: f32) -> Solution {
    let rect = Rect { first: [0; 2], last: [cells; 2] };
    let sites = Raster::from_fn(rect, |[x, z]| {
        let site = land.site(x as f32 * cell_size, z as f32 * cell_size);
        let is_edge = x == 0 || z == 0 || x == cells || z == cells;
        if is_edge { Site { inland: OPEN_SEA, ..site } } else { site }
    });

    let Solution { mut heights, mut steepness } = if cells <= COARSEST_CELLS {
        let heights = sites.map(|site| site.inland * site.uplift * land.peak);
        Solution { heights, steepness: 1.0 }
    } else {
        let coarse = solve(land, (cells + 1) / 2, cell_size * 2.0);
        let upsampled = refine::upsample(&coarse.heights.reframed(refine::coarse_rect(rect)), rect);
        let heights = meander(&upsampled, hash(land.seed, cells, MEANDER_SALT));
        Solution { heights, steepness: coarse.steepness }
    };
    heights.merge(&sites, |height, site| {
        *height = if site.is_land() { height.max(0.0) } else { 0.0 };
    });

    // Alternate drainage and heights. A finer grid starts nearer its answer, and needs fewer turns.
    let seed = hash(land.seed, cells, DRAINAGE_SALT);
    let iterations = (2400 / cells).clamp(6, 24);
    for _ in 0..iterations {
        let drainage = Drainage::route(&heights, &sites, seed);
        let steady = drainage.steady_state(&sites, cell_size, steepness, land.size);
        let correction = (land.peak / highest(&steady)).sqrt().clamp(0.7, 1.4);
        steepness = (steepness * correction).min(40.0);
        heights.merge(&steady, |height, steady| *height = mix(*height, steady, 0.5));
    }

    heights.merge(&sites, |height, site| {
        if !site.is_land() {
            *height = land.sea_bed(site);
        }
    });
    Solution { heights, steepness }
}

/// The greatest height, but at least a millimetre, so that it can be divided by.
fn highest(heights: &Raster<f32>) -> f32 {
    heights.values().iter().fold(1e-3_f32, |top, &height| top.max(height))
}

/// Warps the ground to and fro, or valleys would keep the straight lines of the coarser grid.
fn meander(heights: &Raster<f32>, seed: u32) -> Raster<f32> {
    /// The amplitude of the warp, in cells.
    const SWAY: f32 = 2.6;
    /// More cells than the warp can reach past the edge.
    const MARGIN: i32 = 8;

    let padded = heights.reframed(heights.rect().grown(MARGIN));
    Raster::from_fn(heights.rect(), |[x, z]| {
        let x = x as f32;
        let z = z as f32;
        // The noise is turned, so that its lattice does not line up with the grid.
        let sway = |axis: u32| {
            SWAY * gradient(seed ^ axis, 0.1 * x - 0.06 * z + 0.4, 0.06 * x + 0.1 * z + 0.3)
        };
        sample_bilinear(&padded, x + sway(0), z + sway(1))
    })
}

fn sample_bilinear(heights: &Raster<f32>, x: f32, z: f32) -> f32 {
    let column = x.floor();
    let row = z.floor();
    let north = heights.run([column as i32, row as i32], 2);
    let south = heights.run([column as i32, row as i32 + 1], 2);
    mix(mix(north[0], north[1], x - column), mix(south[0], south[1], x - column), z - row)
}

/// Moves each height towards the mean of its four neighbours.
///
/// `strength` gets the greatest difference to a neighbour, and says how far to move, from 0 to 1.
fn smooth(heights: &Raster<f32>, strength: impl Fn(f32) -> f32) -> Raster<f32> {
    let padded = heights.reframed(heights.rect().grown(1));
    Raster::from_fn(heights.rect(), |[x, z]| {
        let here = padded[[x, z]];
        let mut sum = 0.0;
        let mut greatest_fall = 0.0_f32;
        for neighbour in [[x - 1, z], [x + 1, z], [x, z - 1], [x, z + 1]] {
            let height = padded[neighbour];
            sum += height;
            greatest_fall = greatest_fall.max((here - height).abs());
        }
        mix(here, sum / 4.0, strength(greatest_fall))
    })
}
