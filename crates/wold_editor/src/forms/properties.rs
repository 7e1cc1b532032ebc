//! An object's components. Those that the app has registered are edited by their types.

use bevy::prelude::*;
use bevy::reflect::enums::VariantInfo;
use bevy::reflect::serde::TypedReflectSerializer;
use bevy::reflect::{TypeInfo, TypeRegistration, TypeRegistry};
use bevy_egui::egui::{self, Ui};
use toml::{Table, Value};

use super::{choice, drag, each_number, text};
use crate::shapes::{number, numbers, tidy};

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
            ui.small_button("Remove").clicked()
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
            let stays = !ui.small_button("×").clicked();
            ui.end_row();
            stays
        });
    });
    ui.horizontal(|ui| {
        ui.weak("add").on_hover_text("Type a field, such as: locked = true");
        if let Some(line) = text(ui, "") {
            let (key, rest) = line.split_once('=').unwrap_or((&line, ""));
            table.extend(
                line.parse::<Table>().unwrap_or_else(|_| {
                    Table::from_iter([(key.trim().into(), rest.trim().into())])
                }),
            );
        }
    });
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
        (_, Value::String(old)) => text(ui, old).map(Value::from),
        (_, Value::Boolean(flag)) => ui.checkbox(flag, "").changed().then_some((*flag).into()),
        (_, Value::Integer(whole)) if !matches!(path, "f32" | "f64") => {
            let bits =
                path.get(1..).and_then(|bits| bits.parse::<u32>().ok()).unwrap_or(63).min(63);
            let range = if path.starts_with('u') {
                0..=i64::MAX >> (63 - bits)
            } else {
                i64::MIN >> (64 - bits)..=i64::MAX >> (64 - bits)
            };
            ui.add(
                egui::DragValue::new(whole)
                    .range(range)
                    .clamp_existing_to_range(false)
                    .speed(0.1)
                    .update_while_editing(false),
            )
            .changed()
            .then_some((*whole).into())
        }
        (_, old @ (Value::Integer(_) | Value::Float(_))) => {
            drag(ui, number(old).unwrap_or_default(), ANY, "").map(tidy)
        }
        (_, Value::Array(items))
            if (1..=4).contains(&items.len()) && items.iter().all(Value::is_float) =>
        {
            each_number(ui, numbers(Some(value)), ANY)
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
        (_, old) => text(ui, &old.to_string()).and_then(|typed| typed.parse().ok()),
    };
    new.into_iter().for_each(|new| *value = new);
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
