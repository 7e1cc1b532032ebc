//! Gives each floor of a tile its cost, from the roads, the water and the marks there.

use glam::{DVec2, DVec3};
use rerecast::{AreaType, CompactHeightfield};
use wold_baked::BakedWorld;
use wold_core::AgentKind;
use wold_terrain::Area;

use super::geometry::Geometry;
use crate::marks::Marks;
use crate::roads::road_segments;

/// Water that is shallower than this many metres costs nothing.
const PUDDLE_DEPTH: f32 = 0.1;

/// The different costs in a tile. Recast's area type of each is its index plus one.
#[derive(Default)]
pub(super) struct Costs(Vec<f32>);

impl Costs {
    pub(super) fn cost_of(&self, area_type: AreaType) -> f32 {
        self.0[usize::from(area_type.0) - 1]
    }

    /// The area type for a cost. Once all 255 are taken, it is that of the nearest cost.
    fn area_type(&mut self, cost: f32) -> AreaType {
        if cost == f32::INFINITY {
            return AreaType::NOT_WALKABLE;
        }
        if !self.0.contains(&cost) && self.0.len() < usize::from(u8::MAX) {
            self.0.push(cost);
        }
        let difference = |index: &usize| (self.0[*index] - cost).abs();
        let nearest = (0..self.0.len()).min_by(|a, b| difference(a).total_cmp(&difference(b)));
        AreaType(nearest.unwrap_or(0) as u8 + 1)
    }

    /// Sets the area type of each span that can be walked on, and closes those in deep water or a closed area.
    pub(super) fn assign(
        field: &mut CompactHeightfield,
        world: &BakedWorld,
        agent: &AgentKind,
        geometry: &Geometry,
        marks: &Marks,
    ) -> Self {
        let is_road = road_mask(field, world, geometry.area);
        let mut costs = Self::default();
        for z in 0..field.height {
            for x in 0..field.width {
                let place = column_centre(field, geometry.area, x, z);
                let water = world.water(place);
                let is_road = is_road[usize::from(z) * usize::from(field.width) + usize::from(x)];
                for index in field.cell_at(x, z).index_range() {
                    if !field.areas[index].is_walkable() {
                        continue;
                    }
                    let above_origin =
                        field.aabb.min.y + f32::from(field.spans[index].y) * field.cell_height;
                    let floor =
                        DVec3::new(place.x, geometry.origin.y + f64::from(above_origin), place.y);
                    let depth = water.and_then(|water| water.depth_of(floor.y as f32));
                    let mut cost = natural_cost(agent, is_road, depth.unwrap_or(0.0));
                    if cost.is_finite()
                        && let Some(marked) = marks.areas.iter().rfind(|area| area.contains(floor))
                    {
                        cost = marked.cost;
                    }
                    field.areas[index] = costs.area_type(cost);
                }
            }
        }
        costs
    }
}

/// What a metre costs where nothing is marked, under `depth` metres of water. It is infinite where that is too deep.
pub(crate) fn natural_cost(agent: &AgentKind, is_road: bool, depth: f32) -> f32 {
    if depth > agent.wading_depth {
        f32::INFINITY
    } else if is_road {
        // A road through water is a ford.
        agent.road_cost
    } else if depth > PUDDLE_DEPTH {
        agent.water_cost
    } else {
        1.0
    }
}

fn column_centre(field: &CompactHeightfield, area: Area, x: u16, z: u16) -> DVec2 {
    area.low + (DVec2::new(x.into(), z.into()) + 0.5) * f64::from(field.cell_size)
}

/// Whether each column of the heightfield is on a road, row by row.
fn road_mask(field: &CompactHeightfield, world: &BakedWorld, area: Area) -> Vec<bool> {
    let width = usize::from(field.width);
    let mut mask = vec![false; width * usize::from(field.height)];
    let column_at = |place: DVec2| ((place - area.low) / f64::from(field.cell_size)).as_u16vec2();
    for segment in road_segments(world, area) {
        let first = column_at(segment.area().low);
        let last = column_at(segment.area().high);
        for z in first.y..=last.y.min(field.height - 1) {
            for x in first.x..=last.x.min(field.width - 1) {
                mask[usize::from(z) * width + usize::from(x)] |=
                    segment.distance(column_centre(field, area, x, z)) <= 0.0;
            }
        }
    }
    mask
}
