//! The one kind of curve that roads and paths follow, with a height and a width at each point.

use glam::{DVec2, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::Area;

/// A bend is not cut into segments that are much shorter than this many metres.
const MIN_SEGMENT_LENGTH: f64 = 0.7;
/// About the most radians between one segment and the next.
const MAX_BEND: f64 = 0.12;
/// About the most metres by which the width changes from one segment to the next.
const MAX_WIDENING: f64 = 0.08;

/// A point of a [`Curve`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// Where its middle line is, in metres.
    pub position: DVec3,
    /// The metres across it.
    pub width: f32,
}

impl CurvePoint {
    /// The point that lies a `share` of the way to another.
    #[must_use]
    pub fn lerp(self, to: Self, share: f64) -> Self {
        Self {
            position: self.position.lerp(to.position, share),
            width: self.width + (to.width - self.width) * share as f32,
        }
    }

    /// The metres to another point, as seen from above.
    pub fn map_distance(self, other: Self) -> f64 {
        map_distance(self.position, other.position)
    }
}

/// A place along a [`Curve`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurveSample {
    /// Where its middle line is, in metres.
    pub position: DVec3,
    /// The x and z of the unit direction in which it runs.
    pub direction: DVec2,
    /// The metres across it.
    pub width: f32,
}

/// A line through some points, made of straight segments. Distances along it are measured as seen from above.
///
/// ```
/// use glam::DVec3;
/// use wold_terrain::{Curve, CurvePoint};
///
/// let corners = [DVec3::ZERO, DVec3::new(30.0, 3.0, 0.0), DVec3::new(30.0, 3.0, 20.0)];
/// let curve = Curve::straight(&corners.map(|position| CurvePoint { position, width: 2.0 }));
/// assert_eq!(curve.length(), 50.0);
/// assert_eq!(curve.at(15.0).position, DVec3::new(15.0, 1.5, 0.0));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    points: Vec<CurvePoint>,
    /// The metres from the start to each of `points`.
    distances: Vec<f64>,
    /// The index among `points` of each point that the curve was made through.
    knots: Vec<usize>,
}

impl Curve {
    /// Points that are closer on the map than this many metres are the same point.
    pub const SAME_POINT: f64 = 0.01;

    /// The curve of a path through at least one point: [smooth](Self::smooth), or else [straight](Self::straight).
    pub fn through(points: &[CurvePoint], is_smooth: bool) -> Self {
        /// About the most metres along a segment of a smooth path.
        const SEGMENT_LENGTH: f64 = 2.0;

        if is_smooth { Self::smooth(points, SEGMENT_LENGTH) } else { Self::straight(points) }
    }

    /// Straight lines from each of some points to the next. There must be at least one.
    pub fn straight(through: &[CurvePoint]) -> Self {
        let points = without_repeats(through);
        let knots = (0..points.len()).collect();
        Self::new(points, knots)
    }

    /// A cubic Hermite spline through at least one point, as segments of about `max_length` metres or less.
    ///
    /// Its tangents scale with each span, so unevenly spaced points make no loops.
    pub fn smooth(through: &[CurvePoint], max_length: f64) -> Self {
        let through = without_repeats(through);
        let tangents = tangents(&through);
        let mut points = vec![through[0]];
        let mut knots = vec![0];
        for (&[start, end], tangents) in through.array_windows().zip(tangents.array_windows()) {
            let chord = end.position - start.position;
            let length = start.map_distance(end);
            let [leaving, arriving] =
                tangents.map(|tangent| tangent.map_or(chord, |tangent| tangent * length));

            // Take enough segments for the span's length, for the angle that it turns through, and for its width.
            let turn = (map_distance(leaving, chord) + map_distance(arriving, chord)) / length;
            let widening = f64::from(end.width - start.width).abs();
            let for_shape = (1.5 * turn / MAX_BEND).max(widening / MAX_WIDENING);
            let for_shape = for_shape.min(length / MIN_SEGMENT_LENGTH);
            let count = (length / max_length).max(for_shape).ceil().max(1.0);
            for step in 1..=count as u32 {
                let t = f64::from(step) / count;
                let bulge = (leaving - chord) * (1.0 - t) - (arriving - chord) * t;
                let position = start.position + chord * t + bulge * t * (1.0 - t);
                points.push(CurvePoint { position, ..start.lerp(end, t) });
            }
            knots.push(points.len() - 1);
        }
        Self::new(points, knots)
    }

