//! Merges TOML values: lists of things by their ids or names, and tables key by key.

use std::collections::BTreeSet;

use toml::{Table, Value};

use super::order;
use super::values::{NamedList, area, dotted, in_words, is_same};
use crate::overlap::chosen_side;
use crate::{Area, Choices, Overlap, Versions};

/// A value in each version, or `None` where a version lacks it.
type Values<'a> = Versions<Option<&'a Value>>;

/// How finely the two sides' changes are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Granularity {
    /// The sides overlap only where both changed the same field.
    Fields,
    /// The sides overlap in any thing that both changed, whichever of its fields they did.
    Things,
}

/// Merges values, and collects the overlaps that it meets.
pub(super) struct ValueMerger<'a> {
    pub(super) choices: &'a Choices,
    pub(super) granularity: Granularity,
    pub(super) overlaps: Vec<Overlap>,
}

/// The thing that a field belongs to.
///
/// All conflicts within one thing make a single overlap, since its fields depend on one another.
struct Thing {
    /// The key of that overlap, such as ``object `hut` ``.
    key: String,
    area: Option<Area>,
}

impl ValueMerger<'_> {
    /// Merges a whole document.
    pub(super) fn merge_document(&mut self, documents: Values) -> Table {
        let mut merged = Table::new();
        for key in keys_of(documents) {
            if let Some(value) = self.merge_top_level(key, field(documents, key)) {
                merged.insert(key.clone(), value);
            }
        }
        merged
    }

    /// Merges one key of a document: thing by thing if it is a list of things, or else as a value.
    fn merge_top_level(&mut self, key: &str, values: Values) -> Option<Value> {
        let Some(lists) = values.map(NamedList::of).all() else {
            return self.merge_value(None, key, values);
        };
        let Some(names) = order::merge(lists.as_ref().map(|list| &list.names[..])) else {
            return self.merge_value(None, key, values);
        };
        let mut things = Vec::new();
        for name in names {
            let versions = lists.as_ref().map(|list| list.get(name));
            let thing = Thing {
                key: format!("{key} `{name}`"),
                area: versions.into_iter().flatten().find_map(area),
            };
            things.extend(self.merge_value(Some(&thing), "", versions));
        }
        // An empty list stays only where a side has written one.
        let written = values.first.or(values.second).and_then(Value::as_array);
        let is_written_empty = written.is_some_and(Vec::is_empty);
        (is_written_empty || !things.is_empty()).then(|| things.into())
    }

    /// Merges the value at a dotted `path`, which counts from `thing` or else from the document.
    fn merge_value(&mut self, thing: Option<&Thing>, path: &str, values: Values) -> Option<Value> {
        if let Some(side) = values.winner_by(|one, other| is_same(*one, *other)) {
            return values.side(side).cloned();
        }
        if thing.is_none()
            && let Some(corner) = grown_corner(path, values)
        {
            return Some(corner);
        }
        let are_tables = values.sides().iter().all(|side| side.is_some_and(Value::is_table));
        if !are_tables || self.granularity == Granularity::Things {
            return self.choose(thing, path, values);
        }
        let mut merged = Table::new();
        for key in keys_of(values) {
            if let Some(value) = self.merge_value(thing, &dotted(path, key), field(values, key)) {
                merged.insert(key.clone(), value);
            }
        }
        Some(merged.into())
    }

    /// Records that the sides conflict at `path`, and gives the chosen side's value.
    fn choose(&mut self, thing: Option<&Thing>, path: &str, values: Values) -> Option<Value> {
        let key = match thing {
            Some(thing) => thing.key.clone(),
            None => format!("`{path}`"),
        };
        // Outside a thing, the overlap's key already names the field.
        let field_name = if thing.is_some() { path } else { "" };
        let sides = values.sides().map(|side| in_words(field_name, *side));
        let chosen = values.side(chosen_side(self.choices, &key)).cloned();

        if let Some(overlap) = self.overlaps.last_mut().filter(|last| last.key == key) {
            for (all_fields, this_field) in overlap.sides.iter_mut().zip(sides) {
                *all_fields += &format!(", {this_field}");
            }
        } else {
            let area = thing.and_then(|thing| thing.area);
            self.overlaps.push(Overlap { what: key.clone(), key, area, sides, can_sum: false });
        }
        chosen
    }
}

/// Every key that any version of a table has.
fn keys_of<'a>(tables: Values<'a>) -> BTreeSet<&'a String> {
    tables.into_iter().flatten().filter_map(Value::as_table).flat_map(Table::keys).collect()
}

/// One key's value in each version of a table.
fn field<'a>(tables: Values<'a>, key: &str) -> Values<'a> {
    tables.map(|table| table?.get(key))
}

/// The corner of a grid that holds both sides' ground, if both have only made the world larger.
fn grown_corner(path: &str, values: Values) -> Option<Value> {
    let farther: fn(i64, i64) -> i64 = match path {
        "grid.first" => i64::min,
        "grid.last" => i64::max,
        _ => return None,
    };
    let corners = values.map(|value| value?.clone().try_into::<[i64; 2]>().ok()).all()?;
    let Versions { base, first, second } = corners;
    let outermost =
        |[x, z]: [i64; 2], [other_x, other_z]: [i64; 2]| [farther(x, other_x), farther(z, other_z)];
    let have_both_grown = outermost(base, first) == first && outermost(base, second) == second;
    have_both_grown.then(|| outermost(first, second).to_vec().into())
}
