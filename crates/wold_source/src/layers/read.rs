//! Reads one layer file, and checks all that can be checked within it.

use glam::{DQuat, DVec2, DVec3, Vec3};
use toml::Value;
use wold_core::{Error, ObjectId, Outline, Placement, Properties, TextFile};

use super::chunks::chunks;
use super::{
    LayerStamp, Object, Planting, Prefab, PrefabPart, Source, Zone, plantings, stamps, written,
};
use crate::assets;
use crate::faults::Faults;
use crate::manifest::{FORMAT, reach};

const DEFAULT_LOAD_DISTANCE: f32 = 400.0;
pub(super) const MAX_METRES: f64 = 1e8;

#[derive(Debug, Default)]
pub(crate) struct Layer {
    pub(super) zones: Vec<Zone>,
    pub(super) prefabs: Vec<Prefab>,
    pub(crate) objects: Vec<Object>,
    /// Its plants, and then its clearings.
    pub(crate) plantings: Vec<Planting>,
    /// Its stamps, and then its roads.
    pub(crate) stamps: Vec<LayerStamp>,
}

/// Reads a layer file a chunk at a time, so that the parser's memory does not grow with the file.
pub(crate) fn read(text: &TextFile) -> Result<Layer, Vec<Error>> {
    let mut layer = Layer::default();
    let mut errors = Vec::new();
    for chunk in chunks(&text.text) {
        let in_whole_file = |mut error: Error| {
            error.line = error.line.map(|line| chunk.lines_before + line);
            error
        };
        let chunk_text = TextFile { file: text.file.clone(), text: chunk.text };
        let written = chunk_text
            .parse(FORMAT, |layer: &written::Layer| layer.format.unwrap_or(FORMAT))
            .map_err(|error| vec![in_whole_file(error)])?;
        match convert(written, &chunk_text) {
            Ok(more) => {
                layer.zones.extend(more.zones);
                layer.prefabs.extend(more.prefabs);
                layer.objects.extend(more.objects);
                layer.plantings.extend(more.plantings);
                layer.stamps.extend(more.stamps);
            }
            Err(more) => errors.extend(more.into_iter().map(in_whole_file)),
        }
    }
    layer.plantings.sort_by_key(|planting| planting.table() == "clearing");
    layer.stamps.sort_by_key(|stamp| stamp.kind() == "road");
    if errors.is_empty() { Ok(layer) } else { Err(errors) }
}

/// Checks the values of the tables that were parsed from `text`.
fn convert(written: written::Layer, text: &TextFile) -> Result<Layer, Vec<Error>> {
    let mut faults = Faults::default();
    let layer = Layer {
        zones: each("zone", written.zone, &mut faults, zone),
        prefabs: each("prefab", written.prefab, &mut faults, prefab),
        objects: each("object", written.object, &mut faults, object),
        plantings: [
            each("plant", written.plant, &mut faults, plantings::plant),
            each("clearing", written.clearing, &mut faults, plantings::clearing),
        ]
        .concat(),
        stamps: [
            each("stamp", written.stamp, &mut faults, stamps::stamp),
            each("road", written.road, &mut faults, stamps::road),
        ]
        .concat(),
    };
    faults.report(text).map(|()| layer)
}

/// Converts an array of tables, whose faults name keys from their own table.
fn each<W, T>(
    key: &str,
    tables: Vec<W>,
    faults: &mut Faults,
    convert: fn(W, &mut Faults) -> T,
) -> Vec<T> {
    let converted = tables.into_iter().enumerate().map(|(index, table)| {
        let earlier = faults.0.len();
        let converted = convert(table, faults);
        faults.0[earlier..].iter_mut().for_each(|(keys, _)| {
            *keys = format!("{key}.{index}.{}", keys.trim_start_matches('.'))
        });
        converted
    });
    converted.collect()
}