    fn new(points: Vec<CurvePoint>, knots: Vec<usize>) -> Self {
        let mut distances = vec![0.0];
        for &[from, to] in points.array_windows() {
            distances.push(distances[distances.len() - 1] + from.map_distance(to));
        }
        Self { points, distances, knots }
    }

    /// The ends of its straight segments.
    pub fn points(&self) -> &[CurvePoint] {
        &self.points
    }

    /// The metres from the start to each of its [points](Self::points).
    pub fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// The metres from the start to each of the points that it was made through.
    pub fn knot_distances(&self) -> Vec<f64> {
        self.knots.iter().map(|&knot| self.distances[knot]).collect()
    }

    /// The metres from its start to its end.
    pub fn length(&self) -> f64 {
        self.distances[self.distances.len() - 1]
    }

    /// Whether it ends where it starts.
    pub fn is_loop(&self) -> bool {
        is_loop(&self.points)
    }

    /// The rectangle around its middle line.
    pub fn area(&self) -> Area {
        let around = |point: &CurvePoint| Area::around(point.position.xz(), 0.0);
        self.points.iter().map(around).fold(around(&self.points[0]), |all, one| all.union(&one))
    }

    /// The place some metres along it. A loop goes round again, and any other curve stops at its ends.
    pub fn at(&self, metres: f64) -> CurveSample {
        let is_within = (0.0..=self.length()).contains(&metres);
        let metres =
            if self.is_loop() && !is_within { metres.rem_euclid(self.length()) } else { metres };
        let last = self.points.len() - 1;
        let next = self.distances.partition_point(|&distance| distance <= metres).max(1).min(last);
        let previous = next.saturating_sub(1);
        let [from, to] = [self.points[previous], self.points[next]];
        let share = (metres - self.distances[previous]) / from.map_distance(to).max(f64::EPSILON);
        let CurvePoint { position, width } = from.lerp(to, share.clamp(0.0, 1.0));
        let direction = (to.position - from.position).xz().normalize_or(DVec2::X);
        CurveSample { position, direction, width }
    }

    /// The metres along it to the place that is nearest to an x and z.
    pub fn nearest(&self, position: DVec2) -> f64 {
        let mut least_miss = f64::INFINITY;
        let mut nearest = 0.0;
        for (&[from, to], start) in self.points.array_windows().zip(&self.distances) {
            let segment = (to.position - from.position).xz();
            let offset = position - from.position.xz();
            let share = (offset.dot(segment) / segment.length_squared()).clamp(0.0, 1.0);
            let miss = offset.distance_squared(segment * share);
            if miss < least_miss {
                least_miss = miss;
                nearest = start + share * segment.length();
            }
        }
        nearest
    }

    /// Gives each of its [points](Self::points) a new height.
    pub fn set_heights(&mut self, heights: impl IntoIterator<Item = f64>) {
        for (point, height) in self.points.iter_mut().zip(heights) {
            point.position.y = height;
        }
    }

    /// The same line with one width throughout.
    #[must_use]
    pub fn with_width(mut self, width: f32) -> Self {
        for point in &mut self.points {
            point.width = width;
        }
        self
    }

    /// Makes sure of a point some metres along it, and returns that point's index. Later indices may shift.
    pub fn split_at(&mut self, metres: f64) -> usize {
        /// A point that is within this many metres serves, so that no segment is tiny.
        const NEAR_ENOUGH: f64 = 0.25;

        let index = self.distances.partition_point(|&distance| distance < metres - NEAR_ENOUGH);
        if self.distances.get(index).is_none_or(|&distance| distance <= metres + NEAR_ENOUGH) {
            return index.min(self.points.len() - 1);
        }
        let CurveSample { position, width, .. } = self.at(metres);
        self.points.insert(index, CurvePoint { position, width });
        self.distances.insert(index, metres);
        for knot in self.knots.iter_mut().filter(|knot| **knot >= index) {
            *knot += 1;
        }
        index
    }

