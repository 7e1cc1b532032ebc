//! The game's own components on objects and prefabs, which the bake holds as JSON.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use toml::Value;
use wold_core::{Label, Properties};
use wold_schema::KeyErrors;

use crate::assets;

/// The component that a table's `materials` become.
const SLOT_MATERIALS: &str = "SlotMaterials";
/// The only key of a table that refers to an object.
const REFERENCE_KEY: &str = "object_id";

/// The files that properties name, in order: every string that starts with `assets/`.
pub fn named_assets(properties: &Properties) -> Vec<String> {
    let mut unread: Vec<Json> = properties
        .values()
        .filter(|json| json.contains("assets"))
        .filter_map(|json| serde_json::from_str(json).ok())
        .collect();
    let mut paths = Vec::new();
    while let Some(value) = unread.pop() {
        match value {
            Json::String(path) if path.starts_with("assets/") => paths.push(path),
            Json::Array(items) => unread.extend(items),
            Json::Object(fields) => unread.extend(fields.into_values()),
            _ => {}
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

/// The ids, as they are written, of the objects that properties refer to: each table like `{ object_id = "gate" }`.
pub fn named_objects(properties: &Properties) -> Vec<String> {
    let mut unread: Vec<Json> = properties
        .values()
        .filter(|json| json.contains(REFERENCE_KEY))
        .filter_map(|json| serde_json::from_str(json).ok())
        .collect();
    let mut ids = Vec::new();
    while let Some(value) = unread.pop() {
        match value {
            Json::Array(items) => unread.extend(items),
            Json::Object(fields) => match fields.get(REFERENCE_KEY) {
                Some(Json::String(id)) if fields.len() == 1 => ids.push(id.clone()),
                _ => unread.extend(fields.into_values()),
            },
            _ => {}
        }
    }
    // An empty id is a reference that has not been set.
    ids.retain(|id| !id.is_empty());
    ids
}

/// Some components, with that of a `label` unless it is empty.
pub(super) fn with_label(mut properties: Properties, label: &Label) -> Properties {
    if !label.is_empty() {
        properties.insert(Label::COMPONENT.to_owned(), serde_json::json!(label).to_string());
    }
    properties
}

/// The path of the material file for each slot that has one.
pub fn slot_materials(properties: &Properties) -> BTreeMap<String, String> {
    let json = properties.get(SLOT_MATERIALS);
    json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

/// The components of `base` and of `over`. Where both have one, `over` wins field by field.
pub fn merged(base: &Properties, over: &Properties) -> Properties {
    let fields_of = |json: &String| serde_json::from_str::<serde_json::Map<_, _>>(json).ok();
    let mut all = base.clone();
    for (component, json) in over {
        let json = match (base.get(component).and_then(fields_of), fields_of(json)) {
            (Some(mut fields), Some(overriding)) => {
                fields.extend(overriding);
                Json::Object(fields).to_string()
            }
            _ => json.clone(),
        };
        all.insert(component.clone(), json);
    }
    all
}

/// Converts a table's `properties` and `materials` keys to components.
pub(super) fn to_properties(
    components: &BTreeMap<String, Value>,
    materials: &BTreeMap<String, String>,
    errors: &mut KeyErrors,
) -> Properties {
    let mut slots = serde_json::Map::new();
    for (slot, written) in materials {
        let path = assets::baked_name(written);
        if !path.starts_with("assets/") {
            errors.add(&format!("materials.{slot}"), "a material's path starts with assets/");
        }
        slots.insert(slot.clone(), path.into());
    }
    if components.contains_key("Stamp") {
        let cause = "a stamp is no property: write a [[stamp]], or a prefab's `stamp`";
        errors.add("properties.Stamp", cause);
    }

    let mut properties = Properties::new();
    for (component, value) in components {
        properties.insert(component.clone(), to_json(value, errors).to_string());
    }
    if !slots.is_empty() {
        properties.insert(SLOT_MATERIALS.to_owned(), Json::Object(slots).to_string());
    }
    properties
}

/// Converts a TOML value. A string that names an asset gets the spelling that the bake knows it by.
fn to_json(value: &Value, errors: &mut KeyErrors) -> Json {
    match value {
        Value::String(text) => {
            let path = assets::baked_name(text);
            if path.starts_with("assets/") { path.into() } else { text.as_str().into() }
        }
        Value::Integer(whole) => (*whole).into(),
        Value::Float(number) => {
            errors.require(number.is_finite(), "properties", "a property is not a finite number");
            (*number).into()
        }
        Value::Boolean(flag) => (*flag).into(),
        Value::Datetime(moment) => moment.to_string().into(),
        Value::Array(items) => items.iter().map(|item| to_json(item, errors)).collect(),
        Value::Table(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), to_json(field, errors))).collect()
        }
    }
}
