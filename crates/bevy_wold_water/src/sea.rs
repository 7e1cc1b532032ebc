//! Chooses which sea there is, and raises its waves.

use bevy::prelude::*;
use bevy_wold_world::{OpenWorld, Wind, WorldOrder};
use wold_terrain::Area;
use wold_water::Waves;

use crate::SkyOverWater;

/// The sea of the oldest world, or that of the sky that replaces this world's.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) struct ActiveSea {
    /// The height of its mean surface, if there is a sea.
    pub(crate) level: Option<f32>,
    /// The metres of it through which its bed shows well.
    pub(crate) clarity: f32,
    /// The entity of the oldest world, and that world's ground.
    pub(crate) world: Option<(Entity, Area)>,
    pub(crate) waves: Waves,
}

pub(crate) fn choose_sea(
    worlds: Query<(Entity, &WorldOrder, &OpenWorld)>,
    sky: Res<SkyOverWater>,
    wind: Res<Wind>,
    mut active: ResMut<ActiveSea>,
) {
    let oldest = worlds.iter().min_by_key(|(_, order, _)| **order);
    let sky = sky.sky.or(oldest.map(|(_, _, world)| world.manifest().sky)).unwrap_or_default();
    let world = oldest.map(|(entity, _, world)| {
        let grid = world.manifest().grid;
        (
            entity,
            Area::new(
                grid.position(grid.samples.first).into(),
                grid.position(grid.samples.last).into(),
            ),
        )
    });
    let waves =
        if wind.is_changed() { Waves::new(*wind.direction, wind.strength) } else { active.waves };
    active.set_if_neq(ActiveSea { level: sky.sea_level, clarity: sky.sea_clarity, world, waves });
}
