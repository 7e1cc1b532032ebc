//! The heights along one road.

use std::ops::Range;

use glam::{DVec2, Vec3Swizzles};

use super::SEGMENT_LENGTH;
use crate::{Curve, CurvePoint, Terrain};

/// How many times a draped road's heights are averaged with their neighbours'.
const SMOOTHING_PASSES: usize = 10;
/// A road that has to rise or sink to a junction adds at most about this grade to do so.
const JUNCTION_GRADE: f64 = 0.06;
/// It takes at least this many metres over that.
const MIN_JUNCTION_RAMP: f64 = 12.0;

/// A road's curve with its final heights.
#[derive(Clone, Debug, PartialEq)]
pub struct RoadProfile {
    curve: Curve,
    /// The stretches that leave the ground alone, in metres along the road.
    spans: Vec<Range<f64>>,
    /// The greatest rise over run that the road should have.
    max_grade: Option<f64>,
    /// The stretches whose heights must stay, in metres along the road: its ends and its junctions.
    fixed: Vec<[f64; 2]>,
}

impl RoadProfile {
    /// The road through some points. With a `ground` it follows that, less its bumps, and else it keeps their heights.
    ///
    /// Each of `spans` has the x and z near which a straight stretch starts and ends.
    pub fn new(
        through: &[CurvePoint],
        ground: Option<&Terrain>,
        spans: &[[DVec2; 2]],
        max_grade: Option<f64>,
    ) -> Self {
        let slack = if ground.is_some() { 1.0 } else { 1.25 };
        let mut curve = Curve::smooth(through, slack * SEGMENT_LENGTH);
        let mut span_of = |ends: &[DVec2; 2]| {
            let [one, other] = ends.map(|end| {
                let index = curve.split_at(curve.nearest(end));
                curve.distances()[index]
            });
            one.min(other)..one.max(other)
        };
        let spans = spans.iter().map(&mut span_of).collect();
        let fixed = vec![[0.0; 2], [curve.length(); 2]];
        let mut profile = Self { curve, spans, max_grade, fixed };

        let mut heights = profile.heights();
        if let Some(ground) = ground {
            for (height, point) in heights.iter_mut().zip(profile.curve.points()) {
                let inside = ground.nearest_inside(point.position.xz());
                *height = ground.untouched_height(inside).unwrap_or_default();
            }
            profile.straighten_spans(&mut heights);
            for _ in 0..SMOOTHING_PASSES {
                profile.smooth(&mut heights);
            }
        }
        profile.finish(heights);
        profile
    }

    /// The road's middle line.
    pub fn curve(&self) -> &Curve {
        &self.curve
    }

    /// The stretches that leave the ground alone, in metres along the road and in the order that they were given.
    pub fn spans(&self) -> &[Range<f64>] {
        &self.spans
    }

    /// The greatest rise over run of any of its segments, and the x and z at which that starts.
    pub fn steepest(&self) -> (f64, DVec2) {
        let grades = self.curve.points().array_windows().map(|&[from, to]| {
            ((to.position.y - from.position.y).abs() / from.map_distance(to), from.position.xz())
        });
        grades.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }

    /// Brings the road to some heights. Each is held over a stretch, which is given in metres along the road.
    pub fn hold_at(&mut self, mut holds: Vec<([f64; 2], f64)>) {
        holds.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        for ([from, to], _) in &mut holds {
            for metres in [from, to] {
                let index = self.curve.split_at(*metres);
                *metres = self.curve.distances()[index];
            }
        }
        let mut heights = self.heights();
        for ([from, to], height) in holds {
            // The road's own ends give way to a junction that covers them.
            self.fixed.retain(|&[start, end]| start < from || end > to);
            let before = self.fixed.iter().map(|&[_, end]| end).filter(|&end| end < from);
            let after = self.fixed.iter().map(|&[start, _]| start).filter(|&start| start > to);
            let limits = [before.fold(from.min(0.0), f64::max), after.fold(f64::MAX, f64::min)];

            let held = self.indices(from, to);
            self.ramp(&mut heights, held.start, height, limits[0]);
            self.ramp(&mut heights, held.end - 1, height, limits[1]);
            heights[held].fill(height);
            self.fixed.push([from, to]);
        }
        self.finish(heights);
    }

