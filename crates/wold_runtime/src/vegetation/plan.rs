//! Which of a world's vegetation some eyes want, and how much of that fits the budget.
//!
//! Species get coarser until they fit their share of it. Plots that are too full for the rest are
//! thinned, all alike, and then the reach of every layer shrinks until what is wanted fits.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3Swizzles;
use wold_core::Rect;
use wold_format::{Directory, Entry, Shelf};
use wold_stream::{Cost, Pool, QuickMap, Request};
use wold_terrain::{Area, Terrain};
use wold_vegetation::species::MAX_COARSENESS;
use wold_vegetation::{Eye, Field, Layer, Plot, Ranges, Scatter};

use super::{Key, Load, Sowing, VegetationStream};

/// The most of the budget that the world's species take, unless even the coarsest need more.
const SPECIES_SHARE: f64 = 0.6;
/// The same for those that a game has planted, of which the least seen go without.
const PLANTED_SHARE: f64 = 0.2;
/// Below this many pixels a planted species gets coarser, and again at each half of that.
const FINEST_PIXELS: f64 = 64.0;
/// Eyes move this many metres before the wanted are worked out again. Plots load twice that early.
const STRIDE: f64 = 8.0;
/// What a plot takes besides its instances.
const PLOT_BYTES: u64 = 256;

/// What is wanted, each with its urgency and bytes. Urgency is distance as a share of reach, or below 0.
#[derive(Default)]
struct Wishes(QuickMap<Key, (f32, u64)>);

impl Wishes {
    fn add(&mut self, key: Key, urgency: f32, bytes: u64) {
        let wish = self.0.entry(key).or_insert((urgency, bytes));
        wish.0 = wish.0.min(urgency);
    }
}

impl VegetationStream {
    fn budget(&self) -> f64 {
        self.streamer.limits(Pool::VEGETATION).hard as f64
    }

    /// The least at which the world's species fit their share, and what they then take.
    fn coarseness(&self) -> (u32, u64) {
        let bytes = |coarseness: u32| {
            self.baked
                .iter()
                .filter(|_| self.draws)
                .map(|layer| layer.summary.bytes[coarseness as usize])
                .sum::<u64>()
        };
        let coarseness = (0..MAX_COARSENESS)
            .find(|&coarseness| bytes(coarseness) as f64 <= SPECIES_SHARE * self.budget())
            .unwrap_or(MAX_COARSENESS);
        (coarseness, bytes(coarseness))
    }

    /// The share of their instances at which the four plots of each layer around an eye take half of what species and maps leave.
    pub(super) fn share_that_fits(&self) -> f32 {
        let fullest = self.baked.iter().filter(|layer| self.draws || !layer.is_detail).map(
            |layer| match layer.is_stored {
                true => f64::from(layer.fullest_plot),
                false => f64::from(layer.density) * layer.plot_metres().powi(2),
            },
        );
        let needs_maps =
            self.baked.iter().any(|layer| !layer.is_stored && (self.draws || !layer.is_detail));
        let fixed = self.coarseness().1
            + if needs_maps { 4 * u64::from(self.index.largest_maps) } else { 0 };
        let room = ((self.budget() - fixed as f64) / 2.0).max(self.budget() / 16.0);
        (room / (4.0 * fullest.sum::<f64>() * Plot::INSTANCE_BYTES as f64).max(1.0)).clamp(0.0, 1.0)
            as f32
    }

    fn entry(&self, shelf: Shelf, at: [i32; 2]) -> Option<Entry> {
        self.directories.get(&(shelf, Directory::of(at)))?.0.get(&at).copied()
    }

    /// Wishes for the directories over some sectors or plots, and returns whether all are at hand.
    fn wish_directories(&self, shelf: Shelf, over: Rect, wishes: &mut Wishes) -> bool {
        let there = Directory::over(over)
            .points()
            .filter(|&at| self.index.directories.contains_key(&(shelf, at)));
        there.fold(true, |has_all, at| {
            wishes.add(Key::Directory(shelf, at), -2.0, Directory::BYTES);
            has_all && self.directories.contains_key(&(shelf, at))
        })
    }

