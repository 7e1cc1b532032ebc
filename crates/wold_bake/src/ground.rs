//! The ground with its stamps, which all else is placed on.

use std::sync::Arc;

use glam::DVec2;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use wold_baked::BakedWorld;
use wold_core::{Condition, ContentId, Error, Grid, Rect, Result, SECTOR_CELLS, TileKey};
use wold_source::SourceWorld;
use wold_terrain::primitives::{PrimitiveSource, SpatialIndex, StampLattice, StampPrimitive};
use wold_terrain::stamps::Owner;
use wold_terrain::{Area, Terrain, Tile, TileSource};

use crate::tiles::{TileEntries, TileEntry, recency_cache};

/// How many sectors a [`SourceTiles`] keeps.
const CACHED_SECTORS: usize = 128;

/// Where the untouched ground's heights come from.
pub(crate) trait GroundTiles: TileSource + Sync {
    /// An error that a read has met since the last call.
    fn take_error(&self) -> Option<Error>;
}

impl GroundTiles for BakedWorld {
    fn take_error(&self) -> Option<Error> {
        self.take_faults().pop()
    }
}

/// The sectors of a source world, for work that needs heights and bakes nothing.
pub(crate) struct SourceTiles<'a> {
    world: &'a SourceWorld,
    tiles: Cache<TileKey, Arc<Tile>>,
    error: Mutex<Option<Error>>,
}

impl<'a> SourceTiles<'a> {
    pub(crate) fn new(world: &'a SourceWorld) -> Self {
        Self { world, tiles: recency_cache(CACHED_SECTORS), error: Mutex::default() }
    }

    fn read(&self, key: TileKey) -> Result<Arc<Tile>> {
        let samples = key.samples(SECTOR_CELLS).grown(1).intersection(&self.world.grid().samples);
        let heights = self.world.heights(samples.expect("the tile exists"))?;
        Ok(Arc::new(Tile::sector(key, &heights, None)))
    }
}

impl TileSource for SourceTiles<'_> {
    fn tile(&self, key: TileKey) -> Option<Arc<Tile>> {
        if key.level > 0 || !self.world.grid().has_tile(key) {
            return None;
        }
        let tile = self.tiles.get_or_insert_with(&key, || self.read(key));
        tile.map_err(|error| *self.error.lock() = Some(error)).ok()
    }
}

impl GroundTiles for SourceTiles<'_> {
    fn take_error(&self) -> Option<Error> {
        self.error.lock().take()
    }
}

/// The exact ground of a world that is partly baked: the sectors that are baked, and the source's for the rest.
pub(crate) struct MixedTiles<'a> {
    pub(crate) baked: &'a BakedWorld,
    pub(crate) entries: &'a TileEntries,
    pub(crate) source: SourceTiles<'a>,
}

impl TileSource for MixedTiles<'_> {
    fn tile(&self, key: TileKey) -> Option<Arc<Tile>> {
        if key.level == 0 && self.entries.contains_key(&key) {
            self.baked.tile(key)
        } else {
            self.source.tile(key)
        }
    }
}

impl GroundTiles for MixedTiles<'_> {
    fn take_error(&self) -> Option<Error> {
        self.baked.take_error().or_else(|| self.source.take_error())
    }
}

/// A world's tiles, and the stamps of every state of its switches that have been put on them so far.
pub(crate) struct Ground<'a> {
    world: &'a SourceWorld,
    source: &'a dyn GroundTiles,
    /// The entries of the tiles, which is empty unless a bake has made them.
    pub(crate) tiles: &'a TileEntries,
    lattice: StampLattice,
    /// Each primitive, with what must hold for it to be there.
    primitives: SpatialIndex<(StampPrimitive, Option<&'a Condition>)>,
}

/// A [`Ground`] as it is in one state of the switches.
#[derive(Clone, Copy)]
pub(crate) struct GroundState<'a> {
    ground: &'a Ground<'a>,
    state: Option<&'a Condition>,
}

impl<'a> Ground<'a> {
    pub(crate) fn new(
        world: &'a SourceWorld,
        source: &'a dyn GroundTiles,
        tiles: &'a TileEntries,
    ) -> Self {
        let lattice = StampLattice::of(world.grid());
        Self { world, source, tiles, lattice, primitives: SpatialIndex::default() }
    }

    pub(crate) fn grid(&self) -> &Grid {
        self.world.grid()
    }

