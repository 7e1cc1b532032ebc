//! Merges an import's tables into a world's layers, key by key, so that hand edits stay.
//!
//! A *ledger* has a hash of each value that the last import wrote. A value that still has its hash
//! follows the map. Any other has been edited, and stays. A table that has been removed stays away.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde::Deserialize;
use toml::{Table, Value};
use wold_core::{ContentId, Result};
use wold_source::editing::{Draft, TableEntry, TableKind};
use wold_source::layers::layer_of;

use crate::content::{MadeTable, Output};
use crate::models::MODELS_FOLDER;

/// The folder of a world that has a ledger for each import.
const LEDGERS_FOLDER: &str = "imports";
const FORMAT: i64 = 1;
/// A layer that gets more tables than this at once is split by place, so that no file grows large.
const MAX_TABLES_IN_ONE_FILE: usize = 20_000;

/// A hash of each value of one table, by its key.
type Hashes = BTreeMap<String, String>;

/// What an import last wrote.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ledger {
    format: i64,
    /// The paths of the generated files that its tables need.
    files: BTreeSet<String>,
    /// By the id of each table.
    tables: BTreeMap<String, Hashes>,
}

impl Ledger {
    fn to_text(&self) -> String {
        let mut text = format!(
            "# What an import of features last wrote. It tells hand edits from the map's own changes.\nformat = {FORMAT}\nfiles = [\n"
        );
        for path in &self.files {
            _ = writeln!(text, "    {},", Value::from(path.as_str()));
        }
        text += "]\n\n[tables]\n";
        // Each table is one line, which git merges well.
        for (id, hashes) in &self.tables {
            let line = Value::from(BTreeMap::from([(id.clone(), hashes.clone())])).to_string();
            _ = writeln!(text, "{}", line[1..line.len() - 1].trim());
        }
        text
    }
}

/// A value with every number as a float, so that `7` and `7.0` are the same.
fn normalized(value: &Value) -> Value {
    match value {
        Value::Integer(number) => Value::Float(*number as f64),
        Value::Array(values) => Value::Array(values.iter().map(normalized).collect()),
        Value::Table(table) => Value::Table(
            table.iter().map(|(key, value)| (key.clone(), normalized(value))).collect(),
        ),
        other => other.clone(),
    }
}

fn hashes_of(table: &Table) -> Hashes {
    let hash_of =
        |value: &Value| format!("{:.8}", ContentId::of_value(&normalized(value)).to_string());
    table
        .iter()
        .filter(|(key, _)| *key != "id")
        .map(|(key, value)| (key.clone(), hash_of(value)))
        .collect()
}

/// The `current` table with each value of the `new` one that has not been edited since it had the hashes in `last`.
///
/// It also says whether the map has changed any value that was edited.
fn merged(current: &Table, last: &Hashes, new: &Table) -> (Table, bool) {
    let [current_hashes, new_hashes] = [current, new].map(hashes_of);
    let mut table = current.clone();
    let mut has_conflict = false;
    for key in last.keys().chain(new_hashes.keys()) {
        let [current_hash, last_hash, new_hash] =
            [&current_hashes, last, &new_hashes].map(|hashes| hashes.get(key));
        if current_hash == new_hash || last_hash == new_hash {
            continue;
        }
        if current_hash != last_hash {
            has_conflict = true;
        } else if let Some(value) = new.get(key) {
            table.insert(key.clone(), value.clone());
        } else {
            table.remove(key);
        }
    }
    (table, has_conflict)
}

/// Every ledger of a world, by its path.
fn read_ledgers(draft: &Draft) -> Result<BTreeMap<String, Ledger>> {
    let mut ledgers = BTreeMap::new();
    for path in
        draft.files_in(LEDGERS_FOLDER)?.into_iter().filter(|path| path.ends_with(".ledger.toml"))
    {
        let ledger = draft.world().text(&path)?.parse(FORMAT, |ledger: &Ledger| ledger.format)?;
        ledgers.insert(path, ledger);
    }
    Ok(ledgers)
}

/// Every table of a world's layers that has an id, by that id. The user may have moved it to any layer.
fn tables_by_id(draft: &Draft) -> Result<BTreeMap<String, TableEntry>> {
    let mut tables = BTreeMap::new();
    for path in
        draft.files_in("layers")?.iter().filter(|path| path.to_lowercase().ends_with(".toml"))
    {
        let entries = draft.entries(path)?;
        tables.extend(
            entries
                .iter()
                .filter(|entry| entry.item.kind.has_id())
                .map(|entry| (entry.item.name.clone(), entry.clone())),
        );
    }
    Ok(tables)
}

