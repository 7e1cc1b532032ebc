//! Which of a world's vegetation some eyes want, and how much of that fits the budget.
//!
//! Species get coarser until they fit their share of it. Cells that are too full for the rest are
//! thinned, all alike, and then the draw distance of every layer shrinks until what is wanted fits.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3Swizzles;
use wold_core::Rect;
use wold_format::{DirectoryEntry, DirectoryKind, VegetationDirectory};
use wold_stream::{Cost, Pool, QuickMap, Request};
use wold_terrain::{Area, Terrain};
use wold_vegetation::species::MAX_COARSENESS;
use wold_vegetation::{
    LodRanges, ProbabilityField, Scatter, VegetationCell, VegetationLayer, VegetationViewer,
};

use super::{CellBuilder, VegetationKey, VegetationLoad, VegetationStream};

/// The largest share of the budget that the world's species take, unless even the coarsest need more.
const SPECIES_SHARE: f64 = 0.6;
/// The largest share of the budget that a game's planted species take. The least seen go without.
const PLANTED_SHARE: f64 = 0.2;
/// Below this many pixels a planted species gets coarser, and again at each half of that.
const FINEST_PIXELS: f64 = 64.0;
/// A planted species that looks smaller than this many pixels is not loaded.
const MIN_PIXELS: f64 = 3.0;
/// Eyes move this many metres before the wanted files are worked out again.
const REPLAN_DISTANCE: f64 = 8.0;
/// A zoom by this share of the focal length has the wanted files worked out again.
const REPLAN_ZOOM: f32 = 0.02;
/// Cells load this many metres before they are needed.
const LOAD_MARGIN: f64 = 2.0 * REPLAN_DISTANCE;
/// The draw distance never shrinks below this share, however small the budget.
const MIN_DISTANCE_SHARE: f32 = 0.05;
/// The bytes that a cell takes besides its instances.
const CELL_BYTES: u64 = 256;
/// Estimates for cells that are not wanted are kept until there are this many to spare.
const SPARE_ESTIMATES: usize = 4096;

/// The load order of directories, which come before all else.
const DIRECTORY_ORDER: f32 = -2.0;
/// The load order of species, which come before any cell.
const SPECIES_ORDER: f32 = -1.0;
/// What is added to the load order of maps, so that where little fits, stored trees come before grass.
const MAPS_ORDER_BIAS: f32 = 1e-6;
/// What is added to the load order of a scattered cell, so that it comes after its maps.
const SCATTERED_ORDER_BIAS: f32 = 2e-6;

/// Something that an eye wants loaded.
#[derive(Clone, Copy)]
struct Wanted {
    key: VegetationKey,
    /// Lower loads first. For maps and cells, it is their distance as a share of the draw distance.
    order: f32,
    bytes: u64,
}

/// All that the eyes want, each once.
#[derive(Default)]
struct WantedSet(QuickMap<VegetationKey, Wanted>);

impl WantedSet {
    /// Adds something. If it is wanted already, the earlier of the two orders counts.
    fn add(&mut self, key: VegetationKey, order: f32, bytes: u64) {
        let wanted = self.0.entry(key).or_insert(Wanted { key, order, bytes });
        wanted.order = wanted.order.min(order);
    }

    fn contains(&self, key: VegetationKey) -> bool {
        self.0.contains_key(&key)
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn into_load_order(self) -> Vec<Wanted> {
        let mut wanted: Vec<Wanted> = self.0.into_values().collect();
        wanted.sort_unstable_by(|a, b| a.order.total_cmp(&b.order).then(a.key.cmp(&b.key)));
        wanted
    }
}

/// The bytes that a layer's meshes and textures take at a coarseness.
fn species_bytes(layer: &VegetationLayer, coarseness: u32) -> u64 {
    layer.summary.bytes[coarseness as usize]
}

impl VegetationStream {
    /// Whether every eye is about where it was at the last plan, with about the same zoom.
    pub(super) fn is_planned_for(&self, eyes: &[VegetationViewer]) -> bool {
        let Some(planned) = &self.planned_eyes else { return false };
        let is_alike = |(old, new): (&VegetationViewer, &VegetationViewer)| {
            old.position.distance(new.position) < REPLAN_DISTANCE
                && (old.focal_pixels - new.focal_pixels).abs() <= REPLAN_ZOOM * old.focal_pixels
        };
        planned.len() == eyes.len() && planned.iter().zip(eyes).all(is_alike)
    }

