//! Edits a TOML table by a description of its keys.

pub(crate) mod properties;
pub(crate) mod schema;

use bevy_egui::egui::{self, DragValue, Ui};
use toml::{Table, Value};
use wold_source::editing::Kind;

use self::schema::{Field, Names, Type};
use crate::shapes::{list, number, numbers, tidy};
use crate::state::Work;

const GREEN: &str = "#5c7236";

/// A row for each field. A key that is left out shows dim, with its usual value if it has one.
pub(crate) fn form(ui: &mut Ui, work: &Work, table: &mut Table, fields: &[Field]) {
    egui::Grid::new(fields.first().map(|field| field.key)).num_columns(3).min_col_width(12.0).show(
        ui,
        |ui| {
            for field in fields.iter().filter(|field| !matches!(field.kind, Type::Rules)) {
                let old = table.get(field.key);
                if field.is_only_if_set && old.is_none() {
                    continue;
                }
                let label = egui::RichText::new(field.key.replace('_', " "));
                ui.label(if old.is_some() { label.strong() } else { label })
                    .on_hover_text(field.hint);
                let can_reset = old.is_some() && !field.is_only_if_set;
                let new = ui
                    .push_id(field.key, |ui| {
                        ui.horizontal(|ui| {
                            if field.is_derived && old.is_none() {
                                start(ui, field.kind)
                            } else {
                                widget(ui, work, field.kind, old)
                            }
                        })
                        .inner
                    })
                    .inner;
                table.extend(new.map(|value| (field.key.into(), value)));
                if can_reset
                    && ui.small_button("×").on_hover_text("Leave it at its usual value").clicked()
                {
                    table.remove(field.key);
                }
                ui.end_row();
            }
        },
    );
    fields
        .iter()
        .filter(|field| matches!(field.kind, Type::Rules))
        .for_each(|field| rules(ui, work, table, field));
}

