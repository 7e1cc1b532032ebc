//! What designers paint over the rules: materials, the probability of vegetation, and holes.
//!
//! Each painted sector has a file of its own, apart from its ground, with a channel for each name.

mod composite;
mod holes;
mod strokes;

use std::collections::BTreeMap;
use std::path::Path;

use wold_core::{Grid, Raster, Rect, Result};
use wold_terrain::Weights;
use wold_terrain::codec::{decode_map, encode_map};

pub use self::strokes::{Stroke, paint};
use crate::SourceWorld;
use crate::edit_grid::EditGrid;
use crate::paint_channels::{COLORS, MATERIAL, VEGETATION};
use crate::sector::{HOLES, MAPS, PAINT, SectorFolder};

/// One channel of paint: a value and its opacity at each sample, both from 0 to 255.
type PaintMap = Raster<[u8; 2]>;

/// The paint over some samples: a value and its opacity at each, by [channel](crate::paint_channels).
///
/// The opacities of the materials add up to at most 255. The rules decide the rest.
#[derive(Clone, Debug, Default)]
pub struct Paint(pub BTreeMap<String, PaintMap>);

impl Paint {
    /// A vegetation layer's probability and its opacity, if any is painted.
    pub fn of_vegetation(&self, name: &str) -> Option<&PaintMap> {
        self.0.get(&format!("{VEGETATION}{name}"))
    }

    /// Lays the painted materials over the `weights` that the rules give.
    pub fn lay_materials(&self, world: &SourceWorld, weights: &mut Raster<Weights>) {
        let mut painted = Vec::new();
        for (index, material) in world.materials().iter().enumerate() {
            if let Some(map) = self.0.get(&format!("{MATERIAL}{}", material.name)) {
                painted.push((index, map));
            }
        }
        if painted.is_empty() {
            return;
        }
        for at in weights.rect().points() {
            let opacity_of = |map: &PaintMap| {
                let [_, opacity] = map[at];
                f32::from(opacity)
            };
            // Each material is covered in turn by those after it, so it is laid thicker by as much.
            let mut later: f32 = painted.iter().map(|(_, map)| opacity_of(map)).sum();
            for &(material, map) in &painted {
                let opacity = opacity_of(map);
                if opacity > 0.0 {
                    later -= opacity;
                    let coverage = opacity / (255.0 - later).max(opacity);
                    weights[at] = weights[at].covered(material, coverage);
                }
            }
        }
    }

    /// Whether an imported colour map reaches any of these samples.
    pub fn has_colors(&self) -> bool {
        COLORS.iter().any(|&name| self.0.contains_key(name))
    }

    /// The imported colour map over `rect`, as sRGB and opacity. It is clear where there is none.
    pub fn colors(&self, rect: Rect) -> Raster<[u8; 4]> {
        const ALPHA: usize = 3;
        let mut colors = Raster::filled(rect, [0; 4]);
        for (component, name) in COLORS.into_iter().enumerate() {
            let Some(map) = self.0.get(name) else { continue };
            colors.merge(map, |color, [value, opacity]| {
                color[component] = value;
                color[ALPHA] = opacity;
            });
        }
        colors
    }

    /// Replaces a part of a channel of one sector's paint, and adds the channel if it is new.
    pub fn set(&mut self, name: &str, part: &PaintMap) {
        self.channel_or_clear(name, sector_around(part.rect())).paste(part);
    }

    /// The channel with a name. If there is none yet, a clear one over `rect` is added.
    fn channel_or_clear(&mut self, name: &str, rect: Rect) -> &mut PaintMap {
        self.0.entry(name.to_owned()).or_insert_with(|| Raster::filled(rect, [0; 2]))
    }

    /// Decodes a sector's file of paint, holes or maps. Errors name `file`.
    pub(crate) fn decode(grid: &Grid, sector: [i32; 2], bytes: &[u8], file: &Path) -> Result<Self> {
        let format = &PAINT.format;
        let (stated_sector, channels): ([i32; 2], BTreeMap<String, Vec<u8>>) =
            EditGrid::decode_for(grid, format, bytes, file)?;
        if stated_sector != sector {
            return Err(format.damaged(file, "it holds another sector than its name says"));
        }
        let mut paint = Self::default();
        for (name, packed) in channels {
            let map = decode_map(&packed, Rect::of_sector(sector))
                .map_err(|error| format.damaged(file, error))?;
            paint.0.insert(name, map);
        }
        Ok(paint)
    }

    /// The names of the channels in a sector's file, without unpacking them.
    pub(crate) fn channel_names(bytes: &[u8], file: &Path) -> Result<Vec<String>> {
        let (_grid, contents) = EditGrid::decode(&PAINT.format, bytes, file)?;
        let (_sector, channels): ([i32; 2], BTreeMap<String, &[u8]>) = contents;
        Ok(channels.into_keys().collect())
    }

    /// Encodes one sector's paint. Gives `None` if all of it is clear, since that needs no file.
    pub fn encode(&self, grid: &Grid, sector: [i32; 2]) -> Option<Vec<u8>> {
        let mut channels = BTreeMap::new();
        for (name, map) in &self.0 {
            if map.values().iter().any(|&[_, opacity]| opacity > 0) {
                channels.insert(name, encode_map(map));
            }
        }
        (!channels.is_empty()).then(|| Self::encode_channels(grid, sector, &channels))
    }

    /// The bytes of a sector's file that has these packed channels.
    pub(crate) fn encode_channels(
        grid: &Grid,
        sector: [i32; 2],
        channels: &BTreeMap<&String, Vec<u8>>,
    ) -> Vec<u8> {
        let (bytes, _id) = PAINT.format.encode(&(EditGrid::of(grid), (sector, channels)));
        bytes
    }
}

impl SourceWorld {
    /// What is painted or imported over `rect`, with the paint laid over the imported maps.
    pub fn paint(&self, rect: Rect) -> Result<Paint> {
        let mut all = Paint::default();
        for sector in rect.sectors().points() {
            let painted = self.sector_paint(sector)?;
            let imported = self.read_paint(&MAPS, sector)?;
            for (name, map) in composite::paint_over_maps(self, painted, imported).0 {
                all.channel_or_clear(&name, rect).paste(&map);
            }
        }
        Ok(all)
    }

    /// The channels in a sector's file in `folder`. There are none if it has no such file.
    pub fn read_paint(&self, folder: &SectorFolder, sector: [i32; 2]) -> Result<Paint> {
        let path = folder.path(sector);
        match self.files.read(&path)? {
            Some(bytes) => Paint::decode(self.grid(), sector, &bytes, &self.folder().join(path)),
            None => Ok(Paint::default()),
        }
    }

    /// A sector's painted materials and vegetation, without its imported maps.
    pub(crate) fn sector_paint(&self, sector: [i32; 2]) -> Result<Paint> {
        self.read_paint(&PAINT, sector)
    }

    /// A sector's painted and imported holes.
    pub(crate) fn sector_holes(&self, sector: [i32; 2]) -> Result<Paint> {
        self.read_paint(&HOLES, sector)
    }
}

/// All samples of the sector that `part` lies in.
fn sector_around(part: Rect) -> Rect {
    Rect::of_sector(part.sectors().first)
}

/// Rounds a number from 0 to 255 to the nearest byte.
fn round_to_byte(number: f32) -> u8 {
    (number + 0.5) as u8
}
