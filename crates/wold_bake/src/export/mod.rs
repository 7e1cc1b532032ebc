//! Writes a baked world back out for other tools.

mod glb;
mod maps;
mod textures;

pub use self::glb::export_glb;
pub use self::maps::export_map;

use std::sync::Arc;

use glam::Vec3;
use wold_baked::BakedWorld;
use wold_core::{Rect, Result, SECTOR_CELLS};
use wold_terrain::{Surface, Tile, Weights};

/// The look of one sector's ground, before stamps.
struct Sector<'a> {
    world: &'a BakedWorld,
    tile: Arc<Tile>,
    corner: [i32; 2],
}

impl<'a> Sector<'a> {
    /// The one that holds a sample.
    fn at(world: &'a BakedWorld, sample: [i32; 2]) -> Result<Self> {
        let [x, z] = world
            .manifest()
            .grid
            .tiles(0)
            .clamp(Rect { first: sample, last: sample }.sectors().first);
        let tile = world.sector([x, z])?;
        Ok(Self { world, tile, corner: [x, z].map(|index| index * SECTOR_CELLS) })
    }

    fn local(&self, sample: [i32; 2]) -> [i32; 2] {
        Tile::SAMPLES.clamp([0, 1].map(|axis| sample[axis] - self.corner[axis]))
    }

    fn weights(&self, sample: [i32; 2]) -> Weights {
        if let Surface::Materials(weights) = self.tile.surface() {
            weights[self.local(sample)]
        } else {
            Weights::default()
        }
    }

    /// In linear light.
    fn color(&self, sample: [i32; 2]) -> Vec3 {
        let mean = |(index, share): (usize, f32)| {
            share
                * self
                    .world
                    .manifest()
                    .materials
                    .get(index)
                    .map_or(Vec3::splat(0.25), |material| material.color.into())
        };
        let (own, at) =
            (self.weights(sample).shares().map(mean).into_iter().sum::<Vec3>(), self.local(sample));
        let Some(colors) = self.tile.colors() else { return own };
        let near = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[x, z]| {
            glam::Vec4::from(colors[[(at[0] + x) / 2, (at[1] + z) / 2]].map(f32::from))
        });
        let root = near.into_iter().sum::<glam::Vec4>() / (4.0 * 255.0);
        own.lerp(root.truncate() * root.truncate(), root.w)
    }
}
