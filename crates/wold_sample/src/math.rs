//! Angles, axes and curves. Sines come from `libm`, so that they are the same on every CPU.

use std::ops::{Add, Mul};

use glam::{Mat3, Vec2, Vec3, vec2, vec3};

/// The point on the unit circle at an angle: its cosine and sine.
pub(crate) fn unit_circle(radians: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(radians);
    vec2(cos, sin)
}

/// The point at a height and at `radius` from the y axis, turned from +z towards +x.
pub(crate) fn cylindrical(radians: f32, radius: f32, y: f32) -> Vec3 {
    let turned = unit_circle(radians) * radius;
    vec3(turned.y, y, turned.x)
}

/// A rotation about the y axis.
pub(crate) fn rotation_y(radians: f32) -> Mat3 {
    let (sin, cos) = libm::sincosf(radians);
    Mat3::from_cols(vec3(cos, 0.0, -sin), Vec3::Y, vec3(sin, 0.0, cos))
}

/// Axes whose y points along `up`, and whose z stays as near +z as it can.
pub(crate) fn axes_along(up: Vec3) -> Mat3 {
    let up = up.normalize();
    let side = up.cross(Vec3::Z).try_normalize().unwrap_or(Vec3::X);
    Mat3::from_cols(side, up, side.cross(up))
}

/// Axes that keep x, and are tilted about it so that y runs up a slope, given as a unit vector.
pub(crate) fn axes_up_slope(up_slope: Vec3) -> Mat3 {
    Mat3::from_cols(Vec3::X, up_slope, Vec3::X.cross(up_slope))
}

/// Cuts a line's corners `times` over, and keeps its ends (Chaikin's algorithm).
pub(crate) fn round_corners<T>(points: &[T], times: u32) -> Vec<T>
where
    T: Copy + Add<Output = T> + Mul<f32, Output = T>,
{
    let mut points = points.to_vec();
    for _ in 0..times {
        let mut rounded = vec![points[0]];
        for &[before, corner, after] in points.array_windows() {
            rounded.push(corner * 0.75 + before * 0.25);
            rounded.push(corner * 0.75 + after * 0.25);
        }
        rounded.push(points[points.len() - 1]);
        points = rounded;
    }
    points
}
