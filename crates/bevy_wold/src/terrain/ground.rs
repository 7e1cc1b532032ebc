//! Questions about the ground, from a system.

use bevy::ecs::system::SystemParam;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use wold_core::Placement;
use wold_terrain::{Area, Footprint, RayHit, Terrain, Triangles};

use super::streaming::Streaming;
use crate::WorldOrigin;
use crate::stamps::{Stamp, StampOwner};

/// The ground of the loaded world: the same triangles that are drawn up close, stamps and all.
///
/// `f32` positions are relative to the [`WorldOrigin`], as a `Transform` is; the `_f64` twins
/// take and give world metres. Far from every viewer the answers come from coarser tiles, and
/// outside the world, or before it loads, they are `None`.
#[derive(SystemParam)]
pub struct Ground<'w, 's> {
    worlds: Query<'w, 's, &'static Streaming>,
    /// Starting to go through `worlds` costs about as much as a height does.
    only_world: Option<Single<'w, 's, &'static Streaming>>,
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
    /// The height at `x, z`, unless there is a hole.
    #[inline]
    pub fn height(&self, position: Vec2) -> Option<f32> {
        Some(self.height_f64(self.in_world(position))? as f32)
    }

    /// The height at `x, z` in world metres.
    #[inline]
    pub fn height_f64(&self, position: DVec2) -> Option<f64> {
        match &self.only_world {
            Some(world) => world.stream.height(position),
            None => self.terrains().find_map(|terrain| terrain.height(position)),
        }
    }

    /// The height that `x, z` has without any stamp.
    pub fn untouched_height(&self, position: Vec2) -> Option<f32> {
        Some(
            self.terrains().find_map(|terrain| terrain.untouched_height(self.in_world(position)))?
                as f32,
        )
    }

    /// Whether a stamp has taken the ground away at `x, z`.
    pub fn is_hole(&self, position: Vec2) -> bool {
        self.terrains().any(|terrain| terrain.is_hole(self.in_world(position)))
    }

    /// The sum of the stamps' tints at `x, z`, from 0 to 1.
    pub fn tint(&self, position: Vec2) -> f32 {
        self.terrains().map(|terrain| terrain.tint(self.in_world(position))).fold(0.0, f32::max)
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

    /// Whether the finest tile at `x, z` is loaded, and all its stamps.
    pub fn is_exact(&self, position: Vec2) -> bool {
        self.terrains().any(|terrain| terrain.is_exact(self.in_world(position)))
    }

    /// The first place within `max_distance` at which a ray is on or under the ground. One that
    /// goes down a hole hits nothing.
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

    /// The heights and slope within the outline that `shape` would have at `transform`. It is
    /// `None` if any of that is outside the world.
    pub fn footprint(&self, shape: &Stamp, transform: Transform) -> Option<Footprint> {
        let placement = self.origin.placement(transform);
        self.terrains().find_map(|terrain| terrain.footprint(shape, &placement))
    }

    /// Whose stamps overlap the outline that `shape` would have at `transform`. A road's outline
    /// takes in its shoulders.
    pub fn stamps_under(&self, shape: &Stamp, transform: Transform) -> Vec<StampOwner> {
        self.terrains()
            .flat_map(|terrain| terrain.stamps_under(shape, &self.origin.placement(transform)))
            .map(StampOwner::from)
            .collect()
    }

    /// The stamps that each copy of a prefab brings, with their places in it: what a preview shows.
    pub fn prefab_stamps(&self, prefab: &str) -> Vec<(Stamp, Transform)> {
        let stamps = self.worlds.iter().flat_map(|world| world.stream.stamps.of_prefab(prefab));
        stamps
            .map(|(Placement { position, rotation, scale }, stamp)| {
                (
                    Stamp(stamp.clone()),
                    Transform {
                        translation: position.as_vec3(),
                        rotation: *rotation,
                        scale: *scale,
                    },
                )
            })
            .collect()
    }

    /// The ground that overlaps a rectangle of `x, z`, less its holes, for a navmesh builder. Under
    /// stamps it strays by up to `tolerance` metres, and has fewer triangles the more that is.
    pub fn triangles(&self, area: Rect, tolerance: f32) -> Triangles {
        let (area, origin) = (
            Area::new(self.in_world(area.min), self.in_world(area.max)),
            self.origin.to_world(Vec3::ZERO),
        );
        self.terrains()
            .map(|terrain| terrain.triangles(area, tolerance.into(), origin))
            .find(|mesh| !mesh.indices.is_empty())
            .unwrap_or_default()
    }

    /// Points for [`Stamp::road`] that curve through `route` and follow the untouched ground, less
    /// its bumps.
    pub fn drape(&self, route: &[Vec2]) -> Vec<Vec3> {
        let route: Vec<DVec2> = route.iter().map(|&point| self.in_world(point)).collect();
        let terrain = self
            .terrains()
            .find(|terrain| route.iter().any(|&point| terrain.untouched_height(point).is_some()));
        terrain
            .into_iter()
            .flat_map(|terrain| terrain.drape(&route))
            .map(|point| self.origin.to_local(point))
            .collect()
    }

    fn terrains(&self) -> impl Iterator<Item = Terrain<'_>> {
        self.worlds.iter().map(|world| world.stream.terrain())
    }

    #[inline]
    fn in_world(&self, position: Vec2) -> DVec2 {
        position.as_dvec2() + self.origin.0
    }
}