    /// The curve that runs beside this one. For a width, `metres_to_right` gives how far to its right that is.
    ///
    /// Corners are mitred, up to twice that distance.
    #[must_use]
    pub fn beside(&self, metres_to_right: impl Fn(f32) -> f64) -> Self {
        let tangents = tangents(&self.points);
        let mut points = self.points.clone();
        for ((point, tangent), &distance) in points.iter_mut().zip(tangents).zip(&self.distances) {
            // A tangent is the mean of two unit directions, so it is shorter by as much as a mitre is longer.
            let tangent = tangent.map_or(self.at(distance).direction, |tangent| tangent.xz());
            let mitre =
                tangent.perp() / tangent.length_squared().max(0.5 * tangent.length() + 1e-9);
            let offset = mitre * metres_to_right(point.width);
            point.position += DVec3::new(offset.x, 0.0, offset.y);
        }
        Self::new(points, self.knots.clone())
    }
}

/// The distance between two points as seen from above.
fn map_distance(a: DVec3, b: DVec3) -> f64 {
    a.xz().distance(b.xz())
}

fn without_repeats(points: &[CurvePoint]) -> Vec<CurvePoint> {
    let mut points = points.to_vec();
    points.dedup_by(|a, b| a.map_distance(*b) < Curve::SAME_POINT);
    points
}

fn is_loop(points: &[CurvePoint]) -> bool {
    points.len() > 3 && points[0].map_distance(points[points.len() - 1]) < Curve::SAME_POINT
}

/// At each point, the mean of the directions in and out, which each cover one metre of the map.
/// It is `None` at an open end.
pub(crate) fn tangents(points: &[CurvePoint]) -> Vec<Option<DVec3>> {
    let directions: Vec<DVec3> = points
        .array_windows()
        .map(|&[from, to]| (to.position - from.position) / from.map_distance(to).max(1e-6))
        .collect();
    let at_ends = is_loop(points).then(|| directions[0].midpoint(directions[directions.len() - 1]));

    let mut tangents = vec![at_ends];
    tangents.extend(directions.array_windows().map(|&[into, out]| Some(into.midpoint(out))));
    tangents.push(at_ends);
    tangents
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(places: &[[f64; 2]]) -> Vec<CurvePoint> {
        let point = |&[x, z]: &[f64; 2]| CurvePoint { position: DVec3::new(x, 0.0, z), width: 2.0 };
        places.iter().map(point).collect()
    }

    const SQUARE: [[f64; 2]; 5] = [[0.0, 0.0], [10.0, 0.0], [10.0, 10.0], [0.0, 10.0], [0.0, 0.0]];

    #[test]
    fn a_loop_goes_round_again_and_an_open_curve_stops() {
        let closed = Curve::straight(&points(&SQUARE));
        assert_eq!(closed.at(45.0), closed.at(5.0));
        assert_eq!(closed.at(-5.0).position, DVec3::Z * 5.0);
        assert_eq!(closed.at(15.0).direction, DVec2::Y);
        assert_eq!(closed.nearest(DVec2::new(14.0, 3.0)), 13.0);

        let open = Curve::straight(&points(&SQUARE[..3]));
        assert_eq!(open.at(99.0).position, DVec3::new(10.0, 0.0, 10.0));
        assert_eq!(open.at(-1.0).position, DVec3::ZERO);
    }

    #[test]
    fn a_smooth_curve_passes_through_its_points_with_their_widths() {
        let mut through = points(&SQUARE[..4]);
        through[2].width = 6.0;
        let mut curve = Curve::smooth(&through, 4.0);
        let split = curve.split_at(0.4);
        assert_eq!(curve.distances()[split], 0.4);
        for (knot, point) in curve.knot_distances().into_iter().zip(through) {
            assert!(curve.at(knot).position.distance(point.position) < 1e-9);
            assert!((curve.at(knot).width - point.width).abs() < 1e-6);
        }
    }

    #[test]
    fn a_curve_beside_a_square_is_a_square() {
        // Seen from above, with z down the page, the square runs clockwise. So its right is its inside.
        let inner = Curve::straight(&points(&SQUARE)).beside(|width| f64::from(width) / 2.0);
        assert!(inner.is_loop());
        assert!((inner.length() - 32.0).abs() < 1e-9);
        assert!(inner.at(0.0).position.distance(DVec3::new(1.0, 0.0, 1.0)) < 1e-9);
    }
}
