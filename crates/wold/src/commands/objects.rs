//! The commands about objects: `place`, `stamp`, `remove` and `deps`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{Write, stdout};
use std::path::Path;

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::{Value, json};
use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, ObjectId, closest_word};
use wold_format::{Catalogue, ZoneFile, ZoneInfo};
use wold_source::editing::Draft;
use wold_source::layers::{NewObject, NewStamp, layer_of};

use super::team;
use crate::{args, open};

pub(super) fn place(args: &args::Place) -> Result<()> {
    let mut new = NewObject::new(&args.model, args.at.0);
    (new.height, new.yaw, new.scale) = (args.at.1, args.yaw, args.scale);
    (new.layer, new.zone) = (args.layer.clone(), args.zone.clone());
    add_to_layer(&args.world, &args.layer, |draft| draft.place(&new))
}

pub(super) fn stamp(args: &args::Stamp) -> Result<()> {
    let mut new = NewStamp::new(args.at, args.radius);
    (new.soft, new.depth, new.level, new.tint) = (args.soft, args.depth, args.level, args.tint);
    (new.hole, new.material, new.layer) = (args.hole, args.material.clone(), args.layer.clone());
    add_to_layer(&args.world, &args.layer, |draft| draft.stamp(&new))
}

/// Runs a command that adds to a layer, prints the new id, and says which files were split for it.
pub(super) fn add_to_layer(
    world: &Path,
    layer: &str,
    add: impl FnOnce(&mut Draft) -> wold_core::Result<ObjectId>,
) -> Result<()> {
    let (split_files, id) = team::change(world, |draft| {
        let oversized = draft.oversized_files(layer)?;
        Ok((oversized, add(draft)?))
    })?;
    for path in split_files {
        let layer = layer_of(&path);
        eprintln!("{path} had grown too large, and is now several files in layers/{layer}/");
    }
    Ok(writeln!(stdout(), "{id}")?)
}

pub(super) fn remove(world: &Path, id: &str) -> Result<()> {
    Ok(team::change(world, |draft| draft.remove_id(id))?)
}

pub(super) fn deps(folder: &Path, zone: Option<&str>, as_json: bool) -> Result<()> {
    let world = open::faultless(folder)?;
    let catalogue = world.catalogue()?;
    let zones = match zone {
        None => &catalogue.zones[..],
        Some(name) => {
            let index = catalogue.zone(name).ok_or_else(|| {
                let near =
                    closest_word(name, catalogue.zones.iter().map(|zone| zone.name.as_str()));
                let help = near.map_or("leave the name out to list all zones".into(), |word| {
                    format!("did you mean `{word}`?")
                });
                Error::new(folder, format!("there is no zone `{name}`"), help)
            })?;
            &catalogue.zones[index..=index]
        }
    };
    let resources = in_load_order(&world, &catalogue, zones)?
        .into_iter()
        .map(|(id, uses)| (id, uses, &catalogue.resources[&id]));
    let mut out = stdout().lock();
    if as_json {
        let resources = resources.map(|(id, uses, resource)| {
            let needs: Vec<String> = resource.needs.iter().map(ContentId::to_string).collect();
            json!({"id": id.to_string(), "kind": resource.label(), "name": resource.name, "bytes": resource.bytes, "uses": uses, "needs": needs})
        });
        let zones = zones.iter().map(|zone| json!({"name": zone.name, "objects": zone.objects}));
        return Ok(writeln!(
            out,
            "{:#}",
            json!({"zones": zones.collect::<Value>(), "resources": resources.collect::<Value>()})
        )?);
    }
    for zone in zones {
        writeln!(out, "zone {} has {} objects", zone.name, zone.objects)?;
    }
    writeln!(
        out,
        "\n{:8}  {:8}  {:>10}  {:>6}  name, and what it needs",
        "id", "kind", "bytes", "uses"
    )?;
    let mut total = 0;
    for (id, uses, resource) in resources {
        let short = |id: &ContentId| id.to_string()[..8].to_owned();
        let needs: String = resource.needs.iter().map(|need| format!(" {}", short(need))).collect();
        let (bytes, arrow) =
            (HumanBytes(resource.bytes).to_string(), if needs.is_empty() { "" } else { " ->" });
        writeln!(
            out,
            "{}  {:8}  {bytes:>10}  {uses:>6}  {}{arrow}{needs}",
            short(&id),
            resource.label(),
            resource.name
        )?;
        total += resource.bytes;
    }
    Ok(writeln!(out, "{:18}  {:>10}", "in all", HumanBytes(total).to_string())?)
}

/// Each resource with its uses. One zone keeps the order that it was baked with.
fn in_load_order(
    world: &BakedWorld,
    catalogue: &Catalogue,
    zones: &[ZoneInfo],
) -> Result<Vec<(ContentId, u64)>> {
    let mut all: BTreeMap<ContentId, (u64, usize)> = BTreeMap::new();
    for zone in zones {
        let listed = world.read::<ZoneFile>(zone.file.0)?.resources.into_iter();
        for (id, uses) in listed.filter(|(id, _)| catalogue.resources.contains_key(id)) {
            let first_seen = all.len();
            all.entry(id).or_insert((0, first_seen)).0 += u64::from(uses);
        }
    }
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by_key(|&(_, (uses, first_seen))| (Reverse(uses), first_seen));
    Ok(all.into_iter().map(|(id, (uses, _))| (id, uses)).collect())
}
