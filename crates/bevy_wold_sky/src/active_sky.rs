//! Chooses which sky is shown.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_water::SkyOverWater;
use bevy_wold_world::{OpenWorld, WorldOrder};
use wold_core::Sky;

use crate::SkySettings;
use crate::daylight::Daylight;

/// The sky that is shown.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) struct ActiveSky {
    pub(crate) sky: Sky,
    /// The height of the world's lowest ground, where the haze is thickest.
    pub(crate) lowest_ground: f32,
    /// The world's metres along x and z. With no world, they are zero.
    pub(crate) world_size: DVec2,
}

/// Takes the sky from the settings, or else from the oldest world.
pub(crate) fn choose_sky(
    worlds: Query<(&WorldOrder, &OpenWorld)>,
    settings: Res<SkySettings>,
    mut active: ResMut<ActiveSky>,
) {
    let mut chosen = ActiveSky::default();
    if let Some((_, world)) = worlds.iter().min_by_key(|(order, _)| **order) {
        let manifest = world.manifest();
        let [lowest_ground, _] = manifest.height_range;
        chosen =
            ActiveSky { sky: manifest.sky, lowest_ground, world_size: manifest.grid.size().into() };
    }
    if let Some(sky) = settings.sky {
        chosen.sky = sky;
    }
    active.set_if_neq(chosen);
}

/// Tells the water which sea there is, and what it mirrors.
pub(crate) fn tell_water(
    active: Res<ActiveSky>,
    settings: Res<SkySettings>,
    mut water: ResMut<SkyOverWater>,
) {
    if active.is_changed() || settings.is_changed() {
        let Daylight { zenith, horizon, .. } = Daylight::new(&active.sky);
        *water = SkyOverWater {
            sky: settings.sky,
            is_hidden: !settings.visible,
            colors: Some([zenith, horizon]),
        };
    }
}
