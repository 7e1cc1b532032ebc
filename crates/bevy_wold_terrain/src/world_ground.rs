//! Questions about the ground of one world.

use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold_world::WorldOrigin;
use wold_terrain::{Area, Footprint, RayHit, Terrain, Triangles};

use crate::StreamedTerrain;
use crate::stamps::{Stamp, StampOwner};

/// The ground of one world, from [`Ground::of`](crate::Ground::of). It has the queries of `Ground`.
#[derive(Clone, Copy)]
pub struct WorldGround<'a> {
    pub(crate) world: &'a StreamedTerrain,
    pub(crate) origin: WorldOrigin,
}

/// Where a ray met the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundHit {
    /// Metres along the ray.
    pub distance: f32,
    /// The place, relative to the origin.
    pub position: Vec3,
    /// The ground's normal there.
    pub normal: Vec3,
}

impl<'a> WorldGround<'a> {
    /// The height at `x, z`, unless there is a hole.
    #[inline]
    pub fn height(self, position: Vec2) -> Option<f32> {
        Some(self.height_f64(self.to_world(position))? as f32)
    }

    /// The height at `x, z` in world metres, unless there is a hole.
    #[inline]
    pub fn height_f64(self, position: DVec2) -> Option<f64> {
        self.world.stream.height(position)
    }

    /// The height that `x, z` has without any stamp.
    pub fn untouched_height(self, position: Vec2) -> Option<f32> {
        Some(self.terrain().untouched_height(self.to_world(position))? as f32)
    }

    /// Whether a stamp has taken the ground away at `x, z`.
    pub fn is_hole(self, position: Vec2) -> bool {
        self.terrain().is_hole(self.to_world(position))
    }

    /// The sum of the stamps' tints at `x, z`, from 0 to 1.
    pub fn tint(self, position: Vec2) -> f32 {
        self.terrain().tint(self.to_world(position))
    }

    /// The unit normal at `x, z`, smoothed across cells as it is for lighting.
    pub fn normal(self, position: Vec2) -> Option<Vec3> {
        self.normal_f64(self.to_world(position))
    }

    /// The unit normal at `x, z` in world metres.
    pub fn normal_f64(self, position: DVec2) -> Option<Vec3> {
        self.terrain().normal(position)
    }

    /// The name of the main material at `x, z`, where [`Self::is_exact`].
    pub fn material(self, position: Vec2) -> Option<&'a str> {
        self.material_f64(self.to_world(position))
    }

    /// The name of the main material at `x, z` in world metres.
    pub fn material_f64(self, position: DVec2) -> Option<&'a str> {
        let index = self.terrain().material(position)?;
        Some(&self.world.manifest.materials.get(index)?.name)
    }

    /// Whether the finest tile at `x, z` is loaded, and all its stamps.
    pub fn is_exact(self, position: Vec2) -> bool {
        self.terrain().is_exact(self.to_world(position))
    }

    /// The first place within `max_distance` at which a ray is on or under the ground.
    pub fn cast_ray(self, ray: Ray3d, max_distance: f32) -> Option<GroundHit> {
        let start = self.origin.to_world(ray.origin);
        let hit = self.cast_ray_f64(start, ray.direction.as_dvec3(), max_distance.into())?;
        Some(GroundHit {
            distance: hit.distance as f32,
            position: self.origin.to_local(hit.position),
            normal: hit.normal,
        })
    }

    /// The first place within `max_distance` at which a ray in world metres is on or under the ground.
    pub fn cast_ray_f64(self, start: DVec3, direction: DVec3, max_distance: f64) -> Option<RayHit> {
        self.terrain().cast_ray(start, direction, max_distance)
    }

    /// The heights and slope within the outline that `shape` would have at `transform`.
    pub fn footprint(self, shape: &Stamp, transform: Transform) -> Option<Footprint> {
        self.terrain().footprint(shape, &self.origin.to_placement(transform))
    }

    /// The owners of the stamps that overlap the outline that `shape` would have at `transform`.
    pub fn stamps_under(self, shape: &Stamp, transform: Transform) -> Vec<StampOwner> {
        let owners = self.terrain().stamps_under(shape, &self.origin.to_placement(transform));
        owners.into_iter().map(StampOwner::from).collect()
    }

    /// The stamps that each copy of a prefab brings, with their transforms within it.
    pub fn prefab_stamps(self, prefab: &str) -> Vec<(Stamp, Transform)> {
        let prefab_origin = WorldOrigin::default();
        let stamps = self.world.stream.stamps.prefab_stamps(prefab).iter();
        stamps
            .map(|(placement, stamp)| {
                (Stamp(stamp.clone()), prefab_origin.to_transform(*placement))
            })
            .collect()
    }

    /// The ground that overlaps a rectangle of `x, z`, less its holes, to within `tolerance` metres.
    pub fn triangles(self, area: Rect, tolerance: f32) -> Triangles {
        let area = Area::new(self.to_world(area.min), self.to_world(area.max));
        let mesh =
            self.terrain().triangles(area, tolerance.into(), self.origin.to_world(Vec3::ZERO));
        if let Some(missing) = mesh.missing.first() {
            let [x, z] = missing.centre().to_array();
            warn_once!(
                "`Ground::triangles` has left out ground that is not loaded in full detail, as at {x:.0},{z:.0}"
            );
        }
        mesh
    }

    /// Points for [`Stamp::road`] that curve through `route` and follow the untouched ground.
    ///
    /// There are none if all of `route` lies outside the world.
    pub fn drape(self, route: &[Vec2]) -> Vec<Vec3> {
        if route.iter().all(|&point| self.untouched_height(point).is_none()) {
            return Vec::new();
        }
        let route: Vec<DVec2> = route.iter().map(|&point| self.to_world(point)).collect();
        self.terrain().drape(&route).into_iter().map(|point| self.origin.to_local(point)).collect()
    }

    /// The engine-free queries on this ground, which take world metres.
    pub fn terrain(self) -> Terrain<'a> {
        self.world.stream.terrain()
    }

    #[inline]
    fn to_world(self, position: Vec2) -> DVec2 {
        position.as_dvec2() + self.origin.0
    }
}
