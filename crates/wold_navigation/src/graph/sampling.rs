//! Samples a chunk of the world for the coarse graph.

use glam::{DVec2, DVec3};
use wold_baked::BakedWorld;
use wold_core::{AgentKind, Raster, Rect};
use wold_terrain::Area;

use super::objects::Footprint;
use crate::marks::Marks;
use crate::roads::road_segments;
use crate::tile::natural_cost;

/// Metres between samples. A ledge that is narrower may be missed, and so may a stream.
pub(super) const SPACING: f64 = 2.0;

/// What is in one square of [`SPACING`], whichever agent asks.
#[derive(Clone, Copy, Default)]
struct Sample {
    height: f32,
    /// The ground's rise over its run. It is infinite where there is no ground.
    grade: f32,
    water_depth: f32,
    is_road: bool,
    /// Whether an object's collider may be here, which may be a bridge, stairs or a cave's floor.
    is_covered: bool,
}

/// The samples of a chunk. Sample 0,0 is the square that starts at the world's 0,0.
pub(super) struct Samples(Raster<Sample>);

/// The x and z of a sample's middle.
pub(super) fn centre_of(sample: [i32; 2]) -> DVec2 {
    (DVec2::from(sample.map(f64::from)) + 0.5) * SPACING
}

pub(super) fn sample_at(place: DVec2) -> [i32; 2] {
    (place / SPACING).floor().as_ivec2().into()
}

/// Those of some samples that an area reaches into.
fn samples_in(area: Area, among: Rect) -> impl Iterator<Item = [i32; 2]> {
    let touched = Rect { first: sample_at(area.low), last: sample_at(area.high) };
    touched.intersection(&among).into_iter().flat_map(Rect::points)
}

impl Samples {
    pub(super) fn take(world: &BakedWorld, rect: Rect, footprints: &[Footprint]) -> Self {
        let mut samples = ground_samples(world, rect);
        let area = Area::new(centre_of(rect.first), centre_of(rect.last)).grown(SPACING);
        for segment in road_segments(world, area) {
            for at in samples_in(segment.area().grown(SPACING), rect) {
                // This much wider, even a narrow road's samples are joined at their sides.
                samples[at].is_road |= segment.distance(centre_of(at)) <= 0.6 * SPACING;
            }
        }
        for &Footprint { centre, radius } in footprints {
            for at in samples_in(Area::around(centre, radius), rect) {
                samples[at].is_covered |= centre_of(at).distance(centre) <= radius;
            }
        }
        Self(samples)
    }

    pub(super) fn height(&self, at: [i32; 2]) -> f32 {
        self.0[at].height
    }

    /// What a metre costs an agent at each sample, which is infinite where it certainly cannot go.
    pub(super) fn costs(&self, agent: &AgentKind, marks: &Marks) -> Raster<f32> {
        let max_grade = libm::tanf(agent.max_slope.to_radians());
        let mut costs = self.0.map(|sample| {
            // A narrow road's samples take in its banks.
            let is_level = sample.grade <= max_grade || sample.is_road && sample.grade.is_finite();
            let cost = natural_cost(agent, sample.is_road, sample.water_depth);
            if is_level && cost.is_finite() {
                cost
            } else if sample.is_covered {
                1.0
            } else {
                f32::INFINITY
            }
        });
        for area in &marks.areas {
            for at in samples_in(area.bounds, costs.rect()) {
                let centre = centre_of(at);
                let ground = DVec3::new(centre.x, self.0[at].height.into(), centre.y);
                // An object may lead over a closed area.
                let is_bridged = self.0[at].is_covered && area.cost.is_infinite();
                if costs[at].is_finite() && !is_bridged && area.contains(ground) {
                    costs[at] = area.cost;
                }
            }
        }
        costs
    }
}

/// Samples the slope of the ground, and the water on it.
fn ground_samples(world: &BakedWorld, rect: Rect) -> Raster<Sample> {
    let terrain = world.terrain();
    let corners = Rect { first: rect.first, last: rect.last.map(|last| last + 1) };
    let heights =
        Raster::from_fn(corners, |corner| terrain.height(centre_of(corner) - SPACING / 2.0));
    Raster::from_fn(rect, |[x, z]| {
        let around = [[x, z], [x + 1, z], [x, z + 1], [x + 1, z + 1]].map(|corner| heights[corner]);
        let centre = centre_of([x, z]);
        let [Some(north_west), Some(north_east), Some(south_west), Some(south_east)] = around
        else {
            let height = terrain.untouched_height(centre).unwrap_or(0.0) as f32;
            return Sample { height, grade: f32::INFINITY, ..Sample::default() };
        };
        let rise = DVec2::new(
            north_east - north_west + south_east - south_west,
            south_west - north_west + south_east - north_east,
        );
        Sample {
            height: ((north_west + north_east + south_west + south_east) / 4.0) as f32,
            grade: (rise.length() / (2.0 * SPACING)) as f32,
            water_depth: world.water(centre).map_or(0.0, |water| water.depth),
            ..Sample::default()
        }
    })
}
