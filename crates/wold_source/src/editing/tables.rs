//! Changes tables in a TOML document, and leaves all other text as it was.

use toml::Value;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

/// New keys are written in this order, and then the others.
const FIRST_KEYS: [&str; 13] = [
    "id",
    "name",
    "prefab",
    "model",
    "species",
    "vegetation",
    "at",
    "points",
    "radius",
    "from",
    "to",
    "yaw",
    "scale",
];

fn in_order(table: &toml::Table) -> Vec<(&String, &Value)> {
    let mut pairs: Vec<_> = table.iter().collect();
    pairs.sort_by_key(|(key, _)| {
        FIRST_KEYS.iter().position(|first| first == key).unwrap_or(FIRST_KEYS.len())
    });
    pairs
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Integer(whole) => (*whole).into(),
        Value::Float(number) => (*number).into(),
        Value::Boolean(truth) => (*truth).into(),
        Value::Datetime(moment) => (*moment).into(),
        Value::Array(items) => items.iter().map(inline).collect::<Array>().into(),
        Value::Table(table) => in_order(table)
            .into_iter()
            .map(|(key, value)| (key, inline(value)))
            .collect::<InlineTable>()
            .into(),
    }
}

fn tables_in(value: &Value) -> Option<Vec<&toml::Table>> {
    value.as_array()?.iter().map(Value::as_table).collect()
}

/// A table with a header of its own.
pub(crate) fn written(new: &toml::Table) -> Table {
    let mut table = Table::new();
    update(&mut table, (&toml::Table::new(), new), false);
    table
}

/// Makes a table that holds `old` hold `new`, rewriting only the values that differ.
pub(crate) fn update(
    table: &mut dyn TableLike,
    (old, new): (&toml::Table, &toml::Table),
    is_inline: bool,
) {
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        table.remove(key);
    }
    for (key, value) in
        in_order(new).into_iter().filter(|(key, value)| old.get(*key) != Some(value))
    {
        let (before, list) =
            (old.get(key), tables_in(value).filter(|list| !list.is_empty() && !is_inline));
        match (table.get_mut(key), before.and_then(Value::as_table).zip(value.as_table()), list) {
            (Some(Item::Table(inner)), Some(both), _) => update(inner, both, false),
            (Some(Item::Value(toml_edit::Value::InlineTable(inner))), Some(both), _) => {
                update(inner, both, true);
                inner.fmt();
            }
            (Some(Item::ArrayOfTables(tables)), _, Some(list)) => {
                update_list(tables, before.and_then(tables_in).unwrap_or_default(), &list)
            }
            (Some(Item::Value(toml_edit::Value::Array(there))), ..)
                if !there.is_empty() && tables_in(value).is_some() =>
            {
                update_inline_list(
                    there,
                    before.and_then(tables_in).unwrap_or_default(),
                    &tables_in(value).unwrap_or_default(),
                )
            }
            (Some(Item::Value(there)), ..) => {
                let decor = there.decor().clone();
                *there = inline(value);
                *there.decor_mut() = decor;
            }
            (_, _, Some(list)) => {
                _ = table
                    .insert(key, list.into_iter().map(written).collect::<ArrayOfTables>().into())
            }
            _ => _ = table.insert(key, inline(value).into()),
        }
    }
}

fn update_list(tables: &mut ArrayOfTables, mut old: Vec<&toml::Table>, new: &[&toml::Table]) {
    while old.len() > new.len() {
        let gone = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        old.remove(gone);
        tables.remove(gone);
    }
    tables
        .iter_mut()
        .zip(old.iter().zip(new))
        .for_each(|(table, (old, new))| update(table, (old, new), false));
    new[old.len()..].iter().for_each(|new| tables.push(written(new)));
}

