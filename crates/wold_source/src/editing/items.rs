//! Reads, adds, changes and removes the tables of `world.toml` and of layer files.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use toml::{Table, Value};
use toml_edit::DocumentMut;
use wold_core::{Error, ObjectId, Result, TextFile, WorldPath};
use wold_vegetation::Pattern;

use super::organise::namesake;
use super::{Defaults, Draft, TableKind, tables};
use crate::layers::{self, CustomKinds, FOLDER, Layers, check_name};
use crate::manifest::{FORMAT, Manifest};
use crate::{MANIFEST_FILE, diagnostics};

/// Metres along the side of the ground that each file of a split layer covers.
const SPLIT_METRES: f64 = 1024.0;
/// A draft keeps the parsed tables of at most this many files.
const MAX_PARSED_FILES: usize = 128;

/// Names one table of `world.toml` or of a layer file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableRef {
    /// The path of the table's file within the world.
    pub file: String,
    /// The table's kind.
    pub kind: TableKind,
    /// The table's id or name, as it is written.
    pub name: String,
}

impl TableRef {
    /// Names a table in `world.toml`. For the whole file, give [`TableKind::World`] and an empty name.
    pub fn of_world(kind: TableKind, name: &str) -> Self {
        Self { file: MANIFEST_FILE.into(), kind, name: name.into() }
    }

    /// The id that a game knows the table by.
    pub fn id(&self) -> ObjectId {
        ObjectId::new(&self.name)
    }
}

/// A table and its keys. [`Self::read`] and [`Self::write`] turn it into its declared type and back.
#[derive(Clone, Debug, PartialEq)]
pub struct TableEntry {
    /// Which table it is.
    pub item: TableRef,
    /// The table's keys, as they are written.
    pub table: Table,
}

/// The id or the name in a table of some `kind`. It is empty if the table has none.
fn name_in(kind: TableKind, table: &Table) -> String {
    table.get(kind.identifying_key()).and_then(Value::as_str).unwrap_or_default().to_owned()
}

/// Groups `all` by the file of the table that `item_of` gives for each.
fn by_file<T>(all: &[T], item_of: fn(&T) -> &TableRef) -> BTreeMap<&str, Vec<&T>> {
    let mut files: BTreeMap<&str, Vec<&T>> = BTreeMap::new();
    for one in all {
        files.entry(&item_of(one).file).or_default().push(one);
    }
    files
}

/// The kind of the tables in the list `key` at the top of a `file`, unless that is no list of items.
fn kind_of_list(file: &str, key: &str) -> Option<TableKind> {
    if file == MANIFEST_FILE {
        TableKind::built_in(key).filter(|&kind| kind != TableKind::World)
    } else {
        Some(TableKind::of_list(key))
    }
}

/// The tables in the `whole` of a `file`, kind by kind, and each kind in the file's order.
fn parse_entries(file: &str, whole: Table) -> Vec<TableEntry> {
    let mut entries = Vec::new();
    if file == MANIFEST_FILE {
        entries.push(TableEntry {
            item: TableRef::of_world(TableKind::World, ""),
            table: whole.clone(),
        });
    }
    for (key, value) in whole {
        let Value::Array(list) = value else { continue };
        let Some(kind) = kind_of_list(file, &key) else { continue };
        for value in list {
            let table = if let Value::Table(table) = value { table } else { Table::new() };
            let item = TableRef { file: file.into(), kind, name: name_in(kind, &table) };
            entries.push(TableEntry { item, table });
        }
    }
    entries.sort_by_key(|entry| entry.item.kind);
    entries
}

impl Draft {
    /// The tables of the `file` at a path within the world, kind by kind.
    pub fn entries(&self, file: &str) -> Result<Arc<[TableEntry]>> {
        let mut parsed = self.parsed.lock();
        if let Some(entries) = parsed.get(file) {
            return Ok(Arc::clone(entries));
        }
        let whole = self.world.files.text(file)?.table(FORMAT)?;
        let entries: Arc<[TableEntry]> = parse_entries(file, whole).into();
        if parsed.len() >= MAX_PARSED_FILES {
            parsed.clear();
        }
        parsed.insert(file.into(), Arc::clone(&entries));
        Ok(entries)
    }

    /// The table that `item` names, if it is there.
    pub fn entry(&self, item: &TableRef) -> Option<TableEntry> {
        self.existing(item).ok()
    }

