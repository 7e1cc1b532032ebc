//! Bakes the sectors and the pyramid above them, depth first, so that memory stays small.

mod inputs;

pub(crate) use inputs::{Settings, stale_sectors};

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use wold_core::{
    Cache, ContentId, Error, Grid, IoContext, Progress, Raster, Rect, Result, SECTOR_CELLS, TileKey,
};
use wold_format::{Kind, TileFile};
use wold_source::SourceWorld;
use wold_terrain::{Quadrant, Tile, apply_rules};
use wold_vegetation::{PackedMaps, SectorMaps};

use crate::BakeReport;
use crate::colors::color_map;
use crate::index::TileEntry;
use crate::store::Store;

/// A quarter of a mebibyte each. Most of a sector's neighbours are baked within this many.
const CACHED_SECTORS: usize = 384;

/// For each layer that makes a canopy, what [`SectorMaps::canopy`] takes.
pub(crate) type Crowns = Vec<(usize, Vec3, f32)>;
pub(crate) type Entries = BTreeMap<TileKey, TileEntry>;
/// What tiles give their parents, by the id of all that went into that.
pub(crate) type Quadrants = Cache<ContentId, Result<Arc<Quadrant>>>;

/// Some sectors to bake, in a world whose other tiles stay as they are.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) sectors: &'a [[i32; 2]],
    pub(crate) quadrants: &'a Quadrants,
}

struct Baker<'a> {
    world: &'a SourceWorld,
    grid: &'a Grid,
    settings: &'a Settings,
    /// The tiles to look at, unless that is all of them.
    part: Option<(BTreeSet<TileKey>, &'a Quadrants)>,
    fingerprints: inputs::Fingerprints,
    sectors: Cache<[i32; 2], Result<Arc<Raster<i32>>>>,
    store: &'a Store,
    old: &'a Entries,
    entries: Mutex<Entries>,
    sectors_seen: AtomicU64,
    sectors_baked: AtomicU64,
    progress: Progress<'a>,
}

/// A tile's entry and, if it was just made, what it gives its parent.
type Node = (TileEntry, Option<Quadrant>);

/// A sector's tile, and each one above it.
fn lineage(grid: &Grid, [x, z]: [i32; 2]) -> impl Iterator<Item = TileKey> + use<> {
    (0..=grid.top_level()).map(move |level| TileKey { level: 0, x, z }.ancestor(level))
}

/// Gives the entry of each tile that it looked at.
pub(crate) fn bake(
    world: &SourceWorld,
    settings: &Settings,
    part: Option<Part>,
    (store, old): (&Store, &Entries),
    progress: Progress,
) -> Result<(Entries, BakeReport)> {
    let (grid, all) = (world.grid(), world.grid().samples.sectors());
    let sectors: BTreeSet<[i32; 2]> = match part {
        Some(part) => part
            .sectors
            .iter()
            .filter_map(|&at| Rect { first: at, last: at }.grown(1).intersection(&all))
            .flat_map(Rect::points)
            .collect(),
        None => all.points().collect(),
    };
    let ancestors = |&at: &[i32; 2]| lineage(grid, at);
    let baker = Baker {
        world,
        grid,
        settings,
        part: part.map(|part| (part.sectors.iter().flat_map(ancestors).collect(), part.quadrants)),
        fingerprints: inputs::fingerprints(world, sectors)?,
        sectors: Cache::new(CACHED_SECTORS),
        store,
        old,
        entries: Mutex::default(),
        sectors_seen: AtomicU64::new(0),
        sectors_baked: AtomicU64::new(0),
        progress,
    };
    grid.roots().try_for_each(|root| baker.node(root).map(drop))?;
    let sectors_baked = baker.sectors_baked.into_inner();
    let report = BakeReport {
        sectors_baked,
        sectors_reused: baker.sectors_seen.into_inner() - sectors_baked,
        ..BakeReport::default()
    };
    Ok((baker.entries.into_inner().unwrap_or_else(PoisonError::into_inner), report))
}

