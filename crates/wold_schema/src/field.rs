//! The types that a field may have, and the few shapes in which a visitor sees them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{AnyTable, Key, KeyErrors, Numbers, Schema};

/// A type that a field of a [`schema!`](crate::schema) may have.
///
/// Those are numbers, `bool`, `String`, arrays and lists of numbers or strings, a
/// [`choice!`](crate::choice), another declared table or a list of them, and an `Option` of any.
/// Lists of points, maps and [`Opaque`] values are read and written, and have no form.
pub trait Field: Sized {
    /// Whether the key may be left out even if the declaration gives no default.
    const IS_OPTIONAL: bool = false;

    /// The value of a field for which the declaration gives no default.
    fn blank() -> Self;

    /// Borrows the value in the shape in which a form edits it.
    fn as_field_mut(&mut self) -> FieldMut<'_>;

    /// Checks the value against what the declaration says about its `key`.
    fn check_field(&self, _key: &Key, _errors: &mut KeyErrors) {}
}

/// A borrowed field, by the kind of widget that edits it.
pub enum FieldMut<'a> {
    /// One number, or a short row of them.
    Numbers(&'a mut dyn Numbers),
    /// `true` or `false`.
    Flag(&'a mut bool),
    /// A string, a path, or one of a few words.
    Text(&'a mut dyn Text),
    /// A fixed number of strings.
    TextArray(&'a mut [String]),
    /// Any number of strings.
    TextList(&'a mut Vec<String>),
    /// A value that may be left out.
    Optional(&'a mut dyn Optional),
    /// A table inside this one.
    Table(&'a mut dyn AnyTable),
    /// A list of tables inside this one.
    TableList(&'a mut dyn TableList),
    /// A value that no form edits.
    Opaque,
}

/// A field that TOML holds as a string.
pub trait Text {
    /// The string.
    fn text(&self) -> &str;

    /// Replaces the string. A choice ignores one that is not among its [words](Self::words).
    fn set_text(&mut self, text: &str);

    /// The only strings that are allowed, if it is a choice.
    fn words(&self) -> Option<&'static [&'static str]> {
        None
    }
}

/// An `Option` of any [`Field`].
pub trait Optional {
    /// Borrows the value, if there is one.
    fn value(&mut self) -> Option<FieldMut<'_>>;

    /// Borrows the value, which is made blank if there was none.
    fn value_or_blank(&mut self) -> FieldMut<'_>;

    /// Shows `visit` a blank value, which tells what the field would hold. The field does not change.
    fn visit_blank(&self, visit: &mut dyn FnMut(FieldMut<'_>));
}

/// A `Vec` of any declared table.
pub trait TableList {
    /// Borrows each table, in order.
    fn tables(&mut self) -> Vec<&mut dyn AnyTable>;

    /// Adds a table with the default values at the end, and borrows it.
    fn push_default(&mut self) -> &mut dyn AnyTable;

    /// Removes the table at `index`.
    fn remove_at(&mut self, index: usize);
}

/// A field of any type that serde knows. It is read and written, and neither checked nor shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Opaque<T>(pub T);

impl Text for String {
    fn text(&self) -> &str {
        self
    }

    fn set_text(&mut self, text: &str) {
        text.clone_into(self);
    }
}

impl Field for String {
    fn blank() -> Self {
        Self::new()
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Text(self)
    }
}

impl Field for bool {
    fn blank() -> Self {
        false
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Flag(self)
    }
}

impl<const N: usize> Field for [String; N] {
    fn blank() -> Self {
        std::array::from_fn(|_| String::new())
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::TextArray(self)
    }
}

impl Field for Vec<String> {
    fn blank() -> Self {
        Self::new()
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::TextList(self)
    }
}

impl<T: Field> Field for Option<T> {
    const IS_OPTIONAL: bool = true;

    fn blank() -> Self {
        None
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Optional(self)
    }

    fn check_field(&self, key: &Key, errors: &mut KeyErrors) {
        if let Some(value) = self {
            value.check_field(key, errors);
        }
    }
}

impl<T: Field> Optional for Option<T> {
    fn value(&mut self) -> Option<FieldMut<'_>> {
        self.as_mut().map(T::as_field_mut)
    }

    fn value_or_blank(&mut self) -> FieldMut<'_> {
        self.get_or_insert_with(T::blank).as_field_mut()
    }

    fn visit_blank(&self, visit: &mut dyn FnMut(FieldMut<'_>)) {
        visit(T::blank().as_field_mut());
    }
}

impl<T: Schema> Field for Vec<T> {
    const IS_OPTIONAL: bool = true;

    fn blank() -> Self {
        Self::new()
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::TableList(self)
    }

    fn check_field(&self, key: &Key, errors: &mut KeyErrors) {
        for (index, table) in self.iter().enumerate() {
            errors.nested(format_args!("{}.{index}", key.name), |errors| table.check(errors));
        }
    }
}

impl<T: Schema> TableList for Vec<T> {
    fn tables(&mut self) -> Vec<&mut dyn AnyTable> {
        self.iter_mut().map(|table| table as &mut dyn AnyTable).collect()
    }

    fn push_default(&mut self) -> &mut dyn AnyTable {
        let index = self.len();
        self.push(T::default());
        &mut self[index]
    }

    fn remove_at(&mut self, index: usize) {
        self.remove(index);
    }
}

impl<T: Default> Field for Opaque<T> {
    const IS_OPTIONAL: bool = true;

    fn blank() -> Self {
        Self::default()
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Opaque
    }
}

impl<T> Field for BTreeMap<String, T> {
    const IS_OPTIONAL: bool = true;

    fn blank() -> Self {
        Self::new()
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Opaque
    }
}

impl<T, const N: usize> Field for Vec<[T; N]> {
    fn blank() -> Self {
        Self::new()
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Opaque
    }
}

impl<T> Field for Vec<Vec<T>> {
    fn blank() -> Self {
        Self::new()
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Opaque
    }
}
