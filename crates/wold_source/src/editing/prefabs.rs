//! Turns objects and stamps into a prefab.

use glam::DVec3;
use toml::{Table, Value};
use wold_core::{Error, Result};

use super::{Draft, TableEntry, TableKind, TableRef};
use crate::layers::layer_of;
use crate::layers::tables::number;

/// The keys that say what an object is. The others say which one it is, and where.
const CONTENT_KEYS: [&str; 4] = ["model", "prefab", "properties", "materials"];
/// The keys that an object has and a prefab's part does not.
const OBJECT_KEYS: [&str; 4] = ["id", "zone", "lift", "importance"];

impl Draft {
    /// Turns objects and stamps into a new prefab, and leaves one copy of that in their place.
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
        let refuse =
            |cause: &str| Error::new(self.world.folder(), cause, "select objects and stamps alone");
        if items.iter().any(|item| !matches!(item.kind, TableKind::Object | TableKind::Stamp)) {
            return Err(refuse("a prefab holds no roads, zones or plants"));
        }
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

    /// Makes several things the parts and stamps of the prefab `name`, with its origin at their middle.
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
        for TableEntry { item, mut table } in members {
            let offset = position(&table, &ground) - origin;
            table.insert("at".into(), offset.to_array().map(rounded).to_vec().into());
            table.retain(|key, _| !OBJECT_KEYS.contains(&key));
            if let Some(height) = table.get("level").and_then(number) {
                table.insert("level".into(), rounded(height - origin.y).into());
            }
            let key = if item.kind == TableKind::Stamp { "stamp" } else { "part" };
            if let Value::Array(list) = prefab.entry(key).or_insert(Value::Array(Vec::new())) {
                list.push(table.into());
            }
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

/// Where an object or stamp is, given the height of the `ground` that it may rest on.
fn position(table: &Table, ground: impl Fn([f64; 2]) -> f64) -> DVec3 {
    let at: Vec<f64> =
        table.get("at").and_then(|at| at.clone().try_into().ok()).unwrap_or_default();
    let lift = table.get("lift").and_then(number).unwrap_or(0.0);
    match at[..] {
        [x, y, z] => DVec3::new(x, y, z),
        [x, z] => DVec3::new(x, ground([x, z]) + lift, z),
        _ => DVec3::ZERO,
    }
}

/// Rounds to the nearest thousandth.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}
