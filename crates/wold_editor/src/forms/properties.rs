//! An object's components. Those that the app has registered are edited by their types.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use bevy::prelude::*;
use bevy::reflect::enums::{EnumInfo, VariantInfo};
use bevy::reflect::serde::TypedReflectSerializer;
use bevy::reflect::{TypeInfo, TypeRegistration, TypeRegistry};
use bevy_egui::egui::{self, Ui};
use toml::{Table, Value};

use super::number::NumberField;
use super::pickers::{color_widget, reference_widget};
use super::widgets::lasting_menu;
use super::{clicked_once, drop_down, refuse, text_field};

/// Of the engine's own components, these are worth offering.
const OFFERED_BEVY_COMPONENTS: [&str; 2] = ["PointLight", "SpotLight"];
const ANY_NUMBER: RangeInclusive<f64> = f64::MIN..=f64::MAX;

/// The `properties` of an object or a prefab: each component's value, by the name of its type.
pub(crate) type Components = BTreeMap<String, Value>;

/// What the forms of components can offer.
#[derive(Clone, Copy)]
pub(crate) struct Choices<'a> {
    /// The game's types.
    pub(crate) registry: &'a TypeRegistry,
    /// Lists the id and the name of each thing that a field can refer to.
    pub(crate) objects: &'a dyn Fn() -> Vec<(String, String)>,
}

/// Shows the components that all of some things have. An edit changes that one field, or component, in each.
pub(crate) fn show_shared(ui: &mut Ui, choices: Choices, mut all: Vec<&mut Components>) {
    let Some(first) = all.first() else { return };
    let mut old: Components = (**first).clone();
    old.retain(|name, _| all.iter().all(|own| own.contains_key(name)));
    let mut new = old.clone();
    show(ui, choices, &mut new);
    if new == old {
        return;
    }
    for components in &mut all {
        components.retain(|name, _| new.contains_key(name) || !old.contains_key(name));
        for (name, value) in &new {
            match (components.get_mut(name), old.get(name)) {
                (Some(own), Some(before)) => repeat_edit(own, before, value),
                // One that had the added component already keeps its values.
                (Some(_), None) => {}
                (None, _) => _ = components.insert(name.clone(), value.clone()),
            }
        }
    }
}

/// Makes in a value the change from `before` to `after`, and leaves its other fields.
fn repeat_edit(own: &mut Value, before: &Value, after: &Value) {
    match (own, before, after) {
        _ if before == after => {}
        (Value::Table(own), Value::Table(before), Value::Table(after)) => {
            own.retain(|name, _| after.contains_key(name) || !before.contains_key(name));
            for (name, value) in
                after.iter().filter(|&(name, value)| before.get(name) != Some(value))
            {
                own.insert(name.clone(), value.clone());
            }
        }
        (own, ..) => *own = after.clone(),
    }
}

/// Shows each of some `components`, and a menu that adds one.
fn show(ui: &mut Ui, choices: Choices, components: &mut Components) {
    let mut name_to_remove = None;
    for (name, value) in components.iter_mut() {
        egui::CollapsingHeader::new(name).default_open(true).show(ui, |ui| {
            component_form(ui, choices, name, value);
            if clicked_once(&ui.small_button("Remove")) {
                name_to_remove = Some(name.clone());
            }
        });
    }
    if let Some(name) = name_to_remove {
        components.remove(&name);
    }
    lasting_menu("Add a component").ui(ui, |ui| add_menu(ui, choices.registry, components));
}

/// Lists the registered components that are not among `components` yet, and takes any other by name.
fn add_menu(ui: &mut Ui, registry: &TypeRegistry, components: &mut Components) {
    let mut offered: Vec<&TypeRegistration> =
        registry.iter().filter(|known| is_offered(known)).collect();
    offered.sort_by_key(|known| known.type_info().type_path_table().short_path());
    for registration in offered {
        let paths = registration.type_info().type_path_table();
        let name = if registry.is_ambiguous(paths.short_path()) {
            paths.path()
        } else {
            paths.short_path()
        };
        if !components.contains_key(name) && ui.button(name).clicked() {
            components.insert(name.into(), first_value(registration, registry));
            ui.close();
        }
    }
    ui.weak("Or one of the game's, by name:");
    if let Some(name) = text_field(ui, "") {
        components.entry(name.trim().into()).or_insert(Table::new().into());
        ui.close();
    }
}

/// Whether a type is a component with a default, and is either the game's own or a light.
fn is_offered(registration: &TypeRegistration) -> bool {
    let paths = registration.type_info().type_path_table();
    let is_engines =
        paths.crate_name().is_none_or(|name| name.starts_with("bevy") || name.starts_with("avian"));
    registration.contains::<ReflectComponent>()
        && registration.contains::<ReflectDefault>()
        && (!is_engines || OFFERED_BEVY_COMPONENTS.contains(&paths.short_path()))
}

/// What a component is written as when it is added. A struct has no field yet, and any other type its default.
fn first_value(registration: &TypeRegistration, registry: &TypeRegistry) -> Value {
    if !matches!(registration.type_info(), TypeInfo::Struct(_))
        && let Some(default) = registration.data::<ReflectDefault>()
        && let Some(value) = to_toml(default.default().as_partial_reflect(), registry)
    {
        return value;
    }
    Table::new().into()
}

