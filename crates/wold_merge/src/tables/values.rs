//! Reads from TOML values what merging and comparing need: equality, identity and place.

use std::collections::BTreeMap;

use glam::DVec2;
use toml::Value;

use crate::Area;
use crate::overlap::shortened;

/// Whether two values mean the same. `2` equals `2.0`, and a missing list equals an empty one.
pub(super) fn is_same(one: Option<&Value>, other: Option<&Value>) -> bool {
    match (one, other) {
        (Some(Value::Table(one)), Some(Value::Table(other))) => {
            one.keys().chain(other.keys()).all(|key| is_same(one.get(key), other.get(key)))
        }
        (Some(Value::Array(one)), Some(Value::Array(other))) => {
            one.len() == other.len()
                && one.iter().zip(other).all(|(one, other)| is_same(Some(one), Some(other)))
        }
        (Some(&Value::Integer(whole)), Some(&Value::Float(number)))
        | (Some(&Value::Float(number)), Some(&Value::Integer(whole))) => whole as f64 == number,
        (None, Some(Value::Array(list))) | (Some(Value::Array(list)), None) => list.is_empty(),
        _ => one == other,
    }
}

/// A list of tables in which each has an identity of its own.
#[derive(Default)]
pub(super) struct NamedList<'a> {
    /// The identities, in the order of the list.
    pub(super) names: Vec<String>,
    things: BTreeMap<String, &'a Value>,
}

impl<'a> NamedList<'a> {
    /// Indexes a list. A missing value counts as an empty list, and any other value gives `None`.
    pub(super) fn of(value: Option<&'a Value>) -> Option<Self> {
        let mut list = Self::default();
        let Some(value) = value else { return Some(list) };
        for thing in value.as_array()? {
            let name = identity(thing)?;
            let is_repeated = list.things.insert(name.clone(), thing).is_some();
            if is_repeated {
                return None;
            }
            list.names.push(name);
        }
        Some(list)
    }

    pub(super) fn get(&self, name: &str) -> Option<&'a Value> {
        self.things.get(name).copied()
    }
}

/// What tells a table from the others in its list: its id, its name, or what an import covers.
fn identity(table: &Value) -> Option<String> {
    match table.get("id").or(table.get("name")) {
        Some(name) => name.as_str().map(String::from),
        None => import_identity(table),
    }
}

/// What tells one table of `imports.toml` from the others, in words. `None` for any other table.
///
/// Two imports have the same identity if the later would replace the earlier.
pub(super) fn import_identity(table: &Value) -> Option<String> {
    let join_strings = |value: &Value| {
        let strings: Vec<String> = value.clone().try_into().ok()?;
        Some(strings.join(", "))
    };
    let join_numbers = |value: &Value| {
        let texts: Vec<String> = numbers(value)?.iter().map(f64::to_string).collect();
        Some(texts.join(","))
    };
    let files = join_strings(table.get("files")?)?;

    // Only a map has names for its channels.
    if let Some(names) = table.get("as").and_then(join_strings) {
        return Some(match table.get("region").and_then(join_numbers) {
            Some(region) => format!("{names} over {region}"),
            None => format!("{names} from {files}"),
        });
    }
    let origin = table.get("options").and_then(|options| options.get("origin"));
    Some(match origin.and_then(join_numbers) {
        Some(origin) => format!("{files} at {origin}"),
        None => files,
    })
}

/// The bounds of a thing, from its `at`, `box`, `points` or `polygon`.
pub(super) fn area(thing: &Value) -> Option<Area> {
    let points: Vec<Vec<f64>> = if let Some(at) = thing.get("at") {
        vec![numbers(at)?]
    } else if let Some(corners) = thing.get("box") {
        numbers(corners)?.chunks(2).map(Vec::from).collect()
    } else {
        let points = thing.get("points").or(thing.get("polygon"))?;
        points.as_array()?.iter().filter_map(numbers).collect()
    };
    // A point is x, z or x, y, z.
    let mut points =
        points.iter().filter_map(|point| Some(DVec2::new(*point.first()?, *point.last()?)));
    let start = points.next()?;
    Some(points.fold([start, start], |[low, high], point| [low.min(point), high.max(point)]))
}

fn numbers(value: &Value) -> Option<Vec<f64>> {
    value.clone().try_into().ok()
}

/// A key and its value, or the lack of one, as a message quotes them. The key may be empty.
pub(super) fn in_words(key: &str, value: Option<&Value>) -> String {
    shortened(match (key, value) {
        ("", None) => "removed".into(),
        ("", Some(Value::Table(_))) => "changed".into(),
        ("", Some(value)) => value.to_string(),
        (_, None) => format!("no {key}"),
        (_, Some(value)) => format!("{key} = {value}"),
    })
}

/// The dotted path of `key` within the table at `path`, which may be empty.
pub(super) fn dotted(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}
