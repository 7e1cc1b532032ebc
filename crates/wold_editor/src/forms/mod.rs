//! Edits TOML tables by a description of their keys.

mod number;
pub(crate) mod properties;
pub(crate) mod schema;
mod widgets;

use bevy_egui::egui::{self, Ui};
use toml::{Table, Value};
use wold_core::Error;
use wold_source::editing::Kind;

use self::schema::{Field, Names, Type};
use self::widgets::Edit;
use crate::state::Work;

/// A row for each field of one table. A key that is left out shows dim, with its usual value.
pub(crate) fn form(ui: &mut Ui, work: &Work, table: &mut Table, fields: &[Field]) {
    shared_form(ui, work, std::slice::from_mut(table), fields);
    for field in fields.iter().filter(|field| matches!(field.kind, Type::Rules)) {
        rules(ui, work, table, field);
    }
}

/// A row for each field of several tables. It shows where they differ, and changes only what is edited.
pub(crate) fn shared_form(ui: &mut Ui, work: &Work, tables: &mut [Table], fields: &[Field]) {
    let grid = egui::Grid::new(fields.first().map(|field| field.key));
    grid.num_columns(3).min_col_width(12.0).show(ui, |ui| {
        for field in fields.iter().filter(|field| !matches!(field.kind, Type::Rules)) {
            let values: Vec<Option<&Value>> =
                tables.iter().map(|table| table.get(field.key)).collect();
            // Places differ by nature, so several things are moved in the view.
            let is_place_of_several = field.key == "at" && tables.len() > 1;
            if field.is_only_if_set && values.contains(&None) || is_place_of_several {
                continue;
            }
            if let Some(edit) = row(ui, work, field, &values) {
                for table in tables.iter_mut() {
                    edit.apply(table, field.key, field.kind);
                }
            }
        }
    });
}

fn row(ui: &mut Ui, work: &Work, field: &Field, values: &[Option<&Value>]) -> Option<Edit> {
    let is_set = values.iter().any(Option::is_some);
    let label = egui::RichText::new(field.key.replace('_', " "));
    ui.label(if is_set { label.strong() } else { label }).on_hover_text(field.hint);
    let show_widget = |ui: &mut Ui| {
        if field.is_derived && !is_set {
            widgets::unset(ui, field.kind)
        } else {
            widgets::widget(ui, work, field.kind, values)
        }
    };
    let cell = ui.push_id(field.key, |ui| {
        // A band has two rows. Centred on one, they would reach into the next field's.
        let is_tall = matches!(field.kind, Type::Band(_));
        if is_tall { ui.vertical(show_widget) } else { ui.horizontal(show_widget) }
    });
    let mut edit = cell.inner.inner;
    if is_set
        && !field.is_only_if_set
        && clicked_once(&ui.small_button("×").on_hover_text("Leave it at its usual value"))
    {
        edit = Some(Edit::Reset);
    }
    ui.end_row();
    edit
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

fn rules(ui: &mut Ui, work: &Work, table: &mut Table, field: &Field) {
    let mut all: Vec<Value> =
        table.get(field.key).and_then(Value::as_array).cloned().unwrap_or_default();
    let mut count = 0;
    all.retain_mut(|rule| {
        count += 1;
        let header =
            egui::CollapsingHeader::new(format!("{} {count}", field.key)).default_open(true);
        let body = header.show(ui, |ui| {
            if let Some(rule) = rule.as_table_mut() {
                form(ui, work, rule, schema::RULE);
            }
            clicked_once(&ui.small_button("Remove"))
        });
        body.body_returned != Some(true)
    });
    if ui.button(format!("Add a {}", field.key)).on_hover_text(field.hint).clicked() {
        all.push(toml::toml! { slope = { from = 25, fade = 8 } }.into());
    }
    if all.is_empty() {
        table.retain(|key, old| key != field.key || old.as_array().is_some_and(Vec::is_empty));
    } else {
        table.insert(field.key.into(), all.into());
    }
}

/// A text field. It gives its text once that has been changed and left, other than by Escape.
pub(crate) fn text(ui: &mut Ui, old: &str) -> Option<String> {
    let id = ui.next_auto_id().with("text");
    let mut typed: String = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| old.into());
    let response = ui.add(egui::TextEdit::singleline(&mut typed).desired_width(150.0));
    let has_focus = response.has_focus();
    ui.data_mut(|data| {
        if has_focus {
            data.insert_temp(id, typed.clone());
        } else {
            data.remove::<String>(id);
        }
    });
    let is_cancelled = ui.input(|input| input.key_pressed(egui::Key::Escape));
    (response.lost_focus() && !is_cancelled && typed != old).then_some(typed)
}

