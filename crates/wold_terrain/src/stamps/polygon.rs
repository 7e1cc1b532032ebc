//! Measures the outline of a polygon stamp.

use glam::Vec2;

/// The area of the fan of triangles from the first corner.
///
/// That is the area of a convex polygon, and more than that of some concave ones. Unlike a signed
/// area, it does not vanish for an outline that crosses itself.
pub(crate) fn fan_area(corners: &[Vec2]) -> f32 {
    let mut area = 0.0;
    for (from, to) in edges(corners) {
        area += (from - corners[0]).perp_dot(to - from).abs() / 2.0;
    }
    area
}

/// The length of the outline.
pub(crate) fn perimeter(corners: &[Vec2]) -> f32 {
    edges(corners).map(|(from, to)| from.distance(to)).sum()
}

/// The start and end of each edge, the closing one included.
fn edges(corners: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}
