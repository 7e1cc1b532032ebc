//! Bakes the sectors and the pyramid above them, depth first, so that memory stays small.

mod baker;
mod colors;
mod growth;
mod inputs;
mod provisional;
mod sparse;

pub(crate) use growth::GrowthOverlay;
pub(crate) use inputs::{TileSettings, stale_sectors, stale_share};
pub(crate) use sparse::{SparseTiles, WantedTiles};

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, UnitWeighter};
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Grid, Progress, Rect, Result, SECTOR_CELLS, TileKey};
use wold_format::FileKind;
use wold_source::SourceWorld;
use wold_terrain::{Area, Quadrant};

use self::baker::TileBaker;
use crate::BakeReport;
use crate::cache::Shareable;
use crate::store::{Store, StoredFile};

pub(crate) type TileEntries = BTreeMap<TileKey, TileEntry>;
/// What tiles give their parents, by the hash of all that went into that.
pub(crate) type QuadrantCache = Cache<ContentId, Arc<Quadrant>>;

/// The index's entry for a tile.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct TileEntry {
    /// The hash of all that went into the tile.
    pub(crate) input_hash: ContentId,
    pub(crate) file: StoredFile,
    /// The bytes of the file that its heights take.
    pub(crate) height_bytes: u32,
    /// The lowest height, in steps.
    pub(crate) low: i32,
    /// The highest height, in steps.
    pub(crate) high: i32,
    /// A sector's probability maps, if anything grows in it.
    pub(crate) maps: Option<MapsEntry>,
}

/// The index's entry for a sector's probability maps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct MapsEntry {
    pub(crate) file: StoredFile,
    pub(crate) memory_bytes: u32,
}

impl TileEntry {
    /// Whether the tile was made from inputs with this hash, and its files are still whole.
    fn is_current(&self, input_hash: ContentId, store: &Store) -> bool {
        self.input_hash == input_hash
            && store.has(FileKind::Tile, self.file)
            && self.maps.is_none_or(|maps| store.has(FileKind::Maps, maps.file))
    }
}

impl Shareable for TileEntry {
    const KIND: &str = "tiles";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        let maps = self.maps.map(|maps| (FileKind::Maps.extension(), maps.file));
        maps.into_iter().chain([(FileKind::Tile.extension(), self.file)]).collect()
    }
}

/// Some sectors to bake, in a world whose other tiles stay as they are.
#[derive(Clone, Copy)]
pub(crate) struct PartialBake<'a> {
    pub(crate) sectors: &'a [[i32; 2]],
    /// It saves reading the siblings of each changed tile again and again.
    pub(crate) quadrants: &'a QuadrantCache,
}

/// A cache for work that moves across the world.
///
/// By default nearly all room goes to entries that have been used twice, and a new one would be
/// evicted before its neighbours ask for it.
pub(crate) fn recency_cache<K: Eq + Hash, V: Clone>(capacity: usize) -> Cache<K, V> {
    let options = OptionsBuilder::new()
        .shards(1)
        .estimated_items_capacity(capacity)
        .weight_capacity(capacity as u64)
        .hot_allocation(0.5)
        .build()
        .expect("these options are valid");
    let hasher = DefaultHashBuilder::default();
    Cache::with_options(options, UnitWeighter, hasher, DefaultLifecycle::default())
}

/// The ground that a tile covers, which may reach past the world.
pub(crate) fn area_of_tile(grid: &Grid, key: TileKey) -> Area {
    let samples = key.samples(SECTOR_CELLS);
    Area::new(grid.position(samples.first).into(), grid.position(samples.last).into())
}

/// The key of a sector's tile, and of each one above it.
fn sector_and_ancestors(grid: &Grid, [x, z]: [i32; 2]) -> impl Iterator<Item = TileKey> + use<> {
    (0..=grid.top_level()).map(move |level| TileKey { level: 0, x, z }.ancestor(level))
}

/// Bakes the tiles that `old` lacks, of the whole world or a part. Returns the entry of each tile that it looked at.
pub(crate) fn bake(
    world: &SourceWorld,
    settings: &TileSettings,
    partial: Option<PartialBake>,
    store: &Store,
    old: &TileEntries,
    progress: Progress,
) -> Result<(TileEntries, BakeReport)> {
    let grid = world.grid();
    let tiles_to_visit = partial.map(|partial| {
        partial.sectors.iter().flat_map(|&sector| sector_and_ancestors(grid, sector)).collect()
    });
    let sectors = partial
        .map_or_else(|| grid.tiles(0).points().collect(), |partial| partial.sectors.to_vec());
    let mut baker = TileBaker::new(world, settings, &sectors, store, old, progress)?;
    baker.tiles_to_visit = tiles_to_visit;
    baker.quadrants = partial.map(|partial| partial.quadrants);
    let roots: Vec<TileKey> = grid.roots().collect();
    baker.visit_all(&roots)?;
    Ok(baker.finish())
}

/// Bakes the tiles that `old` lacks of those under some `tops`, those included. Returns the entries of them all.
pub(crate) fn bake_subtrees(
    world: &SourceWorld,
    settings: &TileSettings,
    tops: &[TileKey],
    store: &Store,
    old: &TileEntries,
    progress: Progress,
) -> Result<(TileEntries, BakeReport)> {
    let sectors: Vec<[i32; 2]> =
        tops.iter().flat_map(|&top| sectors_under(world.grid(), top)).collect();
    let baker = TileBaker::new(world, settings, &sectors, store, old, progress)?;
    baker.visit_all(tops)?;
    Ok(baker.finish())
}

/// The world's sectors that a tile covers.
pub(crate) fn sectors_under(grid: &Grid, key: TileKey) -> impl Iterator<Item = [i32; 2]> + use<> {
    let side = 1 << key.level;
    let covered = Rect::sized([key.x * side, key.z * side], side as usize, side as usize);
    covered.intersection(&grid.tiles(0)).into_iter().flat_map(Rect::points)
}
