//! Squares the materials, vegetation layers and prefabs that rules name with those that a world has.

use std::collections::BTreeSet;

use toml::{Table, Value};
use wold_core::{Error, Result};
use wold_source::editing::{Draft, TableKind};

use super::MadeTable;
use crate::models::MODELS_FOLDER;
use crate::rules::Rules;

/// The keys of a table that name a material.
const MATERIAL_KEYS: [&str; 3] = ["material", "ruts", "verge"];

/// Adds to a world the materials that the rules define, and keeps track of the names that it lacks.
pub(crate) struct Names<'a> {
    rules: &'a Rules,
    missing: BTreeSet<String>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(rules: &'a Rules) -> Self {
        Self { rules, missing: BTreeSet::new() }
    }

    /// Whether the world has a material. One that it lacks is added, if the rules define it.
    pub(crate) fn provide_material(&mut self, draft: &mut Draft, name: &str) -> Result<bool> {
        if draft.world().materials().iter().any(|material| material.name == name) {
            return Ok(true);
        }
        let defined = self
            .rules
            .materials
            .iter()
            .find(|table| table.get("name").and_then(Value::as_str) == Some(name));
        match defined {
            Some(table) => draft.add("", TableKind::Material, table.clone()).map(|_| true),
            None => {
                self.missing.insert(name.to_owned());
                Ok(false)
            }
        }
    }

    /// Whether the world has a vegetation layer.
    pub(crate) fn has_vegetation(&mut self, draft: &Draft, name: &str) -> bool {
        let has_it = draft.world().vegetation().iter().any(|layer| layer.name == name);
        if !has_it {
            self.missing.insert(name.to_owned());
        }
        has_it
    }

    /// Gives the world the materials that a table lays, and takes out of the table each name that the world still lacks.
    pub(crate) fn provide_for(&mut self, draft: &mut Draft, table: &mut Table) -> Result<()> {
        for key in MATERIAL_KEYS {
            if let Some(name) = table.get(key).and_then(Value::as_str)
                && !self.provide_material(draft, name)?
            {
                table.remove(key);
            }
        }
        for key in ["grow", "clear", "item", "along"] {
            let Some(Value::Array(list)) = table.get_mut(key) else { continue };
            list.retain(|entry| {
                let name = entry.as_str().or_else(|| entry.get("vegetation")?.as_str());
                name.is_none_or(|name| self.has_vegetation(draft, name))
            });
        }
        Ok(())
    }

    /// Fails if any of some tables places a prefab or a model that the world lacks.
    pub(crate) fn check_placed(&self, draft: &Draft, tables: &[MadeTable]) -> Result<()> {
        let mut prefabs = BTreeSet::new();
        let mut models = BTreeSet::new();
        for made in tables {
            add_values_of_key(&made.table, "prefab", &mut prefabs);
            add_values_of_key(&made.table, "model", &mut models);
        }
        let refuse = |cause: String, help: &str| Err(Error::new(&self.rules.file, cause, help));
        for name in prefabs {
            if !draft.items_named(name)?.iter().any(|item| item.kind == TableKind::Prefab) {
                let cause = format!("a rule places the prefab `{name}`, which the world lacks");
                return refuse(
                    cause,
                    "add a [[prefab]] of that name to a layer, or correct the rule",
                );
            }
        }
        for path in models {
            if !path.starts_with(MODELS_FOLDER) && !draft.world().folder().join(path).is_file() {
                let cause = format!("a rule places the model `{path}`, which the world lacks");
                return refuse(cause, "copy it into the world, or correct the rule");
            }
        }
        Ok(())
    }

    /// A note on the names that were left out, if there are any.
    pub(crate) fn into_notes(self) -> impl Iterator<Item = String> {
        let names = Vec::from_iter(self.missing).join(", ");
        (!names.is_empty()).then(|| format!("the rules name materials or vegetation that the world lacks, and those were left out: {names}")).into_iter()
    }
}

/// Adds the text that `key` has in a table, and in each table within that.
fn add_values_of_key<'a>(table: &'a Table, key: &str, values: &mut BTreeSet<&'a str>) {
    values.extend(table.get(key).and_then(Value::as_str));
    // Properties hold the game's own data, where the key may mean anything.
    for (_, value) in table.iter().filter(|(own_key, _)| *own_key != "properties") {
        let inner = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for table in inner.iter().filter_map(Value::as_table) {
            add_values_of_key(table, key, values);
        }
    }
}
