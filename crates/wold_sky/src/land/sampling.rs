//! Reads the ground and the canopy from the tiles and trees that are loaded.

use std::sync::Arc;

use glam::{DVec2, IVec2, Vec2};
use wold_core::noise::smoothstep;
use wold_core::{Raster, Rect, SECTOR_CELLS, TileKey};
use wold_terrain::{Area, Terrain, Tile};

use super::{MAX_CROWN_REACH, MAX_STAMPED_TEXEL, MAX_TREE_TEXEL, area_of};

/// A hole is open to the sky for this many metres down. Below that it counts as a cave.
const HOLE_DEPTH: f32 = 2.5;
/// A crown's shade fades out at this many times its radius.
const CROWN_SPREAD: f32 = 1.15;
/// The share of the sky that one crown hides from the foot of its trunk.
const CROWN_OPACITY: f32 = 0.8;
/// The metres that the greatest byte of [`LandTexel::canopy_height`] stands for. `land.wgsl` has it too.
const MAX_CANOPY_HEIGHT: f32 = 64.0;

/// The land at one place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LandTexel {
    /// The height of the ground.
    pub height: f32,
    /// The share of the sky that leaves which fall hide, out of 255.
    pub deciduous: u8,
    /// The share that evergreen leaves hide, out of 255.
    pub evergreen: u8,
    /// The height of the crowns above the ground, in 255ths of 64 m.
    pub canopy_height: u8,
}

impl LandTexel {
    /// The share of the sky that crowns hide, once a share of the leaves have `fallen`. `land.wgsl` has the same sum.
    pub fn cover(&self, fallen: f32) -> f32 {
        (f32::from(self.evergreen) + f32::from(self.deciduous) * (1.0 - 0.7 * fallen)) / 255.0
    }

    /// The metres from the ground to the tops of the crowns.
    pub fn canopy_metres(&self) -> f32 {
        f32::from(self.canopy_height) / 255.0 * MAX_CANOPY_HEIGHT
    }

    /// The texel as the GPU holds it.
    pub fn to_words(self) -> [u32; 2] {
        let canopy = [self.deciduous, self.evergreen, self.canopy_height, 0];
        [self.height.to_bits(), u32::from_le_bytes(canopy)]
    }

    /// Lays leaves with some `cover` over those that are there.
    fn add_leaves(&mut self, cover: f32, leaf_fall: f32, height: f32) {
        let added = cover * (255.0 - f32::from(self.deciduous) - f32::from(self.evergreen));
        self.deciduous += (added * leaf_fall) as u8;
        self.evergreen += (added * (1.0 - leaf_fall)) as u8;
        self.canopy_height = self.canopy_height.max((height / MAX_CANOPY_HEIGHT * 255.0) as u8);
    }
}

/// The crown of one tree.
#[derive(Clone, Copy, Debug)]
pub struct Crown {
    /// The x and z of its trunk.
    pub position: DVec2,
    /// The metres from its trunk to its farthest side.
    pub radius: f32,
    /// The metres from the ground to its top.
    pub height: f32,
    /// The share of its leaves that fall.
    pub leaf_fall: f32,
}

/// What is loaded of a world's land.
pub struct Land<'a> {
    /// Its ground, with its stamps.
    pub terrain: Terrain<'a>,
    /// The height that the land is taken to have beyond the world's edge.
    pub floor: f32,
    /// The trees whose trunks stand in an area.
    pub crowns: &'a dyn Fn(Area) -> Vec<Crown>,
}

/// A tile, and where it lies.
struct PlacedTile {
    tile: Arc<Tile>,
    corner: DVec2,
    cells_per_metre: f64,
}

impl PlacedTile {
    /// A position in the tile's cells, unless the tile does not cover it.
    fn cells(&self, position: DVec2) -> Option<Vec2> {
        let cells = ((position - self.corner) * self.cells_per_metre).as_vec2();
        (cells.min_element() >= 0.0 && cells.max_element() <= SECTOR_CELLS as f32).then_some(cells)
    }
}

/// Finds the finest loaded tile from some level up. It keeps the last, since the next place is nearly always in it.
struct TileCursor<'a> {
    land: &'a Land<'a>,
    first_level: u8,
    last: Option<PlacedTile>,
}

