//! Gathers what the panel shows from all worlds.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_objects::{WorldObjects, ZoneView};
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_world::{Budgets, OpenWorld, ResourceRow, Viewer, WorldOrigin, WorldStatus};
use wold_core::{Outline, SECTOR_CELLS};
use wold_stream::{Limits, LoadState, Pool};

/// The parts of the ECS from which the viewer reads.
#[derive(SystemParam)]
pub(crate) struct Sources<'w, 's> {
    worlds: Query<'w, 's, (&'static OpenWorld, &'static WorldStatus)>,
    terrains: Query<'w, 's, &'static StreamedTerrain>,
    objects: Query<'w, 's, &'static WorldObjects>,
    viewers: Query<'w, 's, &'static GlobalTransform, With<Viewer>>,
    budgets: Res<'w, Budgets>,
    origin: Res<'w, WorldOrigin>,
}

/// What was loaded at one moment, for the table and the map.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub(crate) rows: Vec<ResourceRow>,
    pub(crate) zones: Vec<ZoneView>,
    /// The coarsest first, so that finer ones are drawn over them.
    pub(crate) tiles: Vec<ResidentTile>,
    /// Each viewer's x and z, in world metres.
    pub(crate) viewers: Vec<DVec2>,
}

/// A terrain tile that is in memory.
pub(crate) struct ResidentTile {
    /// The level of detail, where 0 is the finest.
    pub(crate) level: u8,
    /// The ground that the tile covers, in world metres.
    pub(crate) outline: Outline,
}

/// How full one memory pool is, summed over all worlds.
pub(crate) struct PoolUsage {
    pub(crate) pool: Pool,
    pub(crate) bytes: u64,
    pub(crate) limits: Limits,
}

impl Sources<'_, '_> {
    /// The usage of each pool that some world has. Built-in pools come first, in the manual's order.
    pub(crate) fn pools(&self) -> Vec<PoolUsage> {
        let mut totals = BTreeMap::new();
        for (world, status) in &self.worlds {
            for (pool, bytes) in status.held_bytes() {
                let limits = self.budgets.limits(pool, world.manifest());
                let empty = PoolUsage { pool, bytes: 0, limits: Limits::default() };
                let total = totals.entry(pool).or_insert(empty);
                total.bytes += bytes;
                total.limits.soft = total.limits.soft.saturating_add(limits.soft);
                total.limits.hard = total.limits.hard.saturating_add(limits.hard);
            }
        }
        let mut pools: Vec<PoolUsage> = totals.into_values().collect();
        pools.sort_by_key(|usage| {
            Pool::BUILT_IN.iter().position(|&pool| pool == usage.pool).unwrap_or(usize::MAX)
        });
        pools
    }

    /// Adds the zones, tiles and viewers of this moment to the streams' `rows`.
    pub(crate) fn snapshot(&self, rows: Vec<ResourceRow>) -> Snapshot {
        let viewers = self.viewers.iter().map(|viewer| self.origin.to_world(viewer.translation()));
        let mut tiles: Vec<ResidentTile> = self.terrains.iter().flat_map(resident_tiles).collect();
        tiles.sort_by_key(|tile| Reverse(tile.level));
        Snapshot {
            rows,
            zones: self.objects.iter().flat_map(WorldObjects::zones).collect(),
            tiles,
            viewers: viewers.map(|position| position.xz()).collect(),
        }
    }
}

/// Each tile that one world's terrain has in memory, cut off at that world's edges.
fn resident_tiles(terrain: &StreamedTerrain) -> impl Iterator<Item = ResidentTile> {
    let grid = terrain.manifest().grid;
    let usages = terrain.stream().streamer().usage();
    usages.filter(|usage| usage.state == LoadState::Resident).map(move |usage| {
        let samples = usage.key.samples(SECTOR_CELLS);
        let corner = |sample: [i32; 2]| DVec2::from(grid.position(grid.samples.clamp(sample)));
        let outline = Outline::rectangle(corner(samples.first), corner(samples.last));
        ResidentTile { level: usage.key.level, outline }
    })
}
