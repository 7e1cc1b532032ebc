//! What a game's systems can ask of vegetation.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold_objects::ObjectId;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_world::WorldOrigin;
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

    fn nearest_first<'a>(
        &self,
        worlds: impl IntoIterator<Item = (&'a StreamedTerrain, &'a StreamedVegetation)>,
        position: Vec2,
        radius: f32,
    ) -> Vec<Standing> {
        let area = Area::around(position.as_dvec2() + self.origin.0, radius.into());
        let mut found = Vec::new();
        for (terrain, vegetation) in worlds {
            found.extend(vegetation.standing(area, terrain).into_iter().map(|instance| Standing {
                id: instance.id,
                layer: instance.layer,
                transform: self.origin.to_transform(instance.placement),
                height: instance.height,
                radius: instance.radius,
            }));
        }
        let distance = |instance: &Standing| instance.transform.translation.xz().distance(position);
        found.retain(|instance| distance(instance) <= radius);
        found.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        found
    }
}
