//! Casts rays at the colliders of trees and rocks.

use glam::{DVec3, Vec3, Vec3Swizzles};
use wold_mesh::Solid;
use wold_terrain::Area;

use super::Standing;

/// A ray is followed in stretches of this many metres, so that a long one looks at little ground.
const STRETCH: f64 = 64.0;
/// A collider reaches at most this many metres from its plant's foot.
const MAX_COLLIDER_RADIUS: f64 = 24.0;
/// No ray is followed for more than this many metres.
const MAX_RAY_LENGTH: f64 = 100_000.0;
/// A ray has reached a hull once it is within this share of that hull's size.
const TOLERANCE: f32 = 1e-3;
const MAX_ITERATIONS: usize = 512;

/// The first instance whose collider a ray meets within `max_distance`, and the metres to that.
///
/// `direction` has unit length. `standing_in` gives the instances whose feet are in an area.
pub fn cast_ray(
    start: DVec3,
    direction: DVec3,
    max_distance: f64,
    mut standing_in: impl FnMut(Area) -> Vec<Standing>,
) -> Option<(Standing, f64)> {
    let length = max_distance.clamp(0.0, MAX_RAY_LENGTH);
    for stretch in 0..(length / STRETCH).ceil() as u32 {
        let near = f64::from(stretch) * STRETCH;
        let far = (near + STRETCH).min(length);
        let area = Area::new((start + direction * near).xz(), (start + direction * far).xz());
        let hits = standing_in(area.grown(MAX_COLLIDER_RADIUS)).into_iter().filter_map(|plant| {
            let distance =
                distance_to(&plant, start, direction).filter(|&distance| distance <= far)?;
            Some((plant, distance))
        });
        if let Some(hit) = hits.min_by(|(_, a), (_, b)| a.total_cmp(b)) {
            return Some(hit);
        }
    }
    None
}

/// The metres along a ray to a plant's collider, if it meets that.
fn distance_to(plant: &Standing, start: DVec3, direction: DVec3) -> Option<f64> {
    let Some(Solid::Hull(points)) = &plant.solid else { return None };
    let placement = &plant.placement;
    // Starting near the plant keeps single precision exact enough.
    let skipped = ((placement.position - start).dot(direction)
        - f64::from(plant.height + plant.radius))
    .max(0.0);
    let to_local =
        |vector: DVec3| placement.rotation.inverse() * vector.as_vec3() / placement.scale;
    let within = ray_to_hull(
        points,
        to_local(start + direction * skipped - placement.position),
        to_local(direction),
    )?;
    Some(skipped + f64::from(within))
}

/// How many times `direction` leads from `start` to the convex hull of some points, if it ever does.
///
/// This is conservative advancement (van den Bergen, 2004), with Gilbert's iteration for the nearest point.
fn ray_to_hull(points: &[Vec3], start: Vec3, direction: Vec3) -> Option<f32> {
    // A long, thin hull would converge slowly, so it is squeezed into a unit cube.
    let low = points.iter().copied().reduce(Vec3::min)?;
    let size = (points.iter().copied().reduce(Vec3::max)? - low).max(Vec3::splat(1e-3));
    let points: Vec<Vec3> = points.iter().map(|point| (point - low) / size).collect();
    let start = (start - low) / size;
    let direction = direction / size;

    let mut travelled = 0.0;
    let mut nearest = points.iter().sum::<Vec3>() / points.len() as f32;
    for _ in 0..MAX_ITERATIONS {
        let outwards = start + direction * travelled - nearest;
        if outwards.length() < TOLERANCE {
            break;
        }
        let support =
            points.iter().copied().max_by(|a, b| a.dot(outwards).total_cmp(&b.dot(outwards)))?;
        let gap = (nearest + outwards - support).dot(outwards);
        if gap > 0.0 {
            // A plane lies between the ray's tip and the hull, so the tip moves up to that.
            let approach = -direction.dot(outwards);
            if approach <= 0.0 {
                return None;
            }
            travelled += gap / approach;
        }
        let edge = support - nearest;
        let share =
            (start + direction * travelled - nearest).dot(edge) / edge.length_squared().max(1e-12);
        nearest += edge * share.clamp(0.0, 1.0);
    }
    Some(travelled)
}

#[cfg(test)]
mod tests {
    use glam::BVec3;
    use wold_core::noise;

    use super::*;

    #[test]
    fn a_ray_meets_a_leaning_post_where_the_slab_test_says() {
        let lean = glam::Quat::from_rotation_z(0.1) * glam::Quat::from_rotation_y(0.5);
        let half = Vec3::new(0.3, 6.0, 0.2);
        let corner =
            |i: u8| Vec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), half, -half);
        let points: Vec<Vec3> = (0..8).map(|i| lean * corner(i)).collect();
        let random = |seed, index| {
            Vec3::from([0, 1, 2].map(|axis| 2.0 * noise::unit(seed, index, axis) - 1.0))
        };

        let mut hits = 0;
        for index in 0..400 {
            let start = 15.0 * random(1, index).normalize();
            let direction = (2.0 * half * random(2, index) - start).normalize();
            let slab = |half: Vec3| {
                let [one, other] = [-half, half].map(|side| (side - start) / direction);
                let entry = one.min(other).max_element();
                (entry <= one.max(other).min_element()).then_some(entry)
            };
            let found = ray_to_hull(&points, lean * start, lean * direction);
            match (slab(half + 0.02), slab(half)) {
                (None, _) => assert_eq!(found, None, "{index}"),
                (Some(earliest), Some(exact)) => {
                    assert!(
                        (earliest..exact + 1e-3).contains(&found.unwrap()),
                        "{index}: {found:?}, {exact}"
                    );
                    hits += 1;
                }
                _ => {}
            }
        }
        assert!((50..350).contains(&hits), "{hits}");
    }
}
