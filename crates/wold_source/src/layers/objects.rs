//! The `[[object]]`s, `[[prefab]]`s and `[[zone]]`s of a layer file.

use glam::{DVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use wold_core::{Label, NavigationMark, ObjectId, Outline, Placement, Properties, Reach, Volume};
use wold_schema::{KeyErrors, Schema};
use wold_terrain::stamps::Stamp;

use super::properties::{to_properties, with_label};
use super::read::{
    MAX_METRES, check_distance_from_zero, convert_each, point, required_id, rotation_about,
};
use super::tables::{ObjectTable, PrefabTable, VolumeTable, ZoneTable};
use super::{Generator, LayerStamp, generators, stamps};
use crate::assets;

/// The most characters in the name of a layer, zone or prefab.
const MAX_NAME_LENGTH: usize = 60;
/// The most characters in the name or a tag of an object, a path or a road.
const MAX_LABEL_LENGTH: usize = 200;
/// The metres that a volume reaches above its object, unless it says otherwise.
const DEFAULT_VOLUME_HEIGHT: f32 = 4.0;

/// What an object or a prefab's part is a copy of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ObjectSource {
    /// Nothing: the object is a place with properties.
    Nothing,
    /// A glTF file, by its path within the world.
    Model(String),
    /// A prefab, by its name.
    Prefab(String),
}

impl ObjectSource {
    /// The model's path or the prefab's name. For nothing, it is empty.
    pub fn name(&self) -> &str {
        match self {
            Self::Nothing => "",
            Self::Model(name) | Self::Prefab(name) => name,
        }
    }
}

/// An `[[object]]`, once it is checked.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Object {
    /// What games and saves know the object by.
    pub id: ObjectId,
    /// What the object is a copy of.
    pub source: ObjectSource,
    /// Where the object is. The height of one that rests counts from the ground.
    pub placement: Placement,
    /// Whether the object follows the ground.
    pub rests: bool,
    /// The zone that the object names, if any.
    pub zone: Option<String>,
    /// The object spawns as early as if it were this many times larger.
    pub importance: f32,
    /// Whether scattered plants keep out of it, in a world where they avoid objects.
    pub clears_plants: bool,
    /// The object's components, which are laid over its prefab's.
    pub properties: Properties,
}

impl Object {
    /// An object that no `[[object]]` has written. With a `lift` it rests on the ground, and the height of `placement` does not count.
    pub fn generated(
        id: ObjectId,
        source: ObjectSource,
        properties: Properties,
        mut placement: Placement,
        lift: Option<f32>,
    ) -> Self {
        placement.position.y = lift.map_or(placement.position.y, f64::from);
        let rests = lift.is_some();
        Self {
            id,
            source,
            placement,
            rests,
            zone: None,
            importance: 1.0,
            clears_plants: true,
            properties,
        }
    }

    /// Where the object is in the world, given the height of the `ground` beneath it.
    pub fn placed(&self, ground: impl FnOnce() -> f64) -> Placement {
        let lift = if self.rests { ground() } else { 0.0 };
        Placement { position: self.placement.position + DVec3::Y * lift, ..self.placement }
    }
}

/// A `[[zone]]`, once it is checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Zone {
    /// What games and commands call the zone.
    pub name: String,
    /// Where the zone lies. Without an outline, it holds only the objects that name it.
    pub outline: Option<Outline>,
    /// The distances at which the zone streams in.
    pub reach: Reach,
    /// Zones with a higher priority load first, and win where outlines overlap.
    pub priority: i32,
}

/// A `[[prefab]]`, once it is checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prefab {
    /// What objects and games call the prefab.
    pub name: String,
    /// A model, or a prefab that this one is a variant of.
    pub source: ObjectSource,
    /// The components of each copy.
    pub properties: Properties,
    /// The children of each copy.
    pub parts: Vec<PrefabPart>,
    /// What each copy does to the ground.
    pub stamps: Vec<LayerStamp>,
    /// The paths that each copy brings, and then one generator for all of its plants. They lie in the prefab's own space.
    pub generators: Vec<Generator>,
}

/// A `[[prefab.part]]`, once it is checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PrefabPart {
    /// What the part is a copy of.
    pub source: ObjectSource,
    /// Where the part is within its prefab.
    pub placement: Placement,
    /// The part's components.
    pub properties: Properties,
}

/// Why `name` cannot name a layer, zone or prefab, if it cannot.
pub(crate) fn why_not_a_name(name: &str) -> Option<String> {
    let is_plain = name.chars().all(is_allowed_in_names)
        && (1..=MAX_NAME_LENGTH).contains(&name.chars().count())
        && name.trim() == name;
    if !is_plain {
        Some(format!(
            "`{name}` is not a name: use up to {MAX_NAME_LENGTH} letters, digits, spaces, `_` and `-`"
        ))
    } else if is_automatic_zone_name(name) {
        Some(format!("`{name}` is kept for an automatic zone"))
    } else {
        None
    }
}

