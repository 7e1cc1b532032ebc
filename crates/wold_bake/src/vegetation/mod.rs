//! Bakes vegetation: its species, and the plots that its maps give. The maps are made with the tiles.

mod model;
mod plots;
mod species;

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, Grid, Progress, Result, TileKey, noise};
use wold_format::{Directory, Shelf, VegetationIndex};
use wold_source::layers::Layers;
use wold_source::{Fingerprints, SourceWorld};
use wold_vegetation::Layer;

use crate::index::TileEntry;
use crate::store::{Store, Stored};

/// With samples this many metres apart or more, a world is too wide to store its trees.
const BROAD_SPACING: f64 = 10.0;
/// What multiplies a plant's colour at full tint, unless its layer has `colors`.
const DRY: Vec3 = Vec3::new(1.55, 1.15, 0.9);
/// Lower than this many metres, a plant is no part of the canopy.
const LEAST_CANOPY: f32 = 2.5;
/// Seen from afar, crowns shade one another, and have this share of their leaves' colour.
const CANOPY_SHADE: f32 = 0.6;

/// What the last bake made of vegetation, and from what.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct VegetationFiles {
    /// By the id of all that went into each.
    species: BTreeMap<ContentId, species::SpeciesEntry>,
    /// By the width of the plots in metres, and their place.
    plots: BTreeMap<(u32, [i32; 2]), plots::PlotsEntry>,
    directories: Vec<Stored>,
    pub(crate) index: Option<Stored>,
    pub(crate) instances: u64,
}

impl VegetationFiles {
    pub(crate) fn files(&self) -> impl Iterator<Item = Stored> {
        let plots = self.plots.values().flat_map(|entry| entry.files.iter().map(|file| file.1));
        self.species
            .values()
            .map(|entry| entry.file)
            .chain(plots)
            .chain(self.directories.iter().copied())
            .chain(self.index)
    }
}

/// A world's layers, with their species baked.
pub(crate) struct Flora {
    layers: Vec<Layer>,
    files: VegetationFiles,
    edits: plots::AllEdits,
}

impl Flora {
    pub(crate) fn bake(
        world: &SourceWorld,
        layer_files: &Layers,
        fingerprints: &Fingerprints,
        store: &Store,
        old: &VegetationFiles,
    ) -> Result<Self> {
        let edits =
            plots::gather(world, layer_files).map_err(|mut faults| faults.swap_remove(0))?;
        let recipes = (0..world.vegetation().len())
            .map(|index| species::Recipe::read(world, index, fingerprints))
            .collect::<Result<Vec<_>>>()?;
        let different: BTreeMap<ContentId, &species::Recipe> =
            recipes.iter().map(|recipe| (recipe.input, recipe)).collect();
        let baked: Vec<Result<_>> = different
            .into_par_iter()
            .map(|(input, recipe)| Ok((input, recipe.bake(store, old.species.get(&input))?)))
            .collect();
        let files = VegetationFiles {
            species: baked.into_iter().collect::<Result<_>>()?,
            ..VegetationFiles::default()
        };
        let layers = world.vegetation().iter().zip(&recipes).map(|(written, recipe)| {
            let entry = &files.species[&recipe.input];
            let mut layer = Layer::new(&written.name, entry.summary.clone(), entry.file.id);
            layer.key = Layer::key_of(written.id());
            layer.pattern = world.pattern(written);
            layer.seed = noise::hash(world.seed(), layer.key as i32, 0);
            (layer.density, layer.spacing, layer.scale) =
                (written.density, written.spacing(), written.sizes().1);
            (layer.is_detail, layer.is_stored) =
                (written.detail, !written.detail && world.grid().spacing < BROAD_SPACING);
            (layer.distance, layer.hidden_by, layer.companions) =
                (written.distance, world.hidden_by(written), world.companions(written));
            let usual = [
                Vec3::ONE,
                if layer.summary.leafiness > 0.0 { DRY } else { Vec3::new(1.3, 1.1, 0.85) },
            ];
            layer.gains = written.colors().map_or(usual, |colors| {
                colors
                    .map(|color| Vec3::from(color.map(wold_mesh::from_srgb)) / layer.summary.color)
            });
            layer
        });
        Ok(Self { layers: layers.collect(), files, edits })
    }