/// Why `name` cannot name a layer, zone or prefab, if it cannot.
pub(crate) fn name_fault(name: &str) -> Option<String> {
    // Many scripts, and accents as macOS saves them, have marks that are not letters.
    let is_mark =
        |letter: char| !letter.is_ascii() && !letter.is_whitespace() && !letter.is_control();
    let is_plain = name
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "_- ".contains(letter) || is_mark(letter));
    if !is_plain || name.is_empty() || name.chars().count() > 60 || name.trim() != name {
        Some(format!("`{name}` is not a name: use up to 60 letters, digits, spaces, `_` and `-`"))
    } else {
        let is_cell = |prefix: &&str| {
            name.strip_prefix(*prefix)
                .and_then(|rest| rest.split_once('_'))
                .is_some_and(|(x, z)| x.parse::<i32>().and(z.parse::<i32>()).is_ok())
        };
        ["grid_", "placed_"]
            .iter()
            .any(is_cell)
            .then(|| format!("`{name}` is kept for an automatic zone"))
    }
}

fn name(name: String, faults: &mut Faults) -> String {
    faults.0.extend(name_fault(&name).map(|cause| ("name".to_owned(), cause)));
    name
}

fn zone(zone: written::Zone, faults: &mut Faults) -> Zone {
    faults.require(
        zone.rectangle.is_none() || zone.polygon.is_none(),
        "polygon",
        "a zone has a `box` or a `polygon`, not both",
    );
    let key = if zone.polygon.is_some() { "polygon" } else { "box" };
    let rectangle = zone.rectangle.map(|[x, z, other_x, other_z]| {
        Outline::rectangle(DVec2::new(x, z), DVec2::new(other_x, other_z))
    });
    let outline = zone
        .polygon
        .map(|corners| Outline(corners.into_iter().map(DVec2::from).collect()))
        .or(rectangle);
    if let Some(Outline(corners)) = &outline {
        faults.require(
            (3..=1024).contains(&corners.len()),
            key,
            "a polygon has from 3 to 1024 corners",
        );
        faults.require(
            corners.iter().all(|corner| corner.length() < MAX_METRES),
            key,
            "a corner is not within 100,000 km of zero",
        );
    }
    let reach = reach(
        zone.load_distance.unwrap_or(DEFAULT_LOAD_DISTANCE),
        zone.precache_distance,
        zone.stand_in_distance,
    );
    faults.reach("", reach);
    Zone { name: name(zone.name, faults), outline, reach, priority: zone.priority }
}

fn prefab(prefab: written::Prefab, faults: &mut Faults) -> Prefab {
    Prefab {
        name: name(prefab.name, faults),
        source: source(prefab.model, prefab.prefab, faults),
        properties: properties(prefab.properties, prefab.materials, faults),
        parts: each("part", prefab.part, faults, part),
        stamps: each("stamp", prefab.stamp, faults, stamps::prefab_stamp),
    }
}

fn part(part: written::Object, faults: &mut Faults) -> PrefabPart {
    let is_plain = part.id.is_none()
        && part.zone.is_none()
        && part.lift.is_none()
        && part.importance.is_none();
    faults.require(
        is_plain,
        "",
        "`id`, `zone`, `lift` and `importance` are for objects, and not for a prefab's parts",
    );
    faults.require(matches!(part.at.len(), 0 | 3), "at", "a part's `at` is [x, y, z]");
    PrefabPart {
        placement: placement(&part, faults),
        source: source(part.model, part.prefab, faults),
        properties: properties(part.properties, part.materials, faults),
    }
}

pub(super) fn identity(kind: &str, id: Option<&str>, faults: &mut Faults) -> ObjectId {
    let id = id.filter(|id| !id.is_empty());
    if id.is_none() {
        faults.require(
            false,
            "",
            &format!("this {kind} needs a line like id = \"{}\"", ObjectId::random()),
        );
    }
    ObjectId::new(id.unwrap_or_default())
}

