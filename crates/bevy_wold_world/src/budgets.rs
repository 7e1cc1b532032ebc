//! How much memory each pool may take.

use std::collections::BTreeMap;
use std::time::Duration;

use bevy::prelude::*;
use wold_format::Manifest;
use wold_stream::{Limits, Pool};

/// A game's limits for each [`Pool`], which replace those of `world.toml`. Changes apply at once.
///
/// Bytes in main and graphics memory count together. Each world that is loaded has pools of its own.
#[derive(Resource, Clone, Debug)]
pub struct Budgets {
    /// How long an unused resource stays while its pool is under the soft limit.
    pub keep_unused: Duration,
    /// The limits of each pool that the game sets. The others have those of `world.toml`.
    pub pools: BTreeMap<Pool, Limits>,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { keep_unused: Duration::from_secs(20), pools: BTreeMap::new() }
    }
}

impl Budgets {
    /// Sets a pool's limits. A new hard limit for the terrain starts its streaming afresh.
    pub fn set(&mut self, pool: Pool, limits: Limits) -> Result<(), BudgetTooSmall> {
        if pool == Pool::TERRAIN && limits.hard < Limits::MIN_TERRAIN_BYTES {
            return Err(BudgetTooSmall);
        }
        self.pools.insert(pool, limits);
        Ok(())
    }

    /// The limits in force for a pool in a world.
    pub fn limits(&self, pool: Pool, world: &Manifest) -> Limits {
        self.pools.get(&pool).copied().unwrap_or_else(|| world.limits(pool))
    }
}

/// The error for a hard limit for the terrain that is below [`Limits::MIN_TERRAIN_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the budget is below the minimum of {} MiB", Limits::MIN_TERRAIN_BYTES >> 20)]
#[non_exhaustive]
pub struct BudgetTooSmall;