    /// Tells the streamer what `eyes` want, as far as that fits the budget.
    pub(super) fn plan(&mut self, eyes: &[VegetationViewer], terrain: &Terrain) {
        let mut wanted = WantedSet::default();
        for layer in 0..self.baked_layers.len() {
            for eye in eyes {
                self.want_layer(layer, eye, terrain, &mut wanted);
            }
        }
        if self.estimates.len() > 4 * wanted.len() + SPARE_ESTIMATES {
            self.estimates
                .retain(|&(layer, at), _| wanted.contains(VegetationKey::Cell(layer, at)));
        }
        if self.draws {
            self.want_planted_species(eyes, &mut wanted);
        }

        let mut wanted = wanted.into_load_order();
        self.distance_share = self.distance_that_fits(&wanted);
        wanted.retain(|item| item.order <= self.distance_share);

        let cells = wanted.iter().filter(|item| matches!(item.key, VegetationKey::Cell(..)));
        self.wanted_instances = cells.map(|cell| cell.bytes / VegetationCell::INSTANCE_BYTES).sum();
        let bytes: QuickMap<VegetationKey, u64> =
            wanted.iter().map(|item| (item.key, item.bytes)).collect();
        let requests = wanted.iter().map(|item| Request { key: item.key, is_optional: false });
        self.streamer.want(requests.collect(), |key| Cost {
            pool: Pool::VEGETATION,
            bytes: bytes[&key],
            needs: Vec::new(),
        });
        self.planned_eyes = Some(eyes.to_vec());
    }

    /// The hard limit of the vegetation's pool, in bytes.
    fn budget(&self) -> f64 {
        self.streamer.limits(Pool::VEGETATION).hard as f64
    }

    /// The share of the draw distance at which the budget runs out, for `wanted` in the order of loading.
    fn distance_that_fits(&self, wanted: &[Wanted]) -> f32 {
        let budget = self.budget();
        let mut total = 0;
        for item in wanted {
            total += item.bytes;
            if total as f64 > budget {
                return item.order.clamp(MIN_DISTANCE_SHARE, 1.0);
            }
        }
        1.0
    }

    /// The bytes that all of the world's species take at a coarseness.
    fn all_species_bytes(&self, coarseness: u32) -> u64 {
        if !self.draws {
            return 0;
        }
        self.baked_layers.iter().map(|layer| species_bytes(layer, coarseness)).sum()
    }

    /// The least coarseness at which the world's species fit their share of the budget.
    fn coarseness(&self) -> u32 {
        let room = SPECIES_SHARE * self.budget();
        (0..MAX_COARSENESS)
            .find(|&coarseness| self.all_species_bytes(coarseness) as f64 <= room)
            .unwrap_or(MAX_COARSENESS)
    }

    /// The share of their instances at which the four cells of each layer around an eye take half of what species and maps leave.
    pub(super) fn density_that_fits(&self) -> f32 {
        let layers = || self.baked_layers.iter().filter(|layer| self.draws || !layer.is_detail);
        let fullest_cell = |layer: &VegetationLayer| {
            if layer.is_stored {
                f64::from(layer.fullest_cell)
            } else {
                f64::from(layer.density) * layer.cell_metres().powi(2)
            }
        };
        let instances: f64 = layers().map(fullest_cell).sum();
        let cell_bytes = 4.0 * instances * VegetationCell::INSTANCE_BYTES as f64;

        let mut fixed_bytes = self.all_species_bytes(self.coarseness());
        if layers().any(|layer| !layer.is_stored) {
            fixed_bytes += 4 * u64::from(self.index.largest_maps);
        }
        // Cells get a sixteenth of the budget even where the rest would take it all.
        let room = ((self.budget() - fixed_bytes as f64) / 2.0).max(self.budget() / 16.0);
        (room / cell_bytes.max(1.0)).clamp(0.0, 1.0) as f32
    }

    /// The file of a sector's maps or of a layer's cell, if its directory is loaded and lists one.
    fn directory_entry(&self, listed: DirectoryKind, at: [i32; 2]) -> Option<DirectoryEntry> {
        let VegetationDirectory(entries) =
            self.directories.get(&(listed, VegetationDirectory::containing(at)))?;
        entries.get(&at).copied()
    }

