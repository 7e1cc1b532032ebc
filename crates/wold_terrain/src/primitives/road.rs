//! A road's curve, its segments, and its heights over the ground.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::resolve::{AREA_PADDING, PlacedStamp, level_steps};
use super::{PrimitiveShape, StampPrimitive};
use crate::stamps::{Stamp, StampError};
use crate::{Area, Terrain};

/// About the most metres along one straight segment.
const SEGMENT_LENGTH: f64 = 4.0;
/// A bend is not cut into segments that are much shorter than this many metres.
const MIN_SEGMENT_LENGTH: f64 = 0.7;
/// About the most radians between one segment and the next.
const MAX_BEND: f64 = 0.12;
/// Points that are closer on the map than this many metres are the same point.
const SAME_POINT: f64 = 0.01;
/// A road shows from as far as a stamp that is this many times its width.
const PROMINENCE: f32 = 8.0;
/// How many times a draped road's heights are averaged with their neighbours'.
const SMOOTHING_PASSES: usize = 10;

impl PlacedStamp<'_> {
    /// One primitive for each straight segment of the curve through a road's `points`.
    pub(super) fn road(
        &self,
        points: &[Vec3],
        width: f32,
    ) -> Result<Vec<StampPrimitive>, StampError> {
        let to_world = |point: &Vec3| {
            let offset = self.transform.apply(point.xz());
            let height = point.y * self.placement.scale.y;
            self.placement.position + Vec3::new(offset.x, height, offset.y).as_dvec3()
        };
        let points: Vec<DVec3> = points.iter().map(to_world).collect();
        let length: f64 = points.windows(2).map(|pair| map_distance(pair[0], pair[1])).sum();
        let fits = length <= f64::from(Stamp::MAX_ROAD_LENGTH) * 1.01;
        if !fits {
            let limit = Stamp::MAX_ROAD_LENGTH;
            let cause = format!("the road is {length:.0} m long, and the limit is {limit}");
            return Err(StampError::new("scale", cause));
        }

        // Draped points are about a segment apart already, and the slack keeps them from splitting.
        let curve = tessellate(points, 1.25 * SEGMENT_LENGTH);
        let tangents = tangents(&curve);
        let thickness = width * self.transform.min_scale();
        let soft = self.stamp.soft.unwrap_or(width / 2.0) * self.transform.min_scale();
        let radius = thickness / 2.0 + soft;
        // With one size, all segments of a road come and go from sight together.
        let size = (2.0 * radius + 2.0 * SEGMENT_LENGTH as f32).max(PROMINENCE * thickness);
        let effects = self.effects();

        let segments = curve.array_windows().zip(tangents.array_windows::<2>());
        let primitives = segments.map(|(&[start, end], tangents)| {
            let area = Area::new(start.xz(), end.xz()).grown(f64::from(radius) + AREA_PADDING);
            let centre = area.centre();
            let joints = tangents.map(|tangent| tangent?.xz().as_vec2().try_normalize());
            let shape =
                PrimitiveShape::Segment { end: (end.xz() - centre).as_vec2(), radius, joints };
            let levels = |above: f32| [start.y, end.y].map(|y| level_steps(y + f64::from(above)));
            let level = self.stamp.level.map(levels);
            StampPrimitive { centre, shape, area, size, thickness, soft, level, ..effects.clone() }
        });
        Ok(primitives.collect())
    }
}

impl Terrain<'_> {
    /// Points for a road that curves through `route` and follows the untouched ground, less its
    /// bumps. Its ends lie on that ground, so roads that meet there agree.
    ///
    /// It is empty if the route is not finite, or is longer than a road may be.
    pub fn drape(&self, route: &[DVec2]) -> Vec<DVec3> {
        let length: f64 = route.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        if route.len() < 2 || !(0.0..=f64::from(Stamp::MAX_ROAD_LENGTH)).contains(&length) {
            return Vec::new();
        }
        let flat_route = route.iter().map(|at| DVec3::new(at.x, 0.0, at.y)).collect();
        let mut points = tessellate(flat_route, SEGMENT_LENGTH);
        for point in &mut points {
            point.y = self.untouched_height(self.nearest_inside(point.xz())).unwrap_or_default();
        }
        for _ in 0..SMOOTHING_PASSES {
            smooth_heights(&mut points);
        }
        points
    }
}

/// Moves each point but the ends halfway up or down to the line between its neighbours.
fn smooth_heights(points: &mut [DVec3]) {
    let smoothed = points.array_windows().map(|&[previous, point, next]| {
        let behind = map_distance(previous, point);
        let ahead = map_distance(next, point);
        let on_line = (previous.y * ahead + next.y * behind) / (ahead + behind).max(1e-9);
        point.y.midpoint(on_line)
    });
    let heights: Vec<f64> = smoothed.collect();
    for (point, height) in points.iter_mut().skip(1).zip(heights) {
        point.y = height;
    }
}

/// The distance between two points as seen from above.
fn map_distance(a: DVec3, b: DVec3) -> f64 {
    a.xz().distance(b.xz())
}

fn is_loop(points: &[DVec3]) -> bool {
    points.len() > 3 && map_distance(points[0], points[points.len() - 1]) < SAME_POINT
}

/// At each point, the mean of the directions in and out, which each cover one metre of the map.
/// It is `None` at an open end.
fn tangents(points: &[DVec3]) -> Vec<Option<DVec3>> {
    let directions: Vec<DVec3> = points
        .array_windows()
        .map(|&[from, to]| (to - from) / map_distance(from, to).max(1e-6))
        .collect();
    let at_ends = is_loop(points).then(|| directions[0].midpoint(directions[directions.len() - 1]));

    let mut tangents = vec![at_ends];
    tangents.extend(directions.array_windows().map(|&[into, out]| Some(into.midpoint(out))));
    tangents.push(at_ends);
    tangents
}

/// A cubic Hermite spline through `points`, as straight segments of about `max_length` or less.
/// Its tangents scale with each span, so unevenly spaced points make no loops.
fn tessellate(mut points: Vec<DVec3>, max_length: f64) -> Vec<DVec3> {
    points.dedup_by(|a, b| map_distance(*a, *b) < SAME_POINT);
    let tangents = tangents(&points);
    let mut curve = vec![points[0]];
    for (&[start, end], tangents) in points.array_windows().zip(tangents.array_windows()) {
        let chord = end - start;
        let length = map_distance(start, end);
        let [leaving, arriving] =
            tangents.map(|tangent| tangent.map_or(chord, |tangent| tangent * length));

        // Take enough segments for the span's length, and for the angle that it turns through.
        let turn = (map_distance(leaving, chord) + map_distance(arriving, chord)) / length;
        let for_turn = (1.5 * turn / MAX_BEND).min(length / MIN_SEGMENT_LENGTH);
        let count = (length / max_length).max(for_turn).ceil().max(1.0);
        for step in 1..=count as u32 {
            let t = f64::from(step) / count;
            let bulge = (leaving - chord) * (1.0 - t) - (arriving - chord) * t;
            curve.push(start + chord * t + bulge * t * (1.0 - t));
        }
    }
    curve
}