    /// The maps that a plot is scattered from, if all are at hand.
    fn field(&self, layer: usize, at: [i32; 2]) -> Option<Field> {
        let area = Scatter::area(&self.baked, layer, at);
        let has = |sector: [i32; 2]| {
            self.maps.contains_key(&sector) || self.entry(Shelf::Maps, sector).is_none()
        };
        Field::sectors(&self.grid, area)
            .points()
            .all(has)
            .then(|| Field::new(&self.grid, area, |sector| self.maps.get(&sector).cloned()))
    }

    /// The most instances that a plot may have at hand, if that is known.
    fn most(&self, layer: usize, at: [i32; 2]) -> Option<u32> {
        let stored = self.entry(Shelf::Plots(layer), at).map_or(0, |entry| entry.size);
        let scattered =
            if self.baked[layer].is_stored { 0 } else { *self.estimates.get(&(layer, at))? };
        Some((f64::from(stored + scattered) * f64::from(self.kept_share)).ceil() as u32)
    }

    fn wish_plots(&mut self, index: usize, eye: &Eye, terrain: &Terrain, wishes: &mut Wishes) {
        let layer: Arc<Layer> = Arc::clone(&self.layers[index]);
        let (reach, beneath) =
            (f64::from(Ranges::loading_reach(&layer, eye.focal_pixels)), eye.position.xz());
        let altitude = terrain
            .untouched_height(terrain.nearest_inside(beneath))
            .map_or(0.0, |ground| eye.position.y - ground);
        if layer.is_detail && (!self.draws || reach == 0.0 || altitude > 2.0 * reach) {
            return;
        }
        let urgency = |at: [i32; 2]| {
            ((layer.area(at).distance(beneath) - 2.0 * STRIDE).max(0.0) / reach) as f32
        };
        let Some(plots) = layer
            .plots(Area::around(beneath, reach + 2.0 * STRIDE))
            .intersection(&layer.plots(terrain.area()))
        else {
            return;
        };
        let coarseness = self.coarseness().0;
        let mut has_directories = self.wish_directories(Shelf::Plots(index), plots, wishes);
        let sectors = |stream: &Self, at: [i32; 2]| {
            Field::sectors(&stream.grid, Scatter::area(&stream.baked, index, at))
        };
        if !layer.is_stored {
            has_directories &= self.wish_directories(
                Shelf::Maps,
                sectors(self, plots.first).union(&sectors(self, plots.last)),
                wishes,
            );
        }
        for (at, urgency) in plots
            .points()
            .map(|at| (at, urgency(at)))
            .filter(|&(_, urgency)| urgency < 1.0 && has_directories)
        {
            if !layer.is_stored {
                for (sector, entry) in sectors(self, at)
                    .points()
                    .filter_map(|sector| Some((sector, self.entry(Shelf::Maps, sector)?)))
                {
                    // Where little fits, trees that are stored come before maps for grass.
                    wishes.add(Key::Maps(sector), urgency + 1e-6, entry.size.into());
                }
                if !self.estimates.contains_key(&(index, at))
                    && let Some(field) = self.field(index, at)
                {
                    self.estimates
                        .insert((index, at), Scatter::new(&self.baked, &field, at).estimate(index));
                }
            }
            if let Some(most @ 1..) = self.most(index, at) {
                wishes.add(
                    Key::Plot(index, at),
                    urgency + if layer.is_stored { 0.0 } else { 2e-6 },
                    u64::from(most) * Plot::INSTANCE_BYTES + PLOT_BYTES,
                );
                if self.draws {
                    wishes.add(
                        Key::Species(index, coarseness),
                        -1.0,
                        layer.summary.bytes[coarseness as usize],
                    );
                }
            }
        }
    }

