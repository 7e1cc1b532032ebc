//! Keeps the water's materials up to date.

use bevy::prelude::*;

use super::images;
use super::material::{WaterMaterial, WaterMaterials};
use super::uniform::UniformInputs;
use crate::chunks::LoadedWater;
use crate::ponds::Ponds;

/// The images that have been made so far.
#[derive(Default)]
pub(super) struct WaterImages {
    ripples: Option<Handle<Image>>,
    /// The image of the sea's map, after the entity of its chunk.
    sea_bed: Option<(Entity, Handle<Image>)>,
}

/// Updates each material that has changed, and makes their images when they are first needed.
pub(super) fn update_materials(
    inputs: UniformInputs,
    loaded: Res<LoadedWater>,
    ponds: Res<Ponds>,
    handles: Res<WaterMaterials>,
    mut materials: ResMut<Assets<WaterMaterial>>,
    mut image_assets: ResMut<Assets<Image>>,
    mut made: Local<WaterImages>,
) {
    let has_water = inputs.sea.level.is_some() || loaded.has_sheets() || !ponds.0.is_empty();
    if has_water && made.ripples.is_none() {
        made.ripples = Some(image_assets.add(images::ripples()));
    }

    let bed = inputs.sea.world.and_then(|(world, _)| loaded.sea_bed(world));
    made.sea_bed.take_if(|(chunk, _)| bed.is_none_or(|(entity, _)| entity != *chunk));
    if let Some((chunk, bed)) = bed
        && let Some(steps) = bed.steps()
    {
        made.sea_bed
            .get_or_insert_with(|| (chunk, image_assets.add(images::sea_bed(bed.size, steps))));
    }
    let sea_bed = made.sea_bed.as_ref().map_or(&handles.no_sea_bed, |(_, image)| image);
    let uniform = inputs.uniform(bed.map(|(_, bed)| bed).filter(|_| made.sea_bed.is_some()));

    for handle in [&handles.inland, &handles.sea, &handles.underwater] {
        let is_current = |old: &WaterMaterial| {
            old.uniform == uniform && old.ripples == made.ripples && old.sea_bed == *sea_bed
        };
        if !materials.get(handle).is_some_and(is_current)
            && let Some(mut material) = materials.get_mut(handle)
        {
            material.uniform = uniform;
            material.ripples.clone_from(&made.ripples);
            material.sea_bed = sea_bed.clone();
        }
    }
}
