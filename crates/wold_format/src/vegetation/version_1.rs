//! The index and the cells of vegetation as version 1 of their formats has them. These layouts never change.

use std::collections::BTreeMap;

use glam::{DVec2, Vec3};
use serde::Deserialize;
use wold_core::ContentId;
use wold_vegetation::species::{SeasonalFoliage, SpeciesSummary};
use wold_vegetation::{
    CellEdits, Companions, Pattern, PendingInstance, VegetationCell, VegetationLayer,
};

use super::{DirectoryKind, VegetationCellFile, VegetationIndex};

#[derive(Deserialize)]
struct StoredIndex {
    layers: Vec<StoredLayer>,
    largest_maps: u32,
    directories: BTreeMap<(DirectoryKind, [i32; 2]), ContentId>,
}

#[derive(Deserialize)]
struct StoredLayer {
    name: String,
    seed: u32,
    density: f32,
    spacing: f32,
    scale: [f32; 2],
    is_detail: bool,
    is_stored: bool,
    distance: Option<f32>,
    hidden_by: u32,
    gains: [Vec3; 2],
    companions: Option<Companions>,
    summary: SpeciesSummary,
    species: ContentId,
    fullest_cell: u32,
}

/// Reads a decompressed index. Its layers' keys followed from their names, and their patterns were scaled.
pub(super) fn read_index(payload: &[u8]) -> postcard::Result<VegetationIndex> {
    let StoredIndex { layers, largest_maps, directories } = postcard::from_bytes(payload)?;
    let layers = layers.into_iter().map(|layer| VegetationLayer {
        key: VegetationLayer::key_of(&layer.name),
        pattern: Pattern::Scaled { density: layer.density },
        name: layer.name,
        seed: layer.seed,
        density: layer.density,
        spacing: layer.spacing,
        scale: layer.scale,
        is_detail: layer.is_detail,
        is_stored: layer.is_stored,
        distance: layer.distance,
        hidden_by: layer.hidden_by,
        gains: layer.gains,
        companions: layer.companions,
        summary: layer.summary,
        species: layer.species,
        fullest_cell: layer.fullest_cell,
        alignment: 0.0,
        seasons: SeasonalFoliage::default(),
    });
    Ok(VegetationIndex { layers: layers.collect(), largest_maps, directories })
}

#[derive(Deserialize)]
enum StoredCell {
    Stored(VegetationCell),
    Edits { placed: Vec<PendingInstance>, erased: Vec<(DVec2, f32)> },
}

/// Reads a decompressed cell.
pub(super) fn read_cell(payload: &[u8]) -> postcard::Result<VegetationCellFile> {
    Ok(match postcard::from_bytes(payload)? {
        StoredCell::Stored(cell) => VegetationCellFile::Stored(cell),
        StoredCell::Edits { placed, erased } => {
            VegetationCellFile::Edits(CellEdits { placed, erased, cleared: Vec::new() })
        }
    })
}
