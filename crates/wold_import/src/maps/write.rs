//! Writes resampled maps into the files of the sectors that they cover.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use wold_core::{Progress, Raster, Rect, Result};
use wold_source::imports::Channel;
use wold_source::paint_channels::{COLORS, IMPORTED_HOLE, MASK, VEGETATION, WEIGHT};
use wold_source::sector::{HOLES, MAPS};
use wold_source::{Paint, SourceWorld};

use super::read::{ResampledChannel, ResampledMaps};

/// Weights that add up to less than this are taken for none at all.
const MIN_WEIGHT: f32 = 0.5 / 255.0;

/// The channels of the two files of a sector that imports write to.
#[derive(Clone)]
struct SectorMaps {
    maps: Paint,
    holes: Paint,
}

/// One material's imported weight, from 0 to 1.
struct MaterialWeight<'a> {
    name: &'a str,
    values: Raster<f32>,
}

/// Applies `imports` in turn, and gives `write` the path and bytes of each file that changes.
///
/// The bytes are `None` for a file that is not needed any more.
pub(crate) fn write_sectors(
    world: &SourceWorld,
    imports: &[ResampledMaps],
    write: &(impl Fn(&str, Option<Vec<u8>>) -> Result<()> + Sync),
    progress: Progress,
) -> Result<()> {
    let sectors: BTreeSet<[i32; 2]> =
        imports.iter().flat_map(|import| import.samples.sectors().points()).collect();
    let done = AtomicU64::new(0);
    sectors.par_iter().try_for_each(|&sector| {
        let old = SectorMaps {
            maps: world.read_paint(&MAPS, sector)?,
            holes: world.read_paint(&HOLES, sector)?,
        };
        let mut new = old.clone();
        for import in imports {
            if let Some(rect) = Rect::of_sector(sector).intersection(&import.samples) {
                new.apply(world, import, rect)?;
            }
        }
        progress("saving", done.fetch_add(1, Ordering::Relaxed) + 1, sectors.len() as u64);

        for (folder, old, new) in [(MAPS, old.maps, new.maps), (HOLES, old.holes, new.holes)] {
            // Comparing contents leaves a file of an earlier format version as it is.
            let bytes = new.encode(world.grid(), sector);
            if bytes != old.encode(world.grid(), sector) {
                write(&folder.path(sector), bytes)?;
            }
        }
        Ok(())
    })
}

impl SectorMaps {
    /// Writes each channel of an import over `rect`, which is a part of this sector.
    fn apply(&mut self, world: &SourceWorld, import: &ResampledMaps, rect: Rect) -> Result<()> {
        let mut weights = Vec::new();
        for source in &import.channels {
            match source.channel {
                Channel::Material(index) => {
                    let name = &world.materials()[index].name;
                    weights.push(MaterialWeight { name, values: source.premultiplied(rect)? });
                }
                Channel::Vegetation(index) => {
                    let name = format!("{VEGETATION}{}", world.vegetation()[index].name);
                    let values = source.premultiplied(rect)?;
                    set_covered(&mut self.maps, &name, &values, |_, value| [to_byte(value), 255]);
                }
                Channel::Holes => {
                    set_opacity(&mut self.holes, IMPORTED_HOLE, &source.premultiplied(rect)?);
                }
                Channel::Color => self.set_color(source, rect)?,
                Channel::Unused => {}
            }
        }
        // One material alone is a mask over the others. Several are weights that replace them.
        match &weights[..] {
            [] => {}
            [mask] => set_opacity(&mut self.maps, &format!("{MASK}{}", mask.name), &mask.values),
            _ => self.set_weights(rect, &weights, import.is_partial),
        }
        Ok(())
    }

    fn set_color(&mut self, source: &ResampledChannel, rect: Rect) -> Result<()> {
        let opacity = source.read_opacity(rect)?;
        let to_srgb = if source.is_linear { wold_mesh::to_srgb } else { to_byte };
        for (name, canvas) in COLORS.iter().zip(&source.values) {
            let texel = |at, value| [to_srgb(value), to_byte(opacity[at])];
            set_covered(&mut self.maps, name, &canvas.read(rect)?, texel);
        }
        Ok(())
    }

    /// Replaces all earlier weights over `rect`, wherever the new ones' images reach.
    ///
    /// The weights are scaled to add up to 1. With `is_partial`, a smaller sum stays as it is.
    fn set_weights(&mut self, rect: Rect, weights: &[MaterialWeight], is_partial: bool) {
        // The scale is NaN where no image reaches.
        let scales = Raster::from_fn(rect, |at| {
            let known =
                weights.iter().map(|weight| weight.values[at]).filter(|value| !value.is_nan());
            match known.reduce(|sum, value| sum + value) {
                None => f32::NAN,
                Some(sum) if sum < MIN_WEIGHT => 0.0,
                Some(sum) => 255.0 / if is_partial { sum.max(1.0) } else { sum },
            }
        });
        for (name, map) in &mut self.maps.0 {
            if name.starts_with(WEIGHT) {
                map.merge(&scales, |texel, scale| {
                    *texel = if scale.is_nan() { *texel } else { [0; 2] }
                });
            }
        }

        // Rounding the running sum, and not each weight, keeps the sum of the bytes exact.
        let mut sums = Raster::filled(rect, 0.0_f32);
        for weight in weights {
            set_covered(
                &mut self.maps,
                &format!("{WEIGHT}{}", weight.name),
                &scales,
                |at, scale| {
                    let before = sums[at];
                    sums[at] += weight.values[at].max(0.0) * scale;
                    [0, (sums[at] + 0.5) as u8 - (before + 0.5) as u8]
                },
            );
        }
    }
}

impl ResampledChannel {
    fn read_opacity(&self, rect: Rect) -> Result<Raster<f32>> {
        let mut product = Raster::filled(rect, 1.0);
        for canvas in &self.opacities {
            product.merge(&canvas.read(rect)?, |product, opacity| *product *= opacity);
        }
        Ok(product)
    }

    /// The values of a channel that is not colour, times their opacity.
    fn premultiplied(&self, rect: Rect) -> Result<Raster<f32>> {
        let mut values = self.values[0].read(rect)?;
        values.merge(&self.read_opacity(rect)?, |value, opacity| *value *= opacity);
        Ok(values)
    }
}

/// Sets a channel of `paint` to the `texel` that each of `values` gives. Where a value is NaN, no
/// image reaches, and the channel stays as it was.
fn set_covered(
    paint: &mut Paint,
    name: &str,
    values: &Raster<f32>,
    mut texel: impl FnMut([i32; 2], f32) -> [u8; 2],
) {
    let old = paint.0.get(name);
    let texels = Raster::from_fn(values.rect(), |at| {
        if values[at].is_nan() { old.map_or([0; 2], |old| old[at]) } else { texel(at, values[at]) }
    });
    paint.set(name, &texels);
}

/// Sets a channel of `paint` to have `values` as its opacity.
fn set_opacity(paint: &mut Paint, name: &str, values: &Raster<f32>) {
    set_covered(paint, name, values, |_, value| [0, to_byte(value)]);
}

/// Rounds a value from 0 to 1 to the nearest of 256 levels.
fn to_byte(value: f32) -> u8 {
    (255.0 * value + 0.5) as u8
}
