//! Bakes the sectors and the pyramid above them, depth first, so that memory stays small.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use wold_baked::format::{Kind, TileFile};
use wold_core::{Cache, ContentId, Grid, Progress, Raster, Rect, Result, SECTOR_CELLS, TileKey};
use wold_source::SourceWorld;
use wold_terrain::{Quadrant, RULE_APRON, Rule, Tile, apply_rules};

use crate::index::{Index, TileEntry};
use crate::store::Store;
use crate::{BakeReport, RECIPE};

/// A quarter of a mebibyte each. Most of a sector's neighbours are baked within this many.
const CACHED_SECTORS: usize = 384;

pub(crate) struct BakedTerrain {
    pub(crate) roots: Vec<TileEntry>,
    pub(crate) entries: BTreeMap<TileKey, TileEntry>,
    pub(crate) report: BakeReport,
}

struct Baker<'a> {
    world: &'a SourceWorld,
    grid: &'a Grid,
    /// Each material's mean colour; empty for heights alone.
    palette: &'a [[f32; 3]],
    rules: Vec<Vec<Rule>>,
    /// The id of what every sector depends on.
    settings: ContentId,
    fingerprints: Raster<ContentId>,
    sectors: Cache<[i32; 2], Result<Arc<Raster<i32>>>>,
    store: &'a Store,
    old: &'a Index,
    entries: Mutex<BTreeMap<TileKey, TileEntry>>,
    sectors_seen: AtomicU64,
    sectors_baked: AtomicU64,
    progress: Progress<'a>,
}

/// A tile's entry and, if it was just made, what it gives its parent.
type Node = (TileEntry, Option<Quadrant>);

pub(crate) fn bake(
    world: &SourceWorld,
    palette: &[[f32; 3]],
    store: &Store,
    old: &Index,
    progress: Progress,
) -> Result<BakedTerrain> {
    let grid = world.grid();
    let rules: Vec<Vec<Rule>> = world
        .materials()
        .iter()
        .take(palette.len())
        .map(|material| material.rules.clone())
        .collect();
    let sectors: Vec<[i32; 2]> = grid.samples.sectors().points().collect();
    let fingerprints =
        sectors.into_par_iter().map(|sector| world.fingerprint(sector)).collect::<Result<_>>()?;
    let baker = Baker {
        world,
        grid,
        palette,
        settings: ContentId::of_value(&(
            RECIPE,
            world.seed(),
            grid.spacing,
            grid.steps_per_metre,
            &rules,
        )),
        rules,
        fingerprints: Raster::new(grid.samples.sectors(), fingerprints),
        sectors: Cache::new(CACHED_SECTORS),
        store,
        old,
        entries: Mutex::default(),
        sectors_seen: AtomicU64::new(0),
        sectors_baked: AtomicU64::new(0),
        progress,
    };
    let roots = grid.roots().map(|root| Ok(baker.node(root)?.0)).collect::<Result<_>>()?;
    let sectors_baked = baker.sectors_baked.into_inner();
    Ok(BakedTerrain {
        roots,
        entries: baker.entries.into_inner().unwrap_or_else(PoisonError::into_inner),
        report: BakeReport {
            sectors_baked,
            sectors_reused: baker.sectors_seen.into_inner() - sectors_baked,
            ..BakeReport::default()
        },
    })
}

impl Baker<'_> {
    fn node(&self, key: TileKey) -> Result<Node> {
        let node = if key.level == 0 { self.sector(key)? } else { self.parent(key)? };
        self.entries.lock().unwrap_or_else(PoisonError::into_inner).insert(key, node.0);
        Ok(node)
    }

    fn sector(&self, key: TileKey) -> Result<Node> {
        let inside = |rect: Rect| rect.intersection(&self.grid.samples).expect("the tile exists");
        let samples = key.samples(SECTOR_CELLS);
        let needed = inside(samples.grown(if self.rules.is_empty() { 1 } else { RULE_APRON }));
        let fingerprints: Vec<ContentId> =
            needed.sectors().points().map(|at| self.fingerprints[at]).collect();
        let input = ContentId::of_value(&(self.settings, needed, fingerprints));
        let node = self.reuse_or_make(key, input, [None; 4], || {
            let mut heights = Raster::filled(needed, 0);
            for at in needed.sectors().points() {
                heights.paste(&*self.sectors.get(at, || self.world.sector(at).map(Arc::new))?);
            }
            let materials = (!self.rules.is_empty()).then(|| {
                apply_rules(self.grid, self.world.seed(), &self.rules, &heights, inside(samples))
            });
            self.sectors_baked.fetch_add(1, Relaxed);
            Ok(Tile::sector(key, &heights, materials.as_ref()))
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
        let mut ids = [None; 4];
        for (child, (entry, _)) in &children {
            ids[child.quadrant()] = Some(entry.file.id);
        }
        let within = key.samples(SECTOR_CELLS).grown(1).intersection(&self.grid.samples);
        let input = ContentId::of_value(&(self.settings, self.palette, within, ids));
        self.reuse_or_make(key, input, ids, || {
            let quadrants = children.into_iter().map(|(child, (entry, quadrant))| match quadrant {
                Some(quadrant) => Ok(quadrant),
                None => {
                    let (file, bytes) = self.store.read(Kind::Tile, entry.file.id)?;
                    let (tile, _) = TileFile::decode(&bytes, &file, entry.file.id, child.level)?;
                    Ok(Quadrant::of(self.grid, child, &tile, self.palette))
                }
            });
            Ok(Quadrant::join(&quadrants.collect::<Result<Vec<_>>>()?))
        })
    }

    fn reuse_or_make(
        &self,
        key: TileKey,
        input: ContentId,
        children: [Option<ContentId>; 4],
        make: impl FnOnce() -> Result<Tile>,
    ) -> Result<Node> {
        let old = self.old.tiles.get(&key);
        if let Some(old) =
            old.filter(|old| old.input == input && self.store.has(Kind::Tile, old.file))
        {
            return Ok((*old, None));
        }
        let tile = make()?;
        let (file, bounds) = (TileFile::new(&tile, children), tile.bounds());
        let entry = TileEntry {
            input,
            file: self.store.put(Kind::Tile, file.encode())?,
            height_bytes: file.packed.height_bytes() as u32,
            low: bounds.low,
            high: bounds.high,
        };
        Ok((entry, Some(Quadrant::of(self.grid, key, &tile, self.palette))))
    }
}