    /// Eases the heights beside the point at `index` towards its new `height`, on the side of `limit` and no farther.
    fn ramp(&self, heights: &mut [f64], index: usize, height: f64, limit: f64) {
        let distances = self.curve.distances();
        let rise = height - heights[index];
        let room = limit - distances[index];
        // A smoothstep is half as steep again in its middle as on average.
        let length = (1.5 * rise.abs() / JUNCTION_GRADE).max(MIN_JUNCTION_RAMP).min(room.abs());
        let end = distances[index] + length.copysign(room);
        for other in self.indices(distances[index].min(end), distances[index].max(end)) {
            if other != index {
                let t = 1.0 - (distances[other] - distances[index]).abs() / length;
                heights[other] += rise * t * t * (3.0 - 2.0 * t);
            }
        }
    }

    fn heights(&self) -> Vec<f64> {
        self.curve.points().iter().map(|point| point.position.y).collect()
    }

    /// The indices of the points from so many metres along the road to so many.
    fn indices(&self, from: f64, to: f64) -> Range<usize> {
        let distances = self.curve.distances();
        distances.partition_point(|&metres| metres < from)
            ..distances.partition_point(|&metres| metres <= to)
    }

    /// Gives the curve these heights, within its grade and with its spans straight.
    fn finish(&mut self, mut heights: Vec<f64>) {
        self.straighten_spans(&mut heights);
        if let Some(max_grade) = self.max_grade {
            self.fixed.sort_by(|a, b| a[0].total_cmp(&b[0]));
            for &[[_, from], [to, _]] in self.fixed.array_windows() {
                if from < to {
                    let free = self.indices(from, to);
                    limit_grade(
                        &self.curve.distances()[free.clone()],
                        &mut heights[free],
                        max_grade,
                    );
                }
            }
            self.straighten_spans(&mut heights);
        }
        self.curve.set_heights(heights);
    }

    fn straighten_spans(&self, heights: &mut [f64]) {
        for span in self.spans.iter().filter(|span| !span.is_empty()) {
            let within = self.indices(span.start, span.end);
            let [first, last] = [heights[within.start], heights[within.end - 1]];
            for index in within {
                let share = (self.curve.distances()[index] - span.start) / (span.end - span.start);
                heights[index] = first + (last - first) * share;
            }
        }
    }

    /// Moves each height but the ends halfway up or down to the line between its neighbours.
    fn smooth(&self, heights: &mut [f64]) {
        let windows = self.curve.points().array_windows().zip(heights.array_windows());
        let smoothed =
            windows.map(|(&[previous, point, next], &[behind_height, height, ahead_height])| {
                let behind = previous.map_distance(point);
                let ahead = next.map_distance(point);
                let on_line =
                    (behind_height * ahead + ahead_height * behind) / (ahead + behind).max(1e-9);
                height.midpoint(on_line)
            });
        let smoothed: Vec<f64> = smoothed.collect();
        for (height, new) in heights.iter_mut().skip(1).zip(smoothed) {
            *height = new;
        }
    }
}

/// Cuts and fills in equal parts until no grade is above `max_grade`. The first and last height stay,
/// so if those alone need more, the road climbs evenly between them.
fn limit_grade(distances: &[f64], heights: &mut [f64], max_grade: f64) {
    let last = heights.len() - 1;
    let ends = [0, last].map(|index| (distances[index], heights[index]));
    let needed = (heights[last] - heights[0]).abs() / (distances[last] - distances[0]);
    let grade = max_grade.max(needed);

    // The highest road within the grade that only cuts, and the lowest that only fills.
    let mut cut = heights.to_vec();
    let mut filled = heights.to_vec();
    let forwards = (1..=last).map(|index| [index - 1, index]);
    for [from, to] in forwards.clone().chain(forwards.rev().map(|[from, to]| [to, from])) {
        let rise = grade * (distances[to] - distances[from]).abs();
        cut[to] = cut[to].min(cut[from] + rise);
        filled[to] = filled[to].max(filled[from] - rise);
    }

    for (index, height) in heights.iter_mut().enumerate() {
        *height = cut[index].midpoint(filled[index]);
        for (end_distance, end_height) in ends {
            let rise = grade * (distances[index] - end_distance).abs();
            *height = height.clamp(end_height - rise, end_height + rise);
        }
    }
}
