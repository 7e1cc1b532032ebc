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

/// A table's keys and values, in the order in which they are written.
fn in_order(table: &toml::Table) -> Vec<(&String, &Value)> {
    let mut pairs: Vec<_> = table.iter().collect();
    pairs.sort_by_key(|(key, _)| {
        FIRST_KEYS.iter().position(|first| first == key).unwrap_or(FIRST_KEYS.len())
    });
    pairs
}

/// A value, written on one line.
fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Integer(whole) => (*whole).into(),
        Value::Float(number) => (*number).into(),
        Value::Boolean(flag) => (*flag).into(),
        Value::Datetime(moment) => (*moment).into(),
        Value::Array(items) => items.iter().map(inline).collect::<Array>().into(),
        Value::Table(table) => inline_table(table),
    }
}

fn inline_table(table: &toml::Table) -> toml_edit::Value {
    let pairs = in_order(table).into_iter().map(|(key, value)| (key, inline(value)));
    pairs.collect::<InlineTable>().into()
}

/// The tables in a value, if it is a list with nothing else in it.
fn tables_in(value: &Value) -> Option<Vec<&toml::Table>> {
    value.as_array()?.iter().map(Value::as_table).collect()
}

/// A table, written under a header of its own.
pub(crate) fn written(new: &toml::Table) -> Table {
    let mut table = Table::new();
    update(&mut table, &toml::Table::new(), new, false);
    table
}

/// Makes a `table` that holds `old` hold `new`, rewriting only the values that differ.
///
/// If it `is_inline`, all that is added to it is written inline too.
pub(crate) fn update(
    table: &mut dyn TableLike,
    old: &toml::Table,
    new: &toml::Table,
    is_inline: bool,
) {
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        table.remove(key);
    }
    for (key, value) in in_order(new) {
        if old.get(key) != Some(value) {
            update_key(table, key, old.get(key), value, is_inline);
        }
    }
}

/// Makes one `key` of a `table` hold `new` in place of `old`, in the style that it is written in.
fn update_key(
    table: &mut dyn TableLike,
    key: &str,
    old: Option<&Value>,
    new: &Value,
    is_inline: bool,
) {
    use toml_edit::Value::{Array as InlineList, InlineTable as Inline};

    let both_tables = old.and_then(Value::as_table).zip(new.as_table());
    let old_list = old.and_then(tables_in).unwrap_or_default();
    let new_list = tables_in(new);
    let gets_headers = !is_inline && new_list.as_ref().is_some_and(|list| !list.is_empty());
    match (table.get_mut(key), both_tables, new_list) {
        (Some(Item::Table(inner)), Some((old, new)), _) => update(inner, old, new, false),
        (Some(Item::Value(Inline(inner))), Some((old, new)), _) => {
            update(inner, old, new, true);
            inner.fmt();
        }
        (Some(Item::ArrayOfTables(tables)), _, Some(new_list)) if gets_headers => {
            update_list(tables, old_list, &new_list);
        }
        (Some(Item::Value(InlineList(list))), _, Some(new_list)) if !list.is_empty() => {
            update_inline_list(list, old_list, &new_list);
        }
        (Some(Item::Value(value)), ..) => set_value(value, inline(new)),
        (_, _, Some(new_list)) if gets_headers => {
            let tables: ArrayOfTables = new_list.into_iter().map(written).collect();
            table.insert(key, tables.into());
        }
        _ => {
            table.insert(key, inline(new).into());
        }
    }
}

/// Replaces a value, and keeps the spaces and comments around it.
pub(super) fn set_value(value: &mut toml_edit::Value, new: impl Into<toml_edit::Value>) {
    let decor = value.decor().clone();
    *value = new.into();
    *value.decor_mut() = decor;
}

/// Makes a list of `tables` under headers, which holds `old`, hold `new`.
fn update_list(tables: &mut ArrayOfTables, mut old: Vec<&toml::Table>, new: &[&toml::Table]) {
    // Where the list has shrunk, the first table that differs is taken for the one that has gone.
    while old.len() > new.len() {
        let gone = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        old.remove(gone);
        tables.remove(gone);
    }
    for (table, (old, new)) in tables.iter_mut().zip(old.iter().zip(new)) {
        update(table, old, new, false);
    }
    for added in &new[old.len()..] {
        tables.push(written(added));
    }
}

