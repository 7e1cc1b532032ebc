//! The plants of a game's own, as layers and cells. Each different DNA, seed and age is a layer.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};
use wold_core::{ContentId, Error, ObjectId, Placement, Result};
use wold_save::{Planted, Record, Save};
use wold_terrain::Terrain;
use wold_vegetation::species::GrowthRecipe;
use wold_vegetation::{Instance, PendingInstance, VegetationCell, VegetationLayer};

use super::CellKey;

/// A DNA takes a few milliseconds to measure, and a save may bring hundreds.
const NEW_DNAS_PER_UPDATE: usize = 1;
/// Each planted DNA has textures of its own, so they are smaller than a baked layer's.
const PLANTED_TEXELS: usize = 256;
/// Metres by which the height of ground that has loaded may be off.
const KNOWN_HEIGHT_SLACK: f32 = 0.1;

/// How a [`Planted`] that is given as JSON grows, and a layer for all plants that are just like it.
pub fn planted_layer(json: &str) -> Result<(GrowthRecipe, VegetationLayer)> {
    let planted: Planted = serde_json::from_str(json)
        .map_err(|error| Error::new("a planted DNA", error, "plant it again"))?;
    let growing = GrowthRecipe {
        individuals: vec![(planted.dna()?, planted.seed, planted.age)],
        is_detail: false,
        texels: PLANTED_TEXELS,
    };
    let summary = growing.meshes()?.summary(None, growing.all_texels());
    let mut layer = VegetationLayer::new("", summary, ContentId::of(json.as_bytes()));
    layer.seasons = growing.seasons();
    Ok((growing, layer))
}

/// A cell of planted instances. Ground that has not loaded is taken to be anywhere in `height_range`.
pub fn planted_cell(
    layer: &VegetationLayer,
    plants: &BTreeMap<ObjectId, Placement>,
    terrain: &Terrain,
    height_range: [f32; 2],
) -> VegetationCell {
    let [lowest, highest] = height_range;
    let sprouts = plants.values().map(|placement| {
        let instance = planted_instance(layer, placement);
        match terrain.untouched_height(placement.position.xz()) {
            Some(height) if is_ground_known(terrain, placement) => PendingInstance {
                instance,
                height: height as f32,
                height_error: KNOWN_HEIGHT_SLACK,
                is_placed: true,
            },
            _ => {
                let slack = (highest - lowest) / 2.0;
                PendingInstance {
                    instance,
                    height: lowest.midpoint(highest),
                    height_error: slack,
                    is_placed: true,
                }
            }
        }
    });
    VegetationCell::new(layer, sprouts.collect(), usize::MAX)
}

/// The instance that a planted placement gives in its cell.
pub(super) fn planted_instance(layer: &VegetationLayer, placement: &Placement) -> Instance {
    let position = placement.position.xz();
    let right = placement.rotation * Vec3::X;
    let turns = (-right.z).atan2(right.x) / TAU;
    let place = layer.place_in(layer.cell_at(position), position);
    Instance::new(place, turns, placement.scale.y.abs(), 0)
}

/// Whether the finest tile beneath a plant has loaded.
fn is_ground_known(terrain: &Terrain, plant: &Placement) -> bool {
    terrain.untouched().is_exact(plant.position.xz())
}

/// All that a game has planted, kept in step with its save.
#[derive(Debug, Default)]
pub(super) struct PlantedVegetation {
    /// The plants in each cell.
    pub(super) cells: BTreeMap<CellKey, BTreeMap<ObjectId, Placement>>,
    /// How to grow the species of each layer, by its index.
    pub(super) species: BTreeMap<usize, Arc<GrowthRecipe>>,
    /// The ids whose part of the save has changed since they were last synced.
    pub(super) dirty_ids: BTreeSet<ObjectId>,
    pub(super) errors: Vec<Error>,
    /// The lowest and highest ground in the world.
    height_range: [f32; 2],
    cell_of_plant: BTreeMap<ObjectId, CellKey>,
    /// The index of the layer for each [`Planted`], by the id of its JSON. `None` means that it cannot grow.
    layer_of_dna: BTreeMap<ContentId, Option<usize>>,
    /// For each cell, the plants whose ground had not loaded when it was built.
    awaiting_ground: BTreeMap<CellKey, Vec<Placement>>,
}

impl PlantedVegetation {
    pub(super) fn new(height_range: [f32; 2]) -> Self {
        Self { height_range, ..Self::default() }
    }

