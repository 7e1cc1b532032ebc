//! Reads a table as its declared type, and writes such a value back with as few changes as it can.

use toml::{Table, Value};
use wold_schema::{AnyTable, FieldMut, Schema};

use super::{TableEntry, TableKind};
use crate::layers::tables::number;

/// What becomes of a written key when its value changes to the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defaults {
    /// The key keeps its line and its comment. This suits a number that is dragged past its default.
    Keep,
    /// The key is removed.
    LeaveOut,
}

impl TableEntry {
    /// The table as a `T`, unless it has a key that `T` lacks or a value of the wrong type.
    pub fn read<T: Schema>(&self) -> Option<T> {
        let mut table = self.table.clone();
        if matches!(self.item.kind, TableKind::Custom(_)) {
            table.remove("id");
        }
        table.try_into().ok()
    }

    /// Makes the table read as `value`. Each key and number that needs no change stays as it is written.
    pub fn write<T: Schema>(&mut self, value: &T, defaults: Defaults) {
        let old = self.read::<T>().map(|old| all_keys(&old)).unwrap_or_default();
        let new = all_keys(value);
        let mut needed = new.clone();
        remove_defaults(&mut needed, &mut value.clone());
        TableChange { old: &old, new: &new, needed: &needed }.apply(&mut self.table, defaults);
    }
}

/// The shortest table that reads as `value`: it has no key whose value is the default.
pub fn to_table<T: Schema>(value: &T) -> Table {
    let mut table = all_keys(value);
    remove_defaults(&mut table, &mut value.clone());
    table
}

/// A table with every key of `value`.
fn all_keys<T: Schema>(value: &T) -> Table {
    // By way of text, an `f32` of 0.4 stays 0.4. Converted directly, it would be 0.4000000059604645.
    let text = toml::to_string(value).expect("a declared table can be written as TOML");
    text.parse().expect("what was just written is TOML")
}

/// Removes each key of `table` whose field in `value` has its default, in inner tables too.
fn remove_defaults(table: &mut Table, value: &mut dyn AnyTable) {
    for field in value.fields() {
        if field.is_default {
            table.remove(field.key.name);
        } else if let Some(written) = table.get_mut(field.key.name) {
            remove_defaults_within(written, field.value);
        }
    }
}

fn remove_defaults_within(written: &mut Value, field: FieldMut<'_>) {
    match (written, field) {
        (written, FieldMut::Optional(option)) => {
            if let Some(field) = option.value() {
                remove_defaults_within(written, field);
            }
        }
        (Value::Table(table), FieldMut::Table(value)) => remove_defaults(table, value),
        (Value::Array(list), FieldMut::TableList(values)) => {
            for (written, value) in list.iter_mut().zip(values.tables()) {
                remove_defaults_within(written, FieldMut::Table(value));
            }
        }
        _ => {}
    }
}

/// A typed value before and after an edit, as tables.
struct TableChange<'a> {
    /// Every key of the old value.
    old: &'a Table,
    /// Every key of the new value.
    new: &'a Table,
    /// The keys of the new value that do not have their default.
    needed: &'a Table,
}

impl TableChange<'_> {
    /// Makes the change in the table as it is `written`, which reads as the old value.
    fn apply(&self, written: &mut Table, defaults: Defaults) {
        written.retain(|key, _| self.new.contains_key(key) || !self.old.contains_key(key));
        for (key, new) in self.new {
            if self.old.get(key) != Some(new) {
                self.apply_to_key(written, key, defaults);
            }
        }
    }

    /// Makes the change in one `key`, whose value differs.
    fn apply_to_key(&self, written: &mut Table, key: &str, defaults: Defaults) {
        let needed = self.needed.get(key);
        match (written.get_mut(key), self.old.get(key), &self.new[key]) {
            (Some(Value::Table(written)), Some(Value::Table(old)), Value::Table(new))
                if !new.is_empty() =>
            {
                let none = Table::new();
                let needed = needed.and_then(Value::as_table).unwrap_or(&none);
                TableChange { old, new, needed }.apply(written, defaults);
            }
            (Some(Value::Array(written)), Some(Value::Array(old)), Value::Array(new))
                if is_table_list(new) =>
            {
                let needed = needed.and_then(Value::as_array).unwrap_or(new);
                apply_to_list(written, old, new, needed, defaults);
            }
            (before, _, new) => {
                let keeps_default =
                    defaults == Defaults::Keep && before.is_some() && !is_empty(new);
                if needed.is_some() || keeps_default {
                    let value = respelled(needed.unwrap_or(new), before.as_deref());
                    written.insert(key.to_owned(), value);
                } else {
                    written.remove(key);
                }
            }
        }
    }
}