impl TileCursor<'_> {
    /// The tile over a position within the world, and that position in its cells.
    fn locate(&mut self, position: DVec2) -> Option<(&Tile, Vec2)> {
        if self.last.as_ref().is_none_or(|last| last.cells(position).is_none()) {
            let grid = self.land.terrain.grid();
            let sample = DVec2::from(grid.to_samples(position.into())).floor().as_ivec2();
            let [x, z] =
                grid.cells().clamp(sample.into()).map(|cell| cell.div_euclid(SECTOR_CELLS));
            self.last = (self.first_level..=grid.top_level()).find_map(|level| {
                let key = TileKey { level: 0, x, z }.ancestor(level);
                Some(PlacedTile {
                    tile: self.land.terrain.tile(key)?,
                    corner: grid.position(key.samples(SECTOR_CELLS).first).into(),
                    cells_per_metre: 1.0 / (grid.spacing * f64::from(1 << level)),
                })
            });
        }
        let last = self.last.as_ref()?;
        Some((&last.tile, last.cells(position)?))
    }
}

impl Land<'_> {
    /// The land at some texels of a level.
    pub(super) fn sample(&self, texels: Rect, texel_metres: f64) -> Raster<LandTexel> {
        let grid = self.terrain.grid();
        let world = self.terrain.area();
        let area = area_of(texels, texel_metres);
        let beyond_edge = LandTexel { height: self.floor, ..LandTexel::default() };
        if !world.overlaps(&area) {
            return Raster::filled(texels, beyond_edge);
        }

        let level = ((texel_metres / grid.spacing).log2() as u8).min(grid.top_level());
        let mut heights = TileCursor { land: self, first_level: level, last: None };
        let mut canopies = TileCursor { land: self, first_level: level.max(1), last: None };
        let has_single_trees = texel_metres <= MAX_TREE_TEXEL;

        let mut land = Raster::from_fn(texels, |texel| {
            let position = IVec2::from(texel).as_dvec2() * texel_metres;
            if world.distance(position) > 0.0 {
                return beyond_edge;
            }
            let Some((tile, cells)) = heights.locate(position) else { return beyond_edge };
            let mut land =
                LandTexel { height: tile.height_in_steps(cells) * grid.step(), ..beyond_edge };
            if texel_metres <= MAX_STAMPED_TEXEL && self.terrain.may_be_reshaped(position) {
                let stamped = self.terrain.height_from_untouched(position, land.height.into());
                land.height = stamped.map_or(land.height - HOLE_DEPTH, |height| height as f32);
            }
            if !has_single_trees
                && let Some((tile, cells)) = canopies.locate(position)
                && let Some(map) = tile.canopy()
            {
                let canopy = map.at(cells);
                let cover = canopy.cover().clamp(1e-3, 1.0);
                // The baked cover is that at a slant, and is more than the cover from beneath.
                let leaf_fall = (canopy.deciduous / cover).min(1.0);
                land.add_leaves(0.9 * cover * cover, leaf_fall, canopy.mean_height / cover);
            }
            land
        });
        if has_single_trees {
            for crown in (self.crowns)(area.grown(MAX_CROWN_REACH)) {
                add_crown(&mut land, texel_metres, &crown);
            }
        }
        land
    }
}

/// Lays one crown over some texels.
fn add_crown(land: &mut Raster<LandTexel>, texel_metres: f64, crown: &Crown) {
    let radius = (crown.radius * CROWN_SPREAD).min(MAX_CROWN_REACH as f32);
    let texel_at = |position: DVec2| (position / texel_metres).round().as_ivec2().into();
    let reach = Area::around(crown.position, radius.into());
    let under = Rect { first: texel_at(reach.low), last: texel_at(reach.high) };
    for texel in under.intersection(&land.rect()).into_iter().flat_map(Rect::points) {
        let distance = (IVec2::from(texel).as_dvec2() * texel_metres).distance(crown.position);
        let cover = CROWN_OPACITY * smoothstep(radius, 0.3 * radius, distance as f32);
        if cover > 0.0 {
            land[texel].add_leaves(cover, crown.leaf_fall, crown.height);
        }
    }
}
