//! `wold deps`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{Write, stdout};
use std::path::Path;

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::{Value, json};
use wold_bake::Focus;
use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, closest_word};
use wold_format::{Catalogue, ZoneFile, ZoneInfo};

use super::print_json;
use crate::on_demand::{OnError, WorldToRead};

/// How many digits of an id the table shows.
const SHORT_ID_LENGTH: usize = 8;

/// A resource that some zones need.
struct Dependency {
    id: ContentId,
    /// How many objects in those zones use it.
    uses: u64,
}

/// Lists what the zone with a name needs, or with `None` what all zones do.
pub(super) fn run(folder: &Path, zone: Option<&str>, as_json: bool) -> Result<()> {
    let mut source = WorldToRead::open(folder, OnError::Fail)?;
    let world = source.read(&Focus { has_whole_level: true, ..Focus::default() })?;
    let catalogue = world.catalogue()?;
    let zones = match zone {
        Some(name) => std::slice::from_ref(find_zone(folder, &catalogue, name)?),
        None => &catalogue.zones[..],
    };
    let dependencies = in_load_order(&world, &catalogue, zones)?;
    if as_json {
        print_json(&to_json(&catalogue, zones, &dependencies))
    } else {
        print_table(&catalogue, zones, &dependencies)
    }
}

fn find_zone<'a>(folder: &Path, catalogue: &'a Catalogue, name: &str) -> Result<&'a ZoneInfo> {
    if let Some(index) = catalogue.zone(name) {
        return Ok(&catalogue.zones[index]);
    }
    let help = match closest_word(name, catalogue.zones.iter().map(|zone| zone.name.as_str())) {
        Some(word) => format!("did you mean `{word}`?"),
        None => "leave the name out to list all zones".to_owned(),
    };
    Err(Error::new(folder, format!("there is no zone `{name}`"), help).into())
}

/// The resources of some zones, the most used first. One zone keeps the order that it was baked with.
fn in_load_order(
    world: &BakedWorld,
    catalogue: &Catalogue,
    zones: &[ZoneInfo],
) -> Result<Vec<Dependency>> {
    let mut dependencies = Vec::new();
    let mut indices = BTreeMap::new();
    for zone in zones {
        for (id, uses) in world.read::<ZoneFile>(zone.file.0)?.resources {
            if !catalogue.resources.contains_key(&id) {
                continue;
            }
            let index = *indices.entry(id).or_insert_with(|| {
                dependencies.push(Dependency { id, uses: 0 });
                dependencies.len() - 1
            });
            dependencies[index].uses += u64::from(uses);
        }
    }
    // The sort is stable, so ties stay in the order in which they were met.
    dependencies.sort_by_key(|dependency| Reverse(dependency.uses));
    Ok(dependencies)
}

fn to_json(catalogue: &Catalogue, zones: &[ZoneInfo], dependencies: &[Dependency]) -> Value {
    let zones = zones.iter().map(|zone| json!({"name": zone.name, "objects": zone.objects}));
    let resources = dependencies.iter().map(|Dependency { id, uses }| {
        let resource = &catalogue.resources[id];
        let needs: Vec<String> = resource.needs.iter().map(ContentId::to_string).collect();
        json!({
            "id": id.to_string(),
            "kind": resource.label(),
            "name": resource.name,
            "bytes": resource.bytes,
            "uses": uses,
            "needs": needs,
        })
    });
    json!({"zones": zones.collect::<Value>(), "resources": resources.collect::<Value>()})
}

fn print_table(
    catalogue: &Catalogue,
    zones: &[ZoneInfo],
    dependencies: &[Dependency],
) -> Result<()> {
    let mut out = stdout().lock();
    for zone in zones {
        writeln!(out, "zone {} has {} objects", zone.name, zone.objects)?;
    }
    writeln!(out, "\nid        kind           bytes    uses  name, and what it needs")?;
    let mut total = 0;
    for Dependency { id, uses } in dependencies {
        let resource = &catalogue.resources[id];
        let kind = resource.label();
        let bytes = HumanBytes(resource.bytes).to_string();
        write!(out, "{}  {kind:8}  {bytes:>10}  {uses:>6}  {}", short_id(id), resource.name)?;
        if !resource.needs.is_empty() {
            let needs: Vec<String> = resource.needs.iter().map(short_id).collect();
            write!(out, " -> {}", needs.join(" "))?;
        }
        writeln!(out)?;
        total += resource.bytes;
    }
    writeln!(out, "{:18}  {:>10}", "in all", HumanBytes(total).to_string())?;
    Ok(())
}

fn short_id(id: &ContentId) -> String {
    id.to_string()[..SHORT_ID_LENGTH].to_owned()
}