fn is_allowed_in_names(letter: char) -> bool {
    if letter.is_ascii() {
        letter.is_ascii_alphanumeric() || "_- ".contains(letter)
    } else {
        // Many scripts, and accents as macOS saves them, have marks that are not letters.
        !letter.is_whitespace() && !letter.is_control()
    }
}

/// Whether a name is like `grid_3_-4` or `placed_3_-4`.
fn is_automatic_zone_name(name: &str) -> bool {
    let cell = name.strip_prefix("grid_").or(name.strip_prefix("placed_"));
    let Some((x, z)) = cell.and_then(|cell| cell.split_once('_')) else { return false };
    x.parse::<i32>().is_ok() && z.parse::<i32>().is_ok()
}

fn checked_name(name: &str, errors: &mut KeyErrors) -> String {
    if let Some(cause) = why_not_a_name(name) {
        errors.add("name", cause);
    }
    name.to_owned()
}

/// Converts a `[[zone]]`.
pub(super) fn zone(table: &ZoneTable, errors: &mut KeyErrors) -> Zone {
    if table.rectangle.is_some() && table.polygon.is_some() {
        errors.add("polygon", "a zone has a `box` or a `polygon`, not both");
    }
    let outline = table.outline();
    if let Some(Outline(corners)) = &outline {
        let key = if table.polygon.is_some() { "polygon" } else { "box" };
        let is_polygon = (3..=1024).contains(&corners.len());
        errors.require(is_polygon, key, "a polygon has from 3 to 1024 corners");
        let is_near = corners.iter().all(|corner| corner.length() < MAX_METRES);
        errors.require(is_near, key, "a corner is not within 100,000 km of zero");
    }
    table.check(errors);
    Zone {
        name: checked_name(&table.name, errors),
        outline,
        reach: table.reach(),
        priority: table.priority,
    }
}

/// Converts a `[[prefab]]`, with its parts and stamps.
pub(super) fn prefab(table: &PrefabTable, errors: &mut KeyErrors) -> Prefab {
    Prefab {
        name: checked_name(&table.name, errors),
        source: source(table.model.as_deref(), table.prefab.as_deref(), errors),
        properties: to_properties(&table.properties, &table.materials, errors),
        parts: convert_each("part", &table.parts, errors, part),
        stamps: convert_each("stamp", &table.stamps, errors, stamps::prefab_stamp),
        generators: generators::of_prefab(table, errors),
    }
}

/// Converts a `[[prefab.part]]`.
fn part(table: &ObjectTable, errors: &mut KeyErrors) -> PrefabPart {
    let has_object_keys = table.id.is_some()
        || table.zone.is_some()
        || table.lift.is_some()
        || table.importance.is_some()
        || !table.clears_plants;
    if has_object_keys {
        let cause = "`id`, `zone`, `lift`, `importance` and `clears_plants` are for objects, and not for a prefab's parts";
        errors.add("", cause);
    }
    errors.require(matches!(table.at.len(), 0 | 3), "at", "a part's `at` is [x, y, z]");
    table.check(errors);
    PrefabPart {
        placement: placement(table, errors),
        source: source(table.model.as_deref(), table.prefab.as_deref(), errors),
        properties: components(table, errors),
    }
}

/// Converts an `[[object]]`.
pub(super) fn object(table: &ObjectTable, errors: &mut KeyErrors) -> Object {
    let id = required_id("object", table.id.as_deref(), errors);
    let rests = table.at.len() == 2;
    if !rests && table.at.len() != 3 {
        errors.add("at", "`at` is [x, z] to rest on the ground, or [x, y, z]");
    }
    if !rests && table.lift.is_some() {
        errors.add("lift", "`lift` is for an object that rests, with `at` = [x, z]");
    }
    table.check(errors);
    Object {
        id,
        placement: placement(table, errors),
        rests,
        source: source(table.model.as_deref(), table.prefab.as_deref(), errors),
        zone: table.zone.clone(),
        importance: table.importance.unwrap_or(1.0),
        clears_plants: table.clears_plants,
        properties: components(table, errors),
    }
}

