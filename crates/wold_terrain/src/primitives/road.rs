//! Turns a road's curve into straight segments.

use std::ops::Range;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::Placement;

use super::resolve::{AREA_PADDING, PlacedStamp, level_steps};
use super::{PrimitiveShape, StampPrimitive};
use crate::curve::tangents;
use crate::roads::{RoadProfile, SEGMENT_LENGTH};
use crate::stamps::{Owner, Stamp, StampError};
use crate::{Area, Curve, CurvePoint, Terrain};

/// A road shows from as far as a stamp that is this many times its width.
const PROMINENCE: f32 = 8.0;

impl Stamp {
    /// The primitives of a road that has this stamp's effects and shoulders, and runs along `curve`
    /// in place of its own shape. There are none where it lies in one of the `gaps`, in metres along it.
    pub fn primitives_along(
        &self,
        owner: Owner,
        curve: &Curve,
        gaps: &[Range<f64>],
        materials: &[String],
    ) -> Vec<StampPrimitive> {
        let placement = Placement::at(DVec3::ZERO);
        let placed = PlacedStamp::new(self, owner, &placement, materials);
        let is_on_ground = |metres: f64| !gaps.iter().any(|gap| gap.contains(&metres));

        let mut runs = vec![Vec::new()];
        for (ends, distances) in
            curve.points().array_windows().zip(curve.distances().array_windows())
        {
            let &[start, end] = ends;
            let &[from, to] = distances;
            let run = runs.last_mut().expect("there is one from the start");
            if is_on_ground(from.midpoint(to)) {
                run.extend(run.is_empty().then_some(start));
                run.push(end);
            } else if !run.is_empty() {
                runs.push(Vec::new());
            }
        }
        runs.iter().filter(|run| !run.is_empty()).flat_map(|run| placed.segments(run)).collect()
    }
}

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
            let position =
                self.placement.position + Vec3::new(offset.x, height, offset.y).as_dvec3();
            CurvePoint { position, width: width * self.transform.min_scale() }
        };
        let points: Vec<CurvePoint> = points.iter().map(to_world).collect();
        let length = Curve::straight(&points).length();
        let fits = length <= f64::from(Stamp::MAX_ROAD_LENGTH) * 1.01;
        if !fits {
            let limit = Stamp::MAX_ROAD_LENGTH;
            let cause = format!("the road is {length:.0} m long, and the limit is {limit}");
            return Err(StampError::new("scale", cause));
        }
        Ok(self.segments(&points))
    }

    /// One primitive for each straight segment of the curve through some points of the world.
    fn segments(&self, through: &[CurvePoint]) -> Vec<StampPrimitive> {
        // Draped points are about a segment apart already, and the slack keeps them from splitting.
        let curve = Curve::smooth(through, 1.25 * SEGMENT_LENGTH);
        let tangents = tangents(curve.points());
        let widest = through.iter().map(|point| point.width).fold(0.0, f32::max);
        let soft = self.stamp.soft.map_or(widest / 2.0, |soft| soft * self.transform.min_scale());
        // With one size, all segments of a road come and go from sight together.
        let size = (widest + 2.0 * soft + 2.0 * SEGMENT_LENGTH as f32).max(PROMINENCE * widest);
        let effects = self.effects();

        let segments = curve.points().array_windows().zip(tangents.array_windows::<2>());
        let primitives = segments.map(|(&[start, end], tangents)| {
            let thickness = start.width.midpoint(end.width);
            let radius = thickness / 2.0 + soft;
            let [start, end] = [start.position, end.position];
            let area = Area::new(start.xz(), end.xz()).grown(f64::from(radius) + AREA_PADDING);
            let centre = area.centre();
            let joints = tangents.map(|tangent| tangent?.xz().as_vec2().try_normalize());
            let shape =
                PrimitiveShape::Segment { end: (end.xz() - centre).as_vec2(), radius, joints };
            let levels = |above: f32| [start.y, end.y].map(|y| level_steps(y + f64::from(above)));
            let level = self.stamp.level.map(levels);
            StampPrimitive { centre, shape, area, size, thickness, soft, level, ..effects.clone() }
        });
        primitives.collect()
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
        let to_point =
            |at: &DVec2| CurvePoint { position: DVec3::new(at.x, 0.0, at.y), width: 0.0 };
        let route: Vec<CurvePoint> = route.iter().map(to_point).collect();
        let profile = RoadProfile::new(&route, Some(self), &[], None);
        profile.curve().points().iter().map(|point| point.position).collect()
    }
}
