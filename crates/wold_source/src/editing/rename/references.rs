//! The keys by which the tables of `world.toml` and of layer files refer to other things.

use crate::editing::prefabs::PREFAB_LISTS;
use toml::{Table, Value};
use wold_core::WorldPath;

use crate::assets;
use crate::editing::TableKind;

/// What a stamp's channel may drive, other than a material.
const EFFECTS: [&str; 4] = ["depth", "level", "hole", "tint"];

/// The lists of tables within a path, a road or an area that name what it places.
const PLACING_LISTS: [&str; 4] = ["along", "gate", "span", "item"];
/// The keys of a row that name a model or a prefab to stand at its joints.
const JOINT_KEYS: [&str; 2] = ["post", "corner"];

/// A change to what references lead to.
pub(super) enum Retarget<'a> {
    /// A material, vegetation layer, zone or prefab gets a `new` name, or with `None` is removed.
    Name { kind: TableKind, old: &'a str, new: Option<&'a str> },
    /// A file or folder moves.
    File(&'a FileMove),
}

/// Whether a table, or a value in one, can stay once what it refers to has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Keep,
    Remove,
}

/// A file or folder's old and new path within a world.
pub(super) struct FileMove {
    pub(super) old: String,
    pub(super) new: String,
}

impl FileMove {
    /// Where the file at `path` lies afterwards, if it moves.
    pub(super) fn destination(&self, path: &str) -> Option<String> {
        let path = WorldPath::new(path);
        let rest = path.as_str().strip_prefix(&self.old)?;
        (rest.is_empty() || rest.starts_with('/')).then(|| format!("{}{rest}", self.new))
    }

    /// Gives a `value` that is a path the new one, if its file moves.
    fn follow(&self, value: &mut Value) {
        if let Some(path) = value.as_str().and_then(|path| self.destination(path)) {
            *value = path.into();
        }
    }

    /// Follows each path in a free-form `value`, where any string under `assets/` names a file.
    fn follow_anywhere(&self, value: &mut Value) {
        match value {
            Value::String(text) if WorldPath::new(text).is_beneath(assets::FOLDER) => {
                self.follow(value);
            }
            Value::Array(items) => {
                for item in items {
                    self.follow_anywhere(item);
                }
            }
            Value::Table(fields) => {
                for (_, field) in fields {
                    self.follow_anywhere(field);
                }
            }
            _ => {}
        }
    }

    /// Follows each key of a table that has values by their paths.
    fn follow_keys(&self, table: &mut Table) {
        for (path, value) in std::mem::take(table) {
            table.insert(self.destination(&path).unwrap_or(path), value);
        }
    }

    /// Follows each path in a `table` of some `kind`.
    fn apply(&self, kind: TableKind, table: &mut Table) {
        let path_keys: &[&str] = match kind {
            TableKind::Material => &crate::Material::IMAGE_KEYS,
            TableKind::Vegetation => &["species", "model"],
            TableKind::Prefab | TableKind::Object => &["model"],
            TableKind::Stamp => &["image"],
            _ => &[],
        };
        for (key, value) in table.iter_mut() {
            match (kind, key.as_str(), value) {
                (_, "properties", value) => self.follow_anywhere(value),
                (TableKind::Custom(_), key, value) if key != "id" => self.follow_anywhere(value),
                (TableKind::Prefab | TableKind::Object, "materials", Value::Table(slots)) => {
                    for (_, file) in slots {
                        self.follow(file);
                    }
                }
                (TableKind::World, "colliders", Value::Table(colliders)) => {
                    self.follow_keys(colliders)
                }
                (TableKind::World, "editor", editor) => {
                    if let Some(Value::Table(scales)) = editor.get_mut("scales") {
                        self.follow_keys(scales);
                    }
                }
                (_, key, value) if path_keys.contains(&key) => self.follow(value),
                _ => {}
            }
        }
    }
}

