//! Says in words how one version of a file differs from another.

use std::collections::BTreeSet;

use toml::{Table, Value};
use wold_core::{Result, TextFile};
use wold_merge::fields::{area, in_words, is_same, named};

use super::sheet::{Extent, Holds, Kind, Sheet};
use super::{Area, Version, is_text};
use crate::SourceWorld;

/// One thing that has changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// What happened.
    pub words: String,
    /// Where, if anywhere.
    pub area: Option<Area>,
    /// The ground whose height changed.
    pub square_metres: f64,
    /// The greatest of those changes.
    pub rise: f32,
    /// Whether it is to one thing in a list, such as an object.
    pub is_thing: bool,
}

fn change(words: String) -> Change {
    Change { words, ..Change::default() }
}

/// It is empty only if the versions are the same.
pub fn describe(world: &SourceWorld, path: &str, [old, new]: [Version; 2]) -> Result<Vec<Change>> {
    let table = |version: Version| {
        TextFile::decode(path.as_ref(), version.unwrap_or_default())
            .ok()?
            .text
            .parse::<Table>()
            .ok()
            .filter(|_| is_text(path))
    };
    let mut changes = Vec::new();
    if let Some(kind) = Sheet::kind(path) {
        changes = of_sector(world, kind, [old, new])?;
    } else if let Some((old, new)) = table(old).zip(table(new)) {
        changes = of_tables(&old, &new);
    }
    if changes.is_empty() && old != new {
        changes.push(change(
            match (old, new) {
                (None, _) => "added",
                (_, None) => "removed",
                _ if is_text(path) => "comments, order or layout changed",
                _ => "changed",
            }
            .into(),
        ));
    }
    Ok(changes)
}

fn of_sector(world: &SourceWorld, kind: Kind, [old, new]: [Version; 2]) -> Result<Vec<Change>> {
    let [old, new] = [Sheet::decode(world, kind, old)?, Sheet::decode(world, kind, new)?];
    let names: BTreeSet<&String> = old.channels.keys().chain(new.channels.keys()).collect();
    let each = names.into_iter().filter_map(|name| {
        let (before, after) = (old.channel(name), new.channel(name));
        let rise = |at| after[at].saturating_sub(before[at]);
        let changed = || old.rect.intersection(&new.rect).into_iter().flat_map(|rect| rect.points()).filter(|&at| rise(at) != 0);
        let extent = Extent::of(changed())?;
        let (square_metres, area) = (extent.square_metres(world), extent.area(world));
        if !kind.0.is_height() {
            let (name, middle) = (name.rsplit('/').next().unwrap_or(name), area[0].midpoint(area[1]));
            let what = if kind.0 == Holds::Holes { "holes changed".into() } else if kind.0 == Holds::Maps { format!("{name} imported") } else { format!("{name} repainted") };
            return Some(Change { area: Some(area), ..change(format!("{what} over {square_metres:.0} m² around {:.0},{:.0}", middle.x, middle.y)) });
        }
        // A round brush has a flat top, so this takes the middle of the samples that tie.
        let most = changed().map(rise).max_by_key(|steps| steps.unsigned_abs())?;
        let peaks: Vec<_> = changed().filter(|&at| rise(at) == most).collect();
        let ([x, z], rise) = (world.grid().position(peaks[peaks.len() / 2]), most as f32 * world.grid().step());
        let words = format!("{square_metres:.0} m² {}; the greatest change in height is {rise:+.2} m, at {x:.0},{z:.0}", if kind.0 == Holds::Base { "imported" } else { "sculpted" });
        Some(Change { words, area: Some(area), square_metres, rise, is_thing: false })
    });
    Ok(each.collect())
}

fn of_tables(old: &Table, new: &Table) -> Vec<Change> {
    let mut changes = Vec::new();
    for key in old.keys().chain(new.keys()).filter(|key| *key != "format").collect::<BTreeSet<_>>()
    {
        let Some((before, after)) = named(old.get(key)).zip(named(new.get(key))) else {
            changes.extend(of_fields(key, [old.get(key), new.get(key)]).into_iter().map(change));
            continue;
        };
        let names =
            before.0.iter().chain(after.0.iter().filter(|name| !before.1.contains_key(*name)));
        changes.extend(names.filter_map(|name| {
            of_thing(
                &format!("{key} `{name}`"),
                [&before, &after].map(|list| list.1.get(name).copied()),
            )
        }));
    }
    changes
}

fn of_thing(title: &str, [old, new]: [Option<&Value>; 2]) -> Option<Change> {
    let thing = new.or(old).filter(|_| !is_same(old, new))?;
    let middle = |thing: Option<&Value>| {
        area(thing?)
            .map(|[low, high]| low.midpoint(high))
            .map(|at| format!("{},{}", at.x as f32, at.y as f32))
    };
    let source = ["prefab", "model", "vegetation"].iter().find_map(|key| thing.get(key)?.as_str());
    let title = source.map_or(title.into(), |source| format!("{title} ({source})"));
    let words = match (old, new, middle(old).zip(middle(new)).filter(|(from, to)| from != to)) {
        (None, ..) | (_, None, _) => {
            format!(
                "{} {title}{}",
                if old.is_none() { "added" } else { "removed" },
                middle(Some(thing)).map_or(String::new(), |at| format!(" at {at}"))
            )
        }
        (.., Some((from, to))) => {
            let others =
                of_fields("", [old, new]).into_iter().filter(|words| !words.starts_with("at = "));
            [format!("moved {title} from {from} to {to}")]
                .into_iter()
                .chain(others)
                .collect::<Vec<_>>()
                .join("; ")
        }
        _ => format!("changed {title}: {}", of_fields("", [old, new]).join("; ")),
    };
    Some(Change { area: area(thing), is_thing: true, ..change(words) })
}

fn of_fields(path: &str, [old, new]: [Option<&Value>; 2]) -> Vec<String> {
    match (old, new) {
        _ if is_same(old, new) => Vec::new(),
        (Some(Value::Table(old)), Some(Value::Table(new))) => {
            let inner = |key: &String| {
                of_fields(
                    format!("{path}.{key}").trim_start_matches('.'),
                    [old.get(key), new.get(key)],
                )
            };
            old.keys()
                .chain(new.keys())
                .collect::<BTreeSet<_>>()
                .into_iter()
                .flat_map(inner)
                .collect()
        }
        (Some(_), _) => vec![format!("{} (was {})", in_words(path, new), in_words("", old))],
        (None, _) => vec![in_words(path, new)],
    }
}