/// Tables that stay keep their text, and new ones are laid out as the last was.
fn update_inline_list(list: &mut Array, old: Vec<&toml::Table>, new: &[&toml::Table]) {
    let mut texts: Vec<_> = old.into_iter().zip(list.iter().cloned()).collect();
    let before =
        list.iter().last().and_then(|last| last.decor().prefix()?.as_str()).unwrap_or_default();
    let (indent, after) = (
        before.rfind('\n').map_or(" ", |at| &before[at..]).to_owned(),
        list.iter().last().map(|last| last.decor().clone()),
    );
    list.clear();
    for &table in new {
        let kept =
            texts.iter().position(|(old, _)| *old == table).map(|index| texts.remove(index).1);
        let indent = if list.is_empty() { indent.trim_start_matches(' ') } else { &indent };
        list.push_formatted(
            kept.unwrap_or_else(|| inline(&table.clone().into()).decorated(indent, "")),
        );
    }
    if let Some((last, suffix)) =
        list.iter_mut().last().zip(after.as_ref().and_then(|decor| decor.suffix()))
    {
        last.decor_mut().set_suffix(suffix.clone());
    }
}

/// Adds a table after the others of its kind, or else `at_the_end` of the file.
pub(crate) fn append(document: &mut DocumentMut, key: &str, mut table: Table, at_the_end: bool) {
    if let Some(inline) = document.get_mut(key).and_then(Item::as_array_mut) {
        return inline.push(table.into_inline_table());
    }
    if at_the_end || !document.contains_key(key) {
        set_position(&mut table, isize::MAX);
        table
            .decor_mut()
            .set_prefix(format!("{}\n", document.trailing().as_str().unwrap_or_default()));
        document.set_trailing("");
    }
    if let Some(tables) =
        document.entry(key).or_insert(ArrayOfTables::new().into()).as_array_of_tables_mut()
    {
        tables.push(table);
    }
}

/// Puts a table, and those inside it, at one position among a document's headers.
fn set_position(table: &mut Table, position: isize) {
    table.set_position(position);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => set_position(inner, position),
            Item::ArrayOfTables(list) => {
                list.iter_mut().for_each(|inner| set_position(inner, position));
            }
            _ => {}
        }
    }
}

/// Swaps the table at `index` in a list with the next one. Each takes the comment on its header along.
pub(crate) fn swap_with_next(list: &mut Item, index: usize) {
    if let Some(inline) = list.as_array_mut() {
        let next = inline.remove(index + 1);
        return inline.insert_formatted(index, next);
    }
    let Some(tables) = list.as_array_of_tables_mut() else { return };
    let mut pair = tables.iter_mut().skip(index);
    let (Some(first), Some(second)) = (pair.next(), pair.next()) else { return };
    let slots = [&*first, &*second].map(|table| (table.position(), split_prefix(table).0));
    std::mem::swap(first, second);
    for (table, (position, detached)) in [first, second].into_iter().zip(slots) {
        let (_, attached) = split_prefix(table);
        table.decor_mut().set_prefix(detached + &attached);
        set_position(table, position.unwrap_or_default());
    }
}

/// The text above a table's header: up to its last blank line, and the comment that follows that.
fn split_prefix(table: &Table) -> (String, String) {
    let prefix = table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
    let lines: Vec<&str> = prefix.split_inclusive('\n').collect();
    let start = lines.iter().rposition(|line| line.trim().is_empty()).map_or(0, |blank| blank + 1);
    (lines[..start].concat(), lines[start..].concat())
}

/// Removes a table. Comments above it may be about the whole file or group, so they stay.
pub(crate) fn take_out(document: &mut DocumentMut, kind: &str, index: usize) -> Option<Table> {
    let Some(tables) = document[kind].as_array_of_tables_mut() else {
        return Item::from(document[kind].as_array_mut()?.remove(index)).into_table().ok();
    };
    let text = |table: &Table| {
        table.decor().prefix().and_then(|above| above.as_str()).unwrap_or_default().to_owned()
    };
    let table = tables.get(index)?.clone();
    tables.remove(index);
    let above = text(&table);
    if above.contains('#') {
        let lists = document.iter_mut().filter_map(|(_, item)| item.as_array_of_tables_mut());
        let later = lists
            .flat_map(ArrayOfTables::iter_mut)
            .filter(|other| other.position() > table.position());
        match later.min_by_key(|table| table.position()).map(|next| (text(next), next)) {
            Some((own, next)) => next.decor_mut().set_prefix(above + &own),
            None => document.set_trailing(above + document.trailing().as_str().unwrap_or_default()),
        }
    }
    Some(table)
}
