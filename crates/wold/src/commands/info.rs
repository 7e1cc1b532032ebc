//! `wold info`.

use std::io::{Write, stdout};
use std::path::Path;

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::json;
use wold_bake::Focus;
use wold_core::Grid;

use super::print_json;
use crate::on_demand::{OnError, WorldToRead};
use crate::switches::SwitchArgs;

/// Prints a world's size, heights, contents and baked bytes.
pub(super) fn run(world: &Path, as_json: bool, switches: &SwitchArgs) -> Result<()> {
    let mut source = WorldToRead::open(world, OnError::Warn)?;
    let focus = Focus { has_distant_ground: true, has_whole_level: true, ..Focus::default() };
    let world = switches.apply(source.read(&focus)?)?;
    let is_baked = !source.is_on_demand();
    let manifest = world.manifest();
    let grid = &manifest.grid;
    let [low, high] = manifest.height_range;
    let [x, z] = grid.position(grid.samples.first);
    let sectors = grid.tiles(0).area();
    let total_bytes = manifest.data_bytes + manifest.encode().len() as u64;
    let materials: Vec<&str> =
        manifest.materials.iter().map(|material| material.name.as_str()).collect();
    let layers: Vec<&str> =
        world.vegetation_layers()?.iter().map(|layer| layer.name.as_str()).collect();
    if as_json {
        return print_json(&json!({
            "size_m": grid.size(),
            "origin_m": [x, z],
            "spacing_m": grid.spacing,
            "height_range_m": [low, high],
            "sectors": sectors,
            "objects": manifest.object_count(),
            "zones": manifest.zone_count(),
            "materials": materials,
            "vegetation": layers,
            "instances": is_baked.then(|| manifest.instance_count()),
            "switches": manifest.switches(),
            "bytes": is_baked.then(|| json!({"heights": manifest.height_bytes, "total": total_bytes})),
            "credits": manifest.credits,
        }));
    }

    let mut out = stdout().lock();
    writeln!(out, "size        {}", extent(grid))?;
    writeln!(out, "north-west  {x},{z}")?;
    if is_baked {
        writeln!(out, "heights     {low:.3} to {high:.3} m")?;
    } else {
        writeln!(out, "heights     about {low:.0} to {high:.0} m")?;
    }
    writeln!(out, "sectors     {sectors}")?;
    writeln!(out, "objects     {} in {} zones", manifest.object_count(), manifest.zone_count())?;
    writeln!(out, "materials   {}", materials.join(", "))?;
    if !layers.is_empty() {
        let instances =
            is_baked.then(|| format!(", with {} instances stored", manifest.instance_count()));
        writeln!(out, "vegetation  {}{}", layers.join(", "), instances.unwrap_or_default())?;
    }
    if !manifest.switched.is_empty() {
        writeln!(out, "switches    {}", Vec::from_iter(manifest.switches()).join(", "))?;
    }
    for credit in &manifest.credits {
        writeln!(out, "credit      {credit}")?;
    }
    if !is_baked {
        return Ok(writeln!(out, "baked       not yet: `wold bake` makes all of it")?);
    }
    let total = HumanBytes(total_bytes);
    let heights = HumanBytes(manifest.height_bytes);
    writeln!(out, "baked       {total}, with {heights} of finest heights")?;
    Ok(())
}

/// A world's size, to the millimetre, and its spacing, in words.
pub(super) fn extent(grid: &Grid) -> String {
    let [x, z] = grid.size().map(|metres| (metres * 1e3).round() / 1e3);
    format!("{x} by {z} m, with {} m between samples", grid.spacing)
}
