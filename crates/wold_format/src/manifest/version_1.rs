//! The manifest as format version 1 stored it. This layout is frozen.

use std::collections::BTreeMap;

use serde::Deserialize;
use wold_core::{ContentId, Grid, Sky, Viewpoint};
use wold_stream::Limits;

use super::{BakedMaterial, Manifest};

/// A [`Manifest`] with no record of errors.
#[derive(Deserialize)]
pub(super) struct ManifestV1 {
    grid: Grid,
    height_range: [f32; 2],
    sky: Sky,
    cameras: Vec<Viewpoint>,
    materials: Vec<BakedMaterial>,
    texture_size: u32,
    roots: Vec<ContentId>,
    catalogue: Option<ContentId>,
    objects: u64,
    zones: u64,
    stamps: Option<ContentId>,
    vegetation: Option<ContentId>,
    instances: u64,
    max_depth: f32,
    budgets: BTreeMap<String, Limits>,
    index: Option<ContentId>,
    height_bytes: u64,
    data_bytes: u64,
}

impl From<ManifestV1> for Manifest {
    fn from(old: ManifestV1) -> Self {
        Self {
            height_range: old.height_range,
            sky: old.sky,
            cameras: old.cameras,
            materials: old.materials,
            texture_size: old.texture_size,
            catalogue: old.catalogue,
            objects: old.objects,
            zones: old.zones,
            stamps: old.stamps,
            vegetation: old.vegetation,
            instances: old.instances,
            max_depth: old.max_depth,
            budgets: old.budgets,
            index: old.index,
            height_bytes: old.height_bytes,
            data_bytes: old.data_bytes,
            ..Self::new(old.grid, old.roots)
        }
    }
}
