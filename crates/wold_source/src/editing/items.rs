//! Reads, adds, changes and removes the tables of `world.toml` and of layer files.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, PoisonError};

use toml::{Table, Value};
use toml_edit::DocumentMut;
use wold_core::{Error, ObjectId, Result, TextFile};
use wold_vegetation::Pattern;

use super::organise::namesake;
use super::{Draft, tables};
use crate::MANIFEST_FILE;
use crate::layers::{self, FOLDER, Layers, check_names};
use crate::manifest::FORMAT;

/// Metres along the side of the ground that each file of a split layer covers.
const SPLIT_METRES: f64 = 1024.0;
const MOST_PARSED_FILES: usize = 128;

/// A kind of table. The manual has the keys of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each is named as its table is")]
pub enum Kind {
    /// All of `world.toml`.
    World,
    Camera,
    Material,
    Vegetation,
    Zone,
    Prefab,
    Object,
    Stamp,
    Road,
    Plant,
    Clearing,
}

impl Kind {
    const LISTED: [Self; 10] = [
        Self::Camera,
        Self::Material,
        Self::Vegetation,
        Self::Zone,
        Self::Prefab,
        Self::Object,
        Self::Stamp,
        Self::Road,
        Self::Plant,
        Self::Clearing,
    ];

    /// What its tables are called.
    pub fn key(self) -> &'static str {
        [
            "world",
            "camera",
            "material",
            "vegetation",
            "zone",
            "prefab",
            "object",
            "stamp",
            "road",
            "plant",
            "clearing",
        ][self as usize]
    }

    /// What messages call one.
    pub fn noun(self) -> &'static str {
        if self == Self::Vegetation { "vegetation layer" } else { self.key() }
    }

    /// Whether other tables, or paint, may refer to one by its name.
    pub fn can_be_referred_to(self) -> bool {
        matches!(self, Self::Material | Self::Vegetation | Self::Zone | Self::Prefab)
    }

    /// Whether it lives in layer files.
    pub fn is_in_layers(self) -> bool {
        self >= Self::Zone
    }

    /// The key that tells one from another.
    pub fn identity(self) -> &'static str {
        if self >= Self::Object { "id" } else { "name" }
    }
}

/// Names one table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    /// Its file's path within the world.
    pub file: String,
    /// What it is.
    pub kind: Kind,
    /// Its id or name, as it is written.
    pub name: String,
}

impl Item {
    /// One in `world.toml`. That of the whole file has no name.
    pub fn of_world(kind: Kind, name: &str) -> Self {
        Self { file: MANIFEST_FILE.into(), kind, name: name.into() }
    }

    /// What a game knows it by.
    pub fn id(&self) -> ObjectId {
        ObjectId::new(&self.name)
    }
}

/// A table, and what it holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Which it is.
    pub item: Item,
    /// Its keys.
    pub table: Table,
}

fn name_in(kind: Kind, table: &Table) -> String {
    table.get(kind.identity()).and_then(Value::as_str).unwrap_or_default().to_owned()
}

fn by_file<'a, T>(all: &'a [T], item: impl Fn(&'a T) -> &'a Item) -> BTreeMap<&'a str, Vec<&'a T>> {
    let mut files: BTreeMap<&str, Vec<&T>> = BTreeMap::new();
    all.iter().for_each(|one| files.entry(&item(one).file).or_default().push(one));
    files
}

impl Draft {
    /// The tables of a file, kind by kind.
    pub fn entries(&self, file: &str) -> Result<Arc<[Entry]>> {
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(entries) = parsed.get(file) {
            return Ok(Arc::clone(entries));
        }
        let mut whole = self.world.files.text(file)?.table(FORMAT)?;
        let mut entries = Vec::from_iter(
            (file == MANIFEST_FILE)
                .then(|| Entry { item: Item::of_world(Kind::World, ""), table: whole.clone() }),
        );
        for kind in Kind::LISTED {
            let Some(Value::Array(list)) = whole.remove(kind.key()) else { continue };
            let tables = list
                .into_iter()
                .map(|value| if let Value::Table(table) = value { table } else { Table::new() });
            entries.extend(tables.map(|table| Entry {
                item: Item { file: file.into(), kind, name: name_in(kind, &table) },
                table,
            }));
        }
        if parsed.len() >= MOST_PARSED_FILES {
            parsed.clear();
        }
        Ok(Arc::clone(parsed.entry(file.into()).or_insert(entries.into())))
    }

    /// A table, if it is there.
    pub fn entry(&self, item: &Item) -> Option<Entry> {
        self.existing(item).ok()
    }