impl Retarget<'_> {
    /// Changes the references in a table of a kind.
    pub(super) fn apply(&self, kind: TableKind, table: &mut Table) -> Outcome {
        if kind == TableKind::Prefab {
            for (key, inner_kind) in PREFAB_LISTS {
                if let Some(Value::Array(list)) = table.get_mut(key) {
                    list.retain_mut(|inner| {
                        let outcome =
                            inner.as_table_mut().map(|inner| self.apply(inner_kind, inner));
                        outcome != Some(Outcome::Remove)
                    });
                }
            }
        }
        if matches!(kind, TableKind::Path | TableKind::Road | TableKind::Area) {
            self.apply_to_placing_lists(table);
        }
        match *self {
            Self::Name { kind: target, old, new } => {
                NameChange { old, new }.apply(target, kind, table)
            }
            Self::File(file_move) => {
                file_move.apply(kind, table);
                Outcome::Keep
            }
        }
    }

    /// Changes the references in the rows, gates, spans and items of a path, a road or an area.
    fn apply_to_placing_lists(&self, table: &mut Table) {
        for key in PLACING_LISTS {
            let Some(Value::Array(list)) = table.get_mut(key) else { continue };
            // A gate can stay open, and a span without its bridge.
            let needs_source = matches!(key, "along" | "item");
            list.retain_mut(|inner| {
                inner
                    .as_table_mut()
                    .is_none_or(|inner| self.apply_to_placing(inner, needs_source) == Outcome::Keep)
            });
        }
        let rows = table.get("along").and_then(Value::as_array);
        if rows.is_some_and(|rows| rows.iter().all(|row| row.get("spacing").is_some())) {
            table.remove("gate");
        }
    }

    /// Changes the references in one row, gate, span or item.
    fn apply_to_placing(&self, table: &mut Table, needs_source: bool) -> Outcome {
        match *self {
            Self::File(file_move) => {
                for key in JOINT_KEYS.into_iter().chain(["model"]) {
                    if let Some(path) = table.get_mut(key) {
                        file_move.follow(path);
                    }
                }
            }
            Self::Name { kind: kind @ (TableKind::Prefab | TableKind::Vegetation), old, new } => {
                let change = NameChange { old, new };
                for key in JOINT_KEYS.into_iter().filter(|_| kind == TableKind::Prefab) {
                    change.in_optional_key(table, key);
                }
                if needs_source {
                    return change.in_required_key(table, kind.key());
                }
                change.in_optional_key(table, kind.key());
            }
            Self::Name { .. } => {}
        }
        Outcome::Keep
    }
}

/// An old name, and the new one or `None` if the thing is removed.
struct NameChange<'a> {
    old: &'a str,
    new: Option<&'a str>,
}

impl NameChange<'_> {
    /// Changes the references to a `target` in a table of a `kind`.
    fn apply(&self, target: TableKind, kind: TableKind, table: &mut Table) -> Outcome {
        match (target, kind) {
            (TableKind::Material, TableKind::Vegetation) => {
                self.in_optional_key(table, "floor");
                self.in_list(table, "materials");
                self.in_list(table, "hidden_by");
            }
            (TableKind::Material, TableKind::Stamp | TableKind::Road | TableKind::Area) => {
                for key in ["material", "ruts", "verge"] {
                    self.in_optional_key(table, key);
                }
                if let Some(Value::Table(channels)) = table.get_mut("channels")
                    && !EFFECTS.contains(&self.old)
                {
                    channels.retain(|_, effect| self.in_value(effect) == Outcome::Keep);
                }
            }
            (TableKind::Material, TableKind::River | TableKind::Lake) => {
                self.in_optional_key(table, "material");
            }
            (TableKind::Vegetation, TableKind::Vegetation) => {
                let layer = table.get_mut("companions").and_then(|ring| ring.get_mut("layer"));
                if layer.is_some_and(|layer| self.in_value(layer) == Outcome::Remove) {
                    table.remove("companions");
                }
            }
            (TableKind::Vegetation, TableKind::Plant | TableKind::Clearing) => {
                return self.in_required_key(table, "vegetation");
            }
            (TableKind::Vegetation, TableKind::Area) => {
                self.in_list(table, "grow");
                self.in_list(table, "clear");
            }
            (TableKind::Zone, TableKind::Object) => self.in_optional_key(table, "zone"),
            (TableKind::Prefab, TableKind::Object) => return self.in_required_key(table, "prefab"),
            (TableKind::Prefab, TableKind::Prefab) => self.in_optional_key(table, "prefab"),
            _ => {}
        }
        Outcome::Keep
    }

    /// Changes a `value` that is the old name. If the thing is removed, the value must go.
    fn in_value(&self, value: &mut Value) -> Outcome {
        if value.as_str() == Some(self.old) {
            let Some(new) = self.new else { return Outcome::Remove };
            *value = new.into();
        }
        Outcome::Keep
    }

    /// Changes a `key` without which its table cannot stay.
    fn in_required_key(&self, table: &mut Table, key: &str) -> Outcome {
        table.get_mut(key).map_or(Outcome::Keep, |value| self.in_value(value))
    }

    /// Changes or removes a `key` that its table can do without.
    fn in_optional_key(&self, table: &mut Table, key: &str) {
        if self.in_required_key(table, key) == Outcome::Remove {
            table.remove(key);
        }
    }

    /// Changes or removes the old name in the list under `key`.
    fn in_list(&self, table: &mut Table, key: &str) {
        if let Some(Value::Array(names)) = table.get_mut(key) {
            names.retain_mut(|name| self.in_value(name) == Outcome::Keep);
        }
    }
}
