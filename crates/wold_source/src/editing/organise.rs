//! Commands that span several tables: layers, names, prefabs and species.

use std::collections::BTreeSet;

use glam::DVec3;
use toml::{Table, Value};
use wold_core::{Error, Result};
use wold_flora::Dna;

use super::{Draft, Entry, Item, Kind, tables};
use crate::files::Files;
use crate::layers::read::number;
use crate::layers::{self, FOLDER, check_names, layer_of};

fn rounded(metres: f64) -> f64 {
    (metres * 1e3).round() / 1e3
}

/// A layer other than `but` that has this name, in any case.
pub(super) fn namesake(files: &Files, name: &str, but: &str) -> Result<Option<String>> {
    let (paths, lower) = (layers::paths(files)?, name.to_lowercase());
    let mut names = paths.iter().map(|path| layer_of(path));
    Ok(names.find(|other| *other != but && other.to_lowercase() == lower).map(String::from))
}

impl Draft {
    /// The name of each layer.
    pub fn layer_names(&self) -> Result<BTreeSet<String>> {
        Ok(layers::paths(&self.world.files)?.iter().map(|path| layer_of(path).to_owned()).collect())
    }

    /// The paths of a layer's files.
    pub fn files_of(&self, layer: &str) -> Result<Vec<String>> {
        Ok(layers::paths(&self.world.files)?
            .into_iter()
            .filter(|path| layer_of(path) == layer)
            .collect())
    }

    /// The paths of the files beneath one of the world's folders.
    pub fn files_in(&self, folder: &str) -> Result<Vec<String>> {
        self.world.files.list(folder)
    }

    /// Refuses a name that a layer has, on disks that ignore case too.
    pub(super) fn check_new_layer(&self, name: &str, but: &str) -> Result<()> {
        let folder = self.world.folder();
        check_names(folder, [name])?;
        let refuse = |cause: String, mend: &str| Err(Error::new(folder.join(FOLDER), cause, mend));
        if let Some(other) = namesake(&self.world.files, name, but)? {
            return refuse(format!("there is a layer `{other}` already"), "give another name");
        }
        // On such a disk the new files would seem to be saved already, and would go with the old ones.
        match namesake(&Files::on_disk(folder), name, name)? {
            Some(saved) => refuse(
                format!("`{name}` differs only by case from `{saved}`, which is still on disk"),
                "use another name until you have saved",
            ),
            None => Ok(()),
        }
    }

    /// Makes an empty layer.
    pub fn add_layer(&mut self, name: &str) -> Result<()> {
        self.check_new_layer(name, "")?;
        self.rewrite(&format!("{FOLDER}/{name}.toml"), |_| ())
    }

    /// Renames a layer's files.
    pub fn rename_layer(&mut self, old: &str, new: &str) -> Result<()> {
        self.check_new_layer(new, old)?;
        for path in self.files_of(old)? {
            let bytes = self.world.files.read(&path)?;
            self.write(&path, None);
            self.write(&format!("{FOLDER}/{new}{}", &path[FOLDER.len() + 1 + old.len()..]), bytes);
        }
        Ok(())
    }

    /// Removes a layer, and all that is in it.
    pub fn remove_layer(&mut self, name: &str) -> Result<()> {
        self.files_of(name)?.iter().for_each(|path| self.write(path, None));
        Ok(())
    }

    /// Moves tables, with their ids and comments, and returns what names them now.
    pub fn move_to_layer(&mut self, items: &[Item], layer: &str) -> Result<Vec<Item>> {
        let moved = self.cut(items)?.into_iter().map(|(Entry { item, table }, text)| {
            let file = self.file_for(layer, &table)?;
            self.rewrite(&file, |document| tables::append(document, item.kind.key(), text, true))?;
            Ok(Item { file, ..item })
        });
        moved.collect()
    }

