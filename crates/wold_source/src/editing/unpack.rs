//! Takes a copy of a prefab apart: for good, or to edit the prefab where the copy stands.

use toml::{Table, Value};
use wold_core::{Error, Result};

use super::prefab_space::{Similarity, position};
use super::prefabs::{PREFAB_LISTS, add_member};
use super::{Draft, TableEntry, TableKind, TableRef};
use crate::layers::layer_of;
use crate::layers::tables::{ObjectTable, number};

/// The keys of a prefab that say what each copy's own entity shows.
const ROOT_KEYS: [&str; 3] = ["model", "prefab", "materials"];
/// The keys with which an object is more than the place of a prefab.
const PURPOSE_KEYS: [&str; 7] =
    ["model", "prefab", "properties", "name", "tags", "volume", "navigation"];

/// An object, and the prefab that it is a copy of.
struct PrefabCopy {
    object: TableEntry,
    prefab: TableEntry,
    /// Takes the prefab's space to the world's.
    space: Similarity,
}

impl PrefabCopy {
    /// Each part, stamp, plant and path, as the prefab has it.
    fn members(&self) -> Vec<(TableKind, Table)> {
        let mut members = Vec::new();
        for (key, kind) in PREFAB_LISTS {
            let list = self.prefab.table.get(key).and_then(Value::as_array).into_iter().flatten();
            members.extend(list.filter_map(Value::as_table).map(|table| (kind, table.clone())));
        }
        members
    }

    /// Each part, stamp, plant and path, as it lies in the world.
    fn members_in_world(&self) -> Vec<(TableKind, Table)> {
        self.members()
            .into_iter()
            .map(|(kind, table)| (kind, self.space.out_of_prefab(kind, table)))
            .collect()
    }

    /// An object that shows the prefab's own model or its base, if it has either.
    fn root_in_world(&self) -> Option<Table> {
        let mut root = self.prefab.table.clone();
        root.retain(|key, _| ROOT_KEYS.contains(&key));
        let has_source = root.contains_key("model") || root.contains_key("prefab");
        has_source.then(|| self.space.out_of_prefab(TableKind::Object, root))
    }
}

impl Draft {
    /// Replaces a copy of a prefab by that prefab's parts, stamps, plants and paths. Prefabs within it stay whole.
    ///
    /// The object stays, with its id, if it or the prefab has a model or components of its own.
    /// `ground` gives the height on which things rest.
    pub fn unpack_prefab(
        &mut self,
        item: &TableRef,
        ground: impl Fn([f64; 2]) -> f64,
    ) -> Result<Vec<TableRef>> {
        let copy = self.prefab_copy(item, ground)?;
        let mut members = copy.members_in_world();
        for (_, member) in members.iter_mut().filter(|(kind, _)| *kind == TableKind::Object) {
            for key in ["zone", "importance", "clears_plants"] {
                member.extend(
                    copy.object.table.get(key).map(|value| (key.to_owned(), value.clone())),
                );
            }
        }
        let mut items = self.add_all(layer_of(&item.file), members)?;

        let PrefabCopy { mut object, prefab, .. } = copy;
        let mut root = prefab.table;
        root.retain(|key, _| ROOT_KEYS.contains(&key) || key == "properties");
        object.table.remove("prefab");
        lay_over(&mut root, object.table);
        object.table = root;
        if object.table.keys().any(|key| PURPOSE_KEYS.contains(&key.as_str())) {
            self.replace(&[object])?;
            items.push(item.clone());
        } else {
            self.remove(std::slice::from_ref(item))?;
        }
        Ok(items)
    }

    /// Lays out the prefab of a copy in a new `layer`, where that copy stands. [`Self::close_prefab`] takes the edits back in.
    pub fn open_prefab(
        &mut self,
        item: &TableRef,
        layer: &str,
        ground: impl Fn([f64; 2]) -> f64,
    ) -> Result<Vec<TableRef>> {
        let copy = self.prefab_copy(item, ground)?;
        let mut members = copy.members_in_world();
        members.extend(copy.root_in_world().map(|root| (TableKind::Object, root)));
        self.add_layer(layer)?;
        self.add_all(layer, members)
    }

