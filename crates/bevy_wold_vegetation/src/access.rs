//! What a game's systems can ask of vegetation.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold_objects::ObjectId;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_world::WorldOrigin;
use wold_runtime::vegetation::cast_ray;
use wold_terrain::Area;

use crate::StreamedVegetation;

/// Finds the trees, bushes and rocks of the loaded world. Details, such as grass, are not among them.
///
/// [`Objects`](bevy_wold_objects::Objects) fells and plants, and the change shows here from the next frame.
#[derive(SystemParam)]
pub struct Vegetation<'w, 's> {
    worlds: Query<'w, 's, (&'static StreamedTerrain, &'static StreamedVegetation)>,
    origin: Res<'w, WorldOrigin>,
}

/// A tree, bush or rock.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Destroying this fells it. It lasts for as long as bakes leave the instance in its place.
    pub id: ObjectId,
    /// The name of its vegetation layer, which is empty for what the game has planted.
    pub layer: String,
    /// Where its foot is, relative to the origin.
    pub transform: Transform,
    /// Metres from its foot to its top.
    pub height: f32,
    /// Metres from its foot to its farthest side.
    pub radius: f32,
}

/// Where a ray met a tree or a rock.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlantHit {
    /// What it met.
    pub plant: Standing,
    /// Metres along the ray.
    pub distance: f32,
    /// The place, relative to the origin.
    pub position: Vec3,
}

impl Vegetation<'_, '_> {
    /// The instances of all worlds whose feet are within `radius` of `x, z`, the nearest first.
    ///
    /// All are known within 96 m of a viewer or a body, and farther as far as they are seen.
    pub fn near(&self, position: Vec2, radius: f32) -> Vec<Standing> {
        self.nearest_first(self.worlds.iter(), position, radius)
    }

    /// The instances of one world, given its entity, whose feet are within `radius` of `x, z`, the nearest first.
    pub fn near_in(&self, world: Entity, position: Vec2, radius: f32) -> Vec<Standing> {
        self.nearest_first(self.worlds.get(world), position, radius)
    }

    /// The first trunk or boulder that a ray meets within `max_distance`. No physics is needed.
    ///
    /// It meets the colliders that physics would, so it passes through leaves. It ignores the ground.
    pub fn cast_ray(&self, ray: Ray3d, max_distance: f32) -> Option<PlantHit> {
        let standing_in = |area: Area| {
            self.worlds
                .iter()
                .flat_map(|(terrain, vegetation)| vegetation.standing(area, terrain))
                .collect()
        };
        let start = self.origin.to_world(ray.origin);
        let (plant, distance) =
            cast_ray(start, ray.direction.as_dvec3(), max_distance.into(), standing_in)?;
        let distance = distance as f32;
        Some(PlantHit {
            plant: self.relative_to_origin(plant),
            distance,
            position: ray.get_point(distance),
        })
    }

    fn relative_to_origin(&self, instance: wold_runtime::vegetation::Standing) -> Standing {
        Standing {
            id: instance.id,
            layer: instance.layer,
            transform: self.origin.to_transform(instance.placement),
            height: instance.height,
            radius: instance.radius,
        }
    }

    fn nearest_first<'a>(
        &self,
        worlds: impl IntoIterator<Item = (&'a StreamedTerrain, &'a StreamedVegetation)>,
        position: Vec2,
        radius: f32,
    ) -> Vec<Standing> {
        let area = Area::around(position.as_dvec2() + self.origin.0, radius.into());
        let mut found = Vec::new();
        for (terrain, vegetation) in worlds {
            let instances = vegetation.standing(area, terrain).into_iter();
            found.extend(instances.map(|instance| self.relative_to_origin(instance)));
        }
        let distance = |instance: &Standing| instance.transform.translation.xz().distance(position);
        found.retain(|instance| distance(instance) <= radius);
        found.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        found
    }
}