    /// Notes that a save has changed for some ids. With no `ids`, that is all that it names and all that is planted.
    pub(super) fn mark_dirty(&mut self, save: &Save, ids: Option<&[ObjectId]>) {
        match ids {
            Some(ids) => self.dirty_ids.extend(ids),
            None => self.dirty_ids.extend(save.ids().chain(self.cell_of_plant.keys().copied())),
        }
    }

    /// Brings the dirty plants into line with a save, and returns the cells that must be [built](Self::build_cell) again.
    ///
    /// A new DNA gets an entry in `layers`. A layer whose species `is_loaded` is never reused for that.
    pub(super) fn sync(
        &mut self,
        save: &Save,
        layers: &mut Vec<Arc<VegetationLayer>>,
        is_loaded: impl Fn(usize) -> bool,
    ) -> BTreeSet<CellKey> {
        let mut changed = BTreeSet::new();
        let mut new_dnas = 0;
        for id in std::mem::take(&mut self.dirty_ids) {
            let mut destination = None;
            if let Some((json, placement)) = save.record(id).and_then(Record::planted) {
                let dna = ContentId::of(json.as_bytes());
                if !self.layer_of_dna.contains_key(&dna) {
                    if new_dnas == NEW_DNAS_PER_UPDATE {
                        self.dirty_ids.insert(id);
                        continue;
                    }
                    new_dnas += 1;
                    let layer = self.add_layer(json, layers, &is_loaded);
                    self.layer_of_dna.insert(dna, layer);
                }
                if let Some(layer) = self.layer_of_dna[&dna] {
                    let cell = (layer, layers[layer].cell_at(placement.position.xz()));
                    destination = Some((cell, placement));
                }
            }

            if let Some(cell) = self.cell_of_plant.remove(&id) {
                self.cells.entry(cell).or_default().remove(&id);
                changed.insert(cell);
            }
            if let Some((cell, placement)) = destination {
                self.cells.entry(cell).or_default().insert(id, placement);
                self.cell_of_plant.insert(id, cell);
                changed.insert(cell);
            }
        }
        changed
    }

    /// The cells with a plant whose ground has loaded since they were built.
    pub(super) fn cells_on_new_ground(&self, terrain: &Terrain) -> impl Iterator<Item = CellKey> {
        self.awaiting_ground
            .iter()
            .filter(|(_, plants)| plants.iter().any(|plant| is_ground_known(terrain, plant)))
            .map(|(&cell, _)| cell)
    }

    /// Builds the instances of a cell of `layer`, or forgets the cell if it has no plant left.
    pub(super) fn build_cell(
        &mut self,
        key: CellKey,
        layer: &VegetationLayer,
        terrain: &Terrain,
    ) -> Option<VegetationCell> {
        let Some(plants) = self.cells.get(&key).filter(|plants| !plants.is_empty()) else {
            self.cells.remove(&key);
            self.awaiting_ground.remove(&key);
            return None;
        };
        let awaiting = plants.values().filter(|plant| !is_ground_known(terrain, plant));
        self.awaiting_ground.insert(key, awaiting.copied().collect());
        Some(planted_cell(layer, plants, terrain, self.height_range))
    }

    /// Gives a new DNA a layer and returns its index, unless it cannot grow.
    fn add_layer(
        &mut self,
        json: &str,
        layers: &mut Vec<Arc<VegetationLayer>>,
        is_loaded: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let (growing, layer) = match planted_layer(json) {
            Ok(grown) => grown,
            Err(error) => {
                self.errors.push(error);
                return None;
            }
        };
        let index = self.take_unused_layer(is_loaded).unwrap_or(layers.len());
        self.species.insert(index, Arc::new(growing));
        match layers.get_mut(index) {
            Some(unused) => *unused = Arc::new(layer),
            None => layers.push(Arc::new(layer)),
        }
        Some(index)
    }

    /// Gives up a layer that has no plant left, so that a seedling does not leave one behind at every age.
    fn take_unused_layer(&mut self, is_loaded: impl Fn(usize) -> bool) -> Option<usize> {
        let is_unused = |layer: usize| {
            let mut cells = self.cells.range((layer, [i32::MIN; 2])..=(layer, [i32::MAX; 2]));
            cells.next().is_none() && !is_loaded(layer)
        };
        let (&dna, _) = self.layer_of_dna.iter().find(|(_, layer)| layer.is_some_and(is_unused))?;
        self.layer_of_dna.remove(&dna)?
    }
}
