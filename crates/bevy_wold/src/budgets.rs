//! How much memory each pool may take.

use std::collections::BTreeMap;
use std::time::Duration;

use bevy::prelude::*;
use wold_format::Manifest;
use wold_stream::{Limits, Pool};

/// A game's limits for each [`Pool`], which replace those of `world.toml`. Changes apply at once.
///
/// Bytes in main and graphics memory count together.
#[derive(Resource, Clone, Debug)]
pub struct Budgets {
    /// How long an unused resource stays while its pool is under the soft limit.
    pub keep_unused: Duration,
    limits: BTreeMap<Pool, Limits>,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { keep_unused: Duration::from_secs(20), limits: BTreeMap::new() }
    }
}

impl Budgets {
    /// Sets a pool's limits. A new hard limit for the terrain starts its streaming afresh.
    pub fn set(&mut self, pool: Pool, limits: Limits) -> Result<(), BudgetTooSmall> {
        if pool == Pool::TERRAIN && limits.hard < Limits::MIN_TERRAIN_BYTES {
            return Err(BudgetTooSmall);
        }
        self.limits.insert(pool, limits);
        Ok(())
    }

    /// The limits in force for a pool in a world.
    pub fn limits(&self, pool: Pool, world: &Manifest) -> Limits {
        self.limits.get(&pool).copied().unwrap_or_else(|| world.limits(pool))
    }
}

/// A hard limit for the terrain below [`Limits::MIN_TERRAIN_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the budget is below the minimum of {} MiB", Limits::MIN_TERRAIN_BYTES >> 20)]
#[non_exhaustive]
pub struct BudgetTooSmall;
