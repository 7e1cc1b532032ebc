//! The chunks of water that have streamed in, by where they are.

use std::sync::Arc;

use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold_world::{ChunkedContent, InWorld, Placement};
use serde::Deserialize;
use wold_format::sections;
use wold_stream::QuickMap;
use wold_water::{BakedWater, SeaBed, Surface, WaterSheet};

/// The rivers and lakes of one square, or the map of a world's sea.
#[derive(Component, Clone, Deserialize)]
pub(crate) struct WaterChunk(pub(crate) Arc<BakedWater>);

impl ChunkedContent for WaterChunk {
    const SECTION: &'static str = sections::WATER;
    const LOAD_DISTANCE: f64 = 50_000.0;
    const LOAD_DISTANCE_WITHOUT_CAMERA: f64 = 2000.0;

    fn placement(&self) -> Placement {
        let corner = match &*self.0 {
            BakedWater::Sheet(sheet) => WaterSheet::area_of(sheet.square()).low,
            BakedWater::SeaBed(bed) => bed.corner,
        };
        Placement::at(DVec3::new(corner.x, 0.0, corner.y))
    }
}

/// Every [`WaterChunk`] that has an entity.
#[derive(Resource, Default)]
pub(crate) struct LoadedWater {
    /// The sheets of each square. There are several if worlds overlap.
    sheets: QuickMap<[i32; 2], Vec<(Entity, WaterChunk)>>,
    /// Each map of a sea, after its entity and that of its world.
    sea_beds: Vec<(Entity, Entity, WaterChunk)>,
}

impl LoadedWater {
    /// The highest surface of a river or a lake at an x and z in world metres.
    #[inline]
    pub(crate) fn surface(&self, position: DVec2) -> Option<Surface> {
        let mut highest = None;
        for (_, chunk) in self.sheets.get(&WaterSheet::square_at(position))? {
            if let BakedWater::Sheet(sheet) = &*chunk.0 {
                highest = Surface::higher(highest, sheet.surface(position));
            }
        }
        highest
    }

    /// Whether there is any river or lake.
    pub(crate) fn has_sheets(&self) -> bool {
        !self.sheets.is_empty()
    }

    /// The map of a world's sea, with its entity, once that has loaded.
    #[inline]
    pub(crate) fn sea_bed(&self, world: Entity) -> Option<(Entity, &SeaBed)> {
        self.sea_beds.iter().rev().find_map(|(entity, own_world, chunk)| match &*chunk.0 {
            BakedWater::SeaBed(bed) if *own_world == world => Some((*entity, bed)),
            _ => None,
        })
    }
}

/// Lists a chunk that has just spawned.
pub(crate) fn add(
    added: On<Add, WaterChunk>,
    chunks: Query<(&WaterChunk, &InWorld)>,
    mut loaded: ResMut<LoadedWater>,
) {
    let Ok((chunk, &InWorld(world))) = chunks.get(added.entity) else { return };
    match &*chunk.0 {
        BakedWater::Sheet(sheet) => {
            loaded.sheets.entry(sheet.square()).or_default().push((added.entity, chunk.clone()))
        }
        BakedWater::SeaBed(_) => loaded.sea_beds.push((added.entity, world, chunk.clone())),
    }
}

/// Forgets a chunk that is about to go.
pub(crate) fn remove(
    removed: On<Remove, WaterChunk>,
    chunks: Query<&WaterChunk>,
    mut loaded: ResMut<LoadedWater>,
) {
    loaded.sea_beds.retain(|&(entity, ..)| entity != removed.entity);
    if let Ok(BakedWater::Sheet(sheet)) = chunks.get(removed.entity).map(|chunk| &*chunk.0)
        && let Some(sheets) = loaded.sheets.get_mut(&sheet.square())
    {
        sheets.retain(|&(entity, _)| entity != removed.entity);
        if sheets.is_empty() {
            loaded.sheets.remove(&sheet.square());
        }
    }
}
