//! What goes into each tile, and so whether the last bake's is still good.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wold_core::{ContentId, Grid, Rect, Result, SECTOR_CELLS, TileKey};
use wold_format::Kind;
use wold_source::SourceWorld;
use wold_terrain::{RULE_APRON, Rule};
use wold_vegetation::Habitat;

use super::{Crowns, Entries};
use crate::RECIPE;
use crate::index::TileEntry;
use crate::store::Store;

pub(super) type Fingerprints = BTreeMap<[i32; 2], ContentId>;

/// What every tile depends on.
pub(crate) struct Settings {
    /// Each material's mean colour; empty for heights alone.
    pub(super) palette: Vec<[f32; 3]>,
    pub(super) crowns: Crowns,
    pub(super) rules: Vec<Vec<Rule>>,
    pub(super) habitats: Vec<Habitat>,
    /// The id of what every sector depends on.
    of_sectors: ContentId,
    /// The id of it all.
    pub(crate) id: ContentId,
}

impl Settings {
    pub(crate) fn new(world: &SourceWorld, palette: Vec<[f32; 3]>, crowns: Crowns) -> Self {
        let grid = world.grid();
        let habitats: Vec<Habitat> =
            world.vegetation().iter().map(|layer| world.habitat(layer)).collect();
        let names: Vec<&String> = world
            .materials()
            .iter()
            .map(|material| &material.name)
            .chain(world.vegetation().iter().map(|layer| &layer.name))
            .collect();
        // Vegetation goes by the materials, even where the tiles will not keep them.
        let rules: Vec<Vec<Rule>> = world
            .materials()
            .iter()
            .filter(|_| !palette.is_empty() || !habitats.is_empty())
            .map(|material| material.rules.clone())
            .collect();
        let of_sectors = ContentId::of_value(&(
            RECIPE,
            world.seed(),
            grid.spacing,
            grid.steps_per_metre,
            (&rules, &habitats, names, palette.is_empty()),
        ));
        Self {
            id: ContentId::of_value(&(of_sectors, &palette, &crowns)),
            palette,
            crowns,
            rules,
            habitats,
            of_sectors,
        }
    }

    /// The samples that a sector's tile is made from, and the id of all that goes into it.
    pub(super) fn sector_input(
        &self,
        grid: &Grid,
        key: TileKey,
        fingerprints: &Fingerprints,
    ) -> (Rect, ContentId) {
        let samples =
            key.samples(SECTOR_CELLS).grown(if self.rules.is_empty() { 1 } else { RULE_APRON });
        let needed = samples.intersection(&grid.samples).expect("the tile exists");
        let fingerprints: Vec<ContentId> =
            needed.sectors().points().map(|at| fingerprints[&at]).collect();
        (needed, ContentId::of_value(&(self.of_sectors, needed, fingerprints)))
    }

    /// The files of a coarser tile's children, and the id of all that goes into it.
    pub(super) fn parent_input(
        &self,
        grid: &Grid,
        key: TileKey,
        children: impl Iterator<Item = (TileKey, TileEntry)>,
    ) -> ([Option<ContentId>; 4], ContentId) {
        let (mut ids, mut maps) = ([None; 4], Vec::new());
        for (child, entry) in children {
            ids[child.quadrant()] = Some(entry.file.id);
            maps.push(entry.maps.map(|(file, _)| file.id));
        }
        let within = key.samples(SECTOR_CELLS).grown(1).intersection(&grid.samples);
        (ids, ContentId::of_value(&(self.id, within, ids, maps)))
    }
}

pub(super) fn fingerprints(
    world: &SourceWorld,
    sectors: BTreeSet<[i32; 2]>,
) -> Result<Fingerprints> {
    sectors.into_par_iter().map(|sector| Ok((sector, world.fingerprint(sector)?))).collect()
}

/// Whether a tile was made from `input`, and its files are still whole.
pub(super) fn is_good(old: &TileEntry, input: ContentId, store: &Store) -> bool {
    old.input == input
        && store.has(Kind::Tile, old.file)
        && old.maps.is_none_or(|(file, _)| store.has(Kind::Maps, file))
}

/// The sectors that must be baked again, or that lie beneath a tile that must. It bakes nothing.
pub(crate) fn stale_sectors(
    world: &SourceWorld,
    settings: &Settings,
    (store, old): (&Store, &Entries),
) -> Result<BTreeSet<[i32; 2]>> {
    let grid = world.grid();
    let fingerprints = fingerprints(world, grid.samples.sectors().points().collect())?;
    let input_of = |key: TileKey| match key.level {
        0 => settings.sector_input(grid, key, &fingerprints).1,
        _ => {
            let children =
                key.children().into_iter().filter_map(|child| Some((child, *old.get(&child)?)));
            settings.parent_input(grid, key, children).1
        }
    };
    let good: BTreeSet<TileKey> = (old.par_iter())
        .filter(|&(&key, entry)| grid.has_tile(key) && is_good(entry, input_of(key), store))
        .map(|(&key, _)| key)
        .collect();
    Ok(grid
        .tiles(0)
        .points()
        .filter(|&at| !super::lineage(grid, at).all(|key| good.contains(&key)))
        .collect())
}
