//! Bakes the sectors and the pyramid above them, depth first, so that memory stays small.

mod colors;
mod growth;
mod inputs;

pub(crate) use growth::GrowthOverlay;
pub(crate) use inputs::{TileSettings, stale_sectors};

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::Vec2;
use parking_lot::Mutex;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, UnitWeighter};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{
    ContentId, Grid, IoContext, Progress, Raster, Rect, Result, SECTOR_CELLS, TileKey,
};
use wold_format::{FileKind, TileFile};
use wold_source::SourceWorld;
use wold_terrain::{Quadrant, RuleGround, Tile, apply_rules};
use wold_vegetation::{PackedMaps, SectorGround, SectorMaps};

use self::colors::color_map;
use self::inputs::SectorHashes;
use crate::BakeReport;
use crate::store::{Store, StoredFile};

/// A quarter of a mebibyte each. Most of a sector's neighbours are baked within this many.
const CACHED_SECTORS: usize = 384;

pub(crate) type TileEntries = BTreeMap<TileKey, TileEntry>;
/// What tiles give their parents, by the hash of all that went into that.
pub(crate) type QuadrantCache = Cache<ContentId, Arc<Quadrant>>;

/// The index's entry for a tile.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct TileEntry {
    /// The hash of all that went into the tile.
    input_hash: ContentId,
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
    let baker = TileBaker {
        world,
        grid,
        settings,
        tiles_to_visit,
        quadrants: partial.map(|partial| partial.quadrants),
        sector_hashes: inputs::hash_sectors(world, sectors_to_read(grid, partial))?,
        sector_heights: recency_cache(CACHED_SECTORS),
        store,
        old,
        entries: Mutex::default(),
        sectors_seen: AtomicU64::new(0),
        sectors_baked: AtomicU64::new(0),
        progress,
    };
    for root in grid.roots() {
        baker.visit(root)?;
    }
    let sectors_baked = baker.sectors_baked.into_inner();
    let sectors_reused = baker.sectors_seen.into_inner() - sectors_baked;
    let report = BakeReport { sectors_baked, sectors_reused, ..BakeReport::default() };
    Ok((baker.entries.into_inner(), report))
}

/// The sectors of the source that a bake reads: all, or those of a part with their neighbours.
fn sectors_to_read(grid: &Grid, partial: Option<PartialBake>) -> BTreeSet<[i32; 2]> {
    let all = grid.samples.sectors();
    let Some(partial) = partial else { return all.points().collect() };
    let neighbourhood = |&at: &[i32; 2]| Rect { first: at, last: at }.grown(1).intersection(&all);
    partial.sectors.iter().filter_map(neighbourhood).flat_map(Rect::points).collect()
}

/// One walk over the quadtree of tiles.
struct TileBaker<'a> {
    world: &'a SourceWorld,
    grid: &'a Grid,
    settings: &'a TileSettings,
    /// The tiles to look at, unless that is all of them.
    tiles_to_visit: Option<BTreeSet<TileKey>>,
    quadrants: Option<&'a QuadrantCache>,
    sector_hashes: SectorHashes,
    sector_heights: Cache<[i32; 2], Arc<Raster<i32>>>,
    store: &'a Store,
    old: &'a TileEntries,
    /// The entry of each tile that has been looked at.
    entries: Mutex<TileEntries>,
    sectors_seen: AtomicU64,
    sectors_baked: AtomicU64,
    progress: Progress<'a>,
}

/// A tile that is up to date.
struct VisitedTile {
    key: TileKey,
    entry: TileEntry,
    /// If the tile was just made, what it gives its parent.
    quadrant: Option<Quadrant>,
}