    /// For each layer that makes a canopy: its index, its colour, and how many times over its crowns cover the ground.
    pub(crate) fn crowns(&self) -> crate::tiles::Crowns {
        let trees = self.layers.iter().enumerate().filter(|(_, layer)| {
            !layer.is_detail
                && layer.summary.height() >= LEAST_CANOPY
                && layer.summary.leafiness > 0.0
        });
        let crown = |(index, Layer { summary, gains, density, .. }): (usize, &Layer)| {
            // Far ground is seen at a slant, so a crown hides more than lies beneath it.
            let hidden = summary.radius() * (2.0 * summary.radius() + summary.height());
            (index, summary.color * gains[0].lerp(gains[1], 0.25) * CANOPY_SHADE, density * hidden)
        };
        trees.map(crown).collect()
    }

    /// The id of what every plot depends on.
    pub(crate) fn placing(&self) -> ContentId {
        plots::placing(&self.layers)
    }

    /// Whether the plots in `old` were scattered as these layers would be.
    pub(crate) fn places_as(&self, old: &VegetationFiles, grid: &Grid) -> bool {
        let settings = plots::settings(&self.layers, grid);
        let has_plots = !old.plots.is_empty() || self.layers.iter().all(|layer| !layer.is_stored);
        has_plots && old.plots.values().all(|entry| entry.settings == settings)
    }

    /// Scatters the plots, but for those on sectors that are `waiting` to be baked, and lists all files.
    pub(crate) fn finish(
        mut self,
        (ground, tiles): (&BakedWorld, &BTreeMap<TileKey, TileEntry>),
        waiting: &BTreeSet<[i32; 2]>,
        store: &Store,
        old: &VegetationFiles,
        progress: Progress,
    ) -> Result<VegetationFiles> {
        if self.layers.is_empty() {
            return Ok(self.files);
        }
        let mut directories: BTreeMap<(Shelf, [i32; 2]), Directory> = BTreeMap::new();
        let mut list = |shelf: Shelf, at: [i32; 2], file: Stored, size: u32| {
            directories
                .entry((shelf, Directory::of(at)))
                .or_default()
                .0
                .insert(at, wold_format::Entry { id: file.id, size });
        };
        for (key, (file, bytes)) in tiles.iter().filter_map(|(key, entry)| Some((key, entry.maps?)))
        {
            list(Shelf::Maps, [key.x, key.z], file, bytes);
        }
        self.files.plots = plots::bake(
            &self.layers,
            &self.edits,
            (ground, tiles, waiting),
            store,
            &old.plots,
            progress,
        )?;
        for (&(_, at), &(layer, file, count)) in self
            .files
            .plots
            .iter()
            .flat_map(|(key, entry)| entry.files.iter().map(move |file| (key, file)))
        {
            list(Shelf::Plots(layer), at, file, count);
            self.layers[layer].fullest_plot = self.layers[layer].fullest_plot.max(count);
            self.files.instances += u64::from(count);
        }
        self.files.directories =
            directories.values().map(|directory| store.pack(directory)).collect::<Result<_>>()?;
        let ids = self.files.directories.iter().map(|file| file.id);
        self.files.index = Some(store.pack(&VegetationIndex {
            layers: self.layers,
            largest_maps: tiles.values().filter_map(|entry| Some(entry.maps?.1)).max().unwrap_or(0),
            directories: directories.into_keys().zip(ids).collect(),
        })?);
        Ok(self.files)
    }
}

/// Every fault in what a world's vegetation layers name, and in its single plants.
pub(crate) fn check(world: &SourceWorld) -> Vec<Error> {
    let fingerprints = Fingerprints::forgotten(world.folder());
    let species = (0..world.vegetation().len()).filter_map(|index| {
        species::Recipe::read(world, index, &fingerprints).and_then(|recipe| recipe.check()).err()
    });
    let plantings = Layers::open(world, &fingerprints)
        .ok()
        .and_then(|layers| plots::gather(world, &layers).err());
    species.chain(plantings.into_iter().flatten()).collect()
}
