//! One walk over the quadtree of tiles, which reuses, fetches or bakes each.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::Vec2;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use rayon::prelude::*;
use wold_core::{
    ContentId, Grid, IoContext, Progress, Raster, Rect, Result, SECTOR_CELLS, TileKey,
};
use wold_format::{FileKind, TileFile};
use wold_source::SourceWorld;
use wold_terrain::{Quadrant, RuleGround, Tile, apply_rules};
use wold_vegetation::{PackedMaps, SectorGround, SectorMaps};

use super::colors::color_map;
use super::inputs::{self, SectorHashes};
use super::{MapsEntry, QuadrantCache, TileEntries, TileEntry, TileSettings, recency_cache};
use crate::BakeReport;
use crate::store::Store;

/// A quarter of a mebibyte each. Most of a sector's neighbours are baked within this many.
const CACHED_SECTORS: usize = 384;

/// One walk over the quadtree of tiles.
pub(super) struct TileBaker<'a> {
    world: &'a SourceWorld,
    grid: &'a Grid,
    settings: &'a TileSettings,
    /// The tiles to look at, unless that is all of them.
    pub(super) tiles_to_visit: Option<BTreeSet<TileKey>>,
    pub(super) quadrants: Option<&'a QuadrantCache>,
    /// The sectors that are to be brought up to date.
    sectors: BTreeSet<[i32; 2]>,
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
pub(super) struct VisitedTile {
    pub(super) key: TileKey,
    pub(super) entry: TileEntry,
    /// If the tile was just made, what it gives its parent.
    pub(super) quadrant: Option<Quadrant>,
}

impl<'a> TileBaker<'a> {
    /// A walk that may bake some `sectors`, and the tiles above them.
    pub(super) fn new(
        world: &'a SourceWorld,
        settings: &'a TileSettings,
        sectors: &[[i32; 2]],
        store: &'a Store,
        old: &'a TileEntries,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let grid = world.grid();
        Ok(Self {
            world,
            grid,
            settings,
            tiles_to_visit: None,
            quadrants: None,
            sectors: sectors.iter().copied().collect(),
            sector_hashes: inputs::hash_sectors(world, sectors_to_read(grid, sectors))?,
            sector_heights: recency_cache(CACHED_SECTORS),
            store,
            old,
            entries: Mutex::default(),
            sectors_seen: AtomicU64::new(0),
            sectors_baked: AtomicU64::new(0),
            progress,
        })
    }

    /// The entry of each tile that has been looked at, and how many sectors were baked and reused.
    pub(super) fn finish(self) -> (TileEntries, BakeReport) {
        let sectors_baked = self.sectors_baked.into_inner();
        let sectors_reused = self.sectors_seen.into_inner() - sectors_baked;
        (
            self.entries.into_inner(),
            BakeReport { sectors_baked, sectors_reused, ..BakeReport::default() },
        )
    }

    /// Brings some tiles and all beneath them up to date.
    pub(super) fn visit_all(&self, tops: &[TileKey]) -> Result<()> {
        self.prefetch(tops.iter().map(|top| top.level).max().unwrap_or(0));
        tops.par_iter().try_for_each(|&top| self.visit(top).map(drop))
    }

    /// Asks a shared cache for all tiles that the last bake lacks, a level at a time up to `top_level`.
    fn prefetch(&self, top_level: u8) {
        let Some(cache) = &self.store.cache else { return };
        let hash_of_sector = |&[x, z]: &[i32; 2]| {
            let key = TileKey { level: 0, x, z };
            (key, self.settings.sector_input_hash(self.grid, key, &self.sector_hashes))
        };
        let mut hashes: Vec<(TileKey, ContentId)> =
            self.sectors.iter().map(hash_of_sector).collect();
        for _ in 0..=top_level {
            let is_old = |&(key, hash): &(TileKey, ContentId)| {
                self.old.get(&key).is_some_and(|old| old.input_hash == hash)
            };
            let lacking: Vec<ContentId> =
                hashes.iter().filter(|tile| !is_old(tile)).map(|&(_, hash)| hash).collect();
            cache.prefetch::<TileEntry>(self.store, &lacking, self.progress);

            // A parent's inputs are known once the files of all its children are.
            let entry_of = |tile @ &(key, hash): &(TileKey, ContentId)| {
                Some((key, if is_old(tile) { self.old[&key] } else { self.store.fetch(hash)? }))
            };
            let known: TileEntries = hashes.iter().filter_map(entry_of).collect();
            let parents: BTreeSet<TileKey> = known.keys().map(|key| key.parent()).collect();
            let hash_of_parent = |key: TileKey| {
                let children =
                    key.children().into_iter().filter(|&child| self.grid.has_tile(child));
                let children: Vec<_> = children
                    .map(|child| Some((child, *known.get(&child)?)))
                    .collect::<Option<_>>()?;
                let (_, hash) = self.settings.parent_inputs(self.grid, key, children.into_iter());
                Some((key, hash))
            };
            hashes = parents.into_iter().filter_map(hash_of_parent).collect();
        }
    }

    /// Brings a tile and all beneath it up to date.
    pub(super) fn visit(&self, key: TileKey) -> Result<VisitedTile> {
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
        (self.progress)("baking", seen, self.sectors.len() as u64);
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
            // Of generated ground that is not being baked, only the apron is worth making.
            let part = Rect::of_sector(sector).intersection(&samples);
            if let Some(part) =
                part.filter(|_| self.world.has_generated_base() && !self.sectors.contains(&sector))
            {
                heights.paste(&self.world.heights(part)?);
                continue;
            }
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
        self.join(key, children)
    }

    /// The tile above some `children`, which are all that it has.
    pub(super) fn join(&self, key: TileKey, children: Vec<VisitedTile>) -> Result<VisitedTile> {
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
    pub(super) fn quadrant_of(&self, tile: VisitedTile) -> Result<Arc<Quadrant>> {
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

    /// The last bake's tile, if it was made from the same inputs and is still whole, or else a shared cache's.
    fn reuse(&self, key: TileKey, input_hash: ContentId) -> Option<VisitedTile> {
        let old = self.old.get(&key).filter(|old| old.is_current(input_hash, self.store));
        let entry = old.copied().or_else(|| self.store.fetch(input_hash))?;
        Some(VisitedTile { key, entry, quadrant: None })
    }

    /// Stores a tile that was just made and its maps, and works out what it gives its parent.
    fn write(
        &self,
        key: TileKey,
        input_hash: ContentId,
        tile: &Tile,
        children: [Option<ContentId>; 4],
        maps: Option<&SectorMaps>,
    ) -> Result<VisitedTile> {
        let entry = self.store_tile(input_hash, tile, children, maps)?;
        Ok(VisitedTile { key, entry, quadrant: Some(self.make_quadrant(key, tile, maps)) })
    }

    /// Stores a tile and its maps.
    pub(super) fn store_tile(
        &self,
        input_hash: ContentId,
        tile: &Tile,
        children: [Option<ContentId>; 4],
        maps: Option<&SectorMaps>,
    ) -> Result<TileEntry> {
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
        Ok(entry)
    }
}

/// The sectors of the source that baking some `sectors` reads: those and their neighbours.
pub(super) fn sectors_to_read(grid: &Grid, sectors: &[[i32; 2]]) -> BTreeSet<[i32; 2]> {
    let all = grid.samples.sectors();
    let neighbourhood = |&at: &[i32; 2]| Rect { first: at, last: at }.grown(1).intersection(&all);
    sectors.iter().filter_map(neighbourhood).flat_map(Rect::points).collect()
}
