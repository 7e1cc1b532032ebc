//! Any of a sector's files, as named channels of numbers.

use std::collections::BTreeMap;

use glam::DVec2;
use wold_core::{Raster, Rect, Result};

use super::{Area, Version};
use crate::sector::{self, BASE, HOLES, MAPS, PAINT, SCULPTED, Shelf};
use crate::{Paint, SourceWorld};

pub(super) const HEIGHT: &str = "height";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holds {
    Base,
    Sculpting,
    Paint,
    Holes,
    Maps,
}

impl Holds {
    fn shelf(self) -> Shelf {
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

pub(super) type Kind = (Holds, [i32; 2]);

/// A channel that is left out is zero everywhere.
#[derive(Clone, Debug)]
pub(super) struct Sheet {
    pub(super) rect: Rect,
    pub(super) channels: BTreeMap<String, Raster<i32>>,
}

impl Sheet {
    pub(super) fn kind(path: &str) -> Option<Kind> {
        [Holds::Base, Holds::Sculpting, Holds::Paint, Holds::Holes, Holds::Maps]
            .into_iter()
            .find_map(|holds| Some((holds, holds.shelf().sector(path)?)))
    }

    pub(super) fn decode(
        world: &SourceWorld,
        (holds, sector): Kind,
        version: Version,
    ) -> Result<Self> {
        let (shelf, whole) = (holds.shelf(), Rect::of_sector(sector));
        let file = world.folder().join(shelf.path(sector));
        let heights = match (holds, version) {
            (Holds::Base, None) => {
                world.base_heights(whole.intersection(&world.grid().samples).unwrap_or(whole))
            }
            (_, None) => return Ok(Self { rect: whole, channels: BTreeMap::new() }),
            (Holds::Base | Holds::Sculpting, Some(bytes)) => {
                sector::decode(&shelf.format, world.grid(), sector, bytes, &file)?
            }
            (Holds::Paint | Holds::Holes | Holds::Maps, Some(bytes)) => {
                let maps = Paint::decode(world.grid(), sector, bytes, &file)?.0.into_iter();
                let channels = maps
                    .map(|(name, map)| (name, map.map(|texel| u16::from_le_bytes(texel).into())));
                return Ok(Self { rect: whole, channels: channels.collect() });
            }
        };
        Ok(Self { rect: heights.rect(), channels: BTreeMap::from([(HEIGHT.into(), heights)]) })
    }

    /// The same bytes as an edit would write.
    pub(super) fn encode(self, world: &SourceWorld, (holds, sector): Kind) -> Option<Vec<u8>> {
        if holds.is_height() {
            let is_used = |heights: &&Raster<i32>| {
                holds == Holds::Base || heights.values().iter().any(|&steps| steps != 0)
            };
            return self
                .channels
                .get(HEIGHT)
                .filter(is_used)
                .map(|heights| sector::encode(&holds.shelf().format, world.grid(), heights));
        }
        let maps = self
            .channels
            .into_iter()
            .map(|(name, map)| (name, map.map(|texel| (texel as u16).to_le_bytes())));
        Paint(maps.collect()).encode(world.grid(), sector)
    }

    pub(super) fn blank(world: &SourceWorld, (holds, sector): Kind) -> Vec<u8> {
        if holds.is_height() {
            let level = Raster::filled(Rect::of_sector(sector), 0);
            sector::encode(&holds.shelf().format, world.grid(), &level)
        } else {
            Paint::encode_channels(world.grid(), sector, &BTreeMap::new())
        }
    }

    pub(super) fn channel(&self, name: &str) -> Raster<i32> {
        self.channels.get(name).cloned().unwrap_or_else(|| Raster::filled(self.rect, 0))
    }
}

/// The samples that have something in common.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) rect: Rect,
    pub(super) samples: usize,
}

impl Extent {
    pub(super) fn of(points: impl IntoIterator<Item = [i32; 2]>) -> Option<Self> {
        let each =
            points.into_iter().map(|at| Self { rect: Rect { first: at, last: at }, samples: 1 });
        each.reduce(|all, one| Self { rect: all.rect.union(&one.rect), samples: all.samples + 1 })
    }

    /// Each sample has half a cell around it, so the areas of neighbours touch.
    pub(super) fn area(&self, world: &SourceWorld) -> Area {
        let (grid, half) = (world.grid(), world.grid().spacing / 2.0);
        [
            DVec2::from(grid.position(self.rect.first)) - half,
            DVec2::from(grid.position(self.rect.last)) + half,
        ]
    }

    pub(super) fn square_metres(&self, world: &SourceWorld) -> f64 {
        self.samples as f64 * world.grid().spacing.powi(2)
    }
}
