//! Renames and removes the things that others refer to by name, along with those references.

mod asset_files;
mod paint;
mod references;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use wold_core::{Error, Result};

use self::references::{Outcome, Retarget};
use super::{Draft, TableEntry, TableKind, TableRef};
use crate::diagnostics::suggestion;
use crate::{MANIFEST_FILE, layers};

/// The tables that a [`Retarget`] affects.
#[derive(Default)]
struct Referrers {
    /// The tables that stay, with their new contents.
    changed: Vec<TableEntry>,
    /// The tables that cannot exist without what they refer to.
    removed: Vec<TableRef>,
}

impl Draft {
    /// Each material, vegetation layer, zone and prefab that has `name`.
    pub fn items_named(&self, name: &str) -> Result<Vec<TableRef>> {
        let mut items = self.named_items()?;
        items.retain(|item| item.name == name);
        Ok(items)
    }

    /// The error for a name that nothing has, with the likeliest one that something does have.
    pub fn unknown_name(&self, name: &str) -> Error {
        let items = self.named_items().unwrap_or_default();
        Error::new(
            self.world.folder(),
            format!("there is no material, vegetation layer, prefab, zone or asset `{name}`"),
            suggestion(name, items.iter().map(|item| item.name.as_str())),
        )
    }

    /// Every material, vegetation layer, zone and prefab.
    fn named_items(&self) -> Result<Vec<TableRef>> {
        let mut items = Vec::new();
        for file in self.table_files()? {
            let entries = self.entries(&file)?;
            let named = entries.iter().filter(|entry| entry.item.kind.can_be_referred_to());
            items.extend(named.map(|entry| entry.item.clone()));
        }
        Ok(items)
    }

    /// Renames a camera, material, vegetation layer, zone or prefab, and all that refers to it.
    ///
    /// Paint follows the new name, and a vegetation layer's trees keep their places and ids.
    pub fn rename(&mut self, item: &TableRef, name: &str) -> Result<TableRef> {
        let renamed = TableRef { name: name.into(), ..item.clone() };
        let mut own = self.existing(item)?;
        if renamed == *item {
            return Ok(renamed);
        }
        self.check_is_free(&renamed)?;
        let retarget = Retarget::Name { kind: item.kind, old: &item.name, new: Some(name) };
        let mut changed = self.referrers(&retarget)?.changed;
        // A layer may be its own companion. Its name and that reference must change in one step.
        if let Some(index) = changed.iter().position(|entry| entry.item == *item) {
            own = changed.remove(index);
        }
        own.table.insert("name".into(), name.into());
        keep_id(&mut own, &item.name, name);
        changed.push(own);
        self.replace(&changed)?;
        self.retarget_paint(item.kind, &item.name, Some(name))?;
        Ok(renamed)
    }

    /// Finishes a rename that was made by hand or by a teammate: all that names `old` then names `item`.
    ///
    /// Returns whether anything did name `old`.
    pub fn finish_rename(&mut self, old: &str, item: &TableRef) -> Result<bool> {
        let retarget = Retarget::Name { kind: item.kind, old, new: Some(&item.name) };
        let changed = self.referrers(&retarget)?.changed;
        self.replace(&changed)?;
        let had_paint = self.retarget_paint(item.kind, old, Some(&item.name))?;
        if changed.is_empty() && !had_paint {
            return Ok(false);
        }
        let mut own = self.existing(item)?;
        keep_id(&mut own, old, &item.name);
        self.replace(&[own])?;
        Ok(true)
    }

    /// What refers to a material, vegetation layer, zone or prefab, as phrases like "3 stamps".
    pub fn uses(&self, item: &TableRef) -> Result<Vec<String>> {
        let retarget = Retarget::Name { kind: item.kind, old: &item.name, new: None };
        let Referrers { changed, removed } = self.referrers(&retarget)?;
        let mut counts: BTreeMap<TableKind, usize> = BTreeMap::new();
        let users = changed.iter().map(|entry| &entry.item).chain(&removed);
        for user in users.filter(|user| *user != item) {
            *counts.entry(user.kind).or_default() += 1;
        }
        let mut uses: Vec<String> =
            counts.into_iter().map(|(kind, count)| counted(count, kind.noun())).collect();
        let painted_sectors = self.world.sectors_painted_with(item.kind, &item.name)?;
        if painted_sectors > 0 {
            uses.push(format!("paint in {}", counted(painted_sectors, "sector")));
        }
        Ok(uses)
    }

    /// Removes tables, along with their paint and every reference to them.
    ///
    /// The copies of a prefab go with it, and so do the plants and clearings of a vegetation layer.
    pub fn remove_with_uses(&mut self, items: &[TableRef]) -> Result<()> {
        let (named, others): (Vec<TableRef>, Vec<TableRef>) =
            items.iter().cloned().partition(|item| item.kind.can_be_referred_to());
        self.remove(&others)?;
        for item in named {
            let retarget = Retarget::Name { kind: item.kind, old: &item.name, new: None };
            let Referrers { changed, mut removed } = self.referrers(&retarget)?;
            self.replace(&changed)?;
            self.retarget_paint(item.kind, &item.name, None)?;
            removed.push(item);
            self.remove(&removed)?;
        }
        Ok(())
    }

    /// The paths of every layer file, and of `world.toml`.
    fn table_files(&self) -> Result<Vec<String>> {
        let mut files = layers::paths(&self.world.files)?;
        files.push(MANIFEST_FILE.into());
        Ok(files)
    }

    /// Finds the tables that a change affects, and works out their new contents. Nothing is written.
    fn referrers(&self, retarget: &Retarget) -> Result<Referrers> {
        let mut referrers = Referrers::default();
        for file in self.table_files()? {
            for old in self.entries(&file)?.iter() {
                let mut new = old.clone();
                match retarget.apply(new.item.kind, &mut new.table) {
                    Outcome::Remove => referrers.removed.push(new.item),
                    Outcome::Keep if new != *old => referrers.changed.push(new),
                    Outcome::Keep => {}
                }
            }
        }
        Ok(referrers)
    }
}

/// Has a vegetation layer keep the id that its old name gave it, from which its trees follow.
fn keep_id(entry: &mut TableEntry, old_name: &str, new_name: &str) {
    if entry.item.kind == TableKind::Vegetation {
        // A layer that gets its first name back needs no `id` any more.
        let id = entry.table.entry("id").or_insert(old_name.into());
        if id.as_str() == Some(new_name) {
            entry.table.remove("id");
        }
    }
}

/// A phrase like "1 stamp" or "3 stamps".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
