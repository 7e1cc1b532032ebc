//! The commands that only read: `export`, `check`, `info` and `height`.

use std::io::{BufRead, Write, stdin, stdout};
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::json;
use wold_baked::BakedWorld;
use wold_core::{Error, Grid, Raster, Rect};
use wold_elevation::Export;
use wold_format::MANIFEST_FILE;
use wold_source::SourceWorld;

use crate::output::Output;
use crate::{args, open, values};

pub(super) fn export(args: &args::Export) -> Result<()> {
    let folder = open::folder(&args.world);
    let output = Output::new(&args.output, args.force).reading_world(folder).check()?;
    let region = |grid: &Grid| {
        args.region.map_or(Some(grid.samples), |region| samples_in(grid, region)).ok_or_else(|| {
            Error::new(
                folder,
                "the region holds none of the world's samples",
                "`wold info` says where it lies",
            )
        })
    };
    if !args.names.is_empty()
        || args.output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("glb"))
    {
        let world = open::faultless(folder)?;
        let samples = region(&world.manifest().grid)?;
        if args.names.is_empty() {
            wold_bake::export_glb(&world, samples, &output)?;
        } else {
            wold_bake::export_map(&world, samples, &args.names, &output)?;
        }
        return Ok(writeln!(stdout(), "{}", args.output.display())?);
    }
    let write = |mut grid: Grid,
                 georeference,
                 heights: &dyn Fn(Rect) -> wold_core::Result<Raster<i32>>|
     -> Result<()> {
        grid.samples = region(&grid)?;
        let range = wold_elevation::export(
            &output,
            &Export { grid, georeference, range: args.range, heights },
        )?;
        if let Some([low, high]) = range {
            let (width, height) = (grid.samples.width(), grid.samples.height());
            eprintln!(
                "to import it again: --size {width}x{height} --spacing {} --range {low},{high}",
                grid.spacing
            );
        }
        Ok(writeln!(stdout(), "{}", args.output.display())?)
    };
    if open::is_baked(folder) {
        let world = BakedWorld::open(folder)?;
        write(world.manifest().grid, None, &|rect| world.heights(rect))
    } else {
        let world = SourceWorld::open(folder)?;
        let _no_saves = world.lock_for_reading();
        write(*world.grid(), world.georeference(), &|rect| world.heights(rect))
    }
}

fn samples_in(grid: &Grid, [x, z, other_x, other_z]: [f64; 4]) -> Option<Rect> {
    let first =
        grid.to_samples([x.min(other_x), z.min(other_z)]).map(|index| (index - 1e-6).ceil() as i32);
    let last = grid
        .to_samples([x.max(other_x), z.max(other_z)])
        .map(|index| (index + 1e-6).floor() as i32);
    Rect { first, last }.intersection(&grid.samples)
}

pub(super) fn check(world: &Path) -> Result<()> {
    let folder = open::folder(world);
    let (mut faults, baked) = if open::is_baked(folder) {
        (Vec::new(), folder.to_owned())
    } else {
        (wold_bake::check(folder, &crate::command_line::bake_steps()), open::bake_folder(folder))
    };
    let source_has_errors = !faults.is_empty();
    super::team::remind(folder);
    faults.extend(super::team::unsettled(folder));
    if baked.join(MANIFEST_FILE).exists() {
        match BakedWorld::open(baked) {
            Ok(world) => {
                // The bake's record would only repeat the source's errors.
                let repeated = if source_has_errors { world.recorded_errors() } else { Vec::new() };
                faults.extend(world.check().into_iter().filter(|error| !repeated.contains(error)));
            }
            Err(error) => faults.push(error),
        }
    }
    for same in wold_source::duplicate_assets(folder)? {
        eprintln!(
            "warning: these duplicate assets should be one: {}\n  help: name the first everywhere, and delete the rest",
            same.join(", ")
        );
    }
    faults.iter().for_each(|fault| eprintln!("error: {fault}"));
    match faults.len() {
        0 => eprintln!("{} has no faults", folder.display()),
        1 => bail!("{} has 1 fault", folder.display()),
        count => bail!("{} has {count} faults", folder.display()),
    }
    Ok(())
}

pub(super) fn info(world: &Path, as_json: bool) -> Result<()> {
    let world = open::baked(world)?;
    let manifest = world.manifest();
    let (grid, [low, high]) = (&manifest.grid, manifest.height_range);
    let [x, z] = grid.position(grid.samples.first);
    let sectors = grid.tiles(0).area();
    let total = manifest.data_bytes + manifest.encode().len() as u64;
    let materials: Vec<&str> =
        manifest.materials.iter().map(|material| material.name.as_str()).collect();
    let layers: Vec<&str> = world.layers()?.iter().map(|layer| layer.name.as_str()).collect();
    let mut out = stdout().lock();
    if as_json {
        let document = json!({
            "size_m": grid.size(),
            "origin_m": [x, z],
            "spacing_m": grid.spacing,
            "height_range_m": [low, high],
            "sectors": sectors,
            "objects": manifest.object_count(), "zones": manifest.zone_count(),
            "materials": materials,
            "vegetation": layers, "instances": manifest.instance_count(),
            "bytes": {"heights": manifest.height_bytes, "total": total},
        });
        return Ok(writeln!(out, "{document:#}")?);
    }
    let bytes = indicatif::HumanBytes;
    writeln!(out, "size        {}", super::make::extent(grid))?;
    writeln!(out, "north-west  {x},{z}")?;
    writeln!(out, "heights     {low:.3} to {high:.3} m")?;
    writeln!(out, "sectors     {sectors}")?;
    writeln!(out, "objects     {} in {} zones", manifest.object_count(), manifest.zone_count())?;
    writeln!(out, "materials   {}", materials.join(", "))?;
    if !layers.is_empty() {
        writeln!(
            out,
            "vegetation  {}, with {} instances stored",
            layers.join(", "),
            manifest.instance_count()
        )?;
    }
    Ok(writeln!(
        out,
        "baked       {}, with {} of finest heights",
        bytes(total),
        bytes(manifest.height_bytes)
    )?)
}

pub(super) fn height(world: &Path, positions: &[[f64; 2]]) -> Result<()> {
    let world = open::baked(world)?;
    let mut out = stdout().lock();
    let mut answer = |position: [f64; 2]| -> Result<()> {
        let height = world.terrain().height(position.into());
        // A parent's answer would pass for the true height.
        if let Some(fault) = world.take_faults().pop() {
            return Err(fault.into());
        }
        let lack = if height.is_none() && world.terrain().is_hole(position.into()) {
            "hole"
        } else {
            "outside"
        };
        let text = height.map_or(lack.to_owned(), |height| format!("{height:.3}"));
        Ok(writeln!(out, "{}", if text == "-0.000" { "0.000" } else { &text })?)
    };
    if !positions.is_empty() {
        return positions.iter().copied().try_for_each(answer);
    }
    for (index, line) in stdin().lock().split(b'\n').enumerate() {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            let fault = |cause: String| {
                Error::new("standard input", cause, "write one X,Z on each line").at_line(index + 1)
            };
            answer(values::numbers(line).map_err(fault)?)?;
        }
    }
    Ok(())
}
