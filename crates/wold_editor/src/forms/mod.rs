//! Shows a form for any declared table, and edits its typed fields.

mod fields;
mod names;
pub(crate) mod number;
mod pickers;
pub(crate) mod properties;
mod widgets;

use std::any::Any;

use bevy_egui::egui::{self, Ui};
use wold_core::Error;
use wold_schema::{AnyTable, FieldMut, Key, Schema, TableField, TableList, Visibility};
use wold_source::editing::Defaults;
use wold_terrain::{Band, Rule};

use self::fields::{FieldEdit, FieldValue};
pub(crate) use self::names::names_of;
use crate::Editor;

/// The points across a text field. A grid whose other rows are narrower must not squeeze it.
const TEXT_FIELD_WIDTH: f32 = 130.0;
/// The points across a drop-down list while it is shut.
const DROP_DOWN_WIDTH: f32 = 116.0;
/// The most points that a drop-down list is high while it is open.
const DROP_DOWN_HEIGHT: f32 = 420.0;

/// Shows a row for each field of one or more `values`, and makes the user's edit in each.
///
/// A row reads `mixed` where the values differ. A field that has its default is dim, and the others
/// have a button that resets them. It returns how [`TableEntry::write`](wold_source::editing::Entry::write)
/// should treat defaults in this frame.
pub fn form<T: Schema>(ui: &mut Ui, editor: &Editor, values: &mut [T]) -> Defaults {
    // Places differ by nature, so several things are moved in the view.
    let mut form = Form { editor, shows_positions: values.len() == 1, defaults: Defaults::Keep };
    form.show(ui, values.iter_mut().map(|value| value as &mut dyn AnyTable).collect());
    form.defaults
}

/// Shows the form for what a tool is going to add, which has no place yet.
pub(crate) fn template_form(ui: &mut Ui, editor: &Editor, template: &mut dyn AnyTable) {
    Form { editor, shows_positions: false, defaults: Defaults::Keep }.show(ui, vec![template]);
}

/// A form, while it is being shown for one frame.
struct Form<'e, 'a, 'w, 's> {
    editor: &'e Editor<'a, 'w, 's>,
    shows_positions: bool,
    /// It becomes [`Defaults::LeaveOut`] once the user resets a field.
    defaults: Defaults,
}

impl Form<'_, '_, '_, '_> {
    /// Shows the fields of some `tables` of one type.
    fn show(&mut self, ui: &mut Ui, mut tables: Vec<&mut dyn AnyTable>) {
        // Each row is one key's field in every table.
        let mut rows: Vec<Vec<TableField>> = Vec::new();
        for table in &mut tables {
            let fields = table.fields();
            rows.resize_with(fields.len(), Vec::new);
            for (row, field) in rows.iter_mut().zip(fields) {
                row.push(field);
            }
        }
        rows.retain(|row| self.is_visible(row));

        let mut key_to_reset = None;
        let grid = egui::Grid::new(rows.first().map(|row| row[0].key.name));
        grid.num_columns(3).min_col_width(12.0).show(ui, |ui| {
            for row in &mut rows {
                if self.row(ui, row) {
                    key_to_reset = Some(row[0].key.name);
                }
            }
        });

        // Inner tables come beneath the grid, and only for one thing at a time.
        for row in &mut rows {
            if let [field] = &mut row[..] {
                self.inner_tables(ui, field.key, &mut field.value);
            }
        }

        if let Some(key) = key_to_reset {
            self.defaults = Defaults::LeaveOut;
            for table in tables {
                table.reset(key);
            }
        }
    }

    fn is_visible(&self, row: &[TableField]) -> bool {
        let key = row[0].key;
        let is_listed = match key.visibility {
            Visibility::Always => true,
            Visibility::IfSet => row.iter().all(|field| !field.is_default),
            Visibility::Never => false,
        };
        is_listed && (self.shows_positions || !key.is_position)
    }

    /// Shows one key's row, and edits its `fields`. Returns whether the user wants them reset.
    fn row(&self, ui: &mut Ui, fields: &mut [TableField]) -> bool {
        let key = fields[0].key;
        let values: Option<Vec<FieldValue>> =
            fields.iter_mut().map(|field| FieldValue::of(key, &mut field.value)).collect();
        let Some(values) = values else { return false };

        let is_set = fields.iter().any(|field| !field.is_default);
        let label = egui::RichText::new(key.name.replace('_', " "));
        ui.label(if is_set { label.strong() } else { label }).on_hover_text(key.doc());

        let edit: Option<FieldEdit> =
            ui.push_id(key.name, |ui| widgets::show(ui, self.editor, key, &values)).inner;
        if let Some(edit) = edit {
            for field in fields {
                edit.apply(key, &mut field.value);
            }
        }

        let can_reset = is_set && !key.is_required && key.visibility == Visibility::Always;
        let resets = can_reset
            && clicked_once(&ui.small_button("×").on_hover_text("Leave it at its usual value"));
        ui.end_row();
        resets
    }

    /// Shows the table or the list of tables that a `field` holds, if it holds any.
    fn inner_tables(&mut self, ui: &mut Ui, key: &Key, field: &mut FieldMut) {
        match field {
            FieldMut::Optional(option) => {
                if let Some(mut value) = option.value() {
                    self.inner_tables(ui, key, &mut value);
                }
            }
            // A band has a widget of its own, in its row.
            FieldMut::Table(table) if !(&**table as &dyn Any).is::<Band>() => {
                let header = egui::CollapsingHeader::new(key.name).default_open(true);
                header.show(ui, |ui| self.show(ui, vec![&mut **table]));
            }
            FieldMut::TableList(list) => self.table_list(ui, key, &mut **list),
            _ => {}
        }
    }

