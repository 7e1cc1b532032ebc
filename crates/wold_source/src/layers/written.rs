//! A layer file's tables, as people write them.

use std::collections::BTreeMap;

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
    #[serde(default)]
    pub(super) stamp: Vec<Stamp>,
    #[serde(default)]
    pub(super) road: Vec<Road>,
    #[serde(default)]
    pub(super) plant: Vec<Plant>,
    #[serde(default)]
    pub(super) clearing: Vec<Clearing>,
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
    pub(super) materials: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) part: Vec<Object>,
    #[serde(default)]
    pub(super) stamp: Vec<Stamp>,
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
    #[serde(default)]
    pub(super) materials: BTreeMap<String, String>,
}

/// A layer's stamp, or a prefab's.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stamp {
    pub(super) id: Option<String>,
    #[serde(default)]
    pub(super) at: Vec<f64>,
    #[serde(default)]
    pub(super) yaw: f64,
    pub(super) radius: Option<f32>,
    pub(super) size: Option<[f32; 2]>,
    pub(super) polygon: Option<Vec<[f32; 2]>>,
    pub(super) image: Option<String>,
    pub(super) channels: Option<Channels>,
    pub(super) soft: Option<f32>,
    #[serde(default)]
    pub(super) depth: f32,
    pub(super) level: Option<Value>,
    #[serde(default)]
    pub(super) hole: bool,
    #[serde(default)]
    pub(super) tint: f32,
    pub(super) material: Option<String>,
    pub(super) opacity: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Channels {
    pub(super) red: Option<String>,
    pub(super) green: Option<String>,
    pub(super) blue: Option<String>,
    pub(super) alpha: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Road {
    pub(super) id: Option<String>,
    pub(super) points: Vec<Vec<f64>>,
    pub(super) width: f32,
    pub(super) shoulders: Option<f32>,
    pub(super) level: Option<bool>,
    #[serde(default)]
    pub(super) depth: f32,
    #[serde(default)]
    pub(super) tint: f32,
    pub(super) material: Option<String>,
    pub(super) opacity: Option<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Plant {
    pub(super) id: Option<String>,
    pub(super) vegetation: String,
    pub(super) at: [f64; 2],
    #[serde(default)]
    pub(super) yaw: f32,
    pub(super) scale: Option<f32>,
    pub(super) variant: Option<u8>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Clearing {
    pub(super) id: Option<String>,
    pub(super) vegetation: Option<String>,
    pub(super) at: [f64; 2],
    pub(super) radius: f32,
}