fn object(object: written::Object, faults: &mut Faults) -> Object {
    let id = identity("object", object.id.as_deref(), faults);
    faults.require(
        matches!(object.at.len(), 2 | 3),
        "at",
        "`at` is [x, z] to rest on the ground, or [x, y, z]",
    );
    faults.require(
        object.lift.is_none() || object.at.len() == 2,
        "lift",
        "`lift` is for an object that rests, with `at` = [x, z]",
    );
    faults.within("importance", object.importance, 0.0, 1e6);
    Object {
        id,
        placement: placement(&object, faults),
        rests: object.at.len() == 2,
        source: source(object.model, object.prefab, faults),
        zone: object.zone,
        importance: object.importance.unwrap_or(1.0),
        properties: properties(object.properties, object.materials, faults),
    }
}

fn source(model: Option<String>, prefab: Option<String>, faults: &mut Faults) -> Source {
    faults.require(
        model.is_none() || prefab.is_none(),
        "prefab",
        "give a `model` or a `prefab`, not both",
    );
    let source =
        model.map(|path| Source::Model(assets::tidy(&path))).or(prefab.map(Source::Prefab));
    faults.require(
        source.as_ref().is_none_or(|source| !source.name().is_empty()),
        "model",
        "the name is empty",
    );
    source.unwrap_or(Source::Nothing)
}

/// A number, written with or without a point.
pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

pub(super) fn turn(axis: DVec3, degrees: f64) -> DQuat {
    let (sin, cos) = libm::sincos(degrees.to_radians() / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}

fn placement(object: &written::Object, faults: &mut Faults) -> Placement {
    let position = match object.at[..] {
        [x, z] => DVec3::new(x, object.lift.unwrap_or(0.0), z),
        [x, y, z] => DVec3::new(x, y, z),
        _ => DVec3::ZERO,
    };
    faults.require(
        position.length() < MAX_METRES,
        "at",
        "the place is not within 100,000 km of zero",
    );
    let rotation =
        (turn(DVec3::Y, object.yaw) * turn(DVec3::X, object.pitch) * turn(DVec3::Z, object.roll))
            .as_quat();
    faults.require(rotation.is_finite(), "yaw", "an angle is not a number of degrees");
    let factor = |value: &Value| number(value).unwrap_or(0.0) as f32;
    let scale = match &object.scale {
        None => Vec3::ONE,
        Some(Value::Array(each)) if each.len() == 3 => {
            Vec3::new(factor(&each[0]), factor(&each[1]), factor(&each[2]))
        }
        Some(all) => Vec3::splat(factor(all)),
    };
    let is_sound = scale.to_array().iter().all(|factor| (1e-4..=1e4).contains(factor));
    faults.require(is_sound, "scale", "`scale` is a number from 0.0001 to 10000, or three of them");
    Placement { position, rotation, scale }
}

fn properties(
    mut table: toml::Table,
    materials: std::collections::BTreeMap<String, String>,
    faults: &mut Faults,
) -> Properties {
    for (slot, path) in &materials {
        faults.require(
            assets::tidy(path).starts_with("assets/"),
            &format!("materials.{slot}"),
            "a material's path starts with assets/",
        );
    }
    let slots: toml::Table =
        materials.into_iter().map(|(slot, path)| (slot, path.into())).collect();
    table.extend((!slots.is_empty()).then(|| (super::SLOT_MATERIALS.to_owned(), slots.into())));
    faults.require(
        !table.contains_key("Stamp"),
        "properties.Stamp",
        "a stamp is no property: write a [[stamp]], or a prefab's `stamp`",
    );
    table
        .into_iter()
        .map(|(component, value)| (component, json(value, faults).to_string()))
        .collect()
}

fn json(value: Value, faults: &mut Faults) -> serde_json::Value {
    match value {
        Value::String(text) => Some(assets::tidy(&text))
            .filter(|path| path.starts_with("assets/"))
            .unwrap_or(text)
            .into(),
        Value::Integer(whole) => whole.into(),
        Value::Float(number) => {
            faults.require(number.is_finite(), "properties", "a property is not a finite number");
            number.into()
        }
        Value::Boolean(truth) => truth.into(),
        Value::Datetime(moment) => moment.to_string().into(),
        Value::Array(items) => items.into_iter().map(|item| json(item, faults)).collect(),
        Value::Table(fields) => {
            fields.into_iter().map(|(key, field)| (key, json(field, faults))).collect()
        }
    }
}
