//! A layer file's tables, as people write them.

use serde::Deserialize;
use toml::{Table, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Layer {
    pub(super) format: Option<i64>,
    #[serde(default)]
    pub(super) zone: Vec<Zone>,
    #[serde(default)]
    pub(super) prefab: Vec<Prefab>,
    #[serde(default)]
    pub(super) object: Vec<Object>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Zone {
    pub(super) name: String,
    #[serde(rename = "box")]
    pub(super) rectangle: Option<[f64; 4]>,
    pub(super) polygon: Option<Vec<[f64; 2]>>,
    pub(super) load_distance: Option<f32>,
    pub(super) precache_distance: Option<f32>,
    pub(super) stand_in_distance: Option<f32>,
    #[serde(default)]
    pub(super) priority: i32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Prefab {
    pub(super) name: String,
    pub(super) model: Option<String>,
    pub(super) prefab: Option<String>,
    #[serde(default)]
    pub(super) properties: Table,
    #[serde(default)]
    pub(super) part: Vec<Object>,
}

/// An object, or a prefab's part.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Object {
    pub(super) id: Option<String>,
    pub(super) model: Option<String>,
    pub(super) prefab: Option<String>,
    #[serde(default)]
    pub(super) at: Vec<f64>,
    pub(super) lift: Option<f64>,
    #[serde(default)]
    pub(super) yaw: f64,
    #[serde(default)]
    pub(super) pitch: f64,
    #[serde(default)]
    pub(super) roll: f64,
    pub(super) scale: Option<Value>,
    pub(super) zone: Option<String>,
    pub(super) importance: Option<f32>,
    #[serde(default)]
    pub(super) properties: Table,
}
