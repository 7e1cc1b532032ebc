//! Fields that hold one of a few words.

use serde::de::value::{Error, StrDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

/// Lets an enum be a field, which the editor shows as a list of words.
///
/// The enum has only unit variants, and derives `PartialEq` and serde's traits. Its words are the
/// names that serde gives its variants.
///
/// ```
/// #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[serde(rename_all = "lowercase")]
/// enum Falloff {
///     Linear,
///     Smooth,
/// }
/// wold_schema::choice!(Falloff);
/// ```
#[macro_export]
macro_rules! choice {
    ($type:ty) => {
        impl $crate::Text for $type {
            fn text(&self) -> &str {
                $crate::generated::word_of(self)
            }

            fn set_text(&mut self, text: &str) {
                if let Some(choice) = $crate::generated::from_word(text) {
                    *self = choice;
                }
            }

            fn words(&self) -> Option<&'static [&'static str]> {
                Some($crate::generated::words::<Self>())
            }
        }

        impl $crate::Field for $type {
            fn blank() -> Self {
                let words = $crate::generated::words::<Self>();
                let first = words.first().and_then(|word| $crate::generated::from_word(word));
                first.expect("a choice is an enum of unit variants")
            }

            fn as_field_mut(&mut self) -> $crate::FieldMut<'_> {
                $crate::FieldMut::Text(self)
            }
        }
    };
}

/// The names of an enum's variants, as serde spells them.
pub fn words<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut words: &[&str] = &[];
    // This always fails, once the enum has said which variants it expects.
    T::deserialize(VariantRecorder(&mut words)).ok();
    words
}

/// The variant of an enum that `word` names, if any.
pub fn from_word<T: DeserializeOwned>(word: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(word)).ok()
}

/// The name of a variant, as serde spells it.
pub fn word_of<T: DeserializeOwned + PartialEq>(variant: &T) -> &'static str {
    let names_it = |word: &&str| from_word::<T>(word).as_ref() == Some(variant);
    words::<T>().iter().copied().find(names_it).unwrap_or_default()
}

/// A deserializer with no data, which only notes the variants that an enum asks it for.
struct VariantRecorder<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for VariantRecorder<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(de::Error::custom("there is no data"))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = variants;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