/// A value as a layer file would have it, if TOML can hold it.
fn to_toml(value: &dyn PartialReflect, registry: &TypeRegistry) -> Option<Value> {
    Value::try_from(TypedReflectSerializer::new(value, registry)).ok()
}

/// Shows the `value` of the component `name`: by its type if the app has that, and else as it is written.
fn component_form(ui: &mut Ui, choices: Choices, name: &str, value: &mut Value) {
    let registry = choices.registry;
    let registration =
        registry.get_with_type_path(name).or_else(|| registry.get_with_short_type_path(name));
    let default = registration.and_then(|known| Some(known.data::<ReflectDefault>()?.default()));
    match (&default, value) {
        (Some(default), Value::Table(table)) if default.reflect_ref().as_struct().is_ok() => {
            struct_form(ui, choices, default.as_partial_reflect(), table);
        }
        (None, Value::Table(table)) => untyped_form(ui, choices, table),
        (_, value) => {
            let info = default.as_ref().and_then(|default| default.get_represented_type_info());
            ui.horizontal_top(|ui| widget(ui, choices, info, value));
        }
    }
}

fn field_grid() -> egui::Grid {
    egui::Grid::new("fields").num_columns(3).min_col_width(12.0)
}

/// Shows a row for each field of a struct with this `default`. Only those that are changed go into the `table`.
fn struct_form(ui: &mut Ui, choices: Choices, default: &dyn PartialReflect, table: &mut Table) {
    let Ok(fields) = default.reflect_ref().as_struct() else { return };
    field_grid().show(ui, |ui| {
        for index in 0..fields.field_len() {
            if let Some(name) = fields.name_at(index)
                && let Some(field) = fields.field_at(index)
                && let Some(shown) =
                    table.get(name).cloned().or_else(|| to_toml(field, choices.registry))
            {
                struct_row(ui, choices, name, field, shown, table);
            }
        }
    });
}

/// Shows the field `name`, whose default is `field`, with the value `shown`. An edit goes into the `table`.
fn struct_row(
    ui: &mut Ui,
    choices: Choices,
    name: &str,
    field: &dyn PartialReflect,
    shown: Value,
    table: &mut Table,
) {
    let label = egui::RichText::new(name.replace('_', " "));
    ui.label(if table.contains_key(name) { label.strong() } else { label })
        .on_hover_text(field.reflect_short_type_path());
    let mut value = shown.clone();
    cell(ui, choices, name, field.get_represented_type_info(), &mut value);
    if value != shown {
        table.insert(name.into(), value);
    }
    if table.contains_key(name)
        && ui.small_button("×").on_hover_text("Leave it at its default").clicked()
    {
        table.remove(name);
    }
    ui.end_row();
}

/// Shows the value of the field `name` in a cell of a grid.
fn cell(ui: &mut Ui, choices: Choices, name: &str, info: Option<&TypeInfo>, value: &mut Value) {
    // A grid centres a cell on its row's old height, so one of several lines would reach into the next row.
    ui.vertical(|ui| {
        ui.push_id(name, |ui| ui.horizontal_top(|ui| widget(ui, choices, info, value)))
    });
}