/// What a form is to show: `wanted`, but for one last frame the subject that something was being typed for.
pub(crate) fn lingering<T: Clone + PartialEq>(ui: &Ui, shown: &mut T, wanted: &T) -> T {
    let before = std::mem::replace(shown, wanted.clone());
    if before == *wanted || !ui.ctx().text_edit_focused() {
        return wanted.clone();
    }
    ui.memory_mut(egui::Memory::stop_text_input);
    ui.ctx().request_repaint();
    before
}

pub(crate) fn choice(
    ui: &mut Ui,
    old: Option<&str>,
    names: impl FnOnce() -> Vec<String>,
) -> Option<Value> {
    let menu = egui::ComboBox::from_id_salt(ui.next_auto_id())
        .selected_text(old.unwrap_or("–"))
        .width(130.0)
        .truncate();
    let chosen = menu.show_ui(ui, |ui| {
        names()
            .into_iter()
            .filter(|name| ui.selectable_label(Some(name.as_str()) == old, name).clicked())
            .last()
    });
    chosen.inner.flatten().map(Value::from)
}

fn names(work: &Work, names: Names) -> Vec<String> {
    let (world, layers) = (work.draft().world(), work.document.layers.iter());
    let assets = |endings: &[&str]| {
        work.state
            .listing
            .assets
            .iter()
            .filter(|path| endings.iter().any(|ending| path.to_lowercase().ends_with(ending)))
            .cloned()
            .collect()
    };
    match names {
        Names::Fixed(words) => words.iter().map(|&word| word.into()).collect(),
        Names::Materials => {
            world.materials().iter().map(|material| material.name.clone()).collect()
        }
        Names::Vegetation => world.vegetation().iter().map(|layer| layer.name.clone()).collect(),
        Names::Zones => {
            layers.flat_map(|layers| layers.zones()).map(|(zone, _)| zone.name.clone()).collect()
        }
        Names::Prefabs => layers
            .flat_map(|layers| layers.prefabs())
            .map(|(prefab, _)| prefab.name.clone())
            .collect(),
        Names::Models => assets(&[".glb", ".gltf"]),
        Names::Images => assets(&[".png", ".jpg", ".jpeg"]),
        Names::Species => {
            let own = work
                .draft()
                .files_in("plants")
                .unwrap_or_default()
                .into_iter()
                .filter(|path| path.ends_with(".toml"));
            wold_flora::Dna::species_names().chain(["rock"]).map(String::from).chain(own).collect()
        }
    }
}

/// The names of a kind, for lists outside forms.
pub(crate) fn names_of(work: &Work, kind: Kind) -> Vec<String> {
    names(
        work,
        match kind {
            Kind::Material => Names::Materials,
            Kind::Vegetation => Names::Vegetation,
            Kind::Prefab => Names::Prefabs,
            _ => Names::Models,
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_being_typed_goes_to_its_subject_when_another_is_chosen() {
        let (context, mut shown, mut kept) = (egui::Context::default(), "hut", Vec::new());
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
        for (wanted, events) in frames {
            let mut output =
                context.run_ui(egui::RawInput { events, ..Default::default() }, |ui| {
                    let subject = lingering(ui, &mut shown, &wanted);
                    let typed = ui.push_id(subject, |ui| text(ui, "")).inner;
                    kept.extend(typed.map(|typed| format!("{typed} {subject}")));
                });
            output.textures_delta.clear();
        }
        assert_eq!(kept, ["Ann's hut"]);
    }
}
