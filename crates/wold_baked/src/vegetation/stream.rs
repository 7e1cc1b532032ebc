//! Keeps the vegetation around some eyes, under a budget. It does no I/O and keeps no clock.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use glam::Vec3Swizzles;
use wold_core::{ContentId, Error, Grid, ObjectId, Placement};
use wold_stream::{Backend, Limits, Pool, QuickMap, Streamer};
use wold_terrain::marks::{Dirt, MarkSource};
use wold_terrain::{Area, Terrain};
use wold_vegetation::species::Growing;
use wold_vegetation::{Address, Cuts, Eye, Layer, Plot, SectorMaps};

use super::play::{Fate, planted_plot, standing};
use super::{Directory, Planted, Shelf, Sowing, Standing, VegetationIndex};
use crate::{Manifest, Save};

/// A DNA takes about a millisecond to measure, and a save may bring hundreds.
const NEW_DNAS_PER_UPDATE: usize = 2;
/// With nothing to load, what has expired is looked for only this often.
const TIDYING: Duration = Duration::from_millis(500);

/// Something that streams. Layers go by their indices, and those that a game has planted come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// By what it lists, and where.
    Directory(Shelf, [i32; 2]),
    /// A layer's meshes and textures, at a coarseness.
    Species(usize, u32),
    /// Those of a sector.
    Maps([i32; 2]),
    /// A layer's.
    Plot(usize, [i32; 2]),
}

/// What the owner of a stream is to do in the background.
#[derive(Clone, Debug)]
pub enum Load {
    /// Read the file that its key is for.
    File(ContentId),
    /// Grow a species.
    Grow(Arc<Growing>),
    /// Read a plot's file if it has one, and make the plot.
    Sow(Option<ContentId>, Sowing),
}

/// What came of a [`Load`].
#[derive(Debug)]
pub enum Loaded {
    /// A directory.
    Directory(Directory),
    /// A species, which the owner keeps.
    Species,
    /// Maps.
    Maps(SectorMaps),
    /// A plot.
    Plot(Plot),
}

/// A plot that is at hand.
#[derive(Clone, Debug)]
pub struct Held {
    /// Its instances.
    pub plot: Arc<Plot>,
    /// What has happened to them.
    pub cuts: Arc<Cuts>,
}

type PlotKey = (usize, [i32; 2]);

/// The vegetation around some eyes.
#[derive(Debug)]
pub struct VegetationStream {
    /// The owner reports to it the loads that fail.
    pub streamer: Streamer<Key>,
    /// The world's, and then one for each different plant of the game's.
    pub layers: Vec<Arc<Layer>>,
    /// The plots that have come, gone or changed. The owner takes them.
    pub changed: BTreeSet<PlotKey>,
    /// The species that have gone. The owner takes them.
    pub unloaded: Vec<Key>,
    /// What could not be planted. The owner takes them.
    pub faults: Vec<Error>,
    /// How much of the layers' reach the budget has room for.
    pub reach_share: f32,
    pub(super) grid: Grid,
    pub(super) index: VegetationIndex,
    pub(super) baked: Arc<[Layer]>,
    pub(super) draws: bool,
    pub(super) directories: QuickMap<(Shelf, [i32; 2]), Directory>,
    pub(super) maps: QuickMap<[i32; 2], Arc<SectorMaps>>,
    pub(super) growings: BTreeMap<usize, Arc<Growing>>,
    /// The most instances that each plot which is scattered here may have.
    pub(super) estimates: QuickMap<PlotKey, u32>,
    /// The share of each plot's instances that the budget has room for.
    pub kept_share: f32,
    /// The eyes that the wanted were worked out for.
    pub(super) planned: Option<Vec<Eye>>,
    pub(super) planted: BTreeMap<PlotKey, BTreeMap<ObjectId, Placement>>,
    height_range: [f32; 2],
    plots: BTreeMap<PlotKey, Held>,
    planted_in: BTreeMap<ObjectId, PlotKey>,
    /// By the id of each [`Planted`], its layer unless it cannot grow.
    planted_layers: BTreeMap<ContentId, Option<usize>>,
    /// Plots of planted instances whose ground had not loaded when they were made.
    unsure: BTreeSet<PlotKey>,
    to_follow: BTreeSet<ObjectId>,
    arrived: Vec<(PlotKey, Plot)>,
    tidied: Duration,
}

