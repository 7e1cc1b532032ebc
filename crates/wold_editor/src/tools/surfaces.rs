//! Finds the surface under the pointer, and the ends at which objects meet.

use bevy::math::bounding::{Aabb3d, BoundingVolume};
use bevy::math::{DVec2, DVec3, Vec3, Vec3Swizzles};
use bevy::prelude::GlobalTransform;
use wold_source::layers::ObjectSource;
use wold_source::layers::tables::ObjectTable;

use crate::shapes::{Placed, object_rotation};
use crate::viewport::picking::{mesh_bounds, objects_under};
use crate::{Editor, Overlay, Press};

/// Ends snap together from within this share of the slid object's length.
const SNAP_REACH: f64 = 0.3;

/// A place on the ground or on an object.
pub(super) struct Surface {
    pub(super) position: DVec3,
    /// The unit normal, on the side that faces the camera.
    pub(super) normal: DVec3,
    pub(super) is_ground: bool,
}

impl Surface {
    /// The ground at an x and z.
    pub(super) fn of_ground(editor: &Editor, at: DVec2) -> Self {
        let normal =
            editor.scene.ground.normal((at - editor.scene.origin.0).as_vec2()).unwrap_or(Vec3::Y);
        Self { position: editor.on_ground(at), normal: normal.as_dvec3(), is_ground: true }
    }

    /// The nearest triangle of any object under a `press`, unless the ground is nearer. It waits for their models to be read.
    pub(super) fn of_objects(editor: &mut Editor, overlay: &Overlay, press: Press) -> Option<Self> {
        let eye = overlay.view.camera.eye;
        let direction = overlay.view.direction(press.point);
        let mut nearest = press.ground.map_or(f64::MAX, |ground| ground.distance(eye));
        let mut found = None;
        for (distance, id, transform) in objects_under(editor.scene, &overlay.view, press) {
            let Some(name) =
                editor.scene.saved.prefab(id).filter(|_| distance < nearest).map(String::from)
            else {
                continue;
            };
            let source = if wold_source::is_model(&name) {
                ObjectSource::Model(name)
            } else {
                ObjectSource::Prefab(name)
            };
            let outer = editor.scene.origin.to_placement(transform.compute_transform());
            for (inner, shape) in editor.models_of(&source) {
                let placement = outer.then(&inner);
                let from_eye = |corner: Vec3| {
                    placement.position - eye
                        + (placement.rotation * (corner * placement.scale)).as_dvec3()
                };
                for triangle in shape.wait().iter().flat_map(|shape| &shape.triangles) {
                    if let Some((distance, normal)) =
                        ray_to_triangle(direction, triangle.map(from_eye))
                        && distance < nearest
                    {
                        nearest = distance;
                        found = Some(Self {
                            position: eye + direction * distance,
                            normal,
                            is_ground: false,
                        });
                    }
                }
            }
        }
        found
    }
}

/// The distance from the origin along `direction` to a triangle, and the normal that faces the origin.
fn ray_to_triangle(direction: DVec3, [a, b, c]: [DVec3; 3]) -> Option<(f64, DVec3)> {
    // The ray passes on the same side of all three edges.
    let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|plane| plane.dot(direction));
    let is_inside = sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0);
    let normal = (b - a).cross(c - a).try_normalize().filter(|_| is_inside)?;
    let distance = a.dot(normal) / direction.dot(normal);
    (distance > 0.0).then(|| (distance, normal * -direction.dot(normal).signum()))
}

/// The middles of the two ends of a box, along the longer of its level sides.
fn ends_of(bounds: Aabb3d) -> [Vec3; 2] {
    let half = Vec3::from(bounds.half_size());
    let reach = if half.x >= half.z { Vec3::X * half.x } else { Vec3::Z * half.z };
    [-reach, reach].map(|offset| Vec3::from(bounds.center()) + offset)
}

/// The further shift that brings an end of an object onto the end of another, if one is near after a `shift`.
pub(super) fn shift_to_nearest_end(
    editor: &Editor,
    placed: &Placed,
    shift: DVec2,
) -> Option<DVec2> {
    let scene = &*editor.scene;
    let own_entity = scene.saved.entity(placed.item().id())?;
    let (.., own_transform) = scene.objects.get(own_entity).ok()?;
    let object = placed.entry.read::<ObjectTable>()?;
    let own_ends = ends_of(mesh_bounds(scene, own_entity, own_transform)?).map(|end| {
        placed.anchor
            + shift
            + (object_rotation(&object) * (end.as_dvec3() * object.scale.factors())).xz()
    });
    let [start, end] = own_ends;
    let length = start.distance(end);

    let in_world = |transform: &GlobalTransform, point: Vec3| {
        scene.origin.to_world(transform.transform_point(point)).xz()
    };
    let mut gaps = Vec::new();
    for (entity, _, transform) in &scene.objects {
        let is_near = in_world(transform, Vec3::ZERO).distance(start) < 50.0 + length;
        if is_near
            && entity != own_entity
            && let Some(bounds) = mesh_bounds(scene, entity, transform)
        {
            for other_end in ends_of(bounds) {
                gaps.extend(own_ends.map(|own_end| in_world(transform, other_end) - own_end));
            }
        }
    }
    gaps.into_iter()
        .filter(|gap| gap.length() < SNAP_REACH * length)
        .min_by(|a, b| a.length().total_cmp(&b.length()))
}