/// Shows a row for each field that a `table` of no known type has, and a line in which one is added.
fn untyped_form(ui: &mut Ui, choices: Choices, table: &mut Table) {
    let mut name_to_remove = None;
    field_grid().show(ui, |ui| {
        for (name, value) in table.iter_mut() {
            ui.label(name);
            cell(ui, choices, name, None, value);
            if clicked_once(&ui.small_button("×")) {
                name_to_remove = Some(name.clone());
            }
            ui.end_row();
        }
    });
    if let Some(name) = name_to_remove {
        table.remove(&name);
    }
    ui.horizontal(|ui| {
        ui.weak("add").on_hover_text("Type a field, such as: locked = true, or opens.object_id");
        if let Some(line) = text_field(ui, "") {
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

/// The values of the primitive integer type with this path, such as `u8`, as far as TOML holds them.
fn integer_range(type_path: &str) -> Option<RangeInclusive<f64>> {
    let width = type_path.strip_prefix(['i', 'u'])?;
    let bits = if width == "size" { 64 } else { width.parse::<i32>().ok()?.min(64) };
    let count = 2_f64.powi(bits);
    let low = if type_path.starts_with('u') { 0.0 } else { -count / 2.0 };
    Some(low..=(low + count - 1.0).min(i64::MAX as f64))
}

/// Shows and edits one `value`, by its type's `info` if that is known.
fn widget(ui: &mut Ui, choices: Choices, info: Option<&TypeInfo>, value: &mut Value) {
    if color_widget(ui, info, value) || reference_widget(ui, choices.objects, value) {
        return;
    }
    let new = match &mut *value {
        Value::String(text) => string_widget(ui, info, text),
        Value::Boolean(flag) => ui.checkbox(flag, "").changed().then_some((*flag).into()),
        Value::Integer(whole) => integer_widget(ui, info, *whole),
        Value::Float(number) => NumberField::new(&[*number], ANY_NUMBER).float(ui).map(Value::from),
        // A vector, a colour or a rotation.
        Value::Array(items)
            if (1..=4).contains(&items.len()) && items.iter().all(Value::is_float) =>
        {
            for item in items {
                widget(ui, choices, None, item);
            }
            None
        }
        Value::Table(fields) => {
            ui.vertical(|ui| inner_fields(ui, choices, fields));
            None
        }
        other => toml_widget(ui, other),
    };
    if let Some(new) = new {
        *value = new;
    }
}

/// Shows a string, which for an enum is the name of a variant.
fn string_widget(ui: &mut Ui, info: Option<&TypeInfo>, old: &str) -> Option<Value> {
    match info {
        // An `Option` is an enum too, and is written as its content.
        Some(TypeInfo::Enum(variants)) if !variants.type_path().starts_with("core::option") => {
            drop_down(ui, Some(old), || unit_variants(variants)).map(Value::from)
        }
        // An empty field of no known type takes the type of what is first typed into it.
        None if old.is_empty() => text_field(ui, old).map(|typed| value_typed_as(&typed)),
        _ => text_field(ui, old).map(Value::from),
    }
}

/// The names of an enum's variants that hold nothing.
fn unit_variants(info: &EnumInfo) -> Vec<String> {
    let units = info.iter().filter(|variant| matches!(variant, VariantInfo::Unit(_)));
    units.map(|variant| variant.name().into()).collect()
}

/// Shows a number that is written with no point. Its type says whether it may get one.
fn integer_widget(ui: &mut Ui, info: Option<&TypeInfo>, old: i64) -> Option<Value> {
    let type_path = info.map_or("", TypeInfo::type_path);
    let shown = [old as f64];
    if let Some(range) = integer_range(type_path) {
        NumberField::new(&shown, range).integer(ui).map(Value::from)
    } else if matches!(type_path, "f32" | "f64") {
        NumberField::new(&shown, ANY_NUMBER).float(ui).map(Value::from)
    } else {
        NumberField::new(&shown, ANY_NUMBER).integer_or_float(ui)
    }
}

/// Shows a line for each of the `fields` of a table inside a component.
fn inner_fields(ui: &mut Ui, choices: Choices, fields: &mut Table) {
    for (name, value) in fields.iter_mut() {
        ui.push_id(name, |ui| {
            ui.horizontal_top(|ui| {
                ui.weak(name);
                widget(ui, choices, None, value);
            });
        });
    }
}

/// Shows any value as TOML text.
fn toml_widget(ui: &mut Ui, old: &Value) -> Option<Value> {
    let typed = text_field(ui, &old.to_string())?;
    let parsed = typed.trim().parse().ok();
    if parsed.is_none() {
        refuse(ui, format!("`{typed}` is not a TOML value"), "type one like [1, \"two\"]");
    }
    parsed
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

    /// The form of some components, shown with no window.
    struct Form {
        context: egui::Context,
        registry: TypeRegistry,
        components: Components,
    }

    impl Form {
        /// Runs one frame, and gives the middle of each text that it has drawn.
        fn frame(&mut self, events: Vec<egui::Event>) -> BTreeMap<String, egui::Pos2> {
            let input = egui::RawInput { events, ..default() };
            let mut output = self.context.run_ui(input, |ui| {
                show(
                    ui,
                    Choices { registry: &self.registry, objects: &Vec::new },
                    &mut self.components,
                )
            });
            output.textures_delta.clear();
            let mut texts = BTreeMap::new();
            for clipped in output.shapes {
                if let egui::Shape::Text(text) = clipped.shape {
                    texts.insert(
                        text.galley.text().to_owned(),
                        text.visual_bounding_rect().center(),
                    );
                }
            }
            texts
        }

        /// Waits for menus to open, and clicks some `points_right` of a `label`.
        fn click(&mut self, label: &str, points_right: f32) {
            for _ in 0..30 {
                self.frame(Vec::new());
            }
            let texts = self.frame(Vec::new());
            assert!(!texts.contains_key("Transform"), "the engine's own are not offered");
            let pos = texts[label] + egui::vec2(points_right, 0.0);
            self.frame(vec![egui::Event::PointerMoved(pos)]);
            for pressed in [true, false] {
                let button = egui::PointerButton::Primary;
                self.frame(vec![egui::Event::PointerButton {
                    pos,
                    button,
                    pressed,
                    modifiers: default(),
                }]);
            }
        }
    }

    #[test]
    fn a_games_component_is_added_and_edited_by_its_type() {
        let mut registry = TypeRegistry::new();
        registry.register::<Door>();
        registry.register::<Transform>();
        let mut form = Form { context: default(), registry, components: Components::new() };
        for label in ["Add a component", "Door", "Inwards", "Outwards"] {
            form.click(label, 0.0);
        }
        form.click("is locked", 40.0);
        let expected = toml::toml! { Door = { is_locked = true, swing = "Outwards" } };
        assert_eq!(Table::from_iter(form.components), expected);
    }
}
