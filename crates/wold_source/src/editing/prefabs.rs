//! Turns objects, stamps, plants and paths into a prefab.

use glam::DVec3;
use toml::{Table, Value};
use wold_core::{Error, Result};

use super::prefab_space::{Similarity, position};
use super::{Draft, TableEntry, TableKind, TableRef};
use crate::layers::layer_of;
use crate::layers::tables::number;

const HELP: &str = "select objects, stamps, plants and paths alone";
/// The keys that say what an object is. The others say which one it is, and where.
const CONTENT_KEYS: [&str; 4] = ["model", "prefab", "properties", "materials"];
/// The key of each list that a prefab has, and the kind of table that is in it.
pub(super) const PREFAB_LISTS: [(&str, TableKind); 4] = [
    ("part", TableKind::Object),
    ("stamp", TableKind::Stamp),
    ("plant", TableKind::Plant),
    ("path", TableKind::Path),
];

/// Appends a `member` of some kind to its list in a `prefab`. A failure gives the cause.
pub(super) fn add_member(
    prefab: &mut Table,
    kind: TableKind,
    member: Table,
) -> std::result::Result<(), String> {
    let (key, _) = PREFAB_LISTS
        .into_iter()
        .find(|&(_, listed)| listed == kind)
        .ok_or_else(|| format!("a prefab holds no {}", kind.noun()))?;
    if let Value::Array(list) = prefab.entry(key).or_insert(Value::Array(Vec::new())) {
        list.push(member.into());
    }
    Ok(())
}

impl Draft {
    /// Turns objects, stamps, plants and paths into a new prefab, and leaves one copy of that in their place.
    ///
    /// A single object becomes the copy, and stays all that it was. Of several, the copy takes the
    /// first object's id, the zone that they name, and the greatest importance. `ground` gives the
    /// height on which things rest.
    pub fn make_prefab(
        &mut self,
        name: &str,
        items: &[TableRef],
        ground: impl Fn([f64; 2]) -> f64,
    ) -> Result<TableRef> {
        let refuse = |cause: &str| Error::new(self.world.folder(), cause, HELP);
        match items {
            [] => Err(refuse("a prefab needs something in it")),
            [object] if object.kind == TableKind::Object => self.prefab_of_object(name, object),
            _ => self.prefab_of_group(name, items, ground),
        }
    }

    /// Moves what one object is into the prefab `name`, and makes the object a copy of that.
    ///
    /// Components stay on the object's own entity, where players' saves expect them.
    fn prefab_of_object(&mut self, name: &str, item: &TableRef) -> Result<TableRef> {
        let mut object = self.existing(item)?;
        let mut prefab = Table::from_iter([("name".into(), name.into())]);
        for key in CONTENT_KEYS {
            if let Some(value) = object.table.remove(key) {
                prefab.insert(key.into(), value);
            }
        }
        object.table.insert("prefab".into(), name.into());
        self.add(layer_of(&item.file), TableKind::Prefab, prefab)?;
        self.replace(&[object])?;
        Ok(item.clone())
    }

    /// Makes several things the members of the prefab `name`, with its origin at their middle.
    fn prefab_of_group(
        &mut self,
        name: &str,
        items: &[TableRef],
        ground: impl Fn([f64; 2]) -> f64,
    ) -> Result<TableRef> {
        let first = items.iter().find(|item| item.kind == TableKind::Object).unwrap_or(&items[0]);
        let members: Vec<TableEntry> =
            self.cut(items)?.into_iter().map(|(entry, _)| entry).collect();
        let sum: DVec3 = members.iter().map(|member| position(&member.table, &ground)).sum();
        let middle = sum / members.len() as f64;
        let [x, z] = [middle.x, middle.z].map(rounded);
        let origin = DVec3::new(x, ground([x, z]), z);

        let mut copy = self.inherited_keys(&members)?;
        copy.insert("id".into(), first.name.as_str().into());
        copy.insert("prefab".into(), name.into());
        copy.insert("at".into(), vec![x, z].into());

        let mut prefab = Table::from_iter([("name".into(), name.into())]);
        let space = Similarity { translation: origin, yaw: 0.0, scale: 1.0 };
        for TableEntry { item, table } in members {
            add_member(&mut prefab, item.kind, space.into_prefab(item.kind, table, &ground))
                .map_err(|cause| Error::new(self.world.folder(), cause, HELP))?;
        }
        self.add(layer_of(&first.file), TableKind::Prefab, prefab)?;
        self.insert(layer_of(&first.file), TableKind::Object, copy)
    }

    /// The `zone` and `importance` that one object must have to stand for all of `members`.
    fn inherited_keys(&self, members: &[TableEntry]) -> Result<Table> {
        let mut keys = Table::new();
        for zone in members.iter().filter_map(|member| member.table.get("zone")) {
            if let Some(other) = keys.insert("zone".into(), zone.clone()).filter(|old| old != zone)
            {
                let cause = format!("these name the zones {other} and {zone}, and a copy has one");
                return Err(Error::new(
                    self.world.folder(),
                    cause,
                    "give them the same zone first",
                ));
            }
        }
        let objects = members.iter().filter(|member| member.item.kind == TableKind::Object);
        let importances =
            objects.map(|object| object.table.get("importance").and_then(number).unwrap_or(1.0));
        if let Some(greatest) = importances.reduce(f64::max).filter(|&greatest| greatest != 1.0) {
            keys.insert("importance".into(), greatest.into());
        }
        Ok(keys)
    }
}

/// Rounds to the nearest thousandth.
pub(super) fn rounded(value: f64) -> f64 {
    // Adding zero turns −0 into 0.
    (value * 1e3).round() / 1e3 + 0.0
}