    /// The table with an id, in the file where a survey has it.
    pub fn find(&self, layers: &Layers, id: ObjectId) -> Option<Item> {
        let entries = self.entries(layers.find(id)?.0.path()).ok()?;
        entries
            .iter()
            .map(|entry| &entry.item)
            .find(|item| item.kind >= Kind::Object && item.id() == id)
            .cloned()
    }

    /// The table that a fault lies in.
    pub fn blamed(&self, fault: &Error) -> Option<Item> {
        let file = crate::assets::tidy(
            &fault.file.strip_prefix(self.world.folder()).ok()?.to_string_lossy(),
        );
        let text = self.world.files.text(&file).ok()?.text;
        let end: usize = text.split_inclusive('\n').take(fault.line?).map(str::len).sum();
        let document = toml_edit::Document::parse(text).ok()?;
        let starts = Kind::LISTED.into_iter().flat_map(|kind| {
            let list = document.get(kind.key());
            (0..).map_while(move |index| list?.get(index)).filter_map(move |table| {
                Some((table.span()?.start, kind, table.get(kind.identity())?.as_str()?))
            })
        });
        let (_, kind, name) = starts.filter(|(start, ..)| *start < end).max()?;
        Some(Item { file, kind, name: name.into() })
    }

    /// A table, or an error if it is not there.
    pub(super) fn existing(&self, item: &Item) -> Result<Entry> {
        let entries = self.entries(&item.file)?;
        let found = entries.iter().find(|entry| entry.item == *item);
        found.cloned().ok_or_else(|| self.missing(item))
    }

    fn missing(&self, item: &Item) -> Error {
        let cause = format!("there is no {} `{}` here any more", item.kind.key(), item.name);
        Error::new(self.world.folder().join(&item.file), cause, "select it again")
    }

