//! Valleys and ridges, from the steady state of the stream power law.
//!
//! Where uplift and river erosion balance, a channel's slope is its uplift over a power of the
//! area that it drains. So heights follow from the drainage, and the drainage from the heights.
//! The two are alternated on ever finer grids, after Tzathas and others, "Physically-based
//! analytical erosion for fast terrain generation" (2024).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wold_core::noise::{gradient, hash, mix, smoothstep, unit};
use wold_core::{Raster, Rect};

use super::land::{Land, Site};
use super::refine;

const COARSEST_CELLS: i32 = 40;
/// The power of drained area by which slopes ease; real rivers have about this.
const CONCAVITY: f32 = 0.47;
const DIAGONAL: f32 = std::f32::consts::SQRT_2;
const AROUND: [([i32; 2], f32); 8] = [
    ([-1, 0], 1.0),
    ([1, 0], 1.0),
    ([0, -1], 1.0),
    ([0, 1], 1.0),
    ([-1, -1], DIAGONAL),
    ([1, -1], DIAGONAL),
    ([-1, 1], DIAGONAL),
    ([1, 1], DIAGONAL),
];

/// The island's heights in metres, on `cells` by `cells` cells of `cell` metres.
pub(super) fn erode(land: &Land, cells: i32, cell: f32) -> Raster<f32> {
    let (mut heights, _) = settle(land, cells, cell);
    // Once to take out the grid's eight directions, and then to round whatever is not crag.
    heights = softened(&heights, |_| 0.6);
    for _ in 0..8 {
        heights = softened(&heights, |fall| 0.8 * smoothstep(0.45, 0.1, fall / cell));
    }
    let top = heights.values().iter().fold(1e-3_f32, |top, &height| top.max(height));
    heights.map(|height| if height > 0.0 { height * land.peak / top } else { height })
}

/// The heights, and the steepness that brings their top near the land's peak.
fn settle(land: &Land, cells: i32, cell: f32) -> (Raster<f32>, f32) {
    let rect = Rect { first: [0; 2], last: [cells; 2] };
    let sites = Raster::from_fn(rect, |at| {
        let site = land.site(at[0] as f32 * cell, at[1] as f32 * cell);
        let is_edge = at.iter().any(|&v| v == 0 || v == cells);
        Site { inland: if is_edge { -0.3 } else { site.inland }, ..site }
    });
    let (mut heights, mut steepness) = if cells <= COARSEST_CELLS {
        (sites.map(|site| site.inland * site.uplift * land.peak), 1.0)
    } else {
        let (coarse, steepness) = settle(land, (cells + 1) / 2, cell * 2.0);
        let doubled = refine::doubled(&coarse.reframed(refine::coarse_rect(rect)), rect);
        (meandered(&doubled, hash(land.seed, cells, 2)), steepness)
    };
    heights.merge(&sites, |height, site| {
        *height = if site.inland > 0.0 { height.max(0.0) } else { 0.0 }
    });

    let seed = hash(land.seed, cells, 1);
    for _ in 0..(2400 / cells).clamp(6, 24) {
        let flow = Flow::over(&heights, &sites, seed);
        let balanced = flow.balanced_heights(&sites, cell, steepness, land.size);
        let top = balanced.values().iter().fold(1e-3_f32, |top, &height| top.max(height));
        steepness = (steepness * (land.peak / top).sqrt().clamp(0.7, 1.4)).min(40.0);
        heights.merge(&balanced, |height, balanced| *height = mix(*height, balanced, 0.5));
    }
    heights.merge(&sites, |height, site| {
        if site.inland <= 0.0 {
            *height = land.sea_bed(site);
        }
    });
    (heights, steepness)
}

/// Where each cell on land drains to.
struct Flow {
    /// Each cell after the one that it drains to, with that one and the cells between them.
    uphill: Vec<([i32; 2], [i32; 2], f32)>,
}

