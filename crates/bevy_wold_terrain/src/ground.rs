//! Questions about the ground, from a system.

use bevy::ecs::system::SystemParam;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold_world::{WorldOrder, WorldOrigin};
use wold_terrain::{Footprint, RayHit, Triangles};

use crate::stamps::{Stamp, StampOwner};
use crate::{GroundHit, StreamedTerrain, WorldGround};

/// The ground of the loaded world: the same triangles that are drawn up close, stamps and all.
///
/// `f32` positions are relative to the [`WorldOrigin`], as a `Transform` is; the `_f64` twins
/// take and give world metres. Far from every viewer the answers come from coarser tiles, and
/// outside the world, or before it loads, they are `None`.
///
/// With several worlds, the answer comes from the oldest that has one. [`Self::of`] asks one alone.
#[derive(SystemParam)]
pub struct Ground<'w, 's> {
    worlds: Query<'w, 's, (&'static StreamedTerrain, &'static WorldOrder)>,
    /// The usual case, kept apart since starting to go through `worlds` costs as much as a height does.
    only_world: Option<Single<'w, 's, &'static StreamedTerrain>>,
    origin: Res<'w, WorldOrigin>,
}

impl Ground<'_, '_> {
    /// The ground of one world alone, given its entity. It is `None` until that world has opened.
    pub fn of(&self, world: Entity) -> Option<WorldGround<'_>> {
        let (world, _) = self.worlds.get(world).ok()?;
        Some(WorldGround { world, origin: *self.origin })
    }

    /// The height at `x, z`, unless there is a hole.
    #[inline]
    pub fn height(&self, position: Vec2) -> Option<f32> {
        self.first_answer(|ground| ground.height(position))
    }

    /// The height at `x, z` in world metres, unless there is a hole.
    #[inline]
    pub fn height_f64(&self, position: DVec2) -> Option<f64> {
        self.first_answer(|ground| ground.height_f64(position))
    }

    /// The height that `x, z` has without any stamp.
    pub fn untouched_height(&self, position: Vec2) -> Option<f32> {
        self.first_answer(|ground| ground.untouched_height(position))
    }

    /// Whether a stamp has taken the ground away at `x, z`.
    pub fn is_hole(&self, position: Vec2) -> bool {
        self.each().any(|ground| ground.is_hole(position))
    }

    /// The sum of the stamps' tints at `x, z`, from 0 to 1.
    pub fn tint(&self, position: Vec2) -> f32 {
        self.each().map(|ground| ground.tint(position)).fold(0.0, f32::max)
    }

    /// The unit normal at `x, z`, smoothed across cells as it is for lighting.
    pub fn normal(&self, position: Vec2) -> Option<Vec3> {
        self.first_answer(|ground| ground.normal(position))
    }

    /// The unit normal at `x, z` in world metres.
    pub fn normal_f64(&self, position: DVec2) -> Option<Vec3> {
        self.first_answer(|ground| ground.normal_f64(position))
    }

    /// The name of the main material at `x, z`, where [`Self::is_exact`].
    pub fn material(&self, position: Vec2) -> Option<&str> {
        self.first_answer(|ground| ground.material(position))
    }

    /// The name of the main material at `x, z` in world metres.
    pub fn material_f64(&self, position: DVec2) -> Option<&str> {
        self.first_answer(|ground| ground.material_f64(position))
    }

    /// Whether the finest tile at `x, z` is loaded, and all its stamps.
    pub fn is_exact(&self, position: Vec2) -> bool {
        self.each().any(|ground| ground.is_exact(position))
    }

    /// The first place within `max_distance` at which a ray is on or under the ground.
    ///
    /// A ray that goes down a hole hits nothing.
    pub fn cast_ray(&self, ray: Ray3d, max_distance: f32) -> Option<GroundHit> {
        let hits = self.each().filter_map(|ground| ground.cast_ray(ray, max_distance));
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The first place within `max_distance` at which a ray in world metres is on or under the ground.
    pub fn cast_ray_f64(
        &self,
        start: DVec3,
        direction: DVec3,
        max_distance: f64,
    ) -> Option<RayHit> {
        let hits =
            self.each().filter_map(|ground| ground.cast_ray_f64(start, direction, max_distance));
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The heights and slope within the outline that `shape` would have at `transform`.
    ///
    /// It is `None` if any of that outline is outside the world.
    pub fn footprint(&self, shape: &Stamp, transform: Transform) -> Option<Footprint> {
        self.first_answer(|ground| ground.footprint(shape, transform))
    }

    /// The owners of the stamps that overlap the outline that `shape` would have at `transform`.
    ///
    /// A road's outline takes in its shoulders.
    pub fn stamps_under(&self, shape: &Stamp, transform: Transform) -> Vec<StampOwner> {
        self.each().flat_map(|ground| ground.stamps_under(shape, transform)).collect()
    }

    /// The stamps that each copy of a prefab brings, with their transforms within it: what a preview shows.
    pub fn prefab_stamps(&self, prefab: &str) -> Vec<(Stamp, Transform)> {
        self.first_answer(|ground| non_empty(ground.prefab_stamps(prefab))).unwrap_or_default()
    }

    /// The ground that overlaps a rectangle of `x, z`, less its holes, for a navmesh builder.
    ///
    /// Under stamps it strays by up to `tolerance` metres, and has fewer triangles the more that is.
    /// Ground that is not loaded in full detail is left out, logged, and listed in [`Triangles::missing`].
    /// Put a [`Viewer`](bevy_wold_world::Viewer) there, or use the `navigation` feature, which needs none.
    pub fn triangles(&self, area: Rect, tolerance: f32) -> Triangles {
        let mesh = self.first_answer(|ground| {
            Some(ground.triangles(area, tolerance)).filter(|mesh| *mesh != Triangles::default())
        });
        mesh.unwrap_or_default()
    }

    /// Points for [`Stamp::road`] that curve through `route` and follow the untouched ground, less its bumps.
    pub fn drape(&self, route: &[Vec2]) -> Vec<Vec3> {
        self.first_answer(|ground| non_empty(ground.drape(route))).unwrap_or_default()
    }

    /// The ground of each world, in any order.
    fn each(&self) -> impl Iterator<Item = WorldGround<'_>> {
        self.worlds.iter().map(|(world, _)| WorldGround { world, origin: *self.origin })
    }

    /// The answer of the oldest world that has one.
    #[inline]
    fn first_answer<'a, T>(&'a self, ask: impl Fn(WorldGround<'a>) -> Option<T>) -> Option<T> {
        let origin = *self.origin;
        if let Some(world) = &self.only_world {
            return ask(WorldGround { world, origin });
        }
        let answers = self
            .worlds
            .iter()
            .filter_map(|(world, order)| Some((order, ask(WorldGround { world, origin })?)));
        answers.min_by_key(|(order, _)| *order).map(|(_, answer)| answer)
    }
}

fn non_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}
