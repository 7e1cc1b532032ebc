//! What designers paint over the rules: materials, the probability of vegetation, and holes.
//!
//! Each painted sector has a file of its own, apart from its ground, with a channel for each name.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{DVec2, DVec3};
use rayon::prelude::*;
use wold_core::noise::mix;
use wold_core::{Error, Grid, Placement, Raster, Rect, Result, SECTOR_CELLS};
use wold_terrain::Weights;
use wold_terrain::codec::{decode_map, encode_map};
use wold_terrain::stamps::{Effect, Painting, Shape, Stamp};

use crate::SourceWorld;
use crate::edit_grid::EditGrid;
use crate::editing::{Brush, Draft, change};
use crate::faults::suggestion;
use crate::mapped::IMPORTED_HOLE;
use crate::sector::{HOLES, MAPS, PAINT, Shelf};

pub(crate) const MATERIAL: &str = "material/";
/// Starts the name of a channel that holds a vegetation layer's probability.
pub const VEGETATION: &str = "vegetation/";
const HOLE: &str = "hole";

/// A value and its opacity at each sample, by channel. The materials' opacities add up to at most 1.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Paint(pub BTreeMap<String, Raster<[u8; 2]>>);

impl Paint {
    /// A vegetation layer's probability and its opacity, if any is painted.
    pub fn of_vegetation(&self, name: &str) -> Option<&Raster<[u8; 2]>> {
        self.0.get(&format!("{VEGETATION}{name}"))
    }

    /// Lays the painted materials over those of the rules.
    pub fn lay_materials(&self, world: &SourceWorld, weights: &mut Raster<Weights>) {
        let painted = world.materials().iter().enumerate().filter_map(|(index, material)| {
            Some((index, self.0.get(&format!("{MATERIAL}{}", material.name))?))
        });
        let painted: Vec<_> = painted.collect();
        for at in weights.rect().points().take_while(|_| !painted.is_empty()) {
            let mut later: f32 = painted.iter().map(|(_, paint)| f32::from(paint[at][1])).sum();
            for (material, opacity) in painted
                .iter()
                .map(|(material, paint)| (*material, f32::from(paint[at][1])))
                .filter(|(_, opacity)| *opacity > 0.0)
            {
                later -= opacity;
                weights[at] = weights[at].covered(material, opacity / (255.0 - later).max(opacity));
            }
        }
    }

    pub(crate) fn decode(grid: &Grid, sector: [i32; 2], bytes: &[u8], file: &Path) -> Result<Self> {
        let format = &PAINT.format;
        let (stated, channels): ([i32; 2], BTreeMap<String, Vec<u8>>) =
            EditGrid::decode_for(grid, format, bytes, file)?;
        if stated != sector {
            return Err(format.damaged(file, "it holds another sector than its name says"));
        }
        let maps = channels.into_iter().map(|(name, bytes)| {
            Ok((
                name,
                decode_map(&bytes, Rect::of_sector(sector))
                    .map_err(|error| format.damaged(file, error))?,
            ))
        });
        maps.collect::<Result<_>>().map(Self)
    }

    /// The names of the channels in a file, without unpacking them.
    pub(crate) fn channel_names(bytes: &[u8], file: &Path) -> Result<Vec<String>> {
        let (_grid, contents) = EditGrid::decode(&PAINT.format, bytes, file)?;
        let (_sector, channels): ([i32; 2], BTreeMap<String, &[u8]>) = contents;
        Ok(channels.into_keys().collect())
    }

    /// A sector with no paint has no file.
    pub fn encode(&self, grid: &Grid, sector: [i32; 2]) -> Option<Vec<u8>> {
        let used =
            self.0.iter().filter(|(_, map)| map.values().iter().any(|[_, opacity]| *opacity > 0));
        let channels: BTreeMap<_, _> = used.map(|(name, map)| (name, encode_map(map))).collect();
        (!channels.is_empty()).then(|| Self::encode_channels(grid, sector, &channels))
    }

    /// The bytes of a sector's file that has these packed channels.
    pub(crate) fn encode_channels(
        grid: &Grid,
        sector: [i32; 2],
        channels: &BTreeMap<&String, Vec<u8>>,
    ) -> Vec<u8> {
        PAINT.format.encode(&(EditGrid::of(grid), (sector, channels))).0
    }

