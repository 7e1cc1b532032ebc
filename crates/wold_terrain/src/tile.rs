//! A tile in memory and in its packed form.

use std::io::{Error, ErrorKind, Result};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use wold_core::{Grid, Raster, Rect, SECTOR_CELLS, TileKey};

use crate::canopy::{CANOPY_TEXELS, sample_map};
use crate::codec::{decode_heights, decode_map, encode_heights, encode_map};
use crate::patch::{PATCH_CELLS, PatchBounds, TILE_PATCHES, extremes};
use crate::{CanopyMap, Weights, slopes};

/// A tile's patches, counted from its own corner.
pub(crate) const PATCHES: Rect = Rect { first: [0; 2], last: [TILE_PATCHES - 1; 2] };

/// 256 by 256 cells of ground. Its rasters count from its own north-west corner, and repeat the
/// world's edge where the tile reaches past it.
#[derive(Clone, Debug, PartialEq)]
pub struct Tile {
    /// [`Tile::SAMPLES`], and in a sector one more all round, for normals.
    pub(crate) heights: Raster<i32>,
    pub(crate) patches: Raster<PatchBounds>,
    pub(crate) surface: Surface,
    /// What an imported map lays over a sector's materials.
    pub(crate) colors: Option<Raster<[u8; 4]>>,
    /// The crowns over a coarse tile, if it has any.
    pub(crate) canopy: Option<CanopyMap>,
}

/// What a tile's ground looks like.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Surface {
    /// Nothing but heights is kept.
    Bare,
    /// A sector's materials, at [`Tile::SAMPLES`].
    Materials(Raster<Weights>),
    /// A coarser tile's maps, at [`Tile::CELLS`], filtered from full resolution.
    Filtered {
        /// The x and z of the world-space normal, as `128 + 127 * value`.
        normals: Raster<[u8; 2]>,
        /// The square root of linear red, green and blue.
        colors: Raster<[u8; 3]>,
    },
}

/// A [`Tile`], compressed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedTile {
    heights: Vec<u8>,
    /// Empty in a sector, whose bounds follow from its heights.
    patches: Vec<PatchBounds>,
    /// A sector's weights and then any colour map, or a coarser tile's normals, colours and any canopy.
    maps: Vec<Vec<u8>>,
}

impl Tile {
    /// A tile's samples, its borders included.
    pub const SAMPLES: Rect = Rect { first: [0; 2], last: [SECTOR_CELLS; 2] };
    /// A tile's cells.
    pub const CELLS: Rect = Rect { first: [0; 2], last: [SECTOR_CELLS - 1; 2] };

    /// Every second sample, at which a sector keeps a colour map.
    pub const COLOR_SAMPLES: Rect = Rect { first: [0; 2], last: [SECTOR_CELLS / 2; 2] };

    /// The sector `key`, from rasters in the world's sample indices. `heights` covers the sector
    /// and one sample around it, and `materials` the sector, as far as the world goes.
    pub fn sector(
        key: TileKey,
        heights: &Raster<i32>,
        materials: Option<&Raster<Weights>>,
    ) -> Self {
        let samples = key.samples(SECTOR_CELLS);
        let to_local = samples.first.map(|v| -v);
        let surface = materials.map_or(Surface::Bare, |materials| {
            Surface::Materials(materials.reframed(samples).shifted(to_local))
        });
        let heights = heights.reframed(samples.grown(1)).shifted(to_local);
        Self { patches: sector_bounds(&heights), heights, surface, colors: None, canopy: None }
    }

    /// A sector's colour map, at [`Self::COLOR_SAMPLES`]. Each texel has the square root of linear
    /// red, green and blue, and an opacity.
    pub fn colors(&self) -> Option<&Raster<[u8; 4]>> {
        self.colors.as_ref()
    }

    /// Gives a sector that has materials a colour map, or takes it away.
    pub fn set_colors(&mut self, colors: Option<Raster<[u8; 4]>>) {
        let has_materials = matches!(self.surface, Surface::Materials(_));
        self.colors = if has_materials { colors } else { None };
    }

    /// The crowns over a coarse tile. A sector has none, since its trees are known one by one.
    pub fn canopy(&self) -> Option<&CanopyMap> {
        self.canopy.as_ref()
    }

    /// The linear colour from afar at a place in the tile's cells, unless it has no maps.
    ///
    /// `palette` holds each material's mean colour.
    pub fn mean_color(&self, cells: Vec2, palette: &[Vec3]) -> Option<Vec3> {
        match &self.surface {
            Surface::Bare => None,
            Surface::Materials(weights) => {
                let shares = weights[Self::SAMPLES.clamp(cells.round().as_ivec2().into())].shares();
                let color_of = |material: usize| palette.get(material).copied().unwrap_or_default();
                Some(shares.iter().map(|&(material, share)| color_of(material) * share).sum())
            }
            Surface::Filtered { colors, .. } => {
                let root = Vec3::from(sample_map(colors, cells)) / 255.0;
                Some(root * root)
            }
        }
    }

    /// Heights in steps, over at least [`Self::SAMPLES`].
    pub fn heights(&self) -> &Raster<i32> {
        &self.heights
    }

