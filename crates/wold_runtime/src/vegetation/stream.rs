//! Keeps the vegetation around some eyes, under a budget.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use glam::DVec2;
use wold_core::{ContentId, Grid, Rect};
use wold_format::{DirectoryKind, Manifest, VegetationDirectory, VegetationIndex};
use wold_stream::{Limits, Pool, QuickMap, Streamer};
use wold_terrain::{Area, Terrain};
use wold_vegetation::species::GrowthRecipe;
use wold_vegetation::{CellChanges, SectorMaps, VegetationCell, VegetationLayer, VegetationViewer};

use super::planted::PlantedVegetation;
use super::{CellBuilder, CellKey, CellView, Standing};
use crate::loads::LoadRecorder;

/// With nothing to load, what has expired is looked for only this often.
const IDLE_UPDATE_INTERVAL: Duration = Duration::from_millis(500);
/// Most files are small, and a frame passes before a finished one is noticed.
const MAX_LOADS: usize = 96;

/// Something that streams. Layers go by their indices, and those that a game has planted come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum VegetationKey {
    /// A directory, by what it lists and by its place.
    Directory(DirectoryKind, [i32; 2]),
    /// The meshes and textures of a layer, at a coarseness.
    Species(usize, u32),
    /// The probability maps of a sector.
    Maps([i32; 2]),
    /// The instances of a layer in the cell at a place.
    Cell(usize, [i32; 2]),
}

/// What the owner of a [`VegetationStream`] is to do in the background.
#[derive(Clone, Debug)]
pub enum VegetationLoad {
    /// Read this file, whose kind follows from the key.
    File(ContentId),
    /// Grow the species of a plant that the game has planted.
    Grow(Arc<GrowthRecipe>),
    /// Read a cell's file if it has one, and build the cell.
    BuildCell(Option<ContentId>, CellBuilder),
}

/// What came of a [`VegetationLoad`].
#[derive(Debug)]
pub enum LoadedVegetation {
    /// A directory of maps or cells.
    Directory(VegetationDirectory),
    /// A species, which the owner keeps.
    Species,
    /// A sector's probability maps.
    Maps(SectorMaps),
    /// A cell of instances.
    Cell(VegetationCell),
}

/// A vegetation cell that is in memory.
#[derive(Clone, Debug)]
pub struct ResidentCell {
    /// The cell's instances.
    pub cell: Arc<VegetationCell>,
    /// What stamps and players have done to the instances.
    pub changes: Arc<CellChanges>,
    /// The places of the felled instances, in order.
    pub(super) felled: Arc<[[u16; 2]]>,
}

/// The vegetation around some eyes, under a budget.
#[derive(Debug)]
pub struct VegetationStream {
    /// The state of all that streams. The owner reports to it the loads that fail.
    pub streamer: Streamer<VegetationKey>,
    /// The world's layers, and then one for each different plant of the game's.
    pub layers: Vec<Arc<VegetationLayer>>,
    /// The layer and place of each cell that has come, gone or changed. The owner takes them.
    pub changed_cells: BTreeSet<CellKey>,
    /// The species that have gone. The owner takes them.
    pub unloaded_species: Vec<VegetationKey>,
    /// The share of the wanted draw distance that fits the memory budget, from 0 to 1.
    pub distance_share: f32,
    /// The share of each cell's instances that fits the memory budget, from 0 to 1.
    pub density_share: f32,
    /// At most how many instances the wanted cells hold, loaded or not.
    pub wanted_instances: u64,
    pub(super) grid: Grid,
    pub(super) index: VegetationIndex,
    /// The world's own layers, in a form that workers can share.
    pub(super) baked_layers: Arc<[VegetationLayer]>,
    /// A stream that draws nothing loads no species and no details.
    pub(super) draws: bool,
    pub(super) directories: QuickMap<(DirectoryKind, [i32; 2]), VegetationDirectory>,
    /// The loaded probability maps, by sector.
    pub(super) maps: QuickMap<[i32; 2], Arc<SectorMaps>>,
    pub(super) planted: PlantedVegetation,
    /// The most instances that each cell which is scattered at run time may have.
    pub(super) estimates: QuickMap<CellKey, u32>,
    /// The eyes that the wanted files were worked out for, or `None` if that plan is stale.
    pub(super) planned_eyes: Option<Vec<VegetationViewer>>,
    pub(super) cells: BTreeMap<CellKey, ResidentCell>,
    /// Cells that have loaded, and that the save and the stamps have yet to be applied to.
    pub(super) arrived: Vec<(CellKey, VegetationCell)>,
    /// Cells of an earlier bake, which show until their successors are in.
    pub(super) outdated: BTreeSet<CellKey>,
    last_update: Duration,
}

