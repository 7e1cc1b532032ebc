//! Scatters the stored layers into cells, with what designers have placed and erased.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{Condition, ContentId, Grid, ObjectId, Rect, Result};
use wold_format::{FileKind, VegetationCellFile};
use wold_terrain::Area;
use wold_vegetation::{CellEdits, InstanceAddress, ProbabilityField, Scatter, VegetationLayer};

use super::level_edits::{CellContributions, LevelEdits};
use super::plantings::{self, EditsByCell, LayerPlanting, SwitchedEdits};
use crate::cache::Shareable;
use crate::store::StoredFile;
use crate::tiles::area_of_tile;
use crate::{BAKE_VERSION, BakeContext};

pub(super) type CellEntries = BTreeMap<CellPlace, CellEntry>;

/// A square of the world. All layers whose cells have its size are scattered there together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct CellPlace {
    /// The width of the square.
    metres: u32,
    pub(super) at: [i32; 2],
}

impl CellPlace {
    fn new(layer: &VegetationLayer, at: [i32; 2]) -> Self {
        Self { metres: layer.cell_metres() as u32, at }
    }
}

/// The index's entry for the cells of all layers at one [`CellPlace`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct CellEntry {
    /// The hash of all that went into the cells.
    pub(super) input_hash: ContentId,
    /// The hash of those inputs that all places share.
    pub(super) settings_hash: ContentId,
    /// The cell of each layer that has anything to store.
    pub(super) layers: Vec<StoredCell>,
    /// Each condition that some of the instances depend on, with their ids.
    pub(super) switched: Vec<(Condition, Vec<ObjectId>)>,
}

impl Shareable for CellEntry {
    const KIND: &str = "cells";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        self.layers.iter().map(|cell| (FileKind::Cell.extension(), cell.file)).collect()
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct StoredCell {
    /// The index of the cell's layer.
    pub(super) layer: usize,
    pub(super) file: StoredFile,
    pub(super) instances: u32,
}

/// The hash of the layers' settings that decide where instances stand.
pub(super) fn scattering_hash(layers: &[VegetationLayer]) -> ContentId {
    let settings = layers.iter().map(|layer| {
        (
            layer.seed,
            layer.pattern,
            layer.density,
            layer.spacing,
            layer.scale,
            layer.is_detail,
            layer.is_stored,
            layer.companions,
            layer.summary.variant_bounds.len(),
        )
    });
    ContentId::of_value(&settings.collect::<Vec<_>>())
}

/// The hash of the inputs that all cells share.
pub(super) fn settings_hash(layers: &[VegetationLayer], grid: &Grid) -> ContentId {
    ContentId::of_value(&(BAKE_VERSION, grid, scattering_hash(layers)))
}

/// Bakes, in parallel, each cell that the last bake lacks.
pub(super) fn bake(
    context: &BakeContext,
    layers: &[VegetationLayer],
    plantings: &[LayerPlanting],
) -> Result<CellEntries> {
    let terrain = context.ground.untouched();
    let edits = plantings::edits_by_cell(layers, plantings, &terrain);

    // Stored layers cover the world. Any other has a file only where it has been edited.
    let mut places = BTreeSet::new();
    if let Some(layer) = layers.iter().find(|layer| layer.is_stored) {
        let in_world = layer.cells_in(terrain.area());
        for area in baked_areas(context) {
            let cells = layer.cells_in(area).intersection(&in_world);
            places.extend(
                cells.into_iter().flat_map(Rect::points).map(|at| CellPlace::new(layer, at)),
            );
        }
    }
    places.extend(edits.keys().map(|&(layer, at)| CellPlace::new(&layers[layer], at)));
    let level = LevelEdits::new(context, layers);
    for layer in layers.iter().filter(|layer| !layer.is_stored) {
        let in_world = layer.cells_in(terrain.area());
        for cells in level
            .areas(layer)
            .into_iter()
            .filter_map(|area| layer.cells_in(area).intersection(&in_world))
        {
            places.extend(cells.points().map(|at| CellPlace::new(layer, at)));
        }
    }

    let settings_hash = settings_hash(layers, context.ground.grid());
    let baker = CellBaker { context, layers, edits, level, settings_hash };
    if context.inputs.scope.is_some() {
        places.retain(|&place| {
            baker.sectors_of(place).points().all(|sector| context.ground.sector(sector).is_some())
        });
    }
    if let Some(cache) = &context.store.cache {
        let hash_if_lacking = |&place: &CellPlace| {
            let input_hash = baker.input_hash(place, &baker.contributions(place));
            baker.reusable(place, input_hash).is_none().then_some(input_hash)
        };
        let lacking: Vec<ContentId> = places.par_iter().filter_map(hash_if_lacking).collect();
        cache.prefetch::<CellEntry>(context.store, &lacking, context.inputs.progress);
    }
    let done = AtomicU64::new(0);
    let entries = places.par_iter().map(|&place| {
        (context.inputs.progress)("planting", done.fetch_add(1, Relaxed) + 1, places.len() as u64);
        Ok((place, baker.bake_place(place)?))
    });
    entries.collect()
}

/// Rectangles that together hold all ground whose sectors are baked.
fn baked_areas(context: &BakeContext) -> Vec<Area> {
    if context.inputs.scope.is_none() {
        return vec![context.ground.untouched().area()];
    }
    let sectors = context.ground.tiles.keys().filter(|key| key.level == 0);
    sectors.map(|&key| area_of_tile(context.ground.grid(), key)).collect()
}

struct CellBaker<'a> {
    context: &'a BakeContext<'a>,
    layers: &'a [VegetationLayer],
    /// The edits of `[[plant]]`s and `[[clearing]]`s.
    edits: EditsByCell,
    level: LevelEdits<'a>,
    settings_hash: ContentId,
}

