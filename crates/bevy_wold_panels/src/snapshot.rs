//! Gathers what the panel shows from all worlds.

use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_objects::{WorldObjects, ZoneView};
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_world::{Budgets, OpenWorld, ResourceRow, Viewer, WorldOrigin, WorldStatus};
use wold_core::SECTOR_CELLS;
use wold_stream::{Limits, LoadState, Pool};

/// Where the panel reads from.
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
    /// Each resident tile's level and corners, the coarsest first.
    pub(crate) tiles: Vec<(u8, [DVec2; 2])>,
    /// Each viewer's x and z, in world metres.
    pub(crate) viewers: Vec<DVec2>,
}

impl Sources<'_, '_> {
    /// The bytes and the limits of each pool that is in use, summed over all worlds.
    pub(crate) fn pools(&self) -> Vec<(Pool, u64, Limits)> {
        let mut totals: BTreeMap<Pool, (u64, Limits)> = BTreeMap::new();
        for (world, status) in &self.worlds {
            for (pool, bytes) in status.held_bytes() {
                let limits = self.budgets.limits(pool, world.manifest());
                let (total_bytes, total_limits) = totals.entry(pool).or_default();
                *total_bytes += bytes;
                total_limits.soft = total_limits.soft.saturating_add(limits.soft);
                total_limits.hard = total_limits.hard.saturating_add(limits.hard);
            }
        }
        let mut pools: Vec<(Pool, u64, Limits)> =
            totals.into_iter().map(|(pool, (bytes, limits))| (pool, bytes, limits)).collect();
        // Built-in pools come first, in the manual's order.
        let place = |pool: Pool| Pool::BUILT_IN.iter().position(|&built_in| built_in == pool);
        pools.sort_by_key(|&(pool, ..)| place(pool).unwrap_or(usize::MAX));
        pools
    }

    /// Adds the zones, tiles and viewers of this moment to the streams' `rows`.
    pub(crate) fn snapshot(&self, rows: Vec<ResourceRow>) -> Snapshot {
        let viewers = self.viewers.iter().map(|viewer| self.origin.to_world(viewer.translation()));
        let mut tiles: Vec<(u8, [DVec2; 2])> =
            self.terrains.iter().flat_map(resident_tiles).collect();
        tiles.sort_by_key(|&(level, _)| std::cmp::Reverse(level));
        Snapshot {
            rows,
            zones: self.objects.iter().flat_map(WorldObjects::zones).collect(),
            tiles,
            viewers: viewers.map(|position| position.xz()).collect(),
        }
    }
}

/// The level and the corners, in world metres, of each tile that a world has resident.
fn resident_tiles(terrain: &StreamedTerrain) -> impl Iterator<Item = (u8, [DVec2; 2])> {
    let grid = terrain.manifest().grid;
    let resident =
        terrain.stream().streamer().usage().filter(|usage| usage.state == LoadState::Resident);
    resident.map(move |usage| {
        let samples = usage.key.samples(SECTOR_CELLS);
        let corner = |sample: [i32; 2]| DVec2::from(grid.position(grid.samples.clamp(sample)));
        (usage.key.level, [corner(samples.first), corner(samples.last)])
    })
}
