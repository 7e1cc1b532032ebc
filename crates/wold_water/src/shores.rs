//! How far the ground's samples are from rivers and lakes, for the rules of materials and vegetation.

use glam::DVec2;
use serde::Serialize;
use wold_core::{Grid, Raster, Rect};
use wold_terrain::{Area, FAR_FROM_WATER};

use crate::river::River;
use crate::{LakeDesign, RiverDesign};

/// The shore of a lake that fills the ground is taken to rise by one metre in this many.
const NATURAL_SHORE_RUN: f32 = 8.0;

/// A piece of the edge of some water. It does not depend on any river's heights.
#[derive(Clone, Debug, Serialize)]
pub enum Shore {
    /// A straight piece of river, by the x and z of its two ends and its width.
    Reach([DVec2; 2], f32),
    /// A whole lake.
    Lake(LakeDesign),
}

impl Shore {
    /// The pieces of a river.
    pub fn of_river(design: &RiverDesign) -> Vec<Self> {
        let sections = River::new(design).sections;
        let pieces = sections.array_windows();
        pieces
            .map(|[from, to]| Self::Reach([from.centre, to.centre], from.width.midpoint(to.width)))
            .collect()
    }

    /// The rectangle around its water.
    pub fn area(&self) -> Area {
        match self {
            Self::Reach([from, to], width) => Area::new(*from, *to).grown(f64::from(width / 2.0)),
            Self::Lake(lake) => lake.area(),
        }
    }
}

/// The metres from each of some samples to the nearest waterline, which are below 0 in the water.
#[derive(Debug)]
pub struct Shores<'a> {
    grid: &'a Grid,
    heights: &'a Raster<i32>,
    /// Distances are right up to this many metres. Farther samples are [`FAR_FROM_WATER`], or that far inside.
    reach: f32,
    distances: Raster<f32>,
}

impl<'a> Shores<'a> {
    /// The distances of the samples that `heights` covers from some `shores`, up to `reach` metres.
    pub fn measure(
        grid: &'a Grid,
        heights: &'a Raster<i32>,
        shores: &[&Shore],
        reach: f32,
    ) -> Raster<f32> {
        let mut measured = Self {
            grid,
            heights,
            reach,
            distances: Raster::filled(heights.rect(), FAR_FROM_WATER),
        };
        for shore in shores {
            match shore {
                Shore::Reach(ends, width) => measured.add_reach(*ends, width / 2.0),
                Shore::Lake(lake) => measured.add_lake(lake),
            }
        }
        measured.distances
    }

    fn add_reach(&mut self, ends: [DVec2; 2], radius: f32) {
        for (sample, metres) in
            samples_near(self.grid, self.heights.rect(), ends, self.reach + radius)
        {
            self.distances[sample] = self.distances[sample].min(metres - radius);
        }
    }

    fn add_lake(&mut self, lake: &LakeDesign) {
        let samples = self.heights.rect();
        let corners = &lake.outline.0;
        let edges = || corners.iter().copied().zip(corners.iter().copied().cycle().skip(1));
        let mut to_outline = Raster::filled(samples, FAR_FROM_WATER);
        for (from, to) in edges() {
            for (sample, metres) in samples_near(self.grid, samples, [from, to], self.reach) {
                to_outline[sample] = to_outline[sample].min(metres);
            }
        }

        for z in samples.first[1]..=samples.last[1] {
            // A sample is inside if the outline crosses its row an odd number of times to its west.
            let [_, row] = self.grid.position([0, z]);
            let crossing = edges().filter(|(from, to)| (from.y > row) != (to.y > row));
            let mut crossings: Vec<f64> = crossing
                .map(|(from, to)| from.x + (to.x - from.x) * (row - from.y) / (to.y - from.y))
                .collect();
            crossings.sort_by(f64::total_cmp);
            for x in samples.first[0]..=samples.last[0] {
                let sample = [x, z];
                let [east, _] = self.grid.position(sample);
                let is_inside = crossings.partition_point(|&crossing| crossing < east) % 2 == 1;
                let mut metres = if is_inside { -to_outline[sample] } else { to_outline[sample] };
                if lake.depth.is_none() {
                    let above = self.heights[sample] as f32 * self.grid.step() - lake.level as f32;
                    metres = metres.max(above * NATURAL_SHORE_RUN);
                }
                self.distances[sample] = self.distances[sample].min(metres);
            }
        }
    }
}

/// Those of some `samples` that lie within `reach` metres of the line between two ends, each with its distance.
fn samples_near(
    grid: &Grid,
    samples: Rect,
    [from, to]: [DVec2; 2],
    reach: f32,
) -> impl Iterator<Item = ([i32; 2], f32)> {
    let near = Area::new(from, to).grown(reach.into()).samples_in(grid);
    let along = to - from;
    let per_metre = along / along.length_squared().max(1e-12);
    let with_distance = move |sample: [i32; 2]| {
        let offset = DVec2::from(grid.position(sample)) - from;
        (sample, offset.distance(along * offset.dot(per_metre).clamp(0.0, 1.0)) as f32)
    };
    let candidates = near.intersection(&samples).into_iter().flat_map(Rect::points);
    candidates.map(with_distance).filter(move |&(_, metres)| metres <= reach)
}
