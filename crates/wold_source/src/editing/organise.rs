//! Commands that span several tables: layers, the order of materials, and species.

use std::collections::{BTreeMap, BTreeSet};

use toml::Table;
use wold_core::{Condition, Error, Result, WorldPath};
use wold_flora::Dna;

use super::prefabs::rounded;
use super::{Draft, TableEntry, TableKind, TableRef, tables};
use crate::files::Files;
use crate::layers::{self, FOLDER, check_name, layer_of};
use crate::{MANIFEST_FILE, MeshSource, assets};

/// The name of a layer other than `except` that differs from `name` by case at most, if there is one.
pub(super) fn namesake(files: &Files, name: &str, except: &str) -> Result<Option<String>> {
    let paths = layers::paths(files)?;
    let lower = name.to_lowercase();
    let mut names = paths.iter().map(|path| layer_of(path));
    Ok(names.find(|other| *other != except && other.to_lowercase() == lower).map(String::from))
}

impl Draft {
    /// The name of each layer.
    pub fn layer_names(&self) -> Result<BTreeSet<String>> {
        Ok(layers::paths(&self.world.files)?.iter().map(|path| layer_of(path).to_owned()).collect())
    }

    /// The paths of a layer's files.
    pub fn files_of(&self, layer: &str) -> Result<Vec<String>> {
        let mut paths = layers::paths(&self.world.files)?;
        paths.retain(|path| layer_of(path) == layer);
        Ok(paths)
    }

    /// The paths of the files beneath one of the world's folders.
    pub fn files_in(&self, folder: &str) -> Result<Vec<String>> {
        self.world.files.list(folder)
    }

    /// Refuses a `name` that any layer but `except` has, on disks that ignore case too.
    pub(super) fn check_new_layer(&self, name: &str, except: &str) -> Result<()> {
        let folder = self.world.folder();
        check_name(folder, name)?;
        let refuse = |cause: String, help: &str| Err(Error::new(folder.join(FOLDER), cause, help));
        if let Some(other) = namesake(&self.world.files, name, except)? {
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

    /// Makes a layer depend on a state of a switch, or with `None` on nothing.
    pub fn set_layer_condition(
        &mut self,
        layer: &str,
        condition: Option<&Condition>,
    ) -> Result<()> {
        if self.files_of(layer)?.is_empty() {
            self.add_layer(layer)?;
        }
        for path in self.files_of(layer)? {
            self.rewrite(&path, |document| match condition {
                Some(condition) => document["when"] = toml_edit::value(condition.to_string()),
                None => _ = document.remove("when"),
            })?;
        }
        Ok(())
    }

    /// The line that gives a new file the `when` of a layer. It is empty if that has none.
    pub(super) fn condition_line_of(&self, layer: &str) -> Result<String> {
        match self.files_of(layer)?.first() {
            Some(path) => Ok(layers::condition_line(&self.world.files.text(path)?.text)),
            None => Ok(String::new()),
        }
    }

    /// Renames a layer's files.
    pub fn rename_layer(&mut self, old: &str, new: &str) -> Result<()> {
        self.check_new_layer(new, old)?;
        for path in self.files_of(old)? {
            self.refuse_link(&path)?;
            let bytes = self.world.files.read(&path)?;
            self.write(&path, None);
            let after_name = &path[format!("{FOLDER}/{old}").len()..];
            self.write(&format!("{FOLDER}/{new}{after_name}"), bytes);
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

    /// Moves tables to a `layer`, with their ids and comments, and returns what names them now.
    pub fn move_to_layer(&mut self, items: &[TableRef], layer: &str) -> Result<Vec<TableRef>> {
        let mut moved = Vec::new();
        let mut by_file: BTreeMap<String, Vec<(TableKind, toml_edit::Table)>> = BTreeMap::new();
        for (TableEntry { item, table }, text) in self.cut(items)? {
            let file = self.file_for(layer, &table)?;
            by_file.entry(file.clone()).or_default().push((item.kind, text));
            moved.push(TableRef { file, ..item });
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
            tables::swap_with_next(&mut document[TableKind::Material.key()], index);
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
    pub fn set_species(&mut self, layer: &str, dna: &Dna) -> Result<TableRef> {
        check_name(self.world.folder(), layer)?;
        let path = self.dna_path_for(layer);
        let old_text = self.world.files.text(&path).ok();
        let text = dna.text_for(&self.world.folder().join(&path), old_text)?;
        self.write(&path, Some(text.into_bytes()));

        let item = TableRef::of_world(TableKind::Vegetation, layer);
        let Some(mut entry) = self.entry(&item) else {
            return self.add("", TableKind::Vegetation, painted_layer(layer, &path, dna));
        };
        entry.table.remove("model");
        entry.table.insert("species".into(), path.into());
        self.replace(&[entry])?;
        Ok(item)
    }

    /// The DNA file that a vegetation `layer` has, or else a free path for one under `plants/`.
    fn dna_path_for(&self, layer: &str) -> String {
        if let Some(known) = self.world.vegetation().iter().find(|known| known.name == layer)
            && let MeshSource::Dna(path) = known.mesh_source()
            && self.world.find(&path).is_ok()
        {
            return WorldPath::new(&path).into();
        }
        let mut path = format!("plants/{layer}.toml");
        let mut number = 0;
        while self.world.files.has(&path) {
            number += 1;
            path = format!("plants/{layer}_{number}.toml");
        }
        path
    }
}

/// A `[[vegetation]]` of the `dna` at `path`, which grows only where it is painted, as densely as suits its height.
fn painted_layer(name: &str, path: &str, dna: &Dna) -> Table {
    /// A plant that is lower than this many metres is a detail.
    const DETAIL_HEIGHT: f32 = 1.2;

    let is_detail = dna.height < DETAIL_HEIGHT;
    let spacing = f64::from(0.7 * dna.height).clamp(0.25, 14.0);
    let density = (0.4 / (spacing * spacing)).min(if is_detail { 8.0 } else { 0.2 });
    let mut table = Table::from_iter([
        ("name".into(), name.into()),
        ("species".into(), path.into()),
        ("probability".into(), 0.into()),
        ("density".into(), rounded(density).into()),
    ]);
    if is_detail {
        table.insert("detail".into(), true.into());
    }
    table
}