    /// Shows each table in a `list`, with buttons that remove one and add one.
    fn table_list(&mut self, ui: &mut Ui, key: &Key, list: &mut dyn TableList) {
        let noun = if key.name == "along" { "row" } else { key.name };
        let mut index_to_remove = None;
        for (index, table) in list.tables().into_iter().enumerate() {
            let header = egui::CollapsingHeader::new(format!("{noun} {}", index + 1));
            header.default_open(true).show(ui, |ui| {
                self.show(ui, vec![table]);
                if clicked_once(&ui.small_button("Remove")) {
                    index_to_remove = Some(index);
                }
            });
        }
        if let Some(index) = index_to_remove {
            list.remove_at(index);
        }
        let article = if noun.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
        if ui.button(format!("Add {article} {noun}")).on_hover_text(key.doc()).clicked() {
            let added: &mut dyn Any = list.push_default();
            // A rule with no band would hold everywhere, and hide all beneath it.
            if let Some(rule) = added.downcast_mut::<Rule>() {
                rule.slope = Some(steep_slopes());
            }
        }
    }
}

/// The band that a new rule starts with.
fn steep_slopes() -> Band {
    let mut band = Band::default();
    band.from = Some(25.0);
    band.fade = 8.0;
    band
}

/// Whether a button that removes something was clicked, other than by the rest of a double click.
///
/// The first click may have brought this button under the pointer in place of another.
pub(crate) fn clicked_once(response: &egui::Response) -> bool {
    response.clicked() && !response.double_clicked() && !response.triple_clicked()
}

/// Tells the user why what they typed was not taken. [`take_refusal`] hands that on.
fn refuse(ui: &Ui, cause: String, help: &str) {
    ui.data_mut(|data| data.insert_temp(egui::Id::NULL, Some(Error::new("", cause, help))));
}

/// Why a field has not taken what was typed into it, if that has happened since the last call.
pub(crate) fn take_refusal(context: &egui::Context) -> Option<Error> {
    context.data_mut(|data| data.remove_temp::<Option<Error>>(egui::Id::NULL)).flatten()
}

/// Shows a text field. It gives its text once that has been changed and left, other than by Escape.
pub(crate) fn text_field(ui: &mut Ui, old: &str) -> Option<String> {
    // While the field has the focus, what has been typed so far lives in egui's memory.
    let id = ui.next_auto_id().with("text");
    let mut typed: String = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| old.into());
    let response = ui.add(
        egui::TextEdit::singleline(&mut typed)
            .desired_width(TEXT_FIELD_WIDTH)
            .min_size(egui::vec2(TEXT_FIELD_WIDTH, 0.0)),
    );
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, typed.clone()));
    } else {
        ui.data_mut(|data| data.remove::<String>(id));
    }
    let is_cancelled = ui.input(|input| input.key_pressed(egui::Key::Escape));
    (response.lost_focus() && !is_cancelled && typed != old).then_some(typed)
}

/// Shows a drop-down list with `old` chosen, and gives the one of `names` that the user picks.
pub(crate) fn drop_down(
    ui: &mut Ui,
    old: Option<&str>,
    names: impl FnOnce() -> Vec<String>,
) -> Option<String> {
    // Every file starts with this, which would leave no room for its name.
    let shortened = |name: &str| name.strip_prefix("assets/").unwrap_or(name).to_owned();
    let menu = egui::ComboBox::from_id_salt(ui.next_auto_id())
        .selected_text(shortened(old.unwrap_or("–")))
        .width(DROP_DOWN_WIDTH)
        .height(DROP_DOWN_HEIGHT)
        .truncate();
    let mut picked = None;
    menu.show_ui(ui, |ui| {
        let names = names();
        if names.is_empty() {
            ui.weak("There is none yet");
        }
        for name in names {
            if ui.selectable_label(Some(name.as_str()) == old, shortened(&name)).clicked() {
                picked = Some(name);
            }
        }
    });
    picked
}

/// The subject that a form is to show in this frame, given the one that it has `shown` so far.
///
/// That is `wanted`. But if something was being typed for the old subject, that stays for one more
/// frame, so that the text goes to the thing that it was meant for.
pub(crate) fn subject_to_show<T: Clone + PartialEq>(ui: &Ui, shown: &mut T, wanted: &T) -> T {
    let before = std::mem::replace(shown, wanted.clone());
    if before == *wanted || !ui.ctx().text_edit_focused() {
        return wanted.clone();
    }
    ui.memory_mut(egui::Memory::stop_text_input);
    ui.ctx().request_repaint();
    before
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_being_typed_goes_to_its_subject_when_another_is_chosen() {
        let tab = egui::Event::Key {
            key: egui::Key::Tab,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: egui::Modifiers::NONE,
        };
        let frames = [
            ("hut", vec![]),
            ("hut", vec![tab]),
            ("hut", vec![]),
            ("hut", vec![egui::Event::Text("Ann's".into())]),
            ("well", vec![]),
            ("well", vec![]),
        ];
        let context = egui::Context::default();
        let mut shown = "hut";
        let mut kept = Vec::new();
        for (wanted, events) in frames {
            let input = egui::RawInput { events, ..Default::default() };
            let mut output = context.run_ui(input, |ui| {
                let subject = subject_to_show(ui, &mut shown, &wanted);
                if let Some(typed) = ui.push_id(subject, |ui| text_field(ui, "")).inner {
                    kept.push(format!("{typed} {subject}"));
                }
            });
            output.textures_delta.clear();
        }
        assert_eq!(kept, ["Ann's hut"]);
    }
}
