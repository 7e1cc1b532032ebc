//! Bakes vegetation: its species, and the cells that its probability maps give. The maps are made with the tiles.

mod cells;
mod level_edits;
mod model;
mod model_textures;
mod plantings;
mod species;

pub(crate) use self::plantings::switched_detail_error;

use std::collections::BTreeMap;

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{Condition, ContentId, Error, Grid, ObjectId, Result, noise};
use wold_format::{
    DirectoryEntry, DirectoryKind, Section, VegetationDirectory, VegetationIndex, sections,
};
use wold_mesh::from_srgb;
use wold_source::layers::Layers;
use wold_source::{Fingerprints, SourceWorld, Vegetation};
use wold_vegetation::{Crowns, LodRanges, VegetationLayer};

use self::cells::CellEntries;
use self::plantings::LayerPlanting;
use self::species::{SpeciesEntry, SpeciesSource};
use crate::cache::Offer;
use crate::inputs::BakeInputs;
use crate::store::{Store, StoredFile};
use crate::tiles::TileEntries;
use crate::{BakeContext, BakeStep};

/// With samples this many metres apart or more, a world is too wide to store its trees.
const MAX_STORED_SPACING: f64 = 10.0;
/// What multiplies a leafy plant's colour at full tint, unless its layer has `colors`.
const DRY_LEAF_GAIN: Vec3 = Vec3::new(1.55, 1.15, 0.9);
/// What multiplies a rock's colour at full tint, unless its layer has `colors`.
const WEATHERED_ROCK_GAIN: Vec3 = Vec3::new(1.3, 1.1, 0.85);

/// The index's entries for vegetation: what a bake made of it, and from what.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct VegetationEntries {
    /// The species, by the hash of their inputs.
    species: BTreeMap<ContentId, SpeciesEntry>,
    cells: CellEntries,
}

impl VegetationEntries {
    /// Every file that the entries name.
    pub(crate) fn files(&self) -> impl Iterator<Item = StoredFile> {
        let cells = self.cells.values().flat_map(|entry| &entry.layers).map(|cell| cell.file);
        self.species.values().map(|species| species.file).chain(cells)
    }

    /// Takes over some `newer` entries, in place of any for the same things.
    pub(crate) fn absorb(&mut self, newer: Self) {
        self.species.extend(newer.species);
        self.cells.extend(newer.cells);
    }

    /// Each entry that is worth sharing with other machines.
    pub(crate) fn offers(&self) -> impl Iterator<Item = Offer> {
        let species = self.species.iter().map(|(&hash, species)| Offer::new(hash, species));
        species.chain(self.cells.values().map(|cells| Offer::new(cells.input_hash, cells)))
    }

    /// Each condition that some instances of a cell depend on, with their ids.
    pub(crate) fn switched_plants(&self) -> impl Iterator<Item = &(Condition, Vec<ObjectId>)> {
        self.cells.values().flat_map(|entry| &entry.switched)
    }
}

/// A world's vegetation layers with their species baked, ready to be scattered.
pub(crate) struct VegetationStep {
    layers: Vec<VegetationLayer>,
    species: BTreeMap<ContentId, SpeciesEntry>,
    plantings: Vec<LayerPlanting>,
}

impl VegetationStep {
    /// Bakes each species that the last bake lacks. Layers that are alike share one.
    pub(crate) fn bake_species(inputs: &BakeInputs, store: &Store) -> Result<Self> {
        let world = inputs.world;
        let plantings =
            plantings::gather(world, inputs.layers).map_err(|mut errors| errors.swap_remove(0))?;
        let sources: Vec<SpeciesSource> = (0..world.vegetation().len())
            .map(|index| SpeciesSource::read(world, index, inputs.fingerprints))
            .collect::<Result<_>>()?;

        let distinct: BTreeMap<ContentId, &SpeciesSource> =
            sources.iter().map(|source| (source.input_hash, source)).collect();
        let old = &inputs.old.vegetation.species;
        // All outcomes are gathered first, so that the same error is reported on any thread count.
        let outcomes: Vec<Result<_>> = distinct
            .into_par_iter()
            .map(|(hash, source)| Ok((hash, source.bake(store, old.get(&hash))?)))
            .collect();
        let species: BTreeMap<ContentId, SpeciesEntry> =
            outcomes.into_iter().collect::<Result<_>>()?;

        let mut layers = Vec::new();
        for (written, source) in world.vegetation().iter().zip(&sources) {
            let layer = baked_layer(world, written, &species[&source.input_hash]);
            layers.push(VegetationLayer { seasons: source.seasons(), ..layer });
        }
        Ok(Self { layers, species, plantings })
    }

    /// The layers whose crowns colour and shade the far ground.
    pub(crate) fn canopies(&self) -> Vec<Crowns> {
        let layers = self.layers.iter().enumerate();
        layers.filter_map(|(index, layer)| Crowns::of(index, layer)).collect()
    }

    /// The index's entries for the species, with no cells.
    pub(crate) fn species_entries(&self) -> VegetationEntries {
        VegetationEntries { species: self.species.clone(), cells: CellEntries::new() }
    }