/// Makes an inline `list` of tables, which holds `old`, hold `new`.
///
/// Tables that stay keep their text, and new ones are laid out as the last was.
fn update_inline_list(list: &mut Array, old: Vec<&toml::Table>, new: &[&toml::Table]) {
    let mut unused: Vec<_> = old.into_iter().zip(list.iter().cloned()).collect();
    let last_decor = list.iter().last().map(|last| last.decor().clone()).unwrap_or_default();
    let before_last = last_decor.prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
    let indent = before_last.rfind('\n').map_or(" ", |line_end| &before_last[line_end..]);

    list.clear();
    for &table in new {
        let text = if let Some(index) = unused.iter().position(|(old, _)| *old == table) {
            let (_, text) = unused.remove(index);
            text
        } else {
            let indent = if list.is_empty() { indent.trim_start_matches(' ') } else { indent };
            inline_table(table).decorated(indent, "")
        };
        list.push_formatted(text);
    }
    if let Some(last) = list.iter_mut().last()
        && let Some(suffix) = last_decor.suffix()
    {
        last.decor_mut().set_suffix(suffix.clone());
    }
}

/// Adds a table to the list `key`: after the others of its kind, or else `at_the_end` of the file.
pub(crate) fn append(document: &mut DocumentMut, key: &str, mut table: Table, at_the_end: bool) {
    if let Some(inline_list) = document.get_mut(key).and_then(Item::as_array_mut) {
        inline_list.push(table.into_inline_table());
        return;
    }
    if at_the_end || !document.contains_key(key) {
        // Comments at the end of the file stay above the new table.
        let trailing = document.trailing().as_str().unwrap_or_default();
        table.decor_mut().set_prefix(format!("{trailing}\n"));
        document.set_trailing("");
        set_position(&mut table, isize::MAX);
    }
    let list = document.entry(key).or_insert(ArrayOfTables::new().into());
    if let Some(tables) = list.as_array_of_tables_mut() {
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
                for inner in list.iter_mut() {
                    set_position(inner, position);
                }
            }
            _ => {}
        }
    }
}

/// Swaps the table at `index` in a list with the next one. Each takes the comment on its header along.
pub(crate) fn swap_with_next(list: &mut Item, index: usize) {
    if let Some(inline_list) = list.as_array_mut() {
        let next = inline_list.remove(index + 1);
        inline_list.insert_formatted(index, next);
        return;
    }
    let Some(tables) = list.as_array_of_tables_mut() else { return };
    let mut pair = tables.iter_mut().skip(index);
    let (Some(first), Some(second)) = (pair.next(), pair.next()) else { return };
    let places = [&*first, &*second].map(|table| (table.position(), TextAbove::of(table).detached));
    std::mem::swap(first, second);
    for (table, (position, detached)) in [first, second].into_iter().zip(places) {
        let attached = TextAbove::of(table).attached;
        table.decor_mut().set_prefix(detached + &attached);
        set_position(table, position.unwrap_or_default());
    }
}

/// The blank lines and comments above a table's header.
fn text_above(table: &Table) -> &str {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default()
}

/// The text above a table's header, in two parts.
struct TextAbove {
    /// All up to the last blank line, which is about the place in the file.
    detached: String,
    /// The comment that follows that, which is about the table.
    attached: String,
}

impl TextAbove {
    fn of(table: &Table) -> Self {
        let lines: Vec<&str> = text_above(table).split_inclusive('\n').collect();
        let last_blank = lines.iter().rposition(|line| line.trim().is_empty());
        let (detached, attached) = lines.split_at(last_blank.map_or(0, |index| index + 1));
        Self { detached: detached.concat(), attached: attached.concat() }
    }
}

/// Removes the table at `index` in the list `key`, and returns it.
///
/// Comments above it may be about the whole file or group, so they stay.
pub(crate) fn take_out(document: &mut DocumentMut, key: &str, index: usize) -> Option<Table> {
    let Some(tables) = document[key].as_array_of_tables_mut() else {
        let inline_table = document[key].as_array_mut()?.remove(index);
        return Item::from(inline_table).into_table().ok();
    };
    let table = tables.get(index)?.clone();
    tables.remove(index);
    if text_above(&table).contains('#') {
        insert_text(document, text_above(&table), table.position());
    }
    Some(table)
}

/// Puts `text` above the first listed table that comes after `position`, or else at the end.
fn insert_text(document: &mut DocumentMut, text: &str, position: Option<isize>) {
    let lists = document.iter_mut().filter_map(|(_, item)| item.as_array_of_tables_mut());
    let later = lists.flat_map(ArrayOfTables::iter_mut).filter(|table| table.position() > position);
    if let Some(next) = later.min_by_key(|table| table.position()) {
        let prefix = format!("{text}{}", text_above(next));
        next.decor_mut().set_prefix(prefix);
    } else {
        let trailing = format!("{text}{}", document.trailing().as_str().unwrap_or_default());
        document.set_trailing(trailing);
    }
}
