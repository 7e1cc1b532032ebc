//! The tiles of a world that is baked only where it is looked at.
//!
//! A tile is exact once all sectors beneath it are baked. Until then it is *provisional*: an
//! estimate from the source, with its finer tiles laid over that. Provisional tiles are in no index,
//! so no whole bake can take one for its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use wold_core::{ContentId, Grid, Progress, Rect, Result, TileKey};
use wold_format::{FileKind, TileFile};
use wold_source::SourceWorld;
use wold_terrain::Tile;

use super::baker::{TileBaker, VisitedTile};
use super::{QuadrantCache, TileEntries, TileEntry, TileSettings, provisional, recency_cache};
use crate::BakeReport;
use crate::store::{Store, StoredFile};

/// Enough for the children of a few rows of tiles. Each takes about a sixth of a mebibyte.
const CACHED_QUADRANTS: usize = 192;

/// The tiles to bring up to date.
pub(crate) struct WantedTiles {
    /// Sectors, and coarser tiles. Their ancestors are wanted too.
    pub(crate) keys: BTreeSet<TileKey>,
    /// Whether provisional tiles are estimated. If not, they are blank, and only lead to their sectors.
    pub(crate) has_distant_ground: bool,
}

/// The tiles that a partly baked world has so far.
pub(crate) struct SparseTiles {
    /// Every tile, exact or provisional. Each one's ancestors are there too.
    pub(crate) entries: TileEntries,
    /// The provisional ones among those, each with the file of its estimate once it has one.
    provisional: BTreeMap<TileKey, Option<StoredFile>>,
    quadrants: QuadrantCache,
}

/// A coarse tile that has just been made.
struct NewTile {
    key: TileKey,
    entry: TileEntry,
    is_exact: bool,
    estimate: Option<StoredFile>,
}

impl SparseTiles {
    pub(crate) fn new() -> Self {
        Self {
            entries: TileEntries::new(),
            provisional: BTreeMap::new(),
            quadrants: recency_cache(CACHED_QUADRANTS),
        }
    }

    /// Whether every sector of the world is baked.
    pub(crate) fn is_whole(&self) -> bool {
        !self.entries.is_empty() && self.provisional.is_empty()
    }

    pub(crate) fn has_sector(&self, [x, z]: [i32; 2]) -> bool {
        self.entries.contains_key(&TileKey { level: 0, x, z })
    }

    /// The files of the provisional tiles and their estimates.
    pub(crate) fn provisional_files(&self) -> impl Iterator<Item = StoredFile> {
        self.provisional
            .iter()
            .flat_map(|(key, estimate)| estimate.iter().copied().chain([self.entries[key].file]))
    }

    /// Bakes or reuses the `wanted` tiles and the roots, and brings all above them up to date.
    ///
    /// `known` has the exact tiles that may be reused, and gains the new ones.
    pub(crate) fn update(
        &mut self,
        world: &SourceWorld,
        settings: &TileSettings,
        wanted: &WantedTiles,
        store: &Store,
        known: &mut TileEntries,
        progress: Progress,
    ) -> Result<BakeReport> {
        let grid = world.grid();
        let mut keys = wanted.keys.clone();
        keys.extend(grid.roots());
        let mut sector_keys: Vec<TileKey> =
            keys.iter().copied().filter(|key| key.level == 0).collect();
        // Neighbours then come together, and share the heights that they read.
        sector_keys.sort_by_key(|key| (key.ancestor(3), *key));
        let sectors: Vec<[i32; 2]> = sector_keys.iter().map(|key| [key.x, key.z]).collect();
        let mut baker = TileBaker::new(world, settings, &sectors, store, known, progress)?;
        baker.quadrants = Some(&self.quadrants);

        // All is gathered apart, so that a failure leaves these tiles as they were.
        let mut entries = self.entries.clone();
        let mut provisional = self.provisional.clone();
        let visit = |&key: &TileKey| {
            Ok(NewTile { key, entry: baker.visit(key)?.entry, is_exact: true, estimate: None })
        };
        let mut made: Vec<NewTile> = sector_keys.par_iter().map(visit).collect::<Result<_>>()?;
        let mut exact = TileEntries::new();
        for level in 0..=grid.top_level() {
            let mut changed = Vec::new();
            for NewTile { key, entry, is_exact, estimate } in made.drain(..) {
                if entries.insert(key, entry).is_none_or(|old| old.input_hash != entry.input_hash) {
                    changed.push(key);
                }
                if is_exact {
                    provisional.remove(&key);
                    exact.insert(key, entry);
                } else {
                    provisional.insert(key, estimate);
                }
            }
            if level == grid.top_level() {
                break;
            }

            let parents = ParentBaker {
                world,
                settings,
                store,
                baker: &baker,
                entries: &entries,
                provisional: &provisional,
            };
            let outdated = parents.outdated(level + 1, &changed, &keys, wanted.has_distant_ground);
            let done = AtomicU64::new(0);
            let bake = |&key: &TileKey| {
                progress("distant ground", done.fetch_add(1, Relaxed) + 1, outdated.len() as u64);
                parents.bake(key, wanted.has_distant_ground)
            };
            made = outdated.par_iter().map(bake).collect::<Result<_>>()?;
        }

        let (_, report) = baker.finish();
        known.append(&mut exact);
        self.entries = entries;
        self.provisional = provisional;
        Ok(report)
    }
}

