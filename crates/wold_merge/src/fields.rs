//! Merges TOML values: lists of things by their ids or names, and tables key by key.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;
use toml::{Table, Value};

use super::{Area, Choice, Choices, Overlap, agreed, order};

/// A base and its two sides.
pub(super) type Three<'a> = [Option<&'a Value>; 3];

/// `2` and `2.0` are the same, and so are no list and an empty one.
pub fn is_same(one: Option<&Value>, other: Option<&Value>) -> bool {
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
pub(crate) fn import_identity(table: &toml::Value) -> Option<String> {
    let words = |key: &str| {
        let list: Vec<String> = table.get(key)?.clone().try_into().ok()?;
        Some(list.join(", "))
    };
    let numbers = |value: Option<&toml::Value>| {
        let list: Vec<f64> = value?.clone().try_into().ok()?;
        Some(list.iter().map(f64::to_string).collect::<Vec<_>>().join(","))
    };
    let files = words("files")?;
    let origin = numbers(table.get("options").and_then(|options| options.get("origin")));
    Some(match (words("as"), numbers(table.get("region")), origin) {
        (Some(names), Some(region), _) => format!("{names} over {region}"),
        (Some(names), None, _) => format!("{names} from {files}"),
        (None, _, Some(origin)) => format!("{files} at {origin}"),
        (None, _, None) => files,
    })
}

/// A list's tables by their identities, if each has its own.
pub fn named(list: Option<&Value>) -> Option<(Vec<String>, BTreeMap<String, &Value>)> {
    let tables = list.map_or(Some(&[][..]), |list| list.as_array().map(Vec::as_slice))?;
    let names = tables.iter().map(identity).collect::<Option<Vec<_>>>()?;
    let by_name: BTreeMap<_, _> = names.iter().cloned().zip(tables).collect();
    (by_name.len() == names.len()).then_some((names, by_name))
}

/// The corner of a grid that holds both sides' ground, if both sides have only made the world larger.
fn grown_corner(path: &str, three: Three) -> Option<Value> {
    let farther: fn(i64, i64) -> i64 = match path {
        "grid.first" => i64::min,
        "grid.last" => i64::max,
        _ => return None,
    };
    let corner = |value: Option<&Value>| value?.clone().try_into::<[i64; 2]>().ok();
    let [base, first, second] = [corner(three[0])?, corner(three[1])?, corner(three[2])?];
    let has_grown =
        |side: [i64; 2]| (0..2).all(|axis| farther(base[axis], side[axis]) == side[axis]);
    let both = [0, 1].map(|axis| farther(first[axis], second[axis]));
    (has_grown(first) && has_grown(second)).then(|| both.to_vec().into())
}

/// Where a thing of a layer lies.
pub fn area(thing: &Value) -> Option<Area> {
    let numbers = |value: &Value| value.clone().try_into::<Vec<f64>>().ok();
    let lists =
        match (thing.get("at"), thing.get("box"), thing.get("points").or(thing.get("polygon"))) {
            (Some(at), ..) => vec![numbers(at)?],
            (_, Some(corners), _) => numbers(corners)?.chunks(2).map(Vec::from).collect(),
            (.., points) => points?.as_array()?.iter().filter_map(numbers).collect(),
        };
    let places =
        lists.iter().filter_map(|list| Some([DVec2::new(*list.first()?, *list.last()?); 2]));
    places.reduce(|[low, high], [at, _]| [low.min(at), high.max(at)])
}

/// A key and its value, or the lack of one, as a message quotes them.
pub fn in_words(key: &str, value: Option<&Value>) -> String {
    let words = match (key, value) {
        ("", None) => "removed".into(),
        ("", Some(Value::Table(_))) => "changed".into(),
        ("", Some(value)) => value.to_string(),
        (_, None) => format!("no {key}"),
        (_, Some(value)) => format!("{key} = {value}"),
    };
    if words.chars().count() > 100 {
        words.chars().take(99).chain(['…']).collect()
    } else {
        words
    }
}

pub(super) struct Merger<'a> {
    pub(super) choices: &'a Choices,
    /// Whether a thing that both sides changed is an overlap, whichever of its fields they did.
    pub(super) is_coarse: bool,
    pub(super) overlaps: Vec<Overlap>,
}

/// All that clashes within one thing is chosen for together, since its fields depend on one another.
struct Within<'a> {
    key: &'a str,
    area: Option<Area>,
}

impl Merger<'_> {
    /// Merges a whole document.
    pub(super) fn document(&mut self, three: Three) -> Table {
        self.table(three, |merger, key, three| match three.map(named) {
            [Some(base), Some(first), Some(second)] if three.iter().any(Option::is_some) => {
                let Some(names) = order::merge(&base.0, [&first.0, &second.0]) else {
                    return merger.value(None, key, three);
                };
                let things = names.into_iter().filter_map(|name| {
                    let three = [&base, &first, &second].map(|list| list.1.get(name).copied());
                    let within = Within {
                        key: &format!("{key} `{name}`"),
                        area: three.iter().flatten().find_map(|thing| area(thing)),
                    };
                    merger.value(Some(&within), "", three)
                });
                let things: Vec<Value> = things.collect();
                let is_written =
                    three[1].or(three[2]).and_then(Value::as_array).is_some_and(Vec::is_empty);
                (is_written || !things.is_empty()).then(|| things.into())
            }
            _ => merger.value(None, key, three),
        })
    }

    fn table(
        &mut self,
        three: Three,
        mut each: impl FnMut(&mut Self, &str, Three) -> Option<Value>,
    ) -> Table {
        let keys: BTreeSet<&String> = three
            .iter()
            .flatten()
            .filter_map(|value| value.as_table())
            .flat_map(Table::keys)
            .collect();
        keys.into_iter()
            .filter_map(|key| {
                Some((key.clone(), each(self, key, three.map(|table| table?.get(key)))?))
            })
            .collect()
    }

    fn value(&mut self, within: Option<&Within>, path: &str, three: Three) -> Option<Value> {
        let [base, first, second] = three;
        if let Some(side) = agreed(&base, [&first, &second], |one, other| is_same(*one, *other)) {
            return side.cloned();
        }
        if within.is_none()
            && let Some(corner) = grown_corner(path, three)
        {
            return Some(corner);
        }
        if !self.is_coarse && [first, second].iter().all(|side| side.is_some_and(Value::is_table)) {
            let inner =
                |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
            return Some(
                self.table(three, |merger, key, three| merger.value(within, &inner(key), three))
                    .into(),
            );
        }
        let (key, field) =
            within.map_or((format!("`{path}`"), ""), |within| (within.key.to_owned(), path));
        let sides = [first, second].map(|side| in_words(field, side));
        let chosen = if self.choices.get(&key) == Some(&Choice::Second) { second } else { first };
        match self.overlaps.last_mut().filter(|last| last.key == key) {
            Some(last) => {
                last.sides.iter_mut().zip(sides).for_each(|(all, one)| *all += &format!(", {one}"))
            }
            None => self.overlaps.push(Overlap {
                what: key.clone(),
                key,
                area: within.and_then(|within| within.area),
                sides,
                can_sum: false,
            }),
        }
        chosen.cloned()
    }
}
