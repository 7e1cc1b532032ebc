//! The option `--budget`, which shares one amount of memory among the pools.

use anyhow::{Result, anyhow};
use bevy_wold::{Budgets, Limits, Pool};
use wold_baked::BakedWorld;
use wold_format::sections;

/// The pools among which `--budget` is shared.
const POOLS: [Pool; 6] = [
    Pool::TERRAIN,
    Pool::GROUND_TEXTURES,
    Pool::MESHES,
    Pool::TEXTURES,
    Pool::VEGETATION,
    Pool::GAME,
];

/// How a budget is split. The terrain takes its share first, and the other pools divide the rest.
struct Split {
    /// The terrain's quarters of the whole, with its textures.
    terrain_quarters: u64,
    /// Twentieths of the rest. Meshes get whatever these three leave.
    texture_twentieths: u64,
    vegetation_twentieths: u64,
    game_twentieths: u64,
}

impl Split {
    /// A split that gives memory only to the kinds of content that `world` has.
    fn for_world(world: &BakedWorld) -> Self {
        let has_objects = world.manifest().object_count() > 0;
        let has_vegetation = world.manifest().section(sections::VEGETATION).is_some();
        let objects_only = Self {
            terrain_quarters: 2,
            texture_twentieths: 10,
            vegetation_twentieths: 0,
            game_twentieths: 1,
        };
        match (has_objects, has_vegetation) {
            (true, false) => objects_only,
            (true, true) => {
                Self { texture_twentieths: 6, vegetation_twentieths: 7, ..objects_only }
            }
            (false, true) => Self {
                terrain_quarters: 3,
                texture_twentieths: 0,
                vegetation_twentieths: 20,
                game_twentieths: 0,
            },
            (false, false) => Self { terrain_quarters: 4, ..objects_only },
        }
    }
}

/// Budgets whose limits add up to `mebibytes`, or with `None` the world's own.
pub(super) fn share_among_pools(world: &BakedWorld, mebibytes: Option<f64>) -> Result<Budgets> {
    let mut budgets = Budgets::default();
    let Some(mebibytes) = mebibytes else { return Ok(budgets) };
    let total = (mebibytes * 1_048_576.0) as u64;
    let split = Split::for_world(world);

    let terrain = (total / 4 * split.terrain_quarters).max(Limits::MIN_TERRAIN_BYTES).min(total);
    let ground_textures = (terrain / 4).min(terrain.saturating_sub(Limits::MIN_TERRAIN_BYTES));
    let rest = total - terrain;
    let textures = rest / 20 * split.texture_twentieths;
    let vegetation = rest / 20 * split.vegetation_twentieths;
    let game = rest / 20 * split.game_twentieths;
    let meshes = rest - textures - vegetation - game;

    for (pool, bytes) in [
        (Pool::MESHES, meshes),
        (Pool::TEXTURES, textures),
        (Pool::VEGETATION, vegetation),
        (Pool::GAME, game),
        (Pool::GROUND_TEXTURES, ground_textures),
        (Pool::TERRAIN, terrain - ground_textures),
    ] {
        budgets
            .set(pool, Limits { soft: bytes, hard: bytes })
            .map_err(|error| anyhow!("--budget {mebibytes}: {error}\n  help: give a larger one"))?;
    }
    Ok(budgets)
}

/// The sum of the hard limits that `budgets` give `world`, over the pools that `--budget` covers.
pub(super) fn total_bytes(budgets: &Budgets, world: &BakedWorld) -> u64 {
    POOLS.iter().map(|&pool| budgets.limits(pool, world.manifest()).hard).sum()
}