    /// The metres within which a lens with `focal_pixels` needs the cells or the maps of any layer.
    pub(crate) fn loading_distance(&self, focal_pixels: f32) -> f64 {
        let distances =
            self.layers.iter().map(|layer| LodRanges::loading_distance(layer, focal_pixels));
        distances.fold(0.0, f32::max).into()
    }

    /// The hash of the layers' settings that decide where instances stand.
    pub(crate) fn scattering_hash(&self) -> ContentId {
        cells::scattering_hash(&self.layers)
    }

    /// Whether the cells in `old` were scattered as these layers would be.
    pub(crate) fn scatters_like(&self, old: &VegetationEntries, grid: &Grid) -> bool {
        let settings_hash = cells::settings_hash(&self.layers, grid);
        let lacks_cells = old.cells.is_empty() && self.layers.iter().any(|layer| layer.is_stored);
        !lacks_cells && old.cells.values().all(|entry| entry.settings_hash == settings_hash)
    }
}

impl BakeStep for VegetationStep {
    fn section(&self) -> &str {
        sections::VEGETATION
    }

    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
        if self.layers.is_empty() {
            return Ok(None);
        }
        let cells = cells::bake(context, &self.layers, &self.plantings)?;

        let mut index = VegetationIndex { layers: self.layers.clone(), ..Default::default() };
        let mut instance_count = 0;
        for cell in cells.values().flat_map(|entry| &entry.layers) {
            let layer = &mut index.layers[cell.layer];
            layer.fullest_cell = layer.fullest_cell.max(cell.instances);
            instance_count += u64::from(cell.instances);
        }
        let tiles = context.ground.tiles;
        let map_sizes = tiles.values().filter_map(|tile| Some(tile.maps?.memory_bytes));
        index.largest_maps = map_sizes.max().unwrap_or(0);
        for (key, directory) in directories(tiles, &cells) {
            index.directories.insert(key, context.store.write(&directory)?.id);
        }

        let root = context.store.write(&index)?.id;
        context.index.vegetation = VegetationEntries { species: self.species.clone(), cells };
        Ok(Some(Section::new(root).with_count(sections::INSTANCE_COUNT, instance_count)))
    }
}

/// Lists the file of every sector's maps and of every cell, by what each directory lists and by its place.
fn directories(
    tiles: &TileEntries,
    cells: &CellEntries,
) -> BTreeMap<(DirectoryKind, [i32; 2]), VegetationDirectory> {
    let mut directories = BTreeMap::new();
    let mut list = |listed: DirectoryKind, at: [i32; 2], entry: DirectoryEntry| {
        let VegetationDirectory(entries) =
            directories.entry((listed, VegetationDirectory::containing(at))).or_default();
        entries.insert(at, entry);
    };
    for (key, tile) in tiles {
        if let Some(maps) = tile.maps {
            list(
                DirectoryKind::Maps,
                [key.x, key.z],
                DirectoryEntry { id: maps.file.id, size: maps.memory_bytes },
            );
        }
    }
    for (place, entry) in cells {
        for cell in &entry.layers {
            let listed = DirectoryKind::Cells(cell.layer);
            list(listed, place.at, DirectoryEntry { id: cell.file.id, size: cell.instances });
        }
    }
    directories
}

/// What a game gets of a `[[vegetation]]` table.
fn baked_layer(
    world: &SourceWorld,
    written: &Vegetation,
    species: &SpeciesEntry,
) -> VegetationLayer {
    let mut layer = VegetationLayer::new(&written.name, species.summary.clone(), species.file.id);
    layer.key = VegetationLayer::key_of(written.id());
    layer.seed = noise::hash(world.seed(), layer.key as i32, 0);
    layer.pattern = world.pattern(written);
    layer.density = written.density;
    layer.spacing = written.spacing();
    (_, layer.scale) = written.sizes();
    layer.is_detail = written.detail;
    layer.is_stored = !written.detail && world.grid().spacing < MAX_STORED_SPACING;
    layer.distance = written.distance;
    layer.alignment = written.align;
    layer.hidden_by = world.hidden_by(written);
    layer.companions = world.companions(written);
    layer.gains = match written.colors() {
        Some(colors) => colors.map(|color| Vec3::from(color.map(from_srgb)) / layer.summary.color),
        None if layer.summary.leafiness > 0.0 => [Vec3::ONE, DRY_LEAF_GAIN],
        None => [Vec3::ONE, WEATHERED_ROCK_GAIN],
    };
    layer
}

/// Every error in the species that a world's vegetation layers name.
pub(crate) fn check_species(world: &SourceWorld, fingerprints: &Fingerprints) -> Vec<Error> {
    let check = |index: usize| SpeciesSource::read(world, index, fingerprints)?.check();
    (0..world.vegetation().len()).filter_map(|index| check(index).err()).collect()
}

/// Every error in a world's single plants and clearings.
pub(crate) fn check_plantings(world: &SourceWorld, layers: &Layers) -> Vec<Error> {
    plantings::gather(world, layers).err().unwrap_or_default()
}
