//! What a game's systems can ask of vegetation, and plant in it.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use wold_flora::Dna;
use wold_terrain::Area;

use super::Growth;
use crate::WorldOrigin;
use crate::objects::ObjectId;
use crate::terrain::Streaming;

/// Finds the trees, bushes and rocks of the loaded world. Details, such as grass, are not among them.
///
/// [`Objects`](crate::objects::Objects) fells and plants, and the change shows here from the next frame.
#[derive(SystemParam)]
pub struct Vegetation<'w, 's> {
    worlds: Query<'w, 's, (&'static Streaming, &'static Growth)>,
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
    /// Those whose feet are within `radius` of `x, z`, the nearest first. All are known within 96 m
    /// of a viewer or a body, and farther as far as they are seen.
    pub fn near(&self, position: Vec2, radius: f32) -> Vec<Standing> {
        let area = Area::around(position.as_dvec2() + self.origin.0, radius.into());
        let all = self.worlds.iter().flat_map(|(world, growth)| growth.standing(area, world));
        let all = all.map(
            |wold_runtime::vegetation::Standing {
                 id, layer, placement, height, radius, ..
             }| {
                let transform = self.origin.transform(placement);
                Standing { id, layer, transform, height, radius }
            },
        );
        let away = |one: &Standing| one.transform.translation.xz().distance(position);
        let mut found: Vec<Standing> = all.filter(|one| away(one) <= radius).collect();
        found.sort_by(|a, b| away(a).total_cmp(&away(b)));
        found
    }
}

/// A plant of a player's own: the component of an object that [`Objects::plant`](crate::objects::Objects::plant) made.
///
/// Replace it to make the plant grow. Copies that are alike share their meshes and textures.
#[derive(
    Component, Clone, Debug, Default, PartialEq, Deref, DerefMut, Reflect, Serialize, Deserialize,
)]
#[reflect(opaque)]
#[reflect(Component, Default, Clone, Serialize, Deserialize)]
#[serde(transparent)]
#[type_path = "bevy_wold"]
pub struct Planted(pub wold_save::Planted);

impl Planted {
    /// An individual of a DNA. `age` runs from 0, a seedling, to 1.
    pub fn new(dna: &Dna, seed: u32, age: f32) -> Self {
        Self(wold_save::Planted::new(dna, seed, age))
    }
}