    /// The table with this `id`, in the file where a survey of the `layers` has it.
    pub fn find(&self, layers: &Layers, id: ObjectId) -> Option<TableRef> {
        let (file, _) = layers.find(id)?;
        let entries = self.entries(file.path()).ok()?;
        let mut items = entries.iter().map(|entry| &entry.item);
        items.find(|item| item.kind.has_id() && item.id() == id).cloned()
    }

    /// The table that an error's line lies in: the last one to start on or above that line.
    pub fn table_at_error(&self, error: &Error) -> Option<TableRef> {
        let file = String::from(WorldPath::within(self.world.folder(), &error.file)?);
        let text = self.world.files.text(&file).ok()?.text;
        let line_end: usize = text.split_inclusive('\n').take(error.line?).map(str::len).sum();
        let document = toml_edit::Document::parse(text).ok()?;

        let mut candidates = Vec::new();
        for (key, list) in document.iter() {
            for table in (0..).map_while(|index| list.get(index)) {
                if let Some(kind) = kind_of_list(&file, key)
                    && let Some(span) = table.span().filter(|span| span.start < line_end)
                    && let Some(name) =
                        table.get(kind.identifying_key()).and_then(|name| name.as_str())
                {
                    candidates.push((span.start, kind, name));
                }
            }
        }
        let (_, kind, name) = candidates.into_iter().max()?;
        Some(TableRef { file, kind, name: name.into() })
    }

    /// The table that `item` names, or an error if it is not there.
    pub(super) fn existing(&self, item: &TableRef) -> Result<TableEntry> {
        let entries = self.entries(&item.file)?;
        let found = entries.iter().find(|entry| entry.item == *item);
        found.cloned().ok_or_else(|| self.missing_error(item))
    }

    fn missing_error(&self, item: &TableRef) -> Error {
        let cause = format!("there is no {} `{}` here any more", item.kind.key(), item.name);
        Error::new(self.world.folder().join(&item.file), cause, "select it again")
    }