/// Offers to set a key whose value otherwise follows from others.
fn start(ui: &mut Ui, kind: Type) -> Option<Value> {
    ui.small_button("not set").on_hover_text("Set it").clicked().then(|| match kind {
        Type::Number(usual, ..) => tidy(usual),
        Type::Numbers(usual, _) => list(usual.iter().copied()),
        Type::Whole(usual, _) => usual.into(),
        Type::Colors => vec![GREEN; 2].into(),
        _ => GREEN.into(),
    })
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
            rule.as_table_mut().into_iter().for_each(|rule| form(ui, work, rule, schema::RULE));
            ui.small_button("Remove").clicked()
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

pub(crate) fn drag(
    ui: &mut Ui,
    mut value: f64,
    [low, high]: [f64; 2],
    suffix: &str,
) -> Option<f64> {
    let speed = if high - low <= 4.0 && low != 1e-5 {
        0.005
    } else if low > 0.0 {
        (0.01 * value).max(low)
    } else {
        0.1
    };
    let widget = DragValue::new(&mut value)
        .range(low..=high)
        .clamp_existing_to_range(false)
        .speed(speed)
        .custom_formatter(|value, _| number(&tidy(value)).unwrap_or(value).to_string())
        .suffix(suffix)
        .update_while_editing(false);
    ui.add(widget).changed().then_some(value)
}

/// Gives the text once it has been changed and left.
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
    (response.lost_focus() && typed != old).then_some(typed)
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

fn color(ui: &mut Ui, old: Option<&Value>) -> Option<Value> {
    let digits = old
        .and_then(Value::as_str)
        .and_then(|text| u32::from_str_radix(text.trim().trim_start_matches('#'), 16).ok());
    let [_, mut rgb @ ..] = digits.unwrap_or_default().to_be_bytes();
    ui.color_edit_button_srgb(&mut rgb)
        .changed()
        .then(|| format!("#{:02x}{:02x}{:02x}", rgb[0], rgb[1], rgb[2]).into())
}

pub(crate) fn each_number(ui: &mut Ui, mut all: Vec<f64>, range: [f64; 2]) -> Option<Value> {
    let changes = all.iter_mut().filter_map(|one| drag(ui, *one, range, "").map(|new| *one = new));
    (changes.count() > 0).then(|| list(all))
}

fn band(ui: &mut Ui, old: Option<&Value>, [low, high]: [f64; 2]) -> Option<Value> {
    let Some(old) = old.and_then(Value::as_table) else {
        return ui
            .small_button("any")
            .on_hover_text("Limit it")
            .clicked()
            .then(|| Table::from_iter([("from".into(), tidy(low.max(0.0)))]).into());
    };
    let mut new = old.clone();
    egui::Grid::new("band").min_col_width(10.0).show(ui, |ui| {
        for (key, hint) in [
            ("from", "Where it begins"),
            ("to", "Where it ends"),
            ("fade", "The width of its ends"),
            ("jitter", "How far the noise moves its ends"),
        ] {
            let (is_end, value) = (matches!(key, "from" | "to"), new.get(key).and_then(number));
            ui.weak(key).on_hover_text(hint);
            let range = if is_end {
                [low, high]
            } else {
                [if key == "fade" { 0.0 } else { low - high }, high - low]
            };
            let usual = match key {
                "from" => low,
                "to" => high,
                _ => 0.0,
            };
            new.extend(
                drag(ui, value.unwrap_or(usual), range, "").map(|value| (key.into(), tidy(value))),
            );
            if key == "to" {
                ui.end_row();
            }
        }
    });
    (new != *old).then(|| new.into())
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

/// Gives a new value when the user has set one.
fn widget(ui: &mut Ui, work: &Work, kind: Type, old: Option<&Value>) -> Option<Value> {
    match kind {
        Type::Number(_, range, _) | Type::Numbers(_, range) if old.is_some_and(Value::is_array) => {
            each_number(ui, numbers(old), range)
        }
        Type::Number(usual, range, suffix) => {
            drag(ui, old.and_then(number).unwrap_or(usual), range, suffix).map(tidy)
        }
        Type::Numbers(usual, range) => each_number(ui, usual.into(), range),
        Type::Whole(usual, [low, high]) => {
            let mut whole = old.and_then(Value::as_integer).unwrap_or(usual);
            ui.add(
                DragValue::new(&mut whole)
                    .range(low..=high)
                    .clamp_existing_to_range(false)
                    .speed(0.05)
                    .update_while_editing(false),
            )
            .changed()
            .then(|| whole.into())
        }
        Type::Flag(usual) => match old.and_then(number) {
            Some(height) => drag(ui, height, [-1e5, 1e5], " m").map(tidy),
            None => {
                let mut flag = old.and_then(Value::as_bool).unwrap_or(usual);
                ui.checkbox(&mut flag, "").changed().then(|| flag.into())
            }
        },
        Type::Color => color(ui, old),
        Type::Colors => {
            let olds = [0, 1]
                .map(|index| old.and_then(|both| both.get(index)).cloned().unwrap_or(GREEN.into()));
            let news = olds.clone().map(|old| color(ui, Some(&old)).unwrap_or(old));
            (news != olds).then(|| news.to_vec().into())
        }
        Type::Choice(from) => choice(ui, old.and_then(Value::as_str), || names(work, from)),
        Type::Many(from) => {
            let mut chosen: Vec<Value> = old.and_then(Value::as_array).cloned().unwrap_or_default();
            let config = egui::containers::menu::MenuConfig::new()
                .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
            let button = egui::containers::menu::MenuButton::new(
                old.map_or("usual".into(), |_| format!("{} chosen", chosen.len())),
            )
            .config(config);
            let clicked = button.ui(ui, |ui| {
                names(work, from)
                    .into_iter()
                    .filter(|name| {
                        ui.checkbox(&mut chosen.contains(&name.as_str().into()), name).changed()
                    })
                    .last()
            });
            let name = Value::from(clicked.1?.inner?);
            match chosen.iter().position(|other| *other == name) {
                Some(index) => _ = chosen.remove(index),
                None => chosen.push(name),
            }
            Some(chosen.into())
        }
        Type::Band(range) => band(ui, old, range),
        Type::Text => text(ui, old.and_then(Value::as_str).unwrap_or_default()).map(Value::from),
        Type::Rules => None,
    }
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
