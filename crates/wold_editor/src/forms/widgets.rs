//! The widget for each type of field, showing the values of one or more things.

use std::mem::discriminant;
use std::ops::RangeInclusive;

use bevy_egui::egui::containers::menu::{MenuButton, MenuConfig};
use bevy_egui::egui::{self, Ui};
use wold_schema::{Key, Schema, Target};
use wold_source::parse_color;
use wold_terrain::Band;

use super::fields::{Content, FieldEdit, FieldValue, spread};
use super::number::{MIXED, NumberField};
use super::{drop_down, names_of, text_field};
use crate::Editor;

/// The numbers that a field offers if its key gives no range.
const ANY_NUMBER: RangeInclusive<f64> = -1e8..=1e8;

/// Shows the widget of a `key`, whose `values` are those of each selected thing, and gives what the user did.
pub(super) fn show(
    ui: &mut Ui,
    editor: &Editor,
    key: &Key,
    values: &[FieldValue],
) -> Option<FieldEdit> {
    let first = &values[0];
    if let Content::Band(band) = first.content {
        // A band has two rows. Centred on one, they would reach into the next field's.
        let band = (!first.is_missing).then_some(band);
        return ui.vertical(|ui| band_widget(ui, band, range_of(key))).inner.map(FieldEdit::Band);
    }
    ui.horizontal(|ui| one_line_widget(ui, editor, key, values)).inner
}

fn range_of(key: &Key) -> RangeInclusive<f64> {
    key.form_range.clone().or(key.range.clone()).unwrap_or(ANY_NUMBER)
}

fn one_line_widget(
    ui: &mut Ui,
    editor: &Editor,
    key: &Key,
    values: &[FieldValue],
) -> Option<FieldEdit> {
    let first = &values[0];
    let is_mixed = values
        .iter()
        .any(|value| value.is_missing != first.is_missing || value.content != first.content);
    if values.iter().all(|value| value.is_missing) && needs_setting_first(key, &first.content) {
        let button = ui.small_button("not set").on_hover_text("Set it");
        return button.clicked().then_some(FieldEdit::Initialise);
    }

    // A stamp's `level` is a flag or a height, and no widget shows both.
    if values.iter().any(|value| discriminant(&value.content) != discriminant(&first.content)) {
        ui.weak(MIXED);
        return None;
    }

    match &first.content {
        Content::Numbers { is_integer, .. } => number_row(ui, key, values, *is_integer),
        Content::Flag(is_on) => {
            let mut is_on = *is_on && !is_mixed;
            let checkbox = egui::Checkbox::without_text(&mut is_on).indeterminate(is_mixed);
            ui.add(checkbox).changed().then_some(FieldEdit::Flag(is_on))
        }
        Content::Text { text, .. } if key.is_color => color_button(ui, text).map(FieldEdit::Text),
        Content::Text { text, words } => {
            let own = (!first.is_missing).then_some(text.as_str());
            let shown = if is_mixed { Some(MIXED) } else { own };
            text_widget(ui, editor, shown, *words, key.target).map(FieldEdit::Text)
        }
        Content::TextArray(texts) => text_row(ui, key, texts).map(FieldEdit::Texts),
        Content::TextList(texts) => {
            let chosen = (!first.is_missing).then_some(&texts[..]);
            let edited = match key.target {
                Some(target) => check_list(ui, chosen, || names_of(editor, target)),
                None => comma_list(ui, texts),
            };
            edited.map(FieldEdit::Texts)
        }
        Content::Band(_) | Content::Table => None,
    }
}

/// Whether an `Option` with nothing in it shows a button that sets it, since its widget cannot be blank.
fn needs_setting_first(key: &Key, content: &Content) -> bool {
    match content {
        Content::Numbers { .. } => key.implied.is_none(),
        Content::Text { .. } => key.is_color,
        Content::TextList(_) | Content::Band(_) => false,
        Content::Flag(_) | Content::TextArray(_) | Content::Table => true,
    }
}

/// Shows as many number fields as the longest of the `values` has numbers.
fn number_row(
    ui: &mut Ui,
    key: &Key,
    values: &[FieldValue],
    is_integer: bool,
) -> Option<FieldEdit> {
    let lists = values.iter().filter_map(|value| match &value.content {
        Content::Numbers { numbers, .. } => Some(numbers),
        _ => None,
    });
    let count = lists.clone().map(Vec::len).max()?;
    let lists: Vec<Vec<f64>> = lists.map(|numbers| spread(numbers.clone(), count)).collect();
    let unit = if count == 1 { key.unit } else { "" };

    let mut edit = None;
    for index in 0..count {
        let column: Vec<f64> = lists.iter().map(|numbers| numbers[index]).collect();
        let field = NumberField::new(&column, range_of(key)).suffix(unit);
        let new =
            if is_integer { field.integer(ui).map(|whole| whole as f64) } else { field.float(ui) };
        if let Some(value) = new {
            edit = Some(FieldEdit::Number { index, count, value });
        }
    }
    edit
}

