//! Fields in which a number is dragged or typed.
//!
//! egui's `DragValue` applies its text whenever it loses focus: also unchanged, twice, and a frame
//! after Escape. These fields give a value only if the user has typed another, and only once.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use bevy_egui::egui::{DragValue, Key, Ui};
use toml::Value;

use super::refuse;
use crate::shapes::rounded;

/// What a field shows where the selected things have different values.
pub(crate) const MIXED: &str = "mixed";

/// A field for one number of one or more things.
pub(crate) struct NumberField<'a> {
    /// The first thing's value, from which a drag starts.
    value: f64,
    is_mixed: bool,
    range: RangeInclusive<f64>,
    suffix: &'a str,
}

/// What the user has done to a field.
enum Input {
    Dragged(f64),
    Typed(String),
}

impl<'a> NumberField<'a> {
    /// A field for the `values` of all selected things, in which `range` is allowed.
    pub(crate) fn new(values: &[f64], range: RangeInclusive<f64>) -> Self {
        let value = values.first().copied().unwrap_or_default();
        let is_mixed = values.iter().any(|&other| other != value);
        Self { value, is_mixed, range, suffix: "" }
    }

    /// Shows a unit after the number.
    pub(crate) fn suffix(self, suffix: &'a str) -> Self {
        Self { suffix, ..self }
    }

    /// Shows the field, and gives any number that the user has set. What is typed is not rounded.
    pub(crate) fn float(&self, ui: &mut Ui) -> Option<f64> {
        match self.input(ui, self.drag_speed())? {
            Input::Dragged(value) => Some(rounded(value)),
            Input::Typed(text) => self.parse(ui, &text),
        }
    }

    /// How far a drag of one point moves the number.
    fn drag_speed(&self) -> f64 {
        let (low, high) = self.range.clone().into_inner();
        if high - low <= 4.0 {
            0.005
        } else if low > 0.0 {
            // A size or a factor changes in proportion to itself.
            (0.01 * self.value).max(low)
        } else {
            0.1
        }
    }

    /// Shows the field, and gives a whole number that the user has set. A fraction is refused.
    pub(crate) fn integer(&self, ui: &mut Ui) -> Option<i64> {
        let value = self.integer_or_float(ui)?;
        if value.is_float() {
            refuse(ui, format!("{value} is not a whole number"), "type one with no fraction");
        }
        value.as_integer()
    }

    /// Shows a field that drags in whole numbers, and in which a fraction may be typed too.
    pub(crate) fn integer_or_float(&self, ui: &mut Ui) -> Option<Value> {
        let text = match self.input(ui, 0.1)? {
            // The drag goes on from the rounded value, since egui keeps the exact one.
            Input::Dragged(value) => return Some((value.round() as i64).into()),
            Input::Typed(text) => text,
        };
        let value = self.parse(ui, &text)?;
        let is_whole = value.fract() == 0.0 && value.abs() <= i64::MAX as f64;
        // A float cannot hold every large integer, so those are read from the text.
        Some(if is_whole { text.parse().unwrap_or(value as i64).into() } else { value.into() })
    }

    /// The number in `text`. If there is none, or it is out of range, the user is told.
    fn parse(&self, ui: &Ui, text: &str) -> Option<f64> {
        let Some(value) = text.parse::<f64>().ok().filter(|value| value.is_finite()) else {
            refuse(ui, format!("`{text}` is not a number"), "type one like 2.5");
            return None;
        };
        if !self.range.contains(&value) {
            let cause =
                format!("{text} is not from {} to {}", self.range.start(), self.range.end());
            refuse(ui, cause, "type a number in that range");
            return None;
        }
        Some(value)
    }

    /// Shows the field, and gives what the user has done to it. A drag of one point moves it by `speed`.
    fn input(&self, ui: &mut Ui, speed: f64) -> Option<Input> {
        let id = ui.next_auto_id();
        let editing_key = id.with("is being typed in");
        let was_editing = ui.data(|data| data.get_temp(editing_key)).unwrap_or(false);
        let shown = if self.is_mixed { MIXED.to_owned() } else { short_text(self.value) };

        // The parser only captures the text. Giving no number keeps egui from applying it.
        let typed: RefCell<Option<String>> = RefCell::new(None);
        let mut dragged = self.value;
        let widget = DragValue::new(&mut dragged)
            .range(self.range.clone())
            .clamp_existing_to_range(false)
            .speed(speed)
            .suffix(if self.is_mixed { "" } else { self.suffix })
            .update_while_editing(false)
            .custom_formatter(|_, _| shown.clone())
            .custom_parser(|text| {
                typed.replace(Some(text.to_owned()));
                None
            });
        let response = ui.add(widget);

        let is_editing = ui.memory(|memory| memory.has_focus(id));
        ui.data_mut(|data| data.insert_temp(editing_key, is_editing));
        if response.changed() && dragged != self.value {
            return Some(Input::Dragged(dragged));
        }
        if !was_editing || is_editing || ui.input(|input| input.key_pressed(Key::Escape)) {
            return None;
        }
        let typed = typed.into_inner().filter(|typed| *typed != shown)?;
        let digits = typed.trim().trim_end_matches(self.suffix.trim()).trim_end();
        Some(Input::Typed(digits.replace('−', "-")))
    }
}

/// A number as it is written, unless that is too long for a field.
fn short_text(value: f64) -> String {
    let exact = value.to_string();
    if exact.len() <= 10 { exact } else { rounded(value).to_string() }
}