/// Makes the tiles of one level from those of the level beneath.
struct ParentBaker<'a> {
    world: &'a SourceWorld,
    settings: &'a TileSettings,
    store: &'a Store,
    baker: &'a TileBaker<'a>,
    entries: &'a TileEntries,
    provisional: &'a BTreeMap<TileKey, Option<StoredFile>>,
}

/// The tiles one level beneath `key` that lie in it or touch it.
fn touching_children(grid: &Grid, key: TileKey) -> impl Iterator<Item = TileKey> {
    let level = key.level - 1;
    let around = Rect::sized([2 * key.x, 2 * key.z], 2, 2).grown(1).points();
    around.map(move |[x, z]| TileKey { level, x, z }).filter(|&child| grid.has_tile(child))
}

impl ParentBaker<'_> {
    /// The tiles of a `level` to make, now that some of the level beneath have `changed`.
    fn outdated(
        &self,
        level: u8,
        changed: &[TileKey],
        wanted: &BTreeSet<TileKey>,
        needs_estimates: bool,
    ) -> Vec<TileKey> {
        let mut keys: BTreeSet<TileKey> = changed.iter().map(|child| child.parent()).collect();
        for child in changed {
            let beside = Rect::sized([child.x, child.z], 1, 1).grown(1).points();
            let parents = beside.map(|[x, z]| TileKey { x, z, ..*child }.parent());
            keys.extend(parents.filter(|parent| self.provisional.contains_key(parent)));
        }
        keys.extend(
            wanted.iter().filter(|key| key.level == level && !self.entries.contains_key(key)),
        );
        if needs_estimates {
            let blank = self
                .provisional
                .iter()
                .filter(|(key, estimate)| key.level == level && estimate.is_none());
            keys.extend(blank.map(|(key, _)| key));
        }
        keys.into_iter().collect()
    }

    fn visited(&self, key: TileKey) -> Option<VisitedTile> {
        Some(VisitedTile { key, entry: *self.entries.get(&key)?, quadrant: None })
    }

    fn bake(&self, key: TileKey, needs_estimate: bool) -> Result<NewTile> {
        let grid = self.world.grid();
        let children = key.children().into_iter().filter(|&child| grid.has_tile(child));
        let exact_child =
            |child: TileKey| self.visited(child).filter(|_| !self.provisional.contains_key(&child));
        if let Some(children) = children.map(exact_child).collect() {
            let entry = self.baker.join(key, children)?.entry;
            return Ok(NewTile { key, entry, is_exact: true, estimate: None });
        }

        let mut estimate = self.provisional.get(&key).copied().flatten();
        let mut tile = match estimate {
            Some(file) => self.read_tile(key, file)?,
            None if needs_estimate => provisional::estimate(self.world, self.settings, key)?,
            None => Tile::blank(),
        };
        if estimate.is_none() && needs_estimate {
            estimate =
                Some(self.store.put(FileKind::Tile, TileFile::new(&tile, [None; 4]).encode())?);
        }

        let mut child_files = [None; 4];
        let mut laid = Vec::new();
        for child in touching_children(grid, key).filter_map(|child| self.visited(child)) {
            let child_key = child.key;
            laid.push((child_key, child.entry.input_hash));
            if child_key.parent() == key {
                child_files[child_key.quadrant()] = Some(child.entry.file.id);
            }
            if estimate.is_some() {
                tile.lay_quadrant(key, child_key, &*self.baker.quadrant_of(child)?);
            }
        }
        let input_hash =
            ContentId::of_value(&(self.settings.hash, key, estimate.map(|file| file.id), &laid));
        tile.refit_bounds();
        let entry = match estimate.filter(|_| laid.is_empty()) {
            Some(file) => {
                let bounds = tile.bounds();
                TileEntry {
                    input_hash,
                    file,
                    height_bytes: 0,
                    low: bounds.low,
                    high: bounds.high,
                    maps: None,
                }
            }
            None => self.baker.store_tile(input_hash, &tile, child_files, None)?,
        };
        Ok(NewTile { key, entry, is_exact: false, estimate })
    }

    fn read_tile(&self, key: TileKey, file: StoredFile) -> Result<Tile> {
        let (path, bytes) = self.store.read(FileKind::Tile, file.id)?;
        let (tile, _) = TileFile::decode(&bytes, &path, file.id, key.level)?;
        Ok(tile)
    }
}
