//! Where a zone lies, and from how far it matters.

use glam::DVec2;
use serde::{Deserialize, Serialize};

/// A polygon on the map, with corners as x and z in metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline(pub Vec<DVec2>);

impl Outline {
    /// The rectangle between two opposite corners.
    pub fn rectangle(a: DVec2, b: DVec2) -> Self {
        Self(vec![a, DVec2::new(b.x, a.y), b, DVec2::new(a.x, b.y)])
    }

    /// The least and greatest x and z.
    pub fn bounds(&self) -> [DVec2; 2] {
        let none = [DVec2::INFINITY, DVec2::NEG_INFINITY];
        self.0.iter().fold(none, |[low, high], &corner| [low.min(corner), high.max(corner)])
    }

    /// Whether `point` is inside or on the edge.
    pub fn contains(&self, point: DVec2) -> bool {
        const ON_EDGE: f64 = 1e-9;
        let mut is_inside = false;
        for (&from, &to) in self.0.iter().zip(self.0.iter().cycle().skip(1)) {
            // Most edges lie wholly north or south of the point, and can neither cross nor touch.
            if point.y < from.y.min(to.y) - ON_EDGE || point.y > from.y.max(to.y) + ON_EDGE {
                continue;
            }
            if squared_distance_to_edge(point, from, to) < ON_EDGE * ON_EDGE {
                return true;
            }
            is_inside ^= crosses_eastward_ray(point, from, to);
        }
        is_inside
    }

    /// Metres from `point` to the nearest place inside.
    pub fn distance(&self, point: DVec2) -> f64 {
        let mut is_inside = false;
        let mut nearest = f64::INFINITY;
        for (&from, &to) in self.0.iter().zip(self.0.iter().cycle().skip(1)) {
            is_inside ^= crosses_eastward_ray(point, from, to);
            nearest = nearest.min(squared_distance_to_edge(point, from, to));
        }
        if is_inside { 0.0 } else { nearest.sqrt() }
    }

    /// The indices of the corners at which the first two edges start that cross each other, if any do.
    pub fn first_crossing(&self) -> Option<[usize; 2]> {
        let Self(corners) = self;
        let edge = |index: usize| [corners[index], corners[(index + 1) % corners.len()]];
        let mut pairs =
            (0..corners.len()).flat_map(|a| (a + 1..corners.len()).map(move |b| [a, b]));
        pairs.find(|&[a, b]| separates(edge(a), edge(b)) && separates(edge(b), edge(a)))
    }
}

/// Whether the line through an `edge` has the two `ends` strictly on its two sides.
fn separates([from, to]: [DVec2; 2], ends: [DVec2; 2]) -> bool {
    let [first, second] = ends.map(|end| (to - from).perp_dot(end - from));
    first * second < 0.0
}

/// Whether an edge crosses the ray that runs east from `point`. An odd number do if the point is inside.
fn crosses_eastward_ray(point: DVec2, from: DVec2, to: DVec2) -> bool {
    let edge = to - from;
    let offset = point - from;
    (from.y > point.y) != (to.y > point.y) && offset.x < edge.x * offset.y / edge.y
}

fn squared_distance_to_edge(point: DVec2, from: DVec2, to: DVec2) -> f64 {
    let edge = to - from;
    let offset = point - from;
    let along = (offset.dot(edge) / edge.length_squared().max(1e-18)).clamp(0.0, 1.0);
    (offset - edge * along).length_squared()
}

/// The distances from a zone, in metres, at which a viewer starts each stage of its streaming.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// Within this distance the zone's objects spawn.
    pub load: f32,
    /// Within this distance the zone's resources load.
    pub precache: f32,
    /// Within this distance the zone's stand-in (HLOD) shows. With `None`, the size of its largest object decides.
    pub stand_in: Option<f32>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_notch_of_an_l_is_outside() {
        let corners = [[0.0, 0.0], [10.0, 0.0], [10.0, 4.0], [4.0, 4.0], [4.0, 10.0], [0.0, 10.0]];
        let outline = Outline(corners.map(DVec2::from).to_vec());
        let points = [[2.0, 4.0], [10.0, 2.0], [7.0, 9.0], [-3.0, -4.0]];
        assert_eq!(points.map(|point| outline.distance(point.into())), [0.0, 0.0, 3.0, 5.0]);
        assert_eq!(points.map(|point| outline.contains(point.into())), [true, true, false, false]);
    }
}