impl Baker<'_> {
    fn node(&self, key: TileKey) -> Result<Node> {
        if let Some(old) = self
            .old
            .get(&key)
            .filter(|_| self.part.as_ref().is_some_and(|(keys, _)| !keys.contains(&key)))
        {
            return Ok((*old, None));
        }
        let node = if key.level == 0 { self.sector(key)? } else { self.parent(key)? };
        self.entries.lock().unwrap_or_else(PoisonError::into_inner).insert(key, node.0);
        Ok(node)
    }

    fn sector(&self, key: TileKey) -> Result<Node> {
        let inside = |rect: Rect| rect.intersection(&self.grid.samples).expect("the tile exists");
        let samples = key.samples(SECTOR_CELLS);
        let (needed, input) = self.settings.sector_input(self.grid, key, &self.fingerprints);
        let node = self.reuse_or_make(key, input, [None; 4], || {
            let mut heights = Raster::filled(needed, 0);
            for at in needed.sectors().points() {
                heights.paste(&*self.sectors.get(at, || self.world.sector(at).map(Arc::new))?);
            }
            let (mut materials, mut maps, mut colors) = (None, None, None);
            if !self.settings.rules.is_empty() {
                let (seed, paint) = (self.world.seed(), self.world.paint(inside(samples))?);
                let weights = materials.insert(apply_rules(
                    self.grid,
                    seed,
                    &self.settings.rules,
                    &heights,
                    inside(samples),
                ));
                paint.lay_materials(self.world, weights);
                if paint.has_colors() {
                    colors = Some(color_map(
                        &self.world.paint(inside(samples.grown(1)))?,
                        samples,
                        &self.grid.samples,
                    ));
                }
                let painted =
                    |layer: usize| paint.of_vegetation(&self.world.vegetation()[layer].name);
                maps = (!self.settings.habitats.is_empty()).then(|| {
                    SectorMaps::new(
                        self.grid,
                        seed,
                        &self.settings.habitats,
                        &heights,
                        weights,
                        painted,
                    )
                });
            }
            self.sectors_baked.fetch_add(1, Relaxed);
            let mut tile = Tile::sector(
                key,
                &heights,
                materials.as_ref().filter(|_| !self.settings.palette.is_empty()),
            );
            tile.set_colors(colors);
            Ok((tile, maps.filter(|maps| !maps.is_bare())))
        })?;
        (self.progress)(
            "baking",
            self.sectors_seen.fetch_add(1, Relaxed) + 1,
            self.grid.tiles(0).area() as u64,
        );
        Ok(node)
    }

    fn parent(&self, key: TileKey) -> Result<Node> {
        let children: Vec<(TileKey, Node)> = (key.children().into_par_iter())
            .filter(|&child| self.grid.has_tile(child))
            .map(|child| Ok((child, self.node(child)?)))
            .collect::<Result<_>>()?;
        let entries = children.iter().map(|(child, (entry, _))| (*child, *entry));
        let (ids, input) = self.settings.parent_input(self.grid, key, entries);
        self.reuse_or_make(key, input, ids, || {
            let quadrants = children.into_iter().map(|(child, (entry, quadrant))| match quadrant {
                Some(quadrant) => Ok(Arc::new(quadrant)),
                None => match &self.part {
                    Some((_, kept)) => kept
                        .get(ContentId::of_value(&(self.settings.id, child, entry.input)), || {
                            self.read_quadrant(child, entry)
                        }),
                    None => self.read_quadrant(child, entry),
                },
            });
            Ok((Quadrant::join(&quadrants.collect::<Result<Vec<_>>>()?), None))
        })
    }

    fn read_quadrant(&self, key: TileKey, entry: TileEntry) -> Result<Arc<Quadrant>> {
        let (file, bytes) = self.store.read(Kind::Tile, entry.file.id)?;
        let (tile, _) = TileFile::decode(&bytes, &file, entry.file.id, key.level)?;
        let maps = entry.maps.map(|(file, _)| {
            self.store.get::<PackedMaps>(file.id)?.unpack().in_file(self.store.folder())
        });
        Ok(Arc::new(self.quadrant(key, &tile, maps.transpose()?.as_ref())))
    }

    /// What a tile gives its parent. From there up, the ground has the colour of its canopy.
    fn quadrant(&self, key: TileKey, tile: &Tile, maps: Option<&SectorMaps>) -> Quadrant {
        let mut quadrant = Quadrant::of(self.grid, key, tile, &self.settings.palette);
        if let Some(maps) =
            maps.filter(|maps| self.settings.crowns.iter().any(|crown| maps.has(crown.0)))
        {
            quadrant.overlay(|[x, z]| {
                maps.canopy(
                    &self.settings.crowns,
                    Vec2::new(x as f32, z as f32) / SECTOR_CELLS as f32,
                )
            });
        }
        quadrant
    }

    fn reuse_or_make(
        &self,
        key: TileKey,
        input: ContentId,
        children: [Option<ContentId>; 4],
        make: impl FnOnce() -> Result<(Tile, Option<SectorMaps>)>,
    ) -> Result<Node> {
        if let Some(old) = self.old.get(&key).filter(|old| inputs::is_good(old, input, self.store))
        {
            return Ok((*old, None));
        }
        let (tile, maps) = make()?;
        let (file, bounds) = (TileFile::new(&tile, children), tile.bounds());
        let entry = TileEntry {
            input,
            file: self.store.put(Kind::Tile, file.encode())?,
            height_bytes: file.packed.height_bytes() as u32,
            low: bounds.low,
            high: bounds.high,
            maps: maps
                .as_ref()
                .map(|maps| Ok::<_, Error>((self.store.pack(&maps.pack())?, maps.bytes() as u32)))
                .transpose()?,
        };
        Ok((entry, Some(self.quadrant(key, &tile, maps.as_ref()))))
    }
}
