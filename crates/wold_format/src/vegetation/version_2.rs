//! The index of vegetation as version 2 of its format has it. This layout never changes.

use glam::Vec3;
use serde::Deserialize;
use wold_core::ContentId;
use wold_vegetation::species::SpeciesSummary;
use wold_vegetation::{Companions, Pattern, VegetationLayer};

use super::VegetationIndex;

#[derive(Deserialize)]
struct StoredLayer {
    name: String,
    key: u32,
    pattern: Pattern,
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

/// Reads a decompressed index. Its layers all stood upright.
pub(super) fn read_index(payload: &[u8]) -> postcard::Result<VegetationIndex> {
    let (layers, largest_maps, directories): (Vec<StoredLayer>, _, _) =
        postcard::from_bytes(payload)?;
    let layers = layers.into_iter().map(|layer| VegetationLayer {
        name: layer.name,
        key: layer.key,
        pattern: layer.pattern,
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
    });
    Ok(VegetationIndex { layers: layers.collect(), largest_maps, directories })
}