    /// Lays `value` over some samples of a sector, or with `None` takes paint off.
    fn coat(&mut self, channel: &str, value: Option<f32>, weights: &Raster<f32>) {
        let whole = Rect::of_sector(weights.rect().sectors().first);
        self.0.entry(channel.to_owned()).or_insert_with(|| Raster::filled(whole, [0; 2]));
        let covers_others = channel.starts_with(MATERIAL) && value.is_some();
        for (name, map) in self
            .0
            .iter_mut()
            .filter(|(name, _)| *name == channel || covers_others && name.starts_with(MATERIAL))
        {
            let value = value.filter(|_| name == channel);
            map.merge(weights, |texel, weight| {
                let ([old, opacity], laid) =
                    (texel.map(f32::from), value.map_or(0.0, |_| 255.0 * weight));
                let total = opacity * (1.0 - weight) + laid;
                *texel = if total < 0.5 {
                    [0; 2]
                } else {
                    [mix(old, 255.0 * value.unwrap_or(0.0), laid / total), total]
                        .map(|byte| (byte + 0.5) as u8)
                };
            });
        }
    }
}

impl SourceWorld {
    pub(crate) fn sector_paint(&self, sector: [i32; 2]) -> Result<Paint> {
        self.read_paint(&PAINT, sector)
    }

    pub(crate) fn sector_holes(&self, sector: [i32; 2]) -> Result<Paint> {
        self.read_paint(&HOLES, sector)
    }

    /// The painted holes, as stamps. Each fades out over one sample past its edge, so neighbours add up with no seam.
    #[doc(hidden)]
    pub fn holes(&self) -> Result<Vec<(Placement, Stamp)>> {
        let (grid, mut stamps) = (self.grid(), Vec::new());
        let side = ((f64::from(Stamp::MAX_SIZE) / grid.spacing) as i32 - 2).clamp(1, SECTOR_CELLS);
        for sector in self.files.list(HOLES.folder)?.iter().filter_map(|path| HOLES.sector(path)) {
            let Some(map) = self.sector_holes(sector)?.into_holes(HOLE) else { continue };
            let mut blocks: BTreeMap<[i32; 2], Rect> = BTreeMap::new();
            for at in map.rect().points().filter(|&at| map[at] > 0) {
                let one = Rect { first: at, last: at };
                blocks
                    .entry(at.map(|index| index.div_euclid(side)))
                    .and_modify(|rect| *rect = rect.union(&one))
                    .or_insert(one);
            }
            for rect in blocks.into_values() {
                let texels = Raster::from_fn(rect.grown(1), |at| {
                    [if rect.contains(at) { map[at] } else { 0 }, 0, 0, 0]
                });
                let [width, height] =
                    [texels.rect().width(), texels.rect().height()].map(|side| side as u32);
                let painting = Painting::new(width, height, texels.values().as_flattened())
                    .expect("a sector is smaller than a painting may be");
                let size = (DVec2::new(width.into(), height.into()) * grid.spacing).as_vec2();
                let middle = DVec2::from(grid.position(rect.first))
                    .midpoint(grid.position(rect.last).into());
                stamps.push((
                    Placement::at(DVec3::new(middle.x, 0.0, middle.y)),
                    Stamp::new(Shape::Painted {
                        size,
                        painting,
                        channels: [Some(Effect::Hole), None, None, None],
                    }),
                ));
            }
        }
        Ok(stamps)
    }

    /// The channels in a sector's file of paint, holes or maps. There are none if it has no file.
    pub fn read_paint(&self, shelf: &Shelf, sector: [i32; 2]) -> Result<Paint> {
        let path = shelf.path(sector);
        self.files.read(&path)?.map_or(Ok(Paint::default()), |bytes| {
            Paint::decode(self.grid(), sector, &bytes, &self.folder().join(path))
        })
    }

    /// What is painted or imported over `rect`.
    #[doc(hidden)]
    pub fn paint(&self, rect: Rect) -> Result<Paint> {
        let mut all = Paint::default();
        for sector in rect.sectors().points() {
            for (name, map) in
                self.sector_paint(sector)?.over(self.read_paint(&MAPS, sector)?, self).0
            {
                all.0.entry(name).or_insert_with(|| Raster::filled(rect, [0; 2])).paste(&map);
            }
        }
        Ok(all)
    }
}

