//! Makes a river shallow where a road runs through it, and says how high a bridge over it must be.

use std::ops::Range;

use glam::Vec3Swizzles;
use wold_core::noise::{mix, smoothstep};
use wold_terrain::{Area, Curve};

use crate::Network;

/// The most metres of water over a road.
const FORD_DEPTH: f32 = 0.3;
/// The metres along a river over which it gets shallow.
const RAMP_LENGTH: f64 = 4.0;
/// A bridge's deck is at least this many metres above the water.
const BRIDGE_CLEARANCE: f64 = 1.7;

/// A stretch of a road that crosses a river.
#[derive(Clone, Debug, PartialEq)]
pub struct Crossing {
    /// The metres along the road at which it starts and ends.
    pub stretch: [f64; 2],
    /// For a ford, the height of the banks that the road must come down to. For a bridge, the least that it should have.
    pub height: f64,
    /// Whether the stretch is one of the road's spans.
    pub is_bridge: bool,
}

impl Network<'_> {
    /// Makes a ford wherever a road crosses a river outside its spans, and returns each road's fords and bridges.
    ///
    /// Each road is its curve, and its spans in metres along that.
    pub fn add_crossings(&mut self, roads: &[(&Curve, &[Range<f64>])]) -> Vec<Vec<Crossing>> {
        let mut crossings = vec![Vec::new(); roads.len()];
        if roads.is_empty() {
            return crossings;
        }
        let segments = self.segments();
        // Each is a river's index, and the stretch of that which lies under a road.
        let mut shallows: Vec<(usize, Range<f64>)> = Vec::new();
        for (&(curve, spans), crossings) in roads.iter().zip(&mut crossings) {
            for (&[from, to], start) in curve.points().array_windows().zip(curve.distances()) {
                let [road_start, road_end] = [from, to].map(|point| point.position.xz());
                let along_road = road_end - road_start;
                segments.visit(Area::new(road_start, road_end), 0.0, |&[river, segment]| {
                    let sections = &self.rivers[river].sections[segment..];
                    let along_river = sections[1].centre - sections[0].centre;
                    let offset = sections[0].centre - road_start;
                    let cross = along_road.perp_dot(along_river);
                    let shares =
                        [along_river, along_road].map(|other| offset.perp_dot(other) / cross);
                    let [road_share, river_share] = shares;
                    let on_road = start + road_share * along_road.length();
                    let crosses = shares.iter().all(|share| (0.0..1.0).contains(share));
                    if !crosses {
                        return;
                    }
                    let section = sections[0].lerp(&sections[1], river_share);
                    if let Some(span) = spans.iter().find(|span| span.contains(&on_road)) {
                        let height = section.height + BRIDGE_CLEARANCE;
                        return crossings.push(Crossing {
                            stretch: [span.start, span.end],
                            height,
                            is_bridge: true,
                        });
                    }
                    // At a slant, each lies in the other for longer.
                    let sine = (cross / along_road.length() / along_river.length()).abs().max(0.4);
                    let in_river = f64::from(section.reach()) / sine;
                    let under_road = (f64::from(from.width) / 2.0 + 1.0) / sine;
                    let stretch =
                        [(on_road - in_river).max(0.0), (on_road + in_river).min(curve.length())];
                    crossings.push(Crossing { stretch, height: section.bank, is_bridge: false });
                    shallows.push((
                        river,
                        section.distance - under_road..section.distance + under_road,
                    ));
                });
            }
        }
        shallows.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.start.total_cmp(&b.1.start)));
        for (river, stretch) in shallows {
            self.make_shallow(river, stretch);
        }
        crossings
    }

    fn make_shallow(&mut self, index: usize, stretch: Range<f64>) {
        let river = &mut self.rivers[index];
        for beyond in [0.0, RAMP_LENGTH / 2.0, RAMP_LENGTH] {
            river.split_at(stretch.start - beyond);
            river.split_at(stretch.end + beyond);
        }
        let first = river
            .sections
            .partition_point(|section| section.distance < stretch.start - RAMP_LENGTH);
        let near = river.sections[first..].iter_mut();
        for section in near.take_while(|section| section.distance < stretch.end + RAMP_LENGTH) {
            let beyond = (stretch.start - section.distance).max(section.distance - stretch.end);
            let share = smoothstep(0.0, RAMP_LENGTH as f32, beyond as f32);
            section.depth = mix(section.depth.min(FORD_DEPTH), section.depth, share);
        }
    }
}
