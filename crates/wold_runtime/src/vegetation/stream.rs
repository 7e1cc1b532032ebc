//! Keeps the vegetation around some eyes, under a budget.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use glam::DVec2;
use wold_core::{ContentId, Grid, Rect};
use wold_format::{Directory, Manifest, Shelf, VegetationIndex};
use wold_stream::{Limits, Pool, QuickMap, Streamer};
use wold_terrain::{Area, Terrain};
use wold_vegetation::species::Growing;
use wold_vegetation::{Cuts, Eye, Layer, Plot, SectorMaps};

use super::planted::PlantedVegetation;
use super::{CellKey, CellView, Sowing, Standing};
use crate::loads::LoadRecorder;

/// With nothing to load, what has expired is looked for only this often.
const IDLE_UPDATE_INTERVAL: Duration = Duration::from_millis(500);
/// Most files are small, and a frame passes before a finished one is noticed.
const MAX_LOADS: usize = 96;

/// Something that streams. Layers go by their indices, and those that a game has planted come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
// RENAME: VegetationKey
pub enum Key {
    /// A directory, by what it lists and by its place.
    Directory(Shelf, [i32; 2]),
    /// The meshes and textures of a layer, at a coarseness.
    Species(usize, u32),
    /// The probability maps of a sector.
    Maps([i32; 2]),
    /// The instances of a layer in the cell at a place.
    // RENAME: Cell
    Plot(usize, [i32; 2]),
}

/// What the owner of a [`VegetationStream`] is to do in the background.
#[derive(Clone, Debug)]
// RENAME: VegetationLoad
pub enum Load {
    /// Read this file, whose kind follows from the key.
    File(ContentId),
    /// Grow the species of a plant that the game has planted.
    Grow(Arc<Growing>),
    /// Read a cell's file if it has one, and build the cell.
    // RENAME: BuildCell
    Sow(Option<ContentId>, Sowing),
}

/// What came of a [`VegetationLoad`].
#[derive(Debug)]
// RENAME: LoadedVegetation
pub enum Loaded {
    /// A directory of maps or cells.
    Directory(Directory),
    /// A species, which the owner keeps.
    Species,
    /// A sector's probability maps.
    Maps(SectorMaps),
    /// A cell of instances.
    // RENAME: Cell
    Plot(Plot),
}

/// A vegetation cell that is in memory.
#[derive(Clone, Debug)]
// RENAME: ResidentCell
pub struct Held {
    /// The cell's instances.
    // RENAME: cell
    pub plot: Arc<Plot>,
    /// What stamps and players have done to the instances.
    pub cuts: Arc<Cuts>,
    /// The places of the felled instances, in order.
    pub(super) felled: Arc<[[u16; 2]]>,
}