/// Makes a change in a list of tables. The arguments are as in [`TableChange`].
fn apply_to_list(
    written: &mut Vec<Value>,
    old: &[Value],
    new: &[Value],
    needed: &[Value],
    defaults: Defaults,
) {
    if old.len() == new.len() {
        for (index, written) in written.iter_mut().enumerate() {
            if let (
                Value::Table(written),
                Value::Table(old),
                Value::Table(new),
                Value::Table(needed),
            ) = (written, &old[index], &new[index], &needed[index])
            {
                TableChange { old, new, needed }.apply(written, defaults);
            }
        }
        return;
    }
    // Tables were added or removed. Each of the others stays as it is written.
    let mut unused: Vec<(&Value, Value)> = old.iter().zip(std::mem::take(written)).collect();
    for (new, needed) in new.iter().zip(needed) {
        let kept = unused.iter().position(|(old, _)| *old == new).map(|index| unused.remove(index));
        written.push(kept.map_or_else(|| needed.clone(), |(_, as_written)| as_written));
    }
}

fn is_table_list(values: &[Value]) -> bool {
    !values.is_empty() && values.iter().all(Value::is_table)
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Table(table) => table.is_empty(),
        _ => false,
    }
}

/// The `new` value, in which each number that was there `before` keeps its spelling: `5`, not `5.0`.
fn respelled(new: &Value, before: Option<&Value>) -> Value {
    let Some(before) = before else { return new.clone() };
    match new {
        Value::Array(items) => {
            // A single number, such as an even scale, stood for all of them.
            let earlier = |index| if before.is_array() { before.get(index) } else { Some(before) };
            let items = items.iter().enumerate();
            Value::Array(items.map(|(index, item)| respelled(item, earlier(index))).collect())
        }
        Value::Float(new) if number(before) == Some(*new) => before.clone(),
        _ => new.clone(),
    }
}

#[cfg(test)]
mod tests {
    use toml::toml;
    use wold_terrain::{Band, Rule};

    use super::*;
    use crate::Material;
    use crate::editing::TableRef;
    use crate::layers::tables::{ObjectTable, Scale};

    fn after<T: Schema>(table: Table, defaults: Defaults, edit: impl FnOnce(&mut T)) -> Table {
        let mut entry = TableEntry { item: TableRef::of_world(TableKind::Object, ""), table };
        let mut value: T = entry.read().unwrap();
        edit(&mut value);
        entry.write(&value, defaults);
        assert!(entry.read() == Some(value));
        entry.table
    }

    #[test]
    fn only_what_has_changed_is_written() {
        let before =
            toml! { at = [4, 5] pitch = 0 scale = 5 properties.Door = { made = 2024-01-02 } };
        let table = after(before, Defaults::Keep, |object: &mut ObjectTable| {
            object.at[0] = 4.5;
            object.scale = Scale::PerAxis([5.0, 2.0, 5.0]);
            object.importance = Some(0.4);
        });
        let expected = toml! {
            at = [4.5, 5]
            pitch = 0
            scale = [5, 2.0, 5]
            importance = 0.4
            properties.Door = { made = 2024-01-02 }
        };
        assert_eq!(table, expected);
    }

    #[test]
    fn a_key_that_gets_its_default_stays_or_goes_as_asked() {
        let reset = |object: &mut ObjectTable| *object = ObjectTable::default();
        let before = toml! { yaw = 30 zone = "a" materials = { wall = "assets/a.toml" } };
        assert_eq!(after(before.clone(), Defaults::Keep, reset), toml! { yaw = 0.0 });
        assert_eq!(after(before, Defaults::LeaveOut, reset), Table::new());
    }

    #[test]
    fn inner_tables_keep_their_text_and_new_ones_have_no_defaults() {
        let before =
            toml! { name = "a" rule = [{ strength = 0 }, { slope = { from = 3, fade = 0 } }] };
        let table = after(before.clone(), Defaults::Keep, |material: &mut Material| {
            material.rules[1].slope.as_mut().unwrap().to = Some(9.5);
        });
        assert_eq!(table["rule"][1], toml! { slope = { from = 3, fade = 0, to = 9.5 } }.into());

        let table = after(before, Defaults::Keep, |material: &mut Material| {
            let mut rule = Rule::default();
            rule.noise = Some(Band::default());
            material.rules = vec![material.rules[1], rule, Rule::default()];
        });
        let expected =
            toml! { name = "a" rule = [{ slope = { from = 3, fade = 0 } }, { noise = {} }, {}] };
        assert_eq!(table, expected);
    }
}
