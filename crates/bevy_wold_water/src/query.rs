//! Questions about water, from a system.

use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_terrain::Ground;
use bevy_wold_world::WorldOrigin;
use wold_water::{Sea, Surface, WaterSample};

use crate::chunks::LoadedWater;
use crate::ponds::Ponds;
use crate::sea::ActiveSea;

/// The rivers, lakes, ponds and sea that are loaded: the same surfaces that are drawn, waves and all.
///
/// It needs no renderer. `f32` positions are relative to the [`WorldOrigin`], as a `Transform` is,
/// and the `_f64` twin takes world metres. Depths come from [`Ground`], so they are as exact as that is.
#[derive(SystemParam)]
pub struct Water<'w, 's> {
    loaded: Res<'w, LoadedWater>,
    ponds: Res<'w, Ponds>,
    sea: Res<'w, ActiveSea>,
    ground: Ground<'w, 's>,
    origin: Res<'w, WorldOrigin>,
    time: Res<'w, Time<Virtual>>,
}

impl Water<'_, '_> {
    /// The water at `x, z` in this frame. It is `None` on dry ground, and until the ground has loaded.
    #[inline]
    pub fn sample(&self, position: Vec2) -> Option<WaterSample> {
        self.sample_f64(position.as_dvec2() + self.origin.0)
    }

    /// The water at `x, z` in world metres.
    pub fn sample_f64(&self, position: DVec2) -> Option<WaterSample> {
        let baked = Surface::higher(self.sea_surface(position), self.loaded.surface(position));
        let surface =
            self.ponds.0.iter().map(|pond| pond.surface(position)).fold(baked, Surface::higher)?;
        match self.ground.height_f64(position) {
            Some(ground) => surface.above(ground),
            None => {
                let (world, _) = self.sea.world?;
                surface.over(&self.ground.of(world)?.terrain(), position)
            }
        }
    }

    /// The metres by which a point lies beneath the surface, if it is in water.
    ///
    /// A point more than a metre beneath the bed is in a cave, and counts as dry.
    pub fn depth_of(&self, point: Vec3) -> Option<f32> {
        let water = self.sample(point.xz())?;
        water.depth_of(point.y).filter(|&depth| depth >= 0.0)
    }

    #[inline]
    fn sea_surface(&self, position: DVec2) -> Option<Surface> {
        let level = self.sea.level?;
        let bed = self.sea.world.and_then(|(world, _)| self.loaded.sea_bed(world));
        // Shaders get this same wrapped clock.
        let waves = Some((&self.sea.waves, self.time.elapsed_secs_wrapped_f64()));
        Sea { level, bed: bed.map(|(_, bed)| bed), waves }.surface(position)
    }
}
