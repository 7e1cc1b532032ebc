//! Squares the materials and vegetation layers that rules name with those that a world has.

use std::collections::BTreeSet;

use toml::{Table, Value};
use wold_core::Result;
use wold_source::editing::{Draft, TableKind};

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
        let defined = self.rules.materials.iter().find(|table| table.get("name").and_then(Value::as_str) == Some(name));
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

    /// A note on the names that were left out, if there are any.
    pub(crate) fn into_notes(self) -> impl Iterator<Item = String> {
        let names = Vec::from_iter(self.missing).join(", ");
        (!names.is_empty()).then(|| format!("the rules name materials or vegetation that the world lacks, and those were left out: {names}")).into_iter()
    }
}