impl VegetationStream {
    /// One that `draws` nothing loads no species and no details.
    pub fn new(manifest: &Manifest, index: VegetationIndex, limits: Limits, draws: bool) -> Self {
        let mut streamer = Streamer::default();
        streamer.set_limits(Pool::VEGETATION, limits);
        streamer.max_loads = 96;
        let mut stream = Self {
            streamer,
            layers: index.layers.iter().cloned().map(Arc::new).collect(),
            changed: BTreeSet::new(),
            unloaded: Vec::new(),
            faults: Vec::new(),
            reach_share: 1.0,
            grid: manifest.grid,
            baked: index.layers.clone().into(),
            index,
            draws,
            directories: QuickMap::default(),
            maps: QuickMap::default(),
            growings: BTreeMap::new(),
            estimates: QuickMap::default(),
            kept_share: 1.0,
            planned: None,
            planted: BTreeMap::new(),
            height_range: manifest.height_range,
            plots: BTreeMap::new(),
            planted_in: BTreeMap::new(),
            planted_layers: BTreeMap::new(),
            unsure: BTreeSet::new(),
            to_follow: BTreeSet::new(),
            arrived: Vec::new(),
            tidied: Duration::ZERO,
        };
        stream.kept_share = stream.share_that_fits();
        stream
    }

    /// Unloads what is not needed, and returns the loads to start, the most urgent first.
    pub fn request(&mut self, now: Duration, eyes: &[Eye], terrain: &Terrain) -> Vec<(Key, Load)> {
        let has_new_plan = self.plan(eyes, terrain);
        if !has_new_plan && self.streamer.missing() == 0 && now < self.tidied + TIDYING {
            return Vec::new();
        }
        let mut loads = Loads::default();
        self.streamer.update(now, &mut loads);
        self.tidied = now;
        for key in loads.unloaded {
            match key {
                Key::Directory(shelf, at) => drop(self.directories.remove(&(shelf, at))),
                Key::Species(..) => self.unloaded.push(key),
                Key::Maps(sector) => drop(self.maps.remove(&sector)),
                Key::Plot(layer, at) => {
                    self.arrived.retain(|(key, _)| *key != (layer, at));
                    self.changed.extend(self.plots.remove(&(layer, at)).map(|_| (layer, at)));
                }
            }
        }
        let started = loads.started.into_iter().filter_map(|key| {
            let load = self.load(key);
            load.is_none().then(|| self.streamer.cancelled(key));
            Some((key, load?))
        });
        started.collect()
    }

    /// Takes what has loaded. A plot is at hand from the next [`Self::follow`].
    pub fn loaded(&mut self, key: Key, loaded: Loaded) {
        self.streamer.loaded(key);
        match (key, loaded) {
            (Key::Plot(layer, at), Loaded::Plot(plot)) => {
                return self.arrived.push(((layer, at), plot));
            }
            (Key::Directory(shelf, at), Loaded::Directory(directory)) => {
                drop(self.directories.insert((shelf, at), directory))
            }
            (Key::Maps(sector), Loaded::Maps(maps)) => {
                drop(self.maps.insert(sector, Arc::new(maps)))
            }
            _ => return,
        }
        self.planned = None;
    }

    /// How many files and plants are wanted, within the budget and not yet in.
    pub fn missing(&self) -> usize {
        self.streamer.missing()
            + self.to_follow.len()
            + self.arrived.len()
            + usize::from(self.planned.is_none())
    }