impl TileBaker<'_> {
    /// Brings a tile and all beneath it up to date.
    fn visit(&self, key: TileKey) -> Result<VisitedTile> {
        let is_skipped = self.tiles_to_visit.as_ref().is_some_and(|keys| !keys.contains(&key));
        if is_skipped && let Some(&entry) = self.old.get(&key) {
            return Ok(VisitedTile { key, entry, quadrant: None });
        }
        let tile = if key.level == 0 { self.visit_sector(key)? } else { self.visit_parent(key)? };
        self.entries.lock().insert(key, tile.entry);
        Ok(tile)
    }

    fn visit_sector(&self, key: TileKey) -> Result<VisitedTile> {
        let input_hash = self.settings.sector_input_hash(self.grid, key, &self.sector_hashes);
        let visited = match self.reuse(key, input_hash) {
            Some(reused) => reused,
            None => {
                let (tile, maps) = self.make_sector(key)?;
                self.sectors_baked.fetch_add(1, Relaxed);
                self.write(key, input_hash, &tile, [None; 4], maps.as_ref())?
            }
        };
        let seen = self.sectors_seen.fetch_add(1, Relaxed) + 1;
        (self.progress)("baking", seen, self.grid.tiles(0).area() as u64);
        Ok(visited)
    }

    /// Makes a sector's tile, and its probability maps if anything grows in it.
    fn make_sector(&self, key: TileKey) -> Result<(Tile, Option<SectorMaps>)> {
        let TileSettings { rules, habitats, palette, overlay, shores, .. } = self.settings;
        let heights = self.read_heights(self.settings.samples_read_by(self.grid, key))?;
        if rules.is_empty() {
            return Ok((Tile::sector(key, &heights, None), None));
        }
        let samples = key.samples(SECTOR_CELLS);
        let inside = |rect: Rect| rect.intersection(&self.grid.samples).expect("the tile exists");
        let seed = self.world.seed();

        // Rules give the materials, and paint is laid over them.
        let paint = self.world.paint(inside(samples))?;
        let water = shores.distances(self.grid, &heights);
        let for_rules = RuleGround { heights: &heights, water: water.as_ref() };
        let mut weights = apply_rules(self.grid, seed, rules, for_rules, inside(samples));
        paint.lay_materials(self.world, &mut weights);

        // Vegetation grows by those materials, and then lays its own floor among them.
        let painted = |layer: usize| paint.of_vegetation(&self.world.vegetation()[layer].name);
        let mut maps = None;
        if !habitats.is_empty() {
            let stamped = overlay.stamped_materials(self.grid, &weights);
            let of_areas = overlay.area_paint(self.grid, weights.rect(), painted);
            let paint_of = |layer: usize| of_areas.get(&layer).or_else(|| painted(layer));
            let flooded = shores.flooded(self.grid, &heights);
            let ground =
                SectorGround { for_rules, flooded: flooded.as_ref(), stamped: stamped.as_ref() };
            maps = Some(SectorMaps::new(self.grid, seed, habitats, ground, &mut weights, paint_of));
        }

        let kept_weights = if palette.is_empty() { None } else { Some(&weights) };
        let mut tile = Tile::sector(key, &heights, kept_weights);
        if paint.has_colors() {
            let wider_paint = self.world.paint(inside(samples.grown(1)))?;
            tile.set_colors(Some(color_map(&wider_paint, samples, &self.grid.samples)));
        }

        Ok((tile, maps.filter(|maps| !maps.is_bare())))
    }

    /// The source's heights over some samples, in steps.
    fn read_heights(&self, samples: Rect) -> Result<Raster<i32>> {
        let mut heights = Raster::filled(samples, 0);
        for sector in samples.sectors().points() {
            let read = || self.world.sector(sector).map(Arc::new);
            heights.paste(&*self.sector_heights.get_or_insert_with(&sector, read)?);
        }
        Ok(heights)
    }

    /// Visits a coarser tile's children in parallel, and joins them if any has changed.
    fn visit_parent(&self, key: TileKey) -> Result<VisitedTile> {
        let children: Vec<VisitedTile> = key
            .children()
            .into_par_iter()
            .filter(|&child| self.grid.has_tile(child))
            .map(|child| self.visit(child))
            .collect::<Result<_>>()?;
        let entries = children.iter().map(|child| (child.key, child.entry));
        let (child_files, input_hash) = self.settings.parent_inputs(self.grid, key, entries);
        if let Some(reused) = self.reuse(key, input_hash) {
            return Ok(reused);
        }
        let quadrants: Vec<_> =
            children.into_iter().map(|child| self.quadrant_of(child)).collect::<Result<_>>()?;
        let tile = Quadrant::join(&quadrants);
        drop(quadrants);
        self.write(key, input_hash, &tile, child_files, None)
    }

    /// What a tile gives its parent: as it was just made, or from the cache, or from its file.
    fn quadrant_of(&self, tile: VisitedTile) -> Result<Arc<Quadrant>> {
        let VisitedTile { key, entry, quadrant } = tile;
        if let Some(quadrant) = quadrant {
            return Ok(Arc::new(quadrant));
        }
        let Some(cache) = self.quadrants else { return self.read_quadrant(key, entry) };
        let hash = ContentId::of_value(&(self.settings.hash, key, entry.input_hash));
        cache.get_or_insert_with(&hash, || self.read_quadrant(key, entry))
    }

    fn read_quadrant(&self, key: TileKey, entry: TileEntry) -> Result<Arc<Quadrant>> {
        let (file, bytes) = self.store.read(FileKind::Tile, entry.file.id)?;
        let (tile, _) = TileFile::decode(&bytes, &file, entry.file.id, key.level)?;
        let mut maps = None;
        if let Some(MapsEntry { file, .. }) = entry.maps {
            let packed: PackedMaps = self.store.get(file.id)?;
            maps = Some(packed.unpack().in_file(self.store.folder())?);
        }
        Ok(Arc::new(self.make_quadrant(key, &tile, maps.as_ref())))
    }

    /// Works out what a tile gives its parent. From there up, the ground has the colour of its canopy.
    fn make_quadrant(&self, key: TileKey, tile: &Tile, maps: Option<&SectorMaps>) -> Quadrant {
        let canopies = &self.settings.canopies;
        let mut quadrant = Quadrant::of(self.grid, key, tile, &self.settings.palette);
        if let Some(maps) = maps
            && canopies.iter().any(|crowns| maps.has(crowns.layer))
        {
            let uv = |[x, z]: [i32; 2]| Vec2::new(x as f32, z as f32) / SECTOR_CELLS as f32;
            quadrant.overlay(|at| maps.canopy_color(canopies, uv(at)).into());
            quadrant.set_canopy(key, |at| maps.canopy(canopies, uv(at)));
        }
        quadrant
    }

    /// The last bake's tile, if it was made from the same inputs and is still whole.
    fn reuse(&self, key: TileKey, input_hash: ContentId) -> Option<VisitedTile> {
        let entry = *self.old.get(&key).filter(|old| old.is_current(input_hash, self.store))?;
        Some(VisitedTile { key, entry, quadrant: None })
    }

    /// Stores a tile that was just made, and its maps.
    fn write(
        &self,
        key: TileKey,
        input_hash: ContentId,
        tile: &Tile,
        children: [Option<ContentId>; 4],
        maps: Option<&SectorMaps>,
    ) -> Result<VisitedTile> {
        let file = TileFile::new(tile, children);
        let bounds = tile.bounds();
        let mut entry = TileEntry {
            input_hash,
            file: self.store.put(FileKind::Tile, file.encode())?,
            height_bytes: file.packed.height_bytes() as u32,
            low: bounds.low,
            high: bounds.high,
            maps: None,
        };
        if let Some(maps) = maps {
            let file = self.store.write(&maps.pack())?;
            entry.maps = Some(MapsEntry { file, memory_bytes: maps.bytes() as u32 });
        }
        Ok(VisitedTile { key, entry, quadrant: Some(self.make_quadrant(key, tile, maps)) })
    }
}