    /// The tables of some items in one file, each with its index among those of its kind there.
    fn locate<'a>(
        &self,
        file: &str,
        items: impl Iterator<Item = &'a Item>,
    ) -> Result<Vec<(usize, Entry)>> {
        let entries = self.entries(file)?;
        let mut indices: HashMap<&Item, (usize, &Entry)> = HashMap::new();
        for of_one_kind in entries.chunk_by(|a, b| a.item.kind == b.item.kind) {
            for (index, entry) in of_one_kind.iter().enumerate() {
                indices.entry(&entry.item).or_insert((index, entry));
            }
        }
        let located = items.map(|item| {
            let &(index, entry) = indices.get(item).ok_or_else(|| self.missing(item))?;
            Ok((index, entry.clone()))
        });
        located.collect()
    }

    /// Adds a table, with a new id if its kind has one. `layer` is made if need be, and does not matter for `world.toml`.
    pub fn add(&mut self, layer: &str, kind: Kind, mut table: Table) -> Result<Item> {
        // A vegetation layer's id is its name, unless a layer that was renamed has kept that one.
        let name = name_in(kind, &table);
        let is_id_taken = kind == Kind::Vegetation
            && self.world.vegetation().iter().any(|other| other.id() == name);
        if kind.identity() == "id" || is_id_taken {
            table.insert("id".into(), ObjectId::random().to_string().into());
        }
        self.insert(layer, kind, table)
    }

    /// Adds a table as it is, with the id that it has.
    pub(super) fn insert(&mut self, layer: &str, kind: Kind, table: Table) -> Result<Item> {
        let file =
            if kind.is_in_layers() { self.file_for(layer, &table)? } else { MANIFEST_FILE.into() };
        let item = Item { file, kind, name: name_in(kind, &table) };
        self.check_is_free(&item)?;
        self.rewrite(&item.file, |document| {
            tables::append(document, kind.key(), tables::written(&table), kind.is_in_layers())
        })?;
        Ok(item)
    }

    /// Gives tables new contents. Only the lines whose values differ change.
    pub fn replace(&mut self, entries: &[Entry]) -> Result<()> {
        for (file, entries) in by_file(entries, |entry| &entry.item) {
            let olds = self.locate(file, entries.iter().map(|entry| &entry.item))?;
            let news: Vec<Table> = entries
                .iter()
                .zip(&olds)
                .map(|(new, (_, old))| self.with_pattern_kept(old, new.table.clone()))
                .collect();
            self.rewrite(file, |document| {
                for (new, (index, old)) in news.iter().zip(&olds) {
                    let item = match old.item.kind {
                        Kind::World => document.as_item_mut(),
                        kind => &mut document[kind.key()][*index],
                    };
                    let is_inline = item.is_value();
                    if let Some(table) = item.as_table_like_mut() {
                        tables::update(table, (&old.table, new), is_inline);
                    }
                }
            })?;
        }
        Ok(())
    }

    /// A table's `new` contents, with a `pattern_density` if a new density would else move all its trees.
    fn with_pattern_kept(&self, old: &Entry, mut new: Table) -> Table {
        let layer = self.world.vegetation().iter().find(|layer| layer.name == old.item.name);
        if let Some(layer) = layer.filter(|_| old.item.kind == Kind::Vegetation)
            && !layer.detail
            && matches!(self.world.pattern(layer), Pattern::Scaled { .. })
            && let Some(old_density) = old.table.get("density")
            && new.get("density") != Some(old_density)
        {
            new.entry("pattern_density").or_insert(old_density.clone());
        }
        new
    }

    /// Removes tables.
    pub fn remove(&mut self, items: &[Item]) -> Result<()> {
        self.cut(items).map(drop)
    }

    /// Removes tables, and gives their text.
    pub(super) fn cut(&mut self, items: &[Item]) -> Result<Vec<(Entry, toml_edit::Table)>> {
        let mut taken = Vec::new();
        for (file, items) in by_file(items, |item| item) {
            let mut found = self.locate(file, items.into_iter())?;
            found.sort_by_key(|(index, entry)| (*index, entry.item.kind));
            found.dedup();
            self.rewrite(file, |document| {
                let each = found.into_iter().rev().filter_map(|(index, entry)| {
                    Some((tables::take_out(document, entry.item.kind.key(), index)?, entry))
                });
                taken.extend(each.map(|(text, entry)| (entry, text)));
            })?;
        }
        taken.reverse();
        Ok(taken)
    }

    /// Refuses a name that commands, or other layers, would take for another's.
    pub(super) fn check_is_free(&self, Item { kind, name, .. }: &Item) -> Result<()> {
        let is_taken = match kind {
            Kind::Zone => self.layers()?.zones().any(|(zone, _)| zone.name == *name),
            Kind::Prefab => self.layers()?.prefabs().any(|(prefab, _)| prefab.name == *name),
            Kind::Material | Kind::Vegetation => self.world.has_paint_owner_named(name),
            _ => false,
        };
        if kind.identity() == "name" {
            check_names(self.world.folder(), [name.as_str()])?;
        }
        if is_taken {
            Err(Error::new(
                self.world.folder(),
                format!("the name `{name}` is taken"),
                "give another name",
            ))
        } else {
            Ok(())
        }
    }

    /// The file in which a layer keeps a table. The case of the layer's name does not matter.
    pub(super) fn file_for(&self, layer: &str, table: &Table) -> Result<String> {
        let files = self.files_of(layer)?;
        if files.is_empty() {
            if let Some(same) = namesake(&self.world.files, layer, layer)? {
                return self.file_for(&same, table);
            }
            self.check_new_layer(layer, "")?;
        }
        let folder = format!("{FOLDER}/{layer}");
        let is_split = files.iter().any(|file| file.starts_with(&format!("{folder}/")))
            || files.is_empty() && self.world.folder().join(&folder).is_dir();
        if !is_split {
            return Ok(files.into_iter().next().unwrap_or(format!("{folder}.toml")));
        }
        let at = table
            .get("at")
            .or_else(|| table.get("points")?.get(0))
            .and_then(|at| at.clone().try_into::<Vec<f64>>().ok())
            .unwrap_or_default();
        let [x, z] = [at.first(), at.last()]
            .map(|metres| (metres.unwrap_or(&0.0) / SPLIT_METRES).floor() as i64);
        Ok(format!("{folder}/{x}_{z}.toml"))
    }

    /// Edits a file, which is made if need be, unless that would leave it at fault.
    pub(super) fn rewrite(
        &mut self,
        path: &str,
        edit: impl FnOnce(&mut DocumentMut),
    ) -> Result<()> {
        let old = match self.world.files.has(path) {
            true => self.world.files.text(path)?,
            false => TextFile {
                file: self.world.folder().join(path),
                text: format!("format = {FORMAT}\n"),
            },
        };
        let new = TextFile { text: old.edited(edit)?, file: old.file };
        if new.text.len() as u64 > TextFile::MAX_BYTES {
            let cause = "this would make the file larger than 64 MiB";
            return Err(Error::new(&new.file, cause, "use another layer"));
        }
        if path != MANIFEST_FILE {
            layers::read::read(&new).map_err(|mut faults| faults.swap_remove(0))?;
        }
        if new.text != old.text || !self.world.files.has(path) {
            self.write(path, Some(new.text.into_bytes()));
        }
        if path == MANIFEST_FILE { self.world.reload() } else { Ok(()) }
    }
}
