//! A small shaded picture of a whole world, from above.

use std::fs;
use std::path::Path;

use bevy::math::Vec3;
use bevy_egui::egui::{Color32, ColorImage};
use wold_core::{Grid, IoContext, Raster, Rect, Result, SECTOR_CELLS};
use wold_format::{FileKind, Manifest, TileFile};
use wold_source::SourceWorld;
use wold_terrain::{Surface, Tile};

/// The most pixels along the side of an overview that is drawn from the source.
const MAX_SOURCE_SIDE: usize = 256;
const LOWLAND_COLOR: Vec3 = Vec3::new(0.3, 0.42, 0.25);
const SUMMIT_COLOR: Vec3 = Vec3::new(0.8, 0.74, 0.66);
const SEA_COLOR: Vec3 = Vec3::new(0.16, 0.33, 0.46);
/// The light comes from the north-west, as on printed maps.
const TOWARDS_LIGHT: Vec3 = Vec3::new(-0.5, 0.7, -0.5);

/// A hill-shaded map of a whole world.
pub(crate) struct Overview {
    pub(crate) image: ColorImage,
    /// The lowest and the highest ground in it, in metres.
    pub(crate) height_range: [f32; 2],
}

/// The ground under one pixel.
#[derive(Clone, Copy, Default)]
struct Texel {
    /// In metres.
    height: f32,
    /// The square root of a linear colour, which is close to sRGB.
    color: Vec3,
}

/// The pixels of a picture of a `grid` at a `level` of detail, where each level halves the resolution.
fn pixels_at(grid: &Grid, level: u32) -> Rect {
    grid.cells().in_blocks_of(1 << level)
}

impl Overview {
    /// Draws the coarsest tiles of the bake in `folder`.
    pub(crate) fn of_bake(folder: &Path, manifest: &Manifest) -> Result<Self> {
        let grid = &manifest.grid;
        let level = u32::from(grid.top_level());
        let mut texels = Raster::filled(pixels_at(grid, level), Texel::default());
        for (key, &id) in grid.roots().zip(&manifest.roots) {
            let file = folder.join(FileKind::Tile.path(id));
            let bytes = fs::read(&file).in_file(&file)?;
            let (tile, _) = TileFile::decode(&bytes, &file, id, key.level)?;
            let own = Raster::from_fn(Tile::CELLS, |at| Texel {
                height: tile.heights()[at] as f32 * grid.step(),
                color: tile_color(&tile, manifest, at),
            });
            texels.paste(&own.shifted([key.x * SECTOR_CELLS, key.z * SECTOR_CELLS]));
        }
        Ok(Self::shade(&texels, grid, level, manifest.sky.sea_level))
    }

    /// Draws a source `world` from its heights alone, coloured by height.
    pub(crate) fn of_source(world: &SourceWorld) -> Result<Self> {
        let grid = world.grid();
        let longer_side = grid.cells().width().max(grid.cells().height());
        let level = longer_side.div_ceil(MAX_SOURCE_SIDE).next_power_of_two().ilog2();
        let heights = world
            .heights_at_level(pixels_at(grid, level), level)?
            .map(|steps| steps as f32 * grid.step());

        let [low, high] = range_of(heights.values().iter().copied());
        let texels = heights.map(|height| {
            let color = LOWLAND_COLOR.lerp(SUMMIT_COLOR, (height - low) / (high - low).max(1.0));
            Texel { height, color }
        });
        Ok(Self::shade(&texels, grid, level, world.sky().sea_level))
    }

    /// Lights the `texels` of a `grid` at a `level` of detail by their slope, and lays the sea over them.
    fn shade(texels: &Raster<Texel>, grid: &Grid, level: u32, sea_level: Option<f32>) -> Self {
        let rect = texels.rect();
        let spacing = grid.spacing as f32 * (1 << level) as f32;
        let pixels = rect.points().map(|[x, z]| {
            let Texel { height, color } = texels[[x, z]];
            let beside = |dx: i32, dz: i32| texels[rect.clamp([x + dx, z + dz])].height;
            let normal = Vec3::new(
                beside(-1, 0) - beside(1, 0),
                2.0 * spacing,
                beside(0, -1) - beside(0, 1),
            );
            let lit = color * (0.55 + 0.9 * normal.normalize().dot(TOWARDS_LIGHT).max(0.0));

            let depth = sea_level.map_or(0.0, |level| level - height);
            let sea_opacity = if depth > 0.0 { (0.6 + depth / 20.0).min(1.0) } else { 0.0 };
            let [red, green, blue] = (255.0 * lit.lerp(SEA_COLOR, sea_opacity)).to_array();
            Color32::from_rgb(red as u8, green as u8, blue as u8)
        });
        Self {
            image: ColorImage::new([rect.width(), rect.height()], pixels.collect()),
            height_range: range_of(texels.values().iter().map(|texel| texel.height)),
        }
    }
}

/// The colour of one sample of a `tile`. A sector has none of its own, and takes its heaviest material's.
fn tile_color(tile: &Tile, manifest: &Manifest, at: [i32; 2]) -> Vec3 {
    match tile.surface() {
        Surface::Filtered { colors, .. } => Vec3::from(colors[at].map(f32::from)) / 255.0,
        Surface::Materials(weights) => {
            let [(heaviest, _), ..] = weights[at].shares();
            let material = manifest.materials.get(heaviest);
            material.map_or(Vec3::ZERO, |material| Vec3::from(material.color).powf(0.5))
        }
        _ => Vec3::splat(0.5),
    }
}

/// The least and the greatest of some `heights`.
fn range_of(heights: impl Iterator<Item = f32>) -> [f32; 2] {
    heights.fold([f32::MAX, f32::MIN], |[low, high], height| [low.min(height), high.max(height)])
}
