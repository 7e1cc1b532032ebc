//! Says in words how one version of a TOML file differs from another.

use std::collections::BTreeSet;

use toml::{Table, Value};

use super::merge::decode;
use super::values::{NamedList, area, dotted, in_words, is_same};
use crate::{Area, Version};

/// The keys whose value says what a thing is a copy of.
const SOURCE_KEYS: [&str; 3] = ["prefab", "model", "vegetation"];

/// One thing or setting that differs between two versions of a TOML file.
#[derive(Clone, Debug, PartialEq)]
pub struct TableChange {
    /// What happened, such as ``moved object `hut` from 1,2 to 3,4``.
    pub words: String,
    /// Where the thing lies in the world, if anywhere.
    pub area: Option<Area>,
    /// Whether it is a change to one thing in a list, such as an object, and not to a setting.
    pub is_thing: bool,
}

/// Lists the values that differ between two versions. Gives `None` if either is not TOML.
pub fn diff_tables(old: Version, new: Version) -> Option<Vec<TableChange>> {
    let old: Table = decode(old)?.parse().ok()?;
    let new: Table = decode(new)?.parse().ok()?;
    let mut changes = Vec::new();
    for key in keys_of_both(&old, &new).into_iter().filter(|key| *key != "format") {
        let old_value = old.get(key);
        let new_value = new.get(key);
        if let Some(old_list) = NamedList::of(old_value)
            && let Some(new_list) = NamedList::of(new_value)
        {
            let added = new_list.names.iter().filter(|name| old_list.get(name).is_none());
            for name in old_list.names.iter().chain(added) {
                let title = format!("{key} `{name}`");
                changes.extend(diff_thing(title, old_list.get(name), new_list.get(name)));
            }
        } else {
            for words in diff_fields(key, old_value, new_value) {
                changes.push(TableChange { words, area: None, is_thing: false });
            }
        }
    }
    Some(changes)
}

/// Says whether a thing was added, removed, moved or changed. `title` has its kind and name.
fn diff_thing(mut title: String, old: Option<&Value>, new: Option<&Value>) -> Option<TableChange> {
    if is_same(old, new) {
        return None;
    }
    let thing = new.or(old)?;
    if let Some(source) = SOURCE_KEYS.iter().find_map(|key| thing.get(key)?.as_str()) {
        title += &format!(" ({source})");
    }
    let place = centre_in_words(thing).map_or(String::new(), |centre| format!(" at {centre}"));
    let words = match (old, new) {
        (None, _) => format!("added {title}{place}"),
        (_, None) => format!("removed {title}{place}"),
        (Some(old), Some(new)) => diff_kept_thing(&title, old, new),
    };
    Some(TableChange { words, area: area(thing), is_thing: true })
}

/// Says how a thing that both versions have was moved or changed.
fn diff_kept_thing(title: &str, old: &Value, new: &Value) -> String {
    let mut fields = diff_fields("", Some(old), Some(new));
    if let Some(from) = centre_in_words(old)
        && let Some(to) = centre_in_words(new)
        && from != to
    {
        fields.retain(|words| !words.starts_with("at = "));
        fields.insert(0, format!("moved {title} from {from} to {to}"));
        return fields.join("; ");
    }
    format!("changed {title}: {}", fields.join("; "))
}

/// The middle of a thing as `x,z`, if it has a place.
fn centre_in_words(thing: &Value) -> Option<String> {
    let [low, high] = area(thing)?;
    let centre = low.midpoint(high).as_vec2();
    Some(format!("{},{}", centre.x, centre.y))
}

/// A phrase for each field that differs at or beneath a dotted `path`.
fn diff_fields(path: &str, old: Option<&Value>, new: Option<&Value>) -> Vec<String> {
    if is_same(old, new) {
        return Vec::new();
    }
    match (old, new) {
        (Some(Value::Table(old)), Some(Value::Table(new))) => keys_of_both(old, new)
            .into_iter()
            .flat_map(|key| diff_fields(&dotted(path, key), old.get(key), new.get(key)))
            .collect(),
        (Some(_), _) => vec![format!("{} (was {})", in_words(path, new), in_words("", old))],
        (None, _) => vec![in_words(path, new)],
    }
}

fn keys_of_both<'a>(old: &'a Table, new: &'a Table) -> BTreeSet<&'a String> {
    old.keys().chain(new.keys()).collect()
}