    /// The tables of some `items` in one `file`, each with its index among those of its kind there.
    fn locate<'a>(
        &self,
        file: &str,
        items: impl Iterator<Item = &'a TableRef>,
    ) -> Result<Vec<(usize, TableEntry)>> {
        let entries = self.entries(file)?;
        let mut indices: HashMap<&TableRef, (usize, &TableEntry)> = HashMap::new();
        for of_one_kind in entries.chunk_by(|a, b| a.item.kind == b.item.kind) {
            for (index, entry) in of_one_kind.iter().enumerate() {
                indices.entry(&entry.item).or_insert((index, entry));
            }
        }
        let located = items.map(|item| {
            let &(index, entry) = indices.get(item).ok_or_else(|| self.missing_error(item))?;
            Ok((index, entry.clone()))
        });
        located.collect()
    }

    /// Adds a table, with a new id if its kind has one. [`to_table`](super::to_table) makes one of a typed value.
    ///
    /// `layer` is made if need be, and does not matter for a table of `world.toml`. The first table of
    /// a custom kind adds that kind to the world's `content`.
    pub fn add(&mut self, layer: &str, kind: TableKind, mut table: Table) -> Result<TableRef> {
        // A vegetation layer's id is its name, unless a layer that was renamed has kept that one.
        let name = name_in(kind, &table);
        let is_id_taken = kind == TableKind::Vegetation
            && self.world.vegetation().iter().any(|other| other.id() == name);
        if kind.has_id() || is_id_taken {
            table.insert("id".into(), ObjectId::random().to_string().into());
        }
        if let TableKind::Custom(name) = kind {
            self.declare_content_kind(name)?;
        }
        self.insert(layer, kind, table)
    }

    /// The cause of the first error that a table of a layer file would have by itself, if it has any.
    pub fn error_in_table(kind: TableKind, table: &Table) -> Option<String> {
        let mut document = DocumentMut::new();
        document["format"] = toml_edit::value(FORMAT);
        tables::append(&mut document, kind.key(), tables::written(table), true);
        let text = TextFile { file: PathBuf::new(), text: document.to_string() };
        layers::read(&text, CustomKinds::Any).err().map(|errors| diagnostics::first(errors).cause)
    }

    /// Adds `name` to the `content` of `world.toml`, unless it is there.
    fn declare_content_kind(&mut self, name: &str) -> Result<()> {
        if self.world.content_kinds().iter().any(|kind| kind == name) {
            return Ok(());
        }
        self.edit_manifest(Defaults::Keep, |manifest| manifest.content.push(name.to_owned()))
    }

    /// Changes the settings in `world.toml`. Only the lines whose values differ change.
    pub fn edit_manifest(
        &mut self,
        defaults: Defaults,
        edit: impl FnOnce(&mut Manifest),
    ) -> Result<()> {
        let mut manifest = self.world.manifest().clone();
        edit(&mut manifest);
        let mut entry = self.existing(&TableRef::of_world(TableKind::World, ""))?;
        entry.write(&manifest, defaults);
        self.replace(&[entry])
    }

    /// Adds a table as it is, with the id that it has.
    pub(super) fn insert(
        &mut self,
        layer: &str,
        kind: TableKind,
        table: Table,
    ) -> Result<TableRef> {
        let file =
            if kind.is_in_layers() { self.file_for(layer, &table)? } else { MANIFEST_FILE.into() };
        let item = TableRef { file, kind, name: name_in(kind, &table) };
        self.check_is_free(&item)?;
        self.rewrite(&item.file, |document| {
            tables::append(document, kind.key(), tables::written(&table), kind.is_in_layers());
        })?;
        Ok(item)
    }

    /// Adds tables that have ids to a layer, as they are. Each file is rewritten once, however many there are.
    pub fn insert_all(
        &mut self,
        layer: &str,
        tables: impl IntoIterator<Item = (TableKind, Table)>,
    ) -> Result<Vec<TableRef>> {
        let mut files: BTreeMap<[i64; 2], String> = BTreeMap::new();
        let mut entries = Vec::new();
        for (kind, table) in tables {
            let file = match files.entry(square_of(&table)) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(unknown) => unknown.insert(self.file_for(layer, &table)?).clone(),
            };
            entries.push(TableEntry {
                item: TableRef { file, kind, name: name_in(kind, &table) },
                table,
            });
        }
        for (file, entries) in by_file(&entries, |entry| &entry.item) {
            self.rewrite(file, |document| {
                for entry in entries {
                    tables::append(
                        document,
                        entry.item.kind.key(),
                        tables::written(&entry.table),
                        true,
                    );
                }
            })?;
        }
        Ok(entries.into_iter().map(|entry| entry.item).collect())
    }

    /// Adds tables of kinds that have ids to a layer, each with a new id.
    pub fn add_all(
        &mut self,
        layer: &str,
        tables: Vec<(TableKind, Table)>,
    ) -> Result<Vec<TableRef>> {
        for (kind, _) in &tables {
            if let TableKind::Custom(name) = kind {
                self.declare_content_kind(name)?;
            }
        }
        let with_id = |(kind, mut table): (TableKind, Table)| {
            table.insert("id".into(), ObjectId::random().to_string().into());
            (kind, table)
        };
        self.insert_all(layer, tables.into_iter().map(with_id))
    }

    /// Gives tables new contents. Only the lines whose values differ change.
    pub fn replace(&mut self, entries: &[TableEntry]) -> Result<()> {
        for (file, entries) in by_file(entries, |entry| &entry.item) {
            let olds = self.locate(file, entries.iter().map(|entry| &entry.item))?;
            let mut changes = Vec::new();
            for (new, (index, old)) in entries.into_iter().zip(olds) {
                let new = self.with_pattern_kept(&old, new.table.clone());
                changes.push((index, old, new));
            }
            self.rewrite(file, |document| {
                for (index, old, new) in changes {
                    let written = match old.item.kind {
                        TableKind::World => document.as_item_mut(),
                        kind => &mut document[kind.key()][index],
                    };
                    let is_inline = written.is_value();
                    if let Some(table) = written.as_table_like_mut() {
                        tables::update(table, &old.table, &new, is_inline);
                    }
                }
            })?;
        }
        Ok(())
    }

    /// A table's `new` contents, with a `pattern_density` if a new density would else move all its trees.
    fn with_pattern_kept(&self, old: &TableEntry, mut new: Table) -> Table {
        if old.item.kind == TableKind::Vegetation
            && let Some(layer) =
                self.world.vegetation().iter().find(|layer| layer.name == old.item.name)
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
    pub fn remove(&mut self, items: &[TableRef]) -> Result<()> {
        self.cut(items)?;
        Ok(())
    }

    /// Removes tables, and returns each with its text.
    pub(super) fn cut(
        &mut self,
        items: &[TableRef],
    ) -> Result<Vec<(TableEntry, toml_edit::Table)>> {
        let mut taken = Vec::new();
        for (file, items) in by_file(items, |item| item) {
            let mut found = self.locate(file, items.into_iter())?;
            found.sort_by_key(|(index, entry)| (*index, entry.item.kind));
            found.dedup();
            self.rewrite(file, |document| {
                // Going from the end keeps the earlier indices true.
                for (index, entry) in found.into_iter().rev() {
                    if let Some(text) = tables::take_out(document, entry.item.kind.key(), index) {
                        taken.push((entry, text));
                    }
                }
            })?;
        }
        taken.reverse();
        Ok(taken)
    }

    /// Refuses an `item` whose name commands, or other layers, would take for another's.
    pub(super) fn check_is_free(&self, item: &TableRef) -> Result<()> {
        let TableRef { kind, name, .. } = item;
        let is_taken = match kind {
            TableKind::Zone => self.layers()?.zones().any(|(zone, _)| zone.name == *name),
            TableKind::Prefab => self.layers()?.prefabs().any(|(prefab, _)| prefab.name == *name),
            TableKind::Material | TableKind::Vegetation => self.world.has_paint_owner_named(name),
            _ => false,
        };
        if !kind.has_id() {
            check_name(self.world.folder(), name)?;
        }
        if is_taken {
            let cause = format!("the name `{name}` is taken");
            return Err(Error::new(self.world.folder(), cause, "give another name"));
        }
        Ok(())
    }

    /// The file in which a `layer` keeps a `table`. The case of the layer's name does not matter.
    pub(super) fn file_for(&self, layer: &str, table: &Table) -> Result<String> {
        let files = self.files_of(layer)?;
        let folder = format!("{FOLDER}/{layer}");
        let is_split = if files.is_empty() {
            if let Some(same) = namesake(&self.world.files, layer, layer)? {
                return self.file_for(&same, table);
            }
            self.check_new_layer(layer, "")?;
            self.world.folder().join(&folder).is_dir()
        } else {
            files.iter().any(|file| file.starts_with(&format!("{folder}/")))
        };
        if is_split {
            let [x, z] = square_of(table);
            return Ok(format!("{folder}/{x}_{z}.toml"));
        }
        Ok(files.into_iter().next().unwrap_or(format!("{folder}.toml")))
    }

    /// Edits `world.toml` or a layer file, which is made if need be, unless that would make it invalid.
    pub(super) fn rewrite(
        &mut self,
        path: &str,
        edit: impl FnOnce(&mut DocumentMut),
    ) -> Result<()> {
        let exists = self.world.files.has(path);
        let old = if exists {
            self.world.files.text(path)?
        } else {
            // A new file of a split layer depends on the same switch as the others.
            let condition = self.condition_line_of(layers::layer_of(path))?;
            TextFile {
                file: self.world.folder().join(path),
                text: format!("format = {FORMAT}\n{condition}"),
            }
        };
        let new = TextFile { text: old.edited(edit)?, file: old.file };
        if new.text.len() as u64 > TextFile::MAX_BYTES {
            let cause = "this would make the file larger than 64 MiB";
            return Err(Error::new(&new.file, cause, "use another layer"));
        }
        if path != MANIFEST_FILE {
            let kinds = CustomKinds::Declared(self.world.content_kinds());
            layers::read(&new, kinds).map_err(diagnostics::first)?;
        }
        if !exists || new.text != old.text {
            self.write(path, Some(new.text.into_bytes()));
        }
        if path == MANIFEST_FILE { self.world.reload() } else { Ok(()) }
    }
}

/// The square of a split layer that holds a table's `at` or its first point. With neither, it is 0,0.
fn square_of(table: &Table) -> [i64; 2] {
    let place = table.get("at").or_else(|| table.get("points").or(table.get("polygon"))?.get(0));
    let numbers: Vec<f64> = place.and_then(|at| at.clone().try_into().ok()).unwrap_or_default();
    let x = numbers.first().copied().unwrap_or(0.0);
    let z = numbers.last().copied().unwrap_or(0.0);
    [x, z].map(|metres| (metres / SPLIT_METRES).floor() as i64)
}