impl VegetationStream {
    /// A stream with nothing loaded. Unless it `draws`, it loads no species and no details.
    pub fn new(manifest: &Manifest, index: VegetationIndex, limits: Limits, draws: bool) -> Self {
        let mut streamer = Streamer::default();
        streamer.set_limits(Pool::VEGETATION, limits);
        streamer.max_loads = MAX_LOADS;
        let mut stream = Self {
            streamer,
            layers: index.layers.iter().cloned().map(Arc::new).collect(),
            changed_cells: BTreeSet::new(),
            unloaded_species: Vec::new(),
            distance_share: 1.0,
            density_share: 1.0,
            wanted_instances: 0,
            grid: manifest.grid,
            baked_layers: index.layers.clone().into(),
            index,
            draws,
            directories: QuickMap::default(),
            maps: QuickMap::default(),
            planted: PlantedVegetation::new(manifest.height_range),
            estimates: QuickMap::default(),
            planned_eyes: None,
            cells: BTreeMap::new(),
            arrived: Vec::new(),
            outdated: BTreeSet::new(),
            last_update: Duration::ZERO,
        };
        stream.density_share = stream.density_that_fits();
        stream
    }

    /// Whether the budget has left out any instances that the eyes want.
    pub fn is_thinned(&self) -> bool {
        self.density_share < 1.0 || self.distance_share < 1.0
    }

    /// Another stream of the same trees, bushes and rocks, which has no budget and draws nothing.
    pub fn without_budget(&self, manifest: &Manifest) -> Self {
        Self::new(manifest, self.index.clone(), Limits { soft: 0, hard: u64::MAX / 2 }, false)
    }

    /// Unloads what is not needed, and returns the loads to start, the most urgent first.
    pub fn request(
        &mut self,
        now: Duration,
        eyes: &[VegetationViewer],
        terrain: &Terrain,
    ) -> Vec<(VegetationKey, VegetationLoad)> {
        let needs_plan = !self.is_planned_for(eyes);
        if needs_plan {
            self.plan(eyes, terrain);
        }
        if self.streamer.missing() == 0 {
            self.drop_outdated_cells();
            if !needs_plan && now < self.last_update + IDLE_UPDATE_INTERVAL {
                return Vec::new();
            }
        }

        let mut loads = LoadRecorder::<VegetationKey>::default();
        self.streamer.update(now, &mut loads);
        self.last_update = now;
        for key in loads.unloaded {
            self.unload(key);
        }
        let mut to_start = Vec::new();
        for key in loads.started {
            match self.load_for(key) {
                Some(load) => to_start.push((key, load)),
                None => self.streamer.cancelled(key),
            }
        }
        to_start
    }

    fn unload(&mut self, key: VegetationKey) {
        match key {
            VegetationKey::Directory(listed, at) => {
                self.directories.remove(&(listed, at));
            }
            VegetationKey::Maps(sector) => {
                self.maps.remove(&sector);
            }
            VegetationKey::Species(..) => self.unloaded_species.push(key),
            VegetationKey::Cell(layer, at) => self.remove_cell((layer, at)),
        }
    }

