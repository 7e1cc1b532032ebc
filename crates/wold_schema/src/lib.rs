//! Declares a kind of TOML table once, and derives all else from that.
//!
//! ```
//! use wold_schema::{Schema, Target, schema};
//!
//! schema! {
//!     /// An area in which a sound loops.
//!     pub struct Ambience {
//!         /// The x and z of its middle.
//!         #[key(position)]
//!         pub at: [f64; 2],
//!         /// The file that plays.
//!         #[key(refers_to(Target::Asset(&["ogg"])))]
//!         pub sound: Option<String>,
//!         /// How far from the middle it is heard.
//!         #[key(range(1.0..=500.0), unit(" m"))]
//!         pub radius: f32 = 20.0,
//!     }
//! }
//!
//! let ambience: Ambience = toml::from_str("at = [4, 5]\nradius = 900").unwrap();
//! assert_eq!(ambience.errors()[0].cause, "`radius` is not from 1 to 500");
//! ```
//!
//! | The declaration gives | Through |
//! |---|---|
//! | reading and writing, with unknown keys refused | serde's `Deserialize` and `Serialize` |
//! | defaults | `Default` |
//! | range checks and their messages | [`Schema::errors`] |
//! | the editor's form | [`AnyTable::fields`] |
//! | a table for the manual | [`markdown_table`] |
//!
//! [`schema!`] has the syntax, [`Key`] the options, and [`Field`] the types that a field may have.

mod choice;
mod declare;
mod errors;
mod field;
mod key;
mod manual;
mod numbers;
#[cfg(test)]
mod tests;

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::errors::{KeyError, KeyErrors};
pub use self::field::{Field, FieldMut, Opaque, Optional, TableList, Text};
pub use self::key::{Key, Target, Visibility};
pub use self::manual::markdown_table;
pub use self::numbers::{Number, Numbers};

/// What the code that [`schema!`] and [`choice!`] generate calls. It is not for use by hand.
pub mod generated {
    pub use serde;

    pub use crate::choice::{from_word, word_of, words};
    pub use crate::declare::KnownKey;
}

/// A kind of table that [`schema!`] has declared.
pub trait Schema: AnyTable + Clone + Default + PartialEq + Serialize + DeserializeOwned {
    /// Its keys, in the order of their declaration.
    const KEYS: &'static [Key];

    /// Checks each field against its declared range, and checks the tables inside this one.
    fn check_fields(&self, errors: &mut KeyErrors);

    /// Checks what a range cannot say, such as how two keys relate.
    ///
    /// A key that this reports keeps that message, and its range is not checked as well.
    fn cross_check(&self, _errors: &mut KeyErrors) {}

    /// Runs all checks, and adds what they find to `errors`.
    fn check(&self, errors: &mut KeyErrors) {
        self.cross_check(errors);
        self.check_fields(errors);
    }

    /// Runs all checks, and returns what they find.
    fn errors(&self) -> KeyErrors {
        let mut errors = KeyErrors::default();
        self.check(&mut errors);
        errors
    }
}

/// A table of any declared kind, whose fields can be visited without knowing its type.
pub trait AnyTable: Any {
    /// Borrows each field, in the order of their declaration.
    fn fields(&mut self) -> Vec<TableField<'_>>;

    /// Gives the field with this TOML key its default.
    fn reset(&mut self, key: &str);
}

/// One field of a table, borrowed for reading or editing.
pub struct TableField<'a> {
    /// What the declaration says about the field.
    pub key: &'static Key,
    /// Whether leaving the key out would give the same value. A required key never does.
    pub is_default: bool,
    /// The field itself.
    pub value: FieldMut<'a>,
}
