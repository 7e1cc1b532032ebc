//! Moves tables between the world and the space of one copy of a prefab.

use glam::{DVec2, DVec3, Vec3Swizzles};
use toml::{Table, Value};

use super::TableKind;
use super::prefabs::rounded;
use crate::layers::tables::number;

/// The keys that an object has and a prefab's part does not.
const OBJECT_KEYS: [&str; 5] = ["id", "zone", "lift", "importance", "clears_plants"];

/// An even scale, a turn about the vertical, and then a translation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Similarity {
    pub(super) translation: DVec3,
    /// Degrees anticlockwise, seen from above.
    pub(super) yaw: f64,
    pub(super) scale: f64,
}

impl Similarity {
    pub(super) fn inverse(self) -> Self {
        let linear = Self { translation: DVec3::ZERO, yaw: -self.yaw, scale: self.scale.recip() };
        Self { translation: -linear.apply(self.translation), ..linear }
    }

    fn apply(self, point: DVec3) -> DVec3 {
        let turned = DVec2::from_angle(-self.yaw.to_radians()).rotate(point.xz());
        self.translation + DVec3::new(turned.x, point.y, turned.y) * self.scale
    }

    /// Moves a value that is `[x, z]` or `[x, y, z]`.
    fn move_point(self, point: &mut Value) {
        let moved = match numbers(point)[..] {
            [x, z] => self.apply(DVec3::new(x, 0.0, z)).xz().to_array().to_vec(),
            [x, y, z] => self.apply(DVec3::new(x, y, z)).to_array().to_vec(),
            _ => return,
        };
        *point = moved.into_iter().map(rounded).collect::<Vec<_>>().into();
    }

    /// Scales each number under some `keys` of a table.
    fn scale_keys(self, table: &mut Table, keys: &[&str]) {
        let mut unscaled: Vec<&mut Value> = table
            .iter_mut()
            .filter(|(key, _)| self.scale != 1.0 && keys.contains(&key.as_str()))
            .map(|(_, value)| value)
            .collect();
        while let Some(value) = unscaled.pop() {
            if let Some(old) = number(value) {
                *value = ((old * self.scale * 1e5).round() / 1e5).into();
            } else if let Value::Array(inner) = value {
                unscaled.extend(inner);
            }
        }
    }

    /// Scales the `scale` of a table, which is 1 if it is left out.
    fn scale_size(self, table: &mut Table) {
        if self.scale != 1.0 {
            table.entry("scale").or_insert(1.0.into());
            self.scale_keys(table, &["scale"]);
            table.retain(|key, value| key != "scale" || number(value) != Some(1.0));
        }
    }

    /// Turns the `yaw` of a table, which is 0 if it is left out.
    fn turn(self, table: &mut Table) {
        if self.yaw != 0.0 {
            let yaw =
                rounded((table.get("yaw").and_then(number).unwrap_or(0.0) + self.yaw) % 360.0);
            table.insert("yaw".into(), yaw.into());
            table.retain(|key, _| key != "yaw" || yaw != 0.0);
        }
    }

    /// Moves, turns and scales an object, a stamp, a plant or a path.
    fn transform(self, kind: TableKind, table: &mut Table) {
        if let Some(at) = table.get_mut("at") {
            self.move_point(at);
        }
        match kind {
            TableKind::Path => self.transform_path(table),
            TableKind::Stamp => {
                self.turn(table);
                self.scale_keys(table, &["radius", "size", "polygon", "soft", "depth"]);
                if let Some(height) = table.get("level").and_then(number) {
                    table.insert("level".into(), rounded(self.apply(DVec3::Y * height).y).into());
                }
            }
            _ => {
                self.turn(table);
                self.scale_size(table);
            }
        }
    }

    fn transform_path(self, table: &mut Table) {
        self.scale_keys(table, &["width", "widths"]);
        for point in list(table, "points") {
            self.move_point(point);
        }
        for gate in list(table, "gate").filter_map(Value::as_table_mut) {
            self.scale_keys(gate, &["length"]);
            if let Some(at) = gate.get_mut("at") {
                self.move_point(at);
            }
        }
        for row in list(table, "along").filter_map(Value::as_table_mut) {
            self.scale_keys(row, &["spacing", "offset", "lift"]);
            self.scale_size(row);
        }
    }

    /// A prefab's part, stamp, plant or path, as the table with no id that has the same effect in the world.
    pub(super) fn out_of_prefab(self, kind: TableKind, mut table: Table) -> Table {
        if has_height(kind) {
            let at = position(&table, |_| 0.0);
            table.insert("at".into(), at.to_array().to_vec().into());
        }
        self.transform(kind, &mut table);
        table
    }

    /// A table of the world, as the member of a prefab that has the same effect. `ground` gives the height on which it may rest.
    pub(super) fn into_prefab(
        self,
        kind: TableKind,
        mut table: Table,
        ground: impl Fn([f64; 2]) -> f64,
    ) -> Table {
        if has_height(kind) {
            let at = position(&table, ground);
            table.insert("at".into(), at.to_array().to_vec().into());
        }
        table.retain(|key, _| !OBJECT_KEYS.contains(&key));
        self.inverse().transform(kind, &mut table);
        table
    }
}

/// Whether a prefab's member of this kind has a height of its own. Plants and paths lie on the ground.
fn has_height(kind: TableKind) -> bool {
    matches!(kind, TableKind::Object | TableKind::Stamp)
}

fn numbers(value: &Value) -> Vec<f64> {
    value.clone().try_into().unwrap_or_default()
}

/// The values in the list under `key`.
fn list<'a>(table: &'a mut Table, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    table.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Where a table is, or where a path starts, given the height of the `ground` that it may rest on.
pub(super) fn position(table: &Table, ground: impl Fn([f64; 2]) -> f64) -> DVec3 {
    let at = table.get("at").or_else(|| table.get("points")?.get(0));
    let lift = table.get("lift").and_then(number).unwrap_or(0.0);
    match at.map(numbers).unwrap_or_default()[..] {
        [x, y, z] => DVec3::new(x, y, z),
        [x, z] => DVec3::new(x, ground([x, z]) + lift, z),
        _ => DVec3::ZERO,
    }
}
