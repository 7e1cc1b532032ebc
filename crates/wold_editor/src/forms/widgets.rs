//! The widget for each type of field, showing the values of one or more things.

use bevy_egui::egui::{self, Ui};
use toml::{Table, Value};

use super::number::{MIXED, NumberField};
use super::schema::{Names, Type};
use super::{choice, names, text};
use crate::shapes::{list, number, numbers, tidy};
use crate::state::Work;

const GREEN: &str = "#5c7236";

/// What the user has done to a field. Each selected thing gets it, and keeps all else.
pub(super) enum Edit {
    /// The field gets this value.
    Set(Value),
    /// One of the field's `count` numbers gets this value.
    SetNumber { index: usize, count: usize, value: Value },
    /// The field is left out.
    Reset,
}

impl Edit {
    /// Changes the field `key`, whose type is `kind`, in one thing's table.
    pub(super) fn apply(&self, table: &mut Table, key: &str, kind: Type) {
        let new = match self {
            Self::Set(value) => value.clone(),
            Self::SetNumber { index, count, value } => {
                let mut all = components(table.get(key), kind, *count);
                all[*index] = value.clone();
                all.into()
            }
            Self::Reset => {
                table.remove(key);
                return;
            }
        };
        table.insert(key.into(), new);
    }
}

/// The `count` numbers of a field. A single number, such as an even scale, stands for all of them.
fn components(value: Option<&Value>, kind: Type, count: usize) -> Vec<Value> {
    let mut all = match (value, kind) {
        (Some(Value::Array(all)), _) => all.clone(),
        (Some(single), _) => vec![single.clone(); count],
        (None, Type::Number(usual, ..)) => vec![usual.into(); count],
        (None, Type::Numbers(usual, _)) => usual.iter().map(|&usual| usual.into()).collect(),
        (None, _) => Vec::new(),
    };
    all.resize(count, 0.into());
    all
}

/// Offers to set a key whose value otherwise follows from others.
pub(super) fn unset(ui: &mut Ui, kind: Type) -> Option<Edit> {
    let first_value = || match kind {
        Type::Number(usual, ..) => tidy(usual),
        Type::Numbers(usual, _) => list(usual.iter().copied()),
        Type::Whole(usual, _) => usual.into(),
        Type::Colors => vec![GREEN; 2].into(),
        _ => GREEN.into(),
    };
    ui.small_button("not set").on_hover_text("Set it").clicked().then(first_value).map(Edit::Set)
}

/// Shows a field whose `values` are those of each selected thing, and gives what the user did to it.
pub(super) fn widget(
    ui: &mut Ui,
    work: &Work,
    kind: Type,
    values: &[Option<&Value>],
) -> Option<Edit> {
    let first = values[0];
    let numbers_or = |usual: f64| -> Vec<f64> {
        values.iter().map(|value| value.and_then(number).unwrap_or(usual)).collect()
    };
    let list_length =
        values.iter().flatten().filter_map(|value| value.as_array()).map(Vec::len).max();
    let new = match (kind, list_length) {
        (Type::Number(_, range, _) | Type::Numbers(_, range), Some(count)) => {
            return number_list(ui, kind, values, count, range);
        }
        (Type::Numbers(usual, range), None) => {
            return number_list(ui, kind, values, usual.len(), range);
        }
        (Type::Number(usual, range, suffix), None) => {
            NumberField::new(&numbers_or(usual), range).suffix(suffix).float(ui)
        }
        (Type::Whole(usual, range), _) => {
            NumberField::new(&numbers_or(usual as f64), range.map(|end| end as f64)).integer(ui)
        }
        // A stamp's `level` is a flag, or else a height.
        (Type::Flag(_), _) if values.iter().all(|value| value.and_then(number).is_some()) => {
            NumberField::new(&numbers_or(0.0), [-1e5, 1e5]).suffix(" m").float(ui)
        }
        (Type::Flag(usual), _) => flag(ui, values, usual),
        (Type::Choice(from), _) => {
            let is_mixed = values.iter().any(|value| *value != first);
            let shown = if is_mixed { Some(MIXED) } else { first.and_then(Value::as_str) };
            choice(ui, shown, || names(work, from))
        }
        // The rest belong to the tables of world.toml, of which one is selected at a time.
        (Type::Color, _) => color(ui, first),
        (Type::Colors, _) => color_pair(ui, first),
        (Type::Many(from), _) => many(ui, work, from, first),
        (Type::Band(range), _) => band(ui, first, range),
        (Type::Text, _) => text(ui, first.and_then(Value::as_str).unwrap_or("")).map(Value::from),
        (Type::Rules, _) => None,
    };
    new.map(Edit::Set)
}