    /// Wishes for the species of the game's own plants. Those that look largest get the most.
    fn wish_planted(&self, eyes: &[Eye], wishes: &mut Wishes) {
        let mut largest: BTreeMap<usize, f64> = BTreeMap::new();
        for (&(layer, _), plants) in self.garden.plots.iter().filter(|_| self.draws) {
            let size = f64::from(self.layers[layer].summary.size());
            for (plant, eye) in
                plants.values().flat_map(|plant| eyes.iter().map(move |eye| (plant, eye)))
            {
                let away =
                    (plant.position.xz().distance(eye.position.xz()) - 2.0 * STRIDE).max(1.0);
                let pixels = largest.entry(layer).or_default();
                *pixels =
                    pixels.max(size * f64::from(plant.scale.y.abs() * eye.focal_pixels) / away);
            }
        }
        let mut seen: Vec<(usize, f64)> =
            largest.into_iter().filter(|&(_, pixels)| pixels >= 3.0).collect();
        seen.sort_by(|a, b| b.1.total_cmp(&a.1));
        let bytes =
            |layer: usize, coarseness: u32| self.layers[layer].summary.bytes[coarseness as usize];
        let mut room = (PLANTED_SHARE * self.budget()) as u64;
        seen.retain(|&(layer, _)| {
            room.checked_sub(bytes(layer, MAX_COARSENESS)).map(|left| room = left).is_some()
        });
        for (layer, pixels) in seen {
            room += bytes(layer, MAX_COARSENESS);
            // Each leaves half for those after it.
            let fits = |&coarseness: &u32| {
                pixels * f64::from(1 << coarseness) >= FINEST_PIXELS
                    && 2 * bytes(layer, coarseness) <= room
            };
            let coarseness = (0..MAX_COARSENESS).find(fits).unwrap_or(MAX_COARSENESS);
            room -= bytes(layer, coarseness);
            wishes.add(Key::Species(layer, coarseness), -1.0, bytes(layer, coarseness));
        }
    }

    /// Tells the streamer what is wanted, unless nothing has changed. Returns whether it did.
    pub(super) fn plan(&mut self, eyes: &[Eye], terrain: &Terrain) -> bool {
        let is_as_before = |old: &Vec<Eye>| {
            old.len() == eyes.len()
                && old.iter().zip(eyes).all(|(old, new)| {
                    old.position.distance(new.position) < STRIDE
                        && (old.focal_pixels - new.focal_pixels).abs() <= 0.02 * old.focal_pixels
                })
        };
        if self.planned.as_ref().is_some_and(is_as_before) {
            return false;
        }
        let mut wishes = Wishes::default();
        for (index, eye) in
            (0..self.baked.len()).flat_map(|index| eyes.iter().map(move |eye| (index, eye)))
        {
            self.wish_plots(index, eye, terrain, &mut wishes);
        }
        if self.estimates.len() > 4 * wishes.0.len() + 4096 {
            self.estimates.retain(|&(layer, at), _| wishes.0.contains_key(&Key::Plot(layer, at)));
        }
        self.wish_planted(eyes, &mut wishes);
        let mut wanted: Vec<(f32, Key, u64)> =
            wishes.0.into_iter().map(|(key, (urgency, bytes))| (urgency, key, bytes)).collect();
        wanted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut total = 0;
        let first_refused = wanted.iter().find(|wish| {
            total += wish.2;
            total as f64 > self.budget()
        });
        self.reach_share = first_refused.map_or(1.0, |wish| wish.0.clamp(0.05, 1.0));
        wanted.retain(|wish| wish.0 <= self.reach_share);
        let plots = wanted.iter().filter(|wish| matches!(wish.1, Key::Plot(..)));
        self.wanted_instances = plots.map(|wish| wish.2 / Plot::INSTANCE_BYTES).sum();
        let costs: QuickMap<Key, u64> =
            wanted.iter().map(|&(_, key, bytes)| (key, bytes)).collect();
        let requests = wanted.into_iter().map(|(_, key, _)| Request { key, is_optional: false });
        self.streamer.want(requests.collect(), |key| Cost {
            pool: Pool::VEGETATION,
            bytes: costs[&key],
            needs: Vec::new(),
        });
        self.planned = Some(eyes.to_vec());
        true
    }

    /// How to load something, unless what it needs has gone meanwhile.
    pub(super) fn load(&self, key: Key) -> Option<Load> {
        Some(match key {
            Key::Directory(shelf, at) => Load::File(*self.index.directories.get(&(shelf, at))?),
            Key::Species(layer, _) => self
                .garden
                .growings
                .get(&layer)
                .cloned()
                .map_or(Load::File(self.layers[layer].species), Load::Grow),
            Key::Maps(sector) => Load::File(self.entry(Shelf::Maps, sector)?.id),
            Key::Plot(layer, at) => {
                let field =
                    if self.baked[layer].is_stored { None } else { Some(self.field(layer, at)?) };
                let sowing = Sowing {
                    layers: Arc::clone(&self.baked),
                    layer,
                    at,
                    field,
                    most: self.most(layer, at)? as usize,
                };
                Load::Sow(self.entry(Shelf::Plots(layer), at).map(|entry| entry.id), sowing)
            }
        })
    }
}
