//! The shapes of rivers and lakes.

use bevy::math::{DVec2, DVec3, Vec3Swizzles};
use wold_source::editing::{Defaults, TableEntry};
use wold_source::layers::tables::{LakeTable, RiverTable};
use wold_terrain::{Curve, CurvePoint};

use super::tables::{mean, move_pair, move_point, remove_if_there, set_point, x_and_z};
use super::{Motion, Shape, rounded, rounded_pair};

/// A river's line on the map, unless it has no points.
fn curve_of(river: &RiverTable) -> Option<Curve> {
    let on_map = |at: DVec2| CurvePoint { position: DVec3::new(at.x, 0.0, at.y), width: 0.0 };
    let points: Vec<CurvePoint> = river.handles().into_iter().map(on_map).collect();
    (!points.is_empty()).then(|| Curve::through(&points, true))
}

impl Shape for RiverTable {
    fn anchor(&self) -> Option<DVec2> {
        mean(&self.handles())
    }

    fn handles(&self) -> Vec<DVec2> {
        self.points.iter().filter_map(|point| x_and_z(point)).collect()
    }

    fn outline(&self) -> Vec<DVec2> {
        curve_of(self).iter().flat_map(Curve::points).map(|point| point.position.xz()).collect()
    }

    fn midpoints(&self) -> Vec<DVec2> {
        let Some(curve) = curve_of(self) else { return Vec::new() };
        let knots = curve.knot_distances();
        knots.array_windows().map(|&[from, to]| curve.at(from.midpoint(to)).position.xz()).collect()
    }

    fn move_handle(&mut self, index: usize, to: DVec2) {
        if let Some(point) = self.points.get_mut(index) {
            set_point(point, to, 0.0);
        }
    }

    fn has_points(&self) -> bool {
        true
    }

    fn insert_point(&mut self, index: usize, at: DVec2) {
        // The new point's height, width, depth and speed lie halfway between those of its neighbours.
        let index = index.min(self.points.len());
        let neighbours = [index.saturating_sub(1), index.min(self.points.len().saturating_sub(1))];
        let [Some(before), Some(after)] = neighbours.map(|index| self.points.get(index)) else {
            return;
        };
        let mut point: Vec<f64> =
            before.iter().zip(after).map(|(&before, &after)| before.midpoint(after)).collect();
        set_point(&mut point, at, 0.0);
        self.points.insert(index, point);
        for list in [&mut self.widths, &mut self.depths, &mut self.speeds] {
            if let [Some(&before), Some(&after)] = neighbours.map(|index| list.get(index)) {
                list.insert(index, rounded(before.midpoint(after)));
            }
        }
    }

    fn remove_point(&mut self, index: usize) {
        remove_if_there(&mut self.points, index);
        for list in [&mut self.widths, &mut self.depths, &mut self.speeds] {
            remove_if_there(list, index);
        }
    }

    fn transform(&mut self, motion: &Motion) {
        for point in &mut self.points {
            move_point(point, motion);
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}

impl Shape for LakeTable {
    fn anchor(&self) -> Option<DVec2> {
        mean(&self.handles())
    }

    fn handles(&self) -> Vec<DVec2> {
        self.polygon.iter().copied().map(DVec2::from).collect()
    }

    fn move_handle(&mut self, index: usize, to: DVec2) {
        if let Some(corner) = self.polygon.get_mut(index) {
            *corner = rounded_pair(to);
        }
    }

    fn has_points(&self) -> bool {
        true
    }

    fn insert_point(&mut self, index: usize, at: DVec2) {
        self.polygon.insert(index.min(self.polygon.len()), rounded_pair(at));
    }

    fn remove_point(&mut self, index: usize) {
        remove_if_there(&mut self.polygon, index);
    }

    fn transform(&mut self, motion: &Motion) {
        for corner in &mut self.polygon {
            move_pair(corner, motion);
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}
