//! Finds the building, road or tree under the pointer.

use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::math::bounding::{Aabb3d, BoundingSphere, RayCast3d};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::stamps::Shape;
use bevy_wold::vegetation::Standing;

use crate::{Cursor, Design, Site};

/// How many metres from the camera the pointer reaches.
pub(crate) const REACH: f32 = 250.0;
/// Trees are looked for in circles of this many metres' radius, and as far apart along the ray.
const SEARCH_RADIUS: f32 = 16.0;

/// A building or a road that the player may move and demolish.
pub(crate) struct Structure {
    pub(crate) id: ObjectId,
    pub(crate) design: Design,
    pub(crate) site: Site,
}

/// Everything that the pointer can be over.
#[derive(SystemParam)]
pub(crate) struct Surroundings<'w, 's> {
    pub(crate) objects: Objects<'w>,
    pub(crate) ground: Ground<'w, 's>,
    colliders: SpatialQuery<'w, 's>,
    vegetation: Vegetation<'w, 's>,
    parents: Query<'w, 's, &'static ChildOf>,
    spawned: Query<'w, 's, (&'static WorldObject, &'static Transform, Option<&'static Stamp>)>,
}

impl Surroundings<'_, '_> {
    /// The building or road under the pointer: by its walls, or else by its stamps.
    pub(crate) fn pick_structure(&self, cursor: &Cursor) -> Option<Structure> {
        if let Some(ray) = cursor.ray
            && let Some(hit) = self.first_collider(ray)
            && let Some(structure) = self.structure(self.parents.root_ancestor(hit.entity))
        {
            return Some(structure);
        }

        let at = cursor.at?;
        let owners =
            self.ground.stamps_under(&Stamp::circle(0.1), Transform::from_xyz(at.x, 0.0, at.y));
        owners.into_iter().find_map(|owner| match owner {
            StampOwner::Object(id) => self.structure(self.objects.entity(id)?),
            StampOwner::Entity(_) => None,
        })
    }

    /// The nearest tree, bush or rock under the pointer.
    ///
    /// Only those near the character have colliders, so this tests their rough shapes.
    pub(crate) fn pick_tree(&self, cursor: &Cursor) -> Option<Standing> {
        // The ray ends at the ground or at a wall.
        let ray = cursor.ray?;
        let mut length = REACH;
        if let Some(hit) = self.ground.cast_ray(ray, REACH) {
            length = length.min(hit.distance);
        }
        if let Some(hit) = self.first_collider(ray) {
            // This may be a tree's own collider, which can stand out of its rough shape.
            length = length.min(hit.distance + 1.0);
        }
        let cast = RayCast3d::from_ray(ray, length);

        let mut hits = Vec::new();
        for step in 0..=(length / SEARCH_RADIUS).ceil() as u32 {
            let centre = ray.get_point(step as f32 * SEARCH_RADIUS);
            for tree in self.vegetation.near(centre.xz(), SEARCH_RADIUS) {
                if let Some(distance) = distance_to_tree(&cast, &tree) {
                    hits.push((distance, tree));
                }
            }
        }
        let (_, nearest) = hits.into_iter().min_by(|(a, _), (b, _)| a.total_cmp(b))?;
        Some(nearest)
    }

    fn first_collider(&self, ray: Ray3d) -> Option<RayHitData> {
        self.colliders.cast_ray(ray.origin, ray.direction, REACH, true, &default())
    }

    /// What an entity is, if it is a building or a road.
    fn structure(&self, entity: Entity) -> Option<Structure> {
        let (object, transform, stamp) = self.spawned.get(entity).ok()?;
        let id = object.id();
        let design = Design::of(id, stamp, &self.objects, &self.ground)?;
        // A road's direction is in its points, and a building's in its rotation.
        let axis = match stamp.map(|stamp| &stamp.shape) {
            Some(Shape::Road { points, .. }) => points.last()?.xz(),
            _ => transform.right().xz(),
        };
        Some(Structure { id, design, site: Site::along(transform.translation.xz(), axis) })
    }
}

/// How far along a ray a tree is hit, taking it for a ball on a post.
fn distance_to_tree(cast: &RayCast3d, tree: &Standing) -> Option<f32> {
    let at_height = |share: f32| tree.transform.translation + Vec3::Y * tree.height * share;
    let post = Aabb3d::new(at_height(0.5), vec3(0.5, tree.height / 2.0, 0.5));
    let ball = BoundingSphere::new(at_height(0.6), tree.radius.min(0.4 * tree.height));
    [cast.aabb_intersection_at(&post), cast.sphere_intersection_at(&ball)]
        .into_iter()
        .flatten()
        // A camera that is among the leaves does not point at them.
        .filter(|&distance| distance > 0.0)
        .reduce(f32::min)
}