    /// The sectors whose maps a layer's cell is scattered from.
    pub(super) fn sectors_beneath(&self, layer: usize, at: [i32; 2]) -> Rect {
        ProbabilityField::sectors(&self.grid, Scatter::area(&self.baked_layers, layer, at))
    }

    /// The probability maps that a layer's cell is scattered from, if all are loaded.
    fn probability_field(&self, layer: usize, at: [i32; 2]) -> Option<ProbabilityField> {
        let is_ready = |sector: [i32; 2]| {
            self.maps.contains_key(&sector)
                || self.directory_entry(DirectoryKind::Maps, sector).is_none()
        };
        if !self.sectors_beneath(layer, at).points().all(is_ready) {
            return None;
        }
        let area = Scatter::area(&self.baked_layers, layer, at);
        Some(ProbabilityField::new(&self.grid, area, |sector| self.maps.get(&sector).cloned()))
    }

    /// The most instances that a layer's cell may have in memory, if that is known yet.
    fn max_instances(&self, layer: usize, at: [i32; 2]) -> Option<u32> {
        let mut count =
            self.directory_entry(DirectoryKind::Cells(layer), at).map_or(0, |entry| entry.size);
        if !self.baked_layers[layer].is_stored {
            count += self.estimates.get(&(layer, at))?;
        }
        Some((f64::from(count) * f64::from(self.density_share)).ceil() as u32)
    }

    /// Adds the directories over some sectors or cells, and returns whether all are loaded.
    fn want_directories(&self, listed: DirectoryKind, over: Rect, wanted: &mut WantedSet) -> bool {
        let mut has_all = true;
        for at in VegetationDirectory::covering(over).points() {
            if self.index.directories.contains_key(&(listed, at)) {
                wanted.add(
                    VegetationKey::Directory(listed, at),
                    DIRECTORY_ORDER,
                    VegetationDirectory::BYTES,
                );
                has_all &= self.directories.contains_key(&(listed, at));
            }
        }
        has_all
    }

    /// Adds what an eye wants of the baked layer with an index: its directories, and then its maps, cells and species.
    fn want_layer(
        &mut self,
        index: usize,
        eye: &VegetationViewer,
        terrain: &Terrain,
        wanted: &mut WantedSet,
    ) {
        let layer = Arc::clone(&self.layers[index]);
        let reach = f64::from(LodRanges::loading_distance(&layer, eye.focal_pixels));
        let beneath = eye.position.xz();
        let ground = terrain.untouched_height(terrain.nearest_inside(beneath));
        let altitude = ground.map_or(0.0, |ground| eye.position.y - ground);
        if layer.is_detail && (!self.draws || reach == 0.0 || altitude > 2.0 * reach) {
            return;
        }
        let in_reach = layer.cells_in(Area::around(beneath, reach + LOAD_MARGIN));
        let Some(cells) = in_reach.intersection(&layer.cells_in(terrain.area())) else { return };

        let mut has_directories = self.want_directories(DirectoryKind::Cells(index), cells, wanted);
        if !layer.is_stored {
            let first = self.sectors_beneath(index, cells.first);
            let last = self.sectors_beneath(index, cells.last);
            has_directories &=
                self.want_directories(DirectoryKind::Maps, first.union(&last), wanted);
        }
        if !has_directories {
            return;
        }

        let coarseness = self.coarseness();
        let bias = if layer.is_stored { 0.0 } else { SCATTERED_ORDER_BIAS };
        for at in cells.points() {
            let order = ((layer.area(at).distance(beneath) - LOAD_MARGIN).max(0.0) / reach) as f32;
            if order.is_nan() || order >= 1.0 {
                continue;
            }
            if !layer.is_stored {
                self.want_maps(index, at, order, wanted);
                self.estimate_instances(index, at);
            }
            let Some(instances @ 1..) = self.max_instances(index, at) else { continue };
            let bytes = u64::from(instances) * VegetationCell::INSTANCE_BYTES + CELL_BYTES;
            wanted.add(VegetationKey::Cell(index, at), order + bias, bytes);
            if self.draws {
                let bytes = species_bytes(&layer, coarseness);
                wanted.add(VegetationKey::Species(index, coarseness), SPECIES_ORDER, bytes);
            }
        }
    }

