//! The convex volumes that hold all that a camera or a shadow map has to draw.
//!
//! A volume is a list of planes with unit normals. Its inside is where `plane · (x, y, z, 1)` is not negative.

use bevy::light::CascadeShadowConfig;
use bevy::prelude::*;
use bevy::render::view::ExtractedView;

/// Bias and filtering read a shadow map up to this many texels beside the surface that is shaded.
const SHADOW_MARGIN_TEXELS: f32 = 10.0;

/// The corners of a part of a camera's frustum. An index has 1 added for right, 2 for top and 4 for far.
pub(crate) type FrustumSlice = [Vec3; 8];

/// A view's projection of the world, without any jitter.
pub(crate) fn clip_from_world(view: &ExtractedView) -> Mat4 {
    let derived = || view.clip_from_view * view.world_from_view.to_matrix().inverse();
    view.clip_from_world.unwrap_or_else(derived)
}

/// A view's frustum. A perspective one has no far plane.
pub(crate) fn camera(view: &ExtractedView) -> Vec<Vec4> {
    let clip_from_world = clip_from_world(view);
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
    let planes = [w + x, w - x, w + y, w - y, z];
    let has_normal = |plane: &Vec4| plane.xyz() != Vec3::ZERO;
    planes.into_iter().filter(has_normal).map(|plane| plane / plane.xyz().length()).collect()
}

/// What a lamp lights through one of its shadow views, whose own frustum goes on to the horizon.
pub(crate) fn lamp(view: &ExtractedView, range: f32) -> Vec<Vec4> {
    let mut planes = camera(view);
    // The sphere of its range is cut off by the tangent planes at the view's middle and near its corners.
    let transform = view.world_from_view;
    for [right, up] in [[0.0, 0.0], [-0.6, -0.6], [0.6, -0.6], [-0.6, 0.6], [0.6, 0.6]] {
        let outward = transform.affine().transform_vector3(vec3(right, up, -1.0)).normalize();
        planes.push(plane_through(transform.translation() + outward * range, -outward));
    }
    planes
}

/// The part of a camera's frustum that reads the cascade with an index, if the light has that cascade.
pub(crate) fn cascade_slice(
    camera: &ExtractedView,
    config: &CascadeShadowConfig,
    index: usize,
) -> Option<FrustumSlice> {
    // A cascade fades in before the one that precedes it ends.
    let preceding_bound = index.checked_sub(1).map_or(0.0, |before| config.bounds[before]);
    let near = (1.0 - config.overlap_proportion) * preceding_bound;
    let far = *config.bounds.get(index)?;

    let view_from_clip = camera.clip_from_view.inverse();
    Some(std::array::from_fn(|corner| {
        let x = if corner & 1 == 0 { -1.0 } else { 1.0 };
        let y = if corner & 2 == 0 { -1.0 } else { 1.0 };
        let depth = if corner & 4 == 0 { near } else { far };
        // Two points on the corner's line of sight give the one at that depth, under any projection.
        let first = view_from_clip.project_point3(vec3(x, y, 1.0));
        let second = view_from_clip.project_point3(vec3(x, y, 0.5));
        let in_view = first.lerp(second, (-depth - first.z) / (second.z - first.z));
        camera.world_from_view.transform_point(in_view)
    }))
}

/// All that can cast a shadow into `slice`, when light travels along the unit vector `direction`.
///
/// It is the slice's outline as the light sees it, which is much less than the square of the shadow map.
pub(crate) fn shadow_casters(
    slice: &FrustumSlice,
    direction: Vec3,
    texel_metres: f32,
) -> Vec<Vec4> {
    let margin = SHADOW_MARGIN_TEXELS * texel_metres;
    let least_along =
        |normal: Vec3| slice.iter().map(|corner| normal.dot(*corner)).fold(f32::MAX, f32::min);
    let touching_plane = |normal: Vec3| normal.extend(margin - least_along(normal));

    // What lies beyond the slice casts its shadow away from it.
    let mut planes = vec![touching_plane(-direction)];
    // An edge is part of the outline if all corners are to one side of it.
    for start in 0..slice.len() {
        for axis_bit in [1, 2, 4].into_iter().filter(|bit| start & bit == 0) {
            let edge = slice[start | axis_bit] - slice[start];
            let Some(across) = edge.cross(direction).try_normalize() else { continue };
            for normal in [across, -across] {
                if normal.dot(slice[start]) - least_along(normal) < texel_metres {
                    planes.push(touching_plane(normal));
                }
            }
        }
    }
    planes
}

fn plane_through(point: Vec3, normal: Vec3) -> Vec4 {
    normal.extend(-normal.dot(point))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contains(planes: &[Vec4], point: Vec3) -> bool {
        planes.iter().all(|plane| plane.dot(point.extend(1.0)) >= 0.0)
    }

    /// A frustum that looks along −z from 0,0,0 with a right angle, from 10 m to 50 m.
    fn slice() -> FrustumSlice {
        std::array::from_fn(|corner| {
            let sign = |bit: usize| if corner & bit == 0 { -1.0 } else { 1.0 };
            vec3(sign(1), sign(2), -1.0) * (30.0 + 20.0 * sign(4))
        })
    }

    #[test]
    fn all_between_the_light_and_a_slice_casts_into_it_from_any_direction() {
        let oblique = [vec3(0.3, -0.5, 0.8), vec3(-1.0, -1.0, -1.0), vec3(0.9, -0.1, 0.0)];
        for direction in [Vec3::NEG_Y, Vec3::NEG_Z, Vec3::Z, Vec3::X].into_iter().chain(oblique) {
            let direction = direction.normalize();
            let planes = shadow_casters(&slice(), direction, 0.01);
            for corner in slice() {
                assert!(contains(&planes, corner), "{direction}");
                assert!(contains(&planes, corner - direction * 500.0), "{direction}");
                assert!(!contains(&planes, corner + direction * 500.0), "{direction}");
            }
        }
    }

    #[test]
    fn what_is_beside_a_slice_or_before_it_casts_nothing_into_it_at_noon() {
        let planes = shadow_casters(&slice(), Vec3::NEG_Y, 0.01);
        assert!(contains(&planes, vec3(19.0, 90.0, -20.0)));
        assert!(!contains(&planes, vec3(21.0, 90.0, -20.0)));
        assert!(!contains(&planes, vec3(0.0, 90.0, -9.0)));
        assert!(!contains(&planes, vec3(0.0, 90.0, -51.0)));
    }
}
