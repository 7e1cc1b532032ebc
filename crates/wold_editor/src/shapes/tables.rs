//! The shape of each built-in kind of table.

use bevy::math::{DQuat, DVec2, DVec3, EulerRot, Vec2, Vec3Swizzles};
use wold_core::Outline;
use wold_source::editing::{Defaults, TableEntry};
use wold_source::layers::tables::{
    AreaTable, ClearingTable, Level, ObjectTable, PlantTable, Scale, StampTable, VolumeTable,
    ZoneTable,
};
use wold_vegetation::Instance;

use super::motion::turned;
use super::{Motion, Shape, circle, closed, rounded, rounded_pair};

/// The corners of a square one metre wide, clockwise from the north-west.
const UNIT_CORNERS: [DVec2; 4] =
    [DVec2::new(-0.5, -0.5), DVec2::new(0.5, -0.5), DVec2::new(0.5, 0.5), DVec2::new(-0.5, 0.5)];
/// A handle cannot be dragged nearer than this many metres to the middle of its shape.
const MIN_RADIUS: f64 = 0.25;

impl Shape for ObjectTable {
    fn anchor(&self) -> Option<DVec2> {
        x_and_z(&self.at)
    }

    fn position(&self, ground: &dyn Fn(DVec2) -> DVec3) -> Option<DVec3> {
        let lift = DVec3::Y * self.lift.unwrap_or(0.0);
        point_position(&self.at, &|at| ground(at) + lift)
    }

    fn handles(&self) -> Vec<DVec2> {
        let Some(volume) = &self.volume else { return Vec::new() };
        let anchor = self.anchor().unwrap_or_default();
        let offsets =
            handle_offsets(volume.polygon.as_deref(), volume.size, volume.radius).into_iter();
        offsets
            .map(|offset| anchor + turned(offset * self.scale.factors().xz(), self.yaw))
            .collect()
    }

    fn outline(&self) -> Vec<DVec2> {
        match (self.anchor(), &self.handles()[..]) {
            (Some(centre), &[on_sphere]) => circle(centre, centre.distance(on_sphere)),
            (_, corners) => closed(corners.to_vec()),
        }
    }

    fn move_handle(&mut self, index: usize, to: DVec2) {
        let offset = object_offset(self, to);
        if let Some(VolumeTable { polygon, size, radius, .. }) = &mut self.volume {
            move_offset(polygon, size, radius, index, offset);
        }
    }

    fn has_points(&self) -> bool {
        self.volume.as_ref().is_some_and(|volume| volume.polygon.is_some())
    }

    fn insert_point(&mut self, index: usize, at: DVec2) {
        let corner = narrowed(object_offset(self, at));
        if let Some(VolumeTable { polygon: Some(corners), .. }) = &mut self.volume {
            corners.insert(index.min(corners.len()), corner);
        }
    }

    fn remove_point(&mut self, index: usize) {
        if let Some(VolumeTable { polygon: Some(corners), .. }) = &mut self.volume {
            remove_if_there(corners, index);
        }
    }

    fn transform(&mut self, motion: &Motion) {
        if motion.mirrors {
            let factors = self.scale.factors() * DVec3::new(-1.0, 1.0, 1.0);
            self.scale = scale_of(factors);
            self.yaw = rounded(-self.yaw);
            self.roll = rounded(-self.roll);
        }
        move_point(&mut self.at, motion);
        if self.at.len() == 2 && motion.translation.y != 0.0 {
            let lift = rounded(self.lift.unwrap_or(0.0) + motion.translation.y);
            self.lift = (lift != 0.0).then_some(lift);
        }
        if motion.rotation != DQuat::IDENTITY {
            set_rotation(self, motion.rotation * object_rotation(self));
        }
        if motion.scales() {
            self.scale = scale_of(motion.scale * self.scale.factors());
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}

/// The rotation that an object's `yaw`, `pitch` and `roll` give.
pub(crate) fn object_rotation(object: &ObjectTable) -> DQuat {
    let [yaw, pitch, roll] = [object.yaw, object.pitch, object.roll].map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, yaw, pitch, roll)
}

/// Gives an object the `yaw`, `pitch` and `roll` of a rotation, to a hundredth of a degree.
pub(crate) fn set_rotation(object: &mut ObjectTable, rotation: DQuat) {
    let (yaw, pitch, roll) = rotation.to_euler(EulerRot::YXZ);
    let degrees = |radians: f64| rounded((radians.to_degrees() * 100.0).round() / 100.0);
    object.yaw = degrees(yaw);
    object.pitch = degrees(pitch);
    object.roll = degrees(roll);
}

/// The shortest `scale` that has some factors.
fn scale_of(factors: DVec3) -> Scale {
    if factors == DVec3::splat(factors.x) {
        Scale::Even(rounded(factors.x))
    } else {
        Scale::PerAxis(factors.to_array().map(rounded))
    }
}

/// A `place` in the world, as an offset in an object's own space.
fn object_offset(object: &ObjectTable, place: DVec2) -> DVec2 {
    turned(place - object.anchor().unwrap_or_default(), -object.yaw) / object.scale.factors().xz()
}

/// The handles of a stamp or a volume, along its own axes: its corners, or one place on its circle.
fn handle_offsets(
    polygon: Option<&[[f32; 2]]>,
    size: Option<[f32; 2]>,
    radius: Option<f32>,
) -> Vec<DVec2> {
    if let Some(corners) = polygon {
        corners.iter().map(|&corner| widened(corner)).collect()
    } else if let Some(size) = size {
        UNIT_CORNERS.map(|corner| corner * widened(size)).into()
    } else {
        radius.iter().map(|&radius| DVec2::X * f64::from(radius)).collect()
    }
}

/// Moves the handle at `index` of a stamp or a volume to an `offset` along its own axes.
fn move_offset(
    polygon: &mut Option<Vec<[f32; 2]>>,
    size: &mut Option<[f32; 2]>,
    radius: &mut Option<f32>,
    index: usize,
    offset: DVec2,
) {
    if let Some(corner) = polygon.as_mut().and_then(|corners| corners.get_mut(index)) {
        *corner = narrowed(offset);
    } else if let Some(size) = size {
        *size = narrowed(2.0 * offset.abs().max(DVec2::splat(MIN_RADIUS)));
    } else if let Some(radius) = radius {
        *radius = rounded(offset.length().max(MIN_RADIUS)) as f32;
    }
}

impl Shape for StampTable {
    fn anchor(&self) -> Option<DVec2> {
        x_and_z(&self.at)
    }