fn number_list(
    ui: &mut Ui,
    kind: Type,
    values: &[Option<&Value>],
    count: usize,
    range: [f64; 2],
) -> Option<Edit> {
    let lists: Vec<Vec<f64>> =
        values.iter().map(|value| numbers(Some(&components(*value, kind, count).into()))).collect();
    let mut edit = None;
    for index in 0..count {
        let column: Vec<f64> = lists.iter().filter_map(|list| list.get(index).copied()).collect();
        if let Some(value) = NumberField::new(&column, range).float(ui) {
            edit = Some(Edit::SetNumber { index, count, value });
        }
    }
    edit
}

fn flag(ui: &mut Ui, values: &[Option<&Value>], usual: bool) -> Option<Value> {
    let flags: Vec<Option<bool>> =
        values.iter().map(|value| value.map_or(Some(usual), Value::as_bool)).collect();
    let is_mixed = flags.iter().any(|flag| *flag != flags[0]);
    let mut is_on = !is_mixed && flags[0] == Some(true);
    let response = ui.add(egui::Checkbox::without_text(&mut is_on).indeterminate(is_mixed));
    response.changed().then_some(is_on.into())
}

fn color(ui: &mut Ui, old: Option<&Value>) -> Option<Value> {
    let digits = old
        .and_then(Value::as_str)
        .and_then(|text| u32::from_str_radix(text.trim().trim_start_matches('#'), 16).ok());
    let [_, mut rgb @ ..] = digits.unwrap_or_default().to_be_bytes();
    ui.color_edit_button_srgb(&mut rgb)
        .changed()
        .then(|| format!("#{:02x}{:02x}{:02x}", rgb[0], rgb[1], rgb[2]).into())
}

fn color_pair(ui: &mut Ui, old: Option<&Value>) -> Option<Value> {
    let olds =
        [0, 1].map(|index| old.and_then(|both| both.get(index)).cloned().unwrap_or(GREEN.into()));
    let news = olds.clone().map(|old| color(ui, Some(&old)).unwrap_or(old));
    (news != olds).then(|| news.to_vec().into())
}

/// A menu in which any number of names are ticked.
fn many(ui: &mut Ui, work: &Work, from: Names, old: Option<&Value>) -> Option<Value> {
    let mut chosen: Vec<Value> = old.and_then(Value::as_array).cloned().unwrap_or_default();
    let config = egui::containers::menu::MenuConfig::new()
        .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let label = old.map_or("usual".into(), |_| format!("{} chosen", chosen.len()));
    let (_, menu) = egui::containers::menu::MenuButton::new(label).config(config).ui(ui, |ui| {
        let mut clicked = None;
        for name in names(work, from) {
            if ui.checkbox(&mut chosen.contains(&name.as_str().into()), &name).changed() {
                clicked = Some(name);
            }
        }
        clicked
    });
    let name = Value::from(menu?.inner?);
    if chosen.contains(&name) {
        chosen.retain(|other| *other != name);
    } else {
        chosen.push(name);
    }
    Some(chosen.into())
}

fn band(ui: &mut Ui, old: Option<&Value>, [low, high]: [f64; 2]) -> Option<Value> {
    let Some(old) = old.and_then(Value::as_table) else {
        let limited = || Table::from_iter([("from".into(), tidy(low.max(0.0)))]).into();
        return ui.small_button("any").on_hover_text("Limit it").clicked().then(limited);
    };
    let width = high - low;
    let parts = [
        ("from", low, [low, high], "Where it begins"),
        ("to", high, [low, high], "Where it ends"),
        ("fade", 0.0, [0.0, width], "The width of its ends"),
        ("jitter", 0.0, [-width, width], "How far the noise moves its ends"),
    ];
    let mut new = old.clone();
    egui::Grid::new("band").min_col_width(10.0).show(ui, |ui| {
        for (key, usual, range, hint) in parts {
            ui.weak(key).on_hover_text(hint);
            let value = old.get(key).and_then(number).unwrap_or(usual);
            if let Some(value) = NumberField::new(&[value], range).float(ui) {
                new.insert(key.into(), value);
            }
            if key == "to" {
                ui.end_row();
            }
        }
    });
    (new != *old).then(|| new.into())
}