impl CellBaker<'_> {
    /// The indices of the layers whose cells have the size of a place. There is at least one.
    fn layers_at(&self, place: CellPlace) -> Vec<usize> {
        (0..self.layers.len())
            .filter(|&index| CellPlace::new(&self.layers[index], place.at) == place)
            .collect()
    }

    /// The ground that the cells of a place depend on.
    fn area_of(&self, place: CellPlace) -> Area {
        Scatter::area(self.layers, self.layers_at(place)[0], place.at)
    }

    fn sectors_of(&self, place: CellPlace) -> Rect {
        ProbabilityField::sectors(self.context.ground.grid(), self.area_of(place))
    }

    fn contributions(&self, place: CellPlace) -> CellContributions<'_> {
        self.level.at(&self.layers_at(place), place.at)
    }

    /// The hash of all that goes into the cells of a place.
    fn input_hash(&self, place: CellPlace, contributions: &CellContributions) -> ContentId {
        let maps: Vec<_> =
            self.sectors_of(place).points().map(|sector| self.maps_file(sector)).collect();
        let edits: Vec<_> = self
            .layers_at(place)
            .into_iter()
            .map(|layer| self.edits.get(&(layer, place.at)))
            .collect();
        ContentId::of_value(&(self.settings_hash, place, maps, edits, contributions.hash))
    }

    /// The last bake's cells at a place, if they were made from the same inputs and are still whole.
    fn reusable(&self, place: CellPlace, input_hash: ContentId) -> Option<&CellEntry> {
        let old = self.context.inputs.old.vegetation.cells.get(&place)?;
        let is_whole =
            || old.layers.iter().all(|cell| self.context.store.has(FileKind::Cell, cell.file));
        (old.input_hash == input_hash && is_whole()).then_some(old)
    }

    /// Reuses, fetches or bakes the cells of all layers at one place.
    fn bake_place(&self, place: CellPlace) -> Result<CellEntry> {
        let context = self.context;
        let settings_hash = self.settings_hash;
        let contributions = self.contributions(place);
        let input_hash = self.input_hash(place, &contributions);
        if let Some(known) =
            self.reusable(place, input_hash).cloned().or_else(|| context.store.fetch(input_hash))
        {
            return Ok(known);
        }
        let layers = self.layers_at(place);
        let area = self.area_of(place);
        let sectors = self.sectors_of(place);
        let old = context.inputs.old.vegetation.cells.get(&place);

        // Until a preview has baked the ground here, it shows the old cells or none.
        if sectors.points().any(|sector| context.waiting_sectors.contains(&sector)) {
            return Ok(match old {
                Some(old) if old.settings_hash == settings_hash => old.clone(),
                _ => CellEntry {
                    input_hash: settings_hash,
                    settings_hash,
                    layers: Vec::new(),
                    switched: Vec::new(),
                },
            });
        }

        let mut edits = Vec::new();
        for &layer in &layers {
            let mut own = self.edits.get(&(layer, place.at)).cloned().unwrap_or_default();
            contributions.add_to(&mut own, layer)?;
            edits.push(own);
        }
        let has_switches = edits.iter().flat_map(SwitchedEdits::keys).any(Option::is_some);
        let field = self.read_field(area, self.layers[layers[0]].is_stored || has_switches)?;
        let scatter = Scatter::new(self.layers, &field, place.at);

        let mut entry =
            CellEntry { input_hash, settings_hash, layers: Vec::new(), switched: Vec::new() };
        for (layer, edits) in layers.into_iter().zip(edits) {
            let edits = self.merge_states(&scatter, layer, place.at, edits, &mut entry.switched);
            entry.layers.extend(self.bake_cell(&scatter, layer, edits)?);
        }
        Ok(entry)
    }

    /// The edits that leave a cell with the instances of every state of the switches.
    ///
    /// It adds to `switched` each condition that some of those depend on, with their ids.
    fn merge_states(
        &self,
        scatter: &Scatter,
        index: usize,
        at: [i32; 2],
        mut edits: SwitchedEdits,
        switched: &mut Vec<(Condition, Vec<ObjectId>)>,
    ) -> CellEdits {
        let mut merged = edits.remove(&None).unwrap_or_default();
        if edits.is_empty() {
            return merged;
        }
        let id_at = |place: [u16; 2]| InstanceAddress::new(&self.layers[index], at, place).id();
        let scattered_with = |edits: &CellEdits| -> BTreeSet<[u16; 2]> {
            let edits = CellEdits { placed: Vec::new(), ..edits.clone() };
            scatter
                .cell(index, &edits, usize::MAX)
                .instances
                .iter()
                .map(|instance| instance.place)
                .collect()
        };
        let scattered = scattered_with(&merged);
        let mut taken = scattered.clone();
        taken.extend(merged.placed.iter().map(|plant| plant.instance.place));

        for (condition, own) in
            edits.into_iter().filter_map(|(condition, own)| Some((condition?, own)))
        {
            // What a state clears is there only in the other state.
            let cleared = scattered.difference(&scattered_with(&own)).copied().map(id_at).collect();
            switched.push((condition.opposite(), cleared));

            let mut planted = Vec::new();
            for mut plant in own.placed {
                // An instance is known by its place, so it moves by millimetres to have one of its own.
                let step = if plant.instance.place[0] < u16::MAX / 2 { 1 } else { -1 };
                while !taken.insert(plant.instance.place) {
                    plant.instance.place[0] = plant.instance.place[0].wrapping_add_signed(step);
                }
                planted.push(id_at(plant.instance.place));
                merged.placed.push(plant);
            }
            switched.push((condition, planted));
        }
        switched.retain(|(_, ids)| !ids.is_empty());
        merged
    }

    /// The file of a sector's probability maps, if anything grows in it.
    fn maps_file(&self, sector: [i32; 2]) -> Option<ContentId> {
        Some(self.context.ground.sector(sector)?.maps?.file.id)
    }

    /// The probability maps over an area, or none unless something `is_scattered` there.
    fn read_field(&self, area: Area, is_scattered: bool) -> Result<ProbabilityField> {
        let ground = self.context.ground;
        let mut maps = BTreeMap::new();
        for sector in ProbabilityField::sectors(ground.grid(), area).points() {
            if is_scattered && let Some(file) = self.maps_file(sector) {
                maps.insert(sector, self.context.tile_reader.maps(file)?);
            }
        }
        Ok(ProbabilityField::new(ground.grid(), area, |sector| maps.get(&sector).cloned()))
    }

    /// Writes a stored layer's instances, or another layer's edits, unless there are none.
    fn bake_cell(
        &self,
        scatter: &Scatter,
        layer: usize,
        edits: CellEdits,
    ) -> Result<Option<StoredCell>> {
        let (instances, file) = if self.layers[layer].is_stored {
            let cell = scatter.cell(layer, &edits, usize::MAX);
            if cell.instances.is_empty() {
                return Ok(None);
            }
            (cell.instances.len(), VegetationCellFile::Stored(cell))
        } else {
            if edits == CellEdits::default() {
                return Ok(None);
            }
            (edits.placed.len(), VegetationCellFile::Edits(edits))
        };
        let file = self.context.store.write(&file)?;
        Ok(Some(StoredCell { layer, file, instances: instances as u32 }))
    }
}