    fn position(&self, ground: &dyn Fn(DVec2) -> DVec3) -> Option<DVec3> {
        point_position(&self.at, ground)
    }

    fn handles(&self) -> Vec<DVec2> {
        let offsets = handle_offsets(self.polygon.as_deref(), self.size, self.radius);
        let anchor = self.anchor().unwrap_or_default();
        offsets.into_iter().map(|offset| anchor + turned(offset, self.yaw)).collect()
    }

    fn outline(&self) -> Vec<DVec2> {
        match (self.anchor(), self.radius) {
            (Some(centre), Some(radius)) => circle(centre, radius.into()),
            _ => closed(self.handles()),
        }
    }

    fn move_handle(&mut self, index: usize, to: DVec2) {
        let offset = stamp_offset(self, to);
        move_offset(&mut self.polygon, &mut self.size, &mut self.radius, index, offset);
    }

    fn has_points(&self) -> bool {
        self.polygon.is_some()
    }

    fn insert_point(&mut self, index: usize, at: DVec2) {
        let corner = narrowed(stamp_offset(self, at));
        if let Some(corners) = &mut self.polygon {
            corners.insert(index.min(corners.len()), corner);
        }
    }

    fn remove_point(&mut self, index: usize) {
        if let Some(corners) = &mut self.polygon {
            remove_if_there(corners, index);
        }
    }

