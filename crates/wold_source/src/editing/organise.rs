//! Commands that span several tables: layers, the order of materials, and species.

use std::collections::{BTreeMap, BTreeSet};

use toml::Table;
use wold_core::{Error, Result};
use wold_flora::Dna;

use super::prefabs::rounded;
use super::{Draft, Entry, Item, Kind, tables};
use crate::files::Files;
use crate::layers::{self, FOLDER, check_names, layer_of};
use crate::{MANIFEST_FILE, assets};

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
        let refuse = |cause: String, help: &str| Err(Error::new(folder.join(FOLDER), cause, help));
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
            self.refuse_link(&path)?;
            let bytes = self.world.files.read(&path)?;
            self.write(&path, None);
            self.write(&format!("{FOLDER}/{new}{}", &path[FOLDER.len() + 1 + old.len()..]), bytes);
        }
        Ok(())
    }

    /// Removes a layer, and all that is in it.
    pub fn remove_layer(&mut self, name: &str) -> Result<()> {
        for path in self.files_of(name)? {
            self.refuse_link(&path)?;
            self.write(&path, None);
        }
        Ok(())
    }

    /// Moves tables, with their ids and comments, and returns what names them now.
    pub fn move_to_layer(&mut self, items: &[Item], layer: &str) -> Result<Vec<Item>> {
        let mut moved = Vec::new();
        let mut by_file: BTreeMap<String, Vec<(Kind, toml_edit::Table)>> = BTreeMap::new();
        for (Entry { item, table }, text) in self.cut(items)? {
            let file = self.file_for(layer, &table)?;
            by_file.entry(file.clone()).or_default().push((item.kind, text));
            moved.push(Item { file, ..item });
        }
        for (file, texts) in by_file {
            self.rewrite(&file, |document| {
                for (kind, text) in texts {
                    tables::append(document, kind.key(), text, true);
                }
            })?;
        }
        Ok(moved)
    }

    /// Swaps a material with the one after it in `world.toml`, which then lies beneath it.
    pub fn move_material_later(&mut self, name: &str) -> Result<()> {
        let materials = self.world.materials();
        let index = materials.iter().position(|material| material.name == name);
        let Some(index) = index.filter(|index| index + 1 < materials.len()) else {
            let cause = format!("no material comes after `{name}`");
            return Err(Error::new(self.world.folder(), cause, "choose another"));
        };
        self.rewrite(MANIFEST_FILE, |document| {
            tables::swap_with_next(&mut document[Kind::Material.key()], index);
        })
    }

    /// Refuses to move a link, or a file behind one. That would leave a copy, or empty a shared folder.
    pub(super) fn refuse_link(&self, path: &str) -> Result<()> {
        // The top folder may be a link, since what moves stays inside it.
        let (top_folder, rest) = path.split_once('/').unwrap_or(("", path));
        if assets::has_link(&self.world.folder().join(top_folder), rest) {
            let cause = "this is a link, or lies in a linked folder";
            let help = "rename or delete the link itself, outside Wold";
            return Err(Error::new(self.world.folder().join(path), cause, help));
        }
        Ok(())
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
