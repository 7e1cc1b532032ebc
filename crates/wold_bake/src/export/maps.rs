//! Weights, densities, colour and holes as the bake has them, in a PNG.

use std::path::Path;

use rayon::prelude::*;
use wold_baked::{Area, BakedWorld};
use wold_core::{Error, Raster, Rect, Result};
use wold_mesh::to_srgb;
use wold_source::imports::Channel;

use super::{SectorSurface, split_by_sector};

/// Writes a pixel for each of `samples`, with a channel for each of `names` and three for `color`.
pub fn export_map(world: &BakedWorld, samples: Rect, names: &[String], file: &Path) -> Result<()> {
    let known = [
        world.manifest().materials.iter().map(|material| &*material.name).collect(),
        world.vegetation_layers()?.iter().map(|layer| &*layer.name).collect(),
    ];
    let channels = Channel::parse_all(names, known, world.folder())?;
    let width: usize = channels.iter().map(|channel| channel.width()).sum();
    if width > 4 {
        return Err(Error::new(
            file,
            format!("these names take {width} channels, and an image has 4"),
            "write the rest to another file",
        ));
    }
    if !file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png")) {
        return Err(Error::new(file, "a map is written as a PNG", "end the name in .png"));
    }
    // Few programs show a second channel as anything but opacity.
    let png_channels = if width == 2 { 3 } else { width };
    wold_elevation::export_png(file, samples, png_channels, &|band| {
        read_band(world, band, &channels)
    })
}

/// The pixels of some rows of the image. Their sectors are read in parallel.
fn read_band(world: &BakedWorld, band: Rect, channels: &[Channel]) -> Result<Raster<[u8; 4]>> {
    let parts: Vec<Rect> = split_by_sector(band).collect();
    let parts: Vec<_> = parts
        .into_par_iter()
        .map(|part| read_pixels(world, part, channels))
        .collect::<Result<_>>()?;
    let mut pixels = Raster::filled(band, [0; 4]);
    for part in &parts {
        pixels.paste(part);
    }
    match world.take_faults().pop() {
        Some(error) => Err(error),
        None => Ok(pixels),
    }
}

/// The pixels for some samples of one sector.
fn read_pixels(world: &BakedWorld, samples: Rect, channels: &[Channel]) -> Result<Raster<[u8; 4]>> {
    let grid = &world.manifest().grid;
    let terrain = world.terrain();
    let surface = SectorSurface::at(world, samples.first)?;
    let area = Area::new(grid.position(samples.first).into(), grid.position(samples.last).into());
    let field = world.probability_field(area)?;
    let to_byte = |share: f32| (255.0 * share + 0.5) as u8;

    Ok(Raster::from_fn(samples, |sample| {
        let position = grid.position(sample).into();
        let mut pixel = [0; 4];
        let mut next = 0;
        for &channel in channels {
            match channel {
                Channel::Material(material) => {
                    let shares = surface.weights(sample).shares().into_iter();
                    let own = shares.filter(|&(index, _)| index == material);
                    pixel[next] = to_byte(own.map(|(_, share)| share).sum());
                }
                Channel::Vegetation(layer) => {
                    pixel[next] = to_byte(field.probability(layer, position))
                }
                Channel::Holes => pixel[next] = to_byte(terrain.is_hole(position).into()),
                Channel::Color => {
                    let color = surface.color(sample).to_array().map(to_srgb);
                    pixel[next..next + 3].copy_from_slice(&color);
                }
                Channel::Unused => {}
            }
            next += channel.width();
        }
        pixel
    }))
}