/// Brings a draft's layers into line with the `output` of the import with a `name`.
pub(crate) fn merge(draft: &mut Draft, name: &str, output: &mut Output) -> Result<()> {
    let ledger_path = format!("{LEDGERS_FOLDER}/{name}.ledger.toml");
    let mut others = read_ledgers(draft)?;
    let mut last = others.remove(&ledger_path).unwrap_or_default();
    let mut current = tables_by_id(draft)?;
    let mut ledger = Ledger::default();

    let mut added: BTreeMap<String, Vec<(TableKind, Table)>> = BTreeMap::new();
    let mut replaced = Vec::new();
    let mut removed = Vec::new();
    for MadeTable { id, kind, table, layer, .. } in std::mem::take(&mut output.tables) {
        ledger.tables.insert(id.clone(), hashes_of(&table));
        // A feature that an import of another name has brought becomes this one's.
        let mut last_hashes = last.tables.remove(&id);
        for other in others.values_mut() {
            last_hashes = other.tables.remove(&id).or(last_hashes);
        }
        let layer = format!("{name}_{layer}");
        match (current.remove(&id), last_hashes) {
            (None, None) => added.entry(layer).or_default().push((kind, table)),
            (None, Some(_)) => {}
            (Some(entry), Some(hashes)) if entry.item.kind == kind => {
                let (table, has_conflict) = merged(&entry.table, &hashes, &table);
                // An edit may not fit with what the map has now, as a width for each point does not with other points.
                let is_valid =
                    table == entry.table || Draft::error_in_table(kind, &table).is_none();
                if has_conflict || !is_valid {
                    output.remarks.add(
                        "the map has changed some things that you have edited, and your edits stay",
                        &id,
                    );
                }
                if is_valid && table != entry.table {
                    replaced.push(TableEntry { table, ..entry });
                }
            }
            (Some(entry), Some(hashes)) if hashes == hashes_of(&entry.table) => {
                removed.push(entry.item);
                added.entry(layer).or_default().push((kind, table));
            }
            (Some(entry), _) if hashes_of(&entry.table) == ledger.tables[&id] => {}
            (Some(entry), _) => {
                output.remarks.add(
                    format!(
                        "layer `{}` has other tables with these ids, which stay",
                        layer_of(&entry.item.file)
                    ),
                    &id,
                );
            }
        }
    }
    for (id, hashes) in last.tables {
        match current.remove(&id) {
            Some(entry) if hashes_of(&entry.table) == hashes => removed.push(entry.item),
            Some(_) => output
                .remarks
                .add("the map no longer has some things that you have edited, and they stay", &id),
            None => {}
        }
    }

    draft.replace(&replaced)?;
    draft.remove(&removed)?;
    for (layer, tables) in added {
        if tables.len() > MAX_TABLES_IN_ONE_FILE && draft.files_of(&layer)?.is_empty() {
            draft.write(
                &format!("layers/{layer}/0_0.toml"),
                Some(format!("format = {FORMAT}\n").into_bytes()),
            );
        }
        draft.insert_all(&layer, tables)?;
    }
    ledger.files = merge_files(draft, last.files, std::mem::take(&mut output.files))?;
    others.insert(ledger_path, ledger);
    for (path, ledger) in others {
        draft.write(&path, Some(ledger.to_text().into_bytes()));
    }
    Ok(())
}

/// Writes the generated files that the layers use, and removes those of `last` that they no longer do. Returns the paths in use.
///
/// A file that is there already stays as it is, since the user may have put their own work in its place.
fn merge_files(
    draft: &mut Draft,
    last: BTreeSet<String>,
    new: BTreeMap<String, Vec<u8>>,
) -> Result<BTreeSet<String>> {
    let mut named = BTreeSet::new();
    for path in
        draft.files_in("layers")?.iter().filter(|path| path.to_lowercase().ends_with(".toml"))
    {
        for entry in draft.entries(path)?.iter() {
            for value in entry.table.values() {
                add_models_named_in(value, &mut named);
            }
        }
    }

    let existing: BTreeSet<String> = draft.files_in(MODELS_FOLDER)?.into_iter().collect();
    let mut in_use: BTreeSet<String> = last.intersection(&named).cloned().collect();
    for path in last.difference(&named).filter(|path| existing.contains(*path)) {
        if crate::models::is_as_generated(draft.world(), path) {
            draft.write(path, None);
        }
    }
    for (path, bytes) in new {
        let is_model = wold_source::is_model(&path);
        if is_model && !named.contains(&path) {
            continue;
        }
        if !existing.contains(&path) {
            draft.write(&path, Some(bytes));
        }
        if is_model {
            in_use.insert(path);
        }
    }
    Ok(in_use)
}

fn add_models_named_in(value: &Value, paths: &mut BTreeSet<String>) {
    let inner: Vec<&Value> = match value {
        Value::String(text) if text.starts_with(MODELS_FOLDER) => {
            paths.insert(text.clone());
            return;
        }
        Value::Array(values) => values.iter().collect(),
        Value::Table(table) => table.values().collect(),
        _ => return,
    };
    for value in inner {
        add_models_named_in(value, paths);
    }
}
