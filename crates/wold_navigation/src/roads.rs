//! Tells where the roads are.

use glam::DVec2;
use wold_baked::BakedWorld;
use wold_stream::QuickMap;
use wold_terrain::Area;
use wold_terrain::primitives::{PrimitiveShape, PrimitiveSource, StampPrimitive};
use wold_terrain::stamps::Owner;

/// A river's bed lies within this many metres of its banks.
const BANK_REACH: f64 = 64.0;

/// One straight piece of a road, without its shoulders.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RoadSegment {
    ends: [DVec2; 2],
    half_width: f64,
}

impl RoadSegment {
    /// The area that the segment covers.
    pub(crate) fn area(&self) -> Area {
        Area::new(self.ends[0], self.ends[1]).grown(self.half_width)
    }

    /// Metres from the road's edge to a place, which are negative on the road.
    pub(crate) fn distance(&self, place: DVec2) -> f64 {
        let [start, end] = self.ends;
        let along = end - start;
        let share = (place - start).dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
        place.distance(start + along * share.clamp(0.0, 1.0)) - self.half_width
    }
}

/// Which of levelling, painting and digging a primitive does.
fn effects_of(primitive: &StampPrimitive) -> [bool; 3] {
    [primitive.level.is_some(), primitive.material.is_some(), primitive.depth > 0.0]
}

/// The segments of the world's roads and the game's that reach into `area`.
///
/// Rivers and dams are carved by segments too. Theirs level, dig or paint, each separately, whereas
/// all segments of a road have the same effects.
pub(crate) fn road_segments(world: &BakedWorld, area: Area) -> Vec<RoadSegment> {
    let mut uniform_effects: QuickMap<Owner, Option<[bool; 3]>> = QuickMap::default();
    world.visit(area.grown(BANK_REACH), 0.0, &mut |primitive| {
        let effects = Some(effects_of(primitive));
        let known = uniform_effects.entry(primitive.owner).or_insert(effects);
        if *known != effects {
            *known = None;
        }
    });

    let mut segments = Vec::new();
    world.visit(area, 0.0, &mut |primitive| {
        let PrimitiveShape::Segment { end, .. } = primitive.shape else { return };
        let is_paved = primitive.level.is_some() && primitive.material.is_some();
        let is_uniform = uniform_effects.get(&primitive.owner).is_some_and(Option::is_some);
        if is_paved || is_uniform {
            segments.push(RoadSegment {
                ends: [primitive.centre - end.as_dvec2(), primitive.centre + end.as_dvec2()],
                half_width: f64::from(primitive.thickness) / 2.0,
            });
        }
    });
    segments
}
