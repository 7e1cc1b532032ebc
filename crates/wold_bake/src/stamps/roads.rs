//! Gives a world's roads their heights, joins them where they meet, and turns each into primitives.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{DVec2, Vec3Swizzles};
use wold_core::ObjectId;
use wold_source::layers::{GeneratorShape, RoadDetails, Route};
use wold_terrain::primitives::StampPrimitive;
use wold_terrain::roads::{Precedence, RoadProfile, join};
use wold_terrain::stamps::{Owner, Stamp};
use wold_terrain::{Curve, Terrain};
use wold_water::{Crossing, Network};

use crate::inputs::BakeInputs;
use crate::level::GeneratorSource;

/// The metres from a road's middle to each wheel track, unless the road is too narrow for that.
const RUT_OFFSET: f32 = 0.8;
/// The metres across a wheel track.
const RUT_WIDTH: f32 = 0.55;
/// The metres across a verge.
const VERGE_WIDTH: f32 = 1.2;
/// The metres over which a wheel track or a verge fades out.
const STRIP_SOFTNESS: f32 = 0.3;

/// All of a world's roads, with their final heights.
pub(crate) struct Roads<'a> {
    roads: Vec<Road<'a>>,
    /// The heights of each of `roads`.
    profiles: Vec<RoadProfile>,
    /// The index of each road, by its id.
    indices: BTreeMap<ObjectId, usize>,
}

struct Road<'a> {
    source: GeneratorSource<'a>,
    route: &'a Route,
    details: &'a RoadDetails,
    /// Whether it levels the ground.
    is_level: bool,
    /// The x and z at which each other road meets it, and that road's width there.
    junctions: Vec<(DVec2, f32)>,
}

impl<'a> Roads<'a> {
    /// Lays every road over the `untouched` ground.
    pub(crate) fn lay_out(inputs: &BakeInputs<'a>, untouched: &Terrain) -> Self {
        let stamps = inputs.layers.files().iter().flat_map(|file| file.stamps());
        let levels: BTreeMap<ObjectId, bool> = stamps
            .filter(|written| written.kind() == "road")
            .map(|road| (road.id, road.stamp.level.is_some()))
            .collect();
        let mut roads = Vec::new();
        for source in GeneratorSource::in_scope(inputs) {
            if let GeneratorShape::Road(route, details) = &source.generator.shape {
                let is_level = levels[&source.generator.id];
                roads.push(Road { source, route, details, is_level, junctions: Vec::new() });
            }
        }
        // Junctions then come out the same, whichever files the roads are in.
        roads.sort_by_key(|road| road.source.generator.id);

        let profile_of = |Road { route, details, .. }: &Road| {
            let spans: Vec<[DVec2; 2]> = details.spans.iter().map(|&(ends, _)| ends).collect();
            RoadProfile::new(
                &route.points,
                route.rests.then_some(untouched),
                &spans,
                details.max_grade,
            )
        };
        let mut profiles: Vec<RoadProfile> = roads.iter().map(profile_of).collect();
        for junction in
            join(&mut profiles, |first, second| precedence(&roads[first], &roads[second]))
        {
            let [first, second] = junction.roads;
            for [own, other] in [[first, second], [second, first]] {
                let curve = profiles[other].curve();
                roads[own]
                    .junctions
                    .push((junction.position, curve.at(curve.nearest(junction.position)).width));
            }
        }
        let indices = roads.iter().map(|road| road.source.generator.id).zip(0..).collect();
        Self { roads, profiles, indices }
    }

    /// Makes a ford wherever a road that levels the ground crosses a river, and raises a span there clear of the water.
    pub(crate) fn cross(&mut self, water: &mut Network) {
        // A river must not change with a switch.
        let makes_fords = |road: &Road| road.is_level && road.source.condition().is_none();
        let indices: Vec<usize> =
            (0..self.roads.len()).filter(|&index| makes_fords(&self.roads[index])).collect();
        let profiles = indices.iter().map(|&index| &self.profiles[index]);
        let curves: Vec<_> = profiles.map(|profile| (profile.curve(), profile.spans())).collect();
        for (index, mut crossings) in indices.into_iter().zip(water.add_crossings(&curves)) {
            let profile = &mut self.profiles[index];
            // A span stays as it is if it is high enough, or if its author has given it heights.
            let is_too_low = |span: &Crossing| {
                let middle = span.stretch[0].midpoint(span.stretch[1]);
                self.roads[index].route.rests && profile.curve().at(middle).position.y < span.height
            };
            crossings.retain(|crossing| !crossing.is_bridge || is_too_low(crossing));
            if !crossings.is_empty() {
                profile.hold_at(
                    crossings
                        .into_iter()
                        .map(|crossing| (crossing.stretch, crossing.height))
                        .collect(),
                );
            }
        }
    }

