//! The plants of a game's own, as layers and plots. Each different one is a layer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3Swizzles;
use wold_core::{ContentId, Error, ObjectId, Placement};
use wold_save::{Record, Save};
use wold_terrain::Terrain;
use wold_vegetation::species::Growing;
use wold_vegetation::{Layer, Plot};

use super::play::{planted_layer, planted_plot};
use super::stream::PlotKey;

/// A DNA takes a few milliseconds to measure, and a save may bring hundreds.
const NEW_DNAS_PER_UPDATE: usize = 1;

#[derive(Debug, Default)]
pub(super) struct Garden {
    pub(super) plots: BTreeMap<PlotKey, BTreeMap<ObjectId, Placement>>,
    /// By the index of each layer.
    pub(super) growings: BTreeMap<usize, Arc<Growing>>,
    /// The ids whose part of the save has changed.
    pub(super) to_follow: BTreeSet<ObjectId>,
    pub(super) faults: Vec<Error>,
    height_range: [f32; 2],
    homes: BTreeMap<ObjectId, PlotKey>,
    /// By the id of each [`Planted`], its layer unless it cannot grow.
    layers: BTreeMap<ContentId, Option<usize>>,
    /// For each plot, the plants whose ground had not loaded when it was made.
    unsure: BTreeMap<PlotKey, Vec<Placement>>,
}

impl Garden {
    pub(super) fn new(height_range: [f32; 2]) -> Self {
        Self { height_range, ..Self::default() }
    }

    pub(super) fn note(&mut self, save: &Save, ids: Option<&[ObjectId]>) {
        match ids {
            Some(ids) => self.to_follow.extend(ids),
            None => self.to_follow.extend(save.ids().chain(self.homes.keys().copied())),
        }
    }

    /// Gives up a layer that has no plant left, so that a seedling does not leave one behind at every age.
    fn vacate(&mut self, is_loaded: impl Fn(usize) -> bool) -> Option<usize> {
        let is_bare = |layer: usize| {
            self.plots.range((layer, [i32::MIN; 2])..=(layer, [i32::MAX; 2])).next().is_none()
        };
        let (&content, _) = (self.layers.iter())
            .find(|(_, layer)| layer.is_some_and(|layer| is_bare(layer) && !is_loaded(layer)))?;
        self.layers.remove(&content)?
    }

    /// Finds a new plant a layer, unless it cannot grow.
    fn add_layer(
        &mut self,
        json: &str,
        layers: &mut Vec<Arc<Layer>>,
        is_loaded: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let (growing, layer) = planted_layer(json).map_err(|fault| self.faults.push(fault)).ok()?;
        let index = self.vacate(is_loaded).unwrap_or(layers.len());
        self.growings.insert(index, Arc::new(growing));
        match layers.get_mut(index) {
            Some(old) => *old = Arc::new(layer),
            None => layers.push(Arc::new(layer)),
        }
        Some(index)
    }

    /// Brings itself and `layers` into line with a save. Returns each plot that has changed or gone.
    /// A layer whose species `is_loaded` keeps its index.
    pub(super) fn follow(
        &mut self,
        save: &Save,
        layers: &mut Vec<Arc<Layer>>,
        (terrain, has_new_ground): (&Terrain, bool),
        is_loaded: impl Fn(usize) -> bool,
    ) -> Vec<(PlotKey, Option<Plot>)> {
        let is_known = |plant: &Placement| terrain.untouched().is_exact(plant.position.xz());
        let surer = self
            .unsure
            .iter()
            .take_while(|_| has_new_ground)
            .filter(|(_, plants)| plants.iter().any(is_known));
        let (mut changed, mut measured): (BTreeSet<PlotKey>, _) =
            (surer.map(|(&key, _)| key).collect(), 0);
        for id in std::mem::take(&mut self.to_follow) {
            let mut now = None;
            if let Some((json, placement)) = save.record(id).and_then(Record::planted) {
                let content = ContentId::of(json.as_bytes());
                if !self.layers.contains_key(&content) {
                    if measured == NEW_DNAS_PER_UPDATE {
                        self.to_follow.insert(id);
                        continue;
                    }
                    measured += 1;
                    let layer = self.add_layer(json, layers, &is_loaded);
                    self.layers.insert(content, layer);
                }
                now = self.layers[&content].map(|layer| {
                    ((layer, layers[layer].plot_at(placement.position.xz())), placement)
                });
            }
            if let Some(key) = self.homes.remove(&id) {
                self.plots.entry(key).or_default().remove(&id);
                changed.insert(key);
            }
            if let Some((key, placement)) = now {
                self.plots.entry(key).or_default().insert(id, placement);
                self.homes.insert(id, key);
                changed.insert(key);
            }
        }
        let remade = changed.into_iter().map(|key| {
            self.unsure.remove(&key);
            let plants = self.plots.remove(&key).filter(|plants| !plants.is_empty());
            (
                key,
                plants.map(|plants| {
                    self.unsure.insert(
                        key,
                        plants.values().filter(|plant| !is_known(plant)).copied().collect(),
                    );
                    planted_plot(
                        &layers[key.0],
                        self.plots.entry(key).or_insert(plants),
                        terrain,
                        self.height_range,
                    )
                }),
            )
        });
        remade.collect()
    }
}
