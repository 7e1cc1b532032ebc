//! The ground of a baked world: its tiles and stamps, read as queries need them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::hash::Hash;
use std::sync::Arc;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, UnitWeighter};
use wold_core::{ContentId, Error, ObjectId, Raster, Rect, Result, SECTOR_CELLS, TileKey};
use wold_format::{FileKind, REBAKE, StampChunkFile, TileFile};
use wold_runtime::stamps::StampChunk;
use wold_terrain::primitives::{PrimitiveSource, StampLattice, StampPrimitive};
use wold_terrain::{Area, Terrain, Tile, TileSource};

use crate::BakedWorld;

/// A tile in memory, with the files of the tiles beneath it.
#[derive(Clone, Debug)]
pub(crate) struct CachedTile {
    tile: Arc<Tile>,
    children: [Option<ContentId>; 4],
}

/// A cache of about `capacity` tiles.
///
/// By default nearly all room goes to entries that have been used twice, and a query that moves
/// across the world would evict each new tile before coming back to it.
pub(crate) fn tile_cache(capacity: usize) -> Cache<TileKey, Option<CachedTile>> {
    let options = OptionsBuilder::new()
        .estimated_items_capacity(capacity)
        .weight_capacity(capacity as u64)
        .hot_allocation(0.5)
        .build()
        .expect("these options are valid");
    let hasher = DefaultHashBuilder::default();
    Cache::with_options(options, UnitWeighter, hasher, DefaultLifecycle::default())
}

impl BakedWorld {
    /// Heights, normals, materials and rays, with the world's stamps and the game's.
    pub fn terrain(&self) -> Terrain<'_> {
        Terrain::new(&self.manifest().grid, self).with_stamps(self)
    }

    /// A sector's own tile, or why it cannot be read.
    pub fn sector(&self, [x, z]: [i32; 2]) -> Result<Arc<Tile>> {
        if let Some(tile) = self.tile(TileKey { level: 0, x, z }) {
            return Ok(tile);
        }
        Err(self.take_faults().pop().unwrap_or_else(|| {
            Error::new(self.folder(), format!("sector {x},{z} cannot be read"), REBAKE)
        }))
    }

    /// The heights over `rect` before stamps, in steps. `rect` must lie inside the world.
    ///
    /// A damaged sector is an error here: no coarser tile answers for it.
    pub fn heights(&self, rect: Rect) -> Result<Raster<i32>> {
        let sectors = self.manifest().grid.tiles(0);
        let mut heights = Raster::filled(rect, 0);
        for sector in rect.sectors().points() {
            let [x, z] = sectors.clamp(sector);
            let corner = TileKey { level: 0, x, z }.samples(SECTOR_CELLS).first;
            let tile = self.sector([x, z])?;
            heights.paste(&tile.heights().reframed(Tile::SAMPLES).shifted(corner));
        }
        Ok(heights)
    }

    /// The areas that each object's baked stamps cover, whatever the game has done. It reads every file of stamps.
    pub fn baked_stamp_areas(&self) -> Result<BTreeMap<ObjectId, Vec<Area>>> {
        let mut areas: BTreeMap<ObjectId, Vec<Area>> = BTreeMap::new();
        for entry in &self.overlay.index().chunks {
            let chunk = StampChunk::from(self.read::<StampChunkFile>(entry.id)?);
            for (id, area) in chunk.stamped_areas() {
                areas.entry(id).or_default().push(area);
            }
        }
        Ok(areas)
    }

    /// The chunk of stamps with an index, unless it cannot be read.
    pub(crate) fn stamp_chunk(&self, index: usize) -> Option<Arc<StampChunk>> {
        get_or_load(&self.stamp_chunks, index, || {
            let file = self.read::<StampChunkFile>(self.overlay.index().chunks[index].id);
            self.ok_or_record(file).map(|file| Arc::new(file.into()))
        })
    }

    /// A tile, unless it does not exist or cannot be read. Its file is found through its ancestors.
    fn cached_tile(&self, key: TileKey) -> Option<CachedTile> {
        get_or_load(&self.tiles, key, || {
            let manifest = self.manifest();
            let id = if key.level < manifest.grid.top_level() {
                self.cached_tile(key.parent())?.children[key.quadrant()]?
            } else {
                manifest.roots[manifest.grid.roots().position(|root| root == key)?]
            };
            self.ok_or_record(self.read_tile(key, id))
        })
    }

    fn read_tile(&self, key: TileKey, id: ContentId) -> Result<CachedTile> {
        let (file, bytes) = self.bytes(&FileKind::Tile.path(id))?;
        let (mut tile, children) = TileFile::decode(&bytes, &file, id, key.level)?;
        // Only a renderer needs the normal and colour maps.
        tile.drop_maps();
        Ok(CachedTile { tile: Arc::new(tile), children })
    }

    /// The value of `outcome`, or `None` after keeping its error for [`Self::take_faults`].
    pub(crate) fn ok_or_record<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.record_error(error)).ok()
    }
}

/// The cached value for `key`, which only one thread loads however many ask at once.
pub(crate) fn get_or_load<K: Clone + Eq + Hash, V: Clone>(
    cache: &Cache<K, V>,
    key: K,
    load: impl FnOnce() -> V,
) -> V {
    let Ok(value) = cache.get_or_insert_with(&key, || Ok::<V, Infallible>(load()));
    value
}

impl PrimitiveSource for BakedWorld {
    fn lattice(&self) -> &StampLattice {
        self.overlay.lattice()
    }

    fn max_depth(&self) -> f32 {
        self.overlay.max_depth()
    }

    fn slope_rules(&self) -> &[wold_terrain::SlopeRule] {
        &self.manifest().slope_rules
    }

    fn visit(&self, area: Area, smallest: f32, each: &mut dyn FnMut(&StampPrimitive)) {
        self.overlay.visit(area, smallest, |index| self.stamp_chunk(index), each);
    }
}

impl TileSource for BakedWorld {
    fn tile(&self, key: TileKey) -> Option<Arc<Tile>> {
        Some(self.cached_tile(key)?.tile)
    }
}