    /// Renames a camera, a zone or a prefab, wherever objects name it too.
    pub fn rename(&mut self, item: &Item, name: &str) -> Result<Item> {
        let renamed = Item { name: name.into(), ..item.clone() };
        self.check_is_free(&renamed)?;
        let (key, mut changed) = (item.kind.key(), Vec::new());
        let follow = |table: &mut Table| {
            if table.get(key).and_then(Value::as_str) == Some(&item.name) {
                table.insert(key.into(), name.into());
            }
        };
        for file in layers::paths(&self.world.files)?.iter().filter(|_| item.kind.is_in_layers()) {
            for old in self.entries(file)?.iter() {
                let mut new = old.clone();
                follow(&mut new.table);
                new.table
                    .get_mut("part")
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_table_mut)
                    .for_each(follow);
                changed.extend((new != *old).then_some(new));
            }
        }
        self.replace(&changed)?;
        let mut own = Vec::from_iter(self.entry(item));
        own.iter_mut().for_each(|entry| _ = entry.table.insert("name".into(), name.into()));
        self.replace(&own).map(|()| renamed)
    }

    /// Turns objects and stamps into a new prefab, and leaves one copy of that in their place.
    ///
    /// `ground` gives the height on which things rest.
    pub fn make_prefab(
        &mut self,
        name: &str,
        items: &[Item],
        ground: impl Fn([f64; 2]) -> f64,
    ) -> Result<Item> {
        let refusal =
            |cause: &str| Error::new(self.world.folder(), cause, "select objects and stamps alone");
        let first = items.first().ok_or_else(|| refusal("a prefab needs something in it"))?;
        if items.iter().any(|item| !matches!(item.kind, Kind::Object | Kind::Stamp)) {
            return Err(refusal("a prefab holds no roads, zones or plants"));
        }
        let place = |table: &Table| match table
            .get("at")
            .and_then(|at| at.clone().try_into::<Vec<f64>>().ok())
            .unwrap_or_default()[..]
        {
            [x, y, z] => DVec3::new(x, y, z),
            [x, z] => {
                DVec3::new(x, ground([x, z]) + table.get("lift").and_then(number).unwrap_or(0.0), z)
            }
            _ => DVec3::ZERO,
        };
        let entries = self.cut(items)?;
        let middle = entries.iter().map(|(entry, _)| place(&entry.table)).sum::<DVec3>()
            / entries.len() as f64;
        let at = [middle.x, middle.z].map(rounded);
        let (origin, mut prefab) = (
            DVec3::new(at[0], ground(at), at[1]),
            Table::from_iter([("name".into(), name.into())]),
        );
        for (Entry { item, mut table }, _) in entries {
            table.insert(
                "at".into(),
                (place(&table) - origin).to_array().map(rounded).to_vec().into(),
            );
            table.retain(|key, _| !["id", "zone", "lift", "importance"].contains(&key));
            if let Some(height) = table.get("level").and_then(number) {
                table.insert("level".into(), rounded(height - origin.y).into());
            }
            let list = prefab
                .entry(if item.kind == Kind::Stamp { "stamp" } else { "part" })
                .or_insert(Value::Array(Vec::new()));
            list.as_array_mut().into_iter().for_each(|list| list.push(table.clone().into()));
        }
        self.add(layer_of(&first.file), Kind::Prefab, prefab)?;
        self.add(
            layer_of(&first.file),
            Kind::Object,
            Table::from_iter([("prefab".into(), name.into()), ("at".into(), at.to_vec().into())]),
        )
    }

    /// Gives a vegetation layer a DNA, in a file of the world. A layer that is new grows only where it is painted.
    pub fn set_species(&mut self, layer: &str, dna: &Dna) -> Result<Item> {
        check_names(self.world.folder(), [layer])?;
        let item = Item::of_world(Kind::Vegetation, layer);
        let origin = self
            .world
            .vegetation_named(layer)
            .ok()
            .map(|index| self.world.vegetation()[index].origin());
        let path = match origin {
            Some(crate::Origin::Dna(path)) if self.world.find(&path).is_ok() => path,
            _ => (0..)
                .map(|number| {
                    format!(
                        "plants/{layer}{}.toml",
                        if number == 0 { String::new() } else { format!("_{number}") }
                    )
                })
                .find(|path| !self.world.files.has(path))
                .unwrap_or_default(),
        };
        let text =
            dna.text_for(&self.world.folder().join(&path), self.world.files.text(&path).ok())?;
        self.write(&path, Some(text.into_bytes()));
        if let Some(mut entry) = self.entry(&item) {
            entry.table.remove("model");
            entry.table.insert("species".into(), path.into());
            return self.replace(&[entry]).map(|()| item);
        }
        let (spacing, is_detail) =
            (f64::from(0.7 * dna.height).clamp(0.25, 14.0), dna.height < 1.2);
        let density = (0.4 / (spacing * spacing)).min(if is_detail { 8.0 } else { 0.2 });
        let mut table = Table::from_iter([
            ("name".into(), layer.into()),
            ("species".into(), path.into()),
            ("probability".into(), 0.into()),
            ("density".into(), rounded(density).into()),
        ]);
        table.extend(is_detail.then(|| ("detail".into(), true.into())));
        self.add("", Kind::Vegetation, table)
    }
}
