//! Reads and writes any of a sector's files as named channels of numbers, so that one merge and
//! one comparison serve them all.

use std::collections::BTreeMap;

use glam::DVec2;
use wold_core::{Grid, Raster, Rect, Result};

use super::{Area, Version};
use crate::sector::{self, BASE, HOLES, MAPS, PAINT, SCULPTED, SectorFolder};
use crate::{Paint, SourceWorld};

/// The name of the only channel of a base or of sculpting.
pub(super) const HEIGHT: &str = "height";

/// What a sector's file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SectorContent {
    Base,
    Sculpting,
    Paint,
    Holes,
    Maps,
}

impl SectorContent {
    const ALL: [Self; 5] = [Self::Base, Self::Sculpting, Self::Paint, Self::Holes, Self::Maps];

    fn folder(self) -> SectorFolder {
        match self {
            Self::Base => BASE,
            Self::Sculpting => SCULPTED,
            Self::Paint => PAINT,
            Self::Holes => HOLES,
            Self::Maps => MAPS,
        }
    }

    pub(super) fn is_height(self) -> bool {
        matches!(self, Self::Base | Self::Sculpting)
    }
}

/// What the path of a sector's file says about it.
#[derive(Clone, Copy, Debug)]
pub(super) struct SectorPath {
    pub(super) content: SectorContent,
    sector: [i32; 2],
}

impl SectorPath {
    /// Gives `None` if a path within a world is not that of a sector's file.
    pub(super) fn parse(path: &str) -> Option<Self> {
        SectorContent::ALL
            .into_iter()
            .find_map(|content| Some(Self { content, sector: content.folder().sector(path)? }))
    }

    /// The world on the grid that the file's samples lie on.
    pub(super) fn on_its_grid(self, world: &SourceWorld) -> SourceWorld {
        if self.content == SectorContent::Base { world.without_detail() } else { world.clone() }
    }

    /// Decodes one version of the file. A missing base file stands for flat or generated ground.
    pub(super) fn decode(self, world: &SourceWorld, version: Version) -> Result<Channels> {
        let folder = self.content.folder();
        let whole = Rect::of_sector(self.sector);
        let Some(bytes) = version else {
            if self.content != SectorContent::Base {
                return Ok(Channels { rect: whole, by_name: BTreeMap::new() });
            }
            let rect = whole.intersection(&world.grid().samples).unwrap_or(whole);
            return Ok(Channels::of_heights(world.base_heights(rect)));
        };

        let file = world.folder().join(folder.path(self.sector));
        if self.content.is_height() {
            let heights = sector::decode(&folder.format, world.grid(), self.sector, bytes, &file)?;
            return Ok(Channels::of_heights(heights));
        }
        let Paint(maps) = Paint::decode(world.grid(), self.sector, bytes, &file)?;
        let pack = |texel: [u8; 2]| i32::from(u16::from_le_bytes(texel));
        let by_name = maps.into_iter().map(|(name, map)| (name, map.map(pack))).collect();
        Ok(Channels { rect: whole, by_name })
    }

    /// Encodes the same bytes as an edit would write. Gives `None` if the file is not needed.
    pub(super) fn encode(self, world: &SourceWorld, channels: Channels) -> Option<Vec<u8>> {
        if self.content.is_height() {
            let heights = channels.by_name.get(HEIGHT)?;
            let is_all_zero = heights.values().iter().all(|&steps| steps == 0);
            if self.content == SectorContent::Sculpting && is_all_zero {
                return None;
            }
            return Some(sector::encode(&self.content.folder().format, world.grid(), heights));
        }
        let unpack = |texel: i32| (texel as u16).to_le_bytes();
        let maps = channels.by_name.into_iter().map(|(name, map)| (name, map.map(unpack)));
        Paint(maps.collect()).encode(world.grid(), self.sector)
    }

    /// Encodes a file that adds nothing to the ground.
    pub(super) fn encode_blank(self, world: &SourceWorld) -> Vec<u8> {
        if self.content.is_height() {
            let level = Raster::filled(Rect::of_sector(self.sector), 0);
            sector::encode(&self.content.folder().format, world.grid(), &level)
        } else {
            Paint::encode_channels(world.grid(), self.sector, &BTreeMap::new())
        }
    }
}

/// One version of a sector's file.
///
/// Heights are in steps. A texel of paint has its value in the low byte and its opacity in the next.
#[derive(Clone, Debug)]
pub(super) struct Channels {
    /// The samples that every channel covers.
    pub(super) rect: Rect,
    /// A channel that is left out is zero everywhere.
    pub(super) by_name: BTreeMap<String, Raster<i32>>,
}

impl Channels {
    pub(super) fn of_heights(heights: Raster<i32>) -> Self {
        Self { rect: heights.rect(), by_name: BTreeMap::from([(HEIGHT.into(), heights)]) }
    }

    /// A copy of the channel with a name, or zeros if there is none.
    pub(super) fn get(&self, name: &str) -> Raster<i32> {
        self.by_name.get(name).cloned().unwrap_or_else(|| Raster::filled(self.rect, 0))
    }
}

/// A channel's name as users know it: `rock` for `material/rock`.
pub(super) fn short_name(channel: &str) -> &str {
    channel.rsplit('/').next().unwrap_or(channel)
}

/// The bounds of some samples in metres, or `None` if there are none.
///
/// Each sample has half a cell around it, so the areas of neighbours touch.
pub(super) fn area_of(grid: &Grid, samples: &[[i32; 2]]) -> Option<Area> {
    let rects = samples.iter().map(|&at| Rect { first: at, last: at });
    let bounds = rects.reduce(|all, one| all.union(&one))?;
    let half_cell = grid.spacing / 2.0;
    let low = DVec2::from(grid.position(bounds.first)) - half_cell;
    let high = DVec2::from(grid.position(bounds.last)) + half_cell;
    Some([low, high])
}