    /// The heights of the road with an id.
    pub(crate) fn profile(&self, id: ObjectId) -> Option<&RoadProfile> {
        self.indices.get(&id).map(|&index| &self.profiles[index])
    }

    /// Each road that levels the ground, with what it should keep to and the heights that it has.
    pub(crate) fn levelled(
        &self,
    ) -> impl Iterator<Item = (&GeneratorSource<'a>, &RoadDetails, &RoadProfile)> {
        let all = self.roads.iter().zip(&self.profiles);
        all.filter(|(road, _)| road.is_level)
            .map(|(road, profile)| (&road.source, road.details, profile))
    }

    /// The primitives of the road with an id and a `stamp`, with its wheel tracks and verges.
    pub(super) fn primitives(
        &self,
        id: ObjectId,
        stamp: &Stamp,
        materials: &[String],
    ) -> Option<Vec<StampPrimitive>> {
        let index = *self.indices.get(&id)?;
        let road = &self.roads[index];
        let profile = &self.profiles[index];
        let owner = Owner::Object(id);
        let mut primitives =
            stamp.primitives_along(owner, profile.curve(), profile.spans(), materials);

        let mut add_strip = |material: &String, curve: Curve, junctions: &[(DVec2, f32)]| {
            let mut strip = Stamp::new(stamp.shape.clone());
            strip.level = None;
            strip.material = Some(material.clone());
            strip.soft = Some(STRIP_SOFTNESS);
            let (curve, gaps) = with_gaps(curve, profile, junctions);
            primitives.extend(strip.primitives_along(owner, &curve, &gaps, materials));
        };
        for sign in [-1.0, 1.0] {
            if let Some(material) = &road.details.ruts {
                let curve =
                    profile.curve().beside(|width| sign * f64::from(RUT_OFFSET.min(width / 4.0)));
                add_strip(material, curve.with_width(RUT_WIDTH), &[]);
            }
            if let Some(material) = &road.details.verge {
                let curve =
                    profile.curve().beside(|width| sign * f64::from(width + VERGE_WIDTH) / 2.0);
                add_strip(material, curve.with_width(VERGE_WIDTH), &road.junctions);
            }
        }
        Some(primitives)
    }
}

/// Which of two roads keeps its height where they meet.
fn precedence(first: &Road, second: &Road) -> Precedence {
    let conditions = [first, second].map(|road| road.source.condition());
    match conditions {
        _ if !first.is_level || !second.is_level => Precedence::Unrelated,
        // A road must not change with a switch that it does not depend on.
        [Some(one), Some(other)] if one != other => Precedence::Unrelated,
        [None, Some(_)] => Precedence::First,
        [Some(_), None] => Precedence::Second,
        _ => match [first.route.rests, second.route.rests] {
            [false, true] => Precedence::First,
            [true, false] => Precedence::Second,
            _ => Precedence::Equal,
        },
    }
}

/// A strip beside a road, and its stretches that lie on the road's spans or across the roads of some junctions.
fn with_gaps(
    mut strip: Curve,
    road: &RoadProfile,
    junctions: &[(DVec2, f32)],
) -> (Curve, Vec<Range<f64>>) {
    let on_strip = |metres: f64| strip.nearest(road.curve().at(metres).position.xz());
    let mut gaps: Vec<Range<f64>> =
        road.spans().iter().map(|span| on_strip(span.start)..on_strip(span.end)).collect();
    for &(position, width) in junctions {
        let middle = strip.nearest(position);
        let reach = f64::from(width + VERGE_WIDTH) / 2.0;
        gaps.push((middle - reach).max(0.0)..(middle + reach).min(strip.length()));
    }
    for gap in &gaps {
        strip.split_at(gap.start);
        strip.split_at(gap.end);
    }
    (strip, gaps)
}
