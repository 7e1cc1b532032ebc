//! Writes a baked world back out for other tools.

mod glb;
mod maps;
mod textures;

pub use self::glb::export_glb;
pub use self::maps::export_map;

use std::sync::Arc;

use glam::{Vec3, Vec4};
use wold_baked::BakedWorld;
use wold_core::{Rect, Result, SECTOR_CELLS};
use wold_terrain::{Surface, Tile, Weights};

/// The linear colour of a material that the bake lacks, as one of heights alone does.
const UNKNOWN_COLOR: Vec3 = Vec3::splat(0.25);

/// The materials and colours of one sector's ground, before stamps.
struct SectorSurface<'a> {
    world: &'a BakedWorld,
    tile: Arc<Tile>,
    /// The sector's first sample.
    corner: [i32; 2],
}

/// Cuts a rectangle of samples along the borders of sectors.
fn split_by_sector(samples: Rect) -> impl Iterator<Item = Rect> {
    samples
        .sectors()
        .points()
        .filter_map(move |sector| Rect::of_sector(sector).intersection(&samples))
}

impl<'a> SectorSurface<'a> {
    /// Reads the sector that holds a sample.
    fn at(world: &'a BakedWorld, sample: [i32; 2]) -> Result<Self> {
        let sector = Rect { first: sample, last: sample }.sectors().first;
        // The world's last samples belong to the sectors before them.
        let sector = world.manifest().grid.tiles(0).clamp(sector);
        let tile = world.sector(sector)?;
        Ok(Self { world, tile, corner: sector.map(|index| index * SECTOR_CELLS) })
    }

    /// A sample of the world, as a sample of this sector's tile.
    fn local(&self, sample: [i32; 2]) -> [i32; 2] {
        Tile::SAMPLES.clamp([0, 1].map(|axis| sample[axis] - self.corner[axis]))
    }

    /// The weights of the materials at a sample of the world.
    fn weights(&self, sample: [i32; 2]) -> Weights {
        match self.tile.surface() {
            Surface::Materials(weights) => weights[self.local(sample)],
            _ => Weights::default(),
        }
    }

    /// The linear colour at a sample of the world: its materials' mean colours, under any imported colour map.
    fn color(&self, sample: [i32; 2]) -> Vec3 {
        let materials = &self.world.manifest().materials;
        let weighted_color = |(index, share): (usize, f32)| {
            share * materials.get(index).map_or(UNKNOWN_COLOR, |material| material.color.into())
        };
        let of_materials: Vec3 =
            self.weights(sample).shares().map(weighted_color).into_iter().sum();
        let Some(color_map) = self.tile.colors() else { return of_materials };

        // The map has every other sample, and holds the square root of colour, and opacity.
        let [x, z] = self.local(sample);
        let texels = [[0, 0], [1, 0], [0, 1], [1, 1]]
            .map(|[dx, dz]| Vec4::from(color_map[[(x + dx) / 2, (z + dz) / 2]].map(f32::from)));
        let mean = texels.into_iter().sum::<Vec4>() / (4.0 * 255.0);
        of_materials.lerp(mean.truncate() * mean.truncate(), mean.w)
    }
}
