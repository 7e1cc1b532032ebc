//! The game's own assets, under the same budgets as the world's.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use bevy::asset::{AssetPath, UntypedHandle};
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use bevy_wold_world::WorldOrder;
use wold_runtime::objects::ObjectKey;
use wold_stream::{Pool, Residency};

use crate::WorldObjects;
use crate::store::Created;
use crate::streaming::StreamedObjects;

/// Keeps one of the game's assets loaded while a world is, if its pool has room.
///
/// It counts in the pools of the oldest world. The entity has a [`Preloaded`] for as long as the asset is in.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Preload {
    /// What to load.
    pub path: AssetPath<'static>,
    /// Where it counts: any pool but the terrain's.
    pub pool: Pool,
    /// What it takes once loaded, which only the game can know.
    pub bytes: u64,
    /// Higher ones get room first. Spawned zones come before all.
    pub priority: i32,
}

impl Preload {
    /// Preloads `path` with a priority of 0.
    pub fn new(path: impl Into<AssetPath<'static>>, pool: Pool, bytes: u64) -> Self {
        Self { path: path.into(), pool, bytes, priority: 0 }
    }

    /// The number in its [`ObjectKey::Game`], which equal preloads share.
    fn number(&self) -> u64 {
        FixedHasher.hash_one((&self.path, self.pool, self.bytes))
    }
}

/// The asset that a [`Preload`] asked for. A clone of the handle would keep it past its budget.
#[derive(Component, Debug)]
pub struct Preloaded(pub UntypedHandle);

/// Asks the oldest world's stream for every [`Preload`], and gives a [`Preloaded`] to those that are in.
pub(crate) fn request(
    mut commands: Commands,
    wanted: Query<(Entity, &Preload, Option<&Preloaded>)>,
    unwanted: Query<Entity, (With<Preloaded>, Without<Preload>)>,
    mut worlds: Query<(&WorldOrder, &mut WorldObjects, &mut StreamedObjects)>,
) {
    for entity in &unwanted {
        commands.entity(entity).try_remove::<Preloaded>();
    }
    let oldest = worlds.iter().min_by_key(|(order, ..)| **order);
    for (entity, preload, preloaded) in &wanted {
        let handle = oldest.and_then(|(_, objects, assets)| handle_of(preload, objects, assets));
        if handle == preloaded.map(|preloaded| &preloaded.0) {
            continue;
        }
        match handle {
            Some(handle) => commands.entity(entity).try_insert(Preloaded(handle.clone())),
            None => commands.entity(entity).try_remove::<Preloaded>(),
        };
    }

    let oldest = oldest.map(|(order, ..)| *order);
    for (order, mut objects, mut assets) in &mut worlds {
        let mut preloads = BTreeMap::new();
        if Some(*order) == oldest {
            preloads
                .extend(wanted.iter().map(|(_, preload, _)| (preload.number(), preload.clone())));
        }
        let pools = preloads.values().map(|preload| preload.pool);
        assets.pools.extend(pools.filter(|&pool| pool != Pool::TERRAIN));
        objects.stream.want_for_game(requests_by_priority(&preloads));
        assets.preloads = preloads;
    }
}

/// The asset of a preload, if it has loaded and still has room in its pool.
fn handle_of<'a>(
    preload: &Preload,
    objects: &WorldObjects,
    assets: &'a StreamedObjects,
) -> Option<&'a UntypedHandle> {
    let key = ObjectKey::Game(preload.number());
    let is_ready = objects.stream.streamer.residency(key) == Residency::Ready;
    match assets.store.created.get(&key)? {
        Created::Asset(handle) if is_ready => Some(handle),
        _ => None,
    }
}

/// The number, pool and bytes of each preload, the highest priority first.
fn requests_by_priority(preloads: &BTreeMap<u64, Preload>) -> Vec<(u64, Pool, u64)> {
    let mut sorted: Vec<(&u64, &Preload)> = preloads.iter().collect();
    sorted.sort_by_key(|(_, preload)| std::cmp::Reverse(preload.priority));
    sorted.into_iter().map(|(&number, preload)| (number, preload.pool, preload.bytes)).collect()
}
