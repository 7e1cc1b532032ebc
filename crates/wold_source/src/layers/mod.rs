//! Layer files: the objects, stamps, roads, single plants, zones and prefabs of a world.

mod chunks;
mod edit;
mod file;
mod gather;
mod locations;
mod plantings;
pub(crate) mod read;
mod split;
mod stamps;
mod survey;
mod written;
mod zone_finder;

pub use edit::{NewObject, NewStamp, place, remove, stamp};
pub(crate) use edit::{check_inside, check_names};
pub use file::{LayerFile, Share};
pub(crate) use gather::gather;
pub use plantings::{NewClearing, erase};
#[doc(hidden)]
pub use plantings::{Planting, PlantingKind};
pub(crate) use read::name_fault;
pub use stamps::LayerStamp;
pub use survey::Layers;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use wold_core::{ObjectId, Outline, Placement, Properties, Reach};

pub(crate) const FOLDER: &str = "layers";

type Faulty<T> = Result<T, Vec<wold_core::Error>>;

/// Every layer file, in order.
pub(crate) fn paths(files: &crate::files::Files) -> wold_core::Result<Vec<String>> {
    let mut paths = files.list(FOLDER)?;
    paths.retain(|path| path.to_ascii_lowercase().ends_with(".toml"));
    Ok(paths)
}

/// The name of the layer that a file in `layers/` is, or is a part of.
#[doc(hidden)]
pub fn layer_of(path: &str) -> &str {
    let within = path.split_once('/').map_or(path, |(_, within)| within);
    within.split_once('/').or_else(|| within.rsplit_once('.')).map_or(within, |(name, _)| name)
}

/// What an object or a prefab's part is a copy of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Source {
    /// Nothing: it is a place with properties.
    Nothing,
    /// A glTF file, by its path within the world.
    Model(String),
    /// A prefab, by its name.
    Prefab(String),
}

impl Source {
    /// Its path or name, which is empty for nothing.
    pub fn name(&self) -> &str {
        match self {
            Self::Nothing => "",
            Self::Model(name) | Self::Prefab(name) => name,
        }
    }
}

/// An `[[object]]`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Object {
    /// Its identity.
    pub id: ObjectId,
    /// What it is.
    pub source: Source,
    /// Where it is. The height of one that rests counts from the ground.
    pub placement: Placement,
    /// Whether it follows the ground.
    pub rests: bool,
    /// The zone that it names, if any.
    pub zone: Option<String>,
    /// It spawns as early as if it were this many times larger.
    pub importance: f32,
    /// Its components, laid over its prefab's.
    pub properties: Properties,
}

impl Object {
    /// Where it is, given the height of the ground beneath it.
    pub fn placed(&self, ground: impl FnOnce() -> f64) -> Placement {
        let lift = if self.rests { ground() } else { 0.0 };
        Placement { position: self.placement.position + DVec3::Y * lift, ..self.placement }
    }
}

/// A `[[zone]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Zone {
    /// What games and commands call it.
    pub name: String,
    /// Without one, it holds only the objects that name it.
    pub outline: Option<Outline>,
    /// From how far it matters.
    pub reach: Reach,
    /// Higher ones load first, and win where outlines overlap.
    pub priority: i32,
}

/// A `[[prefab]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prefab {
    /// What objects and games call it.
    pub name: String,
    /// A model, or a prefab that this one is a variant of.
    pub source: Source,
    /// The components of each copy.
    pub properties: Properties,
    /// The children of each copy.
    pub parts: Vec<PrefabPart>,
    /// What each copy does to the ground.
    pub stamps: Vec<LayerStamp>,
}

/// A `[[prefab.part]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PrefabPart {
    /// What it is.
    pub source: Source,
    /// Relative to the whole.
    pub placement: Placement,
    /// Its components.
    pub properties: Properties,
}

/// The files that properties name: every string that starts with `assets/`.
pub fn named_assets(properties: &Properties) -> Vec<String> {
    let mut unread: Vec<serde_json::Value> = properties
        .values()
        .filter(|json| json.contains("assets"))
        .filter_map(|json| serde_json::from_str(json).ok())
        .collect();
    let mut paths = Vec::new();
    while let Some(value) = unread.pop() {
        match value {
            serde_json::Value::String(path) if path.starts_with("assets/") => paths.push(path),
            serde_json::Value::Array(items) => unread.extend(items),
            serde_json::Value::Object(fields) => unread.extend(fields.into_values()),
            _ => {}
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

/// The component that a table's `materials` become.
const SLOT_MATERIALS: &str = "SlotMaterials";

/// The path of the material file for each slot that has one.
#[doc(hidden)]
pub fn slot_materials(properties: &Properties) -> std::collections::BTreeMap<String, String> {
    properties
        .get(SLOT_MATERIALS)
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default()
}

/// `over` laid on `base`, field by field.
pub fn merged(base: &Properties, over: &Properties) -> Properties {
    let mut all = base.clone();
    for (component, json) in over {
        let fields = |json: &String| serde_json::from_str::<serde_json::Map<_, _>>(json).ok();
        let both = base.get(component).and_then(fields).zip(fields(json));
        let both = both.map(|(base, over)| {
            base.into_iter().chain(over).collect::<serde_json::Value>().to_string()
        });
        all.insert(component.clone(), both.unwrap_or_else(|| json.clone()));
    }
    all
}
