//! An object's components. Those that the app has registered are edited by their types.

use bevy::prelude::*;
use bevy::reflect::enums::VariantInfo;
use bevy::reflect::serde::TypedReflectSerializer;
use bevy::reflect::{TypeInfo, TypeRegistration, TypeRegistry};
use bevy_egui::egui::{self, Ui};
use toml::{Table, Value};

use super::number::NumberField;
use super::{choice, clicked_once, refuse, text};
use crate::shapes::number;

/// Of the engine's own components, these are worth offering.
const LIGHTS: [&str; 2] = ["PointLight", "SpotLight"];
const ANY: [f64; 2] = [f64::MIN, f64::MAX];

fn is_offered(registration: &TypeRegistration) -> bool {
    let paths = registration.type_info().type_path_table();
    let is_engines =
        paths.crate_name().is_none_or(|name| name.starts_with("bevy") || name.starts_with("avian"));
    registration.contains::<ReflectComponent>()
        && registration.contains::<ReflectDefault>()
        && (!is_engines || LIGHTS.contains(&paths.short_path()))
}

/// A value as a layer file would have it, if TOML can hold it.
fn written(value: &dyn PartialReflect, registry: &TypeRegistry) -> Option<Value> {
    Value::try_from(TypedReflectSerializer::new(value, registry)).ok()
}

pub(crate) fn show(ui: &mut Ui, registry: &TypeRegistry, table: &mut Table) {
    let old = table.get("properties").and_then(Value::as_table).cloned().unwrap_or_default();
    let mut all = old.clone();
    all.retain(|name, value| {
        let registration =
            registry.get_with_type_path(name).or_else(|| registry.get_with_short_type_path(name));
        let body = egui::CollapsingHeader::new(name).default_open(true).show(ui, |ui| {
            match registration.and_then(|known| {
                Some((known.type_info(), known.data::<ReflectDefault>()?.default()))
            }) {
                Some((info, usual)) => {
                    typed(ui, registry, (info, usual.as_partial_reflect()), value)
                }
                None => untyped(ui, value),
            }
            clicked_once(&ui.small_button("Remove"))
        });
        body.body_returned != Some(true)
    });
    let config = egui::containers::menu::MenuConfig::new()
        .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    egui::containers::menu::MenuButton::new("Add a component").config(config).ui(ui, |ui| {
        let mut offered: Vec<&TypeRegistration> =
            registry.iter().filter(|known| is_offered(known)).collect();
        offered.sort_by_key(|known| known.type_info().type_path_table().short_path());
        for known in offered {
            let paths = known.type_info().type_path_table();
            let name = if registry.is_ambiguous(paths.short_path()) {
                paths.path()
            } else {
                paths.short_path()
            };
            if !all.contains_key(name) && ui.button(name).clicked() {
                let usual = known
                    .data::<ReflectDefault>()
                    .filter(|_| !matches!(known.type_info(), TypeInfo::Struct(_)));
                all.insert(
                    name.into(),
                    usual
                        .and_then(|usual| written(usual.default().as_partial_reflect(), registry))
                        .unwrap_or(Table::new().into()),
                );
                ui.close();
            }
        }
        ui.weak("Or one of the game's, by name:");
        if let Some(name) = text(ui, "") {
            all.entry(name.trim()).or_insert(Table::new().into());
            ui.close();
        }
    });
    if all != old && all.is_empty() {
        table.remove("properties");
    } else if all != old {
        table.insert("properties".into(), all.into());
    }
}

