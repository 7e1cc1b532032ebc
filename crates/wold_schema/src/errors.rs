//! Collects the values in a table that make no sense.

use std::fmt::Display;
use std::ops::{Deref, RangeInclusive};

use crate::Number;

/// A value that makes no sense.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyError {
    /// The dotted keys and indices that lead to the value, such as `material.2.repeat`.
    ///
    /// It is empty for an error in the table as a whole.
    pub keys: String,
    /// What is wrong.
    pub cause: String,
}

/// The errors that the checks of a table have found, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyErrors(Vec<KeyError>);

impl KeyErrors {
    /// Adds an error at some dotted keys.
    pub fn add(&mut self, keys: &str, cause: impl Display) {
        self.0.push(KeyError { keys: keys.to_owned(), cause: cause.to_string() });
    }

    /// Adds an error at some dotted keys, unless a condition `holds`.
    pub fn require(&mut self, holds: bool, keys: &str, cause: impl Display) {
        if !holds {
            self.add(keys, cause);
        }
    }

    /// Adds an error at `key`, unless `value` is in `range`.
    pub fn require_within<T: Number>(&mut self, key: &str, value: T, range: RangeInclusive<T>) {
        if !range.contains(&value) {
            self.add(key, format_args!("`{key}` is not from {} to {}", range.start(), range.end()));
        }
    }

    /// Whether there is an error at exactly these dotted keys.
    pub fn has(&self, keys: &str) -> bool {
        self.0.iter().any(|error| error.keys == keys)
    }

    /// Runs the `checks` of an inner table, and puts the `keys` that lead there before each error's own.
    pub fn nested<T>(&mut self, keys: impl Display, checks: impl FnOnce(&mut Self) -> T) -> T {
        let mut inner = Self::default();
        let outcome = checks(&mut inner);
        for error in inner {
            let separator = if error.keys.is_empty() { "" } else { "." };
            self.0.push(KeyError { keys: format!("{keys}{separator}{}", error.keys), ..error });
        }
        outcome
    }

    /// Runs some `checks`, and puts the `name` of what they check before each error's cause.
    pub fn named(&mut self, name: &str, checks: impl FnOnce(&mut Self)) {
        let mut inner = Self::default();
        checks(&mut inner);
        for error in inner {
            self.add(&error.keys, format_args!("{name}: {}", error.cause));
        }
    }
}

impl Deref for KeyErrors {
    type Target = [KeyError];

    fn deref(&self) -> &[KeyError] {
        &self.0
    }
}

impl IntoIterator for KeyErrors {
    type Item = KeyError;
    type IntoIter = std::vec::IntoIter<KeyError>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