/// Shows a drop-down list for a choice of `words` or a name of some `target`, and else a text field.
fn text_widget(
    ui: &mut Ui,
    editor: &Editor,
    shown: Option<&str>,
    words: Option<&[&str]>,
    target: Option<Target>,
) -> Option<String> {
    match (words, target) {
        (Some(words), _) => {
            drop_down(ui, shown, || words.iter().map(|&word| word.into()).collect())
        }
        (None, Some(target)) => drop_down(ui, shown, || names_of(editor, target)),
        (None, None) => text_field(ui, shown.unwrap_or_default()),
    }
}

/// Shows a colour picker for a colour that is written as `#rrggbb`.
fn color_button(ui: &mut Ui, written: &str) -> Option<String> {
    let mut rgb = parse_color(written).unwrap_or_default();
    let has_changed = ui.color_edit_button_srgb(&mut rgb).changed();
    let [red, green, blue] = rgb;
    has_changed.then(|| format!("#{red:02x}{green:02x}{blue:02x}"))
}

/// Shows a colour picker or a text field for each of a fixed number of texts.
fn text_row(ui: &mut Ui, key: &Key, old: &[String]) -> Option<Vec<String>> {
    let mut texts = old.to_vec();
    for text in &mut texts {
        let edited = if key.is_color { color_button(ui, text) } else { text_field(ui, text) };
        if let Some(edited) = edited {
            *text = edited;
        }
    }
    (texts != old).then_some(texts)
}

/// Shows a list of texts in one field, with commas between them.
fn comma_list(ui: &mut Ui, old: &[String]) -> Option<Vec<String>> {
    let typed = text_field(ui, &old.join(", "))?;
    Some(
        typed.split(',').map(str::trim).filter(|text| !text.is_empty()).map(String::from).collect(),
    )
}

/// Shows a menu in which any number of `names` are ticked. With no `old` list, the key is left out.
fn check_list(
    ui: &mut Ui,
    old: Option<&[String]>,
    names: impl FnOnce() -> Vec<String>,
) -> Option<Vec<String>> {
    let mut chosen = old.unwrap_or_default().to_vec();
    let label = if old.is_some() { format!("{} chosen", chosen.len()) } else { "usual".into() };
    let mut has_changed = false;
    lasting_menu(&label).ui(ui, |ui| {
        for name in names() {
            let mut is_ticked = chosen.contains(&name);
            if !ui.checkbox(&mut is_ticked, &name).changed() {
                continue;
            }
            has_changed = true;
            if is_ticked {
                chosen.push(name);
            } else {
                chosen.retain(|other| *other != name);
            }
        }
    });
    has_changed.then_some(chosen)
}

/// A menu that stays open while things in it are clicked.
pub(super) fn lasting_menu(label: &str) -> MenuButton<'_> {
    let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new(label).config(config)
}

/// Shows the four numbers of a band, whose ends lie in `range`. With no `old` band, it offers to add one.
fn band_widget(ui: &mut Ui, old: Option<Band>, range: RangeInclusive<f64>) -> Option<Band> {
    let (low, high) = range.clone().into_inner();
    let Some(old) = old else {
        let mut band = Band::default();
        band.from = Some(low.max(0.0) as f32);
        return ui.small_button("any").on_hover_text("Limit it").clicked().then_some(band);
    };

    let width = high - low;
    let mut band = old;
    egui::Grid::new("band").min_col_width(10.0).show(ui, |ui| {
        let from = band_number(ui, "from", old.from.unwrap_or(low as f32), range.clone());
        let to = band_number(ui, "to", old.to.unwrap_or(high as f32), range);
        ui.end_row();
        let fade = band_number(ui, "fade", old.fade, 0.0..=width);
        let jitter = band_number(ui, "jitter", old.jitter, -width..=width);
        band.from = from.or(old.from);
        band.to = to.or(old.to);
        band.fade = fade.unwrap_or(old.fade);
        band.jitter = jitter.unwrap_or(old.jitter);
    });
    (band != old).then_some(band)
}

/// Shows the label and the field of the key `name` of a band, and gives any number that the user sets.
fn band_number(ui: &mut Ui, name: &str, value: f32, range: RangeInclusive<f64>) -> Option<f32> {
    let key = Band::KEYS.iter().find(|key| key.name == name);
    ui.weak(name).on_hover_text(key.map(Key::doc).unwrap_or_default());
    let shown = wold_schema::Number::to_f64(value);
    NumberField::new(&[shown], range).float(ui).map(|number| number as f32)
}
