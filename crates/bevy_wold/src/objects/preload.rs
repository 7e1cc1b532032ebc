//! The game's own assets, under the same budgets as the world's.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use bevy::asset::{AssetPath, UntypedHandle};
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use wold_runtime::objects::Key;
use wold_stream::{Outlook, Pool};

use super::runtime::Runtime;
use super::store::Created;

/// Keeps one of the game's assets loaded while a world is, if its pool has room.
///
/// The entity has a [`Preloaded`] for as long as the asset is in.
#[derive(Component, Clone, Debug, PartialEq)]
#[non_exhaustive]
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
    /// With a priority of 0.
    pub fn new(path: impl Into<AssetPath<'static>>, pool: Pool, bytes: u64) -> Self {
        Self { path: path.into(), pool, bytes, priority: 0 }
    }

    fn number(&self) -> u64 {
        FixedHasher.hash_one((&self.path, self.pool, self.bytes))
    }
}

/// The asset that a [`Preload`] asked for. A clone of the handle would keep it past its budget.
#[derive(Component, Debug)]
pub struct Preloaded(pub UntypedHandle);

pub(super) fn request(
    mut commands: Commands,
    wanted: Query<(Entity, &Preload, Option<&Preloaded>)>,
    unwanted: Query<Entity, (With<Preloaded>, Without<Preload>)>,
    mut runtime: ResMut<Runtime>,
) {
    unwanted.iter().for_each(|entity| _ = commands.entity(entity).try_remove::<Preloaded>());
    let mut preloads = BTreeMap::new();
    for (entity, preload, old) in &wanted {
        let key = Key::Game(preload.number());
        match runtime
            .scene
            .store
            .created
            .get(&key)
            .filter(|_| runtime.stream.streamer.outlook(key) == Outlook::Ready)
        {
            Some(Created::Asset(handle)) if old.is_some_and(|old| old.0 == *handle) => {}
            Some(Created::Asset(handle)) => {
                _ = commands.entity(entity).try_insert(Preloaded(handle.clone()))
            }
            _ => _ = commands.entity(entity).try_remove::<Preloaded>(),
        }
        runtime.pools.extend((preload.pool != Pool::TERRAIN).then_some(preload.pool));
        preloads.insert(preload.number(), preload.clone());
    }
    let mut requests: Vec<_> = preloads.iter().collect();
    requests.sort_by_key(|(_, preload)| std::cmp::Reverse(preload.priority));
    runtime.stream.want_for_game(
        requests
            .into_iter()
            .map(|(&number, preload)| (number, preload.pool, preload.bytes))
            .collect(),
    );
    runtime.preloads = preloads;
}
