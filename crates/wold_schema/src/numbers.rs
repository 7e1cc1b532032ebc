//! Fields that hold one number, or a short row of them.

use std::fmt::Display;

use crate::{Field, FieldMut, Key, KeyErrors};

/// A primitive integer or float.
pub trait Number: Copy + Default + Display + PartialOrd {
    /// Whether it holds only whole numbers.
    const IS_INTEGER: bool;

    /// The nearest value to `number` that this type holds.
    fn from_f64(number: f64) -> Self;

    /// The number as it prints, so that an `f32` of 0.4 gives 0.4 and not 0.4000000059604645.
    fn to_f64(self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }
}

/// A field that holds one number, or a short row of them, of any type.
pub trait Numbers {
    /// The numbers, in order.
    fn numbers(&self) -> Vec<f64>;

    /// Replaces the numbers. A field of fixed length ignores any that it has no room for.
    fn set_numbers(&mut self, numbers: &[f64]);

    /// Whether it holds only whole numbers.
    fn is_integer(&self) -> bool {
        false
    }
}

/// Reports the first of `numbers` that is outside the key's range, unless the key has an error already.
fn check_range<T: Number>(numbers: &[T], key: &Key, errors: &mut KeyErrors) {
    let Some(range) = &key.range else { return };
    // As an `f64`, an `f32` of 0.01 is less than 0.01. So the range is compared in the field's own type.
    let range = T::from_f64(*range.start())..=T::from_f64(*range.end());
    if let Some(&outside) = numbers.iter().find(|number| !range.contains(number))
        && !errors.has(key.name)
    {
        errors.require_within(key.name, outside, range);
    }
}

impl<T: Number, const N: usize> Numbers for [T; N] {
    fn numbers(&self) -> Vec<f64> {
        self.iter().map(|number| number.to_f64()).collect()
    }

    fn set_numbers(&mut self, numbers: &[f64]) {
        for (own, &number) in self.iter_mut().zip(numbers) {
            *own = T::from_f64(number);
        }
    }

    fn is_integer(&self) -> bool {
        T::IS_INTEGER
    }
}

impl<T: Number, const N: usize> Field for [T; N] {
    fn blank() -> Self {
        [T::default(); N]
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Numbers(self)
    }

    fn check_field(&self, key: &Key, errors: &mut KeyErrors) {
        check_range(self, key, errors);
    }
}

impl Numbers for Vec<f64> {
    fn numbers(&self) -> Vec<f64> {
        self.clone()
    }

    fn set_numbers(&mut self, numbers: &[f64]) {
        numbers.clone_into(self);
    }
}

impl Field for Vec<f64> {
    fn blank() -> Self {
        Self::new()
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Numbers(self)
    }

    fn check_field(&self, key: &Key, errors: &mut KeyErrors) {
        check_range(self, key, errors);
    }
}

/// Lets each of some primitive types be a field.
macro_rules! number_fields {
    (is_integer = $is_integer:literal: $($type:ty),*) => {$(
        impl Number for $type {
            const IS_INTEGER: bool = $is_integer;

            fn from_f64(number: f64) -> Self {
                number as Self
            }
        }

        impl Numbers for $type {
            fn numbers(&self) -> Vec<f64> {
                vec![self.to_f64()]
            }

            fn set_numbers(&mut self, numbers: &[f64]) {
                std::array::from_mut(self).set_numbers(numbers);
            }

            fn is_integer(&self) -> bool {
                $is_integer
            }
        }

        impl Field for $type {
            fn blank() -> Self {
                Self::default()
            }

            fn as_field_mut(&mut self) -> FieldMut<'_> {
                FieldMut::Numbers(self)
            }

            fn check_field(&self, key: &Key, errors: &mut KeyErrors) {
                check_range(&[*self], key, errors);
            }
        }
    )*};
}

number_fields!(is_integer = false: f32, f64);
number_fields!(is_integer = true: u8, u16, u32, i32, i64);
