//! Copies a typed field out for a widget to show, and makes the widget's edit in it.

use std::any::Any;

use wold_schema::{FieldMut, Key};
use wold_terrain::Band;

/// The colour that a colour starts as when it is set.
const FIRST_COLOR: &str = "#5c7236";

/// One field of one selected thing, as its widget shows it.
pub(super) struct FieldValue {
    /// Whether the field is an `Option` with nothing in it. `content` then says what it would hold.
    pub(super) is_missing: bool,
    pub(super) content: Content,
}

/// What a field holds, by the widget that it needs.
#[derive(Clone, PartialEq)]
pub(super) enum Content {
    Numbers {
        numbers: Vec<f64>,
        is_integer: bool,
    },
    Flag(bool),
    Text {
        text: String,
        /// The only texts that are allowed, if it is a choice.
        words: Option<&'static [&'static str]>,
    },
    TextArray(Vec<String>),
    TextList(Vec<String>),
    Band(Band),
    /// An inner table, whose fields are shown beneath the rows.
    Table,
}

impl FieldValue {
    /// Copies a `field`. It gives `None` for one that has no row.
    pub(super) fn of(key: &Key, field: &mut FieldMut) -> Option<Self> {
        let FieldMut::Optional(option) = field else {
            let content = Content::of(field).filter(|content| *content != Content::Table)?;
            return Some(Self { is_missing: false, content });
        };
        if let Some(mut value) = option.value() {
            return Some(Self { is_missing: false, content: Content::of(&mut value)? });
        }
        let mut content = None;
        option.visit_blank(&mut |mut blank| {
            set_initial(key, &mut blank);
            content = Content::of(&mut blank);
        });
        Some(Self { is_missing: true, content: content? })
    }
}

impl Content {
    fn of(field: &mut FieldMut) -> Option<Self> {
        Some(match field {
            FieldMut::Numbers(field) => {
                Self::Numbers { numbers: field.numbers(), is_integer: field.is_integer() }
            }
            FieldMut::Flag(flag) => Self::Flag(**flag),
            FieldMut::Text(field) => Self::Text { text: field.text().into(), words: field.words() },
            FieldMut::TextArray(texts) => Self::TextArray(texts.to_vec()),
            FieldMut::TextList(texts) => Self::TextList(texts.to_vec()),
            FieldMut::Table(table) => {
                let band = (&**table as &dyn Any).downcast_ref::<Band>();
                band.map_or(Self::Table, |band| Self::Band(*band))
            }
            FieldMut::Optional(_) | FieldMut::TableList(_) | FieldMut::Opaque => return None,
        })
    }
}

/// Gives a blank `field` the value that its `key` starts from.
fn set_initial(key: &Key, field: &mut FieldMut) {
    match field {
        FieldMut::Numbers(field) if !key.initial.is_empty() => field.set_numbers(key.initial),
        FieldMut::Numbers(field) => {
            let nearest_to_zero =
                key.range.as_ref().map(|range| range.start().max(0.0).min(*range.end()));
            let number = key.implied.or(nearest_to_zero).unwrap_or(0.0);
            field.set_numbers(&vec![number; field.numbers().len()]);
        }
        FieldMut::Text(text) if key.is_color => text.set_text(FIRST_COLOR),
        FieldMut::TextArray(texts) if key.is_color => texts.fill(FIRST_COLOR.into()),
        _ => {}
    }
}

/// What the user has done to a row. Each selected thing gets it, and keeps all else.
pub(super) enum FieldEdit {
    /// An `Option` with nothing in it gets its initial value.
    Initialise,
    /// The number at `index`, of the `count` that the row shows, gets a value.
    Number {
        index: usize,
        count: usize,
        value: f64,
    },
    Flag(bool),
    Text(String),
    Texts(Vec<String>),
    Band(Band),
}

impl FieldEdit {
    /// Makes the edit in one thing's `field`.
    pub(super) fn apply(&self, key: &Key, field: &mut FieldMut) {
        match (self, field) {
            (_, FieldMut::Optional(option)) => {
                let was_missing = option.value().is_none();
                let mut value = option.value_or_blank();
                if was_missing {
                    set_initial(key, &mut value);
                }
                self.apply(key, &mut value);
            }
            (&Self::Number { index, count, value }, FieldMut::Numbers(field)) => {
                let mut numbers = spread(field.numbers(), count);
                numbers[index] = value;
                field.set_numbers(&numbers);
            }
            (Self::Flag(is_on), FieldMut::Flag(flag)) => **flag = *is_on,
            (Self::Text(text), FieldMut::Text(field)) => field.set_text(text),
            (Self::Texts(texts), FieldMut::TextArray(field)) => field.clone_from_slice(texts),
            (Self::Texts(texts), FieldMut::TextList(field)) => texts.clone_into(field),
            (Self::Band(band), FieldMut::Table(table)) => {
                if let Some(field) = (&mut **table as &mut dyn Any).downcast_mut::<Band>() {
                    *field = *band;
                }
            }
            _ => {}
        }
    }
}

/// Some `numbers` as exactly `count`. A single number, such as an even scale, stands for all of them.
pub(super) fn spread(mut numbers: Vec<f64>, count: usize) -> Vec<f64> {
    let filler = if let [single] = numbers[..] { single } else { 0.0 };
    numbers.resize(count, filler);
    numbers
}
