//! The macro that declares a table.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

/// Declares a struct that is a TOML table. The [crate's page](crate) has an example.
///
/// A field is written as below, with a comma after each. All but its name and type is optional.
///
/// ```text
/// /// The tooltip, and the text in the manual.
/// #[key(range(0.0..=1.0), unit(" m"))]
/// pub field as "toml_key": f32 = 0.5,
/// ```
///
/// The options in `#[key(...)]` are the methods of [`Key`](crate::Key). A key is required unless
/// it has a default, or is an `Option`, a map or a list of tables.
///
/// After the struct may come a [`fn cross_check`](crate::Schema::cross_check).
///
/// The struct gets `Clone`, `Debug`, `PartialEq`, `Default`, serde's traits and
/// [`Schema`](crate::Schema). In a binary format its fields lie in the order of their declaration,
/// just as with serde's derive.
#[macro_export]
macro_rules! schema {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $(
                $(#[doc = $doc:literal])*
                $(#[key($($option:ident $(($argument:expr))?),* $(,)?)])?
                $field_visibility:vis $field:ident $(as $key:literal)?: $type:ty $(= $default:expr)?,
            )*
        }
        $($cross_check:tt)*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq)]
        $visibility struct $name {
            $($(#[doc = $doc])* $field_visibility $field: $type,)*
        }

        impl ::core::default::Default for $name {
            fn default() -> Self {
                Self { $($field: $crate::schema!(@default $type $(= $default)?),)* }
            }
        }

        impl $crate::Schema for $name {
            const KEYS: &'static [$crate::Key] = &[$(
                $crate::Key::new(
                    $crate::schema!(@key $field $($key)?),
                    concat!($($doc),*),
                    $crate::schema!(@is_required $type $(= $default)?),
                ) $($(.$option($($argument)?))*)?,
            )*];

            fn check_fields(&self, errors: &mut $crate::KeyErrors) {
                // Each key is bound to the name of its field.
                let [$($field),*] = Self::KEYS else { unreachable!() };
                $($crate::Field::check_field(&self.$field, $field, errors);)*
            }

            $($cross_check)*
        }

        impl $crate::AnyTable for $name {
            fn fields(&mut self) -> Vec<$crate::TableField<'_>> {
                let defaults = Self::default();
                let [$($field),*] = <Self as $crate::Schema>::KEYS else { unreachable!() };
                vec![$($crate::TableField {
                    key: $field,
                    is_default: !$field.is_required && self.$field == defaults.$field,
                    value: $crate::Field::as_field_mut(&mut self.$field),
                }),*]
            }

            fn reset(&mut self, key: &str) {
                $(if key == $crate::schema!(@key $field $($key)?) {
                    self.$field = $crate::schema!(@default $type $(= $default)?);
                })*
            }
        }

        impl $crate::Field for $name {
            fn blank() -> Self {
                Self::default()
            }

            fn as_field_mut(&mut self) -> $crate::FieldMut<'_> {
                $crate::FieldMut::Table(self)
            }

            fn check_field(&self, key: &$crate::Key, errors: &mut $crate::KeyErrors) {
                errors.nested(key.name, |errors| $crate::Schema::check(self, errors));
            }
        }

        // Serde's derive cannot take a default as an expression, so these do what it would.
        const _: () = {
            use ::core::result::Result;
            use $crate::generated::serde::{self as serde, de, ser::SerializeStruct};

            const KEY_NAMES: &[&str] = &[$($crate::schema!(@key $field $($key)?)),*];

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    let mut table = serializer.serialize_struct(stringify!($name), KEY_NAMES.len())?;
                    $(table.serialize_field($crate::schema!(@key $field $($key)?), &self.$field)?;)*
                    table.end()
                }
            }

            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    deserializer.deserialize_struct(stringify!($name), KEY_NAMES, SchemaVisitor)
                }
            }

            struct SchemaVisitor;

            impl<'de> de::Visitor<'de> for SchemaVisitor {
                type Value = $name;

                fn expecting(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.write_str("a table")
                }

                fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<$name, A::Error> {
                    $(let mut $field: Option<$type> = None;)*
                    while let Some(key) = map.next_key_seed($crate::generated::KnownKey(KEY_NAMES))? {
                        $(if key == $crate::schema!(@key $field $($key)?) {
                            $field = Some(map.next_value()?);
                        })*
                    }
                    Ok($name {$(
                        $field: $crate::schema!(@or_default $field, $field $($key)?: $type $(= $default)?),
                    )*})
                }

                fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<$name, A::Error> {
                    $(let $field: Option<$type> = list.next_element()?;)*
                    Ok($name {$(
                        $field: $crate::schema!(@or_default $field, $field $($key)?: $type $(= $default)?),
                    )*})
                }
            }
        };
    };

    // The key in TOML.
    (@key $field:ident) => { stringify!($field) };
    (@key $field:ident $key:literal) => { $key };

    // The value of a field whose key is left out.
    (@default $type:ty) => { <$type as $crate::Field>::blank() };
    (@default $type:ty = $default:expr) => { $default };

    // Whether leaving the key out is an error.
    (@is_required $type:ty) => { !<$type as $crate::Field>::IS_OPTIONAL };
    (@is_required $type:ty = $default:expr) => { false };

    // The value that was `$read`, or else the default. It returns an error for a required key.
    (@or_default $read:ident, $field:ident $($key:literal)?: $type:ty $(= $default:expr)?) => {
        match $read {
            Some(value) => value,
            None if $crate::schema!(@is_required $type $(= $default)?) => {
                let key = $crate::schema!(@key $field $($key)?);
                return Err($crate::generated::serde::de::Error::missing_field(key));
            }
            None => $crate::schema!(@default $type $(= $default)?),
        }
    };
}

/// Reads a key that must be one of these.
///
/// An unknown key fails while it is being read, so that the parser puts the error at its line.
pub struct KnownKey(pub &'static [&'static str]);

impl<'de> DeserializeSeed<'de> for KnownKey {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for KnownKey {
    type Value = &'static str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Self::Value, E> {
        let known = self.0.iter().copied().find(|known| *known == key);
        known.ok_or_else(|| E::unknown_field(key, self.0))
    }
}
