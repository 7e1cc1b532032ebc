//! The commands that paint with a brush.

use std::path::Path;

use rayon::prelude::*;
use wold_core::noise::mix;
use wold_core::{Error, Raster, Rect, Result};

use super::{Paint, round_to_byte, sector_around};
use crate::diagnostics::suggestion;
use crate::editing::{Brush, Draft, change};
use crate::paint_channels::{HOLE, IMPORTED_HOLE, MATERIAL, VEGETATION};
use crate::sector::{HOLES, PAINT, SectorFolder};

/// The share of a [`Stroke`]'s radius over which it fades out.
const STROKE_FALLOFF: f32 = 0.2;

/// A round dab of [`paint`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stroke {
    /// The name of a material or a vegetation layer.
    pub name: String,
    /// The x and z of the dab's centre.
    pub at: [f64; 2],
    /// The dab's radius, in metres. It fades out over the last fifth.
    pub radius: f64,
    /// From 0 to 1: a layer's probability, or how much of the ground a material covers.
    pub strength: f32,
    /// Whether it takes the name's paint off instead, and leaves the place to the rules.
    pub unpaints: bool,
}

impl Stroke {
    /// A dab at full strength.
    pub fn new(name: &str, at: [f64; 2], radius: f64) -> Self {
        Self { name: name.to_owned(), at, radius, strength: 1.0, unpaints: false }
    }
}

/// Paints a material or a vegetation layer onto the world in `folder`, and saves it.
pub fn paint(folder: &Path, stroke: &Stroke) -> Result<()> {
    change(folder, |draft| draft.stroke(stroke))
}

impl Draft {
    /// Paints one round dab of a material or a vegetation layer.
    pub fn stroke(&mut self, stroke: &Stroke) -> Result<()> {
        let world = self.world();
        if !(0.0..=1.0).contains(&stroke.strength) {
            let cause = format!("a strength of {} is not from 0 to 1", stroke.strength);
            return Err(Error::new(world.folder(), cause, "give another --strength"));
        }
        let mut brush = Brush { falloff: STROKE_FALLOFF, ..Brush::new(stroke.at, stroke.radius) };
        let is_material = world.materials().iter().any(|material| material.name == stroke.name);
        if is_material && !stroke.unpaints {
            brush.strength = stroke.strength;
        }
        brush.check(world)?;
        let probability = if stroke.unpaints { None } else { Some(stroke.strength) };
        self.paint(&stroke.name, &brush, probability)
    }

    /// Paints a material, or a vegetation layer's `probability`. `None` takes that name's paint off.
    pub fn paint(&mut self, name: &str, brush: &Brush, probability: Option<f32>) -> Result<()> {
        let world = self.world();
        let materials = world.materials().iter().map(|material| material.name.as_str());
        let layers = world.vegetation().iter().map(|layer| layer.name.as_str());
        if materials.clone().any(|material| material == name) {
            // A material has no value of its own: only the brush decides how much it covers.
            self.dab(&PAINT, &format!("{MATERIAL}{name}"), brush, probability.and(Some(1.0)))
        } else if layers.clone().any(|layer| layer == name) {
            self.dab(&PAINT, &format!("{VEGETATION}{name}"), brush, probability)
        } else {
            let cause = format!("there is no material or vegetation layer `{name}`");
            Err(Error::new(world.folder(), cause, suggestion(name, materials.chain(layers))))
        }
    }

    /// Notes that a command has changed the ground over `samples`, so that a preview bakes it again.
    pub fn mark_dirty(&mut self, samples: Rect) {
        self.dabbed.push(samples);
    }

    /// Takes the ground away within a brush's outline, or puts it back.
    pub(crate) fn paint_holes(&mut self, brush: &Brush, is_hole: bool) -> Result<()> {
        // An edge that is two samples wide and half done at the outline keeps that outline smooth.
        let spacing = self.world().grid().spacing;
        let radius = brush.radius + spacing;
        let falloff = (2.0 * spacing / radius).min(1.0) as f32;
        let brush = Brush { radius, falloff, strength: 1.0, ..brush.clone() };
        self.dab(&HOLES, HOLE, &brush, is_hole.then_some(1.0))
    }

    /// Paints `value` into a channel of each sector that a brush reaches. `None` takes paint off.
    fn dab(
        &mut self,
        folder: &SectorFolder,
        channel: &str,
        brush: &Brush,
        value: Option<f32>,
    ) -> Result<()> {
        let world = self.world();
        let grid = world.grid();
        let Some(samples) = brush.samples(grid) else { return Ok(()) };
        let sectors: Vec<[i32; 2]> = samples.sectors().points().collect();
        let files = sectors.into_par_iter().map(|sector| {
            let mut paint = world.read_paint(folder, sector)?;
            // Taking paint off would leave an imported hole open, so it is painted shut instead.
            let has_imported_holes = paint.0.contains_key(IMPORTED_HOLE);
            let value = if value.is_none() && has_imported_holes { Some(0.0) } else { value };
            let part = Rect::of_sector(sector).intersection(&samples).unwrap_or(samples);
            paint.dab(channel, value, &brush.weights(grid, part));
            Ok((folder.path(sector), paint.encode(grid, sector)))
        });
        for (path, bytes) in files.collect::<Result<Vec<_>>>()? {
            self.write(&path, bytes);
        }
        self.mark_dirty(samples);
        Ok(())
    }
}

impl Paint {
    /// Paints `value` into a channel of one sector, by a brush's `weights`. `None` takes paint off.
    fn dab(&mut self, channel: &str, value: Option<f32>, weights: &Raster<f32>) {
        self.channel_or_clear(channel, sector_around(weights.rect()))
            .merge(weights, |texel, weight| blend(texel, value, weight));

        // A material takes its share of the ground from the other materials.
        if channel.starts_with(MATERIAL) && value.is_some() {
            for (name, map) in &mut self.0 {
                if name.starts_with(MATERIAL) && name != channel {
                    map.merge(weights, |texel, weight| blend(texel, None, weight));
                }
            }
        }
    }
}

/// Replaces the share `weight` of a texel by opaque paint of `value`, or with `None` by nothing.
fn blend(texel: &mut [u8; 2], value: Option<f32>, weight: f32) {
    let [old_value, old_opacity] = texel.map(f32::from);
    let added = if value.is_some() { 255.0 * weight } else { 0.0 };
    let opacity = old_opacity * (1.0 - weight) + added;
    *texel = if opacity < 0.5 {
        [0; 2]
    } else {
        let value = mix(old_value, 255.0 * value.unwrap_or(0.0), added / opacity);
        [value, opacity].map(round_to_byte)
    };
}