    /// The ground without any stamps.
    pub(crate) fn untouched(&self) -> Terrain<'_> {
        Terrain::new(self.grid(), self.source)
    }

    /// The ground as it is while `state` holds, and every other switch is off.
    pub(crate) fn when<'b>(&'b self, state: Option<&'b Condition>) -> GroundState<'b> {
        GroundState { ground: self, state }
    }

    pub(crate) fn add_primitive(
        &mut self,
        primitive: StampPrimitive,
        condition: Option<&'a Condition>,
    ) {
        self.primitives.insert(primitive.area, primitive.size, (primitive, condition));
    }

    /// Fails if a query since the last call could not read a tile, and so gave a coarser answer.
    pub(crate) fn check_reads(&self) -> Result<()> {
        self.source.take_error().map_or(Ok(()), Err)
    }

    /// The grid's cell that holds a position, or is nearest to it.
    pub(crate) fn cell_near(&self, position: DVec2) -> [i32; 2] {
        let grid = self.grid();
        grid.cells().clamp(grid.to_samples(position.into()).map(|index| index.floor() as i32))
    }

    /// The entry of a sector's tile, if the world has that sector.
    pub(crate) fn sector(&self, [x, z]: [i32; 2]) -> Option<&TileEntry> {
        self.tiles.get(&TileKey { level: 0, x, z })
    }

    /// A value that changes whenever a sector's untouched heights do: its tile's id, or if it has none, a hash of its source.
    fn heights_id(&self, sector: [i32; 2]) -> Option<ContentId> {
        if let Some(tile) = self.sector(sector) {
            return Some(tile.file.id);
        }
        // A check reuses nothing.
        if self.tiles.is_empty() {
            return None;
        }
        // A tile also has the first samples of the next sectors.
        let sources = Rect::sized(sector, 2, 2).points().map(|at| self.world.fingerprint(at).ok());
        Some(ContentId::of_value(&(sector, sources.collect::<Vec<_>>())))
    }

    /// A hash that changes whenever any height in a sector does, with the stamps that are there while all switches are off.
    pub(crate) fn sector_hash(&self, [x, z]: [i32; 2]) -> ContentId {
        let grid = self.grid();
        let samples = TileKey { level: 0, x, z }.samples(SECTOR_CELLS);
        let area =
            Area::new(grid.position(samples.first).into(), grid.position(samples.last).into());
        let tile = self.heights_id([x, z]);
        let relief = self.when(None).primitives_hash(area, StampPrimitive::has_relief);
        ContentId::of_value(&(grid, tile, relief))
    }
}

impl GroundState<'_> {
    /// The ground with this state's stamps.
    pub(crate) fn terrain(&self) -> Terrain<'_> {
        self.ground.untouched().with_stamps(self)
    }

    /// The height at which `owner` rests, which its own stamps do not change. Beyond the world, it
    /// is that of the nearest edge.
    pub(crate) fn resting_height(&self, owner: Owner, position: DVec2) -> f64 {
        let terrain = self.terrain();
        terrain.resting_height(terrain.nearest_inside(position), owner).unwrap_or_default()
    }

    /// The height of the ground with all of its stamps. Beyond the world, it is that of the nearest edge.
    pub(crate) fn height(&self, position: DVec2) -> f64 {
        // No baked stamp has this owner, so all of them count.
        self.resting_height(Owner::Other(0), position)
    }

    /// A hash that changes whenever a [height](Self::height) in `area` does.
    pub(crate) fn heights_hash(&self, area: Area) -> ContentId {
        let ground = self.ground;
        let cells = Rect { first: ground.cell_near(area.low), last: ground.cell_near(area.high) };
        let tiles: Vec<ContentId> =
            cells.sectors().points().filter_map(|sector| ground.heights_id(sector)).collect();

        let [low, high] =
            [area.low, area.high].map(|corner| ground.untouched().nearest_inside(corner));
        let relief = self.primitives_hash(Area { low, high }, StampPrimitive::has_relief);
        ContentId::of_value(&(ground.grid(), tiles, relief))
    }

    /// A hash of the primitives in `area` that `count`.
    pub(crate) fn primitives_hash(
        &self,
        area: Area,
        count: fn(&StampPrimitive) -> bool,
    ) -> ContentId {
        let mut hashes = Vec::new();
        self.visit(area.grown(self.lattice().fine.spacing), 0.0, &mut |primitive| {
            if count(primitive) {
                hashes.push(ContentId::of_value(primitive));
            }
        });
        hashes.sort_unstable();
        ContentId::of_value(&(self.max_depth(), hashes))
    }
}

impl PrimitiveSource for GroundState<'_> {
    fn lattice(&self) -> &StampLattice {
        &self.ground.lattice
    }

    fn max_depth(&self) -> f32 {
        self.ground.world.max_depth()
    }

    fn visit(&self, area: Area, smallest: f32, each: &mut dyn FnMut(&StampPrimitive)) {
        self.ground.primitives.visit(area, smallest, |(primitive, condition)| {
            if condition.is_none_or(|condition| condition.holds_with(self.state)) {
                each(primitive);
            }
        });
    }
}