    /// Forgets a cell, whether it is resident or has only just arrived.
    pub(super) fn remove_cell(&mut self, key: CellKey) {
        self.arrived.retain(|(arrived, _)| *arrived != key);
        if self.cells.remove(&key).is_some() {
            self.changed_cells.insert(key);
        }
    }

    /// Takes what has loaded. A cell is resident from the next [`Self::apply_changes`].
    pub fn loaded(&mut self, key: VegetationKey, loaded: LoadedVegetation) {
        self.streamer.loaded(key);
        match (key, loaded) {
            (VegetationKey::Cell(layer, at), LoadedVegetation::Cell(cell)) => {
                self.outdated.remove(&(layer, at));
                self.arrived.push(((layer, at), cell));
            }
            // Directories and maps say what else there is to load.
            (VegetationKey::Directory(listed, at), LoadedVegetation::Directory(directory)) => {
                self.directories.insert((listed, at), directory);
                self.planned_eyes = None;
            }
            (VegetationKey::Maps(sector), LoadedVegetation::Maps(maps)) => {
                self.maps.insert(sector, Arc::new(maps));
                self.planned_eyes = None;
            }
            _ => {}
        }
    }

    /// How many files and plants are wanted, within the budget and not yet in.
    pub fn missing(&self) -> usize {
        self.streamer.missing()
            + self.planted.dirty_ids.len()
            + self.arrived.len()
            + self.outdated.len()
            + usize::from(self.planned_eyes.is_none())
    }

    /// The kind and name of something that streams, for people to read.
    pub fn describe(&self, key: VegetationKey) -> (&'static str, String) {
        let name = |layer: usize| match self.layers[layer].name.as_str() {
            "" => "a planted DNA",
            name => name,
        };
        match key {
            VegetationKey::Directory(DirectoryKind::Maps, [x, z]) => {
                ("directory", format!("maps at {x},{z}"))
            }
            VegetationKey::Directory(DirectoryKind::Cells(layer), [x, z]) => {
                ("directory", format!("{} at {x},{z}", name(layer)))
            }
            VegetationKey::Species(layer, _) => ("species", name(layer).into()),
            VegetationKey::Maps([x, z]) => ("maps", format!("sector {x},{z}")),
            VegetationKey::Cell(layer, [x, z]) => ("cell", format!("{} at {x},{z}", name(layer))),
        }
    }

    /// How many instances are in memory.
    pub fn instance_count(&self) -> u64 {
        self.cells.values().map(|resident| resident.cell.instances.len() as u64).sum()
    }

    /// The cell of a layer at a place, if it is in memory.
    pub fn resident_cell(&self, layer: usize, at: [i32; 2]) -> Option<&ResidentCell> {
        self.cells.get(&(layer, at))
    }

    /// The resident cells of a layer whose places are within a rectangle.
    pub(super) fn cells_in(
        &self,
        layer: usize,
        places: Rect,
    ) -> impl Iterator<Item = (CellKey, &ResidentCell)> {
        // Places sort by x first, so the range covers whole columns.
        self.cells
            .range((layer, places.first)..=(layer, places.last))
            .filter(move |((_, at), _)| places.contains(*at))
            .map(|(&key, resident)| (key, resident))
    }

    /// The instances in memory whose feet are in `area`, but for details.
    pub fn standing(&self, area: Area, terrain: &Terrain) -> Vec<Standing> {
        let mut found = Vec::new();
        // An area that is inside out, or has a NaN, holds nothing.
        if !area.size().cmpge(DVec2::ZERO).all() {
            return found;
        }
        for (index, layer) in self.layers.iter().enumerate() {
            if layer.is_detail {
                continue;
            }
            for (key, resident) in self.cells_in(index, layer.cells_in(area)) {
                let (_, at) = key;
                let plants = self.planted.cells.get(&key);
                let view = CellView {
                    layer,
                    at,
                    cell: &resident.cell,
                    changes: &resident.changes,
                    plants,
                };
                found.extend(view.instances_in(area, terrain));
            }
        }
        found
    }
}
