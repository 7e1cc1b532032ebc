//! Finds the building, road or tree under the pointer.

use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::math::bounding::{Aabb3d, BoundingSphere, RayCast3d};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::Standing;

use crate::{Cursor, Design, Site};

/// How many metres from the camera the pointer reaches.
pub(crate) const REACH: f32 = 250.0;
/// Trees are looked for in circles of this radius, and this far apart along the ray.
const SEARCH: f32 = 16.0;

#[derive(SystemParam)]
pub(crate) struct Scene<'w, 's> {
    pub(crate) objects: Objects<'w>,
    pub(crate) ground: Ground<'w, 's>,
    solids: SpatialQuery<'w, 's>,
    vegetation: Vegetation<'w, 's>,
    parents: Query<'w, 's, &'static ChildOf>,
    spawned: Query<'w, 's, (&'static WorldObject, &'static Transform, Option<&'static Stamp>)>,
}

impl Scene<'_, '_> {
    /// The building or road under the pointer: by its walls, or else by its stamps.
    pub(crate) fn pick(&self, cursor: &Cursor) -> Option<(ObjectId, Design, Site)> {
        let hit = cursor.ray.and_then(|ray| {
            self.solids.cast_ray(ray.origin, ray.direction, REACH, true, &default())
        });
        let stamped = cursor.at.into_iter().flat_map(|at| {
            self.ground.stamps_under(&Stamp::circle(0.1), Transform::from_xyz(at.x, 0.0, at.y))
        });
        let stamped = stamped.filter_map(|owner| {
            if let StampOwner::Object(id) = owner { self.objects.entity(id) } else { None }
        });
        hit.map(|hit| self.parents.root_ancestor(hit.entity)).into_iter().chain(stamped).find_map(
            |entity| {
                let (object, transform, stamp) = self.spawned.get(entity).ok()?;
                let along = match stamp.map(|stamp| &stamp.shape) {
                    Some(bevy_wold::stamps::Shape::Road { points, .. }) => points.last()?.xz(),
                    _ => transform.right().xz(),
                };
                let site = Site { at: transform.translation.xz(), yaw: -along.to_angle() };
                Some((
                    object.id(),
                    Design::of(object.id(), stamp, &self.objects, &self.ground)?,
                    site,
                ))
            },
        )
    }

    /// The tree, bush or rock under the pointer. Only those near the character have colliders,
    /// so each is taken for a ball on a post.
    pub(crate) fn pick_tree(&self, cursor: &Cursor) -> Option<Standing> {
        let ray = cursor.ray?;
        let to_ground = self.ground.cast_ray(ray, REACH).map(|hit| hit.distance);
        let to_wall = self
            .solids
            .cast_ray(ray.origin, ray.direction, REACH, true, &default())
            .map(|hit| hit.distance);
        // A tree's own collider may stand out of its post.
        let clear = to_ground.into_iter().chain(to_wall.map(|metres| metres + 1.0));
        let cast = RayCast3d::from_ray(ray, clear.fold(REACH, f32::min));
        let middles =
            (0..=(cast.max / SEARCH).ceil() as u32).map(|step| ray.get_point(step as f32 * SEARCH));
        let beside = middles.flat_map(|middle| self.vegetation.near(middle.xz(), SEARCH));
        let hits = beside.filter_map(|one| {
            let up = |share: f32| one.transform.translation + Vec3::Y * one.height * share;
            let post = Aabb3d::new(up(0.5), vec3(0.5, one.height / 2.0, 0.5));
            let ball = BoundingSphere::new(up(0.6), one.radius.min(0.4 * one.height));
            let distances = [cast.aabb_intersection_at(&post), cast.sphere_intersection_at(&ball)];
            // The camera may be among leaves.
            let ahead = distances.into_iter().flatten().filter(|&metres| metres > 0.0);
            Some((ahead.reduce(f32::min)?, one))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, one)| one)
    }
}
