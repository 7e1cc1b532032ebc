//! Chooses which sky is shown.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_world::{OpenWorld, WorldOrder};
use wold_core::Sky;

use crate::SkySettings;

/// The sky that is shown, and the extent of the world beneath it. With no world, that extent is zero.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) struct ActiveSky {
    pub(crate) sky: Sky,
    /// The height of the world's lowest ground, where the haze is thickest.
    pub(crate) lowest_ground: f32,
    /// The world's least x and z, in world metres.
    pub(crate) world_corner: DVec2,
    /// The world's metres along x and z.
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
        let grid = manifest.grid;
        let [lowest_ground, _] = manifest.height_range;
        chosen = ActiveSky {
            sky: manifest.sky,
            lowest_ground,
            world_corner: grid.position(grid.samples.first).into(),
            world_size: grid.size().into(),
        };
    }
    if let Some(sky) = settings.sky {
        chosen.sky = sky;
    }
    active.set_if_neq(chosen);
}
