//! Applies what players and stamps have done to the loaded vegetation cells.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wold_core::{Error, ObjectId};
use wold_save::Save;
use wold_terrain::primitives::{DirtyRegion, PrimitiveSource};
use wold_terrain::{Area, Terrain};
use wold_vegetation::species::MAX_COARSENESS;
use wold_vegetation::{CellChanges, InstanceAddress};

use super::stumps::neighbourhood;
use super::{CellKey, ResidentCell, VegetationKey, VegetationStream, felled_places};

/// A stamp affects instances up to this many times their layer's radius away.
const STAMP_MARGIN_RADII: f32 = 4.0;

/// For each cell, the areas in which its instances must be looked at again.
type StaleAreas = BTreeMap<CellKey, Vec<Area>>;

impl VegetationStream {
    /// Notes that a save has changed for some objects. With no `ids`, that is all that it names.
    pub fn mark_dirty(&mut self, save: &Save, ids: Option<&[ObjectId]>) {
        self.planted.mark_dirty(save, ids);
    }

    /// The errors of what could not be planted since the last call.
    pub fn take_errors(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.planted.errors)
    }

    /// Takes in the cells that have loaded, and brings all cells into line with a save and the stamps.
    ///
    /// `has_new_ground` says whether `terrain` has gained tiles since the last call, and
    /// `dirty_regions` where the stamps have changed.
    pub fn apply_changes(
        &mut self,
        save: &Save,
        (terrain, has_new_ground): (&Terrain, bool),
        stamps: &dyn PrimitiveSource,
        dirty_regions: &[DirtyRegion],
    ) {
        // An instance's id holds bits of its cell's place. Syncing the plants clears these ids.
        let touched_cell_bits: BTreeSet<u32> =
            self.planted.dirty_ids.iter().map(|&id| InstanceAddress::of(id).cell).collect();
        self.sync_planted(save, terrain, has_new_ground);

        let mut stale = StaleAreas::new();
        self.admit_arrived(save, &mut stale);
        if !touched_cell_bits.is_empty() {
            self.update_felled(save, &touched_cell_bits, &mut stale);
        }
        if !dirty_regions.is_empty() {
            self.add_stamped_areas(dirty_regions, &mut stale);
        }
        self.update_cuts(stale, stamps);
    }

    /// Builds anew each cell of the game's own plants that has changed, or whose ground has loaded.
    fn sync_planted(&mut self, save: &Save, terrain: &Terrain, has_new_ground: bool) {
        let is_loaded = |layer: usize| {
            (0..=MAX_COARSENESS)
                .any(|coarseness| self.streamer.knows(VegetationKey::Species(layer, coarseness)))
        };
        let mut to_build = self.planted.sync(save, &mut self.layers, is_loaded);
        if has_new_ground {
            to_build.extend(self.planted.cells_on_new_ground(terrain));
        }
        for key in to_build {
            let (layer, _) = key;
            self.cells.remove(&key);
            self.changed_cells.insert(key);
            if let Some(cell) = self.planted.build_cell(key, &self.layers[layer], terrain) {
                self.arrived.push((key, cell));
            }
            self.planned_eyes = None;
        }
    }

    /// Makes the cells that have loaded resident, with the trees that the save has felled in them.
    fn admit_arrived(&mut self, save: &Save, stale: &mut StaleAreas) {
        for (key, cell) in self.arrived.drain(..) {
            let (index, at) = key;
            let layer = &self.layers[index];
            let felled = felled_places(save, &self.baked_layers, layer, at, &cell).into();
            self.cells.insert(
                key,
                ResidentCell { cell: Arc::new(cell), changes: Arc::default(), felled },
            );
            self.changed_cells.insert(key);
            stale.insert(key, vec![layer.area(at)]);
        }
    }

    /// Finds the felled trees again in each cell that is, or is beside, one of `touched_cell_bits`.
    fn update_felled(
        &mut self,
        save: &Save,
        touched_cell_bits: &BTreeSet<u32>,
        stale: &mut StaleAreas,
    ) {
        for (&(index, at), resident) in &mut self.cells {
            if !neighbourhood(at)
                .any(|cell| touched_cell_bits.contains(&InstanceAddress::cell_bits(cell)))
            {
                continue;
            }
            let layer = &self.layers[index];
            let felled = felled_places(save, &self.baked_layers, layer, at, &resident.cell);
            if *felled != *resident.felled {
                resident.felled = felled.into();
                stale.insert((index, at), vec![layer.area(at)]);
            }
        }
    }

    /// Adds each dirty region of the stamps to the resident cells that it touches.
    fn add_stamped_areas(&self, dirty_regions: &[DirtyRegion], stale: &mut StaleAreas) {
        for (index, layer) in self.layers.iter().enumerate() {
            let margin = f64::from(STAMP_MARGIN_RADII * layer.summary.radius());
            for region in dirty_regions {
                // The GPU hides details under paint, so only a change of shape matters to them here.
                if layer.is_detail && !region.reshapes {
                    continue;
                }
                for (key, _) in self.cells_in(index, layer.cells_in(region.area.grown(margin))) {
                    let areas = stale.entry(key).or_default();
                    // A stamp that moves leaves two regions that overlap, one after the other.
                    match areas.last_mut() {
                        Some(last) if last.overlaps(&region.area) => {
                            *last = last.union(&region.area);
                        }
                        _ => areas.push(region.area),
                    }
                }
            }
        }
    }

    /// Works out again which instances are gone in the stale areas.
    fn update_cuts(&mut self, stale: StaleAreas, stamps: &dyn PrimitiveSource) {
        for (key, areas) in stale {
            let Some(resident) = self.cells.get_mut(&key) else { continue };
            let (index, at) = key;
            let mut changes = CellChanges::clone(&resident.changes);
            changes.update(
                &self.layers[index],
                (at, &resident.cell),
                &areas,
                stamps,
                &resident.felled,
            );
            if changes != *resident.changes {
                resident.changes = Arc::new(changes);
                self.changed_cells.insert(key);
            }
        }
    }
}