/// The vegetation around some eyes, under a budget.
#[derive(Debug)]
pub struct VegetationStream {
    /// The state of all that streams. The owner reports to it the loads that fail.
    pub streamer: Streamer<Key>,
    /// The world's layers, and then one for each different plant of the game's.
    pub layers: Vec<Arc<Layer>>,
    /// The layer and place of each cell that has come, gone or changed. The owner takes them.
    // RENAME: changed_cells
    pub changed: BTreeSet<CellKey>,
    /// The species that have gone. The owner takes them.
    // RENAME: unloaded_species
    pub unloaded: Vec<Key>,
    /// The share of the wanted draw distance that fits the memory budget, from 0 to 1.
    // RENAME: distance_share
    pub reach_share: f32,
    /// The share of each cell's instances that fits the memory budget, from 0 to 1.
    // RENAME: density_share
    pub kept_share: f32,
    /// At most how many instances the wanted cells hold, loaded or not.
    pub wanted_instances: u64,
    pub(super) grid: Grid,
    pub(super) index: VegetationIndex,
    /// The world's own layers, in a form that workers can share.
    pub(super) baked_layers: Arc<[Layer]>,
    /// A stream that draws nothing loads no species and no details.
    pub(super) draws: bool,
    pub(super) directories: QuickMap<(Shelf, [i32; 2]), Directory>,
    /// The loaded probability maps, by sector.
    pub(super) maps: QuickMap<[i32; 2], Arc<SectorMaps>>,
    pub(super) planted: PlantedVegetation,
    /// The most instances that each cell which is scattered at run time may have.
    pub(super) estimates: QuickMap<CellKey, u32>,
    /// The eyes that the wanted files were worked out for, or `None` if that plan is stale.
    pub(super) planned_eyes: Option<Vec<Eye>>,
    pub(super) cells: BTreeMap<CellKey, Held>,
    /// Cells that have loaded, and that the save and the stamps have yet to be applied to.
    pub(super) arrived: Vec<(CellKey, Plot)>,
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
            changed: BTreeSet::new(),
            unloaded: Vec::new(),
            reach_share: 1.0,
            kept_share: 1.0,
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
        stream.kept_share = stream.density_that_fits();
        stream
    }

    /// Unloads what is not needed, and returns the loads to start, the most urgent first.
    pub fn request(&mut self, now: Duration, eyes: &[Eye], terrain: &Terrain) -> Vec<(Key, Load)> {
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

        let mut loads = LoadRecorder::<Key>::default();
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

    fn unload(&mut self, key: Key) {
        match key {
            Key::Directory(listed, at) => {
                self.directories.remove(&(listed, at));
            }
            Key::Maps(sector) => {
                self.maps.remove(&sector);
            }
            Key::Species(..) => self.unloaded.push(key),
            Key::Plot(layer, at) => self.remove_cell((layer, at)),
        }
    }

    /// Forgets a cell, whether it is resident or has only just arrived.
    pub(super) fn remove_cell(&mut self, key: CellKey) {
        self.arrived.retain(|(arrived, _)| *arrived != key);
        if self.cells.remove(&key).is_some() {
            self.changed.insert(key);
        }
    }

    /// Takes what has loaded. A cell is resident from the next [`Self::apply_changes`].
    pub fn loaded(&mut self, key: Key, loaded: Loaded) {
        self.streamer.loaded(key);
        match (key, loaded) {
            (Key::Plot(layer, at), Loaded::Plot(cell)) => {
                self.outdated.remove(&(layer, at));
                self.arrived.push(((layer, at), cell));
            }
            // Directories and maps say what else there is to load.
            (Key::Directory(listed, at), Loaded::Directory(directory)) => {
                self.directories.insert((listed, at), directory);
                self.planned_eyes = None;
            }
            (Key::Maps(sector), Loaded::Maps(maps)) => {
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
    pub fn describe(&self, key: Key) -> (&'static str, String) {
        let name = |layer: usize| match self.layers[layer].name.as_str() {
            "" => "a planted DNA",
            name => name,
        };
        match key {
            Key::Directory(Shelf::Maps, [x, z]) => ("directory", format!("maps at {x},{z}")),
            Key::Directory(Shelf::Plots(layer), [x, z]) => {
                ("directory", format!("{} at {x},{z}", name(layer)))
            }
            Key::Species(layer, _) => ("species", name(layer).into()),
            Key::Maps([x, z]) => ("maps", format!("sector {x},{z}")),
            Key::Plot(layer, [x, z]) => ("plot", format!("{} at {x},{z}", name(layer))),
        }
    }

    /// How many instances are in memory.
    // RENAME: instance_count
    pub fn instances(&self) -> u64 {
        self.cells.values().map(|resident| resident.plot.instances.len() as u64).sum()
    }

    /// The cell of a layer at a place, if it is in memory.
    // RENAME: resident_cell
    pub fn held(&self, layer: usize, at: [i32; 2]) -> Option<&Held> {
        self.cells.get(&(layer, at))
    }

    /// The resident cells of a layer whose places are within a rectangle.
    pub(super) fn cells_in(
        &self,
        layer: usize,
        places: Rect,
    ) -> impl Iterator<Item = (CellKey, &Held)> {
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
            for (key, resident) in self.cells_in(index, layer.plots(area)) {
                let (_, at) = key;
                let plants = self.planted.cells.get(&key);
                let view =
                    CellView { layer, at, cell: &resident.plot, cuts: &resident.cuts, plants };
                found.extend(view.instances_in(area, terrain));
            }
        }
        found
    }
}
