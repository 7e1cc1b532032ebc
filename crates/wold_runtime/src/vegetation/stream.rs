//! Keeps the vegetation around some eyes, under a budget. It does no I/O and keeps no clock.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use wold_core::{ContentId, Error, Grid, ObjectId};
use wold_format::{Directory, Manifest, Shelf, VegetationIndex};
use wold_save::Save;
use wold_stream::{Limits, Pool, QuickMap, Streamer};
use wold_terrain::marks::{Dirt, MarkSource};
use wold_terrain::{Area, Terrain};
use wold_vegetation::species::{Growing, MAX_COARSENESS};
use wold_vegetation::{Address, Cuts, Eye, Layer, Plot, SectorMaps};

use super::garden::Garden;
use super::play::standing;
use super::stumps::neighbourhood;
use super::{Sowing, Standing, felled};
use crate::loads::Loads;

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
    /// The places of those that are felled, in order.
    felled: Arc<[[u16; 2]]>,
}

pub(super) type PlotKey = (usize, [i32; 2]);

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
    /// How much of the layers' reach the budget has room for.
    pub reach_share: f32,
    /// At most how many instances the plots that are wanted hold, loaded or not.
    pub wanted_instances: u64,
    pub(super) grid: Grid,
    pub(super) index: VegetationIndex,
    pub(super) baked: Arc<[Layer]>,
    pub(super) draws: bool,
    pub(super) directories: QuickMap<(Shelf, [i32; 2]), Directory>,
    pub(super) maps: QuickMap<[i32; 2], Arc<SectorMaps>>,
    pub(super) garden: Garden,
    /// The most instances that each plot which is scattered here may have.
    pub(super) estimates: QuickMap<PlotKey, u32>,
    /// The share of each plot's instances that the budget has room for.
    pub kept_share: f32,
    /// The eyes that the wanted were worked out for.
    pub(super) planned: Option<Vec<Eye>>,
    pub(super) plots: BTreeMap<PlotKey, Held>,
    pub(super) arrived: Vec<(PlotKey, Plot)>,
    /// Plots of an earlier bake, which show until their successors are in.
    pub(super) outgoing: BTreeSet<PlotKey>,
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
            reach_share: 1.0,
            wanted_instances: 0,
            grid: manifest.grid,
            baked: index.layers.clone().into(),
            index,
            draws,
            directories: QuickMap::default(),
            maps: QuickMap::default(),
            garden: Garden::new(manifest.height_range),
            estimates: QuickMap::default(),
            kept_share: 1.0,
            planned: None,
            plots: BTreeMap::new(),
            arrived: Vec::new(),
            outgoing: BTreeSet::new(),
            tidied: Duration::ZERO,
        };
        stream.kept_share = stream.share_that_fits();
        stream
    }

    /// Unloads what is not needed, and returns the loads to start, the most urgent first.
    pub fn request(&mut self, now: Duration, eyes: &[Eye], terrain: &Terrain) -> Vec<(Key, Load)> {
        let has_new_plan = self.plan(eyes, terrain);
        self.see_off();
        if !has_new_plan && self.streamer.missing() == 0 && now < self.tidied + TIDYING {
            return Vec::new();
        }
        let mut loads = Loads::<Key>::default();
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
                self.outgoing.remove(&(layer, at));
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
            + self.garden.to_follow.len()
            + self.arrived.len()
            + self.outgoing.len()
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
        self.garden.note(save, ids);
    }

    /// What could not be planted since the last call.
    pub fn take_faults(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.garden.faults)
    }

    /// Brings the plots into line with a save and the stamps, of which `dirt` says what has changed.
    pub fn follow(
        &mut self,
        save: &Save,
        (terrain, has_new_ground): (&Terrain, bool),
        marks: &dyn MarkSource,
        dirt: &[Dirt],
    ) {
        let felled_in: BTreeSet<u32> =
            self.garden.to_follow.iter().map(|&id| Address::of(id).plot).collect();
        let is_loaded = |layer: usize| {
            (0..=MAX_COARSENESS)
                .any(|coarseness| self.streamer.knows(Key::Species(layer, coarseness)))
        };
        for (key, plot) in
            self.garden.follow(save, &mut self.layers, (terrain, has_new_ground), is_loaded)
        {
            self.plots.remove(&key);
            self.changed.insert(key);
            self.arrived.extend(plot.map(|plot| (key, plot)));
            self.planned = None;
        }
        let mut stale: BTreeMap<PlotKey, Vec<Area>> = BTreeMap::new();
        for (key @ (index, at), plot) in self.arrived.drain(..) {
            let layer = &self.layers[index];
            let felled = felled(save, &self.baked, layer, at, &plot).into();
            self.plots.insert(key, Held { plot: Arc::new(plot), cuts: Arc::default(), felled });
            self.changed.insert(key);
            stale.insert(key, vec![layer.area(at)]);
        }
        for (&(index, at), held) in self.plots.iter_mut().take_while(|_| !felled_in.is_empty()) {
            if neighbourhood(at).any(|plot| felled_in.contains(&Address::plot_bits(plot))) {
                let layer = &self.layers[index];
                let felled = felled(save, &self.baked, layer, at, &held.plot);
                if *felled != *held.felled {
                    held.felled = felled.into();
                    stale.insert((index, at), vec![layer.area(at)]);
                }
            }
        }
        for (index, layer) in self.layers.iter().enumerate().take_while(|_| !dirt.is_empty()) {
            let margin = f64::from(4.0 * layer.summary.radius());
            for dirt in dirt.iter().filter(|dirt| dirt.reshapes || !layer.is_detail) {
                let plots = layer.plots(dirt.area.grown(margin));
                let columns = self.plots.range((index, plots.first)..=(index, plots.last));
                for (&key, _) in columns.filter(|((_, at), _)| plots.contains(*at)) {
                    let areas = stale.entry(key).or_default();
                    // A stamp that moves leaves two that overlap, one after the other.
                    match areas.last_mut().filter(|last| last.overlaps(&dirt.area)) {
                        Some(last) => *last = last.union(&dirt.area),
                        None => areas.push(dirt.area),
                    }
                }
            }
        }
        for ((index, at), areas) in stale {
            let (Some(held), layer) = (self.plots.get_mut(&(index, at)), &self.layers[index])
            else {
                continue;
            };
            let mut cuts = Cuts::clone(&held.cuts);
            cuts.update(layer, (at, &held.plot), &areas, marks, &held.felled);
            if cuts != *held.cuts {
                held.cuts = Arc::new(cuts);
                self.changed.insert((index, at));
            }
        }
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
                    self.garden.plots.get(key),
                    area,
                    terrain,
                )
            })
        });
        each.collect()
    }
}
