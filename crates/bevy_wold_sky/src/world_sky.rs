//! Chooses the world whose sky is shown.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_water::SkyOverWater;
use bevy_wold_world::{OpenWorld, WorldOrder};
use wold_core::Sky;

use crate::SkySettings;

/// The oldest world, and its `[sky]` or what a game has put in the place of that.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) struct WorldSky {
    pub(crate) entity: Option<Entity>,
    pub(crate) sky: Sky,
    lowest_ground: f32,
    /// The world's metres along x and z. With no world, they are zero.
    pub(crate) size: DVec2,
}

impl WorldSky {
    /// The height of the lowest dry land, where the haze is thickest.
    pub(crate) fn lowland(&self) -> f32 {
        self.sky.sea_level.map_or(self.lowest_ground, |level| level.max(self.lowest_ground))
    }
}

pub(crate) fn choose_sky(
    worlds: Query<(Entity, &WorldOrder, &OpenWorld)>,
    settings: Res<SkySettings>,
    mut shown: ResMut<WorldSky>,
) {
    let mut chosen = WorldSky::default();
    if let Some((entity, _, world)) = worlds.iter().min_by_key(|(_, order, _)| **order) {
        let manifest = world.manifest();
        let [lowest_ground, _] = manifest.height_range;
        let size = manifest.grid.size().into();
        chosen = WorldSky { entity: Some(entity), sky: manifest.sky, lowest_ground, size };
    }
    if let Some(sky) = settings.sky {
        chosen.sky = sky;
    }
    shown.set_if_neq(chosen);
}

/// Tells the water which sea there is.
pub(crate) fn tell_water(settings: Res<SkySettings>, mut water: ResMut<SkyOverWater>) {
    if settings.is_changed() {
        water.sky = settings.sky;
        water.is_hidden = !settings.visible;
    }
}