    fn transform(&mut self, motion: &Motion) {
        move_point(&mut self.at, motion);
        self.yaw = turned_yaw(self.yaw, motion);
        if motion.mirrors {
            self.yaw = rounded(-self.yaw);
            for [x, _] in self.polygon.iter_mut().flatten() {
                *x = 0.0 - *x;
            }
        }
        if let Level::Height(height) = &mut self.level
            && motion.translation.y != 0.0
        {
            *height = rounded(*height + motion.translation.y);
        }
        if motion.scales() {
            if let Some(radius) = &mut self.radius {
                *radius = scaled_evenly(*radius, motion);
            }
            for offset in self.size.iter_mut().chain(self.polygon.iter_mut().flatten()) {
                *offset = narrowed(widened(*offset) * motion.scale.xz());
            }
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}

/// A `place` in the world, as an offset along a stamp's own axes.
fn stamp_offset(stamp: &StampTable, place: DVec2) -> DVec2 {
    turned(place - stamp.anchor().unwrap_or_default(), -stamp.yaw)
}

impl Shape for AreaTable {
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
        if self.row_spacing.is_some() {
            let row_yaw = turned_yaw(self.row_yaw, motion);
            self.row_yaw = if motion.mirrors { -row_yaw } else { row_yaw };
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}

impl Shape for ZoneTable {
    fn anchor(&self) -> Option<DVec2> {
        mean(&self.handles())
    }

    fn handles(&self) -> Vec<DVec2> {
        ZoneTable::outline(self).map(|Outline(corners)| corners).unwrap_or_default()
    }

    fn move_handle(&mut self, index: usize, to: DVec2) {
        let [x, z] = rounded_pair(to);
        if let Some(corner) = self.polygon.as_mut().and_then(|corners| corners.get_mut(index)) {
            *corner = [x, z];
        } else if let Some([west, north, east, south]) = &mut self.rectangle {
            // The handles go clockwise from the north-west.
            let side_in_x = if matches!(index, 0 | 3) { west } else { east };
            let side_in_z = if matches!(index, 0 | 1) { north } else { south };
            *side_in_x = x;
            *side_in_z = z;
        }
    }

    fn has_points(&self) -> bool {
        self.polygon.is_some()
    }

    fn insert_point(&mut self, index: usize, at: DVec2) {
        if let Some(corners) = &mut self.polygon {
            corners.insert(index.min(corners.len()), rounded_pair(at));
        }
    }

    fn remove_point(&mut self, index: usize) {
        if let Some(corners) = &mut self.polygon {
            remove_if_there(corners, index);
        }
    }

    fn transform(&mut self, motion: &Motion) {
        for corner in self.polygon.iter_mut().flatten() {
            move_pair(corner, motion);
        }
        // A box keeps its sides along the world's axes, so a turn moves only its middle.
        if let Some([west, north, east, south]) = self.rectangle {
            let middle = motion.move_place(DVec2::new(west + east, north + south) / 2.0);
            let half_size = DVec2::new(east - west, south - north) / 2.0 * motion.scale.xz();
            let [west, north] = rounded_pair(middle - half_size);
            let [east, south] = rounded_pair(middle + half_size);
            self.rectangle = Some([west, north, east, south]);
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}

impl Shape for PlantTable {
    fn anchor(&self) -> Option<DVec2> {
        Some(self.at.into())
    }

    fn transform(&mut self, motion: &Motion) {
        move_pair(&mut self.at, motion);
        self.yaw = turned_yaw(self.yaw.into(), motion) as f32;
        if motion.scales() {
            let [least, most] = Instance::SCALES;
            self.scale = scaled_evenly(self.scale, motion).clamp(least, most);
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}

impl Shape for ClearingTable {
    fn anchor(&self) -> Option<DVec2> {
        Some(self.at.into())
    }

    fn handles(&self) -> Vec<DVec2> {
        vec![DVec2::from(self.at) + DVec2::X * f64::from(self.radius)]
    }

    fn outline(&self) -> Vec<DVec2> {
        circle(self.at.into(), self.radius.into())
    }

    fn move_handle(&mut self, _index: usize, to: DVec2) {
        self.radius = rounded(to.distance(self.at.into()).max(MIN_RADIUS)) as f32;
    }

    fn transform(&mut self, motion: &Motion) {
        move_pair(&mut self.at, motion);
        if motion.scales() {
            self.radius = scaled_evenly(self.radius, motion);
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}

/// The x and z of a `point` that is `[x, z]` or `[x, y, z]`.
pub(super) fn x_and_z(point: &[f64]) -> Option<DVec2> {
    Some(DVec2::new(*point.first()?, *point.last()?))
}

/// Where a `point` is: `[x, y, z]` at its own height, and `[x, z]` on the `ground`.
fn point_position(point: &[f64], ground: &dyn Fn(DVec2) -> DVec3) -> Option<DVec3> {
    match *point {
        [x, y, z] => Some(DVec3::new(x, y, z)),
        _ => x_and_z(point).map(ground),
    }
}

/// Puts a `point` at a place. If it has a height, that grows by `rise`.
pub(super) fn set_point(point: &mut Vec<f64>, to: DVec2, rise: f64) {
    let [x, z] = rounded_pair(to);
    *point = match point[..] {
        [_, y, _] => vec![x, rounded(y + rise), z],
        _ => vec![x, z],
    };
}

/// Moves a `point` that is `[x, z]` or `[x, y, z]`. One that stays in place keeps all its digits.
pub(super) fn move_point(point: &mut Vec<f64>, motion: &Motion) {
    let Some(place) = x_and_z(point) else { return };
    let moved = motion.move_place(place);
    if moved != place || motion.translation.y != 0.0 {
        set_point(point, moved, motion.translation.y);
    }
}

/// Moves an `[x, z]`. One that stays in place keeps all its digits.
pub(super) fn move_pair(pair: &mut [f64; 2], motion: &Motion) {
    let moved = motion.move_place(DVec2::from(*pair));
    if moved.to_array() != *pair {
        *pair = rounded_pair(moved);
    }
}

/// A `yaw` in degrees after a motion. One that does not turn keeps all its digits.
fn turned_yaw(yaw: f64, motion: &Motion) -> f64 {
    if motion.yaw() == 0.0 { yaw } else { rounded((yaw + motion.yaw()) % 360.0) }
}

/// A radius or another single `size` after a motion.
fn scaled_evenly(size: f32, motion: &Motion) -> f32 {
    rounded(f64::from(size) * motion.even_scale()) as f32
}

pub(super) fn mean(places: &[DVec2]) -> Option<DVec2> {
    (!places.is_empty()).then(|| places.iter().sum::<DVec2>() / places.len() as f64)
}

pub(super) fn remove_if_there<T>(points: &mut Vec<T>, index: usize) {
    if index < points.len() {
        points.remove(index);
    }
}

/// A stamp's offset or size, for arithmetic.
fn widened(offset: [f32; 2]) -> DVec2 {
    Vec2::from(offset).as_dvec2()
}

/// An offset or a size, rounded for a stamp's table.
pub(crate) fn narrowed(offset: DVec2) -> [f32; 2] {
    rounded_pair(offset).map(|metres| metres as f32)
}
