//! A road's curve, its pieces, and its heights over the ground.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::Placement;

use super::resolve::{Frame, level_steps};
use super::{Form, Mark};
use crate::stamps::{Stamp, StampFault};
use crate::{Area, Terrain};

/// The most metres along one straight piece.
const PIECE: f64 = 4.0;
/// About the most radians between one piece and the next.
const BEND: f64 = 0.12;
/// A road shows from as far as a stamp that is this many times its width.
const PROMINENCE: f32 = 8.0;
/// Each pass averages a draped point's height with its neighbours'.
const SMOOTHING_PASSES: usize = 10;

fn is_loop(points: &[DVec3]) -> bool {
    points.len() > 3 && points[0].xz().distance(points[points.len() - 1].xz()) < 0.01
}

/// At each point, half the sum of the unit directions in and out; `None` at an open end.
fn bearings(points: &[DVec3]) -> Vec<Option<DVec3>> {
    let steps: Vec<DVec3> = points
        .windows(2)
        .map(|pair| (pair[1] - pair[0]) / pair[0].xz().distance(pair[1].xz()).max(1e-6))
        .collect();
    let closing = is_loop(points).then(|| steps[0].midpoint(steps[steps.len() - 1]));
    [closing]
        .into_iter()
        .chain(steps.windows(2).map(|pair| Some(pair[0].midpoint(pair[1]))))
        .chain([closing])
        .collect()
}

/// A cubic through `points`, as short straight pieces. Its tangents scale with each span, so
/// unevenly spaced points make no loops.
fn curve(mut points: Vec<DVec3>, longest: f64) -> Vec<DVec3> {
    points.dedup_by(|a, b| a.xz().distance(b.xz()) < 0.01);
    let mut curve = points[..1].to_vec();
    for (ends, bearings) in points.windows(2).zip(bearings(&points).windows(2)) {
        let (chord, length) = (ends[1] - ends[0], ends[0].xz().distance(ends[1].xz()));
        let [out, into] = [bearings[0], bearings[1]]
            .map(|bearing| bearing.map_or(chord, |bearing| bearing * length));
        let turn = (out.xz().distance(chord.xz()) + into.xz().distance(chord.xz())) / length;
        let count = (length / longest).max((1.5 * turn / BEND).min(length / 0.7)).ceil().max(1.0);
        curve.extend((1..=count as u32).map(|step| {
            let t = f64::from(step) / count;
            ends[0] + chord * t + ((out - chord) * (1.0 - t) - (into - chord) * t) * t * (1.0 - t)
        }));
    }
    curve
}

pub(super) fn marks(
    stamp: &Stamp,
    points: &[Vec3],
    width: f32,
    (placement, frame): (&Placement, &Frame),
    plain: &Mark,
) -> Result<Vec<Mark>, StampFault> {
    let placed = |point: &Vec3| {
        let offset = frame.offset(point.xz());
        placement.position + Vec3::new(offset.x, point.y * placement.scale.y, offset.y).as_dvec3()
    };
    let points: Vec<DVec3> = points.iter().map(placed).collect();
    let length: f64 = points.windows(2).map(|pair| pair[0].xz().distance(pair[1].xz())).sum();
    StampFault::unless(length <= f64::from(Stamp::MAX_ROAD_LENGTH) * 1.01, "scale", || {
        format!("the road is {length:.0} m long, and the limit is {}", Stamp::MAX_ROAD_LENGTH)
    })?;
    // Draped points are a piece apart already, give or take their curve.
    let curve = curve(points, 1.25 * PIECE);
    let (thickness, soft) =
        (width * frame.factor(), stamp.soft.unwrap_or(width / 2.0) * frame.factor());
    let radius = thickness / 2.0 + soft;
    let bearings = bearings(&curve);
    let pieces = curve.windows(2).zip(bearings.windows(2)).map(|(ends, bearings)| {
        let area = Area::new(ends[0].xz(), ends[1].xz()).grown(f64::from(radius) + 0.01);
        let joints =
            [bearings[0], bearings[1]].map(|bearing| bearing?.xz().as_vec2().try_normalize());
        Mark {
            centre: area.centre(),
            form: Form::Segment { end: (ends[1].xz() - area.centre()).as_vec2(), radius, joints },
            area,
            // All pieces of a road come and go from sight together.
            size: (2.0 * radius + 2.0 * PIECE as f32).max(PROMINENCE * thickness),
            thickness,
            soft,
            level: stamp
                .level
                .map(|above| [ends[0].y, ends[1].y].map(|y| level_steps(y + f64::from(above)))),
            ..plain.clone()
        }
    });
    Ok(pieces.collect())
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
        let mut points = curve(route.iter().map(|at| DVec3::new(at.x, 0.0, at.y)).collect(), PIECE);
        points.iter_mut().for_each(|point| {
            point.y = self.untouched_height(self.nearest_inside(point.xz())).unwrap_or_default()
        });
        for _ in 0..SMOOTHING_PASSES {
            let smoothed: Vec<f64> = points
                .windows(3)
                .map(|near| {
                    let [behind, ahead] =
                        [near[0], near[2]].map(|other| other.xz().distance(near[1].xz()));
                    near[1].y.midpoint(
                        (near[0].y * ahead + near[2].y * behind) / (ahead + behind).max(1e-9),
                    )
                })
                .collect();
            points.iter_mut().skip(1).zip(smoothed).for_each(|(point, y)| point.y = y);
        }
        points
    }
}
