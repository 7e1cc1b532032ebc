//! The index of vegetation as versions 2 and 3 of its format have it. These layouts never change.

use glam::Vec3;
use serde::Deserialize;
use wold_core::ContentId;
use wold_vegetation::species::{SeasonalFoliage, SpeciesSummary};
use wold_vegetation::{Companions, Pattern, VegetationLayer};

use super::VegetationIndex;

/// A layer of version 2. In version 3 its alignment follows.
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

/// Reads a decompressed index of version 2. Its layers all stood upright.
pub(super) fn read_version_2(payload: &[u8]) -> postcard::Result<VegetationIndex> {
    let (layers, largest_maps, directories): (Vec<StoredLayer>, _, _) =
        postcard::from_bytes(payload)?;
    let layers = layers.into_iter().map(|layer| upgraded(layer, 0.0));
    Ok(VegetationIndex { layers: layers.collect(), largest_maps, directories })
}

/// Reads a decompressed index of version 3.
pub(super) fn read_version_3(payload: &[u8]) -> postcard::Result<VegetationIndex> {
    let (layers, largest_maps, directories): (Vec<(StoredLayer, f32)>, _, _) =
        postcard::from_bytes(payload)?;
    let layers = layers.into_iter().map(|(layer, alignment)| upgraded(layer, alignment));
    Ok(VegetationIndex { layers: layers.collect(), largest_maps, directories })
}

/// A stored layer as it is today. It is the same in every season.
fn upgraded(layer: StoredLayer, alignment: f32) -> VegetationLayer {
    VegetationLayer {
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
        alignment,
        seasons: SeasonalFoliage::default(),
    }
}