    /// Adds the maps that a layer's cell is scattered from.
    fn want_maps(&self, layer: usize, at: [i32; 2], order: f32, wanted: &mut WantedSet) {
        for sector in self.sectors_beneath(layer, at).points() {
            if let Some(entry) = self.directory_entry(DirectoryKind::Maps, sector) {
                wanted.add(VegetationKey::Maps(sector), order + MAPS_ORDER_BIAS, entry.size.into());
            }
        }
    }

    /// Estimates how many instances a scattered cell will have, once its maps are loaded.
    fn estimate_instances(&mut self, layer: usize, at: [i32; 2]) {
        if !self.estimates.contains_key(&(layer, at))
            && let Some(field) = self.probability_field(layer, at)
        {
            let estimate = Scatter::new(&self.baked_layers, &field, at).estimate(layer);
            self.estimates.insert((layer, at), estimate);
        }
    }

    /// Each planted layer that can be seen, with the pixels that its largest plant spans. The largest come first.
    fn planted_layers_by_size(&self, eyes: &[VegetationViewer]) -> Vec<(usize, f64)> {
        let mut largest: BTreeMap<usize, f64> = BTreeMap::new();
        for (&(layer, _), plants) in &self.planted.cells {
            let size = f64::from(self.layers[layer].summary.size());
            for plant in plants.values() {
                for eye in eyes {
                    let distance = plant.position.xz().distance(eye.position.xz());
                    let distance = (distance - LOAD_MARGIN).max(1.0);
                    let pixels =
                        size * f64::from(plant.scale.y.abs() * eye.focal_pixels) / distance;
                    let most = largest.entry(layer).or_default();
                    *most = most.max(pixels);
                }
            }
        }
        let mut visible: Vec<(usize, f64)> =
            largest.into_iter().filter(|&(_, pixels)| pixels >= MIN_PIXELS).collect();
        visible.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        visible
    }

    /// Adds the species of the game's own plants. Those that look largest get the most memory.
    fn want_planted_species(&self, eyes: &[VegetationViewer], wanted: &mut WantedSet) {
        // First, as many as possible get room for their coarsest version.
        let mut room = (PLANTED_SHARE * self.budget()) as u64;
        let mut admitted = Vec::new();
        for (index, pixels) in self.planted_layers_by_size(eyes) {
            let coarsest = species_bytes(&self.layers[index], MAX_COARSENESS);
            if coarsest <= room {
                room -= coarsest;
                admitted.push((index, pixels));
            }
        }

        // Then each in turn is made finer, leaving half of the room for those after it.
        for (index, pixels) in admitted {
            let layer = &self.layers[index];
            room += species_bytes(layer, MAX_COARSENESS);
            let fits = |&coarseness: &u32| {
                pixels * f64::from(1 << coarseness) >= FINEST_PIXELS
                    && 2 * species_bytes(layer, coarseness) <= room
            };
            let coarseness = (0..MAX_COARSENESS).find(fits).unwrap_or(MAX_COARSENESS);
            let bytes = species_bytes(layer, coarseness);
            room -= bytes;
            wanted.add(VegetationKey::Species(index, coarseness), SPECIES_ORDER, bytes);
        }
    }

    /// How to load something, unless what it needs has gone meanwhile.
    pub(super) fn load_for(&self, key: VegetationKey) -> Option<VegetationLoad> {
        match key {
            VegetationKey::Directory(listed, at) => {
                Some(VegetationLoad::File(*self.index.directories.get(&(listed, at))?))
            }
            VegetationKey::Species(layer, _) => match self.planted.species.get(&layer) {
                Some(growing) => Some(VegetationLoad::Grow(Arc::clone(growing))),
                None => Some(VegetationLoad::File(self.layers[layer].species)),
            },
            VegetationKey::Maps(sector) => {
                Some(VegetationLoad::File(self.directory_entry(DirectoryKind::Maps, sector)?.id))
            }
            VegetationKey::Cell(layer, at) => {
                let mut field = None;
                if !self.baked_layers[layer].is_stored {
                    field = Some(self.probability_field(layer, at)?);
                }
                let most = self.max_instances(layer, at)? as usize;
                let layers = Arc::clone(&self.baked_layers);
                let file =
                    self.directory_entry(DirectoryKind::Cells(layer), at).map(|entry| entry.id);
                Some(VegetationLoad::BuildCell(
                    file,
                    CellBuilder { layers, layer, at, field, max_instances: most },
                ))
            }
        }
    }
}
