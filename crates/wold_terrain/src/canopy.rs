//! The crowns of trees over coarse tiles, for what is too far off for the trees to be loaded.

use glam::Vec2;
use wold_core::{Raster, Rect, SECTOR_CELLS};

/// A tile's cells along the side of a texel of its [`CanopyMap`].
pub(crate) const CANOPY_STRIDE: i32 = 4;
/// The texels of a tile's [`CanopyMap`].
pub(crate) const CANOPY_TEXELS: Rect =
    Rect { first: [0; 2], last: [SECTOR_CELLS / CANOPY_STRIDE - 1; 2] };
/// The metres in one step of a stored height.
const HEIGHT_STEP: f32 = 0.25;

/// The crowns over one place. Each field can be averaged over an area.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Canopy {
    /// The share of the ground that leaves which fall hide, when it is seen at a slant.
    pub deciduous: f32,
    /// The share that evergreen leaves hide.
    pub evergreen: f32,
    /// The metres from the ground to the crowns' tops, with open ground counted as 0.
    pub mean_height: f32,
}

impl Canopy {
    /// The share of the ground that leaves hide in summer.
    pub fn cover(&self) -> f32 {
        self.deciduous + self.evergreen
    }

    pub(crate) fn to_bytes(self) -> [u8; 3] {
        [self.deciduous * 255.0, self.evergreen * 255.0, self.mean_height / HEIGHT_STEP]
            .map(|value| (value + 0.5) as u8)
    }
}

/// The [`Canopy`] over a coarse tile, at a quarter of its resolution.
#[derive(Clone, Debug, PartialEq)]
pub struct CanopyMap(pub(crate) Raster<[u8; 3]>);

impl CanopyMap {
    /// The canopy at a place, which is given in the tile's cells from its corner.
    #[inline]
    pub fn at(&self, cells: Vec2) -> Canopy {
        let [deciduous, evergreen, height] = sample_map(&self.0, cells / CANOPY_STRIDE as f32);
        Canopy {
            deciduous: deciduous / 255.0,
            evergreen: evergreen / 255.0,
            mean_height: height * HEIGHT_STEP,
        }
    }
}

/// Interpolates a square map that starts at 0,0, at a place in texels from its corner.
#[inline]
pub(crate) fn sample_map(map: &Raster<[u8; 3]>, texels: Vec2) -> [f32; 3] {
    let [last, _] = map.rect().last;
    let from_first_centre = (texels - 0.5).clamp(Vec2::ZERO, Vec2::splat(last as f32 - 1e-3));
    let corner = from_first_centre.as_ivec2();
    let within = from_first_centre - corner.as_vec2();
    let row = |z: i32| {
        let pair = map.run([corner.x, z], 2);
        let [west, east] = [pair[0], pair[1]].map(|texel| glam::Vec3::from(texel.map(f32::from)));
        west.lerp(east, within.x)
    };
    row(corner.y).lerp(row(corner.y + 1), within.y).into()
}