impl Flow {
    /// Floods the land from the sea, so that hollows drain over their lowest rim.
    fn over(heights: &Raster<f32>, sites: &Raster<Site>, seed: u32) -> Self {
        let rect = heights.rect();
        let around = |[x, z]: [i32; 2]| AROUND.map(|([dx, dz], length)| ([x + dx, z + dz], length));
        let mut queued = sites.map(|site| site.inland <= 0.0);
        let mut drains = queued.clone();
        let mut queue = BinaryHeap::new();
        // Heights are not negative here, so their bits sort as they do.
        let entry = |at: [i32; 2]| Reverse((heights[at].to_bits(), at));
        for at in rect.grown(-1).points() {
            if !drains[at] && around(at).iter().any(|&(next, _)| drains[next]) {
                queued[at] = true;
                queue.push(entry(at));
            }
        }
        let mut uphill = Vec::new();
        while let Some(Reverse((_, at))) = queue.pop() {
            let mut best = (f32::MIN, at, 1.0);
            for (way, (next, length)) in (0..).zip(around(at)) {
                if drains[next] {
                    // Chance keeps rivers from running straight along the grid.
                    let luck = 0.25 + unit(seed.wrapping_add(way), at[0], at[1]);
                    let fall = (heights[at] - heights[next]) / length * luck;
                    best = if fall > best.0 { (fall, next, length) } else { best };
                } else if !queued[next] {
                    queued[next] = true;
                    queue.push(entry(next));
                }
            }
            drains[at] = true;
            uphill.push((at, best.1, best.2));
        }
        Self { uphill }
    }

    fn balanced_heights(
        &self,
        sites: &Raster<Site>,
        cell: f32,
        steepness: f32,
        size: f32,
    ) -> Raster<f32> {
        let mut drained = Raster::filled(sites.rect(), 1.0_f32);
        for &(at, down, _) in self.uphill.iter().rev() {
            drained[down] += drained[at];
        }
        // Below this area soil creeps rather than washes, which rounds the hills.
        let hillside = size.min(8000.0) / 170.0 / cell;
        let hillside = hillside * hillside;
        let mut heights = sites.map(|site| if site.inland > 0.0 { f32::MAX } else { 0.0 });
        for &(at, down, length) in &self.uphill {
            let site = sites[at];
            let slope =
                steepness * site.uplift * libm::powf(1.0 + drained[at] / hillside, -CONCAVITY);
            let mut height =
                heights[down] + slope / (1.0 + slope / (site.repose * 1.6)) * length * cell;
            for ([dx, dz], length) in AROUND {
                let steepest = site.repose * mix(0.3, 1.4, smoothstep(0.0, 0.4, site.uplift));
                height = height.min(heights[[at[0] + dx, at[1] + dz]] + steepest * length * cell);
            }
            heights[at] = height;
        }
        heights
    }
}

/// The ground pushed to and fro, or valleys would keep the straight lines of the coarser grid.
fn meandered(heights: &Raster<f32>, seed: u32) -> Raster<f32> {
    const SWAY: f32 = 2.6;
    const MARGIN: i32 = 8;
    let padded = heights.reframed(heights.rect().grown(MARGIN));
    Raster::from_fn(heights.rect(), |[x, z]| {
        let (u, v) = (x as f32, z as f32);
        let sway = |axis: u32| {
            SWAY * gradient(seed ^ axis, 0.1 * u - 0.06 * v + 0.4, 0.06 * u + 0.1 * v + 0.3)
        };
        let (u, v) = (u + sway(0), v + sway(1));
        let (column, row) = (u.floor(), v.floor());
        let [north, south] = [0, 1].map(|dz| padded.run([column as i32, row as i32 + dz], 2));
        mix(mix(north[0], north[1], u - column), mix(south[0], south[1], u - column), v - row)
    })
}

/// Each height, moved towards the mean of its neighbours by the `part` that their steepest fall gives.
fn softened(heights: &Raster<f32>, part: impl Fn(f32) -> f32) -> Raster<f32> {
    let padded = heights.reframed(heights.rect().grown(1));
    Raster::from_fn(heights.rect(), |[x, z]| {
        let here = padded[[x, z]];
        let around = AROUND[..4].iter().map(|([dx, dz], _)| padded[[x + dx, z + dz]]);
        let (sum, fall) = around
            .fold((0.0, 0.0_f32), |(sum, fall), next| (sum + next, fall.max((here - next).abs())));
        mix(here, sum / 4.0, part(fall))
    })
}