    /// The height in steps at a place, which is given in the tile's cells from its corner.
    #[inline]
    pub fn height_in_steps(&self, cells: Vec2) -> f32 {
        crate::query::height_in_tile(self, cells.as_dvec2()) as f32
    }

    /// What the ground looks like.
    pub fn surface(&self) -> &Surface {
        &self.surface
    }

    /// The bounds of one of this tile's patches.
    pub fn patch(&self, patch: TileKey) -> PatchBounds {
        self.patches[[patch.x, patch.z].map(|v| v & (TILE_PATCHES - 1))]
    }

    /// The bounds of the whole tile.
    pub fn bounds(&self) -> PatchBounds {
        self.bounds_of(PATCHES)
    }

    /// The bounds of a rectangle of patches, counted from the tile's corner.
    pub(crate) fn bounds_of(&self, patches: Rect) -> PatchBounds {
        patches.points().map(|at| self.patches[at]).reduce(PatchBounds::union).unwrap_or_default()
    }

    /// A sector's normals at [`Self::SAMPLES`], encoded as in [`Surface::Filtered`].
    pub fn sector_normals(&self, grid: &Grid, key: TileKey) -> Raster<[u8; 2]> {
        let world = grid.samples.shifted(key.samples(SECTOR_CELLS).first.map(|v| -v));
        let inside = world.intersection(&Self::SAMPLES).unwrap_or(Self::SAMPLES);
        let heights = slopes::extended(&self.heights, world, inside.grown(1));
        slopes::normals(grid, &heights, inside).reframed(Self::SAMPLES)
    }

    /// Drops a coarse tile's maps, which queries do not need.
    pub fn drop_maps(&mut self) {
        if let Surface::Filtered { .. } = self.surface {
            self.surface = Surface::Bare;
        }
    }

    /// Compresses the tile, without loss.
    pub fn pack(&self) -> PackedTile {
        let is_sector = self.heights.rect() != Self::SAMPLES;
        let patches = if is_sector { Vec::new() } else { self.patches.values().to_vec() };
        let mut maps = Vec::new();
        match &self.surface {
            Surface::Bare => {}
            Surface::Materials(weights) => {
                maps.push(encode_map(&weights.map(|weights| weights.0.to_le_bytes())));
                if let Some(colors) = &self.colors {
                    maps.push(encode_map(colors));
                }
            }
            Surface::Filtered { normals, colors } => {
                maps.push(encode_map(normals));
                maps.push(encode_map(colors));
                maps.extend(self.canopy.iter().map(|CanopyMap(canopy)| encode_map(canopy)));
            }
        }
        PackedTile { heights: encode_heights(&self.heights), patches, maps }
    }
}

impl PackedTile {
    /// How many bytes the compressed heights take.
    pub fn height_bytes(&self) -> usize {
        self.heights.len()
    }

    /// Decompresses a tile of `level`.
    pub fn unpack(&self, level: u8) -> Result<Tile> {
        let wrong_level = || Error::new(ErrorKind::InvalidData, "it does not fit its level");
        let surface = match (level, &self.maps[..]) {
            (_, []) => Surface::Bare,
            (0, [weights] | [weights, _]) => Surface::Materials(
                decode_map(weights, Tile::SAMPLES)?.map(|bytes| Weights(u32::from_le_bytes(bytes))),
            ),
            (1.., [normals, colors] | [normals, colors, _]) => Surface::Filtered {
                normals: decode_map(normals, Tile::CELLS)?,
                colors: decode_map(colors, Tile::CELLS)?,
            },
            _ => return Err(wrong_level()),
        };
        let is_sector = level == 0;
        let samples = if is_sector { Tile::SAMPLES.grown(1) } else { Tile::SAMPLES };
        let heights = decode_heights(&self.heights, samples)?;
        let patches = if is_sector {
            sector_bounds(&heights)
        } else if self.patches.len() == PATCHES.area() {
            Raster::new(PATCHES, self.patches.clone())
        } else {
            return Err(wrong_level());
        };
        let colors = match &self.maps[..] {
            [_, colors] if is_sector => Some(decode_map(colors, Tile::COLOR_SAMPLES)?),
            _ => None,
        };
        let canopy = match &self.maps[..] {
            [_, _, canopy] => Some(CanopyMap(decode_map(canopy, CANOPY_TEXELS)?)),
            _ => None,
        };
        Ok(Tile { heights, patches, surface, colors, canopy })
    }
}

/// The bounds of each patch of a sector. They have no error, since a sector has every sample.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn sector_bounds(heights: &Raster<i32>) -> Raster<PatchBounds> {
    let mut patches =
        Raster::filled(PATCHES, PatchBounds { low: i32::MAX, high: i32::MIN, error: 0 });
    for patch in PATCHES.points() {
        let [x, z] = patch.map(|v| v * PATCH_CELLS);
        for row in z..=z + PATCH_CELLS {
            let (low, high) = extremes(heights.run([x, row], PATCH_CELLS as usize + 1));
            patches[patch] = patches[patch].union(PatchBounds { low, high, error: 0 });
        }
    }
    patches
}