/// The components that an object or a part gets from its `properties`, `materials`, `name`, `tags`, `volume` and `navigation`.
fn components(table: &ObjectTable, errors: &mut KeyErrors) -> Properties {
    let mut properties = to_properties(&table.properties, &table.materials, errors);
    if let Some(written) = &table.volume {
        let volume = errors.nested("volume", |errors| volume(written, errors));
        properties.insert(Volume::COMPONENT.to_owned(), serde_json::json!(volume).to_string());
    }
    if let Some(mark) = &table.navigation {
        let has_place = mark.link.is_some() || table.volume.is_some();
        errors.require(
            has_place,
            "navigation",
            "`closed` and `cost` need the object to have a `volume`",
        );
        let length =
            mark.link_end().map_or(0.0, |end| (end * table.scale.factors().as_vec3()).length());
        let limit = NavigationMark::MAX_LINK_LENGTH;
        errors.require(
            length <= limit || errors.has("navigation.link"),
            "navigation",
            format!("with the object's scale, its link is over {limit} m long"),
        );
        properties
            .insert(NavigationMark::COMPONENT.to_owned(), serde_json::json!(mark).to_string());
    }
    with_label(properties, &label(table.name.as_deref(), &table.tags, errors))
}

/// Checks a table's `name` and `tags`.
pub(super) fn label(name: Option<&str>, tags: &[String], errors: &mut KeyErrors) -> Label {
    let fits = |text: &str| text.chars().count() <= MAX_LABEL_LENGTH;
    errors.require(
        name.is_none_or(fits),
        "name",
        format!("a name has up to {MAX_LABEL_LENGTH} characters"),
    );
    let are_valid = tags.iter().all(|tag| !tag.is_empty() && fits(tag));
    errors.require(are_valid, "tags", format!("a tag has from 1 to {MAX_LABEL_LENGTH} characters"));
    Label { name: name.unwrap_or_default().to_owned(), tags: tags.to_vec() }
}

impl VolumeTable {
    /// The shape that its keys give, unless they give none or several.
    pub fn volume(&self) -> Option<Volume> {
        let height = self.height.unwrap_or(DEFAULT_VOLUME_HEIGHT);
        match (self.radius, self.size, &self.polygon) {
            (Some(radius), None, None) => Some(Volume::Sphere { radius }),
            (None, Some([x, z]), None) => Some(Volume::Box { size: Vec3::new(x, height, z) }),
            (None, None, Some(corners)) => Some(Volume::Prism {
                corners: corners.iter().copied().map(Vec2::from).collect(),
                height,
            }),
            _ => None,
        }
    }
}

/// Checks the `volume` of an object.
fn volume(table: &VolumeTable, errors: &mut KeyErrors) -> Option<Volume> {
    let volume = table.volume();
    errors.require(volume.is_some(), "", "a volume has one of `radius`, `size` and `polygon`");
    errors.require(
        table.radius.is_none() || table.height.is_none(),
        "height",
        "a sphere has no `height`",
    );
    if let Some(Volume::Prism { corners, .. }) = &volume {
        let outline = Outline(corners.iter().copied().map(Vec2::as_dvec2).collect());
        if let Err(error) =
            Stamp::new(wold_terrain::stamps::Shape::Polygon { corners: corners.clone() }).check()
        {
            errors.add("polygon", error.cause.replace("stamp", "volume"));
        } else if outline.first_crossing().is_some() {
            errors.add("polygon", "two edges cross each other, so reorder the corners");
        }
    }
    volume
}

/// What a table's `model` and `prefab` keys together mean.
pub(super) fn source(
    model: Option<&str>,
    prefab: Option<&str>,
    errors: &mut KeyErrors,
) -> ObjectSource {
    if model.is_some() && prefab.is_some() {
        errors.add("prefab", "give a `model` or a `prefab`, not both");
    }
    let source = match (model, prefab) {
        (Some(path), _) => ObjectSource::Model(assets::baked_name(path)),
        (None, Some(name)) => ObjectSource::Prefab(name.to_owned()),
        (None, None) => return ObjectSource::Nothing,
    };
    errors.require(!source.name().is_empty(), "model", "the name is empty");
    source
}

/// The transform of an object or a part. For one that rests, the height is its `lift`.
fn placement(table: &ObjectTable, errors: &mut KeyErrors) -> Placement {
    let mut position = point(&table.at).unwrap_or_default();
    if table.at.len() == 2 {
        position.y = table.lift.unwrap_or(0.0);
    }
    check_distance_from_zero(position.length(), errors);

    let yaw = rotation_about(DVec3::Y, table.yaw);
    let pitch = rotation_about(DVec3::X, table.pitch);
    let roll = rotation_about(DVec3::Z, table.roll);
    let rotation = (yaw * pitch * roll).as_quat();
    errors.require(rotation.is_finite(), "yaw", "an angle is not a number of degrees");
    Placement { position, rotation, scale: table.scale.factors().as_vec3() }
}