    /// Makes all that is in `layer` the contents of the prefab that `item` is a copy of, and removes that layer.
    ///
    /// `copy_ground` is the height on which the copy rested when the prefab was opened, and `ground` gives those of the others.
    pub fn close_prefab(
        &mut self,
        item: &TableRef,
        layer: &str,
        copy_ground: f64,
        ground: impl Fn([f64; 2]) -> f64,
    ) -> Result<()> {
        let copy = self.prefab_copy(item, |_| copy_ground)?;
        let mut originals: Vec<_> =
            copy.members_in_world().into_iter().zip(copy.members()).collect();
        let mut root = copy.root_in_world();
        let mut prefab = copy.prefab.clone();
        prefab.table.retain(|key, _| !PREFAB_LISTS.iter().any(|&(list, _)| list == key));

        for path in self.files_of(layer)? {
            for entry in self.entries(&path)?.iter() {
                let kind = entry.item.kind;
                let mut table = entry.table.clone();
                table.remove("id");
                if root.take_if(|root| is_same(root, &table)).is_some() {
                    continue;
                }
                // What has not been edited goes back as it was written, with no rounding.
                let unchanged =
                    originals.iter().position(|((_, in_world), _)| is_same(in_world, &table));
                let member = match unchanged.map(|index| originals.remove(index)) {
                    Some((_, (_, original))) => original,
                    None => copy.space.into_prefab(kind, table, &ground),
                };
                add_member(&mut prefab.table, kind, member).map_err(|cause| {
                    Error::new(
                        self.world.folder().join(&path),
                        cause,
                        "move it to another layer first",
                    )
                })?;
            }
        }
        // The prefab's own model has been deleted, or is one of its parts now.
        if root.is_some() {
            prefab.table.retain(|key, _| !ROOT_KEYS.contains(&key));
        }
        self.replace(&[prefab])?;
        self.remove_layer(layer)
    }

    fn prefab_copy(&self, item: &TableRef, ground: impl Fn([f64; 2]) -> f64) -> Result<PrefabCopy> {
        let refuse =
            |cause: &str, help: &str| Error::new(self.world.folder().join(&item.file), cause, help);
        let object = self.existing(item)?;
        let typed = object
            .read::<ObjectTable>()
            .filter(|typed| item.kind == TableKind::Object && typed.prefab.is_some());
        let typed =
            typed.ok_or_else(|| refuse("this is no copy of a prefab", "select one that is"))?;
        let name = typed.prefab.unwrap_or_default();

        let factors = typed.scale.factors();
        if typed.pitch != 0.0
            || typed.roll != 0.0
            || factors.min_element() != factors.max_element()
            || factors.x < 0.0
        {
            return Err(refuse(
                "this copy is tilted, stretched or mirrored",
                "choose one that is upright and evenly scaled",
            ));
        }
        let layers = self.layers()?;
        let (_, file) =
            layers.prefabs().find(|(prefab, _)| prefab.name == name).ok_or_else(|| {
                refuse(&format!("there is no prefab `{name}`"), "add a [[prefab]] of that name")
            })?;
        let prefab =
            self.existing(&TableRef { file: file.path().into(), kind: TableKind::Prefab, name })?;
        let space = Similarity {
            translation: position(&object.table, ground),
            yaw: typed.yaw,
            scale: factors.x,
        };
        Ok(PrefabCopy { object, prefab, space })
    }
}

/// Whether two tables read the same. A file may spell 2.0 as 2.
fn is_same(one: &Table, other: &Table) -> bool {
    fn is_same_value(one: &Value, other: &Value) -> bool {
        match (one, other) {
            (Value::Table(one), Value::Table(other)) => is_same(one, other),
            (Value::Array(one), Value::Array(other)) => {
                one.len() == other.len()
                    && one.iter().zip(other).all(|(one, other)| is_same_value(one, other))
            }
            _ => one == other || number(one).is_some_and(|one| Some(one) == number(other)),
        }
    }
    one.len() == other.len()
        && one
            .iter()
            .all(|(key, value)| other.get(key).is_some_and(|other| is_same_value(value, other)))
}

/// Lays the keys of `upper` over those of `lower`, in inner tables too.
fn lay_over(lower: &mut Table, upper: Table) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(upper)) => lay_over(inner, upper),
            (_, value) => {
                lower.insert(key, value);
            }
        }
    }
}
