//! Weights, densities, colour and holes as the bake has them, in a PNG.

use std::path::Path;

use rayon::prelude::*;
use wold_baked::{Area, BakedWorld};
use wold_core::{Error, Raster, Rect, Result};
use wold_source::imports::Channel;

use super::Sector;

/// Writes a pixel for each of `samples`, with a channel for each of `names` and three for `color`.
pub fn export_map(world: &BakedWorld, samples: Rect, names: &[String], file: &Path) -> Result<()> {
    let known = [
        world.manifest().materials.iter().map(|material| &*material.name).collect(),
        world.layers()?.iter().map(|layer| &*layer.name).collect(),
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
    wold_elevation::export_png(file, samples, if width == 2 { 3 } else { width }, &|band| {
        let parts: Vec<Rect> = band
            .sectors()
            .points()
            .filter_map(|sector| Rect::of_sector(sector).intersection(&band))
            .collect();
        let mut all = Raster::filled(band, [0; 4]);
        parts
            .into_par_iter()
            .map(|part| texels(world, part, &channels))
            .collect::<Result<Vec<_>>>()?
            .iter()
            .for_each(|part| all.paste(part));
        world.take_faults().pop().map_or(Ok(all), Err)
    })
}

fn texels(world: &BakedWorld, part: Rect, channels: &[Channel]) -> Result<Raster<[u8; 4]>> {
    let (grid, sector, terrain) =
        (&world.manifest().grid, Sector::at(world, part.first)?, world.terrain());
    let field = world
        .field(Area::new(grid.position(part.first).into(), grid.position(part.last).into()))?;
    Ok(Raster::from_fn(part, |at| {
        let (mut texel, mut next, position) = ([0; 4], 0, grid.position(at).into());
        for &channel in channels {
            let share = match channel {
                Channel::Material(material) => sector
                    .weights(at)
                    .shares()
                    .iter()
                    .filter(|(index, _)| *index == material)
                    .map(|(_, share)| share)
                    .sum(),
                Channel::Vegetation(layer) => field.probability(layer, position),
                Channel::Holes => terrain.is_hole(position).into(),
                Channel::Color | Channel::Unused => 0.0_f32,
            };
            match channel {
                Channel::Color => texel[next..next + 3]
                    .copy_from_slice(&sector.color(at).to_array().map(wold_mesh::to_srgb)),
                _ => texel[next] = (255.0 * share + 0.5) as u8,
            }
            next += channel.width();
        }
        texel
    }))
}
