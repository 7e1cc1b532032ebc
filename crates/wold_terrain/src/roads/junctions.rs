//! Finds where roads meet, and brings them to one height there.

use std::collections::BTreeMap;

use glam::{DVec2, Vec3Swizzles};

use super::RoadProfile;
use crate::primitives::SpatialIndex;
use crate::{Area, CurvePoint};

/// Roads that are this near in height, in metres, are left as they are where they meet.
const TOLERANCE: f64 = 0.05;
/// Roads that run together at a shallow angle count as crossing at this sine.
const MIN_SINE: f64 = 0.4;

/// Which of two roads that meet keeps its height.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precedence {
    /// The first keeps its height, and the second comes to it.
    First,
    /// The second keeps its height, and the first comes to it.
    Second,
    /// Where one ends on the other it comes to that, and where they cross they meet halfway.
    Equal,
    /// The roads are never there together.
    Unrelated,
}

/// A place where two roads meet on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Junction {
    /// The indices of the two roads, the lower one first.
    pub roads: [usize; 2],
    /// Its x and z.
    pub position: DVec2,
    /// The metres between their heights, before they were joined.
    pub gap: f64,
    /// The metres along each road.
    distances: [f64; 2],
    /// Whether each road ends here.
    ends: [bool; 2],
}

/// One straight segment of a road.
#[derive(Clone, Copy)]
struct Segment {
    road: usize,
    /// The metres along the road to its start.
    distance: f64,
    ends: [CurvePoint; 2],
}

impl Segment {
    fn area(&self) -> Area {
        let [start, end] = self.ends;
        Area::new(start.position.xz(), end.position.xz())
            .grown(f64::from(start.width.max(end.width)) / 2.0)
    }

    fn vector(&self) -> DVec2 {
        (self.ends[1].position - self.ends[0].position).xz()
    }

    /// The metres along each road to where two segments cross, if they do.
    fn crossing(&self, other: &Self) -> Option<[f64; 2]> {
        let offset = (other.ends[0].position - self.ends[0].position).xz();
        let determinant = self.vector().perp_dot(other.vector());
        let own_share = offset.perp_dot(other.vector()) / determinant;
        let other_share = offset.perp_dot(self.vector()) / determinant;
        let is_within = |share: f64| (-1e-6..=1.0 + 1e-6).contains(&share);
        (is_within(own_share) && is_within(other_share)).then(|| {
            [
                self.distance + own_share * self.vector().length(),
                other.distance + other_share * other.vector().length(),
            ]
        })
    }
}

/// Brings roads to one height wherever they cross or one ends on another, unless either is on a span there.
///
/// `precedence` gets the indices of two roads, the lower one first.
pub fn join(
    roads: &mut [RoadProfile],
    precedence: impl Fn(usize, usize) -> Precedence,
) -> Vec<Junction> {
    let mut junctions = find(roads);
    junctions.retain(|junction| {
        precedence(junction.roads[0], junction.roads[1]) != Precedence::Unrelated
    });

    let mut holds: BTreeMap<usize, Vec<([f64; 2], f64)>> = BTreeMap::new();
    for junction in junctions.iter().filter(|junction| junction.gap > TOLERANCE) {
        let samples =
            [0, 1].map(|side| roads[junction.roads[side]].curve().at(junction.distances[side]));
        let [first, second] = samples.map(|sample| sample.position.y);
        let keeps = match precedence(junction.roads[0], junction.roads[1]) {
            Precedence::First => [true, false],
            Precedence::Second => [false, true],
            _ => [junction.ends == [false, true], junction.ends == [true, false]],
        };
        let height = match keeps {
            [true, _] => first,
            [_, true] => second,
            _ => first.midpoint(second),
        };
        let sine = samples[0].direction.perp_dot(samples[1].direction).abs().max(MIN_SINE);
        for side in [0, 1].into_iter().filter(|&side| !keeps[side]) {
            // A road is level for as far as it lies on the other.
            let reach = f64::from(samples[1 - side].width) / 2.0 / sine;
            let road = junction.roads[side];
            let stretch = [-reach, reach].map(|metres| {
                (junction.distances[side] + metres).clamp(0.0, roads[road].curve().length())
            });
            holds.entry(road).or_default().push((stretch, height));
        }
    }
    for (road, holds) in holds {
        roads[road].hold_at(holds);
    }
    junctions
}

/// Each place where two roads meet on the ground, in the order of their indices.
fn find(roads: &[RoadProfile]) -> Vec<Junction> {
    let mut index = SpatialIndex::default();
    for (road, profile) in roads.iter().enumerate() {
        let curve = profile.curve();
        for (&ends, &distance) in curve.points().array_windows().zip(curve.distances()) {
            let segment = Segment { road, distance, ends };
            index.insert(segment.area(), segment.area().size().max_element() as f32, segment);
        }
    }

    let mut meetings: Vec<([usize; 2], [f64; 2])> = Vec::new();
    for segment in index.items() {
        index.visit(segment.area(), 0.0, |other| {
            if segment.road < other.road {
                meetings.extend(segment.crossing(other).map(|at| ([segment.road, other.road], at)));
            }
        });
    }
    for (road, profile) in roads.iter().enumerate().filter(|(_, road)| !road.curve().is_loop()) {
        for end in [0.0, profile.curve().length()] {
            let position = profile.curve().at(end).position.xz();
            let mut others = Vec::new();
            index.visit(Area::around(position, 0.0), 0.0, |other| others.push(other.road));
            others.sort_unstable();
            others.dedup();
            for other in others.into_iter().filter(|&other| other != road) {
                let along = roads[other].curve().nearest(position);
                let nearest = roads[other].curve().at(along);
                if nearest.position.xz().distance(position) <= f64::from(nearest.width) / 2.0 {
                    meetings.push(if road < other {
                        ([road, other], [end, along])
                    } else {
                        ([other, road], [along, end])
                    });
                }
            }
        }
    }
    meetings.sort_by(|a, b| a.0.cmp(&b.0).then(a.1[0].total_cmp(&b.1[0])));

    let mut junctions: Vec<Junction> = Vec::new();
    for (pair, distances) in meetings {
        let samples = [0, 1].map(|side| roads[pair[side]].curve().at(distances[side]));
        let width = f64::from(samples[0].width.max(samples[1].width));
        let position = samples[0].position.xz();
        let is_repeat = junctions
            .last()
            .is_some_and(|last| last.roads == pair && last.position.distance(position) < width);
        let is_on_span = |side: usize| {
            roads[pair[side]].spans().iter().any(|span| span.contains(&distances[side]))
        };
        if is_repeat || is_on_span(0) || is_on_span(1) {
            continue;
        }
        let ends = [0, 1].map(|side| {
            let curve = roads[pair[side]].curve();
            !curve.is_loop() && distances[side].min(curve.length() - distances[side]) <= width / 2.0
        });
        let gap = (samples[0].position.y - samples[1].position.y).abs();
        junctions.push(Junction { roads: pair, position, gap, distances, ends });
    }
    junctions
}