/// A round dab of [`paint`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stroke {
    /// That of a material or a vegetation layer.
    pub name: String,
    /// Its x and z.
    pub at: [f64; 2],
    /// In metres. It fades out over the last fifth.
    pub radius: f64,
    /// From 0 to 1: a layer's probability, or how much of the ground a material covers.
    pub strength: f32,
    /// Whether it takes the name's paint off instead, and leaves the place to the rules.
    pub unpaints: bool,
}

impl Stroke {
    /// At full strength.
    pub fn new(name: &str, at: [f64; 2], radius: f64) -> Self {
        Self { name: name.to_owned(), at, radius, strength: 1.0, unpaints: false }
    }
}

/// Paints a material or a vegetation layer onto the world in `folder`.
pub fn paint(folder: &Path, stroke: &Stroke) -> Result<()> {
    change(folder, |draft| draft.stroke(stroke))
}

impl Draft {
    /// What [`paint`] does.
    pub fn stroke(&mut self, stroke: &Stroke) -> Result<()> {
        if !(0.0..=1.0).contains(&stroke.strength) {
            return Err(Error::new(
                self.world().folder(),
                format!("a strength of {} is not from 0 to 1", stroke.strength),
                "give another --strength",
            ));
        }
        let is_material =
            self.world().materials().iter().any(|material| material.name == stroke.name);
        let mut brush = Brush { falloff: 0.2, ..Brush::new(stroke.at, stroke.radius) };
        if is_material && !stroke.unpaints {
            brush.strength = stroke.strength;
        }
        brush.check(self.world())?;
        self.paint(&stroke.name, &brush, (!stroke.unpaints).then_some(stroke.strength))
    }

    /// Paints a material, or a vegetation layer's `probability`. With `None` it takes that name's paint off.
    pub fn paint(&mut self, name: &str, brush: &Brush, probability: Option<f32>) -> Result<()> {
        let world = self.world();
        let materials = world.materials().iter().map(|material| (MATERIAL, material.name.as_str()));
        let names = materials
            .chain(world.vegetation().iter().map(|layer| (VEGETATION, layer.name.as_str())));
        let (kind, _) = names.clone().find(|(_, known)| *known == name).ok_or_else(|| {
            let help = suggestion(name, names.map(|(_, name)| name));
            Error::new(
                world.folder(),
                format!("there is no material or vegetation layer `{name}`"),
                help,
            )
        })?;
        self.coat(
            &PAINT,
            &format!("{kind}{name}"),
            brush,
            probability.map(|value| if kind == MATERIAL { 1.0 } else { value }),
        )
    }

    /// Notes that a command has changed the ground over `samples`, so that a preview bakes it again.
    pub fn mark_dirty(&mut self, samples: Rect) {
        self.dabbed.push(samples);
    }

    /// Takes the ground away within a brush's outline, or puts it back.
    pub(crate) fn paint_holes(&mut self, brush: &Brush, is_hole: bool) -> Result<()> {
        // An edge that is two samples wide and half done at the outline keeps that outline smooth.
        let radius = brush.radius + self.world().grid().spacing;
        let falloff = (2.0 * self.world().grid().spacing / radius).min(1.0) as f32;
        self.coat(
            &HOLES,
            HOLE,
            &Brush { radius, falloff, strength: 1.0, ..brush.clone() },
            is_hole.then_some(1.0),
        )
    }

    fn coat(
        &mut self,
        shelf: &Shelf,
        channel: &str,
        brush: &Brush,
        value: Option<f32>,
    ) -> Result<()> {
        let world = self.world();
        let Some(samples) = brush.samples(world.grid()) else { return Ok(()) };
        let files = samples.sectors().points().collect::<Vec<_>>().into_par_iter().map(|sector| {
            let (mut paint, part) = (
                world.read_paint(shelf, sector)?,
                Rect::of_sector(sector).intersection(&samples).unwrap_or(samples),
            );
            // Taking paint off would leave an imported hole open.
            let value = value.or(paint.0.contains_key(IMPORTED_HOLE).then_some(0.0));
            paint.coat(channel, value, &brush.weights(world.grid(), part));
            Ok((shelf.path(sector), paint.encode(world.grid(), sector)))
        });
        files
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .for_each(|(path, bytes)| self.write(&path, bytes));
        self.dabbed.push(samples);
        Ok(())
    }
}
