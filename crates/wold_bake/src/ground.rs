//! The baked ground with its stamps, which all else is placed on.

use glam::DVec2;
use wold_baked::BakedWorld;
use wold_core::{ContentId, Grid, Result, SECTOR_CELLS, TileKey};
use wold_terrain::Area;
use wold_terrain::primitives::{PrimitiveSource, SpatialIndex, StampLattice, StampPrimitive};
use wold_terrain::stamps::Owner;

use crate::tiles::{TileEntries, TileEntry};

/// The tiles that a bake has just made, and the stamps that it has put on them so far.
pub(crate) struct Ground<'a> {
    /// Reads the tiles. It has no stamps of its own.
    pub(crate) world: BakedWorld,
    pub(crate) tiles: &'a TileEntries,
    primitives: SpatialIndex<StampPrimitive>,
}

impl<'a> Ground<'a> {
    pub(crate) fn new(world: BakedWorld, tiles: &'a TileEntries) -> Self {
        Self { world, tiles, primitives: SpatialIndex::default() }
    }

    pub(crate) fn grid(&self) -> &Grid {
        &self.world.manifest().grid
    }

    pub(crate) fn add_primitive(&mut self, primitive: StampPrimitive) {
        self.primitives.insert(primitive.area, primitive.size, primitive);
    }

    /// The height at which `owner` rests, which its own stamps do not change. Beyond the world, it
    /// is that of the nearest edge.
    pub(crate) fn resting_height(&self, owner: Owner, position: DVec2) -> f64 {
        let terrain = self.world.terrain().with_stamps(self);
        terrain.resting_height(terrain.nearest_inside(position), owner).unwrap_or_default()
    }

    /// Fails if a query since the last call could not read a tile, and so gave a coarser answer.
    pub(crate) fn check_reads(&self) -> Result<()> {
        self.world.take_faults().pop().map_or(Ok(()), Err)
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

    /// A hash that changes whenever stamps move the ground in `area` differently.
    pub(crate) fn relief_hash(&self, area: Area) -> ContentId {
        let mut hashes = Vec::new();
        self.primitives.visit(area.grown(self.lattice().fine.spacing), 0.0, |primitive| {
            if primitive.has_relief() {
                hashes.push(ContentId::of_value(primitive));
            }
        });
        hashes.sort_unstable();
        ContentId::of_value(&(self.max_depth(), hashes))
    }

    /// A hash that changes whenever any height in a sector does, stamps included.
    pub(crate) fn sector_hash(&self, [x, z]: [i32; 2]) -> ContentId {
        let grid = self.grid();
        let samples = TileKey { level: 0, x, z }.samples(SECTOR_CELLS);
        let area =
            Area::new(grid.position(samples.first).into(), grid.position(samples.last).into());
        let tile = self.sector([x, z]).map(|tile| tile.file.id);
        ContentId::of_value(&(grid, tile, self.relief_hash(area)))
    }
}

impl PrimitiveSource for Ground<'_> {
    fn lattice(&self) -> &StampLattice {
        self.world.lattice()
    }

    fn max_depth(&self) -> f32 {
        self.world.max_depth()
    }

    fn visit(&self, area: Area, smallest: f32, each: &mut dyn FnMut(&StampPrimitive)) {
        self.primitives.visit(area, smallest, each);
    }
}
