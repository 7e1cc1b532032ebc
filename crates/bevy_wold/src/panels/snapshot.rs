//! Gathers what the panel shows, from the terrain's and the objects' streams.

use std::collections::BTreeMap;
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;
use wold_core::SECTOR_CELLS;
use wold_runtime::objects::{Key, ZoneView};
use wold_stream::{Limits, Outlook, Pool, State, Usage};

use crate::objects::runtime::Runtime;
use crate::terrain::{Streaming, TerrainStatus};
use crate::{Budgets, Viewer, WorldOrigin};

#[derive(SystemParam)]
pub(super) struct Sources<'w, 's> {
    terrains: Query<'w, 's, (&'static Streaming, &'static TerrainStatus)>,
    viewers: Query<'w, 's, &'static GlobalTransform, With<Viewer>>,
    #[cfg(feature = "vegetation")]
    growths: Query<'w, 's, &'static crate::vegetation::Growth>,
    objects: Res<'w, Runtime>,
    budgets: Res<'w, Budgets>,
    origin: Res<'w, WorldOrigin>,
}

#[derive(Default)]
pub(super) struct Snapshot {
    pub(super) rows: Vec<Row>,
    pub(super) zones: Vec<ZoneView>,
    /// Each resident tile's level and corners, the coarsest first.
    pub(super) tiles: Vec<(u8, [DVec2; 2])>,
    pub(super) viewers: Vec<DVec2>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    pub(super) name: String,
    pub(super) kind: &'static str,
    pub(super) state: &'static str,
    pub(super) bytes: u64,
    pub(super) references: u32,
    pub(super) unused_seconds: u64,
    pub(super) needed_by: String,
}

fn row<K>(
    usage: &Usage<K>,
    now: Duration,
    (kind, name): (&'static str, String),
    needed_by: String,
) -> Row {
    let state = match (usage.state, usage.outlook) {
        (State::Resident, Outlook::Ready) => "resident",
        (State::Resident, _) => "cached",
        (_, Outlook::Failed) | (State::Failed, _) => "failed",
        (State::Waiting, Outlook::NoRoom) => "no room",
        (State::Waiting, _) => "queued",
        _ => "loading",
    };
    let is_used = usage.outlook == Outlook::Ready;
    let unused_seconds = if is_used { 0 } else { now.saturating_sub(usage.last_used).as_secs() };
    Row {
        name,
        kind,
        state,
        bytes: usage.cost.bytes,
        references: usage.references,
        unused_seconds,
        needed_by,
    }
}

impl Sources<'_, '_> {
    /// Each pool's bytes and limits.
    pub(super) fn pools(&self) -> Vec<(Pool, u64, Limits)> {
        let terrain = self.terrains.iter().take(1).map(|(world, status)| {
            (
                Pool::TERRAIN,
                status.resident_bytes,
                self.budgets.limits(Pool::TERRAIN, &world.manifest),
            )
        });
        let streamer = &self.objects.stream.streamer;
        let held = |pool: Pool| {
            #[cfg(feature = "vegetation")]
            let plants = self.growths.iter().map(|growth| growth.stream.streamer.held_bytes(pool));
            #[cfg(not(feature = "vegetation"))]
            let plants = std::iter::empty::<u64>();
            streamer.held_bytes(pool) + plants.sum::<u64>()
        };
        terrain
            .chain(self.objects.pools.iter().map(|&pool| (pool, held(pool), streamer.limits(pool))))
            .collect()
    }

    pub(super) fn snapshot(&self, now: Duration) -> Snapshot {
        let stream = &self.objects.stream;
        let viewers = self
            .viewers
            .iter()
            .map(|viewer| self.origin.to_world(viewer.translation()).xz())
            .collect();
        let mut snapshot = Snapshot { zones: stream.zones().collect(), viewers, ..default() };
        let mut users: BTreeMap<Key, Vec<String>> = BTreeMap::new();
        for zone in &snapshot.zones {
            zone.wants
                .iter()
                .for_each(|&key| users.entry(key).or_default().push(zone.name.clone()));
        }
        for usage in stream.streamer.usage().filter(|usage| usage.state != State::Waiting) {
            usage.cost.needs.iter().for_each(|&need| {
                users.entry(need).or_default().push(stream.describe(usage.key).1)
            });
        }
        snapshot.rows.extend(stream.streamer.usage().map(|usage| match usage.key {
            Key::Game(number) if let Some(preload) = self.objects.preloads.get(&number) => {
                row(&usage, now, ("asset", preload.path.to_string()), "the game".into())
            }
            key => row(
                &usage,
                now,
                stream.describe(key),
                users.get(&key).map(|users| users.join(", ")).unwrap_or_default(),
            ),
        }));
        for (world, _) in &self.terrains {
            for usage in world.stream.streamer().usage() {
                let (key, grid) = (usage.key, &world.manifest.grid);
                let needed_by = if usage.outlook == Outlook::Unwanted { "" } else { "the view" };
                snapshot.rows.push(row(
                    &usage,
                    now,
                    ("tile", format!("level {} at {},{}", key.level, key.x, key.z)),
                    needed_by.into(),
                ));
                let samples = key.samples(SECTOR_CELLS);
                let corners = [samples.first, samples.last]
                    .map(|corner| grid.position(grid.samples.clamp(corner)).into());
                snapshot
                    .tiles
                    .extend((usage.state == State::Resident).then_some((key.level, corners)));
            }
        }
        #[cfg(feature = "vegetation")]
        for stream in self.growths.iter().map(|growth| &growth.stream) {
            let rows = stream.streamer.usage().map(|usage| {
                row(
                    &usage,
                    now,
                    stream.describe(usage.key),
                    if usage.outlook == Outlook::Unwanted { "" } else { "the view" }.into(),
                )
            });
            snapshot.rows.extend(rows);
        }
        snapshot.tiles.sort_by_key(|&(level, _)| std::cmp::Reverse(level));
        snapshot
    }
}
