//! The vegetation of a baked world, read as queries need it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::{DVec2, Vec3Swizzles};
use quick_cache::sync::Cache;
use wold_core::{ContentId, ObjectId, Placement, Result};
use wold_format::{
    BakedFile, DirectoryEntry, DirectoryKind, FileKind, VegetationCellFile, VegetationDirectory,
    VegetationIndex, sections,
};
use wold_runtime::vegetation::{
    CellBuilder, CellView, Standing, felled_places, planted_cell, planted_layer,
};
use wold_terrain::Area;
use wold_vegetation::{
    CellChanges, InstanceAddress, PackedMaps, ProbabilityField, Scatter, SectorMaps,
    VegetationCell, VegetationLayer,
};

use crate::BakedWorld;
use crate::ground::get_or_load;

const CACHED_FILES: usize = 128;
/// A sector's probability maps are much larger than the other files.
const CACHED_MAPS: usize = 32;
/// Metres by which an instance may lie from where it was planted, since its place is quantised.
const PLANTING_TOLERANCE: f64 = 0.1;

/// The vegetation files that a [`BakedWorld`] has read lately.
#[derive(Debug)]
pub(crate) struct VegetationCache {
    index: OnceLock<LoadedIndex>,
    directories: Cache<ContentId, Arc<VegetationDirectory>>,
    maps: Cache<ContentId, Arc<SectorMaps>>,
    /// By the index of their layer, and their place.
    cells: Cache<(usize, [i32; 2]), Arc<VegetationCell>>,
    /// The layer of each planted DNA, by the id of its JSON. `None` stands for one that cannot grow.
    planted_layers: Cache<ContentId, Option<Arc<VegetationLayer>>>,
}

/// A vegetation index whose layers can be shared.
#[derive(Debug)]
struct LoadedIndex {
    layers: Arc<[VegetationLayer]>,
    directories: BTreeMap<(DirectoryKind, [i32; 2]), ContentId>,
}

impl Default for VegetationCache {
    fn default() -> Self {
        Self {
            index: OnceLock::new(),
            directories: Cache::new(CACHED_FILES),
            maps: Cache::new(CACHED_MAPS),
            cells: Cache::new(CACHED_FILES),
            planted_layers: Cache::new(CACHED_FILES),
        }
    }
}

impl BakedWorld {
    /// The trees, bushes and rocks whose feet are in `area`, as stamps and the game have left them.
    pub fn vegetation(&self, area: Area) -> Result<Vec<Standing>> {
        let terrain = self.terrain();
        let area = Area {
            low: area.low.max(terrain.area().low),
            high: area.high.min(terrain.area().high),
        };
        let mut found = Vec::new();

        for (index, layer) in self.vegetation_layers()?.iter().enumerate() {
            if layer.is_detail {
                continue;
            }
            for at in layer.cells_in(area).points() {
                let cell = self.vegetation_cell(index, at)?;
                found.extend(self.instances_in_cell(layer, at, &cell, None, area)?);
            }
        }

        for (id, record) in self.save().records() {
            let Some((json, placement)) = record.planted() else { continue };
            let position = placement.position.xz();
            if area.grown(PLANTING_TOLERANCE).distance(position) != 0.0 {
                continue;
            }
            // One player's bad DNA must not hide the forest.
            let Some(layer) = self.planted_layer(json) else { continue };
            let plants = BTreeMap::from([(id, placement)]);
            let cell = planted_cell(&layer, &plants, &terrain, self.manifest().height_range);
            let at = layer.cell_at(position);
            found.extend(self.instances_in_cell(&layer, at, &cell, Some(&plants), area)?);
        }
        Ok(found)
    }

    /// Where the bake has the tree, bush or rock with an id, whether it still stands or not.
    ///
    /// It is `None` for an id that is no baked instance's. That of a tree which a later bake has moved is one.
    pub fn instance_position(&self, id: ObjectId) -> Result<Option<DVec2>> {
        let address = InstanceAddress::of(id);
        for (index, at) in self.cells_of(address)? {
            let cell = self.vegetation_cell(index, at)?;
            if cell.instances.iter().any(|instance| instance.place == address.place) {
                return Ok(Some(self.vegetation_layers()?[index].position(at, address.place)));
            }
        }
        Ok(None)
    }

    /// Where a tree with an id would stand, if the id can be one of this world's trees. It reads no cell.
    pub fn instance_place(&self, id: ObjectId) -> Result<Option<DVec2>> {
        let address = InstanceAddress::of(id);
        let Some(&(index, at)) = self.cells_of(address)?.first() else { return Ok(None) };
        Ok(Some(self.vegetation_layers()?[index].position(at, address.place)))
    }

    /// The index of each layer that an address can be in, with the cell that it names there.
    fn cells_of(&self, address: InstanceAddress) -> Result<Vec<(usize, [i32; 2])>> {
        let world = self.terrain().area();
        let mut cells = Vec::new();
        for (index, layer) in self.vegetation_layers()?.iter().enumerate() {
            if !layer.is_detail && address.is_of(layer) {
                cells.extend(address.cells_within(layer.cells_in(world)).map(|at| (index, at)));
            }
        }
        Ok(cells)
    }

