//! The manifest as format versions 1 to 4 stored it. These layouts are frozen.

use std::collections::BTreeMap;

use serde::Deserialize;
use wold_core::{ContentId, Grid, Sky, SwitchedContent, Viewpoint};
use wold_stream::Limits;
use wold_terrain::SlopeRule;

use super::{BakedMaterial, Manifest};
use crate::TexelEncoding;
use crate::sections::{self, Section};

/// Up to version 3, all materials' textures have one size, which the manifest holds.
#[derive(Deserialize)]
struct MaterialV1 {
    name: String,
    texture: ContentId,
    color: [f32; 3],
    repeat: f32,
    roughness: f32,
}

fn with_texture_size(materials: Vec<MaterialV1>, texture_size: u32) -> Vec<BakedMaterial> {
    let upgraded = |MaterialV1 { name, texture, color, repeat, roughness }| BakedMaterial {
        name,
        texture,
        texture_size,
        color,
        repeat,
        roughness,
        follows_roads: false,
    };
    materials.into_iter().map(upgraded).collect()
}

/// Version 1 has fixed fields in place of sections, and no record of errors.
#[derive(Deserialize)]
pub(super) struct ManifestV1 {
    grid: Grid,
    height_range: [f32; 2],
    sky: Sky,
    cameras: Vec<Viewpoint>,
    materials: Vec<MaterialV1>,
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

/// Version 2 appends a record of errors. A nested struct is stored as its fields alone.
#[derive(Deserialize)]
pub(super) struct ManifestV2 {
    version_1: ManifestV1,
    error_count: u64,
    errors: Vec<String>,
}

/// Version 3 has sections. Its textures are plain texels, and it has no slope rules.
#[derive(Deserialize)]
pub(super) struct ManifestV3 {
    grid: Grid,
    height_range: [f32; 2],
    sky: Sky,
    cameras: Vec<Viewpoint>,
    materials: Vec<MaterialV1>,
    texture_size: u32,
    roots: Vec<ContentId>,
    sections: BTreeMap<String, Section>,
    max_depth: f32,
    budgets: BTreeMap<String, Limits>,
    index: Option<ContentId>,
    height_bytes: u64,
    data_bytes: u64,
    error_count: u64,
    errors: Vec<String>,
}

/// Version 4 has no credits and no projection.
#[derive(Deserialize)]
pub(super) struct ManifestV4 {
    grid: Grid,
    height_range: [f32; 2],
    sky: Sky,
    cameras: Vec<Viewpoint>,
    materials: Vec<BakedMaterial>,
    texture_encoding: TexelEncoding,
    slope_rules: Vec<SlopeRule>,
    roots: Vec<ContentId>,
    sections: BTreeMap<String, Section>,
    switched: Vec<SwitchedContent>,
    max_depth: f32,
    budgets: BTreeMap<String, Limits>,
    index: Option<ContentId>,
    height_bytes: u64,
    data_bytes: u64,
    error_count: u64,
    errors: Vec<String>,
}

impl From<ManifestV1> for Manifest {
    fn from(old: ManifestV1) -> Self {
        let mut sections = BTreeMap::new();
        if let Some(root) = old.catalogue {
            let section = Section::new(root)
                .with_count(sections::OBJECT_COUNT, old.objects)
                .with_count(sections::ZONE_COUNT, old.zones);
            sections.insert(sections::OBJECTS.to_owned(), section);
        }
        if let Some(root) = old.stamps {
            sections.insert(sections::STAMPS.to_owned(), Section::new(root));
        }
        if let Some(root) = old.vegetation {
            let section = Section::new(root).with_count(sections::INSTANCE_COUNT, old.instances);
            sections.insert(sections::VEGETATION.to_owned(), section);
        }
        Self {
            height_range: old.height_range,
            sky: old.sky,
            cameras: old.cameras,
            materials: with_texture_size(old.materials, old.texture_size),
            texture_encoding: TexelEncoding::Plain,
            sections,
            max_depth: old.max_depth,
            budgets: old.budgets,
            index: old.index,
            height_bytes: old.height_bytes,
            data_bytes: old.data_bytes,
            ..Self::new(old.grid, old.roots)
        }
    }
}

impl From<ManifestV2> for Manifest {
    fn from(old: ManifestV2) -> Self {
        Self { error_count: old.error_count, errors: old.errors, ..old.version_1.into() }
    }
}

impl From<ManifestV3> for Manifest {
    fn from(old: ManifestV3) -> Self {
        Self {
            height_range: old.height_range,
            sky: old.sky,
            cameras: old.cameras,
            materials: with_texture_size(old.materials, old.texture_size),
            texture_encoding: TexelEncoding::Plain,
            sections: old.sections,
            max_depth: old.max_depth,
            budgets: old.budgets,
            index: old.index,
            height_bytes: old.height_bytes,
            data_bytes: old.data_bytes,
            error_count: old.error_count,
            errors: old.errors,
            ..Self::new(old.grid, old.roots)
        }
    }
}

impl From<ManifestV4> for Manifest {
    fn from(old: ManifestV4) -> Self {
        Self {
            height_range: old.height_range,
            sky: old.sky,
            cameras: old.cameras,
            materials: old.materials,
            texture_encoding: old.texture_encoding,
            slope_rules: old.slope_rules,
            sections: old.sections,
            switched: old.switched,
            max_depth: old.max_depth,
            budgets: old.budgets,
            index: old.index,
            height_bytes: old.height_bytes,
            data_bytes: old.data_bytes,
            error_count: old.error_count,
            errors: old.errors,
            ..Self::new(old.grid, old.roots)
        }
    }
}