    /// The kind and name of something that streams.
    pub fn describe(&self, key: Key) -> (&'static str, String) {
        let name = |layer: usize| {
            Some(self.layers[layer].name.as_str())
                .filter(|name| !name.is_empty())
                .unwrap_or("a planted DNA")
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

    /// How many instances are at hand.
    pub fn instances(&self) -> u64 {
        self.plots.values().map(|held| held.plot.instances.len() as u64).sum()
    }

    /// A plot, if it is at hand.
    pub fn held(&self, layer: usize, at: [i32; 2]) -> Option<&Held> {
        self.plots.get(&(layer, at))
    }

    /// Notes that a save has changed for some objects, or else for all that it names.
    pub fn note(&mut self, save: &Save, ids: Option<&[ObjectId]>) {
        match ids {
            Some(ids) => self.to_follow.extend(ids),
            None => self.to_follow.extend(save.records.keys().chain(self.planted_in.keys())),
        }
    }

    /// Brings the plots into line with a save and the stamps, of which `dirt` says what has changed.
    pub fn follow(
        &mut self,
        save: &Save,
        terrain: &Terrain,
        marks: &dyn MarkSource,
        dirt: &[Dirt],
    ) {
        let (felled_in, mut replanted) = self.follow_save(save);
        let is_known = |plants: &BTreeMap<ObjectId, Placement>| {
            plants.values().all(|plant| terrain.untouched().is_exact(plant.position.xz()))
        };
        replanted
            .extend(self.unsure.iter().filter(|key| self.planted.get(key).is_some_and(is_known)));
        for key in replanted {
            self.planted.retain(|other, plants| *other != key || !plants.is_empty());
            (self.planned, _, _) = (None, self.plots.remove(&key), self.unsure.remove(&key));
            self.changed.insert(key);
            if let Some(plants) = self.planted.get(&key) {
                self.unsure.extend((!is_known(plants)).then_some(key));
                self.arrived.push((
                    key,
                    planted_plot(&self.layers[key.0], plants, terrain, self.height_range),
                ));
            }
        }
        let mut stale: BTreeMap<PlotKey, Area> = BTreeMap::new();
        for (key, plot) in self.arrived.drain(..) {
            self.plots.insert(key, Held { plot: Arc::new(plot), cuts: Arc::default() });
            self.changed.insert(key);
            stale.insert(key, self.layers[key.0].area(key.1));
        }
        for &(layer, at) in self.plots.keys().take_while(|_| !felled_in.is_empty()) {
            let layer_at = &self.layers[layer];
            stale.extend(
                felled_in
                    .contains(&Address::new(layer_at, at, [0; 2]).plot)
                    .then(|| ((layer, at), layer_at.area(at))),
            );
        }
        for (index, layer) in self.layers.iter().enumerate().take_while(|_| !dirt.is_empty()) {
            let margin = f64::from(4.0 * layer.summary.radius());
            for dirt in dirt.iter().filter(|dirt| dirt.reshapes || !layer.is_detail) {
                let plots = layer.plots(dirt.area.grown(margin));
                let columns = self.plots.range((index, plots.first)..=(index, plots.last));
                for (&key, _) in columns.filter(|((_, at), _)| plots.contains(*at)) {
                    stale
                        .entry(key)
                        .and_modify(|area| *area = area.union(&dirt.area))
                        .or_insert(dirt.area);
                }
            }
        }
        for ((index, at), area) in stale {
            let (Some(held), layer) = (self.plots.get_mut(&(index, at)), &self.layers[index])
            else {
                continue;
            };
            let mut cuts = Cuts::clone(&held.cuts);
            cuts.update(layer, (at, &held.plot), area, marks, &save.felled(layer, at));
            if cuts != *held.cuts {
                held.cuts = Arc::new(cuts);
                self.changed.insert((index, at));
            }
        }
    }

    /// The addresses of the plots in which an id may have been felled or restored, and the plots whose plants have changed.
    fn follow_save(&mut self, save: &Save) -> (BTreeSet<u32>, BTreeSet<PlotKey>) {
        let (mut felled_in, mut replanted, mut new_dnas) = (BTreeSet::new(), BTreeSet::new(), 0);
        for id in std::mem::take(&mut self.to_follow) {
            felled_in.insert(Address::of(id).plot);
            let mut now = None;
            if let Fate::Planted(json, placement) = save.fate(id) {
                let content = ContentId::of(json.as_bytes());
                new_dnas += usize::from(!self.planted_layers.contains_key(&content));
                if new_dnas > NEW_DNAS_PER_UPDATE && !self.planted_layers.contains_key(&content) {
                    self.to_follow.insert(id);
                    continue;
                }
                let layer = *self.planted_layers.entry(content).or_insert_with(|| {
                    let (growing, layer) =
                        Planted::layer(json).map_err(|fault| self.faults.push(fault)).ok()?;
                    self.growings.insert(self.layers.len(), Arc::new(growing));
                    self.layers.push(Arc::new(layer));
                    Some(self.layers.len() - 1)
                });
                now = layer.map(|layer| {
                    ((layer, self.layers[layer].plot_at(placement.position.xz())), placement)
                });
            }
            if let Some(key) = self.planted_in.remove(&id) {
                self.planted.get_mut(&key).map(|plants| plants.remove(&id));
                replanted.insert(key);
            }
            if let Some((key, placement)) = now {
                self.planted.entry(key).or_default().insert(id, placement);
                self.planted_in.insert(id, key);
                replanted.insert(key);
            }
        }
        (felled_in, replanted)
    }

    /// The instances at hand whose feet are in `area`, but for details.
    pub fn standing(&self, area: Area, terrain: &Terrain) -> Vec<Standing> {
        let layers =
            self.layers.iter().enumerate().filter(|(_, layer)| {
                !layer.is_detail && area.size().cmpge(glam::DVec2::ZERO).all()
            });
        let each = layers.flat_map(|(index, layer)| {
            let plots = layer.plots(area);
            let held = self
                .plots
                .range((index, plots.first)..=(index, plots.last))
                .filter(move |((_, at), _)| plots.contains(*at));
            held.flat_map(move |(key, held)| {
                standing(
                    layer,
                    (key.1, &held.plot, &held.cuts),
                    self.planted.get(key),
                    area,
                    terrain,
                )
            })
        });
        each.collect()
    }
}

#[derive(Default)]
struct Loads {
    started: Vec<Key>,
    unloaded: Vec<Key>,
}

impl Backend<Key> for Loads {
    fn start(&mut self, key: Key) {
        self.started.push(key);
    }

    /// All are too quick to be worth it.
    fn cancel(&mut self, _: Key) {}

    fn create(&mut self, _: Key, _: u64) -> bool {
        true
    }

    fn unload(&mut self, key: Key) {
        self.unloaded.push(key);
    }
}