/// A struct gets a row for each field, and only those that are changed are written.
fn typed(
    ui: &mut Ui,
    registry: &TypeRegistry,
    (info, usual): (&TypeInfo, &dyn PartialReflect),
    value: &mut Value,
) {
    let (Ok(fields), Some(table)) = (usual.reflect_ref().as_struct(), value.as_table_mut()) else {
        return ui.horizontal(|ui| widget(ui, Some(info), value)).inner;
    };
    egui::Grid::new("fields").num_columns(3).min_col_width(12.0).show(ui, |ui| {
        for (name, field) in (0..fields.field_len())
            .filter_map(|index| Some((fields.name_at(index)?, fields.field_at(index)?)))
        {
            let Some(old) = table.get(name).cloned().or_else(|| written(field, registry)) else {
                continue;
            };
            let (label, mut new) = (egui::RichText::new(name.replace('_', " ")), old.clone());
            ui.label(if table.contains_key(name) { label.strong() } else { label })
                .on_hover_text(field.reflect_short_type_path());
            ui.push_id(name, |ui| {
                ui.horizontal(|ui| widget(ui, field.get_represented_type_info(), &mut new))
            });
            table.extend((new != old).then(|| (name.into(), new)));
            if table.contains_key(name)
                && ui.small_button("×").on_hover_text("Leave it at its default").clicked()
            {
                table.remove(name);
            }
            ui.end_row();
        }
    });
}

fn untyped(ui: &mut Ui, value: &mut Value) {
    let Some(table) = value.as_table_mut() else {
        return ui.horizontal(|ui| widget(ui, None, value)).inner;
    };
    egui::Grid::new("fields").num_columns(3).min_col_width(12.0).show(ui, |ui| {
        table.retain(|name, value| {
            ui.label(name);
            ui.push_id(name, |ui| ui.horizontal(|ui| widget(ui, None, value)));
            let stays = !clicked_once(&ui.small_button("×"));
            ui.end_row();
            stays
        });
    });
    ui.horizontal(|ui| {
        ui.weak("add").on_hover_text("Type a field, such as: locked = true");
        if let Some(line) = text(ui, "") {
            add_field(ui, table, &line);
        }
    });
}

/// Adds the field that a line like `speed = 2.5` gives. With a name alone, its value is typed later.
fn add_field(ui: &Ui, table: &mut Table, line: &str) {
    let (name, value) = line.split_once('=').unwrap_or((line, ""));
    let name = name.trim().trim_matches('"');
    if name.is_empty() {
        return refuse(ui, "a field needs a name".into(), "type one like: locked = true");
    }
    if value.trim().is_empty() && table.contains_key(name) {
        return refuse(ui, format!("there is a field `{name}` already"), "change it in its row");
    }
    // A dotted name is a field inside another, which keeps its other fields.
    let (outer_names, name) = name.rsplit_once('.').unwrap_or(("", name));
    let mut table = table;
    for outer in outer_names.split('.').filter(|outer| !outer.is_empty()) {
        let Value::Table(inner) = table.entry(outer).or_insert(Table::new().into()) else {
            return refuse(ui, format!("`{outer}` has no fields"), "remove it first");
        };
        table = inner;
    }
    table.insert(name.into(), value_typed_as(value.trim()));
}

/// A number, flag, list, table or quoted string if the text is one in TOML, and else the text itself.
fn value_typed_as(text: &str) -> Value {
    match text.parse::<Value>() {
        Ok(Value::Float(number)) if !number.is_finite() => text.into(),
        Ok(Value::Datetime(_)) | Err(_) => text.into(),
        Ok(value) => value,
    }
}

/// The least and greatest value of an integer type, by its name.
fn integer_range(type_path: &str) -> [f64; 2] {
    let bits = type_path.get(1..).and_then(|bits| bits.parse::<i32>().ok()).unwrap_or(64).min(64);
    let [low, high] = if type_path.starts_with('u') {
        [0.0, 2_f64.powi(bits) - 1.0]
    } else {
        [-(2_f64.powi(bits - 1)), 2_f64.powi(bits - 1) - 1.0]
    };
    [low, high.min(i64::MAX as f64)]
}

