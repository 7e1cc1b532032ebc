//! Questions about the ground, from a system.

use bevy::ecs::system::SystemParam;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use wold_terrain::{RayHit, Terrain};

use super::streaming::Streaming;
use crate::WorldOrigin;

/// The ground of the loaded world: the same triangles that are drawn up close.
///
/// `f32` positions are relative to the [`WorldOrigin`], as a `Transform` is; the `_f64` twins
/// take and give world metres. Far from every viewer the answers come from coarser tiles, and
/// outside the world, or before it loads, they are `None`.
#[derive(SystemParam)]
pub struct Ground<'w, 's> {
    worlds: Query<'w, 's, &'static Streaming>,
    origin: Res<'w, WorldOrigin>,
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

impl Ground<'_, '_> {
    /// The height at `x, z`.
    pub fn height(&self, position: Vec2) -> Option<f32> {
        Some(self.height_f64(self.in_world(position))? as f32)
    }

    /// The height at `x, z` in world metres.
    pub fn height_f64(&self, position: DVec2) -> Option<f64> {
        self.terrains().find_map(|terrain| terrain.height(position))
    }

    /// The unit normal at `x, z`, smoothed across cells as it is for lighting.
    pub fn normal(&self, position: Vec2) -> Option<Vec3> {
        self.normal_f64(self.in_world(position))
    }

    /// The unit normal at `x, z` in world metres.
    pub fn normal_f64(&self, position: DVec2) -> Option<Vec3> {
        self.terrains().find_map(|terrain| terrain.normal(position))
    }

    /// The name of the main material at `x, z`, where [`Self::is_exact`].
    pub fn material(&self, position: Vec2) -> Option<&str> {
        self.material_f64(self.in_world(position))
    }

    /// The name of the main material at `x, z` in world metres.
    pub fn material_f64(&self, position: DVec2) -> Option<&str> {
        self.worlds.iter().find_map(|world| {
            Some(
                world
                    .manifest
                    .materials
                    .get(world.stream.terrain().material(position)?)?
                    .name
                    .as_str(),
            )
        })
    }

    /// Whether the finest tile at `x, z` is loaded.
    pub fn is_exact(&self, position: Vec2) -> bool {
        self.terrains().any(|terrain| terrain.is_exact(self.in_world(position)))
    }

    /// The first place within `max_distance` at which a ray is on or under the ground.
    pub fn cast_ray(&self, ray: Ray3d, max_distance: f32) -> Option<GroundHit> {
        let hit = self.cast_ray_f64(
            self.origin.to_world(ray.origin),
            ray.direction.as_dvec3(),
            max_distance.into(),
        )?;
        Some(GroundHit {
            distance: hit.distance as f32,
            position: self.origin.to_local(hit.position),
            normal: hit.normal,
        })
    }

    /// The same as [`Self::cast_ray`], in world metres.
    pub fn cast_ray_f64(
        &self,
        start: DVec3,
        direction: DVec3,
        max_distance: f64,
    ) -> Option<RayHit> {
        let hits =
            self.terrains().filter_map(|terrain| terrain.cast_ray(start, direction, max_distance));
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    fn terrains(&self) -> impl Iterator<Item = Terrain<'_>> {
        self.worlds.iter().map(|world| world.stream.terrain())
    }

    fn in_world(&self, position: Vec2) -> DVec2 {
        position.as_dvec2() + self.origin.0
    }
}
