//! What goes into each tile, and so whether the last bake's is still good.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wold_core::{ContentId, Grid, Rect, Result, SECTOR_CELLS, TileKey};
use wold_source::SourceWorld;
use wold_terrain::{RULE_APRON, Rule};
use wold_vegetation::{Crowns, Habitat};

use super::baker::sectors_to_read;
use super::{GrowthOverlay, TileEntries, TileEntry, sector_and_ancestors};
use crate::BAKE_VERSION;
use crate::store::Store;
use crate::water::ShoreOverlay;

/// The hash of each sector's source: its heights and paint.
pub(super) type SectorHashes = BTreeMap<[i32; 2], ContentId>;

/// What every tile depends on.
pub(crate) struct TileSettings {
    /// Each material's mean colour. It is empty in a bake of heights alone.
    pub(super) palette: Vec<[f32; 3]>,
    pub(super) canopies: Vec<Crowns>,
    /// Each material's rules. It is empty if nothing needs the materials.
    pub(super) rules: Vec<Vec<Rule>>,
    /// Where each vegetation layer grows.
    pub(super) habitats: Vec<Habitat>,
    /// What stamps and areas do to that. It is no part of the hashes here, since it changes single sectors.
    pub(super) overlay: GrowthOverlay,
    /// Where rivers and lakes are, which is no part of those hashes either.
    pub(super) shores: ShoreOverlay,
    /// The hash of the settings that sectors depend on. Only coarser tiles depend on colours.
    sector_hash: ContentId,
    /// The hash of all settings.
    pub(crate) hash: ContentId,
}

impl TileSettings {
    pub(crate) fn new(
        world: &SourceWorld,
        palette: Vec<[f32; 3]>,
        canopies: Vec<Crowns>,
        overlay: GrowthOverlay,
        shores: ShoreOverlay,
    ) -> Self {
        let grid = world.grid();
        let habitats: Vec<Habitat> =
            world.vegetation().iter().map(|layer| world.habitat(layer)).collect();
        // Vegetation goes by the materials, even where the tiles will not keep them.
        let mut rules: Vec<Vec<Rule>> = Vec::new();
        if !palette.is_empty() || !habitats.is_empty() {
            rules.extend(world.materials().iter().map(|material| material.rules.clone()));
        }
        // Paint is stored by these names.
        let material_names = world.materials().iter().map(|material| &material.name);
        let layer_names = world.vegetation().iter().map(|layer| &layer.name);
        let names: Vec<&String> = material_names.chain(layer_names).collect();

        let sector_hash = ContentId::of_value(&(
            BAKE_VERSION,
            world.seed(),
            grid.spacing,
            grid.steps_per_metre,
            // Plants keep out of the sea.
            world.sky().sea_level.filter(|_| !habitats.is_empty()),
            (&rules, &habitats, names, palette.is_empty()),
        ));
        let hash = ContentId::of_value(&(sector_hash, &palette, &canopies));
        Self { palette, canopies, rules, habitats, overlay, shores, sector_hash, hash }
    }

    /// The sectors on which the stamps, areas, rivers or lakes of these settings and some others differ.
    pub(crate) fn changed_sectors(&self, other: &Self) -> BTreeSet<[i32; 2]> {
        &self.overlay.changed_sectors(&other.overlay) | &self.shores.changed_sectors(&other.shores)
    }

    /// The samples that a sector's tile is made from: its own, and those around for normals and rules.
    pub(super) fn samples_read_by(&self, grid: &Grid, key: TileKey) -> Rect {
        let apron = if self.rules.is_empty() { 1 } else { RULE_APRON };
        key.samples(SECTOR_CELLS).grown(apron).intersection(&grid.samples).expect("the tile exists")
    }

    /// The hash of all that goes into a sector's tile.
    pub(super) fn sector_input_hash(
        &self,
        grid: &Grid,
        key: TileKey,
        hashes: &SectorHashes,
    ) -> ContentId {
        let samples = self.samples_read_by(grid, key);
        let sources: Vec<ContentId> = samples.sectors().points().map(|at| hashes[&at]).collect();
        ContentId::of_value(&(
            self.sector_hash,
            samples,
            sources,
            self.overlay.sector_hash([key.x, key.z]),
            self.shores.sector_hash([key.x, key.z]),
        ))
    }

    /// The files of a coarser tile's children by quadrant, and the hash of all that goes into it.
    pub(super) fn parent_inputs(
        &self,
        grid: &Grid,
        key: TileKey,
        children: impl Iterator<Item = (TileKey, TileEntry)>,
    ) -> ([Option<ContentId>; 4], ContentId) {
        let mut files = [None; 4];
        let mut maps = Vec::new();
        for (child, entry) in children {
            files[child.quadrant()] = Some(entry.file.id);
            maps.push(entry.maps.map(|maps| maps.file.id));
        }
        let samples = key.samples(SECTOR_CELLS).grown(1).intersection(&grid.samples);
        (files, ContentId::of_value(&(self.hash, samples, files, maps)))
    }
}

/// Hashes the source of some sectors, in parallel.
pub(super) fn hash_sectors(
    world: &SourceWorld,
    sectors: BTreeSet<[i32; 2]>,
) -> Result<SectorHashes> {
    sectors.into_par_iter().map(|sector| Ok((sector, world.fingerprint(sector)?))).collect()
}

/// The sectors that must be baked again, or that lie beneath a tile that must. It bakes nothing.
pub(crate) fn stale_sectors(
    world: &SourceWorld,
    settings: &TileSettings,
    store: &Store,
    old: &TileEntries,
) -> Result<BTreeSet<[i32; 2]>> {
    let grid = world.grid();
    let hashes = hash_sectors(world, grid.samples.sectors().points().collect())?;
    let input_hash = |key: TileKey| {
        if key.level == 0 {
            return settings.sector_input_hash(grid, key, &hashes);
        }
        let children =
            key.children().into_iter().filter_map(|child| Some((child, *old.get(&child)?)));
        let (_, hash) = settings.parent_inputs(grid, key, children);
        hash
    };
    let current: BTreeSet<TileKey> = old
        .par_iter()
        .filter(|&(&key, entry)| grid.has_tile(key) && entry.is_current(input_hash(key), store))
        .map(|(&key, _)| key)
        .collect();
    let is_stale =
        |&sector: &[i32; 2]| sector_and_ancestors(grid, sector).any(|key| !current.contains(&key));
    Ok(grid.tiles(0).points().filter(is_stale).collect())
}

/// The share of the sectors that `old` lacks or has out of date, going by a sample of them.
pub(crate) fn stale_share(
    world: &SourceWorld,
    settings: &TileSettings,
    old: &TileEntries,
) -> Result<f64> {
    const SAMPLE_SIZE: usize = 64;

    let grid = world.grid();
    // An odd stride does not stay in one column of a world that is a power of two wide.
    let stride = (grid.tiles(0).area() / SAMPLE_SIZE) | 1;
    let sample: Vec<[i32; 2]> = grid.tiles(0).points().step_by(stride).collect();
    let hashes = hash_sectors(world, sectors_to_read(grid, &sample))?;
    let is_stale = |&&[x, z]: &&[i32; 2]| {
        let key = TileKey { level: 0, x, z };
        old.get(&key)
            .is_none_or(|old| old.input_hash != settings.sector_input_hash(grid, key, &hashes))
    };
    // One stale sector in the sample is as likely a single edit as a share of the world.
    Ok(sample.iter().filter(is_stale).count().saturating_sub(1) as f64 / sample.len() as f64)
}