    /// The world's vegetation layers.
    pub fn vegetation_layers(&self) -> Result<&[VegetationLayer]> {
        Ok(&self.vegetation_index()?.layers)
    }

    /// Reads the file `id`, which holds a sector's probability maps.
    pub fn maps(&self, id: ContentId) -> Result<Arc<SectorMaps>> {
        self.vegetation.maps.get_or_insert_with(&id, || {
            let maps = self.read::<PackedMaps>(id)?.unpack().map_err(|error| {
                PackedMaps::FORMAT.damaged(&self.folder().join(FileKind::Maps.path(id)), error)
            })?;
            Ok(Arc::new(maps))
        })
    }

    /// The probability maps over an area.
    pub fn probability_field(&self, area: Area) -> Result<ProbabilityField> {
        let grid = &self.manifest().grid;
        let mut maps = BTreeMap::new();
        for sector in ProbabilityField::sectors(grid, area).points() {
            if let Some(entry) = self.directory_entry(DirectoryKind::Maps, sector)? {
                maps.insert(sector, self.maps(entry.id)?);
            }
        }
        Ok(ProbabilityField::new(grid, area, |sector| maps.get(&sector).cloned()))
    }

    /// The instances of the layer with an index in the cell `at`, before stamps and players.
    pub fn vegetation_cell(&self, layer: usize, at: [i32; 2]) -> Result<Arc<VegetationCell>> {
        let load = || self.load_cell(layer, at).map(Arc::new);
        self.vegetation.cells.get_or_insert_with(&(layer, at), load)
    }

    /// Reads a stored cell, or scatters one from its probability maps.
    fn load_cell(&self, layer: usize, at: [i32; 2]) -> Result<VegetationCell> {
        let layers = Arc::clone(&self.vegetation_index()?.layers);
        let entry = self.directory_entry(DirectoryKind::Cells(layer), at)?;
        let mut field = None;
        if !layers[layer].is_stored {
            field = Some(self.probability_field(Scatter::area(&layers, layer, at))?);
        } else if entry.is_none() {
            return Ok(VegetationCell::default());
        }
        let mut path = self.folder().to_owned();
        let mut file: Option<VegetationCellFile> = None;
        if let Some(entry) = entry {
            path.push(FileKind::Cell.path(entry.id));
            file = Some(self.read(entry.id)?);
        }
        CellBuilder { layers, layer, at, field, max_instances: usize::MAX }.build(file, &path)
    }

    /// The instances of a cell that stamps and players have left standing in `area`.
    ///
    /// `plants` has their ids, if the game planted them.
    fn instances_in_cell(
        &self,
        layer: &VegetationLayer,
        at: [i32; 2],
        cell: &VegetationCell,
        plants: Option<&BTreeMap<ObjectId, Placement>>,
        area: Area,
    ) -> Result<Vec<Standing>> {
        let felled = felled_places(self.save(), self.vegetation_layers()?, layer, at, cell);
        let mut changes = CellChanges::default();
        changes.update(layer, (at, cell), &[area], self, &felled);
        let view = CellView { layer, at, cell, changes: &changes, plants };
        Ok(view.instances_in(area, &self.terrain()))
    }

    /// The layer for a planted DNA, given as JSON, unless it cannot grow.
    fn planted_layer(&self, json: &str) -> Option<Arc<VegetationLayer>> {
        get_or_load(&self.vegetation.planted_layers, ContentId::of(json.as_bytes()), || {
            let (_, layer) = planted_layer(json).ok()?;
            Some(Arc::new(layer))
        })
    }

    /// The index of the vegetation, which is read on first use. A failure is not remembered.
    fn vegetation_index(&self) -> Result<&LoadedIndex> {
        if let Some(index) = self.vegetation.index.get() {
            return Ok(index);
        }
        let index = match self.manifest().section(sections::VEGETATION) {
            Some(id) => self.read(id)?,
            None => VegetationIndex::default(),
        };
        let loaded = LoadedIndex { layers: index.layers.into(), directories: index.directories };
        Ok(self.vegetation.index.get_or_init(|| loaded))
    }

    /// The file of a sector's maps or of a layer's cell, if anything is stored there.
    fn directory_entry(
        &self,
        listed: DirectoryKind,
        at: [i32; 2],
    ) -> Result<Option<DirectoryEntry>> {
        let directories = &self.vegetation_index()?.directories;
        let Some(&id) = directories.get(&(listed, VegetationDirectory::containing(at))) else {
            return Ok(None);
        };
        let load = || self.read(id).map(Arc::new);
        let directory = self.vegetation.directories.get_or_insert_with(&id, load)?;
        Ok(directory.0.get(&at).copied())
    }
}
