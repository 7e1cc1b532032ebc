//! A small shaded picture of a whole world, from above.

use std::path::Path;

use bevy::math::Vec3;
use bevy_egui::egui::{Color32, ColorImage};
use wold_core::{Grid, IoContext, Raster, Rect, Result, SECTOR_CELLS};
use wold_format::{Kind, Manifest, TileFile};
use wold_source::SourceWorld;
use wold_terrain::{Surface, Tile};

/// The most samples along the side of a chart that is drawn from the source.
const SIDE: usize = 256;

pub(crate) struct Chart {
    pub(crate) image: ColorImage,
    /// The lowest and highest metres in it.
    pub(crate) heights: [f32; 2],
}

/// Metres, and the square root of a linear colour.
type Sample = (f32, Vec3);

fn rect_at(grid: &Grid, level: u32) -> Rect {
    grid.cells().in_blocks_of(1 << level)
}

impl Chart {
    /// From a bake's coarsest tiles.
    pub(crate) fn of_bake(folder: &Path, manifest: &Manifest) -> Result<Self> {
        let grid = &manifest.grid;
        let mut samples = Raster::filled(rect_at(grid, grid.top_level().into()), (0.0, Vec3::ZERO));
        for (key, &id) in grid.roots().zip(&manifest.roots) {
            let file = folder.join(Kind::Tile.path(id));
            let (tile, _) =
                TileFile::decode(&std::fs::read(&file).in_file(&file)?, &file, id, key.level)?;
            let color = |at: [i32; 2]| match tile.surface() {
                Surface::Filtered { colors, .. } => Vec3::from(colors[at].map(f32::from)) / 255.0,
                Surface::Materials(weights) => manifest
                    .materials
                    .get(weights[at].shares()[0].0)
                    .map_or(Vec3::ZERO, |material| Vec3::from(material.color).powf(0.5)),
                _ => Vec3::splat(0.5),
            };
            samples.paste(
                &Raster::from_fn(Tile::CELLS, |at| {
                    (tile.heights()[at] as f32 * grid.step(), color(at))
                })
                .shifted([key.x, key.z].map(|index| index * SECTOR_CELLS)),
            );
        }
        Ok(Self::shaded(
            &samples,
            grid.spacing as f32 * (1 << grid.top_level()) as f32,
            manifest.sky.sea_level,
        ))
    }

    /// From heights alone, coloured by height.
    pub(crate) fn of_source(world: &SourceWorld) -> Result<Self> {
        let grid = world.grid();
        let level = grid
            .cells()
            .width()
            .max(grid.cells().height())
            .div_ceil(SIDE)
            .next_power_of_two()
            .ilog2();
        let (mut metres, mut held) =
            (Raster::filled(rect_at(grid, level), 0.0), None::<Raster<i32>>);
        let mut places: Vec<_> = metres
            .rect()
            .points()
            .map(|at| (grid.samples.clamp(at.map(|index| index << level)), at))
            .collect();
        places.sort_by_key(|(sample, _)| sample.map(|index| index.div_euclid(SECTOR_CELLS)));
        for (sample, at) in places {
            let sector = held.take().filter(|sector| sector.rect().contains(sample)).map_or_else(
                || world.sector(sample.map(|index| index.div_euclid(SECTOR_CELLS))),
                Ok,
            )?;
            metres[at] = held.insert(sector)[sample] as f32 * grid.step();
        }
        let [low, high] = range(metres.values().iter().copied());
        let tinted = metres.map(|height| {
            (
                height,
                Vec3::new(0.3, 0.42, 0.25)
                    .lerp(Vec3::new(0.8, 0.74, 0.66), (height - low) / (high - low).max(1.0)),
            )
        });
        Ok(Self::shaded(&tinted, grid.spacing as f32 * (1 << level) as f32, world.sky().sea_level))
    }

    fn shaded(samples: &Raster<Sample>, spacing: f32, sea_level: Option<f32>) -> Self {
        let rect = samples.rect();
        let pixels = rect.points().map(|[x, z]| {
            let ((height, color), beside) =
                (samples[[x, z]], |dx: i32, dz: i32| samples[rect.clamp([x + dx, z + dz])].0);
            let normal = Vec3::new(
                beside(-1, 0) - beside(1, 0),
                2.0 * spacing,
                beside(0, -1) - beside(0, 1),
            )
            .normalize();
            let lit = color * (0.55 + 0.9 * normal.dot(Vec3::new(-0.5, 0.7, -0.5)).max(0.0));
            let depth = sea_level.map_or(0.0, |level| level - height);
            let [red, green, blue] = lit
                .lerp(
                    Vec3::new(0.16, 0.33, 0.46),
                    if depth > 0.0 { (0.6 + depth / 20.0).min(1.0) } else { 0.0 },
                )
                .to_array()
                .map(|value| (255.0 * value) as u8);
            Color32::from_rgb(red, green, blue)
        });
        Self {
            image: ColorImage::new([rect.width(), rect.height()], pixels.collect()),
            heights: range(samples.values().iter().map(|sample| sample.0)),
        }
    }
}

fn range(heights: impl Iterator<Item = f32>) -> [f32; 2] {
    heights.fold([f32::MAX, f32::MIN], |[low, high], height| [low.min(height), high.max(height)])
}