fn widget(ui: &mut Ui, info: Option<&TypeInfo>, value: &mut Value) {
    let path = info.map_or("", TypeInfo::type_path);
    let new = match (info, &mut *value) {
        (Some(TypeInfo::Enum(variants)), Value::String(name))
            if !path.starts_with("core::option") =>
        {
            choice(ui, Some(name), || {
                variants
                    .iter()
                    .filter(|variant| matches!(variant, VariantInfo::Unit(_)))
                    .map(|variant| variant.name().into())
                    .collect()
            })
        }
        // An empty field of no known type takes the type of what is first typed into it.
        (None, Value::String(old)) if old.is_empty() => {
            text(ui, old).map(|typed| value_typed_as(&typed))
        }
        (_, Value::String(old)) => text(ui, old).map(Value::from),
        (_, Value::Boolean(flag)) => ui.checkbox(flag, "").changed().then_some((*flag).into()),
        (Some(_), Value::Integer(whole)) if path.starts_with(['i', 'u']) && !path.contains(':') => {
            NumberField::new(&[*whole as f64], integer_range(path)).integer(ui)
        }
        (_, Value::Integer(whole)) if !matches!(path, "f32" | "f64") => {
            NumberField::new(&[*whole as f64], ANY).integer_or_float(ui)
        }
        (_, old @ (Value::Integer(_) | Value::Float(_))) => {
            NumberField::new(number(old).as_slice(), ANY).float(ui)
        }
        (_, Value::Array(items))
            if (1..=4).contains(&items.len()) && items.iter().all(Value::is_float) =>
        {
            for item in items {
                widget(ui, None, item);
            }
            None
        }
        (_, Value::Table(fields)) => {
            ui.vertical(|ui| {
                fields.iter_mut().for_each(|(name, field)| {
                    ui.push_id(name, |ui| {
                        ui.horizontal(|ui| {
                            ui.weak(name);
                            widget(ui, None, field)
                        })
                    });
                })
            });
            None
        }
        (_, old) => text(ui, &old.to_string()).and_then(|typed| {
            let parsed = typed.trim().parse().ok();
            if parsed.is_none() {
                refuse(ui, format!("`{typed}` is not a TOML value"), "type one like [1, \"two\"]");
            }
            parsed
        }),
    };
    if let Some(new) = new {
        *value = new;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Door {
        is_locked: bool,
        swing: Swing,
        keys: u8,
    }

    #[derive(Reflect, Default)]
    enum Swing {
        #[default]
        Inwards,
        Outwards,
    }

    #[test]
    fn a_games_component_is_added_and_edited_by_its_type() {
        let (context, mut registry, mut table) =
            (egui::Context::default(), TypeRegistry::new(), Table::new());
        registry.register::<Door>();
        registry.register::<Transform>();
        let mut frame = |events: Vec<egui::Event>| {
            let mut output = context.run_ui(egui::RawInput { events, ..default() }, |ui| {
                show(ui, &registry, &mut table)
            });
            output.textures_delta.clear();
            let texts = output.shapes.into_iter().filter_map(|clipped| {
                if let egui::Shape::Text(text) = clipped.shape { Some(text) } else { None }
            });
            texts
                .map(|text| (text.galley.text().to_owned(), text.visual_bounding_rect().center()))
                .collect::<std::collections::BTreeMap<_, _>>()
        };
        for (label, aside) in [
            ("Add a component", 0.0),
            ("Door", 0.0),
            ("Inwards", 0.0),
            ("Outwards", 0.0),
            ("is locked", 40.0),
        ] {
            let labels = (0..30).map(|_| frame(Vec::new())).last().unwrap();
            assert!(!labels.contains_key("Transform"), "the engine's own are not offered");
            let pos = labels[label] + egui::vec2(aside, 0.0);
            frame(vec![egui::Event::PointerMoved(pos)]);
            for pressed in [true, false] {
                frame(vec![egui::Event::PointerButton {
                    pos,
                    button: egui::PointerButton::Primary,
                    pressed,
                    modifiers: default(),
                }]);
            }
        }
        assert_eq!(
            table,
            toml::toml! { properties = { Door = { is_locked = true, swing = "Outwards" } } }
        );
    }
}
